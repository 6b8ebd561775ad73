//! When each agent's transcript is read, and whose doing its turns are.

use std::collections::HashMap;

use super::day_of;
use crate::app::prelude::*;
use crate::domain::usage::{Entry, Marks, Share, Source, Spend};
use crate::exec;
use crate::harness::{self, Count, Harness, Hook, HookEvent, Tally};

/// The CLIs write their transcripts in batches, so a turn's last reply is often not there as it ends.
const AFTER_A_TURN: Span = Span(Duration::from_millis(400));

/// One more look, for a CLI that was slower than that.
const SECOND_LOOK: Span = Span::seconds(3);

/// A reading may add a line to the journal, so within a turn there are few.
const WITHIN_A_TURN: Span = Span::seconds(30);

/// What the server remembers between readings. None of it need outlast the server.
#[derive(Default)]
pub struct Meters {
    due: BTreeMap<Prefix, Due>,
    /// None while a worker has it.
    tallies: HashMap<Prefix, Option<Tally>>,
}

pub fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::AgentEnded(agent) => read_soon(cx, agent),
        // A reading that is under way is made again, under the new name.
        AppEvent::Renamed(Renaming { from, to }) => {
            let (meters, now) = (&mut cx.state.usage, cx.now);
            meters.tallies.remove(from);
            let due = meters.due.remove(from).unwrap_or(Due { next: now, last: now, left: Vec::new() });
            meters.due.insert(to.clone(), due);
        }
        AppEvent::Started { .. } => catch_up(cx),
        _ => {}
    }
}

struct Due {
    next: Timestamp,
    last: Timestamp,
    /// Conversations that the agent has left, and whose ends are still to be read.
    left: Vec<Source>,
}

fn schedule<'a>(cx: &'a mut Context, agent: &Prefix, next: Span, last: Span) -> &'a mut Due {
    let (next, last) = (next.after(cx.now), last.after(cx.now));
    let due = cx.state.usage.due.entry(agent.clone()).or_insert(Due { next, last, left: Vec::new() });
    (due.next, due.last) = (due.next.min(next), last.max(due.next.min(next)));
    due
}

/// The agent's turn or its process has ended, or its state has changed in some other way.
pub fn read_soon(cx: &mut Context, agent: &Prefix) {
    if cx.records.usage.source(agent).is_some() {
        schedule(cx, agent, AFTER_A_TURN, SECOND_LOOK);
    }
}

/// Learns from one of the agent's own hooks where its transcript is, and that it may have grown.
pub fn heard(cx: &mut Context, agent: &Prefix, harness: &Harness, hook: &Hook) {
    let known = cx.records.usage.source(agent).cloned();
    let has_live_cost = cx.panes.cli(agent).is_some_and(|cli| cli.live_cost.is_some());
    if let (Some(transcript), Some(conversation), false) =
        (&hook.transcript, &hook.conversation, hook.subagent)
        && known
            .as_ref()
            .is_none_or(|known| known.transcript != *transcript || known.has_live_cost != has_live_cost)
        && let Some(record) = cx.records.roster.get(agent)
    {
        // A conversation may have had a life before it was this agent's.
        let from = match (&hook.event, &known) {
            (_, Some(known)) if known.transcript == *transcript => known.from,
            (HookEvent::SessionStart { .. } | HookEvent::Prompt { .. }, _) => cx.now,
            (_, Some(known)) => known.from,
            (_, None) => record.created,
        };
        let (transcript, conversation) = (transcript.clone(), conversation.clone());
        let source =
            Source { harness: harness.name().to_owned(), transcript, conversation, from, has_live_cost };
        cx.record(Fact::Usage(Entry::Source { agent: agent.clone(), source }));
        schedule(cx, agent, AFTER_A_TURN, SECOND_LOOK).left.extend(known);
    }
    match hook.event {
        HookEvent::Prompt { .. } | HookEvent::Permission(_) | HookEvent::Other => {}
        HookEvent::Cost { microdollars } => add_cost(cx, agent, microdollars),
        HookEvent::BeforeTool(_) | HookEvent::AfterTool(_) => {
            schedule(cx, agent, WITHIN_A_TURN, WITHIN_A_TURN);
        }
        _ => read_soon(cx, agent),
    }
}

