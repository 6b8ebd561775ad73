//! An agent outlives the server, resumes after a shutdown, and gets the keys and settings of its user.

use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use serde_json::json;

use crate::cli::Cli;
use crate::rig::isolated;
use crate::rig::until;
use crate::stage::{BEFORE_ENTER, RESPONSIBILITY, Stage};

for_each_cli!(outlive_a_restart_at_a_dialog, take_shift_enter_for_a_new_line,);

pub fn resume_after_a_shutdown(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.exchange("remember-the-heron");
    stage.wait_state("idle");
    let before = stage.agent();
    stage.rig.ok(&["kill-server"]);
    stage.rig.ok(&["start", "--bare"]);
    stage.rig.ok(&["resume"]);

    stage.exchange("which-bird");
    let request = stage.model.wait_sent("which-bird");
    assert!(request.holds("remember-the-heron") && request.holds(RESPONSIBILITY));
    let after = stage.agent();
    assert_ne!(after["pid"], before["pid"]);
    assert_eq!((&after["conversation"], &after["worktree"]), (&before["conversation"], &before["worktree"]));
}

fn outlive_a_restart_at_a_dialog(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when("make-a-file", cli.run("touch made.txt"));
    stage.say("make-a-file");
    stage.wait_permission();
    let (pid, server) = (stage.agent()["pid"].clone(), stage.rig.status()["pid"].clone());
    stage.reply_to("waiting-note", "Still here");
    let thread = stage.mail("normal", "waiting-note");

    stage.rig.ok(&["restart"]);
    assert_ne!(stage.rig.status()["pid"], server);
    assert_eq!((stage.state().as_str(), &stage.agent()["pid"]), ("blocked permission", &pid));
    stage.wait_need("asks permission: touch made.txt");
    assert!(!stage.file("made.txt").exists());

    stage.answer("Enter");
    // The reply goes through an MCP connection that was made to the old server.
    assert_eq!(stage.wait_reply(&thread), "Still here");
    assert!(stage.file("made.txt").exists());
}

fn take_shift_enter_for_a_new_line(cli: Cli) {
    let stage = Stage::idle(cli);
    let client = stage.rig.attach(&["attach", "api"], 160, 40);
    client.wait_for("Agents");
    stage.wait_box("empty");
    let write = |line| {
        client.paste(line);
        client.wait_for(line);
        thread::sleep(BEFORE_ENTER);
    };
    write("upper-line");
    client.keys("S-Enter");
    write("lower-line");
    stage.submit(|| client.keys("Enter"));
    assert!(stage.model.wait_sent("upper-line").text.contains("upper-line\nlower-line"));
}

pub fn run_the_users_own_hooks_too(cli: Cli) {
    let stage = Stage::new(cli, true);
    let (rig, home) = (&stage.rig, stage.rig.user_home());
    rig.write(rig.bin().join("x"), "#!/bin/sh\ncat > \"$HOME/heard\"\n");
    fs::set_permissions(rig.bin().join("x"), fs::Permissions::from_mode(0o755)).unwrap();
    let hook = json!([{"hooks": [{"type": "command", "command": "exec x"}]}]);
    match cli {
        Cli::Claude => {
            rig.write(home.join(".claude/settings.json"), &json!({"hooks": {"Stop": hook}}).to_string())
        }
        Cli::Codex => {
            let file = home.join(".codex/config.toml");
            let hash = "sha256:bfa7f5fcf87f5c7af58106180f289c92851ba4969eb1862a6142b92a9a366455";
            let hook = "hooks.Stop = [{hooks = [{type = 'command', command = 'exec x', timeout = 10}]}]";
            let trust = format!("hooks.state.'{}:stop:0:0'.trusted_hash = '{hash}'", file.display());
            rig.write(&file, &format!("{}{hook}\n{trust}\n", rig.read(&file)));
        }
        Cli::Gemini | Cli::Qwen => {
            let file = home.join(format!(".{}/settings.json", cli.name()));
            let mut settings: serde_json::Value = serde_json::from_str(&rig.read(&file)).unwrap();
            settings["hooks"][if cli == Cli::Qwen { "Stop" } else { "AfterAgent" }] = hook;
            rig.write(&file, &settings.to_string());
        }
        Cli::Copilot => {
            let hooks = json!({"version": 1, "hooks": {"Stop": [{"type": "command", "bash": "x"}]}});
            rig.write(home.join(".copilot/hooks/mine.json"), &hooks.to_string())
        }
        Cli::OpenCode => rig.write(
            home.join(".config/opencode/plugins/mine.js"),
            "export const Mine = async ({ $ }) => ({ 'chat.message': async () => void await $`echo hook_event_name | x` });",
        ),
        Cli::Pi => rig.write(
            home.join(".pi/agent/extensions/mine.js"),
            "export default (pi) => pi.on('agent_end', () => void pi.exec('sh', ['-c', 'echo hook_event_name | x']));",
        ),
    }
    stage.spawn();
    stage.exchange("any-note");
    until("the user's hook", || rig.read(home.join("heard")).contains("hook_event_name").then_some(()));
    assert!(rig.ok(&["doctor"]).contains("resumes its conversation"));
}

#[test]
fn geminis_extension_is_silent_in_a_session_that_fleet_did_not_start() {
    isolated(|| {
        let stage = Stage::idle(Cli::Gemini);
        let mut gemini = stage.rig.program("gemini", &[Cli::Gemini.args(), &["-p", "on-my-own"]].concat());
        let output = crate::rig::Output::of(&mut gemini);
        assert_eq!((output.code, output.stdout.trim()), (0, "ok"), "{}", output.stderr);
        let complaints = output.stderr.to_lowercase();
        assert!(!["mcp", "hook", "fleet"].iter().any(|word| complaints.contains(word)), "{}", output.stderr);
        let request = stage.model.wait_sent("on-my-own");
        assert!(!request.holds(RESPONSIBILITY) && !request.holds("mcp_fleet"));
    });
}
