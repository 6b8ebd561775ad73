//! Saving a new text over a file that people edit. The file keeps its line ends, and a link to it stays a link.

use crate::domain::prelude::*;
use crate::os::files;

/// The file that `path` really leads to, and `text` with that file's line ends.
pub fn prepare(path: &Path, text: String) -> (PathBuf, String) {
    let is_windows = std::fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\r'));
    let text = if is_windows { text.replace('\n', "\r\n") } else { text };
    (path.canonicalize().unwrap_or_else(|_| path.to_owned()), text)
}

pub fn store(path: &Path, text: String) -> Result<()> {
    let (real, text) = prepare(path, text);
    files::store(&real, text.as_bytes())
}
