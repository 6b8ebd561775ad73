//! This home's side: what it shares, and the changes by which it takes in the team's.

use super::item::{FOLDERS, Item, TOP, lessons_path, role_path};
use super::standing::Texts;
use super::{Exchange, merge, records};
use crate::domain::agents;
use crate::domain::bus::{Message, Thread};
use crate::domain::memory::{self, Memory};
use crate::domain::prelude::*;
use crate::domain::provenance::Work;
use crate::formats::text;
use crate::home::change::FileChange;
use crate::home::ladder;
use crate::home::paths::FleetPaths;
use crate::os::files;
use crate::storage::init;

/// What is shared of an agent's record. Nothing in it can start a process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub responsibility: String,
    #[serde(default)]
    pub person: String,
}

impl Role {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let Self { responsibility, person } = serde_json::from_str(text).ok()?;
        Some(Self {
            responsibility: agents::responsibility(&responsibility).ok()?,
            person: Message::subject_from(&person),
        })
    }

    pub(super) fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    pub(super) fn signed(self, person: &str) -> Self {
        Self { person: person.to_owned(), ..self }
    }

    pub(super) fn unsigned(self) -> String {
        self.responsibility
    }
}

/// What a sync needs of the fleet, beside the home's files.
#[derive(Default)]
pub struct Local {
    pub paths: FleetPaths,
    /// Of each agent that lasts.
    pub responsibilities: BTreeMap<Prefix, String>,
    /// The memories that have yet to reach their files.
    pub unwritten: BTreeMap<Prefix, String>,
    /// The threads on the bus.
    pub threads: Vec<Thread>,
    /// What has been handed in, each with the label of its repo.
    pub work: Vec<(Option<String>, Work)>,
}

/// What the home is to take in.
#[derive(Default)]
pub struct Arrivals {
    pub changes: Vec<FileChange>,
    pub memories: Vec<(Prefix, String)>,
    pub roles: Vec<(Prefix, Role)>,
    pub decisions: Vec<Thread>,
}

/// The file that holds the team's text of a document, while that is in conflict with this home's.
pub fn theirs(path: &str) -> String {
    format!("{path}.theirs")
}

/// The paths of the shared documents that a home may have, with `ending` after each.
fn documents(home: &Path, ending: &str) -> Vec<String> {
    let below = FOLDERS.iter().flat_map(|folder| files::children(&home.join(folder)));
    let found = below.chain(TOP.map(|name| home.join(format!("{name}{ending}"))));
    // A link could lead to anything.
    let plain = found.filter(|file| file.symlink_metadata().is_ok_and(|found| found.is_file()));
    let paths = plain
        .filter_map(|file| Some(file.strip_prefix(home).ok()?.to_str()?.strip_suffix(ending)?.to_owned()));
    paths.filter(|path| Item::of(path).is_some()).collect()
}

/// The documents that are in conflict.
pub fn conflicts(home: &Path) -> Vec<String> {
    documents(home, &theirs(""))
}

impl Local {
    fn memory(&self, agent: &Prefix) -> Result<Option<Memory>> {
        let read = || text::read(&self.paths.home.join(memory::document(agent)));
        Ok(self
            .unwritten
            .get(agent)
            .cloned()
            .map_or_else(read, |text| Ok(Some(text)))?
            .map(|text| Memory::parse(&text)))
    }

    /// What this home shares. A text that it cannot speak for, such as one in conflict, is taken from `base`.
    pub(super) fn share(&self, base: &Texts) -> Result<Texts> {
        let (home, apart) = (&self.paths.home, conflicts(&self.paths.home));
        // A document does not count as deleted if it has become a link, or the whole home is missing.
        let has_no_say = |path: &String| match Item::of(path) {
            Some(Item::Document | Item::Issue) => {
                apart.contains(path) || !self.paths.has_home() || home.join(path).is_symlink()
            }
            _ => true,
        };
        let mut own: Texts = base
            .iter()
            .filter(|(path, _)| has_no_say(path))
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect();
        for path in documents(home, "").into_iter().filter(|path| !apart.contains(path)) {
            let text = text::read(&home.join(&path))?
                .filter(|text| base.contains_key(&path) || !self.is_blank(&path, text));
            own.extend(text.map(|text| (path, text)));
        }
        for (agent, responsibility) in &self.responsibilities {
            own.insert(
                role_path(agent),
                Role { responsibility: responsibility.clone(), person: String::new() }.text(),
            );
            own.extend(self.memory(agent)?.map(|memory| (lessons_path(agent), memory.lasting().to_string())));
        }
        Ok(own)
    }

    /// Whether a document is still as fleet made it, and so nobody's work.
    fn is_blank(&self, path: &str, text: &str) -> bool {
        text == ladder::CARD || init::is_untouched(&self.paths, path)
    }

    /// The team's texts as the home now has them. That of a document in conflict lies beside it.
    pub(super) fn taken_in(&self, base: &Texts) -> Result<Texts> {
        let mut texts = self.share(base)?;
        for path in conflicts(&self.paths.home) {
            texts.extend(text::read(&self.paths.home.join(theirs(&path)))?.map(|text| (path, text)));
        }
        Ok(texts)
    }

    /// What has been edited here since the exchange is left for the next.
    pub fn arrivals(&self, exchange: &Exchange) -> Result<Arrivals> {
        let (mut arrivals, now) = (Arrivals::default(), self.share(&exchange.own)?);
        for path in exchange.own.keys().chain(exchange.merged.keys()).collect::<BTreeSet<_>>() {
            let [own, merged, now] =
                [&exchange.own, &exchange.merged, &now].map(|texts| texts.get(path).map(String::as_str));
            let write =
                |path: String, text: &str| FileChange::Write { path: path.into(), text: text.to_owned() };
            match (Item::of(path).filter(|item| !item.is_same(own, merged)), merged) {
                (Some(_), Some(text)) if exchange.apart.contains(path) => {
                    arrivals.changes.push(write(theirs(path), text))
                }
                (Some(Item::Lessons(agent)), _) => {
                    let [own, merged] = [own, merged].map(|text| Memory::parse(text.unwrap_or_default()));
                    let memory = self.memory(&agent)?.unwrap_or_default().following(&own, &merged);
                    arrivals.memories.push((agent, memory.to_string()));
                }
                (Some(item), _) if !item.is_same(own, now) || exchange.apart.contains(path) => {}
                // One that was removed here stays so.
                (Some(Item::Role(agent)), _)
                    if own.is_some() && !self.responsibilities.contains_key(&agent) => {}
                (Some(Item::Role(agent)), _) => {
                    arrivals.roles.extend(merged.and_then(Role::parse).map(|role| (agent, role)))
                }
                (Some(_), Some(text)) => arrivals.changes.push(write(path.clone(), text)),
                (Some(_), None) if merge::may_delete(path) => {
                    arrivals.changes.push(FileChange::Remove { path: path.into() })
                }
                _ => {}
            }
        }
        records::take_in(&exchange.records, &mut arrivals);
        Ok(arrivals)
    }
}
