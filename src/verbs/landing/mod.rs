//! The merge queue: from `wrap_up` to the target, and what follows for the agent.
//!
//! `queue` decides on the loop what is next; `collect`, `check` and `advance` do it on a worker. A step is begun only
//! from a stage that is on record, and can be done again, so a new server just carries on.

mod advance;
mod check;
mod collect;
mod outcome;
mod plan;
pub mod pull_requests;
mod queue;
mod retire;
pub mod review;
mod stray;
mod testing;
pub mod wrap_up;

pub use queue::{Queue, drop_foreign, needs, tend};
pub use retire::{check_not_leaving, drop_job, left_id, put_away};
