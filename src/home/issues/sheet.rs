//! The text of one issue's file: read as people write it, and changed without losing a word of theirs.

use clap::ValueEnum;

use crate::domain::bus::Message;
use crate::domain::config::FORMAT;
use crate::domain::issues::{Issue, Severity, Status};
use crate::domain::prelude::*;
use crate::home::headers::{Header, Headers, time};

/// The headers that fleet reads, each with the other names that it goes by.
const HEADERS: [&[&str]; 7] = [
    &["from", "reporter", "author"],
    &["date", "timestamp", "created"],
    &["severity", "priority"],
    &["status", "state"],
    &["owner", "assignee"],
    &["title", "subject"],
    &["format"],
];
/// What a status starts with if it means closed. Any other, such as `in progress`, means open.
const CLOSED: [&str; 7] = ["closed", "done", "fixed", "resolved", "wontfix", "won't fix", "duplicate"];

/// A file, split into what fleet reads and the rest.
struct Sheet<'a> {
    lines: Vec<&'a str>,
    headers: Headers<'a>,
    title: Option<&'a str>,
    /// The line at which the detail starts.
    detail: usize,
}

/// The name, label and value of a line such as `Key: value` or `- **Key:** value`.
pub fn field(line: &str) -> Option<(String, &str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '-'));
    let value = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_'));
    let is_key =
        (1..30).contains(&key.len()) && key.chars().all(|c| c.is_alphanumeric() || " -_".contains(c));
    let bare = value.trim_matches(|c: char| c.is_whitespace() || "*\"'`“”‘’".contains(c));
    is_key.then(|| (key.to_lowercase(), &line[..line.len() - value.len()], bare))
}

/// The headers that start at line `start`, and the line after them.
fn headers<'a>(lines: &[&'a str], start: usize) -> (Vec<Header<'a>>, usize) {
    let header = |line: usize| {
        let (key, label, value) = field(lines[line])?;
        let names = HEADERS.iter().find(|names| names.contains(&key.as_str()))?;
        Some(Header { line, name: names[0], label, value })
    };
    let (mut found, mut end) = (Vec::new(), start);
    while let Some(first) = (end..lines.len()).find(|line| !lines[*line].trim().is_empty()) {
        let is_fence = |line: &usize| lines[*line].trim() == "---";
        let fence = (first + 1..lines.len()).find(is_fence).filter(|_| found.is_empty() && is_fence(&first));
        let run = (first..lines.len()).find(|line| field(lines[*line]).is_none()).unwrap_or(lines.len());
        let last = fence.map_or(run, |fence| fence + 1);
        // A paragraph with no header that fleet knows is prose, even if it has a colon.
        let known: Vec<_> = (first..last).filter_map(header).collect();
        if known.is_empty() && fence.is_none() {
            break;
        }
        found.extend(known);
        end = last;
        if fence.is_some() {
            break;
        }
    }
    (found, end)
}

impl<'a> Sheet<'a> {
    fn new(text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let (headers, detail) = headers(&lines, 0);
        let mut sheet = Self { lines, headers: Headers(headers), title: None, detail };
        sheet.title = sheet.headers.get("title").map(|header| header.value).filter(|title| !title.is_empty());
        let first = (detail..sheet.lines.len()).find(|line| !sheet.lines[*line].trim().is_empty());
        if let Some(line) = first.filter(|_| sheet.title.is_none()) {
            let heading = sheet.lines[line].trim();
            let marked =
                heading.split_once(char::is_whitespace).filter(|(marks, _)| marks.chars().all(|c| c == '#'));
            sheet.title = Some(marked.map_or(heading, |(_, title)| title));
            // A first line that is too long for a title stays in the detail too.
            sheet.detail = line + usize::from(marked.is_some() || heading.len() <= 200);
            // Only here may headers follow the title. Fleet puts its own first, so no detail can pass for one.
            if sheet.headers.0.is_empty() {
                (sheet.headers.0, sheet.detail) = self::headers(&sheet.lines, sheet.detail);
            }
        }
        sheet
    }
}

/// Reads the file at `place`. A header that makes no sense is left out, and comes back as a fault beside the issue.
pub fn parse(id: &str, text: &str, modified: Timestamp, place: &str) -> Result<(Issue, Option<Refusal>)> {
    let sheet = Sheet::new(text);
    if let Some(format) =
        sheet.headers.value("format").and_then(|format| format.parse().ok()).filter(|v| *v > FORMAT)
    {
        return Err(Refusal::too_new(place, format));
    }
    let title = Message::subject_from(sheet.title.unwrap_or_default());
    refuse_if!(title.is_empty(), "{place} has no title", "give it a line such as `# What is wrong`");
    let severity = sheet.headers.value("severity").map(|word| Severity::from_str(word, true).ok());
    let owner = sheet.headers.value("owner").map(|name| name.trim_start_matches('@').parse().ok());
    let fault = |name: &str, hint: &str| {
        let Header { line, value, .. } = sheet.headers.get(name)?;
        let value: String = value.chars().take(60).collect();
        Some(refusal!(format!("{place} line {}: {value:?} is no {name}", line + 1), hint))
    };
    let fault = match (&severity, &owner) {
        (Some(None), _) => fault("severity", "write low, medium, high or critical"),
        (_, Some(None)) => fault("owner", "write an agent's name, or operator"),
        _ => None,
    };
    let status = sheet.headers.value("status").unwrap_or_default().to_lowercase();
    let issue = Issue {
        id: id.to_owned(),
        title,
        severity: severity.flatten().unwrap_or_default(),
        status: if CLOSED.iter().any(|word| status.starts_with(word)) {
            Status::Closed
        } else {
            Status::Open
        },
        from: sheet.headers.value("from").and_then(|name| name.parse().ok()),
        owner: owner.flatten(),
        date: sheet.headers.value("date").and_then(time).unwrap_or(modified),
        detail: sheet.lines[sheet.detail..].join("\n").trim_start_matches('\n').trim_end().to_owned(),
    };
    Ok((issue, fault))
}

/// The file of a new issue.
pub fn render(issue: &Issue) -> String {
    let Issue { title, severity, date, detail, .. } = issue;
    let from = issue.from.as_ref().map(|from| format!("From: {from:#}\n")).unwrap_or_default();
    let text = format!(
        "{from}Date: {date:.3}\nSeverity: {severity}\nStatus: open\nFormat: {FORMAT}\n\n# {title}\n{detail}"
    );
    format!("{}\n", text.trim_end())
}

/// `text` with the header `name` set to `value`, and all else as it was.
pub fn with_header(text: &str, name: &str, value: &str) -> String {
    let sheet = Sheet::new(text);
    let mut lines: Vec<String> = sheet.lines.iter().map(|line| (*line).to_owned()).collect();
    match (sheet.headers.get(&name.to_lowercase()), sheet.headers.0.last()) {
        (Some(header), _) => lines[header.line] = format!("{} {value}", header.label.trim_end()),
        (None, Some(last)) if last.label.starts_with("**") => {
            lines.insert(last.line + 1, format!("**{name}:** {value}"))
        }
        (None, Some(last)) => lines.insert(last.line, format!("{name}: {value}")),
        (None, None) => match sheet.lines.iter().position(|line| !line.trim().is_empty()) {
            Some(first) if headers(&sheet.lines, 0).1 > 0 => {
                lines.insert(first + 1, format!("{name}: {value}"))
            }
            _ => lines.insert(0, format!("{name}: {value}\n")),
        },
    }
    lines.join("\n") + "\n"
}
