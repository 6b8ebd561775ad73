//! The user's repos. These go through `git` itself, which alone honours all of their settings.

pub mod advance;
pub mod blame;
pub mod changes;
pub mod diff;
pub mod forge;
pub mod history;
pub mod landing;
pub mod links;
pub mod log;
pub mod merge;
pub mod objects;
pub mod orphans;
pub mod pack;
pub mod retire;
pub mod stage;
pub mod status;
pub mod submodules;
pub mod worktree;

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::domain::prelude::*;
use crate::os::sandbox;

/// Variables that would point git at another repo than the one in its folder.
pub const REPO_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// Goes before a command that runs in a bare repo. With `safe.bareRepository`, git enters one only if it is named.
pub const BARE: &str = "--git-dir=.";

/// Variables that keep git, ssh and credential helpers from asking for a password.
const NO_PROMPTS: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];

/// git, to be run in `folder`, which asks nobody anything. In a sandboxed agent's worktree, it runs in that sandbox.
pub fn command(folder: &Path) -> Command {
    let mut command = sandbox::command("git", folder, &BTreeMap::new());
    command.arg("--no-optional-locks").arg("-C").arg(folder).env("GIT_TERMINAL_PROMPT", "0");
    for name in REPO_VARIABLES {
        command.env_remove(name);
    }
    command.envs(SSH_AGENT.get().map(|socket| ("SSH_AUTH_SOCK", socket))).stdin(orphans::outlast());
    command
}

/// The variables with which [`command`] runs.
pub fn environment() -> BTreeMap<String, String> {
    let agent = SSH_AGENT.get().map(|socket| ("SSH_AUTH_SOCK".into(), socket.into()));
    let all = std::env::vars_os().chain(agent);
    all.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .filter(|(name, _)| !REPO_VARIABLES.contains(&name.as_str()))
        .collect()
}

/// The ssh agent that signs for this process, where that is not the one that it was started with.
static SSH_AGENT: OnceLock<PathBuf> = OnceLock::new();

pub fn use_ssh_agent(socket: PathBuf) {
    let _ = SSH_AGENT.set(socket);
}

/// Runs git in `folder`, and returns what it printed, less the last newline.
pub fn run<T: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = T>) -> Result<String> {
    let output = run_with_input(folder, args, b"")?;
    let text = String::from_utf8_lossy(&output);
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

/// Runs git in `folder` with `input` to read, and returns the bytes that it printed.
pub fn run_with_input<T: AsRef<OsStr>>(
    folder: &Path,
    args: impl IntoIterator<Item = T>,
    input: &[u8],
) -> Result<Vec<u8>> {
    let mut command = command(folder);
    command.args(args);
    if !input.is_empty() {
        command.stdin(Stdio::piped());
    }
    let output = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().and_then(|mut child| {
        std::thread::scope(|scope| {
            // Written meanwhile, since git stops reading while its output is full.
            if let Some(mut stdin) = child.stdin.take() {
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })
    });
    let output = output.map_err(|error| refusal!("cannot run git: {error}", "install git"))?;
    if !output.status.success() {
        return Err(refusal(folder, String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(output.stdout)
}

/// The first two numbers of git's version.
pub fn version(folder: &Path) -> Result<(u32, u32)> {
    let said = run(folder, ["--version"])?;
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    numbers
        .next()
        .zip(numbers.next())
        .ok_or_else(|| refusal!("git gave its version as {said:?}", "install git"))
}

/// What git `said` as it failed in `folder`.
fn refusal(folder: &Path, said: &str) -> Refusal {
    let damage = ["index file corrupt", "index file smaller than expected", "bad index file"];
    let mend = match damage.iter().any(|words| said.contains(words)) {
        true => "delete the file that `git rev-parse --git-path index` names there, run `git reset`",
        false => "mend what git names",
    };
    Refusal::caused(
        format!("git failed in {}", folder.display()),
        said,
        format!("{mend}, and try again; nothing was removed"),
    )
}

/// The merge, rebase or the like that has been begun in a checkout and not ended.
pub fn operation_under_way(folder: &Path) -> Option<&'static str> {
    const MARKS: [(&str, &str); 6] = [
        ("MERGE_HEAD", "merge"),
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_LOG", "bisect"),
    ];
    let own = worktree::live_folder(folder).ok()?;
    // With reftable, some of them are refs and no files.
    let is_ref =
        |mark| own.join("reftable").is_dir() && run(folder, ["rev-parse", "--verify", "-q", mark]).is_ok();
    MARKS.into_iter().find(|(mark, _)| own.join(mark).exists() || is_ref(*mark)).map(|(_, name)| name)
}

/// The checkout that `folder` lies in. Looks without starting git, as most commands come this way.
pub fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The folder of git's that all worktrees of a repo share.
pub fn common_folder(folder: &Path) -> Option<PathBuf> {
    let own = checkout_of(folder)?.join(".git");
    if own.is_dir() {
        return Some(own);
    }
    run(folder, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).ok().map(PathBuf::from)
}

/// Whether git takes `folder` to be in a repo with no files of its own.
pub fn is_bare(folder: &Path) -> bool {
    run(folder, ["rev-parse", "--is-bare-repository"]).is_ok_and(|said| said == "true")
}

/// The main checkout of the repo that `folder` lies in. A submodule is its own.
///
/// That of a bare repo is the worktree of its default branch, or failing that the one at hand.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let ask = |common: &Path, args: &[&str]| run(common, [&[BARE], args].concat()).ok();
    match common_folder(folder) {
        Some(common) if ask(&common, &["config", "--type=bool", "core.bare"]).as_deref() == Some("true") => {
            let head = ask(&common, &["symbolic-ref", "HEAD"]).unwrap_or_default();
            let main = worktree::with_branch(folder, head.trim_start_matches("refs/heads/")).ok().flatten();
            main.or_else(|| checkout_of(folder).map(Path::to_owned))
        }
        Some(common) if common.ends_with(".git") => common.parent().map(Path::to_owned),
        _ => checkout_of(folder).map(Path::to_owned),
    }
}

/// The branch that is checked out, if one is.
pub fn branch(folder: &Path) -> Option<String> {
    checkout_of(folder)?;
    merge::checked_out(folder)
}

/// The ignore pattern that matches this path, from a checkout's root, and no other.
pub fn ignore_pattern(path: &Path) -> String {
    let mut pattern = String::from("/");
    for c in path.to_string_lossy().chars() {
        match c {
            '*' | '?' | '[' | '\\' | ' ' => pattern.extend(['\\', c]),
            '\n' => pattern.push('?'),
            _ => pattern.push(c),
        }
    }
    pattern
}
