//! Taking turns at shared resources.

use serde_json::{Value, json};

use crate::mcp::Session;
use crate::rig::{Rig, until};

fn fleet_of(shells: &[&str], resources: &str) -> Rig {
    let rig = Rig::new();
    rig.write(".fleet/fleet.yaml", &format!("resources: {resources}\n"));
    rig.ok(&["start", "--bare"]);
    shells.iter().for_each(|name| drop(rig.spawn_shell(name)));
    rig
}

/// The position that a claim is given: 0 if it is granted.
#[track_caller]
fn claim(rig: &Rig, agent: &str, resource: &str) -> u64 {
    let result = rig.json(&["--as", agent, "claim", resource]);
    assert_eq!(result["granted"], result["position"] == 0);
    result["position"].as_u64().unwrap()
}

/// A resource's holders, and its queue.
fn line(rig: &Rig, resource: &str) -> Value {
    let status = rig.json(&["claims"]);
    let found = status["resources"].as_array().unwrap().iter().find(|one| one["resource"] == resource);
    found.map_or(Value::Null, |one| json!([one["holders"], one["queue"]]))
}

#[track_caller]
fn wait_line(rig: &Rig, resource: &str, wanted: Value) {
    until(&format!("{resource} to be {wanted}"), || (line(rig, resource) == wanted).then_some(()));
}

#[test]
fn the_queue_is_served_in_order_and_outlasts_the_server() {
    let rig = fleet_of(&["a", "b", "c", "d"], "{gpu: {capacity: 2}}");
    assert_eq!(["a", "b", "d", "c", "d"].map(|agent| claim(&rig, agent, "GPU")), [0, 0, 1, 2, 1]);
    rig.kill_server_process();
    assert_eq!(line(&rig, "gpu"), json!([["a-", "b-"], ["d-", "c-"]]));
    rig.ok(&["--as", "a", "release", "gpu"]);
    assert_eq!(line(&rig, "gpu"), json!([["b-", "d-"], ["c-"]]));
    assert!(rig.ok(&["--as", "d", "mail", "inbox"]).contains("You now hold gpu"));
    assert_eq!(rig.json(&["--as", "c", "heartbeat", "gpu"])["position"], 1);
    assert!(rig.refused(&["--as", "a", "heartbeat", "gpu"]).contains("a has no claim on gpu"));
}

#[test]
fn a_dead_holders_claim_passes_on_and_wakes_the_next() {
    let rig = fleet_of(&[], "{}");
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    assert_eq!(["api", "db"].map(|agent| claim(&rig, agent, "staging")), [0, 1]);
    rig.type_line("api", "@exit 1");
    rig.wait_pane("db", "You now hold staging");
    assert_eq!(line(&rig, "staging"), json!([["db-"], []]));
}

#[test]
fn a_busy_holder_keeps_its_lease_through_a_restart_and_an_idle_one_loses_it_unwoken() {
    let rig = fleet_of(&["db"], "{}");
    rig.spawn_scripted("api");
    let go = rig.root().join("go");
    rig.type_line("api", &format!("@hold {}", go.display()));
    rig.wait_state("api", "working");
    rig.ok(&["--as", "api", "claim", "staging", "--ttl", "0.3"]);
    claim(&rig, "db", "staging");
    rig.ok(&["restart"]);
    // A longer lease, taken later by an agent that is not working, is the clock.
    rig.ok(&["--as", "db", "claim", "clock", "--ttl", "0.6"]);
    wait_line(&rig, "clock", Value::Null);
    assert_eq!(line(&rig, "staging"), json!([["api-"], ["db-"]]));

    rig.write(go, "");
    wait_line(&rig, "staging", json!([["db-"], []]));
    let notice = rig.json(&["--as", "api", "mail", "inbox"])["messages"][0].clone();
    assert_eq!([&notice["subject"], &notice["priority"]], ["Your lease on staging lapsed", "low"]);
    assert!(!rig.history("api").contains("You have mail"));
}

