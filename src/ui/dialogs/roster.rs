//! The forms that adopt, promote, change, rename, restart and remove an agent.

use super::picker::{Item, Picker};
use super::{Confirm, Field, Form, Kind};
use crate::app::Verb;
use crate::app::agents::ListConversations;
use crate::app::agents::{AdoptAgent, PromotePane, RemoveAgent, RenameAgent, RestartAgent, SetAgent};
use crate::domain::agents::Agent;
use crate::ui::prelude::*;

fn choice(label: &str, value: impl Into<Value>) -> (String, Value) {
    (label.to_owned(), value.into())
}

fn name_and_domain() -> Vec<Field> {
    vec![
        Field::new("Name", "such as api").required(true),
        Field::new("Looks after", "optional; its domain, in one line"),
    ]
}

/// Lists the conversations that could be adopted, and then asks for the rest.
pub fn adopt() -> Step {
    Step::open(Picker::filled_by("Adopt", Call::of(ListConversations {}).reading(), |result, look| {
        let found = ListConversations::output(result).into_iter().flat_map(|list| list.conversations);
        let mut items: Vec<_> = found
            .map(|it| {
                let note = look.muted(format!("{}, {}", it.harness, look.world.age(it.modified)));
                let label = if it.prompt.is_empty() { it.id.clone() } else { it.prompt };
                Item::new(label.fg(look.theme.text), note, adoption(&it.id))
            })
            .collect();
        items.push(Item::new(
            look.muted("A branch, a folder or another conversation"),
            Line::default(),
            adoption(""),
        ));
        items
    }))
}

fn adoption(conversation: &str) -> Step {
    let mut fields = name_and_domain();
    fields.extend([
        Field::new("Conversation", "its id, from its CLI").holding(conversation),
        Field::new("Or branch", "such as fix-paging"),
        Field::new("Or folder", "its path, from the project's root"),
    ]);
    let form = Form::new("Adopt an agent", fields, |form| {
        let (prefix, responsibility, conversation) = (form.take()?, form.take()?, form.take()?);
        let (branch, folder, (harness, model, owns, args)) = (form.take()?, form.take()?, Default::default());
        Ok(AdoptAgent { prefix, responsibility, conversation, branch, folder, harness, model, owns, args })
    });
    form.followed()
}

/// Promotes the CLI that was started by hand in `pane`. With none there, offers to adopt.
pub fn promote(pane: Option<&Pane>) -> Step {
    let Some(pane) = pane.filter(|pane| pane.agent.is_none() && pane.cli.is_some()) else {
        return adopt();
    };
    let mut fields = name_and_domain();
    fields.extend([
        Field::new("Conversation", "the one it is in; or an id, or new"),
        Field::new("Flags", "none; those you typed are not kept").kind(Kind::Words),
    ]);
    let pane = pane.name.clone();
    let form = Form::new(format!("Make an agent of {pane}"), fields, move |form| {
        let (prefix, responsibility, conversation) = (form.take()?, form.take()?, form.take()?);
        Ok(PromotePane { pane: pane.clone(), prefix, responsibility, conversation, args: form.or_default()? })
    });
    form.followed()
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
        Field::new("Looks after", "its domain, in one line").required(true).holding(&agent.responsibility),
        Field::new("Runs", "").among(harnesses, 0),
        Field::new("Model", &model),
        Field::new("Below", "").among(parents, parent.unwrap_or(0)),
    ];
    let name = agent.prefix.clone();
    let form = Form::new(format!("Change {}", name.short()), fields, move |form| {
        let (responsibility, harness, model, parent) =
            (form.take()?, form.take()?, form.take()?, form.take()?);
        let (prefix, (project, owns, no_args, args)) = (name.clone(), Default::default());
        Ok(SetAgent { prefix, responsibility, harness, model, parent, project, owns, no_args, args })
    });
    form.then(|set| set.needs_restart.then(|| Step::Say("Its CLI follows at its next start".into())))
}

pub fn rename(agent: &Agent) -> Step {
    let (name, fields) =
        (agent.prefix.clone(), vec![Field::new("Name", agent.prefix.short()).required(true)]);
    let title = format!("Rename {}", name.short());
    Form::new(title, fields, move |form| Ok(RenameAgent { prefix: name.clone(), to: form.take()? })).open()
}

pub fn restart(agent: &Agent) -> Step {
    Step::open(Confirm {
        title: format!("Restart {}?", agent.prefix.short()),
        text: "A turn that is running ends. It keeps its folder and its conversation.".into(),
        calls: vec![Call::of(RestartAgent { prefix: agent.prefix.clone(), fresh: false }).followed()],
    })
}

pub fn remove(agent: &Agent, world: &World) -> Step {
    let heirs = parties(world, |other| other.prefix != agent.prefix);
    let fields = vec![
        Field::new("Mail, paths to", "")
            .among(std::iter::once(choice("nobody", Value::Null)).chain(heirs), 0),
        Field::new("Unmerged work", "")
            .among([choice("stops this", false), choice("stays on disk", true)], 0),
    ];
    let name = agent.prefix.clone();
    let form = Form::new(format!("Remove {}", name.short()), fields, move |form| {
        Ok(RemoveAgent { prefix: name.clone(), to: form.take()?, leave_work: form.take()? })
    });
    form.open()
}
