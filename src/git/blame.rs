//! Which commits wrote some lines, and what tells a commit after it has been rewritten.

use std::collections::HashMap;

use super::{run, run_with_input};
use crate::domain::CommitId;
use crate::domain::prelude::*;
use crate::domain::provenance::{Commit, Prints};
use crate::domain::text::digest;

/// A patch without its context, so that its id is the same wherever it is applied.
const PATCH: [&str; 7] =
    ["diff-tree", "-r", "--patch", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv"];

/// Which version of a file.
pub enum Version {
    Working,
    Staged,
    /// That of the commit with this id.
    At(CommitId),
}

/// How many lines each commit wrote of a file, or of a span of its lines. Those not committed have no id.
///
/// A change of spacing counts for nothing, and nor does a commit in `.git-blame-ignore-revs`.
pub fn lines(
    folder: &Path,
    path: &str,
    span: Option<(u32, u32)>,
    version: &Version,
) -> Result<HashMap<Option<CommitId>, usize>> {
    let mut args = ["blame", "--incremental", "--no-textconv", "-w"].map(str::to_owned).to_vec();
    args.extend(span.map(|(first, last)| format!("-L{first},{last}")));
    let mut input = Vec::new();
    match version {
        Version::Working if folder.join(path).symlink_metadata().is_ok() => {}
        // It has been deleted, and that not committed.
        Version::Working => args.push("HEAD".to_owned()),
        Version::Staged => {
            input = run_with_input(folder, ["cat-file", "blob", &format!(":./{path}")], b"")?;
            args.extend(["--contents".to_owned(), "-".to_owned()]);
        }
        Version::At(id) => args.push(id.to_string()),
    }
    args.extend(["--".to_owned(), path.to_owned()]);
    let list =
        super::checkout_of(folder).map(|top| top.join(".git-blame-ignore-revs")).filter(|list| list.exists());
    // Git gives up at a line of that file that it does not like.
    let passing_over = list.and_then(|list| {
        let mut args = args.clone();
        args.insert(1, format!("--ignore-revs-file={}", list.display()));
        run_with_input(folder, args, &input).ok()
    });
    let blamed = passing_over.map_or_else(|| run_with_input(folder, args, &input), Ok)?;
    let mut counts = HashMap::new();
    for entry in String::from_utf8_lossy(&blamed).lines() {
        if let [id, _, _, count] = entry.split(' ').collect::<Vec<_>>()[..]
            && id.len() >= 40
            && id.bytes().all(|c| c.is_ascii_hexdigit())
        {
            let id = id.bytes().any(|c| c != b'0').then(|| CommitId::new(id));
            *counts.entry(id).or_default() += count.parse().unwrap_or(0);
        }
    }
    Ok(counts)
}

/// The commits with these ids, the latest first.
pub fn commits(folder: &Path, ids: &[CommitId]) -> Result<Vec<Commit>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let format = "--format=%H%n%an%n%ae%n%at%n%ct%n%B";
    let flags =
        ["log", "-z", "--no-walk", "--no-show-signature", "--encoding=UTF-8", format, "--stdin", "--"];
    let listed = run_with_input(folder, flags, (ids.join("\n") + "\n").as_bytes())?;
    let parse = |entry: &str| {
        let [id, author, email, authored, committed, message] =
            entry.splitn(6, '\n').collect::<Vec<_>>().try_into().ok()?;
        let date = |text: &str| text.parse().ok().and_then(|at| Timestamp::from_second(at).ok());
        let subject = message.lines().next().unwrap_or_default();
        Some(Commit {
            id: CommitId::new(id),
            author: author.to_owned(),
            authored: date(authored).unwrap_or_default(),
            committed: date(committed).unwrap_or_default(),
            message: message.to_owned(),
            stamp: digest(format!("{email}\n{authored}\n{subject}").as_bytes(), 16),
            ..Commit::default()
        })
    };
    Ok(String::from_utf8_lossy(&listed).split('\0').filter_map(parse).collect())
}

/// The id of what differs between two commits; none if nothing does, or if either cannot be read.
pub fn patch_id(folder: &Path, from: &str, to: &str) -> Option<String> {
    let patch = run_with_input(folder, PATCH.into_iter().chain(["--end-of-options", from, to]), b"").ok()?;
    let printed = run_with_input(folder, ["patch-id", "--stable"], &patch).ok()?;
    String::from_utf8_lossy(&printed).split_whitespace().next().map(str::to_owned)
}

/// The prints of `ids`, which lead from `base` to `tip`.
pub fn prints(folder: &Path, ids: &[CommitId], base: &str, tip: &str) -> Prints {
    let read = commits(folder, ids).unwrap_or_default();
    Prints {
        stamps: read.into_iter().map(|commit| (commit.id, commit.stamp)).collect(),
        patch: patch_id(folder, base, tip),
    }
}

/// The name and the commit of each of fleet's branches that has something which `target` lacks.
pub fn unmerged_branches(folder: &Path, target: &str) -> Vec<(String, CommitId)> {
    let (format, unmerged) = ("--format=%(refname) %(objectname)", format!("--no-merged={target}"));
    let listed = run(folder, ["for-each-ref", format, &unmerged, "refs/heads/fleet/"]).unwrap_or_default();
    listed
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, id)| (name.into(), CommitId::new(id)))
        .collect()
}
