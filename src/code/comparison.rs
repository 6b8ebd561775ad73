//! Two versions of a workspace, and which file of the one became which of the other.

use std::collections::HashSet;

use super::cache::Cache;
use super::paths;
use super::reader::Reader;
use super::tree::{Source, Tree};
use crate::domain::architecture::is_source;
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;

/// Past this many pairs of a deleted and an added file, only those of one name are compared.
const MOST_PAIRS: usize = 250_000;

pub struct Comparison {
    pub before: Reader,
    pub after: Reader,
    pub files: Vec<ChangedFile>,
}

/// A file that was added, deleted, edited or moved.
pub struct ChangedFile {
    pub before: Option<RepoPath>,
    pub after: Option<RepoPath>,
}

impl Comparison {
    pub fn of(sources: &[Source], cache: &Arc<Cache>) -> Result<Self> {
        let (mut mounts, mut changed) = ([Vec::new(), Vec::new()], Vec::new());
        for source in sources {
            let (pair, paths) = source.mount()?;
            mounts.iter_mut().zip(pair).for_each(|(mounts, mount)| mounts.push(mount));
            let own = paths.iter().filter(|path| !paths::parent(path).split('/').any(paths::is_vendored));
            changed.extend(own.map(|path| RepoPath::new(source.label.as_deref(), path)));
        }
        changed.dedup();
        let [before, after] = mounts.map(|mounts| Reader::new(Tree::new(mounts), Arc::clone(cache)));
        let side = |reader: &Reader, path: &RepoPath| {
            reader.tree.is_file(&reader.tree.locate(path)).then(|| path.clone())
        };
        let files =
            changed.iter().map(|path| ChangedFile { before: side(&before, path), after: side(&after, path) });
        let mut comparison = Self { files: files.collect(), before, after };
        comparison.pair_moves();
        comparison.files.retain(|file| file.before.is_some() || file.after.is_some());
        Ok(comparison)
    }

    /// Joins each deleted source file with the added one that is most like it, if half of their lines are the same.
    fn pair_moves(&mut self) {
        let lone = |is_old: bool| -> Vec<(usize, &RepoPath)> {
            let sides = self
                .files
                .iter()
                .map(|it| if is_old { (&it.before, &it.after) } else { (&it.after, &it.before) });
            let lone = sides
                .enumerate()
                .filter_map(|(place, (own, other))| Some((place, own.as_ref().filter(|_| other.is_none())?)));
            lone.filter(|(_, path)| is_source(&path.path) || path.path.ends_with(".csproj")).collect()
        };
        let (gone, new) = (lone(true), lone(false));
        if gone.is_empty() || new.is_empty() {
            return;
        }
        let lines = |reader: &Reader, files: &[(usize, &RepoPath)]| -> Vec<HashSet<String>> {
            let texts = files.iter().map(|(_, path)| reader.text(path).unwrap_or_default());
            // A lone bracket says nothing of a file.
            texts
                .map(|text| {
                    text.lines().map(str::trim).filter(|line| line.len() > 2).map(str::to_owned).collect()
                })
                .collect()
        };
        let (old_lines, new_lines) = (lines(&self.before, &gone), lines(&self.after, &new));
        let mut pairs = Vec::new();
        for ((from, old_path), old) in gone.iter().zip(&old_lines) {
            for ((to, new_path), lines) in new.iter().zip(&new_lines) {
                let is_namesake = paths::name(&old_path.path) == paths::name(&new_path.path);
                if is_namesake || gone.len() * new.len() <= MOST_PAIRS {
                    let shared = 200 * old.intersection(lines).count();
                    let percent =
                        shared.checked_div(old.len() + lines.len()).unwrap_or(100 * usize::from(is_namesake));
                    if percent >= 50 {
                        pairs.push((percent, is_namesake, *from, *to));
                    }
                }
            }
        }
        pairs.sort_unstable_by(|a, b| b.cmp(a));
        for (_, _, from, to) in pairs {
            if self.files[to].before.is_none() {
                self.files[to].before = self.files[from].before.take();
            }
        }
    }
}
