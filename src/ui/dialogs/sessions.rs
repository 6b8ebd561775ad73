//! A session outside the panes: what it overlaps with, and handing on an orphan's work.

use super::confirm::Confirm;
use super::pager::Pager;
use super::picker::{Item, Picker};
use crate::app::sessions::{EndSession, PickUp};
use crate::domain::agents::Agent;
use crate::domain::sessions::Outsider;
use crate::ui::prelude::*;

pub fn open_session(session: &Outsider, world: &World) -> Step {
    let Outsider { agent, label, .. } = session;
    if !session.orphan {
        let heard =
            format!("It runs outside fleet's panes, and last called about {} ago.", world.age(session.seen));
        let project = session.project.iter().map(|project| format!("project {project}"));
        let paths = session.paths.iter().map(|path| format!("works in {path}"));
        let facts: String =
            project.chain(paths).chain(session.shares()).map(|fact| format!("\n- {fact}")).collect();
        return Step::open(Pager::text(&format!("{} @{label}", agent.short()), format!("{heard}\n{facts}")));
    }
    let item = |heir: &Agent| {
        let call = Call::of(PickUp { prefix: agent.clone(), to: Some(heir.prefix.clone()) });
        Item::new(
            Line::from(heir.prefix.short().to_owned()),
            Line::from(heir.lifecycle.to_string()),
            call.into(),
        )
    };
    let heirs = world.roster.spawned().filter(|heir| heir.prefix != *agent);
    Step::open(Picker::new("Hand its claims and mail to", heirs.map(item).collect(), 0))
}

pub fn end_session(Outsider { agent, label, .. }: &Outsider) -> Step {
    Step::open(Confirm {
        title: format!("Take the session {label} off the roster?"),
        text: format!("{} keeps its claims and mail. The session is back if it calls again.", agent.short()),
        calls: vec![Call::of(EndSession { prefix: Some(agent.clone()), label: Some(label.clone()) })],
    })
}
