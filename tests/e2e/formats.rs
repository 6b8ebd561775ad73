//! What a release stored opens whole in every later one. Its fixture is never written again.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::mail::{inbox, needs};
use crate::rig::Rig;

/// Copies a folder of the fixture, with the rig's paths in place of those where it was made.
fn unpack(rig: &Rig, from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().flatten() {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let Ok(text) = fs::read_to_string(&from) else {
            unpack(rig, &from, &to);
            continue;
        };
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

#[test]
fn a_fleet_of_format_1_opens_whole() {
    let (rig, fixture) = (Rig::started(), Path::new("tests/fixtures/format-1"));
    rig.ok(&["kill-server"]);
    unpack(&rig, &fixture.join("home"), &rig.home());
    unpack(&rig, &fixture.join("state"), &rig.state());
    rig.ok(&["start", "--bare"]);

    assert_eq!(
        listed(&rig, "list_fleet", "agents", &["prefix", "branch"]),
        json!([["web-", null], ["api-", "fleet/api"], ["db-", "fleet/store"]])
    );
    assert_eq!(["web", "api"].map(|name| rig.agent(name)["lifecycle"].clone()), ["unspawned", "dehydrated"]);
    assert_eq!(
        listed(&rig, "list_tasks", "tasks", &["id", "state"]),
        json!([["hello", "ok"], ["tidy", "open"]])
    );
    assert_eq!(listed(&rig, "list_hand_ins", "hand_ins", &["stage"]), json!([["merged"]]));
    assert_eq!(listed(&rig, "list_issues", "issues", &["title", "from"]), json!([["The pool leaks", "db-"]]));
    assert_eq!(listed(&rig, "list_commands", "commands", &["approved"]), json!([[true]]));
    assert_eq!(rig.status()["paused"], true);
    for (command, text) in [
        ("mail list --archived", "Index orders, s'il vous plaît"),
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
    assert!(inbox(&rig, "db").iter().any(|mail| mail["body"] == "Read me later."));
    assert_eq!(rig.wait_need("Drop the old table?")["options"], json!(["Yes", "No"]));
    assert!(!needs(&rig).iter().any(|need| need["title"].to_string().contains("skipped")));
}
