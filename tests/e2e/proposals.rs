//! The agents that `proposed-agents.yaml` lists.

use serde_json::{Value, json};

use crate::mail::{fleet_of, inbox, needs};
use crate::rig::{Rig, until};

const FILE: &str = ".fleet/proposed-agents.yaml";
const API: &str = "- {name: api, responsibility: The API, paths: [src/api/], launch_prompt: Begin here}\n";
const WEB: &str = "- {name: web, responsibility: The pages}\n";
const DB: &str = "- {name: db, responsibility: The store}\n";

/// Writes the file, and waits until exactly these are proposed.
#[track_caller]
fn propose(rig: &Rig, text: &str, wanted: &[&str]) {
    rig.write(FILE, text);
    until("the proposals", || {
        let proposed: Vec<Value> = needs(rig).iter().filter_map(|need| need.get("prefix").cloned()).collect();
        (proposed == wanted).then_some(())
    });
}

fn wait_need(rig: &Rig, text: &str) -> Value {
    until(text, || needs(rig).into_iter().find(|need| need.to_string().contains(text)))
}

#[test]
fn one_key_starts_a_proposal_with_its_paths_and_its_latest_first_mail() {
    let rig = fleet_of(&["overview"]);
    propose(&rig, API, &["api-"]);
    rig.write(FILE, &API.replace("Begin here", "Begin there"));
    assert_eq!(wait_need(&rig, "Begin there")["title"], "overview proposes api");
    rig.ok(&["restart"]);
    let client = rig.attach(&[], 160, 40);
    client.wait_for("+ proposed");
    client.keys("C-b g Down y");
    until("api to start", || (rig.agent("api")["lifecycle"] == "live").then_some(()));
    assert_eq!(rig.call("owner_of", json!({"path": "src/api/a.rs"}))["owner"], "api-");
    let mail = inbox(&rig, "api");
    assert_eq!(
        (mail.len(), &mail[0]["body"], &mail[0]["from"]),
        (1, &json!("Begin there"), &json!("overview-"))
    );
}

#[test]
fn one_that_was_decided_never_comes_back_and_one_that_was_withdrawn_may() {
    let rig = fleet_of(&["overview"]);
    propose(&rig, &[API, WEB, DB].concat(), &["api-", "web-", "db-"]);
    rig.ok(&["agent", "approve", "api"]);
    rig.ok(&["agent", "reject", "web"]);
    assert_eq!(inbox(&rig, "overview")[0]["subject"], "The operator turned down web");
    propose(&rig, "", &[]);
    assert_eq!(rig.agent("api")["lifecycle"], "live");
    rig.ok(&["restart"]);
    propose(&rig, &[API, WEB, DB].concat(), &["db-"]);
}

#[test]
fn a_broken_file_is_reported_with_its_line_and_withdraws_nothing() {
    let rig = fleet_of(&["overview"]);
    propose(&rig, API, &["api-"]);
    for (broken, said) in [
        ("- {name: web, responsibility: x, pahts: []}", "did you mean paths?"),
        ("- {name: web, responsibility: x, harness: touch ran}", "no harness named"),
        ("- {name: web, responsibility: x, model: --yolo}", "cannot name a model"),
        ("- {name: web, responsibility: x, args: [--yolo]}", "`args` is not known"),
    ] {
        rig.write(FILE, &format!("{DB}{broken}"));
        assert!(wait_need(&rig, said)["title"].as_str().unwrap().starts_with("proposed-agents.yaml line 2"));
        assert_eq!(rig.agent("api")["lifecycle"], "unspawned");
    }
    propose(&rig, DB, &["db-"]);
    assert_eq!(needs(&rig).len(), 1);
}

#[test]
fn a_harness_that_a_proposal_names_still_waits_for_trust() {
    let rig = fleet_of(&["overview"]);
    rig.write(".fleet/fleet.yaml", "harnesses: {own: {command: [sh, -c, 'echo it-ran; cat']}}");
    propose(&rig, "- {name: api, responsibility: x, harness: own}", &["api-"]);
    assert_eq!(rig.json(&["agent", "approve", "api"])["waiting_for"], "trust");
    assert_eq!(rig.agent("api")["pid"], Value::Null);
    rig.ok(&["trust"]);
    until("api to start", || rig.agent("api")["pid"].as_u64());
    rig.wait_pane("api", "it-ran");
}

#[test]
fn an_architect_at_work_is_told_that_its_file_is_broken() {
    let rig = Rig::started();
    rig.spawn_scripted("overview");
    rig.type_line("overview", "@hold go-on");
    rig.wait_state("overview", "working");
    rig.write(FILE, "- name: api");
    wait_need(&rig, "responsibility");
    rig.write("go-on", "");
    rig.wait_pane("overview", "proposed-agents.yaml line 1");
}

#[test]
fn a_proposal_takes_its_paths_from_a_name_that_the_first_map_made_up() {
    let rig = Rig::new();
    rig.write("app/a.rs", "");
    rig.ok(&["init"]);
    rig.ok(&["start", "--bare"]);
    rig.write(FILE, "- {name: web, responsibility: x, harness: Shell, paths: [app/**]}");
    rig.ok(&["agent", "approve", "web"]);
    assert_eq!(rig.call("owner_of", json!({"path": "app/a.rs"}))["owner"], "web-");
}