/// Counts by how much the cost on an agent's status line has grown.
fn add_cost(cx: &mut Context, agent: &Prefix, total: u64) {
    let live = cx.panes.of_agent_mut(agent).and_then(|pane| pane.cli.as_mut()?.live_cost.as_mut());
    let Some(last) = live.and_then(|live| live.microdollars.replace(total)) else { return };
    // It starts again from nothing with a new conversation.
    let microdollars = total.checked_sub(last).unwrap_or(total);
    if microdollars > 0 {
        enter(
            cx,
            agent,
            &[Count { at: None, spend: Spend { microdollars, ..Spend::default() } }],
            Marks::new(),
        );
    }
}

/// A headless run of `worker`'s on this machine has begun, or has ended.
pub fn run_moved(cx: &mut Context, worker: &Prefix, has_ended: bool) {
    let wait = if has_ended { Span::seconds(0) } else { WITHIN_A_TURN };
    schedule(cx, worker, wait, wait);
}

/// Whether a run has ended whose spending is still to be counted.
pub fn awaits_a_run(cx: &Context) -> bool {
    let due = cx.state.usage.due.iter().filter(|(_, due)| due.next <= cx.now).map(|(agent, _)| agent);
    let reading = cx.state.usage.tallies.iter().filter(|(_, tally)| tally.is_none()).map(|(agent, _)| agent);
    due.chain(reading).any(|agent| cx.records.tasks.of_worker(agent).is_some())
}

/// Enters what a run on another machine spent.
pub fn enter_run(cx: &mut Context, worker: &Prefix, spent: Option<Spend>) {
    let counts: Vec<_> = spent
        .filter(|spend| !spend.is_nothing())
        .map(|spend| Count { at: None, spend })
        .into_iter()
        .collect();
    enter(cx, worker, &counts, Marks::new());
    super::countable::check_run(cx, spent);
}

/// Notes who caused the turn that `prompt` starts. `mail` is what the turn is given.
pub fn prompted(cx: &mut Context, agent: &Prefix, prompt: &str, mail: &[MessageId]) {
    match prompt.trim_start() {
        // A subagent's report is charged to whoever began the turn that started the subagent.
        report if report.starts_with("<task-notification>") => {}
        _ if prompt.contains("[fleet") => extended(cx, agent, mail),
        _ => woken(cx, agent, Party::Operator),
    }
}

/// Fleet gives the agent a turn: for the first of `mail`, or with none for a reason of its own.
pub fn extended(cx: &mut Context, agent: &Prefix, mail: &[MessageId]) {
    let first = mail.first().and_then(|id| cx.records.bus.post(id));
    let by = first.map_or(Party::Fleet, |post| post.message.from.clone());
    woken(cx, agent, by);
}

fn woken(cx: &mut Context, agent: &Prefix, by: Party) {
    if cx.records.usage.source(agent).is_some() && cx.records.usage.waker(agent, cx.now) != Some(&by) {
        cx.record(Fact::Usage(Entry::Woken { agent: agent.clone(), by, since: cx.now }));
    }
}

/// Reads the transcripts that may have grown while no server ran, those of recent sleepers too.
fn catch_up(cx: &mut Context) {
    let now = cx.now;
    let saw_off = |slept| Span::between(slept, now) < Span::seconds(86400);
    let roster = &cx.records.roster;
    let recent = roster.awake().chain(roster.iter().filter(|agent| agent.slept.is_some_and(saw_off)));
    let agents: Vec<_> = recent.map(|agent| agent.prefix.clone()).collect();
    agents.iter().for_each(|agent| read_soon(cx, agent));
    let ran_here = |task: &&Task| {
        saw_off(task.progress.since) && exec::worktree(task, cx.ownership.workspace(), &cx.paths).is_some()
    };
    let workers: Vec<_> = cx.records.tasks.iter().filter(ran_here).map(|task| task.worker.clone()).collect();
    workers.iter().for_each(|worker| run_moved(cx, worker, true));
}

