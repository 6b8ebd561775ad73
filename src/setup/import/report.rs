//! What an import took, and what it left and why.

use std::fmt::{self, Display};

use super::origin::{Kind, Origin};
use crate::domain::prelude::*;

#[derive(Serialize)]
struct Taken {
    /// From the source's folder.
    from: String,
    /// A path in the home, an agent, or a key of `fleet.yaml`.
    to: String,
}

#[derive(Serialize)]
struct Left {
    path: String,
    reason: String,
}

#[derive(Serialize)]
pub struct Report {
    kind: Kind,
    source: PathBuf,
    took: Vec<Taken>,
    /// What the home had already, as after an earlier import.
    present: Vec<Taken>,
    left: Vec<Left>,
    /// The journal has grown, and a running server has yet to read it.
    #[serde(skip)]
    pub has_facts: bool,
}

impl Report {
    pub(super) fn new(origin: &Origin) -> Self {
        let source = origin.root.to_string_lossy().into_owned().into();
        Self { kind: origin.kind, source, took: vec![], present: vec![], left: vec![], has_facts: false }
    }

    pub(super) fn take(&mut self, from: &str, to: impl Display) {
        self.took.push(Taken { from: from.to_owned(), to: to.to_string() });
    }

    pub(super) fn pass(&mut self, from: &str, to: impl Display) {
        self.present.push(Taken { from: from.to_owned(), to: to.to_string() });
    }

    pub(super) fn leave(&mut self, path: impl Display, reason: impl Display) {
        // Faults name their file in full, which the row has just done.
        let reason = reason.to_string().replace(&format!("{}/{path}: ", self.source.display()), "");
        self.left.push(Left { path: path.to_string(), reason });
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Took {} from {}", self.took.len(), self.source.display())?;
        self.took.iter().try_for_each(|Taken { from, to }| writeln!(f, "  {from} → {to}"))?;
        if !self.present.is_empty() {
            writeln!(f, "\nThe home already had {}", self.present.len())?;
        }
        if !self.left.is_empty() {
            writeln!(f, "\nLeft {}", self.left.len())?;
        }
        self.left.iter().try_for_each(|Left { path, reason }| writeln!(f, "  {path}: {reason}"))
    }
}
