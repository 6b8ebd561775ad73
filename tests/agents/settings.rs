//! Fleet adds to the user's and the project's settings, and tells when one of them cuts an agent off.

use serde_json::Value;

use crate::cli::Cli;
use crate::rig::isolated;
use crate::stage::Stage;

for_each_cli!(hooks_that_the_project_turns_off_are_flagged);

/// `api-`, asking nothing, in a project that has committed these files.
fn with_files(cli: Cli, files: &[(&str, &str)]) -> Stage {
    let stage = Stage::new(cli, true);
    files.iter().for_each(|(path, text)| stage.rig.write(path, text));
    stage.rig.git(&["add", "."]);
    stage.rig.git(&["commit", "-qm", "Set up the CLI"]);
    stage.configure(cli.unattended());
    stage.spawn();
    stage
}

fn detail(need: &Value) -> &str {
    need["detail"].as_str().unwrap()
}

fn hooks_that_the_project_turns_off_are_flagged(cli: Cli) {
    let file = match cli {
        Cli::Claude => (".claude/settings.json", r#"{"disableAllHooks": true}"#),
        Cli::Codex => (".codex/config.toml", "[features]\nhooks = false\n"),
        _ => (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
    };
    let stage = with_files(cli, &[file]);
    assert!(
        detail(&stage.wait_need(if cli == Cli::Gemini {
            "has not become ready"
        } else {
            "runs none of fleet's hooks"
        }))
        .contains(file.0)
    );
}

#[test]
fn tools_that_gemini_is_not_allowed_are_flagged() {
    isolated(|| {
        let stage =
            with_files(Cli::Gemini, &[(".gemini/settings.json", r#"{"mcp": {"allowed": ["docs"]}}"#)]);
        assert!(detail(&stage.wait_need("has none of fleet's tools")).contains("mcp.allowed"));
    });
}

#[test]
fn gemini_obeys_the_projects_deny_rules() {
    isolated(|| {
        let rule = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\n\
                    priority = 900\ndenyMessage = 'not-in-this-shop'\n";
        let files = [(".gemini/settings.json", r#"{"policyPaths": ["rules"]}"#), ("rules/shop.toml", rule)];
        let stage = with_files(Cli::Gemini, &files);
        stage.wait_state("idle");
        stage.model.when("make-a-file", stage.cli.run("touch made.txt"));
        stage.say("make-a-file");
        stage.model.wait_sent("not-in-this-shop");
        assert!(!stage.file("made.txt").exists());
        stage.exchange("Its tools still work");
    });
}

#[test]
fn codex_is_sent_the_projects_instructions_and_fleets() {
    isolated(|| {
        let stage =
            with_files(Cli::Codex, &[(".codex/config.toml", "developer_instructions = 'shop-manners'")]);
        stage.exchange("Hello");
        let sent = stage.model.wait_sent("Hello");
        assert!(sent.holds("shop-manners") && sent.holds(crate::stage::RESPONSIBILITY));
    });
}

#[test]
fn claude_that_refuses_other_sessions_goes_on_refusing_and_gets_its_mail() {
    isolated(|| {
        let stage =
            with_files(Cli::Claude, &[(".claude/settings.json", r#"{"crossSessionInbound": "refuse"}"#)]);
        stage.exchange("Hello");
        let ours = stage.rig.read(stage.rig.state().join("agents/api/settings.json"));
        assert!(ours.contains("hooks") && !ours.contains("crossSessionInbound"), "{ours}");
    });
}

#[test]
fn a_newer_cli_whose_screens_have_changed_is_reported_as_that() {
    crate::rig::isolated(|| {
        let stage = Stage::new(Cli::Pi, true);
        let old = serde_json::json!({"like": "pi", "tested_with": "1.0.0", "env": {"PI_PROGRAM_STATUS": "0"}, "screens": [{"is": "idle", "match": "^an old box"}]});
        let config =
            serde_json::json!({"agents": {"default": {"harness": "old"}}, "harnesses": {"old": old}});
        stage.rig.write(".fleet/fleet.yaml", &config.to_string());
        stage.rig.ok(&["trust"]);
        stage.spawn();
        let words = "which is newer than the tested 1.0.0, and its screens no longer match";
        let is_told = || stage.rig.ok(&["needs"]).contains(words).then_some(());
        assert!(crate::rig::within(std::time::Duration::from_secs(120), is_told).is_some());
    });
}
