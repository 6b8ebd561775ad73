//! The two-way links between a repo and its worktrees, after the repo has been moved or copied.
//!
//! `git worktree repair` would not do: in a copy it takes over the original's worktrees, and it skips submodules.

use std::fs;
use std::path::Component;

use crate::domain::prelude::*;
use crate::os::{files, process};

/// `path` with each `..` folded, without asking the disk.
pub fn folded(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut folded, part| {
        if part == Component::ParentDir {
            folded.pop();
        } else {
            folded.push(part);
        }
        folded
    })
}

/// The worktree that a folder of `.git/worktrees` is the record of.
pub fn tree_of(record: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(record.join("gitdir")).ok()?;
    folded(&record.join(link.trim_end())).parent().map(Path::to_owned)
}

/// Where a worktree or a submodule says that its record is.
fn record_of(tree: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(tree.join(".git")).ok()?;
    Some(folded(&tree.join(link.strip_prefix("gitdir: ")?.trim_end())))
}

fn link(tree: &Path, record: &Path) -> Result<()> {
    files::store(&tree.join(".git"), format!("gitdir: {}\n", record.display()).as_bytes())
}

/// Points worktrees back at the repo whose git folder is now `common`, and returns them.
///
/// `is_ours` is asked about each, with where it takes its record to be.
pub fn mend(common: &Path, is_ours: impl Fn(&Path, &Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut mended = Vec::new();
    for record in files::children(&common.join("worktrees")) {
        let Some(tree) = tree_of(&record) else { continue };
        // A copy of the project may have taken the old path.
        let is_astray = |old: &PathBuf| old.canonicalize().ok() != record.canonicalize().ok();
        if let Some(old) = record_of(&tree)
            .filter(is_astray)
            .filter(|old| old.file_name() == record.file_name() && is_ours(&tree, old))
        {
            mend_submodules(&tree, &old, &record)?;
            link(&tree, &record)?;
            mended.push(tree);
        }
    }
    Ok(mended)
}

fn mend_submodules(tree: &Path, old: &Path, new: &Path) -> Result<()> {
    for (_, path) in super::submodules::declared(tree) {
        let inner = tree.join(path);
        if let Some(record) = record_of(&inner).and_then(|was| Some(new.join(was.strip_prefix(old).ok()?))) {
            let config = record.join("config");
            let args = [Path::new("config"), "--file".as_ref(), &config, "core.worktree".as_ref(), &inner];
            super::run(Path::new("/"), args)?;
            link(&inner, &record)?;
        }
        mend_submodules(&inner, old, new)?;
    }
    Ok(())
}

/// Sets aside the records that came with a copy of a repo: those of worktrees which are `another_fleets`, and which
/// do not lead back here. Git would otherwise keep their branches for them.
pub fn disown(common: &Path, another_fleets: impl Fn(&Path) -> bool) -> Result<()> {
    for record in files::children(&common.join("worktrees")) {
        let leads_here = |tree: &Path| {
            record_of(tree).and_then(|back| back.canonicalize().ok()) == record.canonicalize().ok()
        };
        if tree_of(&record).is_some_and(|tree| !leads_here(&tree) && another_fleets(&tree)) {
            let shelf = common.join("fleet/copied-worktrees");
            let aside = shelf.join(format!("{:016x}", process::random()));
            let moved = fs::create_dir_all(&shelf).and_then(|()| fs::rename(&record, aside));
            moved.map_err(|error| files::refusal("move", &record, &error))?;
        }
    }
    Ok(())
}
