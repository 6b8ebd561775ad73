//! Anyone's text, made fit for a header, a row or a prompt.

use sha2::{Digest, Sha256};

/// `text` on one line, with nothing in it that a terminal would obey.
pub fn one_line(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

/// The same, cut to `most` characters and an ellipsis.
pub fn brief(text: &str, most: usize) -> String {
    let line = words(text).take(most + 1).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The start of `text`, in at most so many bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of `text`, in at most so many bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Such as `1 file`, `2 files` or `3 breaches`.
pub fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ if noun.ends_with("ch") => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())
}

/// Whether a character changes the order in which the text around it is shown.
pub fn reorders(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each such character spelt out, as `<U+202E>`, so that it reads as a program reads it.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if reorders(c) { shown += &format!("<U+{:04X}>", u32::from(c)) } else { shown.push(c) }
    }
    shown
}

/// The first `digits` hexadecimal digits of a hash of `bytes`.
pub fn digest(bytes: &[u8], digits: usize) -> String {
    Sha256::digest(bytes).iter().take(digits / 2).map(|byte| format!("{byte:02x}")).collect()
}
