//! A second review remembers the first, and the needs queue keeps to what still matters.

use serde_json::json;

use crate::landing::{Worker, commit, reaches, shop_with};

#[test]
fn it_shows_the_comments_and_only_what_changed_since() {
    let rig = shop_with(json!({"merge": {"review": "operator"}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/kept.rs", "fn already_read() {}\n");
    api.commit("src/api/new.rs", "fn first() {}\n");
    api.land();
    rig.ok(&["merge", "send-back", "api", "Nearly", "--comment", "src/api/new.rs:1: Name it better"]);
    let thread = rig.call_as("api", "check_inbox", json!({}))["messages"][0]["thread"].take();
    rig.call_as("api", "reply_to_thread", json!({"thread": thread, "body": "On it"}));
    rig.call_as("api", "send_message", json!({"to": "operator", "subject": "By the way", "body": "Hello"}));
    commit(&rig, "theirs.txt", "The target has moved");
    rig.call_as("api", "take_work", json!({}));
    api.commit("src/api/new.rs", "fn second() {}\n");
    api.land();

    assert_eq!(rig.call("read_thread", json!({"thread": thread}))["closed"], true);
    let needs = rig.json(&["needs"])["needs"].take();
    assert_eq!(
        needs.as_array().unwrap().iter().map(|need| need["kind"].clone()).collect::<Vec<_>>(),
        ["review", "mail"]
    );
    let diff = rig.call("hand_in_diff", json!({"id": "api"}));
    assert_eq!(diff["sent_back"]["remarks"], json!(["Nearly", "src/api/new.rs:1\nName it better"]));
    let since = diff["diff_since"].as_str().unwrap();
    assert!(
        since.contains("-fn first() {}\n+fn second() {}") && since.matches("diff --git").count() == 1,
        "{since}"
    );

    let client = rig.attach(&[], 80, 24);
    client.wait_for("api");
    client.keys("C-b a");
    client.wait_for("read the diff");
    client.keys("Enter");
    ["You sent it back", "src/api/new.rs:1 Name it better", "fn first()"]
        .iter()
        .for_each(|text| client.wait_for(text));
    assert!(!client.text().contains("already_read"));
    client.keys("z");
    client.wait_for("already_read");
    client.keys("y");
    crate::rig::until("it to land", || (rig.read("src/api/new.rs") == "fn second() {}\n").then_some(()));
}

#[test]
fn approving_in_the_queue_asks_first_only_if_comments_would_go_unsent() {
    let rig = shop_with(json!({"merge": {"review": "operator"}}));
    let api = Worker::spawn(&rig, "api");
    let client = rig.attach(&[], 80, 24);
    client.wait_for("api");
    let open_the_queue_on = |file: &str| {
        api.commit(file, "fn first() {}\n");
        let held = api.land();
        client.keys("C-b a");
        client.wait_for("read the diff");
        held
    };

    let held = open_the_queue_on("src/api/plain.rs");
    client.keys("y");
    reaches(&rig, &held, "merged");
    client.wait_gone("read the diff");

    let held = open_the_queue_on("src/api/odd.rs");
    client.keys("Enter");
    client.wait_for("fn first()");
    client.keys("c Why? Enter");
    client.wait_for("1 comment");
    client.keys("Escape");
    client.wait_for("read the diff");
    client.keys("y");
    client.wait_for("api does not get your");
    assert!(!rig.project().join("src/api/odd.rs").exists());
    client.keys("y");
    reaches(&rig, &held, "merged");
}

#[test]
fn the_question_of_an_agent_that_has_left_goes_with_it() {
    let rig = shop_with(json!({}));
    rig.spawn_shell("api");
    rig.call_as("api", "ask_operator", json!({"question": "Which one?"}));
    rig.wait_need("Which one?");
    rig.ok(&["agent", "remove", "api", "--to", "operator"]);
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}
