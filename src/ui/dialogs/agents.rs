//! The forms that start an agent and write to one.

use super::confirm::Confirm;
use super::form::{Field, Form};
use super::{Needs, Pager};
use crate::app::agents::{RehydrateAgent, RestartAgent, SpawnAgent};
use crate::app::mail::SendMessage;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::attention::NeedKind;
use crate::ui::prelude::*;

fn plain(word: &str) -> (String, Value) {
    (word.to_owned(), word.into())
}

/// The spawned agents, as the choices of a field.
pub fn agent_choices<'a>(world: &'a World) -> impl Iterator<Item = (String, Value)> + 'a {
    let agents = world.roster.spawned();
    agents.map(|agent| (agent.prefix.short().to_owned(), agent.prefix.as_str().into()))
}

pub fn spawn_agent(world: &World) -> Step {
    // With no agent CLI installed, the default one would only be refused.
    let default = (world.harnesses.len() > 1).then(|| ("default".to_owned(), Value::Null));
    let harnesses = default.into_iter().chain(world.harnesses.iter().map(|name| plain(name)));
    let folders = [("own worktree", Value::Null), ("the project's", false.into())]
        .map(|(label, value)| (label.to_owned(), value));
    let fields = vec![
        Field::new("Name", "such as api").required(true),
        Field::new("Looks after", "its domain, in one line").required(true),
        Field::new("Runs", "").among(harnesses, 0),
        Field::new("Model", "the default"),
        Field::new("Folder", "").among(folders, 0),
        Field::new("First task", "optional; it arrives as mail").tall(),
    ];
    let form = Form::new("New agent", fields, |form| {
        let plain = SpawnAgent::new(form.take()?, &form.take::<String>()?, form.take()?);
        Ok(SpawnAgent { model: form.take()?, worktree: form.take()?, launch_prompt: form.take()?, ..plain })
    });
    form.followed()
}

pub fn write_to(to: Option<&Prefix>, world: &World) -> Step {
    let agents: Vec<_> = world.roster.spawned().collect();
    if agents.is_empty() {
        return Step::Say(format!(
            "There is no agent to write to; {} starts one",
            world.prefs.chord(Action::SpawnAgent)
        ));
    }
    let chosen = agents.iter().position(|agent| Some(&agent.prefix) == to);
    let fields = vec![
        Field::new("To", "").among(agent_choices(world).chain([plain("all")]), chosen.unwrap_or(0)),
        Field::new("Priority", "").among(["normal", "urgent", "low", "info"].map(plain), 0),
        Field::new("Subject", "one line").required(true),
        Field::new("Message", "markdown").required(true).tall(),
    ];
    let form = Form::new("New message", fields, |form| {
        Ok(SendMessage {
            to: form.take()?,
            priority: form.take()?,
            subject: form.take()?,
            body: form.take()?,
        })
    });
    form.starting_at(if chosen.is_some() { 2 } else { 0 }).saying(|_| "Sent".into())
}

/// Goes to an agent's pane; if it has none, to what would give it one.
pub fn go_to_agent(agent: &Agent, world: &World) -> Step {
    let name = agent.prefix.short();
    let proposal = NeedKind::Proposal { prefix: agent.prefix.clone() };
    match (world.panes.of_agent(&agent.prefix), world.needs.iter().find(|need| need.kind == proposal)) {
        (Some(pane), _) => Step::Focus(pane.id),
        (None, Some(need)) => Step::open(Needs::at(Some(&need.id))),
        (None, None) if agent.lifecycle == Lifecycle::Live => {
            Step::open(Pager::text(name, format!("{}\n\nIt has no pane yet.", agent.responsibility)))
        }
        (None, None) if agent.lifecycle == Lifecycle::Dehydrated => Step::open(Confirm {
            title: format!("Wake {name}?"),
            text: agent.responsibility.clone(),
            calls: vec![
                Call::of(RehydrateAgent { prefix: agent.prefix.clone(), fresh: None, harness: None })
                    .followed(),
            ],
        }),
        (None, None) => Step::open(Confirm {
            title: format!("Start {name} again?"),
            text: agent.responsibility.clone(),
            calls: vec![Call::of(RestartAgent { prefix: agent.prefix.clone(), fresh: false }).followed()],
        }),
    }
}
