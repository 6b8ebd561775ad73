//! The rows that have scrolled off the main screen, packed and compressed in blocks.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::line::Line;
use super::packed::Packed;
use super::rewrap::Rewrapper;

/// Packed rows are compressed once they reach this size. Larger blocks gain little, and are slower to open.
const BLOCK_BYTES: usize = 32 << 10;

/// What is known of some rows without reading them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub rows: u32,
    /// No row is wider than this.
    widest: u16,
    any_wrapped: bool,
}

/// Rows that no longer change, shared with snapshots.
#[derive(Debug)]
pub struct Block {
    pub outline: Outline,
    /// Its rows, until they are compressed.
    plain: Mutex<String>,
    compressed: OnceLock<Box<[u8]>>,
    /// The name of its file in a snapshot, once one has needed it.
    pub name: OnceLock<String>,
}

impl Block {
    pub fn stored(outline: Outline, compressed: Box<[u8]>, name: String) -> Self {
        Self { outline, plain: Mutex::default(), compressed: compressed.into(), name: name.into() }
    }

    pub fn compressed(&self) -> &[u8] {
        self.compressed.get_or_init(|| {
            let plain = mem::take(&mut *self.plain.lock().unwrap_or_else(PoisonError::into_inner));
            // A copy, since shrinking in place would leave the heap full of holes.
            lz4_flex::compress_prepend_size(plain.as_bytes()).as_slice().into()
        })
    }

    fn text(&self) -> String {
        let bytes = lz4_flex::decompress_size_prepended(self.compressed()).unwrap_or_default();
        String::from_utf8(bytes).unwrap_or_default()
    }
}

/// The rows of a history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    /// The numbers of the rows that are kept. The oldest block may hold some from before them.
    pub numbers: Range<u64>,
    /// Each block with the number of its first row.
    #[serde(skip)]
    pub blocks: VecDeque<(u64, Arc<Block>)>,
    /// The rows after the last block.
    pub tail: String,
    pub tail_outline: Outline,
}

impl Rows {
    pub fn tail_start(&self) -> u64 {
        self.numbers.end - u64::from(self.tail_outline.rows)
    }

    pub fn push(&mut self, row: Packed, width: u16) {
        if self.tail.len() >= BLOCK_BYTES {
            self.seal();
        }
        row.append_to(&mut self.tail);
        let outline = &mut self.tail_outline;
        outline.rows += 1;
        outline.widest = outline.widest.max(width);
        outline.any_wrapped |= row.wrapped;
        self.numbers.end += 1;
    }

    /// Puts the blocks of a saved history, oldest first, before its tail. Where one is lost, the rows
    /// before it move up to close the gap.
    pub fn attach(&mut self, blocks: Vec<(Outline, Option<Arc<Block>>)>) {
        self.tail_outline.rows = Packed::rows(&self.tail).count() as u32;
        let tail_rows = u64::from(self.tail_outline.rows);
        let stored = tail_rows + blocks.iter().map(|(outline, _)| u64::from(outline.rows)).sum::<u64>();
        let forgotten = stored.saturating_sub(self.numbers.end.saturating_sub(self.numbers.start));
        let oldest_is_lost = blocks.first().is_some_and(|(_, block)| block.is_none());
        self.numbers.end = self.numbers.end.clamp(stored, u64::MAX / 2);
        let mut start = self.tail_start();
        for block in blocks.into_iter().rev().filter_map(|(_, block)| block) {
            start -= u64::from(block.outline.rows);
            self.blocks.push_front((start, block));
        }
        self.numbers.start = self.numbers.end.min(start + if oldest_is_lost { 0 } else { forgotten });
    }

    /// Whether rows are forgotten before any save has seen them. Those that last are compressed by the next save.
    fn is_flooded(&self) -> bool {
        self.blocks
            .front()
            .is_some_and(|(start, block)| *start < self.numbers.start && block.name.get().is_none())
    }

    fn seal(&mut self) {
        if self.tail_outline.rows > 0 {
            let start = self.tail_start();
            let (outline, plain) = (mem::take(&mut self.tail_outline), self.tail.clone().into());
            let block = Block { outline, plain, compressed: OnceLock::new(), name: OnceLock::new() };
            if !self.is_flooded() {
                block.compressed();
            }
            self.blocks.push_back((start, Arc::new(block)));
            self.tail.clear();
        }
    }
}

/// The rows that were read last, since a view or a search reads many of one block in turn.
#[derive(Default)]
struct Opened {
    numbers: Range<u64>,
    text: String,
    starts: Vec<usize>,
}

pub struct History {
    rows: Rows,
    limit: u64,
    opened: Mutex<Opened>,
}

