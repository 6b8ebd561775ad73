//! What happened while the operator was away, agent by agent.

use std::collections::BTreeSet;

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::Pager;
use crate::domain::Span;
use crate::domain::timeline::{Event, EventKind};
use crate::ui::World;
use crate::ui::intent::Step;
use crate::ui::look::Look;
use crate::ui::prefs::Action;
use crate::ui::widgets::wrap;

/// The shortest absence that is worth a summary.
const AWAY: Span = Span::seconds(300);
/// The most files, and the most messages and failures, listed for one agent; the timeline has the rest.
const LISTED: usize = 5;
const WIDTH: u16 = 84;

fn news<'a>(world: &World<'a>, seen: u64) -> impl Iterator<Item = &'a Event> {
    world.timeline.after(seen).filter(|event| event.kind != EventKind::State && event.who.agent().is_some())
}

/// Whether agents have been at work since event `seen`, for long enough that the operator has lost track.
pub fn has_news(world: &World, seen: u64) -> bool {
    news(world, seen).next().is_some_and(|first| AWAY.after(first.at) <= world.now)
}

/// Sums up the events after number `seen`.
pub fn recap(world: &World, seen: u64) -> Step {
    let Some(first) = news(world, seen).next() else {
        return Step::Say("No agent has done anything yet".into());
    };
    let title = format!("Since {}", world.clock(first.at));
    Step::open(Pager::fitted(&title, WIDTH, Box::new(move |look, cols| (lines(look, seen, cols), 0))))
}

fn lines(look: Look, seen: u64, cols: u16) -> Vec<Line<'static>> {
    let Look { world, theme, .. } = look;
    let mut lines = Vec::new();
    for agent in world.roster.iter() {
        let own: Vec<_> =
            news(world, seen).filter(|event| event.who.agent() == Some(&agent.prefix)).collect();
        let of_kind = |kind| own.iter().filter(move |event| event.kind == kind);
        let files: BTreeSet<&str> =
            of_kind(EventKind::Edit).flat_map(|event| &event.paths).map(String::as_str).collect();
        let counts = [
            (files.len(), "edited file"),
            (of_kind(EventKind::Tool).count() + of_kind(EventKind::Edit).count(), "tool call"),
            (of_kind(EventKind::Message).count(), "message"),
            (of_kind(EventKind::Failure).count(), "failure"),
        ];
        let counted = counts.into_iter().filter(|(count, _)| *count > 0);
        let counted: Vec<_> = counted
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
            .collect();
        if own.is_empty() {
            continue;
        }
        lines.push(Line::from(vec![
            look.party(&agent.party()).bold(),
            "  ".into(),
            look.agent_status(agent).span(),
        ]));
        let mut add = |text: &str, color| {
            lines.extend(
                wrap(text, cols.saturating_sub(2)).iter().map(|row| format!("  {row}").fg(color).into()),
            )
        };
        add(&counted.join(", "), theme.muted);
        if !files.is_empty() {
            let listed: Vec<_> =
                files.iter().copied().take(LISTED).chain((files.len() > LISTED).then_some("…")).collect();
            add(&format!("✎ {}", listed.join(", ")), theme.text);
        }
        let told: Vec<_> =
            own.iter().filter(|event| !matches!(event.kind, EventKind::Edit | EventKind::Tool)).collect();
        for event in &told[told.len().saturating_sub(LISTED)..] {
            add(&event.text, if event.kind == EventKind::Failure { theme.error } else { theme.text });
        }
        lines.push(Line::default());
    }
    lines.push(match world.needs.len() {
        0 => look.muted("Nothing needs you.").into(),
        count => format!("▲ {count} waiting for you: {}", world.prefs.chord(Action::Needs))
            .fg(theme.warning)
            .into(),
    });
    lines
}
