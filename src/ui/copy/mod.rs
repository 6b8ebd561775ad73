//! Copy mode: reading, searching and selecting a pane's history while its program runs on.

mod commands;
mod motion;
mod reader;
mod search;
mod selection;
mod slow;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::motion::Jump;
pub use self::reader::{Reader, Spot};
use self::search::{Prompt, Search};
pub use self::selection::{Selection, Shape};
use crate::term::emulator::Terminal;

/// What a key leads to.
#[derive(Debug, PartialEq)]
pub enum KeyOutcome {
    Stay,
    Leave,
    /// Leave, with this text.
    Copy(String),
    /// Stay, and say that this was not found.
    Missed(String),
}

/// One pane's copy mode, for one client. Rows are held by number, so the view stays put as output streams.
pub struct CopyMode {
    /// The first row in view.
    pub top: u64,
    pub cursor: Spot,
    pub prompt: Option<Prompt>,
    /// It began with a scroll, so it ends on scrolling back to the bottom.
    pub is_casual: bool,
    /// It began with the pointer's selection, and ends with it.
    pub is_fleeting: bool,
    height: u16,
    /// The pane's width, and how far above its last row the view began, when last seen.
    seen: (u16, u64),
    /// The column that moving up and down keeps to.
    goal: u16,
    anchor: Option<Spot>,
    shape: Shape,
    search: Option<Search>,
    count: u32,
    /// A jump that waits for its character.
    jumping: Option<Jump>,
    last_jump: Option<(Jump, char)>,
    slow: Option<slow::Slow>,
}

impl CopyMode {
    /// Starts at the pane's cursor, showing `height` rows of its screen from `first_row` on.
    pub fn new(terminal: &Terminal, first_row: u16, height: u16) -> Self {
        let screen = terminal.lines().end.saturating_sub(terminal.size().rows.into());
        let (col, row) = terminal.cursor_position();
        let mut mode = Self {
            top: screen + u64::from(first_row),
            cursor: Spot { line: screen + u64::from(row), col },
            prompt: None,
            is_casual: false,
            is_fleeting: false,
            height,
            seen: (terminal.size().cols, 0),
            goal: col,
            anchor: None,
            shape: Shape::Characters,
            search: None,
            count: 0,
            jumping: None,
            last_jump: None,
            slow: None,
        };
        mode.fit(terminal, height);
        mode
    }

    /// Keeps within a terminal that may have been resized, or have dropped its oldest rows.
    pub fn fit(&mut self, terminal: &Terminal, height: u16) {
        let (lines, cols) = (terminal.lines(), terminal.size().cols);
        if cols != self.seen.0 {
            // The lines were broken anew and numbered anew.
            let row = self.cursor.line.saturating_sub(self.top);
            self.top = lines.end.saturating_sub(self.seen.1);
            (self.cursor.line, self.anchor, self.slow) = (self.top + row, None, None);
        }
        self.height = height.min(terminal.size().rows).max(1);
        self.scroll(0, terminal);
        self.cursor.col = self.cursor.col.min(cols.saturating_sub(1));
        self.anchor = self.anchor.map(|anchor| anchor.max(Spot { line: lines.start, col: 0 }));
        self.seen = (cols, lines.end.saturating_sub(self.top));
    }

    fn last_top(&self, lines: &Range<u64>) -> u64 {
        lines.end.saturating_sub(self.height.into()).max(lines.start)
    }

    /// How many rows lie below the view, and how many could.
    pub fn position(&self, terminal: &Terminal) -> (u64, u64) {
        let lines = terminal.lines();
        (self.last_top(&lines).saturating_sub(self.top), self.last_top(&lines) - lines.start)
    }

    /// Moves the view down by `rows`, and the cursor only as far as keeps it in view.
    pub fn scroll(&mut self, rows: i64, terminal: &Terminal) {
        let lines = terminal.lines();
        self.top = self.top.saturating_add_signed(rows).clamp(lines.start, self.last_top(&lines));
        self.cursor.line = self.cursor.line.clamp(self.top, self.top + u64::from(self.height.max(1)) - 1);
    }

    /// Whether a casual look back has come to its end.
    pub fn is_spent(&self, terminal: &Terminal) -> bool {
        self.is_casual && self.anchor.is_none() && self.position(terminal).0 == 0
    }

    /// Puts the cursor at `spot`, and scrolls as little as brings it into view.
    pub fn point(&mut self, spot: Spot, reader: &mut Reader) {
        let lines = reader.lines();
        let line = spot.line.min(lines.end.saturating_sub(1)).max(lines.start);
        self.cursor = reader.snap(Spot { line, ..spot });
        self.goal = spot.col;
        self.top = self.top.clamp((line + 1).saturating_sub(self.height.into()), line);
    }

    /// Starts selecting at the cursor, or with none stops.
    pub fn select(&mut self, shape: Option<Shape>) {
        self.anchor = shape.map(|_| self.cursor);
        self.shape = shape.unwrap_or(Shape::Characters);
    }

    pub fn selection(&self, reader: &mut Reader) -> Option<Selection> {
        self.anchor.map(|anchor| Selection::between(anchor, self.cursor, self.shape, reader))
    }
}
