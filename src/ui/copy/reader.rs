//! A pane's history and screen as text in which to move, search and select.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use regex::Regex;

use crate::term::emulator::{Line, Terminal};

/// A cell, by the number that its row keeps as it scrolls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub line: u64,
    pub col: u16,
}

/// Reads a terminal. It keeps the last few rows, since each from history has to be unpacked.
pub struct Reader<'a> {
    terminal: &'a Terminal,
    recent: VecDeque<(u64, Rc<Line>)>,
}

impl<'a> Reader<'a> {
    pub fn new(terminal: &'a Terminal) -> Self {
        Self { terminal, recent: VecDeque::new() }
    }

    pub fn lines(&self) -> Range<u64> {
        self.terminal.lines()
    }

    pub fn line(&mut self, number: u64) -> Rc<Line> {
        if let Some((_, line)) = self.recent.iter().find(|(known, _)| *known == number) {
            return line.clone();
        }
        let line = Rc::new(self.terminal.line(number));
        self.recent.truncate(3);
        self.recent.push_front((number, line.clone()));
        line
    }

    /// The character at `spot`; a space past the end of its row.
    pub fn char_at(&mut self, spot: Spot) -> char {
        let line = self.line(spot.line);
        line.cells.get(usize::from(spot.col)).and_then(|cell| cell.symbol().chars().next()).unwrap_or(' ')
    }

    /// `spot`, or the first half of the wide character whose second half it is.
    pub fn snap(&mut self, spot: Spot) -> Spot {
        let line = self.line(spot.line);
        let is_second = line.cells.get(usize::from(spot.col)).is_some_and(|cell| cell.symbol().is_empty());
        Spot { col: spot.col.saturating_sub(is_second.into()), ..spot }
    }

    /// The last character of a row.
    pub fn end_of(&mut self, line: u64) -> Spot {
        let col = self.line(line).cells.len().saturating_sub(1) as u16;
        self.snap(Spot { line, col })
    }

    /// The next character or the one before. A line break counts as one, and a wrap does not.
    pub fn step(&mut self, from: Spot, forward: bool) -> Option<Spot> {
        let length = |line: &Line| line.cells.len() as u16 + u16::from(!line.wrapped);
        let line = self.line(from.line);
        let to = if forward {
            let is_wide = line.cells.get(usize::from(from.col)).is_some_and(|cell| cell.is_wide());
            let col = from.col + 1 + u16::from(is_wide);
            if col < length(&line) { Spot { col, ..from } } else { Spot { line: from.line + 1, col: 0 } }
        } else if let Some(col) = from.col.min(length(&line)).checked_sub(1) {
            Spot { col, ..from }
        } else {
            let line = from.line.checked_sub(1)?;
            Spot { line, col: length(&self.line(line)).saturating_sub(1) }
        };
        self.lines().contains(&to.line).then(|| self.snap(to))
    }

    /// The first and last rows of the line of text of which `line` is a row.
    pub fn whole_line(&mut self, line: u64) -> (u64, u64) {
        let lines = self.lines();
        let first = (lines.start..line).rev().take_while(|above| self.line(*above).wrapped).last();
        let last = (line..lines.end).find(|below| !self.line(*below).wrapped);
        (first.unwrap_or(line), last.unwrap_or(lines.end.saturating_sub(1)))
    }

    /// The first and last cell of each match in a row, or that wraps into or out of it.
    pub fn matches(&mut self, pattern: &Regex, line: u64) -> Vec<(Spot, Spot)> {
        let first = line.checked_sub(1).filter(|above| self.line(*above).wrapped).unwrap_or(line);
        let rows: Vec<_> =
            (first..=line + u64::from(self.line(line).wrapped)).map(|row| (row, self.line(row))).collect();
        let text: String =
            rows.iter().flat_map(|(_, row)| row.cells.iter().map(|cell| cell.symbol())).collect();
        let spot_of = |offset: usize| {
            let cells = rows
                .iter()
                .flat_map(|(line, row)| (0..).zip(&row.cells).map(|(col, cell)| (*line, col, cell)));
            let mut passed = 0;
            cells.into_iter().find_map(|(line, col, cell)| {
                passed += cell.symbol().len();
                (passed > offset).then_some(Spot { line, col })
            })
        };
        let found = pattern.find_iter(&text).filter(|found| !found.is_empty());
        let spans = found.filter_map(|found| Some((spot_of(found.start())?, spot_of(found.end() - 1)?)));
        spans.filter(|(start, end)| (start.line..=end.line).contains(&line)).collect()
    }

    /// The start of the next match after `from`, or before it, going round at the ends for as long as it `goes_on`.
    pub fn search(
        &mut self,
        pattern: &Regex,
        from: Spot,
        forward: bool,
        goes_on: impl Fn(&u64) -> bool,
    ) -> Option<Spot> {
        let lines = self.lines();
        let count = (lines.end - lines.start).max(1);
        (0..=count).take_while(goes_on).find_map(|distance| {
            let offset =
                from.line.saturating_sub(lines.start) + if forward { distance } else { count - distance };
            let line = lines.start + offset % count;
            let is_ahead = |start: &Spot| distance > 0 || if forward { *start > from } else { *start < from };
            let starts = self.matches(pattern, line).into_iter().map(|(start, _)| start);
            let mut starts = starts.filter(|start| start.line == line && is_ahead(start));
            if forward { starts.next() } else { starts.next_back() }
        })
    }
}
