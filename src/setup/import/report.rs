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
    /// The specialists to whom the ownership map gives nothing.
    without_paths: Vec<Prefix>,
    #[serde(skip)]
    has_owners: bool,
    /// The journal has grown, and a running server has yet to read it.
    #[serde(skip)]
    pub has_facts: bool,
}

impl Report {
    pub(super) fn new(origin: &Origin) -> Self {
        let source = origin.root.to_string_lossy().into_owned().into();
        Self {
            kind: origin.kind,
            source,
            took: vec![],
            present: vec![],
            left: vec![],
            without_paths: vec![],
            has_owners: false,
            has_facts: false,
        }
    }

    pub(super) fn without_paths(&mut self, agents: Vec<Prefix>, of: usize) {
        (self.has_owners, self.without_paths) = (agents.len() < of, agents);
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

/// How many of a kind are named.
const NAMED: usize = 12;

impl Taken {
    /// What kind of thing it became, and its name as one of those.
    fn sort(&self) -> (&str, &str) {
        let (first, rest) = self.to.split_once([' ', '/']).unwrap_or(("", &self.to));
        match (first, rest.split_once(", ")) {
            ("agent", Some((name, _))) => ("agents, asleep", name),
            ("proposal", _) => ("proposed agents", rest),
            ("thread", Some((_, "open"))) => ("messages in open threads", ""),
            ("thread", _) => ("messages in closed threads", ""),
            ("channel", _) => ("memories", ""),
            ("wake", _) if rest.starts_with("cards/") => ("cards", ""),
            ("imported", _) => ("files under imported/", ""),
            ("memory" | "issues" | "goals" | "tasks", _) => (first, ""),
            _ if self.to.starts_with("fleet.yaml") => ("settings in fleet.yaml", ""),
            _ => ("files", &self.to),
        }
    }
}

/// The values under each key, in the order in which the keys first come.
fn grouped<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut groups: Vec<(_, Vec<_>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn some(names: &[&str], most: usize) -> String {
    let more = (names.len() > most).then(|| format!(" and {} more", names.len() - most));
    names[..names.len().min(most)].join(", ") + &more.unwrap_or_default()
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.without_paths.is_empty() {
            let names = some(&self.without_paths.iter().map(Prefix::short).collect::<Vec<_>>(), NAMED);
            let lack = if self.has_owners { "These own no code" } else { "Nobody owns any code or box yet" };
            writeln!(f, "{lack}: give paths to {names} in ownership.yaml.\n")?;
        }
        writeln!(f, "Took from {}", self.source.display())?;
        for (kind, names) in grouped(self.took.iter().map(Taken::sort)) {
            let named =
                if names[0].is_empty() { String::new() } else { format!(": {}", some(&names, NAMED)) };
            writeln!(f, "{:>6}  {kind}{named}", names.len())?;
        }
        if !self.present.is_empty() {
            writeln!(f, "\nThe home already had {}", self.present.len())?;
        }
        if !self.left.is_empty() {
            writeln!(f, "\nLeft {}; --json lists each", self.left.len())?;
        }
        let reasons = grouped(self.left.iter().map(|left| (left.reason.as_str(), left.path.as_str())));
        reasons.iter().try_for_each(|(reason, paths)| writeln!(f, "  {}: {reason}", some(paths, 3)))
    }
}
