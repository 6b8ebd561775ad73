//! Reading the state of each Job off it and its pod.

use std::collections::HashMap;

use crate::domain::JobId;
use crate::domain::prelude::*;
use crate::exec::engine::tools::plain;
use crate::exec::engine::{Door, Ending, Job, JobState};
use crate::os::process::Exit;

/// Declares the few fields that are read of an object. Any of them may be missing.
macro_rules! shapes {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name { $($field: $kind),* }
    )*};
}

shapes! {
    Object { kind: String, metadata: Metadata, status: Status }
    Metadata { name: String, owner_references: Vec<Metadata>, deletion_timestamp: Option<String> }
    Status { phase: String, reason: String, message: String, conditions: Vec<Condition>,
             container_statuses: Vec<Container>, init_container_statuses: Vec<Container> }
    Condition { r#type: String, status: String, reason: String, message: String }
    Container { name: String, state: ContainerState }
    ContainerState { waiting: Option<Why>, running: Option<Why>, terminated: Option<Why> }
    Why { reason: String, message: String, exit_code: i32 }
}

#[derive(Deserialize)]
struct List {
    items: Vec<Object>,
}

impl Object {
    fn condition(&self, kind: &str, status: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|it| it.r#type == kind && it.status == status)
    }
}

/// The Jobs in what `kubectl get jobs,pods` printed. The run is in the container of this name.
pub fn read(listing: &str, tag: &str, container: &str) -> Result<Vec<Job>> {
    let List { items } = serde_json::from_str(listing)
        .map_err(|error| refusal!("kubectl's answer cannot be read: {error}", "check the node's `args`"))?;
    let owned = items.iter().filter(|it| it.kind == "Pod");
    let pods: HashMap<_, _> =
        owned.filter_map(|pod| Some((&pod.metadata.owner_references.first()?.name, pod))).collect();
    let job = |job: &Object| {
        let (id, name) =
            (JobId::new(&job.metadata.name), job.metadata.name.strip_prefix(tag)?.strip_prefix('-')?);
        let state = state(&id, job, pods.get(&job.metadata.name).copied(), container);
        Some(Job { id, name: name.to_owned(), state, is_spent: false })
    };
    Ok(items.iter().filter(|it| it.kind == "Job").filter_map(job).collect())
}

fn state(id: &JobId, job: &Object, pod: Option<&Object>, container: &str) -> JobState {
    let failure = job.condition("Failed", "True").or(job.condition("FailureTarget", "True"));
    let own = pod.and_then(|pod| pod.status.container_statuses.iter().find(|it| it.name == container));
    let (own, failure) = (own.map(|it| &it.state), failure.map(|it| it.reason.as_str()));
    let end = own.and_then(|own| own.terminated.as_ref());
    let is_over = end.is_some() || pod.is_none_or(|pod| pod.status.phase == "Failed");
    let disruption =
        pod.and_then(|pod| pod.condition("DisruptionTarget", "True")).map(|it| it.reason.as_str());
    let is_deleted = |it: &Object| it.metadata.deletion_timestamp.is_some();
    let pods_reason = pod.map_or("", |pod| pod.status.reason.as_str());

    let cause = match disruption {
        _ if failure == Some("DeadlineExceeded") || pods_reason == "DeadlineExceeded" => {
            Some(Ending::TimeLimit)
        }
        _ if end.is_some_and(|end| end.reason == "OOMKilled") => Some(Ending::OutOfMemory),
        // A pod on a node that is gone never ends, so this is not waited for.
        Some("DeletionByTaintManager" | "DeletionByPodGC") => return JobState::Ended(Ending::NodeFailure),
        Some(_) => Some(Ending::Preempted),
        None if failure == Some("PodFailurePolicy") => Some(Ending::Lost),
        None if is_deleted(job) || pod.map_or(failure.is_some(), is_deleted) => Some(Ending::Cancelled),
        // It has used more of the disk than its own limit allows.
        None if pods_reason == "Evicted" => Some(Ending::Exited(Exit::Unknown)),
        None => None,
    };
    match (cause, pod) {
        (Some(cause), _) if is_over => JobState::Ended(cause),
        (Some(_), _) => JobState::Closing,
        (None, _) if let Some(end) = end => JobState::Ended(Ending::Exited(Exit::Code(end.exit_code))),
        (None, _) if job.condition("Complete", "True").is_some() => {
            JobState::Ended(Ending::Exited(Exit::Code(0)))
        }
        (None, None) if job.condition("Suspended", "True").is_some() => {
            JobState::Waiting("suspended".to_owned())
        }
        (None, None) => JobState::Waiting(format!("no pod yet; `kubectl describe job {id}` says why")),
        (None, Some(pod)) if is_over => ended_before_its_start(pod),
        (None, Some(pod)) if own.is_some_and(|own| own.running.is_some()) => {
            JobState::Running(Door { job: id.clone(), address: pod.metadata.name.clone() })
        }
        (None, Some(pod)) => waiting(pod),
    }
}

/// An init container has failed, or else the node has turned the pod away.
fn ended_before_its_start(pod: &Object) -> JobState {
    let mut ends = pod.status.init_container_statuses.iter().filter_map(|it| it.state.terminated.as_ref());
    let failed = ends.find(|end| end.exit_code != 0);
    JobState::Ended(failed.map_or(Ending::NodeFailure, |end| Ending::Exited(Exit::Code(end.exit_code))))
}

fn waiting(pod: &Object) -> JobState {
    /// In the words of a pull that the kubelet's next try may mend.
    const PASSING: [&str; 4] = ["QPS exceeded", "toomanyrequests", "Too Many Requests", "imeout"];
    let containers = pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses);
    let waits = containers.filter_map(|it| it.state.waiting.as_ref()).map(|it| (&it.reason, &it.message));
    let unscheduled = pod.condition("PodScheduled", "False").map(|it| (&it.reason, &it.message));
    let Some((reason, message)) = waits.chain(unscheduled).min_by_key(|(_, message)| message.is_empty())
    else {
        return JobState::Waiting("Pending".to_owned());
    };
    let words = plain(format!("{reason}: {message}").trim_end_matches([':', ' ']));
    let is_a_pull = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"]
        .contains(&reason.as_str());
    if is_a_pull && !PASSING.iter().any(|words| message.contains(words)) {
        return JobState::Ended(Ending::NoImage(words));
    }
    JobState::Waiting(words)
}
