//! The pause, the stop, outages, and what is said on leaving.

use serde_json::{Value, json};

use crate::landing::{Worker, shop_with};
use crate::rig::{Rig, until};

fn mail(rig: &Rig, to: &str, body: &str) -> Value {
    rig.call("send_message", json!({"to": to, "subject": "Work", "body": body}))
}

fn state(rig: &Rig, sent: &Value) -> Value {
    rig.call("read_thread", json!({"thread": sent["thread"]}))["messages"][0]["state"].clone()
}

#[test]
fn a_pause_holds_mail_wakes_and_spawns_through_a_crash() {
    let rig = Rig::started();
    let go = rig.root().join("go");
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    rig.ok(&["agent", "dehydrate", "db", "--force"]);
    rig.type_line("api", &format!("@hold {}", go.display()));
    rig.wait_pane("api", "holding for");
    rig.ok(&["pause"]);
    let sent = [mail(&rig, "api", "One"), mail(&rig, "db", "Two")];
    assert_eq!(sent[0]["held"]["kind"], "paused");
    let spawn = json!({"prefix": "web", "responsibility": "The pages", "harness": "shell"});
    assert_eq!(rig.call("spawn_agent", spawn)["waiting_for"], "hold");
    rig.write(go, "");
    rig.wait_state("api", "idle");

    rig.kill_server_process();
    assert_eq!(rig.status()["paused"], true);
    assert_eq!(rig.agent("web")["waiting_for"], "hold");
    assert_eq!(rig.agent("db")["lifecycle"], "dehydrated");
    assert!(sent.iter().all(|sent| state(&rig, sent) == "queued"));

    rig.ok(&["unpause"]);
    until("the answers", || sent.iter().all(|sent| state(&rig, sent) == "answered").then_some(()));
    until("the spawn", || (rig.agent("web")["lifecycle"] == "live").then_some(()));
}

#[test]
fn the_keys_stop_turns_but_leave_a_dialog_and_detaching_tells_of_it() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    rig.type_line("api", "@hold never");
    rig.type_line("db", "@ask make one");
    rig.wait_pane("api", "holding for never");
    rig.wait_state("db", "blocked");
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("needs you");
    client.keys("C-b X");
    client.wait_for("PAUSED");
    rig.wait_pane("api", "Interrupted");
    assert_eq!(rig.json(&["stop"])["left"][0]["name"], "db-");
    assert_eq!(rig.agent("db")["activity"], "blocked");

    client.keys("C-b P");
    client.wait_gone("PAUSED");
    client.keys("C-b P");
    client.wait_for("PAUSED");
    client.keys("C-b d");
    client.wait_for("- the fleet is paused");
    client.wait_for("asks permission");
}

#[test]
fn a_limit_is_told_once_and_holds_mail_until_its_reset() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    rig.type_line("api", "@fail usage limit; try again in 3 hours");
    let need = rig.wait_need("usage limit until");
    let agent = rig.agent("api");
    assert_eq!((&agent["activity"], &agent["detail"]), (&json!("idle"), &json!("limit")));
    let sent = mail(&rig, "db", "One");
    assert_eq!(sent["held"]["kind"], "limit");

    rig.kill_server_process();
    assert_eq!(rig.json(&["needs"])["needs"], json!([need]));
    assert_eq!(state(&rig, &sent), "queued");
}

#[test]
fn after_a_limit_agents_carry_on_one_at_a_time() {
    let rig = Rig::started();
    for name in ["api", "db"] {
        rig.spawn_scripted(name);
        rig.type_line(name, "@fail usage limit; try again in 3 hours");
        until("the limit", || (rig.agent(name)["detail"] == "limit").then_some(()));
    }
    rig.ok(&["unpause"]);
    let returns: [jiff::Timestamp; 2] = until("both to carry on", || {
        let events = rig.json(&["timeline"])["events"].as_array()?.clone();
        let back = events.iter().filter(|event| event["text"].to_string().contains("carries on"));
        back.map(|event| event["at"].as_str().unwrap().parse().unwrap()).collect::<Vec<_>>().try_into().ok()
    });
    assert!(returns[0].duration_since(returns[1]).abs().as_secs() >= 2, "{returns:?}");
}

#[test]
fn the_third_refused_hand_in_goes_to_the_operator() {
    let rig = shop_with(json!({"merge": {"test": "test ! -e src/api/new.rs"}}));
    let api = Worker::spawn(&rig, "api");
    for attempt in 1..=3 {
        assert_eq!(rig.json(&["needs"])["needs"], json!([]));
        api.commit("src/api/new.rs", &attempt.to_string());
        let outcome = api.land();
        assert_eq!(outcome["outcome"], "refused");
        assert_eq!(outcome["reason"].as_str().unwrap().contains("the operator has it"), attempt == 3);
    }
    rig.wait_need("api could not be merged 3 times");
}
