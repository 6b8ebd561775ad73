//! What a node keeps of one run: that it was begun, its events and its latest output.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use serde::de::DeserializeOwned;

use crate::domain::RunId;
use crate::domain::prelude::*;
use crate::os::{channel, files};
use crate::wire::node::Posting;

/// Output is kept in files of this size, and only the last two of them.
const SEGMENT: u64 = 2 << 20;

/// Refuses a name that could not be a folder's.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if !name.is_empty() && !name.starts_with('.') && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(refusal!("{name:?} cannot name a folder on a node", "use letters, digits and dashes"))
}

#[derive(Clone)]
pub struct RunFolder(pub PathBuf);

impl RunFolder {
    /// The run with this id, in a node's folder.
    pub fn of(node: &Path, run: &RunId) -> Result<Self> {
        check_name(run).map(|()| Self(node.join("runs").join(run)))
    }

    /// The bare repo that a node's runs share.
    pub fn store(node: &Path) -> PathBuf {
        node.join("repo.git")
    }

    pub fn node(&self) -> &Path {
        self.0.ancestors().nth(2).unwrap_or(&self.0)
    }

    /// Where the stores of its submodules are.
    pub fn modules(&self) -> PathBuf {
        self.0.join("modules")
    }

    /// Its worktree, and the project's folder in that, once they are there.
    pub fn workplace(&self) -> Result<(PathBuf, PathBuf)> {
        let Posting { order, worktree, .. } = self.read_order()?;
        let top = self.worktree(&worktree)?;
        let place = top.join(order.inside);
        Ok((top, place.canonicalize().map_err(|error| files::refusal("open", &place, &error))?))
    }

    pub fn order(&self) -> PathBuf {
        self.0.join("order.json")
    }

    pub fn read_order<T: DeserializeOwned>(&self) -> Result<T> {
        let order = fs::read(self.order()).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        order.map_err(|error| files::refusal("read", &self.order(), &error))
    }

    /// The node's worktree with this name.
    pub fn worktree(&self, name: &str) -> Result<PathBuf> {
        check_name(name).map(|()| self.node().join("work").join(name))
    }

    fn events(&self) -> PathBuf {
        self.0.join("events.v1.jsonl")
    }

    /// Takes the one right to start the run, in a way that outlasts a power cut. False if it was ever taken.
    pub fn claim(&self) -> io::Result<bool> {
        fs::create_dir_all(&self.0)?;
        match File::create_new(self.events()) {
            Ok(file) => file.sync_all()?,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
            Err(error) => return Err(error),
        }
        self.0.ancestors().take(4).try_for_each(|folder| File::open(folder)?.sync_all())?;
        Ok(true)
    }

    pub fn is_claimed(&self) -> bool {
        self.events().exists()
    }

    pub fn append(&self, event: &impl Serialize) -> Result<()> {
        let written = channel::line(event).and_then(|line| files::append_lines(&self.events(), &line));
        written
            .and_then(|file| file.sync_data())
            .map_err(|error| files::refusal("write", &self.events(), &error))
    }

    /// The whole lines from `offset` on, which is moved past them. One that a crash tore is left out.
    pub fn read<T: DeserializeOwned>(&self, offset: &mut u64) -> Vec<T> {
        let Ok(mut file) = File::open(self.events()).map(BufReader::new) else { return Vec::new() };
        let (mut events, mut line) = (Vec::new(), Vec::new());
        let _ = file.seek(SeekFrom::Start(*offset));
        while file.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            *offset += line.len() as u64;
            events.extend(serde_json::from_slice(&line).ok());
            line.clear();
        }
        events
    }

    fn segment(&self, number: u64) -> PathBuf {
        self.0.join(format!("output.{number}"))
    }

    /// Adds output at `offset`, which is moved past it.
    pub fn write_output(&self, offset: &mut u64, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (number, within) = (*offset / SEGMENT, *offset % SEGMENT);
            let mut file = File::options().append(true).create(true).open(self.segment(number))?;
            let written = file.write(&bytes[..bytes.len().min((SEGMENT - within) as usize)])?;
            if let Some(old) = number.checked_sub(2).filter(|_| within == 0) {
                let _ = fs::remove_file(self.segment(old));
            }
            (*offset, bytes) = (*offset + written as u64, &bytes[written..]);
        }
        Ok(())
    }

    /// Up to `most` bytes of output from `offset`, or from the oldest kept after it. `offset` is moved past them.
    pub fn read_output(&self, offset: &mut u64, most: usize) -> Vec<u8> {
        loop {
            if let Ok(file) = File::open(self.segment(*offset / SEGMENT)) {
                let mut bytes = vec![0; most];
                let count = file.read_at(&mut bytes, *offset % SEGMENT).unwrap_or(0);
                bytes.truncate(count);
                *offset += count as u64;
                return bytes;
            }
            let number = |name: &str| name.strip_prefix("output.")?.parse::<u64>().ok();
            let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
            let kept = entries.filter_map(|entry| number(entry.file_name().to_str()?));
            match kept.min().filter(|oldest| *oldest > *offset / SEGMENT) {
                Some(oldest) => *offset = oldest.saturating_mul(SEGMENT),
                None => return Vec::new(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_claimed_once_and_a_torn_event_costs_only_itself() {
        let node = tempfile::tempdir().unwrap();
        let run = RunFolder::of(node.path(), &RunId::new("a1")).unwrap();
        assert_eq!([run.claim().unwrap(), run.claim().unwrap()], [true, false]);
        fs::write(run.events(), "\"one\"\n\"tw").unwrap();
        let mut offset = 0;
        assert_eq!(run.read::<String>(&mut offset), ["one"]);
        run.append(&"three").unwrap();
        assert_eq!(run.read::<String>(&mut offset), ["three"]);
        assert!(RunFolder::of(node.path(), &RunId::new("../a1")).is_err());
    }

    #[test]
    fn a_reader_that_fell_behind_goes_on_from_the_oldest_output_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (run, mut written, mut read) = (RunFolder(folder.path().to_owned()), 0, 7);
        for letter in *b"abc" {
            run.write_output(&mut written, &vec![letter; SEGMENT as usize - 1]).unwrap();
        }
        assert_eq!(run.read_output(&mut read, 2), b"bb");
        assert_eq!(read, SEGMENT + 2);
        assert!(run.read_output(&mut written, 2).is_empty());
    }
}
