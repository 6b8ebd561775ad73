//! The system as `architecture.md` draws it. Who owns a part is never in the diagram: that is the ownership map's.

mod chart;
mod code;
mod diff;
pub mod layout;
mod mermaid;
mod statements;
#[cfg(test)]
mod tests;

use self::code::Code;
use super::ownership::{Map, RepoPath};
use super::prelude::*;

pub use self::chart::{Chart, Gap};
pub use self::diff::Diff;

/// A C4 diagram.
#[derive(Clone, Debug, Default)]
pub struct Architecture {
    pub title: String,
    /// In the order in which they are written.
    pub components: Vec<Component>,
    pub relations: Vec<Relation>,
    /// The Mermaid text, as it was written.
    pub source: String,
}

/// A box: a person, a system, a container or a component.
#[derive(Clone, Debug)]
pub struct Component {
    pub id: String,
    pub label: String,
    pub technology: String,
    pub description: String,
    pub shape: Shape,
    pub is_external: bool,
    /// The labels of the boundaries round it, the outermost first.
    pub within: Vec<String>,
    code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Person,
    Plain,
    Database,
    Queue,
}

/// An arrow. Its ends are places in [`Architecture::components`].
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub technology: String,
    pub is_mutual: bool,
}

impl Relation {
    /// The end that is not `place`, if `place` is one of them.
    pub fn other(&self, place: usize) -> Option<usize> {
        (self.from == place).then_some(self.to).or((self.to == place).then_some(self.from))
    }
}

impl Component {
    pub fn owner(&self, map: &Map) -> Option<Prefix> {
        self.code.owner(map)
    }

    /// The paths that it names, as they were written.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.code.paths()
    }
}

impl Architecture {
    /// Reads the C4 diagram in a markdown document, or bare Mermaid. Of several, the largest is the map.
    ///
    /// A refusal begins with `line N:`, for the caller to put the file's name before.
    pub fn parse(text: &str) -> Result<Self> {
        // In bare Mermaid, a fence can only be part of a label.
        if statements::is_c4(text)
            && let Ok(bare) = mermaid::read(text, 1)
        {
            return Ok(bare);
        }
        let mut largest = Self::default();
        for (first_line, source) in statements::diagrams(text) {
            let read = mermaid::read(&source, first_line)?;
            if read.components.len() > largest.components.len() {
                largest = read;
            }
        }
        Ok(largest)
    }

    /// The components whose code is among `paths`.
    pub fn touched_by(&self, paths: &[RepoPath], map: &Map) -> Vec<&Component> {
        let owners: Vec<_> = paths.iter().map(|path| map.owner_of(path).map(|(owner, _)| owner)).collect();
        let is_touched = |component: &&Component| {
            paths.iter().zip(&owners).any(|(path, owner)| component.code.holds(path, *owner))
        };
        self.components.iter().filter(is_touched).collect()
    }

    /// The other components that have a relation, either way, with one of these.
    pub fn neighbours(&self, of: &[&Component]) -> Vec<&Component> {
        let is_given = |place: usize| of.iter().any(|given| given.id == self.components[place].id);
        let is_beside =
            |place| self.relations.iter().filter_map(|relation| relation.other(place)).any(is_given);
        let beside = (0..self.components.len()).filter(|place| !is_given(*place) && is_beside(*place));
        beside.map(|place| &self.components[place]).collect()
    }

    pub fn diff(before: &Self, after: &Self) -> Diff {
        Diff::between(before, after)
    }

    pub fn place_of(&self, id: &str) -> Option<usize> {
        self.components.iter().position(|component| component.id == id)
    }
}
