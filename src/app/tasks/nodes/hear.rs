//! What the home does with each thing that a node says.

use super::peer::{self, Listener};
use super::{cancels, task_of, tiles};
use crate::app::prelude::*;
use crate::app::tasks::{runs, verdict};
use crate::domain::worktrees::first_branch;
use crate::git::pack::{self, Tip};
use crate::git::{self};
use crate::wire::link::Link;
use crate::wire::node::{Bytes, Event, FromNode, ToNode, Word};
use crate::wire::{Identity, Op, Request, Response};

/// Acts on a message, and listens for the next. A node is believed only about the runs that it was given.
pub fn hear(cx: &mut Context, mut listener: Listener, message: FromNode) {
    let node = &listener.node.clone();
    match message {
        FromNode::Hello { .. } => peer::greeted(cx, node),
        FromNode::Beat => peer::steady(cx, node),
        FromNode::Need { run, have } => send_code(cx, node, run, have),
        FromNode::Output { run, end, bytes } => {
            if let Some(watch) = cx.state.tasks.nodes.peer(node).runs.get_mut(&run) {
                watch.offset = end;
                let pane = watch.tile;
                cx.effect(Effect::Show { pane, bytes: bytes.0 });
            }
        }
        FromNode::Event { run, event } => happened(cx, node, &run, event),
        FromNode::Part(bytes) => listener.pack.extend(bytes.0),
        FromNode::Code { run, tip } => return take_code(cx, listener, run, tip),
        FromNode::Checked { run, serial, report } => {
            let checks = &mut cx.state.tasks.nodes.peer(node).checks;
            if checks.get(&run).is_some_and(|(wanted, _)| *wanted == serial) {
                checks.remove(&run);
                if let Some(id) = task_of(cx, &run).map(|task| task.id.clone()) {
                    match cx.state.tasks.nodes.peer(node).undelivered.remove(&run) {
                        Some(why) => verdict::undelivered(cx, &id, &why),
                        None => verdict::checked(cx, &id, report),
                    }
                }
            }
        }
        FromNode::Cancelled { run } => cancels::done(cx, node, &run),
    }
    peer::listen(cx, listener);
}

fn happened(cx: &mut Context, node: &NodeName, run: &RunId, event: Event) {
    let Some(watch) = cx.state.tasks.nodes.peer(node).runs.get_mut(run) else { return };
    match event {
        Event::Started => {
            watch.posting = None;
            runs::run_started(cx, run);
        }
        Event::Call(request) => relay(cx, node, run, *request),
        Event::Answered { .. } => {}
        Event::Ended { exit, last_output, spent } => {
            watch.ended = Some((exit, last_output, spent));
            tiles::end_if_over(cx, node, run);
        }
        Event::Failed(why) => tiles::fail(cx, node, run, &why.within(format!("on the node {node}"))),
    }
}

/// Makes a run's call on the home's own socket, under its own id and as that run, whoever it claims to be.
fn relay(cx: &mut Context, node: &NodeName, run: &RunId, request: Request) {
    // With no identity the call would be the operator's.
    let Some(agent) = task_of(cx, run).map(|task| format!("{:#}:{run}", task.worker)) else { return };
    let Some(watch) = cx.state.tasks.nodes.peer(node).runs.get_mut(run) else { return };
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
    let (paths, node, run) = (cx.paths.clone(), node.clone(), run.clone());
    cx.try_work(
        move || Link::connect(&paths)?.ask(&request),
        move |outcome, cx| {
            let peer = cx.state.tasks.nodes.peer(&node);
            peer.runs.get_mut(&run).map(|watch| watch.calls.remove(&id));
            let response = match outcome {
                Ok(answer) => Response::Done { id, answer },
                Err(refusal) => Response::Refused { id, refusal },
            };
            let answer = ToNode::Tell { run: run.clone(), word: Word::Answer(response) };
            peer.say(&answer);
            tiles::end_if_over(cx, &node, &run);
        },
    );
}

fn send_code(cx: &mut Context, node: &NodeName, run: RunId, have: Vec<CommitId>) {
    let peer = cx.state.tasks.nodes.peer(node);
    let (serial, node) = (peer.serial(), node.clone());
    let Some(posting) = peer.runs.get(&run).and_then(|watch| watch.posting.as_ref()) else { return };
    let (repo, base) = (posting.order.repo.clone(), posting.order.base.clone());
    cx.try_work(
        move || pack::make(&repo, &base, &have),
        move |packed, cx| match (packed, cx.state.tasks.nodes.peer(&node)) {
            // The link has been replaced, and the node asks again on the new one.
            (_, peer) if peer.serial() != serial => {}
            (Ok((tip, bytes)), peer) => {
                Bytes::parts(&bytes).for_each(|part| peer.say(&ToNode::Part(part)));
                peer.say(&ToNode::Code { run, tip });
            }
            (Err(refusal), _) => tiles::fail(cx, &node, &run, &refusal),
        },
    );
}

/// Puts a run's commits on its branch. The next line waits for that, so a verdict never comes before its code.
fn take_code(cx: &mut Context, mut listener: Listener, run: RunId, tip: Result<Tip>) {
    let bytes = std::mem::take(&mut listener.pack);
    let peer = cx.state.tasks.nodes.peer(&listener.node);
    if !(peer.runs.contains_key(&run) || peer.checks.contains_key(&run) || peer.cancels.contains(&run)) {
        return peer::listen(cx, listener);
    }
    // Only a task's latest run may move its branch.
    let branch = task_of(cx, &run).map(|task| first_branch(&task.worker));
    let repo = git::checkout_of(&cx.paths.project).unwrap_or(&cx.paths.project).to_owned();
    let (mark, worktrees) = (format!("refs/fleet/runs/{run}"), cx.paths.worktrees());
    cx.try_work(
        move || pack::receive(&repo, &tip?, &bytes, &mark, branch.as_deref(), &worktrees),
        move |received, cx| {
            let explain = |why: Refusal| why.within(format!("the work of run {run} on {}", listener.node));
            let (id, undelivered) =
                (format!("code:{run}"), &mut cx.state.tasks.nodes.peer(&listener.node).undelivered);
            match received.map_err(explain) {
                Ok(()) => {
                    undelivered.remove(&run);
                    cx.failures.clear(&id);
                }
                Err(refusal) => {
                    undelivered.insert(run, refusal.clone());
                    cx.fail(&id, None, &refusal);
                }
            }
            peer::listen(cx, listener);
        },
    );
}
