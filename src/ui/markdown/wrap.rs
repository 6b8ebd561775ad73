//! Styled text, and breaking it into rows by display width.

use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;

use crate::term::outer::is_harmful;

const TAB: usize = 4;
/// A grapheme longer than this is a pile of marks, not writing.
const MAX_GRAPHEME: usize = 64;

/// One grapheme.
#[derive(Clone, Debug)]
struct Letter {
    /// Where it starts and ends in the text of its `Prose`.
    bytes: (usize, usize),
    width: usize,
    style: Style,
    source_line: usize,
}

/// Styled text with no control character but `\n`, which breaks the row.
#[derive(Clone, Debug, Default)]
pub struct Prose {
    text: String,
    letters: Vec<Letter>,
}

/// One row of wrapped text.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub spans: Vec<Span<'static>>,
    pub width: usize,
    /// The last line of the source that it shows; 0 for none.
    pub source_line: usize,
}

/// Where a row may end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breaks {
    BetweenWords,
    /// At the edge, keeping every space.
    Anywhere,
}

impl Prose {
    pub fn push(&mut self, text: &str, style: Style, source_line: usize) {
        let mut col = 0;
        for grapheme in text.graphemes(true) {
            let (shown, times) = match grapheme {
                "\n" | "\r\n" => ("\n", 1),
                "\t" => (" ", TAB - col % TAB),
                odd if odd.len() > MAX_GRAPHEME || odd.contains(is_harmful) => ("?", 1),
                plain => (plain, 1),
            };
            let width = if shown == "\n" { 0 } else { usize::from(shown.cell_width()) };
            for _ in 0..times {
                let start = self.text.len();
                self.text += shown;
                self.letters.push(Letter { bytes: (start, self.text.len()), width, style, source_line });
            }
            col += width * times;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.letters.is_empty()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn append(&mut self, other: &Self) {
        for letter in &other.letters {
            self.push(other.symbol(letter), letter.style, letter.source_line);
        }
    }

    /// The width of its widest row, were it not wrapped.
    pub fn width(&self) -> usize {
        let rows = self.letters.split(|letter| self.symbol(letter) == "\n");
        rows.map(|row| row.iter().map(|letter| letter.width).sum()).max().unwrap_or(0)
    }

    /// At least one row, none wider than `width`.
    pub fn wrap(&self, width: usize, breaks: Breaks) -> Vec<Row> {
        let mut rows = Vec::new();
        for mut rest in self.letters.split(|letter| self.symbol(letter) == "\n") {
            loop {
                let (mut row, after) = rest.split_at(self.row_length(rest, width, breaks));
                rest = after;
                if breaks == Breaks::BetweenWords {
                    let is_ink = |letter: &Letter| self.symbol(letter) != " ";
                    row = &row[..row.iter().rposition(is_ink).map_or(0, |last| last + 1)];
                    rest = &rest[rest.iter().position(is_ink).unwrap_or(rest.len())..];
                }
                rows.push(self.row(row, width));
                if rest.is_empty() {
                    break;
                }
            }
        }
        rows
    }

    /// How many of `letters` go on the next row: at least one, if there is any.
    fn row_length(&self, letters: &[Letter], width: usize, breaks: Breaks) -> usize {
        let mut used = 0;
        let overflows = |letter: &Letter| {
            used += letter.width;
            used > width
        };
        let Some(fits) = letters.iter().position(overflows) else { return letters.len() };
        let may_break = |at: &usize| {
            let (before, after) = (&letters[at - 1], &letters[*at]);
            // Chinese and Japanese have no spaces, and break anywhere but before closing punctuation.
            let ideographic = before.width > 1 && !"、。，．：；！？）」』".contains(self.symbol(after));
            self.symbol(before) == " " || self.symbol(after) == " " || ideographic
        };
        let tidy = (1..=fits).rev().filter(|_| breaks == Breaks::BetweenWords).find(may_break);
        tidy.unwrap_or(fits.max(1))
    }

    fn row(&self, letters: &[Letter], limit: usize) -> Row {
        let width = letters.iter().map(|letter| letter.width).sum();
        let source_line = letters.last().map_or(0, |letter| letter.source_line);
        if width > limit {
            return Row { spans: vec![Span::raw("?")], width: 1, source_line };
        }
        let span = |run: &[Letter]| {
            Span::styled(self.text[run[0].bytes.0..run[run.len() - 1].bytes.1].to_owned(), run[0].style)
        };
        Row { spans: letters.chunk_by(|a, b| a.style == b.style).map(span).collect(), width, source_line }
    }

    fn symbol(&self, letter: &Letter) -> &str {
        &self.text[letter.bytes.0..letter.bytes.1]
    }
}

impl Row {
    /// Adds `text`, each character of which is one cell wide.
    pub fn push(&mut self, text: String, style: impl Into<Style>) {
        self.width += text.chars().count();
        self.spans.push(Span::styled(text, style));
    }

    pub fn append(&mut self, other: Self) {
        self.spans.extend(other.spans);
        self.width += other.width;
        self.source_line = self.source_line.max(other.source_line);
    }
}
