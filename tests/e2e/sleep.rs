//! Saving context, sleeping and waking.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::mail::{fleet_of, inbox, needs, posts, send};
use crate::rig::{Rig, process, until};

/// Has every scripted agent of the rig save when it is asked to.
fn obedient(names: &[&str]) -> Rig {
    let rig = Rig::started();
    let rule = |name| json!({"agent": name, "when": "Save your context", "steps": [{"call": {"verb": "save_context", "args": {"text": "Pages hold 20"}}}]});
    rig.write(rig.state().join("scenes/save.yaml"), &Value::from_iter(names.iter().map(rule)).to_string());
    names.iter().for_each(|name| drop(rig.spawn_scripted(name)));
    rig
}

pub fn wait_lifecycle(rig: &Rig, name: &str, lifecycle: &str) -> Value {
    until(&format!("{name} to be {lifecycle}"), || {
        Some(rig.agent(name)).filter(|agent| agent["lifecycle"] == lifecycle)
    })
}

/// Gives the agent a turn, and waits for its end.
pub fn exchange(rig: &Rig, name: &str) {
    let thread = send(rig, "operator", name, "Hello");
    until("the reply", || (posts(rig, &thread).len() > 1).then_some(()));
    rig.wait_state(name, "idle");
}

fn requests_to_save(rig: &Rig) -> usize {
    let threads = rig.json(&["mail", "list"])["threads"].as_array().unwrap().clone();
    threads.iter().filter(|thread| thread["subject"].to_string().contains("Save your context")).count()
}

#[test]
fn the_process_is_freed_only_once_the_context_is_saved_even_across_a_crash() {
    let rig = fleet_of(&["api"]);
    let pid = process::id(&rig.agent("api")["pid"]);
    assert_eq!(rig.json(&["agent", "dehydrate", "api"])["waiting_for"], "save");
    rig.kill_server_process();
    assert!(inbox(&rig, "api")[0]["body"].to_string().contains("## Guardrails"));
    assert!(rig.agent("api")["lifecycle"] == "live" && process::is_alive(pid));

    let saved = rig.call_as("api", "save_context", json!({"text": "## Next\nPaging"}));
    assert_eq!(rig.read(saved["path"].as_str().unwrap()), "## Next\nPaging\n");
    assert_eq!(wait_lifecycle(&rig, "api", "dehydrated")["pid"], Value::Null);
    until("the process to end", || (!process::is_alive(pid)).then_some(()));
    rig.ok(&["restart"]);
    assert_eq!((&rig.agent("api")["lifecycle"], needs(&rig).len()), (&json!("dehydrated"), 0));
}

#[test]
fn one_that_does_not_save_stays_live_until_the_operator_forces_it_and_then_resumes() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    exchange(&rig, "api");
    assert!(rig.refused(&["agent", "dehydrate", "api"]).contains("did not save its memory, and stays live"));
    rig.wait_need("did not save");
    assert!(rig.refused(&["--as", "api", "agent", "dehydrate", "api", "--force"]).contains("operator's"));

    let conversation = rig.json(&["agent", "dehydrate", "api", "--force"])["conversation"].clone();
    assert!(rig.ok(&["agent", "read", "api"]).contains("Hello"));
    rig.ok(&["agent", "rehydrate", "api"]);
    rig.wait_pane("api", &format!("resumed {}", conversation.as_str().unwrap()));
}

#[test]
fn a_sleepers_last_screen_can_be_read_before_it_is_on_disk() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    exchange(&rig, "api");
    rig.write(rig.state().join("agents/api/last-screen.txt/in-the-way"), "");
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    rig.wait_need("last-screen.txt");
    assert!(rig.ok(&["agent", "read", "api"]).contains("Hello"));
}

#[test]
fn an_idle_agent_sleeps_and_mail_wakes_it_fresh_with_no_second_save_for_nothing() {
    let rig = obedient(&["api"]);
    exchange(&rig, "api");
    let first = rig.agent("api")["conversation"].clone();
    rig.write(".fleet/fleet.yaml", "agents: {default: {sleep_after: 0.2}}\n");
    wait_lifecycle(&rig, "api", "dehydrated");
    assert_eq!(rig.read(".fleet/channel/saved-context/api.md"), "Pages hold 20\n");

    rig.ok(&["agent", "rehydrate", "api"]);
    wait_lifecycle(&rig, "api", "dehydrated");
    assert_eq!(requests_to_save(&rig), 1);

    rig.write(".fleet/fleet.yaml", "agents: {default: {sleep_after: never}}\n");
    exchange(&rig, "api");
    assert_ne!(rig.agent("api")["conversation"], first);
}

#[test]
fn broadcasts_thanks_notices_and_low_mail_wake_no_sleeper() {
    let rig = fleet_of(&["api", "db"]);
    let thread = send(&rig, "db", "api", "Index");
    rig.ok(&["--as", "api", "mail", "reply", &thread, "It is there"]);
    rig.ok(&["grant", "api", "src/"]);
    inbox(&rig, "api");
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    send(&rig, "db", "all", "Freeze");
    rig.ok(&["--as", "db", "mail", "reply", &thread, "Thanks", "--close"]);
    rig.ok(&["revoke", "api"]);
    rig.ok(&["mail", "send", "api", "Later", "text", "--priority", "low"]);
    let api = rig.agent("api");
    assert_eq!(
        [&api["lifecycle"], &api["activity"], &api["queued"]],
        [&json!("dehydrated"), &json!("unknown"), &json!(4)]
    );

    send(&rig, "db", "api", "Now");
    wait_lifecycle(&rig, "api", "live");
    assert_eq!(inbox(&rig, "api").len(), 5);
}

