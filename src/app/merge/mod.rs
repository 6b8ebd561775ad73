//! The merge queue: from `wrap_up` to the target, and what follows for the agent.
//!
//! `queue` decides on the loop what is next, and `git::landing` does it on a worker. A step is begun only from a stage
//! that is on record, and can be done again, so a new server just carries on.

mod decision;
mod outcome;
mod plan;
mod pull_requests;
mod queue;
mod retire;
mod review;
mod routing;
mod submit;
mod take_work;
mod view;
mod wrap_up;

pub use self::decision::ApproveHandIn;
pub use self::outcome::summary;
pub use self::plan::repos;
pub use self::queue::{MergeQueue, held};
pub use self::retire::{drop_job, left_id};
pub use self::review::{CancelHandIn, Remark, RetryHandIn, SendBack};
pub use self::routing::reviewer;
pub use self::submit::{submit, withdraw};
pub use self::view::{PullView, pulls_of};
pub use self::wrap_up::WrapUp;
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        240: take_work::TakeWork, wrap_up::WrapUp, review::ListHandIns, review::HandInDiff, decision::ApproveHandIn,
            review::SendBack, review::RetryHandIn, review::CancelHandIn, pull_requests::PollPulls
    },
    reconcile: queue::reconcile,
    needs: |cx| queue::needs(cx).collect(),
    on_event: queue::on_event,
    ..Feature::NONE
};
