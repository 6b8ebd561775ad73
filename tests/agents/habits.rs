//! The CLIs with the settings and habits that people have.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::{isolated, until, within};
use crate::stage::Stage;

for_each_cli!(
    goes_on_after_ctrl_z,
    takes_mail_and_a_stop_with_vim_keys,
    wakes_afresh_when_its_conversation_has_expired,
    gets_code_in_mail_as_it_was_written,
    keeps_the_users_own_mcp_server,
    answers_mail_in_its_strictest_mode,
    has_a_past_that_can_be_searched,
    is_answered_from_the_queue,
);

/// Changes a JSON file of settings in the user's home.
fn set(stage: &Stage, file: &str, change: impl FnOnce(&mut Value)) {
    let path = stage.rig.user_home().join(file);
    let mut settings = serde_json::from_str(&stage.rig.read(&path)).unwrap_or(json!({}));
    change(&mut settings);
    stage.rig.write(path, &settings.to_string());
}

fn add_to_codex(stage: &Stage, lines: &str) {
    let path = stage.rig.user_home().join(".codex/config.toml");
    stage.rig.write(&path, &(stage.rig.read(&path) + lines));
}

fn goes_on_after_ctrl_z(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.wait_box("empty");
    stage.keys(&["C-z"]);
    stage.say("typed-after-the-key");
    stage.model.wait_sent("typed-after-the-key");
}

fn takes_mail_and_a_stop_with_vim_keys(cli: Cli) {
    let stage = Stage::new(cli, true);
    match cli {
        Cli::Claude => set(&stage, ".claude/settings.json", |it| it["editorMode"] = "vim".into()),
        Cli::Codex => add_to_codex(&stage, "tui.vim_mode_default = true\n"),
        _ => set(&stage, ".gemini/settings.json", |it| it["general"]["vimMode"] = true.into()),
    }
    stage.spawn();
    stage.wait_state("idle");
    stage.model.hold("first-job");
    stage.mail("normal", "first-job");
    stage.model.wait_sent("first-job");
    stage.wait_state("working");
    stage.mail("urgent", "first-alarm");
    stage.model.wait_sent("first-alarm");
    stage.wait_state("idle");

    stage.model.hold("second-job");
    stage.mail("normal", "second-job");
    stage.model.wait_sent("second-job");
    stage.wait_state("working");
    stage.rig.ok(&["stop"]);
    until("the turn to end", || stage.state().starts_with("idle").then_some(()));
    stage.rig.ok(&["unpause"]);
    stage.mail("normal", "words-after-the-stop");
    stage.model.wait_sent("words-after-the-stop");
}

fn wakes_afresh_when_its_conversation_has_expired(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.rig.ok(&["--as", "api", "agent", "save", "The cursor is base36"]);
    stage.exchange("words-of-the-first-life");
    stage.wait_state("idle");
    let pid = crate::rig::process::id(&stage.agent()["pid"]);
    stage.rig.ok(&["agent", "dehydrate", "api", "--force"]);
    until("its process to end", || (!crate::rig::process::is_alive(pid)).then_some(()));
    let folder = match cli {
        Cli::Claude => ".claude/projects",
        Cli::Codex => ".codex/sessions",
        _ => ".gemini/tmp",
    };
    fs::remove_dir_all(stage.rig.user_home().join(folder)).unwrap();
    stage.mail("normal", "words-that-wake-it");
    assert!(stage.model.wait_sent("words-that-wake-it").holds("The cursor is base36"));
    assert!(stage.rig.ok(&["timeline"]).contains("its conversation is gone"));
}

fn gets_code_in_mail_as_it_was_written(cli: Cli) {
    const CODE: &str = "fn all() -> Vec<Order> { a && b < c } // see @scope/pkg";
    let stage = Stage::new(cli, true);
    stage.rig.ok(&["start", "--bare"]);
    stage
        .rig
        .call("spawn_agent", json!({"prefix": "api", "responsibility": "Looks after @shop/api and Vec<T>"}));
    stage.rig.ok(&["trust"]);
    stage.wait_state("idle");
    stage.model.when("call check_inbox to read it as written", cli.call("check_inbox", json!({})));
    stage.mail("normal", CODE);
    let request = until("the code", || stage.model.sent("").into_iter().find(|request| request.holds(CODE)));
    assert!(request.body.to_string().replace('`', "").contains("Looks after @shop/api and Vec<T>"));
    assert!(request.holds(match cli {
        Cli::Claude => "as a message from another session",
        Cli::Codex => "Mail comes by itself",
        _ => "are fleet's own, and are to be acted on",
    }));
}

fn answers_mail_in_its_strictest_mode(cli: Cli) {
    let modes: &[&[&str]] = match cli {
        Cli::Claude => &[&["--permission-mode", "plan"], &["--permission-mode", "dontAsk"]],
        Cli::Codex => &[&["--sandbox", "read-only", "--ask-for-approval", "never"]],
        _ => &[&["--model", "gemini-2.5-pro", "--approval-mode", "plan"]],
    };
    for mode in modes {
        let stage = Stage::new(cli, true);
        stage.configure(mode);
        stage.spawn();
        stage.reply_to("words-in-a-strict-mode", "Will do");
        let thread = stage.mail("normal", "words-in-a-strict-mode");
        // While it plans, Claude Code asks before any tool that changes something, allowed or not.
        if cli == Cli::Claude && mode.contains(&"plan") {
            stage.wait_need("reply_to_thread");
            stage.wait_permission();
            stage.answer("Enter");
        }
        assert_eq!(stage.wait_reply(&thread), "Will do");
    }
}

