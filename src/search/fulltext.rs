//! Ranks passages by the words in them, and picks a line of each to show.
//!
//! FTS5 gives the likeliest by its own BM25. Those are read, and ranked again by what it cannot see: how much of the
//! query each has, and which words stand together.

use rusqlite::Connection;
use strum::VariantArray;

use super::Hit;
use super::database::KINDS;
use super::passage::{Kind, Passage};
use super::query::{Query, Word};
use super::words::{Term, terms};
use crate::domain::bus::ThreadId;
use crate::domain::text::one_line;

/// How many passages are read for each hit that is wanted, and at least.
const READ: (usize, usize) = (4, 200);
/// BM25's usual constants: how soon more uses stop counting, and how much length counts against.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.5;
/// The terms of a usual passage.
const USUAL_LENGTH: f64 = 80.0;
/// How many uses in the text a word is worth in the title or the path, and in the heading.
const LABEL_WORTH: f64 = 1.5;
const HEADING_WORTH: f64 = 2.0;
/// What two words of the query add, as a share of the lesser, when they are at most `NEAR` terms apart.
const TOGETHER_WORTH: f64 = 0.3;
const NEAR: usize = 2;
/// What a word is worth in a passage that has it only with another ending.
const STEM_WORTH: f64 = 0.7;
/// What a file's second best passage adds, as a share of its score.
const SECOND_WORTH: f64 = 0.2;
/// The characters of a snippet, and how many of them come before the first word found.
const SNIPPET: usize = 200;
const LEAD: usize = 60;

/// The files and threads that best match `query`, each by its best passage.
pub fn search(index: &Connection, query: &str, limit: usize) -> rusqlite::Result<Vec<Hit>> {
    let query = Query::parse(query, index)?;
    let Some(pattern) = query.pattern() else { return Ok(Vec::new()) };
    let mut scored: Vec<_> = likeliest(index, &pattern, limit.saturating_mul(READ.0).max(READ.1))?
        .into_iter()
        .map(|passage| (score(&passage, &query.words), passage))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_same = |one: &Passage, other: &Passage| match one.kind {
        // The versions of one memory count once.
        Kind::Former => {
            other.kind == Kind::Former && one.path.split('@').next() == other.path.split('@').next()
        }
        _ => one.thread == other.thread && (one.thread.is_some() || one.path == other.path),
    };
    let mut best: Vec<(f64, usize, Passage)> = Vec::new();
    for (score, passage) in scored {
        match best.iter_mut().find(|(.., known)| is_same(known, &passage)) {
            Some((total, count, _)) => {
                *total += if *count == 1 { SECOND_WORTH * score } else { 0.0 };
                *count += 1;
            }
            None => best.push((score, 1, passage)),
        }
    }
    best.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(best.into_iter().take(limit).map(|(.., passage)| hit(passage, &query.words)).collect())
}

fn likeliest(index: &Connection, pattern: &str, count: usize) -> rusqlite::Result<Vec<Passage>> {
    let worths: String =
        Kind::VARIANTS.iter().map(|kind| format!(" WHEN {} THEN {}", *kind as i64, kind.worth())).collect();
    let sql = format!(
        "SELECT id, path, line, thread, title, heading, text FROM passages WHERE id IN (SELECT rowid FROM terms WHERE terms MATCH ?
         ORDER BY bm25(terms, {LABEL_WORTH}, {HEADING_WORTH}) * CASE rowid % {KINDS}{worths} END, rowid DESC LIMIT {count}) ORDER BY id DESC"
    );
    let passage = |row: &rusqlite::Row| {
        Ok(Passage {
            kind: Kind::from_repr((row.get::<_, i64>(0)? % KINDS) as usize).unwrap_or(Kind::Document),
            path: row.get(1)?,
            line: row.get::<_, i64>(2)? as usize,
            thread: row.get::<_, Option<String>>(3)?.and_then(|id| ThreadId::parse(&id)),
            title: row.get(4)?,
            heading: row.get(5)?,
            text: row.get(6)?,
        })
    };
    index.prepare(&sql)?.query_map([pattern], passage)?.collect()
}

