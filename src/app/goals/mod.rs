//! The verbs that keep goals and open loops.

pub mod change;
pub mod loops;
pub mod review;

pub use change::{AddGoal, AdvanceGoal, SetGoal};
pub use loops::{CloseLoop, ListLoops, OpenLoop};
pub use review::{CountGoals, LintGoals, ListGoals, NextSteps, TickGoals};
use serde_json::{Value, json};

use crate::app::{Context, Outcome, Step};
use crate::domain::goals::Goal;

/// Reads the files again, after a change to them.
pub fn rescan(cx: &mut Context) {
    if let Ok(Outcome::Work(work)) = afresh(cx, |_| Outcome::done(Value::Null)) {
        cx.effects.push(crate::app::Effect::Work(work));
    }
}

/// The store has made every change so far.
pub fn landed(cx: &mut Context) {
    if cx.goals.landed() | cx.loops.landed() {
        rescan(cx);
    }
}

/// Does `then` on the files as they are now, so that an edit made a moment ago is neither missed nor overwritten.
fn afresh(cx: &mut Context, then: impl FnOnce(&mut Context) -> Step + Send + 'static) -> Step {
    let (goals, loops, home) = (cx.goals.begin_scan(), cx.loops.begin_scan(), cx.paths.home.clone());
    Ok(Outcome::work(
        move || (goals.read(&home), loops.read(&home)),
        |(goals, loops), cx| {
            cx.goals.adopt(goals);
            cx.loops.adopt(loops);
            then(cx)
        },
    ))
}

fn describe(cx: &Context, goal: &Goal) -> Value {
    let Goal { slug, title, status, owner, criterion, steps, latest, updated, .. } = goal;
    json!({
        "slug": slug, "title": title, "status": status, "owner": owner, "criterion": criterion, "steps": steps,
        "next": goal.next().map(|step| &step.text), "latest": latest, "updated": updated,
        "stalled": goal.is_stalled(cx.now, None), "path": format!("home:{}", cx.goals.path(slug)),
    })
}
