//! Reads one key, report or reply off the front of a terminal's bytes.

use crossterm::event::{KeyCode, KeyModifiers};

use super::{ESC, Input, Key, Reply, keyboard, mouse};
use crate::term::Rgb;

/// What a whole sequence turned out to be.
pub enum Token {
    Input(Input),
    PasteStart,
    /// A reply to a question that fleet did not ask, or noise.
    Unknown,
}

impl From<Option<Key>> for Token {
    fn from(key: Option<Key>) -> Self {
        key.map_or(Self::Unknown, |key| Self::Input(Input::Key(key)))
    }
}

/// The first token of `bytes` and its length, or `None` if more bytes are needed to tell.
pub fn next(bytes: &[u8]) -> Option<(Token, usize)> {
    let escape = || Some((Some(Key::from(KeyCode::Esc)).into(), 1));
    match bytes {
        [] | [ESC] | [ESC, ESC | b']' | b'P' | b'_'] => None,
        [ESC, b'[', ..] => csi(bytes),
        [ESC, b'O', ..] => ss3(bytes),
        [ESC, b']', b'0'..=b'9', ..] | [ESC, b'P', b'0'..=b'9' | b'>' | b'!', ..] | [ESC, b'_', b'G', ..] => {
            string(bytes)
        }
        // Some terminals write Alt+Up as Esc, then Up. Before anything else the Esc is a key itself.
        [ESC, ESC, b'[' | b'O', ..] => match next(&bytes[1..])? {
            (Token::Input(Input::Key(key)), len) if len > 2 && bytes[len] != b'u' => {
                Some((Some(key.with_alt()).into(), len + 1))
            }
            _ => escape(),
        },
        [ESC, ESC, ..] => escape(),
        [ESC, ..] => alt(bytes),
        _ => plain(bytes).map(|(key, len)| (key.into(), len)),
    }
}

/// Reads an Esc and the character after it as that character with Alt.
pub fn alt(bytes: &[u8]) -> Option<(Token, usize)> {
    plain(&bytes[1..]).map(|(key, len)| (key.map(Key::with_alt).into(), len + 1))
}

fn plain(bytes: &[u8]) -> Option<(Option<Key>, usize)> {
    let control = |c: u8| Key::new(KeyCode::Char(c.into()), KeyModifiers::CONTROL);
    let key = match *bytes.first()? {
        b'\r' => KeyCode::Enter.into(),
        b'\t' => KeyCode::Tab.into(),
        0x7f => KeyCode::Backspace.into(),
        0 => control(b' '),
        byte @ ..0x20 => control((byte | 0x40).to_ascii_lowercase()),
        _ => {
            let head = &bytes[..bytes.len().min(4)];
            return match head.utf8_chunks().next()?.valid().chars().next() {
                Some(c) => Some(((!c.is_control()).then(|| KeyCode::Char(c).into()), c.len_utf8())),
                None => Some((None, str::from_utf8(head).err()?.error_len()?)),
            };
        }
    };
    Some((Some(key), 1))
}

fn csi(bytes: &[u8]) -> Option<(Token, usize)> {
    match bytes[2..] {
        [b'M', button, col, row, ..] => {
            let [button, col, row] = [button, col, row].map(|byte| u32::from(byte.saturating_sub(32)));
            return Some((mouse_token(button, col, row, false), 6));
        }
        // The Linux console's F1 to F5.
        [b'[', letter @ b'A'..=b'E', ..] => return Some((Some(KeyCode::F(letter - b'@').into()).into(), 4)),
        [b'M', ..] | [b'['] => return None,
        // rxvt ends a shifted key with `$`, which elsewhere only comes before the last byte.
        [digit @ b'2'..=b'8', b'$', ..] => {
            let code = keyboard::by_number((digit - b'0').into());
            return Some((code.map(|code| Key::new(code, KeyModifiers::SHIFT)).into(), 4));
        }
        _ => {}
    }
    let end = 2 + bytes[2..].iter().position(|byte| !(0x20..0x40).contains(byte))?;
    match bytes[end] {
        last @ 0x40..0x7f => {
            Some((csi_token(str::from_utf8(&bytes[2..end]).unwrap_or_default(), last), end + 1))
        }
        _ if end == 2 => alt(bytes),
        _ => Some((Token::Unknown, end)),
    }
}

fn csi_token(params: &str, last: u8) -> Token {
    match (params, last) {
        ("200", b'~') => Token::PasteStart,
        ("", b'I' | b'O') => Token::Input(Input::Focus(last == b'I')),
        ("0" | "3", b'n') => Token::Input(Input::Reply(Reply::Status)),
        (_, b'M' | b'm') if params.starts_with('<') => {
            match [0, 1, 2].map(|at| number(&params[1..], at, 0)) {
                [Some(button), Some(col), Some(row)] => mouse_token(button, col, row, last == b'm'),
                _ => Token::Unknown,
            }
        }
        _ if params.bytes().all(|byte| (b'0'..=b';').contains(&byte)) => csi_key(params, last).into(),
        _ => Token::Unknown,
    }
}

