//! The command line's conventions, and plain panes from a script.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::{Output, Rig, process, until};

#[test]
fn a_pane_runs_takes_keys_and_is_captured() {
    let rig = Rig::started();
    rig.ok(&["run", "--name", "echo", "--size", "40x5", "--", "sh", "-c", "stty size; seq 20; cat"]);
    rig.wait_pane("echo", "\n20\n");
    rig.ok(&["send-keys", "echo", "one two", "Enter"]);
    assert!(rig.wait_pane("echo", "one two\none two").starts_with("5 40\n1\n"));
    assert_eq!(rig.capture("echo"), "19\n20\none two\none two\n");

    let pid = process::id(&rig.pane("echo")["pid"]);
    rig.ok(&["close", "echo"]);
    until("the process to end", || (!process::is_alive(pid)).then_some(()));
    assert_eq!(rig.status()["panes"], json!([]));
}

#[test]
fn closing_a_pane_ends_a_process_that_ignores_the_hang_up() {
    let rig = Rig::started();
    rig.run_script("deaf", "trap '' HUP; echo ready; exec sleep 1000");
    rig.wait_pane("deaf", "ready");
    let pid = process::id(&rig.pane("deaf")["pid"]);
    rig.ok(&["close", "deaf"]);
    until("the process to end", || (!process::is_alive(pid)).then_some(()));
}

#[test]
fn an_exited_pane_keeps_its_screen_and_code_and_runs_again() {
    let rig = Rig::started();
    rig.run_script("job", "echo ran >> count; echo run $(wc -l < count); exit 3");
    assert_eq!(rig.json(&["wait", "job", "--until", "exited"])["exit_code"], 3);
    assert_eq!(rig.capture("job"), "run 1\n");
    rig.ok(&["pane", "rerun", "job"]);
    assert!(rig.wait_pane("job", "run 2").contains("run 1"));
}

#[test]
fn a_command_that_cannot_start_leaves_no_pane() {
    let rig = Rig::started();
    assert!(rig.refused(&["run", "--", "no-such-program"]).contains("not on the PATH"));
    assert!(rig.refused(&["run", "--cwd", "nowhere", "--", "true"]).contains("does not exist"));
    assert_eq!((&rig.status()["panes"], &rig.status()["needs"]), (&json!([]), &json!(0)));
}

#[test]
fn refusals_exit_1_with_a_hint_and_wrong_usage_exits_2() {
    let rig = Rig::new();
    assert!(rig.refused(&["status"]).contains("hint: start it with"));
    rig.ok(&["start", "--bare"]);
    rig.run_script("build", "cat");
    assert!(rig.refused(&["capture", "biuld"]).contains("did you mean build?"));
    assert!(rig.refused(&["run", "--name", "build", "--", "cat"]).contains("already a pane"));
    assert!(rig.refused(&["call", "list_flet"]).contains("did you mean list_fleet?"));
    assert!(rig.refused(&["call", "read_thread", "{"]).contains("as JSON"));
    assert!(rig.refused(&["call", "read_thread", r#"{"tread": "x"}"#]).contains("it takes thread"));
    assert!(rig.refused(&["wait", "build", "--until", "idle", "--timeout", "0.01"]).contains("timed out"));
    for wrong in [&["frobnicate"][..], &["layout", "diagonal"], &["run", "--size", "0x0"], &["mail", "send"]]
    {
        assert_eq!(rig.run(wrong).code, 2, "{wrong:?}");
    }
}

#[test]
fn a_bare_start_works_in_any_folder_and_leaves_nothing_there() {
    let rig = Rig::new();
    let folder = rig.root().join("plain földer");
    fs::create_dir(&folder).unwrap();
    let named = folder.to_str().unwrap();
    rig.ok(&["-C", named, "start", "--bare"]);
    rig.ok(&["-C", named, "run", "--name", "where", "--", "pwd"]);
    rig.ok(&["-C", named, "wait", "where", "--until", "exited"]);
    assert_eq!(rig.ok(&["-C", named, "capture", "where"]).trim(), named);
    assert_eq!(rig.json(&["ls"])["fleets"][0]["project"], named);
    rig.ok(&["-C", named, "kill-server"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    assert_eq!(rig.json(&["ls"])["fleets"], json!([]));
}

#[test]
fn a_subfolder_and_any_worktree_lead_to_the_same_fleet() {
    let rig = Rig::started();
    rig.write("src/deep/file", "");
    rig.git(&["worktree", "add", "-q", "../by-hand"]);
    let agents = rig.spawn_shell("api")["worktree"].as_str().unwrap().into();
    for folder in [rig.project().join("src/deep"), rig.root().join("by-hand"), agents] {
        let found = Output::of(rig.command(&["status", "--json"]).current_dir(&folder));
        assert_eq!(
            serde_json::from_str::<Value>(&found.stdout).unwrap()["pid"],
            rig.status()["pid"],
            "{folder:?}"
        );
    }
}

#[test]
fn events_stream_as_json_lines_through_a_restart() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    let mut events = rig.command(&["events", "--after", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(events.stdout.take().unwrap()).lines();
    let mut messages = lines
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
        .filter(|event| event["kind"] == "message");
    for subject in ["before", "after \u{202e}it"] {
        rig.ok(&["mail", "send", "api", subject, "text"]);
        assert_eq!(messages.next().unwrap()["text"], format!("api: {subject}"));
        rig.ok(&["restart"]);
    }
    rig.ok(&["kill-server"]);
    assert_eq!(messages.next(), None);
    assert!(events.wait().unwrap().success());
}

#[test]
fn search_finds_a_document_as_soon_as_it_is_saved() {
    let rig = Rig::started();
    rig.write("docs/paging.md", "# Paging\n\nA page holds twenty zebras.\n");
    let hit =
        until("the document", || rig.call("search_docs", json!({"query": "zebras"}))["hits"].get(0).cloned());
    assert_eq!(
        (&hit["path"], &hit["line"], &hit["title"]),
        (&json!("docs/paging.md"), &json!(3), &json!("Paging"))
    );
}

#[test]
fn doctor_passes_with_no_agent_cli_and_fails_on_a_broken_file() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    assert!(rig.ok(&["doctor"]).contains("npm install"));
    rig.write(".fleet/fleet.yaml", "limits:\n  agnets: 3\n");
    let output = rig.run(&["doctor"]);
    assert_eq!(output.code, 1);
    assert!(output.stdout.contains("line 2") && output.stdout.contains("agents"), "{}", output.stdout);
}

#[test]
fn completions_name_the_commands() {
    assert!(Rig::new().ok(&["completions", "bash"]).contains("kill-server"));
}

#[test]
fn the_man_pages_cover_each_command() {
    let rig = Rig::new();
    assert!(rig.ok(&["man"]).contains(r"fleet\-kill\-server(1)"));
    rig.ok(&["man", "--into", "man1"]);
    assert!(rig.read("man1/fleet-agent-spawn.1").contains(r"\-\-harness"));
    assert!(!rig.project().join("man1/fleet-keeper.1").exists());
}

#[test]
fn a_long_command_shows_progress_on_a_terminal_and_leaves_no_trace() {
    let rig = Rig::started();
    rig.run_script("job", "read line");
    let waiting = rig.attach(&["wait", "job", "--until", "exited"], 80, 24);
    waiting.wait_for("Waiting, 1s");
    rig.type_line("job", "");
    assert_eq!(waiting.wait_exit(), 0);
    assert!(!waiting.text().contains("Waiting"));
}
