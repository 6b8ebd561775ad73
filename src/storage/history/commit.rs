//! Committing the home. Every file must pass [`objection`] before it enters the history.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::build::TreeUpdateBuilder;
use git2::{Commit, Delta, FileMode, Index, IndexAddOption, Repository, Signature, Tree};

use super::{check_quiet, copy, failure, open, pack, recovery, spare, turn};
use crate::domain::{Refusal, refusal, secrets};
use crate::formats::text;
use crate::git::merge::name_some;
use crate::home::change::FileChange;
use crate::home::paths::FleetPaths;
use crate::home::{backup, letter, volume};
use crate::os::files;
use crate::storage::store::Batch;
use crate::storage::{journal, vault};

/// libgit2 gives up on a file that grows or goes as it is read, which one may do at any time.
const RETRIES: usize = 3;

/// Folders that are never committed, whatever becomes of the home's `.gitignore`.
const UNCOMMITTED: [&str; 2] = ["private", "var"];

pub enum Committed {
    /// With what the operator should know: that files were left out, or that the index was made anew.
    Done(Option<Refusal>),
    /// The home lacks something that fleet acknowledged, and must be mended first.
    Lacking,
}

/// Commits whatever has changed in the home, and brings the copy up to date.
///
/// `written` is what fleet has written since the last commit. Each version of a file in it gets a commit. `hold` is
/// dropped as soon as the home's files have been read.
pub fn commit(paths: &FleetPaths, written: &[Batch], hold: impl Sized) -> Result<Committed, Refusal> {
    let _turn = turn(paths);
    if !paths.home.join(".git").exists() {
        return Ok(Committed::Lacking);
    }
    let (repo, failed) = (open(paths)?, |error| failure(paths, &error));
    let rebuilt = mend_index(&repo).map_err(failed)?;
    check_quiet(paths)?;
    let mut staged = Staging::of(paths, &repo, written);
    for _ in 0..RETRIES {
        if staged.as_ref().is_err_and(|error| error.code() != git2::ErrorCode::Locked) {
            staged = Staging::of(paths, &repo, written);
        }
    }
    let mut staged = staged.map_err(failed)?;
    if staged.deletes {
        // It may be the start of the whole home's going.
        files::await_stillness(&paths.home);
    }
    if !paths.home.join(".git/HEAD").exists() || !recovery::plan(paths, written)?.is_empty() {
        return Ok(Committed::Lacking);
    }
    drop(hold);
    check_quiet(paths)?;
    staged.commit(written).and_then(|()| copy::update(&repo, &backup::copy_path(paths))).map_err(failed)?;
    keep_spares(paths, staged.held.keys().chain(&staged.ignored).cloned());
    [repo.path(), &backup::copy_path(paths)].into_iter().for_each(pack::when_due);

    let held: Vec<_> = staged.held.into_values().collect();
    let hint =
        "move a secret, or a file that is not text, to the home's private/ folder; all else is committed";
    let left_out = || refusal!(format!("not committed: {}", name_some(&held)), hint);
    Ok(Committed::Done((!held.is_empty()).then(left_out).or(rebuilt)))
}

fn keep_spares(paths: &FleetPaths, left_out: impl Iterator<Item = PathBuf>) {
    let mut wanted: HashSet<_> = left_out.chain(spare::documents(paths)).collect();
    wanted.insert(vault::PATH.into());
    for file in files::below(&paths.home.join("private")) {
        if file
            .symlink_metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o177 != 0)
        {
            // Its folder already keeps others out.
            let _ = fs::set_permissions(&file, fs::Permissions::from_mode(0o600));
        }
        wanted.extend(file.strip_prefix(&paths.home).map(Path::to_owned));
    }
    // The vault keeps its own spare.
    wanted.iter().filter(|path| *path != Path::new(vault::PATH)).for_each(|path| spare::keep(paths, path));
    spare::retain(paths, &wanted);
}

/// The home's index holds nothing of its own, since every file there is committed as it is.
fn mend_index(repo: &Repository) -> Result<Option<Refusal>, git2::Error> {
    let path = repo.path().join("index");
    let Some(error) = repo.index().err().filter(|error| error.class() == git2::ErrorClass::Index) else {
        return Ok(None);
    };
    let _ = fs::remove_file(&path);
    let mut index = repo.index()?;
    if let Ok(head) = repo.head() {
        index.read_tree(&head.peel_to_tree()?)?;
    }
    index.write()?;
    let message = format!("{} was damaged, and was made anew: {}", path.display(), error.message());
    Ok(Some(refusal!(message, "nothing was lost")))
}

