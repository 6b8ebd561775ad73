//! The home's own git repo, and the copy of it in the state folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::{IndexAddOption, Repository, RepositoryInitOptions, Signature};

use super::site::Site;
use crate::domain::{Refusal, secrets};
use crate::os::{files, lock};

/// libgit2 gives up on a file that grows or goes as it is read, which one may do at any time.
const RETRIES: usize = 3;

/// Folders that are never committed, whatever becomes of the home's `.gitignore`.
const UNCOMMITTED: [&str; 2] = ["private", "var"];

fn refusal(site: &Site, error: &git2::Error) -> Refusal {
    let hint = match error.code() {
        git2::ErrorCode::Locked => "if no git is running there, remove the .lock file in its .git folder",
        _ => "the files themselves are safe; run `git status` there to see what is wrong",
    };
    Refusal::new(format!("cannot commit the home {}: {}", site.home.display(), error.message()), hint)
}

/// Held while the repo is made, restored or committed, so that none of those meets another half done.
fn turn(site: &Site) -> Option<fs::File> {
    lock::turn(&site.state)
}

/// Makes the home's repo if there is none.
pub fn ensure(site: &Site) -> Result<(), Refusal> {
    let _turn = turn(site);
    open(site).map(drop)
}

fn open(site: &Site) -> Result<Repository, Refusal> {
    let opened = if site.home.join(".git").exists() {
        Repository::open(&site.home)
    } else {
        Repository::init_opts(
            &site.home,
            RepositoryInitOptions::new().initial_head("main").external_template(false),
        )
    };
    opened.map_err(|error| refusal(site, &error))
}

/// Commits whatever has changed in the home, and brings the copy up to date.
///
/// A file that holds a secret is left out, and a damaged index is made anew. What is returned says so.
pub fn commit(site: &Site) -> Result<Option<Refusal>, Refusal> {
    let _turn = turn(site);
    let (repo, mut held_back) = (open(site)?, Vec::new());
    let rebuilt = mend_index(&repo).map_err(|error| refusal(site, &error))?;
    let mut committed = commit_changes(&repo, &mut held_back);
    for _ in 0..RETRIES {
        if committed.as_ref().is_err_and(|error| error.code() != git2::ErrorCode::Locked) {
            held_back.clear();
            committed = commit_changes(&repo, &mut held_back);
        }
    }
    committed.and_then(|()| copy(&repo, &copy_path(site))).map_err(|error| refusal(site, &error))?;
    for file in fs::read_dir(site.home.join("private")).into_iter().flatten().flatten() {
        if file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o177 != 0) {
            // Its folder already keeps others out.
            let _ = fs::set_permissions(file.path(), fs::Permissions::from_mode(0o600));
        }
    }
    let hint = "move the secret to the home's private/ folder, and leave a pointer; all else is committed";
    let secrets = || Refusal::new(format!("not committed: {}", held_back.join("; ")), hint);
    Ok((!held_back.is_empty()).then(secrets).or(rebuilt))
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
    Ok(Some(Refusal::new(message, "nothing was lost")))
}

/// Removes the lock files of a commit that was cut short.
pub fn unlock(site: &Site) {
    let repos = [site.home.join(".git"), copy_path(site)];
    let folders = repos.into_iter().flat_map(|repo| [repo.join("refs/heads"), repo]);
    let locks = folders.flat_map(|folder| files::children(&folder));
    locks
        .filter(|file| file.extension().is_some_and(|end| end == "lock"))
        .for_each(|lock| drop(fs::remove_file(lock)));
}

/// Where a file of the home holds a secret, if it does. The journal holds nobody's text, and must never be held up.
fn secret_in(home: &Path, path: &Path) -> Option<String> {
    let text = (!path.starts_with("state")).then(|| super::text::read(&home.join(path)).ok()?)??;
    secrets::find(&text).map(|(line, kind)| format!("{} line {line} holds {kind}", path.display()))
}

fn commit_changes(repo: &Repository, held_back: &mut Vec<String>) -> Result<(), git2::Error> {
    let mut index = repo.index()?;
    let mut changed: Vec<PathBuf> = Vec::new();
    let mut admit = |path: &Path, _: &[u8]| {
        let skip = UNCOMMITTED.iter().any(|folder| path.starts_with(folder))
            || path.extension().is_some_and(|extension| extension == "tmp");
        let secret = repo.workdir().filter(|_| !skip).and_then(|home| secret_in(home, path));
        let skip = skip || secret.is_some();
        held_back.extend(secret);
        changed.extend((!skip).then(|| path.to_owned()));
        i32::from(skip)
    };
    index.add_all(["*"], IndexAddOption::DEFAULT, Some(&mut admit))?;
    let tree = repo.find_tree(index.write_tree()?)?;
    let parent = repo.head().ok().map(|head| head.peel_to_commit()).transpose()?;
    if parent.as_ref().is_some_and(|parent| parent.tree_id() == tree.id()) {
        return Ok(());
    }
    index.write()?;
    let author = Signature::now("fleet", "fleet@localhost")?;
    let subject = if parent.is_none() { "Start the home".to_owned() } else { describe(&changed) };
    repo.commit(Some("HEAD"), &author, &author, &subject, &tree, &parent.iter().collect::<Vec<_>>()).map(drop)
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

pub fn copy_path(site: &Site) -> PathBuf {
    site.state.join("home.git")
}

/// Each history gets a branch of its own in the copy, so that a home made afresh overwrites no earlier one.
fn copy(repo: &Repository, path: &Path) -> Result<(), git2::Error> {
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

/// Whether the home is gone and its copy could bring it back.
pub fn can_restore(site: &Site) -> bool {
    !site.has_home() && Repository::open_bare(copy_path(site)).is_ok_and(|copy| copy.head().is_ok())
}

/// Brings back a home that is gone, as of its last commit.
pub fn restore(site: &Site) -> Result<(), Refusal> {
    let _turn = turn(site);
    let restored = Repository::clone(&copy_path(site).to_string_lossy(), &site.home).and_then(|repo| {
        repo.remote_delete("origin")?;
        git2::Branch::wrap(repo.head()?).rename("main", false).map(drop)
    });
    restored.map_err(|error| {
        Refusal::new(
            format!("cannot restore {}: {}", site.home.display(), error.message()),
            format!("its history is the git repo {}; clone that by hand", copy_path(site).display()),
        )
    })
}
