//! The one way in which an agent is started or resumed: trust, then its worktree and files, then its process.

pub mod observe;
pub mod processes;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;

use crate::app::agents::inspect;
use crate::app::worktrees::{self, Readiness, Worktrees};
use crate::app::{Context, Outcome, Step, throttle};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::approval::Command;
use crate::domain::renaming::Renaming;
use crate::domain::text::digest;
use crate::domain::timeline::EventKind;
use crate::domain::windows::Placement;
use crate::domain::{Party, Prefix, Refusal};
use crate::harness::{Harness, Launch, LaunchRequest, Watcher};
use crate::home::paths::FleetPaths;
use crate::home::terms;
use crate::os::{files, process};
use crate::panes::{AgentProcess, LiveCost, PaneRecord};

const ARCHITECT: &str = include_str!("../../../config/prompts/architect.md");
const SPECIALIST: &str = include_str!("../../../config/prompts/specialist.md");
const EVERYONE: &str = include_str!("../../../config/prompts/everyone.md");

/// How far a launch has got.
pub enum LaunchStage {
    /// Since then, it has waited for the operator to approve these.
    Untrusted(Timestamp, Vec<Command>),
    /// It waits for a hold to end.
    Held,
    Preparing,
    Spawning,
    /// It is being changed or removed, and may not start.
    Barred,
}

/// The launches under way.
#[derive(Default)]
pub struct Launches(BTreeMap<Prefix, LaunchStage>);

impl Launches {
    pub fn stage(&self, prefix: &Prefix) -> Option<&LaunchStage> {
        self.0.get(prefix)
    }

    /// Each agent that waits for trust, since when, and for what.
    pub fn untrusted(&self) -> impl Iterator<Item = (&Prefix, Timestamp, &[Command])> {
        self.0.iter().filter_map(|(prefix, stage)| match stage {
            LaunchStage::Untrusted(since, commands) => Some((prefix, *since, commands.as_slice())),
            LaunchStage::Held | LaunchStage::Preparing | LaunchStage::Spawning | LaunchStage::Barred => None,
        })
    }

    /// Those that a new server must take up, each with whether its process has been asked for.
    pub fn unfinished(&self) -> Vec<(Prefix, bool)> {
        let begun =
            self.0.iter().filter(|(_, stage)| !matches!(stage, LaunchStage::Held | LaunchStage::Barred));
        begun.map(|(prefix, stage)| (prefix.clone(), matches!(stage, LaunchStage::Spawning))).collect()
    }

    /// How many agents are about to be live.
    pub fn preparing(&self) -> usize {
        self.0.values().filter(|stage| matches!(stage, LaunchStage::Preparing)).count()
    }

    /// Whether a launch has gone too far to be called off.
    pub fn is_under_way(&self, prefix: &Prefix) -> bool {
        matches!(
            self.stage(prefix),
            Some(LaunchStage::Preparing | LaunchStage::Spawning | LaunchStage::Barred)
        )
    }

    pub fn hold(&mut self, prefix: &Prefix) {
        self.0.entry(prefix.clone()).or_insert(LaunchStage::Held);
    }

    /// Keeps an agent from being started, until [`Self::cancel`].
    pub fn bar(&mut self, prefix: &Prefix) {
        self.0.insert(prefix.clone(), LaunchStage::Barred);
    }

    pub fn rename(&mut self, renaming: &Renaming) {
        Renaming::rekey(&mut self.0, |(prefix, _)| renaming.prefix(prefix));
    }

    pub fn cancel(&mut self, prefix: &Prefix) {
        self.0.remove(prefix);
    }
}

/// The id of the failure of an agent's launch or process.
pub fn failure_id(prefix: &Prefix) -> String {
    format!("agent:{prefix}")
}

/// Where Claude Code listens for a ring. The name is short, as a socket's path must be.
pub fn inbox_socket(paths: &FleetPaths, prefix: &Prefix) -> PathBuf {
    paths.socket.with_extension(digest(prefix.as_str().as_bytes(), 6))
}

/// What fleet asks before it installs something for a harness.
pub fn setup_command(harness: &Harness) -> Option<Command> {
    Some(Command::new(format!("setup.{}", harness.name()), harness.setup()?.to_owned()))
}

