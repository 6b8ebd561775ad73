//! `snapshot.jsonl` in the state folder: a watermark, and what the journal comes to up to there. It can be deleted.
//!
//! It is made from the last one and the journal, never from a server's memory, so it holds nothing that a replay would not.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;

use super::replay::Replay;
use super::streams::{Streams, Text};
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::home::paths::FleetPaths;
use crate::os::{channel, files};

/// The last number goes up when a fact comes to mean something else, or the ledger changes its shape.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+3");

/// A new one is due once this much has been added, or a quarter of the snapshot's own size if that is more.
const TAIL: u64 = if cfg!(test) { 1 } else { 64 << 10 };

/// A file's length, and when it was written.
type Stamp = (u64, i64, i64);

#[derive(Serialize, Deserialize)]
pub struct Watermark {
    version: String,
    writer: Option<String>,
    /// The files that it covers whole.
    closed: BTreeMap<PathBuf, Stamp>,
    /// This checkout's latest segment, how much of that it covers, and a digest of those bytes.
    open: Option<(PathBuf, usize, String)>,
}

fn path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("snapshot.jsonl")
}

fn stamp(file: &Path) -> Option<Stamp> {
    file.metadata().ok().map(|found| (found.len(), found.mtime(), found.mtime_nsec()))
}

impl Watermark {
    /// Where a file's new lines begin, unless it can have none.
    pub(super) fn start_in(&self, file: &Path) -> Option<usize> {
        let covered =
            self.open.as_ref().filter(|(open, ..)| open == file).map_or(0, |(_, length, _)| *length);
        (!self.closed.contains_key(file)).then_some(covered)
    }

    /// Whether nothing has happened to the journal since, but that this checkout has added to it.
    fn holds(&self, streams: &Streams) -> bool {
        let is_unchanged = |(file, known): (&PathBuf, &Stamp)| {
            !streams.is_behind(file) && stamp(&streams.paths.home.join(file)) == Some(*known)
        };
        let goes_on = |(file, length, known): &(PathBuf, usize, String)| {
            streams
                .bytes(file)
                .is_ok_and(|bytes| bytes.get(..*length).is_some_and(|start| digest(start, 32) == *known))
        };
        let is_later =
            |file: &PathBuf| streams.is_own(file) && self.open.as_ref().is_none_or(|(open, ..)| file >= open);
        (self.version.as_str(), &self.writer) == (VERSION, &streams.own)
            && self.closed.iter().all(is_unchanged)
            && self.open.iter().all(goes_on)
            && streams.files.iter().all(|file| self.closed.contains_key(file) || is_later(file))
    }
}

/// The snapshot's watermark if that still holds, and the rest of its file.
fn open(streams: &Streams) -> Option<(Watermark, BufReader<File>)> {
    let (mut file, mut line) = (BufReader::new(File::open(path(streams.paths)).ok()?), String::new());
    file.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok().filter(|mark: &Watermark| mark.holds(streams)).map(|mark| (mark, file))
}

pub(super) fn watermark(streams: &Streams) -> Option<Watermark> {
    open(streams).map(|(watermark, _)| watermark)
}

/// What the snapshot has, and what lies past it; with none that holds, all of the journal.
fn start(streams: &Streams) -> Result<(Replay, Vec<Text>)> {
    let read = |(watermark, mut file): (Watermark, BufReader<File>)| {
        let mut line = String::new();
        file.read_line(&mut line).ok()?;
        Some((watermark, serde_json::from_str::<Replay>(&line).ok()?))
    };
    let (watermark, replay) = open(streams).and_then(read).unzip();
    Ok((replay.unwrap_or_default(), streams.read(watermark.as_ref())?))
}

pub(super) fn resume(streams: &Streams) -> Result<Replay> {
    let (mut replay, tail) = start(streams)?;
    replay.go_on(streams, &tail);
    Ok(replay)
}

/// A filing shrinks the ledger, so it is worth a snapshot however short its line.
fn is_due(streams: &Streams) -> Result<bool> {
    let tail = streams.read(watermark(streams).as_ref())?;
    let lines = || tail.iter().flat_map(Text::lines).map(|line| line.bytes);
    let enough = TAIL.max(fs::metadata(path(streams.paths)).map_or(0, |found| found.len() / 4));
    let is_filing = |line: &[u8]| str::from_utf8(line).is_ok_and(|line| line.contains(r#""fact":"filed""#));
    Ok(lines().map(|line| line.len() as u64).sum::<u64>() >= enough || lines().any(is_filing))
}

/// Makes a new snapshot if one is due. The journal may be added to meanwhile.
pub fn renew(paths: &FleetPaths) -> Result<()> {
    let streams = Streams::list(paths, &[]);
    if !paths.state.is_dir() || !is_due(&streams)? {
        return Ok(());
    }
    // Taken before the files are read, so that one which changes meanwhile voids the snapshot.
    let latest = streams.files.iter().rfind(|file| streams.is_own(file));
    let others = streams.files.iter().filter(|file| Some(*file) != latest);
    let closed = others.filter_map(|file| Some((file.clone(), stamp(&paths.home.join(file))?))).collect();
    let (mut replay, mut tail) = start(&streams)?;
    let open = tail.iter_mut().find(|text| Some(&text.path) == latest).map(|Text { path, bytes, .. }| {
        // Its last line may be half written.
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        (path.clone(), bytes.len(), digest(bytes, 32))
    });
    replay.go_on(&streams, &tail);
    let watermark = Watermark { version: VERSION.to_owned(), writer: streams.own.clone(), closed, open };
    let written = channel::line(&watermark).and_then(|first| Ok([first, channel::line(&replay)?].concat()));
    written
        .and_then(|bytes| files::replace(&path(paths), &bytes))
        .map_err(|error| files::refusal("write", &path(paths), &error))
}
