//! Whether fleet may give an agent a turn, and why not.
//!
//! Whatever would cost a turn asks [`hold`] first, and waits: nothing is refused or dropped for a hold.

mod budget;
mod outage;
mod pause;

pub use self::budget::AllowSpending;
pub use self::outage::{answered, harness_of, retries, store_retry};
pub use self::pause::{Pause, StopTurns, Unpause};
use crate::app::prelude::*;
use crate::domain::rate_limit::RateLimit;
use crate::domain::throttle::Throttle;
use crate::domain::usage::Scope;

pub const FEATURE: Feature = Feature {
    verbs: verbs! { 20: pause::Pause, pause::StopTurns, pause::Unpause; 140: budget::AllowSpending },
    reconcile,
    needs: |cx| outage::needs(cx).chain(budget::needs(cx)).collect(),
    ..Feature::NONE
};

#[derive(Default)]
pub struct ThrottleState {
    /// Since when each budget has been nearly spent.
    low: BTreeMap<Scope, Timestamp>,
    calls: RateLimit,
    /// The agent CLIs that are installed, while an outage lasts.
    installed: Option<Vec<String>>,
}

/// A reason to give no turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// One word, for scripts.
    pub kind: String,
    /// The cause and what ends it, to follow "held: ".
    pub why: String,
}

/// What keeps fleet from starting `agent`, or from giving it a turn. With no agent: what holds the whole fleet.
pub fn start_hold(cx: &Context, agent: Option<&Prefix>) -> Option<Hold> {
    let why = "the fleet is paused; `fleet unpause` goes on";
    cx.records
        .throttle
        .paused
        .map(|_| Hold { kind: "paused".to_owned(), why: why.to_owned() })
        .or_else(|| budget::hold(cx, agent))
}

/// What keeps fleet from giving `agent` a turn.
pub fn hold(cx: &Context, agent: &Prefix) -> Option<Hold> {
    start_hold(cx, Some(agent)).or_else(|| self::outage::hold(cx, agent))
}

/// Changes the throttle, storing it if it then differs.
pub fn amend(cx: &mut Context, change: impl FnOnce(&mut Throttle)) {
    let mut changed = cx.records.throttle.clone();
    change(&mut changed);
    if changed != cx.records.throttle {
        cx.record(Fact::Brakes(changed));
    }
}

/// When an agent's last hold ended. The time before that does not count against it.
pub fn lifted(cx: &Context, agent: &Prefix) -> Timestamp {
    let cli = cx.panes.cli(agent);
    cli.map_or(Timestamp::MIN, |cli| if cli.throttle.held { cx.now } else { cli.throttle.lifted })
}

/// Stops whoever has spent a budget or met an outage, and notes whose hold has ended.
fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    budget::reconcile(cx);
    outage::take_in(cx);
    let live = cx.panes.iter().filter_map(|pane| Some((pane.id, hold(cx, pane.agent.as_ref()?).is_some())));
    for (id, held) in live.collect::<Vec<_>>() {
        if let Some(cli) = cx.panes.get_mut(id).and_then(|pane| pane.cli.as_mut())
            && std::mem::replace(&mut cli.throttle.held, held)
        {
            cli.throttle.lifted = cx.now;
        }
    }
    None
}

/// Counts a call of an agent's, and refuses one that is over `limits.calls`.
pub fn admit_call(cx: &mut Context, agent: &Prefix) -> Result<()> {
    let admitted = cx.state.throttle.calls.admit(agent, cx.settings.config().limits.calls, cx.now);
    admitted.inspect_err(|refusal| cx.fail(&format!("calls:{agent:#}"), Some(agent), refusal))
}
