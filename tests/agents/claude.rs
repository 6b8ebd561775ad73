//! What only Claude Code has.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::isolated;
use crate::rig::until;
use crate::stage::Stage;

#[test]
fn a_permission_is_answered_from_outside_the_pane() {
    isolated(|| {
        let stage = Stage::idle(Cli::Claude);
        for (verdict, told) in [("deny", "The operator denied this."), ("allow", "File created")] {
            let (prompt, file) = (format!("try-to-{verdict}"), stage.file(verdict));
            stage
                .model
                .when(&prompt, json!({"tool": "Write", "args": {"file_path": file, "content": "a line\n"}}));
            stage.say(&prompt);
            assert_eq!(stage.wait_need(&format!("asks permission: {verdict}"))["detail"], "+a line");
            stage.rig.ok(&["agent", "permit", "api", verdict]);
            stage.model.wait_sent(told);
            stage.wait_state("idle");
            assert_eq!(file.exists(), verdict == "allow");
        }
    });
}

#[test]
fn a_claude_that_the_agent_runs_takes_neither_its_mail_nor_its_place() {
    isolated(|| {
        let stage = Stage::idle(Cli::Claude);
        // Given the agent's own settings, it runs fleet's hooks, with the agent's identity.
        let command = std::fs::read_to_string(format!("/proc/{}/cmdline", stage.agent()["pid"])).unwrap();
        let settings = command.split('\0').skip_while(|arg| *arg != "--settings").nth(1).unwrap();
        stage.model.when("delegate", Cli::Claude.run(&format!("claude --settings {settings} -p inner-job")));
        stage.model.when("inner-job", json!({"until": "inner-job", "text": "inner-result"}));
        stage.say("delegate");
        stage.wait_permission();
        let conversation = stage.agent()["conversation"].clone();
        stage.answer("Enter");
        stage.model.wait_sent("inner-job");
        stage.mail("normal", "outer-note");
        stage.model.release("inner-job");

        assert!(stage.model.wait_sent("outer-note").holds("delegate"), "the inner one took the mail");
        assert!(!stage.model.sent("inner-result").is_empty());
        assert_eq!(stage.agent()["conversation"], conversation);
    });
}

#[test]
fn it_is_working_while_a_subagent_is() {
    isolated(|| {
        let stage = Stage::idle(Cli::Claude);
        let args = json!({"description": "helper", "prompt": "sub-task", "subagent_type": "general-purpose"});
        stage.model.when("split-the-work", json!({"tool": "Agent", "args": args}));
        stage.model.hold("sub-task");
        stage.say("split-the-work");
        stage.wait_state("working subagents");
        stage.model.release("sub-task");
        stage.wait_state("idle");
    });
}

#[test]
fn after_clear_its_new_conversation_is_the_one_to_resume() {
    isolated(|| {
        let stage = Stage::idle(Cli::Claude);
        stage.exchange("old-note");
        stage.wait_state("idle");
        let old = stage.agent()["conversation"].clone();
        stage.say("/clear");
        until("a clear screen", || (!stage.rig.capture("api").contains("You have mail")).then_some(()));
        stage.exchange("new-note");
        assert!(!stage.model.wait_sent("new-note").holds("old-note"));
        assert_ne!(stage.agent()["conversation"], old);
    });
}

#[test]
fn mail_arrives_with_permissions_bypassed_and_settings_of_the_operators_own() {
    isolated(|| {
        let mut stage = Stage::new(Cli::Claude, true);
        // It refuses this mode to root, unless told that it is in a sandbox, as it is here.
        stage.rig.set_env("IS_SANDBOX", "1");
        let settings = r#"{"skipDangerousModePermissionPrompt": true}"#;
        stage.configure(&["--permission-mode", "bypassPermissions", "--settings", settings]);
        stage.spawn();
        stage.exchange("any-note");
    });
}

#[test]
fn it_can_be_woken_by_typing_instead() {
    isolated(|| {
        let stage = Stage::new(Cli::Claude, true);
        let typed = "{doorbell: typed, files: {'{files}/settings.json': {crossSessionInbound: null}}}";
        stage.rig.write(
            ".fleet/fleet.yaml",
            &format!("agents: {{default: {{harness: claude}}}}\nharnesses: {{claude: {typed}}}"),
        );
        stage.rig.ok(&["trust"]);
        stage.spawn();
        stage.exchange("any-note");
        assert!(!stage.model.wait_sent("any-note").text.contains("Another Claude session"));
    });
}