#[test]
fn a_draft_or_a_claim_keeps_an_agent_awake() {
    let rig = obedient(&["drafting", "holding", "witness"]);
    rig.ok(&["send-keys", "drafting", "half a thought"]);
    rig.wait_pane("drafting", "half a thought");
    rig.ok(&["--as", "holding", "claim", "staging"]);
    exchange(&rig, "witness");
    rig.write(".fleet/fleet.yaml", "agents: {default: {sleep_after: 0.2}}\n");
    wait_lifecycle(&rig, "witness", "dehydrated");
    assert_eq!([&rig.agent("drafting")["lifecycle"], &rig.agent("holding")["lifecycle"]], ["live", "live"]);

    rig.ok(&["--as", "holding", "release", "staging"]);
    wait_lifecycle(&rig, "holding", "dehydrated");
}

#[test]
fn sleepers_take_no_place_and_a_wake_at_the_limit_takes_the_longest_idle_ones() {
    let rig = obedient(&["first", "second", "third"]);
    rig.write(".fleet/fleet.yaml", "limits: {agents: 2}\n");
    assert_eq!(rig.json(&["agent", "dehydrate", "third"])["lifecycle"], "dehydrated");
    exchange(&rig, "second");
    exchange(&rig, "first");
    exchange(&rig, "third");
    let lifecycles = ["first", "second", "third"].map(|name| rig.agent(name)["lifecycle"].clone());
    assert_eq!(lifecycles, ["live", "dehydrated", "live"]);
    assert!(!rig.read(".fleet/channel/saved-context/second.md").is_empty());
}

#[test]
fn an_agent_can_wake_in_another_harness_and_from_the_keyboard() {
    let rig = obedient(&["api", "db"]);
    let client = rig.attach(&["attach", "api"], 120, 30);
    client.wait_for("Agents");
    client.keys("C-b g Z");
    client.wait_for("asleep");
    client.keys("Z");
    client.wait_for("Wake api?");
    client.keys("y");
    wait_lifecycle(&rig, "api", "live");

    rig.ok(&["agent", "dehydrate", "db"]);
    assert_eq!(rig.json(&["agent", "rehydrate", "db", "--harness", "shell"])["harness"], "shell");
}

#[test]
fn a_secret_is_refused_by_its_line_and_one_in_the_home_holds_up_nothing_else() {
    let rig = fleet_of(&["api"]);
    let leak = "# Notes\n\npassword: hunter22\n";
    let refusal = rig.run_with_input(&["--as", "api", "agent", "save", "-"], leak).stderr;
    assert!(refusal.contains("line 3 holds a password") && !refusal.contains("hunter22"), "{refusal}");

    rig.write(".fleet/private/db", leak);
    rig.write(".fleet/spec.md", "Committed all the same");
    rig.write(".fleet/notes.md", leak);
    rig.wait_need("notes.md line 3");
    assert_eq!(rig.git(&["-C", ".fleet", "status", "--porcelain", "notes.md", "spec.md"]), "?? notes.md");
    assert_eq!(rig.home().join("private/db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    rig.write(".fleet/notes.md", "It is in private/db");
    until("the report to end", || needs(&rig).is_empty().then_some(()));
}

#[test]
fn in_a_crowd_of_sleepers_those_at_work_head_the_roster() {
    let rig = Rig::started();
    for number in 1..=14 {
        let name = format!("idle{number}");
        rig.spawn_shell(&name);
        rig.ok(&["agent", "dehydrate", &name, "--force"]);
    }
    rig.spawn_shell("api");
    send(&rig, "api", "idle13", "Wake up");
    wait_lifecycle(&rig, "idle13", "live");
    let agents = rig.json(&["agent", "list"])["agents"].clone();
    assert_eq!([0, 1, 2].map(|row| &agents[row]["prefix"]), ["idle13-", "api-", "idle1-"]);

    let client = rig.attach(&["attach", "api"], 120, 24);
    client.wait_for("13 asleep");
    client.keys("C-b g / idle14 Enter");
    client.wait_for("Wake idle14?");
}

#[test]
fn the_empty_screen_offers_to_wake_a_sleeper() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    let client = rig.attach(&["attach"], 80, 24);
    client.click(client.find("Wake api"));
    wait_lifecycle(&rig, "api", "live");
}

#[test]
fn a_moved_agent_that_is_woken_in_a_named_cli_has_the_model_of_fleet_yaml_again() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.write(".fleet/fleet.yaml", "agents: {default: {model: big}}");
    until("the model", || (rig.agent("api")["model"] == "big").then_some(()));
    assert_eq!(rig.json(&["agent", "move", "api", "--to", "shell"])["agents"][0]["model"], Value::Null);
    for cli in ["scripted", "shell"] {
        // It is refused while the agent is starting.
        until("its sleep", || (rig.run(&["agent", "dehydrate", "api", "--force"]).code == 0).then_some(()));
        assert_eq!(rig.json(&["agent", "rehydrate", "api", "--harness", cli])["model"], "big", "{cli}");
    }
}
