//! Whether an agent is at rest, and what it has then left unmerged.

use crate::app::prelude::*;
use crate::app::worktrees::{Unmerged, Worktrees};
use crate::app::{launch, mail, sleep, throttle};
use crate::domain::merge::Stage;
use crate::domain::tasks::State;
use crate::domain::waits::Motion;

/// An agent that the operator has typed to may be waiting for their next word.
const CONVERSATION: Span = Span::seconds(300);

#[derive(Default)]
pub struct Looks {
    pub found: BTreeMap<Prefix, Unmerged>,
    /// For each agent with a process: the rest in which it was last looked at, if it has been.
    looked: BTreeMap<Prefix, Option<Timestamp>>,
    /// Those whose work may have changed in some other way.
    pub doubtful: BTreeSet<Prefix>,
    /// Those that a worker is looking at.
    busy: BTreeSet<Prefix>,
    /// The hand-ins that were open at the last look.
    open: BTreeSet<(HandInId, Prefix)>,
}

impl Looks {
    pub fn doubt(&mut self) {
        self.doubtful.extend(self.found.keys().cloned());
    }

    /// Those that the next server must look at, should this one end before it has.
    pub fn unsettled(&self) -> BTreeSet<&Prefix> {
        self.looked.keys().chain(&self.doubtful).chain(&self.busy).collect()
    }

    /// Whether what was found of an agent may be out of date.
    pub fn is_in_doubt(&self, agent: &Prefix) -> bool {
        self.doubtful.contains(agent) || self.busy.contains(agent)
    }
}

/// How an agent stands, and since when.
pub fn motion(cx: &Context, prefix: &Prefix) -> (Motion, Timestamp) {
    let Some(agent) = cx.records.roster.get(prefix) else {
        let is_a_run = cx.records.tasks.of_worker(prefix).is_some_and(|task| !task.has_ended());
        return (if is_a_run { Motion::Moving } else { Motion::Gone }, cx.presence.started);
    };
    let pane = cx.panes.of_agent(prefix).filter(|pane| pane.exit().is_none());
    let condition = pane.and_then(Pane::condition);
    let since = condition.map(|condition| condition.since).or(agent.slept).unwrap_or(agent.created);
    let has_mail = match agent.lifecycle {
        Lifecycle::Dehydrated => sleep::has_waking_mail(cx, agent, None),
        _ => mail::pushed(cx, &agent.party()).next().is_some(),
    };
    // Mail that cannot be delivered, a hold and a shutdown each have a need of their own.
    let is_due = has_mail
        || agent.pending_sleep.is_some()
        || launch::stage(cx, prefix).is_some()
        || sleep::is_waking(cx, prefix)
        || throttle::hold(cx, prefix).is_some()
        || cx
            .panes
            .of_agent(prefix)
            .is_some_and(|pane| pane.exit() == Some(crate::os::process::Exit::Shutdown))
        || cx.records.sessions.iter().any(|session| session.agent == *prefix);
    let motion = match agent.lifecycle {
        _ if is_due => Motion::Moving,
        Lifecycle::Unspawned => Motion::Moving,
        Lifecycle::Exited => Motion::Gone,
        Lifecycle::Dehydrated => Motion::Resting,
        Lifecycle::Live => match condition.map(|condition| condition.activity()) {
            Some(Activity::Working | Activity::Blocked | Activity::Starting) => Motion::Moving,
            _ => Motion::Resting,
        },
    };
    (motion, since)
}

/// When an agent that has rested `since` has done so for too long; none for never.
pub fn overdue(cx: &Context, agent: &Prefix, since: Timestamp) -> Option<Timestamp> {
    let typed = cx
        .panes
        .of_agent(agent)
        .filter(|pane| pane.exit().is_none())
        .and_then(Pane::last_key)
        .map(|key| CONVERSATION.after(key));
    let patience = Some(cx.settings.config().limits.nudge_after).filter(|span| !span.0.is_zero())?;
    Some(typed.into_iter().fold(patience.after(since), Timestamp::max))
}

