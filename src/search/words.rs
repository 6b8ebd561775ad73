//! Splits text into the terms by which it is found.

use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A longer word is a hash or a blob, and is known by this many characters of its start.
const MAX_WORD: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// A stem in lower case with no accents, a version, or two characters of a script that has no spaces.
    pub text: String,
    pub span: Range<usize>,
    /// It stands beside the run of the text: a `camelCase` or `snake_case` name in one piece, or a version's first two numbers.
    pub is_extra: bool,
}

pub fn terms(text: &str) -> Vec<Term> {
    let (mut found, mut start, mut before) = (Vec::new(), None, ' ');
    let mut chars = text.char_indices().chain([(text.len(), ' ')]).peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let joins =
            (c == '_' && start.is_some()) || (c == '.' && before.is_ascii_digit() && next.is_ascii_digit());
        before = c;
        if joins || is_letter(c) {
            start.get_or_insert(at);
            continue;
        }
        if let Some(start) = start.take() {
            add_name(&text[start..at], start, &mut found);
        }
        if is_unspaced(c) {
            let span = at..at + c.len_utf8() + if is_unspaced(next) { next.len_utf8() } else { 0 };
            found.push(Term { text: text[span.clone()].to_owned(), span, is_extra: false });
        }
    }
    found
}

/// Adds the terms of a word, a name or a version that begins at `start`.
fn add_name(name: &str, start: usize, found: &mut Vec<Term>) {
    let (whole, number) = (start..start + name.len(), name.trim_start_matches(['v', 'V']));
    if number.contains('.') && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        found.push(Term {
            text: number.chars().take(MAX_WORD).collect(),
            span: whole.clone(),
            is_extra: false,
        });
        let series =
            number.match_indices('.').nth(1).map(|(end, _)| number[..end].chars().take(MAX_WORD).collect());
        return found.extend(series.map(|text| Term { text, span: whole, is_extra: true }));
    }
    let (count, mut from, mut before) = (found.len(), 0, '_');
    for (at, c) in name.char_indices().chain([(name.len(), '_')]) {
        let is_gap = c == '_' || c == '.';
        // `HTTPServer` is two words, and `URLs` is one.
        let ends_capitals = || {
            before.is_uppercase()
                && name[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2
        };
        if is_gap || (c.is_uppercase() && (before.is_lowercase() || ends_capitals())) {
            let span = start + from..start + at;
            found.extend((from < at).then(|| Term { text: stem(&name[from..at]), span, is_extra: false }));
            from = at + usize::from(is_gap);
        }
        before = c;
    }
    if found.len() > count + 1 {
        found.push(Term { text: stem(&name.replace(['_', '.'], "")), span: whole, is_extra: true });
    }
}

fn stem(word: &str) -> String {
    static STEMMERS: LazyLock<[Stemmer; 2]> =
        LazyLock::new(|| [Algorithm::English, Algorithm::Russian].map(Stemmer::create));
    let ([english, russian], mut folded) = (&*STEMMERS, String::with_capacity(word.len()));
    if word.starts_with(|c| matches!(c, '\u{400}'..='\u{4ff}')) {
        // Its endings have й, which folding would take apart.
        let lower = word.nfc().take(MAX_WORD).collect::<String>().to_lowercase().replace('ё', "е");
        russian.stem(&lower).chars().for_each(|c| fold(c, &mut folded));
        return folded;
    }
    word.chars().take(MAX_WORD).for_each(|c| fold(c, &mut folded));
    if folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        english.stem(&folded).into_owned()
    } else {
        folded
    }
}

/// Thai, kana, Han and Hangul; the last has spaces, but joins particles to its words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e01}'..='\u{e4e}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || !c.is_ascii() && !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c))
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
