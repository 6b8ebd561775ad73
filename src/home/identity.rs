//! Which project a folder is, whatever its path. A moved project is the same one; a copy or a clone is another.
//!
//! Two things tell. The folder's inode and birth outlast a rename, and no copy has them. A tag, with a random id,
//! outlasts a move to another disk; a copy has it too, so it counts only once the folder that had it is gone.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use super::paths::FleetPaths;
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::git;
use crate::os::{files, process};

/// In the state folder: a hard link to the tag, whose count shows whether the project still exists somewhere.
const TAG_LINK: &str = "project-tag";

/// What the file system knows a folder by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    device: u64,
    inode: u64,
    /// In nanoseconds. Not every file system keeps it.
    born: Option<u64>,
}

impl Fingerprint {
    fn of(found: &Metadata) -> Self {
        let born = found.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { device: found.dev(), inode: found.ino(), born: born.map(|time| time.as_nanos() as u64) }
    }

    /// A device's number may change at a reboot, so it is left out.
    fn matches(self, other: Self) -> bool {
        (self.inode, self.born) == (other.inode, other.born)
    }
}

/// What a project's folder is known by. A record of format 1 has none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectId {
    folder: Option<Fingerprint>,
    tag: Option<String>,
}

/// In git's own folder, which a clone does not bring and `git clean` does not take. With none, in the home.
fn tag_path(project: &Path) -> PathBuf {
    match git::checkout_of(project).filter(|checkout| checkout.join(".git").is_dir()) {
        Some(checkout) => {
            let inside = project.strip_prefix(checkout).unwrap_or(project).as_os_str();
            checkout.join(format!(".git/fleet/project-{}", digest(inside.as_encoded_bytes(), 8)))
        }
        None => project.join(".fleet/var/project"),
    }
}

impl ProjectId {
    /// Random, so no project of another person has it.
    pub fn tag(&self) -> &str {
        self.tag.as_deref().unwrap_or_default()
    }

    /// That of whatever is at `project` now.
    pub fn at(project: &Path) -> Self {
        let folder = fs::metadata(project).ok().map(|found| Fingerprint::of(&found));
        Self { folder, tag: folder.and_then(|_| fs::read_to_string(tag_path(project)).ok()) }
    }

    pub fn is_known(&self) -> bool {
        self.folder.is_some()
    }

    fn has_folder_of(&self, other: &Self) -> bool {
        self.folder.zip(other.folder).is_some_and(|(own, other)| own.matches(other))
    }

    fn has_tag_of(&self, other: &Self) -> bool {
        self.tag.is_some() && self.tag == other.tag
    }

    /// Whether `found`, at the path on record, is this project.
    pub fn admits(&self, found: &Self) -> bool {
        found.is_known() && (!self.is_known() || self.has_folder_of(found) || self.has_tag_of(found))
    }

    /// Whether `found`, at another path than the one on record in `paths`, is that project.
    pub fn is_move_of(paths: &FleetPaths, found: &Self) -> bool {
        let own = &paths.identity;
        let Some((was, is)) = own.folder.zip(found.folder) else { return false };
        if was.matches(is) && (was.born.is_some() || own.has_tag_of(found)) {
            // The same folder may be mounted in two places.
            return !own.has_folder_of(&Self::at(&paths.project));
        }
        let still_exists = || match fs::metadata(paths.state.join(TAG_LINK)) {
            Ok(link) => link.nlink() > 1,
            // A move within one disk would have kept the inode.
            Err(_) => was.device == is.device,
        };
        own.has_tag_of(found) && !paths.is_in_place() && !still_exists()
    }

    /// The identity to put on record for `paths`. A project with a home is tagged, and a copy gets a tag of its own.
    pub fn claim(paths: &FleetPaths) -> Self {
        let (mut found, path) = (Self::at(&paths.project), tag_path(&paths.project));
        if !paths.identity.has_tag_of(&found) {
            // A move to another disk deletes the tag here, and is known there only if it stays the same.
            let kept = paths.identity.tag.clone().filter(|_| paths.identity.has_folder_of(&found));
            let tag =
                kept.unwrap_or_else(|| format!("{:016x}{:016x}\n", process::random(), process::random()));
            // Where it cannot be written, the folder alone tells.
            found.tag = (paths.has_home() && files::replace(&path, tag.as_bytes()).is_ok()).then_some(tag);
        }
        let link = paths.state.join(TAG_LINK);
        let _ = fs::remove_file(&link);
        let _ = fs::hard_link(path, link);
        found
    }

    /// The same without its tag, which may have come with a copy.
    pub fn untagged(self) -> Self {
        Self { tag: None, ..self }
    }
}
