//! Diffs for people to read, of a bounded size however large the change.

mod reader;

use std::ffi::OsString;
use std::fs;
use std::io::{BufReader, Read, Seek};
use std::process::Stdio;

use super::status::{self, Fate};
use super::{changes, command, run};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::domain::text::head;

/// What is compared.
#[derive(Clone, Debug)]
pub enum Sides {
    /// The index and the working tree.
    Unstaged,
    /// The last commit and the index.
    Staged,
    /// The commit or tree with this id, and the working tree.
    Since(CommitId),
    /// Two ids.
    Between(CommitId, CommitId),
}

/// One file's part of a diff.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileDiff {
    /// The repo's label, unless it is the project's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    pub path: String,
    pub fate: Fate,
    /// The path that it had, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What it has become, such as executable or a link.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub mode: String,
    pub added: usize,
    pub removed: usize,
    pub binary: bool,
    /// Not all of it is in `hunks`.
    pub cut: bool,
    /// Its lines in the unified format, from the first `@@`.
    pub hunks: String,
    /// Of the lines of `hunks` that are in the file afterwards, if they were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<crate::domain::syntax::Token>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Diff {
    /// For a commit: its id, author, date and message.
    pub about: String,
    pub files: Vec<FileDiff>,
    /// How many more files differ.
    pub more: usize,
}

impl FileDiff {
    /// The changes that are not in its lines.
    pub fn remarks(&self) -> String {
        let from = self.from.as_ref().map(|from| format!("was {from}  "));
        (from.unwrap_or_default() + &self.mode).trim_end().to_owned()
    }

    /// Its path, after its repo's label if it has one.
    pub fn name(&self) -> String {
        self.repo.as_ref().map_or_else(|| self.path.clone(), |repo| format!("{repo}:{}", self.path))
    }
}

impl Sides {
    /// A commit against its first parent, and what it says of itself.
    pub fn of_commit(top: &Path, name: &str) -> Result<(Self, String)> {
        let id = changes::commit(top, name)?;
        let parent = changes::commit(top, &format!("{id}^")).or_else(|_| changes::empty_tree(top))?;
        let format = "--format=%h  %an  %ad%n%n%B";
        let about =
            run(top, ["log", "-1", "--no-show-signature", "--date=format-local:%F %R", format, &id, "--"])?;
        Ok((Self::Between(parent, id), head(&about, 1 << 16).trim_end().to_owned()))
    }

    /// The arguments of `git diff`, less those that choose a format.
    pub fn arguments(&self, top: &Path, path: Option<&str>) -> Vec<OsString> {
        let sides = match self {
            // A conflict is then an ordinary diff, in which the markers are added lines.
            Self::Unstaged => vec!["--ours"],
            Self::Staged => vec!["--cached"],
            Self::Since(base) => vec![&**base],
            Self::Between(base, tip) => vec![&**base, tip],
        };
        let mut args: Vec<OsString> = sides.into_iter().chain(["--"]).map(OsString::from).collect();
        args.extend(path.map(|path| pathspec(top, path)));
        args
    }

    /// Makes at `copy` an index in which the untracked files are marked as to be added, so that a diff has them.
    ///
    /// None if there is no call for one. The checkout's own index is left alone.
    pub fn index_with_untracked(&self, top: &Path, path: Option<&str>, copy: &Path) -> Option<PathBuf> {
        if !matches!(self, Self::Unstaged | Self::Since(_)) {
            return None;
        }
        let only = pathspec(top, path.unwrap_or("."));
        let list = ["ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory"];
        run(top, list).ok().filter(|listed| !listed.is_empty())?;
        let _ = fs::remove_file(copy);
        super::worktree::copy_index(top, copy).ok()?;
        let mut add = command(top);
        add.args(["-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false"]);
        add.args(["add", "--intent-to-add", "--ignore-removal", "--ignore-errors", "--"]).arg(only);
        add.env("GIT_INDEX_FILE", copy).output().ok()?;
        Some(copy.to_owned())
    }
}

/// Names exactly this file or folder, even one whose name was not UTF-8 and has been made so.
fn pathspec(top: &Path, path: &str) -> OsString {
    let listed = path.contains(char::REPLACEMENT_CHARACTER).then(|| status::read(top).ok()).flatten();
    let entry = listed.and_then(|status| status.files.into_iter().find(|entry| entry.path == path));
    let mut spec = OsString::from(":(literal)");
    spec.push(entry.map_or_else(|| path.into(), |entry| entry.name));
    spec
}

/// The diff of the checkout whose root is `top`, or of one `path` in it.
///
/// No attribute or driver can hide a change. A large file is cut short, unless it is the one asked for.
pub fn read(top: &Path, sides: &Sides, path: Option<&str>) -> Result<Diff> {
    let fault = |error: std::io::Error| {
        refusal!("cannot run git diff: {error}", "check that git is installed and TMPDIR has room")
    };
    let (scratch, mut errors) = (tempfile::tempdir().map_err(fault)?, tempfile::tempfile().map_err(fault)?);
    let index = sides.index_with_untracked(top, path, &scratch.path().join("index"));
    let mut git = command(top);
    // Else it would take the index's lock to refresh it, and might be in an agent's way.
    git.args(["-c", "diff.autoRefreshIndex=false"]);
    git.args(["diff", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--patch"]);
    git.args([
        "--find-renames",
        "--submodule=short",
        "--ignore-submodules=none",
        "--src-prefix=a/",
        "--dst-prefix=b/",
    ]);
    git.args(sides.arguments(top, path)).envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone().map_err(fault)?);
    let mut child = git.spawn().map_err(fault)?;
    let diff = child.stdout.take().map(|output| reader::read(BufReader::new(output), path));
    if !child.wait().map_err(fault)?.success() {
        let mut said = String::new();
        let _ = errors.rewind().and_then(|()| errors.take(2000).read_to_string(&mut said));
        return Err(super::refusal(top, said.trim()));
    }
    Ok(diff.unwrap_or_default())
}
