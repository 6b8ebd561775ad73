//! Dialogs, as a stack of components. A new one is a file that implements [`Dialog`], or that fills in a
//! [`Form`], a [`Picker`] or a [`Pager`]; the stack gives it its frame, its place and its keys.

mod agents;
mod away;
mod claims;
mod confirm;
mod form;
pub mod goal;
mod help;
mod issue;
pub mod job;
pub mod keypad;
mod links;
mod needs;
mod pager;
mod palette;
mod panes;
mod picker;
pub mod roster;
mod search;
pub mod sessions;
mod switch;
mod thread;
mod usage;

use ratatui::layout::Margin;

use super::prelude::*;

pub use self::agents::{agent_choices, go_to_agent, spawn_agent, write_to};
pub use self::away::{away, unseen_since};
pub use self::claims::{release_claim, take_claim};
pub use self::confirm::Confirm;
pub use self::form::{Field, Form, Kind, Values};
pub use self::help::{KEYS, help};
pub use self::issue::{ISSUE_KEYS, IssueView, act_on_issue, issue_status, report_issue};
pub use self::needs::Needs;
pub use self::pager::{Pager, Rendered, Stamp, document};
pub use self::palette::{buffers, palette, pane_menu, show_result, themes, typed_call};
pub use self::panes::{close_pane, close_window, kill_server, move_pane, rename_pane, rename_window};
pub use self::search::DocSearch;
pub use self::switch::{fleets, switcher};
pub use self::thread::ThreadView;
pub use self::usage::{UsageChart, gauge_color};

/// The cells between a dialog's edge and its content.
const PADDING: Margin = Margin::new(2, 1);

/// Something that opens over the screen and takes the keys.
pub trait Dialog {
    fn title(&self, look: Look) -> String;

    /// The room that it would like for its content, where `most` can be had.
    fn size(&self, look: Look, most: Size) -> Size;

    /// Whether it wants the margin that is left round other dialogs, too.
    fn fills_screen(&self) -> bool {
        false
    }

    /// Its keys, for the lower edge of its frame.
    fn hints(&self, look: Look) -> Vec<(Nav, &'static str)>;

    /// Catches up with the world, its own text and its area. It comes before each draw and after each key.
    fn refresh(&mut self, _look: Look, _area: Rect) -> Vec<Step> {
        Vec::new()
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect);

    /// The pane whose output it follows.
    fn peeks(&self) -> Option<PaneId> {
        None
    }

    /// The text field that has the keys, if one has.
    fn editor(&mut self) -> Option<&mut Editor> {
        None
    }

    /// Offers a character that no text field took; none lets it be a [`Nav`].
    fn character(&mut self, _c: char, _look: Look) -> Option<Vec<Step>> {
        None
    }

    fn nav(&mut self, nav: Nav, look: Look) -> Vec<Step>;

    /// A turn of the wheel.
    fn wheel(&mut self, nav: Nav, look: Look) -> Vec<Step> {
        self.nav(nav, look)
    }

    /// A click on what it drew as a `Hit::Row`.
    fn click(&mut self, _row: usize, _look: Look) -> Vec<Step> {
        Vec::new()
    }

    /// The result of a call that it awaited.
    fn answered(&mut self, _result: Result<Value>, _look: Look) -> Vec<Step> {
        Vec::new()
    }

    /// Whether closing it would lose the person's words.
    fn has_draft(&self) -> bool {
        false
    }

    /// Whether it has put the screen in a theme that the person has not chosen yet.
    fn is_trying_theme(&self) -> bool {
        false
    }

    /// When it next changes by the clock alone.
    fn next_tick(&self, _look: Look) -> Option<Timestamp> {
        None
    }
}

/// A dialog on the stack.
pub struct Open {
    pub id: u32,
    pub dialog: Box<dyn Dialog>,
    /// With its frame.
    pub area: Rect,
    pub is_waiting: bool,
    /// It was asked once to close over a draft.
    pub is_warned: bool,
    pub is_typing: bool,
}

impl Open {
    pub fn new(id: u32, dialog: Box<dyn Dialog>) -> Self {
        Self { id, dialog, area: Rect::ZERO, is_waiting: false, is_warned: false, is_typing: false }
    }

