//! Who waits for what, what wakes them, and waits that nothing will end.

use serde_json::{Value, json};

use crate::landing::{Worker, reaches, shop_with};
use crate::rig::{Rig, until};
use crate::sleep::{exchange, wait_lifecycle};

/// The shop with these scripted agents, each nudged after `patience`.
pub fn staffed(names: &[&str], patience: &str) -> Rig {
    let rig = shop_with(json!({"limits": {"nudge_after": patience}}));
    names.iter().for_each(|name| drop(rig.spawn_scripted(name)));
    rig
}

fn ask(rig: &Rig, from: &str, to: &str, body: &str) -> Value {
    rig.call_as(from, "send_message", json!({"to": to, "subject": "A question", "body": body}))["thread"]
        .take()
}

fn sleep(rig: &Rig, name: &str) {
    rig.wait_state(name, "idle");
    rig.ok(&["agent", "dehydrate", name, "--force"]);
}

fn nudges(rig: &Rig) -> usize {
    rig.ok(&["mail", "list", "--archived"]).matches("Work has stopped").count()
}

#[test]
fn a_wait_shows_and_its_closing_answer_wakes_the_asker() {
    let rig = staffed(&["api"], "1h");
    rig.spawn_shell("db");
    let thread = ask(&rig, "api", "db", "Which index?");
    sleep(&rig, "api");
    assert!(rig.ok(&["outlook"]).contains("api waits for db: question, "));
    assert!(rig.ok(&["agent", "list"]).contains("waits for db: question, "));
    assert_eq!(rig.agent("api")["waits"][0]["about"], thread);
    let client = rig.attach(&[], 200, 50);
    ["waits for db:", "question, "].iter().for_each(|text| client.wait_for(text));

    rig.call_as("db", "reply_to_thread", json!({"thread": thread, "body": "By customer", "close": true}));
    rig.wait_pane("api", "By customer");
    assert_eq!(rig.ok(&["outlook"]).trim(), "Nothing is about to block.");
}

#[test]
fn a_grant_and_a_refusal_wake_a_sleeper_and_a_mere_merge_costs_no_turn() {
    let rig = staffed(&["api"], "1h");
    rig.spawn_shell("db");
    sleep(&rig, "api");
    rig.ok(&["--as", "db", "grant", "api", "src/db/pool.rs"]);
    rig.wait_pane("api", "has granted you access");

    let api = Worker::of(&rig, "api");
    api.commit("src/api/bad.rs", "thread::spawn(new);\n");
    sleep(&rig, "api");
    reaches(&rig, &api.wrap_up(json!({})), "refused");
    rig.wait_pane("api", "Your hand-in was refused");

    rig.wait_state("api", "idle");
    api.commit("src/api/bad.rs", "fn good() {}\n");
    reaches(&rig, &api.wrap_up(json!({})), "merged");
    let turns = |history: &str| history.matches("You have mail").count();
    let before = rig.history("api");
    assert!(!before.contains("was merged"));
    exchange(&rig, "api");
    let after = rig.wait_pane("api", "Your hand-in was merged");
    assert_eq!(turns(&after), turns(&before) + 1);
}

#[test]
fn a_merge_wakes_an_agent_that_has_yet_to_report_it() {
    let rig = staffed(&["api"], "1h");
    rig.spawn_shell("db");
    ask(&rig, "db", "api", "@reply I will tell you when it has landed");
    until("the reply", || (rig.agent("db")["queued"] == 1).then_some(()));
    let api = Worker::of(&rig, "api");
    api.commit("src/api/new.rs", "fn new() {}\n");
    sleep(&rig, "api");
    api.wrap_up(json!({}));
    rig.wait_pane("api", "If someone waits to hear of this");
}

#[test]
fn unmerged_work_at_rest_is_nudged_once_and_then_needs_the_operator() {
    let rig = staffed(&["api"], "1s");
    ask(&rig, "operator", "api", "@write src/api/new.rs fn new() {}\n@commit Add new\n@reply Done");
    let need = rig.wait_need("api is idle with unmerged work: 1 commit on fleet/api");
    assert_eq!((&need["kind"], nudges(&rig)), (&json!("stalled"), 1));
    rig.wait_pane("api", "hand it in with wrap_up");

    sleep(&rig, "api");
    rig.kill_server_process();
    assert_eq!(rig.wait_need("unmerged work")["id"], need["id"]);
    assert_eq!((nudges(&rig), &rig.agent("api")["lifecycle"]), (1, &json!("dehydrated")));

    let client = rig.attach(&[], 120, 35);
    client.wait_for("Agents");
    client.keys("C-b a");
    client.wait_for("hand it in");
    client.keys("y");
    client.wait_for("Hand in api's work");
    client.keys("Enter");
    until("the need to go", || {
        (!rig.ok(&["needs"]).contains("unmerged") && !rig.read("src/api/new.rs").is_empty()).then_some(())
    });
}

#[test]
fn the_outlook_tells_of_unmerged_work_before_any_nudge() {
    let rig = staffed(&["api"], "1h");
    Worker::of(&rig, "api").write("src/api/new.rs", "fn new() {}\n");
    assert!(
        rig.ok(&["outlook"])
            .contains("api is idle with unmerged work: uncommitted changes to src/api/new.rs")
    );
    assert_eq!((nudges(&rig), &rig.json(&["needs"])["needs"]), (0, &json!([])));
}

#[test]
fn a_circle_is_nudged_once_and_then_needs_the_operator() {
    let rig = staffed(&[], "1s");
    rig.spawn_shell("web");
    rig.spawn_shell("ops");
    let first = ask(&rig, "web", "ops", "You first");
    ask(&rig, "ops", "web", "No, you");
    ["web", "ops"].iter().for_each(|name| drop(rig.call_as(name, "check_inbox", json!({}))));
    until("the nudge", || (nudges(&rig) == 1).then_some(()));
    assert!(rig.ok(&["--as", "ops", "mail", "inbox"]).contains("You wait for each other in a circle"));
    rig.wait_need("Agents wait in a circle: web for ops (question), ops for web (question)");
    rig.call_as("ops", "reply_to_thread", json!({"thread": first, "body": "Very well"}));
    assert!(!rig.ok(&["needs"]).contains("circle") && nudges(&rig) == 1);
}

#[test]
fn a_wait_for_an_agent_that_has_exited_is_told_to_the_waiter_and_then_the_operator() {
    let rig = staffed(&["api"], "1s");
    rig.spawn_shell("db");
    ask(&rig, "api", "db", "Which index?");
    rig.call_as("db", "check_inbox", json!({}));
    rig.type_line("db", "exit");
    wait_lifecycle(&rig, "db", "exited");
    rig.wait_pane("api", "db has exited, so your wait for it");
    rig.wait_need("db has exited, and api waits for it");
}

#[test]
fn a_task_whose_worker_has_stopped_is_nudged_and_then_needs_the_operator() {
    let rig = staffed(&["api"], "1s");
    rig.ok(&["task", "add", "list", &crate::tasks::spec(&["commit"]), "--assignee", "api"]);
    rig.wait_need("api is idle, and the operator waits for it: task list");
    assert_eq!(nudges(&rig), 1);
}
