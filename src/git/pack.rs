//! Carrying commits from one repo to another as files, where neither can reach the other.

use std::fs::File;
use std::io::{Seek, Write};
use std::process::Stdio;

use super::advance::fast_forward;
use super::merge::contains;
use super::{BARE, run, run_with_input};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::os::{files, lock};

/// The commit that a pack leads to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tip {
    pub commit: CommitId,
    /// Where the sender's history is cut off, if it is a shallow clone.
    pub shallow: Vec<CommitId>,
}

/// Refuses anything but a full object id, which no git command takes for an option.
pub fn check_id(id: &str) -> Result<()> {
    if matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(());
    }
    Err(refusal!("a commit's id is malformed", "run the same version of fleet on both machines"))
}

/// All that `rev` needs, less what is reachable from those of `have` that this repo knows. The pack is a file
/// with no name, on the disk of `scratch`.
pub fn make(repo: &Path, rev: &str, have: &[CommitId], scratch: &Path) -> Result<(Tip, File)> {
    have.iter().try_for_each(|id| check_id(id))?;
    let commit = CommitId::new(run(
        repo,
        ["rev-parse", "--verify", "--end-of-options", &format!("{rev}^{{commit}}")],
    )?);
    let asked: String = have.iter().map(|id| format!("{id}\n")).collect();
    let known = run_with_input(repo, ["cat-file", "--batch-check=%(objectname)"], asked.as_bytes())?;
    let known = String::from_utf8_lossy(&known);
    let left_out: String =
        known.lines().filter(|id| check_id(id).is_ok()).map(|id| format!("^{id}\n")).collect();
    let args = ["pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"];
    let unwritten = |error| files::refusal("write in", scratch, &error);
    let (mut wanted, pack) = (spool(scratch)?, spool(scratch)?);
    write!(wanted, "{commit}\n{left_out}").map_err(unwritten)?;
    between(repo, &args, wanted, pack.try_clone().map_err(unwritten)?.into())?;
    let shallow = std::fs::read_to_string(repo.join(run(repo, ["rev-parse", "--git-path", "shallow"])?));
    Ok((Tip { commit, shallow: shallow.unwrap_or_default().lines().map(CommitId::new).collect() }, pack))
}

/// An empty file with no name.
pub fn spool(scratch: &Path) -> Result<File> {
    tempfile::tempfile_in(scratch).map_err(|error| files::refusal("write in", scratch, &error))
}

/// Runs git on the whole of `input`.
fn between(repo: &Path, args: &[&str], mut input: File, output: Stdio) -> Result<()> {
    let ran =
        input.rewind().and_then(|()| super::command(repo).args(args).stdin(input).stdout(output).output());
    let ran = ran.map_err(|error| refusal!("cannot run git: {error}", "install git"))?;
    if ran.status.success() {
        Ok(())
    } else {
        Err(super::refusal(repo, String::from_utf8_lossy(&ran.stderr).trim()))
    }
}

/// Adds a pack to a repo. `options` go before git's command.
fn unpack(repo: &Path, options: &[&str], pack: File) -> Result<()> {
    between(repo, &[options, &["index-pack", "--stdin", "--fix-thin"]].concat(), pack, Stdio::null())
}

/// Each submodule of `commit` that `repo` has checked out, however deep, with the commit that is recorded for it.
pub fn modules(repo: &Path, commit: &str) -> Result<Vec<(PathBuf, CommitId)>> {
    let mut found = Vec::new();
    for (path, inner) in gitlinks(repo, commit)? {
        let folder = repo.join(path);
        if folder.join(".git").exists() {
            let hint = format!("run `git submodule update --recursive` in {}", repo.display());
            super::changes::commit(&folder, &inner)
                .map_err(|_| refusal!(format!("the submodule {} lacks {inner}", folder.display()), hint))?;
            found.extend(modules(&folder, &inner)?);
            found.push((folder, inner));
        }
    }
    Ok(found)
}

fn gitlinks(repo: &Path, commit: &str) -> Result<Vec<(String, CommitId)>> {
    if !repo.join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let link = |entry: &str| {
        let (id, path) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
        Some((path.to_owned(), CommitId::new(id)))
    };
    Ok(run(repo, ["ls-tree", "-r", "-z", "-d", commit])?.split('\0').filter_map(link).collect())
}

