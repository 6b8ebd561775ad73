//! Reading the state of the agent CLI in a pane.

use crate::app::Context;
use crate::domain::activity::{Activity, Reading};
use crate::domain::timeline::EventKind;
use crate::domain::windows::PaneId;
use crate::domain::{Party, Prefix};
use crate::harness::Watcher;
use crate::panes::{Occupant, Pane};

/// Notices that a person has started or left an agent CLI in a plain pane. Says whether that changed anything.
pub fn recognise(cx: &mut Context, id: PaneId) -> bool {
    let Some(pane) = cx.panes.get_mut(id).filter(|pane| pane.agent.is_none() && pane.exit().is_none()) else {
        return false;
    };
    let found = cx.settings.harnesses().recognise(&pane.terminal);
    let found = found.as_deref().map(|harness| harness.name());
    let changed = found != pane.occupant.as_ref().map(|occupant| occupant.harness.as_str());
    if changed {
        pane.occupant = found.map(|name| Occupant::new(name, Watcher::default(), cx.now));
    }
    changed
}

/// Weighs the evidence again, and says whether the state changed.
pub fn read(cx: &mut Context, id: PaneId) -> bool {
    let Some(pane) = cx.panes.get_mut(id) else { return false };
    let Some(occupant) = &mut pane.occupant else { return false };
    let reading = match cx.settings.harnesses().get(&occupant.harness) {
        Ok(harness) => occupant.watcher.read(&harness, &pane.terminal),
        // Its harness has been taken out of `fleet.yaml`.
        Err(_) => Reading::default(),
    };
    let was = occupant.condition.activity();
    if !occupant.condition.update(reading.clone(), cx.now) {
        return pane.agent.is_some() && occupant.watcher.has_outage();
    }
    if was == Activity::Blocked && reading.activity != Activity::Blocked || reading.activity == Activity::Idle
    {
        occupant.permission = None;
    }
    if let Some(prefix) = pane.agent.clone() {
        crate::app::usage::meter::stir(cx, &prefix);
        cx.note(Party::Agent(prefix), EventKind::State, &reading.to_string());
    }
    true
}

/// Whether a change to this pane's screen could move its agent's mail on.
pub fn awaits_mail(cx: &Context, pane: &Pane) -> bool {
    let has_mail = |prefix: &Prefix| cx.records.bus().queued(&Party::Agent(prefix.clone())).next().is_some();
    pane.agent.as_ref().is_some_and(has_mail)
        || pane.occupant.as_ref().is_some_and(|occupant| {
            !occupant.courier.is_quiet()
                || (occupant.stopping.is_some() && occupant.condition.activity() == Activity::Working)
        })
}
