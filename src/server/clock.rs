//! The server's time, which never runs backwards.
//!
//! Every lease, pause and retry is a moment on the wall clock, so setting that back by a day would stall each for a
//! day. Instead the server's time runs a little slow until the wall clock has caught up.

use std::time::Instant;

use crate::domain::Span;
use crate::domain::prelude::*;

/// While it is ahead, it loses one part in this many.
const SLOWING: u32 = 10;

/// A smaller jump is not worth a word.
const NOTABLE: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq)]
pub enum Jump {
    /// As after the machine has slept, too.
    Forward(Span),
    Back(Span),
}

pub struct Clock {
    now: Timestamp,
    /// The wall clock and the steady one, when they were last read.
    read: (Timestamp, Instant),
}

impl Clock {
    pub fn new(wall: Timestamp, steady: Instant) -> Self {
        Self { now: wall, read: (wall, steady) }
    }

    /// The time, and how the wall clock has jumped since it was last read.
    pub fn read(&mut self, wall: Timestamp, steady: Instant) -> (Timestamp, Option<Jump>) {
        let (last_wall, last_steady) = std::mem::replace(&mut self.read, (wall, steady));
        let passed = steady.saturating_duration_since(last_steady);
        self.now = wall.max(Span(passed - passed / SLOWING).after(self.now));
        let expected = Span(passed).after(last_wall);
        let jumps = [Span::between(expected, wall), Span::between(wall, expected)];
        let [forward, back] = jumps.map(|span| Some(span).filter(|span| span.0 >= NOTABLE));
        (self.now, forward.map(Jump::Forward).or(back.map(Jump::Back)))
    }

    /// What to tell the operator, for as long as the server's dates are visibly wrong.
    pub fn check(&self) -> Result<()> {
        let lead = Span::between(self.read.0, self.now);
        if lead.0 < NOTABLE {
            return Ok(());
        }
        Err(refusal!(
            "the machine's clock was set back, and fleet's dates are {lead} ahead of it",
            "all runs on as it was; `fleet restart` takes up the new time"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_jump_forward_and_slows_down_for_one_back() {
        let (began, at) = (Instant::now(), |second| Timestamp::from_second(second).unwrap());
        let mut clock = Clock::new(at(0), began);
        let mut read = |wall, steady| clock.read(at(wall), began + Duration::from_secs(steady));
        assert_eq!(read(10, 10), (at(10), None));
        assert_eq!(read(1000, 20), (at(1000), Some(Jump::Forward(Span::seconds(980)))));
        assert_eq!(read(910, 30), (at(1009), Some(Jump::Back(Span::seconds(100)))));
        assert_eq!(read(1010, 130), (at(1099), None));
        assert_eq!(read(2010, 1130), (at(2010), None));
    }
}
