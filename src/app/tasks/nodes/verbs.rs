//! Listing the nodes, checking one, and installing fleet on it.

use crate::app::prelude::*;
use crate::domain::checkup::{Finding, fine, remark};
use crate::domain::config::NodeSettings;
use crate::domain::tasks::LOCAL;
use crate::exec::node::install::{Installed, NodeSurvey, Target, VERSION};
use crate::home::approvals::Approvals;
use crate::home::settings::Settings;
use crate::os::process;

/// List the machines that run tasks.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListNodes {}

output! { NodeList { nodes: Vec<NodeRow> } }

output! { NodeRow { name: NodeName, address: String, max_runs: usize, state: String, runs: Option<usize> } }

/// The nodes in force. `live` gives the state and the runs of one, as far as they are known.
fn list(
    settings: &Settings,
    approvals: &Approvals,
    live: impl Fn(&str) -> (&'static str, Option<usize>),
) -> Result<NodeList> {
    settings.check()?;
    let mut nodes = settings.config().nodes.clone();
    if nodes.is_empty() {
        nodes.insert(NodeName::new(LOCAL), NodeSettings::default());
    }
    let describe = |(name, node): (NodeName, NodeSettings)| {
        let (state, runs) = live(&name);
        let is_trusted = settings.node_command(&name).is_none_or(|command| approvals.allows(&command));
        let (address, state) =
            (node.ssh.unwrap_or(node.command.join(" ")), if is_trusted { state } else { "untrusted" });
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
        let live = |name: &str| match cx.records.tasks.load(name) {
            runs if super::is_down(cx, name) => ("down", Some(runs)),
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

/// Check that a node can be reached, and has git and fleet.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CheckNode {
    /// The node, as fleet.yaml names it.
    name: String,
    /// Install this binary there, unless it has this version.
    #[arg(long)]
    #[serde(default)]
    install: bool,
}

output! { NodeCheck {
    name: String, ok: bool, installed: bool, #[serde(flatten)] survey: NodeSurvey, findings: [Finding; 3],
} }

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
        check.findings.map(|finding| finding.to_string()).join("\n")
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

/// Copy this binary to a node's ~/.local/bin, if it runs there.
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

/// When the binary is copied.
enum Copy {
    Never,
    UnlessCurrent,
    Always,
}

/// A look at one node.
struct Visit {
    name: String,
    copy: Copy,
}

impl Visit {
    fn run(self, cx: &mut Context) -> Step<NodeCheck> {
        let agent = Some(cx.paths.ssh_agent());
        let target = self.target(&cx.paths.project, &cx.settings, &cx.approvals, agent)?;
        Outcome::compute(move || self.make(&target))
    }

    fn offline(self, paths: &FleetPaths, asker: &Party) -> Result<NodeCheck> {
        if *asker != Party::Operator {
            refuse!("only the operator may check or install a node", "ask the operator");
        }
        self.make(&self.target(&paths.project, &Settings::load(paths), &Approvals::load(paths), None)?)
    }

    fn target(
        &self,
        folder: &Path,
        settings: &Settings,
        approvals: &Approvals,
        agent: Option<PathBuf>,
    ) -> Result<Target> {
        settings.fault().cloned().map_or(Ok(()), Err)?;
        let (name, nodes) = (self.name.clone(), &settings.config().nodes);
        refuse_if!(name == LOCAL, "`local` is this machine", "run `fleet doctor`");
        let (node, command) = nodes.get(&*name).zip(settings.node_command(&name)).ok_or_else(|| {
            Refusal::unknown("node", &name, nodes.keys(), "add it under `nodes` in .fleet/fleet.yaml")
        })?;
        if !approvals.allows(&command) {
            refuse!(format!("{} is not approved", command.source), "run `fleet trust`");
        }
        Ok(Target { name, settings: node.clone(), folder: folder.to_owned(), agent })
    }

    fn make(&self, target: &Target) -> Result<NodeCheck> {
        let mut survey = target.survey()?;
        let installs = match self.copy {
            Copy::Never => false,
            Copy::UnlessCurrent => !survey.is_current(),
            Copy::Always => true,
        };
        if installs {
            target.install(&process::own_path(), &survey)?;
            survey = target.survey()?;
        }
        let findings = findings(target, &survey, installs);
        let ok = findings.iter().all(|finding| finding.ok);
        Ok(NodeCheck { name: self.name.clone(), ok, installed: installs, survey, findings })
    }
}

fn findings(target: &Target, survey: &NodeSurvey, installed: bool) -> [Finding; 3] {
    let name = &target.name;
    let advise = |ok: bool, text: String, hint: &str| Finding { ok, ..remark(text, hint) };
    let mend =
        if survey.is_alike() { format!("run `fleet node install {name}`") } else { target.how_to_build() };
    let git = match &survey.git {
        Some(version) => fine(format!("git {version}")),
        None => {
            advise(false, format!("{name} has no `git`"), "install it there; a task's code travels by git")
        }
    };
    let fleet = match &survey.fleet {
        None => advise(false, format!("{name} has no `fleet`"), &mend),
        Some(Installed { path, version: None }) => {
            advise(false, format!("{path} does not run, or is another program of that name"), &mend)
        }
        Some(Installed { path, version: Some(version) }) if version != VERSION => {
            advise(true, format!("fleet {version} at {path}, and {VERSION} here"), &mend)
        }
        Some(Installed { path, .. }) => {
            fine(format!("fleet {VERSION} {} {path}", if installed { "is now at" } else { "at" }))
        }
    };
    [fine(format!("{name} answers, and is {}", survey.platform)), git, fleet]
}
