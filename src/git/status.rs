//! Where a checkout stands: its branch, and what is not committed.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::{changes, run, run_with_input};
use crate::domain::CommitId;
use crate::domain::prelude::*;

/// What happened to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Added,
    #[default]
    Modified,
    Deleted,
    Renamed,
    Untracked,
    Conflicted,
}

impl Fate {
    pub fn letter(self) -> &'static str {
        match self {
            Self::Added => "A",
            Self::Modified => "M",
            Self::Deleted => "D",
            Self::Renamed => "R",
            Self::Untracked => "?",
            Self::Conflicted => "U",
        }
    }

    fn of(letter: u8) -> Option<Self> {
        match letter {
            b'.' => None,
            b'A' => Some(Self::Added),
            b'D' => Some(Self::Deleted),
            _ => Some(Self::Modified),
        }
    }
}

/// A file that differs between the last commit, the index and the working tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// From the checkout's root.
    pub path: String,
    pub staged: Option<Fate>,
    pub unstaged: Option<Fate>,
    /// The path as the system has it, which need not be UTF-8.
    #[serde(skip)]
    pub(super) name: OsString,
    /// Its mode and its object's id in the last commit; zeros if it is not there.
    #[serde(skip)]
    pub(super) committed: String,
}

/// How far a branch is from another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Distance {
    pub name: String,
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    /// None while HEAD is detached.
    pub branch: Option<String>,
    /// None before the first commit.
    pub head: Option<CommitId>,
    pub upstream: Option<Distance>,
    pub files: Vec<Entry>,
}

/// The status of the checkout whose root is `top`. It takes no lock, so it is never in an agent's way.
pub fn read(top: &Path) -> Result<Status> {
    let args = ["status", "--porcelain=v2", "-z", "--branch", "--no-renames", "--untracked-files=all"];
    let mut status = Status::default();
    for record in run_with_input(top, args, b"")?.split(|byte| *byte == 0) {
        match record.strip_prefix(b"# branch.") {
            Some(header) => status.take_header(&String::from_utf8_lossy(header)),
            None => status.files.extend(entry(record)),
        }
    }
    Ok(status)
}

impl Status {
    fn take_header(&mut self, header: &str) {
        match header.split_once(' ') {
            Some(("oid", id)) if id != "(initial)" => self.head = Some(CommitId::new(id)),
            Some(("head", name)) if name != "(detached)" => self.branch = Some(name.to_owned()),
            Some(("upstream", name)) => self.upstream = Some(Distance::parse(name, "")),
            Some(("ab", counts)) => {
                self.upstream = self.upstream.take().map(|upstream| Distance::parse(&upstream.name, counts))
            }
            _ => {}
        }
    }
}

impl Distance {
    fn parse(name: &str, counts: &str) -> Self {
        let mut counts = counts.split_whitespace().map(|count| count.trim_matches(['+', '-']).parse());
        let mut next = || counts.next().and_then(Result::ok).unwrap_or(0);
        Self { name: name.to_owned(), ahead: next(), behind: next() }
    }

    /// From HEAD to the branch `name`, whose commit is `tip`.
    pub fn to(top: &Path, name: &str, tip: &str) -> Option<Self> {
        let counts =
            run(top, ["rev-list", "--left-right", "--count", &format!("HEAD...{tip}"), "--"]).ok()?;
        Some(Self::parse(name, &counts))
    }
}

/// A record is its kind, a number of words that depends on the kind, and then the path.
fn entry(record: &[u8]) -> Option<Entry> {
    let count = match record.first()? {
        b'1' => 9,
        b'u' => 11,
        b'?' => 2,
        _ => return None,
    };
    let words: Vec<&[u8]> = record.splitn(count, |byte| *byte == b' ').collect();
    let name = *words.get(count - 1)?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let entry = Entry { path: text(name), name: OsString::from_vec(name.to_vec()), ..Entry::default() };
    Some(match record[0] {
        b'?' => Entry { unstaged: Some(Fate::Untracked), ..entry },
        b'u' => Entry { unstaged: Some(Fate::Conflicted), ..entry },
        _ => Entry {
            staged: Fate::of(*words[1].first()?),
            unstaged: Fate::of(*words[1].get(1)?),
            committed: format!("{} {}", text(words[3]), text(words[6])),
            ..entry
        },
    })
}

/// The files that HEAD's commits have changed since they parted from the commit `tip`.
pub fn committed_since(top: &Path, tip: &str) -> Result<BTreeSet<String>> {
    let base = changes::merge_base(top, "HEAD", &[CommitId::new(tip)])?;
    let listed = run(top, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", &base, "HEAD", "--"])?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}
