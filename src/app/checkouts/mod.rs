//! `fleet git`: the checkouts of agents and of the operator, as the Git panel shows and changes them.

mod change;
mod diff;
mod drafts;
mod inspect;
mod place;
mod survey;
mod watch;
mod why;

pub use self::change::{GitCommit, GitPush, GitStage, GitUnstage};
pub use self::diff::{DiffChoice, GitDiff, GitPager};
pub use self::drafts::{Comment, DraftReview};
pub use self::place::holder;
pub use self::survey::Survey;
pub use self::watch::{Checkouts, Resurvey, mark_stale};
pub use self::why::Why;
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        230: inspect::GitStatus, inspect::GitLog, diff::GitDiff, diff::GitPager, inspect::GitOverlaps,
            change::GitStage, change::GitUnstage, change::GitCommit, change::GitPush, watch::Resurvey,
            drafts::DraftReview;
        250: why::Why
    },
    on_event,
    ..Feature::NONE
};

fn on_event(cx: &mut Context, event: &AppEvent) {
    if let AppEvent::BranchMoved = event {
        watch::mark_stale(cx, None);
    }
}
