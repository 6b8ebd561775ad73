//! Turns one row of the terminal from what it shows into what it should.

use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::{Cell, CellWidth};
use unicode_width::UnicodeWidthChar;

use super::pen::{self, MARKS_SPACE, Pen};
use crate::term::Link;

/// The shortest run of blanks that is cheaper to erase and step over than to write.
const ERASE_RUN: usize = 10;
/// The longest stretch of unchanged text that is cheaper to write again than to step over.
const REWRITE_GAP: u16 = 3;
/// The most bytes of one cell that are sent; the longest emoji has 35.
const MAX_SYMBOL: usize = 64;

/// The cells of a row, and the links over them.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub cells: &'a [Cell],
    pub links: &'a [Link],
}

/// What is really written for a cell.
#[derive(Clone, Copy)]
struct Glyph<'a> {
    text: &'a str,
    /// 0 for a cell that the one before it covers.
    width: usize,
    cell: &'a Cell,
    link: Option<&'a Arc<str>>,
}

impl Glyph<'_> {
    fn is_blank(&self) -> bool {
        self.text == " " && self.link.is_none() && !self.cell.modifier.intersects(MARKS_SPACE)
    }

    fn looks_like(&self, other: &Self) -> bool {
        let (a, b) = (self.cell, other.cell);
        if self.is_blank() && other.is_blank() {
            return a.bg == b.bg;
        }
        (self.text, self.link, a.fg, a.bg, a.modifier) == (other.text, other.link, b.fg, b.bg, b.modifier)
    }

    /// The most cells that a terminal might give this, if terminals disagree on it.
    fn doubtful_reach(&self) -> Option<usize> {
        let mut chars = self.text.chars();
        let settled = chars.next().is_some_and(has_settled_width) && chars.next().is_none();
        // One that knows nothing of joiners draws each part of an emoji by itself.
        (!settled).then(|| self.text.chars().map(|c| c.width().unwrap_or(0).max(1)).sum::<usize>().max(2))
    }
}

/// Whether every terminal gives `c` the same width: alphabets, lines and blocks, braille, and CJK.
fn has_settled_width(c: char) -> bool {
    matches!(c,
        ' '..='~' | '\u{a0}'..='\u{ac}' | '\u{ae}'..='\u{2ff}' | '\u{370}'..='\u{482}' | '\u{48a}'..='\u{52f}'
        | '\u{1e00}'..='\u{1eff}' | '\u{2010}'..='\u{2027}' | '\u{2500}'..='\u{259f}' | '\u{2800}'..='\u{28ff}'
        | '\u{3001}'..='\u{301f}' | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30ff}' | '\u{4e00}'..='\u{9fa5}'
        | '\u{ac00}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff60}')
}

/// Controls, and the marks that would reorder or break the row.
pub fn is_harmful(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl<'a> Row<'a> {
    /// A glyph for each of `cols`, whose ends cut none.
    fn glyphs(self, cols: Range<usize>) -> Vec<Glyph<'a>> {
        let mut glyphs = Vec::with_capacity(cols.len());
        while glyphs.len() < cols.len() {
            let col = cols.start + glyphs.len();
            let cell = &self.cells[col];
            let (text, width) = fit(cell.symbol(), &self.cells[col + 1..]);
            let link = self.links.iter().find(|link| link.cols.contains(&(col as u16))).map(|link| &link.url);
            glyphs.push(Glyph { text, width, cell, link });
            (1..width).for_each(|_| glyphs.push(Glyph { text: "", width: 0, cell, link }));
        }
        glyphs
    }
}

/// What can be written for `symbol` without harm and without covering any of `following`, and its width.
fn fit<'a>(symbol: &'a str, following: &[Cell]) -> (&'a str, usize) {
    if let [b' '..=b'~'] = symbol.as_bytes() {
        return (symbol, 1);
    }
    if symbol.len() > MAX_SYMBOL || symbol.contains(is_harmful) {
        return ("\u{fffd}", 1);
    }
    let first = &symbol[..symbol.chars().next().map_or(0, char::len_utf8)];
    let is_free = |cells: &[Cell]| cells.iter().all(|cell| matches!(cell.symbol(), " " | ""));
    // A mark with no base would join the cell before; a wide character may have lost half to an overlay.
    let fitting = [symbol, first].into_iter().filter(|_| first.cell_width() > 0).find_map(|text| {
        let width = usize::from(text.cell_width());
        following.get(..width.checked_sub(1)?).is_some_and(is_free).then_some((text, width))
    });
    fitting.unwrap_or((" ", 1))
}

