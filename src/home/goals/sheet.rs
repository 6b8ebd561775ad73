//! The text of one goal's file: read as people write it, and changed without losing a word of theirs.

use super::outline::{self, Kind, Line};
use crate::domain::bus::Message;
use crate::domain::config::FORMAT;
use crate::domain::goals::{Goal, Item, Status};
use crate::domain::prelude::*;
use crate::domain::text::one_line;
use crate::home::headers::{Header, Headers};
use crate::home::issues::sheet::field;

/// The headers that fleet reads, each with the other names that it goes by.
const HEADERS: [&[&str]; 5] = [
    &["status", "state", "статус"],
    &["owner", "assignee", "agent", "владелец", "ответственный"],
    &["stall after"],
    &["title", "goal", "цель"],
    &["format"],
];
/// What the name of each part starts with.
const PARTS: [(Part, &[&str]); 3] = [
    (
        Part::Criterion,
        &[
            "criteri",
            "done when",
            "success",
            "acceptance",
            "definition of done",
            "критери",
            "приёмка",
            "приемка",
        ],
    ),
    (Part::Steps, &["steps", "plan", "tasks", "next steps", "milestones", "шаги", "план", "этапы"]),
    (Part::Log, &["log", "history", "journal", "журнал", "история"]),
];
/// What each status starts with.
const STATUSES: [(Status, &[&str]); 5] = [
    (
        Status::Active,
        &["active", "open", "in progress", "doing", "todo", "new", "актив", "в работе", "открыт"],
    ),
    (Status::Paused, &["paused", "on hold", "blocked", "waiting", "пауза", "на паузе", "отложен"]),
    (Status::Done, &["done", "closed", "complete", "finished", "reached", "готов", "закрыт", "выполнен"]),
    (Status::Dropped, &["dropped", "cancel", "abandoned", "отмен"]),
    (Status::Sample, &["sample", "example", "пример"]),
];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Other,
    Criterion,
    Steps,
    Log,
}

/// A file, split into what fleet reads and the rest.
#[derive(Default)]
pub struct Sheet<'a> {
    lines: Vec<Line<'a>>,
    headers: Headers<'a>,
    heading: Option<&'a str>,
    criterion: Vec<&'a str>,
    steps: Vec<Item>,
    /// The last entry of the log, and the line after the log.
    latest: Option<String>,
    log_end: Option<usize>,
}

fn part_named(name: &str) -> Option<Part> {
    // The short names must be whole words: `Login` heads no log.
    let fits = |start: &&str| {
        name.strip_prefix(start).is_some_and(|rest| start.len() > 5 || !rest.starts_with(char::is_alphabetic))
    };
    PARTS.iter().find(|(_, starts)| starts.iter().any(fits)).map(|(part, _)| *part)
}

