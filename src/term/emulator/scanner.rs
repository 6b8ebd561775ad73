//! Cuts a pane's output into text, controls and whole escape sequences, wherever the reads split it.

use serde::{Deserialize, Serialize};

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
const DEL: u8 = 0x7f;

/// The longest control sequence that is obeyed. Real ones stay under a hundred bytes.
const MAX_SEQUENCE: usize = 256;
/// The longest OSC or DCS string that is obeyed. Clipboard writes are the only large ones.
const MAX_STRING: usize = 4 << 20;
/// The longest unfinished string that a snapshot keeps. In JSON it takes four times the room, at every save.
const MAX_SAVED: usize = 64 << 10;

/// One piece of output.
#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// Text without ASCII controls.
    Text(&'a str),
    Control(u8),
    /// What follows ESC, up to and including the final byte.
    Escape(&'a [u8]),
    Csi(Csi<'a>),
    /// An OSC string, and the terminator that an answer should end with.
    Osc(&'a [u8], &'static str),
    Dcs(&'a [u8]),
}

/// A control sequence: `ESC [`, a private marker, parameters, an intermediate and the action.
#[derive(Debug, PartialEq)]
pub struct Csi<'a> {
    pub marker: Option<u8>,
    pub params: &'a [u8],
    pub intermediate: Option<u8>,
    pub action: u8,
}

impl<'a> Csi<'a> {
    fn parse(mut params: &'a [u8], action: u8) -> Option<Self> {
        let (mut marker, mut intermediate) = (None, None);
        if let [first @ b'<'..=b'?', rest @ ..] = params {
            (marker, params) = (Some(*first), rest);
        }
        if let [rest @ .., last @ b' '..=b'/'] = params {
            (intermediate, params) = (Some(*last), rest);
        }
        let valid = params.iter().all(|byte| (b'0'..=b';').contains(byte));
        valid.then_some(Self { marker, params, intermediate, action })
    }

    /// Every parameter, with 0 for one that is left out. There is always at least one.
    pub fn numbers(&self) -> impl Iterator<Item = u16> + use<'a> {
        self.params.split(|&byte| byte == b';').map(number)
    }

    pub fn number(&self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or(0)
    }

    /// A parameter for which 0 and nothing both mean 1.
    pub fn count(&self, index: usize) -> u16 {
        self.number(index).max(1)
    }
}

/// The number that `digits` start with, capped to fit.
pub fn number(digits: &[u8]) -> u16 {
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |sum: u16, digit| sum.saturating_mul(10).saturating_add(u16::from(digit - b'0')))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    #[default]
    Text,
    Escape,
    Csi,
    Osc,
    Dcs,
    /// APC, PM or SOS, none of which mean anything here.
    OtherString,
}

/// Remembers the character or sequence that the last read ended in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scanner {
    state: State,
    held: Vec<u8>,
}

