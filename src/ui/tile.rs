//! Draws a pane: its terminal, and the frame round it.

use std::ops::Range;

use ratatui::style::Modifier;

use super::copy::{CopyMode, Reader, Selection};
use super::layout::Tile;
use super::prelude::*;
use crate::term::emulator::{self, Terminal};
use crate::term::{Cursor, Link};

/// The rows kept in view below the cursor of a cropped pane, where agent CLIs put their status.
const BELOW_CURSOR: u16 = 3;

/// The first column and row that `area` shows of a terminal, which may be larger: those round its cursor.
pub fn crop(terminal: &Terminal, area: Rect) -> (u16, u16) {
    let (col, row) = terminal.cursor_position();
    let bottom = (row + 1 + BELOW_CURSOR.min(area.height / 2)).min(terminal.size().rows);
    (first_col(col, terminal, area), bottom.saturating_sub(area.height))
}

/// Moves by half a view at a time, so that the text does not slide at every key.
pub fn first_col(cursor: u16, terminal: &Terminal, area: Rect) -> u16 {
    let needed = (cursor + 1).saturating_sub(area.width).next_multiple_of((area.width / 2).max(1));
    needed.min(terminal.size().cols.saturating_sub(area.width))
}

/// A pane as one client shows it.
pub struct Shown<'a> {
    pub pane: &'a Pane,
    pub tile: Tile,
    pub copy: Option<&'a CopyMode>,
    /// A dialog has the keys.
    pub dimmed: bool,
}

impl Shown<'_> {
    /// The first column in view, and the number of the first line.
    pub fn origin(&self) -> (u16, u64) {
        let terminal = &self.pane.terminal;
        if let Some(copy) = self.copy {
            return (first_col(copy.cursor.col, terminal, self.tile.inner), copy.top);
        }
        let (col, row) = crop(terminal, self.tile.inner);
        (col, terminal.lines().end.saturating_sub(terminal.size().rows.into()) + u64::from(row))
    }

    pub fn is_cropped(&self) -> bool {
        let size = self.pane.terminal.size();
        size.cols > self.tile.inner.width || size.rows > self.tile.inner.height
    }

    /// Draws those rows of the tile that are `wanted`, round whatever `covers` hold.
    pub fn draw_rows(&self, canvas: &mut Canvas, wanted: impl Fn(u16) -> bool, covers: &[Rect]) {
        let (first_col, first_line) = self.origin();
        let mut reader = self.copy.map(|copy| (copy, Reader::new(&self.pane.terminal)));
        let selection = reader.as_mut().and_then(|(copy, reader)| copy.selection(reader));
        for row in (0..self.tile.inner.height).filter(|row| wanted(*row)) {
            let area = row_of(self.tile.inner, row).intersection(canvas.buffer().area);
            let covered: Vec<_> =
                covers.iter().map(|cover| cover.intersection(area)).filter(|part| !part.is_empty()).collect();
            let spots = covered.iter().flat_map(|part| part.positions());
            let kept: Vec<_> = spots.map(|spot| (spot, canvas.buffer()[spot].clone())).collect();

            let number = first_line + u64::from(row);
            let line = self.pane.terminal.line(number);
            draw_line(canvas, area, &line, first_col);
            if let Some((copy, reader)) = &mut reader {
                mark(canvas, area, first_col, number, selection, copy, reader);
            }
            if self.dimmed {
                canvas.tint(area, Style::new().fg(canvas.look.theme.faint).remove_modifier(Modifier::BOLD));
            }
            let moved = |link: &Link| Link {
                cols: on_screen(link.cols.clone(), first_col, area),
                url: link.url.clone(),
            };
            canvas.frame.set_links(area.y, area.left()..area.right(), line.links.iter().map(moved).collect());

            kept.into_iter().for_each(|(spot, cell)| canvas.buffer()[spot] = cell);
            for part in covered {
                canvas.mend(part.x, part.y);
                canvas.frame.set_links(part.y, part.left()..part.right(), Vec::new());
            }
            canvas.frame.touch(area.y, area.left().saturating_sub(1)..area.right());
        }
    }

    /// Where the person's terminal should show its cursor while this pane has the keys.
    pub fn cursor(&self) -> Option<Cursor> {
        let terminal = &self.pane.terminal;
        let (cursor, (first_col, first_row)) = match self.copy {
            Some(copy) => {
                let row = u16::try_from(copy.cursor.line.checked_sub(copy.top)?).ok()?;
                (Cursor { col: copy.cursor.col, row, shape: 2 }, (self.origin().0, 0))
            }
            None => {
                (terminal.cursor().filter(|_| self.pane.exit().is_none())?, crop(terminal, self.tile.inner))
            }
        };
        let inner = self.tile.inner;
        let (col, row) =
            (inner.x + cursor.col.checked_sub(first_col)?, inner.y + cursor.row.checked_sub(first_row)?);
        inner.contains((col, row).into()).then_some(Cursor { col, row, ..cursor })
    }

    /// Draws the frame and what its lower edge tells, and returns the room for a title in its upper edge.
    pub fn draw_frame(&self, canvas: &mut Canvas, focused: bool, heavy: bool) -> Rect {
        let theme = canvas.look.theme;
        let Tile { outer, inner, .. } = self.tile;
        let is_needy = !focused && canvas.look.world.need_in(self.pane).is_some();
        let color = match (focused, is_needy) {
            (true, _) => theme.border_focus,
            (false, true) => theme.warning,
            (false, false) => theme.border,
        };
        canvas.border(outer, color, heavy);
        let mut foot = Rect { y: inner.bottom(), height: 1, ..inner };
        if self.pane.exit().is_some() && self.copy.is_none() {
            canvas.hints(&mut foot, ended_hints(canvas.look, self.pane));
        } else if is_needy {
            canvas.push(&mut foot, canvas.look.badge("needs you", theme.warning));
        }
        if self.pane.terminal.size() != self.tile.size() {
            canvas.push_right(&mut foot, format!(" {} ", self.pane.terminal.size()).fg(theme.faint));
        }
        Rect { y: outer.y, height: 1, ..inner }
    }
}

