//! A task ends when its work has landed.

use serde_json::{Value, json};

use crate::landing::{Worker, commit, shop_with};
use crate::rig::{Rig, until};
use crate::task_runs::launch;
use crate::tasks::{spec, task, wait_task};

fn add(rig: &Rig, id: &str, checks: &[&str], more: &[&str]) {
    rig.ok(&[&["task", "add", id, &spec(checks)], more].concat());
}

#[track_caller]
pub fn wait_landed(rig: &Rig, id: &str) -> Value {
    until(&format!("{id} to land"), || Some(task(rig, id)).filter(|task| task["landed"] == true))
}

#[test]
fn checks_see_only_commits_which_then_land_before_the_next_task_starts() {
    let rig = shop_with(json!({"merge": {"review": "operator"}}));
    let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
    add(&rig, "index", &["file src/db/index.rs", "run test -e deps.cache"], &["--assignee", "db"]);
    add(&rig, "list", &["file src/db/index.rs"], &["--assignee", "api", "--after", "index"]);
    db.write("src/db/index.rs", "fn index() {}\n");
    db.write("deps.cache", "Ignored, and so still there");
    rig.ok(&["--as", "db", "task", "done", "index", "Done"]);
    let checks = wait_task(&rig, "index", "fail")["checks"].take();
    assert!(
        checks[0]["evidence"].to_string().contains("only what is committed") && checks[1]["passed"] == true,
        "{checks}"
    );
    assert!(!rig.git(&["worktree", "list"]).contains("checked"));

    rig.ok(&["--as", "db", "task", "done", "index", "Done", "-m", "Add the index"]);
    rig.wait_need("asks for review: Add the index");
    assert_eq!(
        (&task(&rig, "index")["state"], &task(&rig, "index")["landed"]),
        (&json!("ok"), &json!(false))
    );
    assert_eq!(task(&rig, "list")["reason"], "comes after index (merging)");
    rig.kill_server_process();

    rig.ok(&["merge", "send-back", "db", "Name it better"]);
    db.commit("src/db/index.rs", "fn by_customer() {}\n");
    db.land();
    rig.ok(&["merge", "approve", "db"]);
    wait_landed(&rig, "index");
    assert!(rig.ok(&["task", "list"]).contains("merged"));
    wait_task(&rig, "list", "assigned");
    assert_eq!(rig.read(api.folder.join("src/db/index.rs")), "fn by_customer() {}\n");
}

#[test]
fn with_land_false_the_files_are_checked_as_they_lie_and_stay() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    rig.call(
        "add_task",
        json!({"id": "try", "spec": spec(&["file loose.txt"]), "assignee": "api", "land": false}),
    );
    api.commit("src/api/trial.rs", "fn trial() {}\n");
    api.write("loose.txt", "Results");
    rig.ok(&["--as", "api", "task", "done", "try", "Done"]);
    assert_eq!(wait_task(&rig, "try", "ok")["landed"], false);
    assert_eq!(rig.json(&["merge", "list"])["hand_ins"], json!([]));
}

#[test]
fn a_run_lands_and_the_next_begins_on_its_work() {
    let runner =
        "cat *.out > seen; echo {label} >> seen; mv seen {label}.out; git add -A; git commit -qm {label}";
    let rig = shop_with(json!({"runner": runner}));
    add(&rig, "two", &["file two.out contains \"one\""], &["--after", "one"]);
    rig.ok(&["task", "launch", "two"]);
    launch(&rig, "one", &["file one.out"]);
    wait_landed(&rig, "two");
    assert_eq!(rig.read("two.out"), "one\ntwo\n");
}

#[test]
fn a_run_whose_work_conflicts_is_run_again_and_one_that_crosses_waits_for_review() {
    let runner = r#"if grep -q 'was not merged' {prompt}; then fleet agent take-work; echo both > note; fleet task done {label} Mended -m Both
        else echo mine > note; echo x > src/db/pool.rs; git add -A; git commit -qm Mine; until [ -e "$HOME/go" ]; do sleep 0.05; done; fi"#;
    let rig = shop_with(json!({"runner": runner}));
    rig.spawn_shell("db");
    launch(&rig, "note", &["file note"]);
    until("its commit", || rig.git(&["log", "--branches", "--format=%s"]).contains("Mine").then_some(()));
    commit(&rig, "note", "theirs\n");
    rig.write(rig.user_home().join("go"), "");
    assert!(rig.wait_need("asks for review")["detail"].to_string().contains("src/db/pool.rs belongs to db"));
    rig.ok(&["merge", "approve", "task-note"]);
    assert_eq!(wait_landed(&rig, "note")["failures"], 1);
    assert_eq!(rig.read("note"), "both\n");
}

#[test]
fn a_cancelled_hand_in_is_a_need_and_a_cancelled_task_leaves_the_queue() {
    let rig = shop_with(
        json!({"runner": "echo 1 > {label}; git add -A; git commit -qm {label}", "merge": {"review": "operator"}}),
    );
    launch(&rig, "one", &["file one"]);
    rig.wait_need("asks for review: one");
    rig.ok(&["merge", "cancel", "task-one"]);
    rig.wait_need("Task one failed");
    launch(&rig, "two", &["file two"]);
    rig.wait_need("asks for review: two");
    assert_eq!(rig.json(&["task", "cancel", "two"])["state"], "cancelled");
    assert!(!rig.ok(&["needs"]).contains("asks for review"));
}
