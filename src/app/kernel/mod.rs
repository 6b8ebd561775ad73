//! What every feature stands on.

pub mod caller;
pub mod context;
pub mod feature;
pub mod pending;
pub mod records;
pub mod trace;
pub mod verb;