/// What can be done with a pane whose program has ended.
pub fn ended_hints(look: Look, pane: &Pane) -> [(String, String, Option<Hit>); 2] {
    let again = if pane.agent.is_some() { "resume" } else { "run again" };
    let hints = [(Action::RerunPane, again), (Action::KillPane, "close")];
    hints.map(|(action, meaning)| (look.world.prefs.chord(action), meaning.to_owned(), Some(Hit::Do(action))))
}

/// The title that a plain program gave itself. An agent CLI's is a spinner, and says no more than its state.
pub fn own_title(look: Look, pane: &Pane) -> Option<Span<'static>> {
    let title = pane.terminal.title();
    (pane.condition().is_none() && pane.exit().is_none() && !title.is_empty())
        .then(|| format!("{title} ").fg(look.theme.faint))
}

/// A pane's number, name, state and use of context.
pub fn title(look: Look, pane: &Pane, with_word: bool) -> Line<'static> {
    let mut line = look.pane_label(pane);
    line.spans.insert(0, " ".into());
    if let Some(status) = look.pane_status(pane) {
        line.spans.extend([" ".into(), if with_word { status.span() } else { status.mark.fg(status.color) }]);
    }
    line.spans.extend(look.rung.contains(&pane.id).then(|| " !".fg(look.theme.warning).bold()));
    let percent = pane.condition().and_then(|condition| condition.context_percent);
    if let Some(percent) = percent.filter(|_| with_word && pane.exit().is_none()) {
        line.push_span(format!(" {percent}%").fg(if percent >= 80 {
            look.theme.warning
        } else {
            look.theme.faint
        }));
    }
    line.push_span(" ");
    line
}

/// Draws a row of a terminal, whose default colours are the theme's.
pub fn draw_line(canvas: &mut Canvas, area: Rect, line: &emulator::Line, first_col: u16) {
    line.draw(first_col, area, canvas.buffer());
    let (text, background) = (canvas.look.theme.text, canvas.look.theme.background);
    if (text, background) == (Color::Reset, Color::Reset) {
        return;
    }
    for spot in area.intersection(canvas.buffer().area).positions() {
        let cell = &mut canvas.buffer()[spot];
        cell.fg = if cell.fg == Color::Reset { text } else { cell.fg };
        cell.bg = if cell.bg == Color::Reset { background } else { cell.bg };
    }
}

/// A pane's columns as the screen's, within `area`.
fn on_screen(cols: Range<u16>, first_col: u16, area: Rect) -> Range<u16> {
    let place = |col: u16| area.x + col.saturating_sub(first_col).min(area.width);
    place(cols.start)..place(cols.end)
}

/// Shows the matches and the selection in one row. Each differs from plain text without colour too.
fn mark(
    canvas: &mut Canvas,
    area: Rect,
    first_col: u16,
    line: u64,
    selection: Option<Selection>,
    copy: &CopyMode,
    reader: &mut Reader,
) {
    let theme = canvas.look.theme;
    let mut paint = |cols: Range<u16>, color: Color, modifier: Modifier| {
        let (cols, mut rest) = (on_screen(cols, first_col, area), area);
        cut_left(&mut rest, cols.start - area.x);
        let style = Style::new().fg(color).bg(theme.on_accent).add_modifier(Modifier::REVERSED | modifier);
        canvas.tint(cut_left(&mut rest, cols.end.saturating_sub(cols.start)), style);
    };
    for (start, end) in copy.matches(line, reader) {
        let first = if start.line == line { start.col } else { 0 };
        let after = if end.line == line { end.col + 1 } else { u16::MAX };
        paint(
            first..after,
            if start == copy.cursor { theme.success } else { theme.warning },
            Modifier::UNDERLINED,
        );
    }
    if let Some(selection) = selection {
        paint(selection.cols(line), theme.accent, Modifier::empty());
    }
}