fn mouse_token(button: u32, col: u32, row: u32, released: bool) -> Token {
    mouse::decode(button, col, row, released)
        .map_or(Token::Unknown, |event| Token::Input(Input::Mouse(event)))
}

/// Part `part` of parameter `at`, in `1:2;3:4`.
fn number(params: &str, at: usize, part: usize) -> Option<u32> {
    params.split(';').nth(at)?.split(':').nth(part)?.parse().ok()
}

fn csi_key(params: &str, last: u8) -> Option<Key> {
    const RELEASE: u32 = 3;
    let get = |at, part| number(params, at, part);
    if get(1, 1) == Some(RELEASE) {
        return None;
    }
    let mods = keyboard::modifiers(get(1, 0).unwrap_or(1));
    let (code, mods) = match (get(0, 0), last) {
        (Some(point), b'u') => (kitty_code(point, get(0, 1), get(0, 2), mods)?, mods),
        (Some(27), b'~') => (keyboard::by_code_point(get(2, 0)?)?, mods),
        (Some(number), b'~') => (keyboard::by_number(number)?, mods),
        (Some(number), b'^') => (keyboard::by_number(number)?, KeyModifiers::CONTROL),
        (None | Some(1), b'Z') => (KeyCode::BackTab, mods),
        (None, b'a'..=b'd') => (keyboard::by_letter(last.to_ascii_uppercase())?, KeyModifiers::SHIFT),
        (None | Some(1), _) => (keyboard::by_letter(last)?, mods),
        _ => return None,
    };
    Some(Key::new(code, mods))
}

/// kitty names the unshifted key, then what Shift makes of it, then the key at its place on a US keyboard.
fn kitty_code(point: u32, shifted: Option<u32>, base: Option<u32>, mods: KeyModifiers) -> Option<KeyCode> {
    // Ctrl-b must stay Ctrl-b while a Cyrillic or Greek layout is on.
    let latin = base.filter(|_| point > 0x7f && mods.contains(KeyModifiers::CONTROL));
    let code = keyboard::by_code_point(latin.unwrap_or(point))?;
    match (code, shifted.filter(|_| latin.is_none())) {
        _ if !mods.contains(KeyModifiers::SHIFT) => Some(code),
        (KeyCode::Char(_), Some(shifted)) => keyboard::by_code_point(shifted),
        (KeyCode::Char(c), None) => Some(KeyCode::Char(keyboard::shifted(c))),
        _ => Some(code),
    }
}

fn ss3(bytes: &[u8]) -> Option<(Token, usize)> {
    let end = 2 + bytes[2..].iter().position(|byte| !byte.is_ascii_digit() && *byte != b';')?;
    let parameter =
        str::from_utf8(&bytes[2..end]).ok().and_then(|params| params.rsplit(';').next()?.parse().ok());
    let mods = keyboard::modifiers(parameter.unwrap_or(1));
    let key = match bytes[end] {
        // The keypad in application mode: each key is its character plus 64.
        last @ (b'M' | b'j'..=b'y') => keyboard::by_code_point((last - 64).into()).map(Key::from),
        last @ b'a'..=b'd' => {
            keyboard::by_letter(last.to_ascii_uppercase()).map(|code| Key::new(code, KeyModifiers::CONTROL))
        }
        last => keyboard::by_letter(last).map(|code| Key::new(code, mods)),
    };
    if key.is_some() { Some((key.into(), end + 1)) } else { alt(bytes) }
}

/// An OSC, DCS or APC string. Any control byte ends it, so that a lost terminator swallows no Ctrl-C.
fn string(bytes: &[u8]) -> Option<(Token, usize)> {
    let end = 2 + bytes[2..].iter().position(|byte| *byte < 0x20)?;
    let len = match bytes[end..] {
        [ESC] => return None,
        [ESC, b'\\', ..] => end + 2,
        [0x07, ..] => end + 1,
        _ => return Some((Token::Unknown, end)),
    };
    let reply = match str::from_utf8(&bytes[1..end]).ok().and_then(|body| body.split_once(';')) {
        Some(("]10", spec)) => color(spec).map(Reply::Foreground),
        Some(("]11", spec)) => color(spec).map(Reply::Background),
        _ => None,
    };
    Some((reply.map_or(Token::Unknown, |reply| Token::Input(Input::Reply(reply))), len))
}

/// X11's `rgb:r/g/b`, with one to four hex digits a channel.
fn color(spec: &str) -> Option<Rgb> {
    let channels = spec.strip_prefix("rgb:").or_else(|| spec.strip_prefix("rgba:"))?;
    let mut channels = channels.split('/').map(|hex| {
        let value = u32::from_str_radix(hex, 16).ok().filter(|_| hex.len() <= 4)?;
        let full = (1 << (4 * hex.len())) - 1;
        Some(((value * 255 + full / 2) / full) as u8)
    });
    Some([channels.next()??, channels.next()??, channels.next()??])
}
