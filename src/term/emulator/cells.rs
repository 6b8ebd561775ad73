//! A screen's cells, kept by vt100. This is the only file that names it.
//!
//! vt100 is sent a small set of sequences that it gets right: it is never left to wrap, to scroll or to
//! cut a wide character. Its cells have no room for links or strikethrough, so their foreground colour
//! holds the number of a [`Pen`] instead.

use std::collections::HashMap;
use std::fmt::Write;
use std::num::NonZeroU16;
use std::ops::Range;

use super::pen::Pen;
use crate::domain::Size;

/// vt100 drops U+FFFD, so it is given this noncharacter in its place.
pub const STAND_IN: &str = "\u{fdd0}";
const REPLACEMENT: &str = "\u{fffd}";
/// Unused pens are not looked for until there are this many.
const FEW_PENS: usize = 1024;

pub struct Cells {
    parser: vt100::Parser,
    size: Size,
    /// Pens by number. Number 0 is the plain one.
    pens: Vec<Pen>,
    numbers: HashMap<Pen, usize>,
    unused: Vec<usize>,
    /// How many pens there may be before the unused ones are looked for.
    pen_limit: usize,
    /// The pen that vt100 writes with.
    selected: usize,
    script: String,
}

impl Cells {
    /// Starts with no rows: each takes 32 bytes a column, and many panes need few of them.
    pub fn new(cols: u16) -> Self {
        Self {
            parser: vt100::Parser::new(NonZeroU16::MIN, at_least_one(cols), 0),
            size: Size { cols, rows: 0 },
            pens: vec![Pen::default()],
            numbers: HashMap::new(),
            unused: Vec::new(),
            pen_limit: FEW_PENS,
            selected: 0,
            script: String::new(),
        }
    }

    /// Adds a blank row, and returns its number.
    pub fn add_row(&mut self) -> u16 {
        self.size.rows += 1;
        self.parser.set_size(at_least_one(self.size.rows), at_least_one(self.size.cols));
        self.size.rows - 1
    }

    /// The text, width and pen of a cell, or `None` for the second half of a wide character.
    pub fn get(&self, row: u16, col: u16) -> Option<(&str, u16, &Pen)> {
        let cell = self.parser.screen().cell(row, col).filter(|cell| !cell.is_wide_continuation())?;
        let symbol = if cell.has_contents() { cell.contents() } else { " " };
        let symbol = if symbol.starts_with(STAND_IN) { REPLACEMENT } else { symbol };
        Some((symbol, 1 + u16::from(cell.is_wide()), &self.pens[pen_number(cell)]))
    }

    /// Overwrites `cols` with `text`, which is exactly that wide.
    pub fn write(&mut self, row: u16, cols: Range<u16>, text: &str, pen: &Pen) {
        self.separate(row, cols.start);
        self.separate(row, cols.end);
        self.select(pen);
        self.seek(row, cols.start);
        if text.is_ascii() {
            self.script.push_str(text);
        } else {
            self.script.push_str(&text.replace(REPLACEMENT, STAND_IN));
        }
        self.run();
    }

    pub fn erase(&mut self, row: u16, cols: Range<u16>, pen: &Pen) {
        self.separate(row, cols.start);
        self.separate(row, cols.end);
        self.select(pen);
        self.edit(row, cols, 'X');
    }

    /// Pushes the row's cells to the right, leaving `cols` blank.
    pub fn insert(&mut self, row: u16, cols: Range<u16>) {
        self.separate(row, cols.start);
        self.separate(row, self.size.cols - (cols.end - cols.start));
        self.edit(row, cols, '@');
    }

    /// Removes `cols`, pulling the rest of the row to the left.
    pub fn delete(&mut self, row: u16, cols: Range<u16>) {
        self.separate(row, cols.start);
        self.separate(row, cols.end);
        self.edit(row, cols, 'P');
    }

    /// Blanks a wide character that lies across the left edge of `col`.
    fn separate(&mut self, row: u16, col: u16) {
        let screen = self.parser.screen();
        if col > 0 && screen.cell(row, col).is_some_and(vt100::Cell::is_wide_continuation) {
            let pen = screen.cell(row, col - 1).map(|cell| self.pens[pen_number(cell)].clone());
            self.select(&pen.unwrap_or_default());
            self.edit(row, col - 1..col + 1, 'X');
        }
    }

    fn edit(&mut self, row: u16, cols: Range<u16>, action: char) {
        if !cols.is_empty() {
            self.seek(row, cols.start);
            let _ = write!(self.script, "\x1b[{}{action}", cols.len());
        }
        self.run();
    }

    fn seek(&mut self, row: u16, col: u16) {
        if self.parser.screen().cursor_position() != (row, col) {
            let _ = write!(self.script, "\x1b[{};{}H", row + 1, col + 1);
        }
    }

    fn run(&mut self) {
        self.parser.process(self.script.as_bytes());
        self.script.clear();
    }

    fn select(&mut self, pen: &Pen) {
        if self.pens[self.selected] == *pen {
            return;
        }
        self.selected = self.number(pen);
        let _ = match (self.selected as u32).to_be_bytes() {
            [_, 0, 0, 0] => self.script.write_str("\x1b[m"),
            [_, 0, 0, low] => write!(self.script, "\x1b[38;5;{low}m"),
            [_, high, middle, low] => write!(self.script, "\x1b[38;2;{high};{middle};{low}m"),
        };
    }

    fn number(&mut self, pen: &Pen) -> usize {
        if pen.is_plain() {
            return 0;
        }
        if let Some(&number) = self.numbers.get(pen) {
            return number;
        }
        if self.unused.is_empty() && self.pens.len() >= self.pen_limit {
            self.find_unused_pens();
        }
        let number = self.unused.pop().unwrap_or_else(|| {
            self.pens.push(Pen::default());
            self.pens.len() - 1
        });
        self.pens[number] = pen.clone();
        self.numbers.insert(pen.clone(), number);
        number
    }

    fn find_unused_pens(&mut self) {
        let mut used = vec![false; self.pens.len()];
        for row in 0..self.size.rows {
            for cell in (0..self.size.cols).filter_map(|col| self.parser.screen().cell(row, col)) {
                used[pen_number(cell)] = true;
            }
        }
        self.numbers.retain(|_, number| used[*number]);
        self.unused = (1..used.len()).filter(|&number| !used[number]).collect();
        // Leave room for enough new pens to pay for the next search.
        let cells = usize::from(self.size.rows) * usize::from(self.size.cols);
        self.pen_limit = FEW_PENS.max(2 * self.numbers.len() + cells / 16);
    }
}

fn at_least_one(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN)
}

fn pen_number(cell: &vt100::Cell) -> usize {
    match cell.fgcolor() {
        vt100::Color::Default => 0,
        vt100::Color::Idx(low) => low.into(),
        vt100::Color::Rgb(high, middle, low) => u32::from_be_bytes([0, high, middle, low]) as usize,
    }
}
