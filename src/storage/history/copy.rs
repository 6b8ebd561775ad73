//! The copy of the home's history in the state folder. Its head is the last commit that fleet made or accepted.

use std::fs;

use git2::Repository;
use git2::build::CheckoutBuilder;

use super::{spare, turn};
use crate::domain::prelude::*;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::os::files;

/// Each history gets a branch of its own in the copy, so that a reset or a fresh home overwrites no earlier one.
pub fn update(repo: &Repository, path: &Path) -> Result<(), git2::Error> {
    let copy = Repository::open_bare(path).or_else(|_| Repository::init_bare(path))?;
    let head = repo.head()?.peel_to_commit()?.id();
    let saved = copy.head().ok().and_then(|saved| saved.target());
    if saved == Some(head) {
        return Ok(());
    }
    let mut walk = repo.revwalk()?;
    walk.push(head)?;
    match saved {
        Some(saved) if repo.graph_descendant_of(head, saved).unwrap_or(false) => walk.hide(saved)?,
        _ => copy.set_head(&format!("refs/heads/home-{}", jiff::Timestamp::now().as_millisecond()))?,
    }
    let (from, to) = (repo.odb()?, copy.odb()?);
    let transfer =
        |id: git2::Oid| from.read(id).and_then(|object| to.write(object.kind(), object.data())).map(drop);
    for id in walk {
        let commit = repo.find_commit(id?)?;
        copy_tree(repo, commit.tree_id(), &to, &transfer)?;
        transfer(commit.id())?;
    }
    let branch = copy.find_reference("HEAD")?.symbolic_target_bytes().map(<[u8]>::to_vec).unwrap_or_default();
    copy.reference(&String::from_utf8_lossy(&branch), head, true, "copy").map(drop)
}

/// Copies a tree after all that it holds, so that a tree in the copy is always whole.
fn copy_tree(
    repo: &Repository,
    id: git2::Oid,
    to: &git2::Odb,
    transfer: &impl Fn(git2::Oid) -> Result<(), git2::Error>,
) -> Result<(), git2::Error> {
    for entry in repo.find_tree(id)?.iter().filter(|entry| !to.exists(entry.id())) {
        match entry.kind() {
            Some(git2::ObjectType::Tree) => copy_tree(repo, entry.id(), to, transfer)?,
            Some(git2::ObjectType::Blob) => transfer(entry.id())?,
            _ => {}
        }
    }
    transfer(id)
}

pub fn open(paths: &FleetPaths) -> Option<Repository> {
    Repository::open_bare(backup::copy_path(paths)).ok().filter(|copy| copy.head().is_ok())
}

/// Whether the home's repo is gone and the copy could bring it back.
pub fn can_restore(paths: &FleetPaths) -> bool {
    !paths.home.join(".git").exists() && open(paths).is_some()
}

/// Whether the copy has a history that the home has not.
pub fn is_only_in_copy(paths: &FleetPaths) -> bool {
    let (Some(copy), home) = (open(paths), Repository::open(&paths.home).ok()) else { return false };
    let head = home.as_ref().and_then(|home| home.head().ok()?.target());
    let is_in_home = |tip: git2::Oid| {
        home.as_ref()
            .zip(head)
            .is_some_and(|(home, head)| head == tip || home.graph_descendant_of(head, tip) == Ok(true))
    };
    let Ok(branches) = copy.references() else { return true };
    !branches.flatten().filter_map(|branch| branch.target()).all(is_in_home)
}

/// Brings back a home that is gone, as of its last commit and with its spare files. A file that is there stays.
///
/// The repo comes last, so that a restore which is cut short is done again.
pub fn restore(paths: &FleetPaths) -> Result<()> {
    paths.check_in_place()?;
    let _turn = turn(paths);
    if !can_restore(paths) {
        return Ok(());
    }
    files::private_folder(&paths.home)?;
    spare::put_back(paths)?;
    let partial = paths.home.join("var/restoring");
    let failed = |cause: &dyn std::fmt::Display| {
        refusal!(
            format!("cannot restore {}: {cause}", paths.home.display()),
            format!("its history is the git repo {}; clone that by hand", backup::copy_path(paths).display())
        )
    };
    let _ = fs::remove_dir_all(&partial);
    clone(paths, &partial).map_err(|error| failed(&error.message()))?;
    let mut made = files::below(&partial);
    made.retain(|file| !file.starts_with(partial.join(".git")));
    for file in made.into_iter().chain([partial.join(".git")]) {
        let place = paths.home.join(file.strip_prefix(&partial).unwrap_or(&file));
        if place.symlink_metadata().is_err() {
            let moved = fs::create_dir_all(place.parent().unwrap_or(&paths.home))
                .and_then(|()| fs::rename(file, place));
            moved.map_err(|error| failed(&error))?;
        }
    }
    let _ = fs::remove_dir_all(partial);
    Ok(())
}

fn clone(paths: &FleetPaths, to: &Path) -> Result<(), git2::Error> {
    let mut exactly = CheckoutBuilder::new();
    exactly.disable_filters(true);
    let repo = git2::build::RepoBuilder::new()
        .with_checkout(exactly)
        .clone(&backup::copy_path(paths).to_string_lossy(), to)?;
    repo.remote_delete("origin")?;
    git2::Branch::wrap(repo.head()?).rename("main", false).map(drop)
}
