//! YAML that people write. No other module names serde_yaml.
//!
//! The keys of a struct and the values of an enum may be in any letter case. Mark a struct
//! `deny_unknown_fields`, and a misspelt key is refused with the nearest known one.

mod lenient;
mod survey;
#[cfg(test)]
mod tests;
mod written;

use std::cell::Cell;

use serde::de::DeserializeOwned;
use serde_yaml::Deserializer;

use self::lenient::Lenient;
use super::text;
use crate::domain::prelude::*;

/// For `#[serde(with)]`: reads each variant of an enum as a map of one key, such as `say: Hello`.
pub use serde_yaml::with::singleton_map_recursive as steps;

pub use self::written::Written;

/// The longest document that is parsed.
const MAX_BYTES: usize = 1 << 20;

/// Advice left by whatever raised the error, since serde's errors carry only a message.
type Hint = Cell<Option<String>>;

/// Parses `text`, which came from `file`. An empty document is an empty mapping.
pub fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    if text.len() > MAX_BYTES {
        let message = format!("{}: the file is larger than {} MB", file.display(), MAX_BYTES >> 20);
        refuse!(message, "shorten it");
    }

    // Text that was copied from a page or a model's answer may still have its fence round it.
    let is_fence = |line: &str| line.starts_with("```") || line.starts_with("~~~");
    let text: String =
        text.split_inclusive('\n').map(|line| if is_fence(line) { "\n" } else { line }).collect();
    read(&text, file).map_err(|fault| odd_space(&text, file).unwrap_or(fault))
}

/// The refusal for the first line that is laid out with what only looks like a space.
fn odd_space(text: &str, file: &Path) -> Option<Refusal> {
    let is_odd = |c: &char| !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let find = |line: &str| {
        let lead = line.chars().take_while(|c| is_odd(c) || matches!(c, ' ' | '-'));
        let after_key = line
            .split_once(':')
            .filter(|_| !line.trim().starts_with('#'))
            .and_then(|(_, rest)| rest.chars().next());
        lead.chain(after_key).chain(line.chars().next_back()).find(is_odd)
    };
    let (number, odd) = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, find(line)?)))?;
    Some(refusal!(
        format!(
            "{} line {number}: it has a no-break or invisible space (U+{:04X})",
            file.display(),
            u32::from(odd)
        ),
        "type a plain space in its place; they come with text that is copied from a web page"
    ))
}

fn read<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T> {
    let hint = Hint::default();
    let shape = survey::survey(text, &hint)
        .map_err(|error| refusal(&error, file, hint.take().unwrap_or_else(|| syntax_hint(&error, text))))?;
    let text = if shape == survey::Shape::Empty { "{}" } else { text };
    T::deserialize(Lenient::new(Deserializer::from_str(text), &hint)).map_err(|error| {
        refusal(&error, file, hint.take().unwrap_or_else(|| "correct that entry and save the file".into()))
    })
}

/// Reads and parses the file at `path`; `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    text::read(path)?.map(|text| parse(&text, path)).transpose()
}

fn refusal(error: &serde_yaml::Error, file: &Path, hint: String) -> Refusal {
    let mut cause = error.to_string();
    let mut place = file.display().to_string();
    if let Some(at) = error.location() {
        cause = cause.replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
        place += &format!(" line {}", at.line());
    }
    if let Some((head, wanted)) = cause.rsplit_once(", expected ") {
        cause = format!("{head}, expected {}", in_plain_words(wanted));
    }
    // The cause quotes the file, whose keys may be of any length and hold anything.
    let cause: String = cause.chars().take(400).map(|c| if c.is_control() { '?' } else { c }).collect();
    Refusal::caused(place, cause, hint)
}

/// serde names what it wanted by its Rust type.
fn in_plain_words(wanted: &str) -> &str {
    match wanted {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a sequence" => "a list, such as [a, b]",
        "a map" => "lines of `key: value`",
        other => other,
    }
}

fn syntax_hint(error: &serde_yaml::Error, text: &str) -> String {
    let line = error.location().and_then(|at| text.lines().nth(at.line().saturating_sub(1)));
    let cause = error.to_string();
    let hint = if line.is_some_and(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "indent with spaces, not tabs"
    } else if cause.contains("repetition limit") {
        "use fewer aliases"
    } else if cause.contains("alias") || cause.contains("anchor") {
        "put quotes round a value that starts with * or &"
    } else if cause.contains("more than one document") {
        "remove the --- line, or what follows it"
    } else {
        "check the indentation, quotes and brackets there; quote a value that holds ': ' or starts with a symbol"
    };
    hint.into()
}
