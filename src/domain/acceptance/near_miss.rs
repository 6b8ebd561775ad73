//! Tells a check that was mistyped from a sentence for a judge. The first must not pass for the second.

use super::Bound;
use super::item::{KEYWORDS, Kind};
use crate::domain::{Refusal, refusal};

/// Programs whose name begins a command, and seldom a sentence.
const PROGRAMS: [&str; 12] =
    ["cargo", "npm", "npx", "pnpm", "yarn", "pytest", "python", "python3", "sh", "bash", "mvn", "gradle"];

/// Words that make "commit" the start of a sentence about commits.
const ABOUT_COMMITS: [&str; 6] = ["message", "subject", "history", "title", "bod", "log"];

/// Whether an item that begins with a keyword, and is no check, is an ordinary sentence.
pub fn is_prose(kind: Kind, rest: &str) -> bool {
    let words: Vec<&str> = rest.split_whitespace().collect();
    words.len() > 1
        && match kind {
            Kind::File | Kind::Url => !words.iter().any(|word| is_place(word) || is_contains(word)),
            Kind::Commit => ABOUT_COMMITS.iter().any(|noun| words[0].to_lowercase().starts_with(noun)),
            Kind::Number | Kind::Letter => {
                !rest.contains(|c: char| c.is_ascii_digit() || "<>=≥≤".contains(c))
            }
            Kind::Run | Kind::Judge => false,
        }
}

/// The refusal for an item that begins with no keyword, if it looks meant for a machine.
pub fn find(text: &str, word: &str, rest: &str) -> Option<Refusal> {
    let misspelt = KEYWORDS.iter().find(|(keyword, kind)| {
        word.len() < 32 && strsim::damerau_levenshtein(word, keyword) == 1 && has_the_shape_of(*kind, rest)
    });
    if let Some((keyword, kind)) = misspelt {
        return Some(refusal!("`{word}` is no check; did you mean `{keyword}`?", kind.usage()));
    }
    let words: Vec<&str> = text.split_whitespace().collect();
    let (kind, keyword) = match words[..] {
        [first, ..] if first.contains("://") => (Kind::Url, "url"),
        [path, verb, ..] | [_, path, verb, ..] | [_, _, path, verb, ..]
            if is_place(path)
                && (verb.starts_with("exist") || is_contains(verb) && text.contains(['"', '“', '«'])) =>
        {
            if path.contains("://") {
                (Kind::Url, "url")
            } else {
                (Kind::File, "file")
            }
        }
        _ if is_command(text) || ["cmd", "command", "exec", "shell"].contains(&word) && is_command(rest) => {
            (Kind::Run, "run")
        }
        _ if words.len() <= 5 && Bound::find(text).is_ok() && text.contains(['<', '>', '=', '≥', '≤']) => {
            (Kind::Number, "number")
        }
        _ => return None,
    };
    Some(refusal!("this looks like a check, but does not begin with `{keyword}`", kind.usage()))
}

pub fn says_it_passes(words: &str) -> bool {
    let words = words.trim().trim_end_matches('.').to_lowercase();
    ["passes", "succeeds", "is green", "exits 0", "must pass", "проходит"].contains(&words.as_str())
}

fn has_the_shape_of(kind: Kind, rest: &str) -> bool {
    kind.read(rest).is_ok()
        && match kind {
            Kind::File => rest.split_whitespace().any(|word| is_place(word) || is_contains(word)),
            Kind::Run => is_command(rest) || rest.starts_with("make "),
            Kind::Judge => false,
            Kind::Commit | Kind::Url | Kind::Number | Kind::Letter => true,
        }
}

fn is_command(text: &str) -> bool {
    match text.strip_prefix('`').and_then(|inner| inner.split_once('`')) {
        Some((_, rest)) => rest.is_empty() || says_it_passes(rest),
        None => {
            text.starts_with("./") || text.split(' ').next().is_some_and(|first| PROGRAMS.contains(&first))
        }
    }
}

/// Whether a word looks like a path or an address.
fn is_place(word: &str) -> bool {
    word.trim_end_matches(['.', ':']).contains(['/', '.', ':'])
}

fn is_contains(word: &str) -> bool {
    word.len() < 32
        && (strsim::damerau_levenshtein(&word.to_lowercase(), "contains") <= 1 || word == "содержит")
}
