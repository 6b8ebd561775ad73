//! An agent's worktrees of other repos.

use std::thread;

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::{BEFORE_ENTER, Stage};

for_each_cli!(starts_when_it_may_write_nothing, writes_in_the_worktree_beside_its_own);

/// `api-`, idle, in a fleet that has the repo `engine` too.
fn with_engine(cli: Cli, args: &[&str]) -> Stage {
    let stage = Stage::new(cli, true);
    stage.rig.git(&["clone", "-q", ".", "../engine"]);
    let agents = json!({"default": {"harness": cli.name(), "args": args}});
    let config = json!({"agents": agents, "repos": {"engine": {"path": "../engine"}}});
    stage.rig.write(".fleet/fleet.yaml", &config.to_string());
    stage.rig.ok(&["trust"]);
    stage.spawn();
    if cli == Cli::Claude {
        stage.wait_state("blocked trust");
        // Keys that come too soon put the choice back on No.
        until("the dialog to take a yes", || {
            let screen = stage.rig.capture("api");
            if !screen.contains("Yes, add it") {
                return Some(());
            }
            stage.keys(&[if screen.contains("❯ Yes, add it") { "Enter" } else { "Down" }]);
            thread::sleep(BEFORE_ENTER * 3);
            None
        });
    }
    stage.wait_state("idle");
    stage
}

fn starts_when_it_may_write_nothing(cli: Cli) {
    with_engine(cli, cli.args()).exchange("are you there");
}

fn writes_in_the_worktree_beside_its_own(cli: Cli) {
    // Each may edit in its workspace, and must ask to go outside it, which for Codex /tmp would not be.
    let args: &[&str] = match cli {
        Cli::Claude => &["--permission-mode", "acceptEdits"],
        Cli::Codex => {
            &["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
        }
        _ => &["--model", "gemini-2.5-pro", "--approval-mode", "auto_edit"],
    };
    let stage = with_engine(cli, args);
    let file = stage.file("").with_file_name("engine").join("valve.txt");
    stage.model.when("add a valve", cli.write(&file, "A valve"));
    stage.mail("normal", "add a valve");
    until("the file", || stage.rig.read(&file).contains("A valve").then_some(()));
}
