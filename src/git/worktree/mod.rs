//! An agent's own checkout.

pub mod furnish;
pub mod own_code;
pub mod recipe;
pub mod target;
pub mod work_branch;

use std::ffi::OsStr;
use std::fs;

use super::merge::step;
use super::{checkout_of, run};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::os::sandbox::Sandbox;
use crate::os::{files, process};

/// The checkout in which `root` lies, if a worktree can be made from it.
pub fn check(root: &Path) -> Result<&Path> {
    let refuse = |lack: &str, mend: &str| {
        refusal!(
            format!("a worktree cannot be made, because {} {lack}", root.display()),
            "run `{mend}` there; or spawn with worktree false (--worktree=false)"
        )
    };
    let commit = "git add -A && git commit -m 'First commit'";
    let checkout =
        checkout_of(root).ok_or_else(|| refuse("is not in a git repo", &format!("git init && {commit}")))?;
    run(checkout, ["rev-parse", "--git-dir"])?;
    run(checkout, ["rev-parse", "--verify", "HEAD^{commit}"]).map_err(|_| refuse("has no commit", commit))?;
    Ok(checkout)
}

/// The top of each worktree of a repo, with the branch that it has checked out.
pub fn list(folder: &Path) -> Result<Vec<(PathBuf, Option<String>)>> {
    // `-z` needs git 2.36. A path may hold a line break, so it ends where the next field begins.
    let listed = format!("\n\n{}", run(folder, ["worktree", "list", "--porcelain"])?);
    let read = |entry: &str| {
        let (top, rest) = entry.rsplit_once("\nHEAD ").or(entry.rsplit_once("\nbare"))?;
        let branch = rest.lines().find_map(|field| field.strip_prefix("branch refs/heads/"));
        Some((PathBuf::from(top), branch.map(str::to_owned)))
    };
    Ok(listed.split("\n\nworktree ").filter_map(read).collect())
}

/// The top of the worktree that has `branch` checked out, if one has.
pub fn with_branch(folder: &Path, branch: &str) -> Result<Option<PathBuf>> {
    let holders = list(folder)?.into_iter().filter(|(_, its)| its.as_deref() == Some(branch));
    // With `extensions.worktreeConfig`, git lists a bare repo as if it had its `HEAD` checked out.
    Ok(holders.map(|(top, _)| top).find(|top| !super::is_bare(top)))
}

/// The commit that a branch is at, if there is such a branch.
pub fn tip(folder: &Path, branch: &str) -> Option<CommitId> {
    resolve(folder, &format!("refs/heads/{branch}"))
}

fn resolve(folder: &Path, name: &str) -> Option<CommitId> {
    super::changes::commit(folder, name).ok()
}

/// Whether nothing is changed, staged or untracked, whatever the user has told `git status` to hide.
pub fn is_clean(folder: &Path) -> Result<bool> {
    let status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    Ok(run(folder, status)?.is_empty())
}

/// The folder of git's that is this worktree's alone. What is kept there goes when the worktree does.
pub fn own_folder(folder: &Path) -> Result<PathBuf> {
    run(folder, ["rev-parse", "--absolute-git-dir"]).map(PathBuf::from)
}

/// The one that has its index and its `HEAD`, which in a sandbox is another.
pub fn live_folder(folder: &Path) -> Result<PathBuf> {
    let private =
        Sandbox::around(folder).zip(checkout_of(folder)).map(|(sandbox, top)| sandbox.git_folder(top));
    private.map_or_else(|| own_folder(folder), Ok)
}

/// Copies its index, if it has one, with the time by which git knows which files may have changed unseen.
pub fn copy_index(top: &Path, copy: &Path) -> Result<()> {
    let index = live_folder(top)?.join("index");
    let copied = files::open_unlinked(&index).and_then(|mut from| {
        let mut to = fs::File::create(copy)?;
        std::io::copy(&mut from, &mut to).and_then(|_| to.set_modified(from.metadata()?.modified()?))
    });
    copied.or_else(|error| if index.exists() { Err(files::refusal("copy", &index, &error)) } else { Ok(()) })
}

