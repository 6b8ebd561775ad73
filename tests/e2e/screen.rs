//! The first run, the panels and the dialogs.

use serde_json::json;

use crate::panes::{shells, wait_size};
use crate::rig::{Client, Rig, until};

/// Two agents that are plain shells, and a client.
fn team(cols: u16, rows: u16) -> (Rig, Client) {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.spawn_shell("db");
    let client = rig.attach(&["attach"], cols, rows);
    client.wait_for("1 api");
    (rig, client)
}

#[test]
fn the_first_run_says_how_to_get_an_agent_cli_and_works_without_one() {
    let rig = Rig::new();
    let client = rig.attach(&[], 80, 24);
    client.wait_for("npm install -g @anthropic-ai/claude-code");
    client.wait_for("Try the demo");
    assert_eq!(rig.status()["panes"], json!([]));
    client.send("\recho $((6*7))\r");
    client.wait_for("42");
    wait_size(&rig, "sh", 80, 22);
}

#[test]
fn the_form_starts_an_agent_with_its_first_task() {
    let (rig, client) = shells(&["one"], 120, 30);
    client.keys("C-b A no/good Enter Orders C-s");
    client.wait_for("cannot name an agent");
    client.keys("Up C-u api Enter Enter Enter Enter Enter");
    client.paste("Fix paging.\nThen report.");
    client.keys("Enter");
    client.wait_gone("New agent");
    client.wait_for("▌2 api");
    assert_eq!(rig.agent("api")["responsibility"], "Orders");
    let inbox = rig.call_as("api", "check_inbox", json!({}));
    assert_eq!(inbox["messages"][0]["body"], "Fix paging.\nThen report.");
}

#[test]
fn a_thread_is_written_read_answered_and_archived() {
    let (rig, client) = team(200, 50);
    client.wait_for("No mail yet");
    client.keys("C-b m Paging Enter Which Space page? Enter");
    client.wait_for("you → api");
    let mail = &rig.call_as("api", "check_inbox", json!({}))["messages"][0];
    assert_eq!((&mail["from"], &mail["body"]), (&json!("operator"), &json!("Which page?")));

    rig.call_as(
        "api",
        "reply_to_thread",
        json!({"thread": mail["thread"], "body": "The **last** one\u{1b}[2J"}),
    );
    client.wait_for("│ Needs you");
    client.keys("C-b b Enter");
    client.wait_for("The last one");
    client.wait_gone("1 needs you");
    client.keys("r Thanks Enter");
    client.wait_for("│ Thanks");
    client.wait_for("x close thread");
    client.keys("x");
    client.wait_for("Archived");
}

#[test]
fn the_queue_settles_a_question_and_a_proposal_with_a_key_each() {
    let (rig, client) = team(80, 24);
    let asked = rig.call_as(
        "db",
        "ask_operator",
        json!({"question": "Drop it?", "options": ["Drop", "Keep"], "wait": 0}),
    );
    rig.write(rig.home().join("fleet.yaml"), "agents: {default: {harness: shell}}\n");
    rig.call_as("api", "spawn_agent", json!({"prefix": "web", "responsibility": "The storefront"}));
    client.wait_until("the count in the title", |screen| screen.title.starts_with("(2)"));
    client.keys("C-b a 2");
    client.wait_for("The storefront");
    client.wait_for("y approve");
    client.keys("y");
    client.wait_for("3 web");
    let thread = rig.call("read_thread", json!({"thread": asked["thread"]}));
    assert_eq!(thread["messages"][1]["body"], "Keep");
}

#[test]
fn the_timeline_is_filtered_and_its_rows_open() {
    let (rig, client) = team(200, 50);
    for subject in ["Cheese", "Apples"] {
        rig.call_as(
            "api",
            "send_message",
            json!({"to": "db", "subject": subject, "body": format!("All about {subject}")}),
        );
    }
    client.wait_for("db: Apples");
    client.keys("C-b t / cheese");
    client.wait_gone("db: Apples");
    client.keys("Enter");
    client.wait_for("All about Cheese");
}

#[test]
fn documents_are_found_by_heading_previewed_and_kept_fresh() {
    let (rig, client) = shells(&["one"], 140, 36);
    rig.write("docs/api.md", &format!("# API\n{}## Pagination\nUse a *cursor*.\n", "Filler.\n\n".repeat(80)));
    client.keys("C-b / pgntn");
    client.wait_for("Use a cursor.");
    client.keys("Enter");
    client.wait_for("e edit");
    rig.write("docs/api.md", "# API\nRewritten.\n");
    client.wait_for("Rewritten.");
    client.keys("Escape Escape");
    rig.ok(&["open", "README.md"]);
    client.wait_for("Sells things.");
}

