//! Other machines, which are reached through a command's standard input and output.

pub mod call_proxy;
pub mod cargo;
pub mod follow;
pub mod install;
pub mod link;
pub mod listener;
pub mod log;
pub mod serve;
pub mod setup;
pub mod ssh;
pub mod supervisor;
pub mod uplink;
