//! The summary of what happened while the operator was away.

use serde_json::json;

use crate::rig::{Client, Rig};

const TITLE: &str = "While you were away";

/// Attaches, and waits for the first frame.
fn attach(rig: &Rig, args: &[&str]) -> Client {
    let client = rig.attach(args, 80, 24);
    client.wait_for("shop");
    client
}

fn detach(rig: &Rig, client: &Client) {
    rig.ok(&["detach"]);
    client.wait_exit();
}

#[test]
fn coming_back_shows_what_happened_even_after_a_restart() {
    let rig = Rig::new();
    rig.write_user_config("away: 0\n");
    rig.ok(&["start", "--bare"]);
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    detach(&rig, &attach(&rig, &["attach"]));

    let body = "@write paging.py fixed\n@call ask_operator {\"question\": \"Ship it?\"}\n@say over";
    rig.call("send_message", json!({"to": "api", "subject": "Work", "body": body}));
    rig.wait_pane("api", "● over");
    rig.wait_state("api", "idle");
    rig.type_line("db", "@exit 3");
    rig.wait_state("db", "exited");
    rig.ok(&["restart"]);

    let onlooker = attach(&rig, &["attach", "--read-only"]);
    let client = attach(&rig, &["attach"]);
    for text in [TITLE, "1 file edited", "paging.py", "ended: exit 3", "api: Ship it?"] {
        client.wait_for(text);
    }
    assert!(!onlooker.text().contains(TITLE));
    client.keys("z");
    client.wait_gone(TITLE);

    let summary = rig.json(&["summary"]);
    let api = &summary["agents"]["api-"];
    assert_eq!(
        json!([api["turns"], api["files"], api["mail"], api["news"]]),
        json!([1, ["paging.py"], 1, []])
    );
    assert!(rig.ok(&["summary", "--since", "1h"]).contains("started"));
}

#[test]
fn it_is_skipped_after_a_short_absence_and_after_an_empty_one() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    let opens_nothing = || {
        let client = attach(&rig, &["attach"]);
        // An open summary would take the first letter.
        client.keys("echo Space $((6*7))x Enter");
        client.wait_for("42x");
        client.keys("clear Enter");
        client.wait_gone("42x");
        detach(&rig, &client);
    };
    opens_nothing();
    rig.write_user_config("away: 0\n");
    rig.ok(&["restart"]);
    opens_nothing();
}
