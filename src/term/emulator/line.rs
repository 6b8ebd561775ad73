//! One row of a pane as the rest of fleet sees it, and how it is drawn.

use std::fmt;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::Widget;
use tui_term::widget::{self, PseudoTerminal};

use super::pen::{Look, Pen};
use super::symbol::MAX_BYTES;
use crate::term::Link;

/// One column of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    bytes: [u8; MAX_BYTES],
    len: u8,
    wide: bool,
    look: Look,
}

impl Cell {
    fn new(symbol: &str, wide: bool, look: Look) -> Self {
        let len = symbol.floor_char_boundary(MAX_BYTES);
        let mut bytes = [0; MAX_BYTES];
        match symbol.as_bytes() {
            [byte] => bytes[0] = *byte,
            all => bytes[..len].copy_from_slice(&all[..len]),
        }
        Self { bytes, len: len as u8, wide, look }
    }

    /// A character with its marks; `" "` for a blank, and `""` for the second half of a wide character.
    pub fn symbol(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or(" ")
    }

    /// The cell's style, in which a default colour is `None`.
    pub fn style(&self) -> Style {
        self.look.style()
    }

    /// Whether this is the first half of a wide character.
    pub fn is_wide(&self) -> bool {
        self.wide
    }

    fn is_blank(&self) -> bool {
        self.len == 1 && self.bytes[0] == b' ' && self.look == Look::default()
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.symbol())?;
        if self.look == Look::default() { Ok(()) } else { write!(f, "@{}", self.look.params()) }
    }
}

/// One row of the screen or of history.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// `cells[i]` is column `i`. Blank columns at the end are left out, unless the row is wrapped.
    pub cells: Vec<Cell>,
    /// Whether the text goes on in the next row.
    pub wrapped: bool,
    pub links: Vec<Link>,
}

impl Line {
    /// The row's text. Blanks at the end are trimmed, except where the text goes on in the next row.
    pub fn text(&self) -> String {
        let mut text: String = self.cells.iter().map(Cell::symbol).collect();
        if !self.wrapped {
            text.truncate(text.trim_end_matches(' ').len());
        }
        text
    }

    /// Draws the columns from `first_col` on into the first row of `area`, and blanks the rest of it.
    pub fn draw(&self, first_col: u16, area: Rect, buf: &mut Buffer) {
        let area = Rect { height: area.height.min(1), ..area }.intersection(buf.area);
        if area.is_empty() {
            return;
        }
        let cells = self.cells.get(first_col.into()..).unwrap_or_default();
        let cells = &cells[..cells.len().min(area.width.into())];
        // Half of a wide character would spill over the pane's border.
        let cut = cells.last().filter(|cell| cell.wide).map(|cell| Cell::new(" ", false, cell.look));
        PseudoTerminal::new(&Strip { cells, cut }).render(Rect { width: cells.len() as u16, ..area }, buf);
        let start = buf.index_of(area.x, area.y);
        buf.content[start + cells.len()..start + usize::from(area.width)]
            .iter_mut()
            .for_each(|cell| cell.reset());
    }

    /// Adds a character that is `width` columns wide.
    pub(super) fn push(&mut self, symbol: &str, width: u16, pen: &Pen) {
        let start = self.cells.len() as u16;
        self.cells.push(Cell::new(symbol, width > 1, pen.look));
        if width > 1 {
            self.cells.push(Cell::new("", false, pen.look));
        }
        let Some(url) = &pen.link else { return };
        let end = start.saturating_add(width);
        match self.links.last_mut() {
            Some(link) if link.cols.end == start && link.url == *url => link.cols.end = end,
            _ => self.links.push(Link { cols: start..end, url: url.clone() }),
        }
    }

    /// Ends the row, which drops the blanks after its text unless it is wrapped.
    pub(super) fn finish(mut self, wrapped: bool) -> Self {
        self.wrapped = wrapped;
        let linked = self.links.last().map_or(0, |link| link.cols.end.into());
        while !wrapped && self.cells.len() > linked && self.cells.last().is_some_and(Cell::is_blank) {
            self.cells.pop();
        }
        self
    }
}

/// The visible part of a row, as a screen of one line for tui-term.
struct Strip<'a> {
    cells: &'a [Cell],
    /// What stands in for a last cell whose second half is out of view.
    cut: Option<Cell>,
}

impl widget::Screen for Strip<'_> {
    type C = Cell;

    fn cell(&self, _row: u16, col: u16) -> Option<&Cell> {
        let col = usize::from(col);
        self.cut.as_ref().filter(|_| col + 1 == self.cells.len()).or(self.cells.get(col))
    }

    /// The person's terminal shows the real cursor, which input methods need.
    fn hide_cursor(&self) -> bool {
        true
    }

    fn cursor_position(&self) -> (u16, u16) {
        (0, 0)
    }
}

impl widget::Cell for Cell {
    fn has_contents(&self) -> bool {
        self.len > 0
    }

    fn apply(&self, cell: &mut ratatui::buffer::Cell) {
        // The cell has been blanked.
        if self.len > 1 || (self.len == 1 && self.bytes[0] != b' ') {
            cell.set_symbol(self.symbol());
        }
        if self.look != Look::default() {
            cell.set_style(self.style());
        }
    }
}
