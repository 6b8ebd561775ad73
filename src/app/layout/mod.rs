//! Panes and windows.

pub mod arrange;
pub mod clients;
pub mod panes;
