//! Other machines, which are reached through a command's standard input and output.

pub mod install;
pub mod link;
pub mod log;
pub mod ssh;