/// Starts the readings that are due, and returns when the next is.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let waiting = |meters: &Meters| {
        let free = meters.due.iter().filter(|(agent, _)| !matches!(meters.tallies.get(*agent), Some(None)));
        Vec::from_iter(free.map(|(agent, due)| (due.next, agent.clone())))
    };
    for (next, agent) in waiting(&cx.state.usage) {
        if next <= cx.now {
            read(cx, agent);
        }
    }
    waiting(&cx.state.usage).into_iter().map(|(next, _)| next).min()
}

fn read(cx: &mut Context, agent: Prefix) {
    let Some(Due { last, mut left, .. }) = cx.state.usage.due.remove(&agent) else { return };
    if last > cx.now {
        cx.state.usage.due.insert(agent.clone(), Due { next: last, last, left: left.clone() });
    }
    left.extend(cx.records.usage.source(&agent).cloned());
    let with_harness = |source: Source| Some((cx.settings.harnesses().get(&source.harness).ok()?, source));
    let mut sources: Vec<_> = left.into_iter().filter_map(with_harness).collect();
    let marks = cx.records.usage.marks(&agent);
    let mut tally = cx.state.usage.tallies.insert(agent.clone(), None).flatten().unwrap_or_default();
    let task = cx.records.tasks.of_worker(&agent);
    let is_running = task.map(|task| task.live_run().is_some());
    let run = task.map(|task| {
        let folder = cx.ownership.workspace().repos()[0].worktree_of(&agent, &cx.paths).1;
        (cx.settings.harnesses().clone(), cx.environment.variables(), folder, task.added)
    });
    let job = move || {
        sources.extend(
            run.into_iter()
                .flat_map(|(all, env, folder, since)| harness::sources_in(&all, &env, &folder, since)),
        );
        let counts = sources.iter().flat_map(|(harness, source)| tally.read(harness, source, &marks));
        let counts: Vec<Count> = counts.collect();
        (counts, tally.beyond(&marks), tally, !sources.is_empty())
    };
    let reader = agent.clone();
    let clear = move |cx: &mut Context| drop(cx.state.usage.tallies.remove(&reader));
    let take_in = move |(counts, read, tally, has_records): (Vec<Count>, _, _, bool), cx: &mut Context| {
        if !cx.state.usage.tallies.contains_key(&agent) {
            return;
        }
        enter(cx, &agent, &counts, read);
        match is_running {
            Some(true) => run_moved(cx, &agent, false),
            Some(false) => super::countable::check_run(
                cx,
                has_records.then(|| counts.iter().map(|count| count.spend).sum()),
            ),
            None => {}
        }
        // An agent with no process will add nothing, so what is known of its transcript can go.
        if cx.panes.of_agent(&agent).is_some() || cx.state.usage.due.contains_key(&agent) {
            cx.state.usage.tallies.insert(agent, Some(tally));
        } else {
            cx.state.usage.tallies.remove(&agent);
        }
    };
    cx.work_or(job, take_in, clear);
}

fn enter(cx: &mut Context, agent: &Prefix, counts: &[Count], read: Marks) {
    let mut sums = BTreeMap::<_, Spend>::new();
    for count in counts {
        let at = count.at.map_or(cx.now, |at| at.min(cx.now));
        let by = cx.records.usage.waker(agent, at).cloned().unwrap_or(Party::Operator);
        *sums.entry((day_of(at), by)).or_default() += count.spend;
    }
    let shares =
        Vec::from_iter(sums.into_iter().map(|((day, woken_by), spend)| Share { day, woken_by, spend }));
    if !shares.is_empty() {
        cx.record(Fact::Usage(Entry::Spent { agent: agent.clone(), shares, read }));
    }
}
