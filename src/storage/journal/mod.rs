//! `state/`: the facts, as append-only JSON lines.
//!
//! Each checkout is one **writer**, with a folder of segments. A file straight in `state/` has facts with no writer: those
//! of format 1, and of an import. All of this blocks.

mod line;
mod replay;
pub mod snapshot;
mod streams;
#[cfg(test)]
mod tests;
mod union;

use std::fs;

pub use self::line::{MARKER, MARKER_LINE, Pen, place_of};
use self::replay::Replay;
use self::streams::Streams;
pub use self::union::{is_conflict_marker, union};
use super::store::Batch;
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::domain::witness::Entry;
use crate::domain::{Fact, Ledger};
use crate::home::change::FileChange;
use crate::home::letter::Letters;
use crate::home::paths::FleetPaths;
use crate::os::{files, process};

const FOLDER: &str = "state";

/// Every file of the journal, by its path in the home.
pub fn all(home: &Path) -> Vec<PathBuf> {
    let found = files::below(&home.join(FOLDER));
    let mut found: Vec<_> =
        found.iter().filter_map(|file| file.strip_prefix(home).ok()).map(Path::to_owned).collect();
    found.retain(|path| is_journal(path));
    found.sort();
    found
}

/// Whether a path in the home is that of a file of the journal.
pub fn is_journal(path: &Path) -> bool {
    path.starts_with(FOLDER) && path.extension().is_some_and(|extension| extension == "jsonl")
}

fn writer_file(paths: &FleetPaths) -> PathBuf {
    paths.state.join("writer")
}

/// The id under which this checkout writes, once it has one. It is in the state folder, so that no copy of the home has it.
pub fn writer(paths: &FleetPaths) -> Option<String> {
    fs::read_to_string(writer_file(paths)).ok().filter(|id| line::is_writer(id))
}

fn ensure_writer(paths: &FleetPaths) -> Result<String> {
    if let Some(id) = writer(paths) {
        return Ok(id);
    }
    let (id, file) = (format!("{:016x}", process::random()), writer_file(paths));
    files::store(&file, id.as_bytes())?;
    // Facts that are acknowledged under an id which a power cut took would be a stranger's.
    let synced = [&file, &paths.state].into_iter().try_for_each(|path| fs::File::open(path)?.sync_all());
    synced.map_err(|error| files::refusal("write", &file, &error)).map(|()| id)
}

/// Refuses a journal that this version could not replay.
pub fn check_format(paths: &FleetPaths) -> Result<()> {
    let streams = Streams::list(paths, &[]);
    streams.read(snapshot::watermark(&streams).as_ref()).map(drop)
}

/// The ledger, whose messages have no subject and no body.
pub fn load(paths: &FleetPaths) -> Result<Ledger> {
    Ok(snapshot::resume(&Streams::list(paths, &[]))?.ledger)
}

/// The ledger, and what a server would find wrong with its files.
pub fn inspect(paths: &FleetPaths) -> Result<(Ledger, Vec<Refusal>)> {
    read_with_mail(paths, &[]).map(|Replay { ledger, faults, .. }| (ledger, faults))
}

/// The ledger as it would be had no thread ever been filed. Only those that were not have their text.
pub fn load_unfiled(paths: &FleetPaths) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    replay::each_fact(&Streams::list(paths, &[]), |fact| match fact {
        Fact::Filed { .. } => {}
        fact => ledger.apply(fact),
    })?;
    let letters = Letters::list(&paths.home);
    ledger.fill_mail(|message| {
        letters.fill(message);
        true
    });
    Ok(ledger)
}

/// The whole witness log, of which the ledger keeps only the end.
pub fn witnessed(paths: &FleetPaths) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    replay::each_fact(&Streams::list(paths, &[]), |fact| {
        if let Fact::Witnessed(entry) = fact {
            entries.push(entry);
        }
    })?;
    Ok(entries)
}

/// What a writer starts from.
pub struct Opened {
    pub ledger: Ledger,
    pub pen: Pen,
    /// What had to be skipped, other than lines that a crash tore.
    pub faults: Vec<Refusal>,
}

/// Reads the journal in order to go on with it. `unwritten` are the batches that have yet to reach the home.
pub fn open(paths: &FleetPaths, unwritten: &[Batch]) -> Result<Opened> {
    let writer = ensure_writer(paths)?;
    let Replay { ledger, faults, counts } = read_with_mail(paths, unwritten)?;
    Ok(Opened { ledger, pen: Pen::after(writer, counts), faults })
}

fn read_with_mail(paths: &FleetPaths, unwritten: &[Batch]) -> Result<Replay> {
    let Replay { mut ledger, mut faults, counts } = snapshot::resume(&Streams::list(paths, unwritten))?;
    let mut letters = Letters::list(&paths.home);
    for change in unwritten.iter().flat_map(|batch| &batch.changes) {
        if let FileChange::Write { path, text } = change {
            letters.add_unwritten(path, text);
        }
    }
    let missing = ledger.fill_mail(|message| letters.fill(message));
    if missing > 0 {
        let folder = paths.home.join("channel");
        faults.push(refusal!(
            format!("the files of {} are gone from {}", counted(missing, "message"), folder.display()),
            "if that was not meant, check them out of the home's git history and run `fleet restart`"
        ));
    }
    Ok(Replay { ledger, faults, counts })
}
