//! Reading the state of the agent CLI in a pane.

use crate::app::prelude::*;
use crate::app::usage;
use crate::domain::activity::Reading;
use crate::harness::Watcher;
use crate::panes::AgentProcess;

/// Notices that a person has started or left an agent CLI in a plain pane. Says whether that changed anything.
pub fn recognise(cx: &mut Context, id: PaneId) -> bool {
    let Some(pane) = cx.panes.get_mut(id).filter(|pane| pane.agent.is_none() && pane.exit().is_none()) else {
        return false;
    };
    let found = cx.settings.harnesses().recognise(&pane.terminal);
    let found = found.as_deref().map(|harness| harness.name());
    let changed = found != pane.cli.as_ref().map(|cli| cli.harness.as_str());
    if changed {
        pane.cli = found.map(|name| AgentProcess::new(name, Watcher::default(), cx.now));
    }
    changed
}

/// Weighs the evidence again, and says whether the state changed.
pub fn read_state(cx: &mut Context, id: PaneId) -> bool {
    let Some(pane) = cx.panes.get_mut(id) else { return false };
    let Some(cli) = &mut pane.cli else { return false };
    let reading = match cx.settings.harnesses().get(&cli.harness) {
        Ok(harness) => cli.watcher.read(&harness, &pane.terminal),
        // Its harness has been taken out of `fleet.yaml`.
        Err(_) => Reading::default(),
    };
    let was = cli.condition.activity();
    if !cli.condition.update(reading.clone(), cx.now) {
        return pane.agent.is_some() && cli.watcher.has_outage();
    }
    if was == Activity::Blocked && reading.activity != Activity::Blocked || reading.activity == Activity::Idle
    {
        cli.permission = None;
    }
    if let Some(prefix) = pane.agent.clone() {
        usage::read_soon(cx, &prefix);
        cx.note(Party::Agent(prefix), EventKind::State, &reading.to_string());
    }
    true
}

/// Drops the evidence that a silent CLI is at work, which a crash has outdated. Says whether there was any.
pub fn end_lost_turn(cx: &mut Context, id: PaneId) -> bool {
    let Some(pane) = cx.panes.get_mut(id) else { return false };
    let Some(cli) = pane.cli.as_mut().filter(|cli| cli.condition.activity() == Activity::Working) else {
        return false;
    };
    cli.watcher.end_lost_turn();
    pane.terminal.forget_title_and_status();
    read_state(cx, id);
    true
}

/// Whether a change to this pane's screen could move its agent's mail on.
pub fn awaits_mail(cx: &Context, pane: &Pane) -> bool {
    let has_mail = |prefix: &Prefix| cx.records.bus.queued(&prefix.party()).next().is_some();
    pane.agent.as_ref().is_some_and(has_mail)
        || pane.cli.as_ref().is_some_and(|cli| {
            !cli.mail.courier.is_quiet()
                || (cli.throttle.stopping.is_some() && cli.condition.activity() == Activity::Working)
        })
}
