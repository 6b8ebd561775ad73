//! Where a key or a paste goes: to the prefix, a dialog, a panel, copy mode, or the pane.

use crossterm::event::KeyCode;

use super::copy::KeyOutcome;
use super::panels::{Browser, LEFT, PANELS};
use super::prefs::{label, typed};
use super::prelude::*;
use super::{Intent, Ui, dialogs, welcome};
use crate::app::layout::RunPane;
use crate::domain::Span;
use crate::domain::windows::Window;
use crate::term::InputModes;
use crate::term::input::{Input, Key, encode_key, encode_paste};

/// The pause after the prefix at which the sheet of keys opens. Those who know their key never see it.
const SHEET_DELAY: Span = Span(Duration::from_millis(400));
/// For this long after a key in a dialog, an Esc is taken as a slip and is not sent to an agent.
const SPARE_ESCAPE: Span = Span::seconds(1);
/// The most that is pasted into one of fleet's own fields, which is what a message may hold.
const LONGEST_PASTE: usize = crate::domain::bus::Message::BODY_LIMIT;

/// How far into a chord the person is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Chord {
    #[default]
    Idle,
    /// The prefix was pressed, and the sheet opens at this time.
    Begun(Timestamp),
    Prompted,
    /// A repeating key works without the prefix until this time.
    Repeating(Timestamp),
}

impl Chord {
    pub fn is_prefixed(self) -> bool {
        matches!(self, Self::Begun(_) | Self::Prompted)
    }

    pub fn due(self) -> Option<Timestamp> {
        if let Self::Begun(at) = self { Some(at) } else { None }
    }
}

pub fn read_only() -> Refusal {
    refusal!("this client is read-only", "attach without --read-only to type or change anything")
}

impl Ui {
    pub(super) fn tick_chord(&mut self, world: &World) {
        if self.chord.due().is_some_and(|due| due <= world.now) {
            self.chord = Chord::Prompted;
        }
    }

    pub(super) fn route(&mut self, input: Input, world: &World) {
        if let (Some((typed, _)), Input::Key(_) | Input::Paste(_)) = (&mut self.held, &input) {
            return typed.push(input);
        }
        if self.stale {
            self.settle(world);
        }
        match input {
            Input::Key(key) if self.is_phone => self.phone_key(key, world),
            Input::Paste(_) | Input::Mouse(_) if self.is_phone && self.dialogs.is_empty() => {}
            Input::Key(key) => self.key(key, world),
            Input::Paste(bytes) => self.paste(&bytes, world),
            Input::Mouse(event) => self.mouse(event, world),
            Input::Focus(gained) => {
                self.is_watched = gained;
                self.dirty |= gained && self.view.seen != Some(world.timeline.seq());
                self.report_focus(world);
            }
            Input::Reply(_) => {}
        }
    }

    fn key(&mut self, key: Key, world: &World) {
        let (prefs, chord) = (world.prefs, std::mem::replace(&mut self.chord, Chord::Idle));
        // A letter of another alphabet stands for its key, unless it has a binding of its own.
        let is_bound = prefs.keys.prefix.find(key).is_some() || prefs.keys.run.find(key).is_some();
        let is_command = chord.is_prefixed() || key.in_latin() == prefs.prefix;
        let key = if is_command && !is_bound && key != prefs.prefix { key.in_latin() } else { key };
        self.last_key = world.now;
        self.end_flash();
        if self.toast.take().is_some() || chord.is_prefixed() {
            self.touch();
        }
        let repeats = matches!(chord, Chord::Repeating(until) if world.now < until)
            && prefs.keys.prefix.get(key).is_some_and(Action::repeats);
        if key == prefs.prefix && !chord.is_prefixed() {
            self.chord = Chord::Begun(SHEET_DELAY.after(world.now));
            self.touch();
        } else if key != prefs.prefix && (chord.is_prefixed() || repeats) {
            self.prefixed_key(key, world);
        } else if let Some(action) = prefs.keys.direct.get(key) {
            self.command(action, world);
        } else {
            self.plain_key(key, world);
        }
    }

    fn prefixed_key(&mut self, key: Key, world: &World) {
        let prefs = world.prefs;
        if let Some(line) = prefs.keys.run.find(key) {
            let own = line
                .strip_prefix("fleet ")
                .filter(|rest| !rest.contains(['$', '|', '&', ';', '<', '>', '`']));
            let call = own.and_then(|rest| dialogs::typed_call(rest, world)?.ok()).unwrap_or_else(|| {
                let command = ["sh", "-c", line].map(str::to_owned).to_vec();
                let over = self.focused_pane(world).map(|pane| pane.name.clone());
                Call::of(RunPane { command, transient: true, over, ..RunPane::default() }).followed()
            });
            return self.take(call.into(), None, world);
        }
        match prefs.keys.prefix.get(key) {
            Some(action) => {
                self.command(action, world);
                if action.repeats() {
                    self.chord = Chord::Repeating(prefs.repeat.after(world.now));
                }
            }
            None if prefs.keys.list.get(key) == Some(Nav::Back) => {}
            None => {
                let text = format!(
                    "{} {} does nothing; {} lists the keys",
                    label(prefs.prefix),
                    label(key),
                    prefs.chord(Action::Help)
                );
                self.say(text, false, world);
            }
        }
    }

