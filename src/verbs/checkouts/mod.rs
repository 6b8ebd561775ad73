//! `fleet git`: the checkouts of agents and of the operator, as the Git panel shows and changes them.

mod change;
mod diff;
mod drafts;
mod inspect;
mod place;
mod survey;
mod watch;
mod why;

pub use change::{GitCommit, GitPush, GitStage, GitUnstage};
pub use diff::{GitDiff, GitPager};
pub use drafts::{Comment, DraftReview};
pub use inspect::{GitLog, GitOverlaps, GitStatus};
pub use place::holder;
pub use survey::Survey;
pub use watch::{Checkouts, Resurvey, stir};
pub use why::Why;
