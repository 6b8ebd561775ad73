//! Whether fleet may give an agent a turn, and why not.
//!
//! Whatever would cost a turn asks [`on`] first, and waits: nothing is refused or dropped for a hold.

pub mod budget;
pub mod outage;
pub mod pause;

use jiff::Timestamp;
use serde::Serialize;

use crate::app::{Context, launch};
use crate::domain::throttle::Brakes;
use crate::domain::{Fact, Prefix};

/// A reason to give no turn.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hold {
    /// One word, for scripts.
    pub kind: &'static str,
    /// The cause and what ends it, to follow "held: ".
    pub why: String,
}

/// What keeps fleet from starting `agent`, or from giving it a turn. With no agent: what holds the whole fleet.
pub fn on_starting(cx: &Context, agent: Option<&Prefix>) -> Option<Hold> {
    let why = "the fleet is paused; `fleet unpause` goes on";
    brakes(cx)
        .paused
        .map(|_| Hold { kind: "paused", why: why.to_owned() })
        .or_else(|| budget::hold(cx, agent))
}

/// What keeps fleet from giving `agent` a turn.
pub fn on(cx: &Context, agent: &Prefix) -> Option<Hold> {
    on_starting(cx, Some(agent)).or_else(|| self::outage::hold(cx, agent))
}

pub fn brakes(cx: &Context) -> &Brakes {
    cx.records.ledger().brakes()
}

/// Changes the brakes, storing them if they then differ.
pub fn amend(cx: &mut Context, change: impl FnOnce(&mut Brakes)) {
    let mut changed = brakes(cx).clone();
    change(&mut changed);
    if changed != *brakes(cx) {
        cx.record(Fact::Brakes(changed));
    }
}

/// When an agent's last hold ended. The time before that does not count against it.
pub fn lifted(cx: &Context, agent: &Prefix) -> Timestamp {
    let occupant = cx.panes.of_agent(agent).and_then(|pane| pane.occupant.as_ref());
    occupant.map_or(Timestamp::MIN, |occupant| if occupant.held { cx.now } else { occupant.lifted })
}

/// Notes whose hold has ended, and takes up the launches that were put off.
pub fn tend(cx: &mut Context) {
    let live = cx.panes.iter().filter_map(|pane| Some((pane.id, on(cx, pane.agent.as_ref()?).is_some())));
    for (id, held) in live.collect::<Vec<_>>() {
        if let Some(occupant) = cx.panes.get_mut(id).and_then(|pane| pane.occupant.as_mut())
            && std::mem::replace(&mut occupant.held, held)
        {
            occupant.lifted = cx.now;
        }
    }
    for prefix in brakes(cx).deferred.clone() {
        if on_starting(cx, Some(&prefix)).is_some() {
            cx.launches.hold(&prefix);
            continue;
        }
        amend(cx, |brakes| _ = brakes.deferred.remove(&prefix));
        if let Err(refusal) = launch::start(cx, &prefix) {
            launch::failed(cx, &prefix, &refusal);
        }
    }
}
