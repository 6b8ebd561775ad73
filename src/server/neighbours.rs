//! Counting what needs the person in their other projects, with no polling.
//!
//! A server whose count changes makes and removes one file beside the sockets. Every other server watches that folder.

use std::fs;

use super::event::{Event, Events};
use crate::app::control::ask_status;
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;

pub fn signal_file(paths: &FleetPaths) -> PathBuf {
    paths.socket_folder().join("needs-changed")
}

/// Blocks. If it fails, the others only keep an old count.
pub fn tell(paths: &FleetPaths) {
    let _ = fs::write(signal_file(paths), "").and_then(|()| fs::remove_file(signal_file(paths)));
}

pub fn count(paths: &FleetPaths, events: &Events) {
    let paths = paths.clone();
    events.work(move || {
        let asked = std::time::Instant::now();
        let others = FleetPaths::running().into_iter().filter(|other| other.project != paths.project);
        Event::Elsewhere(
            asked,
            others.filter_map(|other| ask_status(&other)).map(|status| status.needs).sum(),
        )
    });
}
