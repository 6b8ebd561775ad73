//! Tables: in columns where they fit, and as one record after another where they do not.

use pulldown_cmark::Alignment;
use ratatui::style::Style;

use super::page::Page;
use super::wrap::{Breaks, Prose, Row};
use crate::ui::theme::{Glyphs, Theme};

/// A column is squeezed no narrower than this.
const MIN_COLUMN: usize = 8;
/// The cells between two columns: a space, a line and a space.
const GUTTER: usize = 3;

pub struct Table {
    pub alignments: Vec<Alignment>,
    /// The cells of each row, the header first.
    pub rows: Vec<Vec<Prose>>,
}

impl Table {
    pub fn lay_out(&self, page: &mut Page, theme: &Theme, glyphs: &Glyphs) {
        let Some(widths) = self.widths(page.room()) else { return self.stack(page, theme) };
        let wrap = |row: &Vec<Prose>| -> Vec<Vec<Row>> {
            row.iter().zip(&widths).map(|(cell, width)| cell.wrap(*width, Breaks::BetweenWords)).collect()
        };
        let rows: Vec<_> = self.rows.iter().map(wrap).collect();
        // Once a cell wraps, only a line shows where a row ends.
        let ruled = rows.iter().flatten().any(|cell| cell.len() > 1);
        let stroke = glyphs.border.horizontal_top;
        let strokes: Vec<_> = widths.iter().map(|width| stroke.repeat(*width)).collect();
        let mut rule = Row::default();
        rule.push(strokes.join(&format!("{stroke}{}{stroke}", glyphs.junction)), theme.border);
        for (at, cells) in rows.iter().enumerate() {
            if at == 1 || (at > 1 && ruled) {
                page.push(rule.clone());
            }
            for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let mut row = Row::default();
                for (col, cell) in cells.iter().enumerate() {
                    if col > 0 {
                        row.push(format!(" {} ", glyphs.border.vertical_left), theme.border);
                    }
                    let text = cell.get(depth).cloned().unwrap_or_default();
                    align(&mut row, text, widths[col], self.alignments[col]);
                }
                page.push(row);
            }
        }
    }

    /// The width of each column, the widest giving way first; `None` if they cannot fit in `room`.
    fn widths(&self, room: usize) -> Option<Vec<usize>> {
        let widest =
            |col| self.rows.iter().filter_map(|row| row.get(col)).map(Prose::width).fold(1, usize::max);
        let wanted: Vec<_> = (0..self.alignments.len()).map(widest).collect();
        let room = room.checked_sub(GUTTER * wanted.len().saturating_sub(1))?;
        let capped = |cap: usize| wanted.iter().map(move |width| cap.min(*width));
        let cap =
            (MIN_COLUMN..=room.max(MIN_COLUMN)).rev().find(|cap| capped(*cap).sum::<usize>() <= room)?;
        Some(capped(cap).collect())
    }

    fn stack(&self, page: &mut Page, theme: &Theme) {
        let records = if self.rows.len() > 1 { &self.rows[1..] } else { &self.rows[..] };
        for record in records {
            for (name, value) in self.rows[0].iter().zip(record).filter(|(_, value)| !value.is_empty()) {
                let mut field = Prose::default();
                if self.rows.len() > 1 && !name.is_empty() {
                    field.push(&format!("{}: ", name.text()), theme.muted.into(), 0);
                }
                field.append(value);
                field.wrap(page.room(), Breaks::BetweenWords).into_iter().for_each(|row| page.push(row));
            }
            page.gap();
        }
    }
}

fn align(row: &mut Row, text: Row, width: usize, alignment: Alignment) {
    let spare = width - text.width;
    let before = match alignment {
        Alignment::None | Alignment::Left => 0,
        Alignment::Center => spare / 2,
        Alignment::Right => spare,
    };
    row.push(" ".repeat(before), Style::new());
    row.append(text);
    row.push(" ".repeat(spare - before), Style::new());
}
