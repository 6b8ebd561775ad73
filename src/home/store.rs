//! The one writer of the home.
//!
//! A batch is first added to a log in the state folder, with a single fsync, and only then written to the home's
//! files. When things are quiet those files are synced and the log is emptied. A start replays what is left.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::site::Site;
use super::{drops, history, init, journal};
use crate::domain::Refusal;
use crate::domain::bus::MessageId;
use crate::os::{channel, files, inspect, threads};

/// How long things must be quiet before the log is emptied, or a failed write is tried again.
const QUIET: Duration = Duration::from_millis(300);

/// How many calls' results are remembered. Only those in flight at a restart are ever repeated.
pub const CALLS_KEPT: usize = 256;

/// A change to one file, by its path in the home. Making it twice does no harm.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Write {
        path: PathBuf,
        text: String,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    /// Removes a dropped file, if it is still the one that became the message with this id.
    RemoveDrop {
        path: PathBuf,
        id: MessageId,
    },
}

/// What must reach the disk together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Batch {
    pub changes: Vec<Change>,
    /// Lines for the journal.
    pub lines: Vec<String>,
    /// The ids of the calls that did this, with their results.
    pub calls: Vec<(String, Value)>,
}

/// A line of the log which says that all before it has reached the home, though perhaps not the disk.
#[derive(Serialize, Deserialize)]
struct Reached {
    /// It holds only until the machine goes down.
    boot: String,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.lines.is_empty() && self.calls.is_empty()
    }
}

/// What became of the batches submitted so far.
#[derive(Debug)]
pub struct Report {
    /// How many have been tried.
    pub tried: u64,
    /// Whether they are safe in the log.
    pub logged: Result<(), Refusal>,
    /// Whether the home has them too.
    pub written: Result<(), Refusal>,
}

struct Writer {
    site: Site,
    log: PathBuf,
    tried: u64,
    unlogged: Vec<Batch>,
    unwritten: VecDeque<Batch>,
    unsynced: BTreeSet<PathBuf>,
    calls: VecDeque<(String, Value)>,
    home_checked: bool,
    had_home: bool,
}

impl Writer {
    fn advance(&mut self) -> Report {
        let logged = self.write_log().map_err(|error| files::refusal("write", &self.log, &error));
        Report { tried: self.tried, logged, written: self.write_home() }
    }

    fn write_log(&mut self) -> io::Result<()> {
        if self.unlogged.is_empty() {
            return Ok(());
        }
        let lines = self.unlogged.iter().map(channel::line).collect::<io::Result<Vec<_>>>()?;
        files::append_lines(&self.log, &lines.concat())?.sync_data()?;
        std::mem::take(&mut self.unlogged).into_iter().for_each(|batch| self.accept(batch));
        Ok(())
    }

    fn accept(&mut self, mut batch: Batch) {
        self.calls.extend(batch.calls.drain(..));
        self.calls.drain(..self.calls.len().saturating_sub(CALLS_KEPT));
        self.unsynced.insert(self.log.clone());
        self.unwritten.extend((!batch.is_empty()).then_some(batch));
    }

