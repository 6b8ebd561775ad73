//! Searching and copying a long history, off the loop. Keys that are typed meanwhile wait for the result.

use super::{CopyMode, KeyOutcome, Reader, Spot};
use crate::term::emulator::Terminal;
use crate::term::input::Key;
use crate::ui::World;
use crate::ui::later::Later;
use crate::ui::prefs::{CopyKey, Keymap};

/// The most rows that are read on the loop.
pub const QUICK_ROWS: u64 = 500;

pub enum Found {
    Match(Option<Spot>),
    Text(String),
}

type Job = Box<dyn FnOnce(&mut Reader, &dyn Fn() -> bool) -> Found + Send>;

#[derive(Default)]
pub struct Slow {
    /// Until a worker has it.
    job: Option<Job>,
    result: Option<Later<Found>>,
    typed: Vec<Key>,
}

impl CopyMode {
    /// What to show before its position.
    pub fn doing(&self) -> &'static str {
        if self.slow.is_some() { "reading… " } else { "" }
    }

    pub(super) fn defer(
        &mut self,
        job: impl FnOnce(&mut Reader, &dyn Fn() -> bool) -> Found + Send + 'static,
    ) -> KeyOutcome {
        self.slow = Some(Slow { job: Some(Box::new(job)), ..Slow::default() });
        KeyOutcome::Stay
    }

    /// Keeps a key for later, and says whether it did. One that leaves or clears calls the work off.
    pub(super) fn hold(&mut self, key: Key, keys: &Keymap) -> bool {
        if matches!(keys.copy.get(key), Some(CopyKey::Clear | CopyKey::Cancel)) {
            self.slow = None;
        }
        let Some(slow) = &mut self.slow else { return false };
        slow.typed.push(key);
        true
    }

    /// Starts the work that was put off. Once it is done, gives its outcome and the keys that waited.
    pub fn catch_up(&mut self, terminal: &Terminal, world: &World) -> Option<(KeyOutcome, Vec<Key>)> {
        let slow = self.slow.as_mut()?;
        if let Some(job) = slow.job.take() {
            let frozen = terminal.snapshot();
            let read = move |is_wanted: &dyn Fn() -> bool| {
                job(&mut Reader::new(&Terminal::restore(frozen, usize::MAX)), is_wanted)
            };
            slow.result = Some(Later::new(world, true, read));
        }
        let (found, typed) = (slow.result.as_ref()?.take()?, self.slow.take()?.typed);
        let outcome = match found {
            Found::Match(spot) => self.found(spot, &mut Reader::new(terminal)),
            Found::Text(text) => KeyOutcome::Copy(text),
        };
        Some((outcome, typed))
    }
}
