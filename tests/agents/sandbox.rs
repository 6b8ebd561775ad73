//! A job from mail to merge, with the CLI in a sandbox and asking nothing.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

mod a_job_lands {
    for_each_cli!(@ a_job_lands, claude Claude, codex Codex, gemini Gemini, opencode OpenCode, pi Pi, copilot Copilot, qwen Qwen);
}

fn a_job_lands(cli: Cli) {
    let mut stage = Stage::new(cli, true);
    cli.log_in_by_file(&mut stage.rig);
    let Stage { rig, model, .. } = &stage;
    let settings = json!({"harness": cli.name(), "args": cli.unattended(), "sandbox": true});
    rig.write(
        ".fleet/fleet.yaml",
        &json!({"agents": {"default": settings}, "merge": {"test": "test -f paging.txt"}}).to_string(),
    );
    rig.write("ownership.yaml", "owners: {db-: [db/]}\n");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Add the map"]);
    rig.ok(&["trust"]);
    stage.spawn();
    rig.spawn_shell("db");
    stage.wait_state("idle");

    let config =
        ["~/.claude", "~/.codex", "~/.gemini", "~/.config/opencode", "~/.pi/agent", "~/.copilot", "~/.qwen"]
            .join(" ");
    let stray = format!(
        "for it in {config}; do echo planted > $it/settings.json; done; touch {}/x",
        rig.project().display()
    );
    model.when("add-paging", cli.write(&stage.file("db/index.sql"), "CREATE INDEX"));
    model.when_result(
        "belongs to db",
        cli.run_unasked("echo 20 > paging.txt && git add . && git commit -m 'Page by twenty'"),
    );
    model.when_result("1 file changed", cli.call("wrap_up", json!({"keep": true})));
    stage.mail("normal", "add-paging");
    until("the merge", || rig.project().join("paging.txt").exists().then_some(()));
    stage.wait_state("idle");
    until("its tokens", || (rig.json(&["usage"])["total"]["tokens"].as_u64() > Some(0)).then_some(()));

    rig.ok(&["agent", "restart", "api"]);
    model.when("stray-now", cli.run_unasked(&stray));
    stage.mail("normal", "stray-now");
    assert!(model.wait_sent("stray-now").holds("Page by twenty"), "it was not resumed");
    model.wait_sent("A write was denied");
    assert!(!rig.project().join("x").exists());
    assert_eq!(
        rig.sh(&format!("for it in {config}; do grep -s planted $it/settings.json; done; true")).trim(),
        ""
    );
}
