//! One task: its checks with their evidence, its hand-in, its spec and what the witness log has of it.

use super::{act, keys, place, status};
use crate::domain::acceptance::Finding;
use crate::domain::tasks::{Progress, State, Task};
use crate::domain::witness::{Entry, Move, Surface};
use crate::ui::dialogs::{Rendered, Stamp};
use crate::ui::markdown;
use crate::ui::prelude::*;

const WIDTH: u16 = 92;

type Lines = Vec<Line<'static>>;

/// It follows the task as that moves.
pub struct TaskView {
    id: String,
    /// What `scroll` was rendered from.
    text: Rendered<Progress>,
}

impl TaskView {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), text: Rendered::new() }
    }
}

/// `text`, wrapped beside a mark.
fn hung(mark: Span<'static>, text: &str, color: Color, cols: u16) -> Lines {
    let indent = width(&mark.content);
    let marks = std::iter::once(mark).chain(std::iter::repeat(" ".repeat(indent.into()).into()));
    marks
        .zip(wrap(text, cols.saturating_sub(indent)))
        .map(|(mark, row)| vec![mark, row.fg(color)].into())
        .collect()
}

fn finding(found: &Finding, task: &Task, look: Look, cols: u16) -> Lines {
    let theme = look.theme;
    let is_judged = found.passed.is_none() && task.state() == State::Ok;
    let mark = match found.passed {
        Some(false) => "✗ ".fg(theme.error),
        None if !is_judged => "? ".fg(theme.warning),
        _ => "✓ ".fg(theme.success),
    };
    let evidence = if is_judged { "accepted by its judge" } else { &found.evidence };
    [hung(mark, &found.text, theme.text, cols), hung("  ".into(), evidence, theme.muted, cols)].concat()
}

fn entry(entry: &Entry, look: Look, cols: u16) -> Lines {
    let kind = match entry.kind {
        Move::Prompt => "prompt",
        Move::Approval => "approval",
        Move::Verdict => "verdict",
        Move::Note => "note",
        Move::HandIn => "hand-in",
    };
    let surface = match entry.surface {
        Surface::Fleet => String::new(),
        other => format!(" ({other:?})").to_lowercase(),
    };
    let when = format!("{} {kind:9}", look.world.clock(entry.when));
    let mut head = Line::from(vec![look.muted(&when), look.party(&entry.who), surface.fg(look.theme.faint)]);
    // A hand-in and a report are long, and the latest of each is shown above.
    let is_long = entry.kind == Move::HandIn || entry.surface == Surface::Fleet;
    let mut lines = entry.text.lines().filter(|line| !line.trim().is_empty());
    head.push_span(
        format!("  {}", lines.next().filter(|_| entry.kind != Move::Note).unwrap_or_default())
            .fg(look.theme.text),
    );
    let rest = match entry.kind {
        Move::Note => entry.text.clone(),
        _ => lines.filter(|line| !is_long || line.starts_with("- failed")).collect::<Vec<_>>().join("\n"),
    };
    [vec![head], hung(" ".repeat(when.len()).into(), &rest, look.theme.muted, cols)].concat()
}

fn render(task: &Task, look: Look, cols: u16) -> Lines {
    let (theme, progress) = (look.theme, &task.progress);
    let mut lines: Lines =
        wrap(&task.title, cols).into_iter().map(|row| row.fg(theme.text).bold().into()).collect();
    let mut facts = Line::from(status(task, look).span());
    facts.extend(place(task, look));
    facts.extend([look.muted("   from "), look.party(&task.by)]);
    facts.extend((!task.after.is_empty()).then(|| look.muted(format!("   after {}", task.after.join(", ")))));
    facts.push_span(look.muted(format!("   {}", look.world.clock(progress.since))));
    lines.push(facts);
    lines.extend(progress.reason.iter().flat_map(|reason| hung("".into(), reason, theme.warning, cols)));

    let checks = progress.report.iter().flat_map(|report| &report.checks);
    let hand_in =
        progress.hand_in.iter().flat_map(|hand_in| hung("".into(), hand_in.note.trim(), theme.text, cols));
    let spec = task.spec.trim_start().trim_start_matches(['#', ' ']);
    let spec =
        spec.strip_prefix(&task.title).filter(|rest| rest.starts_with(['\r', '\n'])).unwrap_or(&task.spec);
    let parts: [(&str, Lines); 4] = [
        ("Checks", checks.flat_map(|found| finding(found, task, look, cols)).collect()),
        ("Hand-in", hand_in.collect()),
        ("Spec", markdown::render(spec, cols, theme, look.glyphs()).lines),
        ("Witness", look.world.witness.about(&task.id).flat_map(|one| entry(one, look, cols)).collect()),
    ];
    for (title, rows) in parts.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        let rule = "─".repeat(cols.saturating_sub(width(title) + 1).into()).fg(theme.border);
        lines.extend([Line::default(), vec![look.muted(format!("{title} ")).bold(), rule].into()]);
        lines.extend(rows);
    }
    lines
}

impl Dialog for TaskView {
    fn title(&self, _: Look) -> String {
        format!("Task {}", self.id)
    }

    fn size(&self, look: Look, most: Size) -> Size {
        let rows = match look.world.tasks.get(&self.id) {
            Some(task) if !self.text.is_of(&task.progress) => render(task, look, WIDTH.min(most.cols)).len(),
            _ => self.text.scroll.lines.len(),
        };
        Size { cols: WIDTH, rows: u16::try_from(rows.saturating_add(2)).unwrap_or(u16::MAX) }
    }

    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let own = look.world.tasks.get(&self.id).into_iter().flat_map(|task| keys(task, look.world));
        [(Nav::Back, "back")].into_iter().chain(own).collect()
    }

    fn refresh(&mut self, look: Look, area: Rect) -> Vec<Step> {
        let Some(task) = look.world.tasks.get(&self.id) else { return vec![Step::Close] };
        let stamp = Stamp::new(look, area.width, look.world.witness.about(&task.id).count() as u64);
        self.text.refresh(&task.progress, stamp, area.height, || render(task, look, area.width));
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.text.scroll.draw(canvas, area);
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.text.scroll.nav(nav);
        let step = look.world.tasks.get(&self.id).and_then(|task| act(nav, task, look.world));
        let leaves = nav == Nav::Back || matches!(step, Some(Step::Focus(_)));
        leaves.then_some(Step::Close).into_iter().chain(step).collect()
    }

    fn wheel(&mut self, nav: Nav, _: Look) -> Vec<Step> {
        self.text.scroll.wheel(nav);
        Vec::new()
    }
}
