//! A terminal's whole state, taken in a moment and saved elsewhere. `docs/dev/terminal.md` has the format.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Terminal;
use super::carriage::Carriage;
use super::grid::Grid;
use super::history::{Block, History, Outline, Rows};
use super::packed::Packed;
use super::reports::Reports;
use super::scanner::Scanner;
use super::screen::Screen;
use super::settings::Settings;
use crate::domain::Size;
use crate::os::{channel, files};
use crate::term::HostColors;

/// Raised when a later fleet writes what this one would misread. Added fields need only a default.
const VERSION: u32 = 1;
const INDEX: &str = "screen.json";
const BLOCK_SUFFIX: &str = ".lz4";
/// Starts the name of a file that is still being written.
const PARTIAL_PREFIX: &str = ".partial";

/// The index is written afresh once it is this long.
const INDEX_BYTES: u64 = 128 << 10;

/// All that a terminal knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    size: Size,
    main: String,
    alternate: Option<String>,
    history: Rows,
    carriage: Carriage,
    settings: Settings,
    reports: Reports,
    host_colors: HostColors,
    scanner: Scanner,
}

#[derive(Serialize, Deserialize)]
struct Index<S> {
    version: u32,
    /// The files of the history's blocks, oldest first.
    blocks: Vec<(String, Outline)>,
    terminal: S,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

impl Terminal {
    /// Copies the screens, and shares the history.
    pub fn snapshot(&self) -> Snapshot {
        let Screen { grid, covered, history, carriage } = &self.screen;
        let pack = |grid: &Grid| grid.pack(grid.size().rows);
        Snapshot {
            size: self.size(),
            main: pack(covered.as_ref().unwrap_or(grid)),
            alternate: covered.is_some().then(|| pack(grid)),
            history: history.rows().clone(),
            carriage: carriage.clone(),
            settings: self.settings.clone(),
            reports: self.reports.clone(),
            host_colors: self.host_colors,
            scanner: self.scanner.to_save(),
        }
    }

    /// The terminal that `snapshot` was taken of, with no replies or events waiting.
    /// History beyond the limit stays until new output pushes it out.
    pub fn restore(snapshot: Snapshot, history_limit: usize) -> Self {
        let Snapshot {
            size,
            main,
            alternate,
            history,
            mut carriage,
            settings,
            reports,
            host_colors,
            scanner,
        } = snapshot;
        let size = size.clamped();
        carriage.keep_within(size);
        let main = Grid::new(size, Packed::rows(&main), true);
        let (grid, covered) = match alternate {
            Some(alternate) => (Grid::new(size, Packed::rows(&alternate), false), Some(main)),
            None => (main, None),
        };
        let screen = Screen { grid, covered, history: History::new(history, history_limit), carriage };
        Self { scanner, screen, settings, reports, host_colors, replies: Vec::new(), events: Vec::new() }
    }
}

impl Snapshot {
    /// Replaces the snapshot in `dir`, writing only the blocks of history that are not there yet.
    /// Saves into one folder must not overlap.
    pub fn save(&self, dir: &Path) -> io::Result<()> {
        let listing = fs::read_dir(dir).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(dir).and_then(|()| fs::read_dir(dir))
        });
        let present: HashSet<String> =
            listing?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        let mut blocks = Vec::new();
        let mut wanted = HashSet::new();
        for (_, block) in &self.history.blocks {
            let name = block.name.get_or_init(|| block_name(block.compressed()));
            if wanted.insert(name) && !present.contains(name) {
                replace(dir, name, block.compressed())?;
            }
            blocks.push((name.clone(), block.outline));
        }
        let index = channel::line(&Index { version: VERSION, blocks, terminal: self })?;
        let unwanted: Vec<_> =
            present.iter().filter(|name| *name != INDEX && !wanted.contains(name)).collect();
        // Replacing a file costs ten times as much as adding to it, since ext4 then writes it out.
        if unwanted.is_empty() && dir.join(INDEX).metadata().is_ok_and(|found| found.len() < INDEX_BYTES) {
            return files::append_lines(&dir.join(INDEX), &index).map(drop);
        }
        replace(dir, INDEX, &index)?;
        for name in unwanted {
            if name.ends_with(BLOCK_SUFFIX) || name.starts_with(PARTIAL_PREFIX) {
                // One that cannot be removed costs only space, and is tried again at the next save.
                let _ = fs::remove_file(dir.join(name));
            }
        }
        Ok(())
    }

    /// Reads the snapshot in `dir`. A block of history that is damaged or missing is left out.
    pub fn load(dir: &Path) -> io::Result<Self> {
        let path = dir.join(INDEX);
        let fault = |kind, cause: String| io::Error::new(kind, format!("{}: {cause}", path.display()));
        let damaged = |error: serde_json::Error| fault(ErrorKind::InvalidData, format!("damaged: {error}"));
        let bytes = fs::read(&path).map_err(|error| fault(error.kind(), error.to_string()))?;
        // The last line stands, unless a crash tore it.
        let is_whole = |line: &&[u8]| serde_json::from_slice::<Version>(line).is_ok();
        let bytes = bytes.rsplit(|&byte| byte == b'\n').find(is_whole).unwrap_or(&bytes);
        let Version { version } = serde_json::from_slice(bytes).map_err(damaged)?;
        if version > VERSION {
            let cause = format!("written by a newer fleet, in format {version}; upgrade to read it");
            return Err(fault(ErrorKind::InvalidData, cause));
        }
        let Index::<Self> { blocks, mut terminal, .. } = serde_json::from_slice(bytes).map_err(damaged)?;
        let blocks = blocks.into_iter().map(|(name, outline)| (outline, read_block(dir, name, outline)));
        terminal.history.attach(blocks.collect());
        Ok(terminal)
    }
}

/// A block is named by its hash, which tells both whether it is already saved and whether it is intact.
fn block_name(compressed: &[u8]) -> String {
    let hash: String = Sha256::digest(compressed)[..12].iter().map(|byte| format!("{byte:02x}")).collect();
    hash + BLOCK_SUFFIX
}

fn read_block(dir: &Path, name: String, outline: Outline) -> Option<Arc<Block>> {
    let compressed = fs::read(dir.join(&name)).ok().filter(|bytes| block_name(bytes) == name)?;
    Some(Arc::new(Block::stored(outline, compressed.into(), name)))
}

fn replace(dir: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(dir)?;
    file.write_all(bytes)?;
    file.persist(dir.join(name))?;
    Ok(())
}
