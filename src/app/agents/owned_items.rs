//! The goals and issues that an agent has, which only their files record.

use std::path::PathBuf;

use crate::app::{Context, Outcome, Step};
use crate::domain::Party;
use crate::home::{goals, issues};

/// Does `job` off the loop, and `then` on the goals and issues as they are now.
pub fn afresh<T: Send + 'static>(
    cx: &mut Context,
    job: impl FnOnce() -> T + Send + 'static,
    then: impl FnOnce(T, &mut Context) -> Step + Send + 'static,
) -> Step {
    let (goals, issues, home): (_, _, PathBuf) =
        (cx.goals.begin_scan(), cx.issues.begin_scan(), cx.paths.home.clone());
    Ok(Outcome::work(
        move || (job(), goals.read(&home), issues.read(&home)),
        |(made, goals, issues), cx| {
            cx.goals.adopt(goals);
            cx.issues.adopt(issues);
            then(made, cx)
        },
    ))
}

/// The ids of the goals and of the issues that `owner` has: all of them, or only those that are open.
pub fn of(cx: &Context, owner: &Party, all: bool) -> (Vec<String>, Vec<String>) {
    let goals =
        cx.goals.all().iter().filter(|goal| goal.owner.as_ref() == Some(owner) && (all || goal.is_open()));
    let issues = cx
        .issues
        .all()
        .iter()
        .filter(|issue| issue.owner.as_ref() == Some(owner) && (all || issue.is_open()));
    (goals.map(|goal| goal.slug.clone()).collect(), issues.map(|issue| issue.id.clone()).collect())
}

pub fn hand_over(cx: &mut Context, (goals, issues): (Vec<String>, Vec<String>), to: &Party) {
    for slug in goals {
        let text = goals::sheet::with_header(cx.goals.text(&slug), "Owner", to.as_str());
        let change = cx.goals.write(&cx.paths.home, &slug, text, cx.now);
        cx.records.change(change);
    }
    issues.iter().for_each(|id| mark_issue(cx, id, "Owner", to));
}

pub fn mark_issue(cx: &mut Context, id: &str, header: &str, who: &Party) {
    let text = issues::sheet::with_header(cx.issues.text(id), header, who.as_str());
    let change = cx.issues.write(&cx.paths.home, id, text, cx.now);
    cx.records.change(change);
}
