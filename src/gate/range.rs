//! The changes in a range of commits, or in a working tree, for the gate to judge.

use std::os::unix::fs::MetadataExt;

use super::Gate;
use crate::domain::CommitId;
use crate::domain::architecture::Finding;
use crate::domain::ownership::{Breach, Change, RepoPath, Rule};
use crate::domain::prelude::*;
use crate::git::merge::borrowed;
use crate::git::{self, changes};

/// One checkout: the label of its repo, and its folder.
pub type Checkout<'a> = (Option<&'a str>, &'a Path);

/// A part of one checkout's history.
#[derive(Clone)]
pub struct Range {
    pub repo: Option<String>,
    pub folder: PathBuf,
    pub base: String,
    /// None for the working tree.
    pub tip: Option<String>,
}

impl Range {
    pub fn new((repo, folder): Checkout, base: &str, tip: Option<&str>) -> Self {
        Self {
            repo: repo.map(str::to_owned),
            folder: folder.to_owned(),
            base: base.to_owned(),
            tip: tip.map(str::to_owned),
        }
    }
}

impl Gate {
    pub fn changes(&self, range: &Range) -> Result<Vec<Change>> {
        let Range { repo, folder, base, tip } = range;
        let has_rules = |path: &RepoPath| self.policy.map.has_rules_for(path);
        let mut changes = changes::between(folder, repo.as_deref(), base, tip.as_deref(), has_rules)?;
        self.mark_range(&mut changes, range).map(|()| changes)
    }

    /// What a range adds since its two ends parted, so that changes merged from upstream do not count.
    ///
    /// A single commit stands for all of it that the operator's checkout lacks; or, once merged, for itself.
    pub fn range(&self, checkout: Checkout, range: &str) -> Result<Range> {
        let folder = checkout.1;
        let commit = |name: &str| changes::commit(folder, if name.is_empty() { "HEAD" } else { name });
        let (base, tip) = match range.split_once("...").or(range.split_once("..")) {
            Some((from, to)) => (changes::merge_base(folder, &commit(to)?, &[commit(from)?])?, commit(to)?),
            None => {
                let tip = commit(range)?;
                let parted = changes::merge_base(folder, &tip, &self.upstreams(checkout)?)?;
                let parent = || commit(&format!("{tip}^")).or_else(|_| changes::empty_tree(folder));
                (if parted == tip { parent()? } else { parted }, tip)
            }
        };
        Ok(Range::new(checkout, &base, Some(&tip)))
    }

    /// What a checkout holds that has not landed: its own commits, not a colleague's, and what is not committed.
    pub fn unlanded(&self, checkout: Checkout) -> Result<Range> {
        let base = match changes::commit(checkout.1, "HEAD") {
            Ok(head) => match self.seated_at(checkout.1) {
                Some(stem) => borrowed::base(checkout.1, &head, &self.upstreams(checkout)?, stem)?,
                None => changes::merge_base(checkout.1, &head, &self.upstreams(checkout)?)?,
            },
            Err(_) => changes::empty_tree(checkout.1)?,
        };
        Ok(Range::new(checkout, &base, None))
    }

    /// The commits that work is measured against: the target's, and the one which that follows. In the
    /// operator's checkout, or where there is no target, what the operator has checked out counts too.
    fn upstreams(&self, (repo, folder): Checkout) -> Result<Vec<CommitId>> {
        let repo = self.ownership.workspace().repo(repo);
        let root = repo.map_or(folder, |repo| &repo.root);
        let target = repo.and_then(|repo| repo.target(&self.paths).ok());
        let fetched = repo.and_then(|repo| repo.line(target.as_deref()).fetched());
        let names = target
            .into_iter()
            .flat_map(|name| [format!("refs/heads/{name}"), format!("{name}@{{upstream}}")]);
        let mut found: Vec<CommitId> = names.filter_map(|name| changes::commit(root, &name).ok()).collect();
        found.extend(fetched);
        if found.is_empty() || folder == root {
            found.push(changes::commit(root, "HEAD")?);
            found.extend(changes::commit(root, "@{upstream}"));
        }
        Ok(found)
    }

    /// What an agent's tool, begun at `began`, may have done. In a tree of its own, that is all its work.
    pub fn check_work(&self, agent: &Prefix, began: Timestamp) -> Result<(Vec<Breach>, Vec<Finding>)> {
        let repos = self.ownership.workspace().repos();
        // In the middle of a merge or a rebase, the tree holds other people's work.
        let is_settled = |(_, folder): &Checkout| {
            git::checkout_of(folder).is_some() && git::operation_under_way(folder).is_none()
        };
        let ranges = |party: &Party| -> Result<Vec<Range>> {
            self.checkouts(party)
                .into_iter()
                .filter(is_settled)
                .map(|checkout| self.unlanded(checkout))
                .collect()
        };
        let changes = |ranges: &[Range]| -> Result<Vec<Change>> {
            let mut all = Vec::new();
            for range in ranges {
                let is_shared = repos.iter().any(|repo| repo.root == range.folder);
                let is_its = |change: &Change| {
                    !is_shared || changed_since(&range.folder.join(&change.path.path), began)
                };
                all.extend(self.changes(range)?.into_iter().filter(is_its));
            }
            Ok(all)
        };
        let own = ranges(&agent.party())?;
        let changed = changes(&own)?;
        let mut breaches = self.policy.check(&agent.party(), &changed);
        if *agent == self.policy.coordinator {
            let in_place = changes(&ranges(&Party::Operator)?)?;
            breaches.extend(in_place.iter().filter_map(|change| self.edit_in_place(&change.path)));
        }
        let mut findings =
            if !changed.is_empty() && self.has_diagram() { self.drift(&own)?.findings } else { Vec::new() };
        findings.retain(|finding| {
            !finding.doubt && changed.iter().any(|change| change.path.to_string() == finding.path)
        });
        Ok((breaches, findings))
    }

    /// Whether an edit that the hook allowed may yet be found wrong once it is made.
    pub fn looks_after_edits(&self) -> bool {
        self.policy.map.rules().iter().any(Rule::is_on_syntax) || self.has_diagram()
    }
}

/// Whether a file has changed since `moment`. For one that is gone, its folder tells.
fn changed_since(file: &Path, moment: Timestamp) -> bool {
    /// Files are stamped by a clock that lags by up to a tick.
    const TICK: i64 = 10;
    let found = file.ancestors().find_map(|path| path.symlink_metadata().ok());
    found.is_some_and(|found| {
        found.ctime() * 1000 + found.ctime_nsec() / 1_000_000 + TICK >= moment.as_millisecond()
    })
}
