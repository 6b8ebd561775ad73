//! The merge queue: from `wrap_up` to the target, and what follows for the agent.
//!
//! `queue` decides on the loop what is next; `collect`, `check` and `advance` do it on a worker. A step is begun only
//! from a stage that is on record, and can be done again, so a new server just carries on.

pub mod outcome;
pub mod plan;
pub mod pull_requests;
pub mod queue;
pub mod retire;
pub mod review;
pub mod wrap_up;

pub use queue::{MergeQueue, drop_foreign, needs, reconcile};
pub use retire::{check_not_leaving, drop_job, left_id, put_away};
