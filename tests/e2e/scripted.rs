//! The scripted agent, on which many other tests lean.

use serde_json::json;

use crate::rig::Rig;

#[test]
fn it_is_woken_by_mail_and_answers_by_mcp() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let long = "word ".repeat(60) + "end";
    let sent = rig.call("send_message", json!({"to": "api", "subject": "Paging", "body": long}));
    assert!(rig.wait_pane("api", "● api has read this.").contains(&long));
    let thread = rig.call("read_thread", json!({"thread": sent["thread"]}));
    assert_eq!((&thread["closed"], &thread["messages"][1]["from"]), (&json!(false), &json!("api-")));
}

#[test]
fn it_takes_mail_at_the_end_of_a_turn() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    let go = rig.root().join("go");
    rig.type_line("api", &format!("@hold {}", go.display()));
    rig.wait_pane("api", "holding for");
    rig.call(
        "send_message",
        json!({"to": "api", "subject": "Work", "body": "@write a.txt one\n@commit Add a"}),
    );
    rig.write(go, "");
    rig.wait_state("api", "idle");
    assert_eq!(rig.git(&["show", "fleet/api:a.txt"]), "one");
    assert!(!rig.history("api").contains("You have mail"));
}

#[test]
fn its_dialog_is_answered_by_key_or_by_hook_and_esc_breaks_its_turn() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    rig.type_line("api", "@ask make one");
    rig.wait_state("api", "blocked");
    rig.ok(&["send-keys", "api", "n"]);
    rig.wait_pane("api", "denied: make one");
    rig.type_line("api", "@ask make two");
    crate::rig::until("the hook", || (rig.run(&["agent", "permit", "api", "allow"]).code == 0).then_some(()));
    rig.wait_pane("api", "allowed: make two");
    rig.type_line("api", "@hold never");
    rig.wait_pane("api", "holding for never");
    rig.ok(&["send-keys", "api", "Escape"]);
    rig.wait_state("api", "idle");
    assert_eq!(rig.agent("api")["detail"], "interrupted");
}

#[test]
fn it_writes_nowhere_but_in_its_folder() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    for path in ["../out".to_owned(), rig.root().join("out").display().to_string()] {
        rig.type_line("api", &format!("@write {path} text"));
        rig.wait_pane("api", &format!("✗ {path} is outside my folder"));
    }
}

#[test]
fn it_has_one_input_box_at_any_size() {
    let rig = Rig::started();
    rig.spawn_scripted("api");
    // It is idle before its last drawing, and one that crosses a resize is made for the wrong width.
    rig.ok(&["send-keys", "api", "drawn"]);
    rig.wait_pane("api", "> drawn");
    let client = rig.attach(&["attach", "--no-hud"], 100, 20);
    for (cols, word) in [(100, "first"), (41, "narrow"), (130, "wide")] {
        client.resize(cols, 20);
        client.wait_until("a rule as wide as the pane", |screen| {
            (0..20).any(|row| screen.row(row) == format!("─ scripted {}", "─".repeat(usize::from(cols) - 12)))
        });
        client.keys(&format!("C-u {word}"));
        assert_eq!(rig.wait_pane("api", &format!("> {word}")).matches("─ scripted").count(), 1);
    }
}
