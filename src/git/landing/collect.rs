//! Fixing what an agent hands in: one commit in each repo where it has work. Blocks.

use super::LandingRepo;
use crate::domain::CommitId;
use crate::domain::merge::{Basis, Part};
use crate::domain::prelude::*;
use crate::git::merge::step::Terms;
use crate::git::merge::{self, borrowed, dropped, name_some, scan, work};
use crate::git::{self, changes, submodules};
use crate::os::sandbox::Sandbox;

type Env = BTreeMap<String, String>;

/// A worktree that is fit to be handed in.
struct Tree<'a> {
    repo: &'a LandingRepo,
    top: &'a Path,
    branch: String,
    is_clean: bool,
}

/// What is handed in.
#[derive(Default)]
pub struct Work {
    pub parts: Vec<Part>,
    pub built_on: Vec<Basis>,
    title: Option<String>,
}

impl Work {
    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or("Nothing to merge")
    }

    /// Adds what `commit` has that is of the agent with this stem, and that the repo's target lacks.
    pub fn add(
        &mut self,
        repo: &LandingRepo,
        own: &Prefix,
        branch: String,
        commit: CommitId,
        is_loose: bool,
    ) -> Result<()> {
        let (root, into) = (git::checkout_of(&repo.root).unwrap_or(&repo.root), repo.target.clone()?);
        let target = repo.tip(&into)?;
        let borrowed = borrowed::within(root, &commit, &target, own)?;
        let others: Vec<_> =
            borrowed.iter().map(|basis| basis.commit.clone()).chain([target.clone()]).collect();
        let commits = dropped::beyond(root, &commit, &others)?;
        if !commits.is_empty() {
            let base = borrowed::base(root, &commit, &[target], own)?;
            let only_joins =
                !borrowed.is_empty() && git::run(root, ["diff", "--quiet", &base, &commit, "--"]).is_ok();
            if !only_joins {
                self.title.get_or_insert_with(|| work::subject(root, &commit));
                let (prints, new_files) = (
                    git::blame::prints(root, &commits, &base, &commit),
                    work::new_files(root, &base, &commit)?,
                );
                let mut part = Part {
                    changes: work::changes(root, &base, &commit)?,
                    prints,
                    repo: repo.label.clone(),
                    branch,
                    commit,
                    base,
                    into,
                    commits,
                    is_loose,
                    ..Part::default()
                };
                part.list_new_files(new_files);
                self.parts.push(part);
            }
        }
        self.built_on.extend(borrowed.into_iter().map(|basis| Basis { repo: repo.label.clone(), ..basis }));
        Ok(())
    }
}

/// The work of the agent with this stem. Nothing is committed unless every worktree is fit.
pub fn collect(repos: &[LandingRepo], own: &Prefix, message: Option<&str>, env: &Env) -> Result<Work> {
    let mut work = Work::default();
    for Tree { repo, top, branch, is_clean } in inspect_all(repos, message.is_some())? {
        let draft = match message {
            Some(message) if !is_clean => commit(top, message, repo.settings.timeout.0, env)?,
            _ => None,
        };
        let is_loose = draft.is_some();
        work.add(repo, own, branch, draft.map_or_else(|| changes::commit(top, "HEAD"), Ok)?, is_loose)?;
    }
    Ok(work)
}

/// Commits what is loose in each worktree, unless that would raise an alarm. Returns the commits.
pub fn commit_loose(repos: &[LandingRepo], message: &str, env: &Env) -> Result<Vec<CommitId>> {
    let mut made = Vec::new();
    for Tree { repo, top, .. } in inspect_all(repos, true)?.into_iter().filter(|tree| !tree.is_clean) {
        if let Some(draft) = commit(top, message, repo.settings.timeout.0, env)? {
            let alarms = scan::alarms(top, &[draft])?;
            refuse!(
                format!("your changes were not committed: {}", name_some(&alarms)),
                "remove that, or have git ignore the file"
            );
        }
        made.push(changes::commit(top, "HEAD")?);
    }
    Ok(made)
}

fn inspect_all(repos: &[LandingRepo], may_commit: bool) -> Result<Vec<Tree<'_>>> {
    let folders = repos.iter().filter_map(|repo| Some((repo, repo.checkout.as_ref()?)));
    let folders = folders.filter(|(repo, folder)| repo.label.is_none() || folder.exists());
    folders.map(|(repo, folder)| inspect(repo, folder, may_commit)).collect()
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
    let operation = git::operation_under_way(top);
    match operation {
        Some("merge") if may_commit => work::check_mended(top)?,
        Some("merge") => refuse!(
            format!("a merge is under way in {}", top.display()),
            "mend its conflicts, and give wrap_up a `message`, with which it finishes the merge"
        ),
        Some(operation) => refuse!(
            format!("a {operation} is under way in {}", top.display()),
            "finish or abort it, and try again"
        ),
        None => {}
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
    let is_clean = clean.is_ok() && operation.is_none();
    if !may_commit {
        clean?;
    }
    if let Some(sandbox) = Sandbox::around(top) {
        sandbox.check_branch(&branch)?;
    }
    Ok(Tree { repo, top, branch, is_clean })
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
