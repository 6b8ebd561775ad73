//! What the home does with each thing that a node says.

use super::peer::{self, LinkId, PeerId};
use super::{cancels, tiles};
use crate::app::prelude::*;
use crate::app::tasks::{runs, tasks, verdict};
use crate::app::usage;
use crate::domain::worktrees::first_branch;
use crate::exec::node::cargo;
use crate::exec::node::listener::Listener;
use crate::git;
use crate::git::pack::{self, Tip};
use crate::wire::link::ask_within;
use crate::wire::node::{Event, FromNode, ToNode, Word};
use crate::wire::{Identity, Op, Request, Response};

/// Acts on a message, and listens for the next. A node is believed only about the runs that it was given.
pub fn hear(cx: &mut Context, link: LinkId, listener: Listener, message: FromNode) {
    let id = &link.peer;
    match message {
        FromNode::Hello { .. } => peer::greeted(cx, id),
        FromNode::Beat | FromNode::Part(_) => {}
        FromNode::Need { run, have } => send_code(cx, link.clone(), run, have),
        FromNode::Output { run, end, bytes } => {
            if let Some(watch) = cx.state.tasks.nodes.watch(id, &run) {
                watch.offset = end;
                let pane = watch.tile;
                cx.effect(Effect::Show { pane, bytes: bytes.0 });
            }
        }
        FromNode::Event { run, event } => happened(cx, id, &run, event),
        FromNode::Code { run, tip } => return take_code(cx, link, listener, run, tip, Kind::Committed),
        FromNode::Loose { run, tip } => return take_code(cx, link, listener, run, tip, Kind::Loose),
        FromNode::Checked { run, serial, report } => {
            let checks = &mut cx.state.tasks.nodes.peer(id).checks;
            if checks.get(&run).is_some_and(|(wanted, _)| *wanted == serial) {
                checks.remove(&run);
                if let Some(task) = tasks(cx).with_run(&run).map(|task| task.id.clone()) {
                    match cx.state.tasks.nodes.peer(id).undelivered.get(&run).cloned() {
                        Some(why) => verdict::undelivered(cx, &task, &why),
                        None => verdict::checked(cx, &task, report),
                    }
                }
            }
        }
        FromNode::Cancelled { run, spent } => {
            let worker = tasks(cx).with_run(&run).map(|task| task.worker.clone());
            if let (true, Some(worker), Some(_)) = (cancels::done(cx, id, &run), worker, spent) {
                usage::enter_run(cx, &worker, spent);
            }
        }
    }
    peer::listen(cx, link, listener);
}

fn happened(cx: &mut Context, id: &PeerId, run: &RunId, event: Event) {
    let Some(watch) = cx.state.tasks.nodes.watch(id, run) else { return };
    watch.spent = event.spent().or(watch.spent);
    match event {
        Event::Started => {
            watch.posting = None;
            runs::run_started(cx, run);
        }
        Event::Call(request) => relay(cx, id, run, *request),
        Event::Answered { .. } | Event::Spent(_) => {}
        Event::Ended { exit, last_output, .. } => {
            watch.ended = Some((exit, last_output));
            tiles::end_if_over(cx, id, run);
        }
        Event::Failed(why) => tiles::fail(cx, id, run, &why.within(format!("on the node {}", id.node))),
    }
}

