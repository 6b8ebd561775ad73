//! What a release stored opens whole in every later one. Its fixture is never written again.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::mail::{inbox, needs, posts};
use crate::rig::{PATIENCE, Rig};

/// Copies a folder of the fixture, with the rig's paths in place of those where it was made.
fn unpack(rig: &Rig, from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().flatten() {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let Ok(text) = fs::read_to_string(&from) else {
            unpack(rig, &from, &to);
            continue;
        };
        let text = text.replace("/tmp/format-2/state/shop", rig.state().to_str().unwrap());
        let text = text.replace("/tmp/format-2", rig.root().to_str().unwrap());
        let text = text.replace("/tmp/format-1/state/shop-7faf4ede0b18", rig.state().to_str().unwrap());
        rig.write(to, &text.replace("/tmp/format-1", rig.root().to_str().unwrap()));
    }
}

/// The given fields of each item in a verb's list.
#[track_caller]
fn listed(rig: &Rig, verb: &str, list: &str, fields: &[&str]) -> Value {
    let result = rig.call(verb, json!({}));
    let items = result[list].as_array().unwrap_or_else(|| panic!("no {list} in {result}"));
    items.iter().map(|item| fields.iter().map(|field| item[field].clone()).collect::<Value>()).collect()
}

/// A stopped fleet with the files of a fixture.
fn stored(format: u32) -> Rig {
    let (rig, fixture) = (Rig::started(), Path::new("tests/fixtures").join(format!("format-{format}")));
    rig.ok(&["kill-server"]);
    fs::remove_file(rig.state().join("writer")).unwrap();
    unpack(&rig, &fixture.join("home"), &rig.home());
    unpack(&rig, &fixture.join("state"), &rig.state());
    rig
}

#[test]
fn a_fleet_of_format_1_opens_whole() {
    let rig = stored(1);
    rig.ok(&["start", "--bare"]);
    assert_whole(&rig);
}

/// Its fixture is that of format 1, migrated, with some mail filed and a colleague's share taken in.
#[test]
fn a_fleet_of_format_2_opens_whole() {
    let rig = stored(2);
    rig.ok(&["start", "--bare"]);
    rig.json(&["agent", "remove", "docs"]);
    assert_whole(&rig);
    for (word, body) in [("cents", "Money is in cents"), ("rounded", "Prices are rounded up")] {
        let hit = &rig.json(&["search", word])["hits"][0];
        assert_eq!(posts(&rig, hit["thread"].as_str().unwrap())[0]["body"], body);
    }
    assert!(rig.read(".fleet/channel/saved-context/docs.md").contains("by Bob) Say it once"));
    assert!(rig.refused(&["sync"]).contains("origin.git"));
}

#[test]
fn the_migration_keeps_a_way_back_and_survives_being_killed_at_any_point() {
    let rig = stored(1);
    let mut journal = rig.read(".fleet/state/box.jsonl");
    for number in 0..700 {
        let id = format!("m{number:010}");
        let sent = json!({
            "v": 1, "at": "2026-12-01T00:00:00Z", "fact": "sent", "id": id, "thread": id, "from": "db-", "to": "operator",
            "recipients": [], "priority": "info", "date": "2026-12-01T00:00:00Z", "verified": true, "closing": true,
        });
        journal += &format!("{sent}\n");
        rig.write(
            format!(".fleet/channel/archive/operator-old.{id}.md"),
            &format!("From: db-\n\n# Old\nText {number}\n"),
        );
    }
    rig.write(".fleet/state/box.jsonl", &journal);
    let exists = |path: &str| rig.home().join(path).exists();
    let steps: [&dyn Fn() -> bool; 7] = [
        &|| rig.state().join("writer").exists(),
        &|| rig.state().join("committing").exists() || exists(".git/refs/tags/format-1"),
        &|| exists(".git/refs/tags/format-1"),
        &|| exists("state/format.jsonl"),
        &|| exists("channel/archive/2026"),
        &|| !exists("channel/archive/operator-old.m0000000000.md"),
        &|| rig.state().join("snapshot.jsonl").exists(),
    ];
    for has_begun in steps {
        let mut start =
            rig.command(&["start", "--bare"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + PATIENCE;
        // With no pause, so that the kill comes within the step.
        while !has_begun() {
            assert!(Instant::now() < deadline);
            std::thread::yield_now();
        }
        rig.kill_everything();
        start.wait().unwrap();
    }
    rig.ok(&["start", "--bare"]);
    let listed = rig.json(&["mail", "list", "--archived", "--limit", "1000"]);
    assert_eq!(listed["threads"].as_array().unwrap().iter().filter(|it| it["subject"] == "Old").count(), 700);
    assert_eq!(posts(&rig, "m0000000007")[0]["body"], "Text 7");
    assert_eq!(rig.read(".fleet/state/box.jsonl"), journal);
    let before = rig.git(&["-C", ".fleet", "ls-tree", "-r", "--name-only", "format-1"]);
    assert!(before.matches("operator-old").count() == 700 && !before.contains("format.jsonl"));
    assert_whole(&rig);
}

/// All that the fixture of format 1 holds.
fn assert_whole(rig: &Rig) {
    assert_eq!(
        listed(rig, "list_fleet", "agents", &["prefix", "branch"]),
        json!([["web-", null], ["api-", "fleet/api"], ["db-", "fleet/store"]])
    );
    assert_eq!(["web", "api"].map(|name| rig.agent(name)["lifecycle"].clone()), ["unspawned", "dehydrated"]);
    assert_eq!(
        listed(rig, "list_tasks", "tasks", &["id", "state"]),
        json!([["hello", "ok"], ["tidy", "open"]])
    );
    assert_eq!(listed(rig, "list_hand_ins", "hand_ins", &["stage"]), json!([["merged"]]));
    assert_eq!(listed(rig, "list_issues", "issues", &["title", "from"]), json!([["The pool leaks", "db-"]]));
    assert_eq!(listed(rig, "list_commands", "commands", &["approved"]), json!([[true]]));
    assert_eq!(rig.status()["paused"], true);
    for (command, text) in [
        ("mail list --archived --limit 1000", "Index orders, s'il vous plaît"),
        ("goal next", "Index"),
        ("loop list", "Tell support"),
        ("claims", "A migration"),
        ("session list", "desk"),
        ("grants", "src/db/pool.rs"),
        ("witness", "A note for the record"),
        ("wake trace api", "identity"),
        ("timeline --limit 500", "Add paging"),
        ("capture db", "last words"),
        ("search count", "saved-context/api.md"),
    ] {
        let printed = rig.ok(&command.split(' ').collect::<Vec<_>>());
        assert!(printed.contains(text), "{command}: {printed}");
    }
    assert!(inbox(rig, "db").iter().any(|mail| mail["body"] == "Read me later."));
    assert_eq!(rig.wait_need("Drop the old table?")["options"], json!(["Yes", "No"]));
    assert!(!needs(rig).iter().any(|need| need["title"].to_string().contains("skipped")));
}
