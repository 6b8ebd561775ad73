//! The person's terminal, played by alacritty's emulator.

use std::sync::mpsc::{self, Receiver, Sender};

use alacritty_terminal::event::{Event, EventListener, WindowSize};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Cell;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term};
use alacritty_terminal::vte::ansi::Processor;
use serde_json::{Value, json};

use super::{Color, Flags, NamedColor, Rgb, TermMode};

struct Listener(Sender<Event>);

impl EventListener for Listener {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

/// What the terminal shows and has been told. Columns and rows count from 0.
pub struct Screen {
    term: Term<Listener>,
    parser: Processor,
    events: Receiver<Event>,
    /// Every byte received.
    pub raw: Vec<u8>,
    pub title: String,
    /// What OSC 52 last stored.
    pub clipboard: Option<String>,
    pub bells: usize,
}

impl Screen {
    /// The colours that it reports: ones that nothing would guess.
    pub const FOREGROUND: Rgb = Rgb { r: 0xd1, g: 0xd2, b: 0xd3 };
    pub const BACKGROUND: Rgb = Rgb { r: 0x12, g: 0x23, b: 0x34 };

    pub(super) fn new(cols: u16, rows: u16, kitty_keyboard: bool) -> Self {
        let (sender, events) = mpsc::channel();
        let config = Config { kitty_keyboard, ..Config::default() };
        let term = Term::new(config, &TermSize::new(cols.into(), rows.into()), Listener(sender));
        Self {
            term,
            parser: Processor::new(),
            events,
            raw: Vec::new(),
            title: String::new(),
            clipboard: None,
            bells: 0,
        }
    }

    /// Takes output, and returns the answers to the queries in it.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> String {
        self.raw.extend(bytes);
        self.parser.advance(&mut self.term, bytes);
        let ((num_cols, num_lines), mut answers) = (self.size(), String::new());
        for event in self.events.try_iter() {
            match event {
                Event::PtyWrite(text) => answers += &text,
                Event::ColorRequest(index, format) => {
                    let is_background = index == NamedColor::Background as usize;
                    answers += &format(if is_background { Self::BACKGROUND } else { Self::FOREGROUND });
                }
                Event::TextAreaSizeRequest(format) => {
                    answers += &format(WindowSize { num_lines, num_cols, cell_width: 8, cell_height: 16 });
                }
                Event::Title(title) => self.title = title,
                Event::ResetTitle => self.title.clear(),
                Event::ClipboardStore(_, text) => self.clipboard = Some(text),
                Event::Bell => self.bells += 1,
                _ => {}
            }
        }
        answers
    }

    pub(super) fn resize(&mut self, cols: u16, rows: u16) {
        self.term.resize(TermSize::new(cols.into(), rows.into()));
    }

    /// Columns and rows.
    pub fn size(&self) -> (u16, u16) {
        (self.term.columns() as u16, self.term.screen_lines() as u16)
    }

    /// A cell, with its `c`, `fg`, `bg`, `flags` and `hyperlink()`.
    pub fn cell(&self, col: u16, row: u16) -> Cell {
        self.term.grid()[Line(row.into())][Column(col.into())].clone()
    }

    /// The text of each cell in a row; none for the second half of a wide one.
    fn symbols(&self, row: u16) -> Vec<String> {
        let symbol = |cell: Cell| match cell.flags.contains(Flags::WIDE_CHAR_SPACER) {
            true => String::new(),
            false => [&[cell.c], cell.zerowidth().unwrap_or_default()].concat().into_iter().collect(),
        };
        (0..self.size().0).map(|col| symbol(self.cell(col, row))).collect()
    }

    /// Each cell's text, ink, paper and styles, by row: what `scripts/picture.py` draws.
    pub fn cells(&self) -> Value {
        let name = |color| match color {
            Color::Spec(rgb) => json!(rgb.to_string()),
            Color::Indexed(index) => json!(index),
            Color::Named(named) if (named as usize) < 16 => json!(named as usize),
            Color::Named(_) => Value::Null,
        };
        let describe = |row: u16| {
            let cells = self.symbols(row).into_iter().zip(0..).map(|(text, col)| {
                let Cell { fg, bg, flags, .. } = self.cell(col, row);
                let styles = [Flags::BOLD, Flags::DIM, Flags::INVERSE].map(|style| flags.contains(style));
                json!([text, name(fg), name(bg), styles])
            });
            cells.collect::<Value>()
        };
        (0..self.size().1).map(describe).collect()
    }

    pub fn row(&self, row: u16) -> String {
        self.symbols(row).concat().trim_end().to_owned()
    }

    pub fn text(&self) -> String {
        (0..self.size().1).map(|row| self.row(row) + "\n").collect()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text().contains(text)
    }

    /// The column and row at which `text` first begins.
    pub fn find(&self, text: &str) -> Option<(u16, u16)> {
        (0..self.size().1).find_map(|row| {
            let symbols = self.symbols(row);
            let (offset, mut end) = (symbols.concat().find(text)?, 0);
            let col = symbols.iter().position(|symbol| {
                end += symbol.len();
                end > offset
            });
            Some((col? as u16, row))
        })
    }

    /// The cursor's column and row, unless it is hidden.
    pub fn cursor(&self) -> Option<(u16, u16)> {
        let point = self.term.grid().cursor.point;
        self.modes().contains(TermMode::SHOW_CURSOR).then_some((point.column.0 as u16, point.line.0 as u16))
    }

    pub fn modes(&self) -> TermMode {
        *self.term.mode()
    }

    /// Whether these bytes were ever received.
    pub fn received(&self, bytes: impl AsRef<[u8]>) -> bool {
        self.raw.windows(bytes.as_ref().len()).any(|window| window == bytes.as_ref())
    }
}
