//! Whether fleet may give an agent a turn, and why not.
//!
//! Whatever would cost a turn asks [`on`] first, and waits: nothing is refused or dropped for a hold.

pub mod budget;
pub mod outage;
pub mod pause;

use jiff::Timestamp;
use serde::Serialize;

use crate::app::{Context, launch};
use crate::domain::throttle::Throttle;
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
    throttle(cx)
        .paused
        .map(|_| Hold { kind: "paused", why: why.to_owned() })
        .or_else(|| budget::hold(cx, agent))
}

/// What keeps fleet from giving `agent` a turn.
pub fn on(cx: &Context, agent: &Prefix) -> Option<Hold> {
    on_starting(cx, Some(agent)).or_else(|| self::outage::hold(cx, agent))
}

pub fn throttle(cx: &Context) -> &Throttle {
    cx.records.ledger().throttle()
}

/// Changes the brakes, storing them if they then differ.
pub fn amend(cx: &mut Context, change: impl FnOnce(&mut Throttle)) {
    let mut changed = throttle(cx).clone();
    change(&mut changed);
    if changed != *throttle(cx) {
        cx.record(Fact::Brakes(changed));
    }
}

/// When an agent's last hold ended. The time before that does not count against it.
pub fn lifted(cx: &Context, agent: &Prefix) -> Timestamp {
    let cli = cx.panes.of_agent(agent).and_then(|pane| pane.cli.as_ref());
    cli.map_or(Timestamp::MIN, |cli| if cli.held { cx.now } else { cli.lifted })
}

/// Notes whose hold has ended, and takes up the launches that were put off.
pub fn reconcile(cx: &mut Context) {
    let live = cx.panes.iter().filter_map(|pane| Some((pane.id, on(cx, pane.agent.as_ref()?).is_some())));
    for (id, held) in live.collect::<Vec<_>>() {
        if let Some(cli) = cx.panes.get_mut(id).and_then(|pane| pane.cli.as_mut())
            && std::mem::replace(&mut cli.held, held)
        {
            cli.lifted = cx.now;
        }
    }
    for prefix in throttle(cx).deferred.clone() {
        if on_starting(cx, Some(&prefix)).is_some() {
            cx.launches.hold(&prefix);
            continue;
        }
        amend(cx, |throttle| _ = throttle.deferred.remove(&prefix));
        if let Err(refusal) = launch::start(cx, &prefix) {
            launch::failed(cx, &prefix, &refusal);
        }
    }
}
