//! The numbers and letters by which terminals name keys and modifiers, for reading and writing alike.

use crossterm::event::{KeyCode, KeyModifiers};

/// Keys written `CSI letter` or `SS3 letter`.
pub const LETTERED: &[(u8, KeyCode)] = &[
    (b'A', KeyCode::Up),
    (b'B', KeyCode::Down),
    (b'C', KeyCode::Right),
    (b'D', KeyCode::Left),
    (b'E', KeyCode::KeypadBegin),
    (b'F', KeyCode::End),
    (b'H', KeyCode::Home),
    (b'P', KeyCode::F(1)),
    (b'Q', KeyCode::F(2)),
    (b'R', KeyCode::F(3)),
    (b'S', KeyCode::F(4)),
];

/// Keys written `CSI number ~`, but for the function keys.
const NUMBERED: &[(u32, KeyCode)] = &[
    (1, KeyCode::Home),
    (2, KeyCode::Insert),
    (3, KeyCode::Delete),
    (4, KeyCode::End),
    (5, KeyCode::PageUp),
    (6, KeyCode::PageDown),
    (7, KeyCode::Home),
    (8, KeyCode::End),
];

/// The numbers of F1 to F20, gaps and all.
const FUNCTION: [u32; 20] = [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34];

/// kitty's code for F13; F14 to F35 follow.
pub const KITTY_F13: u32 = 57376;
/// kitty's code for the keypad's 0, from which the rest of `KEYPAD` and `KEYPAD_MOVES` follow.
const KITTY_KEYPAD: u32 = 57399;
const KEYPAD: &[u8] = b"0123456789./*-+\r=,";
const KEYPAD_MOVES: [KeyCode; 11] = {
    use KeyCode::*;
    [Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete, KeypadBegin]
};

const MODIFIER_BITS: [(u32, KeyModifiers); 4] =
    [(1, KeyModifiers::SHIFT), (2, KeyModifiers::ALT), (4, KeyModifiers::CONTROL), (8, KeyModifiers::SUPER)];

pub fn by_letter(letter: u8) -> Option<KeyCode> {
    LETTERED.iter().find(|(known, _)| *known == letter).map(|(_, code)| *code)
}

pub fn by_number(number: u32) -> Option<KeyCode> {
    numbered().find(|(known, _)| *known == number).map(|(_, code)| code)
}

pub fn number_of(code: KeyCode) -> Option<u32> {
    numbered().find(|(_, known)| *known == code).map(|(number, _)| number)
}

fn numbered() -> impl Iterator<Item = (u32, KeyCode)> {
    NUMBERED.iter().copied().chain(FUNCTION.into_iter().zip((1..).map(KeyCode::F)))
}

/// The key that kitty or modifyOtherKeys names by a code point. Lone modifiers and media keys are none.
pub fn by_code_point(point: u32) -> Option<KeyCode> {
    Some(match point {
        9 => KeyCode::Tab,
        13 => KeyCode::Enter,
        27 => KeyCode::Esc,
        8 | 127 => KeyCode::Backspace,
        KITTY_F13..=57387 => KeyCode::F((point - KITTY_F13) as u8 + 13),
        KITTY_KEYPAD..=57427 => {
            let at = (point - KITTY_KEYPAD) as usize;
            match KEYPAD.get(at) {
                Some(&typed) => return by_code_point(typed.into()),
                None => KEYPAD_MOVES[at - KEYPAD.len()],
            }
        }
        57344..=57454 => return None,
        _ => KeyCode::Char(char::from_u32(point).filter(|c| !c.is_control())?),
    })
}

pub fn code_point_of(code: KeyCode) -> Option<u32> {
    match code {
        KeyCode::Tab => Some(9),
        KeyCode::Enter => Some(13),
        KeyCode::Esc => Some(27),
        KeyCode::Backspace => Some(127),
        KeyCode::Char(c) => Some(c.into()),
        _ => None,
    }
}

/// The modifiers in a parameter, which is one more than their bits. Caps and Num Lock are dropped.
pub fn modifiers(parameter: u32) -> KeyModifiers {
    let bits = parameter.saturating_sub(1);
    MODIFIER_BITS.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, modifier)| modifier).collect()
}

pub fn parameter(mods: KeyModifiers) -> u32 {
    1 + MODIFIER_BITS.into_iter().filter(|(_, held)| mods.contains(*held)).map(|(bit, _)| bit).sum::<u32>()
}

/// What Shift makes of `c` on a US keyboard: the best guess, when a terminal does not say.
pub fn shifted(c: char) -> char {
    let mut pairs = "`1234567890-=[]\\;',./".chars().zip("~!@#$%^&*()_+{}|:\"<>?".chars());
    pairs.find(|(plain, _)| *plain == c).map_or(c, |(_, shifted)| shifted)
}
