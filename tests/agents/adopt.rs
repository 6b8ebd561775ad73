//! A conversation that was begun outside fleet carries on as an agent's.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::Cli;
use crate::rig::{process, until};
use crate::stage::Stage;

const FIRST: &str = "the-very-first-prompt";

for_each_cli!(an_adopted_conversation_remembers_its_first_prompt,);

/// Has one turn with a CLI that is started by hand in the plain pane `api`, after `before`.
fn begin_by_hand(cli: Cli, before: &str) -> Stage {
    let stage = Stage::new(cli, true);
    stage.rig.git(&["worktree", "add", "-q", "-b", "mine", "../mine"]);
    stage.rig.ok(&["start", "--bare"]);
    stage.rig.ok(&["run", "--name", "api", "--", "sh"]);
    let flags = if cli == Cli::Codex { "--no-daemon" } else { "" };
    stage.rig.type_line("api", &format!("{before}{} {} {flags}", cli.name(), cli.args().join(" ")));
    stage.wait_state("idle");
    stage.model.when(FIRST, serde_json::json!({"text": "the-first-answer"}));
    stage.say(FIRST);
    stage.model.wait_sent(FIRST);
    until("the turn to be on record", || record(&stage.rig.user_home()));
    stage.wait_state("idle");
    stage
}

/// The CLI's own record of the conversation.
fn record(path: &Path) -> Option<PathBuf> {
    if path.is_dir() && !path.is_symlink() {
        return fs::read_dir(path).ok()?.flatten().find_map(|entry| record(&entry.path()));
    }
    let is_log = path.extension().is_some_and(|end| end == "jsonl" || end == "db-wal");
    (is_log && String::from_utf8_lossy(&fs::read(path).ok()?).contains("the-first-answer"))
        .then(|| path.to_owned())
}

fn remembers(stage: &Stage) {
    // Gemini CLI's extension waits for this.
    stage.rig.ok(&["trust"]);
    until("its launch", || stage.agent()["pid"].as_u64());
    stage.wait_state("idle");
    stage.exchange("words-after-joining");
    assert!(stage.model.wait_sent("words-after-joining").holds(FIRST));
    assert_eq!(stage.agent()["harness"], stage.cli.name());
}

fn an_adopted_conversation_remembers_its_first_prompt(cli: Cli) {
    let stage = begin_by_hand(cli, "cd ../mine && ");
    let file = record(&stage.rig.user_home()).unwrap();
    let name = file.file_stem().unwrap().to_str().unwrap();
    let id = &name[name.len() - if cli == Cli::Gemini { 8 } else { 36 }..];
    stage.say(if cli == Cli::Claude { "/exit" } else { "/quit" });
    stage.wait_state("unknown");
    stage.rig.ok(&["close", "api"]);

    // Neither the harness nor the folder is given anywhere.
    let config = serde_json::json!({"agents": {"default": {"harness": "shell", "args": cli.args()}}});
    stage.rig.write(".fleet/fleet.yaml", &config.to_string());
    stage.rig.ok(&["trust"]);
    stage.rig.ok(&["agent", "adopt", "api", "--conversation", id]);
    remembers(&stage);
    assert!(stage.agent()["worktree"].as_str().unwrap().ends_with("/mine"));
    assert_eq!(stage.agent()["branch"], "mine");
}

pub fn a_promoted_one_does_too(cli: Cli) {
    let stage = begin_by_hand(cli, "");
    let listed = stage.rig.json(&["agent", "conversations"])["conversations"].clone();
    assert_eq!(
        (&listed[0]["harness"], &listed[0]["prompt"]),
        (&cli.name().into(), &FIRST.into()),
        "{listed}"
    );
    let shell = process::id(&stage.rig.pane("api")["pid"]);
    stage.rig.ok(&["agent", "promote", "api", "api"]);
    remembers(&stage);
    until("the shell to end", || (!process::is_alive(shell)).then_some(()));
    assert_eq!(stage.rig.status()["panes"].as_array().unwrap().len(), 1);

    // It runs on under another name, with its hooks, its tools and its doorbell.
    stage.wait_state("idle");
    stage.rig.ok(&["agent", "rename", "api", "web"]);
    stage.reply_to("words-for-web", "Still here");
    let sent = stage
        .rig
        .call("send_message", serde_json::json!({"to": "web", "subject": "Hi", "body": "words-for-web"}));
    assert_eq!(stage.wait_reply(&sent["thread"]), "Still here");
    assert_eq!(stage.messages(&sent["thread"])[1]["from"], "web-");
}
