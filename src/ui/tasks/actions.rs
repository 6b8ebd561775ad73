//! What each key does to a task, wherever the task is shown; and the form that writes one.

use crate::app::tasks::{
    AcceptTask, AddTask, CancelTask, LaunchTask, Launched, MailTask, ReadWitness, RetryTask, Ruling,
    TaskOutput,
};
use crate::domain::tasks::{State, Task};
use crate::ui::dialogs::{Confirm, Field, Form, Kind, Pager, Values, agent_choices};
use crate::ui::intent::Intent;
use crate::ui::prefs::{Edit, label};
use crate::ui::prelude::*;

pub fn add(world: &World) -> Step {
    let nobody = ("nobody yet".to_owned(), Value::Null);
    let newline = world.prefs.keys.edit.keys(Edit::Newline).next().map(label).unwrap_or_default();
    let checks = format!("run CMD, file PATH, commit or a sentence; {newline} for another");
    let fields = vec![
        Field::new("Name", "such as fix-paging").required(true),
        Field::new("What", "markdown; its first line is the title").tall(),
        Field::new("Acceptance", &checks).tall(),
        Field::new("After", "tasks that must pass first; optional").kind(Kind::Words),
        Field::new("To", "").among([nobody].into_iter().chain(agent_choices(world)), 0),
        Field::new("Its commits", "").among(
            [("are merged".to_owned(), true.into()), ("stay on their branch".to_owned(), false.into())],
            0,
        ),
    ];
    let form = Form::new("New task", fields, |form| {
        let (id, spec) = (form.take()?, with_checks(form.take()?, form.take()?));
        let (after, assignee) = (form.or_default()?, form.take()?);
        Ok(AddTask {
            id,
            spec,
            after,
            assignee,
            land: form.take()?,
            file: None,
            project: None,
            reply_to: None,
        })
    });
    form.saying(standing)
}

/// Makes the form's checks the block that ends its spec.
fn with_checks(spec: Option<String>, checks: Option<String>) -> Option<String> {
    let Some(checks) = checks else { return spec };
    let item = |line: &str| format!("- {}\n", line.trim().trim_start_matches("- "));
    let block: String = checks.lines().filter(|line| !line.trim().is_empty()).map(item).collect();
    Some(format!("{}\n\nAcceptance:\n{block}", spec.unwrap_or_default()))
}

fn standing(TaskOutput { summary: task, .. }: TaskOutput) -> String {
    format!(
        "Task {} is {}{}",
        task.id,
        task.state,
        task.reason.map(|why| format!(": {why}")).unwrap_or_default()
    )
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
    let is_idle = task.is_idle();
    let is_checkable =
        matches!(state, State::Open | State::Assigned | State::Fail) && progress.next.is_none();
    let offered = [
        (state == State::Judge, Nav::Accept, "accept"),
        (state == State::Judge, Nav::Refuse, "send back"),
        (is_idle, Nav::Launch, "launch"),
        (!is_idle && state != State::Ok, Nav::Retry, "retry"),
        (!state.is_final() && agent_choices(world).next().is_some(), Nav::Write, "mail"),
        (!task.has_ended() || task.live_run().is_some(), Nav::Close, "cancel"),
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
    let (own, title) = (task.id.to_string(), |what: &str| format!("{what} {}", task.id));
    let id = move || own.clone();
    let confirm = |what: &str, text: &str, call| {
        Step::open(Confirm { title: title(what) + "?", text: text.to_owned(), calls: vec![call] })
    };
    let accept = |verdict| Call::of(AcceptTask { id: id(), verdict, note: None });
    let retry = Call::of(RetryTask { id: id(), node: None });
    Some(match nav {
        Nav::Accept if task.state() == State::Judge => accept(Some(Ruling::Ok)).into(),
        Nav::Accept => {
            let text = "Its checks have not passed. The witness log will say that you overruled them.";
            confirm("Accept", text, accept(Some(Ruling::Ok)))
        }
        Nav::Refuse => {
            let fields = vec![Field::new("Why", "the worker reads this").required(true)];
            let fail = move |form: &mut Values| {
                Ok(AcceptTask { id: id(), verdict: Some(Ruling::Fail), note: form.take()? })
            };
            Form::new(title("Send back"), fields, fail).saying(|it| format!("Task {} is {}", it.id, it.state))
        }
        Nav::Launch => {
            let launch = move |form: &mut Values| Ok(LaunchTask { id: id(), node: form.take()? });
            Form::new(title("Launch"), vec![node_field(world)], launch).then(launched)
        }
        Nav::Retry if task.progress.run.is_some() => {
            let retry = move |form: &mut Values| Ok(RetryTask { id: id(), node: form.take()? });
            Form::new(title("Run again:"), vec![node_field(world)], retry).saying(standing)
        }
        Nav::Retry if task.state() == State::Cancelled => retry.into(),
        Nav::Retry => confirm("Retry", "It starts again, and any hand-in is set aside.", retry),
        Nav::Write => {
            let assignee = json!(task.progress.assignee);
            let chosen = agent_choices(world).position(|(_, agent)| agent == assignee).unwrap_or(0);
            let fields = vec![Field::new("To", "").among(agent_choices(world), chosen)];
            Form::new(title("Mail"), fields, move |form| Ok(MailTask { id: id(), to: form.take()? }))
                .saying(standing)
        }
        Nav::Close => confirm(
            "Cancel",
            "Its worker is stopped. Its files and commits stay.",
            Call::of(CancelTask { id: id() }),
        ),
        Nav::Check => accept(None).into(),
        Nav::Reply => {
            let note = move |form: &mut Values| {
                Ok(ReadWitness { note: form.take()?, item: Some(id()), limit: None })
            };
            Form::new(title("Note on"), vec![Field::new("Note", "for the witness log").required(true)], note)
                .open()
        }
        _ => Step::Focus(pane(task, world)?.id),
    })
}

fn node_field(world: &World) -> Field {
    let any = (if world.nodes.is_empty() { "this machine" } else { "any" }.to_owned(), Value::Null);
    let named = world.nodes.keys().map(|name| (name.to_string(), name.to_string().into()));
    Field::new("On", "").among([any].into_iter().chain(named), 0)
}

/// With no runner, the prompt is for a session of the operator's own.
fn launched(Launched { task, prompt, launched }: Launched) -> Vec<Step> {
    if launched {
        return vec![Step::Say(standing(task))];
    }
    let copy = Step::Send(Intent::Copy(prompt.clone()));
    vec![copy, Step::open(Pager::text("No runner is set, so the prompt was copied", prompt))]
}
