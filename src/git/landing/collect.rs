//! Fixing what an agent hands in: one commit in each repo where it has work. Blocks.

use super::LandingRepo;
use crate::domain::CommitId;
use crate::domain::merge::Part;
use crate::domain::prelude::*;
use crate::git::merge::step::Terms;
use crate::git::merge::{self, name_some, scan, work};
use crate::git::{self, changes, submodules};

type Env = BTreeMap<String, String>;

/// A worktree that is fit to be handed in.
struct Tree<'a> {
    repo: &'a LandingRepo,
    top: &'a Path,
    branch: String,
    into: String,
    is_clean: bool,
}

/// The parts, and a title for them. Nothing is committed unless every worktree is fit.
pub fn collect(repos: &[LandingRepo], message: Option<&str>, env: &Env) -> Result<(Vec<Part>, String)> {
    let folders = repos.iter().filter_map(|repo| Some((repo, repo.checkout.as_ref()?)));
    let folders = folders.filter(|(repo, folder)| repo.label.is_none() || folder.exists());
    let trees = folders.map(|(repo, folder)| inspect(repo, folder, message.is_some()));
    let (mut parts, mut title) = (Vec::new(), None);
    for Tree { repo, top, branch, into, is_clean } in trees.collect::<Result<Vec<_>, _>>()? {
        let draft = message
            .filter(|_| !is_clean)
            .map(|message| commit(top, message, repo.settings.timeout.0, env))
            .transpose()?
            .flatten();
        let (is_loose, target) = (draft.is_some(), repo.tip(&into)?);
        let commit = draft.map_or_else(|| changes::commit(top, "HEAD"), Ok)?;
        let commits = work::commits_beyond(top, &target, &commit)?;
        if !commits.is_empty() {
            title.get_or_insert_with(|| work::subject(top, &commit));
            let (repo, base) = (repo.label.clone(), changes::merge_base(top, &commit, &[target])?);
            let (prints, new_files) =
                (git::blame::prints(top, &commits, &base, &commit), work::new_files(top, &base, &commit)?);
            let mut part =
                Part { prints, repo, branch, commit, base, into, commits, is_loose, ..Part::default() };
            part.list_new_files(new_files);
            parts.push(part);
        }
    }
    Ok((parts, title.unwrap_or_else(|| "Nothing to merge".to_owned())))
}

/// Commits what is loose. If that would raise an alarm, the branch is left alone, and the commit is returned.
fn commit(top: &Path, message: &str, limit: Duration, env: &Env) -> Result<Option<CommitId>> {
    let draft = work::draft(top, message)?;
    if !scan::alarms(top, std::slice::from_ref(&draft))?.is_empty() {
        return Ok(Some(draft));
    }
    let terms = Terms {
        limit: Some(limit),
        env: Some(env),
        runs_hooks: work::has_safe_hooks(top),
        ..Terms::default()
    };
    work::commit_all(&terms, top, message)?;
    // Changes inside a submodule, for one, are not committed from outside it.
    check_clean(top, "commit these where they belong, or undo them").map(|()| None)
}

fn inspect<'a>(repo: &'a LandingRepo, folder: &'a Path, may_commit: bool) -> Result<Tree<'a>> {
    if !folder.exists() {
        let hint = "its commits are safe on its branch; `fleet agent restart` makes the worktree again";
        refuse!(format!("the worktree {} is gone", folder.display()), hint);
    }
    let (top, into) = (work::top_of(folder, &repo.root)?, repo.target.clone()?);
    repo.tip(&into)?;
    if let Some(operation) = git::operation_under_way(top) {
        let message = format!("a {operation} is under way in {}", top.display());
        refuse!(message, "finish or abort it, and call wrap_up again");
    }
    let branch = merge::checked_out(top).filter(|branch| *branch != into).ok_or_else(|| {
        refusal!(
            format!("{} is not on a branch of its own", top.display()),
            "put the work on one with `git switch -c NAME`, and call wrap_up again"
        )
    })?;
    // One that is out of date would be committed as a step back. If it cannot be updated, the queue says so.
    let _ = submodules::catch_up(top, &repo.root);
    let clean =
        check_clean(top, "commit or remove them; or give wrap_up a `message`, and it commits them all");
    let is_clean = clean.is_ok();
    clean.or_else(|refusal| if may_commit { Ok(()) } else { Err(refusal) })?;
    Ok(Tree { repo, top, branch, into, is_clean })
}

fn check_clean(top: &Path, hint: &str) -> Result<()> {
    match work::uncommitted(top)?.as_slice() {
        [] => Ok(()),
        paths => Err(refusal!(
            format!(
                "changed or untracked files are not committed: {} (in {})",
                name_some(paths),
                top.display()
            ),
            hint
        )),
    }
}
