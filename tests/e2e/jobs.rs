//! `fleet do`: a job from its prompt to its leaving.

use serde_json::{Value, json};

use crate::gate::shop;
use crate::landing::{Worker, reaches};
use crate::mcp::Session;
use crate::rig::{Rig, until};

fn start(rig: &Rig, harness: &str, prompt: &str) -> Value {
    rig.json(&["do", prompt, "--harness", harness])
}

fn roster(rig: &Rig) -> Vec<Value> {
    rig.call("list_fleet", json!({}))["agents"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_all_gone(rig: &Rig, branches: &str) {
    until("the job to leave", || roster(rig).is_empty().then_some(()));
    assert_eq!(rig.status()["panes"], json!([]));
    assert_eq!(rig.git(&["branch", "--format=%(refname:short)"]), branches);
    assert!(!rig.git(&["worktree", "list"]).contains("/worktrees/"));
}

#[test]
fn a_job_starts_where_fleet_never_ran_crosses_the_map_is_reviewed_and_is_gone() {
    let rig = shop();
    let prompt = "Fix the flaky test\n@write src/db/pool.rs thread::spawn(new);\n\
                  @call wrap_up {\"message\": \"Steady the pool\", \"keep\": true}";
    let job = start(&rig, "scripted", prompt);
    assert_eq!((&job["prefix"], &job["job"]), (&json!("fix-flaky-test-"), &json!(true)));
    assert_eq!(roster(&rig).len(), 1, "no architect");

    let review = rig.wait_need("asks for review: Steady the pool");
    assert!(review["detail"].as_str().unwrap().contains("the one scheduler"), "{review}");
    rig.wait_state("fix-flaky-test", "idle");
    assert_eq!(rig.json(&["needs"])["needs"].as_array().unwrap().len(), 1, "only the review");
    assert_eq!(rig.read("src/db/pool.rs"), "fn pool() {}\n");
    assert!(!rig.history("fix-flaky-test").contains("You are waking"));

    rig.kill_server_process();
    rig.ok(&["merge", "approve", "fix-flaky-test"]);
    assert_all_gone(&rig, "main");
    assert!(rig.read("src/db/pool.rs").contains("thread::spawn(new)"));
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    assert!(!rig.ok(&["mail", "list", "--json"]).contains("Save your context"));
    assert_eq!(start(&rig, "shell", "fix the flaky test")["prefix"], "fix-flaky-test-2-");
}

#[test]
fn a_job_may_edit_anothers_path_but_not_the_operators_checkout() {
    let rig = shop();
    rig.ok(&["start"]);
    rig.spawn_shell("db");
    let outside = rig.project().join("README.md");
    let edits = "@write src/db/pool.rs mine\n@call wrap_up {\"message\": \"Take the pool\"}";
    rig.ok(&["do", edits, "--name", "pool", "--harness", "scripted"]);
    let review = rig.wait_need("asks for review");
    assert!(review["detail"].as_str().unwrap().contains("src/db/pool.rs belongs to db"), "{review}");
    rig.wait_pane("pool", "It is allowed for this job");

    rig.wait_state("pool", "idle");
    rig.ok(&["merge", "send-back", "pool", &format!("@write {} gone", outside.display())]);
    rig.wait_pane("pool", "is in a checkout that is not yours");
    assert_eq!(rig.read("README.md"), "# Shop\nSells things.\n");
}

#[test]
fn a_job_that_changes_nothing_answers_and_leaves() {
    let rig = Rig::new();
    start(&rig, "scripted", "Count files\n@reply There is one.\n@call wrap_up {}");
    assert_all_gone(&rig, "main");
    assert_eq!(rig.wait_need("count-files")["detail"], "There is one.");
}

#[test]
fn a_dropped_job_leaves_its_work_on_a_branch() {
    let rig = Rig::new();
    start(&rig, "shell", "tidy");
    let worker = Worker::of(&rig, "tidy");
    worker.commit("one.txt", "1\n");
    let hand_in = reaches(&rig, &worker.wrap_up(json!({})), "in_review");
    worker.write("two.txt", "2\n");
    rig.ok(&["--as", "tidy", "ask", "Tabs or spaces?"]);
    rig.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    assert!(rig.program("chmod", &["+x", ".git/hooks/pre-commit"]).status().unwrap().success());

    assert_eq!(rig.json(&["drop", "tidy"])["kept"], json!(["fleet/tidy"]));
    assert_all_gone(&rig, "fleet/tidy\nmain");
    reaches(&rig, &hand_in, "cancelled");
    assert_eq!(rig.git(&["show", "fleet/tidy:one.txt", "fleet/tidy:two.txt"]), "1\n2");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));

    assert_eq!(start(&rig, "shell", "tidy")["prefix"], "tidy-2-");
    assert_eq!(rig.ok(&["drop", "tidy-2"]).trim(), "tidy-2 is gone. It had changed nothing.");
}

