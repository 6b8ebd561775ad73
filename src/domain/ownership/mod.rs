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

pub use change::{Change, Offence};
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

/// What may not be added to some paths.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub within: Vec<Pattern>,
    pub except: Vec<Pattern>,
    /// A regex for lines.
    pub forbid: Option<String>,
    /// Paths and packages.
    pub imports: Vec<String>,
    /// An ast-grep pattern.
    pub code: Option<String>,
    pub why: String,
    pub place: String,
    #[serde(skip)]
    regex: OnceLock<Option<Regex>>,
}

impl Rule {
    pub fn new(
        within: Vec<Pattern>,
        except: Vec<Pattern>,
        forbid: Option<String>,
        why: String,
        place: String,
    ) -> Result<Self, String> {
        let compile = |forbid: &String| {
            Regex::new(forbid).map_err(|error| {
                let cause = error.to_string();
                format!(
                    "the regex {forbid:?} is wrong: {}",
                    cause.lines().last().unwrap_or_default().trim_start_matches("error: ")
                )
            })
        };
        let regex = forbid.as_ref().map(compile).transpose()?.into();
        Ok(Self { within, except, forbid, why, place, regex, ..Self::default() })
    }

    pub fn is_on_syntax(&self) -> bool {
        self.code.is_some() || !self.imports.is_empty()
    }

    /// What it forbids, in words.
    pub fn describe(&self) -> String {
        let line = self.forbid.iter().map(|regex| format!("line that matches `{regex}`"));
        let imports = (!self.imports.is_empty()).then(|| format!("import of {}", self.imports.join(" or ")));
        let code = self.code.iter().map(|pattern| format!("code like `{pattern}`"));
        line.chain(imports).chain(code).collect::<Vec<_>>().join(", and no ")
    }

    pub fn covers(&self, path: &RepoPath) -> bool {
        self.within.iter().any(|pattern| pattern.matches(path))
            && !self.except.iter().any(|pattern| pattern.matches(path))
    }

    fn forbids(&self, line: &str) -> bool {
        let Some(forbid) = &self.forbid else { return false };
        // A hook lives for one edit, and compiling would be much of its time.
        if self.regex.get().is_none() && regex::escape(forbid) == *forbid {
            return line.contains(forbid);
        }
        self.regex.get_or_init(|| Regex::new(forbid).ok()).as_ref().is_some_and(|regex| regex.is_match(line))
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

    /// The same with more entries, which take over the patterns that others have.
    pub fn with(&self, more: &[Entry]) -> Self {
        let kept = self.entries.iter().filter(|entry| more.iter().all(|new| new.pattern != entry.pattern));
        Self::new(kept.chain(more).cloned().collect(), self.exempt.clone(), self.rules.clone())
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
