//! Markdown as people write plans in it: headings, lists and check boxes, a line at a time.

use crate::domain::bus::Message;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A comment, or a rule.
    Hidden,
    Code,
    Blank,
    Heading(usize),
    /// A list item, and whether its box is ticked if it has one.
    Item(Option<bool>),
    Prose,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub kind: Kind,
    pub raw: &'a str,
    /// What follows its marks.
    pub text: &'a str,
    /// Its list's bullet, with the indent; for an item that has none, only the indent.
    bullet: &'a str,
}

impl Line<'_> {
    pub fn is_indented(&self) -> bool {
        self.raw.starts_with(char::is_whitespace)
    }

    /// Its text on one line and of a size to show.
    pub fn label(&self) -> String {
        Message::subject_from(self.text)
    }

    /// Its text as the name of a section: in lower case, with no stress or colon.
    pub fn name(&self) -> String {
        let words = self.text.trim_matches(|c: char| !c.is_alphanumeric()).split_whitespace();
        words.collect::<Vec<_>>().join(" ").to_lowercase()
    }

    /// The line as an item whose box is ticked.
    pub fn ticked(&self) -> String {
        format!("{}[x] {}", if matches!(self.kind, Kind::Item(_)) { self.bullet } else { "- " }, self.text)
    }
}

pub fn read(text: &str) -> Vec<Line<'_>> {
    let (mut fence, mut in_comment) = (None, false);
    let line = |raw| {
        let text = str::trim(raw);
        let plain = |kind| Line { kind, raw, text, bullet: "" };
        let mark = ["```", "~~~"]
            .into_iter()
            .find(|mark| text.starts_with(mark) && !text[3..].trim_start_matches('`').contains('`'));
        if fence.is_none() && (in_comment || text.starts_with("<!--")) {
            in_comment = !text.contains("-->");
            plain(Kind::Hidden)
        } else if fence.is_some() || mark.is_some() {
            fence = if fence == mark { None } else { fence.or(mark) };
            plain(Kind::Code)
        } else if text.is_empty() {
            plain(Kind::Blank)
        } else if text.len() >= 3 && text.chars().all(|c| "-=*_|: ".contains(c)) {
            plain(Kind::Hidden)
        } else {
            heading(raw).or_else(|| item(raw)).unwrap_or(plain(Kind::Prose))
        }
    };
    text.lines().map(line).collect()
}

fn heading(raw: &str) -> Option<Line<'_>> {
    let rest = raw.trim().trim_start_matches('#');
    let level = raw.trim().len() - rest.len();
    // `#12` is the number of a ticket.
    (level > 0 && !rest.starts_with(|c: char| c.is_ascii_digit())).then(|| Line {
        kind: Kind::Heading(level),
        raw,
        text: rest.trim(),
        bullet: "",
    })
}

fn item(raw: &str) -> Option<Line<'_>> {
    let start = raw.trim_start();
    let number = start.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if number.len() < start.len() { &['.', ')'] } else { &['-', '*', '+', '•', '–', '—'] };
    let listed =
        number.strip_prefix(marks).filter(|rest| rest.starts_with(|c: char| c.is_whitespace() || c == '['));
    let rest = listed.unwrap_or(start).trim_start();
    let bracketed = rest
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .filter(|(_, text)| !text.starts_with('('));
    // The second x is Cyrillic.
    let boxed = bracketed.and_then(|(mark, text)| match mark.trim().to_lowercase().as_str() {
        "" | "~" | "/" | ">" => Some((false, text)),
        "x" | "х" | "v" | "+" | "-" | "✓" | "✔" => Some((true, text)),
        _ => None,
    });
    let boxed = boxed.or_else(|| Some((false, rest.strip_prefix(['☐', '⬜'])?))).or_else(|| {
        Some((true, rest.strip_prefix(['☑', '☒', '✅', '✓', '✔'])?.trim_start_matches('\u{fe0f}')))
    });
    let text = boxed.map_or(rest, |(_, text)| text).trim();
    let is_struck = text.starts_with("~~") && text.ends_with("~~");
    let done = if is_struck { Some(true) } else { boxed.map(|(done, _)| done) };
    (listed.is_some() || boxed.is_some()).then(|| Line {
        kind: Kind::Item(done),
        raw,
        text,
        bullet: &raw[..raw.len() - rest.len()],
    })
}

/// `text` as it can follow a bullet: its later lines are indented and quoted, so that none passes for a step or a header.
pub fn entry(text: &str) -> String {
    let lines =
        text.split(['\n', '\r']).map(|line| line.replace(|c: char| c.is_control(), " ").trim().to_owned());
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n  > ")
}

/// Lines as the text of a file.
pub fn join<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n")
}
