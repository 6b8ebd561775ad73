//! Every path and heading, packed so that a fuzzy query over all of them fits within a frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use nucleo::{Matcher, Utf32Str};

use super::Match;
use super::document::Document;
use super::fuzzy::{MATCHER, Term, in_order, letters};

/// What stands between the path and the heading in a label.
const JOINER: &str = " # ";

/// Stands for the path of a message, which is long and only repeats its subject.
const MAIL: &str = "mail";

#[derive(Debug, Default)]
pub struct Catalog {
    /// The paths and then the headings, shortest first: the order of equally good matches.
    entries: Vec<Entry>,
    /// The text of all entries, in that order, since following a pointer costs more than matching.
    ascii: Vec<u8>,
    wide: Vec<char>,
}

#[derive(Debug)]
struct Entry {
    letters: u64,
    text: Range<u32>,
    is_wide: bool,
    document: u32,
    heading: Option<u32>,
}

impl Catalog {
    pub fn new(documents: &[Arc<Document>]) -> Self {
        let mut texts = Vec::new();
        for (document, at) in documents.iter().zip(0..) {
            texts.extend((!document.is_message()).then_some((document.path.as_str(), at, None)));
            texts.extend(
                document.headings.iter().zip(0..).map(|((text, _), nth)| (text.as_str(), at, Some(nth))),
            );
        }
        texts.sort_by_key(|(text, _, heading)| (heading.is_some(), text.len()));
        let mut catalog = Self::default();
        for (text, document, heading) in texts {
            let is_wide = !text.is_ascii();
            // A character outside ASCII may fold to any letter.
            let (text, letters) = match is_wide {
                true => (append(&mut catalog.wide, text.chars()), u64::MAX),
                false => (append(&mut catalog.ascii, text.bytes()), letters(text)),
            };
            catalog.entries.push(Entry { letters, text, is_wide, document, heading });
        }
        catalog
    }

    /// The best matches among `documents`, which this was made from; for an empty query, the first of them.
    pub fn find(&self, documents: &[Arc<Document>], query: &str, limit: usize) -> Vec<Match> {
        let terms = Term::all(query);
        MATCHER.with_borrow_mut(|matcher| {
            let best = match terms.len() {
                0 => (0..documents.len()).take(limit).map(|at| (at, None)).collect(),
                _ => self.best(documents.len(), &terms, limit, matcher),
            };
            best.into_iter().map(|(at, heading)| describe(&documents[at], heading, &terms, matcher)).collect()
        })
    }

    /// The document and heading of each of the best entries. A heading must match a word of the query
    /// itself, and may leave the others to its document's path.
    fn best(
        &self,
        documents: usize,
        terms: &[Term],
        limit: usize,
        matcher: &mut Matcher,
    ) -> Vec<(usize, Option<u32>)> {
        let ceilings: Vec<_> = terms.iter().map(|term| term.ceiling(matcher)).collect();
        let perfect: u32 = ceilings.iter().sum();
        let mut in_paths = vec![None; documents * terms.len()];
        let mut kept = BinaryHeap::new();
        // The score to beat, once `limit` entries are kept.
        let mut bar = 0;
        'entries: for (at, entry) in self.entries.iter().enumerate() {
            let in_path = &mut in_paths[entry.document as usize * terms.len()..][..terms.len()];
            let text = self.text(entry);
            if entry.heading.is_none() {
                in_path
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(score, term)| *score = term.score(text, entry.letters, matcher));
            }
            let (mut hope, mut is_own) = (perfect, entry.heading.is_none());
            for ((term, ceiling), in_path) in terms.iter().zip(&ceilings).zip(in_path) {
                let own = entry.heading.and_then(|_| term.score(text, entry.letters, matcher));
                is_own |= own.is_some() && own >= *in_path;
                match own.max(*in_path).map(|score| hope - ceiling.saturating_sub(score)) {
                    Some(left) if left > bar => hope = left,
                    _ => continue 'entries,
                }
            }
            kept.extend(is_own.then_some((Reverse(hope), at)));
            if kept.len() > limit {
                kept.pop();
                bar = kept.peek().map_or(perfect, |(worst, _)| worst.0);
                if bar == perfect {
                    break;
                }
            }
        }
        let best = kept.into_sorted_vec().into_iter().map(|(_, at)| &self.entries[at]);
        best.map(|entry| (entry.document as usize, entry.heading)).collect()
    }

    fn text(&self, entry: &Entry) -> Utf32Str<'_> {
        let span = entry.text.start as usize..entry.text.end as usize;
        if entry.is_wide { Utf32Str::Unicode(&self.wide[span]) } else { Utf32Str::Ascii(&self.ascii[span]) }
    }
}

fn append<T>(store: &mut Vec<T>, items: impl Iterator<Item = T>) -> Range<u32> {
    let start = store.len() as u32;
    store.extend(items);
    start..store.len() as u32
}

fn describe(document: &Document, heading: Option<u32>, terms: &[Term], matcher: &mut Matcher) -> Match {
    let path = if document.is_message() { MAIL } else { &document.path };
    let heading = heading.or(document.is_message().then_some(0));
    let heading = heading.and_then(|nth| document.headings.get(nth as usize));
    let shift = (path.chars().count() + JOINER.len()) as u32;
    let indices = terms.iter().flat_map(|term| {
        let in_path = term.locate(path, matcher).unwrap_or_default();
        match heading.and_then(|(heading, _)| term.locate(heading, matcher)) {
            Some((own, score)) if score >= in_path.1 => own.into_iter().map(|index| index + shift).collect(),
            _ => in_path.0,
        }
    });
    Match {
        path: document.path.clone(),
        heading: heading.map(|(heading, _)| heading.clone()),
        line: heading.map_or(1, |(_, line)| *line),
        label: heading.map_or_else(|| path.into(), |(heading, _)| [path, heading].join(JOINER)),
        indices: in_order(indices),
    }
}
