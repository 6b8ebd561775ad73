//! The commits that messages name.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::{Message, ThreadId};
use crate::domain::Party;

/// From git's shortest abbreviation to a whole SHA-256.
const LENGTHS: RangeInclusive<usize> = 7..=64;

/// Each word of `text` that could be a commit's id, with its offset. A colour or a part of a UUID is none.
pub fn commit_ids(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static HEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9a-f]{7,}").ok());
    let joins = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '#');
    let is_id = move |found: &regex::Match| {
        LENGTHS.contains(&found.len())
            && !text[..found.start()].ends_with(joins)
            && !text[found.end()..].starts_with(joins)
    };
    HEX.iter().flat_map(|hex| hex.find_iter(text)).filter(is_id).map(|found| (found.start(), found.as_str()))
}

/// Each id as it was written and its thread, by the id's first characters.
#[derive(Debug, Default)]
pub struct Mentions(HashMap<String, Vec<(String, ThreadId)>>);

impl Mentions {
    /// Fleet's own notices name commits too, but decide nothing.
    pub(super) fn note(&mut self, message: &Message) {
        let texts = [&message.subject, &message.body].into_iter().filter(|_| message.from != Party::Fleet);
        for (_, id) in texts.flat_map(|text| commit_ids(text)) {
            let known = self.0.entry(id[..*LENGTHS.start()].to_owned()).or_default();
            let mention = (id.to_owned(), message.thread.clone());
            if known.last() != Some(&mention) {
                known.push(mention);
            }
        }
    }

    /// The threads that name the commit with this full id, the oldest first.
    pub fn of<'a>(&'a self, commit: &'a str) -> impl Iterator<Item = &'a ThreadId> {
        let near = commit.get(..*LENGTHS.start()).and_then(|start| self.0.get(start));
        near.into_iter().flatten().filter(|(id, _)| commit.starts_with(id)).map(|(_, thread)| thread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_told_from_other_hex() {
        let text = "é `9b849c1`, 1234abc..5678def; 见abcdef0。 #11223344 550e8400-e29b 0xdeadbeef abc123";
        let found: Vec<_> = commit_ids(text).map(|(at, id)| &text[at..at + id.len()]).collect();
        assert_eq!(found, ["9b849c1", "1234abc", "5678def", "abcdef0"]);
    }
}
