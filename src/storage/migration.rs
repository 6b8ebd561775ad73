//! From format 1 to format 2.
//!
//! No old file is rewritten: the old journal stays as it is, and new facts go to segments beside it. So the one step that
//! cannot be taken twice is the filing of old mail, and that goes through the log like any other change.

use super::store::Handle;
use super::{committer, history, journal};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;

/// The tag, in the home's history, of its last state in format 1.
const WAY_BACK: &str = "format-1";

/// Commits a home of format 1 as it is, and tags that. Call it before the first fact is written.
pub fn keep_way_back(paths: &FleetPaths, store: &Handle) -> Result<()> {
    let files = journal::all(&paths.home);
    let is_imported = |file: &PathBuf| file.to_string_lossy().starts_with("state/import-");
    if files.iter().all(is_imported) || paths.home.join(journal::MARKER).exists() {
        return Ok(());
    }
    history::ensure(paths)?;
    committer::commit(paths, store)?;
    history::tag(paths, WAY_BACK)
}
