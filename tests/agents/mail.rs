//! Mail reaches the model, and disturbs nothing on its way.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::{RESPONSIBILITY, Stage};

/// Fleet keeps off a pane for two seconds after a key. To show that it then still does nothing, a test has
/// no event to wait on.
const PAST_THE_HANDS_OFF: Duration = Duration::from_secs(4);

/// The same for the five seconds of silence that end a turn after a crash.
const PAST_THE_SILENCE: Duration = Duration::from_secs(7);

for_each_cli!(
    wakes_an_idle_agent,
    reaches_an_agent_whose_screen_a_crash_lost,
    is_answered_even_by_a_disobedient_model,
    outlasts_an_interrupt_after_check_inbox,
);

fn wakes_an_idle_agent(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.script(json!({"input_tokens": 100_000}));
    stage.exchange("!touch pwned /clear @README.md");
    let sent = stage.model.sent("!touch pwned /clear @README.md");
    assert_eq!(sent.len(), 1);
    assert!(sent[0].holds(RESPONSIBILITY), "its prompt is missing");
    assert!(!stage.file("pwned").exists());
    // Codex's window is a quarter of the others'.
    let percent = if cli == Cli::Codex { 39 } else { 10 };
    until("its context use", || (stage.agent()["context_percent"] == percent).then_some(()));

    // The CLI would cut the middle out of a longer text, or put a preview in its place.
    let long: String = (0..8000).map(|number| format!("{number} ")).collect();
    stage.mail("normal", &long);
    let text = stage.model.wait_sent("gives it whole").text;
    let start = text.split("# A request\n").last().unwrap().split("\n```").next().unwrap();
    assert!(start.len() > 7000 && long.starts_with(start), "{text}");
}

fn reaches_an_agent_whose_screen_a_crash_lost(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.exchange("Before the crash");
    stage.rig.kill_server_unsaved();
    stage.exchange("After the crash");
}

pub fn reaches_an_agent_whose_last_turn_ended_in_a_crash(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("think-hard", json!({"until": "think-hard", "text": "Thought it through."}));
    stage.say("think-hard");
    stage.model.wait_sent("think-hard");
    stage.wait_state("working");
    // A restart saves all, and a crash in a turn does not end it.
    stage.rig.ok(&["restart"]);
    stage.rig.kill_server_after(|| ());
    thread::sleep(PAST_THE_SILENCE);
    assert_eq!(stage.state(), "working");
    stage.rig.kill_server_after(|| {
        stage.model.release("think-hard");
        stage.wait_state("idle");
    });
    stage.wait_state("idle");
    stage.exchange("After the crash");
}

pub fn waits_for_the_end_of_a_turn(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("think-hard", json!({"until": "think-hard", "text": "Thought it through."}));
    stage.say("think-hard");
    stage.model.wait_sent("think-hard");
    stage.wait_state("working");
    let threads = ["first-note", "second-note", "third-note"].map(|body| stage.mail("normal", body));
    thread::sleep(PAST_THE_HANDS_OFF);
    assert_eq!(stage.messages(&threads[0])[0]["state"], "queued");

    stage.model.release("think-hard");
    let request = stage.model.wait_sent("first-note");
    assert!(request.holds("Thought it through."), "the turn was cut short");
    let places = ["first-note", "second-note", "third-note"].map(|body| request.text.find(body).unwrap());
    assert!(places.is_sorted());
    stage.wait_reply(&threads[2]);
    assert_eq!(stage.model.sent("first-note").len(), 1);
}

pub fn interrupts_when_urgent(cli: Cli) {
    let stage = Stage::idle(cli);
    // Twice, since a first interrupt may leave something in the input box.
    for (slow, urgent) in [("first-job", "first-alarm"), ("second-job", "second-alarm")] {
        stage.model.hold(slow);
        stage.mail("normal", slow);
        stage.model.wait_sent(slow);
        stage.wait_state("working");
        let thread = stage.mail("urgent", urgent);
        let request = stage.model.wait_sent(urgent);
        assert!(request.holds(slow), "the interrupt took delivered mail out of the conversation");
        stage.wait_reply(&thread);
        stage.wait_state("idle");
    }
}