    /// Runs an action from outside any dialog. Open dialogs close first, unless they hold a draft.
    pub(super) fn command(&mut self, action: Action, world: &World) {
        if !matches!(action, Action::Paste | Action::Redraw | Action::SendPrefix) {
            if self.dialogs.iter().any(|open| open.dialog.is_trying_theme()) {
                self.worn = None;
            }
            self.dialogs.retain(|open| open.dialog.has_draft());
        }
        self.take(Step::Do(action), None, world);
    }

    pub(super) fn plain_key(&mut self, key: Key, world: &World) {
        let keys = &world.prefs.keys;
        if self.browser.take_if(|browser| browser.is_casual && typed(key).is_some()).is_some() {
            self.touch();
        }
        if !self.dialogs.is_empty() || self.browser.is_some() {
            self.last_aside = world.now;
        }
        if let Some(open) = self.dialogs.last_mut() {
            let mut taken =
                !open.is_waiting && open.dialog.editor().is_some_and(|editor| editor.key(key, keys));
            if let Some(c) = typed(key).filter(|_| !taken) {
                let id = open.id;
                self.with_dialog(id, world, |open, look| {
                    let steps =
                        if open.is_waiting { Some(Vec::new()) } else { open.dialog.character(c, look) };
                    taken = steps.is_some();
                    steps.unwrap_or_default()
                });
            }
            self.touch();
            match keys.list.get(key).filter(|_| !taken) {
                Some(nav) => self.nav(nav, world),
                None => self.dialogs.iter_mut().for_each(|open| open.is_warned = false),
            }
        } else if let Some(browser) = &mut self.browser {
            let nav = if browser.type_key(key, world) { None } else { keys.list.get(key) };
            self.touch();
            if let Some(nav) = nav {
                self.nav(nav, world);
            }
        } else if let Some(pane) = self.focused_pane(world) {
            match self.copying.get_mut(&pane.id).map(|copy| copy.key(key, keys, &pane.terminal)) {
                Some(outcome) => self.conclude(pane.id, outcome, world),
                // It would interrupt the agent's turn.
                None if key.code == KeyCode::Esc
                    && pane.agent.is_some()
                    && world.now < SPARE_ESCAPE.after(self.last_aside) => {}
                None => self.type_into(pane.id, world, |modes| encode_key(key, modes)),
            }
        } else if let Some(number) = typed(key).and_then(|c| c.to_digit(10)) {
            self.begin((number as usize).wrapping_sub(1), world);
        } else if let Some(nav) = keys.list.get(key) {
            self.nav(nav, world);
        }
    }

    /// Gives an order to the dialog on top, or else the panel with the keys, or else the first-run screen.
    pub(super) fn nav(&mut self, nav: Nav, world: &World) {
        self.touch();
        if nav == Nav::Help && !self.is_phone {
            let look = self.look(world);
            if self.dialogs.last().is_none_or(|open| open.dialog.title(look) != dialogs::KEYS) {
                self.take(dialogs::help(), None, world);
            }
            return;
        }
        if let Some(id) = self.dialogs.last().map(|open| open.id) {
            return self.with_dialog(id, world, |open, look| {
                open.is_warned = nav == Nav::Back && open.dialog.has_draft() && !open.is_warned;
                if open.is_warned || (open.is_waiting && nav != Nav::Back) {
                    Vec::new()
                } else {
                    open.dialog.nav(nav, look)
                }
            });
        }
        let (look, page) =
            (Look::new(world, self.worn.as_deref(), &self.rung, &self.view), self.geometry.body.height / 2);
        match (&mut self.browser, nav) {
            (Some(browser), Nav::Back) => {
                if !browser.clear_filter() {
                    self.browser = None;
                }
            }
            (Some(browser), Nav::Next | Nav::Right | Nav::Previous | Nav::Left) => {
                let step = if matches!(nav, Nav::Next | Nav::Right) { 1 } else { PANELS.len() - 1 };
                let mut later = (1..=PANELS.len()).map(|steps| (browser.panel + steps * step) % PANELS.len());
                let panel = later.find(|panel| (PANELS[*panel].is_used)(world)).unwrap_or(0);
                self.browse(panel, world);
            }
            (Some(browser), _) => {
                if let Some(step) = browser.nav(nav, page, look) {
                    self.take(step, None, world);
                }
            }
            (None, Nav::Open) => self.begin(self.welcome.min(welcome::choices(world).len() - 1), world),
            (None, Nav::Back) => self.intents.push(Intent::Detach),
            (None, _) => {
                self.welcome =
                    moved(self.welcome, welcome::choices(world).len() - 1, 1, nav).unwrap_or(self.welcome)
            }
        }
    }

