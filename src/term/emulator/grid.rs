//! The rows of one screen: their order, where they wrap, and which have changed.
//!
//! Most output is lines that are written once, left to right, and then scroll away. Such a row stays
//! packed, and goes to history as it is. Any other edit first moves the row into the cells.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::cells::Cells;
use super::damage::Damage;
use super::line::Line;
use super::packed::{Packed, Packer};
use super::pen::Pen;
use super::symbol;
use crate::domain::Size;

/// A row of the cells. It stays with the screen's row that took it, wherever that scrolls to.
#[derive(Clone, Copy)]
struct Slot {
    number: u16,
    /// From this column on, it holds only plain blanks.
    extent: u16,
}

struct Row {
    /// The row's text, until it has a slot.
    packed: Packer,
    slot: Option<Slot>,
    /// Where the text breaks off to go on in the next row: short of the edge if a wide character did not fit.
    wrap: Option<u16>,
}

pub struct Grid {
    size: Size,
    rows: VecDeque<Row>,
    cells: Cells,
    spare_slots: Vec<Slot>,
    damage: Damage,
    /// Whether appending leaves a row packed. It only pays on a screen whose rows go to history.
    pub streaming: bool,
}

impl Grid {
    /// A screen that starts with `rows`, cropped to fit, and is blank below them.
    pub fn new<'a>(size: Size, mut rows: impl Iterator<Item = Packed<'a>>, streaming: bool) -> Self {
        let rows = (0..size.rows).map(|_| {
            let row = rows.next();
            let packed = row.map(|row| row.cropped(size.cols)).unwrap_or_default();
            let wrap = row.filter(|row| row.wrapped).map(|_| packed.width());
            Row { packed, slot: None, wrap }
        });
        Self {
            size,
            rows: rows.collect(),
            cells: Cells::new(size.cols),
            spare_slots: Vec::new(),
            damage: Damage::all(),
            streaming,
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn damage(&mut self) -> &mut Damage {
        &mut self.damage
    }

    pub fn line(&self, row: u16) -> Line {
        let Some(row) = self.rows.get(usize::from(row)) else { return Line::default() };
        let Some(slot) = row.slot else { return row.packed.row(row.wrap.is_some()).line() };
        let mut line = Line { cells: Vec::with_capacity(slot.extent.into()), ..Line::default() };
        self.symbols(slot, row.wrap).for_each(|(symbol, width, pen)| line.push(symbol, width, pen));
        line.finish(row.wrap.is_some())
    }

    /// A row as styled text, and whether it is wrapped.
    pub fn packed(&self, row: u16) -> (Cow<'_, Packer>, bool) {
        let row = &self.rows[usize::from(row)];
        let Some(slot) = row.slot else { return (Cow::Borrowed(&row.packed), row.wrap.is_some()) };
        let mut packer = Packer::default();
        self.symbols(slot, row.wrap).for_each(|(symbol, width, pen)| packer.push(symbol, width, pen));
        (Cow::Owned(packer), row.wrap.is_some())
    }

    /// The same, if it costs nothing to give.
    pub fn still_packed(&self, row: u16) -> Option<Packed<'_>> {
        let row = self.rows.get(usize::from(row)).filter(|row| row.slot.is_none())?;
        Some(row.packed.row(row.wrap.is_some()))
    }

    /// The first `count` rows, for [`Packed::rows`].
    pub fn pack(&self, count: u16) -> String {
        let mut rows = String::new();
        for (packer, wrapped) in (0..count).map(|row| self.packed(row)) {
            packer.row(wrapped).append_to(&mut rows);
        }
        rows
    }

    /// How many rows there are down to the last that holds anything.
    pub fn used_rows(&self) -> u16 {
        (0..self.size.rows).rfind(|&row| !self.line(row).cells.is_empty()).map_or(0, |row| row + 1)
    }

    /// The character that covers `col`: its first column, text, width and pen.
    pub fn symbol_at(&mut self, row: u16, col: u16) -> Option<(u16, &str, u16, &Pen)> {
        let slot = self.edit(row, 0);
        let at = |col| self.cells.get(slot, col).map(|(symbol, width, pen)| (col, symbol, width, pen));
        at(col).or_else(|| at(col.checked_sub(1)?))
    }

    /// Overwrites `cols` with `text`, which is exactly that wide.
    pub fn write(&mut self, index: u16, cols: Range<u16>, text: &str, pen: &Pen) {
        let row = &mut self.rows[usize::from(index)];
        row.wrap = row.wrap.map(|wrap| wrap.max(cols.end));
        if self.streaming && row.slot.is_none() && cols.start >= row.packed.width() {
            row.packed.pad(cols.start, &Pen::default());
            row.packed.push(text, cols.end - cols.start, pen);
            self.damage.add(index);
        } else {
            let slot = self.edit(index, cols.end);
            self.cells.write(slot, cols, text, pen);
        }
    }

    /// Notes that the row's text goes on in the next row after `col` columns.
    pub fn wrap(&mut self, index: u16, col: u16) {
        self.erase(index, col..self.size.cols, &Pen::default());
        let row = &mut self.rows[usize::from(index)];
        row.wrap = Some(col);
        if row.slot.is_none() {
            row.packed.pad(col, &Pen::default());
        }
        self.damage.add(index);
    }

    pub fn erase(&mut self, index: u16, mut cols: Range<u16>, pen: &Pen) {
        if cols.is_empty() {
            return;
        }
        if cols == (0..self.size.cols) {
            return self.clear(index..index + 1, pen);
        }
        let row = &mut self.rows[usize::from(index)];
        if cols.end == self.size.cols && row.wrap.take().is_some() {
            self.damage.add(index);
        }
        if pen.is_plain() {
            cols.end = cols.end.min(row.slot.map_or(row.packed.width(), |slot| slot.extent));
        }
        if !cols.is_empty() {
            let slot = self.edit(index, cols.end);
            self.cells.erase(slot, cols, pen);
        }
    }

    pub fn clear(&mut self, rows: Range<u16>, pen: &Pen) {
        for row in self.rows.range_mut(usize::from(rows.start)..rows.end.into()) {
            row.packed.clear();
            row.wrap = None;
            self.spare_slots.extend(row.slot.take());
            if !pen.is_plain() {
                row.packed.pad(self.size.cols, pen);
            }
        }
        self.damage.add_range(rows);
    }

    /// Pushes the row's cells to the right, leaving `cols` blank.
    pub fn insert(&mut self, index: u16, cols: Range<u16>, pen: &Pen) {
        let slot = self.edit(index, self.size.cols);
        self.cells.insert(slot, cols.clone());
        self.cells.erase(slot, cols, pen);
        self.fill_wrap(index);
    }

    /// Removes `cols`, pulling the rest of the row to the left.
    pub fn delete(&mut self, index: u16, cols: Range<u16>, pen: &Pen) {
        let slot = self.edit(index, self.size.cols);
        let freed = self.size.cols - (cols.end - cols.start)..self.size.cols;
        self.cells.delete(slot, cols);
        self.cells.erase(slot, freed, pen);
        self.fill_wrap(index);
    }

    /// Moves `rows` up by `count`, which is at most their number.
    pub fn scroll_up(&mut self, rows: Range<u16>, count: u16, pen: &Pen) {
        self.rotate(rows.start, rows.end - 1, count);
        self.clear(rows.end - count..rows.end, pen);
        self.damage.add_range(rows);
    }

    /// Moves `rows` down by `count`, which is at most their number.
    pub fn scroll_down(&mut self, rows: Range<u16>, count: u16, pen: &Pen) {
        self.rotate(rows.end - 1, rows.start, count);
        self.clear(rows.start..rows.start + count, pen);
        self.damage.add_range(rows);
    }

    fn rotate(&mut self, from: u16, to: u16, count: u16) {
        if (from, to) == (0, self.size.rows - 1) {
            return self.rows.rotate_left(count.into());
        }
        for _ in 0..count {
            if let Some(row) = self.rows.remove(from.into()) {
                self.rows.insert(to.into(), row);
            }
        }
    }

    /// Makes the last column part of a wrapped row's text, once cells have been moved through it.
    fn fill_wrap(&mut self, index: u16) {
        let row = &mut self.rows[usize::from(index)];
        row.wrap = row.wrap.map(|_| self.size.cols);
    }

    fn symbols(&self, slot: Slot, wrap: Option<u16>) -> impl Iterator<Item = (&str, u16, &Pen)> {
        (0..wrap.unwrap_or(slot.extent)).filter_map(move |col| self.cells.get(slot.number, col))
    }

    /// Readies a row for an edit that reaches up to column `end`, and returns its slot.
    fn edit(&mut self, index: u16, end: u16) -> u16 {
        let row = &mut self.rows[usize::from(index)];
        let slot = row.slot.get_or_insert_with(|| {
            let spare = self.spare_slots.pop();
            let Slot { number, extent } =
                spare.unwrap_or_else(|| Slot { number: self.cells.add_row(), extent: 0 });
            self.cells.erase(number, 0..extent, &Pen::default());
            let mut col = 0;
            row.packed.row(false).runs(|text, pen| {
                let (_, width) = symbol::fit(text, Size::MAX);
                self.cells.write(number, col..col + width, text, pen);
                col += width;
            });
            Slot { number, extent: col }
        });
        slot.extent = slot.extent.max(end);
        self.damage.add(index);
        slot.number
    }
}
