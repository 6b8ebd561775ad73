//! Fuzzy matching, for documents and for every other picker.

use std::cell::RefCell;
use std::cmp::Reverse;

use nucleo::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo::{Config, Matcher, Utf32Str};

use super::sketch::Sketch;

/// The most characters of a query that count; a paste may land in a picker.
const MAX_QUERY: usize = 200;

thread_local! {
    /// A matcher holds a large scratch space, so it is made once.
    pub static MATCHER: RefCell<Matcher> = RefCell::new(Matcher::new(Config::DEFAULT));
}

/// One word of a query. A candidate must match them all, in any order.
pub struct Term {
    atom: Atom,
    /// In lower case; empty unless it is all ASCII.
    ascii: Vec<u8>,
    letters: u64,
}

impl Term {
    pub fn all(query: &str) -> Vec<Self> {
        let term = |word: &str| Self {
            atom: Atom::new(word, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy, false),
            ascii: if word.is_ascii() { word.to_ascii_lowercase().into() } else { Vec::new() },
            letters: Sketch::of_ascii(word).letters,
        };
        query.chars().take(MAX_QUERY).collect::<String>().split_whitespace().map(term).collect()
    }

    /// The score in `text`, whose sketch is `sketch`.
    pub fn score(&self, text: Utf32Str<'_>, sketch: &Sketch, matcher: &mut Matcher) -> Option<u32> {
        self.fits(sketch).then(|| self.atom.score(text, matcher).map(u32::from)).flatten()
    }

    fn fits(&self, sketch: &Sketch) -> bool {
        self.letters & !sketch.letters == 0
    }

    /// A score that no text with this sketch exceeds; none if no such text matches.
    pub fn hope(&self, sketch: &Sketch) -> Option<u32> {
        self.fits(sketch).then(|| sketch.best_score(&self.ascii))
    }

    /// The best score that any text gets.
    pub fn ceiling(&self, matcher: &mut Matcher) -> u32 {
        self.atom.score(self.atom.needle_text(), matcher).unwrap_or(u16::MAX).into()
    }

    /// Which characters of `text` match, and the score.
    pub fn locate(&self, text: &str, matcher: &mut Matcher) -> Option<(Vec<u32>, u32)> {
        // nucleo's own conversion would count graphemes.
        let wide: Option<Vec<_>> = (!text.is_ascii()).then(|| text.chars().collect());
        let text = wide.as_deref().map_or(Utf32Str::Ascii(text.as_bytes()), Utf32Str::Unicode);
        let mut indices = Vec::new();
        let score = self.atom.indices(text, matcher, &mut indices)?;
        Some((indices, score.into()))
    }
}

/// The place in `items` of each that matches `query`, best first, and which of its characters match.
///
/// Of equal matches the shorter comes first. An empty query keeps every item, in order.
pub fn rank(query: &str, items: &[impl AsRef<str>]) -> Vec<(usize, Vec<u32>)> {
    let terms = Term::all(query);
    let mut ranked = MATCHER.with_borrow_mut(|matcher| {
        let judge = |(at, item): (usize, &str)| {
            let found: Vec<_> = terms.iter().map(|term| term.locate(item, matcher)).collect::<Option<_>>()?;
            let score: u32 = found.iter().map(|(_, score)| score).sum();
            let length = if terms.is_empty() { 0 } else { item.len() };
            // What is typed in full comes before what merely holds the word.
            let is_named = item
                .strip_prefix(query.trim())
                .is_some_and(|rest| !terms.is_empty() && (rest.is_empty() || rest.starts_with(' ')));
            Some((
                Reverse((is_named, score)),
                length,
                at,
                in_order(found.into_iter().flat_map(|(indices, _)| indices)),
            ))
        };
        items.iter().map(AsRef::as_ref).enumerate().filter_map(judge).collect::<Vec<_>>()
    });
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, at, indices)| (at, indices)).collect()
}

pub fn in_order(indices: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut indices: Vec<_> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}
