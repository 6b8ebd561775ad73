//! What the Git panel shows, kept between looks.
//!
//! A change only marks a checkout as stale. It is a panel in view that asks for each look, one holder at a time, so
//! a burst of edits costs few, and a hidden panel none.

use std::collections::VecDeque;

use super::place::{Checkout, holder, holders};
use super::survey::{self, Footprint, Overlap, Survey};
use crate::app::prelude::*;
use crate::domain::timeline::Timeline;

/// How many commits the panel has of one repo, and of each of several.
const COMMITS: usize = 100;
const COMMITS_OF_EACH: usize = 20;

#[derive(Default)]
pub struct Checkouts {
    pub sizes: super::sizes::Sizes,
    surveys: BTreeMap<Party, Vec<Survey>>,
    footprints: BTreeMap<Party, Arc<Footprint>>,
    /// Each holder's share of the overlaps.
    overlaps: BTreeMap<Party, Vec<Overlap>>,
    /// Those to look at, in turn.
    stale: VecDeque<Party>,
    is_looking: bool,
    /// The last event that `stale` allows for.
    seen: u64,
}

impl Checkouts {
    /// None until a first look has ended.
    pub fn of(&self, holder: &Party) -> Option<&[Survey]> {
        self.surveys.get(holder).map(Vec::as_slice)
    }

    pub fn overlaps(&self, holder: &Party) -> &[Overlap] {
        self.overlaps.get(holder).map_or(&[], Vec::as_slice)
    }

    /// Whether [`Resurvey`] has something to do.
    pub fn wants_a_look(&self, timeline: &Timeline) -> bool {
        !self.is_looking && (!self.stale.is_empty() || timeline.after(self.seen).any(may_move_files))
    }

    /// Drops all that is kept under a name that no agent has any more.
    pub(super) fn forget(&mut self, agent: &Prefix) {
        let holder = agent.party();
        self.sizes.forget(agent);
        self.surveys.remove(&holder);
        self.footprints.remove(&holder);
        self.overlaps.remove(&holder);
        self.stale.retain(|other| *other != holder);
    }

    fn mark(&mut self, holder: Party) {
        if !self.stale.contains(&holder) {
            self.stale.push_back(holder);
        }
    }
}

/// An edit or a command is on the timeline before it is done, so those come by [`mark_stale`].
fn may_move_files(event: &Event) -> bool {
    use EventKind::*;
    match event.kind {
        Edit | Tool | Message | Claim | Issue | Breach | Failure => false,
        // An agent with no hooks is known only by its turns.
        State => event.text.starts_with("idle"),
        _ => true,
    }
}

/// Notes that an agent's checkouts, or with none the operator's, may have changed.
pub fn mark_stale(cx: &mut Context, agent: Option<&Prefix>) {
    cx.state.checkouts.mark(holder(agent, &cx.records.roster));
}

/// Bring the Git panel a step up to date.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Resurvey {
    /// Look at this one's checkouts first, whether or not they are known to have changed.
    pub first: Option<String>,
    /// And then at everyone's.
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
}

impl Verb for Resurvey {
    type Output = ();
    const NAME: &str = "refresh_git_panel";
    const COMMAND: &[&str] = &[];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<()> {
        let (everyone, known) = (holders(cx), &mut cx.state.checkouts);
        let mut has_moved = false;
        let seen = std::mem::replace(&mut known.seen, cx.timeline.seq());
        for event in cx.timeline.after(seen).filter(|event| may_move_files(event)) {
            has_moved |= event.kind != EventKind::State;
            known.mark(holder(event.who.agent(), &cx.records.roster));
        }
        for holder in &everyone {
            // Nothing changes in a sleeper's worktree, and there may be hundreds.
            let agent = holder.agent().and_then(|agent| cx.records.roster.get(agent));
            let is_still = agent.is_some_and(|agent| agent.lifecycle == Lifecycle::Dehydrated)
                && known.surveys.contains_key(holder);
            if self.all || (has_moved && !is_still) {
                known.mark(holder.clone());
            }
        }
        known.footprints.retain(|holder, _| everyone.contains(holder));
        if let Some(first) = self.first.and_then(|first| first.parse::<Party>().ok()) {
            known.stale.retain(|other| *other != first);
            known.stale.push_front(first);
        }
        if let Some(holder) = known.stale.pop_front_if(|_| !known.is_looking) {
            look_at(holder, cx);
        }
        Outcome::done(())
    }
}

fn look_at(holder: Party, cx: &mut Context) {
    cx.state.checkouts.is_looking = true;
    let (places, mut footprints) = (Checkout::all(&holder, cx), cx.state.checkouts.footprints.clone());
    let look = move || {
        let (surveys, footprint) =
            survey::survey(&places, if places.len() > 1 { COMMITS_OF_EACH } else { COMMITS });
        footprints.insert(holder.clone(), Arc::new(footprint));
        let mut shares: BTreeMap<Party, Vec<Overlap>> = BTreeMap::new();
        for overlap in survey::overlaps(footprints.iter().map(|(who, footprint)| (who, &**footprint))) {
            overlap.who.iter().for_each(|who| shares.entry(who.clone()).or_default().push(overlap.clone()));
        }
        (holder, surveys, footprints, shares)
    };
    cx.work_or(
        look,
        |(holder, surveys, footprints, overlaps), cx| {
            let known = &mut cx.state.checkouts;
            // The agent may have been renamed or removed meanwhile.
            if holder.agent().is_none_or(|agent| cx.records.roster.get(agent).is_some()) {
                known.surveys.insert(holder, surveys);
            }
            (known.footprints, known.overlaps, known.is_looking) = (footprints, overlaps, false);
        },
        |cx| cx.state.checkouts.is_looking = false,
    );
}
