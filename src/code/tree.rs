//! The files of a whole workspace in one version.
//!
//! Each repo lies where the operator has it, so a relative path from one into another leads there whichever checkout
//! is read. A folder is listed only once it is looked into, so a small change costs the same in any repo.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::paths::{self, name, parent};
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::git::changes;
use crate::git::objects::Objects;

/// A larger file is generated or is data.
const LARGEST: usize = 2 << 20;

/// One repo, and the two versions of it that are of interest.
#[derive(Clone)]
pub struct Source {
    pub label: Option<String>,
    /// The operator's checkout.
    pub root: PathBuf,
    /// The checkout that is read.
    pub folder: PathBuf,
    /// A commit's id; none for no files at all.
    pub base: Option<String>,
    pub tip: Tip,
}

#[derive(Clone, PartialEq)]
pub enum Tip {
    /// The same as the base.
    Base,
    Commit(String),
    /// The files as they are now.
    Disk,
}

#[derive(Clone)]
pub enum Entry {
    /// With its tree's id, unless it is only on disk.
    Folder(Option<String>),
    Blob(String),
    Disk,
}

pub type Folder = BTreeMap<String, Entry>;

/// Answers that are kept. Two threads may both work one out.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(&self, key: &Q, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
    {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept().get(key) {
            return known.clone();
        }
        let made = make();
        kept().insert(key.to_owned(), made.clone());
        made
    }
}

/// One repo in a [`Tree`].
#[derive(Clone)]
pub struct Mount {
    label: Option<String>,
    root: String,
    folder: PathBuf,
    objects: Arc<Objects>,
    commit: Option<String>,
    /// How each folder differs from the commit's. None stands for a file that is gone.
    overlay: HashMap<String, BTreeMap<String, Option<Entry>>>,
}

impl Source {
    /// The repo at its base and at its tip, and the paths in it that differ.
    pub(super) fn mount(&self) -> Result<([Mount; 2], Vec<String>)> {
        let before = Mount {
            label: self.label.clone(),
            root: paths::join("", &self.root.to_string_lossy()),
            folder: self.folder.clone(),
            objects: Arc::new(Objects::new(&self.folder)),
            commit: self.base.clone(),
            overlay: HashMap::new(),
        };
        let mut after = before.clone();
        let differing = |base: &str, tip| changes::between(&self.folder, None, base, tip, |_| false);
        let listed = |changes: Vec<crate::domain::ownership::Change>| {
            changes.into_iter().map(|it| it.path.path).collect()
        };
        let changed: Vec<String> = match (&self.base, &self.tip) {
            (_, Tip::Base) => Vec::new(),
            (None, _) => changes::files_in(&self.folder),
            (Some(base), Tip::Disk) => listed(differing(base, None)?),
            (Some(base), Tip::Commit(tip)) => listed(differing(base, Some(tip))?),
        };
        match &self.tip {
            Tip::Commit(tip) => after.commit = Some(tip.clone()),
            Tip::Base | Tip::Disk => changed.iter().for_each(|path| after.take_from_disk(path)),
        }
        Ok(([before, after], changed))
    }
}

impl Mount {
    fn take_from_disk(&mut self, path: &str) {
        let is_there = self.folder.join(path).symlink_metadata().is_ok_and(|found| found.is_file());
        let whole = format!("{}/{path}", self.root);
        let mut put = |path: &str, entry| {
            self.overlay.entry(parent(path).to_owned()).or_default().insert(name(path).to_owned(), entry)
        };
        put(&whole, is_there.then_some(Entry::Disk));
        let mut folder = parent(&whole);
        while is_there && folder.len() > self.root.len() {
            put(folder, Some(Entry::Folder(None)));
            folder = parent(folder);
        }
    }

    fn within<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = path.strip_prefix(&self.root)?;
        rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
    }
}

#[derive(Default)]
pub struct Tree {
    mounts: Vec<Mount>,
    folders: Memo<String, Option<Arc<Folder>>>,
    /// The first failure to list a folder. All that was read is then in doubt.
    fault: OnceLock<Refusal>,
}

impl Tree {
    pub fn new(mounts: Vec<Mount>) -> Self {
        Self { mounts, ..Self::default() }
    }