/// Makes a worktree of `checkout` at `path`, unless it is there, and says whether it made one.
///
/// A `branch` from an earlier life is kept; a new one begins at `start`.
pub fn ensure(checkout: &Path, path: &Path, branch: &str, start: &str) -> Result<bool> {
    let unfinished = path.with_added_extension("unfinished");
    if path.join(".git").exists() && !unfinished.exists() {
        return Ok(false);
    }
    // Half a checkout would look like a tree whose agent had deleted the rest.
    if fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
        let aside = path.with_added_extension(format!("aside-{:08x}", process::random() >> 32));
        fs::rename(path, aside).map_err(|error| files::refusal("move", path, &error))?;
    }

    let mut args = vec![OsStr::new("--lock")];
    if list(checkout)?.iter().any(|(known, _)| known == path) {
        // Its folder is gone, and git still holds the locked name.
        args.extend(["--force", "--force"].map(OsStr::new));
    }
    if tip(checkout, branch).is_some() {
        args.extend([path.as_os_str(), branch.as_ref()]);
    } else {
        args.extend([
            "--no-track".as_ref(),
            "-b".as_ref(),
            branch.as_ref(),
            path.as_os_str(),
            start.as_ref(),
        ]);
    }
    files::store(&unfinished, b"")?;
    // Git reads every other worktree's files as it adds one, and trips over those that are half written.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let added = add(&|folder, args| run(folder, args), checkout, path, &args)
        .map_err(|fault| name_clash(checkout, branch).unwrap_or(fault));
    fs::remove_file(&unfinished).map_err(|error| files::refusal("remove", &unfinished, &error))?;
    added.map(|_| true)
}

/// Runs `git worktree add ARGS` by `git`, for a worktree at `top`.
pub fn add(
    git: &dyn Fn(&Path, &[&OsStr]) -> Result<String>,
    checkout: &Path,
    top: &Path,
    args: &[&OsStr],
) -> Result<()> {
    /// Where git-crypt looks for its keys, in each worktree's own folder.
    const KEYS: &str = "git-crypt";
    let keys = own_folder(checkout)?.join(KEYS).canonicalize().ok();
    let flags = ["worktree", "add", "--quiet", if keys.is_some() { "--no-checkout" } else { "--checkout" }];
    // A `post-checkout` hook runs when all is in place, and its status becomes git's.
    let unless_whole = |fault| {
        let is_whole =
            top.join(".git").exists() && own_folder(top).is_ok_and(|own| own.join("index").exists());
        if is_whole { Ok(()) } else { Err(fault) }
    };
    git(checkout, &[&flags.map(OsStr::new), args].concat()).map(drop).or_else(unless_whole)?;
    // It inherits that from a bare repo that has `extensions.worktreeConfig`.
    if super::is_bare(top) {
        run(top, ["config", "--worktree", "core.bare", "false"])?;
    }
    let Some(keys) = keys else { return Ok(()) };
    let (link, relative) = (own_folder(top)?.join(KEYS), Path::new("../..").join(KEYS));
    // A relative link outlasts a move of the project.
    let is_shared = link.with_file_name(&relative).canonicalize().is_ok_and(|shared| shared == keys);
    std::os::unix::fs::symlink(if is_shared { &relative } else { &keys }, &link)
        .map_err(|error| files::refusal("link", &link, &error))?;
    git(top, &["checkout", "--quiet", "--force"].map(OsStr::new)).map(drop).or_else(unless_whole)
}

/// The refusal to give if a branch of the user's keeps `branch` from being made: git has no `a` beside `a/b`.
fn name_clash(checkout: &Path, branch: &str) -> Option<Refusal> {
    let listed = run(checkout, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).ok()?;
    let is_above =
        |above: &str, below: &str| below.strip_prefix(above).is_some_and(|rest| rest.starts_with('/'));
    let other = listed.lines().find(|other| is_above(other, branch) || is_above(branch, other))?;
    Some(refusal!(
        "git cannot have the branch {branch} beside your branch {other}",
        format!("rename yours, as by `git branch -m {other} my-{other}`, and start the agent again")
    ))
}

/// Has only `folders` checked out; with none, the whole tree. A new worktree inherits the operator's sparse checkout.
pub fn narrow(top: &Path, folders: &[String]) -> Result<()> {
    if !folders.is_empty() {
        // Git 2.34 would take `--cone` for a folder.
        let flags = ["-c", "core.sparseCheckoutCone=true", "sparse-checkout", "set", "--"];
        step::git(top, flags.into_iter().chain(folders.iter().map(String::as_str)))?;
    } else if run(top, ["config", "--type=bool", "core.sparseCheckout"]).is_ok_and(|set| set == "true") {
        step::git(top, ["sparse-checkout", "disable"])?;
    }
    Ok(())
}
