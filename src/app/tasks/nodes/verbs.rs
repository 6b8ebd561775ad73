//! Listing the nodes, checking one, and installing fleet on it.

use crate::app::prelude::*;
use crate::app::tasks::executor_of_node;
use crate::domain::checkup::Finding;
use crate::domain::nodes::NodeSettings;
use crate::domain::tasks::LOCAL;
use crate::exec::checkup::{Checkup, Copy, NodeCheck};
use crate::home::approvals::Approvals;
use crate::home::settings::Settings;

/// List the machines that run tasks.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListNodes {}

output! { NodeList { nodes: Vec<NodeRow> } }

output! { NodeRow { name: NodeName, address: String, max_runs: usize, state: String, runs: Option<usize> } }

/// The nodes in force. `live` gives the state and the runs of one, as far as they are known.
fn list(
    settings: &Settings,
    approvals: &Approvals,
    live: impl Fn(&NodeName) -> (&'static str, Option<usize>),
) -> Result<NodeList> {
    settings.check()?;
    let mut nodes = settings.config().nodes.clone();
    if nodes.is_empty() {
        nodes.insert(NodeName::new(LOCAL), NodeSettings::default());
    }
    let describe = |(name, node): (NodeName, NodeSettings)| {
        let (state, runs) = live(&name);
        let is_trusted = settings.node_command(&name).is_none_or(|command| approvals.allows(&command));
        let (address, state) = (node.address(), if is_trusted { state } else { "untrusted" });
        NodeRow { name, address, max_runs: node.max_runs, state: state.to_owned(), runs }
    };
    Ok(NodeList { nodes: nodes.into_iter().map(describe).collect() })
}

impl Verb for ListNodes {
    type Output = NodeList;
    const NAME: &str = "list_nodes";
    const COMMAND: &[&str] = &["node", "list"];
    const ACCESS: Access = Access::Anyone;
    const OFFLINE: Option<Offline<Self>> =
        Some(|_, paths, _| list(&Settings::load(paths), &Approvals::load(paths), |_| ("unknown", None)));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<NodeList> {
        // An idle node has no link, so it may be down unnoticed.
        let live = |name: &NodeName| match cx.records.tasks.load(name) {
            runs if executor_of_node(cx, name).is_down(cx, name) => ("down", Some(runs)),
            0 => ("idle", Some(0)),
            runs => ("running", Some(runs)),
        };
        Outcome::done(list(&cx.settings, &cx.approvals, live)?)
    }

    fn show(list: NodeList) -> String {
        let row = |NodeRow { name, address, max_runs, state, runs }| {
            let runs =
                runs.map_or(format!("up to {max_runs} runs"), |runs| format!("{runs} of {max_runs} runs"));
            row![name, state, runs, if address.is_empty() { "this machine" } else { &address }]
        };
        table(list.nodes.into_iter().map(row), "")
    }
}

/// Check that a node can be reached, and has git and fleet. An engine is given a trivial job.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CheckNode {
    /// The node, as fleet.yaml names it.
    name: String,
    /// Install this binary there, unless it has this version.
    #[arg(long)]
    #[serde(default)]
    install: bool,
}

impl Verb for CheckNode {
    type Output = NodeCheck;
    const NAME: &str = "check_node";
    const COMMAND: &[&str] = &["node", "check"];
    const DOING: &str = "Reaching the node";
    const OFFLINE: Option<Offline<Self>> = Some(|verb, paths, asker| verb.visit().offline(paths, asker));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<NodeCheck> {
        self.visit().run(cx)
    }

    fn show(check: NodeCheck) -> String {
        check.findings.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n")
    }

    fn verdict(check: NodeCheck) -> Result<()> {
        let unfit = refusal!(format!("{} cannot run tasks", check.name), "each fault says what to do");
        if check.ok { Ok(()) } else { Err(unfit) }
    }
}

impl CheckNode {
    fn visit(self) -> Visit {
        Visit { name: self.name, copy: if self.install { Copy::UnlessCurrent } else { Copy::Never } }
    }
}

/// Copy this binary to a node's ~/.local/bin, if it runs there. For Kubernetes, write a Job and a Containerfile.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct InstallNode {
    /// The node, as fleet.yaml names it.
    name: String,
}

impl Verb for InstallNode {
    type Output = NodeCheck;
    const NAME: &str = "install_node";
    const COMMAND: &[&str] = &["node", "install"];
    const DOING: &str = "Copying fleet to the node";
    const OFFLINE: Option<Offline<Self>> =
        Some(|verb, paths, asker| Visit { name: verb.name, copy: Copy::Always }.offline(paths, asker));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<NodeCheck> {
        Visit { name: self.name, copy: Copy::Always }.run(cx)
    }

    fn show(check: NodeCheck) -> String {
        CheckNode::show(check)
    }

    fn verdict(check: NodeCheck) -> Result<()> {
        CheckNode::verdict(check)
    }
}

/// A look at one node.
struct Visit {
    name: String,
    copy: Copy,
}

/// How long `fleet node check` lets its job wait in an engine's queue.
const QUEUEING: Duration = Duration::from_secs(60);

impl Visit {
    fn run(self, cx: &mut Context) -> Step<NodeCheck> {
        let (places, agent) = ((&cx.paths, &cx.settings, &cx.approvals), Some(cx.paths.ssh_agent()));
        let checkup = Checkup::new(&self.name, self.copy, places, cx.environment.variables(), agent)?;
        Outcome::compute(move || checkup.make(QUEUEING))
    }

    fn offline(self, paths: &FleetPaths, asker: &Party) -> Result<NodeCheck> {
        refuse_if!(
            *asker != Party::Operator,
            "only the operator may check or install a node",
            "ask the operator"
        );
        let places = (paths, &Settings::load(paths), &Approvals::load(paths));
        Checkup::new(&self.name, self.copy, places, crate::git::environment(), None)?.make(QUEUEING)
    }
}
