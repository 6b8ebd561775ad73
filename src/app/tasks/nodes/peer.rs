//! The link to one node: opened while there is something to say or hear, and opened again after a break.

use jiff::SignedDuration;

use super::{Watch, hear, tiles};
use crate::app::prelude::*;
use crate::app::tasks::runs;
use crate::domain::acceptance::Request;
use crate::exec::node::link::{self, Ear, HangUp, Mouth};
use crate::exec::node::ssh;
use crate::os::blocking::{self, Allowed};
use crate::wire::node::{FromNode, ToNode, VERSION};

/// How long a link may say nothing. A node beats every five seconds.
const SILENCE: SignedDuration = SignedDuration::from_secs(20);

/// The pause before the first try after a break. It doubles with each failure.
const FIRST_PAUSE: SignedDuration = SignedDuration::from_millis(250);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(15);

/// What the home wants of one node, and its link.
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
    /// Since when a worker has waited for the next line; none while the home itself is busy with the last.
    listening: Option<Timestamp>,
}

impl Peer {
    fn has_business(&self) -> bool {
        !(self.runs.is_empty() && self.checks.is_empty() && self.cancels.is_empty())
    }

    pub fn is_up(&self) -> bool {
        self.wire.as_ref().is_some_and(|wire| wire.greeted)
    }

    /// Says nothing while the link is down: what still matters is said again when it is back.
    pub fn say(&self, message: &ToNode) {
        self.wire.iter().filter(|wire| wire.greeted).for_each(|wire| wire.mouth.say(message));
    }

    /// Tells this link from those before and after it.
    pub fn serial(&self) -> Option<u64> {
        self.wire.as_ref().map(|wire| wire.serial)
    }

    fn hang_up(&mut self) {
        self.wire.take().into_iter().for_each(|wire| wire.mouth.cut());
    }
}

/// Opens, watches or closes a node's link. Returns when to look again.
pub fn reconcile(cx: &mut Context, node: &NodeName) -> Option<Timestamp> {
    let is_awaited = super::is_down(cx, node) && super::is_awaited(cx, node);
    let peer = cx.state.tasks.nodes.peer(node);
    if !peer.has_business() && !is_awaited {
        peer.hang_up();
        (peer.retry, peer.failures, peer.is_down) = (None, 0, false);
        return None;
    }
    let due = |peer: &Peer| match &peer.wire {
        Some(wire) => wire.listening.map(|since| since + SILENCE),
        None => peer.retry,
    };
    match (peer.wire.is_some(), due(peer).map(|due| due <= cx.now)) {
        (true, Some(true)) => {
            let cause = format!("it has said nothing for {} s", SILENCE.as_secs());
            broke(cx, node, &trouble(node, &cause));
        }
        (false, None | Some(true)) => drop(dial(cx, node).map_err(|refusal| broke(cx, node, &refusal))),
        _ => {}
    }
    due(cx.state.tasks.nodes.peer(node))
}

fn trouble(node: &NodeName, cause: &str) -> Refusal {
    refusal!("cannot reach the node {node}: {cause}", "see `fleet node check {node}`")
}

fn dial(cx: &mut Context, node: &NodeName) -> Result<()> {
    let _io = blocking::allow(Allowed::Helper);
    let settings = cx.settings.config().nodes.get(node).ok_or_else(|| {
        refusal!("fleet.yaml no longer names the node {node}", "name it again, to hear of its runs")
    })?;
    if cx.settings.node_command(node).is_some_and(|command| !cx.approvals.allows(&command)) {
        refuse!("the way to the node {node} is not approved", "run `fleet trust`");
    }
    let home = cx.paths.state.file_name().unwrap_or_default().to_string_lossy();
    let words = ["fleet", "node-link", "--", &format!("{home}-{node}")].map(String::from);
    let mut command = ssh::on_node(settings, &words)?;
    let mut env = cx.environment.variables();
    env.retain(|name, _| !["FLEET_PROJECT", "FLEET_HOME", crate::home::paths::ID].contains(&name.as_str()));
    let own: Vec<_> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
    command.env_clear().envs(env).envs(own).current_dir(&cx.paths.project);
    let program = command.get_program().to_string_lossy().into_owned();
    let (mouth, ear) =
        link::open(command).map_err(|error| trouble(node, &format!("cannot run {program}: {error}")))?;
    let serial = cx.state.tasks.nodes.next_serial();
    cx.state.tasks.nodes.peer(node).wire = Some(Wire { mouth, serial, greeted: false, listening: None });
    listen(cx, Listener { node: node.clone(), serial, ear, greeted: false, pack: Vec::new() });
    Ok(())
}