    /// Gives the keys to a panel.
    pub(super) fn browse(&mut self, panel: usize, world: &World) {
        let agent = self.focused_pane(world).and_then(|pane| pane.agent.as_ref());
        self.browser = Some(Browser::new(panel, agent.filter(|_| panel == 0).map(ToString::to_string)));
        if panel >= LEFT {
            self.view.tab = PANELS[panel].title.to_owned();
        }
        if PANELS[panel].action == Action::Map {
            self.take(super::map::survey(), None, world);
        }
        self.touch();
    }

    /// Takes a choice of the first-run screen.
    pub(super) fn begin(&mut self, choice: usize, world: &World) {
        if let Some(choice) = welcome::choices(world).into_iter().nth(choice) {
            self.take(choice.step, None, world);
        }
    }

    pub(super) fn paste(&mut self, bytes: &[u8], world: &World) {
        self.end_flash();
        let was_browsing = self.browser.take_if(|browser| browser.is_casual).is_some();
        if std::mem::replace(&mut self.chord, Chord::Idle).is_prefixed() || was_browsing {
            self.touch();
        }
        let text = || String::from_utf8_lossy(bytes);
        let pane = self.focused_pane(world);
        let copy = pane.and_then(|pane| {
            Some((pane, self.copying.get_mut(&pane.id).filter(|copy| copy.prompt.is_some())?))
        });
        match (self.dialogs.last_mut(), &mut self.browser, copy) {
            (None, None, None) => {
                let Some(pane) = pane else { return };
                if self.copying.remove(&pane.id).is_some() {
                    self.touch();
                }
                return self.type_into(pane.id, world, |modes| encode_paste(bytes, modes));
            }
            _ if bytes.len() > LONGEST_PASTE => {
                return self.say("That is too long to paste here", true, world);
            }
            (Some(open), ..) => {
                if let Some(editor) = open.dialog.editor() {
                    editor.insert(&text());
                }
            }
            (_, Some(browser), _) => browser.paste(&text()),
            (.., Some((pane, copy))) => copy.paste(&text(), &pane.terminal),
        }
        self.touch();
    }

    /// Sends the operator's input to a pane. This is the path of every ordinary key, and asks for no draw.
    pub(super) fn type_into(&mut self, pane: PaneId, world: &World, encode: impl Fn(InputModes) -> Vec<u8>) {
        let Some(pane) = world.panes.get(pane) else { return };
        if self.read_only {
            return self.say(
                format!("This client is read-only; {} detaches", world.prefs.chord(Action::Detach)),
                false,
                world,
            );
        }
        if pane.exit().is_some() {
            let [again, close] =
                [Action::RerunPane, Action::KillPane].map(|action| world.prefs.chord(action));
            return self.say(
                format!("{} has ended: {again} runs it again, {close} closes it", pane.name),
                false,
                world,
            );
        }
        // The person has gone on typing here, so a pane that opens later must not take the keys.
        self.expected = None;
        // An agent is never typed into blind: it may be showing a dialog.
        let is_plain = |pane: &Pane| pane.agent.is_none() && pane.condition().is_none();
        let window = self.synchronized_window(world).filter(|_| is_plain(pane));
        let others = window.into_iter().flat_map(Window::panes).filter_map(|other| world.panes.get(*other));
        for pane in std::iter::once(pane).chain(others.filter(|other| other.id != pane.id && is_plain(other)))
        {
            let bytes = encode(pane.terminal.modes());
            if !bytes.is_empty() {
                self.intents.push(Intent::Type { pane: pane.id, bytes });
            }
        }
    }

    /// The window shown, if keys go to all of its plain panes.
    pub(super) fn synchronized_window<'a>(&self, world: &World<'a>) -> Option<&'a Window> {
        let name = self.synchronized.as_ref()?;
        self.view.window(world.windows).filter(|window| window.name == *name)
    }

    /// Takes in the searches and copies that workers have finished.
    pub(super) fn catch_up_copying(&mut self, world: &World) {
        for pane in world.panes.iter() {
            while let Some((outcome, typed)) =
                self.copying.get_mut(&pane.id).and_then(|copy| copy.catch_up(&pane.terminal, world))
            {
                self.conclude(pane.id, outcome, world);
                for key in typed {
                    let Some(copy) = self.copying.get_mut(&pane.id) else { break };
                    let outcome = copy.key(key, &world.prefs.keys, &pane.terminal);
                    self.conclude(pane.id, outcome, world);
                }
            }
        }
    }

    /// Acts on what copy mode made of a key.
    pub(super) fn conclude(&mut self, pane: PaneId, outcome: KeyOutcome, world: &World) {
        self.touch();
        match outcome {
            KeyOutcome::Stay => return,
            KeyOutcome::Missed(text) => return self.say(format!("Not found: {text}"), false, world),
            KeyOutcome::Copy(text) => self.copy(text, world),
            KeyOutcome::Leave => {}
        }
        self.copying.remove(&pane);
    }

    /// No terminal says whether it took the text, so the notice promises only fleet's own buffer.
    pub(super) fn copy(&mut self, text: String, world: &World) {
        if !text.is_empty() {
            let count = counted(text.chars().count(), "character");
            self.say(format!("Copied {count}; {} pastes", world.prefs.chord(Action::Paste)), false, world);
            self.intents.push(Intent::Copy(text));
        }
    }
}
