//! Draws the viewer: a list of files where there is room, and the rows in view.

use super::sheet::{Kind, ROOM_FOR_NUMBERS, Row, Sheet, drawn};
use super::{FILE_CLICKS, Viewer};
use crate::domain::syntax::TokenKind;
use crate::git::diff::FileDiff;
use crate::term::outer::rgb_of;
use crate::ui::git::marks;
use crate::ui::prelude::*;
use crate::ui::widgets::first_shown;

/// The width from which the files are listed beside the diff.
const ROOM_FOR_FILES: u16 = 116;
/// How much of its colour, in percent, lies behind a changed line, and behind what differs in it.
const WASH: u16 = 13;
const STRESS: u16 = 32;

pub struct Parts {
    head: Rect,
    files: Rect,
    pub lines: Rect,
}

pub fn parts(mut area: Rect, sheet: &Sheet) -> Parts {
    let head = cut_top(&mut area, 1);
    let has_list = area.width >= ROOM_FOR_FILES && sheet.diff.files.len() > 1;
    let cols = if has_list { (area.width / 5).clamp(30, 48) } else { 0 };
    Parts { head, files: cut_left(&mut area, cols), lines: area }
}

/// The background with some of `color` in it. None in a theme of the terminal's own colours, which cannot be mixed.
fn wash(color: Color, percent: u16, look: Look) -> Style {
    let under =
        rgb_of(look.theme.background).or(look.world.host_colors.background).or(rgb_of(look.theme.bar));
    let (Color::Rgb(red, green, blue), Some(under)) = (color, under) else { return Style::new() };
    let mix =
        |own: u8, under: u8| ((u16::from(own) * percent + u16::from(under) * (100 - percent)) / 100) as u8;
    Style::new().bg(Color::Rgb(mix(red, under[0]), mix(green, under[1]), mix(blue, under[2])))
}

impl Viewer {
    pub(super) fn paint(&self, canvas: &mut Canvas, area: Rect) {
        let (look, sheet) = (canvas.look, &self.sheet);
        let Parts { head, files, lines } = parts(area, sheet);
        if sheet.rows.is_empty() {
            let is_known = self.errand.is_none() && self.refused.is_none();
            canvas.span(row_of(area, 1), look.muted(if is_known { "No changes." } else { "" }));
            return;
        }
        self.paint_head(canvas, head);
        self.paint_files(canvas, files);
        for (y, (at, row)) in (0..lines.height).zip(sheet.rows.iter().enumerate().skip(self.top)) {
            let mut area = row_of(lines, y);
            canvas.on_click(area, Hit::Row(at));
            let cursor = cut_left(&mut area, 1);
            self.paint_row(canvas, area, row, at == self.at);
            if at == self.at {
                canvas.span(cursor, "▌".fg(look.theme.accent));
            }
        }
        canvas.thumb(
            Rect { x: lines.right().saturating_add(1), width: 1, ..lines },
            self.top,
            sheet.rows.len(),
        );
    }

    /// The totals, and which file the cursor is in.
    fn paint_head(&self, canvas: &mut Canvas, mut area: Rect) {
        let (look, diff) = (canvas.look, &self.sheet.diff);
        let sum = |count: fn(&FileDiff) -> usize| diff.files.iter().map(count).sum();
        let mut totals = vec![look.muted(counted(diff.files.len(), "file"))];
        totals.extend(marks::counts(sum(|file| file.added), sum(|file| file.removed), look));
        totals.extend(
            (diff.more > 0)
                .then(|| format!("  and {} more, only in the pager", diff.more).fg(look.theme.warning)),
        );
        totals.extend(
            (!self.comments.is_empty())
                .then(|| format!("  ✎ {}", counted(self.comments.len(), "comment")).fg(look.theme.warning)),
        );
        canvas.push(&mut area, totals);
        if let Some(file) = diff.files.get(self.file()) {
            let place = format!("  {}/{}", self.file() + 1, diff.files.len()).fg(look.theme.faint);
            canvas.push_right(&mut area, place);
            cut_left(&mut area, 2);
            let name = marks::path(&file.name(), area.width, look);
            canvas.push_right(&mut area, name.to_vec());
        }
    }

    fn paint_files(&self, canvas: &mut Canvas, mut area: Rect) {
        let (look, files) = (canvas.look, &self.sheet.diff.files);
        if area.is_empty() {
            return;
        }
        area.width -= 2;
        canvas.repeat(Rect { x: area.right() + 1, width: 1, ..area }, "│", look.theme.border);
        let first = first_shown(self.file(), files.len(), area.height);
        for (y, (place, file)) in (0..area.height).zip(files.iter().enumerate().skip(first)) {
            let (whole, name) = (row_of(area, y), file.name());
            let mut row = whole;
            cut_left(&mut row, 1);
            canvas.push(&mut row, vec![marks::fate(file.fate, look), " ".into()]);
            canvas.push_right(&mut row, marks::counts(file.added, file.removed, look));
            if self.comments.iter().any(|comment| comment.path == name) {
                canvas.push_right(&mut row, " ✎".fg(look.theme.warning));
            }
            canvas.line(row, &marks::path(&name, row.width, look).to_vec().into());
            canvas.on_click(whole, Hit::Row(FILE_CLICKS + place));
            if place == self.file() {
                canvas.select(whole);
            }
        }
    }

