//! Fleet tells each state that a CLI has, with no client attached.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(
    at_a_trust_dialog_in_a_small_tile,
    at_the_dialogs_of_a_turn,
    when_a_turn_ends_badly,
    when_started_by_hand
);

pub fn at_a_trust_dialog(cli: Cli) {
    let stage = Stage::new(cli, false);
    if cli == Cli::Pi {
        // It asks only of a project that has settings for it.
        stage.rig.write(".pi/settings.json", "{}");
        stage.rig.git(&["add", ".pi"]);
        stage.rig.git(&["commit", "-qm", "Add pi's settings"]);
    }
    stage.spawn();
    stage.reply_to("early-note", "Here now");
    let thread = stage.mail("normal", "early-note");
    stage.wait_state("blocked trust");
    stage.wait_need("asks whether to trust its folder");
    assert_eq!(stage.messages(&thread)[0]["state"], "queued");

    if cli == Cli::Claude {
        until("yes to be chosen", || {
            let chosen = stage.rig.capture("api").contains("❯ Yes");
            if !chosen {
                stage.keys(&["Down"]);
                std::thread::sleep(crate::stage::BEFORE_ENTER);
            }
            chosen.then_some(())
        });
    }
    stage.answer("Enter");
    assert_eq!(stage.wait_reply(&thread), "Here now");
}

fn at_a_trust_dialog_in_a_small_tile(cli: Cli) {
    let stage = Stage::new(cli, false);
    stage.rig.ok(&["start", "--bare"]);
    let client = stage.rig.attach(&["attach", "--no-hud"], 30, 7);
    until("the client", || (stage.rig.status()["clients"] == 1).then_some(()));
    stage.spawn();
    stage.wait_need("api ");
    drop(client);
}

fn at_the_dialogs_of_a_turn(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("first-try", cli.run("touch denied.txt"));
    stage.say("first-try");
    stage.wait_permission();
    assert_eq!(stage.wait_need("asks permission: touch denied.txt")["answerable"], cli == Cli::Claude);
    stage.answer("Escape");
    stage.wait_state(if cli == Cli::Codex { "idle interrupted" } else { "idle denied" });

    // No hook fires between the yes and the command's end.
    stage.model.when("second-try", cli.run("touch allowed.txt; until test -e go; do sleep 0.1; done"));
    stage.say("second-try");
    stage.wait_permission();
    stage.answer("Enter");
    until("the command", || stage.file("allowed.txt").exists().then_some(()));
    stage.wait_state("working");
    stage.rig.write(stage.file("go"), "");
    stage.wait_state("idle");
    assert!(!stage.file("denied.txt").exists());
    assert_eq!(stage.agent()["unseen"], true);

    if let Some(question) = cli.ask() {
        stage.model.when("ask-me", question);
        stage.say("ask-me");
        stage.wait_state("blocked question");
        assert_eq!(stage.wait_need("has a question")["answerable"], false);
        stage.answer("Enter");
        stage.wait_state("idle");
    }
}

fn when_a_turn_ends_badly(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.script(json!({"when": "go-wrong", "status": 400}));
    stage.say("go-wrong");
    stage.wait_state("idle error");

    stage.model.when("carry-on", json!({"text": "I got a 429. Would you like to proceed?"}));
    stage.say("carry-on");
    stage.wait_screen("Would you like to proceed?");
    stage.wait_state("idle");

    stage.model.hold("think-hard");
    stage.say("think-hard");
    stage.model.wait_sent("think-hard");
    stage.wait_state("working");
    stage.keys(&["Escape"]);
    stage.wait_state("idle interrupted");

    if cli == Cli::Claude {
        // It has put the prompt back.
        stage.wait_box("draft");
        stage.keys(&["C-u"]);
    }
    stage.say(if cli == Cli::Claude { "/exit" } else { "/quit" });
    stage.rig.wait_state("api", "exited");
    assert_eq!(stage.agent()["lifecycle"], "exited");
}

fn when_started_by_hand(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.rig.ok(&["start", "--bare"]);
    stage.rig.ok(&["run", "--name", "api", "--", "sh"]);
    let flags = if cli == Cli::Codex { "--no-daemon" } else { "" };
    stage.rig.type_line("api", &format!("{} {} {flags}", cli.name(), cli.args().join(" ")));
    stage.wait_state("idle");
    stage.model.when("make-a-file", cli.run("touch made.txt"));
    stage.say("make-a-file");
    stage.wait_permission();
    stage.answer("Enter");
    stage.wait_state("idle");
    stage.say(if cli == Cli::Claude { "/exit" } else { "/quit" });
    stage.wait_state("unknown");
}