#[test]
fn work_that_no_branch_would_keep_stops_a_drop() {
    let rig = Rig::new();
    start(&rig, "shell", "tidy");
    let worker = Worker::of(&rig, "tidy");
    worker.git(&["checkout", "-q", "--detach"]);
    worker.commit("one.txt", "1\n");
    assert!(rig.refused(&["drop", "tidy"]).contains("has commits that are not merged"));
    worker.git(&["checkout", "-qb", "mine"]);
    assert_eq!(rig.json(&["drop", "tidy"])["kept"], json!(["mine"]));
    assert_all_gone(&rig, "main\nmine");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}

#[test]
fn a_job_whose_setup_failed_can_be_dropped() {
    let rig = crate::landing::shop_with(json!({"worktree": {"setup": "false"}}));
    assert!(rig.refused(&["do", "tidy", "--harness", "shell"]).contains("did not start"));
    rig.ok(&["drop", "tidy"]);
    assert_all_gone(&rig, "main");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    assert_eq!(rig.json(&["mail", "list"])["threads"], json!([]), "the prompt that it never read");
}

#[test]
fn a_job_has_no_memory_and_takes_no_name_with_a_past() {
    let rig = shop();
    assert!(rig.refused(&["do", " "]).contains("the prompt is empty"));
    assert!(!rig.home().exists());
    assert_eq!(start(&rig, "shell", "the db")["prefix"], "db-2-", "db is in the map");
    rig.git(&["branch", "fleet/old"]);
    assert!(rig.refused(&["do", "x", "--name", "old", "--harness", "shell"]).contains("in use"));
    assert!(rig.refused(&["--as", "db-2", "do", "more"]).contains("operator"));

    let tools = Session::of(&rig, "db-2").ask("tools/list", json!({})).to_string();
    assert!(tools.contains(r#""name":"wrap_up""#));
    assert!(!tools.contains("save_context") && !tools.contains("wake_next"), "{tools}");
    assert!(rig.refused(&["--as", "db-2", "agent", "save", "notes"]).contains("is here for one job"));
    assert_eq!(rig.json(&["agent", "dehydrate", "db-2"])["saved"], Value::Null);
    until("it to sleep unasked", || (rig.agent("db-2")["lifecycle"] == "dehydrated").then_some(()));

    rig.spawn_shell("api");
    assert!(rig.refused(&["drop", "api"]).contains("is no job"));
}

#[test]
fn keys_start_a_job_and_drop_it() {
    let rig = crate::landing::shop_with(json!({"agents": {"default": {"harness": "shell"}}}));
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("Open a shell");
    client.keys("C-b j");
    client.wait_for("One small job");
    client.send("bump serde\r");
    client.wait_for("1 bump-serde");
    until("its launch to end", || (rig.agent("bump-serde")["lifecycle"] == "live").then_some(()));
    client.wait_gone("One small job");
    client.keys("C-b J");
    client.wait_for("Drop bump-serde?");
    client.keys("y");
    assert_all_gone(&rig, "main");
}
