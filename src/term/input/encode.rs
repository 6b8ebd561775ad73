//! Keys, pastes and focus, written as a pane's program asked for them.

use crossterm::event::{KeyCode, KeyModifiers};

use super::key::only;
use super::{ESC, Key, PASTE_END, PASTE_START, keyboard};
use crate::term::InputModes;

// The kitty keyboard flags that change how a press is written.
const DISAMBIGUATE: u8 = 1;
const ALTERNATE_KEYS: u8 = 4;
const ALL_KEYS: u8 = 8;
const WITH_TEXT: u8 = 16;

/// What a pane is sent for `key`; nothing if its protocol cannot say it.
pub fn encode_key(key: Key, modes: InputModes) -> Vec<u8> {
    let (code, mods) = key.pressed();
    let Some(point) = keyboard::code_point_of(code) else {
        return functional(code, mods, modes).unwrap_or_default().into_bytes();
    };
    let plain = key.mods.is_empty() && key.code == code;
    if speaks_kitty(modes) {
        if modes.kitty_flags & ALL_KEYS != 0 || !plain || code == KeyCode::Esc {
            return kitty(point, mods, modes.kitty_flags).into_bytes();
        }
    } else if modifies(key, modes.modify_other_keys) {
        return format!("\x1b[27;{};{point}~", keyboard::parameter(mods)).into_bytes();
    }
    legacy(key)
}

/// What a pane is sent for a paste. Within brackets, whatever would end them early is left out.
pub fn encode_paste(text: &[u8], modes: InputModes) -> Vec<u8> {
    if !modes.bracketed_paste {
        return text.to_vec();
    }
    let mut out = Vec::with_capacity(text.len() + PASTE_START.len() + PASTE_END.len());
    out.extend_from_slice(PASTE_START);
    // Checking what is already written also catches an end that taking out another one forms.
    for piece in text.split_inclusive(|&byte| byte == b'~') {
        out.extend_from_slice(piece);
        if let Some(end) = [PASTE_END, "\u{9b}201~".as_bytes()].into_iter().find(|end| out.ends_with(end)) {
            out.truncate(out.len() - end.len());
        }
    }
    out.extend_from_slice(PASTE_END);
    out
}

/// What a pane is sent on gaining or losing the focus; nothing if it did not ask.
pub fn encode_focus(focused: bool, modes: InputModes) -> Vec<u8> {
    match (modes.focus_events, focused) {
        (false, _) => Vec::new(),
        (true, true) => b"\x1b[I".to_vec(),
        (true, false) => b"\x1b[O".to_vec(),
    }
}

/// The arguments of `send-keys`: each is the key that it names, or else literal text.
pub fn encode_words(words: &[String], modes: InputModes) -> Vec<u8> {
    let encode = |word: &String| match word.parse() {
        Ok(key) => encode_key(key, modes),
        Err(_) => word.clone().into_bytes(),
    };
    words.iter().flat_map(encode).collect()
}

fn speaks_kitty(modes: InputModes) -> bool {
    modes.kitty_flags & (DISAMBIGUATE | ALL_KEYS) != 0
}

/// Arrows, function keys and the like, which every protocol writes in nearly the same way.
fn functional(code: KeyCode, mods: KeyModifiers, modes: InputModes) -> Option<String> {
    let kitty = speaks_kitty(modes);
    let suffix = if mods.is_empty() { String::new() } else { format!(";{}", keyboard::parameter(mods)) };
    let lettered = keyboard::LETTERED.iter().find(|(_, known)| *known == code);
    Some(match (code, lettered.map(|(letter, _)| char::from(*letter))) {
        (KeyCode::F(n @ 13..), _) if kitty => {
            format!("\x1b[{}{suffix}u", keyboard::KITTY_F13 + u32::from(n - 13))
        }
        // `CSI R` is also a cursor report, so kitty numbers F3.
        (KeyCode::F(3), _) if kitty => format!("\x1b[13{suffix}~"),
        (_, None) => format!("\x1b[{}{suffix}~", keyboard::number_of(code)?),
        (_, Some(letter)) if !mods.is_empty() => format!("\x1b[1{suffix}{letter}"),
        (_, Some(letter)) if !kitty && (modes.application_cursor || matches!(code, KeyCode::F(_))) => {
            format!("\x1bO{letter}")
        }
        (_, Some(letter)) => format!("\x1b[{letter}"),
    })
}

fn kitty(point: u32, mods: KeyModifiers, flags: u8) -> String {
    let typed = char::from_u32(point).filter(|c| !c.is_control());
    let unshifted = typed.and_then(|c| only(c.to_lowercase())).map_or(point, u32::from);
    let mut out = format!("\x1b[{unshifted}");
    if flags & ALTERNATE_KEYS != 0 && unshifted != point {
        out += &format!(":{point}");
    }
    let with_text = flags & WITH_TEXT != 0 && typed.is_some() && (mods - KeyModifiers::SHIFT).is_empty();
    if with_text || !mods.is_empty() {
        out += &format!(";{}", keyboard::parameter(mods));
    }
    if with_text {
        out += &format!(";{point}");
    }
    out + "u"
}

/// Whether modifyOtherKeys covers `key`: at level 2 every chord, at level 1 those with no older form.
fn modifies(key: Key, level: u8) -> bool {
    let beyond_alt = key.mods - KeyModifiers::ALT;
    match (level, key.code) {
        (0, _) => false,
        (1, KeyCode::Char(c)) if beyond_alt == KeyModifiers::CONTROL => control_byte(c).is_none(),
        (1, _) => !beyond_alt.is_empty(),
        _ => !key.mods.is_empty() || key.pressed().1.contains(KeyModifiers::CONTROL),
    }
}

fn legacy(key: Key) -> Vec<u8> {
    let control = key.mods.contains(KeyModifiers::CONTROL);
    let mut out = if key.mods.contains(KeyModifiers::ALT) { vec![ESC] } else { Vec::new() };
    match key.code {
        // Cmd-c is not a request to type a `c`.
        KeyCode::Char(_) if key.mods.contains(KeyModifiers::SUPER) => out.clear(),
        KeyCode::Char(c) => match control_byte(c).filter(|_| control) {
            Some(byte) => out.push(byte),
            None => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        },
        KeyCode::Backspace if control => out.push(0x08),
        KeyCode::BackTab => out.extend_from_slice(b"\x1b[Z"),
        code => out.extend(keyboard::code_point_of(code).map(|point| point as u8)),
    }
    out
}

fn control_byte(c: char) -> Option<u8> {
    match c {
        ' ' | '2' => Some(0),
        '3'..='7' => Some(c as u8 - b'3' + ESC),
        '8' | '?' => Some(0x7f),
        '-' => Some(0x1f),
        '@'..='~' => Some(c as u8 & 0x1f),
        _ => None,
    }
}
