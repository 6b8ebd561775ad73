//! The commits that messages name.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::Thread;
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

/// What could be commits' ids in a thread. Fleet's own notices name commits too, but decide nothing.
pub fn in_thread(thread: &Thread) -> impl Iterator<Item = &str> {
    let messages = thread.messages().filter(|message| message.from != Party::Fleet);
    messages
        .flat_map(|message| commit_ids(&message.subject).chain(commit_ids(&message.body)))
        .map(|(_, id)| id)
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
