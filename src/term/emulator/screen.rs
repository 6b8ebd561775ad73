//! The main and alternate screens with their cursor: what printing, moving, erasing and scrolling do.

use std::iter;
use std::ops::Range;

use super::caret::{self, Caret};
use super::carriage::Carriage;
use super::cells::STAND_IN;
use super::damage::Damage;
use super::grid::Grid;
use super::history::History;
use super::packed::Packed;
use super::pen::Pen;
use super::{reflow, symbol};
use crate::domain::Size;

pub struct Screen {
    /// The screen that shows.
    pub grid: Grid,
    /// The main screen, while the alternate one shows.
    pub covered: Option<Grid>,
    pub history: History,
    pub carriage: Carriage,
}

impl Screen {
    pub fn new(size: Size, history: History) -> Self {
        Self {
            grid: Grid::new(size, iter::empty(), true),
            covered: None,
            history,
            carriage: Carriage::new(size),
        }
    }

    pub fn size(&self) -> Size {
        self.grid.size()
    }

    pub fn is_alternate(&self) -> bool {
        self.covered.is_some()
    }

    pub fn resize(&mut self, size: Size) {
        let Carriage { cursor, saved: [saved_main, _], .. } = &mut self.carriage;
        self.grid = match &mut self.covered {
            None => {
                let old_row = cursor.row;
                let grid = reflow::reflow(&self.grid, &mut self.history, cursor, size);
                // A saved cursor is usually near the live one, so it moves as far.
                saved_main.row = (saved_main.row + cursor.row).saturating_sub(old_row);
                grid
            }
            Some(main) => {
                *main = reflow::reflow(main, &mut self.history, saved_main, size);
                reflow::crop(&self.grid, cursor, size)
            }
        };
        self.carriage.margins = 0..size.rows;
        self.carriage.keep_within(size);
    }

    /// Shows a blank alternate screen, or the main screen again.
    pub fn set_alternate(&mut self, alternate: bool) {
        if alternate && !self.is_alternate() {
            let mut blank = Grid::new(self.size(), iter::empty(), false);
            blank.clear(0..self.size().rows, &self.eraser());
            self.covered = Some(std::mem::replace(&mut self.grid, blank));
        } else if let Some(main) = self.covered.take_if(|_| !alternate) {
            self.grid = main;
            *self.grid.damage() = Damage::all();
        }
    }

    pub fn save_cursor(&mut self) {
        self.carriage.saved[usize::from(self.is_alternate())] = self.carriage.cursor.clone();
    }

    pub fn restore_cursor(&mut self) {
        self.carriage.cursor = self.carriage.saved[usize::from(self.is_alternate())].clone();
    }

    pub fn print(&mut self, text: &str) {
        self.carriage.last_printed = text.chars().next_back();
        if self.carriage.cursor.draws_lines() {
            self.print_unicode(&text.chars().map(caret::line_drawing).collect::<String>());
        } else if text.is_ascii() {
            self.put(text);
        } else {
            self.print_unicode(text);
        }
    }

    fn print_unicode(&mut self, text: &str) {
        let mut start = 0;
        for (index, character) in text.char_indices() {
            let width = symbol::char_width(character);
            let is_stand_in = STAND_IN.starts_with(character);
            if width.is_some_and(|width| width > 0) && !is_stand_in {
                continue;
            }
            self.put(&text[start..index]);
            start = index + character.len_utf8();
            if is_stand_in {
                self.put("\u{fffd}");
            } else if width.is_some() {
                self.add_mark(character);
            }
        }
        self.put(&text[start..]);
    }

    fn put(&mut self, mut text: &str) {
        let cols = self.size().cols;
        while !text.is_empty() {
            if self.carriage.cursor.wrap_pending && self.carriage.autowrap {
                self.wrap(cols);
            }
            let Caret { col, row, .. } = self.carriage.cursor;
            let (len, width) = symbol::fit(text, cols - col);
            if len > 0 {
                if self.carriage.insert_mode {
                    self.grid.insert(row, col..col + width, &Pen::default());
                }
                self.grid.write(row, col..col + width, &text[..len], &self.carriage.cursor.pen);
                self.advance_to(col + width);
                text = &text[len..];
            } else if self.carriage.autowrap {
                self.wrap(col);
            } else {
                self.advance_to(cols);
                text = &text[symbol::first(text).map_or(text.len(), |(len, _)| len)..];
            }
        }
    }

