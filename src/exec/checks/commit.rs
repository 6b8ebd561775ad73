//! `commit`: the hand-in names one that the worker made, and that is newer than the task.

use std::collections::HashSet;
use std::path::Path;

use super::Outcome;
use crate::domain::acceptance::{Request, excerpt};
use crate::git;

/// The lengths of a commit's id, from git's shortest by default to a whole SHA-256.
const ID_LENGTHS: std::ops::RangeInclusive<usize> = 7..=64;

/// A hand-in may hold a whole log, and each id costs a process.
const MOST_TRIED: usize = 200;

pub fn check(request: &Request, folder: &Path) -> Outcome {
    let mut seen = HashSet::new();
    let ids = (request.hand_in.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| ID_LENGTHS.contains(&word.len()) && word.chars().all(|c| c.is_ascii_hexdigit()))
        .map(str::to_lowercase)
        .filter(|id| seen.insert(id.clone()));
    let mut faults = Vec::new();
    for id in ids.take(MOST_TRIED) {
        match examine(&id, request, folder) {
            Ok(evidence) => return Ok(evidence),
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() {
        return Err("the hand-in names no commit; give its id, as `git rev-parse HEAD` prints it".into());
    }
    faults.truncate(5);
    Err(faults.join("\n"))
}

fn examine(id: &str, request: &Request, folder: &Path) -> Outcome {
    let commit = format!("{id}^{{commit}}");
    let shown = git::run(folder, ["log", "-1", "--no-show-signature", "--format=%H%n%ct%n%s", &commit, "--"]);
    let shown = shown.unwrap_or_default();
    let mut fields = shown.lines();
    // A branch may be named like an id.
    let Some(full) = fields.next().filter(|full| full.starts_with(id)) else {
        return Err(format!("{id} is no commit in {}", folder.display()));
    };
    let made: i64 = fields.next().and_then(|seconds| seconds.parse().ok()).unwrap_or_default();
    let named =
        format!("{} \"{}\"", &full[..ID_LENGTHS.start() + 3], excerpt(fields.next().unwrap_or_default()));
    let leads_to = |tip: &str| git::merge::contains(folder, tip, full);
    if made < request.added.as_second() || request.base.as_deref().is_some_and(leads_to) {
        return Err(format!("{named} predates the task"));
    }
    let listed = git::run(
        folder,
        ["for-each-ref", "--format=%(refname)", "--contains", full, "refs/heads", "refs/remotes"],
    );
    let (listed, own) =
        (listed.unwrap_or_default(), git::run(folder, ["symbolic-ref", "--quiet", "HEAD"]).ok());
    // A node has a branch for each run, and an earlier run may have made it elsewhere.
    let is_own = |name: &str| Some(name) == own.as_deref() || name.starts_with("refs/heads/run/");
    let is_kept = leads_to("HEAD") || !listed.is_empty();
    match was_made_in(folder, full) || (leads_to("HEAD") && listed.lines().all(is_own)) {
        true if is_kept => Ok(named),
        true => Err(format!("{named} is on no branch")),
        false => Err(format!("{named} is somebody else's: it was not made in {}", folder.display())),
    }
}

/// Whether the worktree's own log of `HEAD` has a step that made the commit, and did not just move to it.
fn was_made_in(folder: &Path, commit: &str) -> bool {
    const MOVES: [&str; 7] = ["checkout:", "reset:", "clone:", "branch:", "(start)", "(finish)", "(abort)"];
    let log = git::run(folder, ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD"]);
    let makes = |step: &str| {
        let action = step.split_inclusive(':').next().unwrap_or_default();
        !step.is_empty()
            && !MOVES.iter().any(|word| action.contains(word))
            && !step.to_lowercase().ends_with(": fast-forward")
    };
    log.unwrap_or_default()
        .lines()
        .filter_map(|line| line.strip_prefix(commit))
        .any(|step| makes(step.trim()))
}