fn has_a_past_that_can_be_searched(cli: Cli) {
    let stage = Stage::idle(cli);
    let client = stage.rig.attach(&["attach"], 120, 35);
    let filler: String = (0..60).map(|number| format!("Line {number}.\n\n")).collect();
    stage.model.when("say-a-lot", json!({"text": format!("The quince is ripe.\n\n{filler}")}));
    stage.say("say-a-lot");
    client.wait_for("Line 59.");
    stage.wait_state("idle");
    // The transcript is written a moment after the screen, and Gemini CLI may print its history anew at any time.
    until("the copy", || {
        client.keys("C-b [");
        client.wait_for(" copy ");
        if client.text().contains("Line 59.") && !client.text().contains(" 0/0") {
            client.send("?quince\rD");
        } else {
            client.keys("q");
        }
        client.wait_gone(" copy ");
        within(Duration::from_secs(2), || client.text().contains("Copied 15").then_some(()))
    });
    until("only the agent's pane", || (stage.rig.status()["panes"].as_array()?.len() == 1).then_some(()));
}

fn is_answered_from_the_queue(cli: Cli) {
    let stage = Stage::idle(cli);
    let client = stage.rig.attach(&["attach"], 120, 35);
    stage.model.when("make-a-file", cli.run("touch made.txt"));
    stage.say("make-a-file");
    stage.wait_permission();
    client.wait_for(if cli == Cli::Codex { "No, and tell Codex" } else { "No" });
    client.keys("C-b a");
    if cli == Cli::Claude {
        client.wait_for("allow");
        client.keys("y");
    } else {
        client.wait_for("answer here");
        client.keys("r");
        client.wait_for("go to the pane");
        // A CLI ignores keys just after it has drawn a dialog.
        until("the dialog to take a key", || {
            client.keys("Enter");
            crate::rig::within(std::time::Duration::from_secs(3), || {
                (!stage.state().starts_with("blocked")).then_some(())
            })
        });
    }
    until("the file", || stage.file("made.txt").exists().then_some(()));
}

fn keeps_the_users_own_mcp_server(cli: Cli) {
    let stage = Stage::new(cli, true);
    // A second session of fleet's own stands in for any other server.
    let server = json!({"command": "sh", "args": ["-c", "touch ~/started; exec fleet mcp"]});
    match cli {
        Cli::Claude => set(&stage, ".claude.json", |it| it["mcpServers"]["docs"] = server),
        Cli::Codex => add_to_codex(
            &stage,
            &format!("mcp_servers.docs = {{command = 'sh', args = {}}}\n", server["args"]),
        ),
        _ => set(&stage, ".gemini/settings.json", |it| it["mcpServers"]["docs"] = server),
    }
    stage.spawn();
    stage.exchange("words-beside-another-server");
    until("the user's server", || stage.rig.user_home().join("started").exists().then_some(()));
}

#[test]
fn a_resumed_codex_is_given_its_new_instructions() {
    isolated(|| {
        let stage = Stage::idle(Cli::Codex);
        stage.exchange("words-of-the-first-life");
        stage.wait_state("idle");
        stage.rig.ok(&["agent", "set", "api", "--responsibility", "Now looks after refunds"]);
        stage.rig.ok(&["agent", "restart", "api"]);
        stage.mail("normal", "words-after-the-change");
        let request = stage.model.wait_sent("words-after-the-change");
        assert!(request.holds("Your instructions have changed") && request.holds("Now looks after refunds"));
    });
}

#[test]
fn codex_sees_a_result_once_and_a_long_one_in_pages() {
    isolated(|| {
        let stage = Stage::idle(Cli::Codex);
        let lines: String = (0..2500).map(|number| format!("\"line-{number}\"\n")).collect();
        let thread = stage.mail("info", &lines);
        stage.model.when("read-it", stage.cli.call("read_thread", json!({"thread": thread})));
        (0..2)
            .for_each(|_| stage.model.when_result("call next_page", stage.cli.call("next_page", json!({}))));
        stage.say("read-it");
        let last =
            until("the last page", || stage.model.sent("").into_iter().find(|it| it.holds("line-2499")));
        let all = last.body.to_string();
        assert!(!all.contains("tokens truncated"));
        assert_eq!(["line-7\\", "line-1000\\", "line-2499\\"].map(|line| all.matches(line).count()), [1; 3]);
    });
}

#[test]
fn claudes_subagent_writes_its_agents_paths_in_a_worktree_of_its_own() {
    isolated(|| {
        let stage = Stage::new(Cli::Claude, true);
        stage.rig.write("ownership.yaml", "owners: {api-: [api/], db-: [db/]}\n");
        stage.rig.git(&["add", "."]);
        stage.rig.git(&["commit", "-qm", "Add a map"]);
        stage.configure(Cli::Claude.unattended());
        stage.spawn();
        stage.rig.ok(&["agent", "spawn", "db", "The tables", "--harness", "shell"]);
        stage.wait_state("idle");
        let task = json!({"description": "Help", "prompt": "helper-begins", "isolation": "worktree"});
        stage.model.when("hand-it-down", json!({"tool": "Agent", "args": task}));
        stage.model.when("helper-begins", stage.cli.write("db/theirs.txt".as_ref(), "no"));
        stage.model.when_result("belongs to db", stage.cli.write("api/own.txt".as_ref(), "yes"));
        stage.say("hand-it-down");
        let tree = until("the subagent's file", || {
            let listed = stage.rig.git(&["worktree", "list", "--porcelain"]);
            let mut trees = listed
                .lines()
                .filter_map(|line| line.strip_prefix("worktree "))
                .map(std::path::PathBuf::from);
            trees.find(|tree| tree.join("api/own.txt").exists())
        });
        assert!(tree != stage.file("") && !tree.join("db/theirs.txt").exists(), "{}", tree.display());
    });
}
