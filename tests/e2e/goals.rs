//! Goals and open loops: their verbs, their files and the Work panel.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::mcp::Session;
use crate::rig::{Rig, until};

fn age(rig: &Rig, slug: &str, days: u64) {
    let file = File::options().append(true).open(rig.home().join(format!("goals/{slug}.md"))).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(days * 86400)).unwrap();
}

#[test]
fn the_samples_do_not_pass_for_work() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.ok(&["start", "--bare"]);
    age(&rig, "sample", 30);
    assert!(rig.read(".fleet/OPEN-LOOPS.md").contains("- [ ]"));
    assert!(rig.json(&["goal", "counts"]).as_object().unwrap().values().all(|count| count == 0));
    assert_eq!(rig.json(&["goal", "tick"])["stalled"], json!([]));
    rig.ok(&["goal", "lint"]);
}

#[test]
fn an_agent_advances_a_goal_to_its_end() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.ok(&[
        "goal",
        "add",
        "Fast paging",
        "--criterion",
        "p99 < 200 ms",
        "--step",
        "Measure",
        "--step",
        "Index",
        "--owner",
        "api",
    ]);
    let mut api = Session::of(&rig, "api");
    api.tool("advance_goal", json!({"slug": "fast-paging", "note": "It is 900 ms."}));
    rig.kill_server_process();
    assert_eq!(rig.json(&["--as", "api", "goal", "next"])["goals"][0]["next"], "Index");
    assert!(rig.refused(&["goal", "advance", "fast-pagin", "x"]).contains("did you mean fast-paging?"));
    assert!(rig.refused(&["goal", "advance", "fast-paging", "x", "--step", "9"]).contains("no step 9"));
    assert!(rig.refused(&["goal", "add", "x", "--slug", "../x"]).contains("cannot name a goal"));
    assert_eq!(rig.json(&["goal", "advance", "fast-paging", "Now 90 ms."])["status"], "done");
    assert_eq!(rig.call("list_goals", json!({}))["goals"], json!([]));
    assert!(rig.read(".fleet/goals/fast-paging.md").contains("api: It is 900 ms.\n"));
}

#[test]
fn a_file_written_by_hand_keeps_its_words_and_is_linted() {
    let rig = Rig::started();
    rig.write(
        ".fleet/goals/перенос.md",
        "\u{feff}# Перенос\r\nМои заметки.\r\n\r\n## Шаги\r\n1. Копия\r\n2. Проверка\r\n",
    );
    fs::write(rig.home().join("goals/broken.md"), b"# Caf\xe9\n").unwrap();
    assert_eq!(rig.json(&["goal", "advance", "перенос", "готово"])["next"], "Проверка");
    assert!(
        rig.read(".fleet/goals/перенос.md")
            .starts_with("# Перенос\nМои заметки.\n\n## Шаги\n1. [x] Копия\n2. Проверка\n")
    );
    let lint = rig.run(&["goal", "lint"]);
    assert_eq!(lint.code, 1);
    for fault in ["broken.md: line 1 is not UTF-8", "перенос.md has no criterion", "has no owner"] {
        assert!(lint.stdout.contains(fault), "no {fault:?} in\n{}", lint.stdout);
    }
}

#[test]
fn an_owner_is_told_once_of_each_stall() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.ok(&["--as", "api", "goal", "add", "Old", "--step", "One", "--step", "Two"]);
    rig.ok(&["--as", "api", "goal", "add", "Fresh", "--step", "One"]);
    rig.ok(&["--as", "api", "goal", "add", "Parked", "--step", "One"]);
    rig.ok(&["goal", "set", "parked", "--status", "paused"]);
    age(&rig, "parked", 9);
    age(&rig, "old", 4);
    let tick = || rig.json(&["goal", "tick"])["stalled"].clone();
    let told = |told: bool| json!([{"slug": "old", "idle": "4d", "to": "api-", "told": told}]);
    crate::rig::until("the stall", || (tick() == told(true)).then_some(()));
    rig.kill_server_process();
    assert_eq!(tick(), told(false));
    assert_eq!(rig.ok(&["--as", "api", "mail", "inbox"]).matches("Goal old has stalled").count(), 1);

    rig.ok(&["goal", "advance", "old", "Moved."]);
    assert_eq!(tick(), json!([]));
    age(&rig, "old", 4);
    crate::rig::until("the second stall", || (tick() == told(true)).then_some(()));
}

#[test]
fn the_work_panel_keeps_goals_and_loops_by_keyboard() {
    let rig = Rig::started();
    rig.ok(&["loop", "add", "Call Ann"]);
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b : Set Space a Space goal Enter");
    client.wait_for("New goal");
    client.keys("Paging Enter Fast Enter Enter");
    client.paste("Measure\nIndex");
    client.keys("Enter");
    client.wait_for("Set the goal paging");
    client.keys("C-b : Work Space panel Enter");
    client.wait_for("→ Measure");
    client.keys("Enter");
    client.wait_for("Done when");
    client.keys("r slow Enter");
    client.wait_for("✓ Measure");
    client.wait_gone("Advance paging");
    client.keys("Escape");
    client.wait_gone("Done when");
    client.wait_for("Call Ann");
    client.keys("Down x");
    client.wait_gone("○ Call Ann");
    assert_eq!(rig.json(&["loop", "list"])["loops"], json!([]));
    until("the tick", || {
        rig.read(".fleet/OPEN-LOOPS.md").contains("- [x] Call Ann (operator, ").then_some(())
    });
}
