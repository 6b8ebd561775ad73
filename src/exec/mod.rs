//! Where a task runs: here, on a node or as a job of an engine. And its checks.

pub mod checks;
pub mod checkup;
pub mod command;
pub mod engine;
mod executor;
pub mod node;
pub mod order;

pub use self::executor::{Executor, Executors, slots, worktree};