/// Starts or resumes an agent, in place of any process that it has.
pub fn start(cx: &mut Context, prefix: &Prefix) -> Result<(), Refusal> {
    if cx.launches.is_under_way(prefix) {
        return Ok(());
    }
    cx.settings.check()?;
    crate::app::merge::check_not_leaving(cx, prefix)?;
    let agent = cx.records.roster().find(prefix)?.clone();
    if agent.lifecycle != Lifecycle::Live {
        cx.records.roster().check_room(cx.launches.preparing(), cx.settings.config().limits)?;
    }
    let harness = cx.settings.harnesses().get(&agent.harness)?;
    crate::app::usage::countable::check_launch(cx, &harness)?;
    cx.failures.clear(&failure_id(prefix));
    let mut commands = cx.settings.commands_for(prefix, harness.name());
    commands.push(terms::of_agent(&agent));
    commands.extend(setup_command(&harness));
    commands.extend(Worktrees::of(cx, &agent).unapproved(cx));
    commands.retain(|command| !cx.approvals.allows(command));
    if !commands.is_empty() {
        cx.launches.0.insert(prefix.clone(), LaunchStage::Untrusted(cx.now, commands));
        return Ok(());
    }

    // To start a live agent again adds nobody, and costs no turn.
    if agent.lifecycle != Lifecycle::Live && throttle::on_starting(cx, Some(prefix)).is_some() {
        cx.launches.0.insert(prefix.clone(), LaunchStage::Held);
        throttle::amend(cx, |throttle| _ = throttle.deferred.insert(prefix.clone()));
        return Ok(());
    }

    cx.launches.0.insert(prefix.clone(), LaunchStage::Preparing);
    let launch = format!("{:016x}", process::random());
    // A setup runs as the agent. It shares the id of an earlier launch, whose process runs on should it fail.
    let slot = cx.records.roster().free_slot(cx.landing.slot);
    cx.amend(prefix, |agent| {
        agent.slot.get_or_insert(slot);
        agent.launch.get_or_insert(launch.clone());
    });
    let agent = cx.records.roster().find(prefix)?;
    let plan = Worktrees::of(cx, agent);
    let (request, prefix) = (request(cx, agent, &launch, &plan), prefix.clone());
    cx.try_work(
        move || prepare(&plan, &harness, request),
        move |prepared, cx| match prepared {
            Ok(prepared) => spawn(cx, &prefix, launch, prepared),
            Err(refusal) => failed(cx, &prefix, &refusal),
        },
    );
    Ok(())
}

/// Tries again the launches that wait for trust, after an approval or a change to `fleet.yaml`.
pub fn retry_untrusted(cx: &mut Context) {
    let waiting: Vec<Prefix> = cx.launches.untrusted().map(|(prefix, ..)| prefix.clone()).collect();
    for prefix in waiting {
        if let Err(refusal) = start(cx, &prefix) {
            failed(cx, &prefix, &refusal);
        }
    }
}

/// Answers with the agent once its launch has ended, or waits on the operator.
pub fn outcome(cx: &Context, prefix: Prefix) -> Step {
    let described = |cx: &Context, prefix: &Prefix| -> Result<Value, Refusal> {
        Ok(inspect::describe(cx, cx.records.roster().find(prefix)?))
    };
    Outcome::until(described(cx, &prefix)?, move |cx| {
        let ended = !cx.launches.is_under_way(&prefix);
        ended.then(|| cx.failures.get(&failure_id(&prefix)).map_or_else(|| described(cx, &prefix), Err))
    })
}

fn request(cx: &Context, agent: &Agent, launch: &str, plan: &Worktrees) -> LaunchRequest {
    let settings = cx.settings.config().settings(&agent.prefix);
    let mut env = worktrees::variables(cx, agent);
    env.insert("FLEET_AGENT".to_owned(), format!("{}:{launch}", agent.prefix));
    LaunchRequest {
        prefix: agent.prefix.clone(),
        fleet: process::own_path(),
        folder: agent.folder.clone().unwrap_or_else(|| cx.paths.project.clone()),
        beside: plan.beside(),
        files: cx.paths.state.join("agents").join(agent.stem().short()),
        inbox: inbox_socket(&cx.paths, agent.stem()),
        prompt: prompt(cx, agent),
        model: agent.model.clone().or(settings.model),
        effort: settings.effort,
        args: settings.args.into_iter().flatten().chain(agent.args.clone()).collect(),
        env,
        conversation: agent.conversation.clone(),
        wants_cost: cx.settings.config().budget.in_dollars().next().is_some(),
    }
}

fn prompt(cx: &Context, agent: &Agent) -> String {
    if agent.job {
        return crate::app::agents::jobs::prompt(&agent.prefix, &worktrees::describe_repos(cx, agent));
    }
    let coordinator = &cx.settings.config().coordinator;
    let role = if agent.prefix == *coordinator { ARCHITECT } else { SPECIALIST };
    let place = match agent.isolated {
        true => {
            "Your folder is a git worktree of your own, on its own branch. Commit there, and edit no other checkout. When a job is done, hand it in with wrap_up; never merge or push it yourself. If you cannot commit, its `message` does."
        }
        false => {
            "Others work in your folder too. Commit by path, never with `git add -A`, and leave their changes be."
        }
    };
    const NAMED: usize = 20;
    let mapped = cx.ownership.map().patterns_of(&agent.prefix).map(ToString::to_string);
    let mut paths: Vec<String> =
        mapped.chain(agent.owns.iter().filter(|_| agent.folder.is_none()).cloned()).take(NAMED).collect();
    paths.sort();
    paths.dedup();
    format!("{role}\n{EVERYONE}")
        .replace("{paths}", &if paths.is_empty() { "none yet".to_owned() } else { paths.join(", ") })
        .replace("{name}", agent.prefix.as_str())
        .replace("{coordinator}", coordinator.as_str())
        .replace("{place}", &format!("{place}{}", worktrees::describe_repos(cx, agent)))
        .replace("{home}", &cx.paths.home.to_string_lossy())
        .replace("{responsibility}", &agent.responsibility)
}