    /// Adds a zero-width character to the one before the cursor, which may make that one wide.
    fn add_mark(&mut self, mark: char) {
        let (cols, Caret { col, row, wrap_pending, .. }) = (self.size().cols, &self.carriage.cursor);
        let (row, before) = (*row, (col + u16::from(*wrap_pending)).checked_sub(1));
        let Some((col, base, old_width, pen)) = before.and_then(|col| self.grid.symbol_at(row, col)) else {
            return;
        };
        if !symbol::accepts(base, mark) || base == "\u{fffd}" {
            return;
        }
        let (marked, pen) = (format!("{base}{mark}"), pen.clone());
        let (_, width) = symbol::fit(&marked, 2);
        if width == old_width {
            self.grid.write(row, col..col + width, &marked, &pen);
        } else if col + width <= cols {
            self.grid.write(row, col..col + width, &marked, &pen);
            self.advance_to(col + width);
        } else if self.carriage.autowrap {
            self.wrap(col);
            self.grid.write(self.carriage.cursor.row, 0..width, &marked, &pen);
            self.advance_to(width);
        }
    }

    fn advance_to(&mut self, col: u16) {
        let last = self.size().cols - 1;
        let cursor = &mut self.carriage.cursor;
        (cursor.col, cursor.wrap_pending) = (col.min(last), col > last);
    }

    fn wrap(&mut self, col: u16) {
        self.grid.wrap(self.carriage.cursor.row, col);
        self.line_feed();
        self.set_col(0);
    }

    pub fn set_col(&mut self, col: u16) {
        self.advance_to(col.min(self.size().cols - 1));
    }

    /// Moves to a row as programs count them, which in origin mode is from the top margin.
    pub fn set_row(&mut self, row: u16) {
        let rows = self.addressable_rows();
        self.carriage.cursor.row = row.saturating_add(rows.start).min(rows.end - 1);
        self.carriage.cursor.wrap_pending = false;
    }

    pub fn move_to(&mut self, col: u16, row: u16) {
        self.set_row(row);
        self.set_col(col);
    }

    pub fn addressable_rows(&self) -> Range<u16> {
        if self.carriage.cursor.origin_mode { self.carriage.margins.clone() } else { 0..self.size().rows }
    }

    pub fn move_up(&mut self, count: u16) {
        let Carriage { cursor, margins, .. } = &mut self.carriage;
        let top = if cursor.row >= margins.start { margins.start } else { 0 };
        (cursor.row, cursor.wrap_pending) = (cursor.row.saturating_sub(count).max(top), false);
    }

    pub fn move_down(&mut self, count: u16) {
        let Carriage { cursor, margins, .. } = &mut self.carriage;
        let end = if cursor.row < margins.end { margins.end } else { self.grid.size().rows };
        (cursor.row, cursor.wrap_pending) = (cursor.row.saturating_add(count).min(end - 1), false);
    }

    pub fn tab_forward(&mut self, count: u16) {
        let Carriage { cursor, tab_stops, .. } = &self.carriage;
        if !cursor.wrap_pending {
            let next = tab_stops.partition_point(|&stop| stop <= cursor.col);
            self.set_col(tab_stops.get(next + usize::from(count) - 1).copied().unwrap_or(u16::MAX));
        }
    }

    pub fn tab_back(&mut self, count: u16) {
        let Carriage { cursor, tab_stops, .. } = &self.carriage;
        let before = tab_stops.partition_point(|&stop| stop < cursor.col);
        self.set_col(before.checked_sub(count.into()).map_or(0, |index| tab_stops[index]));
    }

    pub fn set_tab_stop(&mut self, wanted: bool) {
        let Carriage { cursor, tab_stops, .. } = &mut self.carriage;
        match tab_stops.binary_search(&cursor.col) {
            Err(index) if wanted => tab_stops.insert(index, cursor.col),
            Ok(index) if !wanted => drop(tab_stops.remove(index)),
            _ => {}
        }
    }

    pub fn line_feed(&mut self) {
        let next = self.carriage.cursor.row + 1;
        if next == self.carriage.margins.end {
            self.scroll_up(1);
        } else if next < self.size().rows {
            self.carriage.cursor.row = next;
        }
    }

    pub fn reverse_line_feed(&mut self) {
        let Carriage { cursor, margins, .. } = &mut self.carriage;
        if cursor.row == margins.start {
            self.scroll_down(1);
        } else {
            cursor.row = cursor.row.saturating_sub(1);
        }
    }

    pub fn scroll_up(&mut self, count: u16) {
        let rows = self.carriage.margins.clone();
        let count = count.min(rows.end - rows.start);
        if rows.start == 0 {
            self.keep_in_history(count);
        }
        self.grid.scroll_up(rows, count, &self.eraser());
    }

