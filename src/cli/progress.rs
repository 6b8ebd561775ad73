//! The line that shows a person that a long command is still at work.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::output;

/// A command that ends within this time shows nothing.
const QUICK: Duration = Duration::from_millis(700);
const STEP: Duration = Duration::from_millis(200);
/// Short enough never to wrap on a phone, since only one row is erased.
const LONGEST: usize = 40;

/// Does `work`, which must print nothing. On a terminal, says meanwhile what it is `doing`, and for how long.
pub fn during<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() || std::env::var_os("TERM").is_none_or(|term| term == "dumb") {
        return work();
    }
    let doing: String = output::harmless(doing).chars().take(LONGEST).collect();
    let (began, (working, ended)) = (Instant::now(), mpsc::channel::<()>());
    let show = move || {
        let lasts = |patience| ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout);
        if lasts(QUICK) {
            for mark in ['|', '/', '-', '\\'].into_iter().cycle() {
                let _ = write!(io::stderr(), "\r{mark} {doing}, {}s\x1b[K", began.elapsed().as_secs());
                if !lasts(STEP) {
                    break;
                }
            }
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    };
    thread::scope(|scope| {
        drop(thread::Builder::new().spawn_scoped(scope, show));
        let _working = working;
        work()
    })
}
