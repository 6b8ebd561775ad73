use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::harness::LaunchRequest;

/// A home with an awkward name, in which each CLI is `echo`.
fn home() -> (TempDir, LaunchRequest) {
    let home = tempfile::Builder::new().prefix("it's {name} ").tempdir().unwrap();
    let root = home.path().to_str().unwrap();
    for program in ["claude", "codex", "gemini", "fleet"] {
        symlink("/bin/echo", home.path().join(program)).unwrap();
    }
    let env = [("HOME", root), ("PATH", root), ("FLEET_AGENT", "api-:1")];
    let request = LaunchRequest {
        wants_cost: false,
        prefix: "api".parse().unwrap(),
        fleet: home.path().join("fleet"),
        folder: root.into(),
        beside: Vec::new(),
        room: None,
        home: "/work/shop/.fleet".into(),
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

/// The same, with the agent in a folder of its own.
fn in_project() -> (TempDir, LaunchRequest) {
    let (home, mut request) = home();
    request.folder = home.path().join("shop");
    fs::create_dir(&request.folder).unwrap();
    (home, request)
}

fn put(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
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
    assert_eq!(
        settings["permissions"],
        json!({"allow": ["mcp__fleet", "Read(//work/shop/.fleet/spec.md)", "Read(//work/shop/.fleet/architecture.md)", "Read(//work/shop/.fleet/channel/saved-context/api.md)", "Read(//work/shop/.fleet/tasks/*.md)"]})
    );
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
    let (home, request) = in_project();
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
fn a_project_that_gemini_does_not_trust_yet_may_only_tighten_its_policy() {
    let (home, request) = in_project();
    put(request.folder.join(".gemini/settings.json"), r#"{"policyPaths": ["rules"]}"#);
    let rules = ["allow", "deny"].map(|it| format!("[[rule]]\ntoolName = '{it}_me'\ndecision = '{it}'\n"));
    put(request.folder.join("rules/a.toml"), &rules.concat());
    let last = || {
        let argv = harness("gemini").prepare(&request).unwrap().argv;
        after(&argv, "--policy").unwrap().rsplit(',').next().unwrap().to_owned()
    };
    let taken = fs::read_to_string(last()).unwrap();
    assert!(taken.contains("deny_me") && !taken.contains("allow_me"), "{taken}");

    let trust = json!({request.folder.to_str().unwrap(): "TRUST_FOLDER"});
    put(home.path().join(".gemini/trustedFolders.json"), &trust.to_string());
    assert_eq!(last(), "rules");
}

#[test]
fn codex_keeps_the_instructions_and_the_roots_that_it_had() {
    let (home, mut request) = in_project();
    request.beside = vec!["/beside".into()];
    let setting = |request: &LaunchRequest, key: &str| {
        let argv = harness("codex").prepare(request).unwrap().argv;
        let given: Vec<_> = argv.iter().filter_map(|arg| arg.strip_prefix(&format!("{key}="))).collect();
        assert_eq!(given.len(), 1, "{argv:?}");
        json!(given[0].parse::<toml::Value>().unwrap())
    };
    let instructions = |request: &LaunchRequest| setting(request, "developer_instructions");
    let roots = |request: &LaunchRequest| setting(request, "sandbox_workspace_write.writable_roots");
    let settings = |words: &str, root: &str| {
        format!(
            "developer_instructions = '{words}'\n[sandbox_workspace_write]\nwritable_roots = ['{root}']\n"
        )
    };
    put(home.path().join(".codex/config.toml"), &settings("Mine", "/mine"));
    assert_eq!(instructions(&request), format!("Mine\n\n{}", request.prompt));
    assert_eq!(roots(&request), json!(["/mine", "/beside"]));

    // A project that is not trusted yet gets no more room to write.
    put(request.folder.join(".codex/config.toml"), &settings("Ours", "/"));
    assert_eq!(instructions(&request), format!("Ours\n\n{}", request.prompt));
    assert_eq!(roots(&request), json!(["/mine", "/beside"]));

    request.args = vec!["-c".into(), "developer_instructions=Typed words".into()];
    assert_eq!(instructions(&request), format!("Typed words\n\n{}", request.prompt));
}

#[test]
fn claude_keeps_a_shut_inbox_and_a_status_line_of_the_users() {
    let (home, mut request) = in_project();
    let prepared = |request: &LaunchRequest| {
        let launch = harness("claude").prepare(request).unwrap();
        (read_json(after(&launch.argv, "--settings").unwrap().into()), launch.is_inbox_shut)
    };
    let (settings, is_shut) = prepared(&request);
    assert!(settings["crossSessionInbound"] == "accept" && settings["statusLine"].is_null() && !is_shut);

    put(request.folder.join(".claude/settings.json"), r#"{"crossSessionInbound": "refuse"}"#);
    put(
        home.path().join(".claude/settings.json"),
        r#"{"statusLine": {"type": "command", "command": "wc -c"}}"#,
    );
    request.wants_cost = true;
    let (settings, is_shut) = prepared(&request);
    assert!(settings["crossSessionInbound"].is_null() && is_shut);
    let line = format!("printf four | (\n{}\n)", settings["statusLine"]["command"].as_str().unwrap());
    let shown = Command::new("/bin/sh").args(["-c", &line]).output().unwrap().stdout;
    assert_eq!(String::from_utf8(shown).unwrap().trim(), "4");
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
    assert!(
        harness("codex")
            .check(&request.env, home.path())
            .iter()
            .all(|finding| finding.ok && finding.hint.is_some())
    );
}

#[test]
fn the_doctor_finds_an_old_version_and_hooks_that_are_turned_off() {
    let (home, request) = home();
    fs::create_dir(home.path().join(".claude")).unwrap();
    fs::write(home.path().join(".claude/settings.json"), r#"{"disableAllHooks": true}"#).unwrap();
    let old = defined("claude: {command: [claude, 2.1.99]}").unwrap().get("claude").unwrap();
    let findings = old.check(&request.env, home.path());
    assert!(findings[0].ok && findings[0].text.contains("2.1.99 is older"), "{findings:?}");
    assert!(findings.iter().any(|finding| !finding.ok && finding.text.contains("disableAllHooks")));
}

#[test]
fn a_ring_is_one_line_of_json() {
    let (_home, request) = home();
    assert!(harness("claude").ring(&request.inbox, "x").is_err());
    let listener = UnixListener::bind(&request.inbox).unwrap();
    harness("claude").ring(&request.inbox, "a\n\"b\"").unwrap();
    let mut line = String::new();
    listener.accept().unwrap().0.read_to_string(&mut line).unwrap();
    assert_eq!(line, "{\"type\":\"user\",\"message\":{\"role\":\"user\",\"content\":\"a\\n\\\"b\\\"\"}}\n");
}
