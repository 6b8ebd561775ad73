//! A branch for each job.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Tree, Worktrees};
use crate::app::kernel::verb::{items, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::timeline::EventKind;
use crate::domain::worktrees::{first_branch, work_branch};
use crate::domain::{Party, Prefix, Refusal};
use crate::git::worktree::{self, work_branch};
use crate::git::{self, changes};
use crate::os::{files, lock};

/// Begin a job on a branch of its own, or go back to one.
///
/// The job that you leave is parked, with its uncommitted work.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StartWork {
    /// Such as `fix-paging`. Your own name is your first branch.
    name: String,
    /// An agent or a commit to build on, if not the target branch.
    #[arg(long)]
    from: Option<String>,
}

/// What a new job builds on.
enum Origin {
    Target,
    /// A colleague's worktrees, and their branch should those be gone.
    Colleague(Worktrees),
    Commit(String),
}

impl Verb for StartWork {
    const NAME: &str = "start_work";
    const COMMAND: &[&str] = &["agent", "start-work"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let prefix = caller.agent().cloned().ok_or_else(|| {
            Refusal::new("a job is an agent's", "name one: `fleet --as NAME agent start-work JOB`")
        })?;
        let agent = cx.records.roster().find(&prefix)?;
        if cx.launches.is_under_way(&prefix) {
            return Err(Refusal::new(format!("{prefix} is still starting"), "try again once it has"));
        }
        if agent.worktree().is_none() {
            let message = format!("{prefix} has no worktree, and fleet never switches the operator's branch");
            return Err(Refusal::new(message, "give the job to an agent that has one"));
        }
        if agent.adopted_root().is_some() {
            let message =
                format!("{prefix} works in an adopted folder, and fleet never switches the branch there");
            return Err(Refusal::new(message, "switch it yourself, with git"));
        }
        let is_own_name = self.name.parse().as_ref() == Ok(&prefix);
        let branch = match agent.adopted_branch() {
            Some(adopted) if is_own_name || self.name == adopted => adopted.to_owned(),
            _ if is_own_name => first_branch(agent.stem()),
            _ => work_branch(agent.stem(), &self.name)?,
        };
        let plan = Worktrees::of(cx, agent);
        let origin = match self.from.as_deref().map(str::trim).filter(|from| !from.is_empty()) {
            None => Origin::Target,
            Some(from) => {
                let colleague = from.parse().ok().and_then(|name| cx.records.roster().get(&name));
                let colleague = colleague.filter(|colleague| colleague.worktree().is_some());
                colleague.map_or(Origin::Commit(from.to_owned()), |colleague| {
                    Origin::Colleague(Worktrees::of(cx, colleague))
                })
            }
        };
        let own = prefix.clone();
        Ok(Outcome::work(
            move || plan.open(&own, &branch, &origin),
            move |opened, cx| {
                let opened = opened?;
                let branch = text(&opened, "branch");
                cx.amend(&prefix, |agent| agent.branch = Some(branch.to_owned()));
                cx.note(Party::Agent(prefix), EventKind::Lifecycle, &format!("works on {branch}"));
                Outcome::done(opened)
            },
        ))
    }

    fn show(result: &Value) -> String {
        let mut lines = vec![format!("On {}.", text(result, "branch"))];
        if let Some(left) = result["parked"].as_str() {
            lines.push(format!("{left} is parked; name it to go back."));
        }
        if result["restored"] == true {
            lines.push("Its uncommitted work is back.".to_owned());
        }
        lines.extend(items(result, "notes").filter_map(Value::as_str).map(str::to_owned));
        lines.join("\n")
    }
}

impl Worktrees {
    /// Switches every worktree to `branch`, or none.
    fn open(mut self, agent: &Prefix, branch: &str, origin: &Origin) -> Result<Value, Refusal> {
        let path = self.files.join("switching");
        let turn = lock::take(&path).map_err(|error| files::refusal("lock", &path, &error))?;
        let _turn =
            turn.ok_or_else(|| Refusal::new("another start_work is under way", "wait for its result"))?;
        // A repo that was added since the launch gets its worktree at the next.
        self.trees.retain(|tree| tree.top.join(".git").exists());
        if self.trees.is_empty() {
            let hint = format!("`fleet agent restart {agent}` makes it again");
            return Err(Refusal::new(format!("the worktree of {agent} is gone"), hint));
        }
        let mut is_new = true;
        for tree in &self.trees {
            work_branch::check(&tree.top)?;
            is_new &= !work_branch::exists(&tree.top, branch)?;
        }
        if !is_new && !matches!(origin, Origin::Target) {
            let hint = "leave out `from` to go back to it, or choose another name";
            return Err(Refusal::new(format!("{branch} has already been begun"), hint));
        }
        let mut notes = if is_new { self.fetch() } else { Vec::new() };
        let starts = self.starts(origin)?;

        let mut done: Vec<(&Tree, work_branch::Switched)> = Vec::new();
        for (tree, start) in self.trees.iter().zip(&starts) {
            match work_branch::switch(&tree.top, branch, start) {
                Ok(switched) => done.push((tree, switched)),
                Err(refusal) => {
                    for (tree, switched) in done {
                        work_branch::switch(&tree.top, &switched.left, "HEAD")?;
                        if is_new {
                            git::run(&tree.top, ["branch", "--delete", "--force", branch])?;
                        }
                    }
                    return Err(refusal);
                }
            }
        }
        for (tree, switched) in &done {
            notes.extend(tree.update_submodules().err().map(|refusal| refusal.message));
            let folder = tree.folder.display();
            notes.extend(switched.kept.iter().map(|name| {
                format!(
                    "Work parked on {branch} stays parked: `git stash apply {name}` in {folder} brings it in."
                )
            }));
            if switched.parked
                && !switched.left.starts_with(&first_branch(&self.stem))
                && self.adopted.as_ref() != Some(&switched.left)
            {
                notes.push(format!(
                    "{} is no job's branch: its work is in refs/fleet/parked/.",
                    switched.left
                ));
            }
        }
        let left = done.first().map(|(_, switched)| &switched.left).filter(|left| *left != branch);
        let restored = done.iter().any(|(_, switched)| switched.restored);
        Ok(json!({"branch": branch, "new": is_new, "parked": left, "restored": restored, "notes": notes}))
    }

    /// Where a new branch begins in each repo: at `origin` where that has a commit, and elsewhere at the target.
    fn starts(&self, origin: &Origin) -> Result<Vec<String>, Refusal> {
        let find = |tree: &Tree| match origin {
            Origin::Target => None,
            Origin::Commit(name) => changes::commit(&tree.top, name).ok(),
            Origin::Colleague(theirs) => {
                let top = &theirs.trees.iter().find(|other| other.repo == tree.repo)?.top;
                let current = top.join(".git").exists().then(|| git::branch(top)).flatten();
                worktree::tip(&tree.top, current.as_ref().unwrap_or(&theirs.branch))
            }
        };
        let found: Vec<_> = self.trees.iter().map(find).collect();
        if let Origin::Commit(name) = origin
            && found.iter().all(Option::is_none)
        {
            return Err(Refusal::new(
                format!(
                    "{:?} names no commit, and no colleague with a worktree",
                    name.chars().take(80).collect::<String>()
                ),
                "list_fleet gives each agent's branch; only what they have committed can be built on",
            ));
        }
        self.trees
            .iter()
            .zip(found)
            .map(|(tree, found)| found.map_or_else(|| tree.target().commit(), Ok))
            .collect()
    }
}