impl History {
    pub fn new(rows: Rows, limit: usize) -> Self {
        Self { rows, limit: limit as u64, opened: Mutex::default() }
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    pub fn numbers(&self) -> Range<u64> {
        self.rows.numbers.clone()
    }

    pub fn set_limit(&mut self, limit: usize) {
        if mem::replace(&mut self.limit, limit as u64) > self.limit {
            self.forget(self.excess());
        }
    }

    /// Adds a row that scrolled off the screen.
    pub fn push(&mut self, row: Packed, width: u16) {
        self.rows.push(row, width);
        // A resize may leave more rows than the limit. Only new output wears them down, so that
        // narrowing a pane and widening it again loses nothing.
        self.forget(self.excess().min(2));
    }

    /// Adds a row that a resize left no room for, whatever the limit.
    pub fn shelve(&mut self, row: Packed, width: u16) {
        self.rows.push(row, width);
    }

    /// Takes back the newest row if it is `wanted`, as a text for [`Packed::rows`].
    pub fn pop_if(&mut self, wanted: impl FnOnce(Packed) -> bool) -> Option<String> {
        let rows = &mut self.rows;
        if rows.numbers.is_empty() {
            return None;
        }
        if rows.tail.is_empty() {
            let (_, block) = rows.blocks.pop_back()?;
            (rows.tail, rows.tail_outline) = (block.text(), block.outline);
        }
        let last = Packed::rows(&rows.tail).next_back()?;
        let start = wanted(last).then(|| rows.tail.len() - last.stored_len())?;
        rows.tail_outline.rows -= 1;
        rows.numbers.end -= 1;
        self.opened = Mutex::default();
        Some(rows.tail.split_off(start))
    }

    /// Makes the newest row the end of its line.
    pub fn end_line(&mut self) {
        let text = self.pop_if(|row| row.wrapped).unwrap_or_default();
        for mut row in Packed::rows(&text) {
            row.wrapped = false;
            self.rows.push(row, 0);
        }
    }

    /// Forgets every row. Their numbers are not used again.
    pub fn clear(&mut self) {
        let end = self.rows.numbers.end;
        self.rows = Rows { numbers: end..end, ..Rows::default() };
        self.opened = Mutex::default();
    }

    pub fn line(&self, number: u64) -> Line {
        if !self.rows.numbers.contains(&number) {
            return Line::default();
        }
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if !opened.numbers.contains(&number) {
            *opened = self.open(number);
        }
        let start = opened.starts.get((number - opened.numbers.start) as usize);
        start
            .and_then(|&start| Packed::rows(&opened.text[start..]).next())
            .map(Packed::line)
            .unwrap_or_default()
    }

    /// Breaks every line anew for a screen of `cols` columns. The newest row must end its line.
    pub fn rewrap(&mut self, cols: u16) {
        let first = self.rows.numbers.start;
        let old = mem::replace(&mut self.rows, Rows { numbers: first..first, ..Rows::default() });
        self.opened = Mutex::default();
        let rows = &mut self.rows;
        let mut rewrapper = Rewrapper::new(cols);
        let rewrap = |rewrapper: &mut Rewrapper, rows: &mut Rows, start: u64, text: &str| {
            for row in Packed::rows(text).skip(first.saturating_sub(start) as usize) {
                rewrapper.add(row, 0, |row, width| rows.push(row, width));
            }
        };
        for (start, block) in &old.blocks {
            let Outline { rows: count, widest, any_wrapped } = block.outline;
            if widest <= cols && !any_wrapped && *start >= first && rewrapper.is_between_lines() {
                rows.seal();
                rows.blocks.push_back((rows.numbers.end, block.clone()));
                rows.numbers.end += u64::from(count);
            } else {
                rewrap(&mut rewrapper, rows, *start, &block.text());
            }
        }
        rewrap(&mut rewrapper, rows, old.tail_start(), &old.tail);
    }

    fn open(&self, number: u64) -> Opened {
        let blocks = &self.rows.blocks;
        let index = blocks.partition_point(|(start, block)| start + u64::from(block.outline.rows) <= number);
        let (first, text) = match blocks.get(index) {
            Some((start, block)) => (*start, block.text()),
            None => (self.rows.tail_start(), self.rows.tail.clone()),
        };
        let mut next = 0;
        let starts = Packed::rows(&text).map(|row| {
            next += row.stored_len();
            next - row.stored_len()
        });
        let starts: Vec<usize> = starts.collect();
        Opened { numbers: first..first + starts.len() as u64, text, starts }
    }

    fn excess(&self) -> u64 {
        (self.rows.numbers.end - self.rows.numbers.start).saturating_sub(self.limit)
    }

    fn forget(&mut self, count: u64) {
        let Rows { numbers, blocks, tail, tail_outline } = &mut self.rows;
        numbers.start += count;
        while blocks
            .pop_front_if(|(start, block)| *start + u64::from(block.outline.rows) <= numbers.start)
            .is_some()
        {}
        if numbers.is_empty() {
            tail.clear();
            *tail_outline = Outline::default();
        }
    }
}
