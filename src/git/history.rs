//! What each commit of a range did to which files.

use super::merge::step::Terms;
use crate::domain::CommitId;
use crate::domain::prelude::*;

pub struct Commit {
    pub id: CommitId,
    pub author: String,
    pub subject: String,
    pub files: Vec<Touched>,
}

/// One file, before and after: its path and its blob. An added file has no `old`, and a deleted one no `new`.
pub struct Touched {
    pub old: Option<(String, String)>,
    pub new: Option<(String, String)>,
}

impl Touched {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.old.iter().chain(&self.new).map(|(path, _)| path.as_str())
    }

    /// Its old path and its new one, if they differ.
    pub fn rename(&self) -> Option<(&str, &str)> {
        let ((from, _), (to, _)) = self.old.as_ref().zip(self.new.as_ref())?;
        (from != to).then_some((from, to))
    }
}

/// The commits that `selection` picks as arguments of `git log`, the latest first and without merges.
pub fn log(root: &Path, selection: &[&str]) -> Result<Vec<Commit>> {
    /// A hook waits for it.
    const PATIENCE: Duration = Duration::from_secs(5);
    let flags = [
        "log",
        "-z",
        "--no-show-signature",
        "--no-merges",
        "--no-textconv",
        "--no-ext-diff",
        "-M",
        "--raw",
        "--no-abbrev",
        "--relative",
    ];
    let args = [&flags[..], &["--format=%x00%x00%H%n%an%n%s"], selection, &["--"]].concat();
    let listed = Terms { limit: Some(PATIENCE), ..Terms::default() }.git(root, args)?;
    Ok(listed.split("\0\0").filter_map(read).collect())
}

fn read(entry: &str) -> Option<Commit> {
    let mut fields = entry.trim_start_matches('\0').split('\0');
    let [id, author, subject] = fields.next()?.splitn(3, '\n').collect::<Vec<_>>().try_into().ok()?;
    let mut files = Vec::new();
    // Each is `:MODE MODE ID ID STATUS`, and then one path or two.
    while let Some(&[_, _, old, new, status]) =
        fields.next().map(|sides| sides.split(' ').collect::<Vec<_>>()).as_deref()
    {
        let from = fields.next()?;
        let to = if status.starts_with('R') { fields.next()? } else { from };
        let side =
            |path: &str, blob: &str| blob.contains(|c| c != '0').then(|| (path.to_owned(), blob.to_owned()));
        files.push(Touched { old: side(from, old), new: side(to, new) });
    }
    Some(Commit { id: CommitId::new(id), author: author.to_owned(), subject: subject.to_owned(), files })
}
