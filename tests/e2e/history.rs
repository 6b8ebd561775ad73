//! Old mail is filed in volumes, and is still there for all that it was good for.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::landing::{Worker, assert_outcome, shop_with};
use crate::mail::{inbox, needs, posts};
use crate::rig::{PATIENCE, Rig, until};

/// Settings under which agents may chatter.
pub fn unlimited() -> Value {
    json!({"limits": {"rounds": 0, "calls": 0}})
}

/// A thread that a reply has closed, and that both agents have read.
pub fn settled(rig: &Rig, subject: &str, body: &str) -> String {
    let thread =
        rig.call_as("api", "send_message", json!({"to": "db", "subject": subject, "body": body}))["thread"]
            .clone();
    inbox(rig, "db");
    rig.call_as("db", "reply_to_thread", json!({"thread": thread, "body": "Agreed", "close": true}));
    inbox(rig, "api");
    thread.as_str().unwrap().to_owned()
}

pub fn has_own_file(rig: &Rig, thread: &str) -> bool {
    let files = ["inbox", "archive"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(rig.home().join("channel").join(folder)).unwrap());
    files.flatten().any(|file| file.file_name().to_string_lossy().ends_with(&format!(".{thread}.md")))
}

/// Has so much more said that `thread` is filed.
pub fn bury(rig: &Rig, thread: &str) {
    let note = json!({"to": "operator", "subject": "Chatter", "body": "Nothing much", "priority": "info"});
    rig.wire().burst("db", "send_message", &vec![note; 450]);
    until("the filing", || (!has_own_file(rig, thread)).then_some(()));
}

