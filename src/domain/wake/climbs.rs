//! How far each reader has got on the ladder, and which steps are turned off.

use std::fmt;

use crate::domain::LaunchId;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;

/// Whoever has a place of their own on the ladder: an agent in its pane, or one session of it outside.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reader {
    pub agent: Prefix,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.session {
            Some(label) => write!(f, "{} (session {label})", self.agent),
            None => self.agent.fmt(f),
        }
    }
}

/// Why a climb began, and so which steps it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// By a call, not by a hook.
    Asked,
    Fresh,
    Resumed,
    Compacted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub at: Timestamp,
    pub occasion: Occasion,
    /// The reader knows nothing of what happened after this.
    pub since: Option<Timestamp>,
    /// The agent's launch at the time.
    pub launch: Option<LaunchId>,
}

/// What became of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Given,
    Cut,
    Withheld,
    Skipped,
}

/// One step of a climb.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tread {
    pub step: String,
    pub fate: Fate,
    pub at: Timestamp,
    pub bytes: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The digest of what the operator must approve before it can be given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<String>,
    /// It was asked for by its id, which leaves the reader's place as it was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub aside: bool,
}

/// One answer to a reader, from a call or a hook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub reader: Reader,
    /// Set if it begins a climb.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub treads: Vec<Tread>,
    pub done: bool,
}

/// A reader's latest way up the ladder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Climb {
    pub start: Start,
    pub project: Option<String>,
    pub treads: Vec<Tread>,
    /// How many answers it has taken.
    pub passages: usize,
    pub done: bool,
    /// The last step that the climb before this one delivered, and whether that one reached the end.
    pub before: Option<(Tread, bool)>,
}

impl Climb {
    pub fn last_delivered(&self) -> Option<&Tread> {
        self.treads.iter().rfind(|tread| matches!(tread.fate, Fate::Given | Fate::Cut))
    }
}

/// A step that has been turned off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Off {
    pub step: String,
    /// The agent that turned it off for itself; none if the operator did, for all.
    pub agent: Option<Prefix>,
    pub reason: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Climbs {
    #[serde(with = "crate::domain::pairs")]
    climbs: BTreeMap<Reader, Climb>,
    off: Vec<Off>,
}

impl Climbs {
    pub fn get(&self, reader: &Reader) -> Option<&Climb> {
        self.climbs.get(reader)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Reader, &Climb)> {
        self.climbs.iter()
    }

    pub fn off(&self) -> &[Off] {
        &self.off
    }

    pub(in crate::domain) fn pass(&mut self, Passage { reader, start, project, treads, done }: Passage) {
        if let Some(start) = start {
            let before = self
                .climbs
                .remove(&reader)
                .and_then(|old| old.last_delivered().map(|tread| (tread.clone(), old.done)).or(old.before));
            let climb = Climb { start, project: None, treads: Vec::new(), passages: 0, done, before };
            self.climbs.insert(reader.clone(), climb);
        }
        if let Some(climb) = self.climbs.get_mut(&reader) {
            climb.treads.extend(treads);
            (climb.project, climb.passages, climb.done) = (project, climb.passages + 1, done);
        }
    }

    pub(in crate::domain) fn turn_off(&mut self, off: Off) {
        self.turn_on(&off.step, off.agent.as_ref());
        self.off.push(off);
    }

    /// Turns a step on for one agent that had turned it off; with none, for all.
    pub(in crate::domain) fn turn_on(&mut self, step: &str, agent: Option<&Prefix>) {
        self.off.retain(|off| off.step != step || (agent.is_some() && off.agent.as_ref() != agent));
    }

    pub(in crate::domain) fn forget(&mut self, is_gone: impl Fn(&Reader) -> bool) {
        self.climbs.retain(|reader, _| !is_gone(reader));
    }

    pub(in crate::domain) fn rename(&mut self, renaming: &Renaming) {
        Renaming::rekey(&mut self.climbs, |(reader, _)| renaming.prefix(&mut reader.agent));
        self.off.iter_mut().flat_map(|off| &mut off.agent).for_each(|agent| renaming.prefix(agent));
    }
}
