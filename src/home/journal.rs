//! `state/`: the facts, as append-only JSON lines, in a file for each host.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::letter::Letters;
use super::store::{Batch, Change};
use crate::domain::config::FORMAT;
use crate::domain::{Fact, Ledger, Refusal};
use crate::os::{files, process};

#[derive(Serialize, Deserialize)]
struct Line<F> {
    v: u32,
    at: Timestamp,
    #[serde(flatten)]
    fact: F,
}

/// What a line of any version holds.
#[derive(Deserialize)]
struct Versioned {
    v: u32,
}

/// This machine's journal.
pub fn path(home: &Path) -> PathBuf {
    home.join(format!("state/{}.jsonl", process::host_name()))
}

pub fn line(fact: &Fact, at: Timestamp) -> serde_json::Result<String> {
    serde_json::to_string(&Line { v: FORMAT, at, fact })
}

/// The refusal of a file that a later version wrote.
pub fn too_new(place: &str, format: u32) -> Refusal {
    Refusal::new(
        format!("{place} has format {format}, and this fleet reads format {FORMAT}"),
        "install a newer fleet; nothing was changed",
    )
}

/// Replays every journal, and then the batches that have yet to reach one.
///
/// Also returns what had to be skipped, other than lines that a crash tore.
pub fn load(home: &Path, unwritten: &[Batch]) -> Result<(Ledger, Vec<Refusal>), Refusal> {
    let mut paths: Vec<_> =
        fs::read_dir(home.join("state")).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    let (mut facts, mut faults) = (Vec::new(), Vec::new());
    for path in paths {
        read(&path, &mut facts, &mut faults)?;
    }
    facts.sort_by_key(|(at, _)| *at);

    let lines = unwritten.iter().flat_map(|batch| &batch.lines);
    facts.extend(
        lines
            .filter_map(|line| serde_json::from_str::<Line<Fact>>(line).ok())
            .map(|line| (line.at, line.fact)),
    );

    let mut letters = Letters::list(home);
    for change in unwritten.iter().flat_map(|batch| &batch.changes) {
        if let Change::Write { path, text } = change {
            letters.add_unwritten(path, text);
        }
    }
    let (mut ledger, mut missing) = (Ledger::default(), 0);
    for (_, mut fact) in facts {
        if let Fact::Sent(message) = &mut fact
            && !letters.fill(message)
        {
            missing += 1;
            continue;
        }
        ledger.apply(fact);
    }
    if missing > 0 {
        faults.push(Refusal::new(
            format!("the files of {missing} message(s) are gone from {}", home.join("channel").display()),
            "if that was not meant, check them out of the home's git history and run `fleet restart`",
        ));
    }
    Ok((ledger, faults))
}

fn read(path: &Path, facts: &mut Vec<(Timestamp, Fact)>, faults: &mut Vec<Refusal>) -> Result<(), Refusal> {
    let bytes = fs::read(path).map_err(|error| files::refusal("read", path, &error))?;
    // Files are merged by time, but within one the order of lines stands, whatever the clock did.
    let mut latest = Timestamp::MIN;
    for (number, line) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
        let place = || format!("{} line {number}", path.display());
        match (serde_json::from_slice::<Line<Fact>>(line), || serde_json::from_slice::<Versioned>(line)) {
            (Ok(line), _) if line.v <= FORMAT => {
                latest = latest.max(line.at);
                facts.push((latest, line.fact));
            }
            (Ok(line), _) => return Err(too_new(&place(), line.v)),
            (Err(error), _) if error.is_eof() => {}
            (Err(error), version) => match version() {
                Ok(Versioned { v }) if v > FORMAT => return Err(too_new(&place(), v)),
                _ => faults.push(Refusal::new(
                    format!("{} was skipped: {error}", place()),
                    "mend or delete the line, and run `fleet restart`",
                )),
            },
        }
    }
    Ok(())
}
