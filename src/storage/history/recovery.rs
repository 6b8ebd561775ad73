//! Finding what fleet acknowledged and the home no longer has, after a reset, a pull or a deletion by hand.
//!
//! What was acknowledged is the head of the copy, the spare files, and what has been written since.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use git2::{Index, Oid, Repository, Tree, TreeWalkMode, TreeWalkResult};

use super::{copy, spare};
use crate::domain::text::counted;
use crate::domain::{Refusal, refusal, secrets};
use crate::git::merge::name_some;
use crate::home::change::FileChange;
use crate::home::letter::{self, Letters};
use crate::home::paths::FleetPaths;
use crate::home::{backup, goals, issues, volume};
use crate::storage::journal;
use crate::storage::store::Batch;
use crate::storage::vault::{self, Vault};

/// Whether fleet writes files there. The rest of the home is the operator's, to reset as they like.
pub fn is_fleets(path: &Path) -> bool {
    ["channel", "state", "tasks", issues::FOLDER, goals::FOLDER, goals::LOOPS]
        .iter()
        .any(|own| path.starts_with(own))
}

/// What would make the home whole.
#[derive(Default)]
pub struct Recovery {
    pub changes: Vec<FileChange>,
    /// What those put back, for the operator.
    lost: Vec<String>,
    /// A journal held a secret when it was committed.
    has_leaked: bool,
}

impl Recovery {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// What to tell the operator once it has been carried out, under the id of each failure.
    pub fn alerts(&self, paths: &FleetPaths) -> Vec<(&'static str, Refusal)> {
        let put_back = refusal!(
            format!("the home had lost {}, which fleet has put back", name_some(&self.lost)),
            "git or a deletion by hand took them; nothing is lost, and your other changes there stand"
        );
        let leaked = refusal!(
            format!("the history of {} holds a secret in its journal", paths.home.display()),
            "no later commit holds it; replace the secret if that history has ever been shared"
        );
        let all = [(!self.lost.is_empty(), "put-back", put_back), (self.has_leaked, "leaked", leaked)];
        all.into_iter().filter(|(applies, ..)| *applies).map(|(_, id, alert)| (id, alert)).collect()
    }

    fn write(&mut self, path: &Path, text: String) {
        self.changes.push(FileChange::Write { path: path.to_owned(), text });
    }
}

/// Where the acknowledged text of a file is.
enum Source<'a> {
    Commit(Oid),
    Spare,
    Written(&'a str),
}

struct Acknowledged<'a> {
    paths: &'a FleetPaths,
    copy: Option<Repository>,
    files: BTreeMap<PathBuf, Source<'a>>,
    /// The lines of the journal since the last commit, by their files.
    lines: BTreeMap<PathBuf, Vec<&'a str>>,
}

