//! What may follow the prefix: the line in the bottom bar, and the sheet that opens on a pause.

use super::prefs::label;
use super::prelude::*;

/// The sheet's entries, the most useful first, since a small screen shows only some.
const SHEET: &[(&[Action], &str)] = {
    use Action::*;
    &[
        (&[Needs], "needs you"),
        (&[NextNeedy], "next needing you"),
        (&[Switch], "switch by name"),
        (&[Pane1, Pane9], "switch by number"),
        (&[Message], "write a message"),
        (&[SpawnAgent], "new agent"),
        (&[DoJob], "one small job"),
        (&[SearchDocs], "search documents"),
        (&[Agents, Bus], "agents, bus"),
        (&[Timeline, Docs, Map], "timeline, docs, diagram"),
        (&[Git], "git"),
        (&[Zoom], "zoom"),
        (&[Detach], "detach"),
        (&[Palette], "every command"),
        (&[NewWindow], "new window"),
        (&[NextWindow, PreviousWindow], "next, prev window"),
        (&[SplitRight, SplitBelow], "split right, below"),
        (&[NextPane, LastPane], "next, last pane"),
        (&[ShellHere], "shell here"),
        (&[KillPane], "close pane"),
        (&[CopyMode, Paste], "copy, paste"),
        (&[NextLayout], "next layout"),
        (&[SwapPrevious, SwapNext], "swap panes"),
        (&[RenameWindow, RenamePane], "name window, pane"),
        (&[TogglePanels], "hide, show panels"),
        (&[Fleets], "switch fleet"),
    ]
};
const COLUMN: u16 = 25;

fn key_of(look: Look, action: Action) -> Option<String> {
    look.world.prefs.keys.prefix.keys(action).next().map(label)
}

/// Draws the bottom bar at rest, and returns the room left. Help comes last but is never the one left out.
pub fn bar(canvas: &mut Canvas, mut area: Rect, prefixed: bool) -> Rect {
    let look = canvas.look;
    let prefix = label(look.world.prefs.prefix);
    canvas.push(
        &mut area,
        if prefixed { look.badge(&prefix, look.theme.warning) } else { look.key(format!(" {prefix} ")) },
    );
    let hint = |(action, meaning): (Action, &str)| {
        Some((key_of(look, action)?, meaning.to_owned(), Some(Hit::Do(action))))
    };
    let has_agents = !look.world.roster.is_empty();
    let has_panes = !look.world.windows.all().is_empty();
    let offered = [
        (!look.world.needs.is_empty(), Action::Needs, "needs you"),
        (has_panes, Action::Switch, "switch"),
        (has_agents, Action::Message, "message"),
        (has_agents, Action::Agents, "agents"),
        (!has_agents, Action::SpawnAgent, "new agent"),
        (true, Action::Detach, "detach"),
        (true, Action::SearchDocs, "search"),
        (has_panes, Action::Zoom, "zoom"),
        (true, Action::NewWindow, "new window"),
        (true, Action::Palette, "commands"),
    ];
    let help = hint((Action::Help, "keys"));
    let room = area.width.saturating_sub(help.as_ref().map_or(0, |(key, ..)| width(key) + 7));
    let mut rest = Rect { width: room, ..area };
    canvas.hints(
        &mut rest,
        offered
            .into_iter()
            .filter(|offer| offer.0)
            .filter_map(|(_, action, meaning)| hint((action, meaning))),
    );
    cut_left(&mut area, room - rest.width);
    canvas.hints(&mut area, help);
    area
}

/// Where the sheet opens: at the foot of `body`.
pub fn sheet_area(body: Rect) -> Rect {
    let columns = (body.width.saturating_sub(3) / COLUMN).clamp(1, 4);
    let height = ((SHEET.len() as u16).div_ceil(columns) + 2).min(body.height);
    let width = if columns < 4 { body.width } else { columns * COLUMN + 3 };
    Rect { y: body.bottom() - height, height, width, ..body }
}

pub fn sheet(canvas: &mut Canvas, area: Rect) {
    let look = canvas.look;
    canvas.clear(area, look.theme.background);
    let mut inner = canvas.border(area, look.theme.border_focus, false);
    let title = format!(" After {} ", label(look.world.prefs.prefix));
    canvas.span(Rect { y: area.y, ..inner }, title.fg(look.theme.text).bold());
    let help =
        key_of(look, Action::Help).map(|key| (key, "every key".to_owned(), Some(Hit::Do(Action::Help))));
    canvas.hints(&mut Rect { y: inner.bottom(), ..inner }, help);
    let mut column = Rect::ZERO;
    for (actions, meaning) in SHEET {
        let Some(keys) = actions.iter().map(|action| key_of(look, *action)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        if column.is_empty() {
            let cols = if inner.width >= COLUMN || inner.x == area.x + 1 { COLUMN } else { 0 };
            column = cut_left(&mut inner, cols);
        }
        let mut row = cut_top(&mut column, 1);
        canvas.on_click(row, Hit::Do(actions[0]));
        let keys = keys.join(if actions[0] == Action::Pane1 { "-" } else { " " });
        canvas.push(&mut row, look.key(format!("{keys:>6} ")));
        canvas.span(row, meaning.fg(look.theme.text));
    }
}
