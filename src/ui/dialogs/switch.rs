//! Going to a pane, an agent or another fleet by name.

use super::go_to_agent;
use super::picker::{Item, Picker, Preview};
use crate::app::Verb;
use crate::app::control::{FleetRow, ListFleets};
use crate::ui::intent::Intent;
use crate::ui::prelude::*;

pub fn switcher(look: Look) -> Step {
    let world = look.world;
    let mut items = Vec::new();
    for window in world.windows.all() {
        for pane in window.panes().iter().filter_map(|pane| world.panes.get(*pane)) {
            let agent = pane.agent.as_ref().and_then(|prefix| world.roster.get(prefix));
            let about = agent.map_or(pane.terminal.title(), |agent| &agent.responsibility);
            let mut label = look.pane_label(pane);
            label
                .spans
                .extend((!window.has_default_name()).then(|| look.muted(format!(" in {}", window.name))));
            label.push_span(format!("  {about}").fg(look.theme.faint));
            let note = Line::from_iter(look.pane_status(pane).map(|status| status.span()));
            items.push(Item {
                preview: Preview::Pane(pane.id),
                ..Item::new(label, note, Step::Focus(pane.id))
            });
        }
    }
    for agent in world.roster.iter().filter(|agent| world.panes.of_agent(&agent.prefix).is_none()) {
        let label = vec![
            look.muted(
                world
                    .windows
                    .number_of_agent(&agent.prefix)
                    .map_or("  ".to_owned(), |number| format!("{number} ")),
            ),
            look.party(&agent.party()),
            format!("  {}", agent.responsibility).fg(look.theme.faint),
        ];
        items.push(Item::new(label, look.agent_status(agent).span(), go_to_agent(agent, world)));
    }
    let at = world.windows.panes().position(|pane| Some(pane) == look.focused).unwrap_or(0);
    Step::open(Picker::new("Switch to", items, at))
}

pub fn fleets() -> Step {
    let call = Call::of(ListFleets {}).reading();
    Step::open(Picker::filled_by("Fleets", call, |result, look| {
        ListFleets::output(result)
            .into_iter()
            .flat_map(|it| it.fleets)
            .map(|fleet| fleet_item(fleet, look))
            .collect()
    }))
}

fn fleet_item(fleet: FleetRow, look: Look) -> Item {
    let label =
        vec![fleet.name.fg(look.theme.text), format!("  {}", fleet.project.display()).fg(look.theme.faint)];
    let needs = fleet.needs.filter(|count| *count > 0);
    let mut note = Line::from_iter(needs.map(|count| format!("▲ {count}  ").fg(look.theme.warning)));
    if fleet.current {
        note.push_span(look.muted("this one"));
        return Item::new(label, note, Step::Close);
    }
    note.push_span(look.muted(counted(fleet.panes.unwrap_or(0), "pane")));
    Item::new(label, note, Step::Send(Intent::Switch(fleet.project)))
}
