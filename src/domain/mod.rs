//! The rules. Nothing here does I/O, reads a clock, or knows of tokio or ratatui.

mod refusal;

pub use refusal::{Refusal, nearest};
