//! A list to choose from by fuzzy typing.

use super::rule;
use crate::search::rank;
use crate::ui::prelude::*;
use crate::ui::tile;
use crate::ui::widgets::{first_shown, highlighted};

const WIDTH: u16 = 76;
const MOST_ROWS: usize = 16;
/// From this width there is room for a pane beside the list.
const WITH_PREVIEW: u16 = 90;

/// What shows while an item is under the cursor.
pub enum Preview {
    Nothing,
    Pane(PaneId),
    Theme(Box<Theme>),
}

pub struct Item {
    /// What is matched.
    pub label: Line<'static>,
    /// At the right end.
    pub note: Line<'static>,
    pub preview: Preview,
    pub step: Step,
}

impl Item {
    pub fn new(label: impl Into<Line<'static>>, note: impl Into<Line<'static>>, step: Step) -> Self {
        Self { label: label.into(), note: note.into(), preview: Preview::Nothing, step }
    }
}

type Fill = fn(&Value, Look) -> Vec<Item>;

pub struct Picker {
    title: String,
    items: Vec<Item>,
    query: Editor,
    /// The query that `found` is for.
    ranked: Option<String>,
    found: Vec<(usize, Vec<u32>)>,
    at: usize,
    page: u16,
    /// The call whose result gives the items, until it is made.
    call: Option<Call>,
    fill: Option<Fill>,
    /// The item whose theme is being tried.
    worn: Option<usize>,
    /// A query may be a command with its arguments.
    takes_commands: bool,
}

impl Picker {
    pub fn new(title: impl Into<String>, items: Vec<Item>, at: usize) -> Self {
        let (title, query) = (title.into(), Editor::default());
        Self {
            title,
            items,
            query,
            ranked: None,
            found: Vec::new(),
            at,
            page: 1,
            call: None,
            fill: None,
            worn: None,
            takes_commands: false,
        }
    }

    pub fn filled_by(title: &str, call: Call, fill: Fill) -> Self {
        Self { call: Some(call.awaited()), fill: Some(fill), ..Self::new(title, Vec::new(), 0) }
    }

    pub fn taking_commands(self) -> Self {
        Self { takes_commands: true, ..self }
    }

    /// What the query does, if it goes on past the name of a command.
    fn command(&self, look: Look) -> Option<Result<Call>> {
        let words: Vec<_> = self.query.text().split_whitespace().collect();
        let has_arguments = |spec: &crate::app::Spec| {
            !spec.command.is_empty() && words.starts_with(spec.command) && words.len() > spec.command.len()
        };
        let is_command = self.takes_commands && crate::app::catalog().any(has_arguments);
        let call = is_command.then(|| super::typed_call(self.query.text(), look.world))??;
        Some(call).filter(|call| call.is_ok() || self.found.is_empty())
    }

    fn current(&self) -> Option<(usize, &Item)> {
        self.found.get(self.at).and_then(|(item, _)| Some((*item, self.items.get(*item)?)))
    }

    fn shows_panes(&self) -> bool {
        self.items.iter().any(|item| matches!(item.preview, Preview::Pane(_)))
    }
}

/// Draws a query and the rule below it at the top of `area`, which loses those rows.
pub(super) fn draw_query(
    canvas: &mut Canvas,
    area: &mut Rect,
    query: &Editor,
    placeholder: &str,
    count: String,
) {
    let mut row = cut_top(area, 1);
    canvas.push(&mut row, canvas.look.key("› "));
    canvas.push_right(&mut row, count.fg(canvas.look.theme.faint));
    query.draw(canvas, row, placeholder, true);
    rule(canvas, area, "");
}

/// Draws the part of a list of `count` that is round `at`; `entry` gives a row's two ends.
pub(super) fn draw_list<'t>(
    canvas: &mut Canvas,
    area: Rect,
    at: usize,
    count: usize,
    entry: impl Fn(usize) -> (Line<'t>, Line<'t>),
) {
    for (row, place) in (0..area.height).zip(first_shown(at, count, area.height)..count) {
        let (mut line, (label, note)) = (row_of(area, row), entry(place));
        let whole = Rect { x: line.x.saturating_sub(1), width: line.width + 2, ..line };
        if line_width(&note) > 0 && line_width(&note) < line.width / 2 {
            canvas.push_right(&mut line, note);
            line.width -= 1;
        }
        canvas.line(line, &label);
        canvas.on_click(whole, Hit::Row(place));
        if place == at {
            canvas.select(whole);
        }
    }
}

/// Takes the right of `area` for a preview, behind a line, and leaves `cols` of it.
pub(super) fn cut_preview(canvas: &mut Canvas, area: &mut Rect, cols: u16) -> Rect {
    let mut preview = *area;
    *area = cut_left(&mut preview, cols);
    cut_left(&mut preview, 1);
    canvas.repeat(cut_left(&mut preview, 1), "│", canvas.look.theme.border);
    cut_left(&mut preview, 1);
    preview
}

