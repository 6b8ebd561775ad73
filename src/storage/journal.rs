//! `state/`: the facts, as append-only JSON lines, in a file for each host.

use std::collections::{HashMap, HashSet};
use std::fs;

use super::store::Batch;
use super::vault::{self, Vault};
use crate::domain::config::FORMAT;
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::domain::{Fact, Ledger};
use crate::home::change::FileChange;
use crate::home::letter::Letters;
use crate::home::paths::FleetPaths;
use crate::os::{files, process, threads};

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

#[derive(Deserialize)]
struct Dated {
    at: Timestamp,
}

/// How many lines one thread reads at a time. A fact takes far more room than its line.
const STINT: usize = 512;

/// This machine's journal.
pub fn path(home: &Path) -> PathBuf {
    home.join(format!("state/{}.jsonl", process::host_name()))
}

/// Every journal in a home.
pub fn all(home: &Path) -> Vec<PathBuf> {
    let mut paths = files::children(&home.join("state"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths
}

/// Whether a path in the home is that of a journal.
pub fn is_journal(path: &Path) -> bool {
    path.parent() == Some("state".as_ref()) && path.extension().is_some_and(|extension| extension == "jsonl")
}

pub fn is_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
}

/// A journal with every fact of `known` and every other line of `found`, and how many facts `found` lacked.
///
/// Each keeps its order, and the two are merged by time.
pub fn union(known: &[String], found: &[String]) -> (String, usize) {
    let time = |line: &str| serde_json::from_str(line).ok().map(|Dated { at }| at);
    let mut spare: HashMap<&str, usize> = HashMap::new();
    found.iter().for_each(|line| *spare.entry(line).or_default() += 1);
    let (mut facts, mut seen, mut lacking) = (Vec::new(), HashSet::new(), 0);
    for line in known.iter().filter(|line| time(line).is_some()) {
        let is_new = seen.insert(line.as_str());
        match spare.get_mut(line.as_str()).filter(|count| **count > 0) {
            Some(count) => *count -= 1,
            // A line that was committed may still be in the log of writes too.
            None if !is_new => continue,
            None => lacking += 1,
        }
        facts.push(line);
    }
    let is_left = |line: &&String| {
        let Some(count) = spare.get_mut(line.as_str()).filter(|count| **count > 0) else { return false };
        *count -= 1;
        !line.is_empty() && !is_conflict_marker(line)
    };
    let (mut others, mut text) = (found.iter().filter(is_left).peekable(), String::new());
    for fact in facts {
        while let Some(other) = others.next_if(|other| time(other) < time(fact)) {
            text.extend([other, "\n"]);
        }
        text.extend([fact, "\n"]);
    }
    text.extend(others.flat_map(|other| [other, "\n"]));
    (text, lacking)
}

pub fn line(fact: &Fact, at: Timestamp) -> serde_json::Result<String> {
    serde_json::to_string(&Line { v: FORMAT, at, fact })
}

/// A line that has yet to be read.
struct Raw<'a> {
    path: &'a Path,
    number: usize,
    bytes: &'a [u8],
}

/// What a line turns out to be.
enum Read {
    Fact(Box<Fact>),
    /// A crash tore it, so it was never acknowledged.
    Torn,
    /// A message whose file is gone.
    Hollow,
    Garbled(Refusal),
}

impl Raw<'_> {
    fn place(&self) -> String {
        format!("{} line {}", self.path.display(), self.number)
    }

    fn read(&self, letters: &Letters, private: &HashMap<String, String>) -> Read {
        let unsealed = vault::unseal(self.bytes, private);
        let bytes = unsealed.as_ref().map_or(self.bytes, String::as_bytes);
        match serde_json::from_slice::<Line<Fact>>(bytes).map(|line| Box::new(line.fact)) {
            Ok(mut fact) => {
                let is_whole =
                    if let Fact::Sent(message) = &mut *fact { letters.fill(message) } else { true };
                if is_whole { Read::Fact(fact) } else { Read::Hollow }
            }
            Err(error) if error.is_eof() => Read::Torn,
            Err(error) => Read::Garbled(refusal!(
                format!("{} was skipped: {error}", self.place()),
                "mend or delete the line, and run `fleet restart`"
            )),
        }
    }
}