fn score(passage: &Passage, words: &[Word]) -> f64 {
    // A reply's first line only repeats the subject of what it answers.
    let reply = passage.text.strip_prefix("# Re: ").and_then(|text| text.split_once('\n'));
    let text = reply.map_or(passage.text.as_str(), |(_, body)| body);
    let [label, heading, body] = [&passage.label(), &passage.heading, text].map(terms);
    let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * body.len() as f64 / USUAL_LENGTH;
    let written = format!("{} {} {text}", passage.label(), passage.heading).to_lowercase();
    let (mut total, mut held) = (0.0, 0.0);
    for word in words {
        let uses = |terms: &[Term]| terms.iter().map(|term| word.worth(&term.text)).sum::<f64>();
        let uses = LABEL_WORTH * uses(&label).min(1.0)
            + HEADING_WORTH * uses(&heading).min(1.0)
            + uses(&body) / length;
        let form = if written.contains(&word.typed) { 1.0 } else { STEM_WORTH };
        total += form * word.weight * uses / (uses + SATURATION);
        held += word.weight * uses.min(1.0);
    }
    for [one, next] in words.array_windows() {
        let follows = |at: usize| body[at + 1..].iter().take(NEAR).any(|term| next.worth(&term.text) > 0.0);
        if (0..body.len()).any(|at| one.worth(&body[at].text) > 0.0 && follows(at)) {
            total += TOGETHER_WORTH * one.weight.min(next.weight);
        }
    }
    let share = held / words.iter().map(|word| word.weight).sum::<f64>();
    total * (0.5 + share) * passage.kind.worth()
}

/// The terms in `text` that were searched for.
fn found_in<'a>(text: &str, words: &'a [Word]) -> impl Iterator<Item = Term> + use<'a> {
    terms(text).into_iter().filter(|term| words.iter().any(|word| word.worth(&term.text) > 0.0))
}

/// A passage, by its first line that has the most of `words`.
fn hit(passage: Passage, words: &[Word]) -> Hit {
    let worth = |line: &str| {
        let terms = terms(line);
        let held = words.iter().filter(|word| terms.iter().any(|term| word.worth(&term.text) > 0.0));
        held.map(|word| word.weight).sum::<f64>()
    };
    let lines = passage.text.lines().zip(passage.line..).filter(|(line, _)| !line.trim().is_empty());
    let best = lines
        .map(|(text, line)| (worth(text), line, text))
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    let (_, line, text) = best.unwrap_or((0.0, passage.line, ""));
    let snippet = snippet(text, found_in(text, words).next().map_or(0, |term| term.span.start));
    let place = |at: usize| snippet[..at].chars().count() as u32;
    let indices = super::fuzzy::in_order(
        found_in(&snippet, words).flat_map(|term| place(term.span.start)..place(term.span.end)),
    );
    let Passage { path, thread, title, text, .. } = passage;
    let title = title.strip_prefix("Re: ").filter(|_| thread.is_some()).unwrap_or(&title).to_owned();
    Hit { path, line, title, snippet, thread, indices, passage: text }
}

/// The part of `line` around the byte `at`.
fn snippet(line: &str, at: usize) -> String {
    let is_long = line.chars().nth(SNIPPET).is_some();
    let start = line[..at].char_indices().nth_back(LEAD).filter(|_| is_long).map_or(0, |(start, _)| start);
    let end = line[start..].char_indices().nth(SNIPPET).map_or(line.len(), |(len, _)| start + len);
    let cut = |is_cut| if is_cut { "..." } else { "" };
    format!("{}{}{}", cut(start > 0), one_line(&line[start..end]), cut(end < line.len()))
}
