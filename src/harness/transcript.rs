//! Reading a CLI's transcript, entry by entry. All of it blocks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::thread;

use super::{Dialect, Harness, Hook};
use crate::domain::prelude::*;
use crate::domain::usage::Spend;
use crate::os::files::children;

/// Transcripts grow to many megabytes, and the last count is near the end.
const TAIL: u64 = 1 << 20;

/// How long a CLI that writes in batches may take to write a turn's last reply.
const WRITE_DELAY: Duration = Duration::from_millis(400);

/// A longer line holds a tool's output or a picture, and never a count.
const LONGEST_LINE: u64 = 16 << 20;

/// Each entry, with the place after it. One that is no JSON is null.
pub type Entries = Box<dyn Iterator<Item = (u64, Value)>>;

pub struct Extent {
    /// It changes when the transcript is written anew.
    pub identity: u64,
    pub end: u64,
}

/// How full the context was at a request.
pub struct ContextUse {
    pub tokens: u64,
    pub window: Option<u64>,
}

/// What an entry says was spent. A later one with the same id gives a new total, and not more to add.
pub struct Charge {
    pub id: String,
    pub spend: Spend,
}

pub fn extent(path: &Path) -> io::Result<Extent> {
    // Opening a pipe would block for ever.
    let file = Some(path.metadata()?).filter(|file| file.is_file()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(Extent { identity: file.ino(), end: file.len() })
}

/// The whole lines of a file. One that is still being written is left.
pub fn lines(path: &Path, mut place: u64) -> io::Result<Entries> {
    let mut reader = BufReader::new(extent(path).and_then(|_| File::open(path))?);
    reader.seek(SeekFrom::Start(place))?;
    let mut line = Vec::new();
    Ok(Box::new(std::iter::from_fn(move || {
        loop {
            line.clear();
            let read = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).ok()? as u64;
            place += read;
            if line.ends_with(b"\n") {
                return Some((place, serde_json::from_slice(&line).unwrap_or_default()));
            } else if read < LONGEST_LINE {
                return None;
            }
        }
    })))
}

/// The last entries.
pub fn tail(dialect: &dyn Dialect, path: &Path) -> impl Iterator<Item = Value> + use<> {
    let entries =
        dialect.extent(path).and_then(|extent| dialect.entries(path, extent.end.saturating_sub(TAIL)));
    entries.into_iter().flatten().map(|(_, entry)| entry)
}

/// The transcripts in a folder, and in a few levels below it.
pub fn all_below(folder: &Path) -> Vec<PathBuf> {
    fn below(folder: &Path, depth: usize) -> Vec<PathBuf> {
        let within = |path: PathBuf| match path.extension() {
            Some(extension) if extension == "jsonl" || extension == "record" => vec![path],
            _ if depth > 1 => below(&path, depth - 1),
            _ => Vec::new(),
        };
        children(folder).into_iter().flat_map(within).collect()
    }
    below(folder, 4)
}

/// The share of the context window that the latest request took, where the CLI tells.
pub fn context_percent(harness: &Harness, hook: &Hook) -> Option<u8> {
    let (transcript, dialect) = (hook.transcript.as_ref()?, harness.dialect());
    if dialect.habits().writes_late {
        thread::sleep(WRITE_DELAY);
    }
    let uses = tail(dialect, transcript).filter_map(|entry| dialect.context_use(&entry));
    // An error may be recorded as a reply that used nothing.
    let told = hook.context_tokens.map(|tokens| ContextUse { tokens, window: None });
    let ContextUse { tokens, window } = uses.chain(told).filter(|used| used.tokens > 0).last()?;
    let window = window.or(hook.context_window).or(harness.definition.context_window)?;
    Some(tokens.saturating_mul(100).saturating_add(window / 2).checked_div(window)?.min(100) as u8)
}
