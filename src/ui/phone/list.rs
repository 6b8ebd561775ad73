//! The needs of every fleet as one list. It belongs to no server, so the client draws it.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::text::Span as Text;
use unicode_segmentation::UnicodeSegmentation;

use crate::domain::Span;
use crate::term::MouseTracking;
use crate::term::input::Input;
use crate::term::outer::Frame;
use crate::ui::Prefs;
use crate::ui::prefs::typed;
use crate::ui::prelude::*;
use crate::ui::widgets::{first_shown, shown};

/// The columns left of a title, for the cursor and the number, and right of it, for its age.
const MARGINS: (u16, u16) = (3, 5);
const TITLE_ROWS: usize = 2;

/// What the list knows of a need, whatever its kind.
#[derive(Clone, Deserialize)]
struct Entry {
    id: String,
    title: String,
    since: Timestamp,
}

#[derive(Clone, Deserialize)]
pub struct Fleet {
    name: String,
    project: String,
    /// Why its needs are not known.
    error: Option<String>,
    needs: Vec<Entry>,
}

pub enum Choice {
    /// A need, by its fleet's project and its id.
    Open(String, String),
    Quit,
}

#[derive(Default)]
pub struct NeedList {
    fleets: Vec<Fleet>,
    at: usize,
    /// Why the last need could not be opened.
    pub fault: Option<String>,
}

