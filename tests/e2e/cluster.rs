//! Many tasks over several nodes, each behind a real sshd.

use serde_json::{Value, json};

use crate::rig::{Machine, Rig, until};

const NODES: [(&str, usize); 3] = [("ash", 1), ("elm", 2), ("oak", 3)];

/// A run notes its start and its end on its node, and in between waits to be let go.
const RUNNER: &str = "echo + $FLEET_TASK >>~/runs; until [ -e ~/go ]; do sleep 0.05; done; \
    echo $FLEET_TASK >made; git add made; git commit -qm Make; \
    echo - $FLEET_TASK >>~/runs; fleet task done $FLEET_TASK \"$(git rev-parse HEAD)\"";

fn runs(machine: &Machine) -> String {
    machine.rig.read("../home/runs")
}

fn count(rig: &Rig, state: &str) -> usize {
    let listed = rig.call("list_tasks", json!({}));
    listed["tasks"].as_array().unwrap().iter().filter(|task| task["state"] == state).count()
}

fn wait_count(rig: &Rig, state: &str, wanted: usize) {
    until(&format!("{wanted} tasks to be {state}"), || (count(rig, state) == wanted).then_some(()));
}

#[test]
#[ignore = "needs sshd"]
fn twelve_tasks_run_once_each_over_three_nodes_through_a_cut_link_and_a_killed_server() {
    let rig = Rig::new();
    let mut machines = NODES.map(|(name, _)| rig.machine(name));
    let nodes = NODES.map(|(name, most)| (name.to_owned(), json!({"ssh": name, "max_runs": most})));
    let config = json!({"runner": RUNNER, "nodes": Value::from_iter(nodes)});
    rig.write(".fleet/fleet.yaml", &config.to_string());
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    let ids: Vec<_> = (10..22).map(|number| format!("job{number}")).collect();
    for id in &ids {
        // The last one has an item that only a person can judge.
        let more = if id == "job21" { "- It reads well\n" } else { "" };
        rig.ok(&[
            "task",
            "add",
            id,
            &format!("Make it.\n\nAcceptance:\n- commit\n- run grep {id} made\n{more}"),
        ]);
        rig.ok(&["task", "launch", id]);
    }
    for (machine, (name, most)) in machines.iter().zip(NODES) {
        until(&format!("{name} to be full"), || (runs(machine).lines().count() == most).then_some(()));
    }
    assert_eq!(count(&rig, "queued"), 6);

    machines[1].unplug();
    wait_count(&rig, "unknown", 2);
    let listed = rig.ok(&["node", "list"]);
    assert!(
        listed.contains("elm  down     2 of 2 runs") && listed.contains("oak  running  3 of 3"),
        "{listed}"
    );
    machines[1].rig.write("../home/go", "");
    machines[0].rig.write("../home/go", "");
    until("a first verdict", || (count(&rig, "ok") > 0).then_some(()));
    rig.kill_server_process();
    machines[2].rig.write("../home/go", "");
    until("more verdicts", || (count(&rig, "ok") > 4).then_some(()));
    assert_eq!(count(&rig, "unknown"), 2);
    machines[1].plug();
    wait_count(&rig, "ok", 11);
    wait_count(&rig, "judge", 1);

    let mut started = Vec::new();
    for (machine, (name, most)) in machines.iter().zip(NODES) {
        let (mut now, mut peak) = (0, 0);
        for line in runs(machine).lines() {
            now = if line.starts_with('+') { now + 1 } else { now - 1 };
            peak = peak.max(now);
            started.extend(line.strip_prefix("+ ").map(str::to_owned));
        }
        assert_eq!(peak, most, "runs at once on {name}");
    }
    started.sort();
    assert_eq!(started, ids);
    for id in &ids {
        assert_eq!(&rig.git(&["show", &format!("fleet/task-{id}:made")]), id);
    }
}