/// Draws the last rows in use on a pane's screen.
pub(super) fn draw_pane(canvas: &mut Canvas, area: Rect, pane: &Pane) {
    let terminal = &pane.terminal;
    let used = (0..terminal.size().rows)
        .rev()
        .find(|row| !terminal.row(*row).text().is_empty())
        .map_or(0, |row| row + 1);
    for (row, source) in (0..area.height).zip(used.saturating_sub(area.height)..used) {
        tile::draw_line(canvas, row_of(area, row), &terminal.row(source), 0);
    }
}

impl Dialog for Picker {
    fn title(&self, _: Look) -> String {
        self.title.clone()
    }

    fn size(&self, _: Look, most: Size) -> Size {
        if self.shows_panes() && most.cols >= WITH_PREVIEW {
            return Size { cols: 136, rows: self.items.len().clamp(MOST_ROWS, 99) as u16 + 2 };
        }
        let widths = self
            .items
            .iter()
            .map(|item| line_width(&item.label).saturating_add(line_width(&item.note)).saturating_add(4));
        Size {
            cols: widths.max().unwrap_or(0).clamp(44, WIDTH),
            rows: self.items.len().clamp(1, MOST_ROWS) as u16 + 2,
        }
    }

    fn hints(&self, _: Look) -> Vec<(Nav, &'static str)> {
        vec![(Nav::Open, "choose"), (Nav::Back, "cancel")]
    }

    fn refresh(&mut self, _: Look, area: Rect) -> Vec<Step> {
        self.page = area.height.saturating_sub(2);
        if self.ranked.as_deref() != Some(self.query.text()) {
            let labels: Vec<String> = self.items.iter().map(|item| item.label.to_string()).collect();
            self.found = rank(self.query.text(), &labels);
            if self.ranked.replace(self.query.text().to_owned()).is_some() {
                self.at = 0;
            }
        }
        let mut steps: Vec<_> = self.call.take().map(Step::Call).into_iter().collect();
        if let Some((item, Item { preview: Preview::Theme(theme), .. })) =
            self.current().filter(|(item, _)| Some(*item) != self.worn)
        {
            steps.push(Step::Wear(Some(theme.clone())));
            self.worn = Some(item);
        }
        steps
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let look = canvas.look;
        draw_query(
            canvas,
            &mut area,
            &self.query,
            "type to narrow",
            format!("{}/{}", self.found.len(), self.items.len()),
        );
        if self.shows_panes() && area.width >= WITH_PREVIEW {
            let preview = cut_preview(canvas, &mut area, 48);
            if let Some((_, Item { preview: Preview::Pane(pane), .. })) = self.current()
                && let Some(pane) = look.world.panes.get(*pane)
            {
                draw_pane(canvas, preview, pane);
            }
        }
        if let Some(command) = self.command(look) {
            let said = command.map_or_else(
                |why| why.message,
                |_| format!("Enter runs `fleet {}`", self.query.text().trim()),
            );
            return canvas.paragraph(&mut area, &said, look.theme.muted);
        }
        if self.found.is_empty() && self.fill.is_none() {
            canvas.span(area, "Nothing matches.".fg(look.theme.faint));
        }
        draw_list(canvas, area, self.at, self.found.len(), |place| {
            let (item, indices) = &self.found[place];
            let style = Style::new().fg(look.theme.accent).underlined();
            (highlighted(&self.items[*item].label, indices, style), self.items[*item].note.clone())
        });
    }

    fn is_trying_theme(&self) -> bool {
        self.worn.is_some()
    }

    fn editor(&mut self) -> Option<&mut Editor> {
        Some(&mut self.query)
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        let last = self.found.len().saturating_sub(1);
        match nav {
            Nav::Open => {
                return match self.command(look) {
                    Some(Ok(call)) => vec![Step::Close, call.into()],
                    Some(Err(why)) => vec![Step::Say(why.message)],
                    None => self.click(self.at, look),
                };
            }
            Nav::Back => {
                return std::iter::once(Step::Close).chain(self.worn.map(|_| Step::Wear(None))).collect();
            }
            Nav::Next => self.at = if self.at < last { self.at + 1 } else { 0 },
            Nav::Previous => self.at = self.at.checked_sub(1).unwrap_or(last),
            _ => self.at = moved(self.at, last, self.page, nav).unwrap_or(self.at),
        }
        Vec::new()
    }

    fn click(&mut self, row: usize, _: Look) -> Vec<Step> {
        let Some(&(item, _)) = self.found.get(row) else { return Vec::new() };
        self.found.clear();
        match self.items.swap_remove(item) {
            Item { preview: Preview::Theme(theme), step, .. } => {
                vec![Step::Close, Step::Wear(Some(theme)), step]
            }
            Item { step, .. } => vec![Step::Close, step],
        }
    }

    fn answered(&mut self, result: Result<Value>, look: Look) -> Vec<Step> {
        match (result, self.fill.take()) {
            (Ok(value), Some(fill)) => (self.items, self.ranked) = (fill(&value, look), None),
            (Err(why), _) => return vec![Step::Close, Step::Say(why.message)],
            _ => {}
        }
        Vec::new()
    }
}
