//! The one way by which the screen's own text reaches a cell.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Margin, Position};
use ratatui::style::Modifier;
use unicode_segmentation::UnicodeSegmentation;

use super::text::{line_width, shown, width, wrap};
use crate::term::Cursor;
use crate::term::outer::Frame;
use crate::ui::prelude::*;

/// What a click on something means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Do(Action),
    Nav(Nav),
    Pane(PaneId),
    /// A row of the dialog on top, or of the first-run screen.
    Row(usize),
    /// A panel, and maybe one of its rows.
    Panel(usize, Option<usize>),
}

/// A frame being drawn. Drawing also notes what can be clicked, so the mouse needs no geometry of its own.
pub struct Canvas<'a> {
    pub frame: &'a mut Frame,
    pub look: Look<'a>,
    hits: Vec<(Rect, Hit)>,
}

/// One row of `area`; empty if it has no such row.
pub fn row_of(area: Rect, row: u16) -> Rect {
    Rect { y: area.y.saturating_add(row), height: u16::from(row < area.height), ..area }
}

/// Takes up to `rows` off the top of `area`.
pub fn cut_top(area: &mut Rect, rows: u16) -> Rect {
    let cut = Rect { height: rows.min(area.height), ..*area };
    *area = Rect { y: cut.bottom(), height: area.height - cut.height, ..*area };
    cut
}

/// Takes up to `cols` off the left of `area`.
pub fn cut_left(area: &mut Rect, cols: u16) -> Rect {
    let cut = Rect { width: cols.min(area.width), ..*area };
    *area = Rect { x: cut.right(), width: area.width - cut.width, ..*area };
    cut
}

impl<'a> Canvas<'a> {
    pub fn new(frame: &'a mut Frame, look: Look<'a>) -> Self {
        Self { frame, look, hits: Vec::new() }
    }

    pub fn buffer(&mut self) -> &mut Buffer {
        &mut self.frame.buffer
    }

    pub fn on_click(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    /// What was drawn last at `spot`.
    pub fn hit(&self, spot: Position) -> Option<Hit> {
        self.hits.iter().rev().find(|(area, _)| area.contains(spot)).map(|(_, hit)| *hit)
    }

    /// Puts the terminal's cursor, as a bar, in a text field.
    pub fn caret(&mut self, area: Rect, col: u16, row: u16) {
        let inside = col < area.width && row < area.height;
        self.frame.cursor = inside.then(|| Cursor { col: area.x + col, row: area.y + row, shape: 5 });
    }

    /// Blanks `area`, and makes what was in it unclickable.
    pub fn clear(&mut self, area: Rect, background: Color) {
        let area = area.intersection(self.frame.buffer.area);
        self.hits.retain(|(covered, _)| !covered.intersects(area));
        let mut blank = Cell::EMPTY;
        blank.set_fg(self.look.theme.text).set_bg(background);
        for row in (area.top()..area.bottom()).filter(|_| !area.is_empty()) {
            let start = self.frame.buffer.index_of(area.x, row);
            self.frame.buffer.content[start..][..area.width.into()].fill(blank.clone());
            self.mend(area.x, row);
        }
    }

    /// Blanks a wide character that would reach into column `col` from its left.
    pub fn mend(&mut self, col: u16, row: u16) {
        let before = col.checked_sub(1).and_then(|col| self.frame.buffer.cell_mut((col, row)));
        if let Some(cell) = before.filter(|cell| width(cell.symbol()) > 1) {
            cell.set_symbol(" ");
        }
    }

    pub fn tint(&mut self, area: Rect, style: Style) {
        self.frame.buffer.set_style(area, style);
    }

    /// Marks the chosen row of a list, in its first column.
    pub fn select(&mut self, area: Rect) {
        self.tint(area, Style::new().bg(self.look.theme.selection).add_modifier(Modifier::BOLD));
        for row in area.rows() {
            self.span(Rect { width: row.width.min(1), ..row }, "▌".fg(self.look.theme.accent));
        }
    }

    /// Writes on the first row of `area`, cut with an ellipsis, and returns the cells that it took.
    pub fn line(&mut self, area: Rect, line: &Line) -> Rect {
        let area = row_of(area, 0).intersection(self.frame.buffer.area);
        if area.is_empty() {
            return Rect { width: 0, ..area };
        }
        let ascii = self.look.is_ascii();
        let (mut col, mut last) = (area.x, area.x);
        'spans: for span in &line.spans {
            let style = line.style.patch(span.style);
            for (symbol, cells) in span.content.graphemes(true).map(|grapheme| shown(grapheme, ascii)) {
                if col + cells > area.right() {
                    let at = if col < area.right() { col } else { last };
                    self.frame.buffer[(at, area.y)].set_symbol(shown("…", ascii).0);
                    col = area.right();
                    break 'spans;
                }
                for offset in 0..cells {
                    let cell = &mut self.frame.buffer[(col + offset, area.y)];
                    cell.set_symbol(if offset == 0 { symbol } else { " " }).set_style(style);
                    last = col;
                }
                col += cells;
            }
        }
        Rect { width: col - area.x, ..area }
    }

