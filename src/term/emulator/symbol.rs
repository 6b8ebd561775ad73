//! Which characters share a cell, and how many columns they take.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Asks for the emoji form of the character before it, which is two columns wide.
const EMOJI_FORM: char = '\u{fe0f}';
/// vt100 adds no mark to a cell that already holds this many bytes.
const FULL: usize = 18;
/// The most bytes in one cell.
pub const MAX_BYTES: usize = FULL - 1 + char::MAX_LEN_UTF8;

/// The columns that a character takes: 0 for a mark on the one before, `None` for a control.
pub fn char_width(character: char) -> Option<u16> {
    character.width().map(|width| width.min(2) as u16)
}

/// Whether `mark` may join a cell that holds `symbol`.
pub fn accepts(symbol: &str, mark: char) -> bool {
    symbol.len() < FULL && (mark != EMOJI_FORM || symbol.chars().count() == 1)
}

/// The first cell of `text`: its length in bytes, and its width, which is 0 if it cannot be shown.
pub fn first(text: &str) -> Option<(usize, u16)> {
    let mut characters = text.chars();
    let base = characters.next()?;
    let (mut len, mut width) = (base.len_utf8(), char_width(base).unwrap_or(0));
    if width == 0 {
        return Some((len, 0));
    }
    for mark in characters {
        if char_width(mark) != Some(0) || !accepts(&text[..len], mark) {
            break;
        }
        len += mark.len_utf8();
        if mark == EMOJI_FORM && text[..len].width() > 1 {
            width = 2;
        }
    }
    Some((len, width))
}

/// The longest start of `text` that fits in `room` columns: its length in bytes, and its width.
pub fn fit(text: &str, room: u16) -> (usize, u16) {
    // One byte more is looked at, since it could start a mark on the last character.
    if text.as_bytes()[..text.len().min(usize::from(room) + 1)].is_ascii() {
        let len = text.len().min(room.into());
        return (len, len as u16);
    }
    let (mut len, mut width) = (0, 0);
    while let Some((bytes, columns)) = first(&text[len..]).filter(|(_, columns)| width + columns <= room) {
        len += bytes;
        width += columns;
    }
    (len, width)
}
