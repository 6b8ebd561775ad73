//! How mail reaches a model: hooks, and the ringing that makes one fire.

pub mod hooks;
pub mod patience;
pub mod reminders;
pub mod silence;
