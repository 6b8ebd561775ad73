//! Markdown, laid out as styled lines of a given width.

mod page;
mod reader;
mod table;
#[cfg(test)]
mod tests;
mod wrap;

use ratatui::text::Line;

use super::theme::{Glyphs, Theme};

/// The narrowest layout; it holds one wide character.
const MIN_WIDTH: u16 = 2;

/// A document, ready to draw. No line is wider than was asked, or holds a control character.
#[derive(Clone, Debug, Default)]
pub struct Rendered {
    pub lines: Vec<Line<'static>>,
    /// For each row, the last line of the source shown up to and including it.
    reached: Vec<usize>,
}

impl Rendered {
    /// The row on which `source_line`, counted from 1, starts; or the next, if that line shows nothing.
    pub fn row_of(&self, source_line: usize) -> usize {
        self.reached.partition_point(|line| *line < source_line).min(self.lines.len().saturating_sub(1))
    }
}

pub fn render(text: &str, width: u16, theme: &Theme, glyphs: &Glyphs) -> Rendered {
    reader::read(text, width.max(MIN_WIDTH).into(), theme, glyphs)
}
