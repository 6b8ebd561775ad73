//! The home's side of runs that it reaches by a link. The ledger says which there are; nothing here outlasts a server.

pub mod cancels;
pub mod hear;
pub mod peer;
pub mod tiles;
pub mod verbs;

use std::collections::HashMap;

use self::peer::{Peer, PeerId};
use super::{approval, runs, tasks};
use crate::app::prelude::*;
use crate::domain::Size;
use crate::domain::acceptance::Request;
use crate::domain::tasks::{Next, Run, RunStage};
use crate::domain::usage::Spend;
use crate::exec::Executor;
use crate::git;
use crate::git::worktree::recipe::Recipe;
use crate::os::process::Exit;
use crate::wire::node::{Order, Posting, Setup, ToNode};

#[derive(Default)]
pub struct Nodes {
    peers: BTreeMap<PeerId, Peer>,
    /// The runs of which an earlier server may have told their node.
    inherited: BTreeSet<RunId>,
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
    spent: Option<Spend>,
    /// Its exit and its last output, while they wait for a hand-in that came before them, or for the engine's word.
    ended: Option<(Exit, String)>,
}

impl Nodes {
    pub fn peer(&mut self, id: &PeerId) -> &mut Peer {
        self.peers.entry(id.clone()).or_default()
    }

    pub fn get(&self, id: &PeerId) -> Option<&Peer> {
        self.peers.get(id)
    }

    fn watch(&mut self, id: &PeerId, run: &RunId) -> Option<&mut Watch> {
        self.peers.get_mut(id)?.runs.get_mut(run)
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}

/// A machine of the user's, with one link for all of its runs.
pub struct Node;

impl Executor<Context> for Node {
    fn unapproved(&self, cx: &Context, _: &Task, node: &NodeName) -> Vec<Command> {
        approval::way_to(cx, node).into_iter().collect()
    }

    fn is_down(&self, cx: &Context, node: &NodeName) -> bool {
        cx.state.tasks.nodes.get(&PeerId::machine(node)).is_some_and(|peer| peer.is_down)
    }

    fn start(&self, cx: &mut Context, task: &Task, run: &Run) {
        send(cx, task, run, None);
    }

    fn resume(&self, cx: &mut Context, _: &Task, run: &Run) {
        cx.state.tasks.nodes.inherited.insert(run.id.clone());
        match run.stage {
            RunStage::Recorded => {}
            RunStage::Started => watch(cx, &PeerId::of(run), &run.id, None),
            RunStage::Ended => runs::run_heard(cx, &run.id),
        }
    }

    fn check(&self, cx: &mut Context, task: &Task, run: &Run, mut request: Request) {
        request.env.insert("FLEET_AGENT".to_owned(), format!("{:#}:{}", task.worker, run.id));
        let (id, serial) = (PeerId::of(run), cx.state.tasks.nodes.next_serial());
        cx.state.tasks.nodes.peer(&id).checks.insert(run.id.clone(), (serial, request));
        ask_check(cx, &id, &run.id);
    }

    /// Now, or when it is next reached.
    fn stop(&self, cx: &mut Context, run: &Run) {
        let id = PeerId::of(run);
        let watch = cx.state.tasks.nodes.peer(&id).runs.remove(&run.id);
        if watch.is_none_or(|watch| watch.asked) {
            cancels::add(cx, &id, &run.id, run.job.as_ref());
        }
    }
}

/// Has a node start a run, unless it ever has. What an earlier run of the task brought home is where it begins.
pub fn send(cx: &mut Context, task: &Task, run: &Run, recipe: Option<Recipe>) {
    let order = match runs::order(cx, task, run) {
        Ok(order) => order,
        Err(refusal) => return runs::run_failed(cx, &run.id, &refusal),
    };
    // The time in the name keeps it apart from an earlier task with the same id.
    let (target, worktree) = (runs::target(cx), format!("{}.{}", task.id, task.added.as_second()));
    let post = move || {
        let base = git::worktree::tip(&order.repo, &order.branch).map_or_else(target, Ok)?;
        Ok(Posting { order: Order { base, ..order }, worktree, setup: recipe.as_ref().map(Setup::of) })
    };
    let (id, run) = (PeerId::of(run), run.id.clone());
    cx.work_in_turn(post, move |posting, cx| match posting {
        Ok(posting) if runs::begins_at(cx, &run, &posting.order.base) => {
            watch(cx, &id, &run, Some(posting));
            ask(cx, &id, &run);
        }
        Ok(_) => {}
        Err(refusal) => runs::run_failed(cx, &run, &refusal),
    });
}

pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let Context { state, records, panes, .. } = cx;
    let (mut unsettled, mut dialling) = (Vec::new(), 0);
    for (id, peer) in &mut state.tasks.nodes.peers {
        peer.checks.retain(|run, _| records.tasks.with_run(run).is_some_and(Task::awaits_checks));
        let has_all_tiles = tiles::forward_all(peer, panes);
        dialling += usize::from(peer.is_dialling());
        if !has_all_tiles || !peer.is_up() || !peer.has_business() {
            unsettled.push(id.clone());
        }
    }
    let step = |id: &PeerId| {
        tiles::notice_closed(cx, id);
        peer::reconcile(cx, id, &mut dialling)
    };
    unsettled.iter().filter_map(step).min()
}

/// Whether a queued task could go to this node.
fn is_awaited(cx: &Context, node: &NodeName) -> bool {
    let could_go = |task: &Task| match &task.progress.next {
        Some(Next::Launch { node: only }) => only.as_ref().is_none_or(|only| only == node),
        _ => false,
    };
    cx.settings.config().nodes.contains_key(node) && tasks(cx).queue_heads().any(could_go)
}

fn watch(cx: &mut Context, id: &PeerId, run: &RunId, posting: Option<Posting>) {
    let (tile, size) = tiles::open(cx, &id.node, run);
    let asked = cx.state.tasks.nodes.inherited.contains(run);
    let watch =
        Watch { posting, asked, tile, size, offset: 0, calls: HashMap::new(), spent: None, ended: None };
    cx.state.tasks.nodes.peer(id).runs.insert(run.clone(), watch);
}

/// Tells a node of a run, if its link is up.
fn ask(cx: &mut Context, id: &PeerId, run: &RunId) {
    let peer = cx.state.tasks.nodes.peer(id);
    let is_up = peer.is_up();
    let Some(watch) = peer.runs.get_mut(run).filter(|_| is_up) else { return };
    watch.asked = true;
    let posting = watch.posting.clone().map(Box::new);
    let follow = ToNode::Follow { run: run.clone(), posting, offset: watch.offset, size: watch.size };
    peer.say(&follow);
}

fn ask_check(cx: &mut Context, id: &PeerId, run: &RunId) {
    let peer = cx.state.tasks.nodes.peer(id);
    if let Some((serial, request)) = peer.checks.get(run).cloned() {
        peer.say(&ToNode::Check { run: run.clone(), serial, request: Box::new(request) });
    }
}