#[test]
fn an_agent_is_reached_by_fuzzy_name_and_from_the_roster() {
    let (rig, client) = team(80, 24);
    client.keys("C-b w db Enter :-by-name Enter");
    rig.wait_pane("db", ":-by-name");
    client.keys("C-b g k Enter :-by-roster Enter");
    rig.wait_pane("api", ":-by-roster");
}

#[test]
fn the_palette_runs_any_verb_and_shows_its_result() {
    let (_rig, client) = team(100, 30);
    client.keys("C-b : window Space list Enter Enter");
    client.wait_for("main  api, db");
    client.keys("C-b : kill-server Enter");
    client.wait_for("Stop fleet shop?");
    client.keys("y");
    client.wait_exit();
}

#[test]
fn a_phone_has_every_panel_and_resizes_nothing_by_looking() {
    let (rig, desk) = team(200, 50);
    desk.send(": from-the-desk\r");
    desk.wait_for("from-the-desk");
    let sizes = || {
        let panes = rig.status()["panes"].as_array().unwrap().clone();
        panes.iter().map(|pane| json!([pane["name"], pane["cols"], pane["rows"]])).collect::<Vec<_>>()
    };
    let before = sizes();
    rig.call_as(
        "db",
        "send_message",
        json!({"to": "operator", "subject": "Index added", "body": "It took an hour"}),
    );

    let phone = rig.attach(&["attach"], 40, 20);
    phone.wait_for("from-the-desk");
    for (keys, text) in [
        ("C-b 2 C-b b", "Index added"),
        ("Enter", "It took an hour"),
        ("C-b t", "started"),
        ("C-b D", "README.md"),
        ("C-b ?", "What needs you"),
    ] {
        phone.keys(keys);
        phone.wait_for(text);
    }
    assert_eq!(sizes(), before);
    desk.wait_for("┏ 1 api");
}

#[test]
fn a_reattach_looks_the_same() {
    let (rig, client) = team(200, 50);
    client.keys("C-b 2 C-b z");
    wait_size(&rig, "db", 200, 48);
    client.keys("C-b d");
    client.wait_exit();
    until("the client to be gone", || (rig.status()["clients"] == 0).then_some(()));
    let client = rig.attach(&["attach"], 200, 50);
    client.wait_for("▌2 db");
    assert!(client.look(|screen| screen.row(0)).contains("zoom"));
}

#[test]
fn without_the_hud_sixteen_tiles_fit() {
    let rig = Rig::started();
    (0..16).for_each(|n| rig.run_script(&format!("p{n}"), &format!("echo tile-{n}.; cat")));
    let client = rig.attach(&["attach", "--no-hud"], 200, 50);
    client.wait_until("all sixteen", |screen| (0..16).all(|n| screen.contains(&format!("tile-{n}."))));
    wait_size(&rig, "p0", 48, 11);
}

#[test]
fn a_permission_request_is_read_and_allowed_in_the_queue_or_gone_to() {
    let (rig, client) = shells(&["one"], 200, 50);
    rig.spawn_scripted("api");
    rig.type_line("api", "@ask make deploy");
    client.wait_for("2 api ▲ permission");
    client.keys("C-b a");
    client.wait_for("asks permission: make deploy");
    client.wait_for("y allow");
    client.keys("y");
    client.wait_for("allowed: make deploy");
    client.wait_for("2 api ◆ done");

    client.wait_gone("Needs you");
    client.keys("C-b Tab");
    client.wait_for("┏ 2 api ◇ idle");
}

#[test]
fn a_large_message_opens_at_its_start_and_counts_as_read() {
    let (rig, client) = team(120, 35);
    let body: String = (1..=5000).map(|number| format!("- finding {number}.\n")).collect();
    rig.call_as("api", "send_message", json!({"to": "operator", "subject": "Audit", "body": body}));
    client.wait_for("1 needs you");
    client.keys("C-b a Enter");
    until("it to be read", || (rig.json(&["needs"])["needs"] == json!([])).then_some(()));
    client.wait_for("finding 1.");
    client.keys("G");
    client.wait_for("finding 5000.");
}

#[test]
fn a_draft_outlasts_a_click_outside_a_prefix_key_and_the_first_escape() {
    let (_rig, client) = shells(&["one"], 80, 24);
    client.keys("C-b j");
    client.wait_for("One small job");
    client.send("Mend the till");
    client.click((0, 21));
    client.keys("C-b o Escape");
    client.wait_for("Esc again discards your text");
    client.wait_for("Mend the till");
    client.keys("Escape");
    client.wait_gone("One small job");
}
