//! From an edit in a real CLI to the operator's checkout.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(edits_hands_in_saves_and_leaves);

fn edits_hands_in_saves_and_leaves(cli: Cli) {
    let stage = Stage::new(cli, true);
    let Stage { rig, model, .. } = &stage;
    // Codex's sandbox lets it write in /tmp, where the rig's repo is and a user's is not.
    let sandbox = [
        "--sandbox",
        "workspace-write",
        "--ask-for-approval",
        "never",
        "-c",
        "sandbox_workspace_write.exclude_slash_tmp=true",
    ];
    let args = if cli == Cli::Codex { &sandbox } else { cli.unattended() };
    let config = json!({
        "agents": {"default": {"harness": cli.name(), "args": args}},
        "merge": {"test": "grep -q valve notes.txt"},
    });
    rig.write(".fleet/fleet.yaml", &config.to_string());
    rig.ok(&["trust"]);
    stage.spawn();
    stage.wait_state("idle");

    let file = stage.file("notes.txt");
    model.when("take-notes", cli.write(&file, "A valve"));
    stage.say("take-notes");
    until("the edit", || file.exists().then_some(()));
    stage.wait_state("idle");

    if cli == Cli::Codex {
        model.when("try-git", cli.run_unasked("git add notes.txt"));
        stage.say("try-git");
        model.wait_sent("index.lock");
        stage.wait_state("idle");
    }

    model.when("hand-it-in", cli.call("wrap_up", json!({"message": "Add the notes"})));
    model.when("Call save_context now", cli.call("save_context", json!({"text": "The valve is noted."})));
    stage.say("hand-it-in");
    until("the agent to leave", || stage.agent()["branch"].is_null().then_some(()));

    assert_eq!(rig.git(&["log", "-1", "--format=%s", "main"]), "Add the notes");
    assert_eq!(rig.read("notes.txt").trim_end(), "A valve");
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    model.wait_sent("is merged into main");
    assert!(rig.read(".fleet/channel/saved-context/api.md").contains("The valve is noted."));
    assert_eq!(stage.agent()["lifecycle"], "exited");
    assert!(!file.exists());
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}
