//! Input that a pane has yet to take when the server restarts, such as the rest of a long paste.

use std::fs;
use std::path::PathBuf;

use crate::app::Context;
use crate::home::paths::FleetPaths;
use crate::os::files;
use crate::panes::Pane;

fn folder(paths: &FleetPaths) -> PathBuf {
    paths.state.join("untaken")
}

/// It is named for the process, so that no later one gets it.
fn file(paths: &FleetPaths, pane: &Pane) -> Option<PathBuf> {
    Some(folder(paths).join(pane.pid()?.to_string()))
}

pub fn leave(cx: &mut Context) {
    for pane in cx.panes.iter_mut().filter(|pane| !pane.input().is_empty()) {
        if let Some(Err(refusal)) = file(&cx.paths, pane).map(|file| files::store(&file, &pane.take_input()))
        {
            tracing::warn!("input for {} is lost: {refusal}", pane.name);
        }
    }
}

pub fn take_up(cx: &mut Context) {
    for pane in cx.panes.iter_mut() {
        if let Some(bytes) = file(&cx.paths, pane).and_then(|file| fs::read(file).ok()) {
            pane.type_in(&bytes, cx.now);
        }
    }
    let _ = fs::remove_dir_all(folder(&cx.paths));
}
