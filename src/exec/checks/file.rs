//! `file`: it is there, and holds the text.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::{Outcome, search};
use crate::domain::acceptance::Request;

pub fn check(path: &str, contains: Option<&str>, request: &Request, folder: &Path) -> Outcome {
    examine(path, contains, request.confined, folder).unwrap_or_else(|error| {
        Err(match error.kind() {
            ErrorKind::NotFound => format!("there is no {path} in {}", folder.display()),
            _ => format!("cannot read {path}: {error}"),
        })
    })
}

fn examine(path: &str, contains: Option<&str>, confined: bool, folder: &Path) -> io::Result<Outcome> {
    let folder = folder.canonicalize()?;
    let named = folder.join(path);
    // By the nearest part that exists, so that the answer does not tell what is there outside.
    let reached = named
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())
        .and_then(|part| part.canonicalize().ok());
    if confined && !reached.is_some_and(|real| real.starts_with(&folder)) {
        return Ok(Err(format!("{path} leads outside {}, or nowhere", folder.display())));
    }
    let metadata = named.metadata()?;
    if !metadata.is_file() {
        return Ok(Err(format!(
            "{path} is {}",
            if metadata.is_dir() { "a folder" } else { "no plain file" }
        )));
    }
    match contains {
        // A pipe that took the file's place meanwhile must not hold the check up.
        Some(needle) => search(crate::os::files::open_at_once(&named)?, needle),
        None => Ok(Ok(format!("it has {} bytes", metadata.len()))),
    }
}
