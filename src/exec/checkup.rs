//! `fleet node check` and `fleet node install`.

use std::io::Write;

use super::engine::probe::{Probed, probe};
use super::engine::{self, Engine, Purpose, kubernetes};
use super::node::install::{Installed, NodeSurvey, Target, VERSION};
use crate::domain::checkup::{Finding, fine, remark};
use crate::domain::prelude::*;
use crate::domain::tasks::LOCAL;
use crate::home::approvals::Approvals;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::os::{files, process};

const IN_THE_IMAGE: &str = "build the image again with this fleet, as its Containerfile says";

#[derive(Serialize, Deserialize)]
pub struct NodeCheck {
    pub name: String,
    pub ok: bool,
    installed: bool,
    #[serde(flatten)]
    survey: Option<NodeSurvey>,
    pub findings: Vec<Finding>,
}

/// When the binary is copied.
#[derive(Clone, Copy, PartialEq)]
pub enum Copy {
    Never,
    UnlessCurrent,
    Always,
}

pub struct Checkup {
    target: Target,
    copy: Copy,
    way: Way,
}

enum Way {
    Direct,
    Job(Arc<dyn Engine>),
    /// A Kubernetes node whose Job is to be written to this file.
    Unwritten(PathBuf),
}

impl Checkup {
    /// Refuses a node that is not approved. `env` is for an engine's tools, and `agent` for ssh.
    pub fn new(
        name: &str,
        copy: Copy,
        places @ (paths, settings, approvals): (&FleetPaths, &Settings, &Approvals),
        env: BTreeMap<String, String>,
        agent: Option<PathBuf>,
    ) -> Result<Self> {
        if let Some(fault) = settings.fault() {
            return Err(fault.clone());
        }
        let nodes = &settings.config().nodes;
        refuse_if!(name == LOCAL, "`local` is this machine", "run `fleet doctor`");
        let (node, command) = nodes.get(name).zip(settings.node_command(name)).ok_or_else(|| {
            Refusal::unknown("node", name, nodes.keys(), "add it under `nodes` in .fleet/fleet.yaml")
        })?;
        let way = match settings.template_path(node) {
            Some(file) if copy != Copy::Never && settings.template(name).is_none() => Way::Unwritten(file),
            Some(_) if copy == Copy::Always => refuse!("on {name}, fleet is part of the image", IN_THE_IMAGE),
            _ if node.engine.is_some() => Way::Job(engine::open(name, Purpose::Check, places, env)?),
            _ if approvals.allows(&command) => Way::Direct,
            _ => refuse!(format!("{} is not approved", command.source), "run `fleet trust`"),
        };
        let copy = if node.template().is_some() { Copy::Never } else { copy };
        let target = Target {
            name: name.to_owned(),
            settings: node.clone(),
            folder: paths.project.clone(),
            agent,
            job: None,
        };
        Ok(Self { target, copy, way })
    }

    /// An engine's job may wait in its queue for `patience`. Blocks.
    pub fn make(self, patience: Duration) -> Result<NodeCheck> {
        let Self { target, copy, way } = self;
        let name = target.name.clone();
        let unvisited =
            |findings| NodeCheck { name: name.clone(), ok: true, installed: false, survey: None, findings };
        let engine = match way {
            Way::Direct => return visit(&target, copy),
            Way::Unwritten(file) => return write_shipped(&file, &name).map(unvisited),
            Way::Job(engine) => engine,
        };
        let inside = |door| visit(&Target { job: Some((engine.clone(), door)), ..target }, copy);
        Ok(match probe(&*engine, patience, inside).map_err(|why| why.within(&name))? {
            Probed::Ran(job, mut check) => {
                check.findings.insert(0, fine(format!("{name} ran the test job {job}")));
                check
            }
            Probed::Waiting(job, reason) => unvisited(vec![remark(
                format!(
                    "{name} took the test job {job}, which had not started after {} s: {reason}",
                    patience.as_secs()
                ),
                "it has been removed; check again when the cluster has room",
            )]),
        })
    }
}

fn visit(target: &Target, copy: Copy) -> Result<NodeCheck> {
    let mut survey = target.survey()?;
    let installs = copy == Copy::Always || (copy == Copy::UnlessCurrent && !survey.is_current());
    if installs {
        target.install(&process::own_path(), &survey)?;
        survey = target.survey()?;
    }
    let findings = findings(target, &survey, installs);
    let ok = findings.iter().all(|finding| finding.ok);
    Ok(NodeCheck { name: target.name.clone(), ok, installed: installs, survey: Some(survey), findings })
}

/// Writes the Job, and beside it the Containerfile. Neither replaces a file.
fn write_shipped(job: &Path, node: &str) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (path, text) in [job.to_owned(), job.with_file_name("Containerfile")].iter().zip(kubernetes::SHIPPED)
    {
        if !path.exists() {
            let written =
                std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
            written.map_err(|error| files::refusal("write", path, &error))?;
            findings.push(fine(format!("wrote {}", path.display())));
        }
    }
    findings.push(remark(
        "build the image, and name it in the Job",
        &format!("then run `fleet trust` and `fleet node check {node}`"),
    ));
    Ok(findings)
}

fn findings(target: &Target, survey: &NodeSurvey, installed: bool) -> Vec<Finding> {
    let name = &target.name;
    let advise = |ok: bool, text: String, hint: &str| Finding { ok, ..remark(text, hint) };
    let mend = match target.settings.template() {
        Some(_) => IN_THE_IMAGE.to_owned(),
        None if survey.is_alike() => format!("run `fleet node install {name}`"),
        None => target.how_to_build(),
    };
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
    vec![fine(format!("{name} answers, and is {}", survey.platform)), git, fleet]
}
