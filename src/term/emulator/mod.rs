//! The terminal inside a pane: bytes go in, and a screen, history, answers and events come out.
//!
//! `docs/dev/terminal.md` lists what it supports. It does no I/O, but for saving a [`Snapshot`], and has no clock.

mod caret;
mod carriage;
mod cells;
mod control;
mod damage;
mod dispatch;
mod drawn;
mod grid;
mod history;
mod line;
mod packed;
mod pen;
mod queries;
mod reflow;
mod reports;
mod rewrap;
mod scanner;
mod screen;
mod settings;
mod snapshot;
mod status;
mod symbol;
#[cfg(test)]
mod tests;

use std::mem;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use self::history::{History, Rows};
use self::reports::Reports;
use self::scanner::Scanner;
use self::screen::Screen;
use self::settings::Settings;
use super::{Cursor, HostColors, InputModes};
use crate::domain::Size;

pub use damage::Damage;
pub use drawn::Drawn;
pub use line::{Cell, Line};
pub use snapshot::Snapshot;
pub use status::ProgramStatus;

/// Answers beyond this many bytes are dropped until those before are taken.
const MAX_REPLIES: usize = 1 << 20;
/// Beyond this many events, the oldest copy or notification makes way.
const MAX_EVENTS: usize = 64;

/// Something that a program did, beside changing the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TermEvent {
    Bell,
    TitleChanged,
    StatusChanged,
    /// [`Terminal::modes`] changed.
    ModesChanged,
    /// The program copied this text.
    Clipboard(String),
    Notification(String),
}

pub struct Terminal {
    scanner: Scanner,
    screen: Screen,
    settings: Settings,
    reports: Reports,
    host_colors: HostColors,
    replies: Vec<u8>,
    events: Vec<TermEvent>,
}

