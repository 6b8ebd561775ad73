//! The screen. It reads state and returns intents; it holds no rules.
//!
//! [`Ui::arrange`] and the input handlers are all that change state. Drawing changes none, so it can be
//! done again at any time: for a few rows after output, or off screen to find what a click hit.

mod bars;
mod copy;
mod dialogs;
mod draw;
mod git;
mod hints;
mod intent;
mod keys;
mod later;
mod layout;
mod look;
pub mod map;
mod markdown;
mod mouse;
mod panels;
mod perform;
pub mod phone;
mod prefs;
mod prelude;
mod tasks;
#[cfg(test)]
mod tests;
pub mod theme;
mod tile;
mod view;
mod welcome;
mod widgets;
mod world;

use std::collections::HashMap;

use self::copy::CopyMode;
use self::dialogs::{Needs, Open};
use self::intent::ReadOnly;
use self::keys::Chord;
use self::layout::Geometry;
use self::mouse::Pointer;
use self::panels::Browser;
use self::prelude::*;
use crate::domain::Span;
use crate::domain::attention::NeedKind;
use crate::domain::windows::Layout;
use crate::term::input::{Input, encode_focus};

pub use self::intent::{Intent, Tag};
pub use self::later::Workers;
pub use self::prefs::{Prefs, remember};
pub use self::view::View;
pub use self::widgets::{width, wrap};
pub use self::world::World;

/// How long a notice stays, and one of a failure, which has more to read.
const NOTICE: Span = Span::seconds(3);
const FAILURE: Span = Span::seconds(8);
/// The longest that keys are kept back for a pane that is being opened.
const HOLD: Span = Span::seconds(5);
/// How long after a key the person is taken to have stopped typing.
const PAUSE: Span = Span::seconds(1);

/// A line that shows for a moment.
struct Toast {
    text: String,
    is_failure: bool,
    until: Timestamp,
}

/// One client's screen.
#[derive(Default)]
pub struct Ui {
    view: View,
    hud: bool,
    read_only: bool,
    /// It shows one need and no pane.
    is_phone: bool,
    /// The pane whose screen a dialog shows.
    peeked: Option<PaneId>,
    /// How many of its calls have yet to be answered.
    calls_out: usize,
    size: Size,
    geometry: Geometry,
    /// The panes of the window shown, among which the focus stays when its pane closes.
    neighbours: Vec<PaneId>,
    dirty: bool,
    /// The state changed since `geometry` and the dialog on top last caught up with it.
    stale: bool,
    /// Nothing has been drawn yet.
    fresh: bool,
    intents: Vec<Intent>,

    chord: Chord,
    pointer: Pointer,
    dialogs: Vec<Open>,
    dialogs_opened: u32,
    browser: Option<Browser>,
    /// What the Git panel showed when the screen was last arranged.
    git_shown: Option<git::Shown>,
    copying: HashMap<PaneId, CopyMode>,
    /// The pane that shows a transcript, and whether its copy mode has begun.
    reading: Option<(String, bool)>,
    /// When a key last went to a dialog or a panel.
    last_aside: Timestamp,
    /// The choice under the cursor while there is no pane.
    welcome: usize,
    toast: Option<Toast>,
    /// The window in all of whose plain panes the person types at once.
    synchronized: Option<String>,
    rung: Vec<PaneId>,
    /// A theme that is being tried, or that was chosen and is not in the config yet.
    worn: Option<Box<Theme>>,
    /// What was typed since a new pane was asked for, which is meant for that pane; and when to give up.
    held: Option<(Vec<Input>, Timestamp)>,
    /// A pane or agent that takes the focus once it has a pane.
    expected: Option<String>,
    /// A document that waits to be shown, and when the person last pressed a key.
    offered: Option<String>,
    last_key: Timestamp,
    /// Whether the person's terminal has the focus, and the pane that was last told that it has.
    is_watched: bool,
    told_focus: Option<PaneId>,
    /// When the person's latest absence began.
    left_at: Option<Timestamp>,
}

impl Ui {
    pub fn new(view: View, hud: bool, read_only: bool) -> Self {
        Self {
            view,
            hud,
            read_only,
            size: Size { cols: 80, rows: 24 },
            dirty: true,
            stale: true,
            fresh: true,
            is_watched: true,
            ..Self::default()
        }
    }

