//! The thread that keeps the index fresh. It sleeps until a watched folder changes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Config, Event, EventKind, EventKindMask};
use rusqlite::Connection;

use super::archive::{Archive, Clues};
use super::database::{Database, is_damage};
use super::document::is_document;
use super::scanner::Scanner;
use super::{Hit, Index, Root};
use crate::domain::bus::{MessageId, Thread};
use crate::domain::prelude::Result;
use crate::os::threads;
use crate::os::watch::{Reach, Watches};

/// Changes are gathered until none has come for this long: a save is several, and a checkout thousands.
const GATHER: Duration = Duration::from_millis(50);

/// A large index is slow to remake, so the lull must be as long as that last took. Gathering ends after this.
const LONGEST_GATHER: Duration = Duration::from_secs(1);

/// The documents of some folders, kept fresh until this is dropped.
pub struct Library(Handle);

/// A way to the documents from another thread. All of its methods block.
#[derive(Clone)]
pub struct Handle {
    shelf: Arc<Shelf>,
    wake: Sender<Change>,
}

#[derive(Default)]
struct Shelf {
    index: Mutex<Arc<Index>>,
    database: Database,
    /// Set after the first scan, or once there will be none.
    settled: OnceLock<()>,
    closed: AtomicBool,
}

enum Change {
    Paths(Vec<PathBuf>),
    /// Events were lost, so anything may have changed.
    Unknown,
    /// Somebody is about to read the database, and waits until it has caught up.
    Asked(Urge, Sender<rusqlite::Result<()>>),
}

/// What a reader knows that the watches may not have told.
#[derive(Clone, Copy, PartialEq)]
enum Urge {
    None,
    /// A volume may have been written a moment ago.
    Volumes,
    Damaged,
}

impl Library {
    /// Starts indexing `roots`. `changed` is called, on another thread, after each new index is in place.
    pub fn start(roots: Vec<Root>, database: Database, changed: impl Fn() + Send + 'static) -> Self {
        Self::watching(Reach::CHEAPEST, roots, database, changed)
    }

    pub(super) fn watching(
        reach: Reach,
        roots: Vec<Root>,
        database: Database,
        changed: impl Fn() + Send + 'static,
    ) -> Self {
        let shelf = Arc::new(Shelf { database, ..Shelf::default() });
        let (wake, changes) = mpsc::channel();
        let (mut keeper, sender) = (Keeper { shelf: shelf.clone(), connection: None }, wake.clone());
        let work = move || {
            threads::step_back();
            keeper.run(Scanner::new(roots, watcher(sender), reach), &changes, changed);
        };
        // With no thread to be had, the keeper is dropped, and the index stays empty and not ready.
        drop(thread::Builder::new().name("library".into()).spawn(work));
        Self(Handle { shelf, wake })
    }

    /// The latest index, at once.
    pub fn index(&self) -> Arc<Index> {
        self.0.shelf.index()
    }

    pub fn handle(&self) -> Handle {
        self.0.clone()
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        self.0.shelf.closed.store(true, Ordering::Relaxed);
        let _ = self.0.wake.send(Change::Unknown);
    }
}

/// One with no documents.
impl Default for Handle {
    fn default() -> Self {
        Self {
            shelf: Arc::new(Shelf { settled: OnceLock::from(()), ..Shelf::default() }),
            wake: mpsc::channel().0,
        }
    }
}

impl Handle {
    /// The latest index, once the first scan is done.
    pub fn wait(&self) -> Arc<Index> {
        self.shelf.settled.wait();
        self.shelf.index()
    }

    /// The files and threads that best match the words of `query`, whatever their case, accents and endings.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        self.read(Urge::None, &|archive| archive.search(query, limit))
    }

    /// The filed thread that has the message with this id.
    pub fn thread(&self, id: &MessageId) -> Result<Option<Thread>> {
        let find = |urge| self.read(urge, &|archive| archive.thread(id));
        find(Urge::None)?.map_or_else(|| find(Urge::Volumes), |thread| Ok(Some(thread)))
    }

    /// The latest filed threads.
    pub fn latest(&self, count: usize) -> Result<Vec<Thread>> {
        self.read(Urge::Volumes, &|archive| archive.latest(count))
    }

    /// The filed threads to which `clues` may lead.
    pub fn follow(&self, clues: &Clues) -> Result<Vec<Thread>> {
        self.read(Urge::Volumes, &|archive| archive.follow(clues))
    }

    fn read<T>(&self, urge: Urge, read: &dyn Fn(&Archive) -> rusqlite::Result<T>) -> Result<T> {
        let attempt = |urge| {
            let (reply, caught_up) = mpsc::channel();
            let _ = self.wake.send(Change::Asked(urge, reply));
            caught_up.recv().unwrap_or(Ok(()))?;
            read(&Archive::open(&self.shelf.database)?)
        };
        // It may also have been deleted at this very moment.
        let again = |error| attempt(if is_damage(&error) { Urge::Damaged } else { urge });
        attempt(urge).or_else(again).map_err(|error| self.shelf.database.refusal(error))
    }
}

