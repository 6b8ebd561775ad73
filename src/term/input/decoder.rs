//! Turns the bytes of the person's terminal, however reads cut them, into inputs.

use std::mem;
use std::time::Duration;

use crossterm::event::KeyCode;

use super::sequence::{self, Token};
use super::{ESC, Input, PASTE_END};

/// The wait on a lone Esc: too short to feel, yet longer than the gap within one write.
const ESCAPE_WAIT: Duration = Duration::from_millis(25);
/// The wait on bytes that could be a key but more likely start a report: a stray Esc stops an agent.
const DOUBT_WAIT: Duration = Duration::from_millis(200);
/// The wait inside what can only be a sequence; a link may stall this long.
const SEQUENCE_WAIT: Duration = Duration::from_secs(2);
/// The wait inside a paste. Giving up early would type the rest of it, Enters and all.
const PASTE_WAIT: Duration = Duration::from_secs(10);
/// How much of an unfinished sequence is kept; none that means anything to fleet is longer.
const MAX_SEQUENCE: usize = 256;
/// A longer paste is handed over in pieces of about this size.
const MAX_PASTE: usize = 64 << 20;

/// Reads legacy, modifyOtherKeys and kitty keys, the mouse, pastes, focus and replies.
#[derive(Debug, Default)]
pub struct Decoder {
    /// The start of a sequence or, in a paste, what may be the start of its end.
    pending: Vec<u8>,
    paste: Option<Vec<u8>>,
    /// Whether the last input was the mouse's, whose reports come in bursts.
    mousing: bool,
    /// Whether the terminal writes Esc as `CSI 27 u`, so that a lone one is probably no key.
    spells_escape: bool,
    /// The unfinished sequence that was just given up on, if any.
    abandoned: Vec<u8>,
}

impl Decoder {
    /// The inputs that `bytes` complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let mut buffer = mem::take(&mut self.pending);
        let abandoned = mem::take(&mut self.abandoned);
        if completes_report(&abandoned, bytes) {
            buffer = abandoned;
        }
        buffer.extend_from_slice(bytes);
        let mut inputs = Vec::new();
        let mut rest = &buffer[..];
        while let Some(len) = self.step(rest, &mut inputs) {
            rest = &rest[len..];
        }
        self.pending = rest.to_vec();
        if rest.len() > MAX_SEQUENCE {
            // Its two ends are enough to find where it stops.
            self.pending.drain(MAX_SEQUENCE - 1..rest.len() - 1);
        }
        inputs
    }

    /// How long to wait for more bytes before calling `flush`; `None` when nothing is unfinished.
    pub fn patience(&self) -> Option<Duration> {
        Some(match self.pending[..] {
            _ if self.paste.is_some() => PASTE_WAIT,
            [] => return None,
            [ESC] if self.mousing || self.spells_escape => DOUBT_WAIT,
            [ESC] | [ESC, ESC] => ESCAPE_WAIT,
            [ESC, _] | [ESC, ESC, _] => DOUBT_WAIT,
            _ => SEQUENCE_WAIT,
        })
    }

    /// Stops waiting: what is unfinished becomes the keys that it could be, or is dropped.
    pub fn flush(&mut self) -> Vec<Input> {
        let pending = mem::take(&mut self.pending);
        if let Some(mut paste) = self.paste.take() {
            paste.extend(pending);
            return vec![Input::Paste(paste)];
        }
        self.mousing = false;
        let escape = Input::Key(KeyCode::Esc.into());
        let (mut inputs, rest) = match &pending[..] {
            [ESC, ESC, ..] => (vec![escape.clone()], &pending[1..]),
            rest => (Vec::new(), rest),
        };
        match rest {
            [ESC] => inputs.push(escape),
            [ESC, _] => {
                if let Some((Token::Input(input), _)) = sequence::alt(rest) {
                    inputs.push(input);
                }
            }
            _ => {}
        }
        self.abandoned = rest.to_vec();
        inputs
    }

    /// Takes what it can off the front of `bytes`, and says how much that was.
    fn step(&mut self, bytes: &[u8], inputs: &mut Vec<Input>) -> Option<usize> {
        if let Some(paste) = &mut self.paste {
            if bytes.starts_with(PASTE_END) {
                inputs.extend(self.paste.take().map(Input::Paste));
                return Some(PASTE_END.len());
            }
            if PASTE_END.starts_with(bytes) {
                return None;
            }
            if paste.len() >= MAX_PASTE {
                inputs.push(Input::Paste(mem::take(paste)));
            }
            let text = &bytes[1..];
            // `contains` is several times faster than `position`, and most pastes hold no Esc.
            let escape = if text.contains(&ESC) { text.iter().position(|&byte| byte == ESC) } else { None };
            let len = 1 + escape.unwrap_or(text.len());
            paste.extend_from_slice(&bytes[..len]);
            return Some(len);
        }
        let (token, len) = sequence::next(bytes)?;
        self.spells_escape |= &bytes[..len] == b"\x1b[27u";
        match token {
            Token::PasteStart => self.paste = Some(Vec::new()),
            Token::Input(input @ Input::Reply(_)) => inputs.push(input),
            Token::Input(input) => {
                self.mousing = matches!(input, Input::Mouse(_));
                inputs.push(input);
            }
            Token::Unknown => {}
        }
        Some(len)
    }
}

/// Whether `late` is the rest of a report or a paste's start, of which `head` was given up on.
/// It would otherwise be typed into a pane.
fn completes_report(head: &[u8], late: &[u8]) -> bool {
    if head.is_empty() {
        return false;
    }
    let whole = [head, &late[..late.len().min(MAX_SEQUENCE)]].concat();
    matches!(
        sequence::next(&whole),
        Some((Token::PasteStart | Token::Input(Input::Mouse(_) | Input::Reply(_)), _))
    )
}