    /// Finds its place within `body`, and lets it catch up.
    pub fn refresh(&mut self, look: Look, body: Rect) -> Vec<Step> {
        let has_margin = body.width >= 100 && body.height >= 28 && !self.dialog.fills_screen();
        let room = if has_margin { body.inner(Margin::new(4, 2)) } else { body };
        let most = room.inner(PADDING);
        let wanted = self.dialog.size(look, Size { cols: most.width, rows: most.height });
        let width = wanted.cols.saturating_add(2 * PADDING.horizontal).min(room.width);
        // A sliver of what lies behind is only noise.
        let width = if room == body && body.width - width < 12 { body.width } else { width };
        let height = wanted.rows.saturating_add(2 * PADDING.vertical).min(room.height);
        self.fit(
            look,
            Rect::new(room.x + (room.width - width) / 2, room.y + (room.height - height) / 3, width, height),
        )
    }

    /// Takes exactly `area`, and lets it catch up.
    pub fn fit(&mut self, look: Look, area: Rect) -> Vec<Step> {
        self.area = area;
        let steps = self.dialog.refresh(look, self.area.inner(PADDING));
        self.is_typing = self.dialog.editor().is_some();
        steps
    }

    /// Draws it in its frame, and returns the frame's lower edge.
    pub fn draw_framed(&self, canvas: &mut Canvas, title: &str) -> Rect {
        let look = canvas.look;
        canvas.clear(self.area, look.theme.background);
        let inner = canvas.border(self.area, look.theme.border_focus, false);
        let mut head = Rect { y: self.area.y, height: inner.height.min(1), ..inner };
        let foot = Rect { y: inner.bottom(), ..head };
        canvas.push(&mut head, format!(" {title} ").fg(look.theme.text).bold());
        self.dialog.draw(canvas, self.area.inner(PADDING));
        foot
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let look = canvas.look;
        let mut foot = self.draw_framed(canvas, &self.dialog.title(look));
        if self.is_warned {
            let key = look.nav_key(Nav::Back, true).unwrap_or_default();
            canvas
                .push(&mut foot, look.badge(&format!("{key} again discards your text"), look.theme.warning));
        } else if self.is_waiting {
            canvas.push(&mut foot, look.muted(" waiting… "));
        } else {
            canvas.nav_hints(&mut foot, &self.dialog.hints(look), self.is_typing);
        }
    }
}

/// Draws a line across the top of a dialog's `area`, which loses that row, with a label if one is given.
pub fn rule(canvas: &mut Canvas, area: &mut Rect, label: &str) {
    let row = cut_top(area, 1);
    canvas.repeat(row, "─", canvas.look.theme.border);
    if !label.is_empty() {
        canvas.span(row, canvas.look.muted(format!("{label} ")));
    }
}

/// The rows that [`refusal`] needs at this width.
pub fn refusal_height(why: Option<&Refusal>, cols: u16) -> u16 {
    let rows = |text: &str| wrap(text, cols).len();
    why.map_or(0, |why| (rows(&format!("✗ {why}")) + rows(&why.hint)).min(8) as u16)
}

/// Draws why a call was refused at the foot of `area`, which loses those rows.
pub fn refusal(canvas: &mut Canvas, area: &mut Rect, why: Option<&Refusal>) {
    let Some(why) = why else { return };
    let mut foot = *area;
    *area = cut_top(&mut foot, area.height.saturating_sub(refusal_height(Some(why), area.width)));
    canvas.paragraph(&mut foot, &format!("✗ {why}"), canvas.look.theme.error);
    canvas.paragraph(&mut foot, &why.hint, canvas.look.theme.muted);
}
