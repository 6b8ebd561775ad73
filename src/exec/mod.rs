//! Where a task runs, here or on a node, and its checks.

pub mod checks;
pub mod node;
pub mod order;
