//! Schedulers, which are driven through the user's own tools. A run is one job. All of it blocks.

mod ending;
pub mod job;
pub mod kubernetes;
pub mod probe;
pub mod slurm;
mod tools;
pub mod tracker;

use std::process::Command;

pub use self::ending::Ending;
use self::tools::Tools;
use crate::domain::JobId;
use crate::domain::prelude::*;
use crate::domain::text::digest;
use crate::home::approvals::Approvals;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;

pub trait Engine: Send + Sync {
    /// What has become of a job that is no longer listed.
    fn if_missing(&self) -> Ending;

    /// Queues a job that runs `program` with its own id in [`job::ID`]. `name` tells it from this fleet's others.
    fn submit(&self, name: &str, program: &[String]) -> Result<JobId, Unsubmitted>;

    /// All of this fleet's jobs, in one query.
    fn list(&self) -> Result<Vec<Job>>;

    /// Ends these jobs, and has the engine forget them.
    fn remove(&self, jobs: &[JobId]) -> Result<()>;

    /// What runs `program` inside a job, with standard input and output passed unchanged.
    fn enter(&self, door: &Door, program: &[String]) -> Command;

    /// What to check if that fails.
    fn how_to_enter(&self) -> &'static str;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Unsubmitted {
    /// The user has as many jobs as they may have. It is taken once some have ended.
    AtLimit(String),
    /// It was refused, or the answer was lost. Only a listing tells which.
    Failed(Refusal),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub id: JobId,
    /// As it was given to `submit`.
    pub name: String,
    pub state: JobState,
    /// It holds nothing, and the engine will forget it unasked.
    pub is_spent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobState {
    /// With the engine's reason.
    Waiting(String),
    Running(Door),
    /// It is ending, and the engine has yet to say how.
    Closing,
    Ended(Ending),
}

/// The way into a job that is running.
#[derive(Clone, Debug, PartialEq)]
pub struct Door {
    pub job: JobId,
    /// What the engine's tool is given: the job's id, or its pod.
    pub address: String,
}

/// Whose jobs they are. Neither sees those of the other.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Runs,
    Check,
}

/// The engine of a node, if its settings are approved. `env` is the operator's. This alone does not block.
pub fn open(
    node: &str,
    purpose: Purpose,
    (paths, settings, approvals): (&FleetPaths, &Settings, &Approvals),
    env: BTreeMap<String, String>,
) -> Result<Arc<dyn Engine>> {
    let found = settings.config().nodes.get(node).and_then(|set| Some((set, set.engine?)));
    let (set, kind) = found.ok_or_else(|| {
        refusal!("fleet.yaml no longer names the engine {node}", "name it again, to hear of its runs")
    })?;
    let template = settings
        .template_path(set)
        .map(|path| kubernetes::Template::read(settings.template(node), &path, node));
    let template = template.transpose()?;
    if let Some(command) = settings.node_command(node).filter(|command| !approvals.allows(command)) {
        refuse!(format!("{} is not approved", command.source), "run `fleet trust`");
    }
    let owner = format!("{} {} {node} {purpose:?}", paths.state.display(), paths.identity.tag());
    let (tag, tools) =
        (format!("fleet-{}", digest(owner.as_bytes(), 10)), Tools::new(kind, env, &paths.project));
    Ok(match template {
        Some(template) => Arc::new(kubernetes::Kubernetes::new(tools, tag, set, template)),
        None => Arc::new(slurm::Slurm::new(tools, tag, set)),
    })
}
