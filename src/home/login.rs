//! The PATH of the operator's latest login. A fleet runs for weeks, and a CLI may be installed meanwhile.

use std::fs;

use super::paths::FleetPaths;
use crate::os::blocking::{self, Allowed};
use crate::os::files;

const FILE: &str = "login-path";

pub fn path(paths: &FleetPaths) -> String {
    let _io = blocking::allow(Allowed::Settings);
    fs::read_to_string(paths.state.join(FILE)).unwrap_or_default()
}

/// Puts this process's on record. Where it cannot be, the fleet's own still serves.
pub fn lend(paths: &FleetPaths) {
    if let Ok(own) = std::env::var("PATH")
        && own != path(paths)
    {
        let _ = files::replace(&paths.state.join(FILE), own.as_bytes());
    }
}