impl<'a> Sheet<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut sheet = Self { lines: outline::read(text), ..Self::default() };
        // A part runs to the next heading that is no deeper than its own. One that a label opens is the deepest.
        let (mut part, mut depth) = (Part::Other, 0);
        let mut is_top = true;
        for (number, line) in sheet.lines.clone().into_iter().enumerate() {
            let may_be_field = matches!(line.kind, Kind::Prose | Kind::Item(None)) && part != Part::Log;
            let field = field(line.raw)
                .filter(|_| may_be_field)
                .map(|(key, label, value)| (key.replace(['_', '-'], " "), label, value));
            let names = field
                .as_ref()
                .and_then(|(key, ..)| HEADERS.iter().find(|names| names.contains(&key.as_str())));
            let labelled =
                field.as_ref().filter(|_| line.kind == Kind::Prose || is_top).and_then(|(key, _, value)| {
                    part_named(key).filter(|part| *part == Part::Criterion || value.is_empty())
                });
            match (line.kind, field, names, labelled) {
                (Kind::Heading(1), ..) if sheet.heading.is_none() => sheet.heading = Some(line.text),
                (Kind::Heading(level), ..) => match part_named(&line.name()) {
                    Some(named) => (part, depth, is_top) = (named, level, false),
                    None if sheet.heading.is_none() && is_top => sheet.heading = Some(line.text),
                    None if level <= depth || part == Part::Other => (part, is_top) = (Part::Other, false),
                    None => {}
                },
                (_, Some((_, label, value)), Some(names), _) if is_top => {
                    sheet.headers.0.push(Header { name: names[0], line: number, label, value });
                }
                (_, Some((_, label, value)), _, Some(named)) => match value {
                    "" => (part, depth) = (named, usize::MAX),
                    _ => sheet.criterion.push(line.raw[label.len()..].trim()),
                },
                (Kind::Item(_) | Kind::Prose, ..) if part == Part::Criterion => {
                    sheet.criterion.push(line.text)
                }
                (Kind::Blank, ..)
                    if part == Part::Criterion && depth == usize::MAX && !sheet.criterion.is_empty() =>
                {
                    part = Part::Other
                }
                (Kind::Item(_), ..) if part == Part::Log => sheet.latest = Some(line.label()),
                (Kind::Item(done), ..) if done.is_some() || (part == Part::Steps && !line.is_indented()) => {
                    sheet.steps.push(Item { text: line.label(), done: done == Some(true), line: number + 1 });
                    is_top = false;
                }
                _ => {}
            }
            if part == Part::Log && line.kind != Kind::Blank {
                sheet.log_end = Some(number + 1);
            }
        }
        sheet
    }

    /// The goal in the file at `place`. A header that makes no sense is left out, and comes back as a fault.
    pub fn goal(self, slug: &str, updated: Timestamp, place: &str) -> Result<(Goal, Option<Refusal>)> {
        if let Some(format) =
            self.headers.value("format").and_then(|format| format.parse().ok()).filter(|v| *v > FORMAT)
        {
            return Err(Refusal::too_new(place, format));
        }
        let status = self.headers.value("status").map(|word| {
            let word = word.to_lowercase().replace(['_', '-'], " ");
            let word = word.split_whitespace().collect::<Vec<_>>().join(" ");
            STATUSES
                .iter()
                .find(|(_, starts)| starts.iter().any(|start| word.starts_with(start)))
                .map(|(status, _)| *status)
        });
        let owner =
            self.headers.value("owner").map(|name| name.trim_start_matches('@').parse::<Party>().ok());
        let patience = self.headers.value("stall after").map(|span| span.parse().ok());
        let faults = [
            ("status", status == Some(None), "status", "write active, paused, done or dropped"),
            ("owner", owner == Some(None), "owner", "write an agent's name, or operator"),
            ("stall after", patience == Some(None), "length of time", "write one such as 12h or 3d"),
        ];
        let fault = faults.into_iter().find(|fault| fault.1).and_then(|(name, _, kind, hint)| {
            let Header { line, value, .. } = self.headers.get(name)?;
            Some(refusal!(
                format!("{place} line {}: {:?} is no {kind}", line + 1, Message::subject_from(value)),
                hint
            ))
        });
        let is_finished = !self.steps.is_empty() && self.steps.iter().all(|step| step.done);
        let criterion = self
            .criterion
            .iter()
            .map(|text| text.replace(char::is_control, " "))
            .collect::<Vec<_>>()
            .join(" ");
        let goal = Goal {
            slug: slug.to_owned(),
            title: Message::subject_from(
                self.headers
                    .value("title")
                    .or(self.heading)
                    .filter(|title| !title.is_empty())
                    .unwrap_or(slug),
            ),
            status: status.flatten().unwrap_or(if is_finished { Status::Done } else { Status::Active }),
            owner: owner.flatten(),
            criterion: (!criterion.is_empty()).then_some(criterion),
            steps: self.steps,
            latest: self.latest,
            patience: patience.flatten(),
            updated,
        };
        Ok((goal, fault))
    }

    fn copy(&self) -> Vec<String> {
        self.lines.iter().map(|line| line.raw.to_owned()).collect()
    }
}

/// The file of a new goal.
pub fn render(title: &str, owner: &Party, criterion: &str, steps: &[String]) -> String {
    let steps = outline::join(steps.iter().map(|step| format!("- [ ] {}", outline::entry(step))));
    let criterion = one_line(criterion);
    format!(
        "Status: active\nOwner: {owner:#}\nFormat: {FORMAT}\n\n# {title}\n\nCriterion: {criterion}\n\n## Steps\n{steps}\n## Log\n"
    )
}

/// `text` with the header `name` set to `value`, and all else as it was.
pub fn with_header(text: &str, name: &str, value: &str) -> String {
    let sheet = Sheet::new(text);
    let mut lines = sheet.copy();
    match (sheet.headers.get(&name.to_lowercase()), sheet.headers.0.first()) {
        (Some(header), _) => lines[header.line] = format!("{} {value}", header.label.trim_end()),
        (None, Some(first)) => lines.insert(first.line, format!("{name}: {value}")),
        (None, None) if text.starts_with("---") => lines.insert(1, format!("{name}: {value}")),
        (None, None) => lines.insert(0, format!("{name}: {value}\n")),
    }
    outline::join(lines)
}

/// `text` with `step` ticked, if one is given, and with `entry` at the end of its log.
pub fn advanced(text: &str, step: Option<&Item>, entry: &str) -> String {
    let sheet = Sheet::new(text);
    let (mut lines, entry) = (sheet.copy(), format!("- {}", outline::entry(entry)));
    if let Some(step) = step {
        lines[step.line - 1] = sheet.lines[step.line - 1].ticked();
    }
    match sheet.log_end {
        Some(end) => lines.insert(end, entry),
        None => lines.push(format!("\n## Log\n{entry}")),
    }
    outline::join(lines)
}
