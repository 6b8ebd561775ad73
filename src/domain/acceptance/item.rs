//! The grammar of one item.

use std::sync::LazyLock;

use regex::Regex;

use super::{Address, Bound, Check, near_miss};
use crate::domain::{Refusal, refusal};

/// What an item's first word asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Commit,
    Url,
    Number,
    Letter,
    Run,
    Judge,
}

pub const KEYWORDS: [(&str, Kind); 13] = [
    ("file", Kind::File),
    ("commit", Kind::Commit),
    ("url", Kind::Url),
    ("number", Kind::Number),
    ("letter", Kind::Letter),
    ("run", Kind::Run),
    ("judge", Kind::Judge),
    ("файл", Kind::File),
    ("коммит", Kind::Commit),
    ("ссылка", Kind::Url),
    ("число", Kind::Number),
    ("письмо", Kind::Letter),
    ("команда", Kind::Run),
];

/// Each opening quote, with those that may close it.
const QUOTES: [(char, &str); 8] =
    [('"', "\"”"), ('\'', "'’"), ('`', "`"), ('“', "”“\""), ('”', "”"), ('„', "“”"), ('‘', "’'"), ('«', "»")];

static FROM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\s(?:from|из)(?:\s+|$)").expect("valid"));

impl Kind {
    /// How to write one, as a hint.
    pub fn usage(self) -> String {
        let form = match self {
            Self::File => {
                "`file PATH` or `file PATH contains \"TEXT\"`, with quotes around a path with spaces"
            }
            Self::Commit => "`commit` alone: the hand-in names it",
            Self::Url => "`url https://HOST/PATH` or `url https://HOST/PATH contains \"TEXT\"`",
            Self::Number => "`number coverage >= 80` or `number >= 80 from COMMAND`",
            Self::Letter => "`letter >= 200`, which counts the hand-in's characters",
            Self::Run | Self::Judge => "`run COMMAND`, on one line",
        };
        format!("write {form}; or begin with `judge:` to leave it to whoever asked")
    }

    /// Reads what follows the keyword.
    pub fn read(self, rest: &str) -> Result<Check, String> {
        match self {
            Self::File => subject(rest, "path").map(|(path, contains)| Check::File { path, contains }),
            Self::Url => {
                let (address, contains) = subject(rest, "address")?;
                let address = address.strip_prefix('<').and_then(|a| a.strip_suffix('>')).unwrap_or(&address);
                Ok(Check::Url { address: Address::try_from(address.to_owned())?, contains })
            }
            Self::Commit if is_filler(rest) => Ok(Check::Commit),
            Self::Commit => Err("`commit` takes nothing after it".into()),
            Self::Number => number(rest),
            Self::Letter => letter(rest),
            Self::Run => command(rest).map(|command| Check::Run { command }),
            Self::Judge => Ok(Check::Judge),
        }
    }
}

pub fn parse(text: &str) -> Result<Check, Refusal> {
    let text = ["`", "**"].iter().fold(text.trim(), |text, mark| unwrap(text, mark).unwrap_or(text));
    let (word, rest) = first_word(text);
    match KEYWORDS.iter().find(|(keyword, _)| *keyword == word) {
        Some(&(_, kind)) => match kind.read(rest) {
            Err(_) if near_miss::is_prose(kind, rest) => Ok(Check::Judge),
            read => read.map_err(|cause| refusal!(cause, kind.usage())),
        },
        None => near_miss::find(text, &word, rest).map_or(Ok(Check::Judge), Err),
    }
}

/// The first word, in lower case and without its markup or colon, and the rest.
fn first_word(text: &str) -> (String, &str) {
    let end = text.find(|c: char| c.is_whitespace() || ":<>=≥≤".contains(c)).unwrap_or(text.len());
    let (word, rest) = text.split_at(end);
    let rest = match rest.strip_prefix(':') {
        Some(rest) if word.starts_with("**") => rest.trim_start_matches('*'),
        other => other.unwrap_or(rest),
    };
    (word.trim_end_matches(['.', ';', ',']).trim_matches(['*', '_', '`']).to_lowercase(), rest.trim())
}

/// What is inside one pair of `mark`, if that is all of `text` but for a full stop.
fn unwrap<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    let inner = text.trim_end_matches(['.', ';']).strip_prefix(mark)?.strip_suffix(mark)?;
    (!inner.contains(mark)).then(|| inner.trim())
}

