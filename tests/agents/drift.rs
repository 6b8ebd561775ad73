//! Each CLI's model hears of a finding, and an architect can write in the worktree that it asks for.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(hears_of_an_import_against_the_diagram, an_architect_starts_unasked_and_writes_in_its_worktree);

fn hears_of_an_import_against_the_diagram(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.rig.write("web/page.py", "");
    stage.rig.write("store/pool.py", "");
    stage.rig.git(&["add", "."]);
    stage.rig.git(&["commit", "-qm", "Add the parts"]);
    stage.rig.write(".fleet/architecture.md", "graph TD\n  pages[web/] --> data[store/]\n");
    stage.configure(cli.unattended());
    stage.spawn();
    stage.wait_state("idle");
    stage.model.when("reach-up", cli.write(&stage.file("store/cache.py"), "from web import page"));
    stage.say("reach-up");
    stage
        .model
        .wait_sent("store/cache.py:1 imports web/page.py, and the diagram has no arrow from data to pages");
}

fn an_architect_starts_unasked_and_writes_in_its_worktree(cli: Cli) {
    // Each may edit in its workspace, which for Codex /tmp would be. Claude Code asks, unless the tool is allowed.
    let args: &[&str] = match cli {
        Cli::Claude => &["--permission-mode", "acceptEdits", "--allowedTools", "Write"],
        Cli::Codex => {
            &["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
        }
        _ => &["--model", "gemini-2.5-pro", "--approval-mode", "auto_edit"],
    };
    let stage = Stage::new(cli, true);
    let config = json!({"coordinator": "api", "agents": {"default": {"harness": cli.name(), "args": args}}});
    stage.rig.write(".fleet/fleet.yaml", &config.to_string());
    stage.rig.ok(&["trust"]);
    stage.spawn();
    stage.wait_state("idle");
    stage.model.when("in-place", cli.write(&stage.rig.project().join("valve.py"), "A valve"));
    stage.say("in-place");
    stage.model.wait_sent("call start_work");
    stage.wait_state("idle");

    stage.rig.call_as("api", "start_work", json!({"name": "valve"}));
    let file = stage.file("valve.py");
    stage.model.when("in-its-own", cli.write(&file, "A valve"));
    stage.say("in-its-own");
    until("the file", || stage.rig.read(&file).contains("A valve").then_some(()));
    assert!(!stage.rig.project().join("valve.py").exists());
}
