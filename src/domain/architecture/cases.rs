//! The tests that a change deletes or skips.

use std::collections::HashSet;

use super::{Finding, FindingKind};
use crate::domain::ownership::RepoPath;
use crate::domain::text::counted;

/// One test.
#[derive(Debug)]
pub struct Case {
    pub name: String,
    /// The line of whatever skips it, or else its own.
    pub line: u32,
    pub skip: Skip,
    /// The words of its body, by which it is recognised after a rename.
    pub words: HashSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Never,
    /// On some condition.
    Sometimes,
    /// It runs alone, as with `it.only`.
    Others,
    Always,
}

/// The tests of one changed file.
pub struct Suite {
    /// Where it is now, unless it is deleted.
    pub path: RepoPath,
    pub is_deleted: bool,
    pub before: Vec<Case>,
    pub after: Vec<Case>,
}

/// The share of their words that two things have in common, in percent.
fn likeness(one: &HashSet<String>, other: &HashSet<String>) -> usize {
    (200 * one.intersection(other).count()).checked_div(one.len() + other.len()).unwrap_or(100)
}

impl Case {
    /// The words of its name, however they are joined.
    fn name_words(&self) -> HashSet<String> {
        let spaced = self
            .name
            .chars()
            .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()));
        let spaced: String = spaced.collect();
        spaced
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !matches!(*word, "" | "test"))
            .map(str::to_owned)
            .collect()
    }

    /// Whether `new` is this test, written again under another name.
    fn is_rewritten_as(&self, new: &Self) -> bool {
        match likeness(&self.words, &new.words) {
            70.. => true,
            30.. => likeness(&self.name_words(), &new.name_words()) >= 50,
            _ => false,
        }
    }
}

type Placed<'a> = (usize, &'a Case);

/// Takes out of both lists the tests that are the same one, and returns those pairs.
fn pair_up<'a>(old: &mut Vec<Placed<'a>>, new: &mut Vec<Placed<'a>>) -> Vec<(&'a Case, Placed<'a>)> {
    /// Beyond this many comparisons, a renamed test is known only by its whole body.
    const MOST: usize = 1_000_000;
    let mut pairs = Vec::new();
    let rules: [fn(Placed, Placed) -> bool; 5] = [
        |(own, a), (other, b)| own == other && a.name == b.name && a.words == b.words,
        |(own, a), (other, b)| own == other && a.name == b.name,
        |(_, a), (_, b)| a.name == b.name,
        |(_, a), (_, b)| a.words == b.words,
        |(_, a), (_, b)| a.is_rewritten_as(b),
    ];
    for (round, is_same) in rules.into_iter().enumerate() {
        if round + 1 < rules.len() || old.len() * new.len() <= MOST {
            old.retain(|own| {
                let Some(place) = new.iter().position(|other| is_same(*own, *other)) else { return true };
                pairs.push((own.1, new.remove(place)));
                false
            });
        }
    }
    pairs
}

fn names(cases: &[&Case]) -> String {
    let first: Vec<_> = cases.iter().take(3).map(|case| format!("`{}`", case.name)).collect();
    match cases.len() {
        1 => format!("the test {}", first[0]),
        count => {
            format!("{}: {}{}", counted(count, "test"), first.join(", "), if count > 3 { ", …" } else { "" })
        }
    }
}

pub fn findings(suites: &[Suite]) -> Vec<Finding> {
    let all = |side: fn(&Suite) -> &[Case]| -> Vec<Placed> {
        suites
            .iter()
            .enumerate()
            .flat_map(|(place, suite)| side(suite).iter().map(move |case| (place, case)))
            .collect()
    };
    let (mut deleted, mut added) = (all(|suite| &suite.before), all(|suite| &suite.after));
    let pairs = pair_up(&mut deleted, &mut added);
    let mut skipped = std::collections::BTreeMap::<_, Vec<&Case>>::new();
    // A new test that is skipped takes nothing away, unless it silences the others.
    let grown = pairs.into_iter().filter(|(old, (_, new))| new.skip > old.skip).map(|(_, new)| new);
    for (place, case) in grown.chain(added.iter().copied().filter(|(_, case)| case.skip == Skip::Others)) {
        skipped.entry((place, case.line, case.skip)).or_default().push(case);
    }
    let finding =
        |place: usize, line, text: String| Finding::new(FindingKind::Test, &suites[place].path, line, &text);
    let mut found = Vec::from_iter(skipped.into_iter().map(|((place, line, skip), cases)| match skip {
        Skip::Others => finding(place, line, format!("skips all but {}", names(&cases))),
        Skip::Sometimes => finding(place, line, format!("skips on a condition {}", names(&cases))),
        Skip::Always | Skip::Never => finding(place, line, format!("skips {}", names(&cases))),
    }));
    // One that never ran is no loss.
    deleted.retain(|(_, case)| case.skip != Skip::Always);
    for own in deleted.chunk_by(|a, b| a.0 == b.0) {
        let (place, cases) = (own[0].0, Vec::from_iter(own.iter().map(|(_, case)| *case)));
        // One that is new in the same file, and like it, may be the same test written again.
        let is_rewritten = |old: &&Case| {
            added.iter().any(|(other, new)| *other == place && likeness(&old.words, &new.words) >= 55)
        };
        let file = if suites[place].is_deleted { "this file, with " } else { "" };
        let text = format!("deletes {file}{}", names(&cases));
        found.push(Finding { doubt: cases.iter().all(is_rewritten), ..finding(place, cases[0].line, text) });
    }
    found
}
