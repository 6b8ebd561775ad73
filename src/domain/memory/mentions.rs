//! The paths and symbols that a text names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::domain::architecture::is_source;
use crate::domain::prelude::*;

/// A word that may be a path or have dots in it, and the punctuation of code that may follow it.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([\w.@/-]*[\w/])((?::\d+)?(?:\(\))?`?)").expect("a fixed pattern"));
static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ?\[fleet: [^\]\n]*\]").expect("a fixed pattern"));
/// The endings of files that are no source.
const OTHER_FILES: [&str; 10] = ["md", "txt", "toml", "yaml", "yml", "json", "xml", "cfg", "ini", "html"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// The whole of a path, or its end. A folder has no slash at its end.
    Path(String),
    Symbol(String),
}

/// What the word that `found` has may stand for. Plain words are no symbols, unless they are written as code.
fn read(text: &str, found: &Captures) -> Vec<Mention> {
    let (word, range) = (&found[1], found.get_match().range());
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
    if word.contains('/') || is_source(word) || OTHER_FILES.contains(&ending) {
        let path = word.trim_start_matches("./").trim_end_matches('/');
        return Vec::from_iter(
            (!path.is_empty() && !word.starts_with("//")).then(|| Mention::Path(path.to_owned())),
        );
    }
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_code = line.matches('`').count() % 2 == 1
        || found[2].contains('(')
        || after.starts_with(['('])
        || before.ends_with("::")
        || word.contains('.');
    let is_mid_sentence = line.trim_end().ends_with(|c: char| c.is_lowercase() || c == ',');
    let is_symbol = |name: &&str| {
        let has_shape =
            name.contains('_') || name.chars().skip(usize::from(!is_mid_sentence)).any(char::is_uppercase);
        name.len() > 2 && !name.starts_with(|c: char| c.is_numeric()) && (is_code || has_shape)
    };
    word.split(['.', '-', '@']).filter(is_symbol).map(|name| Mention::Symbol(name.to_owned())).collect()
}

pub fn mentions(text: &str) -> BTreeSet<Mention> {
    WORD.captures_iter(text).flat_map(|found| read(text, &found)).collect()
}

/// `text` with what has become of each of these after it.
pub fn mark(text: &str, fates: &BTreeMap<Mention, String>) -> String {
    let marked = |found: &Captures| {
        let own = read(text, found).into_iter().filter_map(|mention| fates.get(&mention));
        own.fold(found[0].to_owned(), |word, fate| {
            format!("{word} [fleet: {}]", fate.replace(['[', ']'], ""))
        })
    };
    WORD.replace_all(text, marked).into_owned()
}

/// `text` without such marks, which a model may have copied.
pub fn unmarked(text: &str) -> String {
    MARK.replace_all(text, "").into_owned()
}

impl Mention {
    /// Whether it is this file, or a folder that holds it.
    pub fn covers(&self, file: &str) -> bool {
        let Self::Path(path) = self else { return false };
        let is_at = |at: usize| {
            (at == 0 || file[..at].ends_with('/'))
                && file[at + path.len()..].chars().next().is_none_or(|next| next == '/')
        };
        file.match_indices(path.as_str()).any(|(at, _)| is_at(at))
    }
}

/// Whether `text` names a file, given by its path from its repo's root.
pub fn names_file(text: &str, file: &str) -> bool {
    mentions(text).iter().any(|mention| mention.covers(file))
}