/// Why these bytes may not be committed at `path`. Of a journal, only what it adds to `before` is looked at.
fn objection(path: &Path, bytes: &[u8], before: &[u8], written: &[Batch]) -> Option<String> {
    let name = path.display().to_string();
    if let Some((_, kind)) = secrets::find(&name) {
        return Some(format!("the name of {name} holds {kind}"));
    }
    if journal::is_journal(path) {
        let added = bytes.strip_prefix(before).unwrap_or(bytes);
        return String::from_utf8_lossy(added)
            .lines()
            .any(vault::holds_secret)
            .then(|| format!("{name} holds a secret"));
    }
    let is_fleets = || versions(written).any(|(own, text)| own == path && text.as_bytes() == bytes);
    let is_letter = letter::is_letter(path) || volume::is_volume(path);
    let text = match text::decode(bytes) {
        _ if bytes.len() as u64 > text::MAX_BYTES => {
            return Some(format!("{name} is too large to check for secrets"));
        }
        Ok(text) => text,
        Err(_) if is_letter || is_fleets() => text::convert(bytes).0.replace('\0', " "),
        Err(cause) => return Some(format!("{name} cannot be checked for secrets: {cause}")),
    };
    if let Some((line, kind)) = secrets::find(&text) {
        return Some(format!("{name} line {line} holds {kind}"));
    }
    let has = |mark: &str| text.lines().any(|line| line.starts_with(mark));
    (has("<<<<<<< ") && has(">>>>>>> ") && !is_letter && !is_fleets())
        .then(|| format!("{name} has conflict markers"))
}

/// Each text that fleet gave a file which it may write again.
fn versions(written: &[Batch]) -> impl Iterator<Item = (&Path, &str)> {
    written.iter().flat_map(|batch| &batch.changes).filter_map(|change| match change {
        FileChange::Write { path, text } if !letter::is_letter(path) => Some((path.as_path(), text.as_str())),
        _ => None,
    })
}

fn is_never_committed(path: &Path) -> bool {
    UNCOMMITTED.iter().any(|folder| path.starts_with(folder))
        || path.extension().is_some_and(|end| end == "tmp")
}

/// The next commit, as yet only in memory.
struct Staging<'a> {
    repo: &'a Repository,
    index: Index,
    parent: Option<Commit<'a>>,
    changed: Vec<PathBuf>,
    /// The files that are left out, and why.
    held: BTreeMap<PathBuf, String>,
    /// Files of fleet's own that git is told to ignore.
    ignored: Vec<PathBuf>,
    deletes: bool,
}

impl<'a> Staging<'a> {
    fn of(paths: &FleetPaths, repo: &'a Repository, written: &[Batch]) -> Result<Self, git2::Error> {
        let mut index = repo.index()?;
        index.read(true)?;
        let parent = repo.head().ok().map(|head| head.peel_to_commit()).transpose()?;
        let tree = parent.as_ref().map(Commit::tree).transpose()?;
        let object = |path: &Path, bytes: &[u8]| {
            let before = tree
                .as_ref()
                .filter(|_| journal::is_journal(path))
                .and_then(|tree| blob_at(repo, tree, path));
            objection(path, bytes, before.as_ref().map_or(&[], git2::Blob::content), written)
        };
        let (mut held, mut ignored) = (BTreeMap::new(), Vec::new());
        // Files are looked at before they are stored, so that no secret is even a loose object.
        // To libgit2, 0 means to add the file and 1 to skip it.
        let mut admit = |path: &Path, _: &[u8]| {
            let file = paths.home.join(path);
            let Ok(found) = file.symlink_metadata() else { return 0 };
            if is_never_committed(path) {
                return 1;
            }
            if repo.is_path_ignored(path) == Ok(true)
                && tree.as_ref().is_none_or(|tree| tree.get_path(path).is_err())
            {
                ignored.extend(recovery::is_fleets(path).then(|| path.to_owned()));
                return 1;
            }
            let why = match () {
                () if found.is_symlink() => None,
                () if found.is_dir() => Some(format!("{} is a git repo of its own", path.display())),
                () if found.len() > text::MAX_BYTES && !journal::is_journal(path) => {
                    Some(format!("{} is too large to check for secrets", path.display()))
                }
                () => match fs::read(&file) {
                    Ok(bytes) => object(path, &bytes),
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => return 1,
                    Err(error) => Some(format!("{} cannot be read: {error}", path.display())),
                },
            };
            let Some(why) = why else { return 0 };
            held.insert(path.to_owned(), why);
            1
        };
        index.add_all(["*"], IndexAddOption::FORCE, Some(&mut admit))?;

        // And again as they are staged: one may have changed since, or have been staged by hand.
        let (mut changed, mut deletes) = (Vec::new(), false);
        let diff = repo.diff_tree_to_index(tree.as_ref(), Some(&index), None)?;
        for delta in diff.deltas() {
            let Some(path) = delta.new_file().path() else { continue };
            deletes |= delta.status() == Delta::Deleted && !letter::is_letter(path);
            let why =
                repo.find_blob(delta.new_file().id()).ok().and_then(|blob| object(path, blob.content()));
            if why.is_none() && (delta.status() == Delta::Deleted || !is_never_committed(path)) {
                changed.push(path.to_owned());
                continue;
            }
            held.extend(why.map(|why| (path.to_owned(), why)));
            match index.get_path(path, 0).filter(|_| delta.status() != Delta::Added) {
                // With no size on record, the file is looked at again next time.
                Some(entry) => {
                    index.add(&git2::IndexEntry { id: delta.old_file().id(), file_size: 0, ..entry })?
                }
                None => index.remove_path(path)?,
            }
        }
        Ok(Self { repo, index, parent, changed, held, ignored, deletes })
    }

