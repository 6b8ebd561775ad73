//! How much each agent has changed and not merged, for the roster. It is counted when a turn ends, while someone looks.

use super::diff::fork;
use super::place::Checkout;
use crate::app::prelude::*;
use crate::git::diff::{self, Sides};

/// In lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unmerged {
    pub added: usize,
    pub removed: usize,
}

/// What a count holds for: the start of the agent's rest, and the last move of its latest hand-in.
type Moment = (Timestamp, Option<Timestamp>);

#[derive(Default)]
pub struct Sizes {
    counted: BTreeMap<Prefix, (Moment, Unmerged)>,
    is_counting: bool,
}

impl Sizes {
    pub fn of(&self, agent: &Prefix) -> Option<Unmerged> {
        self.counted.get(agent).map(|(_, size)| *size)
    }

    pub(super) fn forget(&mut self, agent: &Prefix) {
        self.counted.remove(agent);
    }
}

fn due(cx: &Context) -> Option<(Prefix, Moment)> {
    cx.panes.iter().find_map(|pane| {
        let agent = cx.records.roster.get(pane.agent.as_ref()?).filter(|agent| agent.worktree().is_some())?;
        let rest = pane.condition().filter(|condition| condition.activity() == Activity::Idle)?;
        let moment = (rest.since, cx.records.hand_ins.latest_of(&agent.prefix).map(|hand_in| hand_in.since));
        let known = cx.state.checkouts.sizes.counted.get(&agent.prefix);
        known.is_none_or(|(known, _)| *known != moment).then(|| (agent.prefix.clone(), moment))
    })
}

/// Blocks.
fn count(places: &[Checkout]) -> Result<Unmerged> {
    let mut size = Unmerged::default();
    for place in places {
        let top = place.top()?;
        for file in diff::read(&top, &Sides::Since(fork(&top, place)?), None)?.files {
            size.added += file.added;
            size.removed += file.removed;
        }
    }
    Ok(size)
}

/// Counts for one agent at a time.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    if cx.presence.clients == 0 || cx.state.checkouts.sizes.is_counting {
        return None;
    }
    let (agent, moment) = due(cx)?;
    let places = Checkout::all(&agent.party(), cx);
    cx.state.checkouts.sizes.is_counting = true;
    cx.try_work(
        move || count(&places),
        move |size, cx| {
            let sizes = &mut cx.state.checkouts.sizes;
            sizes.counted.insert(agent, (moment, size.unwrap_or_default()));
            sizes.is_counting = false;
        },
    );
    None
}
