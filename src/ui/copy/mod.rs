//! Copy mode: reading, searching and selecting a pane's history while its program runs on.

mod motion;
mod reader;
mod selection;
#[cfg(test)]
mod tests;

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use self::motion::{Jump, Words};
pub use self::reader::{Reader, Spot};
pub use self::selection::{Selection, Shape};
use super::prefs::{CopyKey, Keymap, Nav, typed};
use super::widgets::Editor;
use crate::term::emulator::Terminal;
use crate::term::input::Key;

/// The most times that a count repeats a motion; a slip of the finger must not stall the server.
const LARGEST_COUNT: u32 = 9999;

/// What a key leads to.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    Stay,
    Leave,
    /// Leave, with this text.
    Copy(String),
    /// Stay, and say that this was not found.
    Missed(String),
}

#[derive(Clone)]
struct Search {
    text: String,
    pattern: Regex,
    forward: bool,
}

impl Search {
    /// Matches `text` as a regular expression or as it stands; in any case, unless it has a capital.
    fn new(text: &str, forward: bool) -> Option<Self> {
        let build = |pattern: &str| {
            RegexBuilder::new(pattern)
                .case_insensitive(!text.contains(char::is_uppercase))
                .size_limit(1 << 20)
                .build()
        };
        let literal = regex::escape(text);
        let pattern = build(&format!("{literal}|{text}")).or_else(|_| build(&literal)).ok()?;
        (!text.is_empty()).then(|| Self { text: text.to_owned(), pattern, forward })
    }
}

/// A search being typed, and what to go back to if it is given up.
pub struct Prompt {
    pub editor: Editor,
    pub forward: bool,
    origin: (u64, Spot),
    earlier: Option<Search>,
}

/// One pane's copy mode, for one client. Rows are held by number, so the view stays put as output streams.
pub struct CopyMode {
    /// The first row in view.
    pub top: u64,
    pub cursor: Spot,
    pub prompt: Option<Prompt>,
    /// It began with a scroll, so it ends on scrolling back to the bottom.
    pub is_casual: bool,
    /// It began with the pointer's selection, and ends with it.
    pub is_fleeting: bool,
    height: u16,
    /// The pane's width, and how far above its last row the view began, when last seen.
    seen: (u16, u64),
    /// The column that moving up and down keeps to.
    goal: u16,
    anchor: Option<Spot>,
    shape: Shape,
    search: Option<Search>,
    count: u32,
    /// A jump that waits for its character.
    jumping: Option<Jump>,
    last_jump: Option<(Jump, char)>,
}

impl CopyMode {
    /// Starts at the pane's cursor, showing `height` rows of its screen from `first_row` on.
    pub fn new(terminal: &Terminal, first_row: u16, height: u16) -> Self {
        let screen = terminal.lines().end.saturating_sub(terminal.size().rows.into());
        let (col, row) = terminal.cursor_position();
        let mut mode = Self {
            top: screen + u64::from(first_row),
            cursor: Spot { line: screen + u64::from(row), col },
            prompt: None,
            is_casual: false,
            is_fleeting: false,
            height,
            seen: (terminal.size().cols, 0),
            goal: col,
            anchor: None,
            shape: Shape::Characters,
            search: None,
            count: 0,
            jumping: None,
            last_jump: None,
        };
        mode.fit(terminal, height);
        mode
    }

    /// Keeps within a terminal that may have been resized, or have dropped its oldest rows.
    pub fn fit(&mut self, terminal: &Terminal, height: u16) {
        let (lines, cols) = (terminal.lines(), terminal.size().cols);
        if cols != self.seen.0 {
            // The lines were broken anew and numbered anew.
            let row = self.cursor.line.saturating_sub(self.top);
            self.top = lines.end.saturating_sub(self.seen.1);
            (self.cursor.line, self.anchor) = (self.top + row, None);
        }
        self.height = height.min(terminal.size().rows).max(1);
        self.scroll(0, terminal);
        self.cursor.col = self.cursor.col.min(cols.saturating_sub(1));
        self.anchor = self.anchor.map(|anchor| anchor.max(Spot { line: lines.start, col: 0 }));
        self.seen = (cols, lines.end.saturating_sub(self.top));
    }

    fn last_top(&self, lines: &Range<u64>) -> u64 {
        lines.end.saturating_sub(self.height.into()).max(lines.start)
    }

    /// How many rows lie below the view, and how many could.
    pub fn position(&self, terminal: &Terminal) -> (u64, u64) {
        let lines = terminal.lines();
        (self.last_top(&lines).saturating_sub(self.top), self.last_top(&lines) - lines.start)
    }

    /// Moves the view down by `rows`, and the cursor only as far as keeps it in view.
    pub fn scroll(&mut self, rows: i64, terminal: &Terminal) {
        let lines = terminal.lines();
        self.top = self.top.saturating_add_signed(rows).clamp(lines.start, self.last_top(&lines));
        self.cursor.line = self.cursor.line.clamp(self.top, self.top + u64::from(self.height.max(1)) - 1);
    }

