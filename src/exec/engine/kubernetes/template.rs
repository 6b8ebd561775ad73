//! The operator's Job, and what fleet fills in.

use super::LABEL;
use crate::domain::JobId;
use crate::domain::prelude::*;
use crate::exec::engine::job;
use crate::exec::node::ssh;
use crate::formats::yaml;

/// The Job and the Containerfile that come with fleet.
pub const SHIPPED: [&str; 2] = [
    include_str!("../../../../config/kubernetes/job.yaml"),
    include_str!("../../../../config/kubernetes/Containerfile"),
];

const CONTAINER: &str = "/spec/template/spec/containers/0";

/// What fleet writes in. Each is a map, where it is there at all.
const MAPS: [&str; 4] =
    ["/metadata", "/metadata/labels", "/spec/template/metadata", "/spec/template/metadata/labels"];

/// How long a Job that has ended is kept for a home that is away, in seconds.
const KEPT: u32 = 7 * 86_400;

pub struct Template(Value);

impl Template {
    /// `text` is that of the file at `path`, if there is one.
    pub fn read(text: Option<&str>, path: &Path, node: &str) -> Result<Self> {
        let file = path.display();
        let text = text.ok_or_else(|| {
            refusal!("there is no {file}", "`fleet node install {node}` writes one to start from")
        })?;
        let job: Value = yaml::parse(text, path)?;
        let has = |key: &str| job.pointer(&format!("{CONTAINER}/{key}")).is_some_and(Value::is_string);
        refuse_if!(
            job["kind"] != "Job"
                || !has("name")
                || !has("image")
                || !job["spec"]["template"]["spec"]["containers"].is_array(),
            "{file} is not a Job whose first container has a name and an image",
            "move it away, and `fleet node install {node}` writes one to start from"
        );
        if let Some(odd) =
            MAPS.iter().find(|place| job.pointer(place).is_some_and(|it| !it.is_object() && !it.is_null()))
        {
            refuse!(
                format!("{file}: {} is not a map", odd[1..].replace('/', ".")),
                "write it as `key: value` lines"
            );
        }
        Ok(Self(job))
    }

    pub fn namespace(&self) -> Option<&str> {
        self.0["metadata"]["namespace"].as_str()
    }

    /// The name of the container in which the run is.
    pub fn container(&self) -> &str {
        self.0["spec"]["template"]["spec"]["containers"][0]["name"].as_str().unwrap_or_default()
    }

    /// A Job that runs `program` once. Fleet alone decides whether it is tried again.
    pub fn fill(&self, id: &JobId, tag: &str, program: &[String]) -> Value {
        let mut filled = self.0.clone();
        filled["metadata"]["name"] = json!(id);
        filled["metadata"]["labels"][LABEL] = tag.into();
        let spec = &mut filled["spec"];
        (spec["backoffLimit"], spec["completions"], spec["parallelism"]) = (0.into(), 1.into(), 1.into());
        // The Job's own status then tells of a disruption, even after its pod has gone.
        spec["podFailurePolicy"] =
            json!({"rules": [{"action": "FailJob", "onPodConditions": [{"type": "DisruptionTarget"}]}]});
        if spec["ttlSecondsAfterFinished"].is_null() {
            spec["ttlSecondsAfterFinished"] = KEPT.into();
        }
        spec["template"]["metadata"]["labels"][LABEL] = tag.into();
        let pod = &mut spec["template"]["spec"];
        pod["restartPolicy"] = "Never".into();
        let words = ssh::launch(&[&[format!("{}={id}", job::ID)], program].concat());
        (pod["containers"][0]["command"], pod["containers"][0]["args"]) = (json!(words), json!([]));
        filled
    }
}
