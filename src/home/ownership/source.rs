//! Which version of a repo's `ownership.yaml` counts: its target's, whatever the operator has checked out.

use crate::domain::ownership::FILE;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::git::{self, merge};
use crate::home::workspace::Repo;

pub struct Source {
    /// None if the repo has no map of its own.
    pub text: Option<String>,
    /// The target, if this is its committed map, and the file in the checkout is not in force.
    pub committed_on: Option<String>,
}

/// Git's files that change with a commit or a switch, after which the same file on disk may be another branch's.
pub fn marks(repo: &Repo) -> [PathBuf; 3] {
    let checkout = git::checkout_of(&repo.root).unwrap_or(&repo.root);
    ["HEAD", "logs/HEAD", "refs/heads"].map(|name| checkout.join(".git").join(name))
}

/// The file on disk where that is the target's, with the operator's uncommitted edits. Else the target's own. Blocks.
pub fn read(home: &Path, repo: &Repo) -> Result<Source> {
    let (root, on_disk) = (&repo.root, text::read(&repo.root.join(FILE)));
    let from_disk = |text: Result<_, _>| text.map(|text| Source { text, committed_on: None });
    let Some(branch) = repo.known_target(home) else { return from_disk(on_disk) };
    let is_there = on_disk != Ok(None);
    let head =
        git::checkout_of(root).and_then(|checkout| std::fs::read_to_string(checkout.join(".git/HEAD")).ok());
    // The usual case takes no run of git.
    if is_there && !repo.lands_by_pull_request() && head == Some(format!("ref: refs/heads/{branch}\n")) {
        return from_disk(on_disk);
    }
    let Ok(tip) = repo.tip(&branch) else { return from_disk(on_disk) };
    let blob = |commit: &str| {
        git::run(root, ["rev-parse", "--verify", "--quiet", &format!("{commit}:./{FILE}")]).ok()
    };
    let leads = || merge::checked_out(root).as_ref() == Some(&branch) && merge::contains(root, "HEAD", &tip);
    let Some(id) = blob(&tip) else {
        let is_for_target = is_there && (blob("HEAD").is_none() || leads());
        return from_disk(if is_for_target { on_disk } else { Ok(None) });
    };
    if is_there && (blob("HEAD").as_ref() == Some(&id) || leads()) {
        return from_disk(on_disk);
    }
    let text = text::decode(&git::run_with_input(root, ["cat-file", "blob", &id], b"")?)
        .map_err(|cause| refusal!("{FILE} on {branch}: {cause}", "save it as UTF-8 text"))?;
    Ok(Source { text: Some(text), committed_on: Some(branch) })
}
