//! Packing a history. Each commit stores the journal and a mail folder whole, until they are packed as differences.

use std::fs;
use std::path::Path;

use crate::git;
use crate::os::files;

/// Loose objects are packed once they take this much, or an eighth of the packs if that is more.
const LOOSE: u64 = 64 << 10;

/// How many lines a reflog keeps. The commits that older ones name stay in the packs.
const REFLOG_LINES: usize = 100;

/// Packs the git folder `repo` if that is due. Nothing is ever pruned.
pub fn when_due(repo: &Path) {
    /// A loose object takes at least a block of the disk, and often its folder another.
    const OVERHEAD: u64 = 1 << 10;
    let folders = files::children(&repo.join("objects")).into_iter();
    let fans = folders.filter(|folder| folder.file_name().is_some_and(|name| name.len() == 2));
    let sizes = fans.flat_map(|fan| files::children(&fan)).filter_map(|object| object.metadata().ok());
    let loose: u64 = sizes.map(|found| found.len() + OVERHEAD).sum();
    if loose < LOOSE.max(files::size_below(&repo.join("objects/pack")) / 8) {
        return;
    }
    // Only the latest version of a file is read often, and that is stored whole, so chains may be long.
    let settings =
        ["core.hooksPath=/dev/null", "core.fsmonitor=false", "protocol.allow=never", "pack.threads=1"];
    let flags = ["repack", "-d", "-q", "-n", "--geometric=2", "--depth=1000", "--no-write-bitmap-index"];
    let settings = settings.into_iter().flat_map(|setting| ["-c", setting]);
    if let Err(refusal) = git::run(repo, settings.chain(["--git-dir=."]).chain(flags)) {
        tracing::warn!("cannot pack a history: {refusal}");
        return;
    }
    for log in files::below(&repo.join("logs")) {
        let text = fs::read_to_string(&log).unwrap_or_default();
        if let Some((at, _)) = text.rmatch_indices('\n').nth(REFLOG_LINES) {
            let _ = files::replace(&log, &text.as_bytes()[at + 1..]);
        }
    }
}
