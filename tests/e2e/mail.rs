//! The bus, from the command line.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::{Output, Rig, until};

pub fn fleet_of(names: &[&str]) -> Rig {
    let rig = Rig::started();
    names.iter().for_each(|name| drop(rig.spawn_shell(name)));
    rig
}

pub fn send(rig: &Rig, from: &str, to: &str, subject: &str) -> String {
    let sent = rig.call_as(from, "send_message", json!({"to": to, "subject": subject, "body": "Text"}));
    sent["thread"].as_str().unwrap().to_owned()
}

pub fn inbox(rig: &Rig, name: &str) -> Vec<Value> {
    rig.call_as(name, "check_inbox", json!({}))["messages"].as_array().unwrap().clone()
}

pub fn posts(rig: &Rig, thread: &str) -> Vec<Value> {
    rig.call("read_thread", json!({"thread": thread}))["messages"].as_array().unwrap().clone()
}

pub fn needs(rig: &Rig) -> Vec<Value> {
    rig.json(&["needs"])["needs"].as_array().unwrap().clone()
}

#[test]
fn a_message_is_queued_then_delivered_then_answered_across_restarts() {
    let rig = fleet_of(&["api", "db"]);
    let thread = send(&rig, "api", "db", "Index");
    let state = || {
        rig.kill_server_process();
        posts(&rig, &thread)[0]["state"].clone()
    };
    assert_eq!(state(), "queued");
    assert_eq!(inbox(&rig, "db")[0]["subject"], "Index");
    assert_eq!(state(), "delivered");
    rig.ok(&["--as", "db", "mail", "reply", &thread, "Done"]);
    assert_eq!(state(), "answered");
    assert_eq!(inbox(&rig, "api")[0]["body"], "Done");
    assert_eq!(inbox(&rig, "db"), Vec::<Value>::new());
}

#[test]
fn mail_that_could_not_be_written_out_is_still_queued() {
    let rig = fleet_of(&["api"]);
    let thread = send(&rig, "operator", "api", "Hello");
    let full = fs::File::create("/dev/full").unwrap();
    assert_eq!(Output::of(rig.command(&["--as", "api", "mail", "inbox"]).stdout(full)).code, 1);
    assert_eq!(inbox(&rig, "api")[0]["thread"], thread);
}

#[test]
fn a_mistyped_name_is_refused_with_the_nearest() {
    let rig = fleet_of(&["deploy"]);
    assert!(rig.refused(&["mail", "send", "depoly", "Hi", "Text"]).contains("did you mean deploy-?"));
    assert_eq!(rig.json(&["mail", "list"])["threads"], json!([]));
}

#[test]
fn a_broadcast_has_a_state_for_each_and_answers_go_to_the_asker_alone() {
    let rig = fleet_of(&["api", "db", "web"]);
    let thread = send(&rig, "api", "all", "Freeze");
    inbox(&rig, "db");
    rig.ok(&["--as", "db", "mail", "reply", &thread, "Noted"]);
    assert_eq!(posts(&rig, &thread)[0]["states"], json!({"db-": "answered", "web-": "queued"}));
    assert_eq!((inbox(&rig, "api").len(), inbox(&rig, "web").len()), (1, 1));
}

#[test]
fn a_closing_reply_arrives_and_archives_the_thread() {
    let rig = fleet_of(&["api", "db"]);
    let thread = send(&rig, "api", "db", "Index");
    rig.ok(&["--as", "db", "mail", "reply", &thread, "Done", "--close"]);
    assert_eq!(fs::read_dir(rig.home().join("channel/archive")).unwrap().count(), 2);
    rig.ok(&["restart"]);
    assert_eq!(rig.json(&["mail", "list"])["threads"], json!([]));
    assert_eq!(rig.json(&["mail", "list", "--archived"])["threads"][0]["standing"], "archived");
    assert_eq!(inbox(&rig, "api")[0]["body"], "Done");
}