/// The commits of an agent's that are not for it to hand in: landed, on their way, cancelled, or of a task that stays.
fn settled(cx: &Context, agent: &Prefix) -> Vec<CommitId> {
    let own = cx
        .records
        .hand_ins
        .iter()
        .rev()
        .filter(|it| it.agent == *agent && it.stage != Stage::Refused)
        .take(200);
    // Count a cancelled one only if the operator cancelled it, which sends a notice. One that was replaced has none.
    let own = own.filter(|it| it.stage != Stage::Cancelled || it.notice.is_some());
    let tasks = cx
        .records
        .tasks
        .iter()
        .rev()
        .filter(|task| !task.land && task.state() == State::Ok && task.doer() == Some(agent));
    let kept = tasks.take(200).flat_map(|task| &task.progress.heads).map(|head| head.commit.clone());
    own.flat_map(|it| &it.parts).map(|part| part.handed_in().clone()).chain(kept).collect()
}

type Found = Vec<(Prefix, Option<Unmerged>)>;

/// The job, for a worker, of looking in these agents' worktrees.
pub fn look(cx: &Context, agents: BTreeSet<Prefix>) -> impl FnOnce() -> Found + Send + use<> {
    let plan = |prefix: Prefix| {
        let trees = cx.records.roster.get(&prefix).map(|agent| Worktrees::of(cx, agent));
        (trees, settled(cx, &prefix), prefix)
    };
    let plans: Vec<_> = agents.into_iter().map(plan).collect();
    move || {
        plans
            .into_iter()
            .map(|(trees, settled, prefix)| (prefix, trees.and_then(|trees| trees.unmerged(&settled).ok()?)))
            .collect()
    }
}

pub fn take_in(cx: &mut Context, found: Found) {
    for (agent, unmerged) in found {
        _ = match unmerged.filter(|_| cx.records.roster.get(&agent).is_some()) {
            Some(unmerged) => cx.state.waits.work.found.insert(agent, unmerged),
            None => cx.state.waits.work.found.remove(&agent),
        };
    }
}

/// Has each agent looked at once in each long rest, and when its process or a hand-in of its ends.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let (mut looked, mut due, mut next) = (BTreeMap::new(), BTreeSet::new(), None);
    for pane in cx.panes.iter().filter(|pane| pane.exit().is_none()) {
        let Some(agent) =
            pane.agent.as_ref().filter(|it| cx.records.roster.get(it).is_some_and(Agent::has_worktrees))
        else {
            continue;
        };
        let mut last = cx.state.waits.work.looked.get(agent).copied().flatten();
        let rest = pane
            .condition()
            .filter(|condition| condition.activity() == Activity::Idle)
            .map(|condition| condition.since);
        if let Some(since) = rest.filter(|_| rest != last) {
            let at = overdue(cx, agent, since);
            // What was found before its last turn is no longer to be trusted.
            if at.is_some_and(|at| at <= cx.now) || cx.state.waits.work.found.contains_key(agent) {
                due.insert(agent.clone());
                last = rest;
            } else {
                next = next.into_iter().chain(at).min();
            }
        }
        looked.insert(agent.clone(), last);
    }
    let open: BTreeSet<_> = cx.records.hand_ins.open().map(|it| (it.id.clone(), it.agent.clone())).collect();
    let work = &mut cx.state.waits.work;
    due.extend(work.looked.keys().filter(|agent| !looked.contains_key(agent)).cloned());
    due.extend(work.open.symmetric_difference(&open).map(|(_, agent)| agent.clone()));
    (work.looked, work.open) = (looked, open);
    work.doubtful.extend(due);
    if work.busy.is_empty() && !work.doubtful.is_empty() {
        work.busy = std::mem::take(&mut work.doubtful);
        let job = look(cx, cx.state.waits.work.busy.clone());
        cx.try_work(
            || Ok(job()),
            |found, cx| {
                cx.state.waits.work.busy.clear();
                take_in(cx, found.unwrap_or_default());
            },
        );
    }
    next
}
