//! The witness log: the operator's moves, each hand-in and each verdict. It is only ever added to.

use std::collections::{HashMap, VecDeque};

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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Witness {
    latest: VecDeque<Entry>,
    by_item: HashMap<String, Vec<Entry>>,
}

impl Witness {
    /// How many entries are at hand, beside those about tasks. The journal has the rest.
    pub const KEPT: usize = 500;

    /// The latest, the oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> + ExactSizeIterator {
        self.latest.iter()
    }

    /// Those about one task, the oldest first.
    pub fn about(&self, item: &str) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        self.by_item.get(item).into_iter().flatten()
    }

    pub(super) fn add(&mut self, entry: Entry) {
        if let Some(item) = &entry.item {
            self.by_item.entry(item.clone()).or_default().push(entry.clone());
        }
        self.latest.push_back(entry);
        self.latest.drain(..self.latest.len().saturating_sub(Self::KEPT));
    }
}
