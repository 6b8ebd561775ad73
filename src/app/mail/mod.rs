//! The bus: sending, reading and dropped files.

pub mod drops;
pub mod inbox;
pub mod loop_guard;
pub mod post;
pub mod verbs;
