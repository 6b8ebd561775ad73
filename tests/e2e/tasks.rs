//! Tasks that go by mail: adding, approval, hand-ins, verdicts and the witness log.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::mcp::Session;
use crate::rig::{PATIENCE, Rig, within};

pub fn spec(checks: &[&str]) -> String {
    format!("# Measure the latency\n\nAcceptance:\n- {}\n", checks.join("\n- "))
}

#[track_caller]
pub fn task(rig: &Rig, id: &str) -> Value {
    rig.json(&["task", "show", id])
}

#[track_caller]
pub fn wait_task(rig: &Rig, id: &str, state: &str) -> Value {
    let found = within(PATIENCE, || Some(task(rig, id)).filter(|task| task["state"] == state));
    found.unwrap_or_else(|| panic!("{id} never became {state}: {:#}", task(rig, id)))
}

fn two_agents() -> Rig {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.spawn_shell("db");
    rig
}

fn inbox(rig: &Rig, agent: &str) -> String {
    rig.ok(&["--as", agent, "mail", "inbox"])
}

fn file_of(rig: &Rig, agent: &str, name: &str) -> PathBuf {
    PathBuf::from(rig.agent(agent)["worktree"].as_str().unwrap()).join(name)
}

#[test]
fn what_cannot_be_a_task_is_refused_and_leaves_nothing() {
    let (rig, good) = (Rig::started(), spec(&["commit"]));
    for text in ["# No block", &spec(&["It reads well"])] {
        assert!(rig.refused(&["task", "add", "a", text]).contains("Acceptance:"));
    }
    assert!(rig.refused(&["task", "add", "../a", &good]).contains("cannot name a task"));
    assert!(rig.refused(&["task", "add", "a", &good, "--assignee", "nobody"]).contains("no agent"));
    assert!(rig.refused(&["task", "add", "a", "--file", "none.md"]).contains("there is no file"));
    assert_eq!(rig.json(&["task", "list"]), json!({"tasks": [], "not_added": []}));

    rig.ok(&["task", "add", "a", &good, "--after", "b"]);
    rig.ok(&["task", "add", "b", &good, "--after", "c"]);
    assert!(rig.refused(&["task", "add", "c", &good, "--after", "a"]).contains("c after a after b after c"));
    assert!(rig.refused(&["task", "add", "A", &good]).contains("already a task"));
    assert!(rig.refused(&["call", "task_done", r#"{"note": "Done"}"#]).contains("item"));
    assert!(rig.refused(&["task", "done", "", "Done"]).contains("item"));
    assert!(rig.refused(&["task", "done", "a", "Done"]).contains("comes after b"));
}

#[test]
fn a_failure_goes_back_to_the_worker_and_the_checks_stay_as_they_were_added() {
    let rig = two_agents();
    let text = spec(&["file report.md contains \"p99\"", "letter >= 4"]);
    assert_eq!(
        rig.call("add_task", json!({"id": "p99", "spec": text, "assignee": "api"}))["state"],
        "assigned"
    );
    assert!(inbox(&rig, "api").contains("task_done (item `p99`)"));
    assert_eq!(rig.read(".fleet/tasks/p99.md"), text);
    rig.write(".fleet/tasks/p99.md", &spec(&["letter >= 1"]));
    rig.write("report.md", "p99, in the operator's checkout");

    assert!(rig.refused(&["--as", "db", "task", "done", "p99", "Mine"]).contains("not db's"));
    rig.ok(&["--as", "api", "task", "done", "p99", "Measured"]);
    wait_task(&rig, "p99", "fail");
    let back = inbox(&rig, "api");
    assert!(back.contains("report.md") && !back.contains("letter >= 4"), "{back}");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));

    rig.kill_server_process();
    rig.write(file_of(&rig, "api", "report.md"), "p99 is 12 ms");
    Session::of(&rig, "api")
        .tool("task_done", json!({"item": "p99", "note": "Now written", "message": "Report"}));
    let accepted = rig.call("accept_task", json!({"id": "p99"}));
    assert_eq!((&accepted["verdict"], &accepted["checks"][0]["passed"]), (&json!("ok"), &json!(true)));

    let log = rig.json(&["witness", "--item", "p99"]);
    let line = |entry: &Value| ["who", "kind", "surface"].map(|key| entry[key].as_str().unwrap()).join(" ");
    assert_eq!(
        log["entries"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(),
        [
            "operator prompt cli",
            "api- hand_in cli",
            "fleet verdict fleet",
            "api- hand_in mcp",
            "fleet verdict fleet"
        ]
    );
}

#[test]
fn the_third_failure_goes_to_the_operator() {
    let rig = two_agents();
    rig.ok(&["task", "add", "p99", &spec(&["file report.md"]), "--assignee", "api"]);
    for _ in 0..3 {
        assert_eq!(rig.json(&["needs"])["needs"], json!([]));
        rig.ok(&["--as", "api", "task", "done", "p99", "Done"]);
        wait_task(&rig, "p99", "fail");
    }
    assert!(rig.wait_need("Task p99 failed")["detail"].as_str().unwrap().contains("report.md"));
    assert!(rig.refused(&["--as", "api", "task", "done", "p99", "Done"]).contains("with the operator"));
    assert_eq!(rig.run(&["task", "accept", "p99"]).code, 1);

    assert_eq!(rig.json(&["task", "mail", "p99", "db"])["state"], "assigned");
    assert!(inbox(&rig, "db").contains("The last hand-in was not accepted"));
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
    rig.ok(&["task", "cancel", "p99"]);
    assert!(inbox(&rig, "db").contains("Task p99 is cancelled"));
}

#[test]
fn whoever_asked_judges_and_no_worker_accepts_its_own_task() {
    let (rig, text) = (two_agents(), spec(&["letter >= 4", "The tone suits a newcomer"]));
    let mut db = Session::of(&rig, "db");
    db.tool("add_task", json!({"id": "tone", "spec": text, "assignee": "api"}));
    assert!(rig.refused(&["--as", "db", "task", "accept", "tone", "--verdict", "ok"]).contains("operator's"));
    assert!(rig.refused(&["--as", "api", "task", "launch", "tone"]).contains("added by db"));
    rig.ok(&["--as", "api", "task", "done", "tone", "Written"]);
    wait_task(&rig, "tone", "judge");
    assert!(inbox(&rig, "db").contains("yours to judge"));
    assert!(
        rig.refused(&["--as", "api", "task", "accept", "tone", "--verdict", "ok"]).contains("may not accept")
    );

    assert_eq!(db.tool("accept_task", json!({"id": "tone", "verdict": "fail"}))["isError"], true);
    db.tool("accept_task", json!({"id": "tone", "verdict": "fail", "note": "Too curt"}));
    assert!(inbox(&rig, "api").contains("Too curt"));
    rig.ok(&["--as", "api", "task", "done", "tone", "Rewritten"]);
    wait_task(&rig, "tone", "judge");
    assert_eq!(
        db.tool("accept_task", json!({"id": "tone", "verdict": "ok"}))["structuredContent"]["state"],
        "ok"
    );

    db.tool("add_task", json!({"id": "own", "spec": text, "assignee": "db"}));
    rig.ok(&["--as", "db", "task", "done", "own", "Written"]);
    rig.wait_need("Task own is yours to judge");
    assert!(
        rig.refused(&["--as", "db", "task", "accept", "own", "--verdict", "ok"]).contains("may not accept")
    );
}

#[test]
fn an_agents_commands_and_hosts_wait_for_approval() {
    let rig = two_agents();
    let add = |id, check| {
        rig.call_as("db", "add_task", json!({"id": id, "spec": spec(&[check]), "assignee": "api"}))["state"]
            .clone()
    };
    rig.write(".fleet/fleet.yaml", "tasks: {allow_run: ['test -f *'], allow_hosts: ['*.shop.test']}\n");
    assert_eq!(add("early", "run test -f README.md"), "waiting");
    rig.ok(&["task", "cancel", "early"]);
    rig.ok(&["trust"]);
    assert_eq!(add("covered", "run test -f README.md"), "assigned");
    assert_eq!(add("known", "url http://api.shop.test/health"), "assigned");
    assert_eq!(add("host", "url http://other.test/health"), "waiting");
    assert_eq!(add("more", "run test -f README.md; touch ran"), "waiting");

    assert_eq!(rig.json(&["--as", "api", "task", "done", "more", "Done"])["state"], "waiting");
    let need = rig.wait_need("Task more waits for you to approve");
    assert!(!file_of(&rig, "api", "ran").exists());
    rig.call("trust", json!({"digest": need["digest"]}));
    wait_task(&rig, "more", "ok");
    assert!(file_of(&rig, "api", "ran").exists());
    assert_eq!(task(&rig, "host")["state"], "waiting");
    assert!(rig.ok(&["witness"]).contains("trust task.more.run"));
}

#[test]
fn a_spec_in_the_home_is_listed_and_with_no_runner_its_prompt_is_printed() {
    let rig = Rig::started();
    rig.write(".fleet/tasks/отчёт.md", "# Отчёт\n\nПриёмка:\n- run true\n");
    assert_eq!(rig.json(&["task", "list"])["not_added"], json!([{"id": "отчёт", "title": "Отчёт"}]));
    assert!(rig.refused(&["task", "add", "отчёт", &spec(&["commit"])]).contains("another spec"));
    assert_eq!(rig.json(&["task", "add", "отчёт"])["state"], "waiting");
    rig.ok(&["trust"]);
    assert!(rig.ok(&["task", "launch", "отчёт"]).contains("fleet task done отчёт NOTE"));
    assert_eq!(rig.run_with_input(&["task", "done", "отчёт", "-"], "Готово").code, 0);
    assert_eq!(wait_task(&rig, "отчёт", "ok")["hand_in"]["note"], "Готово");

    rig.ok(&["--session", "laptop", "witness", "Ship it on Monday"]);
    rig.kill_server_process();
    let last = rig.json(&["witness", "--limit", "1"])["entries"][0].clone();
    assert_eq!([&last["kind"], &last["session"], &last["text"]], ["note", "laptop", "Ship it on Monday"]);
}

#[test]
fn the_ladder_names_open_tasks_and_hand_ins_that_are_not_accepted() {
    let rig = two_agents();
    for (id, check) in [("passed", "letter >= 1"), ("failed", "file report.md")] {
        rig.ok(&["task", "add", id, &spec(&[check]), "--assignee", "api"]);
        rig.ok(&["--as", "api", "task", "done", id, "Done"]);
    }
    wait_task(&rig, "passed", "ok");
    wait_task(&rig, "failed", "fail");
    let step = |step| rig.ok(&["--as", "api", "wake", "step", step]);
    let open = step("dispatch");
    assert!(open.contains("task_done (item `failed`)") && !open.contains("passed"), "{open}");
    assert!(step("mail").contains("failed, handed in by api: fail"));
}

#[test]
fn an_orphans_tasks_are_picked_up() {
    let rig = two_agents();
    let as_docs = |args: &[&str]| rig.ok(&[&["--as", "docs", "--session", "laptop"], args].concat());
    as_docs(&["wake", "next"]);
    rig.ok(&["task", "add", "guide", &spec(&["letter >= 9"]), "--assignee", "docs"]);
    as_docs(&["task", "done", "guide", "Short"]);
    wait_task(&rig, "guide", "fail");
    as_docs(&["task", "add", "asked", &spec(&["commit"]), "--assignee", "db"]);
    rig.write(".fleet/fleet.yaml", "wake: {orphan_after: 1s}\n");
    rig.wait_need("and 2 tasks");

    assert_eq!(rig.call_as("api", "pick_up", json!({"prefix": "docs"}))["tasks"], json!(["guide", "asked"]));
    assert_eq!(task(&rig, "asked")["reply_to"], "api-");
    assert!(inbox(&rig, "api").contains("Measure the latency"));
    rig.ok(&["--as", "api", "task", "done", "guide", "Long enough now"]);
    wait_task(&rig, "guide", "ok");
}