    pub fn view(&self) -> View {
        self.view.clone()
    }

    /// Catches up with the world and the clock, and lays the screen out. It comes before each full draw.
    pub fn arrange(&mut self, size: Size, world: &World) -> Vec<Intent> {
        self.size = size.clamped();
        self.toast.take_if(|toast| toast.until <= world.now);
        if self.held.take_if(|(_, until)| *until <= world.now).is_some_and(|(typed, _)| !typed.is_empty()) {
            self.say("The pane has not opened, so what you typed for it was dropped", true, world);
        }
        if self.is_phone {
            self.arrange_phone(world);
            (self.fresh, self.dirty) = (false, false);
            return std::mem::take(&mut self.intents);
        }
        self.tick_chord(world);
        self.tick_pointer(world);
        self.welcome_back(world);
        let resume = world.needs.iter().find(|need| need.kind == NeedKind::Resume);
        if let Some(need) = resume.filter(|_| self.fresh && !self.read_only) {
            self.take(Step::open(Needs::at(Some(&need.id))), None, world);
        }
        if let Some(path) = self.offered.take_if(|_| PAUSE.after(self.last_key) <= world.now) {
            self.take(dialogs::document(&path, 0), None, world);
        }
        self.catch_up_copying(world);
        self.settle(world);
        self.keep_git_fresh(world);
        (self.fresh, self.dirty) = (false, false);
        std::mem::take(&mut self.intents)
    }

    /// The room that each visible pane has.
    pub fn shown(&self) -> impl Iterator<Item = (PaneId, Size)> {
        self.geometry.tiles.iter().map(|tile| (tile.pane, self.would_show(tile.pane).unwrap_or(tile.size())))
    }

    /// The room that a hidden tab of this window would have.
    pub fn would_show(&self, pane: PaneId) -> Option<Size> {
        self.geometry.hidden.get(&pane).copied()
    }

    pub fn focused(&self) -> Option<PaneId> {
        self.view.focused()
    }

    pub fn focus(&mut self, pane: PaneId) {
        self.view.focus(pane);
        self.browser = None;
        self.touch();
    }

    /// Marks a pane that rang its bell, until it has the focus. Says whether that changes the screen.
    pub fn ring(&mut self, pane: PaneId) -> bool {
        let is_news = self.view.focused() != Some(pane) && !self.rung.contains(&pane);
        if is_news {
            self.rung.push(pane);
        }
        is_news
    }

    pub fn set_layout(&mut self, layout: Layout) {
        self.view.set_layout(layout);
        self.touch();
    }

    /// Shows a document, once the person has paused: it must not take keys that were meant for a pane.
    pub fn open_document(&mut self, path: &str) {
        self.offered = (!self.is_phone).then(|| path.to_owned());
        self.touch();
    }

    /// Shows what happened since the person `left`, if anything did.
    pub fn sum_up(&mut self, left: Timestamp, world: &World) -> Vec<Intent> {
        self.left_at = Some(left);
        if let Some(step) = dialogs::away(left, world) {
            self.take(step, None, world);
        }
        Vec::new()
    }

    pub fn handle(&mut self, input: Input, world: &World) -> Vec<Intent> {
        self.route(input, world);
        std::mem::take(&mut self.intents)
    }

    /// Whether a full draw is due. It is not after a key that only went to a pane.
    pub fn take_dirty(&mut self) -> bool {
        std::mem::take(&mut self.dirty)
    }

    pub fn on_result(&mut self, tag: Tag, result: Result<Value>, world: &World) -> Vec<Intent> {
        self.calls_out = self.calls_out.saturating_sub(1);
        self.deliver(tag, result, world);
        std::mem::take(&mut self.intents)
    }

