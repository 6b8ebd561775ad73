//! Decides when a terminal gets its next frame.
//!
//! A write that succeeds says nothing of what ssh has buffered, so frames are followed by a ping,
//! and only a window of bytes may be unanswered. The window grows while answers come about as fast
//! as the link's latency allows, and shrinks once they queue.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::PING;

/// The time between frames that nobody is waiting for: 60 Hz.
const FRAME: Duration = Duration::from_micros(16_667);
/// Fewer bytes than this are not worth a ping, and too few to slow its answer.
const SMALL: usize = 512;
const MIN_WINDOW: usize = 1024;
const MAX_WINDOW: usize = 1 << 20;
/// An answer this much later than the latency means that frames are queueing.
const QUEUEING: Duration = Duration::from_millis(30);
/// How often a small frame is pinged all the same, to measure a latency that may have changed.
const REMEASURE: Duration = Duration::from_secs(5);
/// How long a terminal that has never answered may hold up frames; it happens once.
const FIRST_ANSWER: Duration = Duration::from_millis(300);
/// How long any other terminal may stay silent before its answers count as lost.
const LOST_ANSWER: Duration = Duration::from_secs(2);
/// Added to that for each byte before the ping, so that a link of 4 KB/s is not taken for silent.
const SLOWEST_BYTE: Duration = Duration::from_micros(250);

#[derive(Debug)]
struct Ping {
    sent: Instant,
    /// How many bytes went between the ping before and this one.
    bytes: usize,
    /// Whether it went on an empty link with next to nothing, so that its delay is the latency.
    probe: bool,
    /// Whether it filled the window.
    filled: bool,
}

/// Paces the frames of one terminal.
#[derive(Debug, Default)]
pub struct Pacer {
    last_frame: Option<Instant>,
    last_probe: Option<Instant>,
    last_answer: Option<Instant>,
    unanswered: VecDeque<Ping>,
    unpinged: usize,
    latency: Option<Duration>,
    /// How far the window has grown past `MIN_WINDOW`.
    growth: usize,
    congested: bool,
}

impl Pacer {
    /// Whether to paint now. A frame is `urgent` if the person just pressed a key.
    pub fn may_paint(&self, now: Instant, urgent: bool) -> bool {
        if !urgent {
            return self.deadline().is_none_or(|deadline| now >= deadline);
        }
        // On a link that is far but not full, an echo need not wait for the frame before it.
        let newest = self.unanswered.back().filter(|_| !self.congested).map_or(0, |ping| ping.bytes);
        self.in_flight() - newest < self.window() || self.give_up_at().is_some_and(|at| now >= at)
    }

    /// Notes that `out`, one frame, is being sent, and appends a ping to it if one is due.
    pub fn painted(&mut self, now: Instant, out: &mut Vec<u8>) {
        if out.is_empty() {
            return;
        }
        self.last_frame = Some(now);
        self.unpinged += out.len();
        if self.give_up_at().is_some_and(|at| now >= at) {
            if self.last_answer.is_none() {
                // It does not answer; the ping that it has is enough to learn otherwise.
                return;
            }
            self.unanswered.clear();
        }
        let probe = self.unpinged < SMALL && self.unanswered.is_empty();
        let probe_due = probe && self.last_probe.is_none_or(|last| now >= last + REMEASURE);
        if self.unpinged < SMALL && !probe_due {
            return;
        }
        if probe {
            self.last_probe = Some(now);
        }
        let bytes = std::mem::take(&mut self.unpinged);
        let filled = self.in_flight() + bytes >= self.window();
        self.unanswered.push_back(Ping { sent: now, bytes, probe, filled });
        out.extend_from_slice(PING);
    }

    /// Notes a `Reply::Status`.
    pub fn answered(&mut self, now: Instant) {
        let Some(ping) = self.unanswered.pop_front() else { return };
        self.last_answer = Some(now);
        let delay = now.saturating_duration_since(ping.sent);
        let latency = self.latency.filter(|_| !ping.probe).map_or(delay, |latency| latency.min(delay));
        self.latency = Some(latency);
        // Sending a frame takes time too, and on a far link a little queue is the price of a full pipe.
        self.congested = delay > latency + QUEUEING.max(latency / 3);
        if self.congested {
            self.growth = self.growth.saturating_sub(ping.bytes);
        } else if ping.filled {
            self.growth = (self.growth + ping.bytes).min(MAX_WINDOW);
        }
    }

    /// Whether an answer is still to come. A terminal's first is expected until it counts as lost.
    pub fn expects_answer(&self, now: Instant) -> bool {
        self.unanswered
            .front()
            .is_some_and(|ping| self.last_answer.is_some() || now < ping.sent + LOST_ANSWER)
    }

    /// From when time alone allows a frame. Set a timer by it only while one is waiting.
    pub fn deadline(&self) -> Option<Instant> {
        let held = self.give_up_at().filter(|_| self.in_flight() >= self.window());
        self.last_frame.map(|last| last + FRAME).max(held)
    }

    fn window(&self) -> usize {
        MIN_WINDOW + self.growth
    }

    fn in_flight(&self) -> usize {
        self.unanswered.iter().map(|ping| ping.bytes).sum()
    }

    fn give_up_at(&self) -> Option<Instant> {
        let Ping { sent, bytes, .. } = *self.unanswered.front()?;
        let wait = LOST_ANSWER + SLOWEST_BYTE * bytes.min(MAX_WINDOW) as u32;
        Some(self.last_answer.map_or(sent + FIRST_ANSWER, |answer| answer.max(sent) + wait))
    }
}
