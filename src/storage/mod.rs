//! What outlasts the server: the journal, the write-ahead log and the home's history.

pub mod committer;
pub mod history;
pub mod init;
pub mod journal;
pub mod migration;
pub mod state_writer;
pub mod store;
pub mod vault;
