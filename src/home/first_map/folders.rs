//! Owners from the structure of a project's folders.

use super::{Draft, is_plain, name_like};
use crate::domain::ownership::Pattern;
use crate::domain::prelude::*;

/// Folders that only hold a project's parts.
const CONTAINERS: [&str; 13] = [
    "src", "source", "lib", "libs", "app", "apps", "packages", "crates", "services", "modules", "cmd",
    "internal", "pkg",
];

/// Folders that need no owner, even where git does not ignore them.
const PASSED_OVER: [&str; 14] = [
    "test",
    "tests",
    "__tests__",
    "spec",
    "testdata",
    "node_modules",
    "vendor",
    "target",
    "dist",
    "build",
    "out",
    "venv",
    "__pycache__",
    "resources",
];

/// The most parts that one folder is divided into.
const MOST_PARTS: usize = 40;

/// Enough for `src/main/java/com/example/shop`.
const DEEPEST: usize = 8;

pub(super) fn draft(root: &Path) -> Draft {
    let mut draft = Draft::default();
    let top = subfolders(root);
    for folder in top.iter().take(MOST_PARTS).flat_map(|folder| parts(folder)) {
        let below = folder.strip_prefix(root).unwrap_or(&folder);
        let pattern = format!("{}/**", escaped(&below.to_string_lossy()));
        if let Some(owner) = name_like(&crate_in(&folder).unwrap_or_else(|| name_of(&folder)), &draft)
            .filter(|_| pattern.parse::<Pattern>().is_ok())
        {
            draft.give(&owner, pattern);
        }
    }
    if top.len() > MOST_PARTS {
        draft.notes.push(format!("{} more folders are left shared.", top.len() - MOST_PARTS));
    }
    draft
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name of the crate whose `src` this is.
fn crate_in(folder: &Path) -> Option<String> {
    let manifest = folder.ends_with("src").then(|| folder.with_file_name("Cargo.toml"))?;
    let manifest: toml::Table = crate::formats::text::read(&manifest).ok()??.parse().ok()?;
    manifest.get("package")?.get("name")?.as_str().map(str::to_owned)
}

/// The parts of a folder that only holds parts, or else the folder itself.
fn parts(folder: &Path) -> Vec<PathBuf> {
    if !CONTAINERS.contains(&name_of(folder).to_lowercase().as_str()) {
        return vec![folder.to_owned()];
    }
    // A lone package is divided in its turn, at the first level that branches.
    let below = |level: &Vec<PathBuf>| (level.len() == 1).then(|| subfolders(&level[0]));
    let mut levels = std::iter::successors(Some(subfolders(folder)), below).take(DEEPEST).peekable();
    let lone = levels.peek().filter(|first| first.len() == 1).cloned();
    let branched = levels.find(|level| (2..=MOST_PARTS).contains(&level.len()));
    let parts = branched.or(lone).unwrap_or_else(|| vec![folder.to_owned()]);
    // A Python package has modules of its own beside its parts.
    let above = parts[0].ancestors().skip(1).take_while(|above| above.starts_with(folder));
    let package = above.filter(|above| above.join("__init__.py").exists()).last().map(Path::to_owned);
    package.into_iter().chain(parts).collect()
}

/// Those that are not hidden, ignored by git or passed over, by name.
pub(super) fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).max_depth(Some(1)).sort_by_file_name(Ord::cmp).build();
    let folders = walk
        .flatten()
        .filter(|entry| entry.depth() == 1 && entry.file_type().is_some_and(|kind| kind.is_dir()));
    let is_wanted = |path: &PathBuf| !PASSED_OVER.contains(&name_of(path).to_lowercase().as_str());
    folders.map(ignore::DirEntry::into_path).filter(is_wanted).collect()
}

/// A pattern for exactly this path, or as nearly as a pattern can say it.
pub(super) fn escaped(path: &str) -> String {
    let mut pattern = String::new();
    for c in path.chars() {
        match c {
            '*' | '?' | '[' | ']' | '{' | '}' | ',' | '\\' => pattern.extend(['\\', c]),
            // A colon would name a repo, and the others mean something at a pattern's start.
            ':' => pattern.push('?'),
            '!' | '#' | ' ' if pattern.is_empty() => pattern.extend(['/', c]),
            _ if is_plain(c) => pattern.push(c),
            _ if pattern.ends_with('*') && !pattern.ends_with("\\*") => {}
            _ => pattern.push('*'),
        }
    }
    pattern
}