#[test]
fn zones_conflict_over_mcp_however_their_paths_are_written() {
    let rig = fleet_of(&["api", "db"], "{}");
    let (mut api, mut db) = (Session::of(&rig, "api"), Session::of(&rig, "db"));
    let take = |session: &mut Session, zone: &str| {
        let result = session.tool("claim", json!({"resource": zone, "ttl": 600}));
        serde_json::from_str::<Value>(result["content"][0]["text"].as_str().unwrap()).unwrap()
    };
    let worktree = rig.agent("api")["worktree"].as_str().unwrap().to_owned();
    assert_eq!(take(&mut api, &format!("zone:{worktree}/src/api/"))["resource"], "zone:src/api");
    assert_eq!(take(&mut db, "zone:src/api2")["granted"], true);
    let waiting = take(&mut db, "zone:./src/db/../api/paging.rs");
    assert_eq!((&waiting["granted"], &waiting["behind"][0]["by"]), (&json!(false), &json!("api-")));
    assert_eq!(db.tool("release", json!({"resource": "zone:src/api", "holder": "api"}))["isError"], true);
    assert_eq!(db.tool("claim", json!({"resource": "zone:../x"}))["isError"], true);
    api.tool("release", json!({"resource": "zone:src/api/**"}));
    assert_eq!(line(&rig, "zone:src/api/paging.rs"), json!([["db-"], []]));
}

#[test]
fn a_long_wait_needs_the_operator_who_can_end_the_claim_in_its_way() {
    let rig = fleet_of(&["api", "db"], "{default: {long_wait: 0.2}}");
    assert_eq!(["api", "db"].map(|agent| claim(&rig, agent, "staging")), [0, 1]);
    until("the need", || rig.ok(&["needs"]).contains("fleet release staging --holder api").then_some(()));
    assert!(rig.refused(&["release", "staging"]).contains("--holder"));
    rig.ok(&["release", "staging", "--holder", "api"]);
    assert_eq!(line(&rig, "staging"), json!([["db-"], []]));
    assert!(!rig.ok(&["needs"]).contains("has waited long"));
    assert!(rig.ok(&["--as", "api", "mail", "inbox"]).contains("The operator ended your claim"));
}

#[test]
fn terms_change_when_the_file_is_saved_and_bad_ones_are_refused() {
    let rig = fleet_of(&["api", "db"], "{}");
    assert_eq!(["api", "db"].map(|agent| claim(&rig, agent, "staging")), [0, 1]);
    rig.write(".fleet/fleet.yaml", "resources:\n  staging: {capacity: 2}\n");
    wait_line(&rig, "staging", json!([["api-", "db-"], []]));
    for wrong in ["capacity: 0", "ttl: 0", "capacty: 2"] {
        rig.write(".fleet/fleet.yaml", &format!("resources:\n  staging: {{{wrong}}}\n"));
        let doctor = rig.run(&["doctor"]);
        assert!(doctor.code == 1 && doctor.stdout.contains("fleet.yaml line 2"), "{doctor:?}");
    }
    assert!(rig.refused(&["claim", "gpu", "--ttl", "0"]).contains("above zero"));
}

#[test]
fn the_panel_stays_away_until_used_then_claims_and_releases_by_keyboard() {
    let rig = fleet_of(&["api"], "{}");
    let client = rig.attach(&["attach"], 200, 50);
    client.wait_for("Timeline");
    assert!(!client.text().contains("Claims"));
    client.keys("C-b : Claims Space panel Enter");
    client.wait_for("Nothing is claimed");
    rig.ok(&["--as", "api", "claim", "staging", "--purpose", "load test"]);
    client.wait_for("load test");
    client.keys("a staging C-s");
    client.wait_for("You are number 1 in the queue");
    client.wait_for("you  waiting, number 1");
    client.keys("g x");
    client.wait_for("End api's claim?");
    client.keys("y");
    client.wait_for("you  holding");
    client.keys("x");
    wait_line(&rig, "staging", Value::Null);
}

#[test]
fn the_demos_scene_passes_staging_on_and_ends_in_an_issue() {
    let rig = Rig::new();
    let client = rig.attach(&["demo"], 200, 50);
    client.wait_for("Read the code and write the spec");
    let project = rig.json(&["ls"])["fleets"][0]["project"].as_str().unwrap().to_owned();
    let demo = |args: &[&str]| rig.ok(&[&["-C", &project], args].concat());
    let prompt = |text: &str| {
        demo(&["wait", "overview", "--until", "idle"]);
        demo(&["send-keys", "--literal", "overview", "--", text, "\r"]);
    };
    demo(&["call", "spawn_agent", r#"{"prefix": "db", "responsibility": "The schema"}"#]);
    prompt("Show me claims and issues");
    until("the offer", || demo(&["capture", "overview"]).contains("Release staging").then_some(()));
    assert!(demo(&["claims"]).contains("waits behind overview"));
    prompt("Release staging");
    until("the issue", || demo(&["needs"]).contains("negative amount").then_some(()));
    until("the release", || demo(&["claims"]).contains("Nothing is claimed").then_some(()));
}
