//! What each key does to a task, wherever the task is shown; and the form that writes one.

use serde_json::{Value, json};

use crate::domain::tasks::{State, Task};
use crate::panes::Pane;
use crate::ui::World;
use crate::ui::dialogs::{Confirm, Field, Form, Kind, Pager};
use crate::ui::intent::{Call, Intent, Step};
use crate::ui::prefs::{Edit, Nav, label};

fn agents<'a>(world: &'a World) -> impl Iterator<Item = (String, Value)> + 'a {
    let agents = world.roster.spawned();
    agents.map(|agent| (agent.prefix.short().to_owned(), agent.prefix.as_str().into()))
}

pub fn add(world: &World) -> Step {
    let nobody = ("nobody yet".to_owned(), Value::Null);
    let newline = world.prefs.keys.edit.keys(Edit::Newline).next().map(label).unwrap_or_default();
    let checks = format!("run CMD, file PATH, commit or a sentence; {newline} for another");
    let fields = vec![
        Field::new("id", "Name", "such as fix-paging").required(true),
        Field::new("spec", "What", "markdown; its first line is the title").tall(),
        Field::new("checks", "Acceptance", &checks).tall(),
        Field::new("after", "After", "tasks that must pass first; optional").kind(Kind::Words),
        Field::new("assignee", "To", "").among([nobody].into_iter().chain(agents(world)), 0),
    ];
    Step::open(Form::new("New task", Call::new("add_task", json!({})), fields).shaped(join_checks).then(say))
}

/// Makes the form's checks the block that ends its spec.
fn join_checks(args: &mut Value) {
    let Some(Value::String(checks)) = args.as_object_mut().and_then(|args| args.remove("checks")) else {
        return;
    };
    let item = |line: &str| format!("- {}\n", line.trim().trim_start_matches("- "));
    let block: String = checks.lines().filter(|line| !line.trim().is_empty()).map(item).collect();
    args["spec"] = format!("{}\n\nAcceptance:\n{block}", args["spec"].as_str().unwrap_or_default()).into();
}

fn say(task: &Value) -> Option<Step> {
    let why = task["reason"].as_str().map(|reason| format!(": {reason}")).unwrap_or_default();
    Some(Step::Say(format!("Task {} is {}{why}", task["id"].as_str()?, task["state"].as_str()?)))
}

/// The pane in which it is being done.
fn pane<'a>(task: &Task, world: &World<'a>) -> Option<&'a Pane> {
    match &task.progress.run {
        Some(run) => world.panes.iter().find(|pane| pane.run.as_ref() == Some(&run.id)),
        None => world.panes.of_agent(task.progress.assignee.as_ref()?),
    }
}

/// The keys that a task takes as it is now, the likeliest first.
pub fn keys(task: &Task, world: &World) -> Vec<(Nav, &'static str)> {
    let (state, progress) = (task.state(), &task.progress);
    let is_idle = matches!(state, State::Open | State::Waiting | State::Queued) && !task.awaits_checks();
    let is_checkable =
        matches!(state, State::Open | State::Assigned | State::Fail) && progress.next.is_none();
    let offered = [
        (state == State::Judge, Nav::Accept, "accept"),
        (state == State::Judge, Nav::Refuse, "send back"),
        (is_idle, Nav::Launch, "launch"),
        (!is_idle && state != State::Ok, Nav::Retry, "retry"),
        (!state.is_final() && agents(world).next().is_some(), Nav::Write, "mail"),
        (!state.is_final() || task.live_run().is_some(), Nav::Close, "cancel"),
        (state == State::Fail || state == State::Unknown, Nav::Accept, "accept anyway"),
        (pane(task, world).is_some(), Nav::Zoom, "its pane"),
        (is_checkable, Nav::Check, "check now"),
        (true, Nav::Reply, "note"),
    ];
    offered.into_iter().filter(|key| key.0).map(|(_, nav, meaning)| (nav, meaning)).collect()
}

/// What one of its [`keys`] does. Whatever ends a worker's work asks first.
pub fn act(nav: Nav, task: &Task, world: &World) -> Option<Step> {
    keys(task, world).iter().find(|key| key.0 == nav)?;
    let id = &task.id;
    let call = |verb| Call::new(verb, json!({"id": id}));
    let ruling = |verdict| Call::new("accept_task", json!({"id": id, "verdict": verdict}));
    let confirm = |title: &str, text: &str, call| {
        Step::open(Confirm { title: format!("{title} {id}?"), text: text.to_owned(), calls: vec![call] })
    };
    let form = |title: &str, call, field| Form::new(format!("{title} {id}"), call, vec![field]);
    Some(match nav {
        Nav::Accept if task.state() == State::Judge => ruling("ok").into(),
        Nav::Accept => confirm(
            "Accept",
            "Its checks have not passed. The witness log will say that you overruled them.",
            ruling("ok"),
        ),
        Nav::Refuse => {
            let field = Field::new("note", "Why", "the worker reads this").required(true);
            Step::open(form("Send back", ruling("fail"), field).then(say))
        }
        Nav::Launch => Step::open(form("Launch", call("launch_task"), node_field(world)).then_all(launched)),
        Nav::Retry if task.progress.run.is_some() => {
            Step::open(form("Run again:", call("retry_task"), node_field(world)).then(say))
        }
        Nav::Retry if task.state() == State::Cancelled => call("retry_task").into(),
        Nav::Retry => confirm("Retry", "It starts again, and any hand-in is set aside.", call("retry_task")),
        Nav::Write => {
            let assignee = json!(task.progress.assignee);
            let chosen = agents(world).position(|(_, agent)| agent == assignee).unwrap_or(0);
            let field = Field::new("to", "To", "").among(agents(world), chosen);
            Step::open(form("Mail", call("mail_task"), field).then(say))
        }
        Nav::Close => {
            confirm("Cancel", "Its worker is stopped. Its files and commits stay.", call("cancel_task"))
        }
        Nav::Check => call("accept_task").into(),
        Nav::Reply => {
            let field = Field::new("note", "Note", "for the witness log").required(true);
            Step::open(form("Note on", Call::new("witness", json!({"item": id})), field))
        }
        _ => Step::Focus(pane(task, world)?.id),
    })
}

fn node_field(world: &World) -> Field {
    let any = (if world.nodes.is_empty() { "this machine" } else { "any" }.to_owned(), Value::Null);
    let named = world.nodes.keys().map(|name| (name.clone(), name.as_str().into()));
    Field::new("node", "On", "").among([any].into_iter().chain(named), 0)
}

/// With no runner, the prompt is for a session of the operator's own.
fn launched(task: &Value) -> Vec<Step> {
    match task["prompt"].as_str().filter(|_| task["launched"] == false) {
        Some(prompt) => vec![
            Step::Send(Intent::Copy(prompt.to_owned())),
            Step::open(Pager::text("No runner is set, so the prompt was copied", prompt.to_owned())),
        ],
        None => say(task).into_iter().collect(),
    }
}
