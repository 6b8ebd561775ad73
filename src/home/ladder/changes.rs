//! What has changed since an agent was last told: in its files, in what they import, and in the documents that bind it.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Reach, documents};
use crate::code::{Cache, Reader, Source, Tip};
use crate::domain::CommitId;
use crate::domain::agents::Agent;
use crate::domain::architecture::Drift;
use crate::domain::memory::Seen;
use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;
use crate::domain::text::counted;
use crate::domain::wake::{self, quote};
use crate::git;
use crate::git::history::{self, Commit, Touched};
use crate::home::architecture;
use crate::home::paths::FleetPaths;
use crate::home::workspace::Repo;

/// How many commits are named, and how many files for each.
const NAMED: usize = 10;
/// How many diffs of a file are shown, and the most bytes of each.
const DIFFS: usize = 8;
const DIFF_BYTES: usize = 900;

/// What to look for.
pub struct Watch {
    /// For a repo of which the agent has seen no commit that is still there.
    pub since: Option<Timestamp>,
    pub map: Arc<Map>,
    /// Who handed in each commit that has gone through the merge queue.
    pub authors: HashMap<CommitId, Prefix>,
    /// For the architect, who is told of all that has landed.
    pub findings: Option<Findings>,
    /// How far the report has got, once it is made.
    pub reached: OnceLock<Seen>,
}

/// The findings between two commits of a repo.
pub type Findings = Box<dyn Fn(&Repo, &str, &str) -> Result<Drift> + Send + Sync>;

/// Each repo's key in [`Seen`], and its target.
fn target(repo: &Repo, paths: &FleetPaths) -> (String, String) {
    let target = repo.target(paths).map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
    (format!("repo:{}", repo.label().unwrap_or_default()), target)
}

/// How things stand now, for an agent that has missed nothing.
pub fn seen_now(reach: &Reach) -> Seen {
    let tip = |repo: &Repo| {
        let (key, target) = target(repo, &reach.paths);
        let remote = repo
            .lands_by_pull_request()
            .then(|| repo.line(target.strip_prefix("refs/heads/")).fetched())
            .flatten();
        Some((key, remote.or_else(|| git::changes::commit(&repo.root, &target).ok())?.to_string()))
    };
    reach.workspace.repos().iter().filter_map(tip).chain(documents::versions(&reach.paths)).collect()
}

/// One repo's commits that are new to an agent.
struct Stretch<'a> {
    repo: &'a Repo,
    base: CommitId,
    tip: CommitId,
    commits: Vec<Commit>,
}

/// A commit, with those of its files that matter.
type Picked<'a> = (&'a Commit, Vec<&'a Touched>);

impl Stretch<'_> {
    fn pick(&self, matters: impl Fn(&RepoPath) -> bool) -> Vec<Picked<'_>> {
        let is_wanted =
            |file: &&Touched| file.paths().any(|path| matters(&RepoPath::new(self.repo.label(), path)));
        let picked =
            self.commits.iter().map(|commit| (commit, Vec::from_iter(commit.files.iter().filter(is_wanted))));
        picked.filter(|(_, files)| !files.is_empty()).collect()
    }

    fn place(&self) -> String {
        let label = self.repo.label().map(|label| format!(" in {label}")).unwrap_or_default();
        format!("{label} ({:.9}..{:.9})", self.base, self.tip)
    }

    /// What one commit did to one file. The agent's own lines are in no such diff.
    fn diff(&self, commit: &Commit, file: &Touched) -> Option<String> {
        let flags = [
            "show",
            "--format=",
            "-U1",
            "-M",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            &commit.id,
            "--",
        ];
        let paths: Vec<_> =
            file.new.iter().chain(&file.old).map(|(path, _)| format!(":(literal){path}")).collect();
        let patch =
            git::run(&self.repo.root, flags.into_iter().chain(paths.iter().map(String::as_str))).ok()?;
        let hunks = wake::cut(&patch[patch.find("\n@@")? + 1..], DIFF_BYTES, None);
        Some(quote(&format!(
            "{} in {:.9}\n{hunks}",
            RepoPath::new(self.repo.label(), &file.new.as_ref()?.0),
            commit.id
        )))
    }
}

