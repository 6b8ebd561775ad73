//! The thread that writes.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::sync::mpsc::{self, RecvTimeoutError};

use super::{Batch, CALLS_KEPT, Inheritance, Order, Stored, Uncommitted, log, pending_path};
use crate::domain::approval::Command;
use crate::domain::prelude::*;
use crate::home::approvals::Approvals;
use crate::home::change::FileChange;
use crate::home::paths::FleetPaths;
use crate::home::settings::{Stamp, stamp};
use crate::home::{backup, drops};
use crate::os::files;
use crate::storage::history::{self, recovery, spare};
use crate::storage::vault::Vault;
use crate::storage::{init, journal};

/// How long things must be quiet before the log is trimmed, or a failed write is tried again.
const QUIET: Duration = Duration::from_millis(300);

/// With this many files to sync, it is trimmed though things are never quiet.
const MOST_UNSYNCED: usize = 20_000;

#[derive(Default)]
pub(super) struct Writer {
    paths: FleetPaths,
    tried: u64,
    unlogged: Vec<Batch>,
    unwritten: VecDeque<Batch>,
    uncommitted: Uncommitted,
    unsynced: BTreeSet<PathBuf>,
    calls: VecDeque<(String, Value)>,
    approvals: Vec<Command>,
    pending: Option<Value>,
    /// The home as it was last left. With none, all of it is compared before the next write.
    left: Option<Vec<Stamp>>,
    /// The file of the journal that was last added to.
    segment: Option<PathBuf>,
    /// The last try to write or mend the home failed.
    has_failed: bool,
    /// The server has started, so a disturbance may be going on at this moment.
    is_running: bool,
    alerts: Vec<(&'static str, Refusal)>,
    restored: bool,
}

impl Writer {
    /// Takes up what the last server logged. A file that it did write is left alone: someone may have edited it since.
    pub fn take_over(paths: &FleetPaths, report: &impl Fn(Stored)) -> (Self, Inheritance) {
        let mut writer = Self { paths: paths.clone(), ..Self::default() };
        let (batches, reached) = log::read(paths);
        for (place, batch) in batches.into_iter().enumerate() {
            writer.accept(batch);
            if place < reached {
                writer.unsynced.extend(writer.unwritten.iter().flat_map(|batch| files_of(paths, batch)));
                writer.uncommitted.lock().extend(writer.unwritten.drain(..));
            }
        }
        // While the home cannot be mended, what would mend it stands in for its files.
        let plan = writer.inspect().err().and_then(|_| recovery::plan(paths, &writer.uncommitted.all()).ok());
        let lacking = Batch { changes: plan.unwrap_or_default().changes, ..Batch::default() };
        writer.drop_written_lines(&lacking);
        report(writer.advance());
        let lacking = writer.left.is_none().then_some(lacking);
        let unwritten = lacking.into_iter().chain(writer.unwritten.clone()).collect();
        let calls = writer.calls.clone().into();
        (writer, Inheritance { calls, unwritten })
    }

    /// A crash may have come between writing a line and marking it as written.
    fn drop_written_lines(&mut self, lacking: &Batch) {
        if self.unwritten.is_empty() {
            return;
        }
        let (vault, mut present) = (Vault::open(&self.paths), HashSet::new());
        let lines = self.unwritten.iter().flat_map(|batch| &batch.lines);
        for file in lines.map(|line| journal::place_of(line)).collect::<BTreeSet<_>>() {
            let mended = lacking.changes.iter().find_map(|change| match change {
                FileChange::Write { path, text } if *path == file => Some(text.clone().into_bytes()),
                _ => None,
            });
            let bytes = mended.or_else(|| fs::read(self.paths.home.join(&file)).ok()).unwrap_or_default();
            present.extend(bytes.split(|&byte| byte == b'\n').map(<[u8]>::to_vec));
        }
        let is_written =
            |line: &mut String| vault.seal(line).is_ok_and(|line| present.contains(line.as_bytes()));
        for batch in &mut self.unwritten {
            let lines: Vec<_> = batch.lines.extract_if(.., is_written).collect();
            self.uncommitted.lock().extend((!lines.is_empty()).then(|| Batch { lines, ..Batch::default() }));
        }
    }

    pub fn uncommitted(&self) -> Uncommitted {
        self.uncommitted.clone()
    }

    fn advance(&mut self) -> Stored {
        let logged = self.write_log();
        let written = self.write_state().and(self.write_home());
        self.has_failed = written.is_err();
        let (alerts, restored) = (std::mem::take(&mut self.alerts), std::mem::take(&mut self.restored));
        Stored { tried: self.tried, logged, written, alerts, restored }
    }

    fn write_log(&mut self) -> Result<()> {
        if self.unlogged.is_empty() {
            return Ok(());
        }
        log::append(&self.paths, &self.unlogged)
            .map_err(|error| files::refusal("write", &backup::log_path(&self.paths), &error))?;
        std::mem::take(&mut self.unlogged).into_iter().for_each(|batch| self.accept(batch));
        Ok(())
    }

