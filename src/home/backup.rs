//! Where, in the state folder, fleet keeps what it would restore a home from.

use std::fs;

use super::paths::FleetPaths;
use crate::domain::prelude::*;
use crate::os::files;

pub fn copy_path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("home.git")
}

pub fn spare_folder(paths: &FleetPaths) -> PathBuf {
    paths.state.join("spare")
}

pub fn log_path(paths: &FleetPaths) -> PathBuf {
    paths.state.join("writes.jsonl")
}

/// Where what fleet had of a home is put when the project gets another.
pub fn earlier_homes(paths: &FleetPaths) -> PathBuf {
    paths.state.join("earlier-homes")
}

/// Puts aside all from which the last home would be restored, so that the next starts afresh.
pub fn set_aside(paths: &FleetPaths) -> Result<()> {
    let aside = earlier_homes(paths).join(jiff::Timestamp::now().as_millisecond().to_string());
    for path in [log_path(paths), spare_folder(paths), copy_path(paths)].iter().filter(|path| path.exists()) {
        let moved = fs::create_dir_all(&aside)
            .and_then(|()| fs::rename(path, aside.join(path.file_name().unwrap_or_default())));
        moved.map_err(|error| files::refusal("move", path, &error))?;
    }
    Ok(())
}
