//! The screen's slow work, which is done off the loop.

use std::sync::{Arc, Mutex};

use super::World;

/// Runs a job on another thread, and then has every screen arranged again.
pub type Workers = dyn Fn(Box<dyn FnOnce() + Send>);

/// The most bytes of markdown that are laid out on the loop.
pub const QUICK_TEXT: usize = 16 << 10;

/// A value that may still be in the making. To drop it calls the job off.
#[derive(Default)]
pub struct Later<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Later<T> {
    pub fn ready(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    /// Does `job` on a worker if it `is_slow`, and else at once. It can ask whether it is still wanted.
    pub fn new(
        world: &World,
        is_slow: bool,
        job: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
    ) -> Self {
        if !is_slow {
            return Self::ready(job(&|| true));
        }
        let later = Self(Arc::default());
        let slot = Arc::downgrade(&later.0);
        (world.workers)(Box::new(move || {
            let value = (slot.strong_count() > 0).then(|| job(&|| slot.strong_count() > 0));
            let Some(slot) = slot.upgrade() else { return };
            if let Ok(mut place) = slot.lock() {
                *place = value;
            }
        }));
        later
    }

    /// The value, once.
    pub fn take(&self) -> Option<T> {
        self.0.lock().ok()?.take()
    }
}
