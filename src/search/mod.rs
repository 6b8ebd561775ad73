//! Finding documents: by a fuzzy match on paths and headings, or by the words in them.
//!
//! A `Library` keeps the documents of some folders in memory, on a thread of its own, and hands out
//! an `Index`: a snapshot that never changes, so that searching takes no lock and touches no disk.

mod catalog;
mod document;
mod fulltext;
mod fuzzy;
mod index;
mod library;
mod scanner;
mod sketch;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;

use schemars::JsonSchema;

use crate::domain::bus::{Bus, Thread};
use crate::domain::prelude::*;
use crate::home::letter;

pub use self::fuzzy::rank;
pub use self::index::Index;
pub use self::library::{Handle, Library};

/// A folder of documents, which need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    /// What comes before the colon in its documents' paths; if empty, there is no colon.
    pub label: String,
    pub path: PathBuf,
}

/// A document, or a heading in one, that a fuzzy query matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub path: String,
    pub heading: Option<String>,
    /// Counted from 1.
    pub line: usize,
    /// What to show: the path, then the heading if there is one.
    pub label: String,
    /// Which characters of `label` matched, in order.
    pub indices: Vec<u32>,
}

/// A document that holds the words searched for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub path: String,
    /// The line of the snippet, counted from 1.
    pub line: usize,
    pub title: String,
    pub snippet: String,
    /// Which characters of `snippet` matched.
    #[serde(skip)]
    pub indices: Vec<u32>,
}

/// The thread that the document at `path` is a message of.
pub fn thread_of<'a>(path: &str, bus: &'a Bus) -> Option<&'a Thread> {
    bus.thread(&bus.post(&letter::id_of_document(path)?)?.message.thread)
}

/// Keeps the best hit of each thread, under the thread's subject.
pub fn fold_threads(mut hits: Vec<Hit>, bus: &Bus) -> Vec<Hit> {
    let mut seen = HashSet::new();
    hits.retain_mut(|hit| {
        thread_of(&hit.path, bus).is_none_or(|thread| {
            hit.title.clone_from(&thread.first().subject);
            seen.insert(thread.id())
        })
    });
    hits
}
