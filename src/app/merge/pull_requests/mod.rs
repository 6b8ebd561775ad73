//! `merge.via: pr`: a hand-in that has passed is pushed, and followed until its forge says how it ended.

pub mod watch;

use serde_json::{Value, json};

use super::{outcome, queue};
use crate::app::Context;
use crate::app::kernel::verb::text;
use crate::app::mail::post;
use crate::domain::bus::Priority;
use crate::domain::merge::{HandIn, Part, Stage};
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Prefix};

pub use watch::PollPulls;
pub use watch::{next_look, reconcile};

/// Every part has landed or has a pull request. Earlier hand-ins whose pull requests these have taken over, end.
pub fn opened(cx: &mut Context, mut hand_in: HandIn) {
    let is_taken_over = |earlier: &Part| {
        let url = earlier.pull.as_ref().map(|pull| &pull.url);
        hand_in.pulls().any(|pull| Some(&pull.url) == url)
    };
    let others = cx.records.ledger().hand_ins().open().filter(|other| other.stage == Stage::Opened);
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
        news += &format!("\nIt breaches the ownership map, which `gate: warn` allows:\n{warnings}");
    }
    news += "\nFailed checks, comments and the merge will come as mail. To change it, commit and call wrap_up again.";
    let subject = format!("Your pull request was {verb}: {}", hand_in.title);
    let url = hand_in.url.as_deref().unwrap_or_default();
    cx.note(Party::Agent(agent.clone()), EventKind::Merge, &format!("{verb} {url}"));
    hand_in.notice = post::notify(cx, &agent, Priority::Normal, &subject, news);
    queue::store(cx, HandIn { stage: Stage::Opened, reason: None, ..hand_in });
    cx.landing.looks.insert(id, due);
}

/// An agent's pull requests, as results give them.
pub fn describe(cx: &Context, agent: &Prefix) -> Vec<Value> {
    let describe = |part: &Part| {
        let pull = part.pull.as_ref()?;
        Some(json!({
            "url": pull.url, "repo": part.repo, "branch": part.branch, "state": pull.state, "checks": pull.checks,
            "review": pull.review, "standing": pull.standing(),
        }))
    };
    cx.records.ledger().hand_ins().with_pulls(agent).into_iter().filter_map(describe).collect()
}

/// One of those, as a row of `fleet agent list`.
pub fn row_below_agent(pull: &Value) -> Vec<String> {
    ["  PR", text(pull, "standing"), "", text(pull, "url")].map(str::to_owned).to_vec()
}
