//! The one way in which an agent is started or resumed: approval, then its worktrees and files, then its process.

use super::prepare::{Prepared, prepare, request};
use super::{cancel, check_room, failure_id, is_under_way, processes, stage};
use crate::app::prelude::*;
use crate::app::worktrees::{self, Worktrees};
use crate::app::{mail, ownership, throttle, usage};
use crate::domain::launch::LaunchStage;
use crate::domain::windows::Placement;
use crate::harness::{Harness, Launch};
use crate::home::{ladder, terms};
use crate::os::process;
use crate::os::sandbox::Sandbox;
use crate::panes::{AgentProcess, LiveCost, PaneRecord};

/// What fleet asks before it installs something for a harness.
pub fn setup_command(harness: &Harness) -> Option<Command> {
    Some(Command::new(format!("setup.{}", harness.name()), harness.setup()?.to_owned()))
}

/// Starts or resumes an agent, in place of any process that it has.
pub fn start(cx: &mut Context, prefix: &Prefix) -> Result<()> {
    if is_under_way(cx, prefix) {
        return Ok(());
    }
    cx.settings.check()?;
    cx.records.hand_ins.check_not_leaving(prefix)?;
    let agent = cx.records.roster.find(prefix)?.clone();
    if agent.lifecycle != Lifecycle::Live {
        check_room(cx)?;
    }
    let harness = cx.settings.harnesses().get(&agent.harness)?;
    usage::check_launch(cx, &harness)?;
    let sandbox = Sandbox::of_agent(&cx.paths.state, agent.stem().short());
    let order = super::sandbox::order(cx, &agent)?;
    let sandboxed = order.is_some();
    cx.failures.clear(&failure_id(prefix));
    let mut commands = cx.settings.commands_for(prefix, harness.name());
    commands.push(terms::of_agent(&agent));
    commands.extend(setup_command(&harness));
    commands.extend(Worktrees::of(cx, &agent).unapproved(cx));
    commands.retain(|command| !cx.approvals.allows(command));
    if !commands.is_empty() {
        cx.state.launch.stages.advance(prefix, LaunchStage::Untrusted(cx.now, commands))?;
        return Ok(());
    }

    // To start a live agent again adds nobody, and costs no turn.
    if agent.lifecycle != Lifecycle::Live && throttle::start_hold(cx, Some(prefix)).is_some() {
        cx.state.launch.stages.advance(prefix, LaunchStage::Held)?;
        throttle::amend(cx, |throttle| _ = throttle.deferred.insert(prefix.clone()));
        return Ok(());
    }

    cx.state.launch.stages.advance(prefix, LaunchStage::Preparing)?;
    let launch = LaunchId::new(format!("{:016x}", process::random()));
    // Setup runs as the agent. It uses the current launch's id, since that process runs on if the setup fails.
    let slot = worktrees::free_slot(cx);
    cx.amend(prefix, |agent| {
        agent.slot.get_or_insert(slot);
        // A live agent keeps its old setting until its new process starts.
        if agent.lifecycle != Lifecycle::Live {
            agent.sandboxed = sandboxed;
        }
        agent.launch.get_or_insert(launch.clone());
    });
    let agent = &Agent { sandboxed, ..cx.records.roster.find(prefix)?.clone() };
    let plan = Worktrees::of(cx, agent);
    let (request, prefix) = (request(cx, agent, &launch, &plan), prefix.clone());
    let (map, owner, paths) = (cx.ownership.clone(), prefix.clone(), cx.paths.clone());
    // It has missed nothing that came before its first start.
    let reach = agent.folder.is_none().then(|| (cx.paths.clone(), cx.ownership.workspace().clone()));
    let seen =
        move || reach.map(|(paths, workspace)| ladder::seen_now(&ladder::Reach::new(paths, workspace)));
    let owns = if agent.folder.is_none() { agent.owns.clone() } else { Vec::new() };
    let agents = cx.records.roster.names();
    cx.try_work(
        move || {
            Ok((
                prepare(&paths, &plan, &harness, request, sandbox, order)?,
                map.assign(&owner, &owns, &agents),
                seen(),
            ))
        },
        move |prepared, cx| {
            if let Ok((.., Some(seen))) = &prepared {
                cx.amend(&prefix, |agent| agent.seen.clone_from(seen));
            }
            if let Ok((_, Err(refusal), _)) = &prepared {
                cx.fail(&format!("owns:{prefix:#}"), Some(&prefix), refusal);
            }
            if let Err(refusal) = prepared.and_then(|(prepared, ..)| spawn(cx, &prefix, launch, prepared)) {
                failed(cx, &prefix, &refusal);
            }
        },
    );
    Ok(())
}

