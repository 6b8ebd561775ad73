//! The runs of git that outlive a server. The next one lets them end before it looks at a repo, or it would do a
//! step again that is just being done, and take git's refusal for a fault.
//!
//! A server shares a lock with its runs of git by giving them the empty file as their input.

use std::fs::{File, TryLockError};
use std::process::Stdio;
use std::sync::OnceLock;
use std::thread::{self, ThreadId};
use std::time::Instant;

use crate::domain::prelude::*;

/// One that takes longer is held up by a hook or a remote, and all other work would wait with it.
const PATIENCE: Duration = Duration::from_secs(10);

/// How often the lock is tried.
const GLANCE: Duration = Duration::from_millis(20);

/// The lock's path, and the server's loop, which must never wait. Unset in any other process.
static SERVER: OnceLock<(PathBuf, ThreadId)> = OnceLock::new();

/// Set once the wait is over.
static LOCK: OnceLock<Option<File>> = OnceLock::new();

/// Called by a server, from its loop's thread, as it starts.
pub fn watch_for(state: &Path) {
    let _ = SERVER.set((state.join("git.lock"), thread::current().id()));
}

/// Blocks until the last server's runs have ended. Returns the input for a run that has nothing to read.
pub(super) fn outlast() -> Stdio {
    let worker = SERVER.get().filter(|(_, main)| *main != thread::current().id());
    let lock = worker.and_then(|(path, _)| LOCK.get_or_init(|| take(path)).as_ref()?.try_clone().ok());
    lock.map_or_else(Stdio::null, Stdio::from)
}

fn take(path: &Path) -> Option<File> {
    let file = File::options().read(true).append(true).create(true).open(path).ok()?;
    let (began, is_held) = (Instant::now(), || matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
    if is_held() {
        tracing::info!(target: "server", "waiting for a git that the last server left");
        while is_held() && began.elapsed() < PATIENCE {
            thread::sleep(GLANCE);
        }
    }
    // Shared, so that it can be had beside a run that never ends.
    file.try_lock_shared().ok().map(|()| file)
}
