//! What is wrong stays on the list, and what was begun goes on, across restarts.

use serde_json::{Value, json};

use crate::gate::{Cli, shop};
use crate::landing_checkout::script;
use crate::mail::{fleet_of, needs};
use crate::rig::{Rig, until};
use crate::sleep::wait_lifecycle;

fn ids(rig: &Rig) -> Vec<Value> {
    needs(rig).iter().map(|need| need["id"].clone()).collect()
}

#[test]
fn alerts_and_dismissals_outlast_a_crash_and_a_shutdown() {
    let rig = shop();
    rig.ok(&["start"]);
    ["api", "db", "web"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    assert!(Cli::of(&rig, "api").write("src/db/pool.rs", "").contains("deny"));
    rig.type_line("db", "exit 3");
    rig.type_line("web", "exit 4");
    rig.call("report_issue", json!({"title": "On fire", "detail": "Hot", "severity": "high"}));
    ["was denied", "exit 3"].iter().for_each(|title| drop(rig.wait_need(title)));
    for title in ["exit 4", "On fire"] {
        rig.ok(&["dismiss", rig.wait_need(title)["id"].as_str().unwrap()]);
    }
    let before = ids(&rig);
    assert_eq!(before.len(), 2);

    rig.kill_server_process();
    until("the issues", || rig.ok(&["issue", "list"]).contains("On fire").then_some(()));
    assert_eq!(ids(&rig), before);
    rig.ok(&["kill-server"]);
    rig.ok(&["start", "--bare"]);
    assert_eq!(ids(&rig), [vec![json!("resume")], before].concat());
}

#[test]
fn a_wake_that_waits_for_a_place_outlasts_a_crash() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    rig.spawn_shell("db");
    rig.write(".fleet/fleet.yaml", "limits: {agents: 1}\n");
    let mut waking =
        rig.command(&["agent", "rehydrate", "api"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    until("the wait", || (rig.agent("api")["waiting_for"] == "place").then_some(()));
    waking.kill().and_then(|()| waking.wait()).unwrap();
    rig.ok(&["witness", "All before this is on disk"]);
    rig.kill_server_process();
    rig.ok(&["agent", "dehydrate", "db", "--force"]);
    wait_lifecycle(&rig, "api", "live");
}

#[test]
fn an_agent_starts_though_the_server_restarts_during_its_spawn() {
    let rig = Rig::started();
    let hold = "[ -e ~/held ] && exit\ntouch ~/held; until [ -e ~/go ]; do sleep 0.02; done";
    script(&rig, ".git/hooks/post-checkout", hold);
    let args = ["agent", "spawn", "api", "A part", "--harness", "shell"];
    let mut spawning = rig.command(&args).stdout(std::process::Stdio::null()).spawn().unwrap();
    until("the checkout", || rig.user_home().join("held").exists().then_some(()));
    rig.ok(&["restart"]);
    assert!(spawning.wait().unwrap().success());
    wait_lifecycle(&rig, "api", "live");
}

#[test]
fn a_save_dated_in_the_future_does_not_pass_for_the_next() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.call_as("api", "save_context", json!({"text": "Before the clock was set back"}));
    rig.ok(&["kill-server"]);
    let journal = format!(".fleet/{}", rig.segment());
    let text = rig.read(&journal);
    let mut record: Value =
        serde_json::from_str(text.lines().rfind(|line| line.contains(r#""fact":"agent""#)).unwrap()).unwrap();
    (record["saved"], record["unsaved"]) = (json!("2100-01-01T00:00:00Z"), json!(true));
    rig.write(&journal, &format!("{text}{record}\n"));
    rig.write(".fleet/fleet.yaml", "agents: {default: {sleep_after: 1s}}\n");
    let pid = rig.json(&["start"])["pid"].clone();

    rig.wait_need("did not save its memory");
    assert_eq!(rig.status()["pid"], pid);
}

#[test]
fn a_move_that_is_refused_is_not_witnessed() {
    let rig = Rig::started();
    rig.refused(&["agent", "spawn", "api", "A part", "--harness", "claude"]);
    rig.spawn_shell("db");
    let log = rig.ok(&["witness"]);
    assert!(log.contains("spawn_agent db") && !log.contains("spawn_agent api"), "{log}");
}
