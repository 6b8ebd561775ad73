use super::*;
use crate::harness::{Doorbell, is_marker};

#[test]
fn every_built_in_harness_is_valid() {
    for name in ["claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen", "shell", "scripted"] {
        harness(name).definition.validate().unwrap();
    }
}

#[test]
fn an_entry_changes_only_the_keys_that_it_gives() {
    let all = defined(
        "{claude: {doorbell: typed, hooks: {events: {PreCompact: null}}}, mine: {like: codex, command: [x]}}",
    );
    let all = all.unwrap();
    let claude = all.get("claude").unwrap();
    assert!(matches!(claude.doorbell(), Doorbell::Typed { .. }));
    let events = &claude.definition.hooks.as_ref().unwrap().events;
    assert!(events.contains_key("Stop") && !events.contains_key("PreCompact"));
    assert_eq!(all.get("mine").unwrap().doorbell(), harness("codex").doorbell());
}

#[test]
fn a_faulty_entry_is_refused_with_its_cause() {
    for (text, cause) in [
        ("a: {}", "missing field `command`"),
        ("a: aider", "expected a map"),
        ("a: {command: []}", "names no program"),
        ("a: {command: [a], comand: 1}", "unknown field `comand`"),
        ("a: {command: [a], doorbell: typed}", "needs `input.empty`"),
        ("a: {command: [a], titles: [{is: idle, match: '('}]}", "unclosed group"),
        ("a: {command: [a], lost_conversation: '('}", "unclosed group"),
        ("a: {like: clod}", "names no built-in"),
        ("'a; b': {command: [a]}", "letters, digits"),
    ] {
        let message = defined(text).unwrap_err().message;
        assert!(
            message.starts_with("fleet.yaml, harnesses.a") && message.contains(cause),
            "{text}: {message}"
        );
    }
    assert_eq!(Harnesses::default().get("cladue").unwrap_err().hint, "did you mean claude?");
}

#[test]
fn a_cli_with_no_settings_folder_gets_its_sandbox_variables_filled_in() {
    let cli = defined("a: {command: [a], sandbox: {env: {DB: 'db/{slug}'}}}").unwrap().get("a").unwrap();
    let needs = cli.sandbox_needs(&Default::default(), Path::new("/my/shop")).unwrap();
    assert_eq!(needs.env["DB"], "db/-my-shop");
}

#[test]
fn a_cli_started_by_hand_is_recognised() {
    let name = |terminal| Harnesses::default().recognise(&terminal).map(|harness| harness.name().to_owned());
    for cli in ["claude", "codex", "gemini"] {
        for state in ["idle", "working", "permission", "trust"] {
            assert_eq!(name(recording(&format!("{cli}-{state}"))).as_deref(), Some(cli), "{state}");
        }
    }
    assert_eq!(name(showing("\x1b]0;vim claude\x07\x1b]7501;state=working:app=cargo\x07")), None);
}

#[test]
fn a_users_own_settings_are_not_markers() {
    assert!(
        is_marker("CLAUDE_CODE_CHILD_SESSION") && is_marker("CODEX_THREAD_ID") && is_marker("GEMINI_CLI")
    );
    for setting in
        ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "GEMINI_API_KEY"]
    {
        assert!(!is_marker(setting), "{setting}");
    }
}

#[test]
fn a_dialect_is_told_without_the_definition() {
    let user = serde_json::json!({
        "work": {"like": "gemini"},
        "codex": {"command": ["/opt/codex"]},
        "mine": {"command": ["mine"], "hooks": {"dialect": "codex", "events": {}}},
        "plain": {"command": ["plain"]},
    });
    let user = serde_json::from_value(user).unwrap();
    let harnesses = crate::harness::Harnesses::new(&user).unwrap();
    for name in [
        "claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen", "shell", "scripted", "work",
        "mine", "plain",
    ] {
        assert_eq!(
            <dyn crate::harness::Dialect>::of(name, &user).name(),
            harnesses.get(name).unwrap().dialect().name(),
            "{name}"
        );
    }
}
