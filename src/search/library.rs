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

use super::document::is_document;
use super::scanner::Scanner;
use super::{Index, Root};
use crate::os::threads;
use crate::os::watch::{Reach, Watches};

/// Changes are gathered until none has come for this long: a save is several, and a checkout thousands.
const GATHER: Duration = Duration::from_millis(50);

/// A large index is slow to remake, so the lull must be as long as that last took. Gathering ends after this.
const LONGEST_GATHER: Duration = Duration::from_secs(1);

/// The documents of some folders, kept fresh until this is dropped.
pub struct Library {
    shelf: Arc<Shelf>,
    wake: Sender<Change>,
}

/// A way to the index from another thread.
#[derive(Clone)]
pub struct Handle(Arc<Shelf>);

#[derive(Default)]
struct Shelf {
    index: Mutex<Arc<Index>>,
    /// Set after the first scan, or once there will be none.
    settled: OnceLock<()>,
    closed: AtomicBool,
}

enum Change {
    Paths(Vec<PathBuf>),
    /// Events were lost, so anything may have changed.
    Unknown,
}

impl Library {
    /// Starts indexing `roots`. `changed` is called, on another thread, after each new index is in place.
    pub fn start(roots: Vec<Root>, changed: impl Fn() + Send + 'static) -> Self {
        Self::watching(Reach::CHEAPEST, roots, changed)
    }

    pub(super) fn watching(reach: Reach, roots: Vec<Root>, changed: impl Fn() + Send + 'static) -> Self {
        let shelf = Arc::<Shelf>::default();
        let (wake, changes) = mpsc::channel();
        let (keeper, sender) = (Keeper(shelf.clone()), wake.clone());
        let work = move || {
            threads::step_back();
            keeper.run(Scanner::new(roots, watcher(sender), reach), &changes, changed);
        };
        // With no thread to be had, the keeper is dropped, and the index stays empty and not ready.
        drop(thread::Builder::new().name("library".into()).spawn(work));
        Self { shelf, wake }
    }

    /// The latest index, at once.
    pub fn index(&self) -> Arc<Index> {
        self.shelf.index()
    }

    pub fn handle(&self) -> Handle {
        Handle(self.shelf.clone())
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        self.shelf.closed.store(true, Ordering::Relaxed);
        let _ = self.wake.send(Change::Unknown);
    }
}

impl Handle {
    /// The latest index, once the first scan is done.
    pub fn wait(&self) -> Arc<Index> {
        self.0.settled.wait();
        self.0.index()
    }
}

impl Shelf {
    fn index(&self) -> Arc<Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// The thread's hold on the shelf. However the thread ends, nobody is left waiting.
struct Keeper(Arc<Shelf>);

impl Keeper {
    fn run(&self, mut scanner: Scanner, changes: &Receiver<Change>, changed: impl Fn()) {
        let shelf = &self.0;
        let mut stale = scanner.everything();
        loop {
            let began = Instant::now();
            let differs = scanner.refresh(&stale, &shelf.closed);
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
            let took = if old.is_ready() { began.elapsed() } else { Duration::ZERO };
            drop(old);
            stale = gather(changes, &scanner, took.clamp(GATHER, LONGEST_GATHER));
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.0.settled.set(());
    }
}

/// Sleeps until something changes, and returns the paths that then did.
fn gather(changes: &Receiver<Change>, scanner: &Scanner, lull: Duration) -> HashSet<PathBuf> {
    let mut stale = HashSet::new();
    let first = changes.recv().ok();
    for change in first.into_iter().chain(threads::until_lull(changes, lull, LONGEST_GATHER)) {
        match change {
            Change::Paths(paths) => stale.extend(paths),
            Change::Unknown => stale.extend(scanner.everything()),
        }
    }
    stale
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
