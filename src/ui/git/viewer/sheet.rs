//! A diff laid out as rows. A row only points into the text, so a long diff costs little until it is in view.

use std::ops::Range;

use crate::app::checkouts::Comment;
use crate::domain::text::{head, visible};
use crate::git::diff::{Diff, FileDiff};
use crate::ui::widgets::{width, wrap};

/// The width from which a line has both its numbers.
pub const ROOM_FOR_NUMBERS: u16 = 90;
/// The cells of a line's sign.
const SIGN: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A line of a commit's message.
    About,
    Gap,
    Title,
    Hunk,
    Context,
    Added,
    Removed,
    /// Git's word that a file does not end its last line.
    Remark,
    /// Stands for the lines of a file that were left out.
    Fold,
    /// A line of a comment on the row above.
    Comment,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub kind: Kind,
    pub file: usize,
    /// Bytes of the file's hunks; for a message or a comment, the start is its place among the loose lines.
    text: Range<usize>,
    /// Its line numbers before and after; 0 where it has none.
    pub numbers: [u32; 2],
    /// The line that replaces it, or that it replaces.
    twin: Range<usize>,
    /// Which of the line's characters, as they are drawn, it shows. A long line takes several rows.
    pub part: Range<usize>,
}

/// The most rows that one line takes. The rest of it is reached by moving sideways.
const MOST_PARTS: usize = 40;

/// A text's characters as they are drawn.
pub fn drawn(text: &str) -> String {
    visible(text).replace('\t', "    ")
}

/// Where to cut a line so that no part is wider than `cols`.
fn parts(text: &str, cols: usize) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut used) = (Vec::new(), 0, 0);
    if text.len() > cols || text.bytes().any(|byte| !(b' '..=b'~').contains(&byte)) {
        for (at, c) in drawn(head(text.trim_end_matches('\r'), 4 * cols * MOST_PARTS)).chars().enumerate() {
            let cells = usize::from(width(c.encode_utf8(&mut [0; 4])));
            if used + cells > cols && parts.len() + 1 < MOST_PARTS {
                parts.push(start..at);
                (start, used) = (at, 0);
            }
            used += cells;
        }
    }
    parts.push(start..usize::MAX);
    parts
}

/// Where a row is, for an action on a line, such as a comment.
pub struct Spot<'a> {
    pub file: &'a FileDiff,
    /// Its number after the change, unless it was removed or is no line.
    pub line: Option<u32>,
    /// The header of its hunk.
    pub hunk: Option<&'a str>,
    /// The line with its sign.
    pub text: Option<&'a str>,
    /// Tells it from the file's other rows; none for the file as a whole.
    pub offset: Option<usize>,
}

#[derive(Default)]
pub struct Sheet {
    pub diff: Diff,
    pub rows: Vec<Row>,
    /// The row of each file's title.
    pub titles: Vec<usize>,
    /// The width of the largest line number.
    pub digits: usize,
    loose: Vec<String>,
}

impl Row {
    fn new(kind: Kind, file: usize) -> Self {
        Self { kind, file, text: 0..0, numbers: [0; 2], twin: 0..0, part: 0..usize::MAX }
    }

    /// Whether both show the same line of the same file.
    pub fn is_of(&self, other: &Self) -> bool {
        (self.file, self.kind, self.offset()) == (other.file, other.kind, other.offset())
    }

    fn offset(&self) -> Option<usize> {
        (!matches!(self.kind, Kind::Title | Kind::Fold | Kind::Gap)).then_some(self.text.start)
    }
}

impl Sheet {
    /// The cells that the line numbers take, in rows that are `cols` wide.
    pub fn gutter(&self, cols: u16) -> u16 {
        (if cols >= ROOM_FOR_NUMBERS { 2 } else { 1 }) * (self.digits as u16 + 1)
    }

    /// Makes rows that are `cols` wide. Long lines are cut into several if it `wraps`.
    pub fn lay_out(&mut self, comments: &[Comment], cols: u16, wraps: bool) {
        (self.rows, self.titles, self.loose) = Default::default();
        let diff = std::mem::take(&mut self.diff);
        let all: Vec<_> =
            diff.files.iter().enumerate().map(|(place, file)| lines(place, &file.hunks)).collect();
        self.digits =
            all.iter().flatten().flat_map(|row| row.numbers).max().unwrap_or(0).to_string().len().max(3);
        let room = usize::from(cols.saturating_sub(self.gutter(cols) + SIGN)).max(8);
        let cols = cols.saturating_sub(19).clamp(20, 100);
        self.add_loose(Kind::About, 0, &diff.about, cols);
        for ((place, file), lines) in diff.files.iter().enumerate().zip(all) {
            self.rows.extend((!self.rows.is_empty()).then(|| Row::new(Kind::Gap, place.saturating_sub(1))));
            self.titles.push(self.rows.len());
            let own: Vec<_> = comments.iter().filter(|comment| comment.path == file.name()).collect();
            let fold = file.cut.then(|| Row::new(Kind::Fold, place));
            for row in [Row::new(Kind::Title, place)].into_iter().chain(lines).chain(fold) {
                // What was said of a line that is now folded away shows at the fold.
                let is_here = |comment: &&&Comment| match row.kind {
                    Kind::Fold => comment.offset.is_some_and(|offset| offset >= file.hunks.len()),
                    _ => comment.offset == row.offset(),
                };
                if wraps && row.numbers != [0; 2] {
                    let text = file.hunks[row.text.clone()].get(1..).unwrap_or_default();
                    self.rows.extend(parts(text, room).into_iter().map(|part| Row { part, ..row.clone() }));
                } else {
                    self.rows.push(row.clone());
                }
                for comment in own.iter().filter(is_here) {
                    self.add_loose(Kind::Comment, place, &comment.text, cols);
                }
            }
        }
        self.diff = diff;
    }

