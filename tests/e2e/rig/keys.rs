//! The bytes that a terminal sends for a key.

use super::TermMode;

/// One key as tmux names it (`C-b`, `Enter`, `S-Up`); any other word is text.
pub fn encode(word: &str, mode: TermMode) -> String {
    let (mut name, mut held) = (word, 0);
    while let Some((modifier, rest)) = name.split_once('-').filter(|(_, rest)| !rest.is_empty()) {
        held |= match modifier {
            "S" => 1,
            "M" => 2,
            "C" => 4,
            _ => return word.to_owned(),
        };
        name = rest;
    }
    let modifiers = if held == 0 { String::new() } else { format!(";{}", held + 1) };
    let cursor = |letter| match held {
        0 if mode.contains(TermMode::APP_CURSOR) => format!("\x1bO{letter}"),
        0 => format!("\x1b[{letter}"),
        _ => format!("\x1b[1{modifiers}{letter}"),
    };
    let character = match name {
        "Up" => return cursor('A'),
        "Down" => return cursor('B'),
        "Right" => return cursor('C'),
        "Left" => return cursor('D'),
        "Home" => return cursor('H'),
        "End" => return cursor('F'),
        "Delete" => return format!("\x1b[3{modifiers}~"),
        "PageUp" => return format!("\x1b[5{modifiers}~"),
        "PageDown" => return format!("\x1b[6{modifiers}~"),
        "BTab" => return "\x1b[Z".to_owned(),
        "Enter" => '\r',
        "Tab" => '\t',
        "Space" => ' ',
        "BSpace" => '\x7f',
        "Escape" | "Esc" => '\x1b',
        _ => match name.parse() {
            Ok(character) => character,
            Err(_) => return word.to_owned(),
        },
    };
    if mode.contains(TermMode::DISAMBIGUATE_ESC_CODES) && (held != 0 || character == '\x1b') {
        return format!("\x1b[{}{modifiers}u", u32::from(character));
    }
    let character = if held & 4 == 0 { character } else { char::from(character as u8 & 0x1f) };
    if held & 2 == 0 { character.to_string() } else { format!("\x1b{character}") }
}
