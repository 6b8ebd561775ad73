//! The link to one machine or one job: opened while there is something to say or hear, and again after a break.

use jiff::SignedDuration;

use super::{Watch, cancels, hear, tiles};
use crate::app::prelude::*;
use crate::app::tasks::{approval, engines, runs};
use crate::domain::acceptance::Request;
use crate::domain::tasks::Run;
use crate::exec::node::link::{self, Mouth, Packs};
use crate::exec::node::listener::{Break, Listener, trouble};
use crate::exec::node::ssh;
use crate::wire::node::{FromNode, ToNode};

/// The pause before the first try after a break. It doubles with each failure.
const FIRST_PAUSE: SignedDuration = SignedDuration::from_millis(250);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(15);

/// How many links are being opened at a time. After a restart, a scheduler is not asked for a thousand at once.
const DIALS: usize = 16;

/// After so many failures in a row, a job that has nothing to lose is given up.
const TRIES: u32 = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeerId {
    pub node: NodeName,
    /// On an engine: the run whose job it is.
    pub job_of: Option<RunId>,
}

impl PeerId {
    pub fn machine(node: &NodeName) -> Self {
        Self { node: node.clone(), job_of: None }
    }

    pub fn job(node: &NodeName, run: &RunId) -> Self {
        Self { node: node.clone(), job_of: Some(run.clone()) }
    }

    pub fn of(run: &Run) -> Self {
        Self { node: run.node.clone(), job_of: run.job.as_ref().map(|_| run.id.clone()) }
    }
}

/// What the home wants of it, and its link.
#[derive(Default)]
pub struct Peer {
    pub runs: BTreeMap<RunId, Watch>,
    /// By run, with the number that the report will carry.
    pub checks: BTreeMap<RunId, (u64, Request)>,
    pub cancels: BTreeSet<RunId>,
    /// The runs whose latest commits could not be taken in, and why.
    pub undelivered: BTreeMap<RunId, Refusal>,
    /// Its link has failed, and it has not answered since.
    pub is_down: bool,
    wire: Option<Wire>,
    failures: u32,
    retry: Option<Timestamp>,
}

struct Wire {
    mouth: Mouth,
    serial: u64,
    greeted: bool,
}

/// One link of a peer, as against those before and after it.
#[derive(Clone)]
pub struct LinkId {
    pub peer: PeerId,
    serial: u64,
}

impl Peer {
    pub fn has_business(&self) -> bool {
        !(self.runs.is_empty() && self.checks.is_empty() && self.cancels.is_empty())
    }

    pub fn is_up(&self) -> bool {
        self.wire.as_ref().is_some_and(|wire| wire.greeted)
    }

    pub fn is_dialling(&self) -> bool {
        self.wire.as_ref().is_some_and(|wire| !wire.greeted)
    }

    /// Says nothing while the link is down: what still matters is said again when it is back.
    pub fn say(&self, message: &ToNode) {
        if let Some(wire) = self.wire.as_ref().filter(|wire| wire.greeted) {
            wire.mouth.say(message);
        }
    }
}

impl LinkId {
    fn wire<'a>(&self, cx: &'a mut Context) -> Option<&'a mut Wire> {
        cx.state
            .tasks
            .nodes
            .peers
            .get_mut(&self.peer)?
            .wire
            .as_mut()
            .filter(|wire| wire.serial == self.serial)
    }

    /// If the link has been replaced, the node asks again on the new one.
    pub fn send(&self, cx: &mut Context, packs: Packs) {
        if let Some(wire) = self.wire(cx) {
            wire.mouth.send(packs);
        }
    }
}

/// Opens or closes a link. Returns when to look again.
pub fn reconcile(cx: &mut Context, id: &PeerId, dialling: &mut usize) -> Option<Timestamp> {
    let is_awaited = id.job_of.is_none() && super::is_awaited(cx, &id.node);
    let peer = cx.state.tasks.nodes.peer(id);
    if !(peer.has_business() || peer.is_down && is_awaited) {
        part(cx, id);
        return None;
    }
    if peer.wire.is_none() && peer.retry.is_none_or(|retry| retry <= cx.now) && *dialling < DIALS {
        match way_in(cx, id) {
            Ok(Some(command)) => {
                *dialling += 1;
                dial(cx, id, command);
            }
            Ok(None) => {}
            Err(cause) => broke(cx, id, Break { cause, was_steady: false }),
        }
    }
    cx.state.tasks.nodes.peer(id).retry.filter(|retry| *retry > cx.now)
}

/// Hangs up. A job is let go once its run's verdict is on disk.
fn part(cx: &mut Context, id: &PeerId) {
    if let Some(run) = &id.job_of {
        if cx.state.tasks.unsaved.contains_key(run) {
            return;
        }
        let peer = cx.state.tasks.nodes.peer(id);
        let is_up = peer.is_up();
        peer.say(&ToNode::Release);
        engines::release(cx, &id.node, run, is_up);
    }
    cx.state.tasks.nodes.peers.remove(id);
}

