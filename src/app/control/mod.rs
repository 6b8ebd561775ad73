//! The fleet as a whole, and what needs the operator.

pub mod arrival;
pub mod attention;
pub mod away;
pub mod fleet;
pub mod needs;
pub mod outlook;
pub mod trust;
