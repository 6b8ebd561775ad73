use super::*;
use crate::domain::activity::{InputBox, Reading};
use crate::harness::Watcher;

fn words(reading: Reading) -> String {
    format!("{} {}", reading.activity, reading.detail.unwrap_or_default()).trim().to_owned()
}

/// Each step is a hook's fixture, `=STATE` for a status, `@NAME` for a recording or `!` for a crash of the server,
/// and the state after it.
fn check(cli: &str, steps: &[(&str, &str)]) {
    let (mut watcher, mut terminal) = (Watcher::launched(&harness(cli)), showing(""));
    for (at, (step, expected)) in steps.iter().enumerate() {
        match step.split_at(1) {
            ("=", status) => terminal.feed(format!("\x1b]7501;state={status}\x07").as_bytes()),
            ("@", name) => terminal = recording(&format!("{cli}-{name}")),
            ("!", _) => watcher.on_crash(),
            _ => watcher.on_hook(&hook(cli, step)),
        }
        // As if the server restarted at every step.
        watcher = serde_json::from_value(serde_json::to_value(&watcher).unwrap()).unwrap();
        assert_eq!(words(watcher.read(&harness(cli), &terminal)), *expected, "{cli}, step {at}: {step}");
    }
}

#[test]
fn each_recording_shows_its_state_and_its_input_box() {
    for (name, state, input) in [
        ("claude-trust", "blocked trust", InputBox::Dialog),
        ("claude-idle", "idle", InputBox::Empty),
        ("claude-working", "working", InputBox::Empty),
        ("claude-permission", "blocked permission", InputBox::Dialog),
        ("codex-trust", "blocked trust", InputBox::Dialog),
        ("codex-hook-trust", "blocked startup", InputBox::Dialog),
        ("codex-idle", "idle", InputBox::Empty),
        ("codex-working", "working", InputBox::Empty),
        ("codex-permission", "blocked permission", InputBox::Dialog),
        ("gemini-trust", "blocked trust", InputBox::Dialog),
        ("gemini-idle", "idle", InputBox::Empty),
        ("gemini-working", "working", InputBox::Empty),
        ("gemini-permission", "blocked permission", InputBox::Dialog),
    ] {
        let (harness, terminal) = (harness(name.split('-').next().unwrap()), recording(name));
        let reading = words(Watcher::default().read(&harness, &terminal));
        assert_eq!(
            (reading.as_str(), harness.input_box(&terminal)),
            (state, input),
            "{name}\n{}",
            terminal.text()
        );
    }
}

#[test]
fn a_turn_whose_last_hook_a_crash_may_have_lost_is_not_called_interrupted() {
    check(
        "claude",
        &[
            ("=idle", "idle"),
            ("UserPromptSubmit", "idle"),
            ("=working", "working"),
            ("!", "working"),
            ("=idle", "idle"),
            ("UserPromptSubmit", "idle"),
            ("=working", "working"),
            ("!", "working"),
            // The turn has outlasted this crash.
            ("PreToolUse.Bash", "working"),
            ("=idle", "idle interrupted"),
        ],
    );
}

#[test]
fn a_turn_that_ends_with_no_hook_was_broken_off() {
    check(
        "claude",
        &[
            ("=idle", "idle"),
            ("SessionStart.startup", "idle"),
            ("=blocked", "blocked startup"),
            ("=idle", "idle"),
            ("UserPromptSubmit", "idle"),
            ("=working", "working"),
            ("=idle", "idle interrupted"),
            ("=working", "working"),
            ("UserPromptSubmit", "working"),
            ("PermissionRequest.Bash", "working"),
            ("=blocked:kind=permission", "blocked permission"),
            ("=idle", "idle denied"),
            ("UserPromptSubmit", "idle denied"),
            ("=working", "working"),
            // The Stop hook was lost.
            ("=done", "idle"),
        ],
    );
    check(
        "gemini",
        &[
            ("@idle", "starting"),
            ("@trust", "blocked trust"),
            ("SessionStart.startup", "blocked trust"),
            ("@idle", "idle"),
            ("BeforeAgent", "idle"),
            ("@working", "working"),
            ("@idle", "idle interrupted"),
            ("BeforeAgent", "idle interrupted"),
            ("@permission", "blocked permission"),
            ("@idle", "idle denied"),
            ("BeforeAgent", "idle denied"),
            ("@working", "working"),
            ("AfterAgent", "working"),
            ("@idle", "idle"),
        ],
    );
}

