//! The side panels. Each is a list: a file here says what its rows are and what keys do to them, and
//! this one moves through it, filters it and draws it. A new tab is a new file and an entry in [`PANELS`].

mod bus;
mod claims;
mod docs;
mod goals;
mod map;
mod roster;
mod timeline;
mod work;

use super::bars::{Tab, strip};
use super::prelude::*;
use crate::term::input::Key;

/// The two on the left, then the tabs on the right.
pub const PANELS: &[Panel] = &[
    roster::PANEL,
    bus::PANEL,
    timeline::PANEL,
    docs::PANEL,
    super::git::PANEL,
    map::PANEL,
    work::PANEL,
    claims::PANEL,
];
/// How many of [`PANELS`] are on the left.
pub const LEFT: usize = 2;

pub type Rows<'a> = Box<dyn Iterator<Item = Row> + 'a>;

/// What sets one panel apart.
pub struct Panel {
    pub title: &'static str,
    /// The action that gives it the keys.
    pub action: Action,
    /// What the key for adding does.
    pub add: Action,
    /// Until it is used it has no tab, and only its action leads to it.
    pub is_used: fn(&World) -> bool,
    /// Its rows that match a filter, for a width. They are made on demand, so a long list costs nothing.
    pub rows: for<'a> fn(Look<'a>, &'a str, u16) -> Rows<'a>,
    /// How to fill it, for when it has no rows.
    pub empty: fn(&World) -> String,
    pub hints: &'static [(Nav, &'static str)],
    /// What a key does to the row with this id.
    pub act: fn(Nav, &str, &World) -> Option<Step>,
}

/// One entry of a list.
#[derive(Default)]
pub struct Row {
    /// It stays the same as rows come and go. A heading has none, and cannot be chosen.
    pub id: Option<String>,
    /// Each line's left and right ends.
    pub lines: Vec<(Line<'static>, Line<'static>)>,
    /// The moment whose age it shows.
    pub aged: Option<Timestamp>,
    /// Its keys, if they are not the panel's.
    pub hints: Vec<(Nav, &'static str)>,
}

impl Row {
    pub fn new(id: impl ToString, left: impl Into<Line<'static>>, right: impl Into<Line<'static>>) -> Self {
        Self { id: Some(id.to_string()), lines: vec![(left.into(), right.into())], ..Self::default() }
    }
}

/// The panel that has the keys.
pub struct Browser {
    /// Its place in [`PANELS`].
    pub panel: usize,
    selected: Option<String>,
    filter: Editor,
    pub is_filtering: bool,
    /// It came from the pointer, so the person may well go on typing to their pane.
    pub is_casual: bool,
}

impl Browser {
    pub fn new(panel: usize, selected: Option<String>) -> Self {
        Self { panel, selected, filter: Editor::default(), is_filtering: false, is_casual: false }
    }

    fn ids<'a>(&'a self, look: Look<'a>) -> impl Iterator<Item = String> + 'a {
        (PANELS[self.panel].rows)(look, self.filter.text(), u16::MAX).filter_map(|row| row.id)
    }

    /// The chosen row's place among those that can be chosen; the first, if it has gone.
    fn place(&self, look: Look) -> usize {
        self.selected.as_ref().and_then(|selected| self.ids(look).position(|id| id == *selected)).unwrap_or(0)
    }

    /// The keys of the chosen row.
    pub fn hints(&self, look: Look) -> Vec<(Nav, &'static str)> {
        let (panel, place) = (&PANELS[self.panel], self.place(look));
        let row = (panel.rows)(look, self.filter.text(), u16::MAX).filter(|row| row.id.is_some()).nth(place);
        row.map(|row| row.hints).filter(|own| !own.is_empty()).unwrap_or_else(|| panel.hints.to_vec())
    }

    pub fn choose(&mut self, place: usize, look: Look) {
        let chosen = self.ids(look).take(place.saturating_add(1)).last();
        self.selected = chosen;
    }

    /// Says whether the key went into the filter.
    pub fn type_key(&mut self, key: Key, world: &World) -> bool {
        self.is_filtering && self.filter.key(key, &world.prefs.keys)
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_filtering {
            self.filter.insert(text);
        }
    }

    /// Drops the filter, and says whether there was one.
    pub fn clear_filter(&mut self) -> bool {
        let had = std::mem::take(&mut self.is_filtering);
        !std::mem::take(&mut self.filter).text().is_empty() || had
    }