/// Checks out each submodule of `tree` for which `stores` has a store under the name of its commit.
pub fn check_out_modules(tree: &Path, stores: &Path) -> Result<()> {
    for (path, commit) in gitlinks(tree, "HEAD")? {
        let (store, folder) = (stores.join(&commit), tree.join(path));
        if store.is_dir() && folder.is_dir() {
            run(
                &store,
                [BARE, "worktree", "add", "--quiet", "--detach", &folder.to_string_lossy(), &commit],
            )?;
            check_out_modules(&folder, stores)?;
        }
    }
    Ok(())
}

/// The commits that a store was given whole, the latest first.
pub fn stored(store: &Path) -> Vec<CommitId> {
    let listed = store.is_dir().then(|| {
        run(store, [BARE, "for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/bases"])
    });
    listed.and_then(Result::ok).unwrap_or_default().lines().map(CommitId::new).collect()
}

/// Adds a pack to a store: a bare repo of fleet's own, which is made if need be.
pub fn store(store: &Path, tip: &Tip, pack: File) -> Result<()> {
    tip.shallow.iter().chain([&tip.commit]).try_for_each(|id| check_id(id))?;
    files::private_folder(store)?;
    let _turn = lock::turn(store);
    let format = if tip.commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
    run(store, ["init", "--quiet", "--bare", format])?;
    unpack(store, &[BARE], pack)?;
    if !tip.shallow.is_empty() {
        let path = store.join("shallow");
        files::append_lines(&path, (tip.shallow.join("\n") + "\n").as_bytes())
            .map_err(|error| files::refusal("write", &path, &error))?;
    }
    run(store, [BARE, "update-ref", &format!("refs/bases/{}", tip.commit), &tip.commit]).map(drop)
}

/// Adds a pack to a user's repo, and points the ref `mark` at its tip, and `branch` too where that loses nothing.
/// A branch that is checked out is moved only in a worktree under `own`.
pub fn receive(
    repo: &Path,
    tip: &Tip,
    pack: File,
    mark: &str,
    branch: Option<&str>,
    own: &Path,
) -> Result<()> {
    check_id(&tip.commit)?;
    let at = |name: &str| run(repo, ["rev-parse", "--verify", "--quiet", name]).ok();
    let (last, commit) = (at(mark), &*tip.commit);
    if last.as_deref() != Some(commit) {
        unpack(repo, &[], pack)?;
        // A worktree that is being made has a HEAD that git cannot read yet.
        run(repo, ["rev-list", "--single-worktree", "--quiet", "--objects", commit, "--not", "--all"])?;
        run(repo, ["update-ref", mark, commit])?;
    }
    let Some(branch) = branch else { return Ok(()) };
    let name = format!("refs/heads/{branch}");
    let checkout = run(repo, ["for-each-ref", "--format=%(worktreepath)", &name])?;
    let is_own = own.canonicalize().is_ok_and(|own| Path::new(&checkout).starts_with(own));
    let moved = match at(&name) {
        Some(now) if contains(repo, &now, commit) => return Ok(()),
        Some(now) if Some(&now) != last.as_ref() && !contains(repo, commit, &now) => {
            Err("it has other commits".to_owned())
        }
        _ if is_own => {
            run(checkout.as_ref(), fast_forward(branch, commit)).map_err(|refusal| refusal.message)
        }
        _ => run(repo, ["branch", "--force", "--", branch, commit]).map_err(|refusal| refusal.message),
    };
    moved.map(drop).map_err(|cause| {
        refusal!("the branch {branch} was left as it is: {cause}", "the commits are at {mark}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checked_out_branch_moves_to_a_packs_tip_though_its_merges_are_set_to_squash() {
        let folder = tempfile::tempdir().unwrap();
        let repo = folder.path();
        let git = |line: &str| run(repo, line.split(' ')).unwrap();
        git("init -q -b task");
        git("config user.name Operator");
        git("config user.email operator@example.com");
        git("config branch.task.mergeOptions --squash");
        git("commit -q --allow-empty --no-gpg-sign --no-verify -m One");
        git("commit -q --allow-empty --no-gpg-sign --no-verify -m Two");
        let (tip, pack) = make(repo, "HEAD", &[], repo).unwrap();
        git("reset -q --hard HEAD~");
        receive(repo, &tip, pack, "refs/fleet/runs/one", Some("task"), repo).unwrap();
        assert_eq!(git("log --format=%s task"), "Two\nOne");
    }
}
