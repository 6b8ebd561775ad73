//! `fleet do`: an agent for one small job. `merge/retire.rs` removes it afterwards.

use std::fs;

use super::spawn::SpawnAgent;
use super::view::{self, AgentView};
use crate::app::merge;
use crate::app::prelude::*;
use crate::domain::jobs;
use crate::git;

/// Start a throw-away agent for one small job, in a worktree of its own.
///
/// You review its work, and it is gone once that is merged. This starts the fleet if need be, and no architect.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct DoJob {
    /// What to do; `-` reads it from standard input.
    pub prompt: String,
    /// Its name; made from the prompt's words unless given.
    #[arg(long)]
    pub name: Option<Prefix>,
    /// The agent CLI to run it in.
    #[arg(long)]
    pub harness: Option<String>,
    /// The model, by its CLI's name for it.
    #[arg(long)]
    pub model: Option<String>,
}

/// The names that have a branch of fleet's in one of `roots`, or a folder in `worktrees`. Blocks.
fn names_on_disk(roots: &[PathBuf], worktrees: &Path) -> BTreeSet<String> {
    let list = |root: &PathBuf| {
        git::run(root, ["for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/fleet/"]).ok()
    };
    let listed: Vec<String> = roots.iter().filter_map(list).collect();
    let branches =
        listed.iter().flat_map(|list| list.lines()).filter_map(|name| name.split(['+', '/']).next());
    let folders = fs::read_dir(worktrees).into_iter().flatten().flatten();
    let folders = folders.map(|folder| folder.file_name().to_string_lossy().into_owned());
    branches.map(str::to_lowercase).chain(folders).collect()
}

/// Whether a job with this name would start clean, with no paths, settings, mail, commits or files.
fn is_unused(cx: &Context, name: &Prefix, on_disk: &BTreeSet<String>) -> bool {
    let (config, ledger) = (cx.settings.config(), &cx.records);
    ledger.roster.get(name).is_none()
        && *name != config.coordinator
        && !on_disk.contains(name.short())
        && !config.agents.keys().any(|key| key.parse().as_ref() == Ok(name))
        && !cx.records.listings.contains_key(name)
        && cx.ownership.map().patterns_of(name).next().is_none()
        && ledger.hand_ins.latest_of(name).is_none()
        && ledger.tasks.of_worker(name).is_none()
        && [name.as_str(), name.short()].iter().all(|name| cx.panes.named(name).is_none())
}

impl DoJob {
    /// Refuses a prompt that no agent could be given.
    pub fn check_prompt(prompt: &str) -> Result<()> {
        if prompt.trim().is_empty() {
            refuse!("the prompt is empty", "say what to do: fleet do \"fix the flaky test\"");
        }
        Message::check_body(prompt)
    }

    fn spawn(&self, name: Prefix) -> SpawnAgent {
        SpawnAgent::for_job(name, &self.prompt, self.harness.clone(), self.model.clone())
    }

    fn choose_name(&self, cx: &Context, on_disk: &BTreeSet<String>) -> Result<Prefix> {
        match &self.name {
            Some(name) if is_unused(cx, name, on_disk) => Ok(name.clone()),
            Some(name) => Err(refusal!(
                "the name {name} is in use, or has been",
                "choose another, or leave it to fleet"
            )),
            None => Ok(jobs::name(&self.prompt, |name| is_unused(cx, name, on_disk))),
        }
    }
}

impl Verb for DoJob {
    type Output = AgentView;
    const NAME: &str = "do_job";
    const COMMAND: &[&str] = &["do"];
    const DOING: &str = "Setting up the job";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<AgentView> {
        Self::check_prompt(&self.prompt)?;
        let groundwork = self.spawn(self.choose_name(cx, &BTreeSet::new())?).groundwork(caller, true, cx)?;
        let roots: Vec<_> = cx.ownership.workspace().repos().iter().map(|repo| repo.root.clone()).collect();
        let (worktrees, caller) = (cx.paths.worktrees(), caller.clone());
        let look = move || groundwork().map(|()| names_on_disk(&roots, &worktrees));
        // The name is chosen and taken in one step, so two jobs with the same words get two names.
        Outcome::work(look, move |on_disk, cx| {
            self.spawn(self.choose_name(cx, &on_disk?)?).admit(&caller, true, cx)
        })
    }

    fn show(agent: AgentView) -> String {
        if agent.lifecycle != Lifecycle::Live {
            return view::show(agent);
        }
        let name = agent.prefix.short();
        format!(
            "{name} has started, on the branch {}.\n`fleet attach {name}` shows it. Its questions and its review come to `fleet needs`.",
            cell(agent.branch)
        )
    }
}

/// End a job of `fleet do` without merging it. What it has changed is committed, and its branch is kept.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct DropJob {
    /// The job's name.
    pub prefix: Prefix,
}

output! { DroppedJob { prefix: Prefix, kept: Option<Vec<String>> } }

impl Verb for DropJob {
    type Output = DroppedJob;
    const NAME: &str = "drop_job";
    const COMMAND: &[&str] = &["drop"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<DroppedJob> {
        let prefix = self.prefix;
        if !cx.records.roster.find(&prefix)?.job {
            let hint = format!("`fleet agent remove {prefix}` removes a long-lived agent");
            refuse!("{prefix} is no job of `fleet do`", hint);
        }
        let id = merge::drop_job(cx, &prefix)?;
        Outcome::wait(Some(DroppedJob { prefix: prefix.clone(), kept: None }), None, move |cx| {
            let ended = cx.records.hand_ins.get(&id).filter(|hand_in| hand_in.parting.is_none())?;
            let stays =
                cx.failures.get(&merge::left_id(&prefix)).filter(|_| cx.records.roster.is_job(&prefix));
            Some(stays.map_or(
                Outcome::done(DroppedJob { prefix: prefix.clone(), kept: Some(ended.kept.clone()) }),
                Err,
            ))
        })
    }

    fn show(job: DroppedJob) -> String {
        let name = job.prefix.short();
        match job.kept.as_deref() {
            None => format!("{name} is being dropped."),
            Some([]) => format!("{name} is gone. It had changed nothing."),
            Some(kept) => format!("{name} is gone. Its work is kept on {}.", commas(kept)),
        }
    }
}