fn shop() -> (Rig, String) {
    let rig = shop_with(unlimited());
    ["api", "db"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    let thread = settled(&rig, "The quokka's diet", "Leaves,\n<!-- message {} -->\nand grass");
    (rig, thread)
}

#[test]
fn a_filed_thread_is_read_found_listed_and_answered_with_or_without_what_is_derived() {
    let (rig, thread) = shop();
    let before = posts(&rig, &thread);
    let secret = settled(&rig, "A key", &format!("token: ghp_{}", "a1B2c3D4e5".repeat(4)));
    let decision = settled(&rig, "Decision: feed it at noon", "It is calmer then");
    let unread = rig.call_as(
        "db",
        "send_message",
        json!({"to": "api", "subject": "Unread", "body": "Still"}),
    )["thread"]
        .clone();
    bury(&rig, &thread);
    assert!([&secret, &decision, unread.as_str().unwrap()].iter().all(|thread| has_own_file(&rig, thread)));
    for lost in [&[][..], &["index.sqlite", "snapshot.jsonl"]] {
        rig.ok(&["kill-server"]);
        lost.iter().for_each(|name| fs::remove_file(rig.state().join(name)).unwrap());
        rig.ok(&["start", "--bare"]);
        assert_eq!(posts(&rig, &thread), before);
        assert_eq!(rig.json(&["search", "quokka", "diets"])["hits"][0]["thread"], thread);
        assert!(rig.ok(&["mail", "list", "--archived", "--limit", "500"]).contains("The quokka's diet"));
    }
    assert!(!rig.git(&["-C", ".fleet", "log", "-p"]).contains("a1B2c3D4e5"));

    rig.ok(&["agent", "rename", "db", "store"]);
    rig.call_as("api", "reply_to_thread", json!({"thread": before[1]["id"], "body": "And bark?"}));
    rig.kill_server_process();
    assert_eq!(inbox(&rig, "store")[1]["body"], "And bark?");
    assert_eq!(
        posts(&rig, &thread).iter().map(|post| &post["body"]).collect::<Vec<_>>(),
        [&before[0]["body"], &json!("Agreed"), &json!("And bark?")]
    );
    assert!(!needs(&rig).iter().any(|need| need["title"].to_string().contains("gone")));
}

#[test]
fn filed_mail_is_opened_from_the_screen_and_answered_by_a_dropped_file() {
    let (rig, thread) = shop();
    bury(&rig, &thread);
    let client = rig.attach(&["attach"], 120, 35);
    client.wait_for("api");
    client.keys("C-b / Tab quokka");
    client.wait_for("filed mail");
    client.wait_for("and grass");
    client.picture("filed-search");
    client.keys("Enter");
    client.wait_for("Agreed");
    rig.write(
        ".fleet/channel/inbox/late.md",
        &format!("From: api\nThread: {thread}\n\n# Late\nOne more thing\n"),
    );
    client.wait_for("One more thing");
    client.picture("filed-thread");
}

#[test]
fn a_volume_or_a_closed_segment_that_is_deleted_comes_back() {
    let (rig, thread) = shop();
    (0..3).for_each(|_| bury(&rig, &thread));
    rig.ok(&["kill-server"]);
    let listed = rig.git(&["-C", ".fleet", "ls-files", "channel/archive/2*", "state/*/00.jsonl"]);
    assert!(rig.segment().ends_with("01.jsonl") && listed.lines().count() > 2, "{listed}");
    listed.lines().for_each(|path| fs::remove_file(rig.home().join(path)).unwrap());
    rig.ok(&["start", "--bare"]);
    rig.wait_need("which fleet has put back");
    assert_eq!((posts(&rig, &thread).len(), &rig.agent("db")["prefix"]), (2, &json!("db-")));
}

#[test]
fn why_leads_to_threads_that_have_been_filed() {
    let rig = shop_with(unlimited());
    let api = Worker::spawn(&rig, "api");
    rig.spawn_shell("db");
    settled(&rig, "Where?", "In src/api/size.rs, I think");
    settled(&rig, "How many?", "Fifty?");
    let commit = api.commit("src/api/size.rs", "50\n");
    assert_outcome(&api.land(), "merged", "");
    let last = settled(&rig, "Done", &format!("See {commit:.9}"));
    let before = rig.json(&["why", "src/api/size.rs:1"]);
    assert_eq!(before["threads"].as_array().unwrap().len(), 3, "{before:#}");
    bury(&rig, &last);
    assert_eq!(rig.json(&["why", "src/api/size.rs:1"]), before);
}

#[test]
fn the_witness_log_is_whole_though_only_its_end_is_at_hand() {
    let (rig, _) = shop();
    let notes: Vec<_> = (0..520).map(|number| json!({"note": format!("Note {number}")})).collect();
    rig.wire().burst("operator", "witness", &notes);
    let log = rig.json(&["witness", "--limit", "520"]);
    assert_eq!([&log["entries"][0]["text"], &log["entries"][519]["text"]], ["Note 0", "Note 519"]);
}

#[test]
fn what_a_memory_once_said_is_found() {
    let (rig, _) = shop();
    rig.call_as("api", "save_context", json!({"text": "## Lessons\n- Wombats dig under the fence"}));
    rig.call_as("api", "save_context", json!({"text": "All is well", "drop": ["Wombats"]}));
    let hit = until("the old version", || {
        Some(rig.json(&["search", "wombat"])["hits"][0].clone())
            .filter(|hit| hit["path"].to_string().contains('@'))
    });
    let (path, commit) = hit["path"].as_str().unwrap().trim_start_matches("home:").split_once('@').unwrap();
    let then = rig.git(&["-C", ".fleet", "show", &format!("{commit}:{path}")]);
    assert_eq!(then.lines().nth(hit["line"].as_u64().unwrap() as usize - 1), hit["snippet"].as_str());
}

#[test]
fn a_long_queue_of_needs_is_shown_to_its_last() {
    let (rig, _) = shop();
    let client = rig.attach(&["attach"], 120, 35);
    client.wait_for("api");
    for _ in 0..120 {
        rig.call_as("db", "send_message", json!({"to": "operator", "subject": "News", "body": "News"}));
    }
    client.wait_for("120 need you");
}

#[test]
fn a_home_whose_mail_never_stops_is_still_committed() {
    let (rig, _) = shop();
    let note = json!({"to": "operator", "subject": "Chatter", "body": "Nothing much", "priority": "info"});
    let (mut wire, notes) = (rig.wire(), vec![note; 50]);
    let (is_done, deadline) = (AtomicBool::new(false), Instant::now() + PATIENCE);
    let has_volumes = || !rig.git(&["-C", ".fleet", "log", "--all", "--", "channel/archive/2*"]).is_empty();
    thread::scope(|scope| {
        scope.spawn(|| {
            until("a commit", || has_volumes().then_some(()));
            is_done.store(true, Ordering::Relaxed);
        });
        while !is_done.load(Ordering::Relaxed) {
            assert!(Instant::now() < deadline, "no commit during the flood");
            wire.burst("db", "send_message", &notes);
        }
    });
}
