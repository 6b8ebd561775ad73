//! Finds the block in a spec's markdown, and cuts it into items.

use std::sync::LazyLock;

use regex::Regex;

use super::{Check, EXAMPLE, excerpt, item};
use crate::domain::prelude::*;

/// The block's title, and what follows its colon.
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"acceptance(?:\s+(?:criteria|checks))?|при(?:ё|е\u{308}?)мка|критерии\s+при[её]мки";
    Regex::new(&format!(r"(?i)^\s*#*\s*[*_]*(?:{name})[*_]*\s*(?:#*|[:：][*_]*\s*(.*?))\s*$")).expect("valid")
});

/// A bullet or an ordinal, with a box if there is one.
static BULLET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^\s*(?:(?:[-*+–—]|[0-9]{1,3}[.)])(?:\s+|$)|•\s*|-\b)(?:\[[ xX]?\](?:\s+|$))?|^\s*\[[ xX]\]\s+",
    )
    .expect("valid")
});

pub struct Entry {
    /// From 1.
    pub line: usize,
    pub text: String,
}

struct Line<'a> {
    number: usize,
    text: &'a str,
    is_fenced: bool,
}

/// Whether `line` is the block's title, and nothing more.
pub fn is_title(line: &str) -> bool {
    TITLE.captures(line).is_some_and(|found| found.get(1).is_none_or(|rest| rest.is_empty()))
}

pub fn entries(spec: &str) -> Result<Vec<Entry>> {
    let spec = spec.replace("\r\n", "\n").replace('\r', "\n");
    let lines = lines(&spec);
    let (at, inline) = title(&lines)?;
    let (title, level) = (&lines[at], heading_level(lines[at].text).unwrap_or(6));
    let is_within = |line: &&Line| match title.is_fenced {
        true => line.is_fenced,
        false => line.is_fenced || heading_level(line.text).is_none_or(|own| own > level),
    };
    let (within, rest) = lines[at + 1..].split_at(lines[at + 1..].iter().take_while(is_within).count());
    if !title.is_fenced {
        check_none_is_left(rest)?;
    }
    let body: Vec<&Line> = within
        .iter()
        .filter(|line| !line.text.chars().all(|c| c.is_whitespace() || "-=*_".contains(c)))
        .filter(|line| heading_level(line.text).is_none())
        .collect();

    let is_list = body.iter().any(|line| BULLET.is_match(line.text));
    let mut entries = Vec::new();
    if !inline.is_empty() && !inline.ends_with(':') {
        entries.push(Entry { line: title.number, text: BULLET.replace(inline, "").into_owned() });
    }
    let indent = |line: &Line| line.text.chars().take_while(|c| c.is_whitespace()).count();
    let mut bullet_indent = None;
    for line in body {
        let text = BULLET.replace(line.text, "").trim().to_owned();
        let is_wrapped = bullet_indent.is_some_and(|bullet| indent(line) > bullet);
        match entries.last_mut() {
            _ if text.is_empty() => {}
            _ if !is_list || BULLET.is_match(line.text) => {
                bullet_indent = Some(indent(line));
                entries.push(Entry { line: line.number, text });
            }
            // Two lines of a script would mean something else as one.
            Some(last) if is_wrapped && !line.is_fenced => {
                last.text = format!("{} {text}", last.text.trim_end_matches('\\').trim_end());
            }
            _ if text.starts_with(char::is_lowercase) && item::parse(&text) != Ok(Check::Judge) => {
                refuse!(
                    format!("line {} of the spec, `{}`, is outside the list", line.number, excerpt(&text)),
                    "begin it with `- `, or move it above the acceptance block"
                );
            }
            _ => {}
        }
    }
    Ok(entries)
}

/// Refuses a check that a heading has cut off from the block. "Run …" there is more likely advice.
fn check_none_is_left(rest: &[Line]) -> Result<()> {
    let is_check = |line: &&Line| {
        let check = BULLET.find(line.text).and_then(|bullet| item::parse(&line.text[bullet.end()..]).ok());
        !line.is_fenced && !matches!(check, None | Some(Check::Judge | Check::Run { .. }))
    };
    rest.iter().find(is_check).map_or(Ok(()), |line| {
        Err(refusal!(
            format!(
                "line {} of the spec is a check, but the heading on line {} ends the block",
                line.number, rest[0].number
            ),
            "move it up into the acceptance block"
        ))
    })
}

/// The lines, each marked if it is within a code fence. A fence's own lines are made blank.
fn lines(spec: &str) -> Vec<Line<'_>> {
    let mut open: Option<&str> = None;
    let mut lines = Vec::new();
    for (text, number) in spec.lines().zip(1..) {
        let bare = text.trim();
        let rest = bare.trim_start_matches(if bare.starts_with('~') { '~' } else { '`' });
        let marks = &bare[..bare.len() - rest.len()];
        let is_fence = match open {
            Some(opening) => rest.is_empty() && marks.starts_with(opening),
            None => marks.len() >= 3 && !rest.contains('`'),
        };
        if is_fence {
            open = open.xor(Some(marks));
        }
        lines.push(Line { number, text: if is_fence { "" } else { text }, is_fenced: open.is_some() });
    }
    lines
}

/// The index of the block's title, and the rest of its line. One in a fence or a sentence is the last resort.
fn title<'a>(lines: &[Line<'a>]) -> Result<(usize, &'a str)> {
    let rest = |line: &Line<'a>| Some(TITLE.captures(line.text)?.get(1).map_or("", |rest| rest.as_str()));
    let titles: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, rest(line)?))).collect();
    let rank = |(at, rest): &(usize, &str)| (!lines[*at].is_fenced, rest.is_empty());
    let Some(best) = titles.iter().copied().max_by_key(rank) else {
        refuse!("the spec has no acceptance block", EXAMPLE);
    };
    let has_items = |from: usize| lines[from..best.0].iter().any(|line| BULLET.is_match(line.text));
    match titles.iter().find(|other| rank(other) == (true, true) && other.0 < best.0 && has_items(other.0)) {
        Some((first, _)) => Err(refusal!(
            format!("the spec has two acceptance blocks, at lines {} and {}", first + 1, best.0 + 1),
            "make them one, or put the one that is only an example in a code fence"
        )),
        None => Ok(best),
    }
}

fn heading_level(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches('#');
    Some(line.len() - rest.len()).filter(|level| (1..=6).contains(level) && rest.starts_with(' '))
}
