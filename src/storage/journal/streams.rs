//! Which files of the journal count for this checkout, and reading them.

use std::fs;
use std::io::{BufRead, BufReader};

use super::line::{Counts, Head, MARKER, place_of};
use super::snapshot::Watermark;
use crate::domain::config::FORMAT;
use crate::domain::prelude::*;
use crate::home::change::FileChange;
use crate::home::paths::FleetPaths;
use crate::os::files;
use crate::storage::store::Batch;

/// The journal's files. A stream is a writer's segments in order, or one file that has no writer.
pub struct Streams<'a> {
    pub paths: &'a FleetPaths,
    pub own: Option<String>,
    /// By their paths in the home.
    pub files: BTreeSet<PathBuf>,
    /// Texts that stand for files, which could not yet be mended.
    stand_ins: BTreeMap<&'a Path, &'a str>,
    /// Lines that have yet to reach their files.
    late: BTreeMap<PathBuf, String>,
}

/// A file, or the rest of one.
pub struct Text {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// Where the lines begin that have yet to be replayed.
    start: usize,
}

/// A line that has yet to be read.
pub struct Raw<'a> {
    path: &'a Path,
    number: usize,
    pub bytes: &'a [u8],
}

impl Raw<'_> {
    pub fn place(&self, home: &Path) -> String {
        format!("{} line {}", home.join(self.path).display(), self.number)
    }

    pub fn stream(&self) -> &str {
        stream_of(self.path)
    }
}

impl Text {
    pub fn lines(&self) -> impl Iterator<Item = Raw<'_>> {
        let (before, rest) = self.bytes.split_at(self.start.min(self.bytes.len()));
        let first = 1 + before.iter().filter(|byte| **byte == b'\n').count();
        let lines =
            (first..).zip(rest.split(|&byte| byte == b'\n')).filter(|_| self.path != Path::new(MARKER));
        lines.filter(|(_, bytes)| !bytes.is_empty()).map(|(number, bytes)| Raw {
            path: &self.path,
            number,
            bytes,
        })
    }
}

/// The writer of a segment, or the name of a file that has none.
pub fn stream_of(path: &Path) -> &str {
    path.iter().nth(1).and_then(|name| name.to_str()).unwrap_or_default()
}

impl<'a> Streams<'a> {
    pub fn list(paths: &'a FleetPaths, unwritten: &'a [Batch]) -> Self {
        let (mut stand_ins, mut late) = (BTreeMap::new(), BTreeMap::<_, String>::new());
        for batch in unwritten {
            for change in &batch.changes {
                if let FileChange::Write { path, text } = change
                    && super::is_journal(path)
                {
                    stand_ins.insert(path.as_path(), text.as_str());
                }
            }
            batch.lines.iter().for_each(|line| late.entry(place_of(line)).or_default().extend(["\n", line]));
        }
        let named = stand_ins.keys().map(|path| path.to_path_buf()).chain(late.keys().cloned());
        let files = super::all(&paths.home).into_iter().chain(named).collect();
        Self { paths, own: super::writer(paths), files, stand_ins, late }
    }

    pub fn is_own(&self, path: &Path) -> bool {
        self.own.as_deref() == Some(stream_of(path))
    }

    /// Whether a file will hold more than it does now.
    pub fn is_behind(&self, path: &Path) -> bool {
        self.stand_ins.contains_key(path) || self.late.contains_key(path)
    }

    /// What the home held when this checkout wrote its first fact; nothing before that.
    pub fn inheritance(&self) -> Option<Counts> {
        let first = self.files.iter().find(|path| self.is_own(path))?;
        let lines: Box<dyn BufRead> = match self.is_behind(first) {
            true => Box::new(std::io::Cursor::new(self.bytes(first).ok()?)),
            false => Box::new(BufReader::new(fs::File::open(self.paths.home.join(first)).ok()?)),
        };
        lines.split(b'\n').map_while(Result::ok).find_map(|line| Head::of(&line))?.inherits
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        let file = self.paths.home.join(path);
        let mut bytes =
            match self.stand_ins.get(path).map_or_else(|| fs::read(&file), |text| Ok(text.as_bytes().into()))
            {
                Ok(bytes) => bytes,
                Err(_) if self.late.contains_key(path) && !file.exists() => Vec::new(),
                Err(error) => return Err(files::refusal("read", &file, &error)),
            };
        bytes.extend(self.late.get(path).into_iter().flat_map(|lines| lines.bytes()));
        Ok(bytes)
    }

    /// All that lies past `watermark`. Refuses a line of a later format.
    pub fn read(&self, watermark: Option<&Watermark>) -> Result<Vec<Text>> {
        let (current, mut texts) = (format!("{{\"v\":{FORMAT},"), Vec::new());
        for path in &self.files {
            let Some(start) = watermark.map_or(Some(0), |watermark| watermark.start_in(path)) else {
                continue;
            };
            let bytes = self.bytes(path)?;
            let others = (1..)
                .zip(bytes.split(|&byte| byte == b'\n'))
                .filter(|(_, line)| !line.starts_with(current.as_bytes()) && !line.starts_with(b"{\"v\":1,"));
            for (number, line) in others {
                if let Some(Head { v, .. }) = Head::of(line).filter(|head| head.v > FORMAT) {
                    return Err(Refusal::too_new(
                        &Raw { path, number, bytes: line }.place(&self.paths.home),
                        v,
                    ));
                }
            }
            texts.push(Text { path: path.clone(), start, bytes });
        }
        Ok(texts)
    }
}
