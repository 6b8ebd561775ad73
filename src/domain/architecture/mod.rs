//! The system as `architecture.md` draws it. Who owns a part is never in the diagram: that is the ownership map's.

mod boxes;
mod cases;
mod chart;
mod code;
mod crossings;
mod diff;
mod draft;
mod findings;
mod flowchart;
mod imports;
pub mod layout;
mod mermaid;
mod statements;
#[cfg(test)]
mod tests;

use self::code::Code;
use super::ownership::{Map, RepoPath};
use super::prelude::*;

pub use self::boxes::Boxes;
pub use self::cases::{Case, Skip, Suite, findings as lost_tests};
pub use self::chart::{Chart, Excerpt, Gap, Undrawn};
pub use self::crossings::{Crossings, Reshaping, Traffic};
pub use self::diff::Diff;
pub use self::draft::draft;
pub use self::findings::{Drift, Finding, FindingKind};
pub use self::imports::{Import, Unread, is_source, wants_a_box};

/// A C4 diagram, or a flowchart.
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
    /// Reads the diagram in a markdown document, or bare Mermaid: the largest in C4, and with none the largest flowchart.
    ///
    /// A refusal begins with `line N:`, for the caller to put the file's name before.
    pub fn parse(text: &str) -> Result<Self> {
        // In bare Mermaid, a fence can only be part of a label.
        if statements::is_c4(text)
            && let Ok(bare) = mermaid::read(text, 1)
        {
            return Ok(bare);
        }
        let largest = |is_wanted: fn(&str) -> bool, read: fn(&str, usize) -> Result<Self>| {
            statements::diagrams(text, is_wanted).into_iter().try_fold(
                Self::default(),
                |largest, (line, source)| {
                    read(&source, line)
                        .map(|it| if it.components.len() > largest.components.len() { it } else { largest })
                },
            )
        };
        let c4 = largest(statements::is_c4, mermaid::read)?;
        if c4.components.is_empty() { largest(statements::is_flowchart, flowchart::read) } else { Ok(c4) }
    }

    pub fn is_flowchart(&self) -> bool {
        statements::is_flowchart(&self.source)
    }

    /// `text`, from which this was read, with each of `arrows` that it lacks. They are given by their boxes' ids.
    pub fn with_arrows(&self, text: &str, arrows: &[(String, String)], label: &str) -> Result<String> {
        let (map, label) = (Map::default(), label.replace(['"', '|', '\\', '`'], "'"));
        let boxes = Boxes::new(self, &map);
        let is_lacking = |(from, to): &&(String, String)| {
            self.place_of(from).zip(self.place_of(to)).is_some_and(|way| !boxes.is_drawn(way))
        };
        let quoted =
            |id: &str| if id.contains([' ', ',', ')']) { format!("\"{id}\"") } else { id.to_owned() };
        let line = |(from, to): &(String, String)| match self.is_flowchart() {
            true => format!("\n  {from} -->|\"{label}\"| {to}"),
            false => format!("\n  Rel({}, {}, \"{label}\")", quoted(from), quoted(to)),
        };
        let lines: Vec<String> = arrows.iter().filter(is_lacking).map(line).collect();
        // A comment may hide another copy of the diagram.
        let mut tries = text.match_indices(&self.source).map(|(at, source)| {
            let (head, tail) = text.split_at(at + source.len());
            [head, &lines.concat(), tail].concat()
        });
        let has_them = |text: &String| {
            Self::parse(text).is_ok_and(|it| it.relations.len() == self.relations.len() + lines.len())
        };
        tries.find(has_them).ok_or_else(|| {
            refusal!("fleet cannot add to this diagram", "draw the arrows yourself, and try again")
        })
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