    pub fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.mounts.iter().map(|mount| mount.root.as_str())
    }

    /// The repo in which a path lies, and the path from its root.
    fn mount_of<'a>(&self, path: &'a str) -> Option<(&Mount, &'a str)> {
        let around = self.mounts.iter().filter_map(|mount| Some((mount, mount.within(path)?)));
        around.min_by_key(|(_, rest)| rest.len())
    }

    pub fn repo_path(&self, path: &str) -> RepoPath {
        let (label, rest) =
            self.mount_of(path).map_or((None, path), |(mount, rest)| (mount.label.as_deref(), rest));
        RepoPath::new(label, rest)
    }

    pub fn locate(&self, path: &RepoPath) -> String {
        let mount = self.mounts.iter().find(|mount| mount.label == path.repo);
        format!("{}/{}", mount.map_or("", |mount| &mount.root), path.path)
    }

    /// `folder` and those above it, up to the root of its repo.
    pub fn upwards<'a>(&self, folder: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let root = self.mount_of(folder).map_or(usize::MAX, |(mount, _)| mount.root.len());
        std::iter::successors(Some(folder), move |folder| (folder.len() > root).then(|| parent(folder)))
    }

    pub fn folder(&self, path: &str) -> Option<Arc<Folder>> {
        self.folders.get(path, || self.list(path).map(Arc::new))
    }

    fn list(&self, path: &str) -> Option<Folder> {
        let (mount, rest) = self.mount_of(path)?;
        let listed = match rest {
            "" => mount.commit.as_ref().map(|commit| mount.objects.top(commit)),
            _ => match self.entry(path)? {
                Entry::Folder(id) => id.map(|id| mount.objects.tree(&id)),
                Entry::Blob(_) | Entry::Disk => return None,
            },
        };
        let listed = listed.transpose().map_err(|fault| self.fault.set(fault)).ok().flatten();
        let mut folder: Folder = (listed.into_iter().flatten())
            .map(|it| (it.name, if it.is_folder { Entry::Folder(Some(it.id)) } else { Entry::Blob(it.id) }))
            .collect();
        for (name, entry) in mount.overlay.get(path).into_iter().flatten() {
            match (entry, folder.get(name)) {
                (Some(Entry::Folder(_)), Some(Entry::Folder(_))) => {}
                (Some(entry), _) => drop(folder.insert(name.clone(), entry.clone())),
                (None, _) => drop(folder.remove(name)),
            }
        }
        Some(folder)
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.folder(parent(path))?.get(name(path)).cloned()
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.folder(parent(path)).is_some_and(|folder| folder.get(name(path)).is_some_and(Entry::is_file))
    }

    /// The path, if there is a file at it.
    pub fn existing(&self, path: String) -> Option<String> {
        self.is_file(&path).then_some(path)
    }

    /// The files in a folder whose names end so.
    pub fn files_in(&self, folder: &str, ending: &str) -> Vec<String> {
        let listed = self.folder(folder).unwrap_or_default();
        let files = listed.iter().filter(|(name, entry)| entry.is_file() && name.ends_with(ending));
        files.map(|(name, _)| format!("{folder}/{name}")).collect()
    }

    /// Every file, but for other people's code.
    pub fn files(&self) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), Vec::from_iter(self.roots().map(str::to_owned)));
        while let Some(folder) = folders.pop() {
            for (name, entry) in self.folder(&folder).unwrap_or_default().iter() {
                let path = [&folder, "/", name].concat();
                if entry.is_file() {
                    files.push(path);
                } else if !paths::is_vendored(name) && self.roots().all(|root| root != path) {
                    folders.push(path);
                }
            }
        }
        files.sort_unstable();
        files
    }

    /// A file's text, or why it cannot be had.
    pub fn text(&self, path: &str) -> Result<String, String> {
        let too_large = || format!("it is larger than {} MB", LARGEST >> 20);
        let bytes = match self.mount_of(path).zip(self.entry(path)) {
            Some(((mount, _), Entry::Blob(id))) => mount.objects.blob(&id).map_err(|fault| fault.message)?,
            Some(((mount, rest), Entry::Disk)) => {
                let file = mount.folder.join(rest);
                if file.metadata().is_ok_and(|found| found.len() > LARGEST as u64) {
                    return Err(too_large());
                }
                std::fs::read(file).map_err(|error| error.to_string())?
            }
            _ => return Err("there is no such file".to_owned()),
        };
        if bytes.len() > LARGEST { Err(too_large()) } else { Ok(text::convert(&bytes).0.into_owned()) }
    }
}

impl Entry {
    pub fn is_file(&self) -> bool {
        !matches!(self, Self::Folder(_))
    }
}
