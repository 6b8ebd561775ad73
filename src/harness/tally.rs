//! Counting what a conversation has spent, by reading on in its transcripts. All of it blocks.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use super::conversations::{Archive, Conversation};
use super::definition::Dialect;
use super::launch::Env;
use super::transcript::{Charge, charge};
use super::{Harness, Harnesses};
use crate::domain::prelude::*;
use crate::domain::usage::{Marks, Source, Spend};
use crate::os::files::children;

/// A longer line holds a tool's output or a picture, and never a count.
const LONGEST_LINE: u64 = 16 << 20;

/// How deep below a conversation's folder the transcripts of its subagents are looked for.
const DEPTH: usize = 4;

/// Something spent that had not been counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub at: Option<Timestamp>,
    pub spend: Spend,
}

/// How far one file has been read.
#[derive(Default)]
struct Place {
    inode: u64,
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
    /// For each of Codex's transcripts, its thread and the thread that started that one.
    threads: HashMap<PathBuf, (String, Option<String>)>,
}

impl Tally {
    /// What the conversation and its subagents have spent past `marks` and past earlier readings.
    pub fn read(&mut self, harness: &Harness, source: &Source, marks: &Marks) -> Vec<Count> {
        let mut counts = Vec::new();
        let mut files = vec![source.transcript.clone()];
        files.extend(self.subagents(harness.dialect(), source));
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
        dialect: Dialect,
        source: &Source,
        path: &Path,
        marks: &Marks,
        counts: &mut Vec<Count>,
    ) -> io::Result<()> {
        let (mut reader, file) = open(path)?;
        // Every conversation of Claude Code's has a record of the same name.
        let own = if path == source.transcript { "" } else { &source.conversation };
        let name = Path::new(own).join(path.file_name().unwrap_or_default()).to_string_lossy().into_owned();
        let counted =
            if self.places.contains_key(&name) { 0 } else { marks.get(&name).copied().unwrap_or(0) };
        let place = self.places.entry(name).or_default();
        if place.inode != file.ino() || place.offset > file.len() {
            *place = Place { inode: file.ino(), ..Place::default() };
        }
        reader.seek(SeekFrom::Start(place.offset))?;
        while let Some((length, entry)) = next_line(&mut reader)? {
            place.offset += length;
            place.clock = entry["timestamp"].as_str().and_then(|time| time.parse().ok()).or(place.clock);
            let Some(Charge { id, spend }) = charge(dialect, &entry) else { continue };
            let known = self.seen.entry(id).or_default();
            let spend = spend.beyond(*known);
            *known += spend;
            if place.offset > counted && !spend.is_nothing() {
                counts.push(Count { at: place.clock, spend });
            }
        }
        Ok(())
    }

    fn subagents(&mut self, dialect: Dialect, source: &Source) -> Vec<PathBuf> {
        let Source { transcript, conversation, .. } = source;
        match dialect {
            Dialect::Claude => transcripts_in(&transcript.with_extension("").join("subagents"), DEPTH),
            Dialect::Gemini => {
                let folder = Path::new(conversation).file_name().map(|name| transcript.with_file_name(name));
                folder.map(|folder| transcripts_in(&folder, DEPTH)).unwrap_or_default()
            }
            Dialect::Codex => {
                // They lie among all others, in `YEAR/MONTH/DAY/`, and name their parent on their first line.
                let (Some(day), Some(root)) = (transcript.parent(), transcript.ancestors().nth(4)) else {
                    return Vec::new();
                };
                let later = |folder: &PathBuf| day.starts_with(folder) || folder.as_path() > day;
                let days = (0..3).fold(vec![root.to_owned()], |folders, _| {
                    folders.iter().flat_map(|folder| children(folder)).filter(later).collect()
                });
                let mut family = vec![conversation.clone()];
                let mut files: Vec<_> = days.iter().flat_map(|day| transcripts_in(day, 1)).collect();
                files.retain(|path| match self.thread(path) {
                    Some((own, Some(parent))) if family.contains(parent) => {
                        family.push(own.clone());
                        true
                    }
                    _ => false,
                });
                files
            }
        }
    }

    fn thread(&mut self, path: &Path) -> Option<&(String, Option<String>)> {
        if !self.threads.contains_key(path) {
            let (_, first) = next_line(&mut open(path).ok()?.0).ok()??;
            let (about, text) = (&first["payload"], |value: &Value| value.as_str().map(str::to_owned));
            let spawner = &about["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
            let parent = text(&about["parent_thread_id"]).or(text(spawner));
            self.threads.insert(path.to_owned(), (text(&about["id"]).unwrap_or_default(), parent));
        }
        self.threads.get(path)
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
    ["claude", "codex", "gemini"]
        .into_iter()
        .filter_map(|name| harnesses.get(name).ok())
        .flat_map(of)
        .collect()
}

fn open(path: &Path) -> io::Result<(BufReader<File>, fs::Metadata)> {
    // Opening a pipe would block for ever.
    if !path.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let file = File::open(path)?;
    let about = file.metadata()?;
    Ok((BufReader::new(file), about))
}

/// The next whole line's length and JSON, which is null if it has none. A line still being written is left.
fn next_line(reader: &mut BufReader<File>) -> io::Result<Option<(u64, Value)>> {
    let (mut line, mut length) = (Vec::new(), 0);
    loop {
        line.clear();
        let read = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
        length += read;
        if line.ends_with(b"\n") {
            return Ok(Some((length, serde_json::from_slice(&line).unwrap_or_default())));
        } else if read < LONGEST_LINE {
            return Ok(None);
        }
    }
}

fn transcripts_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.extension() {
        Some(extension) if extension == "jsonl" || extension == "record" => vec![path],
        _ if depth > 1 => transcripts_in(&path, depth - 1),
        _ => Vec::new(),
    };
    children(folder).into_iter().flat_map(within).collect()
}
