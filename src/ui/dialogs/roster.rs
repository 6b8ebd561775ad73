//! The forms that adopt, promote, change, rename, restart and remove an agent.

use serde_json::{Value, json};

use super::{Confirm, Field, Form, Kind};
use crate::domain::agents::Agent;
use crate::panes::Pane;
use crate::ui::World;
use crate::ui::intent::{Call, Step};

fn choice(label: &str, value: impl Into<Value>) -> (String, Value) {
    (label.to_owned(), value.into())
}

fn name_and_domain() -> Vec<Field> {
    vec![
        Field::new("prefix", "Name", "such as api").required(true),
        Field::new("responsibility", "Looks after", "optional; its domain, in one line"),
    ]
}

pub fn adopt() -> Step {
    let mut fields = name_and_domain();
    fields.extend([
        Field::new("conversation", "Conversation", "its id, from Claude Code, Codex or Gemini CLI"),
        Field::new("branch", "Or branch", "such as fix-paging"),
        Field::new("folder", "Or folder", "its path, from the project's root"),
    ]);
    Step::open(Form::new("Adopt an agent", Call::new("adopt_agent", json!({})).followed(), fields))
}

/// Promotes the CLI that was started by hand in `pane`. With none there, offers to adopt.
pub fn promote(pane: Option<&Pane>) -> Step {
    let Some(pane) = pane.filter(|pane| pane.agent.is_none() && pane.cli.is_some()) else {
        return adopt();
    };
    let mut fields = name_and_domain();
    fields.extend([
        Field::new("conversation", "Conversation", "the one it is in; or an id, or new"),
        Field::new("args", "Flags", "none; those you typed are not kept").kind(Kind::Words),
    ]);
    let call = Call::new("promote_pane", json!({"pane": pane.name})).followed();
    Step::open(Form::new(format!("Make an agent of {}", pane.name), call, fields))
}

/// The operator, and each agent that `is_fit`.
fn parties(world: &World, is_fit: impl Fn(&Agent) -> bool) -> Vec<(String, Value)> {
    let agents = world.roster.iter().filter(|other| is_fit(other));
    let agents = agents.map(|other| choice(other.prefix.short(), other.prefix.as_str()));
    std::iter::once(choice("you", "operator")).chain(agents).collect()
}

pub fn set(agent: &Agent, world: &World) -> Step {
    let others = world.harnesses.iter().filter(|name| **name != agent.harness);
    let harnesses = std::iter::once(&agent.harness).chain(others).map(|name| choice(name, name.as_str()));
    let parents = parties(world, |other| !world.roster.is_within(&other.prefix, &agent.prefix));
    let parent =
        parents.iter().position(|(_, name)| agent.parent.as_ref().is_some_and(|own| *name == own.as_str()));
    let model = format!("{}; type another, or default", agent.model.as_deref().unwrap_or("the default"));
    let fields = vec![
        Field::new("responsibility", "Looks after", "its domain, in one line")
            .required(true)
            .holding(&agent.responsibility),
        Field::new("harness", "Runs", "").among(harnesses, 0),
        Field::new("model", "Model", &model),
        Field::new("parent", "Below", "").among(parents, parent.unwrap_or(0)),
    ];
    let form = Form::new(
        format!("Change {}", agent.prefix.short()),
        Call::new("set_agent", json!({"prefix": agent.prefix})),
        fields,
    );
    Step::open(form.then(|set| {
        (set["needs_restart"] == true).then(|| Step::Say("Its CLI follows at its next start".into()))
    }))
}

pub fn rename(agent: &Agent) -> Step {
    let field = Field::new("to", "Name", agent.prefix.short()).required(true);
    let call = Call::new("rename_agent", json!({"prefix": agent.prefix}));
    Step::open(Form::new(format!("Rename {}", agent.prefix.short()), call, vec![field]))
}

pub fn restart(agent: &Agent) -> Step {
    Step::open(Confirm {
        title: format!("Restart {}?", agent.prefix.short()),
        text: "A turn that is running ends. It keeps its folder and its conversation.".into(),
        calls: vec![Call::new("restart_agent", json!({"prefix": agent.prefix})).followed()],
    })
}

pub fn remove(agent: &Agent, world: &World) -> Step {
    let heirs = parties(world, |other| other.prefix != agent.prefix);
    let fields = vec![
        Field::new("to", "Mail, paths to", "")
            .among(std::iter::once(choice("nobody", Value::Null)).chain(heirs), 0),
        Field::new("leave_work", "Unlanded work", "")
            .among([choice("stops this", false), choice("stays on disk", true)], 0),
    ];
    let call = Call::new("remove_agent", json!({"prefix": agent.prefix}));
    Step::open(Form::new(format!("Remove {}", agent.prefix.short()), call, fields))
}