    pub fn span(&mut self, area: Rect, span: Span) -> Rect {
        self.line(area, &span.into())
    }

    /// Writes at the left of `area`, which loses the cells that were taken.
    pub fn push<'t>(&mut self, area: &mut Rect, line: impl Into<Line<'t>>) -> Rect {
        let taken = self.line(*area, &line.into());
        cut_left(area, taken.width)
    }

    /// Writes at the right of `area`, which loses the cells that were taken.
    pub fn push_right<'t>(&mut self, area: &mut Rect, line: impl Into<Line<'t>>) -> Rect {
        let (line, mut right) = (line.into(), *area);
        *area = cut_left(&mut right, area.width.saturating_sub(line_width(&line)));
        self.line(right, &line)
    }

    /// Writes wrapped text at the top of `area`, which loses the rows that were taken.
    pub fn paragraph(&mut self, area: &mut Rect, text: &str, color: Color) {
        for row in wrap(text, area.width) {
            self.span(cut_top(area, 1), row.fg(color));
        }
    }

    pub fn repeat(&mut self, area: Rect, symbol: &str, color: Color) {
        let symbol = shown(symbol, self.look.is_ascii()).0;
        for spot in area.intersection(self.frame.buffer.area).positions() {
            self.frame.buffer[spot].set_symbol(symbol).set_fg(color);
        }
    }

    /// Draws a frame on the edge of `area`, and returns what is inside. Weight shows focus without colour.
    pub fn border(&mut self, area: Rect, color: Color, heavy: bool) -> Rect {
        if area.width < 2 || area.height < 2 {
            return Rect { width: 0, height: 0, ..area };
        }
        let [across, down, corners @ ..] = if heavy {
            ["━", "┃", "┏", "┓", "┗", "┛"]
        } else {
            ["─", "│", "╭", "╮", "╰", "╯"]
        };
        let (left, top, right, bottom) = (area.x, area.y, area.right() - 1, area.bottom() - 1);
        [top, bottom].into_iter().for_each(|y| self.repeat(Rect { y, height: 1, ..area }, across, color));
        [left, right].into_iter().for_each(|x| self.repeat(Rect { x, width: 1, ..area }, down, color));
        for ((x, y), corner) in
            [(left, top), (right, top), (left, bottom), (right, bottom)].into_iter().zip(corners)
        {
            self.repeat(Rect::new(x, y, 1, 1), corner, color);
        }
        area.inner(Margin::new(1, 1))
    }

    /// Shows on `track` which part of `count` rows is in view, if not all are.
    pub fn thumb(&mut self, track: Rect, first: usize, count: usize) {
        let height = usize::from(track.height);
        if count > height && height > 0 {
            let length = (height * height / count).max(1);
            let start = (first * (height - length) / (count - height)).min(height - length);
            let thumb = Rect { y: track.y + start as u16, height: length as u16, ..track };
            self.repeat(thumb, "┃", self.look.theme.accent);
        }
    }

    /// Writes as many clickable hints as fit whole.
    pub fn hints(&mut self, area: &mut Rect, hints: impl IntoIterator<Item = (String, String, Option<Hit>)>) {
        for (key, meaning, hit) in hints {
            let line =
                Line::from(vec![" ".into(), self.look.key(key), self.look.muted(format!(" {meaning} "))]);
            if line_width(&line) <= area.width {
                let taken = self.push(area, line);
                hit.into_iter().for_each(|hit| self.on_click(taken, hit));
            }
        }
    }

    /// Hints for the keys of a panel or a dialog.
    pub fn nav_hints(&mut self, area: &mut Rect, navs: &[(Nav, &str)], typing: bool) {
        let look = self.look;
        let hint = |(nav, meaning): &(Nav, &str)| {
            Some((look.nav_key(*nav, typing)?, (*meaning).to_owned(), Some(Hit::Nav(*nav))))
        };
        self.hints(area, navs.iter().filter_map(hint));
    }
}