    /// Whether a casual look back has come to its end.
    pub fn is_spent(&self, terminal: &Terminal) -> bool {
        self.is_casual && self.anchor.is_none() && self.position(terminal).0 == 0
    }

    /// Puts the cursor at `spot`, and scrolls as little as brings it into view.
    pub fn point(&mut self, spot: Spot, reader: &mut Reader) {
        let lines = reader.lines();
        let line = spot.line.min(lines.end.saturating_sub(1)).max(lines.start);
        self.cursor = reader.snap(Spot { line, ..spot });
        self.goal = spot.col;
        self.top = self.top.clamp((line + 1).saturating_sub(self.height.into()), line);
    }

    /// Starts selecting at the cursor, or with none stops.
    pub fn select(&mut self, shape: Option<Shape>) {
        self.anchor = shape.map(|_| self.cursor);
        self.shape = shape.unwrap_or(Shape::Characters);
    }

    pub fn selection(&self, reader: &mut Reader) -> Option<Selection> {
        self.anchor.map(|anchor| Selection::between(anchor, self.cursor, self.shape, reader))
    }

    /// The matches of the search that touch a row.
    pub fn matches(&self, line: u64, reader: &mut Reader) -> Vec<(Spot, Spot)> {
        self.search.as_ref().map(|search| reader.matches(&search.pattern, line)).unwrap_or_default()
    }

    pub fn key(&mut self, key: Key, keys: &Keymap, terminal: &Terminal) -> Outcome {
        let reader = &mut Reader::new(terminal);
        if self.prompt.is_some() {
            return self.prompt_key(key, keys, reader);
        }
        if let Some(jump) = self.jumping.take() {
            let Some(target) = typed(key) else { return Outcome::Stay };
            self.last_jump = Some((jump, target));
            return self.run(CopyKey::JumpAgain, terminal);
        }
        let command = keys.copy.get(key);
        match (typed(key).and_then(|c| c.to_digit(10)), command) {
            (Some(digit), _) if self.count > 0 || command.is_none() => {
                self.count = (self.count * 10 + digit).min(LARGEST_COUNT)
            }
            (_, Some(command)) => return self.run(command, terminal),
            _ => self.count = 0,
        }
        Outcome::Stay
    }

    /// Takes pasted text into the search being typed.
    pub fn paste(&mut self, text: &str, terminal: &Terminal) {
        self.prompt.iter_mut().for_each(|prompt| prompt.editor.insert(text));
        self.preview(&mut Reader::new(terminal));
    }

    fn prompt_key(&mut self, key: Key, keys: &Keymap, reader: &mut Reader) -> Outcome {
        if self.prompt.as_mut().is_some_and(|prompt| prompt.editor.key(key, keys)) {
            self.preview(reader);
            return Outcome::Stay;
        }
        let nav = keys.list.get(key);
        let Some(prompt) = self.prompt.take_if(|_| matches!(nav, Some(Nav::Open | Nav::Back))) else {
            return Outcome::Stay;
        };
        (self.top, self.cursor) = prompt.origin;
        if nav == Some(Nav::Back) {
            self.search = prompt.earlier;
            return Outcome::Stay;
        }
        let earlier = prompt.earlier.map(|search| Search { forward: prompt.forward, ..search });
        self.search = self.search.take().or(earlier);
        self.find(true, reader)
    }

    fn preview(&mut self, reader: &mut Reader) {
        let Some(prompt) = &self.prompt else { return };
        (self.top, self.cursor) = prompt.origin;
        self.search = Search::new(prompt.editor.text(), prompt.forward);
        self.find(true, reader);
    }

    fn find(&mut self, same_way: bool, reader: &mut Reader) -> Outcome {
        let Some(search) = &self.search else { return Outcome::Stay };
        let Some(spot) = reader.search(&search.pattern, self.cursor, search.forward == same_way) else {
            return Outcome::Missed(search.text.clone());
        };
        if !(self.top..self.top + u64::from(self.height)).contains(&spot.line) {
            let lines = reader.lines();
            self.top =
                spot.line.saturating_sub((self.height / 2).into()).clamp(lines.start, self.last_top(&lines));
        }
        self.point(spot, reader);
        Outcome::Stay
    }