impl<'a> Acknowledged<'a> {
    fn of(paths: &'a FleetPaths, written: &'a [Batch]) -> Self {
        let (copy, mut files) = (copy::open(paths), BTreeMap::new());
        if let Some(tree) = copy.as_ref().and_then(|copy| copy.head().ok()?.peel_to_tree().ok()) {
            let _ = tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
                if entry.filemode() & 0o170_000 == 0o100_000 {
                    let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
                    files.insert(path.into(), Source::Commit(entry.id()));
                }
                TreeWalkResult::Ok
            });
        }
        files.extend(spare::list(paths).into_iter().map(|path| (path, Source::Spare)));
        for change in written.iter().flat_map(|batch| &batch.changes) {
            match change {
                FileChange::Write { path, text } => drop(files.insert(path.clone(), Source::Written(text))),
                FileChange::Move { from, to } => {
                    // A spare is known by its path, and the next commit makes another.
                    let moved = files.remove(from).filter(|source| !matches!(source, Source::Spare));
                    files.extend(moved.map(|source| (to.clone(), source)));
                }
                FileChange::Remove { path } | FileChange::RemoveDrop { path, .. } => drop(files.remove(path)),
            }
        }
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for line in written.iter().flat_map(|batch| &batch.lines) {
            lines.entry(journal::place_of(line)).or_default().push(line.as_str());
        }
        Self { paths, copy, files, lines }
    }

    fn text(&self, path: &Path) -> Option<String> {
        match self.files.get(path)? {
            Source::Commit(id) => {
                Some(String::from_utf8_lossy(self.copy.as_ref()?.find_blob(*id).ok()?.content()).into())
            }
            Source::Spare => read(&backup::spare_folder(self.paths).join(path)),
            Source::Written(text) => Some((*text).to_owned()),
        }
    }

    /// Whether a file is as it was committed, going by what git noted of it then. This reads none of it.
    fn is_untouched(&self, path: &Path, index: Option<&Index>) -> bool {
        let entry = index.and_then(|index| index.get_path(path, 0));
        let Some((entry, found)) = entry.zip(self.paths.home.join(path).metadata().ok()) else {
            return false;
        };
        let noted = (
            u64::from(entry.file_size),
            i64::from(entry.mtime.seconds()),
            i64::from(entry.mtime.nanoseconds()),
        );
        matches!(self.files.get(path), Some(Source::Commit(id)) if *id == entry.id)
            && noted == (found.len(), found.mtime(), found.mtime_nsec())
    }

    fn head(&self) -> Option<Oid> {
        self.copy.as_ref()?.head().ok()?.target()
    }

    /// The latest commit of fleet's that the home's history still has.
    fn last_shared(&self, home: &Repository) -> Option<Tree<'_>> {
        let (copy, mut history) = (self.copy.as_ref()?, home.revwalk().ok()?);
        history.push_head().ok()?;
        let ours = |id: &Oid| {
            self.head().is_some_and(|head| head == *id || copy.graph_descendant_of(head, *id) == Ok(true))
        };
        copy.find_commit(history.flatten().find(ours)?).ok()?.tree().ok()
    }
}

fn read(file: &Path) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Compares the home with what fleet acknowledged. `written` is what it has written since the last commit.
pub fn plan(paths: &FleetPaths, written: &[Batch]) -> Result<Recovery, Refusal> {
    let (known, mut plan) = (Acknowledged::of(paths, written), Recovery::default());
    let home = Repository::open(&paths.home).ok();
    mend_journals(&known, home.as_ref().and_then(|home| home.index().ok()).as_ref(), &mut plan)?;
    let head = home.as_ref().and_then(|home| home.head().ok()?.target());
    if !plan.lost.is_empty() || head != known.head() {
        mend_documents(&known, home.as_ref(), &mut plan);
    }
    mend_letters(&known, &mut plan);
    mend_volumes(&known, &mut plan);
    // With no settings there would be no test and no budget.
    let settings = Path::new("fleet.yaml");
    if let Some(text) = known.text(settings).filter(|_| paths.home.join(settings).symlink_metadata().is_err())
    {
        plan.write(settings, text);
        plan.lost.push("fleet.yaml".to_owned());
    }
    Ok(plan)
}

