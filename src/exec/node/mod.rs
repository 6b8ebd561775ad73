//! Other machines, which are reached through a command's standard input and output.

pub mod call_proxy;
pub mod follow;
pub mod install;
pub mod link;
pub mod log;
pub mod serve;
pub mod ssh;
pub mod supervisor;
