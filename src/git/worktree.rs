//! An agent's own checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{checkout_of, run};
use crate::domain::{Prefix, Refusal};
use crate::os::files;

/// Where an agent works, and on which branch.
pub struct Worktree {
    /// The project's folder within the worktree: its root, unless the project is part of a larger repo.
    pub folder: PathBuf,
    pub branch: String,
}

/// The project's checkout, if a worktree can be made from it.
pub fn check(project: &Path) -> Result<&Path, Refusal> {
    let refuse = |lack: &str, mend: &str| {
        Refusal::new(
            format!("a worktree cannot be made, because {} {lack}", project.display()),
            format!("run `{mend}` there; or spawn with worktree false (--worktree=false)"),
        )
    };
    let commit = "git add -A && git commit -m 'First commit'";
    let checkout = checkout_of(project)
        .ok_or_else(|| refuse("is not in a git repo", &format!("git init && {commit}")))?;
    run(checkout, ["rev-parse", "--git-dir"])?;
    run(checkout, ["rev-parse", "--verify", "HEAD^{commit}"]).map_err(|_| refuse("has no commit", commit))?;
    Ok(checkout)
}

/// Makes the worktree of `agent` under `root`, or finds it again. A branch from an earlier life is kept.
pub fn ensure(project: &Path, root: &Path, agent: &Prefix) -> Result<Worktree, Refusal> {
    let checkout = check(project)?;
    let path = root.join(agent.short()).join(checkout.file_name().unwrap_or("repo".as_ref()));
    let branch = format!("fleet/{}", agent.short());
    if !path.join(".git").exists() {
        let listed = run(checkout, ["worktree", "list", "--porcelain", "-z"])?;
        let mut args = ["worktree", "add", "--quiet", "--lock"].map(OsStr::new).to_vec();
        if listed.split('\0').any(|field| field.strip_prefix("worktree ").is_some_and(|known| path == *known))
        {
            // Its folder was deleted, and git still holds the locked name.
            args.extend(["--force", "--force"].map(OsStr::new));
        }
        if run(checkout, ["show-ref", "--verify", "--quiet", &format!("refs/heads/{branch}")]).is_ok() {
            args.extend([path.as_os_str(), branch.as_ref()]);
        } else {
            args.extend(["-b".as_ref(), branch.as_ref(), path.as_os_str(), "HEAD".as_ref()]);
        }
        run(checkout, args)?;
    }
    let folder: PathBuf =
        path.join(project.strip_prefix(checkout).unwrap_or(Path::new(""))).components().collect();
    std::fs::create_dir_all(&folder).map_err(|error| files::refusal("make", &folder, &error))?;
    Ok(Worktree { branch: super::branch(&path).unwrap_or(branch), folder })
}
