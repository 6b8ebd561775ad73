//! The forms that start an agent and write to one.

use serde_json::{Value, json};

use super::confirm::Confirm;
use super::form::{Field, Form};
use super::{Needs, Pager};
use crate::domain::Prefix;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::attention::NeedKind;
use crate::ui::World;
use crate::ui::intent::{Call, Step};
use crate::ui::prefs::Action;

fn plain(word: &str) -> (String, Value) {
    (word.to_owned(), word.into())
}

pub fn spawn_agent(world: &World) -> Step {
    // With no agent CLI installed, the default one would only be refused.
    let default = (world.harnesses.len() > 1).then(|| ("default".to_owned(), Value::Null));
    let harnesses = default.into_iter().chain(world.harnesses.iter().map(|name| plain(name)));
    let folders = [("own worktree", Value::Null), ("the project's", false.into())]
        .map(|(label, value)| (label.to_owned(), value));
    let fields = vec![
        Field::new("prefix", "Name", "such as api").required(true),
        Field::new("responsibility", "Looks after", "its domain, in one line").required(true),
        Field::new("harness", "Runs", "").among(harnesses, 0),
        Field::new("model", "Model", "the default"),
        Field::new("worktree", "Folder", "").among(folders, 0),
        Field::new("launch_prompt", "First task", "optional; it arrives as mail").tall(),
    ];
    Step::open(Form::new("New agent", Call::new("spawn_agent", json!({})).followed(), fields))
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
    let names = agents.iter().map(|agent| (agent.prefix.short().to_owned(), agent.prefix.as_str().into()));
    let fields = vec![
        Field::new("to", "To", "").among(names.chain([plain("all")]), chosen.unwrap_or(0)),
        Field::new("priority", "Priority", "").among(["normal", "urgent", "low", "info"].map(plain), 0),
        Field::new("subject", "Subject", "one line").required(true),
        Field::new("body", "Message", "markdown").required(true).tall(),
    ];
    let form = Form::new("New message", Call::new("send_message", json!({})), fields);
    Step::open(
        form.starting_at(if chosen.is_some() { 2 } else { 0 }).then(|_| Some(Step::Say("Sent".into()))),
    )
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
            calls: vec![Call::new("rehydrate_agent", json!({"prefix": agent.prefix})).followed()],
        }),
        (None, None) => Step::open(Confirm {
            title: format!("Start {name} again?"),
            text: agent.responsibility.clone(),
            calls: vec![Call::new("restart_agent", json!({"prefix": agent.prefix})).followed()],
        }),
    }
}
