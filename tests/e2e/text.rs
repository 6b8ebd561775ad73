//! Text stays text, and a name stays a name, wherever either goes.

use std::fs;

use serde_json::{Value, json};

use crate::landing::{Worker, shop_with};
use crate::rig::{Rig, Wire, until};

/// Sets a title, copies, and asks a question, in seven bits and in eight. Each holds `EVIL`, as nothing of fleet's does.
const ESCAPES: &str = "\x1b]0;EVIL\x07\x1b]52;c;EVIL\x1b\\\x1b[6666n\u{9d}2;EVIL\u{9c}\u{9b}6666n";

#[track_caller]
fn assert_harmless(what: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let harm = ["\x1b]0;EVIL", "\x1b]52;c;EVIL", "\x1b[6666n", "\u{9d}", "\u{9b}"]
        .into_iter()
        .find(|harm| text.contains(harm));
    assert_eq!(harm, None, "{what}");
}

#[test]
fn no_escape_sequence_reaches_the_persons_terminal() {
    let rig = shop_with(json!({}));
    let (api, marked) = (Worker::spawn(&rig, "api"), |word: &str| format!("{word}{ESCAPES}"));
    api.write(&marked("src/api/filename"), &marked("content"));
    api.git(&["add", "."]);
    api.git(&["commit", "-qm", &marked("commit")]);
    api.write(&marked("src/api/untracked"), &marked("content"));
    rig.write(
        "notes.md",
        &format!("# {}\n[{}](https://a.example/{ESCAPES})\n", marked("heading"), marked("link")),
    );
    rig.write(
        ".fleet/architecture.md",
        &format!("C4Container\nContainer(api, \"{}\")\n", marked("box").replace('\\', "")),
    );
    rig.call("set_agent", json!({"prefix": "api", "responsibility": marked("duty")}));
    for (verb, args) in [
        ("send_message", json!({"to": "operator", "subject": marked("subject"), "body": marked("body")})),
        ("ask_operator", json!({"question": marked("question"), "options": [marked("option")]})),
        ("report_issue", json!({"title": marked("issue"), "detail": marked("detail")})),
        ("claim", json!({"resource": "db", "purpose": marked("purpose")})),
        ("add_goal", json!({"title": marked("goal"), "steps": [marked("step")]})),
        ("add_task", json!({"id": "job", "spec": format!("# {}\nAcceptance:\n- commit", marked("task"))})),
    ] {
        rig.call_as("api", verb, args);
    }
    let client = rig.attach(&["attach"], 200, 50);
    client.wait_for("subject");
    rig.type_line("api", r"printf '\033]0;title\302\233\302\2356666n\007\033]9;note\302\2336666n\007'");
    for (keys, shown) in [
        ("C-b a", "subject"),
        ("C-b b Enter", "option"),
        ("C-b t", "issue"),
        ("C-b / notes Enter", "link"),
        ("C-b G", "untracked"),
        ("C-b M", "box"),
        ("C-b : Work Space panel Enter", "goal"),
        ("C-b : Claims Space panel Enter", "purpose"),
    ] {
        client.keys(keys);
        client.wait_for(shown);
        client.keys("Escape Escape");
    }
    assert_harmless("the screen", &client.raw());
    for command in [
        "needs",
        "summary",
        "timeline",
        "status",
        "claims",
        "map",
        "agent list",
        "mail list",
        "mail inbox",
        "issue list",
        "goal list",
        "task show job",
        "git status -a api",
        "git log -a api",
        "git diff -a api",
        "search heading",
        "impact api",
    ] {
        for form in [&[][..], &["--json"]] {
            let output = rig.run(&[form, &command.split(' ').collect::<Vec<_>>()].concat());
            assert!(output.code != 2, "{command}: {}", output.stderr);
            assert_harmless(command, (output.stdout + &output.stderr).as_bytes());
        }
    }
}

/// What follows `start` in a refusal, up to `end`.
fn quoted<'a>(refusal: &'a str, start: &str, end: char) -> Option<&'a str> {
    refusal.split_once(start)?.1.split(end).next()
}

