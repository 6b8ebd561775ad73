//! The cursor, margins, tab stops and modes that steer how output lands on the screen.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::caret::Caret;
use crate::domain::Size;

const TAB_WIDTH: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carriage {
    pub cursor: Caret,
    /// The saved cursor of the main screen, and of the alternate one.
    pub saved: [Caret; 2],
    /// The rows that scroll.
    pub margins: Range<u16>,
    /// The columns that are tab stops, in order, for the widest screen there can be.
    pub tab_stops: Vec<u16>,
    pub insert_mode: bool,
    pub autowrap: bool,
    /// A line feed also returns the carriage.
    pub newline_mode: bool,
    /// What `CSI b` repeats.
    pub last_printed: Option<char>,
}

impl Carriage {
    pub fn new(size: Size) -> Self {
        let tab_stops = (0..Size::MAX).step_by(TAB_WIDTH).collect();
        Self { margins: 0..size.rows, tab_stops, autowrap: true, ..Self::default() }
    }

    pub fn keep_within(&mut self, size: Size) {
        self.saved.iter_mut().chain([&mut self.cursor]).for_each(|caret| caret.keep_within(size));
        if self.margins.is_empty() || self.margins.end > size.rows {
            self.margins = 0..size.rows;
        }
    }
}
