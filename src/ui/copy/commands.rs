//! What each key of copy mode does.

use super::motion::{Jump, Words};
use super::slow::{Found, QUICK_ROWS};
use super::{CopyMode, KeyOutcome, Reader, Shape, Spot};
use crate::term::emulator::Terminal;
use crate::term::input::Key;
use crate::ui::prefs::{CopyKey, Keymap, typed};

/// The most times that a count repeats a motion; a slip of the finger must not stall the server.
const LARGEST_COUNT: u32 = 9999;

impl CopyMode {
    pub fn key(&mut self, key: Key, keys: &Keymap, terminal: &Terminal) -> KeyOutcome {
        let reader = &mut Reader::new(terminal);
        if self.prompt.is_some() {
            return self.prompt_key(key, keys, reader);
        }
        if self.hold(key, keys) {
            return KeyOutcome::Stay;
        }
        if let Some(jump) = self.jumping.take() {
            let Some(target) = typed(key) else { return KeyOutcome::Stay };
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
        KeyOutcome::Stay
    }

    pub fn run(&mut self, command: CopyKey, terminal: &Terminal) -> KeyOutcome {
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
            SearchForward | SearchBackward => self.ask(command == SearchForward),
            SearchWordForward | SearchWordBackward => {
                return self.find_word(command == SearchWordForward, reader);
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
                return match self.selection(reader) {
                    Some(long) if long.rows() > QUICK_ROWS => {
                        self.defer(move |reader, _| Found::Text(long.text(reader)))
                    }
                    Some(selection) => KeyOutcome::Copy(selection.text(reader)),
                    None => KeyOutcome::Leave,
                };
            }
            Clear if self.anchor.is_some() => self.select(None),
            Clear | Cancel => return KeyOutcome::Leave,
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
            KeyOutcome::Leave
        } else {
            KeyOutcome::Stay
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
