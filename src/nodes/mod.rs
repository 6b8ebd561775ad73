//! Other machines, which are reached through a command's standard input and output.

pub mod link;
pub mod log;
pub mod install;
pub mod ssh;