impl Scanner {
    pub fn scan(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Token)) {
        while !bytes.is_empty() {
            let used = match self.state {
                State::Text if self.held.is_empty() && matches!(bytes, [ESC, b'[', ..]) => {
                    self.state = State::Csi;
                    2 + self.csi(&bytes[2..], &mut emit)
                }
                State::Text if self.held.is_empty() => self.text(bytes, &mut emit),
                State::Text => self.finish_character(bytes[0], &mut emit),
                State::Escape => self.escape(bytes[0], &mut emit),
                State::Csi => self.csi(bytes, &mut emit),
                State::Osc | State::Dcs | State::OtherString => self.string(bytes, &mut emit),
            };
            bytes = &bytes[used..];
        }
    }

    /// A copy for a snapshot. The start of a long string gives way to one that means nothing, so its end is ignored.
    pub fn to_save(&self) -> Self {
        let held = if self.held.len() > MAX_SAVED { b"?" } else { &self.held[..] };
        Self { state: self.state, held: held.to_vec() }
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.held.clear();
    }

    /// Keeps one byte more than `limit`, which is how an overlong sequence is known at its end.
    fn hold(&mut self, bytes: &[u8], limit: usize) {
        let room = (limit + 1).saturating_sub(self.held.len());
        self.held.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    /// Controls take effect even in the middle of a sequence.
    fn control(&mut self, byte: u8, emit: &mut impl FnMut(Token)) {
        match byte {
            ESC => self.enter(State::Escape),
            CAN | SUB => self.enter(State::Text),
            DEL.. => {}
            _ => emit(Token::Control(byte)),
        }
    }

    fn text(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token)) -> usize {
        let end = bytes.iter().position(u8::is_ascii_control).unwrap_or(bytes.len());
        let mut rest = &bytes[..end];
        // Nearly all text is valid, and this is much quicker than the loop below.
        if let Ok(text) = str::from_utf8(rest) {
            rest = &[];
            if !text.is_empty() {
                emit(Token::Text(text));
            }
        }
        while !rest.is_empty()
            && let Some(chunk) = rest.utf8_chunks().next()
        {
            let (valid, invalid) = (chunk.valid(), chunk.invalid());
            rest = &rest[valid.len() + invalid.len()..];
            if !valid.is_empty() {
                emit(Token::Text(valid));
            }
            if rest.is_empty() && end == bytes.len() && is_unfinished(invalid) {
                self.held.extend_from_slice(invalid);
            } else if !invalid.is_empty() {
                emit(Token::Text("\u{fffd}"));
            }
        }
        match bytes.get(end) {
            // `scan` has a quick way with most sequences.
            Some(&byte) if byte != ESC || end == 0 => self.control(byte, emit),
            _ => return end,
        }
        end + 1
    }

    fn finish_character(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> usize {
        self.held.push(byte);
        if is_unfinished(&self.held) {
            return 1;
        }
        let character = str::from_utf8(&self.held).ok();
        emit(Token::Text(character.unwrap_or("\u{fffd}")));
        // A byte that does not continue the character starts something of its own.
        let used = usize::from(character.is_some());
        self.held.clear();
        used
    }

    fn escape(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> usize {
        match (byte, self.held.is_empty()) {
            (b'[', true) => self.enter(State::Csi),
            (b']', true) => self.enter(State::Osc),
            (b'P', true) => self.enter(State::Dcs),
            (b'X' | b'^' | b'_', true) => self.enter(State::OtherString),
            (b' '..=b'/', _) => self.hold(&[byte], MAX_SEQUENCE),
            (b'0'..=b'~', _) => {
                self.held.push(byte);
                emit(Token::Escape(&self.held));
                self.enter(State::Text);
            }
            _ => self.control(byte, emit),
        }
        1
    }

    fn csi(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token)) -> usize {
        let end = bytes.iter().position(|byte| !(b' '..=b'?').contains(byte)).unwrap_or(bytes.len());
        let is_whole = self.held.is_empty() && matches!(bytes.get(end), Some(b'@'..=b'~'));
        if !is_whole {
            self.hold(&bytes[..end], MAX_SEQUENCE);
        }
        match bytes.get(end) {
            None => return end,
            Some(&action @ b'@'..=b'~') => {
                let params = if is_whole { &bytes[..end] } else { &self.held };
                if let Some(csi) = Csi::parse(params, action).filter(|_| params.len() <= MAX_SEQUENCE) {
                    emit(Token::Csi(csi));
                }
                self.enter(State::Text);
            }
            Some(&byte) => self.control(byte, emit),
        }
        end + 1
    }

    fn string(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token)) -> usize {
        let state = self.state;
        let ends = |&byte: &u8| matches!(byte, ESC | CAN | SUB) || (byte == BEL && state == State::Osc);
        let end = bytes.iter().position(ends).unwrap_or(bytes.len());
        if state != State::OtherString {
            self.hold(&bytes[..end], MAX_STRING);
        }
        let Some(&last) = bytes.get(end) else { return end };
        match (state, last) {
            _ if self.held.len() > MAX_STRING => {}
            (State::Osc, BEL) => emit(Token::Osc(&self.held, "\x07")),
            (State::Osc, ESC) => emit(Token::Osc(&self.held, "\x1b\\")),
            (State::Dcs, ESC) => emit(Token::Dcs(&self.held)),
            _ => {}
        }
        // The backslash of a string terminator then reads as an escape that does nothing.
        self.enter(if last == ESC { State::Escape } else { State::Text });
        self.held.shrink_to(MAX_SEQUENCE);
        end + 1
    }
}

/// Whether more bytes could still make this a character.
fn is_unfinished(bytes: &[u8]) -> bool {
    !bytes.is_empty() && str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none())
}