    /// When the screen next changes by the clock alone.
    pub fn next_tick(&self, world: &World) -> Option<Timestamp> {
        let look = self.look(world);
        let mut aged = Vec::new();
        for (panel, list) in self.panel_area(0).into_iter().flat_map(|area| panels::lists(0, area, 0, world))
        {
            aged.extend(panels::ages(panel, list, self.browser.as_ref(), look));
        }
        let pause = self.offered.as_ref().map(|_| PAUSE.after(self.last_key));
        let timers = [
            self.dialogs.last().and_then(|open| open.dialog.next_tick(look)),
            pause,
            self.toast.as_ref().map(|toast| toast.until),
            self.held.as_ref().map(|held| held.1),
            self.chord.due(),
            self.pointer.due(),
        ];
        aged.into_iter().map(|since| world.age_changes(since)).chain(timers.into_iter().flatten()).min()
    }

    fn look<'a>(&'a self, world: &'a World) -> Look<'a> {
        Look::new(world, self.worn.as_deref(), &self.rung, &self.view)
    }

    fn touch(&mut self) {
        (self.dirty, self.stale) = (true, true);
    }

    fn say(&mut self, text: impl Into<String>, is_failure: bool, world: &World) {
        let until = if is_failure { FAILURE } else { NOTICE }.after(world.now);
        self.toast = Some(Toast { text: text.into(), is_failure, until });
        self.touch();
    }

    /// Offers a summary to a person who comes back to a client that stayed attached, where they may be typing.
    fn welcome_back(&mut self, world: &World) {
        let seen = if self.is_watched { self.view.seen.replace(world.timeline.seq()) } else { None };
        let Some(left) = seen.and_then(|seen| dialogs::unseen_since(world, seen)) else { return };
        self.left_at = Some(left);
        if !self.fresh {
            let key = world.prefs.chord(Action::Recap);
            self.take(Step::Say(format!("{key} shows what happened while you were away")), None, world);
        }
    }

    /// Brings all that is derived up to date.
    fn settle(&mut self, world: &World) {
        if let Some(pane) = self.expected.as_ref().and_then(|name| world.panes.named(name)) {
            self.expected = None;
            self.focus(pane.id);
        }
        self.view.reconcile(world.windows, &self.neighbours);
        self.view.prefer(world.prefs.layout);
        // Once the config names the chosen theme, later edits to the config must show.
        let configured = world.prefs.theme_for(world.host_colors);
        if self.worn.as_ref().is_some_and(|worn| worn.name == configured.name) {
            self.worn = None;
        }
        self.neighbours =
            self.view.window(world.windows).map(|window| window.panes().to_vec()).unwrap_or_default();
        self.geometry = match self.is_phone {
            true => phone::geometry(self.size),
            false => Geometry::new(self.size, &self.view, self.hud, world),
        };
        self.rung.retain(|pane| self.view.focused() != Some(*pane) && world.panes.get(*pane).is_some());
        self.copying.retain(|pane, _| world.panes.get(*pane).is_some());
        self.follow_reading(world);
        for tile in &self.geometry.tiles {
            if let (Some(copy), Some(pane)) = (self.copying.get_mut(&tile.pane), world.panes.get(tile.pane)) {
                copy.fit(&pane.terminal, tile.inner.height);
            }
        }
        // A dialog may close as it catches up, and the one below must then do so too.
        let mut refreshed = None;
        while let Some(id) = self.dialogs.last().map(|open| open.id).filter(|id| Some(*id) != refreshed) {
            let (body, is_whole) = (self.geometry.body, self.is_phone);
            self.with_dialog(id, world, |open, look| {
                if is_whole { open.fit(look, body) } else { open.refresh(look, body) }
            });
            refreshed = Some(id);
        }
        if !self.is_phone {
            self.peeked = self.dialogs.last().and_then(|open| open.dialog.peeks());
        }
        self.report_focus(world);
        self.stale = false;
    }

    /// A pane of text alone is in copy mode from its start, and closes when that is left.
    fn follow_reading(&mut self, world: &World) {
        let Some((name, has_begun)) = self.reading.take() else { return };
        let Some(pane) = world.panes.named(&name) else { return };
        if self.copying.contains_key(&pane.id) || (!has_begun && self.copy_mode(pane).is_some()) {
            self.reading = Some((name, true));
        } else {
            self.take(crate::app::layout::ClosePane { name }.into(), None, world);
        }
    }