    fn write_home(&mut self) -> Result<(), Refusal> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        if !self.home_checked || !self.site.has_home() {
            // A home that was deleted while the fleet was down may have been meant to go.
            if self.had_home && history::can_restore(&self.site) {
                history::restore(&self.site)?;
            }
            if !self.site.home.join(".git").exists() || !self.site.home.join("channel/inbox").exists() {
                init::ensure(&self.site)?;
            }
            (self.home_checked, self.had_home) = (true, true);
        }
        let (home, journal) = (&self.site.home, journal::path(&self.site.home));
        while let Some(batch) = self.unwritten.front() {
            for change in &batch.changes {
                let path = apply(home, change)?;
                self.unsynced.extend(path.parent().map(Path::to_owned));
                self.unsynced.insert(path);
            }
            let lines: String = batch.lines.iter().flat_map(|line| [line, "\n"]).collect();
            files::append_lines(&journal, lines.as_bytes())
                .map_err(|error| files::refusal("write", &journal, &error))?;
            self.unsynced.extend([journal.clone(), home.join("state")]);
            self.unwritten.pop_front();
        }
        if let Some(Ok(line)) = inspect::boot().map(|boot| channel::line(&Reached { boot: boot.to_owned() }))
        {
            // Without it, the files are only written again.
            let _ = files::append_lines(&self.log, &line);
        }
        Ok(())
    }

    /// Takes up what the last server logged. A file that it did write is left alone: someone may have edited it since.
    fn inherit(&mut self, log: &[u8]) {
        for line in log.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Reached { boot }) if inspect::boot() == Some(&boot) => self.forgo_writes(),
                Ok(_) => {}
                // A line that does not parse was torn by a crash, and so was never acknowledged.
                Err(_) => serde_json::from_slice(line).into_iter().for_each(|batch| self.accept(batch)),
            }
        }
    }

    fn forgo_writes(&mut self) {
        for batch in &mut self.unwritten {
            batch.changes.retain(|change| {
                let Change::Write { path, .. } = change else { return true };
                let path = self.site.home.join(path);
                let is_missing = !path.exists();
                self.unsynced.extend(path.parent().map(Path::to_owned).into_iter().chain([path]));
                is_missing
            });
        }
    }

    fn is_behind(&self) -> bool {
        !self.unlogged.is_empty() || !self.unwritten.is_empty()
    }

    /// Syncs one file, so that new work never waits long; after the last, empties the log.
    fn sync_one(&mut self) {
        if let Some(path) = self.unsynced.pop_first() {
            // A file that has since been moved was synced under its new name.
            let _ = File::open(path).and_then(|file| file.sync_all());
        }
        if self.unsynced.is_empty() {
            let calls = Batch { calls: self.calls.iter().cloned().collect(), ..Batch::default() };
            // If this fails the log stays as it is, and is replayed to no effect.
            let _ = channel::line(&calls).and_then(|line| files::replace(&self.log, &line));
            let _ = File::open(&self.site.state).and_then(|folder| folder.sync_all());
        }
    }

    fn run(mut self, batches: &mpsc::Receiver<Batch>, report: &impl Fn(Report)) {
        let mut patience = QUIET;
        loop {
            let next = if self.is_behind() || !self.unsynced.is_empty() {
                batches.recv_timeout(patience)
            } else {
                batches.recv().map_err(Into::into)
            };
            patience = QUIET;
            match next {
                Ok(first) => {
                    for batch in std::iter::once(first).chain(batches.try_iter()) {
                        self.tried += 1;
                        self.unlogged.push(batch);
                    }
                    report(self.advance());
                }
                Err(RecvTimeoutError::Timeout) if self.is_behind() => report(self.advance()),
                Err(RecvTimeoutError::Timeout) => {
                    self.sync_one();
                    patience = Duration::ZERO;
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        while !self.is_behind() && !self.unsynced.is_empty() {
            self.sync_one();
        }
    }
}

/// Makes one change, and returns the file that it leaves.
fn apply(home: &Path, change: &Change) -> Result<PathBuf, Refusal> {
    let (Change::Write { path, .. } | Change::Move { to: path, .. } | Change::RemoveDrop { path, .. }) =
        change;
    let path = home.join(path);
    let done = match change {
        Change::Write { text, .. } => files::replace(&path, text.as_bytes()),
        Change::RemoveDrop { id, .. } if drops::id_of(&path).as_ref() == Some(id) => fs::remove_file(&path),
        Change::RemoveDrop { .. } => Ok(()),
        Change::Move { from, .. } if !home.join(from).exists() => Ok(()),
        Change::Move { from, .. } => fs::create_dir_all(path.parent().unwrap_or(home))
            .and_then(|()| fs::rename(home.join(from), &path)),
    };
    done.map_err(|error| files::refusal("write", &path, &error)).map(|()| path)
}

pub fn log_path(site: &Site) -> PathBuf {
    site.state.join("writes.jsonl")
}

/// Whether the log ends with changes that may not have reached the home.
pub fn is_behind(site: &Site) -> bool {
    let log = fs::read(log_path(site)).unwrap_or_default();
    let lines = log.split(|&byte| byte == b'\n').rev();
    let mut latest = lines.take_while(|line| serde_json::from_slice::<Reached>(line).is_err());
    latest.any(|line| {
        serde_json::from_slice(line)
            .is_ok_and(|batch: Batch| !(batch.changes.is_empty() && batch.lines.is_empty()))
    })
}

/// What the last server left in the log.
pub struct Inheritance {
    /// The results of its latest calls, by id.
    pub calls: Vec<(String, Value)>,
    /// What it acknowledged, and the home still cannot take.
    pub unwritten: Vec<Batch>,
}

/// The server's end of the writer.
pub struct Store {
    batches: mpsc::Sender<Batch>,
    submitted: u64,
    thread: JoinHandle<()>,
}

impl Store {
    /// Finishes what the last server logged, and starts the writer.
    pub fn open(site: &Site, report: impl Fn(Report) + Send + 'static) -> (Self, Inheritance) {
        let mut writer = Writer {
            site: site.clone(),
            log: log_path(site),
            tried: 0,
            unlogged: Vec::new(),
            unwritten: VecDeque::new(),
            unsynced: BTreeSet::new(),
            calls: VecDeque::new(),
            home_checked: false,
            had_home: site.has_home(),
        };
        writer.inherit(&fs::read(&writer.log).unwrap_or_default());
        if !writer.unwritten.is_empty() {
            let journal = fs::read(journal::path(&site.home)).unwrap_or_default();
            let present: HashSet<&[u8]> = journal.split(|&byte| byte == b'\n').collect();
            for batch in &mut writer.unwritten {
                batch.lines.retain(|line| !present.contains(line.as_bytes()));
            }
            report(writer.advance());
        }
        let left =
            Inheritance { calls: writer.calls.clone().into(), unwritten: writer.unwritten.clone().into() };
        let (batches, queue) = mpsc::channel();
        let thread = threads::background(move || writer.run(&queue, &report));
        (Self { batches, submitted: 0, thread }, left)
    }

    pub fn submit(&mut self, batch: Batch) {
        self.submitted += 1;
        let _ = self.batches.send(batch);
    }

    /// How many batches have been submitted; compare with [`Report::tried`].
    pub fn submitted(&self) -> u64 {
        self.submitted
    }

    /// Waits until all that was submitted is on disk.
    pub fn finish(self) {
        drop(self.batches);
        let _ = self.thread.join();
    }
}
