//! `fleet do`: an agent for one small job. `landing/retire.rs` sees it out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spawn::SpawnAgent;
use crate::app::kernel::verb::{items, text};
use crate::app::mail::inbox;
use crate::app::{Caller, Context, Outcome, Step, Verb, merge};
use crate::domain::bus::{Message, Standing, Thread};
use crate::domain::{Fact, Party, Prefix, Refusal, jobs};
use crate::git;

const PROMPT: &str = include_str!("../../../config/prompts/job.md");

/// Whether `prefix` is an agent of `fleet do`.
pub fn is_job(cx: &Context, prefix: &Prefix) -> bool {
    cx.records.roster().get(prefix).is_some_and(|agent| agent.job)
}

/// Refuses a job the verbs of an agent that lasts.
pub fn check_verb(cx: &Context, caller: &Caller, verb: &str) -> Result<(), Refusal> {
    match caller.agent().filter(|prefix| jobs::BARRED.contains(&verb) && is_job(cx, prefix)) {
        Some(prefix) => Err(Refusal::new(
            format!("{prefix} is here for one job, and has no use for {verb}"),
            "do the job, and hand it in with wrap_up",
        )),
        None => Ok(()),
    }
}

/// A job's system prompt. `repos` says where its other worktrees are.
pub fn prompt(prefix: &Prefix, repos: &str) -> String {
    PROMPT.replace("{name}", prefix.as_str()).replace("{repos}", repos)
}

/// Closes the threads that a job has yet to answer: its hand-in is the answer.
pub fn close_threads(cx: &mut Context, prefix: &Prefix) {
    let party = Party::Agent(prefix.clone());
    let bus = cx.records.bus();
    let unread = bus.queued(&party).filter(|message| message.is_direct() && !message.is_reply());
    let asked = bus.owed(&party).chain(unread).filter(|message| message.from == Party::Operator);
    for thread in asked.map(|message| message.thread.clone()).collect::<BTreeSet<_>>() {
        cx.record(Fact::Closed { thread, by: party.clone() });
    }
}

/// Closes the questions of a job that is leaving, whose answers nobody would read.
pub fn withdraw_questions(cx: &mut Context, prefix: &Prefix) {
    let party = Party::Agent(prefix.clone());
    let asked = cx.records.bus().shelf(Standing::NeedsAttention).filter_map(Thread::open_question);
    let own: Vec<_> = asked
        .filter(|asked| asked.from == party)
        .map(|asked| (asked.thread.clone(), asked.id.clone()))
        .collect();
    for (thread, question) in own {
        inbox::confirm(cx, &Party::Operator, &[question]);
        cx.record(Fact::Closed { thread, by: party.clone() });
    }
}

/// Start a throw-away agent for one small job, in a worktree of its own.
///
/// You review its work, and it is gone once that lands. This starts the fleet if need be, and no architect.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DoJob {
    /// What to do; `-` reads it from standard input.
    prompt: String,
    /// Its name; made from the prompt's words unless given.
    #[arg(long)]
    name: Option<Prefix>,
    /// The agent CLI to run it in.
    #[arg(long)]
    harness: Option<String>,
    /// The model, by its CLI's name for it.
    #[arg(long)]
    model: Option<String>,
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

/// Whether a job of this name would inherit nothing: no paths, settings, mail, commits or files.
fn is_unused(cx: &Context, name: &Prefix, on_disk: &BTreeSet<String>) -> bool {
    let (config, ledger) = (cx.settings.config(), cx.records.ledger());
    ledger.roster().get(name).is_none()
        && *name != config.coordinator
        && !on_disk.contains(name.short())
        && !config.agents.keys().any(|key| key.parse().as_ref() == Ok(name))
        && !cx.records.listings().contains_key(name)
        && cx.ownership.map().patterns_of(name).next().is_none()
        && ledger.hand_ins().latest_of(name).is_none()
        && ledger.tasks().of_worker(name).is_none()
        && [name.as_str(), name.short()].iter().all(|name| cx.panes.named(name).is_none())
}