/// The reading half of a link. It takes one line at a turn, so a node cannot flood the loop.
pub struct Listener {
    pub node: NodeName,
    serial: u64,
    ear: Ear,
    greeted: bool,
    /// The parts that have come of the next pack.
    pub pack: Vec<u8>,
}

impl Listener {
    /// The next message. What a login script prints before the greeting is passed over.
    fn next(mut self) -> Result<(Self, FromNode)> {
        let node = self.node.clone();
        let mismatch = |cause: String| refusal!(cause, "run `fleet node install {node}`");
        while let Some(line) = self.ear.hear() {
            let refusal = match serde_json::from_slice(&line) {
                Ok(FromNode::Hello { protocol, fleet }) if protocol != VERSION => mismatch(format!(
                    "the node {node} has fleet {}, which speaks protocol {protocol} and not {VERSION}",
                    fleet.escape_debug()
                )),
                Ok(message) if self.greeted || matches!(message, FromNode::Hello { .. }) => {
                    return Ok((Self { greeted: true, ..self }, message));
                }
                Err(error) if self.greeted => {
                    mismatch(format!("the node {node} cannot be understood: {error}"))
                }
                _ => continue,
            };
            self.ear.part();
            return Err(refusal);
        }
        Err(match self.ear.part() {
            HangUp { code: Some(ssh::NOT_FOUND), .. } if !self.greeted => {
                mismatch(format!("fleet is not installed on the node {node}"))
            }
            HangUp { words, .. } => trouble(&node, words.as_deref().unwrap_or("the link has ended")),
        })
    }
}

/// Has a worker wait for the next line.
pub fn listen(cx: &mut Context, listener: Listener) {
    let (node, serial) = (listener.node.clone(), listener.serial);
    let Some(wire) = cx.state.tasks.nodes.peer(&node).wire.as_mut().filter(|wire| wire.serial == serial)
    else {
        return cx.work(|| drop(listener.ear.part()), |(), _| {});
    };
    wire.listening = Some(cx.now);
    cx.try_work(
        || listener.next(),
        move |heard, cx| match (
            heard,
            cx.state.tasks.nodes.peer(&node).wire.as_mut().filter(|wire| wire.serial == serial),
        ) {
            (Ok((listener, message)), Some(wire)) => {
                (wire.listening, wire.greeted) = (None, true);
                hear::hear(cx, listener, message);
            }
            (Ok((listener, _)), None) => listen(cx, listener),
            (Err(refusal), Some(_)) => broke(cx, &node, &refusal),
            (Err(_), None) => {}
        },
    );
}

/// The node has answered: it is told all that is wanted of it.
pub fn greeted(cx: &mut Context, node: &NodeName) {
    cx.failures.clear(&format!("node:{node}"));
    let peer = cx.state.tasks.nodes.peer(node);
    peer.is_down = false;
    peer.cancels.iter().for_each(|run| peer.say(&ToNode::Cancel { run: run.clone() }));
    for run in peer.runs.keys().chain(peer.checks.keys()).cloned().collect::<BTreeSet<_>>() {
        runs::run_heard(cx, &run);
        super::ask(cx, node, &run);
        super::ask_check(cx, node, &run);
    }
}

/// The link has lasted until a beat, so the next break is tried again at once.
pub fn steady(cx: &mut Context, node: &NodeName) {
    cx.state.tasks.nodes.peer(node).failures = 0;
}

/// A run of which the node was never told goes back to the queue. Any other may be going on, and is unknown.
fn broke(cx: &mut Context, node: &NodeName, refusal: &Refusal) {
    let peer = cx.state.tasks.nodes.peer(node);
    let was_up = peer.is_up();
    peer.hang_up();
    peer.retry = Some(cx.now + (FIRST_PAUSE * (1 << peer.failures.min(8))).min(LONGEST_PAUSE));
    (peer.failures, peer.is_down) = (peer.failures.saturating_add(1), true);
    let runs = peer.runs.iter().map(|(run, watch)| (run.clone(), watch.asked));
    for (run, asked) in runs.chain(peer.checks.keys().map(|run| (run.clone(), true))).collect::<Vec<_>>() {
        if asked {
            runs::run_silent(cx, &run);
        } else {
            tiles::remove(cx, node, &run);
            runs::run_returned(cx, &run);
        }
    }
    // One break that mends at the first try is not worth the operator's attention.
    if !was_up {
        cx.fail(&format!("node:{node}"), None, refusal);
    }
}