    pub fn nav(&mut self, nav: Nav, page: u16, look: Look) -> Option<Step> {
        let place = self.place(look);
        self.choose(moved(place, usize::MAX, page, nav).unwrap_or(place), look);
        match nav {
            Nav::Filter => self.is_filtering = true,
            Nav::Open => self.is_filtering = false,
            _ => {}
        }
        let act = self.selected.as_ref().and_then(|id| (PANELS[self.panel].act)(nav, id, look.world));
        act.or(match nav {
            Nav::Write => Some(Step::Do(Action::Message)),
            Nav::Add => Some(Step::Do(PANELS[self.panel].add)),
            _ => None,
        })
    }
}

/// The panels of one side, each with the area of its list, where `area` holds them and their frame.
pub fn lists(side: usize, area: Rect, tab: usize, world: &World) -> Vec<(usize, Rect)> {
    let mut inner = area.inner(ratatui::layout::Margin::new(1, 1));
    if side == 1 {
        return vec![(tab, inner)];
    }
    let lines = world
        .roster
        .tree()
        .take(usize::from(inner.height / 2))
        .map(|(_, agent)| roster::height(agent, world));
    let agents = if world.roster.is_empty() { 5 } else { lines.sum::<u16>() + 1 };
    let rows = agents.min(inner.height / 2);
    let roster = cut_top(&mut inner, rows);
    cut_top(&mut inner, 1);
    vec![(0, roster), (1, inner)]
}

/// The rows in view, each with its place among those that can be chosen; and the chosen one's place.
fn in_view(
    panel: usize,
    Rect { width, height, .. }: Rect,
    browser: Option<&Browser>,
    look: Look,
) -> (Vec<(usize, Row)>, Option<usize>) {
    let selected = browser.map(|browser| browser.place(look));
    let (mut rows, mut place, mut below) = (Vec::new(), 0, 0);
    for row in (PANELS[panel].rows)(
        look,
        browser.map_or("", |browser| browser.filter.text()),
        width.saturating_sub(2),
    ) {
        if selected.is_none_or(|selected| place > selected) {
            below += row.lines.len();
        }
        let next = place + usize::from(row.id.is_some());
        rows.push((std::mem::replace(&mut place, next), row));
        let is_full = rows.len() > usize::from(height) && below >= usize::from(height / 2);
        if below > usize::from(height) || is_full {
            break;
        }
    }
    if let Some(selected) = selected {
        // Rows go from the top until the chosen one is in the upper half, or the last is in view.
        let lines = |rows: &[(usize, Row)]| rows.iter().map(|(_, row)| row.lines.len()).sum::<usize>();
        let chosen = rows.iter().position(|(place, row)| *place == selected && row.id.is_some()).unwrap_or(0);
        let fits = |first: &usize| {
            lines(&rows[*first..]) <= usize::from(height)
                || lines(&rows[*first..=chosen]) <= usize::from(height / 2 + 1)
        };
        let first = (chosen.saturating_sub(height.into())..chosen).find(fits).unwrap_or(chosen);
        rows.drain(..first);
    }
    (rows, selected)
}

/// The moments whose ages a list shows.
pub fn ages(panel: usize, area: Rect, browser: Option<&Browser>, look: Look) -> Vec<Timestamp> {
    let browser = browser.filter(|browser| browser.panel == panel);
    in_view(panel, area, browser, look).0.into_iter().filter_map(|(_, row)| row.aged).collect()
}

/// Draws one side's panels in `area`.
pub fn draw(canvas: &mut Canvas, side: usize, area: Rect, tab: usize, browser: Option<&Browser>) {
    let Look { theme, world, .. } = canvas.look;
    let lists = lists(side, area, tab, world);
    let browser = browser.filter(|browser| lists.iter().any(|(panel, _)| *panel == browser.panel));
    let color = if browser.is_some() { theme.border_focus } else { theme.border };
    canvas.clear(area, theme.background);
    canvas.border(area, color, false);
    for (panel, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        let browser = browser.filter(|browser| browser.panel == panel);
        let edge = Rect { y: list.y - 1, height: 1, ..list };
        if edge.y > area.y {
            canvas.repeat(Rect { x: area.x, width: 1, ..edge }, "├", color);
            canvas.repeat(edge, "─", color);
            canvas.repeat(Rect { x: edge.right(), width: 1, ..edge }, "┤", color);
        }
        let title = |other: usize| {
            let color = if other != panel {
                theme.faint
            } else if browser.is_some() {
                theme.accent
            } else {
                theme.text
            };
            let text = PANELS[other].title.fg(color);
            let line =
                Line::from(vec![" ".into(), if other == panel { text.bold() } else { text }, " ".into()]);
            Tab::new(Hit::Panel(other, None), other == panel, || line)
        };
        let tabs: Vec<_> = if side == 0 { panel..panel + 1 } else { LEFT..PANELS.len() }
            .filter(|other| *other == panel || (PANELS[*other].is_used)(world))
            .map(title)
            .collect();
        canvas.on_click(list, Hit::Panel(panel, None));
        strip(canvas, edge, &tabs);
        draw_list(canvas, panel, list, browser);
    }
}

fn draw_list(canvas: &mut Canvas, panel: usize, mut area: Rect, browser: Option<&Browser>) {
    let look = canvas.look;
    let filtered = browser.filter(|browser| browser.is_filtering || !browser.filter.text().is_empty());
    if let Some(browser) = filtered {
        let mut row = cut_top(&mut area, 1);
        canvas.push(&mut row, look.key(" / "));
        browser.filter.draw(canvas, row, "filter", browser.is_filtering);
    }
    let (rows, selected) = in_view(panel, area, browser, look);
    if rows.is_empty() {
        let text = if filtered.is_some() {
            "Nothing matches.".to_owned()
        } else {
            (PANELS[panel].empty)(look.world)
        };
        canvas.paragraph(&mut area.inner(ratatui::layout::Margin::new(1, 0)), &text, look.theme.faint);
    }
    if rows.iter().map(|(_, row)| row.lines.len()).sum::<usize>() > usize::from(area.height) {
        let corner = Rect { x: area.right(), width: 1, ..row_of(area, area.height.saturating_sub(1)) };
        canvas.span(corner, look.muted("↓"));
    }
    for (place, row) in rows {
        let whole = cut_top(&mut area, row.lines.len() as u16);
        for (at, (left, right)) in (0..).zip(row.lines) {
            let mut line = row_of(whole, at);
            cut_left(&mut line, 1);
            line.width = line.width.saturating_sub(1);
            if line_width(&right) > 0 && line_width(&right) + 6 < line.width {
                canvas.push_right(&mut line, right);
                line.width -= 1;
            }
            canvas.line(line, &left);
        }
        if row.id.is_some() {
            canvas.on_click(whole, Hit::Panel(panel, Some(place)));
            if selected == Some(place) {
                canvas.select(whole);
            }
        }
    }
}
