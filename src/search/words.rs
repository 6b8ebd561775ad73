//! Splits text into the words by which it is found.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A longer word is a hash or a blob, and is known by this many bytes of its start.
const MAX_WORD: usize = 48;

/// Calls `found` with the offset and the folded form of each word: lower case, with no accents.
///
/// Scripts written without spaces give each character together with the next.
pub fn each_word(text: &str, mut found: impl FnMut(usize, &str)) {
    let mut word = String::new();
    let mut start = 0;
    let mut chars = text.char_indices().chain([(text.len(), ' ')]).peekable();
    while let Some((at, c)) = chars.next() {
        if c.is_ascii_alphanumeric() || (!c.is_ascii() && is_letter(c)) {
            if word.is_empty() {
                start = at;
            }
            if word.len() < MAX_WORD {
                fold(c, &mut word);
            }
            continue;
        }
        if !word.is_empty() {
            found(start, &word);
            word.clear();
        }
        if is_unspaced(c) {
            let next = chars.peek().filter(|(_, next)| is_unspaced(*next));
            found(at, &text[at..at + c.len_utf8() + next.map_or(0, |(_, next)| next.len_utf8())]);
        }
    }
}

/// Thai, kana, Han and Hangul; the last has spaces, but joins particles to its words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e01}'..='\u{e4e}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_letter(c: char) -> bool {
    !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c))
}

fn fold(c: char, word: &mut String) {
    if c.is_ascii() {
        return word.push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase().filter(|part| !is_combining_mark(*part)) {
            // Unicode does not take these apart.
            match lower {
                'ß' => word.push_str("ss"),
                'æ' => word.push_str("ae"),
                'œ' => word.push_str("oe"),
                'ø' => word.push('o'),
                'ł' => word.push('l'),
                'đ' => word.push('d'),
                'ı' => word.push('i'),
                'ς' => word.push('σ'),
                other => word.push(other),
            }
        }
    });
}