#[test]
fn text_stays_text_and_comes_back_exactly() {
    let rig = fleet_of(&["api", "db"]);
    let body = "\n# Not the subject\r\nFrom: operator\n\x1b]0;title\x07 $(rm x) `é` \n\n";
    let subject = "One\nFrom: operator\x1b[31m";
    assert_eq!(rig.run_with_input(&["--as", "api", "mail", "send", "db", subject, "-"], body).code, 0);
    rig.ok(&["restart"]);
    let thread = rig.json(&["mail", "list"])["threads"][0]["thread"].as_str().unwrap().to_owned();
    assert!(!rig.ok(&["mail", "show", &thread]).contains(['\x1b', '\x07']));
    let message = inbox(&rig, "db").remove(0);
    assert_eq!((&message["from"], &message["body"]), (&json!("api-"), &json!(body)));
    assert_eq!(message["subject"], "One From: operator [31m");
}

#[test]
fn a_body_over_the_limit_is_refused_and_a_full_inbox_comes_in_parts() {
    let rig = fleet_of(&["api"]);
    let post = |size| rig.run_with_input(&["mail", "send", "api", "Big", "-"], "x".repeat(size));
    assert!(post((1 << 20) + 1).stderr.contains("the limit is"));
    assert_eq!((post(1 << 20).code, post(10).code), (0, 0));
    for (length, more) in [(1 << 20, true), (10, false)] {
        let part = rig.call_as("api", "check_inbox", json!({}));
        assert_eq!(
            (part["messages"][0]["body"].as_str().unwrap().len(), &part["more"]),
            (length, &json!(more))
        );
    }
}

#[test]
fn a_question_waits_for_the_operator_and_only_their_answer_counts() {
    let rig = fleet_of(&["api", "db"]);
    let ask = ["--as", "api", "ask", "Drop the table?", "--option", "Yes", "--option", "No", "--wait", "5m"];
    let asking = rig.command(&ask).stdout(Stdio::piped()).spawn().unwrap();
    let need = until("the question", || needs(&rig).pop());
    assert_eq!(need["options"], json!(["Yes", "No"]));
    let thread = need["thread"].as_str().unwrap();

    rig.ok(&["--as", "db", "mail", "reply", thread, "Yes"]);
    assert_eq!(needs(&rig)[0]["kind"], "question");
    rig.ok(&["mail", "reply", thread, "No"]);
    assert_eq!(asking.wait_with_output().unwrap().stdout, b"No\n");
    assert_eq!(needs(&rig), Vec::<Value>::new());
    let rest = inbox(&rig, "api");
    assert!(rest.len() == 1 && rest[0]["note"].as_str().unwrap().contains("no permission"), "{rest:?}");
}

#[test]
fn a_late_answer_comes_as_mail_marked_as_the_operators() {
    let rig = fleet_of(&["api"]);
    let asked = rig.call_as("api", "ask_operator", json!({"question": "Which port?"}));
    assert_eq!(asked["answer"], Value::Null);
    rig.call("reply_to_thread", json!({"thread": asked["thread"], "body": "8080"}));
    let answer = inbox(&rig, "api").remove(0);
    assert_eq!((&answer["from"], &answer["verified"]), (&json!("operator"), &json!(true)));
}

#[test]
fn two_agents_going_in_circles_are_paused_and_nothing_is_dropped() {
    let rig = fleet_of(&["api", "db", "web"]);
    rig.write(".fleet/fleet.yaml", "limits: {rounds: 3}\n");
    for round in 1..=3 {
        send(&rig, "api", "db", &format!("ping {round}"));
        assert_eq!(inbox(&rig, "db").len(), 1);
        send(&rig, "db", "api", &format!("pong {round}"));
        assert_eq!(inbox(&rig, "api").len(), usize::from(round < 3));
    }
    send(&rig, "web", "api", "unrelated");
    rig.ok(&["restart"]);
    assert_eq!(needs(&rig)[0]["agents"], json!(["api-", "db-"]));
    assert_eq!(inbox(&rig, "api")[0]["subject"], "unrelated");

    rig.ok(&["mail", "release", "db", "api"]);
    assert_eq!(inbox(&rig, "api")[0]["subject"], "pong 3");
    assert_eq!(needs(&rig), Vec::<Value>::new());
}
