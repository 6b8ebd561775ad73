//! Each agent has one memory and one bus, reads what binds it unasked, and gets tools as they come into use.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::{isolated, until};
use crate::stage::Stage;

for_each_cli!(
    reaches_a_tool_that_was_not_listed_at_its_start,
    is_shown_a_lesson_at_the_edit_and_news_at_the_next_turn
);

fn reaches_a_tool_that_was_not_listed_at_its_start(cli: Cli) {
    let stage = Stage::idle(cli);
    let args = json!({"item": "count", "note": "n: 2"});
    // Codex never lists its tools again.
    let call = if cli == Cli::Codex {
        cli.call("more_tools", json!({"tool": "task_done", "args": args}))
    } else {
        cli.call("task_done", args)
    };
    stage.model.when("Count them", call);
    stage.rig.ok(&["task", "add", "count", "Count them\nAcceptance:\n- number n >= 1"]);
    stage.exchange("A turn in which to take the new list in");
    stage.rig.ok(&["task", "mail", "count", "api"]);
    until("the verdict", || (stage.rig.json(&["task", "show", "count"])["state"] == "ok").then_some(()));
}

fn is_shown_a_lesson_at_the_edit_and_news_at_the_next_turn(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.configure(cli.unattended());
    stage.spawn();
    stage.wait_state("idle");
    stage.rig.call_as("api", "save_context", json!({"text": "## Lessons\n- valve.txt leaks under pressure"}));
    stage.model.when("add-a-valve", cli.write(&stage.file("valve.txt"), "A valve"));
    stage.say("add-a-valve");
    stage.model.wait_sent("valve.txt leaks under pressure");
    stage.wait_state("idle");
    stage.rig.write(".fleet/spec.md", "No valves");
    stage.exchange("the-next-turn");
    assert!(stage.model.wait_sent("the-next-turn").holds("spec.md has changed"));
}

#[test]
fn claude_codes_own_memory_and_messages_do_not_go_round_the_fleet() {
    isolated(|| {
        let stage = Stage::idle(Cli::Claude);
        let Stage { rig, model, cli } = &stage;
        let note = rig.state().join("agents/api/memory/MEMORY.md");
        model.when("remember-it", cli.write(&note, "A note of the first agent"));
        stage.say("remember-it");
        until("the note", || rig.read(&note).contains("first agent").then_some(()));
        stage.wait_state("idle");
        assert!(model.wait_sent("remember-it").holds(note.parent().unwrap().to_str().unwrap()));

        rig.call("spawn_agent", json!({"prefix": "db", "responsibility": "The store"}));
        rig.ok(&["mail", "send", "db", "Hello", "words-for-the-second"]);
        assert!(!model.wait_sent("words-for-the-second").holds("A note of the first agent"));

        model.when("tell-db", json!({"tool": "SendMessage", "args": {"to": "db", "summary": "Hello", "message": "Round the bus"}}));
        stage.say("tell-db");
        model.wait_sent("Use fleet's send_message with `to: db`");
        stage.wait_state("idle");

        rig.write(".fleet/spec.md", "Orders are never deleted.");
        model.when(
            "read-the-spec",
            json!({"tool": "Read", "args": {"file_path": rig.home().join("spec.md")}}),
        );
        stage.say("read-the-spec");
        until("the spec", || {
            model.sent("never deleted").into_iter().find(|request| !request.results.is_empty())
        });
        stage.wait_state("idle");
        rig.ok(&["agent", "restart", "api", "--fresh"]);
        stage.exchange("in-a-new-conversation");
        assert!(model.wait_sent("in-a-new-conversation").holds("A note of the first agent"));
    });
}
