//! One message file, whose name says whom it is for and any of whose headers may be missing.

use crate::domain::Address;
use crate::domain::bus::{Message, Priority};
use crate::domain::prelude::*;
use crate::home::headers;
use crate::home::issues::sheet::field;

#[derive(Default)]
pub struct Letter {
    pub from: Option<Party>,
    pub to: Option<Address>,
    pub date: Option<Timestamp>,
    pub priority: Priority,
    pub subject: Option<String>,
    pub body: String,
}

pub fn parse(text: &str) -> Letter {
    let (mut letter, mut lines) = (Letter::default(), text.lines().peekable());
    let (mut keys, mut is_head) = (Vec::new(), true);
    while let Some(line) = lines.peek().map(|line| line.trim()) {
        match field(line).filter(|(key, ..)| is_head && !keys.contains(key)) {
            _ if line.is_empty() || (line == "---" && is_head) => {}
            _ if line.starts_with('#') && letter.subject.is_none() => {
                letter.subject = Some(Message::subject_from(line.trim_start_matches('#')));
                // Headers stand above the title or below it, and never on both sides.
                is_head = keys.is_empty();
            }
            Some((key, _, value)) if letter.set(&key, value) => keys.push(key),
            _ => break,
        }
        lines.next();
    }
    letter.body = lines.collect::<Vec<_>>().join("\n").trim_end().to_owned();
    letter
}

impl Letter {
    /// False if this is no header.
    fn set(&mut self, key: &str, value: &str) -> bool {
        let first = value.split_whitespace().next().unwrap_or_default().trim_matches(['`', '*', ',']);
        match key {
            // Nobody speaks for fleet.
            "from" => self.from = first.parse().ok().filter(|from| *from != Party::Fleet),
            "to" => self.to = first.parse().ok(),
            "timestamp" | "date" => self.date = headers::time(value),
            "priority" if first.eq_ignore_ascii_case("high") => self.priority = Priority::Urgent,
            "priority" => self.priority = clap::ValueEnum::from_str(first, true).unwrap_or_default(),
            _ => return false,
        }
        true
    }
}

/// Splits a file's stem after the longest `known` name, or else at its first dash.
pub fn addressee<'a>(stem: &'a str, known: &[Prefix]) -> Option<(Address, &'a str)> {
    let fitting = known.iter().map(Prefix::as_str).filter(|name| stem.starts_with(name));
    let (to, rest) = stem.split_at(fitting.map(str::len).max().or_else(|| Some(stem.find('-')? + 1))?);
    Some((to.parse().ok()?, rest))
}

/// The thread that the rest of a name belongs to.
pub fn slug(mut rest: &str) -> &str {
    while let Some(shorter) = ["follow-up-", "redirect-"].iter().find_map(|mark| rest.strip_prefix(mark)) {
        rest = shorter;
    }
    rest
}
