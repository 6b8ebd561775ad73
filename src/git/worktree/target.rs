//! The branch that work starts from: fetching it, and bringing a worktree up to it.

use super::{is_clean, resolve, tip};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::git::merge::{contains, dropped};
use crate::git::{self, run};
use crate::os::shell::{self, Ran};

/// A repo's target branch.
#[derive(Clone, Debug)]
pub struct Target {
    /// The operator's checkout.
    pub root: PathBuf,
    /// With none, whatever the operator has checked out.
    pub branch: Option<String>,
    /// Work lands on the remote, so the operator's unpushed commits are no part of the target.
    pub is_remote: bool,
}

/// The remote that a branch follows; else `origin`; else the only one.
pub fn remote_of(root: &Path, branch: &str) -> Option<String> {
    let listed = run(root, ["remote"]).ok()?;
    let remotes: Vec<&str> = listed.lines().collect();
    let followed = run(root, ["config", "--get", &format!("branch.{branch}.remote")]).unwrap_or_default();
    let only = remotes.first().copied().filter(|_| remotes.len() == 1);
    [followed.as_str(), "origin"].into_iter().find(|name| remotes.contains(name)).or(only).map(str::to_owned)
}

/// Runs git where it may meet the network: under a timeout, and with every way to ask for a password shut.
pub fn run_remote(folder: &Path, args: &[&str], env: &BTreeMap<String, String>, timeout: Duration) -> Ran {
    let (mut env, mut line) = (env.clone(), "exec git".to_owned());
    env.extend(git::NO_PROMPTS.map(|(name, value)| (name.to_owned(), value.to_owned())));
    for (place, arg) in args.iter().enumerate() {
        env.insert(format!("FLEET_ARG{place}"), (*arg).to_owned());
        line.push_str(&format!(" \"$FLEET_ARG{place}\""));
    }
    shell::read(&line, folder, &env, timeout)
}

/// Fetches one branch into its remote-tracking ref, and changes nothing else.
pub fn fetch(
    root: &Path,
    remote: &str,
    branch: &str,
    env: &BTreeMap<String, String>,
    timeout: Duration,
) -> Result<CommitId> {
    let tracking = format!("refs/remotes/{remote}/{branch}");
    let flags = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    let spec = format!("+refs/heads/{branch}:{tracking}");
    let args = [&flags[..], &["--no-auto-gc", "--", remote, &spec]].concat();
    let mut ran = run_remote(root, &args, env, timeout);
    // Another agent's fetch moved the ref first.
    if ran.output.contains(&tracking) && !ran.ok && !ran.timed_out {
        ran = run_remote(root, &args, env, timeout);
    }
    resolve(root, &tracking).filter(|_| ran.ok).ok_or_else(|| {
        let cause = if ran.timed_out { "it timed out" } else { ran.output.trim() };
        refusal!(
            "cannot fetch {branch} from {remote}: {cause}",
            format!("see that `git fetch {remote}` works in {} with no prompt", root.display())
        )
    })
}

impl Target {
    pub fn name(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }

    fn remote(&self) -> Option<(String, &str)> {
        let branch = self.branch.as_deref()?;
        Some((remote_of(&self.root, branch)?, branch))
    }

    /// Fetches it, if the repo has a remote.
    pub fn fetch(&self, env: &BTreeMap<String, String>, timeout: Duration) -> Result<()> {
        let remote = self.remote().filter(|_| !timeout.is_zero());
        remote.map_or(Ok(()), |(remote, branch)| fetch(&self.root, &remote, branch, env, timeout).map(drop))
    }

    /// The remote's commit, as it was last fetched.
    pub fn fetched(&self) -> Option<CommitId> {
        let (remote, branch) = self.remote()?;
        resolve(&self.root, &format!("refs/remotes/{remote}/{branch}"))
    }

    /// The commit or tree of `onto`, merged with what `work` took from the remote, which is not the agent's work.
    pub fn with_upstream(&self, onto: &str, work: &str) -> String {
        let root = &self.root;
        let taken = self.fetched().and_then(|fetched| run(root, ["merge-base", work, &fetched]).ok());
        let merged = taken.filter(|taken| !contains(root, onto, taken)).and_then(|taken| {
            match contains(root, &taken, onto) {
                true => Some(taken),
                false => crate::git::merge::merged_tree(root, onto, &taken),
            }
        });
        merged.unwrap_or_else(|| onto.to_owned())
    }

    /// Its latest commit: the remote's where work lands there, or where the local branch only lags behind it.
    pub fn commit(&self) -> Result<CommitId> {
        let root = &self.root;
        let local = self.branch.as_ref().map_or_else(|| resolve(root, "HEAD"), |branch| tip(root, branch));
        let leads = |fetched: &CommitId| {
            self.is_remote || local.as_ref().is_none_or(|local| contains(root, fetched, local))
        };
        let fetched = self.fetched().filter(leads);
        match (&fetched, &local, &self.branch) {
            (Some(commit), ..) if let Some((remote, branch)) = self.remote() => {
                dropped::note(root, &format!("refs/remotes/{remote}/{branch}"), commit)
            }
            (_, Some(commit), Some(branch)) => dropped::note(root, &format!("refs/heads/{branch}"), commit),
            _ => {}
        }
        fetched.or(local).ok_or_else(|| {
            refusal!(
                format!("the target branch {} is not in {}", self.name(), root.display()),
                "make it, or set merge.into in fleet.yaml"
            )
        })
    }
}

/// How a worktree stands to the target.
pub enum Freshness {
    Current,
    Moved,
    /// By so many commits, and left so for this reason.
    Behind(usize, String),
}

/// Moves a worktree up to `commit`, if it has no work of its own.
pub fn freshen(folder: &Path, commit: &str) -> Result<Freshness> {
    let lacking = run(folder, ["rev-list", "--count", &format!("HEAD..{commit}")])?.parse().unwrap_or(0);
    if lacking == 0 {
        return Ok(Freshness::Current);
    }
    let why = match (git::operation_under_way(folder), git::branch(folder)) {
        (Some(operation), _) => format!("a {operation} is under way"),
        (None, None) => "it is on no branch".to_owned(),
        _ if !is_clean(folder)? => "it has uncommitted changes".to_owned(),
        _ if !contains(folder, commit, "HEAD") => "it has commits of its own".to_owned(),
        (None, Some(branch)) => match run(folder, git::advance::fast_forward(&branch, commit)) {
            Ok(_) => return Ok(Freshness::Moved),
            Err(refusal) => refusal.message,
        },
    };
    Ok(Freshness::Behind(lacking, why))
}

/// Begins `branch` anew at `commit`, if it is checked out and holds just `spent`, which a squash has made obsolete.
pub fn restart(folder: &Path, branch: &str, spent: &str, commit: &str) -> bool {
    let flags = ["switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--force-create"];
    git::operation_under_way(folder).is_none()
        && is_clean(folder) == Ok(true)
        && git::merge::checked_out(folder).as_deref() == Some(branch)
        && tip(folder, branch).as_deref() == Some(spent)
        && run(folder, flags.into_iter().chain([branch, commit])).is_ok()
}
