//! The witness log: the operator's moves, each hand-in and each verdict. It is only ever added to.

use std::collections::HashMap;

use super::prelude::*;

/// By what way a move was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    Tui,
    Cli,
    Mcp,
    Headless,
    /// Fleet did it by itself.
    Fleet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Prompt,
    Approval,
    Verdict,
    Note,
    HandIn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub when: Timestamp,
    pub who: Party,
    /// A session's label, or the id of a launch or a run.
    pub session: Option<String>,
    pub surface: Surface,
    pub kind: Move,
    /// The task that it is about.
    pub item: Option<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Witness {
    entries: Vec<Entry>,
    by_item: HashMap<String, Vec<usize>>,
}

impl Witness {
    /// The oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter()
    }

    /// Those about one task, the oldest first.
    pub fn about(&self, item: &str) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        self.by_item.get(item).into_iter().flatten().map(|&place| &self.entries[place])
    }

    pub(super) fn add(&mut self, entry: Entry) {
        if let Some(item) = &entry.item {
            self.by_item.entry(item.clone()).or_default().push(self.entries.len());
        }
        self.entries.push(entry);
    }
}