/// The span of the columns that differ, which are all among the `touched` unless a link has changed.
pub fn changed(old: Row<'_>, new: Row<'_>, mut touched: Range<usize>) -> Option<Range<usize>> {
    if old.links != new.links {
        return Some(0..new.cells.len());
    }
    let differs = |col: &usize| old.cells[*col] != new.cells[*col];
    let first = touched.find(differs)?;
    Some(first..touched.rfind(differs).unwrap_or(first) + 1)
}

/// Widens `changed` by all that a wide or doubtful glyph can reach, and by a gap that may be written over.
fn surroundings(rows: [Row<'_>; 2], changed: Range<usize>) -> Range<usize> {
    let cells = rows[1].cells;
    // No glyph covers a letter.
    let is_letter = |cell: &Cell| matches!(cell.symbol().as_bytes(), [b'!'..=b'~']);
    let start =
        cells[..changed.start.saturating_sub(REWRITE_GAP.into())].iter().rposition(is_letter).unwrap_or(0);
    let (mut col, mut end) = (start, changed.end);
    while col < end {
        // No symbol takes more columns than bytes.
        let bytes = rows[0].cells[col].symbol().len().max(cells[col].symbol().len());
        (col, end) = (col + 1, end.max(col + bytes).min(cells.len()));
    }
    start..end
}

/// Writes what turns `old` into `new`, which differ in `changed`, on row `row` of the terminal.
pub fn repaint(
    old: Row<'_>,
    new: Row<'_>,
    (row, changed): (u16, Range<usize>),
    pen: &mut Pen,
    out: &mut Vec<u8>,
) {
    let (whole, cols) = (new, surroundings([old, new], changed));
    // From here on, columns count from the first of these.
    let (old, new, room) =
        (old.glyphs(cols.clone()), new.glyphs(cols.clone()), whole.cells.len() - cols.start);
    let rest_is_like =
        |blank: &Glyph| whole.glyphs(cols.end..whole.cells.len()).iter().all(|it| it.looks_like(blank));
    let mut stale: Vec<bool> = old.iter().zip(&new).map(|(old, new)| !old.looks_like(new)).collect();
    let mut col = 0;
    while let Some(skipped) = stale[col..].iter().position(|stale| *stale) {
        col += skipped;
        while new[col].width == 0 {
            col -= 1;
        }
        let glyph = new[col];
        approach(&new[..col], (cols.start + col) as u16, row, pen, out);
        pen.link(glyph.link, out);
        pen.dip(glyph.cell, glyph.is_blank(), out);
        if glyph.is_blank() {
            let run = new[col..].iter().take_while(|next| next.looks_like(&glyph)).count();
            let needed = stale[col..col + run].iter().rposition(|stale| *stale).map_or(1, |last| last + 1);
            if col + run == new.len() && needed > 1 && rest_is_like(&glyph) {
                return out.extend_from_slice(b"\x1b[K");
            }
            if needed >= ERASE_RUN {
                pen::command(needed as u16, 'X', out);
                col += needed;
                continue;
            }
        }
        let reach = glyph.doubtful_reach();
        if reach.is_some() && glyph.width > 1 {
            // If it is drawn narrower, nothing old may show beside it.
            pen::command(glyph.width as u16, 'X', out);
        }
        out.extend_from_slice(glyph.text.as_bytes());
        // If it is drawn wider, what it ran over is written again.
        let end = col + reach.unwrap_or(0).max(glyph.width);
        stale[col..end.min(new.len())].fill(true);
        col += glyph.width;
        if reach.is_some() && end > room {
            pen.lose_place();
        } else {
            pen.wrote_to((reach.is_none() && col < room).then_some((cols.start + col) as u16));
        }
    }
}

/// Brings the cursor to `col`, which comes after `before`.
fn approach(before: &[Glyph<'_>], col: u16, row: u16, pen: &mut Pen, out: &mut Vec<u8>) {
    if let Some(gap @ 1..=REWRITE_GAP) = pen.gap_to(col, row)
        && let Some(first) = before.len().checked_sub(gap.into())
    {
        let between = &before[first..];
        let is_cheap = |glyph: &Glyph<'_>| {
            glyph.text.len() == 1 && glyph.link.is_none() && pen.suits(glyph.cell, glyph.is_blank())
        };
        if between.iter().all(is_cheap) {
            out.extend(between.iter().flat_map(|glyph| glyph.text.bytes()));
            pen.wrote_to(Some(col));
        }
    }
    pen.move_to(col, row, out);
}
