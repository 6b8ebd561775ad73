//! The rows laid out so far, and the margins that lists and quotes put before each.

use super::Rendered;
use super::wrap::Row;
use crate::ui::prelude::*;

/// Margins give way before they leave the text fewer cells than this.
const MIN_TEXT: usize = 12;

/// What one level of nesting puts at the start of a row.
struct Margin {
    /// A bullet or a number, shown once.
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

pub struct Page {
    width: usize,
    margins: Vec<Margin>,
    /// How many margins a blank row has, if one is due before the next row.
    gap: Option<usize>,
    rendered: Rendered,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, margins: Vec::new(), gap: None, rendered: Rendered::default() }
    }

    /// How many cells the margins leave.
    pub fn room(&self) -> usize {
        self.fit().1
    }

    /// Starts a list item, whose later rows hang under its text.
    pub fn indent(&mut self, marker: Span<'static>) {
        self.margins.push(Margin { rest: Span::raw(" ".repeat(marker.width())), first: Some(marker) });
    }

    /// Starts a quote, whose every row has `bar`.
    pub fn quote(&mut self, bar: Span<'static>) {
        self.margins.push(Margin { first: None, rest: bar });
    }

    pub fn outdent(&mut self) {
        if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
            self.push(Row::default());
        }
        self.margins.pop();
        self.gap = self.gap.map(|depth| depth.min(self.margins.len()));
    }

    /// Asks for a blank row before whatever comes next.
    pub fn gap(&mut self) {
        self.gap = Some(self.margins.len());
    }

    pub fn push(&mut self, row: Row) {
        let (outermost, _) = self.fit();
        let reached = self.rendered.reached.last().copied().unwrap_or(0);
        if let Some(depth) = self.gap.take().filter(|_| !self.rendered.lines.is_empty()) {
            let margins = self.margins.get(outermost..depth).unwrap_or_default();
            self.add(margins.iter().map(|margin| margin.rest.clone()).collect(), reached);
        }
        let margins = self.margins[outermost..].iter_mut();
        let margins = margins.map(|margin| margin.first.take().unwrap_or_else(|| margin.rest.clone()));
        let spans = margins.chain(row.spans).collect();
        self.add(spans, reached.max(row.source_line));
        if outermost > 0 {
            // A marker with no room is dropped, not kept for a later row.
            self.margins[..outermost].iter_mut().rev().map_while(|margin| margin.first.take()).for_each(drop);
        }
    }

    /// A line across the page.
    pub fn rule(&mut self, stroke: &str, style: impl Into<Style>, source_line: usize) {
        let mut row = Row { source_line, ..Row::default() };
        row.push(stroke.repeat(self.room()), style);
        self.push(row);
    }

    pub fn finish(self) -> Rendered {
        self.rendered
    }

    fn add(&mut self, spans: Vec<Span<'static>>, reached: usize) {
        self.rendered.lines.push(Line::from(spans));
        self.rendered.reached.push(reached);
    }

    /// The outermost margin that there is room for, and the cells then left.
    fn fit(&self) -> (usize, usize) {
        let mut room = self.width;
        for (at, margin) in self.margins.iter().enumerate().rev() {
            match room.checked_sub(margin.rest.width()) {
                Some(left) if left >= MIN_TEXT => room = left,
                _ => return (at + 1, room),
            }
        }
        (0, room)
    }
}
