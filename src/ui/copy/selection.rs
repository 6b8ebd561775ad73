//! A stretch of a pane's text.

use std::ops::Range;

use super::motion::Words;
use super::reader::{Reader, Spot};

/// How a selection grows between its two ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Characters,
    Words,
    Lines,
    Rectangle,
}

/// The cells from `start` to `end`, both included.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    start: Spot,
    end: Spot,
    is_rectangle: bool,
}

impl Selection {
    pub fn between(one: Spot, other: Spot, shape: Shape, reader: &mut Reader) -> Self {
        let (mut start, mut end) = (one.min(other), one.max(other));
        match shape {
            Shape::Characters => {}
            Shape::Words => {
                for (spot, forward) in [(&mut start, false), (&mut end, true)] {
                    if !reader.char_at(*spot).is_whitespace() {
                        *spot = reader.run_end(*spot, Words::Clicked, forward);
                    }
                }
            }
            Shape::Lines => {
                start = Spot { line: reader.whole_line(start.line).0, col: 0 };
                end = Spot { line: reader.whole_line(end.line).1, col: u16::MAX };
            }
            Shape::Rectangle => (start.col, end.col) = (one.col.min(other.col), one.col.max(other.col)),
        }
        Self { start, end, is_rectangle: shape == Shape::Rectangle }
    }

    pub fn rows(&self) -> u64 {
        self.end.line - self.start.line + 1
    }

    /// The selected columns of a row.
    pub fn cols(&self, line: u64) -> Range<u16> {
        if !(self.start.line..=self.end.line).contains(&line) {
            return 0..0;
        }
        let start = if self.is_rectangle || line == self.start.line { self.start.col } else { 0 };
        let end = if self.is_rectangle || line == self.end.line { self.end.col } else { u16::MAX };
        start..end.saturating_add(1)
    }

    /// The text, with the rows of a wrapped line joined.
    pub fn text(&self, reader: &mut Reader) -> String {
        let mut text = String::new();
        for number in self.start.line..=self.end.line {
            let (line, cols) = (reader.line(number), self.cols(number));
            text.extend(
                line.cells.iter().take(cols.end.into()).skip(cols.start.into()).map(|cell| cell.symbol()),
            );
            if number < self.end.line && (self.is_rectangle || !line.wrapped) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text
    }
}
