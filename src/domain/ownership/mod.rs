//! Who owns which paths, and which lines may not be added where.

mod change;
mod coverage;
mod grants;
mod path;
mod policy;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::OnceLock;

use regex::Regex;

use super::prelude::*;

pub use change::Change;
pub use coverage::Coverage;
pub use grants::{Grant, Grants};
pub use path::{Pattern, RepoPath};
pub use policy::{Breach, BreachKind, Policy};

/// The name of a map's file.
pub const FILE: &str = "ownership.yaml";

/// One pattern of one owner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub owner: Prefix,
    pub pattern: Pattern,
    /// Where it is written, such as `ownership.yaml line 4`.
    pub place: String,
}

/// Text that may not be added to some paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub within: Vec<Pattern>,
    #[serde(default)]
    pub except: Vec<Pattern>,
    pub forbid: String,
    pub why: String,
    pub place: String,
    #[serde(skip)]
    regex: OnceLock<Option<Regex>>,
}

impl Rule {
    pub fn new(
        within: Vec<Pattern>,
        except: Vec<Pattern>,
        forbid: String,
        why: String,
        place: String,
    ) -> Result<Self, String> {
        let regex = Regex::new(&forbid).map_err(|error| {
            let cause = error.to_string();
            format!(
                "the regex {forbid:?} is wrong: {}",
                cause.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })?;
        Ok(Self { within, except, forbid, why, place, regex: Some(regex).into() })
    }

    pub fn covers(&self, path: &RepoPath) -> bool {
        self.within.iter().any(|pattern| pattern.matches(path))
            && !self.except.iter().any(|pattern| pattern.matches(path))
    }

    fn forbids(&self, line: &str) -> bool {
        // A hook lives for one edit, and compiling would be much of its time.
        if self.regex.get().is_none() && regex::escape(&self.forbid) == self.forbid {
            return line.contains(&self.forbid);
        }
        self.regex
            .get_or_init(|| Regex::new(&self.forbid).ok())
            .as_ref()
            .is_some_and(|regex| regex.is_match(line))
    }
}

/// The ownership map of the whole workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Map {
    /// The most specific first, and so the first that matches wins.
    entries: Vec<Entry>,
    exempt: Vec<Pattern>,
    rules: Vec<Rule>,
}

impl Map {
    pub fn new(mut entries: Vec<Entry>, exempt: Vec<Pattern>, rules: Vec<Rule>) -> Self {
        entries.sort_by_cached_key(|entry| {
            (Reverse(entry.pattern.specificity()), entry.owner.short().to_owned())
        });
        Self { entries, exempt, rules }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether it has an owner or a rule in the repo with this label.
    pub fn speaks_for(&self, repo: Option<&str>) -> bool {
        let patterns = self
            .entries
            .iter()
            .map(|entry| &entry.pattern)
            .chain(self.rules.iter().flat_map(|rule| &rule.within));
        patterns.into_iter().any(|pattern| pattern.repo.as_deref() == repo)
    }

    /// The entry that decides whose a path is; none if it is unowned or exempt.
    pub fn entry_for(&self, path: &RepoPath) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.pattern.matches(path)).filter(|_| !self.is_exempt(path))
    }

    pub fn owner_of(&self, path: &RepoPath) -> Option<(&Prefix, &Pattern)> {
        self.entry_for(path).map(|entry| (&entry.owner, &entry.pattern))
    }

    pub fn exemption(&self, path: &RepoPath) -> Option<&Pattern> {
        self.exempt.iter().find(|pattern| pattern.matches(path))
    }

    pub fn is_exempt(&self, path: &RepoPath) -> bool {
        self.exemption(path).is_some()
    }

    pub fn patterns_of<'a>(&'a self, owner: &'a Prefix) -> impl Iterator<Item = &'a Pattern> {
        self.entries.iter().filter(move |entry| entry.owner == *owner).map(|entry| &entry.pattern)
    }

    pub fn has_rules_for(&self, path: &RepoPath) -> bool {
        self.rules.iter().any(|rule| rule.covers(path))
    }
}
