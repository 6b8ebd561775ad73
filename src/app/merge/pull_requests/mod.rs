//! `merge.via: pr`: a hand-in that has passed is pushed, and followed until its forge says how it ended.

pub mod watch;

use super::{outcome, queue};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::merge::{Part, Stage};

pub use watch::PollPulls;
pub use watch::{next_look, reconcile};

/// Every part has landed or has a pull request. Earlier hand-ins whose pull requests these have taken over, end.
pub fn opened(cx: &mut Context, mut hand_in: HandIn) {
    let is_taken_over = |earlier: &Part| {
        let url = earlier.pull.as_ref().map(|pull| &pull.url);
        hand_in.pulls().any(|pull| Some(&pull.url) == url)
    };
    let others = cx.records.hand_ins.open().filter(|other| other.stage == Stage::Opened);
    let others = others.filter(|other| other.parts.iter().any(is_taken_over)).cloned();
    let mut verb = "opened";
    for mut earlier in others.collect::<Vec<_>>() {
        verb = "updated";
        // A pull request of its that this hand-in has no part in is still followed.
        if earlier.parts.iter().any(|part| part.is_awaited() && !is_taken_over(part)) {
            earlier.parts.retain(|part| !is_taken_over(part));
        } else {
            earlier.stage = Stage::Cancelled;
            earlier.reason = Some(format!("the later hand-in {} replaces it", hand_in.id));
        }
        queue::store(cx, earlier);
    }
    let first = hand_in.pulls().next().map(|pull| pull.url.clone());
    hand_in.url = first;
    let (agent, id, due) = (hand_in.agent.clone(), hand_in.id.clone(), next_look(cx, &hand_in));
    let mut news = outcome::summary(&hand_in);
    if let Some(warnings) = &hand_in.warnings {
        news += &format!("\nIt breaches ownership, which `gate: warn` allows:\n{warnings}");
    }
    news += "\nFailed checks, comments and the merge will come as mail. To change it, commit and call wrap_up again.";
    let subject = format!("Your pull request was {verb}: {}", hand_in.title);
    let url = hand_in.url.as_deref().unwrap_or_default();
    cx.note(agent.party(), EventKind::Merge, &format!("{verb} {url}"));
    hand_in.notice = mail::notify(cx, &agent, Priority::Low, &subject, news);
    queue::store(cx, HandIn { stage: Stage::Opened, reason: None, ..hand_in });
    cx.state.merge.looks.insert(id, due);
}
