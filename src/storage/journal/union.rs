//! Putting a file of the journal together again, after git or a person has been at it.

use std::collections::{HashMap, HashSet};

use super::line::Head;

pub fn is_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
}

/// A journal with every fact of `known` and every other line of `found`, and how many facts `found` lacked.
///
/// Each keeps its order, and the two are merged by time.
pub fn union(known: &[String], found: &[String]) -> (String, usize) {
    let time = |line: &str| Head::of(line.as_bytes())?.at;
    let mut spare: HashMap<&str, usize> = HashMap::new();
    found.iter().for_each(|line| *spare.entry(line).or_default() += 1);
    let (mut facts, mut seen, mut lacking) = (Vec::new(), HashSet::new(), 0);
    for line in known.iter().filter(|line| time(line).is_some()) {
        let is_new = seen.insert(line.as_str());
        match spare.get_mut(line.as_str()).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            // A line that was committed may still be in the log of writes too.
            None if !is_new => continue,
            None => lacking += 1,
        }
        facts.push(line);
    }
    let is_left = |line: &&String| {
        let Some(count) = spare.get_mut(line.as_str()).filter(|count| **count > 0) else { return false };
        *count -= 1;
        !line.is_empty() && !is_conflict_marker(line)
    };
    let (mut others, mut text) = (found.iter().filter(is_left).peekable(), String::new());
    for fact in facts {
        while let Some(other) = others.next_if(|other| time(other) < time(fact)) {
            text.extend([other, "\n"]);
        }
        text.extend([fact, "\n"]);
    }
    text.extend(others.flat_map(|other| [other, "\n"]));
    (text, lacking)
}
