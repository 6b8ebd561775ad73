//! The documents as they were at one moment.

use std::sync::Arc;

use super::Match;
use super::catalog::Catalog;
use super::document::Document;

/// A snapshot of every document. The default one is empty and not ready.
#[derive(Debug, Default)]
pub struct Index {
    /// Sorted by path.
    documents: Vec<Arc<Document>>,
    catalog: Catalog,
    generation: u64,
}

impl Index {
    pub(super) fn new(mut documents: Vec<Arc<Document>>, generation: u64) -> Self {
        documents.retain(|document| !document.is_volume());
        documents.sort_by(|a, b| a.path.cmp(&b.path));
        Self { catalog: Catalog::new(&documents), documents, generation }
    }

    /// The paths and headings that best match `query`; for an empty one, the documents in order.
    pub fn fuzzy(&self, query: &str, limit: usize) -> Vec<Match> {
        self.catalog.find(&self.documents, query, limit)
    }

    pub fn text(&self, path: &str) -> Option<Arc<str>> {
        let at = self.documents.binary_search_by(|document| document.path.as_str().cmp(path)).ok()?;
        Some(self.documents[at].text.clone())
    }

    /// Grows whenever any document changes.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn len(&self) -> usize {
        self.documents.len()
    }

    /// Whether the first scan is done.
    pub fn is_ready(&self) -> bool {
        self.generation > 0
    }
}
