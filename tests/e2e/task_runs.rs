//! Headless runs on this machine.

use serde_json::json;

use crate::rig::{Rig, until};
use crate::tasks::{spec, task, wait_task};

/// Notes its start, and goes on once the test has opened `gate`.
const HELD: &str =
    r#"echo {label} >> "$HOME/starts"; echo held; until [ -e "$HOME/gate" ]; do sleep 0.05; done"#;

pub fn with_runner(runner: &str) -> Rig {
    let rig = Rig::started();
    rig.write(
        ".fleet/fleet.yaml",
        &json!({"runner": runner, "nodes": {"local": {"max_runs": 2}}}).to_string(),
    );
    rig.ok(&["trust"]);
    rig
}

pub fn launch(rig: &Rig, id: &str, checks: &[&str]) -> String {
    rig.ok(&["task", "add", id, &spec(checks)]);
    rig.call("launch_task", json!({"id": id}))["state"].as_str().unwrap().to_owned()
}

fn starts(rig: &Rig) -> Vec<String> {
    let mut starts: Vec<_> = rig.read(rig.user_home().join("starts")).lines().map(str::to_owned).collect();
    starts.sort();
    starts
}

#[test]
fn a_run_waits_for_trust_and_its_last_output_is_its_hand_in() {
    let mut rig = Rig::new();
    rig.set_env("FLEET_STATE_DIR", rig.root().join("it's a $(state) folder"));
    rig.ok(&["start", "--bare"]);
    let runner = r#"cp "{tz}" copy.md && grep -q 'task p99' {prompt} && git add . && git commit -qm {label} && git rev-parse HEAD"#;
    rig.write(".fleet/fleet.yaml", &json!({"runner": runner}).to_string());
    assert_eq!(launch(&rig, "p99", &["commit", "file copy.md contains \"latency\""]), "waiting");
    rig.wait_need("approve runner");
    rig.ok(&["trust"]);

    let done = wait_task(&rig, "p99", "ok");
    assert_eq!(done["hand_in"]["note"], rig.git(&["rev-parse", "fleet/task-p99"]));
    assert_eq!([&done["node"], &done["entries"][2]["surface"]], ["local", "headless"]);
    assert_eq!(rig.status()["panes"], json!([]));
    assert!(!rig.project().join("copy.md").exists());
}

#[test]
fn runs_keep_to_their_slots_and_order_and_start_once_across_kills() {
    let rig = with_runner(&format!("{HELD}; fleet task done {{label}} Finished"));
    rig.ok(&["task", "add", "e", &spec(&["letter >= 8"]), "--after", "d"]);
    assert_eq!(rig.json(&["task", "launch", "e"])["state"], "waiting");
    let states = ["a", "b", "c", "d"].map(|id| launch(&rig, id, &["letter >= 8"]));
    assert_eq!(states, ["running", "running", "queued", "queued"]);
    rig.kill_server_process();
    for pane in ["task-a", "task-b"] {
        until("the run's pane", || (task(&rig, &pane[5..])["pane"] == pane).then_some(()));
    }
    until("both to start", || {
        (rig.user_home().join("starts").exists() && starts(&rig).len() == 2).then_some(())
    });
    rig.kill_server_process();
    assert!(rig.refused(&["task", "launch", "a"]).contains("already running"));
    assert_eq!(starts(&rig), ["a", "b"]);

    rig.write(rig.user_home().join("gate"), "");
    rig.kill_server_process();
    for id in ["a", "b", "c", "d", "e"] {
        wait_task(&rig, id, "ok");
    }
    assert_eq!(starts(&rig), ["a", "b", "c", "d", "e"]);
}

#[test]
fn a_run_that_fails_its_checks_is_run_again_in_its_worktree_until_the_third_time() {
    let rig = with_runner(
        r#"echo {label} >> "$HOME/starts"; grep -q 'not accepted' {prompt} && mv draft report.md && git add . && git commit -qm Report; touch draft; echo Done"#,
    );
    launch(&rig, "mended", &["file report.md"]);
    launch(&rig, "never", &["file other.md"]);
    wait_task(&rig, "mended", "ok");
    rig.wait_need("Task never failed");
    assert_eq!(starts(&rig), ["mended", "mended", "never", "never", "never"]);
}

