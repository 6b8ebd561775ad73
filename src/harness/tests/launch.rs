use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::harness::{LaunchRequest, ring_inbox};

/// A home with an awkward name, in which each CLI is `echo`.
fn home() -> (TempDir, LaunchRequest) {
    let home = tempfile::Builder::new().prefix("it's {name} ").tempdir().unwrap();
    let root = home.path().to_str().unwrap();
    for program in ["claude", "codex", "gemini", "fleet"] {
        symlink("/bin/echo", home.path().join(program)).unwrap();
    }
    let env = [("HOME", root), ("PATH", root), ("FLEET_AGENT", "api-:1")];
    let request = LaunchRequest {
        prefix: "api".parse().unwrap(),
        fleet: home.path().join("fleet"),
        folder: root.into(),
        beside: Vec::new(),
        files: home.path().join("files"),
        inbox: home.path().join("inbox"),
        prompt: "Be \"brief\".\n{model}".into(),
        model: None,
        effort: None,
        args: Vec::new(),
        env: env.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        conversation: None,
    };
    (home, request)
}

fn read_json(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn after<'a>(argv: &'a [String], flag: &str) -> Option<&'a str> {
    argv.iter().rposition(|arg| arg == flag).map(|at| argv[at + 1].as_str())
}

#[test]
fn claudes_hooks_run_fleet_wherever_it_is_installed() {
    let (_home, request) = home();
    let argv = harness("claude").prepare(&request).unwrap().argv;
    let settings = read_json(after(&argv, "--settings").unwrap().into());
    assert_eq!(settings["permissions"], json!({"allow": ["mcp__fleet"]}));
    let line = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(Command::new("/bin/sh").args(["-c", line]).output().unwrap().stdout, b"hook claude\n");

    let prompt = after(&argv, "--append-system-prompt-file").unwrap();
    assert_eq!(fs::read_to_string(prompt).unwrap(), request.prompt);
    assert_eq!(fs::metadata(prompt).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_resumed_agent_keeps_its_model_and_flags() {
    let (_home, mut request) = home();
    (request.conversation, request.model, request.args) =
        (Some("c0".into()), Some("big".into()), vec!["-x".into()]);
    for (cli, flag) in [("claude", "--resume"), ("codex", "resume"), ("gemini", "--resume")] {
        let argv = harness(cli).prepare(&request).unwrap().argv;
        assert_eq!(
            [flag, "--model", "--session-id"].map(|flag| after(&argv, flag)),
            [Some("c0"), Some("big"), None]
        );
        assert_eq!(argv.last().unwrap(), "-x");
    }
    assert_eq!(harness("shell").prepare(&request).unwrap().argv, ["/bin/sh", "-x"]);
    request.conversation = Some("--yolo".into());
    assert!(harness("gemini").prepare(&request).is_err());
}

#[test]
fn the_operators_own_settings_flag_keeps_fleets_hooks() {
    let (home, mut request) = home();
    fs::write(home.path().join("mine.json"), r#"{"hooks": {"Stop": ["mine"]}}"#).unwrap();
    request.args =
        ["--settings", "mine.json", "-x", r#"--settings={"theme": "light"}"#].map(String::from).into();
    let argv = harness("claude").prepare(&request).unwrap().argv;
    let settings = read_json(after(&argv, "--settings").unwrap().into());
    assert_eq!((&settings["hooks"]["Stop"][1], &settings["theme"]), (&json!("mine"), &json!("light")));
    assert_eq!(argv.last().unwrap(), "-x");

    request.args = vec!["--settings".into(), "gone.json".into()];
    assert!(harness("claude").prepare(&request).unwrap_err().message.contains("gone.json"));
}

#[test]
fn gemini_keeps_the_users_own_policies() {
    let (home, request) = home();
    let policies =
        || after(&harness("gemini").prepare(&request).unwrap().argv, "--policy").map(PathBuf::from);
    assert_eq!(policies(), Some(home.path().join(".gemini/policies")));
    fs::write(
        home.path().join(".gemini/settings.json"),
        r#"{/* mine */ "policyPaths": ["/a//b", "/c"]} // end"#,
    )
    .unwrap();
    assert_eq!(policies().unwrap().as_os_str(), "/a//b,/c");
}

#[test]
fn geminis_extension_does_nothing_outside_a_fleet_or_once_fleet_is_gone() {
    let (home, request) = home();
    let mine = defined("mine: {like: gemini, env: {GEMINI_CLI_HOME: other}}").unwrap().get("mine").unwrap();
    let launch = mine.prepare(&request).unwrap();
    let hooks = read_json(home.path().join("other/.gemini/extensions/fleet/hooks/hooks.json"));
    let run = |program: &str| {
        let line = hooks["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.env("FLEET_HARNESS", &launch.env["FLEET_HARNESS"]);
        let output =
            shell.args(["-c", line]).env("FLEET_PROGRAM", program).stdin(Stdio::null()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(run(&launch.env["FLEET_PROGRAM"]), "hook mine\n");
    assert_eq!(run(""), "");
    fs::remove_file(&request.fleet).unwrap();
    assert_eq!(run(&launch.env["FLEET_PROGRAM"]), "");
}

#[test]
fn only_installed_clis_are_offered_and_a_missing_one_says_how_to_get_it() {
    let (home, request) = home();
    fs::remove_file(home.path().join("codex")).unwrap();
    let all = defined("aider: {command: [aider]}").unwrap();
    assert_eq!(all.installed(home.path().as_os_str()), ["claude", "gemini", "aider", "shell"]);
    assert!(harness("codex").prepare(&request).unwrap_err().hint.contains("npm install -g @openai/codex"));
    assert!(harness("codex").check(&request.env).iter().all(|finding| finding.ok && finding.hint.is_some()));
}

#[test]
fn the_doctor_finds_an_old_version_and_hooks_that_are_turned_off() {
    let (home, request) = home();
    fs::create_dir(home.path().join(".claude")).unwrap();
    fs::write(home.path().join(".claude/settings.json"), r#"{"disableAllHooks": true}"#).unwrap();
    let old = defined("claude: {command: [claude, 2.1.99]}").unwrap().get("claude").unwrap();
    let findings = old.check(&request.env);
    assert!(findings[0].ok && findings[0].text.contains("2.1.99 is older"), "{findings:?}");
    assert!(findings.iter().any(|finding| !finding.ok && finding.text.contains("disableAllHooks")));
}

#[test]
fn a_ring_is_one_line_of_json() {
    let (_home, request) = home();
    assert!(ring_inbox(&request.inbox, "x").is_err());
    let listener = UnixListener::bind(&request.inbox).unwrap();
    ring_inbox(&request.inbox, "a\n\"b\"").unwrap();
    let mut line = String::new();
    listener.accept().unwrap().0.read_to_string(&mut line).unwrap();
    assert_eq!(line, "{\"type\":\"user\",\"message\":{\"role\":\"user\",\"content\":\"a\\n\\\"b\\\"\"}}\n");
}