/// A row of the list, and the place of the need that it is part of.
type Row = (Line<'static>, Option<usize>);

impl NeedList {
    fn needs(&self) -> impl Iterator<Item = (&Fleet, &Entry)> {
        self.fleets.iter().flat_map(|fleet| fleet.needs.iter().map(move |need| (fleet, need)))
    }

    /// Takes in a fresh survey. The cursor stays on its need, or else in its place.
    pub fn update(&mut self, fleets: Vec<Fleet>) {
        let key = |(fleet, need): (&Fleet, &Entry)| (fleet.project.clone(), need.id.clone());
        let chosen = self.needs().nth(self.at).map(key);
        self.fleets = fleets;
        let same = self.needs().position(|need| Some(key(need)) == chosen);
        self.at = same.unwrap_or(self.at).min(self.needs().count().saturating_sub(1));
    }

    pub fn handle(&mut self, input: Input, size: Size, prefs: &Prefs) -> Option<Choice> {
        let nav = match input {
            Input::Key(key) if let Some(digit) = typed(key).and_then(|c| c.to_digit(10)) => {
                return self.open((digit as usize).checked_sub(1)?);
            }
            Input::Key(key) => prefs.keys.list.get(key)?,
            Input::Mouse(event) => match event.kind {
                MouseEventKind::ScrollUp => Nav::Up,
                MouseEventKind::ScrollDown => Nav::Down,
                MouseEventKind::Down(MouseButton::Left) => {
                    let rows = self.visible(size, &prefs.theme, Timestamp::UNIX_EPOCH);
                    return self.open(rows.get(usize::from(event.row).checked_sub(1)?)?.1?);
                }
                _ => return None,
            },
            _ => return None,
        };
        self.fault = None;
        match nav {
            Nav::Open => return self.open(self.at),
            Nav::Back => return Some(Choice::Quit),
            _ => self.at = moved(self.at, self.needs().count().checked_sub(1)?, size.rows / 3, nav)?,
        }
        None
    }

    fn open(&mut self, place: usize) -> Option<Choice> {
        let choice = self
            .needs()
            .nth(place)
            .map(|(fleet, need)| Choice::Open(fleet.project.clone(), need.id.clone()))?;
        (self.at, self.fault) = (place, None);
        Some(choice)
    }

    fn rows(&self, cols: u16, theme: &Theme, now: Timestamp) -> Vec<Row> {
        let note = |text: &str, color: Color| {
            let rows = wrap(text, cols.saturating_sub(MARGINS.0 + 1).max(1));
            rows.into_iter().map(move |row| (Line::from(format!("   {row}").fg(color)), None))
        };
        let (mut rows, mut place) = (Vec::new(), 0);
        for fleet in &self.fleets {
            let has_namesake = self.fleets.iter().filter(|other| other.name == fleet.name).count() > 1;
            let above = fleet.project.rsplit('/').nth(1).filter(|_| has_namesake);
            let above = above.map(|folder| format!("  in {folder}")).unwrap_or_default();
            let heading = vec![format!(" {}", fleet.name).fg(theme.accent).bold(), above.fg(theme.faint)];
            rows.extend([(Line::default(), None), (heading.into(), None)]);
            match &fleet.error {
                Some(error) => rows.extend(note(error, theme.error)),
                None if fleet.needs.is_empty() => rows.extend(note("Nothing needs you", theme.faint)),
                None => {}
            }
            for need in &fleet.needs {
                rows.extend(
                    self.entry(need, place, cols, theme, now).into_iter().map(|row| (row, Some(place))),
                );
                place += 1;
            }
        }
        if self.fleets.is_empty() {
            rows.extend(
                [(Line::default(), None)].into_iter().chain(note("No fleet is running", theme.muted)),
            );
        }
        rows
    }

    fn entry(
        &self,
        need: &Entry,
        place: usize,
        cols: u16,
        theme: &Theme,
        now: Timestamp,
    ) -> Vec<Line<'static>> {
        let mut title = wrap(&need.title, cols.saturating_sub(MARGINS.0 + MARGINS.1).max(1));
        if title.len() > TITLE_ROWS {
            title.truncate(TITLE_ROWS);
            title[TITLE_ROWS - 1].push('…');
        }
        let is_chosen = place == self.at;
        let row = |(row, text): (usize, String)| {
            let number = if row == 0 && place < 9 { format!("{} ", place + 1) } else { "  ".to_owned() };
            let cursor = if is_chosen { "▌" } else { " " };
            let mut line = Line::from(vec![
                cursor.fg(theme.accent),
                number.fg(theme.accent).bold(),
                text.fg(theme.text),
            ]);
            if row == 0 {
                push_right(&mut line, format!("{} ", Span::between(need.since, now)).fg(theme.faint), cols);
            }
            if is_chosen { line.bg(theme.selection) } else { line }
        };
        title.into_iter().enumerate().map(row).collect()
    }

    /// The rows between the bars, with the cursor among them.
    fn visible(&self, size: Size, theme: &Theme, now: Timestamp) -> Vec<Row> {
        let (rows, height) = (self.rows(size.cols, theme, now), size.rows.saturating_sub(2));
        let chosen = rows.iter().position(|(_, place)| *place == Some(self.at)).unwrap_or(0);
        let first = first_shown(chosen, rows.len(), height);
        rows.into_iter().skip(first).take(height.into()).collect()
    }

    pub fn draw(
        &self,
        frame: &mut Frame,
        size: Size,
        (prefs, theme): (&Prefs, &Theme),
        ascii: bool,
        now: Timestamp,
    ) {
        frame.reset(size);
        let count = self.needs().count();
        frame.title = if count == 0 { "fleet".to_owned() } else { format!("({count}) fleet") };
        frame.mouse = if prefs.mouse { MouseTracking::Drag } else { MouseTracking::Off };
        frame.buffer.set_style(frame.buffer.area, Style::new().fg(theme.text).bg(theme.background));

        let mut top = Line::from(" fleet".fg(theme.accent).bold());
        let total = match count {
            0 => "✓ all clear ".fg(theme.success),
            1 => "▲ 1 needs you ".fg(theme.warning),
            _ => format!("▲ {count} need you ").fg(theme.warning),
        };
        push_right(&mut top, total, size.cols);
        let hint = |(key, meaning): (&str, &str)| {
            [format!(" {key}").fg(theme.accent).bold(), format!(" {meaning} ").fg(theme.muted)]
        };
        let hints = [("1-9 Enter", "open"), ("j k", "move"), ("q", "quit")];
        let hints = Line::from_iter(hints.into_iter().skip(if count == 0 { 2 } else { 0 }).flat_map(hint));

        let mut put = |row: usize, line: Line| put(frame, row as u16, &line, ascii);
        put(0, top.bg(theme.bar));
        for (row, (line, _)) in self.visible(size, theme, now).into_iter().enumerate() {
            put(row + 1, line);
        }
        let last = usize::from(size.rows.saturating_sub(1));
        put(last, hints.bg(theme.bar));
        let fault = self
            .fault
            .iter()
            .flat_map(|fault| wrap(&format!("✗ {fault}"), size.cols.saturating_sub(2).max(1)));
        for (row, text) in (1..last).rev().zip(fault.collect::<Vec<_>>().into_iter().rev()) {
            put(
                row,
                Line::from(format!(" {text:<0$}", usize::from(size.cols))).fg(theme.error).bg(theme.bar),
            );
        }
    }
}

fn push_right(line: &mut Line<'static>, text: Text<'static>, cols: u16) {
    let gap = usize::from(cols.saturating_sub(line_width(line))).saturating_sub(text.width());
    line.spans.extend([" ".repeat(gap).into(), text]);
}

/// Fills a row. Titles are agents' words, and pass the same filter as on the whole screen.
fn put(frame: &mut Frame, row: u16, line: &Line, ascii: bool) {
    let area = Rect { y: row, height: 1, ..frame.buffer.area }.intersection(frame.buffer.area);
    if area.is_empty() {
        return;
    }
    let harmless = |span: &Text| {
        Text::styled(
            span.content.graphemes(true).map(|one| shown(one, ascii).0).collect::<String>(),
            span.style,
        )
    };
    frame.buffer.set_style(area, line.style);
    frame.buffer.set_line(0, row, &line.spans.iter().map(harmless).collect(), area.width);
}
