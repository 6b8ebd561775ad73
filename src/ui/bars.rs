//! The top bar, and the strips of tabs.

use std::cell::LazyCell;

use super::dialogs::gauge_color;
use super::layout::Geometry;
use super::prelude::*;
use super::{View, tile};
use crate::domain::activity::Activity;
use crate::domain::usage::brief;
use crate::domain::windows::Window;

/// From this width the top bar spells things out.
const WORDY: u16 = 100;

/// One entry of a strip.
pub struct Tab<'a> {
    /// Made on demand, so the tabs that do not fit cost next to nothing.
    line: LazyCell<Line<'static>, Box<dyn FnOnce() -> Line<'static> + 'a>>,
    hit: Hit,
    is_current: bool,
}

impl<'a> Tab<'a> {
    pub fn new(hit: Hit, is_current: bool, line: impl FnOnce() -> Line<'static> + 'a) -> Self {
        Self { line: LazyCell::new(Box::new(line)), hit, is_current }
    }
}

/// A tab for each pane of a window.
pub fn pane_tabs<'a>(look: Look<'a>, window: &Window, focused: Option<PaneId>) -> Vec<Tab<'a>> {
    let panes = window.panes().iter().filter_map(|pane| look.world.panes.get(*pane));
    let tab = |pane: &'a Pane| {
        let is_current = Some(pane.id) == focused;
        Tab::new(Hit::Pane(pane.id), is_current, move || tile::title(look, pane, is_current))
    };
    panes.map(tab).collect()
}

/// Draws as many tabs as fit, the current one always, with arrows toward those left out.
pub fn strip(canvas: &mut Canvas, mut area: Rect, tabs: &[Tab]) {
    let current = tabs.iter().position(|tab| tab.is_current).unwrap_or(0);
    // How many of `tabs`, taken in turn, fit in `room`; and what is then left.
    let fit = |tabs: &mut dyn Iterator<Item = &Tab>, room: u16| {
        let rests = tabs
            .scan(room, |room, tab| room.checked_sub(line_width(&tab.line)).inspect(|rest| *room = *rest));
        rests.fold((0, room), |(count, _), rest| (count + 1, rest))
    };
    let has_arrows = fit(&mut tabs.iter(), area.width).0 < tabs.len();
    let room = area.width.saturating_sub(2 * u16::from(has_arrows));
    let (first, end) = match fit(&mut tabs.iter().take(current + 1).rev(), room) {
        (0, _) => (current, current + 1),
        (count, rest) => (current + 1 - count, current + 1 + fit(&mut tabs[current + 1..].iter(), rest).0),
    };
    let arrow = |canvas: &mut Canvas, area: &mut Rect, mark: &str, tab: Option<&Tab>| {
        if let Some(tab) = tab {
            let taken = canvas.push(area, canvas.look.key(mark));
            canvas.on_click(taken, tab.hit);
        }
    };
    arrow(canvas, &mut area, "‹", tabs[..first].last());
    for tab in tabs.iter().take(end).skip(first) {
        let mut line = tab.line.clone();
        if tab.is_current && tabs.len() > 1 {
            line = line.bg(canvas.look.theme.selection).bold();
            if let Some(space) = line.spans.first_mut() {
                *space = "▌".fg(canvas.look.theme.accent);
            }
        }
        let taken = canvas.push(&mut area, line);
        canvas.on_click(taken, tab.hit);
    }
    arrow(canvas, &mut area, "›", tabs.get(end));
}

/// The fleet's name, its windows, and how many agents are in each state.
pub fn top(canvas: &mut Canvas, geometry: &Geometry, view: &View, read_only: bool) {
    let (look, mut area) = (canvas.look, geometry.top);
    let Look { world, theme, .. } = look;
    canvas.clear(area, theme.bar);
    let tabs = window_tabs(look, geometry, view);
    let wordy = area.width >= WORDY || (tabs.len() < 3 && area.width >= 72);
    let used = used_today(look, wordy).filter(|_| area.width >= 60);
    for (span, action) in counts(look, wordy, area.width >= 72).into_iter().chain(used).rev() {
        let taken = canvas.push_right(&mut area, Line::from(vec![" ".into(), span, " ".into()]));
        canvas.on_click(taken, Hit::Do(action));
    }
    if world.paused {
        let taken = canvas.push_right(&mut area, look.badge("PAUSED", theme.warning));
        canvas.on_click(taken, Hit::Do(Action::Pause));
    }
    if let Some(trouble) = world.state.team.trouble() {
        canvas.push_right(&mut area, format!(" {trouble} ").fg(theme.warning));
    }
    if read_only {
        canvas.push_right(&mut area, look.badge(if wordy { "read-only" } else { "RO" }, theme.info));
    }
    if view.is_zoomed() {
        let taken = canvas.push_right(&mut area, look.badge(if wordy { "zoom" } else { "Z" }, theme.info));
        canvas.on_click(taken, Hit::Do(Action::Zoom));
    }
    let mut name = Line::from(look.badge("fleet", theme.accent));
    if geometry.top.width >= 60 || tabs.is_empty() {
        name.push_span(format!(" {}", world.name).fg(theme.text).bold());
        name.spans.extend((geometry.top.width >= 160).then(|| look.muted(format!(" on {}", world.host))));
        name.spans.extend(world.branch.filter(|_| wordy).map(|branch| look.muted(format!(" · {branch}"))));
        name.push_span("  ");
    }
    let room = if tabs.is_empty() { area.width } else { (area.width / 2).max(7).min(area.width) };
    let taken = canvas.line(Rect { width: room, ..area }, &name);
    canvas.on_click(taken, Hit::Do(Action::Fleets));
    cut_left(&mut area, taken.width);
    strip(canvas, area, &tabs);
}