    fn accept(&mut self, mut batch: Batch) {
        self.calls.extend(batch.calls.drain(..));
        self.calls.drain(..self.calls.len().saturating_sub(CALLS_KEPT));
        self.approvals.append(&mut batch.approvals);
        self.pending = batch.pending.take().or(self.pending.take());
        self.unsynced.insert(backup::log_path(&self.paths));
        self.unwritten.extend((!batch.is_empty()).then_some(batch));
    }

    fn write_state(&mut self) -> Result<()> {
        if !self.approvals.is_empty() {
            self.unsynced.insert(Approvals::store(&self.paths, &self.approvals)?);
            self.approvals.clear();
        }
        if let Some(pending) = &self.pending {
            files::store(&pending_path(&self.paths), pending.to_string().as_bytes())?;
            self.unsynced.insert(pending_path(&self.paths));
            self.pending = None;
        }
        Ok(())
    }

    /// Enough to tell that something other than this writer has been at the journal, the settings or the repo.
    fn glance(&self) -> Vec<Stamp> {
        let home = &self.paths.home;
        let marks = history::GIT_MARKS.map(|mark| home.join(".git").join(mark));
        let presence = |name: &str| home.join(name).exists().then(Default::default);
        let stamps = marks.iter().chain(&self.segment).map(|file| stamp(file));
        stamps.chain(["fleet.yaml", "channel/inbox", journal::MARKER].map(presence)).collect()
    }

    /// Gives the home all that it has lost, if it has been disturbed.
    fn inspect(&mut self) -> Result<()> {
        let paths = &self.paths.clone();
        if self.left.as_ref() == Some(&self.glance()) {
            return Ok(());
        }
        self.left = None;
        paths.check_in_place()?;
        history::check_quiet(paths)?;
        if self.is_running && paths.has_home() {
            files::await_stillness(&paths.home);
            paths.check_in_place().and(history::check_quiet(paths))?;
        }
        let (written, is_gone) = (self.uncommitted.all(), history::can_restore(paths));
        if is_gone || (!written.is_empty() && !paths.home.join(".git").exists()) {
            init::ensure(paths)?;
            self.restored = true;
        }
        let before = self.glance();
        if paths.has_home() {
            let _turn = history::turn(paths);
            files::keep_private(&paths.home);
            let plan = recovery::plan(paths, &written)?;
            for change in &plan.changes {
                self.unsynced.insert(apply(&paths.home, change)?);
            }
            self.alerts
                .extend(plan.alerts(paths).into_iter().filter(|(id, _)| !self.restored || *id == "leaked"));
            if !plan.is_empty() {
                // Git may still be at work, so the result is compared too.
                self.left = recovery::plan(paths, &written)?.is_empty().then(|| self.glance());
                return Ok(());
            }
        }
        self.left = Some(before);
        Ok(())
    }

    fn write_home(&mut self) -> Result<()> {
        self.inspect()?;
        if self.unwritten.is_empty() {
            return Ok(());
        }
        let (paths, is_known) = (&self.paths, self.left.take().is_some());
        if !paths.home.join(".git").exists() || !paths.home.join("channel/inbox").exists() {
            init::ensure(paths)?;
        }
        let vault = Vault::open(paths);
        while let Some(batch) = self.unwritten.front_mut() {
            let by_file = by_file(&batch.lines);
            if by_file.keys().any(|file| file.iter().count() > 2)
                && !paths.home.join(journal::MARKER).exists()
            {
                let marker =
                    FileChange::Write { path: journal::MARKER.into(), text: journal::MARKER_LINE.into() };
                batch.changes.insert(0, marker);
            }
            batch.changes.iter().try_for_each(|change| apply(&paths.home, change).map(drop))?;
            for (file, lines) in by_file {
                let sealed = lines.iter().map(|line| Ok(vault.seal(line)? + "\n"));
                let (sealed, file) = (sealed.collect::<Result<String>>()?, paths.home.join(file));
                check_inside(&paths.home, &file)?;
                files::append_lines(&file, sealed.as_bytes())
                    .map_err(|error| files::refusal("write", &file, &error))?;
                // Should the next file fail, these are not written twice.
                batch.lines.drain(..lines.len());
                let written =
                    Batch { changes: std::mem::take(&mut batch.changes), lines, ..Batch::default() };
                self.unsynced.extend(files_of(paths, &written));
                self.uncommitted.lock().push_back(written);
                self.segment = Some(file);
            }
            self.unsynced.extend(files_of(paths, batch));
            self.uncommitted.lock().extend(self.unwritten.pop_front().filter(|rest| !rest.is_empty()));
        }
        log::mark_reached(paths);
        self.left = is_known.then(|| self.glance());
        Ok(())
    }

    fn is_behind(&self) -> bool {
        !self.unlogged.is_empty() || self.has_failed
    }