impl Terminal {
    pub fn new(size: Size, history_limit: usize) -> Self {
        Self {
            scanner: Scanner::default(),
            screen: Screen::new(size.clamped(), History::new(Rows::default(), history_limit)),
            settings: Settings::default(),
            reports: Reports::default(),
            host_colors: HostColors::default(),
            replies: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Takes in a program's output, which may be cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.noting_changes(|terminal| {
            let mut scanner = mem::take(&mut terminal.scanner);
            let scan = AssertUnwindSafe(|| {
                crate::os::tripwire::pass(|| bytes);
                scanner.scan(bytes, |token| terminal.dispatch(token))
            });
            match panic::catch_unwind(scan) {
                Ok(()) => terminal.scanner = scanner,
                // No input is known to get here. If one does, it costs the rest of this read, not the pane.
                Err(_) if !cfg!(test) => *terminal.screen.grid.damage() = Damage::all(),
                Err(panic) => panic::resume_unwind(panic),
            }
        });
    }

    /// The answers to the program's queries, to be written to its PTY.
    pub fn take_replies(&mut self) -> Vec<u8> {
        mem::take(&mut self.replies)
    }

    /// What happened since the last call, with repeats told once.
    pub fn take_events(&mut self) -> Vec<TermEvent> {
        mem::take(&mut self.events)
    }

    /// The rows that changed since the last call. The cursor's row counts if the cursor changed.
    pub fn take_damage(&mut self) -> Damage {
        mem::take(self.screen.grid.damage())
    }

    /// Breaks the lines of history and the main screen anew, which gives them new numbers.
    pub fn resize(&mut self, size: Size) {
        if size.clamped() != self.size() {
            self.screen.resize(size.clamped());
        }
    }

    /// Readies the pane for a new program. The text goes to history, and all else starts afresh.
    pub fn restart(&mut self) {
        self.noting_changes(|terminal| {
            terminal.screen.keep_alternate_text();
            terminal.reset();
            terminal.reports.cwd = None;
            terminal.scanner = Scanner::default();
            terminal.replies.clear();
        });
    }

    pub fn size(&self) -> Size {
        self.screen.size()
    }

    pub fn is_alternate(&self) -> bool {
        self.screen.is_alternate()
    }

    pub fn modes(&self) -> InputModes {
        self.settings.input_modes(&self.screen)
    }

    /// The cursor, unless it is hidden.
    pub fn cursor(&self) -> Option<Cursor> {
        let (col, row) = self.cursor_position();
        (!self.settings.cursor_hidden).then_some(Cursor { col, row, shape: self.settings.cursor_shape })
    }

    /// The cursor's column and row, hidden or not.
    pub fn cursor_position(&self) -> (u16, u16) {
        let cursor = &self.screen.carriage.cursor;
        (cursor.col, cursor.row)
    }

    /// The title, which holds no control character.
    pub fn title(&self) -> &str {
        &self.reports.title
    }

    /// The folder that the program last said it is in, which may be on another machine.
    pub fn cwd(&self) -> Option<&Path> {
        self.reports.cwd.as_deref().map(Path::new)
    }

    /// The program's own word on its state: its root record, unless one with an id is blocked.
    pub fn status(&self) -> Option<&ProgramStatus> {
        self.reports.statuses.current()
    }

    pub fn forget_title_and_status(&mut self) {
        self.reports.title.clear();
        self.reports.statuses = Default::default();
    }

    /// Whether the program is in the middle of a frame that it wants shown whole.
    pub fn synchronizing(&self) -> bool {
        self.settings.synchronizing
    }

    pub fn end_synchronizing(&mut self) {
        self.settings.synchronizing = false;
    }

    /// Sets the colours that queries are answered with; one that is `None` stays as it was.
    /// A program that asked for it is told, among the replies, of a change between light and dark.
    pub fn set_host_colors(&mut self, colors: HostColors) {
        let old = self.host_colors;
        self.host_colors = HostColors {
            foreground: colors.foreground.or(old.foreground),
            background: colors.background.or(old.background),
        };
        let report = queries::scheme_report(self.host_colors);
        if self.settings.scheme_reports && report != queries::scheme_report(old) {
            self.reply(report);
        }
    }

    pub fn set_history_limit(&mut self, lines: usize) {
        self.screen.history.set_limit(lines);
    }

    /// A row of the screen; blank below its end.
    pub fn row(&self, row: u16) -> Line {
        self.screen.grid.line(row)
    }

    /// The numbers of the rows of history, then of the screen. A row keeps its number as it scrolls.
    pub fn lines(&self) -> Range<u64> {
        let history = self.screen.history.numbers();
        history.start..history.end + u64::from(self.size().rows)
    }

    /// A row by its number; blank outside [`Self::lines`].
    pub fn line(&self, number: u64) -> Line {
        match number.checked_sub(self.screen.history.numbers().end) {
            Some(row) => self.row(row.try_into().unwrap_or(u16::MAX)),
            None => self.screen.history.line(number),
        }
    }

    /// The screen's rows, without the blanks at the end of each and the blank rows at the bottom.
    pub fn text(&self) -> String {
        join((0..self.size().rows).map(|row| Line { wrapped: false, ..self.row(row) }))
    }

    /// As [`Self::text`], but after the history, and with wrapped rows joined.
    pub fn text_with_history(&self) -> String {
        join(self.lines().map(|number| self.line(number)))
    }

    /// The end of that: all of it, or more than `bytes`.
    pub fn last_text(&self, bytes: usize) -> String {
        let (lines, mut size) = (self.lines(), 0);
        let is_enough = |number: &u64| {
            size += self.line(*number).text().trim_end().len() + 1;
            size > 2 * bytes
        };
        join(
            (lines.clone().rev().find(is_enough).unwrap_or(lines.start)..lines.end)
                .map(|number| self.line(number)),
        )
    }

    /// Has `read` done later, on any thread, to the terminal as it is now.
    pub fn later<T, F: FnOnce(&Self) -> T + Send>(&self, read: F) -> impl FnOnce() -> T + Send + use<T, F> {
        let snapshot = self.snapshot();
        move || read(&Self::restore(snapshot, usize::MAX))
    }

    /// Runs `change`, and raises the events and the damage that follow from comparing before and after.
    fn noting_changes(&mut self, change: impl FnOnce(&mut Self)) {
        let (modes, title, status) = (self.modes(), self.title().to_owned(), self.status().cloned());
        let cursor = (self.cursor(), self.cursor_position());
        change(self);
        if self.modes() != modes {
            self.raise(TermEvent::ModesChanged);
        }
        if self.title() != title {
            self.raise(TermEvent::TitleChanged);
        }
        if self.status() != status.as_ref() {
            self.raise(TermEvent::StatusChanged);
        }
        if (self.cursor(), self.cursor_position()) != cursor {
            self.screen.grid.damage().add(self.screen.carriage.cursor.row);
        }
    }

    fn reply(&mut self, answer: &str) {
        if self.replies.len() + answer.len() <= MAX_REPLIES {
            self.replies.extend_from_slice(answer.as_bytes());
        }
    }

    fn raise(&mut self, event: TermEvent) {
        self.events.retain(|old| *old != event);
        let has_text =
            |event: &TermEvent| matches!(event, TermEvent::Clipboard(_) | TermEvent::Notification(_));
        if self.events.len() >= MAX_EVENTS
            && let Some(oldest) = self.events.iter().position(has_text)
        {
            self.events.remove(oldest);
        }
        self.events.push(event);
    }
}

fn join(lines: impl Iterator<Item = Line>) -> String {
    let mut text = String::new();
    for line in lines {
        text.push_str(&line.text());
        if !line.wrapped {
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }
    text.truncate(text.trim_end_matches([' ', '\n']).len());
    text
}