    pub fn scroll_down(&mut self, count: u16) {
        let rows = self.carriage.margins.clone();
        self.grid.scroll_down(rows.clone(), count.min(rows.end - rows.start), &self.eraser());
    }

    pub fn insert_lines(&mut self, count: u16) {
        if let Some(rows) = self.rows_from_cursor() {
            self.grid.scroll_down(rows.clone(), count.min(rows.end - rows.start), &self.eraser());
        }
    }

    pub fn delete_lines(&mut self, count: u16) {
        if let Some(rows) = self.rows_from_cursor() {
            self.grid.scroll_up(rows.clone(), count.min(rows.end - rows.start), &self.eraser());
        }
    }

    pub fn insert_cells(&mut self, count: u16) {
        self.grid.insert(self.carriage.cursor.row, self.cols_from_cursor(count), &self.eraser());
    }

    pub fn delete_cells(&mut self, count: u16) {
        self.grid.delete(self.carriage.cursor.row, self.cols_from_cursor(count), &self.eraser());
    }

    pub fn erase_cells(&mut self, count: u16) {
        self.grid.erase(self.carriage.cursor.row, self.cols_from_cursor(count), &self.eraser());
    }

    /// `CSI K`: 0 erases from the cursor on, 1 up to it, and 2 the whole row.
    pub fn erase_in_row(&mut self, part: u16) {
        let Caret { col, row, wrap_pending, .. } = self.carriage.cursor;
        let cols = match part {
            // grep and others send this after each match, and do not mean to lose the last column.
            0 if !wrap_pending => col..self.size().cols,
            1 => 0..col + 1,
            2 => 0..self.size().cols,
            _ => return,
        };
        self.grid.erase(row, cols, &self.eraser());
    }

    /// `CSI J`: 0 erases from the cursor on, 1 up to it, 2 the whole screen, and 3 the history.
    pub fn erase_in_screen(&mut self, part: u16) {
        let (row, end) = (self.carriage.cursor.row, self.size().rows);
        let rows = match part {
            0 => row + 1..end,
            1 => 0..row,
            2 => {
                self.keep_in_history(self.grid.used_rows());
                0..end
            }
            3 if !self.is_alternate() => return self.history.clear(),
            _ => return,
        };
        if row == 0 && self.carriage.cursor.col == 0 && part == 0 || part == 2 {
            self.end_history_line();
        }
        self.erase_in_row(part);
        self.grid.clear(rows, &self.eraser());
    }

    /// Moves the main screen's text to history, and starts again as a new terminal would.
    pub fn reset(&mut self) {
        self.set_alternate(false);
        self.carriage = Carriage::new(self.size());
        self.erase_in_screen(2);
    }

    /// Puts what the alternate screen shows in history, after the main screen's text, and leaves it.
    pub fn keep_alternate_text(&mut self) {
        if self.is_alternate() {
            let text = self.grid.pack(self.grid.used_rows());
            self.reset();
            Packed::rows(&text).for_each(|row| self.history.push(row, self.grid.size().cols));
        }
    }

    /// DECALN, the test pattern.
    pub fn fill_with_e(&mut self) {
        let Size { cols, rows } = self.size();
        let text = "E".repeat(cols.into());
        self.carriage.margins = 0..rows;
        self.move_to(0, 0);
        self.grid.clear(0..rows, &Pen::default());
        (0..rows).for_each(|row| self.grid.write(row, 0..cols, &text, &Pen::default()));
    }

    fn keep_in_history(&mut self, count: u16) {
        if !self.is_alternate() {
            for (packer, wrapped) in (0..count).map(|row| self.grid.packed(row)) {
                self.history.push(packer.row(wrapped), packer.width());
            }
        }
    }

    /// Keeps what is next written at the top from being joined to a line whose end was erased.
    fn end_history_line(&mut self) {
        if !self.is_alternate() {
            self.history.end_line();
        }
    }

    fn eraser(&self) -> Pen {
        self.carriage.cursor.pen.eraser()
    }

    fn rows_from_cursor(&self) -> Option<Range<u16>> {
        let Carriage { cursor, margins, .. } = &self.carriage;
        margins.contains(&cursor.row).then_some(cursor.row..margins.end)
    }

    fn cols_from_cursor(&self, count: u16) -> Range<u16> {
        let col = self.carriage.cursor.col;
        col..col.saturating_add(count).min(self.size().cols)
    }
}
