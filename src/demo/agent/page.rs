//! Drawing: a conversation that scrolls away, above a foot that is redrawn in place.

use std::io::{self, Write};

use unicode_segmentation::UnicodeSegmentation;

use crate::domain::Size;
use crate::os::tty;
use crate::term::outer::is_harmful;
use crate::ui::{width, wrap};

/// Longer lines are hard to read.
const WIDEST: u16 = 90;

/// Who or what a piece of the conversation is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Title,
    Prompt,
    Speech,
    Tool,
    Detail,
    Trouble,
    /// A message in one line. Only for a person.
    Mail,
    /// What a model would be given, word for word. Only for a test.
    Given,
}

impl Voice {
    /// Its mark, the mark's SGR, and the text's.
    fn look(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Title => ("◆ ", "35", "1"),
            Self::Prompt => ("› ", "1;36", "36"),
            Self::Speech => ("● ", "0", "0"),
            Self::Tool => ("● ", "32", "1"),
            Self::Detail => ("  ", "0", "2"),
            Self::Trouble => ("✗ ", "31", "31"),
            Self::Mail => ("← ", "1;35", "35"),
            Self::Given => ("", "0", "2"),
        }
    }
}

/// What is below the conversation.
#[derive(Default)]
pub struct Foot {
    pub tip: Option<String>,
    pub label: &'static str,
    pub offer: Option<String>,
    pub draft: String,
    /// What it asks permission for.
    pub dialog: Option<String>,
}

/// A row's text with its SGR, and its width.
struct Row(String, u16);

impl Row {
    fn new(parts: &[(&str, &str)]) -> Self {
        let text = parts.iter().map(|(style, text)| format!("\x1b[{style}m{text}\x1b[m")).collect();
        Self(text, parts.iter().map(|(_, text)| width(text)).sum())
    }
}

pub fn emit(text: &str) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

fn harmless(text: &str) -> String {
    text.replace('\t', "    ").replace(|c| c != '\n' && is_harmful(c), "\u{fffd}")
}

/// `text` in rows of at most `cols`, with every space kept.
fn chop(text: &str, cols: u16) -> Vec<String> {
    let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
    for grapheme in text.graphemes(true) {
        if grapheme == "\n" || used + width(grapheme) > cols {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        if grapheme != "\n" {
            row += grapheme;
            used += width(grapheme);
        }
    }
    rows.push(row);
    rows
}

impl Foot {
    /// Its rows, and the cursor's column in the last.
    fn rows(&self, size: Size) -> (Vec<Row>, u16) {
        let room = size.cols.saturating_sub(3).max(1);
        let marked = |text: &Option<String>, style| -> Vec<Row> {
            let rows = wrap(&harmless(text.as_deref().unwrap_or_default()), room.min(WIDEST));
            rows.iter().map(|row| Row::new(&[("33", "▌ "), (style, row)])).collect()
        };
        let mut rows = marked(&self.tip, "1;33");
        let label = if self.label.is_empty() { String::new() } else { format!("· {} ", self.label) };
        let rule = format!("─ scripted {label}{}", "─".repeat(size.cols.into()));
        rows.push(Row::new(&[("2", &chop(&rule, room + 2)[0])]));
        if self.dialog.is_some() {
            rows.extend(marked(&self.dialog, "0"));
            rows.push(Row::new(&[("33", "▌ "), ("1", "Allow? (y/n) ")]));
        } else if let Some(offer) = self.offer.as_ref().filter(|_| self.draft.is_empty()) {
            rows.push(Row::new(&[("1", "> "), ("2", &chop(&harmless(offer), room)[0])]));
            return (last(rows, size.rows), 2);
        } else {
            let draft = last(chop(&harmless(&self.draft), room), size.rows.saturating_sub(1));
            let mark = |index| if index == 0 { "> " } else { "  " };
            rows.extend(
                draft.iter().enumerate().map(|(index, row)| Row::new(&[("1", mark(index)), ("0", row)])),
            );
        }
        let cursor = rows.last().map_or(0, |row| row.1);
        (last(rows, size.rows), cursor)
    }
}

fn last<T>(mut items: Vec<T>, count: u16) -> Vec<T> {
    items.split_off(items.len().saturating_sub(count.max(1).into()))
}

pub struct Page {
    /// A person gets wrapped words. A test gets whole lines, which `capture --history` gives back as they were.
    for_a_person: bool,
    said: Vec<(Voice, String)>,
    size: Size,
    /// The width of each row of the foot as it was drawn; of the last, up to the cursor.
    drawn: Vec<u16>,
}

impl Page {
    pub fn new(for_a_person: bool) -> Self {
        Self { for_a_person, said: Vec::new(), size: tty::size(io::stdout()), drawn: Vec::new() }
    }

    pub fn print(&mut self, voice: Voice, text: &str, foot: &Foot) {
        let hidden = if self.for_a_person { Voice::Given } else { Voice::Mail };
        if voice != hidden && !text.is_empty() {
            self.said.push((voice, harmless(text)));
            self.paint(self.said.len() - 1, foot);
        }
    }

    pub fn draw(&mut self, foot: &Foot) {
        self.paint(self.said.len(), foot);
    }

    /// Replaces the foot with what was said from `first` on, and a new foot.
    fn paint(&mut self, mut first: usize, foot: &Foot) {
        let before = std::mem::replace(&mut self.size, tty::size(io::stdout()));
        let mut out = String::from("\x1b[?2026h\r");
        if self.for_a_person && before != self.size {
            out += "\x1b[H\x1b[2J\x1b[3J";
            first = 0;
        } else {
            // A terminal that has narrowed has wrapped the old foot.
            let rows: u16 = self.drawn.iter().map(|width| width.div_ceil(self.size.cols).max(1)).sum();
            out += &"\x1b[A".repeat(rows.saturating_sub(1).into());
            // Not `CSI J` alone: from the top row, that would put the old foot in the scrollback.
            out += "\x1b[K\x1b[C\x1b[J\r";
        }
        out.extend(self.said[first..].iter().map(|(voice, text)| self.render(*voice, text)));
        let (rows, cursor) = foot.rows(self.size);
        self.drawn = rows.iter().rev().skip(1).map(|row| row.1).chain([cursor + 1]).collect();
        out += &rows.iter().map(|row| row.0.as_str()).collect::<Vec<_>>().join("\r\n");
        emit(&format!("{out}\x1b[{}G\x1b[?2026l", cursor + 1));
    }

    fn render(&self, voice: Voice, text: &str) -> String {
        let (mark, mark_style, style) = voice.look();
        let rows = match self.for_a_person {
            true => wrap(text, self.size.cols.saturating_sub(2).clamp(1, WIDEST)),
            false => text.lines().map(str::to_owned).collect(),
        };
        let is_roomy = self.for_a_person && self.size.rows > 16;
        let gap = is_roomy && matches!(voice, Voice::Prompt | Voice::Speech | Voice::Mail);
        let indent = " ".repeat(width(mark).into());
        let row = |(index, row): (usize, &String)| {
            format!(
                "\x1b[{mark_style}m{}\x1b[0;{style}m{row}\x1b[m\r\n",
                if index == 0 { mark } else { &indent }
            )
        };
        gap.then(|| "\r\n".to_owned()).into_iter().chain(rows.iter().enumerate().map(row)).collect()
    }
}