    fn commit(&mut self, written: &[Batch]) -> Result<(), git2::Error> {
        let last = self.repo.find_tree(self.index.write_tree()?)?;
        // Asked of the index, since libgit2 would read a large folder's tree anew for each file in it.
        let is_staged = |path: &Path, text: &str| {
            let blob = self.index.get_path(path, 0).and_then(|entry| self.repo.find_blob(entry.id).ok());
            blob.is_some_and(|blob| blob.content() == text.as_bytes())
        };
        let passed_over = versions(written).filter(|(path, text)| {
            !is_staged(path, text)
                && !is_never_committed(path)
                && self.repo.is_path_ignored(path) != Ok(true)
                && objection(path, text.as_bytes(), &[], written).is_none()
        });
        let passed_over: Vec<_> = passed_over.collect();
        if self.changed.is_empty() && passed_over.is_empty() && self.parent.is_some() {
            return Ok(());
        }
        self.index.write()?;
        for (path, text) in passed_over {
            let base = self.parent.as_ref().map_or(Ok(last.clone()), Commit::tree)?;
            let blob = self.repo.blob(text.as_bytes())?;
            let tree = TreeUpdateBuilder::new()
                .upsert(path, blob, FileMode::Blob)
                .create_updated(self.repo, &base)?;
            self.changed.push(path.to_owned());
            self.add_commit(&self.repo.find_tree(tree)?, &describe(&[path.to_owned()]))?;
        }
        self.changed.sort();
        self.add_commit(&last, &describe(&self.changed))
    }

    fn add_commit(&mut self, tree: &Tree, subject: &str) -> Result<(), git2::Error> {
        if self.parent.as_ref().is_some_and(|parent| parent.tree_id() == tree.id()) {
            return Ok(());
        }
        let author = Signature::now("fleet", "fleet@localhost")?;
        let subject = if self.parent.is_none() { "Start the home" } else { subject };
        let parents: Vec<_> = self.parent.iter().collect();
        let made = self.repo.commit(Some("HEAD"), &author, &author, subject, tree, &parents)?;
        self.parent = Some(self.repo.find_commit(made)?);
        Ok(())
    }
}

fn blob_at<'a>(repo: &'a Repository, tree: &Tree, path: &Path) -> Option<git2::Blob<'a>> {
    repo.find_blob(tree.get_path(path).ok()?.id()).ok()
}

/// A commit's subject, from the paths in it.
fn describe(changed: &[PathBuf]) -> String {
    let mut names: Vec<String> = changed
        .iter()
        .filter_map(|path| path.iter().next()?.to_str())
        .map(|top| match top {
            "channel" => "mail".to_owned(),
            "state" => "the journal".to_owned(),
            other => other.escape_debug().to_string(),
        })
        .collect();
    names.dedup();
    if (1..=3).contains(&names.len()) {
        format!("Update {}", names.join(", "))
    } else {
        "Update the home".to_owned()
    }
}
