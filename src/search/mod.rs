//! Finding documents: by a fuzzy match on paths and headings, or by the words in them.
//!
//! A `Library` follows the documents of some folders, on a thread of its own. It hands out an `Index` of their names and
//! texts, which never changes, so that the screen takes no lock and touches no disk. Their words, and all mail that has
//! been filed, are in a database, which a worker reads as an `Archive`.

mod archive;
mod catalog;
mod database;
mod document;
mod former;
mod fulltext;
mod fuzzy;
mod index;
mod library;
mod passage;
mod query;
mod scanner;
mod sketch;
#[cfg(test)]
mod tests;
mod words;

use crate::domain::bus::{Bus, Thread, ThreadId};
use crate::domain::prelude::*;
use crate::home::letter;

pub use self::archive::Clues;
pub use self::database::Database;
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    pub path: String,
    /// The line of the snippet, counted from 1.
    pub line: usize,
    pub title: String,
    pub snippet: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
    /// Which characters of `snippet` matched.
    #[serde(skip)]
    pub indices: Vec<u32>,
    /// The text around the snippet.
    #[serde(skip)]
    pub passage: String,
}

/// The thread that the document at `path` is a message of.
pub fn thread_of<'a>(path: &str, bus: &'a Bus) -> Option<&'a Thread> {
    bus.thread(&bus.post(&letter::id_of_document(path)?)?.message.thread)
}
