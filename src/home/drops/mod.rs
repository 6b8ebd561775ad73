//! Files that people and other tools drop into the channel.

mod parse;

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{self, RecvTimeoutError};

use sha2::{Digest, Sha256};

use super::letter;
use crate::domain::bus::MessageId;
use crate::domain::prelude::*;
use crate::formats::text;
use crate::os::{inspect, threads};

pub use parse::{Dropped, parse};

/// How long a closed file must be unchanged before it is taken in. A script may write it a line at a time.
const STILL: Duration = Duration::from_millis(1500);

/// A file that is closed and still.
pub struct Found {
    /// Relative to the home.
    pub path: PathBuf,
    /// The same for as long as the file is, so that a crash cannot have it taken in twice.
    pub id: MessageId,
    pub content: Result<Dropped>,
}

/// Whether a file in the channel may be a drop: it is neither fleet's own nor an editor's scratch file.
pub fn is_candidate(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let scratch =
        ["~", ".tmp", ".swp", ".part", ".partial", ".crdownload"].iter().any(|end| name.ends_with(end));
    !scratch && !name.starts_with(['.', '#']) && !letter::id_in(path).is_some_and(|id| id.is_fleets())
}

/// The id of the message that this very file makes.
pub fn id_of(path: &Path) -> Option<MessageId> {
    fs::symlink_metadata(path).ok().map(|found| identify(path, &found))
}

fn identify(path: &Path, found: &Metadata) -> MessageId {
    let facts = format!(
        "{:?} {} {} {} {}",
        path.file_name(),
        found.ino(),
        found.len(),
        found.mtime(),
        found.mtime_nsec()
    );
    MessageId::from_bits(
        Sha256::digest(facts).iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte)),
    )
}

/// The drops that are ready, the oldest first; and how soon another will be, if one only needs time.
fn scan(home: &Path) -> (Vec<Found>, Option<Duration>) {
    let folders =
        [letter::INBOX, letter::OUTBOX].into_iter().filter_map(|folder| fs::read_dir(home.join(folder)).ok());
    let paths = folders.flatten().flatten().map(|entry| entry.path()).filter(|path| is_candidate(path));
    let mut files: Vec<_> =
        paths.filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
    files.retain(|(found, _)| !found.is_dir());
    files.sort_by_key(|(found, path)| (found.modified().ok(), path.clone()));
    let open = if files.is_empty() { Default::default() } else { inspect::files_being_written() };

    let (mut ready, mut soonest) = (Vec::new(), None);
    // One that is open needs no timer: its closing is an event.
    for (found, path) in files.into_iter().filter(|(found, _)| !open.contains(&(found.dev(), found.ino()))) {
        let age = found.modified().ok().and_then(|modified| modified.elapsed().ok()).unwrap_or(STILL);
        if age < STILL {
            soonest.get_or_insert(STILL - age);
            continue;
        }
        let content = read(&path, &found);
        ready.push(Found {
            id: identify(&path, &found),
            path: path.strip_prefix(home).unwrap_or(&path).to_owned(),
            content,
        });
    }
    (ready, soonest)
}

fn read(path: &Path, found: &Metadata) -> Result<Dropped> {
    let refuse = |cause: &str, hint| refusal!(format!("{}: {cause}", path.display()), hint);
    if found.is_symlink() {
        return Err(refuse("a link is not followed", "copy the file there instead"));
    }
    parse(&text::read(path)?.unwrap_or_default())
        .map_err(|cause| refuse(&cause, "it is kept; mend it, or remove it"))
}

/// Looks for drops on a thread of its own, whenever it is told that the channel has changed.
pub struct DropScanner(mpsc::Sender<()>);

impl DropScanner {
    /// `report` gets every drop that is ready, including those that it has been given before.
    pub fn start(home: PathBuf, report: impl Fn(Vec<Found>) + Send + 'static) -> Self {
        let (nudges, nudged) = mpsc::channel();
        threads::background(move || {
            loop {
                let (ready, soonest) = scan(&home);
                report(ready);
                let next = soonest
                    .map_or_else(|| nudged.recv().map_err(Into::into), |wait| nudged.recv_timeout(wait));
                if next == Err(RecvTimeoutError::Disconnected) {
                    break;
                }
                nudged.try_iter().for_each(drop);
            }
        });
        Self(nudges)
    }

    pub fn nudge(&self) {
        let _ = self.0.send(());
    }
}