fn describe(file: &Touched) -> String {
    match (file.rename(), &file.new) {
        (Some((from, to)), _) => format!("{from} renamed to {to}"),
        (None, Some((path, _))) => path.clone(),
        (None, None) => format!("{} deleted", file.paths().collect::<String>()),
    }
}

impl Watch {
    /// The commits, the documents, what was `decided`, and the diffs. Those come last, as a long report is cut at its end.
    pub(super) fn report(&self, agent: &Agent, reach: &Reach, decided: &str) -> String {
        let (mut now, mut summary, mut diffs) = (seen_now(reach), String::new(), Vec::new());
        let mut stretches = Vec::new();
        for repo in reach.workspace.repos() {
            match self.stretch(agent, repo, &reach.paths, &now) {
                Ok(stretch) => stretches.extend(stretch),
                Err(refusal) => {
                    summary += &format!("Fleet cannot tell what has been merged: {}\n", refusal.message);
                    now.remove(&target(repo, &reach.paths).0);
                }
            }
        }
        let is_own =
            |path: &RepoPath| self.map.owner_of(path).is_some_and(|(owner, _)| *owner == agent.prefix);
        let (used, diagram) = (OnceLock::new(), OnceLock::new());
        let is_used = |path: &RepoPath| {
            let used = used.get_or_init(|| imported(reach, &stretches, &is_own));
            let package = path
                .path
                .strip_suffix(".go")
                .map(|_| path.path.rsplit_once('/').map_or(".", |(folder, _)| folder));
            !is_own(path)
                && used.contains(&RepoPath::new(path.repo.as_deref(), package.unwrap_or(&path.path)))
        };
        let is_diagram = |path: &RepoPath| {
            path.repo.is_none()
                && *diagram.get_or_init(|| architecture::in_repo(&reach.paths)) == Some(&path.path)
        };
        for stretch in &stretches {
            if let Some(findings) = &self.findings {
                summary += &self.digest(stretch, findings);
                continue;
            }
            let before = summary.len();
            for (what, picked) in [
                ("your files", stretch.pick(is_own)),
                ("what you import", stretch.pick(is_used)),
                ("the architecture", stretch.pick(is_diagram)),
            ] {
                if !picked.is_empty() {
                    summary += &format!(
                        "Others merged {} in {what}{}:\n{}",
                        counted(picked.len(), "commit"),
                        stretch.place(),
                        self.lines(&picked, NAMED)
                    );
                }
                let files =
                    picked.iter().flat_map(|(commit, files)| files.iter().map(move |file| (commit, file)));
                diffs.extend(
                    files.take(DIFFS - diffs.len()).filter_map(|(commit, file)| stretch.diff(commit, file)),
                );
            }
            let lacks =
                |folder: &Path| folder.is_dir() && !git::merge::contains(folder, "HEAD", &stretch.tip);
            if summary.len() > before
                && agent.has_worktrees()
                && stretch.repo.checkout_of(agent, &reach.paths).as_deref().is_some_and(lacks)
            {
                summary += "Your worktree is behind: call take_work before you edit.\n";
            }
        }
        // The architect maintains the spec and the architecture, so it is not told of changes to them.
        let papers = if self.findings.is_none() {
            documents::report(&reach.paths, &agent.seen, &now)
        } else {
            String::new()
        };
        let _ = self.reached.set(now);
        format!(
            "{summary}{papers}{decided}{}{}",
            if diffs.is_empty() { "" } else { "The diff:\n" },
            diffs.concat()
        )
    }

