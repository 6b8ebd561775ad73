//! `fleet do`, with a real CLI.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(does_a_job_with_no_memory_and_is_gone);

fn does_a_job_with_no_memory_and_is_gone(cli: Cli) {
    let stage = Stage::new(cli, true);
    let Stage { rig, model, .. } = &stage;
    stage.configure(cli.unattended());
    rig.write(".fleet/ownership.yaml", "rules:\n- {in: notes.txt, forbid: valve, why: No plumbing here.}\n");
    model.hold("Note the valve");
    rig.ok(&["do", "Note the valve", "--name", "api"]);
    rig.ok(&["trust"]);
    let first = model.wait_sent("Note the valve");
    assert!(first.holds("started for one small job"));
    for words in ["save_context", "wake_next", "You are waking"] {
        assert!(!first.holds(words), "{words}");
    }
    model.release("Note the valve");
    rig.wait_need("api: Re: Your job");
    stage.wait_state("idle");

    let file = PathBuf::from(stage.agent()["worktree"].as_str().unwrap()).join("notes.txt");
    model.when("take-notes", cli.write(&file, "A valve"));
    stage.say("take-notes");
    model.wait_sent("It is allowed for this job");
    stage.wait_state("idle");
    model.when("hand-it-in", cli.call("wrap_up", json!({"message": "Add the notes"})));
    stage.say("hand-it-in");
    let review = rig.wait_need("asks for review");
    assert!(review["detail"].as_str().unwrap().contains("No plumbing here."), "{review}");

    rig.ok(&["merge", "approve", "api"]);
    until("the job to leave", || (rig.json(&["agent", "list"])["agents"] == json!([])).then_some(()));
    assert_eq!(rig.read("notes.txt").trim_end(), "A valve");
    assert_eq!(rig.git(&["branch", "--format=%(refname:short)"]), "main");
    assert!(!file.exists());
    assert!(model.sent("save_context").is_empty() && model.sent("is merged into main").is_empty());
}