    /// Tells the panes that asked when they gain or lose the keys.
    fn report_focus(&mut self, world: &World) {
        let focused = self.view.focused().filter(|_| self.is_watched && !self.read_only && !self.is_phone);
        let before = std::mem::replace(&mut self.told_focus, focused);
        for (pane, gained) in [(before, false), (focused, true)].into_iter().filter(|_| before != focused) {
            let Some(pane) = pane.and_then(|pane| world.panes.get(pane)) else { continue };
            let bytes = encode_focus(gained, pane.terminal.modes());
            if !bytes.is_empty() {
                self.intents.push(Intent::Report { pane: pane.id, bytes });
            }
        }
    }

    /// Lets a dialog act, and takes the steps that it asks for.
    fn with_dialog(&mut self, id: u32, world: &World, act: impl FnOnce(&mut Open, Look) -> Vec<Step>) {
        let look = Look::new(world, self.worn.as_deref(), &self.rung, &self.view);
        let steps = self.dialogs.iter_mut().find(|open| open.id == id).map(|open| act(open, look));
        for step in steps.unwrap_or_default() {
            self.take(step, Some(id), world);
        }
        self.touch();
    }

    fn take(&mut self, step: Step, from: Option<u32>, world: &World) {
        self.touch();
        let step = if self.is_phone { self.on_phone(step) } else { step };
        match step {
            Step::Do(action) => self.perform(action, world),
            Step::Open(dialog) => {
                self.dialogs_opened = self.dialogs_opened.wrapping_add(1);
                self.dialogs.push(Open::new(self.dialogs_opened, dialog));
            }
            Step::Close => self.dialogs.retain(|open| Some(open.id) != from),
            Step::Focus(pane) => {
                self.dialogs.retain(|open| open.dialog.has_draft());
                self.focus(pane);
            }
            Step::Call(call) => self.call(call, from, world),
            Step::Paste(text) => self.paste(text.as_bytes(), world),
            Step::Say(text) => self.say(text, false, world),
            Step::Wear(theme) => self.worn = theme,
            Step::Send(intent) => self.intents.push(intent),
        }
    }

    fn call(&mut self, call: Call, from: Option<u32>, world: &World) {
        let tag = Tag {
            dialog: from.filter(|_| call.is_awaited),
            follow: call.follow,
            shown: call.is_shown.then_some(call.verb),
        };
        match call.effect {
            ReadOnly::Notes if self.read_only => return,
            ReadOnly::Changes if self.read_only => return self.deliver(tag, Err(keys::read_only()), world),
            _ => {}
        }
        if let Some(open) = self.dialogs.iter_mut().find(|open| Some(open.id) == tag.dialog) {
            open.is_waiting = true;
        }
        if call.follow && tag.dialog.is_none() && !self.is_phone {
            self.held = Some((Vec::new(), HOLD.after(world.now)));
        }
        self.calls_out += 1;
        self.intents.push(Intent::Call { verb: call.verb, args: call.args, tag });
    }

    fn deliver(&mut self, tag: Tag, result: Result<Value>, world: &World) {
        self.touch();
        if let (true, Ok(value)) = (tag.follow, &result) {
            self.expected =
                ["name", "prefix"].into_iter().find_map(|key| value[key].as_str()).map(str::to_owned);
            if value["is_text"] == true {
                self.reading = self.expected.clone().map(|name| (name, false));
            }
        }
        match (tag.dialog.filter(|id| self.dialogs.iter().any(|open| open.id == *id)), result) {
            (Some(id), result) => self.with_dialog(id, world, |open, look| {
                open.is_waiting = false;
                open.dialog.answered(result, look)
            }),
            (None, Err(why)) => {
                // Keys that were meant for a pane that never opened must not reach another.
                if tag.follow {
                    self.held = None;
                }
                self.say(format!("{why}; {}", why.hint), true, world);
            }
            (None, Ok(value)) => {
                if let Some(verb) = tag.shown.and_then(|verb| crate::app::find(verb).ok()) {
                    self.take(dialogs::show_result(verb, &value), None, world);
                }
            }
        }
        if let Some((typed, _)) = self.held.take_if(|_| tag.follow) {
            self.settle(world);
            // An agent CLI may open with a dialog, which a stray Enter would answer.
            if self.expected.is_none() && self.focused_pane(world).is_some_and(|pane| pane.agent.is_none()) {
                for input in typed {
                    self.route(input, world);
                }
            }
        }
    }
}
