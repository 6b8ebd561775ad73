//! Tasks, as results give them and as people read them.

use std::collections::HashSet;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{local, tasks, witness};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::tasks::{LOCAL, Task};
use crate::domain::worktrees::first_branch;
use crate::home;

/// How many of the tasks that have ended an agent is shown.
const ENDED: usize = 20;

fn summary(task: &Task) -> Value {
    let progress = &task.progress;
    json!({
        "id": task.id, "title": task.title, "state": progress.state, "reason": progress.reason,
        "node": progress.run.as_ref().map(|run| &run.node), "assignee": progress.assignee, "after": task.after,
    })
}

/// Each check with what its last run found; nothing, before the first.
pub fn checks(task: &Task) -> Value {
    task.progress.report.as_ref().map_or(json!([]), |report| json!(report.checks))
}

pub fn describe(cx: &Context, task: &Task) -> Value {
    let (run, mut described) = (task.progress.run.as_ref(), summary(task));
    let more = json!({
        "by": task.by, "reply_to": task.reply_to, "project": task.project, "failures": task.progress.failures,
        "run": run.map(|run| &run.id), "branch": run.map(|_| first_branch(&task.worker)),
        "worktree": run.filter(|run| run.node == LOCAL).map(|_| local::folder(cx, task).display().to_string()),
        "pane": local::pane(cx, task).map(|pane| &pane.name), "checks": checks(task),
    });
    if let (Some(described), Value::Object(more)) = (described.as_object_mut(), more) {
        described.extend(more);
    }
    described
}

pub fn show_checks(result: &Value) -> String {
    let line = |check: &Value| {
        let mark = check["passed"].as_bool().map_or("?", |passed| if passed { "✓" } else { "✗" });
        let reported = if check["as_reported"] == true { " (as reported)" } else { "" };
        let evidence: String = text(check, "evidence").lines().map(|line| format!("    {line}\n")).collect();
        format!("{mark} {}{reported}\n{evidence}", text(check, "text"))
    };
    items(result, "checks").map(line).collect()
}

/// Where a task is, after a verb has moved it.
pub fn show_outcome(result: &Value) -> String {
    let place = match (result["node"].as_str(), result["assignee"].as_str()) {
        (Some(node), _) if result["state"] == "running" => format!(" on {node}"),
        (_, Some(assignee)) if result["state"] == "assigned" => format!(" to {assignee}"),
        _ => String::new(),
    };
    let why = result["reason"].as_str().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("{}Task {} is {}{place}{why}", show_checks(result), text(result, "id"), text(result, "state"))
}

/// List the tasks and their states.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTasks {}

impl Verb for ListTasks {
    const NAME: &str = "list_tasks";
    const COMMAND: &[&str] = &["task", "list"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let known: HashSet<_> = tasks(cx).iter().map(|task| task.id.to_lowercase()).collect();
        let (home, most) = (cx.paths.home.clone(), caller.agent().map_or(usize::MAX, |_| ENDED));
        let scan = move || home::tasks::list(&home, |id| !known.contains(&id.to_lowercase()));
        Ok(Outcome::work(scan, move |specs, cx| {
            let mut ended = 0;
            let is_shown = |task: &&Task| {
                ended += usize::from(task.state().is_final());
                !task.state().is_final() || ended <= most
            };
            let mut shown: Vec<_> = tasks(cx).iter().rev().filter(is_shown).map(summary).collect();
            shown.reverse();
            let specs = specs.into_iter().filter(|(id, _)| tasks(cx).get(id).is_none());
            let specs: Vec<_> = specs.map(|(id, title)| json!({"id": id, "title": title})).collect();
            Outcome::done(json!({"tasks": shown, "not_added": specs}))
        }))
    }

    fn show(result: &Value) -> String {
        let row = |task: &Value| {
            let place = task["assignee"].as_str().or(task["node"].as_str()).unwrap_or("-");
            let why = task["reason"].as_str().and_then(|reason| reason.lines().next());
            let title =
                format!("{}{}", text(task, "title"), why.map(|why| format!(" ({why})")).unwrap_or_default());
            [text(task, "id"), task["state"].as_str().unwrap_or("not added"), place, &title]
                .map(str::to_owned)
                .to_vec()
        };
        let rows = items(result, "tasks").chain(items(result, "not_added")).map(row);
        table(rows, "No task yet. Add one with `fleet task add ID --file SPEC.md`.")
    }
}

/// Show a task: its spec, its hand-in, each check's evidence, and what the witness log has of it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadTask {
    /// The task's id.
    id: String,
}

impl Verb for ReadTask {
    const NAME: &str = "read_task";
    const COMMAND: &[&str] = &["task", "show"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let task = tasks(cx).find(&self.id)?;
        let mut described = describe(cx, task);
        described["spec"] = json!(task.spec);
        described["hand_in"] = json!(task.progress.hand_in);
        described["entries"] =
            cx.records.ledger().witness().about(&task.id).map(|entry| json!(entry)).collect();
        Outcome::done(described)
    }

    fn show(result: &Value) -> String {
        let hand_in = &result["hand_in"];
        let note = hand_in["note"].as_str().map(|note| format!("{} handed in:\n{note}", text(hand_in, "by")));
        let fact = |key: &str| Some(format!("\n{key}: {}", result[key].as_str()?));
        let facts: String = ["node", "branch", "worktree", "pane"].into_iter().filter_map(fact).collect();
        let parts = [text(result, "spec").trim().to_owned(), witness::show_entries(result)];
        parts.into_iter().chain(note).chain([show_outcome(result) + &facts]).collect::<Vec<_>>().join("\n\n")
    }
}
