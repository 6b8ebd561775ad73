//! `fleet git`: the checkouts of agents and of the operator, as the Git panel shows and changes them.

mod change;
mod colors;
mod diff;
mod drafts;
mod edit;
mod inspect;
mod place;
mod sizes;
mod survey;
mod watch;
mod why;

pub use self::change::{GitCommit, GitPush, GitStage, GitUnstage};
pub use self::diff::{DiffChoice, GitDiff, GitPager};
pub use self::drafts::{Comment, DraftReview};
pub use self::edit::GitEdit;
pub use self::place::holder;
pub use self::survey::Survey;
pub use self::watch::{Checkouts, Resurvey, mark_stale};
pub use self::why::Why;
use crate::app::prelude::*;

pub const FEATURE: Feature = Feature {
    verbs: verbs! {
        230: inspect::GitStatus, inspect::GitLog, diff::GitDiff, diff::GitPager, edit::GitEdit,
            inspect::GitOverlaps, change::GitStage, change::GitUnstage, change::GitCommit, change::GitPush,
            watch::Resurvey, drafts::DraftReview;
        250: why::Why
    },
    reconcile: sizes::reconcile,
    on_event,
    ..Feature::NONE
};

fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::BranchMoved => watch::mark_stale(cx, None),
        AppEvent::Removed(agent) => cx.state.checkouts.forget(agent),
        AppEvent::Renamed(renaming) => cx.state.checkouts.forget(&renaming.from),
        _ => {}
    }
}