    pub fn run(&mut self, command: CopyKey, terminal: &Terminal) -> Outcome {
        use CopyKey::*;
        let reader = &mut Reader::new(terminal);
        let (count, height) = (i64::from(std::mem::take(&mut self.count).max(1)), i64::from(self.height));
        match command {
            Up | Down => self.go_down(if command == Up { -count } else { count }, reader),
            ScrollUp => self.scroll(-count, terminal),
            ScrollDown => self.scroll(count, terminal),
            HalfPageUp | HalfPageDown | PageUp | PageDown => {
                let page = if matches!(command, PageUp | PageDown) { height - 2 } else { height / 2 };
                let rows = page.max(1) * if matches!(command, PageUp | HalfPageUp) { -count } else { count };
                let line = self.cursor.line;
                self.scroll(rows, terminal);
                self.cursor.line = line;
                self.go_down(rows, reader);
            }
            JumpForward | JumpBackward | JumpToForward | JumpToBackward => {
                let (forward, until) = (
                    matches!(command, JumpForward | JumpToForward),
                    matches!(command, JumpToForward | JumpToBackward),
                );
                (self.jumping, self.count) = (Some(Jump { forward, until }), count as u32);
            }
            SearchForward | SearchBackward => {
                let (origin, earlier) = ((self.top, self.cursor), self.search.take());
                self.prompt = Some(Prompt {
                    editor: Editor::default(),
                    forward: command == SearchForward,
                    origin,
                    earlier,
                });
            }
            SearchWordForward | SearchWordBackward => {
                let [start, end] =
                    [false, true].map(|forward| reader.run_end(self.cursor, Words::Small, forward));
                let word = Selection::between(start, end, Shape::Characters, reader).text(reader);
                self.search = Search::new(word.trim(), command == SearchWordForward);
                self.cursor = if self.search.is_some() { start } else { self.cursor };
                return self.find(true, reader);
            }
            SearchAgain | SearchReverse => return self.find(command == SearchAgain, reader),
            Select if self.anchor.is_none() && self.shape == Shape::Rectangle => {
                self.anchor = Some(self.cursor)
            }
            Select => self.select(Some(Shape::Characters)),
            SelectLine => (self.anchor, self.shape) = (self.anchor.or(Some(self.cursor)), Shape::Lines),
            Rectangle if self.shape == Shape::Rectangle => self.shape = Shape::Characters,
            Rectangle => (self.anchor, self.shape) = (self.anchor.or(Some(self.cursor)), Shape::Rectangle),
            OtherEnd => {
                if let Some(other) = self.anchor {
                    self.anchor = Some(self.cursor);
                    self.point(other, reader);
                }
            }
            CopyToLineEnd => {
                self.select(Some(Shape::Characters));
                self.run(LineEnd, terminal);
                return self.run(Copy, terminal);
            }
            Copy => {
                return self
                    .selection(reader)
                    .map_or(Outcome::Leave, |selection| Outcome::Copy(selection.text(reader)));
            }
            Clear if self.anchor.is_some() => self.select(None),
            Clear | Cancel => return Outcome::Leave,
            _ => {
                for _ in 0..count {
                    let Some(spot) = self.target(command, reader).filter(|spot| *spot != self.cursor) else {
                        break;
                    };
                    self.point(
                        Spot { col: spot.col.min(terminal.size().cols.saturating_sub(1)), ..spot },
                        reader,
                    );
                }
            }
        }
        if matches!(command, ScrollDown | HalfPageDown | PageDown) && self.is_spent(terminal) {
            Outcome::Leave
        } else {
            Outcome::Stay
        }
    }

    fn go_down(&mut self, rows: i64, reader: &mut Reader) {
        let goal = self.goal;
        self.point(Spot { line: self.cursor.line.saturating_add_signed(rows), col: goal }, reader);
        if self.shape != Shape::Rectangle {
            self.cursor = self.cursor.min(reader.end_of(self.cursor.line));
        }
    }

    /// Where a motion leads.
    fn target(&self, command: CopyKey, reader: &mut Reader) -> Option<Spot> {
        use CopyKey::*;
        let (at, height) = (self.cursor, u64::from(self.height));
        let start_of = |line| Some(Spot { line, col: 0 });
        match command {
            Left if self.shape == Shape::Rectangle => Some(Spot { col: at.col.saturating_sub(1), ..at }),
            Right if self.shape == Shape::Rectangle && at >= reader.end_of(at.line) => {
                Some(Spot { col: at.col + 1, ..at })
            }
            Left | Right => reader.step(at, command == Right),
            NextWord => reader.next_word(at, Words::Small),
            NextSpace => reader.next_word(at, Words::Big),
            PreviousWord | WordEnd => reader.word_edge(at, Words::Small, command == WordEnd),
            PreviousSpace | SpaceEnd => reader.word_edge(at, Words::Big, command == SpaceEnd),
            LineStart => start_of(reader.whole_line(at.line).0),
            Indentation => Some(reader.indentation(at.line)),
            LineEnd => {
                let last = reader.whole_line(at.line).1;
                Some(reader.end_of(last))
            }
            PreviousParagraph | NextParagraph => Some(reader.paragraph(at, command == NextParagraph)),
            MatchingBracket => reader.matching_bracket(at),
            JumpAgain | JumpReverse => {
                let (jump, target) = self.last_jump?;
                reader.jump(at, Jump { forward: jump.forward == (command == JumpAgain), ..jump }, target)
            }
            TopLine => start_of(self.top),
            MiddleLine => start_of(self.top + (height - 1) / 2),
            BottomLine => start_of(self.top + height - 1),
            HistoryTop => start_of(reader.lines().start),
            HistoryBottom => start_of(reader.lines().end.saturating_sub(1)),
            _ => None,
        }
    }
}
