//! Work never stops in silence: who waits for what, and what has stopped. See `docs/reference/mail.md`.

mod listing;
mod rest;
mod stalls;

use crate::app::prelude::*;
use crate::domain::waits::Wait;

pub const FEATURE: Feature = Feature {
    reconcile,
    needs: |cx| stalls::needs(cx).collect(),
    on_event,
    keep: |cx| json!((&cx.state.waits.nudges, &cx.state.waits.work.found, cx.state.waits.work.unsettled())),
    take_up: |cx, kept| {
        let Waiting { nudges, work, .. } = &mut cx.state.waits;
        (*nudges, work.found, work.doubtful) = Deserialize::deserialize(kept).unwrap_or_default()
    },
    ..Feature::NONE
};

#[derive(Default)]
pub struct Waiting {
    /// The oldest first.
    waits: Vec<Wait>,
    stalls: Vec<stalls::Stall>,
    /// When each stall was nudged, by its key. That is done once, however often it comes and goes.
    nudges: BTreeMap<String, Timestamp>,
    work: rest::Looks,
}

impl Waiting {
    pub fn all(&self) -> &[Wait] {
        &self.waits
    }

    pub fn of<'a>(&'a self, agent: &'a Prefix) -> impl Iterator<Item = &'a Wait> {
        self.waits.iter().filter(move |wait| wait.agent.agent() == Some(agent))
    }

    /// What has stopped and has yet to be put before the operator: whose it is, and why.
    pub fn stopped(&self) -> impl Iterator<Item = (&Prefix, &str)> {
        self.stalls
            .iter()
            .filter(|stall| stall.raised.is_none())
            .map(|stall| (&stall.agent, stall.title.as_str()))
    }
}

fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    cx.state.waits.waits = listing::list(cx);
    [rest::reconcile(cx), stalls::reconcile(cx)].into_iter().flatten().min()
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    let work = &mut cx.state.waits.work;
    match event {
        AppEvent::BranchMoved | AppEvent::Loaded => work.doubt(),
        AppEvent::Renamed(renaming) => Renaming::rekey(&mut work.found, |(agent, _)| renaming.prefix(agent)),
        AppEvent::Removed(agent) => _ = work.found.remove(agent),
        _ => {}
    }
}

/// Goes on with a call once the worktrees have been looked at as they are now.
pub fn afresh<T: Serialize + 'static>(
    cx: &mut Context,
    then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
) -> Step<T> {
    let awake = cx.records.roster.awake().map(|agent| &agent.prefix);
    let agents: BTreeSet<_> = awake.chain(cx.state.waits.work.found.keys()).cloned().collect();
    Outcome::work(rest::look(cx, agents), |found, cx| {
        rest::take_in(cx, found);
        reconcile(cx);
        then(cx)
    })
}
