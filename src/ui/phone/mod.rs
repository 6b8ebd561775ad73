//! The screen of `fleet phone`: one need at a time, with plain keys and no pane.
//!
//! The queue's own dialog draws the need and settles it, so whatever the queue can do is done here too.

mod list;

use crossterm::event::KeyCode;

use super::dialogs::keypad::Keypad;
use super::dialogs::{Needs, Open};
use super::layout::Geometry;
use super::prefs::{label, typed};
use super::prelude::*;
use super::{Intent, Ui};
use crate::term::input::Key;

pub use self::list::{Choice, Fleet, NeedList};

/// The rows below a dialog, over which its keys are spread. Its frame has room for two or three.
const KEY_ROWS: u16 = 3;

const TOO_SMALL: &str = "That needs the whole screen: fleet attach";

/// A whole screen for dialogs. With no tiles, it has no say in any pane's size.
pub(super) fn geometry(size: Size) -> Geometry {
    let screen = Rect::new(0, 0, size.cols, size.rows);
    let mut bottom = screen;
    let body = cut_top(&mut bottom, screen.height - KEY_ROWS.min(screen.height / 3));
    Geometry { screen, body, bottom, ..Geometry::default() }
}

/// A key for `nav` that a phone's keyboard has, and that a text field would not take.
fn plain_key(look: Look, nav: Nav, is_typing: bool) -> Option<String> {
    let keys = || look.world.prefs.keys.list.keys(nav).filter(|key| key.mods.is_empty());
    let letter = keys().find(|key| !is_typing && typed(*key).is_some());
    letter.or(keys().next()).map(label)
}

impl Ui {
    /// Makes this the screen of a client that has come to settle one need, which must be all that its world holds.
    pub fn for_phone(self) -> Self {
        Self { is_phone: true, hud: false, is_watched: false, ..self }
    }

    /// Whether a dialog shows this pane's screen, and so must follow its output.
    pub fn peeks_at(&self, pane: PaneId) -> bool {
        self.peeked == Some(pane)
    }

    /// Opens the need, and leaves once the last dialog has closed.
    pub(super) fn arrange_phone(&mut self, world: &World) {
        if self.fresh {
            self.take(Step::open(Needs::at(None)), None, world);
        }
        self.settle(world);
        self.peeked =
            world.needs.first().and_then(|need| world.pane_of(need)).map(|pane| pane.id).or(self.peeked);
        if self.dialogs.is_empty() && self.calls_out == 0 && !self.has_failure_to_show() {
            self.intents.push(Intent::Detach);
        }
    }

    fn has_failure_to_show(&self) -> bool {
        self.toast.as_ref().is_some_and(|toast| toast.is_failure)
    }

    /// What stands in for a step that needs the whole screen.
    pub(super) fn on_phone(&mut self, step: Step) -> Step {
        match step {
            Step::Focus(pane) => {
                self.peeked = Some(pane);
                Step::open(Keypad::new(pane))
            }
            // A pane that it opened would be unseen here, and would take room from the others.
            Step::Call(call) if call.follow => Step::Say(TOO_SMALL.into()),
            Step::Do(_) => Step::Say(TOO_SMALL.into()),
            step => step,
        }
    }

    /// There is no prefix, and no key reaches a pane unless the keypad sends it.
    pub(super) fn phone_key(&mut self, key: Key, world: &World) {
        self.toast = None;
        self.touch();
        let is_on_need = self.dialogs.len() == 1;
        let Some(open) = self.dialogs.last_mut() else { return };
        let (id, is_typing) = (open.id, open.is_typing);
        match world.prefs.keys.list.get(key) {
            _ if key.code == KeyCode::Backspace && backs_out(open) => self.nav(Nav::Back, world),
            // On its way to a pager, a diff goes to the desk's pane.
            Some(Nav::Pager) if !is_typing => self.say(TOO_SMALL, false, world),
            // With one need there is no queue to move in.
            Some(nav @ (Nav::Up | Nav::Down)) if is_on_need => {
                self.with_dialog(id, world, |open, look| open.dialog.wheel(nav, look))
            }
            _ => self.plain_key(key, world),
        }
    }

    pub(super) fn paint_phone(&self, canvas: &mut Canvas) {
        let look = canvas.look;
        canvas.clear(self.geometry.screen, look.theme.background);
        canvas.clear(self.geometry.bottom, look.theme.bar);
        if let Some(open) = self.dialogs.last() {
            let title =
                if self.dialogs.len() == 1 { look.world.name.to_owned() } else { open.dialog.title(look) };
            open.draw_framed(canvas, &title);
            draw_keys(canvas, self.geometry.bottom, open);
        }
        if self.toast.is_some() {
            self.status(canvas);
        }
    }
}

/// Whether Backspace leaves: in a text field it has nothing left to erase.
fn backs_out(open: &mut Open) -> bool {
    !open.dialog.has_draft() && open.dialog.editor().is_some_and(|editor| editor.text().is_empty())
}

/// All of a dialog's keys, each of which can be tapped.
fn draw_keys(canvas: &mut Canvas, area: Rect, open: &Open) {
    let look = canvas.look;
    if open.is_warned || open.is_waiting {
        let text = if open.is_warned { " Again discards your text" } else { " waiting…" };
        canvas.span(area, text.fg(look.theme.warning));
        return;
    }
    let (mut row, mut line) = (0, row_of(area, 0));
    for (nav, meaning) in open.dialog.hints(look) {
        let key = match nav {
            Nav::Pager => None,
            Nav::Back if open.is_typing => Some("Bksp".to_owned()),
            _ => plain_key(look, nav, open.is_typing),
        };
        let Some(key) = key else { continue };
        if width(&key) + width(meaning) + 3 > line.width && line.width < area.width {
            row += 1;
            line = row_of(area, row);
        }
        canvas.hints(&mut line, [(key, meaning.to_owned(), Some(Hit::Nav(nav)))]);
    }
}
