//! Sharing out work among threads, and pacing a thread that works in the background.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvError, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::domain::prelude::{Result, refusal};

/// More threads than this cost more to start than they save.
const MOST: usize = 8;

/// How many results a thread may have waiting.
const AHEAD: usize = 4;

/// How soon work that failed is tried again. No event tells when the cause, such as a full disk, has gone.
const RETRY: Duration = Duration::from_secs(5);

/// How many threads can work at once.
pub fn available() -> usize {
    static AVAILABLE: OnceLock<usize> = OnceLock::new();
    *AVAILABLE.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MOST))
}

/// Does `work` on each item, on several threads, and gives `take` the results in order as they come.
///
/// A lone item, and any for which no thread can be had, is done on this thread.
pub fn in_order<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync, mut take: impl FnMut(R)) {
    let (lanes, work) = (available().min(items.len()), &work);
    thread::scope(|scope| {
        let start = |lane: usize| {
            let (sender, results) = mpsc::sync_channel(AHEAD);
            let run = move || items[lane..].iter().step_by(lanes).all(|item| sender.send(work(item)).is_ok());
            if lanes > 1 {
                let _ = thread::Builder::new().spawn_scoped(scope, run);
            }
            results
        };
        let lanes: Vec<_> = (0..lanes).map(start).collect();
        for (item, results) in items.iter().zip(lanes.iter().cycle()) {
            take(results.recv().unwrap_or_else(|_| work(item)));
        }
    });
}

/// Does blocking work for a task of the event loop. However many ask at once, only a few threads are used.
pub async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    static TURNS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(4);
    let _turn = TURNS.acquire().await;
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| {
        Err(refusal!("fleet hit a bug in handling this", "please report it, with server.log"))
    })
}

/// Sleeps until there is news; or, if the last work `has_failed`, until it is time to try again.
pub fn next_or_retry<T>(news: &Receiver<T>, has_failed: bool) -> Result<Option<T>, RecvError> {
    match has_failed.then(|| news.recv_timeout(RETRY)) {
        None => news.recv().map(Some),
        Some(Err(RecvTimeoutError::Timeout)) => Ok(None),
        Some(next) => next.map(Some).map_err(|_| RecvError),
    }
}

/// What comes from `news` until nothing has for `lull`, or `longest` has passed, or its senders have gone.
pub fn until_lull<T>(news: &Receiver<T>, lull: Duration, longest: Duration) -> impl Iterator<Item = T> {
    let end = Instant::now() + longest;
    std::iter::from_fn(move || news.recv_timeout(end.checked_duration_since(Instant::now())?.min(lull)).ok())
}

/// Lets the loop, and so every key, go before the calling thread and what it starts.
///
/// Only Linux gives a thread a priority of its own.
pub fn step_back() {
    thread_local!(static DONE: Cell<bool> = const { Cell::new(false) });
    if cfg!(target_os = "linux") && !DONE.replace(true) {
        let _ = rustix::process::nice(10);
    }
}

/// Starts a thread that has stepped back.
pub fn background(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::spawn(move || {
        step_back();
        work();
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_whatever_their_number() {
        for count in [0, 1, 2, 100] {
            let (items, mut taken) = ((0..count).collect::<Vec<u32>>(), Vec::new());
            in_order(&items, |item| *item, |result| taken.push(result));
            assert_eq!(taken, items);
        }
    }
}