fn spawn(cx: &mut Context, prefix: &Prefix, launch: LaunchId, prepared: Prepared) -> Result<()> {
    let harness = cx.records.roster.find(prefix)?.harness.clone();
    cx.state.launch.stages.advance(prefix, LaunchStage::Spawning)?;
    ownership::refresh(cx, false);
    let branch = prepared.report.place.clone().map(|(_, branch)| branch);
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.launch) = (Lifecycle::Live, Some(launch));
        agent.sandboxed = prepared.is_sandboxed;
        (agent.folder, agent.branch) = (Some(prepared.folder.clone()), branch);
    });
    worktrees::tell(cx, prefix, prepared.report);
    if let Some(prompt) = prepared.changed_prompt {
        let body = format!("These take the place of fleet's instructions above.\n\n{prompt}");
        mail::notify(cx, prefix, Priority::Info, "Your instructions have changed", body);
    }
    let suspends = cx.settings.harnesses().get(&harness).is_ok_and(|harness| harness.suspends());

    // Until now, the CLI in the pane from which it was promoted has run on.
    if let Some(pane) = cx.state.launch.promoted.remove(prefix).and_then(|id| cx.panes.get_mut(id))
        && pane.agent.is_none()
    {
        (pane.agent, pane.name) = (Some(prefix.clone()), prefix.as_str().to_owned());
    }
    mail::requeue_unsecured(cx, prefix);
    if let Some(pane) = cx.panes.of_agent_mut(prefix) {
        pane.restart(Vec::new(), prepared.folder);
    } else {
        let record = PaneRecord::new(cx.panes.next_id(), prefix.as_str().to_owned(), prepared.folder);
        processes::open_pane(cx, PaneRecord { agent: Some(prefix.clone()), ..record }, Placement::First);
    }
    let Some(pane) = cx.panes.of_agent_mut(prefix) else { return Ok(()) };
    let Launch { argv, env, is_inbox_shut, has_live_cost, faults } = prepared.launch;
    let cli = pane.cli.insert(AgentProcess::new(&harness, prepared.watcher, cx.now));
    (cli.mail.is_inbox_shut, cli.contact.faults, cli.contact.awaits_tools) =
        (is_inbox_shut, faults, prepared.connects);
    cli.live_cost = has_live_cost.then(|| LiveCost { microdollars: prepared.is_fresh.then_some(0) });
    cli.has_no_shell = suspends;
    let id = pane.id;

    processes::start_process(cx, id, argv, env);
    Ok(())
}

/// The agent's process is running.
pub fn running(cx: &mut Context, prefix: &Prefix) {
    if matches!(stage(cx, prefix), Some(LaunchStage::Spawning)) {
        cancel(cx, prefix);
        let resumed = cx.records.roster.get(prefix).is_some_and(|agent| agent.conversation.is_some());
        cx.note(prefix.party(), EventKind::Lifecycle, if resumed { "resumed" } else { "started" });
    }
}

/// The agent's process has ended.
pub fn ended(cx: &mut Context, prefix: &Prefix, how: &str) {
    if matches!(stage(cx, prefix), Some(LaunchStage::Spawning)) {
        cancel(cx, prefix);
    }
    cx.announce(&AppEvent::AgentEnded(prefix.clone()));
    let now = cx.now;
    cx.amend(prefix, |agent| {
        (agent.lifecycle, agent.slept, agent.context_percent) = (Lifecycle::Exited, Some(now), None)
    });
    cx.note(prefix.party(), EventKind::Lifecycle, &format!("ended: {how}"));
}

/// The launch came to nothing. A process from an earlier launch, if there is one, runs on.
pub fn failed(cx: &mut Context, prefix: &Prefix, refusal: &Refusal) {
    cancel(cx, prefix);
    if cx.panes.of_agent(prefix).is_none_or(|pane| pane.exit().is_some()) {
        cx.amend(prefix, |agent| agent.lifecycle = Lifecycle::Exited);
    }
    let refusal = refusal.within(format!("{prefix} did not start"));
    cx.fail(&failure_id(prefix), Some(prefix), &refusal);
}

/// Starts an agent where nobody waits for the outcome: a refusal goes to the operator.
pub fn start_or_report(cx: &mut Context, prefix: &Prefix) {
    if let Err(refusal) = start(cx, prefix) {
        failed(cx, prefix, &refusal);
    }
}