    /// Syncs one file, so that new work never waits long; after the last, trims the log.
    fn sync_one(&mut self) {
        if let Some(path) = self.unsynced.pop_first() {
            // A file that has since been moved was synced under its new name.
            let _ = File::open(path).and_then(|file| file.sync_all());
        }
        if self.unsynced.is_empty() {
            let (calls, approvals) = (self.calls.clone().into(), self.approvals.clone());
            let mut kept =
                vec![Batch { calls, approvals, pending: self.pending.clone(), ..Batch::default() }];
            kept.extend(self.uncommitted.all());
            // If this fails the log stays as it is, and is replayed to no effect.
            let _ = log::rewrite(&self.paths, &kept, &self.unwritten);
        }
    }

    pub fn run(mut self, orders: &mpsc::Receiver<Order>, report: &impl Fn(Stored)) {
        let (mut patience, mut goes_on) = (QUIET, true);
        self.is_running = true;
        while goes_on {
            let next = if self.is_behind() || !self.unsynced.is_empty() {
                orders.recv_timeout(patience)
            } else {
                orders.recv().map_err(Into::into)
            };
            patience = QUIET;
            match next {
                Ok(first) => goes_on = self.obey(std::iter::once(first).chain(orders.try_iter()), report),
                Err(RecvTimeoutError::Timeout) if self.is_behind() => report(self.advance()),
                Err(RecvTimeoutError::Timeout) => {
                    self.sync_one();
                    patience = Duration::ZERO;
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if self.unsynced.len() > MOST_UNSYNCED {
                self.sync_all();
            }
        }
        // The log may have gone with the state folder.
        self.unsynced.insert(backup::log_path(&self.paths));
        self.sync_all();
    }

    fn sync_all(&mut self) {
        while !self.unsynced.is_empty() {
            self.sync_one();
        }
    }

    /// Carries out the orders that are waiting, and says whether more may come.
    fn obey(&mut self, orders: impl Iterator<Item = Order>, report: &impl Fn(Stored)) -> bool {
        let (mut waiting, mut goes_on, before) = (Vec::new(), true, self.tried);
        for order in orders {
            match order {
                Order::Write(batch) => {
                    self.tried += 1;
                    self.unlogged.push(batch);
                }
                Order::Inspect { is_thorough, done } => {
                    if is_thorough {
                        self.left = None;
                    }
                    waiting.push(done);
                }
                Order::Hold { still, until } => {
                    drop(still);
                    let _ = until.recv();
                }
                Order::Trim => drop(self.unsynced.insert(backup::log_path(&self.paths))),
                Order::Finish => goes_on = false,
            }
        }
        if self.tried > before || !waiting.is_empty() {
            report(self.advance());
        }
        if !waiting.is_empty() && !self.has_failed {
            spare::documents(&self.paths).for_each(|path| spare::keep(&self.paths, &path));
        }
        goes_on
    }
}

/// Lines by the file in which they belong. Those of one batch are in the order of their files.
fn by_file(lines: &[String]) -> BTreeMap<PathBuf, Vec<String>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    lines.iter().for_each(|line| files.entry(journal::place_of(line)).or_default().push(line.clone()));
    files
}

/// The files that a batch changes, and the folders above them in the home, which may be new.
fn files_of(paths: &FleetPaths, batch: &Batch) -> Vec<PathBuf> {
    let segments = batch.lines.iter().map(|line| journal::place_of(line));
    let changed: BTreeSet<_> =
        batch.changes.iter().map(|change| change.path().clone()).chain(segments).collect();
    changed.iter().flat_map(|path| path.ancestors()).map(|path| paths.home.join(path)).collect()
}

/// Refuses a path that a link takes out of the home. A home that came with a clone may hold any link.
fn check_inside(home: &Path, path: &Path) -> Result<()> {
    let stays = |link: &Path| {
        link.canonicalize().ok().zip(home.canonicalize().ok()).is_some_and(|(to, home)| to.starts_with(home))
    };
    match path.ancestors().take_while(|part| *part != home).find(|part| part.is_symlink() && !stays(part)) {
        None => Ok(()),
        Some(link) => Err(refusal!(
            format!(
                "{} is a link that leads out of the home, and fleet does not write through it",
                link.display()
            ),
            "put a real file or folder in its place; changes wait until then"
        )),
    }
}

/// Makes one change, and returns the file that it leaves.
fn apply(home: &Path, change: &FileChange) -> Result<PathBuf> {
    let path = home.join(change.path());
    check_inside(home, path.parent().unwrap_or(home))?;
    let done = match change {
        FileChange::Write { text, .. } => files::replace(&path, text.as_bytes()),
        FileChange::RemoveDrop { id, .. } if drops::id_of(&path).as_ref() == Some(id) => {
            fs::remove_file(&path)
        }
        FileChange::Remove { .. } if path.symlink_metadata().is_ok() => fs::remove_file(&path),
        FileChange::RemoveDrop { .. } | FileChange::Remove { .. } => Ok(()),
        FileChange::Move { from, .. } if !home.join(from).exists() => Ok(()),
        FileChange::Move { from, .. } => fs::create_dir_all(path.parent().unwrap_or(home))
            .and_then(|()| fs::rename(home.join(from), &path)),
    };
    done.map_err(|error| files::refusal("write", &path, &error)).map(|()| path)
}