/// Calls a verb with `hostile` as one argument, and plain values for the others that it asks for.
fn call_with(wire: &mut Wire, caller: &str, verb: &str, key: &str, hostile: &Value) -> String {
    let mut args = json!({key: hostile});
    for _ in 0..10 {
        let refusal = wire.call(caller, verb, args.clone()).err().unwrap_or_default();
        let Some(missing) = quoted(&refusal, "missing field `", '`') else { return refusal };
        args[missing] = match missing {
            "paths" | "steps" | "keys" | "comments" => json!(["src/api/paging.rs"]),
            "spec" => json!("Acceptance:\n- commit"),
            "path" => json!("src/api/paging.rs"),
            _ => json!("api"),
        };
    }
    panic!("{verb} takes no arguments like {args}")
}

#[test]
fn no_name_leaves_its_folder_or_becomes_an_option() {
    let rig =
        shop_with(json!({"agents": {"default": {"harness": "shell"}}, "limits": {"calls": 0, "agents": 99}}));
    Worker::spawn(&rig, "api").commit("src/api/new.rs", "// New\n");
    let escaped = rig.root().join("escaped").display().to_string();
    let names = [
        format!("{}{escaped}", "../".repeat(12)),
        escaped.clone(),
        format!("--output={escaped}"),
        format!("--receive-pack=touch {escaped}"),
        format!("-oProxyCommand=touch {escaped}"),
        format!("x'\"; touch {escaped} #$(touch {escaped})"),
    ];
    // These run or type what they are given, write the operator's file, end the fleet or the agent, or wait.
    let exempt =
        "run_pane send_keys export_agent kill_server restart remove_agent close_pane dehydrate_agent wait";
    let help = rig.ok(&["call", "--help"]);
    let verbs: Vec<_> = help
        .split_once("Verbs:")
        .unwrap()
        .1
        .split([',', ' ', '\n'])
        .filter(|verb| !verb.is_empty())
        .collect();
    let (mut wire, mut tried) = (rig.wire(), 0);
    for verb in verbs.iter().filter(|verb| !exempt.split(' ').any(|other| other == **verb)) {
        let usage = wire.call("operator", verb, json!([])).unwrap_err();
        for key in quoted(&usage, "it takes ", '\n').unwrap().split(", ") {
            for value in names.iter().flat_map(|name| [json!(name), json!([name])]) {
                for caller in ["operator", "api"] {
                    let refusal = call_with(&mut wire, caller, verb, key, &value);
                    assert!(!refusal.contains("hit a bug"), "{verb} {key} {value}");
                    tried += usize::from(!refusal.contains("invalid type"));
                }
            }
            let made = fs::read_dir(rig.root())
                .unwrap()
                .flatten()
                .find(|file| file.path().to_string_lossy().starts_with(&escaped));
            assert!(made.is_none(), "{verb} {key} made {made:?}");
        }
    }
    assert!(verbs.len() > 100 && tried > 1000, "{tried}");
}

#[test]
fn a_job_lands_where_every_path_has_spaces_accents_and_300_characters() {
    let rig = Rig::below(&format!("My wörk, 100% (été)/{0}/it's {0}", "a long name ".repeat(12).trim()));
    assert!(rig.project().as_os_str().len() > 300);
    let file = format!("src/{0}/café {0}.rs", "déjà vu ".repeat(20).trim());
    rig.write("ownership.yaml", "owners: {api-: [src/], db-: [\"données de base/\"]}");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Draw the map"]);
    rig.ok(&["start"]);
    rig.skip_review();
    rig.spawn_shell("db");
    rig.spawn_scripted("api");
    let client = rig.attach(&[], 120, 50);
    Worker::of(&rig, "api").write(&file, "// New\n");
    let body = "@call wrap_up {\"message\": \"Add it\", \"wait\": true}\n@reply done";
    rig.call("send_message", json!({"to": "api", "subject": "Land it", "body": body}));
    client.wait_for("● done");
    until("the work to land", || (rig.read(&file) == "// New\n").then_some(()));
    assert_eq!(rig.json(&["owner", "données de base/a b.sql"])["owner"], "db-");
    assert!(rig.ok(&["why", &file]).contains("Add it"));
    rig.ok(&["restart"]);
    rig.ok(&["doctor"]);
    fs::remove_dir_all(rig.home()).unwrap();
    rig.call("send_message", json!({"to": "db", "subject": "Hello", "body": ""}));
    until("the home to come back", || rig.home().join("spec.md").exists().then_some(()));
}
