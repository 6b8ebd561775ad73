//! An agent sleeps, and wakes knowing what it knew and what has changed.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::{Rig, process, until};
use crate::stage::Stage;

const FACT: &str = "The cursor is opaque base36";

for_each_cli!(stays_awake_for_a_background_job, wakes_with_a_colleagues_lesson_under_their_name);

fn saves_when_asked(stage: &Stage) {
    // Each time: a turn that follows a save, such as Claude Code starts when a job ends, calls for another.
    let mut rule = stage.cli.call("save_context", json!({"text": FACT}));
    rule["when"] = "Save your context".into();
    stage.model.script(rule);
}

fn wait_asleep(stage: &Stage) {
    until("it to sleep", || (stage.agent()["lifecycle"] == "dehydrated").then_some(()));
}

pub fn wakes_fresh_with_its_memory_the_change_and_the_mail(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.rig.write("ownership.yaml", "owners: {api-: [api/]}\n");
    stage.rig.write("api/paging.rs", "const PAGE: u32 = 20;\n");
    stage.rig.git(&["add", "."]);
    stage.rig.git(&["commit", "-qm", "Add paging"]);
    stage.spawn();
    stage.wait_state("idle");
    // Too large a conversation to be worth resuming.
    stage.model.script(json!({"input_tokens": 150_000}));
    stage.exchange("words-of-the-first-life");
    until("its context use", || (stage.agent()["context_percent"].as_u64() > Some(10)).then_some(()));

    let pid = process::id(&stage.agent()["pid"]);
    saves_when_asked(&stage);
    stage.rig.ok(&["agent", "dehydrate", "api"]);
    wait_asleep(&stage);
    until("its process to end", || (!process::is_alive(pid)).then_some(()));

    stage.rig.write("api/paging.rs", "const PAGE: u32 = 75;\n");
    stage.rig.git(&["commit", "-qam", "Make pages larger"]);
    stage.exchange("words-that-wake-it");
    let request = stage.model.wait_sent("words-that-wake-it");
    for known in [FACT, "Make pages larger", "api/paging.rs"] {
        assert!(request.holds(known), "{known}");
    }
    assert!(
        !request.holds("\"role\":\"assistant\"") && !request.holds("\"role\":\"model\""),
        "it was resumed"
    );
}

fn stays_awake_for_a_background_job(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.configure(cli.unattended());
    stage.spawn();
    stage.wait_state("idle");
    stage
        .model
        .when("start-the-job", cli.run_in_background("touch begun; until [ -e finish ]; do sleep 0.2; done"));
    stage.say("start-the-job");
    until("the job", || stage.file("begun").exists().then_some(()));
    stage.wait_state("idle");
    stage.exchange("words-sent-while-the-job-runs");
    saves_when_asked(&stage);

    // One that becomes idle later, and is allowed longer, shows that the other has had its chance.
    let agents = json!({"default": {"harness": cli.name(), "args": cli.unattended(), "sleep_after": 0.2}, "witness": {"args": [], "sleep_after": 2}});
    stage.rig.write(".fleet/fleet.yaml", &json!({"agents": agents}).to_string());
    stage.rig.spawn_scripted("witness");
    until("the witness to sleep", || (stage.rig.agent("witness")["lifecycle"] == "dehydrated").then_some(()));
    assert!(stage.agent()["lifecycle"] == "live" && stage.model.sent("Save your context").is_empty());

    std::fs::write(stage.file("finish"), "").unwrap();
    wait_asleep(&stage);
}

fn wakes_with_a_colleagues_lesson_under_their_name(cli: Cli) {
    let ann = Rig::started();
    ann.git(&["config", "--global", "user.name", "Ann"]);
    ann.git(&["init", "-q", "--bare", "../origin.git"]);
    let origin = ann.root().join("origin.git").display().to_string();
    ann.spawn_shell("api");
    ann.call_as("api", "save_context", json!({"text": format!("Next: my-own-plans\n## Lessons\n- {FACT}")}));
    ann.ok(&["sync", &origin]);

    let stage = Stage::new(cli, true);
    stage.spawn();
    stage.wait_state("idle");
    stage.rig.ok(&["sync", &origin]);
    stage.rig.ok(&["agent", "restart", "api", "--fresh"]);
    stage.exchange("words-after-the-sync");
    let request = stage.model.wait_sent("words-after-the-sync");
    assert!(request.holds(&format!("by Ann) {FACT}")) && !request.holds("my-own-plans"));
}
