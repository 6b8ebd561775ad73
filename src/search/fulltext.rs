//! Ranks documents by the words in them (BM25), and picks a line of each to show.

use std::sync::Arc;

use super::Hit;
use super::document::Document;
use super::words::{each_word, is_unspaced};
use crate::domain::text::one_line;

/// The most words of a query that count: one bit each of a `u32`.
const MAX_TERMS: usize = 32;
/// BM25's usual constants: how soon more uses stop counting, and how much length counts against.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
/// What a word is worth that only starts like the one searched for.
const PREFIX_WORTH: f32 = 0.4;
/// How much more a document is worth when one line holds all the words.
const TOGETHER_WORTH: f32 = 1.5;
/// How many documents beyond those asked for are read for such a line.
const RUNNERS_UP: usize = 20;
/// The characters of a snippet, and how many of them come before the first word found.
const SNIPPET: usize = 200;
const LEAD: usize = 60;

struct Term {
    word: String,
    /// What a word must start with to count.
    stem: String,
}

impl Term {
    fn all(query: &str) -> Vec<Self> {
        let mut terms: Vec<Self> = Vec::new();
        each_word(query, |_, word| {
            // The last character of an unspaced run is already in the pair before it.
            let repeated = |term: &Self| {
                term.word == word || (word.starts_with(is_unspaced) && term.word.ends_with(word))
            };
            if terms.len() < MAX_TERMS && !terms.iter().any(repeated) {
                let stem = word.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(word);
                terms.push(Self { word: word.into(), stem: stem.into() });
            }
        });
        terms
    }

    fn worth(&self, word: &str) -> f32 {
        match word {
            _ if word == self.word => 1.0,
            // One or two letters start too many words to mean any of them.
            _ if self.stem.len() > 2 && word.starts_with(&self.stem) => PREFIX_WORTH,
            _ => 0.0,
        }
    }

    fn uses_in(&self, document: &Document) -> f32 {
        document.words_from(&self.stem).map(|(word, weight)| self.worth(word) * f32::from(weight)).sum()
    }
}

/// The documents that hold every word of `query`, best first; if none does, those that hold any.
pub fn search(documents: &[Arc<Document>], query: &str, limit: usize) -> Vec<Hit> {
    let terms = Term::all(query);
    let mut scored = score(documents, &terms);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(limit.saturating_add(RUNNERS_UP));
    let read = |(score, document): (f32, &Document)| {
        let (skipped, text) = document.text.split_at(document.start);
        let (held, line, snippet) = best_line(text, &terms);
        let (line, indices) = (line + skipped.lines().count(), found_in(&snippet, &terms));
        let hit = Hit { path: document.path.clone(), line, title: document.title().into(), snippet, indices };
        (if held == terms.len() { score * TOGETHER_WORTH } else { score }, hit)
    };
    let mut hits: Vec<_> = scored.into_iter().map(read).collect();
    hits.sort_by(|a, b| b.0.total_cmp(&a.0));
    hits.into_iter().take(limit).map(|(_, hit)| hit).collect()
}

fn score<'a>(documents: &'a [Arc<Document>], terms: &[Term]) -> Vec<(f32, &'a Document)> {
    let count = documents.len() as f32;
    let mean_length = documents.iter().map(|document| document.text.len() + 1).sum::<usize>() as f32 / count;
    let mut totals = vec![(0.0, 0); documents.len()];
    for term in terms {
        let uses = documents.iter().map(|document| term.uses_in(document));
        let users: Vec<_> = uses.enumerate().filter(|(_, uses)| *uses > 0.0).collect();
        let rarity = ((count + 1.0) / (users.len() as f32 + 0.5)).ln();
        for (at, uses) in users {
            let length =
                1.0 - LENGTH_PENALTY + LENGTH_PENALTY * documents[at].text.len() as f32 / mean_length;
            totals[at].0 += rarity * uses / (uses + SATURATION * length);
            totals[at].1 += 1;
        }
    }
    let needed = if totals.iter().any(|(_, held)| *held == terms.len()) { terms.len().max(1) } else { 1 };
    let scored = totals.into_iter().zip(documents).filter(|((_, held), _)| *held >= needed);
    scored.map(|((score, _), document)| (score, &**document)).collect()
}

/// The first line with the most of `terms`: how many it holds, its number, and a snippet of it.
fn best_line(text: &str, terms: &[Term]) -> (usize, usize, String) {
    let mut best: Option<(usize, usize, &str, usize)> = None;
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let (mut held, mut first) = (0_u32, None);
        each_word(line, |at, word| {
            for (bit, _) in terms.iter().enumerate().filter(|(_, term)| term.worth(word) > 0.0) {
                held |= 1 << bit;
                first.get_or_insert(at);
            }
        });
        let held = held.count_ones() as usize;
        if best.is_none_or(|(most, ..)| held > most) {
            best = Some((held, number, line, first.unwrap_or(0)));
        }
        if held == terms.len() {
            break;
        }
    }
    best.map_or((0, 1, String::new()), |(held, number, line, at)| (held, number, snippet(line, at)))
}

/// Which characters of `snippet` are in words that were searched for.
fn found_in(snippet: &str, terms: &[Term]) -> Vec<u32> {
    let mut indices = Vec::new();
    each_word(snippet, |at, word| {
        if terms.iter().any(|term| term.worth(word) > 0.0) {
            let first = snippet[..at].chars().count();
            indices.extend((first..first + word.chars().count()).map(|index| index as u32));
        }
    });
    indices
}

/// The part of `line` around the byte `at`.
fn snippet(line: &str, at: usize) -> String {
    let is_long = line.chars().nth(SNIPPET).is_some();
    let start = line[..at].char_indices().nth_back(LEAD).filter(|_| is_long).map_or(0, |(start, _)| start);
    let end = line[start..].char_indices().nth(SNIPPET).map_or(line.len(), |(len, _)| start + len);
    let cut = |is_cut| if is_cut { "..." } else { "" };
    format!("{}{}{}", cut(start > 0), one_line(&line[start..end]), cut(end < line.len()))
}
