//! Reads the documents under the roots, and watches just the folders that it reads.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;
use std::{fs, path};

use ignore::{DirEntry, Walk, WalkBuilder};
use notify::RecursiveMode;

use super::Root;
use super::document::{Document, is_document, is_volume};
use crate::domain::prelude::*;
use crate::formats::text;
use crate::home::{letter, volume};
use crate::os::watch::{Reach, Watches};

/// A larger file is data or a log, not a document.
const MAX_FILE: u64 = 2 << 20;
/// The most text that is held, and the most folders that are read, of each root. Fleet may be started
/// in a folder of any size, and watches are shared with the user's other programs.
const MAX_TEXT: u64 = 256 << 20;
const MAX_FOLDERS: usize = 20_000;
/// The folders of the home that hold secrets, and what can be rebuilt.
const HOME_SKIPS: [&str; 2] = ["private", "var"];

pub struct Scanner {
    trees: Vec<Tree>,
    watcher: Watches,
    /// The nearest folders above roots that do not exist, watched for their coming.
    lookouts: HashSet<PathBuf>,
}

/// What is known of one root.
struct Tree {
    root: Root,
    reach: Reach,
    /// Folders under it that are not its own to read.
    skips: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, File>,
}

struct File {
    len: u64,
    modified: Option<SystemTime>,
    document: Arc<Document>,
}

impl File {
    fn held(&self) -> u64 {
        self.document.text.len() as u64
    }
}

impl Scanner {
    pub fn new(mut roots: Vec<Root>, watcher: Watches, reach: Reach) -> Self {
        let mut seen = HashSet::new();
        roots.retain_mut(|root| {
            root.path = resolved(&root.path);
            seen.insert(root.path.clone())
        });
        let tree = |root: Root| {
            let mut skips: Vec<_> = seen.iter().filter(|other| **other != root.path).cloned().collect();
            skips.extend(HOME_SKIPS.iter().filter(|_| root.label == "home").map(|name| root.path.join(name)));
            Tree { root, reach, skips, folders: BTreeSet::new(), files: BTreeMap::new() }
        };
        Self { trees: roots.into_iter().map(tree).collect(), watcher, lookouts: HashSet::new() }
    }

    /// The paths under which all documents are.
    pub fn everything(&self) -> HashSet<PathBuf> {
        self.trees.iter().map(|tree| tree.root.path.clone()).collect()
    }

    /// The folders in which volumes of mail lie.
    pub fn shelves(&self) -> Vec<PathBuf> {
        let home = self.trees.iter().filter(|tree| tree.root.label == "home");
        home.flat_map(|tree| [letter::ARCHIVE, volume::TEAM].map(|folder| tree.root.path.join(folder)))
            .collect()
    }

    pub fn documents(&self) -> Vec<Arc<Document>> {
        self.trees.iter().flat_map(|tree| tree.files.values()).map(|file| file.document.clone()).collect()
    }

    /// Reads again what is at or under the `stale` paths, until `stop`; says whether any document differs.
    pub fn refresh(&mut self, stale: &HashSet<PathBuf>, stop: &AtomicBool) -> bool {
        let scope = Arc::new(Scope::new(stale));
        // All are unwatched before any is watched: a folder that moved keeps its watch under its old name.
        for tree in &mut self.trees {
            for folder in tree.folders.extract_if(.., |folder| scope.covers(folder)) {
                if tree.reach == Reach::Folder {
                    self.watcher.remove(&folder);
                }
            }
        }
        self.post_lookouts();
        let mut differs = false;
        for tree in self.trees.iter_mut().filter(|tree| scope.touches(&tree.root.path)) {
            differs |= tree.refresh(&scope, &mut self.watcher, stop);
        }
        differs
    }

    fn post_lookouts(&mut self) {
        let nearest = |trees: &[Tree]| -> HashSet<PathBuf> {
            let missing = trees.iter().map(|tree| &tree.root.path).filter(|root| !root.is_dir());
            // A second watch of a tree's top would take the place of the first.
            let is_watched = |folder: &Path| {
                trees.iter().any(|tree| tree.reach == Reach::Tree && folder.starts_with(&tree.root.path))
            };
            missing
                .filter_map(|root| root.ancestors().find(|above| above.is_dir()))
                .filter(|above| !is_watched(above))
                .map(Path::to_owned)
                .collect()
        };
        // A folder on the way may appear before the watch above it is in place.
        loop {
            let wanted = nearest(&self.trees);
            for old in self.lookouts.difference(&wanted) {
                if !self.trees.iter().any(|tree| tree.folders.contains(old)) {
                    self.watcher.remove(old);
                }
            }
            for folder in &wanted {
                _ = self.watcher.add(folder, RecursiveMode::NonRecursive);
            }
            self.lookouts = wanted;
            if nearest(&self.trees) == self.lookouts {
                return;
            }
        }
    }
}

