//! Finding what `forbid_import` and `forbid_code` forbid. All of this blocks.

use std::cell::LazyCell;

use super::Gate;
use super::range::Range;
use crate::code::{Comparison, Language, Outline, Reader, patterns};
use crate::domain::ownership::{Change, Offence, Pattern, RepoPath, Rule};
use crate::domain::prelude::*;

/// Whether an import of `name` is one of `package`, or of something in it.
fn is_within(name: &str, package: &str) -> bool {
    let name = name.strip_prefix("node:").filter(|_| !package.starts_with("node:")).unwrap_or(name);
    name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', ':']))
}

/// Whether `file` is what an entry of `forbid_import` names, as a path or as a module.
fn is_named(file: &RepoPath, entry: &str, importer: &RepoPath) -> bool {
    let as_path = entry.trim_start_matches("crate::").replace("::", "/").replace('.', "/");
    let is_module = !entry.contains('/') && as_path.contains('/');
    let mut pattern =
        Pattern::from(if entry.contains(['/', '*']) { entry.to_owned() } else { format!("/{entry}") });
    pattern.repo = pattern.repo.or(importer.repo.clone());
    let inside = format!("/{}", file.path.replace('.', "/"));
    pattern.matches(file) || (is_module && inside.contains(&format!("/{as_path}/")))
}

/// Whether added lines may break a rule. What this misses, such as an import by an alias, is found after the edit.
fn may_break(rule: &Rule, change: &Change) -> bool {
    let last_word = |entry: &'_ str| {
        let words = entry.trim_end_matches(".py").rsplit(|c: char| !c.is_alphanumeric() && c != '_');
        words.map(str::to_owned).find(|word| !word.is_empty()).unwrap_or_default()
    };
    let mut words = rule
        .imports
        .iter()
        .map(|entry| last_word(entry))
        .chain(rule.code.as_deref().map(|it| patterns::keyword(it).to_owned()));
    words.any(|word| change.added.iter().any(|(_, line)| line.contains(&word)))
}

impl Gate {
    fn syntax_rules(&self, path: &RepoPath) -> impl Iterator<Item = (usize, &Rule)> {
        let rules = self.policy.map.rules().iter().enumerate();
        rules.filter(|(_, rule)| {
            rule.is_on_syntax() && rule.covers(path) && Language::of(&path.path).is_some()
        })
    }

    /// All that is forbidden in this text of a file.
    fn offences(&self, path: &RepoPath, text: &str, reader: Option<&Reader>) -> Vec<Offence> {
        let Some(language) = Language::of(&path.path) else { return Vec::new() };
        let outline = LazyCell::new(|| Outline::of(language, text));
        let resolved =
            LazyCell::new(|| reader.map(|reader| reader.resolve(path, &outline)).unwrap_or_default());
        let mut found = Vec::new();
        for (place, rule) in self.syntax_rules(path) {
            let offence = |what: String, key: String, line: usize| {
                let text = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().to_owned();
                Offence { rule: place, what, key, line, text }
            };
            for entry in &rule.imports {
                let by_name =
                    outline.mentions.iter().filter(|it| is_within(&it.name, entry)).map(|it| (it.line, ""));
                let files = resolved
                    .iter()
                    .filter(|(it, file)| !is_within(&it.name, entry) && is_named(file, entry, path));
                let by_file =
                    files.map(|(it, file)| (it.line, file.path.rsplit('/').next().unwrap_or_default()));
                // A file that has the import may use it as often as it likes.
                let mut seen = BTreeSet::new();
                let firsts = by_name.chain(by_file).filter(|(_, name)| seen.insert(*name));
                found.extend(firsts.map(|(line, name)| {
                    offence(format!("imports of {entry}"), name.to_owned(), line as usize)
                }));
            }
            if let Some(pattern) = &rule.code {
                let matches = patterns::find(language, pattern, text).into_iter();
                found.extend(matches.map(|(line, key)| offence(format!("code like `{pattern}`"), key, line)));
            }
        }
        found
    }

    /// Fills in the offences of an edit that is about to be made in the checkout at `root`.
    pub(super) fn mark_edit(&self, change: &mut Change, root: &Path, [before, after]: [&str; 2]) {
        if self.syntax_rules(&change.path).any(|(_, rule)| may_break(rule, change)) {
            let has_imports = self.syntax_rules(&change.path).any(|(_, rule)| !rule.imports.is_empty());
            let reader =
                has_imports.then(|| self.reader(&[(change.path.repo.as_deref(), root)]).ok()).flatten();
            [change.old_offences, change.offences] =
                [before, after].map(|text| self.offences(&change.path, text, reader.as_ref()));
        }
    }

    /// The same for the changes of a range.
    pub(super) fn mark_range(&self, changes: &mut [Change], range: &Range) -> Result<()> {
        let mut ruled =
            changes.iter_mut().filter(|change| self.syntax_rules(&change.path).next().is_some()).peekable();
        if ruled.peek().is_some() {
            let Comparison { before, after, .. } =
                Comparison::of(&self.sources(std::slice::from_ref(range)), &self.cache())?;
            for change in ruled {
                let offences = |reader: &Reader| {
                    self.offences(&change.path, &reader.text(&change.path).unwrap_or_default(), Some(reader))
                };
                [change.old_offences, change.offences] = [&before, &after].map(offences);
            }
        }
        Ok(())
    }
}