/// Makes a run's call on the home's own socket, under its own id and as that run, whoever it claims to be.
fn relay(cx: &mut Context, peer: &PeerId, run: &RunId, request: Request) {
    // With no identity the call would be the operator's.
    let Some(agent) = tasks(cx).with_run(run).map(|task| format!("{:#}:{run}", task.worker)) else { return };
    let Some(watch) = cx.state.tasks.nodes.watch(peer, run) else { return };
    let (verb, id) = match &request.op {
        Op::Call { verb, .. } => (verb.as_str(), request.id.clone()),
        Op::Mcp { message } => (message["params"]["name"].as_str().unwrap_or_default(), request.id.clone()),
        Op::Confirm { .. } => ("", request.id.clone()),
        _ => return,
    };
    if watch.calls.insert(id.clone(), verb == "task_done").is_some() {
        return;
    }
    let request =
        Request { identity: Identity { agent: Some(agent), acting_as: None, ..request.identity }, ..request };
    let (peer, run) = (peer.clone(), run.clone());
    cx.wait_for(ask_within(cx.paths.socket.clone(), request), move |outcome, cx| {
        let Some(watch) = cx.state.tasks.nodes.watch(&peer, &run) else { return };
        watch.calls.remove(&id);
        let response = match outcome {
            Ok(answer) => Response::Done { id, answer },
            Err(refusal) => Response::Refused { id, refusal },
        };
        cx.state
            .tasks
            .nodes
            .peer(&peer)
            .say(&ToNode::Tell { run: run.clone(), word: Word::Answer(response) });
        tiles::end_if_over(cx, &peer, &run);
    });
}

fn send_code(cx: &mut Context, link: LinkId, run: RunId, have: Vec<CommitId>) {
    let Some(posting) = cx.state.tasks.nodes.watch(&link.peer, &run).and_then(|watch| watch.posting.clone())
    else {
        return;
    };
    let scratch = cx.paths.state.clone();
    cx.work_in_turn(
        move || cargo::make(&posting, &have, &scratch),
        move |packed, cx| match packed {
            Ok(packs) => link.send(cx, packs),
            Err(refusal) => tiles::fail(cx, &link.peer, &run, &refusal),
        },
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Committed,
    /// A draft of what was left uncommitted, which goes on no branch.
    Loose,
}

/// Puts a run's commits on its branch. The next line waits for that, so a verdict never comes before its code.
fn take_code(
    cx: &mut Context,
    link: LinkId,
    mut listener: Listener,
    run: RunId,
    tip: Result<Tip>,
    kind: Kind,
) {
    let (pack, peer) = (listener.take_pack(), cx.state.tasks.nodes.peer(&link.peer));
    if !(peer.runs.contains_key(&run) || peer.checks.contains_key(&run) || peer.cancels.contains(&run)) {
        return peer::listen(cx, link, listener);
    }
    // Only a task's latest run may move its branch.
    let branch =
        tasks(cx).with_run(&run).filter(|_| kind == Kind::Committed).map(|task| first_branch(&task.worker));
    let repo = git::checkout_of(&cx.paths.project).unwrap_or(&cx.paths.project).to_owned();
    let mark = format!("refs/fleet/{}/{run}", if kind == Kind::Loose { "loose" } else { "runs" });
    let (id, worktrees) = (format!("code:{mark}"), cx.paths.worktrees());
    let receive =
        move || pack::receive(&repo, &tip?, pack()?, &mark, branch.as_deref(), &worktrees).map(|()| mark);
    cx.work_in_turn(receive, move |received, cx| {
        let received =
            received.map_err(|why| why.within(format!("the work of run {run} on {}", link.peer.node)));
        match &received {
            Ok(mark) => {
                cx.failures.clear(&id);
                if let Some(task) =
                    tasks(cx).with_run(&run).filter(|_| kind == Kind::Loose).map(|task| task.id.clone())
                {
                    cx.witness(
                        &Caller::FLEET,
                        Move::Note,
                        Some(&task),
                        &format!("what its run left uncommitted is at {mark}"),
                    );
                }
            }
            Err(refusal) => cx.fail(&id, None, refusal),
        }
        if let Some(peer) = cx.state.tasks.nodes.peers.get_mut(&link.peer).filter(|_| kind == Kind::Committed)
        {
            peer.undelivered.remove(&run);
            peer.undelivered.extend(received.err().map(|refusal| (run, refusal)));
        }
        peer::listen(cx, link, listener);
    });
}
