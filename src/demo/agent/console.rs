//! The agent's terminal: keys, the input box, the dialog, and every wait, since Esc may end any of them.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyModifiers};
use serde_json::Value;
use signal_hook::consts::SIGWINCH;
use signal_hook::iterator::Signals;

use super::hooks::Reply;
use super::page::{self, Foot, Page, Voice};
use crate::term::input::{Decoder, Input, Key};

/// Asks for bracketed paste and kitty keys; and gives them back.
const ENTER: &str = "\x1b[?2004h\x1b[>1u";
const LEAVE: &str = "\x1b[<u\x1b[?2004l\x1b]7501;state=clear\x1b\\\r\n";

pub enum Event {
    Typed(Vec<u8>),
    Resized,
    HungUp,
    /// From the MCP server or a hook, to the request with this id.
    Answer(u64, Value),
}

/// What ends a turn early.
pub enum Break {
    Interrupted,
    Failed(String),
    Exit(i32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Idle,
    Working,
    Blocked,
    /// Idle, after a turn that ended in an error.
    Failed,
}

pub struct Console {
    sender: Sender<Event>,
    events: Receiver<Event>,
    decoder: Decoder,
    inputs: VecDeque<Input>,
    page: Page,
    foot: Foot,
    /// Prompts that were sent and have not had their turn.
    queued: VecDeque<String>,
    /// The answer given at the dialog.
    allowed: Option<bool>,
    /// Its last report of its state, which a redraw repeats.
    status: String,
}

impl Console {
    pub fn open(for_a_person: bool) -> io::Result<Self> {
        let (sender, events) = mpsc::channel();
        let (keys, sizes, mut signals) = (sender.clone(), sender.clone(), Signals::new([SIGWINCH])?);
        crossterm::terminal::enable_raw_mode()?;
        page::emit(ENTER);
        thread::spawn(move || signals.forever().try_for_each(|_| sizes.send(Event::Resized)));
        thread::spawn(move || {
            let mut buffer = [0; 16384];
            while let Ok(read @ 1..) = io::stdin().read(&mut buffer) {
                let _ = keys.send(Event::Typed(buffer[..read].to_vec()));
            }
            keys.send(Event::HungUp)
        });
        let (decoder, inputs, foot, queued) = Default::default();
        Ok(Self {
            sender,
            events,
            decoder,
            inputs,
            page: Page::new(for_a_person),
            foot,
            queued,
            allowed: None,
            status: String::new(),
        })
    }

    pub fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    pub fn print(&mut self, voice: Voice, text: &str) {
        self.page.print(voice, text, &self.foot);
    }

    pub fn tip(&mut self, text: String) {
        self.foot.tip = Some(text);
        self.page.draw(&self.foot);
    }

    pub fn offer(&mut self, prompt: String) {
        self.foot.offer = Some(prompt);
        self.page.draw(&self.foot);
    }

    /// Takes back the tip and the offer.
    pub fn move_on(&mut self) {
        (self.foot.tip, self.foot.offer) = (None, None);
    }

    pub fn set_state(&mut self, state: State) {
        let (report, label) = match state {
            // Like Claude Code, it is not idle between a turn and the prompt that was queued during it.
            State::Idle if !self.queued.is_empty() => return,
            State::Idle => ("idle", ""),
            State::Working => ("working", "working, Esc stops"),
            State::Blocked => ("blocked:kind=permission", "waiting for you"),
            State::Failed => ("error", ""),
        };
        self.foot.label = label;
        self.status = format!("\x1b]7501;state={report}:app=scripted\x1b\\");
        self.redraw();
    }

    fn redraw(&mut self) {
        self.page.draw(&self.foot);
        page::emit(&self.status);
    }

    /// Waits for the next prompt.
    pub fn prompt(&mut self) -> Result<String, Break> {
        loop {
            if let Some(prompt) = self.queued.pop_front() {
                // An aside from the person leaves the tour where it was.
                if self.foot.offer.as_ref().is_none_or(|offer| *offer == prompt) {
                    self.move_on();
                }
                return Ok(prompt);
            }
            if let Err(exit @ Break::Exit(_)) = self.next(None) {
                return Err(exit);
            }
        }
    }

