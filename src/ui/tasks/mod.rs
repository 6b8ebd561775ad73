//! Tasks on the screen: their rows in the Work panel, the view of one, and the keys that move them.

mod actions;
mod rows;
mod view;

use super::look::Status;
use super::prelude::*;
use crate::domain::tasks::{State, Task};

pub use self::actions::{act, add, keys};
pub use self::rows::rows;
pub use self::view::TaskView;

fn status(task: &Task, look: Look) -> Status {
    let theme = look.theme;
    let (mark, color) = match task.state() {
        State::Open => ("○", theme.muted),
        State::Waiting | State::Queued => ("◌", theme.muted),
        State::Assigned | State::Running => ("●", theme.info),
        State::Checking => ("◆", theme.info),
        State::Unknown => ("▲", theme.warning),
        State::Judge => ("?", theme.warning),
        State::Ok if task.is_landing() => ("→", theme.info),
        State::Ok => ("✓", theme.success),
        State::Fail => ("✗", theme.error),
        State::Cancelled => ("■", theme.faint),
    };
    Status { mark, color, word: task.standing() }
}

/// Who has it, or on which node it runs.
fn place(task: &Task, look: Look) -> Line<'static> {
    // After a verdict, an arrow would seem to name the judge.
    let joint = if matches!(task.state(), State::Assigned | State::Waiting) { " → " } else { " · " };
    match (&task.progress.assignee, &task.progress.run) {
        (Some(agent), _) => vec![joint.fg(look.theme.faint), look.party(&agent.party())].into(),
        (None, Some(run)) => {
            let job = run.job.iter().map(|job| format!(" as {job}").fg(look.theme.faint));
            [" on ".fg(look.theme.faint), look.muted(&*run.node)].into_iter().chain(job).collect()
        }
        (None, None) => Line::default(),
    }
}
