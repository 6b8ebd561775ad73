//! Listing the nodes, checking one, and installing fleet on it.

use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{Offline, items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::checkup::{Finding, fine, remark};
use crate::domain::config::NodeSettings;
use crate::domain::tasks::LOCAL;
use crate::domain::{Party, Refusal};
use crate::exec::node::install::{Installed, NodeSurvey, Target, VERSION};
use crate::home::approvals::Approvals;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::os::process;

/// List the machines that run tasks.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNodes {}

/// The nodes in force, each in the state that `live` gives it once it is trusted.
fn list(settings: &Settings, approvals: &Approvals, live: impl Fn(&str) -> Value) -> Result<Value, Refusal> {
    settings.check()?;
    let mut nodes = settings.config().nodes.clone();
    if nodes.is_empty() {
        nodes.insert(LOCAL.to_owned(), NodeSettings::default());
    }
    let describe = |(name, node): (&String, &NodeSettings)| {
        let mut described = live(name);
        if settings.node_command(name).is_some_and(|command| !approvals.allows(&command)) {
            described["state"] = json!("untrusted");
        }
        let address = node.ssh.clone().unwrap_or_else(|| node.command.join(" "));
        json!({
            "name": name, "address": address, "max_runs": node.max_runs,
            "state": described["state"], "runs": described["runs"],
        })
    };
    Ok(json!({"nodes": nodes.iter().map(describe).collect::<Vec<_>>()}))
}

impl Verb for ListNodes {
    const NAME: &str = "list_nodes";
    const COMMAND: &[&str] = &["node", "list"];
    const ACCESS: Access = Access::Anyone;
    const OFFLINE: Option<Offline<Self>> = Some(|_, paths, _| {
        list(&Settings::load(paths), &Approvals::load(paths), |_| json!({"state": "unknown"}))
    });

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(list(&cx.settings, &cx.approvals, |name| live(cx, name))?)
    }

    fn show(result: &Value) -> String {
        let row = |node: &Value| {
            let runs = match &node["runs"] {
                Value::Null => format!("up to {} runs", node["max_runs"]),
                runs => format!("{runs} of {} runs", node["max_runs"]),
            };
            let address = Some(text(node, "address")).filter(|address| !address.is_empty());
            let cells = [text(node, "name"), text(node, "state"), &runs, address.unwrap_or("this machine")];
            cells.map(String::from).to_vec()
        };
        table(items(result, "nodes").map(row), "")
    }
}

/// An idle node has no link, so it may be down unnoticed.
fn live(cx: &Context, name: &str) -> Value {
    let runs = cx.records.ledger().tasks().load(name);
    let state = match runs {
        _ if super::is_down(cx, name) => "down",
        0 => "idle",
        _ => "running",
    };
    json!({"state": state, "runs": runs})
}

/// Check that a node can be reached, and has git and fleet.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckNode {
    /// The node, as fleet.yaml names it.
    name: String,
    /// Install this binary there, unless it has this version.
    #[arg(long)]
    #[serde(default)]
    install: bool,
}

impl Verb for CheckNode {
    const NAME: &str = "check_node";
    const COMMAND: &[&str] = &["node", "check"];
    const DOING: &str = "Reaching the node";
    const OFFLINE: Option<Offline<Self>> = Some(|verb, paths, asker| verb.visit().offline(paths, asker));

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        self.visit().run(cx)
    }

    fn show(result: &Value) -> String {
        let findings = items(result, "findings").flat_map(Finding::deserialize);
        findings.map(|finding| finding.to_string()).collect::<Vec<_>>().join("\n")
    }

    fn verdict(result: &Value) -> Result<(), Refusal> {
        let unfit = || {
            Refusal::new(format!("{} cannot run tasks", text(result, "name")), "each fault says what to do")
        };
        (result["ok"] == true).then_some(()).ok_or_else(unfit)
    }
}

impl CheckNode {
    fn visit(self) -> Visit {
        Visit { name: self.name, copy: if self.install { Copy::UnlessCurrent } else { Copy::Never } }
    }
}

/// Copy this binary to a node's ~/.local/bin, if it runs there.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstallNode {
    /// The node, as fleet.yaml names it.
    name: String,
}

impl Verb for InstallNode {
    const NAME: &str = "install_node";
    const COMMAND: &[&str] = &["node", "install"];
    const DOING: &str = "Copying fleet to the node";
    const OFFLINE: Option<Offline<Self>> =
        Some(|verb, paths, asker| Visit { name: verb.name, copy: Copy::Always }.offline(paths, asker));

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Visit { name: self.name, copy: Copy::Always }.run(cx)
    }

    fn show(result: &Value) -> String {
        CheckNode::show(result)
    }

    fn verdict(result: &Value) -> Result<(), Refusal> {
        CheckNode::verdict(result)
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
    fn run(self, cx: &mut Context) -> Step {
        let agent = Some(cx.paths.ssh_agent());
        let target = self.target(&cx.paths.project, &cx.settings, &cx.approvals, agent)?;
        Ok(Outcome::work(move || self.make(&target), |result, _| Outcome::done(result?)))
    }

    fn offline(self, paths: &FleetPaths, asker: &Party) -> Result<Value, Refusal> {
        if *asker != Party::Operator {
            return Err(Refusal::new("only the operator may check or install a node", "ask the operator"));
        }
        self.make(&self.target(&paths.project, &Settings::load(paths), &Approvals::load(paths), None)?)
    }

    fn target(
        &self,
        folder: &Path,
        settings: &Settings,
        approvals: &Approvals,
        agent: Option<PathBuf>,
    ) -> Result<Target, Refusal> {
        settings.fault().cloned().map_or(Ok(()), Err)?;
        let (name, nodes) = (self.name.clone(), &settings.config().nodes);
        if name == LOCAL {
            return Err(Refusal::new("`local` is this machine", "run `fleet doctor`"));
        }
        let (node, command) = nodes.get(&name).zip(settings.node_command(&name)).ok_or_else(|| {
            Refusal::unknown("node", &name, nodes.keys(), "add it under `nodes` in .fleet/fleet.yaml")
        })?;
        if !approvals.allows(&command) {
            return Err(Refusal::new(format!("{} is not approved", command.source), "run `fleet trust`"));
        }
        Ok(Target { name, settings: node.clone(), folder: folder.to_owned(), agent })
    }

    fn make(&self, target: &Target) -> Result<Value, Refusal> {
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
        Ok(json!({
            "name": self.name, "ok": findings.iter().all(|finding| finding.ok), "installed": installs,
            "platform": survey.platform, "git": survey.git, "fleet": survey.fleet, "findings": findings,
        }))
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
