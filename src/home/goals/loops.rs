//! The text of `OPEN-LOOPS.md`, which is free markdown with a list item for each loop.

use super::outline::{self, Kind, Line};
use crate::domain::goals::{Item, Loops};

/// What the heading over closed loops starts with.
const CLOSED: [&str; 7] = ["closed", "done", "archive", "resolved", "закрыт", "сделано", "архив"];

/// The lines that still matter, with their numbers: no comment, no closed loop, and nothing that belongs to one.
fn standing(text: &str) -> Vec<(usize, Line<'_>)> {
    let (mut closed_section, mut closed_item) = (None, false);
    let stands = |(_, line): &(usize, Line)| {
        if let Kind::Heading(level) = line.kind
            && closed_section.is_none_or(|closed| level <= closed)
        {
            closed_section = CLOSED.iter().any(|word| line.name().starts_with(word)).then_some(level);
        }
        let is_done = line.kind == Kind::Item(Some(true));
        if !line.is_indented() && line.kind != Kind::Blank {
            closed_item = is_done;
        }
        let is_hidden = line.kind == Kind::Hidden && !line.text.starts_with('|');
        closed_section.is_none() && !is_hidden && !is_done && (!closed_item || line.kind == Kind::Blank)
    };
    (1..).zip(outline::read(text)).filter(stands).collect()
}

pub fn parse(text: &str) -> Loops {
    let is_loop =
        |line: &Line| matches!(line.kind, Kind::Item(_)) && !line.is_indented() && !line.text.is_empty();
    let loops = standing(text).into_iter().filter(|(_, line)| is_loop(line));
    Loops(loops.map(|(line, item)| Item { text: item.label(), done: false, line }).collect())
}

/// What is still open, as it was written; nothing if that is only headings.
pub fn open_text(text: &str) -> String {
    let mut lines: Vec<_> = standing(text).into_iter().map(|(_, line)| line).collect();
    let says_something = |line: &Line| !matches!(line.kind, Kind::Blank | Kind::Heading(_));
    lines.truncate(lines.iter().rposition(says_something).map_or(0, |last| last + 1));
    lines.dedup_by(|a, b| a.kind == Kind::Blank && b.kind == Kind::Blank);
    let below_title = lines.iter().skip_while(|line| matches!(line.kind, Kind::Blank | Kind::Heading(1)));
    outline::join(below_title.map(|line| line.raw))
}

/// `text` with one more loop, after all that is open.
pub fn opened(text: &str, entry: &str) -> String {
    let all = outline::read(if text.trim().is_empty() { "# Open loops\n\n" } else { text });
    let is_closed = |line: &Line| {
        matches!(line.kind, Kind::Heading(_)) && CLOSED.iter().any(|word| line.name().starts_with(word))
    };
    let end = all.iter().position(is_closed).unwrap_or(all.len());
    let last = all[..end].iter().rposition(|line| line.kind != Kind::Blank);
    let follows_item =
        last.is_none_or(|last| matches!(all[last].kind, Kind::Item(_)) || all[last].is_indented());
    let entry = format!("{}- [ ] {}", if follows_item { "" } else { "\n" }, outline::entry(entry));
    let mut lines: Vec<_> = all.iter().map(|line| line.raw).collect();
    lines.insert(last.map_or(0, |last| last + 1), &entry);
    outline::join(lines)
}

/// `text` with the box of `item` ticked.
pub fn closed(text: &str, item: &Item) -> String {
    let lines = (1..).zip(outline::read(text));
    outline::join(
        lines.map(|(number, line)| if number == item.line { line.ticked() } else { line.raw.to_owned() }),
    )
}
