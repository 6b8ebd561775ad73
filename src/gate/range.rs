//! The changes in a range of commits, or in a working tree, for the gate to judge.

use std::os::unix::fs::MetadataExt;

use super::Gate;
use crate::domain::CommitId;
use crate::domain::ownership::Change;
use crate::domain::prelude::*;
use crate::git::{self, changes};

/// One checkout: the label of its repo, and its folder.
pub type Checkout<'a> = (Option<&'a str>, &'a Path);

impl Gate {
    /// What changed between two ids; with no tip, up to the working tree.
    pub fn changes(&self, (repo, folder): Checkout, base: &str, tip: Option<&str>) -> Result<Vec<Change>> {
        changes::between(folder, repo, base, tip, |path| self.policy.map.has_rules_for(path))
    }

    /// What a range adds, judged from where its two ends parted, so that what came from upstream is nobody's doing.
    ///
    /// A single commit stands for all of it that the operator's checkout lacks; or, once merged, for itself.
    pub fn changes_in_range(&self, checkout: Checkout, range: &str) -> Result<Vec<Change>> {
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
        self.changes(checkout, &base, Some(&tip))
    }

    /// What a checkout holds that has not landed: its own commits, and what is not committed.
    pub fn changes_unlanded(&self, checkout: Checkout) -> Result<Vec<Change>> {
        let base = match changes::commit(checkout.1, "HEAD") {
            Ok(head) => changes::merge_base(checkout.1, &head, &self.upstreams(checkout)?)?,
            Err(_) => changes::empty_tree(checkout.1)?,
        };
        self.changes(checkout, &base, None)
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

    /// What an agent's command, begun at `began`, may have changed. In a tree of its own, that is all its work.
    pub fn changes_by_command(&self, agent: &Prefix, began: Timestamp) -> Result<Vec<Change>> {
        let mut all = Vec::new();
        let mine = self.checkouts(&agent.party());
        for (checkout @ (_, folder), repo) in mine.into_iter().zip(self.ownership.workspace().repos()) {
            // In the middle of a merge or a rebase, the tree holds other people's work.
            if git::checkout_of(folder).is_none() || git::operation_under_way(folder).is_some() {
                continue;
            }
            let is_shared = folder == repo.root;
            let changes = self.changes_unlanded(checkout)?.into_iter();
            all.extend(
                changes.filter(|change| !is_shared || changed_since(&folder.join(&change.path.path), began)),
            );
        }
        Ok(all)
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