struct Prepared {
    folder: PathBuf,
    report: Readiness,
    launch: Launch,
    watcher: Watcher,
    connects: bool,
    is_fresh: bool,
}

fn prepare(plan: &Worktrees, harness: &Harness, mut request: LaunchRequest) -> Result<Prepared, Refusal> {
    files::private_folder(&request.files)?;
    let report = plan.ready(&request.prefix)?;
    if let Some((folder, _)) = &report.place {
        request.folder = folder.clone();
        let identity = request.env.remove_entry("FLEET_AGENT");
        request.env = plan.variables()?.into_iter().chain(identity).collect();
    }
    if !request.folder.is_dir() {
        let message = format!("its folder {} is gone", request.folder.display());
        return Err(Refusal::new(
            message,
            "put it back, or take the agent off the roster with `fleet agent remove`",
        ));
    }
    Ok(Prepared {
        launch: harness.prepare(&request)?,
        connects: harness.connects(),
        is_fresh: request.conversation.is_none(),
        folder: request.folder,
        report,
        watcher: Watcher::launched(harness),
    })
}

fn spawn(cx: &mut Context, prefix: &Prefix, launch: String, prepared: Prepared) {
    let Some(harness) = cx.records.roster().get(prefix).map(|agent| agent.harness.clone()) else { return };
    if let Some(agent) = cx.records.roster().get(prefix).filter(|agent| agent.folder.is_none()) {
        if let Err(refusal) = cx.ownership.assign(prefix, &agent.owns) {
            cx.fail(&format!("owns:{prefix}"), Some(prefix), &refusal);
        }
        crate::app::ownership::refresh(cx, false);
    }
    let branch = prepared.report.place.clone().map(|(_, branch)| branch);
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.launch) = (Lifecycle::Live, Some(launch));
        (agent.folder, agent.branch) = (Some(prepared.folder.clone()), branch);
    });
    worktrees::tell(cx, prefix, prepared.report);
    crate::app::agents::take_over_pane(cx, prefix);
    crate::app::mail::inbox::requeue_unsecured(cx, prefix);
    if let Some(pane) = cx.panes.of_agent_mut(prefix) {
        pane.restart(Vec::new(), prepared.folder);
    } else {
        let record = PaneRecord::new(cx.panes.next_id(), prefix.to_string(), prepared.folder);
        processes::open(cx, PaneRecord { agent: Some(prefix.clone()), ..record }, Placement::First);
    }
    let Some(pane) = cx.panes.of_agent_mut(prefix) else { return };
    let Launch { argv, env, is_inbox_shut, has_live_cost, faults } = prepared.launch;
    let cli = pane.cli.insert(AgentProcess::new(&harness, prepared.watcher, cx.now));
    (cli.is_inbox_shut, cli.faults, cli.awaits_tools) = (is_inbox_shut, faults, prepared.connects);
    cli.live_cost = has_live_cost.then(|| LiveCost { microdollars: prepared.is_fresh.then_some(0) });
    let id = pane.id;
    cx.launches.0.insert(prefix.clone(), LaunchStage::Spawning);
    processes::spawn(cx, id, argv, env);
}

/// The agent's process is running.
pub fn running(cx: &mut Context, prefix: &Prefix) {
    if matches!(cx.launches.stage(prefix), Some(LaunchStage::Spawning)) {
        cx.launches.cancel(prefix);
        let resumed = cx.records.roster().get(prefix).is_some_and(|agent| agent.conversation.is_some());
        cx.note(
            Party::Agent(prefix.clone()),
            EventKind::Lifecycle,
            if resumed { "resumed" } else { "started" },
        );
    }
}

/// The agent's process has ended.
pub fn ended(cx: &mut Context, prefix: &Prefix, how: &str) {
    crate::app::usage::meter::read_soon(cx, prefix);
    if matches!(cx.launches.stage(prefix), Some(LaunchStage::Spawning)) {
        cx.launches.cancel(prefix);
    }
    crate::app::sleep::withdraw(cx, prefix);
    let now = cx.now;
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.slept, agent.context_percent) = (Lifecycle::Exited, Some(now), None)
    });
    cx.note(Party::Agent(prefix.clone()), EventKind::Lifecycle, &format!("ended: {how}"));
}

/// The launch came to nothing. A process from an earlier launch, if there is one, runs on.
pub fn failed(cx: &mut Context, prefix: &Prefix, refusal: &Refusal) {
    cx.launches.cancel(prefix);
    if cx.panes.of_agent(prefix).is_none_or(|pane| pane.exit().is_some()) {
        cx.amend(prefix, |agent| agent.lifecycle = Lifecycle::Exited);
    }
    let refusal = Refusal::new(format!("{prefix} did not start: {}", refusal.message), &refusal.hint);
    cx.fail(&failure_id(prefix), Some(prefix), &refusal);
}
