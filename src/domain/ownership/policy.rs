//! The one judgement behind the hook before an edit, the check after a command, and the check of a range.

use std::collections::HashMap;

use super::{Change, Entry, FILE, Grant, Map, RepoPath, Rule};
use crate::domain::bus::Message;
use crate::domain::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BreachKind {
    /// The path is another agent's.
    Foreign,
    /// An added line is forbidden.
    Rule,
    /// The path is no agent's to edit: the map, the home, another checkout.
    Protected,
}

/// One thing that is not allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    pub kind: BreachKind,
    pub path: String,
    pub owner: Option<Prefix>,
    /// The number of the forbidden line.
    pub line: Option<usize>,
    /// The forbidden line, and the rule's reason.
    pub text: Option<String>,
    pub why: Option<String>,
    #[serde(flatten)]
    pub refusal: Refusal,
}

impl Breach {
    pub fn protected(path: String, refusal: Refusal) -> Self {
        Self { kind: BreachKind::Protected, path, owner: None, line: None, text: None, why: None, refusal }
    }

    /// Of a line that has `what` a rule forbids.
    fn of_rule(rule: &Rule, what: &str, path: &RepoPath, number: usize, line: &str) -> Self {
        let text = Message::subject_from(line);
        let refusal = refusal!(
            format!("{path} may not gain the line `{text}` ({} forbids {what}): {}", rule.place, rule.why),
            "do it the way that the rule asks; if the rule is wrong, say so to whoever keeps it"
        );
        let breach = Self::protected(path.to_string(), refusal);
        Self {
            kind: BreachKind::Rule,
            line: Some(number),
            text: Some(text),
            why: Some(rule.why.clone()),
            ..breach
        }
    }

    /// Breaches as a model or a person reads them. A long list is cut, and says so.
    pub fn report(breaches: &[Self]) -> String {
        const SHOWN: usize = 10;
        let more = breaches.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
        breaches
            .iter()
            .take(SHOWN)
            .map(|breach| breach.refusal.report())
            .chain(more)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// All that the judgement depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    /// Stored with the territory, and not here a second time.
    #[serde(skip)]
    pub map: Arc<Map>,
    pub coordinator: Prefix,
    /// The agents that have been spawned; the paths of any other owner are shared. None where there is no fleet to
    /// ask, as in CI, and every owner counts.
    pub spawned: Option<BTreeSet<Prefix>>,
    pub grants: Vec<Grant>,
}

impl Policy {
    /// The entry that keeps others from a path, if one does.
    pub fn holder(&self, path: &RepoPath) -> Option<&Entry> {
        self.map
            .entry_for(path)
            .filter(|entry| self.spawned.as_ref().is_none_or(|spawned| spawned.contains(&entry.owner)))
    }

    /// Whom to ask about the map and the home, and how.
    pub fn keeper(&self) -> String {
        match self.spawned.as_ref().is_none_or(|spawned| spawned.contains(&self.coordinator)) {
            true => format!("{} with send_message", self.coordinator),
            false => "the operator with ask_operator".to_owned(),
        }
    }

    pub fn may_cross(&self, party: &Party) -> bool {
        party.agent().is_none_or(|agent| *agent == self.coordinator)
    }

    /// What `author` may not do among `changes`. Rules hold for everyone.
    pub fn check(&self, author: &Party, changes: &[Change]) -> Vec<Breach> {
        let specialist = author.agent().filter(|_| !self.may_cross(author));
        let crossings = changes.iter().filter_map(|change| self.crossing(specialist?, &change.path));
        let rules = self.map.rules().iter();
        crossings.chain(rules.flat_map(|rule| broken(rule, changes))).chain(self.offences(changes)).collect()
    }

    /// What rules on syntax forbid, and none of the changed files had before.
    fn offences(&self, changes: &[Change]) -> Vec<Breach> {
        let mut old: Vec<_> = changes
            .iter()
            .flat_map(|change| change.old_offences.iter().map(move |it| (change, it)))
            .collect();
        let mut new: Vec<_> =
            changes.iter().flat_map(|change| change.offences.iter().map(move |it| (change, it))).collect();
        // Of two that are alike, the one on an added line is the new one.
        // Old offences are matched within their own file first, and then across files.
        new.sort_by_key(|(change, it)| change.added.iter().any(|(line, _)| *line == it.line));
        for is_moved in [false, true] {
            new.retain(|(change, it)| {
                let is_it = |(was_in, was): &(&Change, &super::Offence)| {
                    (is_moved || was_in.path == change.path)
                        && (was.rule, &was.what, &was.key) == (it.rule, &it.what, &it.key)
                };
                let Some(place) = old.iter().position(is_it) else { return true };
                old.swap_remove(place);
                false
            });
        }
        let breach = |(change, it): (&Change, &super::Offence)| {
            Some(Breach::of_rule(self.map.rules().get(it.rule)?, &it.what, &change.path, it.line, &it.text))
        };
        new.into_iter().filter_map(breach).collect()
    }

    /// The grant under which `agent` may change a path of another's, and that owner.
    pub fn loan(&self, agent: &Prefix, path: &RepoPath) -> Option<(&Grant, &Prefix)> {
        let owner = &self.holder(path).filter(|entry| entry.owner != *agent)?.owner;
        // An owner lends only what is still its own, however wide the pattern.
        let lends = |grant: &&Grant| {
            grant.to == *agent
                && (self.may_cross(&grant.from) || grant.from.agent() == Some(owner))
                && grant.paths.iter().any(|lent| lent.matches(path))
        };
        Some((self.grants.iter().find(lends)?, owner))
    }

    fn crossing(&self, agent: &Prefix, path: &RepoPath) -> Option<Breach> {
        if path.path == FILE {
            let message = format!("{path} sets ownership, and is not yours to change");
            let hint = format!("propose the change to {}", self.keeper());
            return Some(Breach::protected(path.to_string(), refusal!(message, hint)));
        }
        let Entry { owner, pattern, place } = self.holder(path).filter(|entry| entry.owner != *agent)?;
        if self.loan(agent, path).is_some() {
            return None;
        }
        let refusal = refusal!(
            "{path} belongs to {owner} ({place}: {pattern})",
            "ask {owner} with send_message; it can make the change or grant you access"
        );
        Some(Breach {
            kind: BreachKind::Foreign,
            owner: Some(owner.clone()),
            ..Breach::protected(path.to_string(), refusal)
        })
    }
}

/// The added lines that `rule` forbids. One that only moved between the rule's files was already there.
fn broken(rule: &Rule, changes: &[Change]) -> Vec<Breach> {
    let covered: Vec<_> = changes.iter().filter(|change| rule.covers(&change.path)).collect();
    let mut moved: HashMap<&str, usize> = HashMap::new();
    covered
        .iter()
        .flat_map(|change| &change.removed)
        .for_each(|line| *moved.entry(line.trim()).or_default() += 1);
    let mut breaches = Vec::new();
    for Change { path, added, .. } in covered {
        for (number, line) in added.iter().filter(|(_, line)| rule.forbids(line)) {
            if let Some(left @ 1..) = moved.get_mut(line.trim()) {
                *left -= 1;
                continue;
            }
            breaches.push(Breach::of_rule(
                rule,
                rule.forbid.as_deref().unwrap_or_default(),
                path,
                *number,
                line,
            ));
        }
    }
    breaches
}
