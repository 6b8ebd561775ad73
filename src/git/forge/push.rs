//! Putting a commit on a remote's branch, and nothing else there.

use super::TIMEOUT;
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::domain::text::tail;
use crate::git;
use crate::git::worktree::target::{fetch, run_remote};

/// One branch of one remote. Every request blocks.
pub struct RemoteBranch<'a> {
    /// Where git runs, and so its `pre-push` hook.
    pub folder: &'a Path,
    /// The operator's checkout, from which a remote's relative path leads.
    pub root: &'a Path,
    pub remote: &'a str,
    pub branch: &'a str,
    pub env: &'a BTreeMap<String, String>,
}

impl RemoteBranch<'_> {
    /// The commit that it is at, fetched; none if the remote has no such branch.
    pub fn tip(&self) -> Result<Option<CommitId>> {
        /// What `git ls-remote --exit-code` ends with when the remote answered, and has no such ref.
        const ABSENT: i32 = 2;
        let name = format!("refs/heads/{}", self.branch);
        let listed = run_remote(
            self.folder,
            &["ls-remote", "--exit-code", "--", self.remote, &name],
            self.env,
            TIMEOUT,
        );
        if listed.code == Some(ABSENT) {
            return Ok(None);
        }
        fetch(self.folder, self.remote, self.branch, self.env, TIMEOUT).map(Some)
    }

    /// The setting by which a remote at a relative path is found from another worktree.
    fn anchor(&self) -> Option<String> {
        let url = git::run(self.root, ["remote", "get-url", "--push", self.remote]).ok()?;
        let path = git::checkout_of(self.root)?.join(&url).canonicalize().ok()?;
        Some(format!("url.{}.insteadOf={url}", path.display()))
    }

    /// Moves it to `commit`, only if it is still at `seen`. `Ok(Err(_))` is what git said in refusing.
    pub fn push(&self, commit: &str, seen: Option<&str>, timeout: Duration) -> Result<Result<(), String>> {
        let name = format!("refs/heads/{}", self.branch);
        let (lease, spec) =
            (format!("--force-with-lease={name}:{}", seen.unwrap_or_default()), format!("{commit}:{name}"));
        let anchor = self.anchor();
        let push = ["push", "--quiet", "--no-follow-tags", &lease, "--", self.remote, &spec];
        let args: Vec<_> = anchor.iter().flat_map(|setting| ["-c", setting]).chain(push).collect();

        let ran = run_remote(self.folder, &args, self.env, timeout);
        let end = tail(&ran.output, 3000).trim();
        match ran.code {
            Some(0) => Ok(Ok(())),
            // Git dies with 128 where it cannot reach the remote, and ends with 1 where that, or a hook, says no.
            Some(1) if !end.contains("(stale info)") => Ok(Err(end.to_owned())),
            _ => Err(refusal!(
                format!(
                    "cannot push to {}: {}",
                    self.remote,
                    if ran.timed_out { "it timed out" } else { end }
                ),
                format!("see that you may push to {} with no prompt", self.remote)
            )),
        }
    }
}
