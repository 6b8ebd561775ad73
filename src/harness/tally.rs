//! Counting what a conversation has spent, by reading on in its transcripts. All of it blocks.

use std::collections::HashMap;
use std::io;
use std::time::UNIX_EPOCH;

use super::conversations::{Archive, Conversation};
use super::launch::Env;
use super::transcript::Charge;
use super::{Dialect, Harness, Harnesses};
use crate::domain::prelude::*;
use crate::domain::usage::{Marks, Source, Spend};

/// For each transcript that has been looked into, its thread and the thread that started that one.
pub type Threads = HashMap<PathBuf, (String, Option<String>)>;

/// Something spent that had not been counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub at: Option<Timestamp>,
    pub spend: Spend,
}

/// How far one file has been read.
#[derive(Default)]
struct Place {
    identity: u64,
    offset: u64,
    /// The time on the last line that had one.
    clock: Option<Timestamp>,
}

/// One agent's transcripts, as far as they have been read.
///
/// A CLI may write one reply several times, and copy it to another file, so each is known by its id. A new
/// tally learns those ids again by reading up to the marks, without counting.
#[derive(Default)]
pub struct Tally {
    places: HashMap<String, Place>,
    seen: HashMap<String, Spend>,
    threads: Threads,
}

impl Tally {
    /// What the conversation and its subagents have spent past `marks` and past earlier readings.
    pub fn read(&mut self, harness: &Harness, source: &Source, marks: &Marks) -> Vec<Count> {
        let mut counts = Vec::new();
        let mut files = vec![source.transcript.clone()];
        files.extend(harness.dialect().subagents(source, &mut self.threads));
        for path in files {
            // One that cannot be read now is tried again from the same place.
            let _ = self.read_file(harness.dialect(), source, &path, marks, &mut counts);
        }
        counts.retain(|count| count.at.is_none_or(|at| at >= source.from));
        if source.has_live_cost {
            counts.retain(|count| count.spend.cost().is_none());
        }
        counts
    }

    /// The marks that have moved on from `marks`.
    pub fn beyond(&self, marks: &Marks) -> Marks {
        let moved = self.places.iter().filter(|(name, place)| marks.get(*name) != Some(&place.offset));
        moved.map(|(name, place)| (name.clone(), place.offset)).collect()
    }

    fn read_file(
        &mut self,
        dialect: &dyn Dialect,
        source: &Source,
        path: &Path,
        marks: &Marks,
        counts: &mut Vec<Count>,
    ) -> io::Result<()> {
        let extent = dialect.extent(path)?;
        // Only some files are named after their conversation.
        let is_named = path == source.transcript && !path.ends_with("events.jsonl");
        let own = if is_named { "" } else { &source.conversation };
        let name = Path::new(own).join(path.file_name().unwrap_or_default()).to_string_lossy().into_owned();
        let counted =
            if self.places.contains_key(&name) { 0 } else { marks.get(&name).copied().unwrap_or(0) };
        let place = self.places.entry(name).or_default();
        if place.identity != extent.identity || place.offset > extent.end {
            *place = Place { identity: extent.identity, ..Place::default() };
        }
        for (offset, entry) in dialect.entries(path, place.offset)? {
            place.offset = offset;
            place.clock = entry["timestamp"].as_str().and_then(|time| time.parse().ok()).or(place.clock);
            let Some(Charge { id, spend }) = dialect.charge(&entry) else { continue };
            let known = self.seen.entry(id).or_default();
            let spend = spend.beyond(*known);
            *known += spend;
            if place.offset > counted && !spend.is_nothing() {
                counts.push(Count { at: place.clock, spend });
            }
        }
        Ok(())
    }
}

/// The conversations that any built-in CLI has had in `folder` since then, as a headless run leaves them. Blocks.
pub fn sources_in(
    harnesses: &Harnesses,
    env: &Env,
    folder: &Path,
    since: Timestamp,
) -> Vec<(Arc<Harness>, Source)> {
    let folder = folder.canonicalize().unwrap_or(folder.to_owned());
    let began = UNIX_EPOCH + Duration::from_millis(since.as_millisecond().unsigned_abs());
    let of = |harness: Arc<Harness>| {
        let found =
            Archive::of(&harness, env).map(|archive| archive.in_folder(&folder, began)).unwrap_or_default();
        found.into_iter().map(move |Conversation { id, file, .. }| {
            (
                harness.clone(),
                Source {
                    harness: harness.name().to_owned(),
                    transcript: file,
                    conversation: id,
                    from: since,
                    has_live_cost: false,
                },
            )
        })
    };
    harnesses.clis().flat_map(of).collect()
}