#[test]
fn a_failure_outlasts_a_screen_that_lags_behind_its_hook() {
    let failure = serde_json::json!({"hook_event_name": "StopFailure", "error": "400"});
    let (claude, mut watcher) = (harness("claude"), Watcher::default());
    let after = |watcher: &mut Watcher, states: [&str; 2]| {
        states.map(|state| words(watcher.read(&claude, &showing(format!("\x1b]7501;state={state}\x07")))))
    };
    watcher.on_hook(&hook("claude", "UserPromptSubmit"));
    watcher.on_hook(&claude.read_hook(&failure));
    assert_eq!(after(&mut watcher, ["working", "idle"]), ["working", "idle error"]);

    // The next turn's hook may be late too.
    after(&mut watcher, ["working", "working"]);
    watcher.on_hook(&hook("claude", "UserPromptSubmit"));
    assert_eq!(after(&mut watcher, ["working", "done"]), ["working", "idle"]);
}

#[test]
fn hooks_tell_what_a_working_agent_is_at() {
    check(
        "claude",
        &[
            ("=working", "working"),
            ("PreCompact.manual", "working compacting"),
            ("SessionStart.compact", "working compacting"),
            ("PostCompact.manual", "working"),
            ("Stop.background-tasks", "working subagents"),
            ("PreToolUse.Write-in-subagent", "working subagents"),
            ("UserPromptSubmit.task-notification", "working"),
            ("=blocked:kind=question", "blocked question"),
            ("=error", "idle error"),
        ],
    );
}

#[test]
fn hooks_alone_serve_a_cli_that_sends_no_status() {
    check(
        "codex",
        &[
            ("SessionStart.startup", "idle"),
            ("UserPromptSubmit", "working"),
            ("PermissionRequest.Bash", "blocked permission"),
            ("PostToolUse.Bash", "working"),
            ("Stop", "idle"),
            ("PostToolUse.Bash", "idle"),
            ("UserPromptSubmit", "working"),
            ("Interrupt", "idle interrupted"),
        ],
    );
}

#[test]
fn a_menu_that_no_rule_knows_is_unknown_and_prose_blocks_nothing() {
    let (gemini, mut watcher) = (harness("gemini"), Watcher::default());
    watcher.on_hook(&hook("gemini", "AfterAgent"));
    watcher.read(&gemini, &recording("gemini-idle"));
    let menu = showing("\x1b]0;◇  Ready\x07Pick a flavour\r\n > vanilla\r\n   mint\r\n");
    assert_eq!(words(watcher.read(&gemini, &menu)), "idle", "it may be half a frame");
    assert!(watcher.is_doubtful());
    assert_eq!(
        (words(watcher.read(&gemini, &menu)).as_str(), gemini.input_box(&menu)),
        ("unknown", InputBox::Unknown)
    );

    for cli in ["claude", "codex", "gemini"] {
        let mut terminal = recording(&format!("{cli}-idle"));
        let prose = "Got 429. Would you like to proceed?\r\n❯ 1. Yes\r\n│ ● 3. Don't trust\r\nesc to cancel";
        terminal.feed(format!("\x1b7\x1b[6H{prose}\x1b8").as_bytes());
        assert_eq!(words(Watcher::default().read(&harness(cli), &terminal)), "idle", "{cli}");
        assert_eq!(harness(cli).input_box(&terminal), InputBox::Empty, "{cli}");
    }
}

#[test]
fn a_harness_with_no_way_to_tell_is_unknown_from_the_start() {
    assert_eq!(words(Watcher::default().read(&harness("shell"), &showing("$ "))), "unknown");
    assert_eq!(harness("shell").input_box(&showing("$ ")), InputBox::Unknown);
    assert_eq!(words(Watcher::default().read(&harness("claude"), &showing(""))), "starting");
}

#[test]
fn the_box_is_the_one_that_holds_the_cursor() {
    for (screen, expected) in [
        ("> old\r\nok\r\n> ", InputBox::Empty),
        ("> \r\n> half", InputBox::Draft),
        ("> half\x1b[3G", InputBox::Draft),
        ("> old\r\nAllow? (y/n) ", InputBox::Dialog),
        ("starting", InputBox::Unknown),
    ] {
        assert_eq!(harness("scripted").input_box(&showing(screen)), expected, "{screen:?}");
    }
}

#[test]
fn an_explanation_names_the_evidence_that_decided() {
    let explain =
        |cli: &str| Watcher::default().explain(&harness(cli), &recording(&format!("{cli}-working")));
    assert_eq!(explain("claude")[0], "status (OSC 7501): working");
    assert_eq!(explain("claude")[5], "so it is working, decided by the status");
    assert!(explain("gemini")[1].starts_with("title \"✦  Working… (project)\": working, by the rule"));
}