#[test]
fn a_run_acts_under_its_own_name_and_hears_its_verdict() {
    let rig = with_runner(
        r#"{ fleet task accept {label}; fleet task done other Mine; fleet trust; fleet task done {label} First
        touch report.md; echo "$FLEET_AGENT" > "$HOME/identity"; } > "$HOME/heard" 2>&1; fleet task done {label} Second -m Report"#,
    );
    rig.ok(&["task", "add", "other", &spec(&["commit"])]);
    launch(&rig, "p99", &["file report.md"]);
    assert_eq!(wait_task(&rig, "p99", "ok")["hand_in"]["by"], "task-p99-");
    let heard = rig.read(rig.user_home().join("heard"));
    for words in ["may not accept", "not task-p99's", "is the operator's", "✗ file report.md"] {
        assert!(heard.contains(words), "{heard}");
    }
    until("the run to end", || task(&rig, "p99")["pane"].is_null().then_some(()));
    let identity = rig.read(rig.user_home().join("identity"));
    let late = rig.command(&["task", "list"]).env("FLEET_AGENT", identity.trim()).output().unwrap();
    assert!(String::from_utf8_lossy(&late.stderr).contains("outdated"));
}

#[test]
fn a_crash_a_cancel_and_a_power_cut_run_nothing_again_and_keep_the_commits() {
    let rig = with_runner(&format!(
        "git commit -q --allow-empty -m {{label}}; [ {{label}} = crash ] && echo 'No key' && exit 3; {HELD}"
    ));
    launch(&rig, "crash", &["commit"]);
    assert!(rig.wait_need("Task crash failed")["detail"].as_str().unwrap().contains("(exit 3): No key"));
    assert!(rig.refused(&["pane", "rerun", "task-crash"]).contains("task retry"));
    for id in ["ended", "cut"] {
        launch(&rig, id, &["commit"]);
        rig.wait_pane(&format!("task-{id}"), "held");
    }
    rig.ok(&["task", "cancel", "ended"]);
    rig.kill_everything();
    rig.ok(&["start", "--bare"]);
    rig.wait_need("Task cut failed");
    assert_eq!(starts(&rig), ["cut", "ended"]);

    rig.ok(&["task", "retry", "ended"]);
    rig.wait_pane("task-ended", "held");
    assert_eq!(rig.git(&["log", "--format=%s", "main..fleet/task-ended"]), "ended\nended");
    assert_eq!(rig.git(&["log", "--format=%s", "main..fleet/task-cut"]), "cut");
}

#[test]
fn a_change_reaches_every_task_of_a_queue_and_of_a_chain() {
    let rig = with_runner(HELD);
    let reason = |id| task(&rig, id)["reason"].as_str().unwrap_or_default().to_owned();
    for id in ["a", "b", "c", "d", "e"] {
        launch(&rig, id, &["run true"]);
    }
    rig.ok(&["task", "add", "last", &spec(&["run true"]), "--after", "e,later"]);
    rig.ok(&["task", "launch", "last"]);
    rig.ok(&["pause"]);
    assert!(["c", "d", "e"].iter().all(|id| reason(id).contains("paused")));
    rig.kill_server_process();
    rig.ok(&["unpause"]);
    assert_eq!(reason("e"), "local is full");
    rig.ok(&["task", "add", "later", &spec(&["run true"])]);
    assert_eq!(reason("last"), "comes after e, later");
    rig.ok(&["task", "cancel", "later"]);
    rig.wait_need("Task last cannot start");
    rig.ok(&["task", "retry", "later"]);
    rig.ok(&["task", "launch", "later"]);
    rig.write(rig.user_home().join("gate"), "");
    wait_task(&rig, "last", "ok");
    assert_eq!(starts(&rig), ["a", "b", "c", "d", "e", "last", "later"]);
}
