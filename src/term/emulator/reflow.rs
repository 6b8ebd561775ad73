//! Fits a screen to a new size.

use super::caret::Caret;
use super::grid::Grid;
use super::history::History;
use super::packed::Packed;
use super::rewrap::Rewrapper;
use crate::domain::Size;

/// The main screen at a new size, with its lines broken anew and the cursor on the same character.
/// Rows go to history when they do not fit, and come back from it while the screen stays full.
pub fn reflow(grid: &Grid, history: &mut History, cursor: &mut Caret, size: Size) -> Grid {
    let used = grid.used_rows().max(cursor.row + 1);
    let was_full = used == grid.size().rows;
    let mut text = grid.pack(used);
    let mut cursor_row = usize::from(cursor.row);
    if size.cols != grid.size().cols {
        // The screen's first line may start in history.
        cursor_row += take_back(history, &mut text, usize::MAX, |row| row.wrapped);
        history.rewrap(size.cols);
        (text, cursor_row) = rewrap(&text, cursor_row, cursor, size.cols);
    }

    let count = Packed::rows(&text).count();
    if was_full {
        cursor_row += take_back(history, &mut text, usize::from(size.rows).saturating_sub(count), |_| true);
    }
    let surplus = count.saturating_sub(size.rows.into());
    let mut rows = Packed::rows(&text);
    rows.by_ref().take(surplus).for_each(|row| history.shelve(row, size.cols));
    cursor.row = cursor_row.saturating_sub(surplus) as u16;
    Grid::new(size, rows, grid.streaming)
}

/// The alternate screen at a new size. Its program will draw it again, so it is only cropped.
pub fn crop(grid: &Grid, cursor: &mut Caret, size: Size) -> Grid {
    let surplus = (cursor.row + 1).saturating_sub(size.rows);
    cursor.row -= surplus;
    cursor.wrap_pending &= size.cols == grid.size().cols;
    let text = grid.pack(grid.size().rows);
    let rows = Packed::rows(&text).skip(surplus.into()).map(|mut row| {
        row.wrapped &= size.cols == grid.size().cols;
        row
    });
    Grid::new(size, rows, grid.streaming)
}

/// Moves up to `limit` of history's newest rows to the start of `text`, and returns how many.
fn take_back(history: &mut History, text: &mut String, limit: usize, wanted: fn(Packed) -> bool) -> usize {
    let rows: Vec<String> = (0..limit).map_while(|_| history.pop_if(wanted)).collect();
    *text = rows.iter().rev().map(String::as_str).chain([text.as_str()]).collect();
    rows.len()
}

/// Breaks the lines of `text` at `cols`. Sets the cursor's column, and returns its row with the new text.
fn rewrap(text: &str, cursor_row: usize, cursor: &mut Caret, cols: u16) -> (String, usize) {
    let cursor_col = cursor.col + u16::from(cursor.wrap_pending);
    let last = Packed::rows(text).count() - 1;
    let (mut rewrapped, mut shapes) = (String::new(), Vec::new());
    let mut rewrapper = Rewrapper::new(cols);
    // The cursor's place is the first new row of its line, and the columns of that line before it.
    let (mut row, mut offset) = (0, 0);
    for (index, mut old) in Packed::rows(text).enumerate() {
        old.wrapped &= index != last;
        let min_width = if index == cursor_row && !old.wrapped { cursor_col } else { 0 };
        let width = rewrapper.add(old, min_width, |new, width| {
            new.append_to(&mut rewrapped);
            shapes.push((usize::from(width), new.wrapped));
        });
        if index == cursor_row {
            offset += usize::from(cursor_col.min(width));
        } else if index < cursor_row && old.wrapped {
            offset += usize::from(width);
        } else if index < cursor_row {
            (row, offset) = (shapes.len(), 0);
        }
    }
    while let Some((width, _)) = shapes.get(row).filter(|(width, wrapped)| *wrapped && offset >= *width) {
        (row, offset) = (row + 1, offset - width);
    }
    cursor.wrap_pending = offset >= usize::from(cols);
    cursor.col = offset.min(usize::from(cols) - 1) as u16;
    (rewrapped, row)
}
