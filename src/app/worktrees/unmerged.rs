//! What an agent has made that has not landed. All of this blocks.

use super::Worktrees;
use crate::app::prelude::*;
use crate::domain::text::digest;
use crate::domain::worktrees::first_branch;
use crate::git;
use crate::git::merge::{borrowed, dropped, name_some, work};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unmerged {
    /// Changes with the work.
    pub stamp: String,
    /// Such as `2 commits on fleet/api`.
    pub text: String,
}

impl Worktrees {
    /// Leaves out a colleague's commits, and those that lead to the `settled` ones.
    pub fn unmerged(&self, settled: &[CommitId]) -> Result<Option<Unmerged>> {
        let (mut lines, mut tips, first) =
            (Vec::new(), String::new(), format!("refs/heads/{}", first_branch(&self.stem)));
        for tree in self.trees.iter().filter(|tree| !tree.is_adopted && tree.is_made()) {
            let (top, target) = (&tree.top, tree.target().commit()?);
            let place = cell(tree.repo.label().map(|repo| format!(" in {repo}")));
            let flags =
                ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "--no-merged", &target];
            let listed = git::run(top, flags.into_iter().chain([first.as_str(), &format!("{first}+*")]))?;
            for (tip, branch) in listed.lines().filter_map(|line| line.split_once(' ')) {
                let others =
                    borrowed::within(top, tip, &target, &self.stem)?.into_iter().map(|basis| basis.commit);
                let others: Vec<_> = others.chain([target.clone()]).chain(settled.iter().cloned()).collect();
                let own = dropped::beyond(top, tip, &others)?;
                if dropped::replayable(top, &own)?.is_none_or(|plain| !plain.is_empty()) {
                    lines.push(format!("{} on {branch}{place}", counted(own.len(), "commit")));
                    tips += tip;
                }
            }
            let loose = work::uncommitted(top)?;
            lines.extend(
                (!loose.is_empty()).then(|| format!("uncommitted changes{place} to {}", name_some(&loose))),
            );
        }
        let text = lines.join("; ");
        Ok((!lines.is_empty())
            .then(|| Unmerged { stamp: digest(format!("{tips}{text}").as_bytes(), 12), text }))
    }
}
