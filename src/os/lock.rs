//! The lock that proves a fleet alive. The keeper and the server share it, so it outlasts either.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Takes the lock, unless it is held.
pub fn take(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Waits for a turn among those who call this with the same folder. Where folders cannot be locked, goes ahead.
pub fn turn(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
