//! The rules. Nothing here does I/O, reads a clock, or knows of tokio or ratatui.

pub mod acceptance;
pub mod activity;
pub mod agents;
pub mod architecture;
pub mod attention;
pub mod away;
pub mod brakes;
pub mod bus;
pub mod claims;
pub mod config;
pub mod courier;
pub mod desk;
pub mod goals;
pub mod issues;
pub mod jobs;
mod ledger;
pub mod memory;
pub mod merges;
pub mod ownership;
pub mod parcel;
mod prefix;
pub mod proposals;
pub mod provenance;
mod refusal;
pub mod secrets;
pub mod sessions;
mod span;
pub mod tasks;
pub mod timeline;
pub mod wake;
pub mod witness;
pub mod worktrees;

pub use ledger::{Fact, Ledger};
pub use prefix::{Address, Party, Prefix};
pub use refusal::{Refusal, nearest};
pub use span::Span;