    pub fn work(&mut self, time: Duration) -> Result<(), Break> {
        let deadline = Instant::now() + time;
        loop {
            self.next(Some(deadline))?;
            if Instant::now() >= deadline {
                return Ok(());
            }
        }
    }

    /// Waits for the answer to a request.
    pub fn answer(&mut self, id: u64) -> Result<Value, Break> {
        loop {
            if let Some((_, answer)) = self.next(None)?.filter(|(to, _)| *to == id) {
                return Ok(answer);
            }
        }
    }

    pub fn open_dialog(&mut self, request: String) {
        (self.foot.dialog, self.allowed) = (Some(request), None);
        self.set_state(State::Blocked);
    }

    /// Closes the dialog once a key or the hook with this id has decided.
    pub fn verdict(&mut self, id: u64) -> Result<Result<(), String>, Break> {
        let verdict = loop {
            let hooked = match self.next(None) {
                Ok(answer) => {
                    answer.filter(|(to, _)| *to == id).and_then(|(_, reply)| Reply(reply).decision())
                }
                Err(stop) => break Err(stop),
            };
            let typed = self.allowed.map(|allowed| if allowed { Ok(()) } else { Err(String::new()) });
            if let Some(verdict) = typed.or(hooked) {
                break Ok(verdict);
            }
        };
        (self.foot.dialog, self.foot.tip) = (None, None);
        self.set_state(State::Working);
        verdict
    }

    /// Handles one input or event, and returns it if it is an answer.
    fn next(&mut self, deadline: Option<Instant>) -> Result<Option<(u64, Value)>, Break> {
        if let Some(input) = self.inputs.pop_front() {
            let outcome = self.take(input);
            if self.inputs.is_empty() {
                self.page.draw(&self.foot);
            }
            return outcome.map(|()| None);
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let event = match self.decoder.patience().or(left) {
            Some(time) => self.events.recv_timeout(time).ok(),
            None => self.events.recv().ok(),
        };
        match event {
            Some(Event::Typed(bytes)) => self.inputs.extend(self.decoder.feed(&bytes)),
            Some(Event::Resized) => self.redraw(),
            Some(Event::HungUp) => return Err(Break::Exit(1)),
            Some(Event::Answer(id, answer)) => return Ok(Some((id, answer))),
            None => self.inputs.extend(self.decoder.flush()),
        }
        Ok(None)
    }

    fn take(&mut self, input: Input) -> Result<(), Break> {
        use KeyCode::{Backspace, Char, Enter, Esc};
        const PLAIN: KeyModifiers = KeyModifiers::NONE;
        const CONTROL: KeyModifiers = KeyModifiers::CONTROL;
        let key = match input {
            Input::Key(Key { code, mods, .. }) => Some((code, mods)),
            _ => None,
        };
        let draft = &mut self.foot.draft;
        match (key, self.foot.dialog.is_some()) {
            (Some((Esc, _)), _) => return Err(Break::Interrupted),
            (Some((Char('y') | Enter, PLAIN)), true) => self.allowed = Some(true),
            (Some((Char('n'), PLAIN)), true) => self.allowed = Some(false),
            (_, true) => self.print(Voice::Trouble, "stray input at the dialog"),
            (Some((Char('c'), CONTROL)), _) if draft.is_empty() => return Err(Break::Interrupted),
            (Some((Char('d'), CONTROL)), _) if draft.is_empty() => return Err(Break::Exit(0)),
            (Some((Char('c' | 'u'), CONTROL)), _) => draft.clear(),
            (Some((Enter, PLAIN)), _) if draft == "/exit" => return Err(Break::Exit(0)),
            (Some((Enter, PLAIN)), _) if draft.is_empty() => {
                self.queued.extend(self.foot.offer.clone().filter(|_| self.queued.is_empty()));
            }
            (Some((Enter, PLAIN)), _) => self.queued.push_back(std::mem::take(draft)),
            (Some((Enter, _) | (Char('j'), CONTROL)), _) => draft.push('\n'),
            (Some((Backspace, _)), _) => drop(draft.pop()),
            (Some((Char(typed), PLAIN | KeyModifiers::SHIFT)), _) => draft.push(typed),
            _ => {
                if let Input::Paste(bytes) = input {
                    *draft += &String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
                }
            }
        }
        Ok(())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        page::emit(LEAVE);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}