    /// None if nobody else has landed anything.
    fn stretch<'a>(
        &self,
        agent: &Agent,
        repo: &'a Repo,
        paths: &FleetPaths,
        now: &Seen,
    ) -> Result<Option<Stretch<'a>>> {
        let (root, (key, target)) = (&repo.root, target(repo, paths));
        let Some(tip) = now.get(&key).filter(|tip| agent.seen.get(&key) != Some(tip)) else {
            return Ok(None);
        };
        let seen = agent.seen.get(&key).and_then(|seen| git::changes::commit(root, seen).ok());
        let Some(base) = seen.map(Some).or_else(|| self.since.map(|since| stood_at(root, &target, since)))
        else {
            return Ok(None);
        };
        let range = base.as_ref().map_or(tip.clone(), |base| format!("{base}..{tip}"));
        let mut commits = history::log(root, &["-5000", &range])?;
        commits.retain(|commit| self.authors.get(&commit.id) != Some(&agent.prefix));
        let base = base.map_or_else(|| git::changes::empty_tree(root), Ok)?;
        Ok((!commits.is_empty()).then(|| Stretch { repo, base, tip: CommitId::new(tip), commits }))
    }

    fn lines(&self, picked: &[Picked], most_files: usize) -> String {
        let line = |(commit, files): &Picked| {
            let who = self.authors.get(&commit.id).map_or(commit.author.as_str(), Prefix::short);
            let named: Vec<_> = files.iter().take(most_files).map(|file| describe(file)).collect();
            quote(&format!("{:.9} {who}: {:.120} ({})", commit.id, commit.subject, named.join(", ")))
        };
        picked.iter().take(NAMED).map(line).collect()
    }

    fn digest(&self, stretch: &Stretch, findings: &Findings) -> String {
        let found = findings(stretch.repo, &stretch.base, &stretch.tip)
            .map_or_else(|fault| vec![format!("not checked: {fault}")], |it| it.lines(NAMED));
        let heading =
            if found.is_empty() { "Nothing in them departs from the architecture." } else { "Findings:" };
        let (found, picked): (String, _) =
            (found.iter().map(|line| quote(line)).collect(), stretch.pick(|_| true));
        format!(
            "{} merged{}. {heading}\n{found}The latest:\n{}",
            counted(stretch.commits.len(), "commit"),
            stretch.place(),
            self.lines(&picked, 2)
        )
    }
}

/// What an agent's files import: as it last knew them, since a file that has gone is no longer found; and now.
fn imported(reach: &Reach, stretches: &[Stretch], is_own: &impl Fn(&RepoPath) -> bool) -> BTreeSet<RepoPath> {
    let cache = Arc::new(Cache::in_folder(reach.paths.state.join("code")));
    let read = |is_old: bool| -> Result<Vec<RepoPath>> {
        let source = |repo: &Repo| {
            let stretch = stretches.iter().find(|stretch| stretch.repo == repo);
            let at = stretch.map(|it| if is_old { &it.base } else { &it.tip }).cloned();
            let at = at.or_else(|| git::changes::commit(&repo.root, &target(repo, &reach.paths).1).ok());
            let (label, root) = (repo.label().map(str::to_owned), repo.root.clone());
            Source { label, folder: root.clone(), root, base: at.map(|at| at.to_string()), tip: Tip::Base }
        };
        let reader =
            Reader::of(&Vec::from_iter(reach.workspace.repos().iter().map(source)), Arc::clone(&cache))?;
        let imports = reader.read(reader.files().iter().filter(|file| is_own(file)))?.imports;
        Ok(imports.iter().filter(|import| import.is_governed()).map(|import| import.target()).collect())
    };
    [true, false].into_iter().flat_map(|is_old| read(is_old).unwrap_or_default()).collect()
}

/// Where the branch stood. The reflog knows when an old commit landed, which its own date does not tell.
fn stood_at(root: &Path, target: &str, since: Timestamp) -> Option<CommitId> {
    // Git counts whole seconds, and to repeat a commit is better than to miss one.
    let then = since.as_second() - 1;
    let logged = git::run(root, ["rev-parse", "--verify", "--quiet", &format!("{target}@{{{then}}}")]);
    let dated =
        || git::run(root, ["rev-list", "-1", "--first-parent", &format!("--before=@{then}"), target, "--"]);
    logged.or_else(|_| dated()).ok().filter(|commit| !commit.is_empty()).map(CommitId::new)
}
