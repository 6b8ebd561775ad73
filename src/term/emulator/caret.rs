//! Where the next character goes and how it is written: all that saving the cursor saves.

use serde::{Deserialize, Serialize};

use super::pen::Pen;
use crate::domain::Size;

/// What DEC's line-drawing set shows for the characters from `_` to `~`.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caret {
    pub col: u16,
    pub row: u16,
    /// The last column has been written, so the next character starts a new row.
    pub wrap_pending: bool,
    pub pen: Pen,
    /// Rows are counted from the top margin.
    pub origin_mode: bool,
    /// Which of the character sets G0 and G1 draw lines.
    pub line_drawing: [bool; 2],
    /// G1 is in use.
    pub shifted: bool,
}

impl Caret {
    pub fn draws_lines(&self) -> bool {
        self.line_drawing[usize::from(self.shifted)]
    }

    pub fn keep_within(&mut self, size: Size) {
        self.wrap_pending &= self.col == size.cols - 1;
        self.col = self.col.min(size.cols - 1);
        self.row = self.row.min(size.rows - 1);
    }
}

/// What `character` shows as in the line-drawing set.
pub fn line_drawing(character: char) -> char {
    let index = (character as usize).checked_sub('_' as usize);
    index.and_then(|index| LINE_DRAWING.chars().nth(index)).unwrap_or(character)
}
