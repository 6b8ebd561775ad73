//! The life of a pane's process: starting it, and what follows from its start and its end.

use super::agent;
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::windows::Placement;
use crate::os::process::Exit;
use crate::os::pty::Program;
use crate::panes::PaneRecord;
use crate::term::emulator::Terminal;

/// Makes a pane, as yet with no process.
pub fn open_pane(cx: &mut Context, record: PaneRecord, placement: Placement) {
    let terminal = Terminal::new(record.pinned.unwrap_or(cx.presence.default_size), cx.presence.history);
    cx.windows.add(record.id, placement);
    cx.panes.insert(Pane::new(record, terminal));
}

/// Has `argv` started in a pane, in the pane's folder.
pub fn start_process(cx: &mut Context, id: PaneId, argv: Vec<String>, mut env: BTreeMap<String, String>) {
    let Some(pane) = cx.panes.get(id) else { return };
    env.insert("FLEET_PANE".to_owned(), pane.name.clone());
    env.insert("PWD".to_owned(), pane.folder().to_string_lossy().into_owned());
    let program = Program { argv, env, folder: pane.folder().to_owned(), size: pane.terminal.size() };
    cx.failures.clear(&pane_failure_id(id));
    cx.effect(Effect::Spawn { pane: id, program });
}

/// Runs again what an exited pane ran.
pub fn rerun_pane(cx: &mut Context, id: PaneId) -> Result<()> {
    let Some(pane) = cx.panes.get_mut(id) else { return Ok(()) };
    if let Some(prefix) = pane.agent.clone() {
        return agent::start(cx, &prefix);
    }
    refuse_if!(
        pane.run.is_some(),
        format!("{} held a run, which starts only once", pane.name),
        "`fleet task retry ID` runs its task again"
    );
    let command = pane.command().to_vec();
    pane.restart(command.clone(), pane.folder().to_owned());
    start_process(cx, id, command, cx.environment.variables());
    Ok(())
}

/// Removes a pane and ends its process. An agent keeps its record, its worktree and its mail.
pub fn close_pane(cx: &mut Context, id: PaneId) {
    give_back_mail(cx, id);
    let Some(pane) = cx.panes.remove(id) else { return };
    cx.windows.remove(id);
    cx.failures.clear(&pane_failure_id(id));
    cx.effect(Effect::Release { pane: id });
    if let Some(prefix) = pane.agent.as_ref().filter(|_| pane.exit().is_none()) {
        agent::ended(cx, prefix, "closed");
    }
}

pub fn process_started(cx: &mut Context, id: PaneId, pid: u32) {
    let Some(pane) = cx.panes.get_mut(id) else { return };
    pane.started(pid);
    tracing::info!(target: "launch", pane = %pane.name, pid, "started");
    if let Some(prefix) = pane.agent.clone() {
        agent::running(cx, &prefix);
    }
}

fn give_back_mail(cx: &mut Context, id: PaneId) {
    if let Some(prefix) = cx.panes.get(id).and_then(|pane| pane.agent.clone()) {
        mail::requeue_unsecured(cx, &prefix);
    }
}

pub fn process_ended(cx: &mut Context, id: PaneId, exit: Exit) {
    give_back_mail(cx, id);
    let Some(pane) = cx.panes.get_mut(id).filter(|pane| pane.exit().is_none()) else { return };
    pane.ended(exit);
    tracing::info!(target: "launch", pane = %pane.name, %exit, "ended");
    if let Some(prefix) = pane.agent.clone() {
        agent::ended(cx, &prefix, &exit.to_string());
        if exit.is_crash() && can_begin_again(cx, &prefix) {
            cx.note(
                prefix.party(),
                EventKind::Lifecycle,
                "its conversation is gone; it wakes from its memory",
            );
            cx.amend(&prefix, |agent| (agent.conversation, agent.unsaved) = (None, false));
            agent::start_or_report(cx, &prefix);
        } else if matches!(exit, Exit::Code(1..) | Exit::Signal(_)) {
            let hint = format!("its pane shows why; `fleet agent restart {prefix}` resumes it");
            cx.fail(&super::failure_id(&prefix), Some(&prefix), &refusal!("{prefix} ended: {exit}", hint));
        }
    } else if pane.is_transient() && exit == Exit::Code(0) {
        close_pane(cx, id);
    }
}

/// Whether an agent's CLI has found no conversation to resume, as after it cleared out old ones, and it has a memory.
fn can_begin_again(cx: &Context, prefix: &Prefix) -> bool {
    let agent = cx.records.roster.get(prefix).filter(|it| it.conversation.is_some() && it.saved.is_some());
    let harness = agent.and_then(|agent| cx.settings.harnesses().get(&agent.harness).ok());
    harness
        .zip(cx.panes.of_agent(prefix))
        .is_some_and(|(harness, pane)| harness.has_lost_conversation(&pane.terminal))
}

/// The process could not be started at all.
pub fn process_failed(cx: &mut Context, id: PaneId, cause: &str) {
    let Some(pane) = cx.panes.get_mut(id) else { return };
    let what = pane.command().first().unwrap_or(&pane.name);
    let refusal = refusal!("cannot start {what:?}: {cause}", "check the command and its folder");
    // The code with which a shell reports a command that it cannot find.
    pane.ended(Exit::Code(127));
    tracing::warn!(target: "launch", pane = %pane.name, "could not be started");
    match pane.agent.clone() {
        Some(prefix) => agent::failed(cx, &prefix, &refusal),
        None => cx.fail(&pane_failure_id(id), None, &refusal),
    }
}

/// The id of the failure to start a plain pane.
pub fn pane_failure_id(id: PaneId) -> String {
    format!("pane:{id}")
}