    fn paint_row(&self, canvas: &mut Canvas, mut area: Rect, row: &Row, has_cursor: bool) {
        let (look, theme, text) = (canvas.look, canvas.look.theme, self.sheet.text(row));
        let sides = if area.width >= ROOM_FOR_NUMBERS { 2 } else { 1 };
        let gutter = self.sheet.gutter(area.width);
        let line: Line = match row.kind {
            Kind::Gap => return,
            Kind::About => text.fg(theme.text).into(),
            Kind::Title => return paint_title(canvas, area, &self.sheet.diff.files[row.file]),
            Kind::Context | Kind::Added | Kind::Removed => {
                let [old, new] = if row.part.start == 0 { row.numbers } else { [0; 2] };
                let numbers = if sides == 2 { vec![old, new] } else { vec![if new > 0 { new } else { old }] };
                let write = |number: u32| {
                    format!(
                        "{:>1$} ",
                        if number > 0 { number.to_string() } else { String::new() },
                        self.sheet.digits
                    )
                };
                let numbers: String = numbers.into_iter().map(write).collect();
                canvas.push(&mut area, if has_cursor { look.key(numbers) } else { numbers.fg(theme.faint) });
                return self.paint_line(canvas, area, row);
            }
            Kind::Hunk => {
                let (range, within) =
                    text.split_at(text.match_indices("@@").nth(1).map_or(0, |(at, _)| at + 2));
                vec![range.fg(theme.info), within.fg(theme.faint)].into()
            }
            Kind::Remark => text.fg(theme.faint).into(),
            Kind::Fold if self.sheet.diff.files[row.file].binary => {
                "› Binary: show it as text".fg(theme.accent).into()
            }
            Kind::Fold => "› Large: show the rest of its lines".fg(theme.accent).into(),
            Kind::Comment => vec!["┃ ".fg(theme.warning), text.fg(theme.text).bold()].into(),
        };
        cut_left(&mut area, if row.kind == Kind::About { 0 } else { gutter });
        if row.kind == Kind::Comment {
            canvas.tint(area, wash(theme.warning, WASH, look));
        }
        canvas.line(area, &line);
    }

    /// A line of a file: its sign, and its text in the colours of its syntax, with what differs from its twin brought out.
    fn paint_line(&self, canvas: &mut Canvas, mut area: Rect, row: &Row) {
        let look = canvas.look;
        let (sign, color) = match row.kind {
            Kind::Added => ("+ ", look.theme.success),
            Kind::Removed => ("- ", look.theme.error),
            _ => ("  ", look.theme.text),
        };
        if row.kind != Kind::Context {
            canvas.tint(area, wash(color, WASH, look));
        }
        canvas.push(&mut area, if row.part.start == 0 { sign } else { "  " }.fg(color).bold());
        let text = self.sheet.text(row).get(1..).unwrap_or_default();
        let differs = self.sheet.difference(row).unwrap_or(text.len()..text.len());
        // A carriage return at the end is worth a mark only where it is what changed.
        let end = if differs.end == text.len() && !differs.is_empty() {
            text.len()
        } else {
            text.trim_end_matches('\r').len()
        };
        let tokens = &self.sheet.diff.files[row.file].tokens;
        let tokens = &tokens[tokens.partition_point(|token| token.line < row.numbers[1])..];
        let tokens = &tokens[..tokens.partition_point(|token| token.line == row.numbers[1])];
        let edges = tokens.iter().flat_map(|token| [token.bytes.start, token.bytes.end]);
        let mut edges: Vec<_> = edges.chain([0, differs.start, differs.end, end]).collect();
        edges.retain(|edge| *edge <= end && text.is_char_boundary(*edge));
        edges.sort_unstable();

        let (mut skip, mut left) =
            (self.pan + row.part.start, row.part.len().min(4 * usize::from(area.width)));
        let mut line = Line::default();
        for edge in edges.windows(2).filter(|edge| edge[0] < edge[1]) {
            let token = tokens.get(tokens.partition_point(|token| token.bytes.end <= edge[0]));
            let ink = match token.filter(|token| token.bytes.start <= edge[0]).map(|token| token.kind) {
                Some(TokenKind::Comment) => look.theme.muted,
                Some(TokenKind::Keyword) => look.theme.accent,
                Some(TokenKind::Literal) => look.theme.warning,
                Some(TokenKind::Type) => look.theme.info,
                None => color,
            };
            let style =
                if differs.contains(&edge[0]) { wash(color, STRESS, look).bold() } else { Style::new() };
            let piece = drawn(&text[edge[0]..edge[1]]);
            let shown: String = piece.chars().skip(skip).take(left).collect();
            skip -= piece.chars().take(skip).count();
            left -= shown.chars().count();
            line.push_span(Span::styled(shown, style.fg(ink)));
            if left == 0 {
                break;
            }
        }
        canvas.line(area, &line);
    }
}

fn paint_title(canvas: &mut Canvas, mut area: Rect, file: &FileDiff) {
    let look = canvas.look;
    canvas.tint(area, Style::new().bg(look.theme.bar));
    canvas.push(&mut area, vec![" ".into(), marks::fate(file.fate, look).bold(), " ".into()]);
    canvas.push_right(&mut area, Line::from(marks::counts(file.added, file.removed, look)) + Span::raw(" "));
    let remark = Line::from(format!("  {}", file.remarks()).fg(look.theme.warning));
    let name = marks::path(&file.name(), area.width.saturating_sub(line_width(&remark)), look);
    canvas.push(&mut area, Line::from(name.to_vec()).bold());
    canvas.line(area, &remark);
}
