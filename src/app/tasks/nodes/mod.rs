//! The home's side of runs on other machines. The ledger says which there are; nothing here needs to outlast a server.

pub mod cancels;
pub mod hear;
pub mod peer;
pub mod tiles;
pub mod verbs;

use std::collections::HashMap;

use self::peer::Peer;
use super::runs;
use crate::app::prelude::*;
use crate::domain::Size;
use crate::domain::acceptance::Request;
use crate::domain::tasks::{LOCAL, Next, RunStage};
use crate::os::process::Exit;
use crate::wire::node::{Order, Posting, ToNode};

#[derive(Default)]
pub struct Nodes {
    peers: BTreeMap<NodeName, Peer>,
    /// The runs of which an earlier server may have told their node. None until the ledger has been read for them.
    inherited: Option<BTreeSet<RunId>>,
    serial: u64,
}

/// A run that has yet to be seen to end.
pub struct Watch {
    /// Until the run is known to have started.
    posting: Option<Posting>,
    /// Its node may have been told of it.
    asked: bool,
    tile: PaneId,
    /// The size that its node was last given.
    size: Size,
    /// How much of its output the tile has.
    offset: u64,
    /// Its calls in flight, by id, and whether each is a hand-in.
    calls: HashMap<String, bool>,
    /// Its exit, its last output and what it spent, while a hand-in that came before them is in flight.
    ended: Option<(Exit, String, Option<crate::domain::usage::Spend>)>,
}

impl Nodes {
    fn peer(&mut self, node: &NodeName) -> &mut Peer {
        self.peers.entry(node.clone()).or_default()
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

/// The task whose latest run this is. It may have ended: a cancelled run's commits still come home.
fn task_of<'a>(cx: &'a Context, run: &RunId) -> Option<&'a Task> {
    cx.records.tasks.with_run(run)
}

/// Has a node start a run, unless it ever has.
pub fn start(cx: &mut Context, node: &NodeName, order: Order) {
    let Some(task) = task_of(cx, &order.run) else { return };
    // The time in the name keeps it apart from an earlier task with the same id.
    let (run, worktree) = (order.run.clone(), format!("{}.{}", task.id, task.added.as_second()));
    watch(cx, node, &run, Some(Posting { order, worktree }));
    ask(cx, node, &run);
}

/// Has a node end a run: now, or when it is next reached.
pub fn cancel(cx: &mut Context, node: &NodeName, run: &RunId) {
    let watch = cx.state.tasks.nodes.peer(node).runs.remove(run);
    if watch.is_none_or(|watch| watch.asked) {
        cancels::add(cx, node, run);
    }
}

/// Has a node check the work of a run.
pub fn check(cx: &mut Context, node: &NodeName, run: &RunId, request: Request) {
    let serial = cx.state.tasks.nodes.next_serial();
    cx.state.tasks.nodes.peer(node).checks.insert(run.clone(), (serial, request));
    ask_check(cx, node, run);
}

/// Whether a node has failed to answer, and is being tried again.
pub fn is_down(cx: &Context, node: &str) -> bool {
    cx.state.tasks.nodes.peers.get(node).is_some_and(|peer| peer.is_down)
}

pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    if cx.state.tasks.nodes.inherited.is_none() {
        resume(cx);
    }
    let nodes: Vec<_> = cx.state.tasks.nodes.peers.keys().cloned().collect();
    let step = |node: &NodeName| {
        let mut checks = std::mem::take(&mut cx.state.tasks.nodes.peer(node).checks);
        checks.retain(|run, _| task_of(cx, run).is_some_and(Task::awaits_checks));
        cx.state.tasks.nodes.peer(node).checks = checks;
        tiles::notice_closed(cx, node);
        peer::reconcile(cx, node)
    };
    nodes.iter().filter_map(step).min()
}

/// Whether a queued task could go to this node.
fn is_awaited(cx: &Context, node: &NodeName) -> bool {
    let could_go = |task: &Task| match &task.progress.next {
        Some(Next::Launch { node: only }) => only.as_ref().is_none_or(|only| only == node),
        _ => false,
    };
    cx.settings.config().nodes.contains_key(node) && cx.records.tasks.queue_heads().any(could_go)
}

/// Takes up what the last server left. The dispatcher gives again the orders and checks that are still due.
fn resume(cx: &mut Context) {
    let runs = cx.records.tasks.moving().filter_map(|task| task.progress.run.clone());
    let runs: Vec<_> = runs.filter(|run| run.node != LOCAL).collect();
    // A task may be accepted while its run is still going.
    let shown = cx.panes.iter().filter_map(|pane| task_of(cx, pane.run.as_ref()?)?.live_run().cloned());
    let late: Vec<_> = shown.filter(|run| run.node != LOCAL && !runs.contains(run)).collect();
    cx.state.tasks.nodes.inherited = Some(runs.iter().chain(&late).map(|run| run.id.clone()).collect());
    for run in runs.into_iter().chain(late) {
        match run.stage {
            RunStage::Recorded => {}
            RunStage::Started => watch(cx, &run.node, &run.id, None),
            RunStage::Ended => runs::run_heard(cx, &run.id),
        }
    }
}

fn watch(cx: &mut Context, node: &NodeName, run: &RunId, posting: Option<Posting>) {
    let (tile, size) = tiles::open(cx, node, run);
    let asked = cx.state.tasks.nodes.inherited.as_ref().is_none_or(|inherited| inherited.contains(run));
    let watch = Watch { posting, asked, tile, size, offset: 0, calls: HashMap::new(), ended: None };
    cx.state.tasks.nodes.peer(node).runs.insert(run.clone(), watch);
}

/// Tells a node of a run, if its link is up.
fn ask(cx: &mut Context, node: &NodeName, run: &RunId) {
    let peer = cx.state.tasks.nodes.peer(node);
    let is_up = peer.is_up();
    let Some(watch) = peer.runs.get_mut(run).filter(|_| is_up) else { return };
    watch.asked = true;
    let posting = watch.posting.clone().map(Box::new);
    let follow = ToNode::Follow { run: run.clone(), posting, offset: watch.offset, size: watch.size };
    peer.say(&follow);
}

fn ask_check(cx: &mut Context, node: &NodeName, run: &RunId) {
    let peer = cx.state.tasks.nodes.peer(node);
    if let Some((serial, request)) = peer.checks.get(run).cloned() {
        peer.say(&ToNode::Check { run: run.clone(), serial, request: Box::new(request) });
    }
}

/// Whether a pane is the tile of a run elsewhere, and so has no process here.
pub fn is_remote_tile(cx: &Context, pane: PaneId) -> bool {
    cx.state.tasks.nodes.peers.values().flat_map(|peer| peer.runs.values()).any(|watch| watch.tile == pane)
}
