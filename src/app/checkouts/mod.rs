//! `fleet git`: the checkouts of agents and of the operator, as the Git panel shows and changes them.

pub mod change;
pub mod diff;
pub mod drafts;
pub mod inspect;
pub mod place;
pub mod survey;
pub mod watch;
pub mod why;

pub use change::{GitCommit, GitPush, GitStage, GitUnstage};
pub use diff::{GitDiff, GitPager};
pub use drafts::{Comment, DraftReview};
pub use inspect::{GitLog, GitOverlaps, GitStatus};
pub use place::holder;
pub use survey::Survey;
pub use watch::{Checkouts, Resurvey, mark_stale};
pub use why::Why;
