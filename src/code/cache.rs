//! Outlines by the ids of their blobs, kept between runs. The files can be deleted at any time.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::de::DeserializeOwned;

use super::outline::Outline;
use super::syntax::Language;
use crate::domain::prelude::*;
use crate::os::files;

/// Raise the number when the same text gets another outline.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+2");
const OUTLINES: &str = "outlines";
/// A few files are parsed again sooner than all are written.
const WORTH_WRITING: usize = 16;

type Key = (String, Language);

#[derive(Default)]
pub struct Cache {
    /// None to keep nothing.
    folder: Option<PathBuf>,
    stored: OnceLock<HashMap<Key, Arc<Outline>>>,
    new: Mutex<HashMap<Key, Arc<Outline>>>,
}

impl Cache {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..Self::default() }
    }

    /// What was stored under this name by this version.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = std::fs::read(self.folder.as_ref()?.join(name)).ok()?;
        postcard::from_bytes(bytes.strip_prefix(VERSION.as_bytes())?).ok()
    }

    /// What cannot be stored is worked out again, so a failure is of no account.
    pub fn write(&self, name: &str, value: &impl Serialize) {
        if let Some(folder) = self.folder.as_ref().filter(|folder| files::private_folder(folder).is_ok())
            && let Ok(bytes) = postcard::to_extend(value, Vec::from(VERSION))
        {
            let _ = files::replace(&folder.join(name), &bytes);
        }
    }

    fn new_ones(&self) -> MutexGuard<'_, HashMap<Key, Arc<Outline>>> {
        self.new.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the stored outlines, which pays only before a read of many files.
    pub(super) fn load(&self) {
        self.stored.get_or_init(|| self.read(OUTLINES).unwrap_or_default());
    }

    pub(super) fn known(&self, key: &Key) -> Option<Arc<Outline>> {
        self.stored
            .get()
            .and_then(|stored| stored.get(key))
            .cloned()
            .or_else(|| self.new_ones().get(key).cloned())
    }

    pub(super) fn add(&self, key: Key, outline: &Arc<Outline>) {
        self.new_ones().insert(key, Arc::clone(outline));
    }

    /// Stores the outlines of these blobs, and no others, if enough are new.
    pub(super) fn keep(&self, keys: impl Iterator<Item = Key>) {
        if self.new_ones().len() >= WORTH_WRITING {
            let kept: HashMap<_, _> = keys.filter_map(|key| Some((key.clone(), self.known(&key)?))).collect();
            self.write(OUTLINES, &kept);
        }
    }
}
