//! A run's tile: a pane with no process, whose output, keys and size go by the link.

use super::{cancels, task_of};
use crate::app::prelude::*;
use crate::app::tasks::{local, runs};
use crate::app::{launch, usage};
use crate::domain::Size;
use crate::domain::tasks::State;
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
    let name = task_of(cx, run).map_or(&**node, |task| task.worker.short()).to_owned();
    (local::open_pane(cx, run.clone(), &name, folder), cx.presence.default_size)
}

/// Sends on what was typed in each tile, and any new size. Keys that cannot go now are not kept for later.
pub fn forward_keys(cx: &mut Context) {
    for peer in cx.state.tasks.nodes.peers.values_mut() {
        let mut words = Vec::new();
        for (run, watch) in &mut peer.runs {
            let Some(pane) = cx.panes.get_mut(watch.tile) else { continue };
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
    }
}

/// Ends the runs whose tile has been closed, as closing any pane ends its program.
pub fn notice_closed(cx: &mut Context, node: &NodeName) {
    let runs = &mut cx.state.tasks.nodes.peer(node).runs;
    let tiles: Vec<_> = runs.iter().map(|(run, watch)| (run.clone(), watch.tile, watch.asked)).collect();
    for (run, tile, asked) in tiles {
        if cx.panes.get(tile).is_none() {
            fail(cx, node, &run, &refusal!("its pane was closed", "what it did is on {node}"));
            if asked {
                cancels::add(cx, node, &run);
            }
        }
    }
}

/// Takes in a run's end, unless its hand-in is still on the way.
pub fn end_if_over(cx: &mut Context, node: &NodeName, run: &RunId) {
    let runs = &mut cx.state.tasks.nodes.peer(node).runs;
    let Some(watch) = runs.get_mut(run).filter(|watch| !watch.calls.values().any(|hands_in| *hands_in))
    else {
        return;
    };
    let (Some((exit, last_output, spent)), tile) = (watch.ended.take(), watch.tile) else { return };
    runs.remove(run);
    launch::process_ended(cx, tile, exit);
    if let Some(worker) =
        task_of(cx, run).filter(|task| task.live_run().is_some()).map(|task| task.worker.clone())
    {
        usage::enter_run(cx, &worker, spent);
    }
    runs::run_ended(cx, run, exit, &last_output);
    if task_of(cx, run).is_some_and(|task| task.state() == State::Ok) {
        launch::close_pane(cx, tile);
    }
}

/// Lets go of a run and its tile.
pub fn remove(cx: &mut Context, node: &NodeName, run: &RunId) {
    if let Some(watch) = cx.state.tasks.nodes.peer(node).runs.remove(run) {
        launch::close_pane(cx, watch.tile);
    }
}

pub fn fail(cx: &mut Context, node: &NodeName, run: &RunId, refusal: &Refusal) {
    remove(cx, node, run);
    runs::run_failed(cx, run, refusal);
}
