//! A text field.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::term::input::Key;
use crate::ui::prefs::{Edit, Keymap, typed};
use crate::ui::prelude::*;

/// Text being typed, on one line or several.
#[derive(Clone, Debug, Default)]
pub struct Editor {
    text: String,
    /// A byte offset, on a character's boundary.
    caret: usize,
    multiline: bool,
}

impl Editor {
    pub fn multiline() -> Self {
        Self { multiline: true, ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_multiline(&self) -> bool {
        self.multiline
    }

    pub fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = if self.multiline { text } else { text.trim_matches('\n').replace(['\n', '\t'], " ") };
        let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        self.text.insert_str(self.caret, &text);
        self.caret += text.len();
    }

    /// Says whether the key was one for the text.
    pub fn key(&mut self, key: Key, keys: &Keymap) -> bool {
        if let Some(c) = typed(key) {
            self.insert(c.encode_utf8(&mut [0; 4]));
            return true;
        }
        let (before, after) = self.text.split_at(self.caret);
        let left = self.caret - before.graphemes(true).next_back().map_or(0, str::len);
        let right = self.caret + after.graphemes(true).next().map_or(0, str::len);
        let word_left = before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len();
        let word_right =
            self.text.len() - after.trim_start().trim_start_matches(|c: char| !c.is_whitespace()).len();
        let line = self.line_at(self.caret);
        match keys.edit.get(key) {
            Some(Edit::Left) => self.caret = left,
            Some(Edit::Right) => self.caret = right,
            Some(Edit::WordLeft) => self.caret = word_left,
            Some(Edit::WordRight) => self.caret = word_right,
            Some(Edit::LineStart) => self.caret = line.start,
            Some(Edit::LineEnd) => self.caret = line.end,
            Some(Edit::Erase) => self.erase(left..self.caret),
            Some(Edit::Delete) => self.erase(self.caret..right),
            Some(Edit::EraseWord) => self.erase(word_left..self.caret),
            Some(Edit::EraseToStart) => self.erase(line.start..self.caret),
            Some(Edit::EraseToEnd) => self.erase(self.caret..line.end),
            Some(Edit::Newline) if self.multiline => self.insert("\n"),
            Some(Edit::Newline | Edit::Unbound) | None => return false,
        }
        true
    }

    /// Moves to the next line down or up, and says whether there was one.
    pub fn change_line(&mut self, down: bool) -> bool {
        let line = self.line_at(self.caret);
        let other = if down {
            Some(line.end + 1).filter(|at| *at <= self.text.len())
        } else {
            line.start.checked_sub(1)
        };
        let Some(other) = other.map(|at| self.line_at(at)) else { return false };
        let column = self.text[line.start..self.caret].graphemes(true).count();
        self.caret = other.start + self.text[other].graphemes(true).take(column).map(str::len).sum::<usize>();
        true
    }

    fn line_at(&self, at: usize) -> Range<usize> {
        let start = self.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        start..self.text[at..].find('\n').map_or(self.text.len(), |newline| at + newline)
    }

    fn erase(&mut self, range: Range<usize>) {
        self.caret = range.start;
        self.text.replace_range(range, "");
    }

    /// The rows that `within` makes at `cols`, broken after spaces where it can be.
    fn rows(&self, within: Range<usize>, cols: u16) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut used, mut space) = (Vec::new(), within.start, 0, None);
        for (at, grapheme) in self.text[within.clone()].grapheme_indices(true) {
            let at = within.start + at;
            if grapheme == "\n" {
                rows.push(start..at);
                (start, used, space) = (at + 1, 0, None);
                continue;
            }
            if used + width(grapheme) > cols && at > start {
                let end = space.take().unwrap_or(at);
                rows.push(start..end);
                (start, used) = (end, width(&self.text[end..at]));
            }
            used += width(grapheme);
            space = if grapheme == " " { Some(at + 1) } else { space };
        }
        rows.push(start..within.end);
        rows
    }

    /// Draws the part round the caret; `placeholder` while there is no text.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, placeholder: &str, focused: bool) {
        if self.text.is_empty() {
            canvas.span(area, placeholder.fg(canvas.look.theme.faint));
        }
        let cols = area.width.saturating_sub(1);
        // A long paste must not make each key cost a pass over all of it.
        let reach = 4 * area.area() as usize + 4096;
        let near = self.text.floor_char_boundary(self.caret.saturating_sub(reach))
            ..self.text.floor_char_boundary(self.caret + reach);
        let rows = if self.multiline {
            self.rows(near, cols)
        } else {
            let mut used = 0;
            let fitting = self.text[..self.caret].grapheme_indices(true).rev().take_while(|(_, grapheme)| {
                used += width(grapheme);
                used <= cols
            });
            let start = if focused { fitting.last().map_or(self.caret, |(at, _)| at) } else { 0 };
            std::iter::once(start..self.text.len()).collect()
        };
        let caret_row = rows.iter().rposition(|row| row.start <= self.caret).unwrap_or(0);
        let first = (caret_row + 1).saturating_sub(area.height.max(1).into());
        for (row, range) in (0..area.height).zip(&rows[first..]) {
            canvas.span(row_of(area, row), self.text[range.clone()].fg(canvas.look.theme.text));
        }
        if focused {
            canvas.caret(
                area,
                width(&self.text[rows[caret_row].start..self.caret]),
                (caret_row - first) as u16,
            );
        }
    }
}