/// Gives each file of the journal the lines that it has lost, and takes secrets out of new ones.
fn mend_journals(known: &Acknowledged, index: Option<&Index>, plan: &mut Recovery) -> Result<(), Refusal> {
    let (paths, vault, mut lost) = (known.paths, Vault::open(known.paths), 0);
    let named =
        known.files.keys().filter(|path| journal::is_journal(path)).chain(known.lines.keys()).cloned();
    // An earlier version committed journals unchecked, and kept no spares.
    let is_checked = backup::spare_folder(paths).join("fleet.yaml").exists();
    for path in named.chain(journal::all(&paths.home)).collect::<std::collections::BTreeSet<_>>() {
        let late = known.lines.get(&path).map_or(&[][..], Vec::as_slice);
        // The writer puts the marker back with the next line.
        if path == Path::new(journal::MARKER)
            || (late.is_empty() && is_checked && known.is_untouched(&path, index))
        {
            continue;
        }
        let (committed, found) =
            (known.text(&path).unwrap_or_default(), read(&paths.home.join(&path)).unwrap_or_default());
        let late: Vec<String> = late.iter().map(|line| vault.seal(line)).collect::<Result<_, _>>()?;
        let is_whole = |added: &str| {
            let lines: HashSet<&str> = added.lines().collect();
            late.iter().all(|line| lines.contains(line.as_str()) || committed.contains(line))
                && !lines.iter().any(|line| journal::is_conflict_marker(line) || vault::holds_secret(line))
        };
        let has_leaked = !is_checked
            && committed.lines().any(vault::holds_secret)
            && found.lines().any(vault::holds_secret);
        plan.has_leaked |= has_leaked;
        if found.strip_prefix(&committed).is_some_and(is_whole) && !has_leaked {
            continue;
        }
        let sealed = |text: &str| text.lines().map(|line| vault.seal(line)).collect::<Result<Vec<_>, _>>();
        let (text, added) = journal::union(&[sealed(&committed)?, late].concat(), &sealed(&found)?);
        lost += added;
        if text.trim_end() != found.trim_end() {
            journal::check_format(paths)?;
            plan.write(&path, text);
        }
    }
    plan.lost.extend((lost > 0).then(|| format!("{} of the journal", counted(lost, "line"))));
    Ok(())
}

/// Puts back each memory, issue, goal and task that git has taken back to where it was before fleet's commits.
fn mend_documents(known: &Acknowledged, home: Option<&Repository>, plan: &mut Recovery) {
    let base = home.and_then(|home| known.last_shared(home));
    let is_document = |path: &&PathBuf| {
        is_fleets(path) && !journal::is_journal(path) && !letter::is_letter(path) && !volume::is_volume(path)
    };
    // A file that was dropped there goes as it becomes mail.
    let is_drop = |path: &Path| [letter::INBOX, letter::OUTBOX].iter().any(|folder| path.starts_with(folder));
    for path in known.files.keys().filter(is_document).filter(|path| !is_drop(path)) {
        let before = base.as_ref().zip(known.copy.as_ref()).and_then(|(tree, copy)| {
            Some(
                String::from_utf8_lossy(copy.find_blob(tree.get_path(path).ok()?.id()).ok()?.content())
                    .into_owned(),
            )
        });
        let (found, text) = (read(&known.paths.home.join(path)), known.text(path));
        if let Some(text) = text.filter(|text| found == before && before.as_ref() != Some(text)) {
            plan.write(path, text);
            plan.lost.push(path.display().to_string());
        }
    }
}

/// Puts back each message. One that was held back, and then deleted, returns without its secret.
fn mend_letters(known: &Acknowledged, plan: &mut Recovery) {
    let present = Letters::list(&known.paths.home);
    let letters = known.files.iter().filter(|(path, _)| letter::is_letter(path));
    let with_ids = letters.filter_map(|(path, source)| Some((letter::id_in(path)?, (path, source))));
    let gone: BTreeMap<_, _> = with_ids.filter(|(id, _)| id.is_fleets() && !present.has(id)).collect();
    let (before, is_by_hand) = (plan.changes.len(), plan.lost.is_empty());
    for (path, source) in gone.into_values() {
        match known.text(path) {
            Some(text) if is_by_hand && matches!(source, Source::Spare) => {
                plan.write(path, secrets::redact(&text, "[a secret was removed here]"));
            }
            Some(text) => plan.write(path, text),
            None => {}
        }
    }
    let count = plan.changes.len() - before;
    plan.lost.extend((count > 0).then(|| counted(count, "message")));
}

fn mend_volumes(known: &Acknowledged, plan: &mut Recovery) {
    let volumes = known.files.keys().filter(|path| volume::is_volume(path) && is_fleets(path));
    for path in volumes.filter(|path| !known.paths.home.join(path).exists()) {
        if let Some(text) = known.text(path) {
            plan.write(path, text);
            plan.lost.push(path.display().to_string());
        }
    }
}
