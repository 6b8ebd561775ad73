//! A run's tile: a pane with no process, whose output, keys and size go by the link.

use super::peer::{self, Peer, PeerId};
use super::{Watch, cancels};
use crate::app::prelude::*;
use crate::app::tasks::{local, runs, tasks};
use crate::app::{launch, usage};
use crate::domain::Size;
use crate::domain::tasks::State;
use crate::os::process::Exit;
use crate::panes::Panes;
use crate::term::emulator::Terminal;
use crate::wire::node::{Bytes, PART, ToNode, Word};

/// Gives a run an empty tile: the one that an earlier server left, or a new one.
pub fn open(cx: &mut Context, node: &NodeName, run: &RunId) -> (PaneId, Size) {
    let (history, folder) = (cx.presence.history, cx.paths.project.clone());
    if let Some(pane) = cx.panes.iter_mut().find(|pane| pane.run.as_ref() == Some(run)) {
        pane.restart(Vec::new(), folder);
        pane.terminal = Terminal::new(pane.terminal.size(), history);
        return (pane.id, pane.terminal.size());
    }
    let name = tasks(cx).with_run(run).map_or(&**node, |task| task.worker.short()).to_owned();
    (local::open_pane(cx, run.clone(), &name, folder), cx.presence.default_size)
}

fn peer_of(cx: &Context, pane: PaneId) -> Option<PeerId> {
    let task = tasks(cx).with_run(cx.panes.get(pane)?.run.as_ref()?)?;
    task.progress.run.as_ref().map(PeerId::of)
}

/// Whether a pane is the tile of a run elsewhere, and so has no process here.
pub fn is_remote_tile(cx: &Context, pane: PaneId) -> bool {
    let peer = peer_of(cx, pane).and_then(|id| cx.state.tasks.nodes.get(&id));
    peer.is_some_and(|peer| peer.runs.values().any(|watch| watch.tile == pane))
}

/// Sends on what was typed in a pane, and any new size, if it is such a tile.
pub fn forward_keys(cx: &mut Context, pane: PaneId) {
    if let Some(peer) = peer_of(cx, pane).and_then(|id| cx.state.tasks.nodes.peers.get_mut(&id)) {
        forward_all(peer, &mut cx.panes);
    }
}

/// The same for each tile of a peer. Keys that cannot go now are not kept for later. False if a tile has been closed.
pub fn forward_all(peer: &mut Peer, panes: &mut Panes) -> bool {
    let (mut words, mut has_all) = (Vec::new(), true);
    for (run, watch) in &mut peer.runs {
        let Some(pane) = panes.get_mut(watch.tile) else {
            has_all = false;
            continue;
        };
        if watch.size != pane.terminal.size() {
            watch.size = pane.terminal.size();
            words.push(ToNode::Tell { run: run.clone(), word: Word::Size(watch.size) });
        }
        while let count @ 1.. = pane.input().len().min(PART) {
            let word = Word::Keys(Bytes(pane.input()[..count].to_vec()));
            words.push(ToNode::Tell { run: run.clone(), word });
            pane.consume_input(count);
        }
    }
    words.iter().for_each(|word| peer.say(word));
    has_all
}

/// Ends the runs whose tile has been closed, as closing any pane ends its program.
pub fn notice_closed(cx: &mut Context, id: &PeerId) {
    let runs = &mut cx.state.tasks.nodes.peer(id).runs;
    let closed = runs.iter().filter(|(_, watch)| cx.panes.get(watch.tile).is_none());
    for (run, asked) in closed.map(|(run, watch)| (run.clone(), watch.asked)).collect::<Vec<_>>() {
        let job = tasks(cx).with_run(&run).and_then(|task| task.progress.run.as_ref()?.job.clone());
        let place = if job.is_some() { "its branch" } else { &id.node };
        fail(cx, id, &run, &refusal!("its pane was closed", "what it did is on {place}"));
        if asked {
            cancels::add(cx, id, &run, job.as_ref());
        }
    }
}

/// Takes in a run's end, unless its hand-in is still on the way.
pub fn end_if_over(cx: &mut Context, id: &PeerId, run: &RunId) {
    let peer = cx.state.tasks.nodes.peer(id);
    let Some(watch) = peer.runs.get(run).filter(|watch| !watch.calls.values().any(|hands_in| *hands_in))
    else {
        return;
    };
    let Some((exit, last_output)) = watch.ended.clone() else { return };
    let is_at_work = cx
        .records
        .tasks
        .with_run(run)
        .is_some_and(|task| matches!(task.state(), State::Running | State::Queued));
    if id.job_of.is_some() && is_at_work && !matches!(exit, Exit::Code(..128)) {
        // Only the engine knows whether a limit, a preemption or a person did this, and it says so once the job is over.
        return peer.say(&ToNode::Release);
    }
    let Some(watch) = peer.runs.remove(run) else { return };
    settle(cx, run, &watch, exit);
    runs::run_ended(cx, run, exit, &last_output);
    if tasks(cx).with_run(run).is_some_and(|task| task.state() == State::Ok) {
        launch::close_pane(cx, watch.tile);
    }
}

/// Marks a run's tile as ended, and enters what the run spent.
fn settle(cx: &mut Context, run: &RunId, watch: &Watch, exit: Exit) {
    launch::process_ended(cx, watch.tile, exit);
    let has_run = watch.posting.is_none() && (watch.ended.is_some() || watch.spent.is_some());
    if let Some(task) = runs::live(cx, run).filter(|_| has_run) {
        usage::enter_run(cx, &task.worker, watch.spent);
    }
}

/// A run's job has ended. Returns how the runner ended and what it last printed, if that was heard.
pub fn job_ended(cx: &mut Context, id: &PeerId, run: &RunId) -> Option<(Exit, String)> {
    let watch = peer::forget(cx, id, run)?;
    settle(cx, run, &watch, watch.ended.as_ref().map_or(Exit::Unknown, |(exit, _)| *exit));
    watch.ended
}

/// Lets go of a run and its tile.
pub fn remove(cx: &mut Context, id: &PeerId, run: &RunId) {
    if let Some(watch) = cx.state.tasks.nodes.peer(id).runs.remove(run) {
        launch::close_pane(cx, watch.tile);
    }
}

pub fn fail(cx: &mut Context, id: &PeerId, run: &RunId, refusal: &Refusal) {
    remove(cx, id, run);
    runs::run_failed(cx, run, refusal);
}
