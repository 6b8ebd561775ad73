//! What the agents did, the latest first.

use super::{Panel, Row, Rows};
use crate::domain::timeline::{Event, EventKind};
use crate::ui::dialogs::{Pager, ThreadView};
use crate::ui::prelude::*;
use crate::ui::widgets::cut_middle;

pub const PANEL: Panel = Panel {
    title: "Timeline",
    action: Action::Timeline,
    add: Action::SpawnAgent,
    is_used: |_| true,
    rows,
    empty: |_| "Nothing yet. Edits, mail and merges show here. Filter by `tool` for each call too.".into(),
    hints: &[(Nav::Open, "open"), (Nav::Filter, "`tool` shows calls")],
    act,
};

/// The most columns that the names take.
const NAME_COLUMN: usize = 10;

/// How many names, from the top of the roster, set the width of their column.
const NAMES_MEASURED: usize = 24;

fn rows<'a>(look: Look<'a>, filter: &'a str, cols: u16) -> Rows<'a> {
    let theme = look.theme;
    let longest =
        look.world.roster.tree().take(NAMES_MEASURED).map(|(_, agent)| agent.prefix.short().len()).max();
    let column = longest.unwrap_or(0).clamp(5, NAME_COLUMN);
    let row = move |event: &Event| {
        let (mark, color, text) = match event.kind {
            EventKind::Edit => ("✎", theme.accent, theme.text),
            EventKind::Tool => ("›", theme.faint, theme.muted),
            EventKind::Message => ("→", theme.info, theme.text),
            EventKind::Lifecycle => ("•", theme.success, theme.text),
            EventKind::State => ("·", theme.faint, theme.faint),
            EventKind::Claim => ("■", theme.info, theme.text),
            EventKind::Merge => ("±", theme.success, theme.text),
            EventKind::Issue => ("!", theme.warning, theme.text),
            EventKind::Task => ("◆", theme.info, theme.text),
            EventKind::Goal => ("→", theme.info, theme.text),
            EventKind::Breach => ("✗", theme.warning, theme.warning),
            EventKind::Failure => ("✗", theme.error, theme.error),
        };
        let mut who = look.party(&event.who);
        who.content = format!(" {:column$} ", cut_middle(&who.content, column)).into();
        let mut first =
            Line::from(vec![look.world.clock(event.at).fg(theme.faint), who, format!("{mark} ").fg(color)]);
        let whole = event.text.strip_prefix(mark).unwrap_or(&event.text).trim_start();
        let room = usize::from(cols.saturating_sub(line_width(&first)));
        // The end of a path says the most.
        first.push_span(
            if event.kind == EventKind::Edit { cut_middle(whole, room) } else { whole.to_owned() }.fg(text),
        );
        Row::new(event.seq, first, Line::default())
    };
    let is_wanted = move |event: &&Event| {
        let text = || {
            format!(
                "{} {} {} {} {}",
                if event.kind == EventKind::Tool { "tools" } else { "" },
                event.who,
                event.text,
                event.tool.as_deref().unwrap_or_default(),
                event.paths.join(" ")
            )
        };
        // The roster tells these already, and they would be a third of the list.
        let is_routine =
            event.kind == EventKind::State && matches!(event.text.as_str(), "idle" | "working" | "unknown");
        if filter.is_empty() {
            !is_routine && event.kind != EventKind::Tool
        } else {
            has_words(&text(), filter)
        }
    };
    Box::new(look.world.timeline.after(0).rev().filter(is_wanted).map(row))
}

fn act(nav: Nav, id: &str, world: &World) -> Option<Step> {
    let seq: u64 = id.parse().ok().filter(|_| nav == Nav::Open)?;
    let event = world.timeline.after(seq.saturating_sub(1)).next()?;
    if let Some(thread) = &event.thread {
        return Some(Step::open(ThreadView::new(thread, false)));
    }
    let when = world.zone.to_datetime(event.at).strftime("%a %d %b %H:%M:%S");
    let mut text = format!("{}\n\nwhen  {when}", event.text);
    text.extend(event.tool.iter().map(|tool| format!("\ntool  {tool}")));
    text.extend(event.paths.iter().map(|path| format!("\nfile  {path}")));
    Some(Step::open(Pager::text(event.who.short(), text)))
}
