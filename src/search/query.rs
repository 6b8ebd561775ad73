//! What was asked for, in the terms of the index.

use rusqlite::Connection;

use super::words::{Term, is_unspaced, terms};

/// The most characters and terms of a query that count.
const MAX_QUERY: usize = 2000;
const MAX_TERMS: usize = 32;

/// Words that a question has, whatever it is about.
const FILLERS: &str = "a about an and any are as at be by can could did do does for from has have how i if in into is it its me \
                       my of on or our should so that the their them then there these they this to was we were what when \
                       where which who why will with would you your";

/// What a longer word is worth that only starts like the one asked for.
const PREFIX_WORTH: f64 = 0.3;

pub struct Word {
    text: String,
    /// With its ending, in lower case.
    pub typed: String,
    /// Longer words that start with it count too.
    is_prefix: bool,
    /// The rarer, the more.
    pub weight: f64,
}

impl Word {
    pub fn worth(&self, term: &str) -> f64 {
        match term.strip_prefix(&self.text) {
            Some("") => 1.0,
            Some(_) if self.is_prefix => PREFIX_WORTH,
            _ => 0.0,
        }
    }

    fn pattern(&self) -> String {
        format!("\"{}\"{}", self.text, if self.is_prefix { "*" } else { "" })
    }
}

pub struct Query {
    /// In the order in which they were typed, less those that nothing has.
    pub words: Vec<Word>,
    /// What was in quotes, which a passage must have.
    phrases: Vec<String>,
}

/// The pattern for passages that have `text`'s words in a row, if it has any.
pub fn phrase(text: &str) -> Option<String> {
    let run: Vec<_> = searched(text)
        .into_iter()
        .filter(|term| !term.is_extra)
        .map(|term| term.text)
        .take(MAX_TERMS)
        .collect();
    (!run.is_empty()).then(|| format!("\"{}\"", run.join(" ")))
}

fn searched(text: &str) -> Vec<Term> {
    let mut found = terms(text);
    // The last character of an unspaced run is already in the pair before it.
    found.dedup_by(|term, before| term.text.starts_with(is_unspaced) && term.span.end == before.span.end);
    found
}

impl Query {
    pub fn parse(text: &str, index: &Connection) -> rusqlite::Result<Self> {
        let text = text.chars().take(MAX_QUERY).collect::<String>().replace(['“', '”'], "\"");
        let parts: Vec<_> = text.split('"').collect();
        let phrases =
            parts[..parts.len() - 1].iter().skip(1).step_by(2).filter_map(|part| phrase(part)).collect();
        let mut found = searched(&text);
        let is_filler = |term: &Term| {
            FILLERS.split_whitespace().any(|it| it.eq_ignore_ascii_case(&text[term.span.clone()]))
        };
        if !found.iter().all(is_filler) {
            // A whole version does not stand for its series.
            found.retain(|term| !(is_filler(term) || term.is_extra && term.text.contains('.')));
        }
        let all: i64 =
            index.query_row("SELECT coalesce(sum(passages), 0) FROM sources", [], |row| row.get(0))?;
        let mut words: Vec<Word> = Vec::new();
        for term in found.into_iter().take(MAX_TERMS) {
            if let Some(word) = weigh(term.text, text[term.span].to_lowercase(), all, index)?
                .filter(|word| words.iter().all(|it| it.text != word.text))
            {
                words.push(word);
            }
        }
        Ok(Self { words, phrases })
    }

    /// In FTS5's syntax.
    pub fn pattern(&self) -> Option<String> {
        let any: Vec<_> = self.words.iter().map(Word::pattern).collect();
        let parts = self.phrases.iter().cloned().chain([format!("({})", any.join(" OR "))]);
        (!any.is_empty()).then(|| parts.collect::<Vec<_>>().join(" AND "))
    }
}

/// A word as the index has it: itself, or the start of longer ones, or failing those the nearest in spelling.
fn weigh(text: String, typed: String, all: i64, index: &Connection) -> rusqlite::Result<Option<Word>> {
    let length = text.chars().count();
    let is_prefix = !text.contains('.') && (length > 3 || (length == 1 && text.starts_with(is_unspaced)));
    let may_be_typo = length > 3 && text.chars().all(|c| c.is_alphabetic() && !is_unspaced(c));
    let count = |word: &Word| -> rusqlite::Result<i64> {
        index
            .prepare_cached("SELECT count(*) FROM terms WHERE terms MATCH ?")?
            .query_row([word.pattern()], |row| row.get(0))
    };
    let mut word = Word { text, typed, is_prefix, weight: 0.0 };
    let mut users = count(&word)?;
    if users == 0 && (length == 3 || may_be_typo) {
        let near = if may_be_typo { nearest(&word.text, index)? } else { None };
        word = Word { is_prefix: near.is_none(), text: near.unwrap_or(word.text), ..word };
        users = count(&word)?;
    }
    word.weight = (1.0 + ((all - users).max(0) as f64 + 0.5) / (users as f64 + 0.5)).ln();
    Ok((users > 0).then_some(word))
}

/// The commonest of the terms that begin with the same letter and are fewest slips away: one, or in a long word two.
fn nearest(word: &str, index: &Connection) -> rusqlite::Result<Option<String>> {
    let (first, most) =
        (word.chars().next().unwrap_or_default(), if word.chars().count() > 6 { 2 } else { 1 });
    let mut listing = index.prepare("SELECT term, doc FROM vocabulary WHERE term >= ? AND term < ?")?;
    let range = [first.to_string(), format!("{first}{}", char::MAX)];
    let known =
        listing.query_map(range, |row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?)))?.flatten();
    let near = known.map(|(term, users)| (strsim::osa_distance(word, &term), -users, term));
    Ok(near.filter(|(slips, ..)| *slips <= most).min().map(|(.., term)| term))
}
