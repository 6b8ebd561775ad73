//! Fuzzy matching, for documents and for every other picker.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::Arc;

use nucleo::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo::{Config, Matcher, Utf32Str};

use super::Match;
use super::document::Document;

/// What stands between the path and the heading in a label.
const JOINER: &str = " # ";
/// The most characters of a query that count; a paste may land in a picker.
const MAX_QUERY: usize = 200;

thread_local! {
    /// A matcher holds 135 KB of scratch space, so it is made once.
    static MATCHER: RefCell<Matcher> = RefCell::new(Matcher::new(Config::DEFAULT));
}

/// Text in the form that the matcher wants.
#[derive(Debug)]
pub struct Candidate {
    text: Box<str>,
    /// Its characters, unless it is ASCII.
    wide: Option<Box<[char]>>,
    letters: u64,
}

impl Candidate {
    pub fn new(text: &str) -> Self {
        let wide = (!text.is_ascii()).then(|| text.chars().collect());
        // Any other character may fold to any letter.
        let letters = if wide.is_some() { u64::MAX } else { letters(text) };
        Self { text: text.into(), wide, letters }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn haystack(&self) -> Utf32Str<'_> {
        self.wide.as_deref().map_or(Utf32Str::Ascii(self.text.as_bytes()), Utf32Str::Unicode)
    }
}

/// A bit for each letter in `text`, which rules most candidates out without reading them.
fn letters(text: &str) -> u64 {
    text.bytes().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << (byte.to_ascii_lowercase() % 64))
}

/// One word of a query. A candidate must match them all, in any order.
struct Term {
    atom: Atom,
    letters: u64,
}

impl Term {
    fn all(query: &str) -> Vec<Self> {
        let term = |word: &str| Self {
            atom: Atom::new(word, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy, false),
            letters: letters(word),
        };
        query.chars().take(MAX_QUERY).collect::<String>().split_whitespace().map(term).collect()
    }

    fn score(&self, candidate: &Candidate, matcher: &mut Matcher) -> Option<u32> {
        if self.letters & !candidate.letters != 0 {
            return None;
        }
        self.atom.score(candidate.haystack(), matcher).map(u32::from)
    }

    /// Which characters match, and the score.
    fn locate(&self, candidate: &Candidate, matcher: &mut Matcher) -> Option<(Vec<u32>, u32)> {
        let mut indices = Vec::new();
        let score = self.atom.indices(candidate.haystack(), matcher, &mut indices)?;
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
            let candidate = Candidate::new(item);
            let found: Vec<_> =
                terms.iter().map(|term| term.locate(&candidate, matcher)).collect::<Option<_>>()?;
            let score: u32 = found.iter().map(|(_, score)| score).sum();
            let length = if terms.is_empty() { 0 } else { item.len() };
            Some((Reverse(score), length, at, in_order(found.into_iter().flat_map(|(indices, _)| indices))))
        };
        items.iter().map(AsRef::as_ref).enumerate().filter_map(judge).collect::<Vec<_>>()
    });
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, at, indices)| (at, indices)).collect()
}

/// A document or heading that matches. The derived order puts the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    score: Reverse<u32>,
    is_heading: bool,
    length: usize,
    document: usize,
    heading: Option<usize>,
}

/// The best matches among paths and headings. A heading must match a word of the query itself, and may
/// leave the others to its document's path.
pub fn find(documents: &[Arc<Document>], query: &str, limit: usize) -> Vec<Match> {
    let terms = Term::all(query);
    MATCHER.with_borrow_mut(|matcher| {
        let mut found = Vec::new();
        let mut in_path = Vec::new();
        for (at, document) in documents.iter().enumerate() {
            in_path.clear();
            in_path.extend(terms.iter().map(|term| term.score(&document.path, matcher)));
            let mut note = |score, length, heading: Option<usize>| {
                found.push(Found {
                    score: Reverse(score),
                    is_heading: heading.is_some(),
                    length,
                    document: at,
                    heading,
                });
            };
            if let Some(score) = in_path.iter().copied().sum() {
                note(score, if terms.is_empty() { 0 } else { document.path.text.len() }, None);
            }
            for (nth, (heading, _)) in document.headings.iter().enumerate() {
                let mut is_own = false;
                let best = terms.iter().zip(&in_path).map(|(term, in_path)| {
                    let own = term.score(heading, matcher);
                    is_own |= own.is_some() && own >= *in_path;
                    own.max(*in_path)
                });
                if let Some(score) = best.sum::<Option<u32>>().filter(|_| is_own) {
                    note(score, heading.text.len(), Some(nth));
                }
            }
        }
        if found.len() > limit {
            found.select_nth_unstable(limit);
            found.truncate(limit);
        }
        found.sort_unstable();
        found
            .iter()
            .map(|found| describe(&documents[found.document], found.heading, &terms, matcher))
            .collect()
    })
}

fn describe(document: &Document, heading: Option<usize>, terms: &[Term], matcher: &mut Matcher) -> Match {
    let path = document.path.text();
    let heading = heading.map(|nth| &document.headings[nth]);
    let shift = (path.chars().count() + JOINER.len()) as u32;
    let indices = terms.iter().flat_map(|term| {
        let in_path = term.locate(&document.path, matcher).unwrap_or_default();
        match heading.and_then(|(heading, _)| term.locate(heading, matcher)) {
            Some((own, score)) if score >= in_path.1 => own.into_iter().map(|index| index + shift).collect(),
            _ => in_path.0,
        }
    });
    Match {
        path: path.into(),
        heading: heading.map(|(heading, _)| heading.text().into()),
        line: heading.map_or(1, |(_, line)| *line),
        label: heading.map_or_else(|| path.into(), |(heading, _)| [path, heading.text()].join(JOINER)),
        indices: in_order(indices),
    }
}

fn in_order(indices: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut indices: Vec<_> = indices.collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}
