//! Sessions that join from outside the panes.

use serde_json::{Value, json};

use crate::rig::{Rig, until};

#[track_caller]
fn as_session(rig: &Rig, agent: &str, label: &str, args: &[&str]) -> Value {
    rig.json(&[&["--as", agent, "--session", label], args].concat())
}

fn shares(rig: &Rig, agent: &str) -> Value {
    rig.agent(agent)["sessions"].as_array().unwrap().iter().map(|session| session["shares"].clone()).collect()
}

#[test]
fn a_session_joins_under_a_new_name_and_has_a_place_of_its_own() {
    let rig = Rig::started();
    assert!(rig.refused(&["--as", "docs", "--session", "a", "mail", "inbox"]).contains("no agent"));
    assert!(rig.refused(&["--as", "docs", "--session", "a\nb", "wake", "next"]).contains("label"));
    assert_eq!(as_session(&rig, "docs", "laptop", &["wake", "next"])["step"], "identity");
    assert_eq!(as_session(&rig, "docs", "../desk", &["wake", "next"])["step"], "identity");
    rig.kill_server_process();
    assert_eq!(as_session(&rig, "docs", "laptop", &["wake", "next"])["done"], true);

    let agent = rig.agent("docs");
    assert!(
        agent["lifecycle"] == "live" && agent["pid"].is_null() && rig.status()["panes"] == json!([]),
        "{agent}"
    );
    assert_eq!(shares(&rig, "docs"), json!(["same agent as docs (../desk)", "same agent as docs (laptop)"]));
    rig.call("send_message", json!({"to": "docs", "subject": "Hello", "body": "There"}));
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    as_session(&rig, "docs", "../desk", &["session", "end"]);
    assert_eq!(shares(&rig, "docs"), json!([""]));
}

#[test]
fn sessions_overlap_on_a_project_on_paths_and_with_a_pane() {
    let rig = Rig::new();
    rig.write(".fleet/MAP.md", "shop | README.md\n");
    rig.write(".fleet/ownership.yaml", "owners: {api-: ['src/api/**']}\n");
    rig.ok(&["start", "--bare"]);
    rig.spawn_shell("api");
    as_session(&rig, "one", "a", &["wake", "next", "shop"]);
    as_session(&rig, "two", "b", &["wake", "next", "shop", "--path", "docs/"]);
    as_session(&rig, "three", "c", &["wake", "next", "--path", "docs/faq.md", "--path", "src/api"]);
    as_session(&rig, "four", "d", &["wake", "next", "--path", "docs2"]);
    assert_eq!(shares(&rig, "one"), json!(["same project shop as two (b)"]));
    assert_eq!(
        shares(&rig, "three"),
        json!(["same path docs/faq.md as two (b); same path src/api as api (its pane)"])
    );
    assert_eq!(shares(&rig, "four"), json!([""]));
}

/// `docs-`, an orphan that holds `staging`, has read one message and not another; and the shell agent `api-`.
fn orphaned() -> (Rig, Value) {
    let rig = Rig::started();
    rig.spawn_shell("api");
    as_session(&rig, "docs", "laptop", &["wake", "next"]);
    as_session(&rig, "docs", "laptop", &["claim", "staging", "--ttl", "1h"]);
    let read = rig.call("send_message", json!({"to": "docs", "subject": "Read", "body": "First"}));
    as_session(&rig, "docs", "laptop", &["mail", "inbox"]);
    rig.call("send_message", json!({"to": "docs", "subject": "Unread", "body": "Second"}));
    assert!(rig.refused(&["--as", "api", "session", "pick-up", "docs"]).contains("is at work"));
    rig.write(".fleet/fleet.yaml", "wake: {orphan_after: 1s}\n");
    rig.wait_need("is an orphan, with 1 claim and 2 messages");
    (rig, read["thread"].clone())
}

fn holders(rig: &Rig) -> Value {
    rig.json(&["claims"])["resources"][0]["holders"].clone()
}

#[test]
fn an_agent_picks_up_the_claims_and_mail_of_an_orphan() {
    let (rig, thread) = orphaned();
    assert_eq!(rig.agent("docs")["sessions"][0]["orphan"], true);
    rig.ok(&["claim", "staging"]);
    assert!(rig.refused(&["--as", "api", "session", "pick-up", "docs", "--to", "docs"]).contains("operator"));
    rig.call_as("api", "pick_up", json!({"prefix": "docs"}));
    rig.kill_server_process();
    assert_eq!(holders(&rig), json!(["api-"]));
    let inbox = rig.ok(&["--as", "api", "mail", "inbox"]);
    assert!(inbox.contains("First") && inbox.contains("Second"), "{inbox}");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));

    rig.call_as("api", "reply_to_thread", json!({"thread": thread, "body": "Done"}));
    assert_eq!(rig.call("read_thread", json!({"thread": thread}))["messages"][0]["state"], "answered");
    let back = as_session(&rig, "docs", "laptop", &["mail", "inbox"]).to_string();
    assert!(back.contains("api picked up your work") && !back.contains("Second"), "{back}");
}

#[test]
fn the_operator_hands_an_orphans_work_on_from_the_roster() {
    let (rig, _) = orphaned();
    let client = rig.attach(&["attach"], 160, 40);
    client.wait_for("▲ orphan");
    client.click(client.find("@laptop"));
    client.wait_for("Hand its claims and mail to");
    client.keys("Enter");
    until("the claim to pass", || (holders(&rig) == json!(["api-"])).then_some(()));
    client.wait_gone("@laptop");
}
