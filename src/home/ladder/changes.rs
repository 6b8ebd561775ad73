//! What others have landed in an agent's files since it was last there.

use std::collections::HashMap;

use super::reach::Reach;
use crate::domain::CommitId;
use crate::domain::agents::Agent;
use crate::domain::architecture::Drift;
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::domain::wake::{self, quote};
use crate::git;
use crate::home::paths::FleetPaths;
use crate::home::workspace::Repo;

/// How many commits are named, and how many files for each.
const NAMED: usize = 10;

/// How many files have their diff shown, and the most bytes of each.
const DIFFS: usize = 8;
const DIFF_BYTES: usize = 900;

/// What to look for.
pub struct Watch {
    pub since: Timestamp,
    pub map: Arc<Map>,
    /// Who handed in each commit that has gone through the merge queue.
    pub authors: HashMap<CommitId, Prefix>,
    /// For the architect, who is told of all that has landed.
    pub findings: Option<Findings>,
}

/// The findings between two commits of a repo.
pub type Findings = Box<dyn Fn(&Repo, &str, &str) -> Result<Drift> + Send + Sync>;

#[derive(Default)]
struct Landed {
    summary: String,
    diffs: String,
}

impl Watch {
    /// The commits, then what was `decided`, and last the diffs, which are the least loss to a cut.
    pub(super) fn report(&self, agent: &Agent, reach: &Reach, decided: &str) -> String {
        let mut all = Landed::default();
        let has_paths = |repo: &&Repo| {
            self.findings.is_some()
                || self.map.patterns_of(&agent.prefix).any(|own| own.repo.as_deref() == repo.label())
        };
        for repo in reach.workspace.repos().iter().filter(has_paths) {
            match self.landed(agent, repo, &reach.paths) {
                Ok(landed) => {
                    (all.summary, all.diffs) = (all.summary + &landed.summary, all.diffs + &landed.diffs)
                }
                Err(refusal) => {
                    all.summary += &format!("Fleet cannot tell what has landed: {}\n", refusal.message)
                }
            }
        }
        format!("{}{decided}{}", all.summary, all.diffs)
    }

    fn landed(&self, agent: &Agent, repo: &Repo, paths: &FleetPaths) -> Result<Landed> {
        let (root, label) = (&repo.root, repo.label());
        let target = repo.target(paths).map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
        let target = target.as_str();
        let Ok(tip) = git::changes::commit(root, target) else { return Ok(Landed::default()) };
        let base = self.base(root, target);
        let range = base.as_ref().map_or(tip.to_string(), |base| format!("{base}..{tip}"));
        let flags =
            ["log", "-z", "--no-show-signature", "--no-merges", "--no-renames", "--name-only", "--relative"];
        let log =
            git::run(root, [&flags[..], &["-5000", "--format=%x00%x00%H%n%an%n%s", &range, "--"]].concat())?;

        let is_own = |path: &&str| {
            self.findings.is_some()
                || self
                    .map
                    .owner_of(&RepoPath::new(label, path))
                    .is_some_and(|(owner, _)| *owner == agent.prefix)
        };
        let (mut lines, mut files) = (Vec::new(), BTreeSet::new());
        for entry in log.split("\0\0").map(|entry| entry.trim_start_matches('\0')) {
            let mut fields = entry.split('\0');
            let head: Vec<_> = fields.next().unwrap_or_default().splitn(3, '\n').collect();
            let [commit, author, subject] = head[..] else { continue };
            let paths: Vec<_> = fields
                .map(|path| path.trim_start_matches('\n'))
                .filter(|path| !path.is_empty())
                .filter(is_own)
                .collect();
            let by = self.authors.get(commit);
            if !paths.is_empty() && by != Some(&agent.prefix) {
                let (who, named) = (
                    by.map_or(author, Prefix::as_str),
                    paths[..paths.len().min(if self.findings.is_some() { 2 } else { NAMED })].join(", "),
                );
                lines.push(quote(&format!("{commit:.9} {who}: {subject:.120} ({named})")));
                files.extend(paths);
            }
        }
        if lines.is_empty() {
            return Ok(Landed::default());
        }

        let base = base.map_or_else(|| git::changes::empty_tree(root), Ok)?;
        let place = label.map(|label| format!(" in {label}")).unwrap_or_default();
        let (count, named) = (counted(lines.len(), "commit"), lines[..lines.len().min(NAMED)].concat());
        if let Some(findings) = &self.findings {
            let found = findings(repo, &base, &tip)
                .map_or_else(|fault| vec![format!("not checked: {fault}")], |it| it.lines(NAMED));
            let heading =
                if found.is_empty() { "Nothing in them departs from the architecture." } else { "Findings:" };
            let found: String = found.iter().map(|line| quote(line)).collect();
            let summary = format!(
                "{count} landed{place} ({base:.9}..{tip:.9}). {heading}\n{found}The latest:\n{named}"
            );
            return Ok(Landed { summary, diffs: String::new() });
        }
        let mut summary =
            format!("Others landed {count} in your files{place} ({base:.9}..{tip:.9}):\n{named}");
        let lacks = |folder: &Path| {
            folder.is_dir() && git::run(folder, ["merge-base", "--is-ancestor", &tip, "HEAD"]).is_err()
        };
        if repo.checkout_of(agent, paths).as_deref().is_some_and(lacks) {
            summary += &format!("Your checkout is behind: merge or rebase onto {tip:.9} before you edit.\n");
        }
        let diff = |path: &&str| {
            let flags = ["diff", "-U1", "--no-color", "--no-renames", "--no-ext-diff", "--no-textconv"];
            let patch =
                git::run(root, [&flags[..], &[&base, &tip, "--", &format!(":(literal){path}")]].concat())
                    .ok()?;
            Some(quote(&format!(
                "{path}\n{}",
                wake::cut(&patch[patch.find("\n@@")? + 1..], DIFF_BYTES, None)
            )))
        };
        let diffs: String = files.iter().take(DIFFS).filter_map(diff).collect();
        Ok(Landed {
            summary,
            diffs: if diffs.is_empty() { diffs } else { format!("The diff{place}:\n{diffs}") },
        })
    }

    /// Where the branch stood. The reflog knows when an old commit landed, which its own date does not tell.
    fn base(&self, root: &Path, target: &str) -> Option<CommitId> {
        // Git counts whole seconds, and to repeat a commit is better than to miss one.
        let then = self.since.as_second() - 1;
        let logged = git::run(root, ["rev-parse", "--verify", "--quiet", &format!("{target}@{{{then}}}")]);
        let dated = || {
            git::run(root, ["rev-list", "-1", "--first-parent", &format!("--before=@{then}"), target, "--"])
        };
        logged.or_else(|_| dated()).ok().filter(|commit| !commit.is_empty()).map(CommitId::new)
    }
}