/// Every journal of a home, by its path.
struct Journals(Vec<(PathBuf, Vec<u8>)>);

impl Journals {
    /// Refuses journals that hold a line of a later format. One that is still to be written stands for its file.
    fn open(home: &Path, unwritten: &[Batch]) -> Result<Self> {
        let read = |path: PathBuf| match fs::read(&path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(error) => Err(files::refusal("read", &path, &error)),
        };
        let mut journals = Self(all(home).into_iter().map(read).collect::<Result<_, _>>()?);
        for change in unwritten.iter().flat_map(|batch| &batch.changes) {
            if let FileChange::Write { path, text } = change
                && is_journal(path)
            {
                journals.0.retain(|(known, _)| *known != home.join(path));
                journals.0.push((home.join(path), text.clone().into_bytes()));
            }
        }
        let current = format!("{{\"v\":{FORMAT},");
        for line in journals.lines().flatten().filter(|line| !line.bytes.starts_with(current.as_bytes())) {
            match serde_json::from_slice(line.bytes) {
                Ok(Versioned { v }) if v > FORMAT => return Err(Refusal::too_new(&line.place(), v)),
                _ => {}
            }
        }
        Ok(journals)
    }

    /// The lines of each.
    fn lines(&self) -> impl Iterator<Item = impl Iterator<Item = Raw<'_>>> {
        self.0.iter().map(|(path, bytes)| {
            (1..).zip(bytes.split(|&byte| byte == b'\n')).map(|(number, bytes)| Raw { path, number, bytes })
        })
    }

    /// Files are merged by time, but within one the order of lines stands, whatever the clock did.
    fn merged(&self) -> Vec<Raw<'_>> {
        if self.0.len() == 1 {
            return self.lines().flatten().collect();
        }
        let mut dated = Vec::new();
        for lines in self.lines() {
            let mut latest = Timestamp::MIN;
            for line in lines {
                latest = serde_json::from_slice(line.bytes).map_or(latest, |Dated { at }| latest.max(at));
                dated.push((latest, line));
            }
        }
        dated.sort_by_key(|(at, _)| *at);
        dated.into_iter().map(|(_, line)| line).collect()
    }
}

/// Refuses journals that this version could not replay.
pub fn check_format(home: &Path) -> Result<()> {
    Journals::open(home, &[]).map(drop)
}

/// Replays every journal, and then the batches that have yet to reach one.
///
/// Also returns what had to be skipped, other than lines that a crash tore.
pub fn load(paths: &FleetPaths, unwritten: &[Batch]) -> Result<(Ledger, Vec<Refusal>)> {
    let (home, private) = (&paths.home, Vault::open(paths).texts());
    let (journals, own) = (Journals::open(home, unwritten)?, path(home));
    let mut lines = journals.merged();
    let late = unwritten.iter().flat_map(|batch| &batch.lines);
    lines.extend(late.map(|line| Raw { path: &own, number: 0, bytes: line.as_bytes() }));

    let mut letters = Letters::list(home);
    for change in unwritten.iter().flat_map(|batch| &batch.changes) {
        if let FileChange::Write { path, text } = change {
            letters.add_unwritten(path, text);
        }
    }
    let (mut ledger, mut faults, mut missing) = (Ledger::default(), Vec::new(), 0);
    let stints: Vec<_> = lines.chunks(STINT).collect();
    let read = |stint: &&[Raw]| stint.iter().map(|line| line.read(&letters, &private)).collect::<Vec<_>>();
    threads::in_order(&stints, read, |stint| {
        for line in stint {
            match line {
                Read::Fact(fact) => ledger.apply(*fact),
                Read::Torn => {}
                Read::Hollow => missing += 1,
                Read::Garbled(fault) => faults.push(fault),
            }
        }
    });
    if missing > 0 {
        faults.push(refusal!(
            format!(
                "the files of {} are gone from {}",
                counted(missing, "message"),
                home.join("channel").display()
            ),
            "if that was not meant, check them out of the home's git history and run `fleet restart`"
        ));
    }
    Ok((ledger, faults))
}
