//! Which of the folders that finished work left behind have been kept long enough. Blocks.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A folder in which nothing has changed for so long goes.
const LONGEST: Duration = DAY.saturating_mul(14);

/// Once the newer ones hold so many bytes, a folder goes after a day.
const ROOM: u64 = 2 << 30;

pub struct Leftover {
    pub folder: PathBuf,
    inode: u64,
    age: Duration,
    bytes: u64,
}

impl Leftover {
    /// None if a repo of its own is inside, since that may hold anybody's work.
    fn survey(folder: PathBuf) -> Option<Self> {
        let (inode, mut changed, mut bytes) =
            (folder.symlink_metadata().ok()?.ino(), SystemTime::UNIX_EPOCH, 0);
        for entry in ignore::WalkBuilder::new(&folder).standard_filters(false).build().flatten() {
            let facts = entry.metadata().ok()?;
            if facts.is_dir() && entry.file_name() == ".git" {
                return None;
            }
            (changed, bytes) = (changed.max(facts.modified().ok()?), bytes + facts.len());
        }
        Some(Self { folder, inode, age: changed.elapsed().unwrap_or_default(), bytes })
    }

    /// Whether no other folder has taken its name since it was looked at.
    pub fn is_still_there(&self) -> bool {
        self.folder.symlink_metadata().is_ok_and(|facts| facts.ino() == self.inode)
    }
}

pub fn overdue(folders: impl IntoIterator<Item = PathBuf>) -> Vec<Leftover> {
    let mut all: Vec<_> = folders.into_iter().filter_map(Leftover::survey).collect();
    all.sort_by_key(|each| each.age);
    let mut held = 0;
    all.retain(|each| {
        let is_due = each.age > if held + each.bytes > ROOM { DAY } else { LONGEST };
        held += if is_due { 0 } else { each.bytes };
        is_due
    });
    all
}
