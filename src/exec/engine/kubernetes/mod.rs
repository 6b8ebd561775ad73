//! Kubernetes, by `kubectl`. A run is a Job of one pod.

pub mod listing;
mod template;

use std::process::Command;

pub use self::template::{SHIPPED, Template};
use super::tools::Tools;
use super::{Door, Ending, Engine, Job, Unsubmitted};
use crate::domain::JobId;
use crate::domain::nodes::NodeSettings;
use crate::domain::prelude::*;
use crate::exec::node::ssh;

/// On each Job and its pod: whose it is.
const LABEL: &str = "fleet-home";

pub struct Kubernetes {
    tools: Tools,
    tag: String,
    /// For every `kubectl`.
    flags: Vec<String>,
    template: Template,
}

impl Kubernetes {
    pub(super) fn new(tools: Tools, tag: String, node: &NodeSettings, template: Template) -> Self {
        let namespace =
            node.namespace.as_deref().or(template.namespace()).map(|name| format!("--namespace={name}"));
        Self { tools, tag, flags: node.args.iter().cloned().chain(namespace).collect(), template }
    }

    fn kubectl(&self, args: &[&str]) -> Command {
        let mut kubectl = self.tools.command("kubectl");
        kubectl.args(&self.flags).args(args);
        kubectl
    }
}

impl Engine for Kubernetes {
    /// A Job stays until somebody deletes it.
    fn if_missing(&self) -> Ending {
        Ending::Cancelled
    }

    fn submit(&self, name: &str, program: &[String]) -> Result<JobId, Unsubmitted> {
        let id = JobId::new(format!("{}-{name}", self.tag));
        let job = self.template.fill(&id, &self.tag, program);
        match self.tools.run(self.kubectl(&["create", "--filename=-"]), &job.to_string()) {
            Ok(_) => Ok(id),
            Err(why) if why.message.contains("exceeded quota") => Err(Unsubmitted::AtLimit(why.message)),
            Err(why) => Err(Unsubmitted::Failed(why)),
        }
    }

    fn list(&self) -> Result<Vec<Job>> {
        let get =
            self.kubectl(&["get", "jobs,pods", "--output=json", &format!("--selector={LABEL}={}", self.tag)]);
        listing::read(&self.tools.run(get, "")?, &self.tag, self.template.container())
    }

    fn remove(&self, jobs: &[JobId]) -> Result<()> {
        let mut delete = self.kubectl(&["delete", "jobs", "--ignore-not-found", "--wait=false", "--"]);
        delete.args(jobs.iter().map(|id| &**id));
        self.tools.run(delete, "").map(drop)
    }

    fn enter(&self, door: &Door, program: &[String]) -> Command {
        let container = format!("--container={}", self.template.container());
        let mut exec = self.kubectl(&["exec", "--stdin", "--quiet", &container, &door.address, "--"]);
        exec.args(ssh::launch(program));
        exec
    }

    fn how_to_enter(&self) -> &'static str {
        "check `kubectl auth can-i create pods --subresource=exec`, and that the image has `sh`"
    }
}
