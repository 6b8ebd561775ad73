//! Keeping `SSH_AUTH_SOCK` good in old panes and for the server's git: theirs names a link, which follows the latest login.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::paths::FleetPaths;
use crate::os::blocking::{self, Allowed};

/// Points the link at the first of `sockets` that exists. With none, it stays as it is.
pub fn follow<'a>(paths: &FleetPaths, sockets: impl Iterator<Item = &'a str>) {
    let _io = blocking::allow(Allowed::Prerequisite);
    let link = paths.ssh_agent();
    let Some(socket) = sockets.map(Path::new).find(|socket| *socket != link && socket.exists()) else {
        return;
    };
    if fs::read_link(&link).is_ok_and(|now| now == socket) {
        return;
    }
    let fresh = link.with_extension(format!("new{}", std::process::id()));
    let _ = fs::remove_file(&fresh);
    if let Err(error) = symlink(socket, &fresh).and_then(|()| fs::rename(&fresh, &link)) {
        tracing::warn!("cannot link {}: {error}", link.display());
    }
}