impl DoJob {
    /// Refuses a prompt that no agent could be given.
    pub fn check_prompt(prompt: &str) -> Result<(), Refusal> {
        if prompt.trim().is_empty() {
            return Err(Refusal::new(
                "the prompt is empty",
                "say what to do: fleet do \"fix the flaky test\"",
            ));
        }
        Message::check_body(prompt)
    }

    fn spawn(&self, name: Prefix) -> SpawnAgent {
        SpawnAgent::for_job(name, &self.prompt, self.harness.clone(), self.model.clone())
    }

    fn choose_name(&self, cx: &Context, on_disk: &BTreeSet<String>) -> Result<Prefix, Refusal> {
        match &self.name {
            Some(name) if is_unused(cx, name, on_disk) => Ok(name.clone()),
            Some(name) => Err(Refusal::new(
                format!("the name {name} is in use, or has been"),
                "choose another, or leave it to fleet",
            )),
            None => Ok(jobs::name(&self.prompt, |name| is_unused(cx, name, on_disk))),
        }
    }
}

impl Verb for DoJob {
    const NAME: &str = "do_job";
    const COMMAND: &[&str] = &["do"];
    const DOING: &str = "Setting up the job";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        Self::check_prompt(&self.prompt)?;
        let groundwork = self.spawn(self.choose_name(cx, &BTreeSet::new())?).groundwork(caller, true, cx)?;
        let roots: Vec<_> = cx.ownership.workspace().repos().iter().map(|repo| repo.root.clone()).collect();
        let (worktrees, caller) = (cx.paths.worktrees(), caller.clone());
        let look = move || groundwork().map(|()| names_on_disk(&roots, &worktrees));
        // The name is chosen and taken in one step, so two jobs with the same words get two names.
        Ok(Outcome::work(look, move |on_disk, cx| {
            self.spawn(self.choose_name(cx, &on_disk?)?).admit(&caller, true, cx)
        }))
    }

    fn show(agent: &Value) -> String {
        let name = text(agent, "prefix").trim_end_matches('-');
        if agent["lifecycle"] != "live" {
            return SpawnAgent::show(agent);
        }
        format!(
            "{name} has started, on the branch {}.\n`fleet attach {name}` shows it. Its questions and its review come to `fleet needs`.",
            text(agent, "branch")
        )
    }
}

/// End a job of `fleet do` without landing it. What it has changed is committed, and its branch is kept.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DropJob {
    /// The job's name.
    prefix: Prefix,
}

impl Verb for DropJob {
    const NAME: &str = "drop_job";
    const COMMAND: &[&str] = &["drop"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let prefix = self.prefix;
        if !cx.records.roster().find(&prefix)?.job {
            let hint = format!("`fleet agent remove {prefix}` takes a long-lived agent off the roster");
            return Err(Refusal::new(format!("{prefix} is no job of `fleet do`"), hint));
        }
        let id = merge::drop_job(cx, &prefix)?;
        Outcome::until(json!({"prefix": prefix, "kept": null}), move |cx| {
            let ended =
                cx.records.ledger().hand_ins().get(&id).filter(|hand_in| hand_in.parting.is_none())?;
            let stays = cx.failures.get(&merge::left_id(&prefix)).filter(|_| is_job(cx, &prefix));
            Some(stays.map_or_else(|| Ok(json!({"prefix": prefix, "kept": ended.kept})), Err))
        })
    }

    fn show(result: &Value) -> String {
        let name = text(result, "prefix").trim_end_matches('-');
        let kept: Vec<_> = items(result, "kept").filter_map(Value::as_str).collect();
        match kept.as_slice() {
            _ if result["kept"].is_null() => format!("{name} is being dropped."),
            [] => format!("{name} is gone. It had changed nothing."),
            _ => format!("{name} is gone. Its work is kept on {}.", kept.join(", ")),
        }
    }
}
