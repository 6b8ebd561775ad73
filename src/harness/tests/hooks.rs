use serde_json::{Value, json};

use super::*;
use crate::harness::{HookEvent, HookReply, ToolCall, context_percent};

fn call(cli: &str, payload: Value) -> ToolCall {
    match harness(cli).read_hook(&payload).event {
        HookEvent::BeforeTool(call) => call,
        other => panic!("{other:?}"),
    }
}

fn answer(cli: &str, name: &str, answer: HookReply) -> Option<Value> {
    harness(cli).answer(&hook(cli, name), answer).map(|text| serde_json::from_str(&text).unwrap())
}

#[test]
fn every_captured_payload_is_understood() {
    let mut lines = Vec::new();
    for cli in ["claude", "codex", "gemini"] {
        for file in fs::read_dir(fixtures().join("hooks").join(cli)).unwrap() {
            let name = file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
            let hook = hook(cli, &name);
            assert!(hook.conversation.is_some() && hook.transcript.is_some(), "{cli} {name}");
            let event: String = format!("{:?}", hook.event).chars().take(300).collect();
            lines
                .push(format!("{cli}/{name}{}\n    {event}", if hook.subagent { " (subagent)" } else { "" }));
        }
    }
    lines.sort();
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_payload_of_any_shape_is_read() {
    for odd in [json!(null), json!(3), json!([[]]), json!({"questions": [7], "edits": 1, "command": {}})] {
        assert_eq!(harness("claude").read_hook(&odd).event, HookEvent::Other);
        let payload =
            json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": odd, "cwd": odd});
        assert!(call("claude", payload).paths.is_empty());
    }
}

#[test]
fn a_patch_names_every_file_that_it_touches() {
    let patch = "*** Begin Patch\n*** Update File: ../a\n*** Move to: /b c\n+*** Add File: no\n*** Delete File: ./d\n";
    let payload = json!({"hook_event_name": "PreToolUse", "cwd": "/p/q", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert_eq!(call("codex", payload).paths, ["/p/a", "/b c", "/p/q/d"].map(PathBuf::from));
}

#[test]
fn nothing_hides_in_a_command_that_the_operator_is_shown() {
    let command = format!("ls\r\x1b[2Krm x\n{}", "é".repeat(30_000));
    let call = call(
        "claude",
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}),
    );
    assert!(call.summary.starts_with("ls [2Krm x é") && call.summary.chars().count() == 201);
    assert!(
        call.detail.starts_with("ls\\r\\u{1b}[2Krm x\n") && call.detail.contains("10012 more characters")
    );
}

#[test]
fn mail_goes_only_where_the_agents_own_model_gets_it() {
    let mail = || HookReply::Context("hi".into());
    let context =
        |event| Some(json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": "hi"}}));
    for (cli, name, expected) in [
        ("claude", "Stop", context("Stop")),
        ("claude", "PostToolUseFailure", context("PostToolUseFailure")),
        ("claude", "StopFailure", None),
        ("claude", "PreToolUse.Bash", None),
        ("codex", "UserPromptSubmit", context("UserPromptSubmit")),
        ("codex", "Stop", Some(json!({"decision": "block", "reason": "hi"}))),
        ("codex", "PostToolUse.Bash", None),
        ("gemini", "BeforeAgent", context("BeforeAgent")),
        ("gemini", "AfterAgent", Some(json!({"decision": "deny", "reason": "hi"}))),
        ("gemini", "AfterTool.replace", None),
    ] {
        assert_eq!(answer(cli, name, mail()), expected, "{cli} {name}");
    }
    let in_subagent =
        harness("claude").read_hook(&json!({"hook_event_name": "PostToolUse", "agent_id": "a"}));
    assert_eq!(harness("claude").answer(&in_subagent, mail()), None);
}

#[test]
fn only_a_dialog_can_be_allowed() {
    let allowed = answer("claude", "PermissionRequest.Bash", HookReply::Allow).unwrap();
    assert_eq!(allowed["hookSpecificOutput"]["decision"]["behavior"], "allow");
    assert_eq!(answer("claude", "PreToolUse.Bash", HookReply::Allow), Some(json!({})));
    assert_eq!(answer("claude", "PermissionRequest.AskUserQuestion", HookReply::Allow), None);
    assert_eq!(answer("codex", "PermissionRequest.Bash", HookReply::Allow), None);
    assert_eq!(answer("gemini", "Notification.edit", HookReply::Allow), None);

    let no = || HookReply::Deny("why".into());
    assert_eq!(
        answer("codex", "PreToolUse.Bash", no()).unwrap()["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    assert_eq!(
        answer("gemini", "BeforeTool.replace", no()),
        Some(json!({"decision": "deny", "reason": "why"}))
    );
}

#[test]
fn context_use_is_the_last_count_in_the_transcript() {
    let claude = |side, tokens| json!({"isSidechain": side, "message": {"usage": {"input_tokens": tokens, "cache_read_input_tokens": tokens}}});
    let codex =
        json!({"payload": {"info": {"last_token_usage": {"total_tokens": 50}, "model_context_window": 200}}});
    for (cli, stop, entries, expected) in [
        (
            "claude",
            "Stop",
            vec![claude(false, 9), claude(false, 200_000), claude(true, 9), claude(false, 0)],
            Some(40),
        ),
        ("codex", "Stop", vec![codex, json!({"payload": {"info": null}})], Some(25)),
        ("gemini", "AfterAgent", vec![json!({"tokens": {"total": u64::MAX}})], Some(100)),
        ("gemini", "AfterAgent", vec![], None),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
        fs::write(&file, format!("{}\n{lines}{{\"torn", "x".repeat(2 << 20))).unwrap();
        let hook = Hook { transcript: Some(file.path().into()), ..hook(cli, stop) };
        assert_eq!(context_percent(&harness(cli), &hook), expected, "{cli}");
    }
}