    fn add_loose(&mut self, kind: Kind, file: usize, text: &str, cols: u16) {
        for line in wrap(text, cols) {
            self.rows.push(Row { text: self.loose.len()..0, ..Row::new(kind, file) });
            self.loose.push(line);
        }
    }

    /// A row's text, with its sign if it is a line of the file.
    pub fn text(&self, row: &Row) -> &str {
        match row.kind {
            Kind::About | Kind::Comment => &self.loose[row.text.start],
            Kind::Gap => "",
            Kind::Title => &self.diff.files[row.file].path,
            _ => &self.diff.files[row.file].hunks[row.text.clone()],
        }
    }

    /// The bytes of a changed line's text that differ from its twin's, if much of it does not.
    pub fn difference(&self, row: &Row) -> Option<Range<usize>> {
        let own = self.text(row).get(1..)?;
        let twin = self.diff.files.get(row.file)?.hunks[row.twin.clone()].get(1..)?;
        let same = |(one, other): (char, char)| (one == other).then_some(one.len_utf8());
        let start: usize = own.chars().zip(twin.chars()).map_while(same).sum();
        let end: usize = own[start..].chars().rev().zip(twin[start..].chars().rev()).map_while(same).sum();
        (own[..start].trim().len() + end >= own.trim().len().div_ceil(3)).then(|| start..own.len() - end)
    }

    /// The spot of row `at`; for a comment, of what it is about.
    pub fn spot(&self, at: usize) -> Option<Spot<'_>> {
        let mut above = self.rows.get(..=at)?.iter().rev().skip_while(|row| row.kind == Kind::Comment);
        let row = above.clone().next().filter(|row| !matches!(row.kind, Kind::About | Kind::Gap))?;
        let hunk = above.find(|row| matches!(row.kind, Kind::Hunk | Kind::Title | Kind::Fold));
        Some(Spot {
            file: &self.diff.files[row.file],
            line: Some(row.numbers[1]).filter(|line| *line > 0),
            hunk: hunk.filter(|hunk| hunk.kind == Kind::Hunk).map(|hunk| self.text(hunk)),
            text: (row.numbers != [0; 2]).then(|| self.text(row)),
            offset: row.offset(),
        })
    }
}

fn lines(file: usize, hunks: &str) -> Vec<Row> {
    let (mut rows, mut start, mut next) = (Vec::new(), 0, [0_u32; 2]);
    for line in hunks.split_terminator('\n') {
        let (kind, sides) = match line.bytes().next() {
            Some(b'@') => (Kind::Hunk, [false, false]),
            Some(b'\\') => (Kind::Remark, [false, false]),
            Some(b'-') => (Kind::Removed, [true, false]),
            Some(b'+') => (Kind::Added, [false, true]),
            _ => (Kind::Context, [true, true]),
        };
        if kind == Kind::Hunk {
            let first = |sign| line.split(sign).nth(1)?.split([',', ' ']).next()?.parse().ok();
            next = ['-', '+'].map(|sign| first(sign).unwrap_or(0));
        }
        let numbers = [0, 1].map(|side| if sides[side] { next[side] } else { 0 });
        next = [0, 1].map(|side| next[side].saturating_add(sides[side].into()));
        rows.push(Row { text: start..start + line.len(), numbers, ..Row::new(kind, file) });
        start += line.len() + 1;
    }
    let changes = rows.chunk_by_mut(|one, next| {
        one.kind == next.kind || (one.kind, next.kind) == (Kind::Removed, Kind::Added)
    });
    for change in changes {
        let (removed, added) = change.split_at_mut(change.partition_point(|row| row.kind == Kind::Removed));
        if removed.len() == added.len() {
            removed
                .iter_mut()
                .zip(added)
                .for_each(|(old, new)| (old.twin, new.twin) = (new.text.clone(), old.text.clone()));
        }
    }
    rows
}
