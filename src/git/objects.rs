//! Trees and blobs, read one at a time from a `git cat-file` that stays open.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::domain::prelude::*;

/// The objects of the repo in one folder. Git is started at the first read.
pub struct Objects {
    folder: PathBuf,
    git: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

/// A file or a folder in a tree.
pub struct TreeEntry {
    pub name: String,
    pub id: String,
    pub is_folder: bool,
}

impl Objects {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), git: Mutex::default() }
    }

    /// The length of an id in this repo, in bytes, and the object's contents. None if there is no such object.
    fn ask(&self, name: &str) -> io::Result<Option<(usize, Vec<u8>)>> {
        let mut git = self.git.lock().unwrap_or_else(PoisonError::into_inner);
        let (child, output) = match &mut *git {
            Some(running) => running,
            none => {
                let mut command = super::command(&self.folder);
                command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
                let mut child = command.stderr(Stdio::null()).spawn()?;
                let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
                none.insert((child, BufReader::with_capacity(64 << 10, output)))
            }
        };
        child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{name}\n").as_bytes())?;
        // Either `ID KIND SIZE` and then the contents, each ended by a newline; or `NAME missing`.
        let mut head = String::new();
        if output.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some(size) = head.trim_end().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok())
        else {
            return Ok(None);
        };
        let mut contents = vec![0; size + 1];
        output.read_exact(&mut contents)?;
        contents.truncate(size);
        Ok(Some((head.find(' ').unwrap_or_default() / 2, contents)))
    }

    fn failure(&self, name: &str) -> Refusal {
        refusal!(format!("git cannot read {name} in {}", self.folder.display()), "run `git fsck` there")
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.ask(id).ok().flatten().map(|(_, contents)| contents).ok_or_else(|| self.failure(id))
    }

    /// What a commit has in this folder, which may be nothing. Links and submodules are left out.
    pub fn top(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let found = self.ask(&format!("{commit}:./")).map_err(|_| self.failure(commit))?;
        Ok(found.map(entries).unwrap_or_default())
    }

    /// The same, for a tree that is given by its id.
    pub fn tree(&self, id: &str) -> Result<Vec<TreeEntry>> {
        self.ask(id).ok().flatten().map(entries).ok_or_else(|| self.failure(id))
    }
}

/// Each entry is `MODE NAME`, a zero, and the id in binary.
fn entries((id_length, tree): (usize, Vec<u8>)) -> Vec<TreeEntry> {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let (mut rest, mut entries) = (tree.as_slice(), Vec::new());
    while let Some(end) = rest.iter().position(|byte| *byte == 0)
        && let Some((id, after)) = rest[end + 1..].split_at_checked(id_length)
    {
        if let Some((mode, name)) = String::from_utf8_lossy(&rest[..end]).split_once(' ')
            && (mode == "40000" || mode.starts_with("10"))
        {
            let mut hex = String::with_capacity(2 * id_length);
            hex.extend(id.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
            entries.push(TreeEntry { name: name.to_owned(), id: hex, is_folder: mode == "40000" });
        }
        rest = after;
    }
    entries
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Some((mut child, output)) = self.git.get_mut().ok().and_then(Option::take) {
            drop(output);
            // This closes its input first, at which it ends.
            let _ = child.wait();
        }
    }
}
