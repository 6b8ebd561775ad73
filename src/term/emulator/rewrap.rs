//! Joins wrapped rows into lines, and breaks those again at another width.

use super::packed::{Packed, Packer};
use super::pen::Pen;
use super::symbol;

pub struct Rewrapper {
    cols: u16,
    row: Packer,
}

impl Rewrapper {
    pub fn new(cols: u16) -> Self {
        Self { cols, row: Packer::default() }
    }

    pub fn is_between_lines(&self) -> bool {
        self.row.width() == 0
    }

    /// Takes an old row, with blanks added to make it `min_width` wide, and emits each new row that
    /// it completes, with its width. Returns the width that the old row was taken to have.
    pub fn add(&mut self, row: Packed, min_width: u16, mut emit: impl FnMut(Packed, u16)) -> u16 {
        let mut taken: u16 = 0;
        let (mut blanks, mut blanks_pen) = ("", Pen::default());
        row.runs(|text, pen| {
            taken = taken.saturating_add(self.flow(blanks, &blanks_pen, &mut emit));
            let (words, rest) = text.split_at(text.trim_end_matches(' ').len());
            taken = taken.saturating_add(self.flow(words, pen, &mut emit));
            (blanks, blanks_pen) = (rest, pen.clone());
        });
        if !row.wrapped {
            // A background that was painted to the old edge ends at the new one, and adds no rows.
            let room = (self.cols - self.row.width()).max(min_width.saturating_sub(taken));
            blanks = &blanks[..blanks.len().min(room.into())];
        }
        taken = taken.saturating_add(self.flow(blanks, &blanks_pen, &mut emit));
        if taken < min_width {
            taken += self.flow(&" ".repeat((min_width - taken).into()), &Pen::default(), &mut emit);
        }
        if !row.wrapped {
            self.end_row(false, &mut emit);
        }
        taken
    }

    fn flow(&mut self, mut text: &str, pen: &Pen, emit: &mut impl FnMut(Packed, u16)) -> u16 {
        let mut total: u16 = 0;
        while !text.is_empty() {
            let (len, width) = symbol::fit(text, self.cols - self.row.width());
            if len == 0 {
                self.end_row(true, emit);
            } else {
                self.row.push(&text[..len], width, pen);
                text = &text[len..];
                total = total.saturating_add(width);
            }
        }
        total
    }

    fn end_row(&mut self, wrapped: bool, emit: &mut impl FnMut(Packed, u16)) {
        emit(self.row.row(wrapped), self.row.width());
        self.row.clear();
    }
}