/// What opens its link; none for a job that is not known to be running.
fn way_in(cx: &Context, PeerId { node, job_of }: &PeerId) -> Result<Option<std::process::Command>> {
    if let Some(run) = job_of {
        return engines::way_in(cx, node, run);
    }
    let settings = cx.settings.config().nodes.get(node).ok_or_else(|| {
        refusal!("fleet.yaml no longer names the node {node}", "name it again, to hear of its runs")
    })?;
    refuse_if!(
        approval::way_to(cx, node).is_some(),
        "the way to the node {node} is not approved",
        "run `fleet trust`"
    );
    let home = cx.paths.state.file_name().unwrap_or_default().to_string_lossy();
    let words = ["fleet", "node-link", "--", &format!("{home}-{node}")].map(String::from);
    let mut command = ssh::on_node(settings, &words)?;
    let mut env = cx.environment.variables();
    env.retain(|name, _| !["FLEET_PROJECT", "FLEET_HOME", crate::home::paths::ID].contains(&name.as_str()));
    let own: Vec<_> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    command.env_clear().envs(env).envs(own).current_dir(&cx.paths.project);
    Ok(Some(command))
}

fn dial(cx: &mut Context, id: &PeerId, command: std::process::Command) {
    let ((mouth, ear), serial) = (link::open(command), cx.state.tasks.nodes.next_serial());
    cx.state.tasks.nodes.peer(id).wire = Some(Wire { mouth, serial, greeted: false });
    let (node, is_job, scratch) = (id.node.clone(), id.job_of.is_some(), cx.paths.state.clone());
    let first = async move {
        let ear =
            ear.await.map_err(|why| Break { cause: trouble(&node, &why.message), was_steady: false })?;
        Listener::new(ear, node, is_job, scratch).next().await
    };
    let link = LinkId { peer: id.clone(), serial };
    cx.wait_for(first, move |heard, cx| take_in(cx, link, heard));
}

pub fn listen(cx: &mut Context, link: LinkId, listener: Listener) {
    cx.wait_for(listener.next(), move |heard, cx| take_in(cx, link, heard));
}

fn take_in(cx: &mut Context, link: LinkId, heard: Result<(Listener, FromNode), Break>) {
    match (heard, link.wire(cx)) {
        (Ok((listener, message)), Some(wire)) => {
            wire.greeted = true;
            hear::hear(cx, link, listener, message);
        }
        // It has been hung up on, and is heard out so that its command is reaped.
        (Ok((listener, _)), None) => listen(cx, link, listener),
        (Err(how), Some(_)) => broke(cx, &link.peer, how),
        (Err(_), None) => {}
    }
}

/// The node has answered: it is told all that is wanted of it.
pub fn greeted(cx: &mut Context, id: &PeerId) {
    cx.failures.clear(&format!("node:{}", id.node));
    let peer = cx.state.tasks.nodes.peer(id);
    peer.is_down = false;
    peer.cancels.iter().for_each(|run| peer.say(&ToNode::Cancel { run: run.clone() }));
    for run in peer.runs.keys().chain(peer.checks.keys()).cloned().collect::<BTreeSet<_>>() {
        runs::run_heard(cx, &run);
        super::ask(cx, id, &run);
        super::ask_check(cx, id, &run);
    }
}

/// A run of which the node was never told has not started. Any other may be going on, and is unknown.
fn broke(cx: &mut Context, id: &PeerId, Break { cause, was_steady }: Break) {
    let peer = cx.state.tasks.nodes.peer(id);
    let (was_up, earlier) = (peer.is_up(), if was_steady { 0 } else { peer.failures });
    peer.retry = Some(cx.now + (FIRST_PAUSE * (1 << earlier.min(8))).min(LONGEST_PAUSE));
    (peer.wire, peer.failures, peer.is_down) = (None, earlier.saturating_add(1), true);
    let runs = peer.runs.iter().map(|(run, watch)| (run.clone(), watch.asked));
    let runs: Vec<_> = runs.chain(peer.checks.keys().map(|run| (run.clone(), true))).collect();
    if let Some(run) = &id.job_of {
        // Most likely the job has ended, and the engine is about to say how.
        engines::suspect(cx, &id.node, run);
        if earlier + 1 < TRIES {
            return;
        }
        cancels::done(cx, id, run);
    }
    for (run, asked) in runs {
        match asked {
            true => runs::run_silent(cx, &run),
            false if id.job_of.is_some() => return tiles::fail(cx, id, &run, &cause),
            false => {
                tiles::remove(cx, id, &run);
                runs::run_returned(cx, &run);
            }
        }
    }
    // One break that mends at the first try is not worth the operator's attention.
    if !was_up {
        cx.fail(&format!("node:{}", id.node), None, &cause);
    }
}

/// Drops all that was wanted of a job that has ended. Returns its run, unless that had been seen to end.
pub fn forget(cx: &mut Context, id: &PeerId, run: &RunId) -> Option<Watch> {
    cancels::done(cx, id, run);
    let mut peer = cx.state.tasks.nodes.peers.remove(id)?;
    // On a node that the engine has given up, it may be going on.
    peer.say(&ToNode::Release);
    peer.runs.remove(run)
}
