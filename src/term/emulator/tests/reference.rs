//! alacritty's emulator, and a form in which its rows and ours can be compared.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line as LineIndex};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Processor};
use ratatui::style::{Color, Modifier, Style};

use crate::domain::Size;
use crate::term::emulator::{Line, Terminal};

/// A cell's text, style and link.
pub type Shown = (String, Style, Option<String>);

/// A screen's cells, its cursor's column and row, and whether that shows.
#[derive(PartialEq)]
pub struct Picture {
    pub rows: Vec<Vec<Shown>>,
    pub cursor: (u16, u16),
    pub cursor_shows: bool,
}

impl Picture {
    pub fn of(terminal: &Terminal) -> Self {
        let Size { cols, rows } = terminal.size();
        let rows = (0..rows).map(|row| shown(&terminal.row(row), cols)).collect();
        Self { rows, cursor: terminal.cursor_position(), cursor_shows: terminal.cursor().is_some() }
    }

    pub fn text(&self) -> Vec<String> {
        self.rows.iter().map(|row| row.iter().map(|(text, ..)| text.as_str()).collect()).collect()
    }

    /// Describes the first difference from `other`.
    pub fn difference(&self, other: &Self) -> Option<String> {
        (self != other).then(|| {
            let mut cells = self.rows.iter().flatten().zip(other.rows.iter().flatten()).enumerate();
            let cell = cells.find(|(_, (ours, theirs))| ours != theirs);
            format!("{cell:?}\n{:?} {:#?}\n{:?} {:#?}", self.cursor, self.text(), other.cursor, other.text())
        })
    }
}

pub fn shown(line: &Line, cols: u16) -> Vec<Shown> {
    let cell = |col: u16| match line.cells.get(usize::from(col)) {
        None => (" ".into(), Style::new(), None),
        Some(cell) if cell.symbol().is_empty() => Shown::default(),
        Some(cell) => {
            let link = line.links.iter().find(|link| link.cols.contains(&col));
            // alacritty does not blink.
            let style =
                Style { add_modifier: cell.style().add_modifier - Modifier::SLOW_BLINK, ..cell.style() };
            (cell.symbol().into(), style, link.map(|link| link.url.to_string()))
        }
    };
    (0..cols).map(cell).collect()
}

pub struct Alacritty {
    term: Term<VoidListener>,
    processor: Processor,
}

impl Alacritty {
    pub fn new(size: Size) -> Self {
        let size = TermSize::new(size.cols.into(), size.rows.into());
        Self { term: Term::new(Config::default(), &size, VoidListener), processor: Processor::new() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.processor.advance(&mut self.term, bytes);
        self.processor.stop_sync(&mut self.term);
    }

    pub fn picture(&self) -> Picture {
        let point = self.term.grid().cursor.point;
        Picture {
            rows: (0..self.term.screen_lines() as i32).map(|row| self.row(row)).collect(),
            cursor: (point.column.0 as u16, point.line.0 as u16),
            cursor_shows: self.term.mode().contains(TermMode::SHOW_CURSOR),
        }
    }

    /// The rows of history and of the screen, each with whether it is wrapped.
    pub fn lines(&self) -> Vec<(Vec<Shown>, bool)> {
        let last = self.term.last_column();
        let wrapped = |row| self.term.grid()[LineIndex(row)][last].flags.contains(Flags::WRAPLINE);
        (self.term.topmost_line().0..=self.term.bottommost_line().0)
            .map(|row| (self.row(row), wrapped(row)))
            .collect()
    }

    fn row(&self, row: i32) -> Vec<Shown> {
        (0..self.term.columns()).map(|col| show(&self.term.grid()[LineIndex(row)][Column(col)])).collect()
    }
}

fn show(cell: &Cell) -> Shown {
    if cell.flags.contains(Flags::WIDE_CHAR_SPACER) {
        return Shown::default();
    }
    let effects = [
        (Flags::BOLD, Modifier::BOLD),
        (Flags::DIM, Modifier::DIM),
        (Flags::ITALIC, Modifier::ITALIC),
        (Flags::ALL_UNDERLINES, Modifier::UNDERLINED),
        (Flags::UNDERCURL, crate::term::CURLED),
        (Flags::INVERSE, Modifier::REVERSED),
        (Flags::HIDDEN, Modifier::HIDDEN),
        (Flags::STRIKEOUT, Modifier::CROSSED_OUT),
    ];
    let add_modifier = effects
        .iter()
        .filter(|(flag, _)| cell.flags.intersects(*flag))
        .fold(Modifier::empty(), |all, (_, effect)| all | *effect);
    let base = if cell.c == '\t' { ' ' } else { cell.c };
    let text = [base].iter().chain(cell.zerowidth().unwrap_or_default()).collect();
    let style = Style { fg: color(cell.fg), bg: color(cell.bg), add_modifier, ..Style::new() };
    (text, style, cell.hyperlink().map(|link| link.uri().into()))
}

fn color(color: ansi::Color) -> Option<Color> {
    match color {
        ansi::Color::Named(named) => u8::try_from(named as usize).ok().map(Color::Indexed),
        ansi::Color::Indexed(index) => Some(Color::Indexed(index)),
        ansi::Color::Spec(rgb) => Some(Color::Rgb(rgb.r, rgb.g, rgb.b)),
    }
}
