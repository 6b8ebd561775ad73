//! Issues: their verbs, their files and the Work panel.

use std::fs;

use serde_json::json;

use crate::mcp::Session;
use crate::rig::{Rig, until};

fn ids(rig: &Rig) -> Vec<String> {
    let listed = rig.json(&["issue", "list"]);
    listed["issues"].as_array().unwrap().iter().map(|issue| issue["id"].as_str().unwrap().into()).collect()
}

#[test]
fn a_severe_issue_needs_the_operator_until_an_owner_has_it() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.spawn_scripted("db");
    let mut api = Session::of(&rig, "api");
    api.tool(
        "report_issue",
        json!({"title": "Slow query", "detail": "It scans orders.", "severity": "high"}),
    );
    api.tool("report_issue", json!({"title": "Slow query!", "detail": "Status: closed"}));
    rig.kill_server_process();
    assert_eq!(ids(&rig), ["slow-query", "slow-query-2"]);
    assert_eq!(rig.json(&["needs"])["needs"].as_array().unwrap().len(), 1);

    assert!(rig.refused(&["issue", "assign", "slow-query", "dbb"]).contains("did you mean db-?"));
    assert!(rig.refused(&["issue", "close", "slow-qeury"]).contains("did you mean slow-query?"));
    rig.ok(&["issue", "assign", "slow-query", "db"]);
    rig.wait_pane("db", "> It scans orders.");
    assert!(!rig.ok(&["needs"]).contains("severe"));

    rig.ok(&["--as", "db", "issue", "close", "slow-query", "--note", "Added an index."]);
    assert_eq!(ids(&rig), ["slow-query-2"]);
    let file = rig.read(".fleet/issues/slow-query.md");
    for part in ["From: api-\n", "Status: closed\n", "Owner: db-\n", "It scans orders.", "Added an index."] {
        assert!(file.contains(part), "no {part:?} in\n{file}");
    }
    until("the commit", || {
        rig.git(&["-C", ".fleet", "ls-files"]).contains("issues/slow-query.md").then_some(())
    });
}

#[test]
fn the_files_are_the_truth() {
    let rig = Rig::started();
    rig.ok(&["issue", "add", "Typo", "In the README."]);
    rig.write(
        ".fleet/issues/Data loss.md",
        "\u{feff}**SEVERITY:** Critical\r\n**Ticket:** 7\r\n\r\n# Orders vanish\r\n",
    );
    // Nothing has asked for the issues, so only the watcher can have seen this.
    until("the need", || rig.ok(&["needs"]).contains("Orders vanish").then_some(()));

    rig.write(".fleet/issues/typo.md", &(rig.read(".fleet/issues/typo.md") + "And in the docs.\n"));
    rig.ok(&["issue", "close", "typo"]);
    assert!(rig.read(".fleet/issues/typo.md").contains("And in the docs."));
    rig.ok(&["issue", "close", "data loss"]);
    assert!(rig.read(".fleet/issues/Data loss.md").contains("**Status:** closed\n**Ticket:** 7\n"));

    rig.ok(&["issue", "add", "Gone"]);
    fs::remove_file(rig.home().join("issues/gone.md")).unwrap();
    assert!(ids(&rig).is_empty());
}

#[test]
fn a_file_that_cannot_be_read_is_kept_and_reported() {
    let rig = Rig::started();
    rig.ok(&["issue", "add", "First"]);
    let path = rig.home().join("issues/broken.md");
    fs::write(&path, b"# Caf\xe9\n").unwrap();
    assert!(rig.ok(&["issue", "list"]).contains("broken.md: line 1 is not UTF-8"));
    assert!(rig.ok(&["needs"]).contains("broken.md"));
    assert!(rig.refused(&["issue", "close", "broken"]).contains("not UTF-8"));
    assert_eq!(rig.json(&["issue", "add", "Broken"])["id"], "broken-2");
    assert_eq!(fs::read(&path).unwrap(), b"# Caf\xe9\n");

    fs::write(&path, "# Café\n").unwrap();
    until("the fault to go", || (!rig.ok(&["needs"]).contains("broken.md")).then_some(()));
}

#[test]
fn the_work_panel_does_it_all_by_keyboard_on_a_small_screen() {
    let rig = Rig::started();
    rig.spawn_shell("db");
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b : Work Space panel Enter");
    client.wait_for("No issues.");
    client.keys("a Slow Space query Enter Enter It Space scans Enter");
    client.wait_for("Reported, as slow-query");
    rig.ok(&["issue", "add", "Other", "--severity", "critical"]);
    client.wait_for("▲ Other");
    client.keys("/ slow Enter");
    client.wait_for("It scans");
    client.keys("m Enter");
    client.wait_for("owner db");
    client.wait_gone("Hand over");
    assert!(rig.ok(&["--as", "db", "mail", "inbox"]).contains("Issue slow-query is yours"));
    client.keys("x fixed Enter");
    client.wait_for("✓ closed");
    assert_eq!(ids(&rig), ["other"]);
}

#[test]
fn an_agent_gets_a_long_list_in_pages_and_the_operator_gets_it_whole() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    for number in 0..60 {
        rig.write(format!(".fleet/issues/old-{number}.md"), "# It is wrong\nSeverity: high\n");
        rig.ok(&["task", "add", &format!("t{number}"), "Acceptance:\n- commit"]);
    }
    assert_eq!(ids(&rig).len(), 60);
    for (verb, key) in [("list_issues", "issues"), ("list_tasks", "tasks")] {
        let pages = [json!({}), json!({"skip": 50})].map(|args| rig.call_as("api", verb, args));
        assert_eq!([&pages[0]["more"], &pages[1]["more"]], [&json!(10), &json!(null)]);
        let joined: Vec<_> = pages.iter().flat_map(|page| page[key].as_array().unwrap()).collect();
        assert_eq!(json!(joined), rig.call(verb, json!({}))[key]);
    }
    assert!(rig.ok(&["needs", "--limit", "2"]).ends_with("58 more; --skip goes on from here.\n"));
    rig.ok(&["dismiss", "issue:old-7"]);
    rig.ok(&["issue", "close", "old-8"]);
    assert_eq!(rig.status()["needs"], 58);
}

#[test]
fn the_command_that_dismisses_an_unreadable_file_runs_though_its_name_has_a_space() {
    let rig = Rig::started();
    rig.ok(&["issue", "add", "First"]);
    fs::create_dir_all(rig.home().join("issues")).unwrap();
    fs::write(rig.home().join("issues/so broken.md"), b"# Caf\xe9\n").unwrap();
    let command = || {
        let needs = rig.ok(&["needs"]);
        let line = needs.lines().find(|line| line.contains("issue-file:"))?;
        line.strip_prefix("  $ ").map(str::to_owned)
    };
    // The need is dated by the file, so wait for one that has seen all of it.
    until("the fault", || rig.ok(&["issue", "list"]).contains("not UTF-8").then_some(()));
    rig.sh(&until("the need", command));
    assert_eq!(command(), None);
}
