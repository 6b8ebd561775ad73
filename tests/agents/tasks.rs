//! A task done headless by the real `claude -p`.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

mod does_a_task_headless {
    for_each_cli!(@ does_a_task_headless, claude Claude);
}

fn does_a_task_headless(cli: Cli) {
    let stage = Stage::new(cli, true);
    let Stage { rig, model, .. } = &stage;
    let runner = r#"claude -p "$(cat {prompt})" --mcp-config {mcp} --allowedTools mcp__fleet "Bash(git add:*)" "Bash(git commit:*)" --permission-mode acceptEdits"#;
    rig.write(".fleet/fleet.yaml", &json!({"runner": runner}).to_string());
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    let wait = |id: &str| -> Value {
        until("a verdict", || Some(rig.json(&["task", "show", id])).filter(|task| task["state"] == "ok"))
    };

    // It hands in too soon, hears which check failed, and mends that. Its last message is then not needed.
    let hand_in = |note| cli.call("task_done", json!({"item": "valve", "note": note}));
    model.when("Note the valve", hand_in("Too soon"));
    model.when_result("there is no notes.txt", cli.write(Path::new("notes.txt"), "A valve"));
    model.when_result("File created", hand_in("Not committed"));
    let committing = json!({"item": "valve", "note": "It is noted", "message": "Note the valve"});
    model.when_result("if given a `message`", cli.call("task_done", committing));
    rig.ok(&[
        "task",
        "add",
        "valve",
        "# Note the valve\n\nAcceptance:\n- file notes.txt contains \"valve\"\n",
    ]);
    rig.ok(&["task", "launch", "valve"]);
    let done = wait("valve");
    assert_eq!(done["hand_in"]["by"], "task-valve-");
    assert!(done["hand_in"]["note"].as_str().unwrap().starts_with("It is noted\nCommitted as "));
    assert_eq!(done["failures"], 2);
    assert!(!rig.project().join("notes.txt").exists(), "it has yet to be reviewed");

    // The runner in the docs may commit by itself.
    model.when("Mark the day", cli.run("git commit --allow-empty -m 'A day is marked'"));
    model.when_result("A day is marked", json!({"text": "Marked."}));
    rig.ok(&["task", "add", "mark", "# Mark the day\n\nAcceptance:\n- run: git log -1 | grep marked\n"]);
    rig.ok(&["task", "launch", "mark"]);
    wait("mark");

    model.when("Count the valves", json!({"text": "I counted them. valves: 12"}));
    rig.ok(&["task", "add", "count", "# Count the valves\n\nAcceptance:\n- number valves >= 10\n"]);
    rig.ok(&["task", "launch", "count"]);
    assert!(wait("count")["hand_in"]["note"].as_str().unwrap().ends_with("valves: 12"));

    until("the runs to be counted", || {
        let total = rig.json(&["usage"])["total"].clone();
        (total["tokens"] == model.tokens(|_| true) && total["cost_usd"].as_f64() > Some(0.0)).then_some(())
    });
}