impl Shelf {
    fn index(&self) -> Arc<Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// The thread's hold on the shelf. However the thread ends, nobody is left waiting.
struct Keeper {
    shelf: Arc<Shelf>,
    /// Set while the database has every document.
    connection: Option<Connection>,
}

impl Keeper {
    fn run(&mut self, mut scanner: Scanner, changes: &Receiver<Change>, changed: impl Fn()) {
        let shelf = self.shelf.clone();
        let (mut stale, mut asked) = (scanner.everything(), None::<Asked>);
        loop {
            let began = Instant::now();
            let differs = !stale.is_empty() && scanner.refresh(&stale, &shelf.closed);
            if shelf.closed.load(Ordering::Relaxed) {
                return;
            }
            // Holding the old index here frees it on this thread, outside the lock.
            let old = shelf.index();
            if differs || !old.is_ready() {
                let new = Arc::new(Index::new(scanner.documents(), old.generation() + 1));
                *shelf.index.lock().unwrap_or_else(PoisonError::into_inner) = new;
                let _ = shelf.settled.set(());
                changed();
            }
            let stored = self.store(&scanner, differs, asked.as_ref().map(|(urge, _)| *urge));
            if let Some((_, reply)) = asked {
                let _ = reply.send(stored);
            }
            let took = if old.is_ready() { began.elapsed() } else { Duration::ZERO };
            drop(old);
            (stale, asked) = gather(changes, &scanner, took.clamp(GATHER, LONGEST_GATHER));
        }
    }

    /// Brings the database up to date. After a failure, the next change or reader tries again.
    fn store(&mut self, scanner: &Scanner, differs: bool, asked: Option<Urge>) -> rusqlite::Result<()> {
        let Shelf { database, closed, .. } = &*self.shelf;
        let is_sound = asked != Some(Urge::Damaged) && database.file.exists();
        let kept = self.connection.take().filter(|_| is_sound);
        if !is_sound {
            database.remove();
        }
        let is_behind = differs || kept.is_none();
        let mut connection = kept.map_or_else(|| database.connect(), Ok)?;
        if is_behind {
            database.update(&mut connection, &scanner.documents(), || closed.load(Ordering::Relaxed))?;
        }
        // The home is committed a little after it changes, and nothing tells of that.
        if asked.is_some() {
            database.add_former(&mut connection)?;
        }
        self.connection = Some(connection);
        Ok(())
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.shelf.settled.set(());
    }
}

type Asked = (Urge, Sender<rusqlite::Result<()>>);

/// Sleeps until something changes, and returns the paths that then did. A reader is not kept waiting for a lull.
fn gather(
    changes: &Receiver<Change>,
    scanner: &Scanner,
    lull: Duration,
) -> (HashSet<PathBuf>, Option<Asked>) {
    let mut stale = HashSet::new();
    let first = changes.recv().ok();
    for change in first.into_iter().chain(threads::until_lull(changes, lull, LONGEST_GATHER)) {
        match change {
            Change::Paths(paths) => stale.extend(paths),
            Change::Unknown => stale.extend(scanner.everything()),
            Change::Asked(urge, reply) => {
                if urge == Urge::Volumes {
                    stale.extend(scanner.shelves());
                }
                return (stale, Some((urge, reply)));
            }
        }
    }
    (stale, None)
}

fn watcher(changes: Sender<Change>) -> Watches {
    let forward = move |event: notify::Result<Event>| {
        let change = match event {
            Ok(event) if !event.need_rescan() => match affected(event) {
                paths if paths.is_empty() => return,
                paths => Change::Paths(paths),
            },
            _ => Change::Unknown,
        };
        let _ = changes.send(change);
    };
    // Not reads, or the scan would wake itself.
    let kinds = EventKindMask::CORE - EventKindMask::MODIFY_META;
    Watches::new(Config::default().with_event_kinds(kinds), forward)
}

/// The paths at or under which `event` may have changed a document.
fn affected(event: Event) -> Vec<PathBuf> {
    let only_files = matches!(
        event.kind,
        EventKind::Create(CreateKind::File)
            | EventKind::Remove(RemoveKind::File)
            | EventKind::Modify(ModifyKind::Data(_))
    );
    let scope = |path: PathBuf| match path {
        rules if rules.ends_with(".gitignore") => rules.parent().map(Path::to_owned),
        path => (!only_files || is_document(&path)).then_some(path),
    };
    event.paths.into_iter().filter_map(scope).collect()
}
