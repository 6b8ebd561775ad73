//! What every feature stands on.

pub mod arguments;
pub mod caller;
pub mod context;
pub mod feature;
pub mod needs;
pub mod outcome;
pub mod output;
pub mod pending;
pub mod prelude;
pub mod records;
pub mod trace;
pub mod verb;
