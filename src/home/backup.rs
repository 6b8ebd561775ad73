//! Where, in the state folder, fleet keeps what it would restore a home from.

use std::fs;
use std::path::PathBuf;

use super::site::Site;
use crate::domain::Refusal;
use crate::os::files;

pub fn copy_path(site: &Site) -> PathBuf {
    site.state.join("home.git")
}

pub fn spare_folder(site: &Site) -> PathBuf {
    site.state.join("spare")
}

pub fn log_path(site: &Site) -> PathBuf {
    site.state.join("writes.jsonl")
}

/// Where what fleet had of a home is put when the project gets another.
pub fn earlier_homes(site: &Site) -> PathBuf {
    site.state.join("earlier-homes")
}

/// Puts aside all from which the last home would be restored, so that the next starts afresh.
pub fn set_aside(site: &Site) -> Result<(), Refusal> {
    let aside = earlier_homes(site).join(jiff::Timestamp::now().as_millisecond().to_string());
    for path in [log_path(site), spare_folder(site), copy_path(site)].iter().filter(|path| path.exists()) {
        let moved = fs::create_dir_all(&aside)
            .and_then(|()| fs::rename(path, aside.join(path.file_name().unwrap_or_default())));
        moved.map_err(|error| files::refusal("move", path, &error))?;
    }
    Ok(())
}
