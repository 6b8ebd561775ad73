//! Tasks, from the keyboard.

use serde_json::{Value, json};

use crate::rig::{Client, Rig, until};

fn task(rig: &Rig, id: &str) -> Value {
    rig.call("read_task", json!({"id": id}))
}

fn wait_state(rig: &Rig, id: &str, state: &str) {
    until(state, || (task(rig, id)["state"] == state).then_some(()));
}

fn work_panel(rig: &Rig) -> Client {
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b : Work Space panel Enter");
    client.wait_for("Tasks");
    client
}

#[test]
fn a_task_is_written_mailed_sent_back_and_accepted() {
    let rig = Rig::started();
    let folder = std::path::PathBuf::from(rig.spawn_shell("api")["worktree"].as_str().unwrap());
    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b : Write Space a Space task Enter");
    client.wait_for("New task");
    client.keys("report Enter Measure Enter");
    client.paste("It reads well\nnumber p99 <= 20\nfile out.md contain p99");
    client.keys("C-s");
    client.wait_for("only `contains` may follow");
    client.keys("C-w C-w contains Space p99 C-s");
    client.wait_for("Task report is open");
    client.keys("C-b : Work Space panel Enter");
    client.wait_for("○ Measure");
    client.keys("m");
    client.wait_for("Mail report");
    client.keys("Left Enter");
    client.wait_for("assigned → api");

    rig.write(folder.join("out.md"), "p99 is 12 ms\n");
    let hand_in = || {
        rig.call_as(
            "api",
            "task_done",
            json!({"item": "report", "note": "p99: 12,5 ms", "message": "Measure"}),
        )
    };
    hand_in();
    rig.wait_need("yours to judge");
    client.keys("C-b a");
    client.wait_for("n send back");
    client.keys("n terse Enter");
    wait_state(&rig, "report", "fail");
    client.wait_gone("Needs you");
    assert!(rig.call_as("api", "check_inbox", json!({})).to_string().contains("terse"));

    hand_in();
    rig.wait_need("yours to judge");
    client.keys("C-b a");
    client.wait_for("n send back");
    client.keys("Enter");
    client.wait_for("✓ file out.md contains p99");
    client.wait_for("line 1: p99 is 12 ms");
    client.wait_for("as reported: 12.5");
    client.keys("y");
    client.wait_for("→ merging · api");
    client.keys("G");
    client.wait_for("(tui)  ok");
}

#[test]
fn a_task_is_found_launched_cancelled_and_run_again() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.write(
        ".fleet/fleet.yaml",
        "runner: 'echo at work; read line; touch made; git add made; git commit -qm Made'\n",
    );
    rig.ok(&["start", "--bare"]);
    for (id, title) in [("first", "Other"), ("second", "Wanted")] {
        rig.call("add_task", json!({"id": id, "spec": format!("# {title}\nAcceptance:\n- file made")}));
    }
    let client = work_panel(&rig);
    client.keys("/ wanted");
    client.wait_gone("○ Other");
    client.keys("Enter");
    client.wait_for("Task second");
    client.keys("L");
    client.wait_for("this machine");
    client.keys("Enter");
    rig.call("trust", json!({"digest": rig.wait_need("runner")["digest"]}));
    client.wait_for("running on local");
    rig.wait_pane("task-second", "at work");
    let first_run = task(&rig, "second")["run"].clone();

    client.keys("x");
    client.wait_for("Cancel second?");
    client.keys("y");
    client.wait_for("■ cancelled");
    client.keys("R");
    client.wait_for("Run again");
    client.keys("Enter");
    client.wait_for("running on local");
    until("a second pane", || task(&rig, "second")["pane"].as_str().map(drop));
    assert_ne!(task(&rig, "second")["run"], first_run);
    client.wait_for("z its pane");
    client.keys("z");
    client.wait_for("at work");
    client.keys("Enter");
    wait_state(&rig, "second", "ok");
    assert_eq!(task(&rig, "first")["state"], "open");
}

#[test]
fn with_no_runner_a_launch_shows_the_prompt_and_the_checks_can_be_asked_for() {
    let rig = Rig::started();
    rig.call("add_task", json!({"id": "notes", "spec": "Write it\nAcceptance:\n- file notes.md"}));
    let client = work_panel(&rig);
    client.keys("L Enter");
    client.wait_for("fleet task done notes");
    client.keys("q");
    client.wait_gone("fleet task done notes");
    rig.write("notes.md", "written");
    client.keys("C");
    client.wait_for("✓ Write it");
}
