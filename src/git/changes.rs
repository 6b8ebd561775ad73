//! What has changed in a repo.
//!
//! Files are compared by their contents and never by a diff's text, so no attribute, driver or rename detection can
//! hide a change.

use std::collections::HashMap;
use std::fs;
use std::io::Read;

use super::{run, run_with_input};
use crate::domain::CommitId;
use crate::domain::ownership::{Change, RepoPath};
use crate::domain::prelude::*;

/// How much of a file in a working tree is read for its lines.
const READ_LIMIT: u64 = 16 << 20;

fn fields(listed: &str) -> impl Iterator<Item = &str> {
    listed.split('\0').filter(|field| !field.is_empty())
}

/// The files below `folder` that git tracks or would add.
pub fn files(folder: &Path) -> Result<Vec<String>> {
    let listed =
        run(folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"])?;
    Ok(fields(&listed).map(str::to_owned).collect())
}

/// The same, for a folder that may be in no repo.
pub fn files_in(root: &Path) -> Vec<String> {
    files(root).unwrap_or_else(|_| {
        let walk = ignore::WalkBuilder::new(root).require_git(false).build().flatten();
        let files = walk.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        files
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_string_lossy().into_owned()))
            .collect()
    })
}

/// Whether git ignores this path. It never ignores one that it tracks.
pub fn is_ignored(folder: &Path, path: &str) -> bool {
    run(folder, ["check-ignore", "--quiet", "--", &format!("./{path}")]).is_ok()
}

/// The id of the commit that `name` stands for.
pub fn commit(folder: &Path, name: &str) -> Result<CommitId> {
    run(folder, ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
        .map(CommitId::new)
        .map_err(|_| {
            refusal!(
                format!("{name:?} names no commit in {}", folder.display()),
                "give a commit, a branch or a range such as main..HEAD"
            )
        })
}

/// The tree with nothing in it. Git compares with it as with a commit, and finds every line new.
pub fn empty_tree(folder: &Path) -> Result<CommitId> {
    run(folder, ["hash-object", "-t", "tree", "--stdin"]).map(CommitId::new)
}

/// The latest commit that `tip` shares with any of `others`, all given by their ids.
pub fn merge_base(folder: &Path, tip: &str, others: &[CommitId]) -> Result<CommitId> {
    run(folder, ["merge-base", tip].into_iter().chain(others.iter().map(AsRef::as_ref)))
        .map(CommitId::new)
        .map_err(|_| {
            let message = format!("the commits have no common ancestor in {}", folder.display());
            refusal!(message, "in a shallow clone, run `git fetch --unshallow` first")
        })
}

/// The text of a file in a working tree; nothing for a link, or for what is gone.
pub fn text_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    if fs::symlink_metadata(path).is_ok_and(|found| found.is_file()) {
        let _ = fs::File::open(path).and_then(|file| file.take(READ_LIMIT).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What differs below `folder` between `base` and `tip`, which are ids; with no tip, the working tree.
///
/// Paths get the label `repo`. Lines are read only for those that `wants_lines`.
pub fn between(
    folder: &Path,
    repo: Option<&str>,
    base: &str,
    tip: Option<&str>,
    wants_lines: impl Fn(&RepoPath) -> bool,
) -> Result<Vec<Change>> {
    let flags = [
        "diff",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--no-ext-diff",
        "--relative",
        "--ignore-submodules=dirty",
    ];
    let raw = run(folder, flags.into_iter().chain([base]).chain(tip).chain(["--"]))?;
    let untracked = if tip.is_none() {
        run(folder, ["ls-files", "-z", "--others", "--exclude-standard"])?
    } else {
        String::new()
    };

    // Each is `:MODE MODE ID ID STATUS`, then the path. A side that is absent or not yet hashed has an id of zeros.
    let listed: Vec<&str> = fields(&raw).collect();
    let tracked = listed.as_chunks().0.iter().map(|[sides, path]| {
        let words: Vec<&str> = sides.trim_start_matches(':').split(' ').collect();
        let blob = |side: usize| {
            words
                .get(side + 2)
                .copied()
                .filter(|id| words[side].starts_with("10") && id.contains(|c| c != '0'))
        };
        (RepoPath::new(repo, path), blob(0), blob(1))
    });
    let entries = tracked.chain(fields(&untracked).map(|path| (RepoPath::new(repo, path), None, None)));
    let (with_lines, without): (Vec<_>, Vec<_>) = entries.partition(|(path, ..)| wants_lines(path));

    let blobs = read_blobs(folder, with_lines.iter().flat_map(|(_, old, new)| [*old, *new]).flatten())?;
    let blob = |id: Option<&str>| id.and_then(|id| blobs.get(id)).map_or("", String::as_str);
    let compared = with_lines.into_iter().map(|(path, old, new)| {
        let on_disk = tip.is_none().then(|| text_of(&folder.join(&path.path)));
        Change::between(path, blob(old), on_disk.as_deref().unwrap_or(blob(new)))
    });
    let mut changes: Vec<_> =
        compared.chain(without.into_iter().map(|(path, ..)| Change::of(path))).collect();
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

/// The text of each blob, by its id.
pub fn read_blobs<'a>(folder: &Path, ids: impl Iterator<Item = &'a str>) -> Result<HashMap<String, String>> {
    let (asked, mut blobs) = (ids.flat_map(|id| [id, "\n"]).collect::<String>(), HashMap::new());
    if asked.is_empty() {
        return Ok(blobs);
    }
    let output = run_with_input(folder, ["cat-file", "--batch"], asked.as_bytes())?;
    let mut rest = output.as_slice();
    // Each is `ID blob SIZE`, then the contents, each ended by a newline.
    while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
        let head = String::from_utf8_lossy(&rest[..end]);
        let size = head.rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        let contents = size.and_then(|size| rest.get(end + 1..end + 1 + size)).ok_or_else(|| {
            refusal!(
                format!("git cannot read an object in {}: {head}", folder.display()),
                "run `git fsck` there"
            )
        })?;
        blobs.insert(
            head.split(' ').next().unwrap_or_default().to_owned(),
            String::from_utf8_lossy(contents).into_owned(),
        );
        rest = rest.get(end + contents.len() + 2..).unwrap_or_default();
    }
    Ok(blobs)
}
