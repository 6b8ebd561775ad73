//! Every path and heading, packed so that a fuzzy query over all of them fits within a frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use nucleo::{Matcher, Utf32Str};

use super::Match;
use super::document::Document;
use super::fuzzy::{MATCHER, Term, in_order};
use super::sketch::Sketch;
use crate::os::threads;

/// What a list with no query begins with.
const FIRST: [&str; 2] = ["home:spec.md", "home:architecture.md"];

/// What stands between the path and the heading in a label.
const JOINER: &str = " # ";

/// Stands for the path of a message, which is long and only repeats its subject.
const MAIL: &str = "mail";

/// A thread is worth starting for this many documents.
const SHARE: usize = 8000;

/// The documents are dealt out in turn among the parts, and each part is searched on a thread of its own.
#[derive(Debug, Default)]
pub struct Catalog(Vec<Part>);

/// An entry's place in the results: the best first, and of equals the paths, the shortest, and the earliest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    score: Reverse<u32>,
    is_heading: bool,
    bytes: u32,
    document: u32,
    heading: Option<u32>,
}

#[derive(Debug, Default)]
struct Part {
    documents: usize,
    /// The paths and then the headings, shortest first: the order of equally good matches.
    entries: Vec<Entry>,
    /// The text of all entries, in that order, since following a pointer costs more than matching.
    ascii: Vec<u8>,
    wide: Vec<char>,
}

#[derive(Debug)]
struct Entry {
    sketch: Sketch,
    text: Range<u32>,
    is_wide: bool,
    bytes: u32,
    document: u32,
    /// The place of its document among those of its part.
    own: u32,
    heading: Option<u32>,
}

impl Catalog {
    pub fn new(documents: &[Arc<Document>]) -> Self {
        Self::in_parts(documents, (documents.len() / SHARE).clamp(1, threads::available()))
    }

    pub fn in_parts(documents: &[Arc<Document>], parts: usize) -> Self {
        let part = |first| Part::new(documents.iter().map(Arc::as_ref).zip(0..).skip(first).step_by(parts));
        Self((0..parts).map(part).collect())
    }

    /// The best matches among `documents`, which this was made from; for an empty query, the first of them.
    pub fn find(&self, documents: &[Arc<Document>], query: &str, limit: usize) -> Vec<Match> {
        let (terms, mut ranks) = (Term::all(query), Vec::new());
        let best: Vec<_> = if terms.is_empty() {
            let place =
                |path: &&str| documents.binary_search_by(|document| document.path.as_str().cmp(path)).ok();
            let first: Vec<_> = FIRST.iter().filter_map(place).collect();
            let rest = (0..documents.len()).filter(|at| !first.contains(at) && !documents[*at].is_message());
            first.iter().copied().chain(rest).take(limit).map(|at| (at, None)).collect()
        } else {
            let search = |part: &Part| MATCHER.with_borrow_mut(|matcher| part.best(&terms, limit, matcher));
            threads::in_order(&self.0, search, |best| ranks.extend(best));
            ranks.sort_unstable();
            ranks.into_iter().take(limit).map(|rank| (rank.document as usize, rank.heading)).collect()
        };
        MATCHER.with_borrow_mut(|matcher| {
            best.into_iter().map(|(at, heading)| describe(&documents[at], heading, &terms, matcher)).collect()
        })
    }
}

impl Part {
    fn new<'a>(documents: impl Iterator<Item = (&'a Document, u32)>) -> Self {
        let (mut part, mut texts) = (Self::default(), Vec::new());
        for ((document, at), own) in documents.zip(0..) {
            part.documents += 1;
            texts.extend((!document.is_message()).then_some((document.path.as_str(), at, own, None)));
            let headings = document.headings.iter().zip(0..);
            texts.extend(headings.map(|((text, _), nth)| (text.as_str(), at, own, Some(nth))));
        }
        texts.sort_by_key(|(text, .., heading)| (heading.is_some(), text.len()));
        part.entries.reserve_exact(texts.len());
        for (text, document, own, heading) in texts {
            let (sketch, is_wide, bytes) = (Sketch::of(text), !text.is_ascii(), text.len() as u32);
            let text = match is_wide {
                true => append(&mut part.wide, text.chars()),
                false => append(&mut part.ascii, text.bytes()),
            };
            part.entries.push(Entry { sketch, text, is_wide, bytes, document, own, heading });
        }
        part
    }

    /// The best entries, in no order. A heading must match a word of the query itself, and may leave the others to
    /// its document's path.
    fn best(&self, terms: &[Term], limit: usize, matcher: &mut Matcher) -> Vec<Rank> {
        let ceilings: Vec<_> = terms.iter().map(|term| term.ceiling(matcher)).collect();
        let perfect: u32 = ceilings.iter().sum();
        let mut in_paths = vec![None; self.documents * terms.len()];
        let mut kept = BinaryHeap::new();
        // The score to beat, once `limit` entries are kept.
        let mut bar = 0;
        for entry in &self.entries {
            let in_path = &mut in_paths[entry.own as usize * terms.len()..][..terms.len()];
            let Entry { sketch, bytes, document, heading, .. } = entry;
            if heading.is_none() {
                for (score, term) in in_path.iter_mut().zip(terms) {
                    *score = term.score(self.text(entry), sketch, matcher).and_then(NonZeroU32::new);
                }
            }
            // The entry's score, if each word scores `own` in the heading.
            let total = |own: &mut dyn FnMut(&Term) -> Option<u32>| {
                let (mut sum, mut is_own) = (0, heading.is_none());
                for ((term, ceiling), in_path) in terms.iter().zip(&ceilings).zip(&*in_path) {
                    let (own, in_path) = (heading.and_then(|_| own(term)), in_path.map(NonZeroU32::get));
                    is_own |= own.is_some() && own >= in_path;
                    sum += own.max(in_path)?.min(*ceiling);
                }
                (is_own && sum > bar).then_some(sum)
            };
            let score = total(&mut |term| term.hope(sketch))
                .and_then(|_| total(&mut |term| term.score(self.text(entry), sketch, matcher)));
            let Some(score) = score.map(Reverse) else { continue };
            let is_heading = heading.is_some();
            kept.push(Rank { score, is_heading, bytes: *bytes, document: *document, heading: *heading });
            if kept.len() > limit {
                kept.pop();
                bar = kept.peek().map_or(perfect, |worst| worst.score.0);
                if bar == perfect {
                    break;
                }
            }
        }
        kept.into_vec()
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