fn is_filler(rest: &str) -> bool {
    let rest = rest.trim().trim_end_matches(['.', ';', ',']).to_lowercase();
    ["", "exists", "существует", "есть"].contains(&rest.as_str())
}

/// The quotes that would close `text`, and all that follows its opening one.
fn opened(text: &str) -> Option<(&'static str, &str)> {
    QUOTES.iter().find_map(|(open, closers)| Some((*closers, text.strip_prefix(*open)?)))
}

/// A path or an address, and the text that it must contain.
fn subject(text: &str, noun: &str) -> Result<(String, Option<String>), String> {
    let (name, rest) = match opened(text) {
        Some((closers, inner)) => inner.split_once(|c| closers.contains(c)).ok_or("a quote is not closed")?,
        None => {
            let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (name.strip_suffix(['.', ';', ',']).filter(|name| !name.ends_with('.')).unwrap_or(name), rest)
        }
    };
    if name.is_empty() {
        return Err(format!("the {noun} is missing"));
    }
    match first_word(rest.trim()) {
        _ if is_filler(rest) => Ok((name.to_owned(), None)),
        (word, text) if word == "contains" || word == "содержит" => {
            Ok((name.to_owned(), Some(needle(text)?)))
        }
        _ => Err(format!("only `contains` may follow the {noun}")),
    }
}

/// The text after `contains`. Quotes within it need no escape, since it runs to the end of the item.
fn needle(text: &str) -> Result<String, String> {
    let needle = match opened(text) {
        Some((closers, inner)) => {
            let inner = inner.trim_end_matches(['.', ';', ',']).strip_suffix(|c| closers.contains(c));
            let inner = inner.ok_or("the text after `contains` must end with its closing quote")?;
            if closers
                .chars()
                .any(|c| ["and", "or", "и"].iter().any(|and| inner.contains(&format!("{c} {and} "))))
            {
                return Err("`contains` takes one text, so give each an item of its own".into());
            }
            if text.starts_with('"') { inner.replace("\\\"", "\"") } else { inner.to_owned() }
        }
        None => text.to_owned(),
    };
    if needle.is_empty() { Err("the text after `contains` is missing".into()) } else { Ok(needle) }
}

fn command(text: &str) -> Result<String, String> {
    let command = match text.strip_prefix('`').and_then(|inner| inner.split_once('`')) {
        Some((command, rest)) if is_filler(rest) || near_miss::says_it_passes(rest) => command.trim(),
        _ if text.starts_with('`') => return Err("the command's backticks must hold all of it".into()),
        _ => unwrap(text, "\"")
            .or_else(|| text.strip_prefix(['“', '«'])?.strip_suffix(['”', '»']))
            .unwrap_or(text),
    };
    match command {
        "" => Err("the command is missing".into()),
        // What the operator approves must be what they see.
        _ if command.contains(|c: char| c.is_control() && c != '\t') => {
            Err("the command holds a control character".into())
        }
        _ => Ok(command.to_owned()),
    }
}

fn number(text: &str) -> Result<Check, String> {
    let (label, bound, rest) = Bound::find(text)?;
    if FROM.is_match(&format!(" {label}")) && label.contains('`') {
        return Err("`from COMMAND` goes last".into());
    }
    let (unit, from) = match FROM.find(rest) {
        Some(from) => (&rest[..from.start()], Some(command(&rest[from.end()..])?)),
        None => (rest, None),
    };
    if unit.split_whitespace().count() > 1 || unit.contains(|c: char| c.is_ascii_digit()) {
        return Err("only a unit and `from COMMAND` may follow the number".into());
    }
    let label = label.trim_matches(|c: char| c.is_whitespace() || "\"'`“”‘’«»:".contains(c));
    let label = label.strip_prefix("of ").unwrap_or(label);
    Ok(Check::Number { label: (!label.is_empty()).then(|| label.to_owned()), bound, from })
}

fn letter(text: &str) -> Result<Check, String> {
    let (label, bound, unit) = Bound::find(text)?;
    let unit = unit.trim().trim_end_matches(['.', ';']).to_lowercase();
    let is_characters = unit.is_empty() || ["char", "символ", "знак"].iter().any(|own| unit.starts_with(own));
    match is_characters && ["", "length"].contains(&label.trim()) {
        true => Ok(Check::Letter { bound }),
        false => Err("`letter` takes only a comparison with a count of characters".into()),
    }
}