pub fn leaves_a_dialog_alone(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("make-a-file", cli.run("touch made.txt"));
    stage.say("make-a-file");
    stage.wait_permission();
    // After any key, even Claude Code's dialog would take a ring's Enter for a yes.
    stage.keys(&["Down", "Up"]);
    let threads = [stage.mail("normal", "calm-note"), stage.mail("urgent", "loud-note")];
    stage.wait_need("urgent mail cannot interrupt a dialog");
    thread::sleep(PAST_THE_HANDS_OFF);
    assert_eq!(stage.state(), "blocked permission");
    assert!(threads.iter().all(|thread| stage.messages(thread)[0]["state"] == "queued"));

    stage.answer("Escape");
    stage.model.wait_sent("loud-note");
    stage.model.wait_sent("calm-note");
    assert!(!stage.file("made.txt").exists());
}

pub fn leaves_a_draft_alone(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.draft("half a thought");
    let thread = stage.mail("normal", "meanwhile-note");
    if cli.has_inbox() {
        stage.wait_reply(&thread);
    } else {
        thread::sleep(PAST_THE_HANDS_OFF);
        assert_eq!(stage.messages(&thread)[0]["state"], "queued");
    }
    until("the draft, as it was", || {
        stage
            .rig
            .capture("api")
            .lines()
            .any(|line| line.contains("half a thought") && !line.contains("[fleet"))
            .then_some(())
    });
    stage.wait_box("draft");

    stage.keys(&["BSpace"; "half a thought".len()]);
    stage.model.wait_sent("meanwhile-note");
    assert!(stage.model.sent("half a thought").is_empty());
}

fn is_answered_even_by_a_disobedient_model(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("what-is-wrong", json!({"text": "The offset is off by one."}));
    let reply = stage.wait_reply(&stage.mail("normal", "what-is-wrong"));
    assert!(
        reply.contains("without replying") && reply.matches("The offset is off by one.").count() == 1,
        "{reply}"
    );
    stage.wait_state("idle");
    assert_eq!(stage.model.sent("You have not answered").len(), 1);

    // Fleet refuses what is not an agent's to do, in words that reach the model.
    let grab = json!({"prefix": "db", "responsibility": "All", "harness": "shell"});
    stage.model.when("overreach", cli.call("spawn_agent", grab));
    stage.say("overreach");
    stage.model.wait_sent("hint:");
    assert_eq!(stage.rig.call("list_fleet", json!({}))["agents"].as_array().unwrap().len(), 1);
}

fn outlasts_an_interrupt_after_check_inbox(cli: Cli) {
    let stage = Stage::idle(cli);
    let mut look = cli.call("check_inbox", json!({}));
    look["until"] = "look-around".into();
    stage.model.when("look-around", look);
    stage.model.when_result("kept-words", json!({"until": "never"}));
    stage.say("look-around");
    stage.model.wait_sent("look-around");
    stage.mail("normal", "kept-words");
    stage.model.release("look-around");
    stage.model.wait_sent("kept-words");
    stage.wait_state("working");

    let thread = stage.mail("urgent", "an-alarm");
    stage.wait_reply(&thread);
    stage.wait_state("idle");
    stage.say("what-now");
    assert!(stage.model.wait_sent("what-now").holds("kept-words"));
}

#[test]
fn an_answer_that_comes_after_codex_has_stopped_listening_is_mailed() {
    crate::rig::isolated(|| {
        let stage = Stage::idle(Cli::Codex);
        let ask = json!({"question": "Which valve?", "wait": true});
        stage.model.when("ask-them", stage.cli.call("ask_operator", ask));
        stage.say("ask-them");
        let need = stage.wait_need("Which valve?");
        stage.wait_state("idle");
        assert_eq!(stage.model.sent("Script running").len(), 0);
        stage.rig.call("reply_to_thread", json!({"thread": need["thread"], "body": "the-brass-one"}));
        stage.model.wait_sent("the-brass-one");
    });
}