impl Tree {
    fn refresh(&mut self, scope: &Arc<Scope>, watcher: &mut Watches, stop: &AtomicBool) -> bool {
        let mut old: BTreeMap<_, _> = self.files.extract_if(.., |path, _| scope.covers(path)).collect();
        let mut held: u64 = self.files.values().map(File::held).sum();
        let mut differs = false;
        for entry in self.walk(scope).flatten().take_while(|_| !stop.load(Ordering::Relaxed)) {
            let path = entry.path();
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                if self.folders.len() >= MAX_FOLDERS && !self.folders.contains(path) {
                    break;
                }
                // The walk reads a folder after yielding it, so no file slips between the two.
                match (self.folders.insert(path.to_owned()), self.reach) {
                    (true, Reach::Folder) => _ = watcher.add(path, RecursiveMode::NonRecursive),
                    (true, Reach::Tree) if entry.depth() == 0 => {
                        _ = watcher.add(path, RecursiveMode::Recursive)
                    }
                    _ => {}
                }
            } else if held < MAX_TEXT && scope.covers(path) {
                let before = old.remove(path);
                let now = self.read(&entry, before.as_ref(), scope.stale.contains(path));
                let identity = |file: &File| Arc::as_ptr(&file.document);
                differs |= before.as_ref().map(identity) != now.as_ref().map(identity);
                held += now.as_ref().map_or(0, File::held);
                self.files.extend(now.map(|file| (path.to_owned(), file)));
            }
        }
        differs || !old.is_empty()
    }

    /// Starts from the root however little is stale, so that each `.gitignore` on the way applies.
    fn walk(&self, scope: &Arc<Scope>) -> Walk {
        let (scope, skips) = (scope.clone(), self.skips.clone());
        let wanted = move |entry: &DirEntry| {
            let path = entry.path();
            // Links are neither, and so cannot lead out of the root.
            let fits =
                entry.file_type().is_some_and(|kind| kind.is_dir() || (kind.is_file() && is_document(path)));
            fits && entry.file_name() != ".git"
                && scope.touches(path)
                && !skips.iter().any(|skip| skip == path)
        };
        WalkBuilder::new(&self.root.path)
            .standard_filters(false)
            .git_ignore(true)
            .git_exclude(true)
            .require_git(false)
            .filter_entry(wanted)
            .build()
    }

    /// The file at `entry`, with the document that it had `before` if that is unchanged.
    fn read(&self, entry: &DirEntry, before: Option<&File>, was_written: bool) -> Option<File> {
        let metadata = entry.metadata().ok()?;
        let (len, modified) = (metadata.len(), metadata.modified().ok());
        let file = |document| Some(File { len, modified, document });
        // Two writes within one tick of the clock leave the same stamp, so an event outranks it.
        if let Some(same) = before.filter(|file| !was_written && (file.len, file.modified) == (len, modified))
        {
            return file(same.document.clone());
        }
        let relative = entry.path().strip_prefix(&self.root.path).ok()?.to_str()?;
        let path =
            format!("{}{}{relative}", self.root.label, if self.root.label.is_empty() { "" } else { ":" });
        if relative.contains(char::is_control)
            || len > if is_volume(&path) { text::MAX_BYTES } else { MAX_FILE }
        {
            return None;
        }
        if is_volume(&path) {
            return file(Arc::new(Document::volume(&path, (len, modified))));
        }
        let bytes = fs::read(entry.path()).ok()?;
        // One stray Latin-1 byte should not hide a document.
        let text = Some(text::convert(&bytes).0.replace("\r\n", "\n")).filter(|text| !text.contains('\0'))?;
        if let Some(same) = before.filter(|file| *file.document.text == text) {
            return file(same.document.clone());
        }
        file(Arc::new(Document::new(&path, &text)))
    }
}

/// What one refresh looks at.
struct Scope {
    stale: HashSet<PathBuf>,
    /// The stale paths and the folders that lead to them.
    way: HashSet<PathBuf>,
}

impl Scope {
    fn new(stale: &HashSet<PathBuf>) -> Self {
        Self {
            stale: stale.clone(),
            way: stale.iter().flat_map(|path| path.ancestors()).map(Path::to_owned).collect(),
        }
    }

    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.stale.contains(above))
    }

    fn touches(&self, path: &Path) -> bool {
        self.way.contains(path) || self.covers(path)
    }
}

/// `path` as the system will report it: absolute, and through no link as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let through = |above: &Path| {
        let mut real = above.canonicalize().ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.clone())
}
