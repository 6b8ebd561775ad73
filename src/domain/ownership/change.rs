//! What an edit, a command or a range of commits does to one file.

use std::collections::HashMap;

use super::RepoPath;

/// A changed file. Its lines are filled in only where a rule would look at them.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: RepoPath,
    /// Each with its number in the new text.
    pub added: Vec<(usize, String)>,
    pub removed: Vec<String>,
    /// All that rules on syntax forbid in the new text.
    pub offences: Vec<Offence>,
    pub old_offences: Vec<Offence>,
}

/// An import or a piece of code that a rule forbids.
#[derive(Clone, Debug, PartialEq)]
pub struct Offence {
    /// Its place among the map's rules.
    pub rule: usize,
    /// What of the rule it breaks, in words.
    pub what: String,
    /// Tells it from others of that kind, however it is laid out.
    pub key: String,
    pub line: usize,
    pub text: String,
}

impl Change {
    pub fn of(path: RepoPath) -> Self {
        let (added, removed, offences, old_offences) = Default::default();
        Self { path, added, removed, offences, old_offences }
    }

    /// A line counts as added only if the file has more of it than before, so moving or indenting one adds nothing.
    pub fn between(path: RepoPath, old: &str, new: &str) -> Self {
        let mut spare: HashMap<&str, usize> = HashMap::new();
        old.lines().for_each(|line| *spare.entry(line.trim()).or_default() += 1);
        let mut added = Vec::new();
        for (number, line) in (1..).zip(new.lines()) {
            match spare.get_mut(line.trim()) {
                Some(left) if *left > 0 => *left -= 1,
                _ => added.push((number, line.to_owned())),
            }
        }
        let removed =
            spare.into_iter().flat_map(|(line, left)| std::iter::repeat_n(line.to_owned(), left)).collect();
        Self { added, removed, ..Self::of(path) }
    }
}
