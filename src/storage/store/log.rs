//! `writes.jsonl`: batches, and marks that say how far they have got.

use std::fs::{self, File};
use std::io::{self, Write};

use super::Batch;
use crate::domain::prelude::*;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::os::{channel, files, inspect};

/// In place of a boot's id: the files were synced, so the mark holds after a power cut too.
const SYNCED: &str = "synced";

/// A line which says that all before it has reached the home, though perhaps not the disk.
#[derive(Serialize, Deserialize)]
struct Reached {
    /// It holds only until the machine goes down.
    boot: String,
}

fn lines<'a>(batches: impl IntoIterator<Item = &'a Batch>) -> io::Result<Vec<u8>> {
    Ok(batches.into_iter().map(channel::line).collect::<io::Result<Vec<_>>>()?.concat())
}

pub fn append(paths: &FleetPaths, batches: &[Batch]) -> io::Result<()> {
    files::append_lines(&backup::log_path(paths), &lines(batches)?)?.sync_data()
}

/// Says that all so far has reached the home. Without the mark, the files are only written again.
pub fn mark_reached(paths: &FleetPaths) {
    if let Some(Ok(line)) = inspect::boot().map(|boot| channel::line(&Reached { boot: boot.to_owned() })) {
        let _ = files::append_lines(&backup::log_path(paths), &line);
    }
}

/// Makes the log anew: what is `synced` in the home, and then what has yet to be written there.
pub fn rewrite<'a>(
    paths: &FleetPaths,
    synced: &[Batch],
    unwritten: impl IntoIterator<Item = &'a Batch>,
) -> io::Result<()> {
    let mark = channel::line(&Reached { boot: SYNCED.to_owned() })?;
    let mut file = tempfile::Builder::new().suffix(".tmp").tempfile_in(&paths.state)?;
    file.write_all(&[lines(synced)?, mark, lines(unwritten)?].concat())?;
    file.as_file().sync_data()?;
    file.persist(backup::log_path(paths))?;
    File::open(&paths.state)?.sync_all()
}

/// The batches in the log, and how many of them are known to have reached the home.
pub fn read(paths: &FleetPaths) -> (Vec<Batch>, usize) {
    let (mut batches, mut reached) = (Vec::new(), 0);
    for line in fs::read(backup::log_path(paths)).unwrap_or_default().split(|&byte| byte == b'\n') {
        match serde_json::from_slice(line) {
            Ok(Reached { boot }) if boot == SYNCED || inspect::boot() == Some(&boot) => {
                reached = batches.len()
            }
            Ok(_) => {}
            // A line that does not parse was torn by a crash, and so was never acknowledged.
            Err(_) => batches.extend(serde_json::from_slice::<Batch>(line)),
        }
    }
    (batches, reached)
}

/// Whether the log has changes that the home may lack: it never took them, or is gone.
pub fn holds_changes(paths: &FleetPaths) -> bool {
    let (batches, reached) = read(paths);
    let doubtful = &batches[if paths.has_home() { reached } else { 0 }..];
    doubtful.iter().any(|batch| !(batch.changes.is_empty() && batch.lines.is_empty()))
}
