//! A real API server, scheduler and Job controller. `tests/cluster/kubelet.py` stands in for the nodes.

use serde_json::json;

use super::{Cluster, WORK};
use crate::rig::{Rig, isolated};

const ALL: &str = "kubectl -nagents get jobs -oname";

/// With the Job that fleet ships.
fn cluster() -> Cluster {
    let mut rig = Rig::new();
    rig.set_env("MODEL_KEY", "stays-at-home");
    rig.start_kubernetes(&["MODEL_KEY=of-the-cluster".to_owned()]);
    let node = json!({"engine": "kubernetes", "max_runs": 5, "namespace": "agents", "template": "job.yaml"});
    let far = Cluster::new(rig, &format!("echo key=$MODEL_KEY; {WORK}"), json!({"nodes": {"far": node}}));
    assert!(far.refused(&["node", "check", "far"]).contains("fleet node install far"));
    assert!(far.ok(&["node", "install", "far"]).contains("Containerfile"));
    assert!(far.refused(&["node", "check", "far"]).contains("not approved"));
    far.ok(&["trust"]);
    far
}

fn edit_job(far: &Cluster, from: &str, to: &str) {
    far.write(".fleet/job.yaml", &far.read(".fleet/job.yaml").replace(from, to));
    far.ok(&["trust"]);
}

fn pod(far: &Cluster, job: &str, field: &str) -> String {
    far.sh(&format!("kubectl -nagents get pods -ljob-name={job} -ojsonpath={{.items[0].{field}}}"))
}

#[test]
#[ignore = "needs Kubernetes"]
fn runs_are_jobs_that_outlive_the_server_and_are_deleted() {
    isolated(|| {
        let far = cluster();
        assert!(far.ok(&["node", "check", "far"]).contains("ran the test job"));
        far.wait_silence("kubectl -nagents get pods -oname");
        for id in ["a", "b"] {
            far.launch(id);
            far.wait_at_work(id, 1);
        }
        far.launch("c");
        assert_eq!(far.wait("c", "Too many pods")["state"], "queued");
        far.kill_server_process();
        far.wait_pane("task-a", "key=of-the-cluster");
        for id in ["a", "b", "c"] {
            far.open(id);
            far.wait_merged(id);
            assert_eq!(far.starts(id), 1);
        }
        far.wait_silence(ALL);

        edit_job(&far, "fleet-runner", "missing");
        far.launch("d");
        far.wait("d", "cannot pull its image: ErrImagePull");
        far.wait_silence(ALL);
        edit_job(&far, "memory: 4Gi", "memory: lots");
        far.ok(&["task", "retry", "d"]);
        far.wait("d", "far refused its job");
    });
}

#[test]
#[ignore = "needs Kubernetes"]
fn each_ending_is_told_apart() {
    isolated(|| {
        let far = cluster();
        far.launch("a");
        let retry = |nth| {
            far.ok(&["task", "retry", "a"]);
            far.wait_at_work("a", nth)
        };
        far.sh(&format!("kubectl -nagents delete job {}", far.wait_at_work("a", 1)));
        far.wait("a", "was cancelled from outside fleet");
        let job = retry(2);
        far.sh(&format!(
            "kubectl -nagents patch job {job} -p '{}'",
            json!({"spec": {"activeDeadlineSeconds": 1}})
        ));
        far.wait("a", "reached its time limit");
        let job = retry(3);
        far.sh(&format!("kill -9 $(pgrep -f '^fleet node-run --job.* {}')", job.rsplit('-').next().unwrap()));
        far.wait("a", "ran out of memory");

        let name = pod(&far, &retry(4), "metadata.name");
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
        // A finalizer keeps the pod, as a slow shutdown would, so that its cause is seen and not only its Job's.
        far.sh(&format!(
            "kubectl -nagents patch pod {name} -p '{}'",
            json!({"metadata": {"finalizers": ["example.com/keep"]}})
        ));
        far.sh(&format!(
            "echo '{eviction}' | kubectl create --raw /api/v1/namespaces/agents/pods/{name}/eviction -f -"
        ));
        far.wait("a", "was preempted, so it is tried again");
        let node = pod(&far, &far.wait_at_work("a", 5), "spec.nodeName");
        far.sh(&format!("kubectl taint node {node} dead=yes:NoExecute"));
        far.wait("a", "was on a node that failed, so it is tried again");
        far.wait_at_work("a", 6);
        far.open("a");
        far.wait_merged("a");
        far.wait_silence(ALL);
    });
}
