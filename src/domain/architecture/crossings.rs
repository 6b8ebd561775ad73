//! The imports that a change adds between boxes, and the circles that they close.

use std::collections::{HashMap, HashSet, VecDeque};

use super::boxes::{Boxes, Way};
use super::{Drift, Finding, FindingKind, Import};
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;

/// How many imports go each way between boxes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Traffic(BTreeMap<Way, usize>);

impl Traffic {
    /// As it is once the imports `before` have made way for those `after`.
    pub fn changed(mut self, boxes: &Boxes, before: &[Import], after: &[Import]) -> Self {
        for (imports, sign) in [(after, 1), (before, -1)] {
            for (way, own) in boxes.sort(imports.iter().filter(|import| import.counts())) {
                let count = self.0.entry(way).or_default();
                *count = count.saturating_add_signed(sign * own.len() as isize);
            }
        }
        self.0.retain(|_, count| *count > 0);
        self
    }

    pub fn has(&self, way: Way) -> bool {
        self.0.contains_key(&way)
    }

    /// The boxes of the shortest circle that begins with `way`, with the first again at the end.
    fn circle(&self, (from, to): Way) -> Option<Vec<usize>> {
        let (mut paths, mut seen) = (VecDeque::from([vec![from, to]]), HashSet::from([to]));
        while let Some(path) = paths.pop_front() {
            let last = *path.last()?;
            if last == from {
                return Some(path);
            }
            let onward = self.0.range((last, 0)..(last + 1, 0)).map(|((_, next), _)| *next);
            paths.extend(onward.filter(|next| seen.insert(*next)).map(|next| [&path[..], &[next]].concat()));
        }
        None
    }
}

/// The imports between boxes that a change adds, the first of each file and target.
pub struct Crossings<'a> {
    boxes: &'a Boxes<'a>,
    added: BTreeMap<Way, Vec<&'a Import>>,
}

/// What a change does to files.
#[derive(Default)]
pub struct Reshaping {
    /// From each file that was moved to where it is now.
    pub moves: HashMap<RepoPath, RepoPath>,
    /// Every path that differs.
    pub touched: HashSet<RepoPath>,
}

impl<'a> Crossings<'a> {
    /// From the imports that the changed files had `before`, and have `after`.
    pub fn new(boxes: &'a Boxes<'a>, before: &[Import], after: &'a [Import], files: &Reshaping) -> Self {
        let now = |path: &RepoPath| files.moves.get(path).unwrap_or(path).clone();
        let before: Vec<_> =
            before.iter().map(|it| Import { from: now(&it.from), to: now(&it.to), ..it.clone() }).collect();
        let pair = |import: &Import| (import.from.clone(), import.target());
        let (mut old, mut added) = (boxes.sort(&before), boxes.sort(after));
        for (way, new) in &mut added {
            let mut gone = old.remove(way).unwrap_or_default();
            // An import that was only a guess was never checked, so it does not excuse a sure one.
            let sure: HashSet<_> = new.iter().filter(|it| !it.is_guess).map(|it| pair(it)).collect();
            gone.retain(|import| !import.is_guess || !sure.contains(&pair(import)));
            let [mut known, kept] =
                [&gone, &*new].map(|imports| imports.iter().map(|it| pair(it)).collect::<HashSet<_>>());
            gone.retain(|import| !kept.contains(&pair(import)));
            new.sort_by_key(|import| (import.is_guess, import.is_type_only));
            new.retain(|import| known.insert(pair(import)));
            new.retain(|import| {
                // It followed what it names into another file; or it went along with the code that needs it.
                let has_followed = |old: &&Import| old.from == import.from && files.touched.contains(&old.to);
                if gone.iter().any(has_followed) {
                    return false;
                }
                let Some(carried) = gone.iter().position(|old| old.target() == import.target()) else {
                    return true;
                };
                gone.swap_remove(carried);
                false
            });
        }
        added.retain(|_, imports| !imports.is_empty());
        Self { boxes, added }
    }

    /// The ways that could close a circle, the undrawn first.
    pub fn ways(&self) -> Vec<Way> {
        let is_sure = |(way, imports): (&Way, &Vec<&Import>)| imports[0].counts().then_some(*way);
        let mut ways: Vec<_> =
            self.added.iter().filter_map(is_sure).filter(|way| !self.boxes.is_mutual(*way)).collect();
        ways.sort_by_key(|way| self.boxes.is_drawn(*way));
        ways
    }

    fn finding(kind: FindingKind, import: &Import, what: &str) -> Finding {
        let types = if import.is_type_only { ", for types only" } else { "" };
        let text = format!("imports {}{types}, {what}", import.target());
        Finding {
            doubt: import.is_guess,
            type_only: import.is_type_only,
            ..Finding::new(kind, &import.from, import.line, &text)
        }
    }

    /// Adds a finding for each statement that has no arrow.
    pub fn add_undrawn(&self, drift: &mut Drift) {
        for (way, imports) in self.added.iter().filter(|(way, _)| !self.boxes.is_drawn(**way)) {
            let (from, to, mut statements) = (self.boxes.id(way.0), self.boxes.id(way.1), HashSet::new());
            let what = format!("and the diagram has no arrow from {from} to {to}");
            let firsts = imports.iter().filter(|import| statements.insert((&import.from, import.line)));
            drift.findings.extend(firsts.map(|import| Self::finding(FindingKind::Import, import, &what)));
            if imports[0].counts() {
                drift.arrows.push((from.to_owned(), to.to_owned()));
            }
        }
    }

    /// A finding for each circle that one of `ways` closes, given the traffic after the change.
    pub fn circles(&self, ways: impl Iterator<Item = Way>, traffic: &Traffic) -> Vec<Finding> {
        let mut seen = HashSet::new();
        let closed = ways.filter_map(|way| {
            let circle =
                traffic.circle(way).filter(|circle| seen.insert(BTreeSet::from_iter(circle.clone())))?;
            let ids: Vec<_> = circle.into_iter().map(|place| self.boxes.id(place)).collect();
            let what = format!("which closes the circle {}", ids.join(" → "));
            Some(Self::finding(FindingKind::Cycle, self.added.get(&way)?[0], &what))
        });
        closed.collect()
    }
}