/// A tab for each window. The panes of the current one stand in for it while not all have frames to name them.
fn window_tabs<'a>(look: Look<'a>, geometry: &Geometry, view: &View) -> Vec<Tab<'a>> {
    let (world, current) = (look.world, view.window(look.world.windows));
    let is_bare = geometry.tiles.iter().any(|tile| !tile.is_framed())
        || (geometry.is_paged && geometry.tiles.len() > 1);
    if !is_bare && world.windows.all().len() < 2 {
        return Vec::new();
    }
    let tabs_of = |window: &Window| {
        let is_current = current == Some(window);
        let name = (!window.has_default_name()).then(|| look.muted(format!(" {}:", window.name)));
        if (is_current && is_bare) || window.panes().len() == 1 {
            let mut tabs = pane_tabs(look, window, view.focused());
            if let (Some(first), Some(name)) = (tabs.first_mut(), name) {
                first.line.spans.splice(
                    ..0,
                    [" ".into(), Span { content: name.content.trim_start().to_owned().into(), ..name }],
                );
            }
            return tabs;
        }
        let Some(entry) = view.entry(window) else { return Vec::new() };
        let mut numbers: Vec<_> = window.panes().iter().filter_map(|pane| world.number(*pane)).collect();
        numbers.sort_unstable();
        let numbers = match numbers[..] {
            [first, .., last] if last - first + 1 == numbers.len() => format!("{first}-{last} "),
            _ => format!("{} ", numbers.iter().take(4).map(usize::to_string).collect::<Vec<_>>().join(",")),
        };
        let mut line = Line::from(vec![
            " ".into(),
            look.muted(numbers),
            format!("{} ", window.name).fg(look.theme.text),
        ]);
        let mut needy = world.needs.iter().filter_map(|need| world.pane_of(need));
        line.spans
            .extend(needy.any(|pane| window.panes().contains(&pane.id)).then(|| "▲ ".fg(look.theme.warning)));
        line.spans.extend(
            look.rung
                .iter()
                .any(|pane| window.panes().contains(pane))
                .then(|| "! ".fg(look.theme.warning).bold()),
        );
        vec![Tab::new(Hit::Pane(entry), is_current, || line)]
    };
    world.windows.all().iter().flat_map(tabs_of).collect()
}

/// Today's tokens, and their cost where there is room and a CLI has reported one.
fn used_today(look: Look, wordy: bool) -> Option<(Span<'static>, Action)> {
    let (world, today) = (look.world, look.world.today());
    let spend = Some(world.usage.spent(None, today)).filter(|spend| !spend.is_nothing())?;
    let text = if wordy { spend.to_string() } else { format!("{} tok", brief(spend.tokens())) };
    let color = gauge_color(look, &None, world.usage.gauge(world.budget, &None, today));
    Some((text.fg(color), Action::Usage))
}

/// What needs the operator is spelt out sooner than the rest.
fn counts(look: Look, wordy: bool, spells_needs: bool) -> Vec<(Span<'static>, Action)> {
    let Look { world, theme, .. } = look;
    let running =
        || world.panes.iter().filter(|pane| pane.exit().is_none()).filter_map(|pane| pane.condition());
    let working = running().filter(|condition| condition.activity() == Activity::Working).count();
    let done =
        running().filter(|condition| condition.activity() == Activity::Idle && condition.unseen).count();
    let asleep = world.roster.sleepers();
    let needs = world.needs.len();
    let all = [
        ("▲", needs, if needs == 1 { "needs you" } else { "need you" }, theme.warning, Action::Needs),
        ("△", world.needs_elsewhere, "elsewhere", theme.warning, Action::Fleets),
        ("◆", done, "done", theme.info, Action::NextNeedy),
        ("●", working, "working", theme.success, Action::Agents),
        ("○", asleep, "asleep", theme.muted, Action::Agents),
    ];
    let shown =
        all.into_iter().filter(|(_, count, ..)| *count > 0).map(|(mark, count, word, color, action)| {
            let span = if wordy || (spells_needs && action == Action::Needs) {
                format!("{mark} {count} {word}")
            } else {
                format!("{mark} {count}")
            }
            .fg(color);
            (if action == Action::Needs { span.bold() } else { span }, action)
        });
    shown.collect()
}
