//! The Git panel, the diff viewer, the review screen and `fleet git`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::{Client, Rig, until};

fn worktree(agent: &Value) -> PathBuf {
    agent["worktree"].as_str().unwrap().into()
}

fn git_in(rig: &Rig, tree: &Path, args: &[&str]) -> String {
    rig.git(&[&["-C", tree.to_str().unwrap()], args].concat())
}

fn commit(rig: &Rig, tree: &Path, path: &str, text: &str, subject: &str) {
    rig.write(tree.join(path), text);
    git_in(rig, tree, &["add", path]);
    git_in(rig, tree, &["commit", "-qm", subject]);
}

fn script(rig: &Rig, path: &Path, text: &str) {
    rig.write(path, &format!("#!/bin/sh\n{text}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// A client whose Git panel has the keys, and shows `text`.
fn panel(rig: &Rig, name: &str, (cols, rows): (u16, u16), text: &str) -> Client {
    let client = rig.attach(&["attach", name], cols, rows);
    client.wait_for("shop");
    client.keys("C-b G");
    client.wait_for(text);
    client
}

fn sees(client: &Client, texts: &[&str]) {
    texts.iter().for_each(|text| client.wait_for(text));
}

#[test]
fn an_agents_work_is_read_staged_and_committed_by_keys() {
    let rig = Rig::started();
    let tree = worktree(&rig.spawn_shell("api"));
    commit(&rig, &tree, "src/page.rs", "let size = 20;\n", "Add paging");
    commit(&rig, &rig.project(), "LICENSE", "MIT\n", "Add a licence");
    rig.write(tree.join("src/page.rs"), "let size = 50;\n");
    rig.write(tree.join("todo.txt"), "later\n");

    let client = panel(&rig, "api", (80, 24), "↑1 ahead ↓1 behind main");
    sees(&client, &["fleet/api", "M src/page.rs", "? todo.txt", "Add paging", "main Add a licence", "●─╯"]);
    client.keys("j Enter");
    sees(&client, &["Not staged: api", "1 - let size = 20;", "1 + let size = 50;", "1 + later"]);
    let [old, new] = ["let size = 20", "let size = 50"].map(|text| client.find(text));
    assert_ne!(client.cell(old.0, old.1).fg, client.cell(new.0, new.1).fg);
    assert_ne!(client.cell(new.0, new.1).bg, client.cell(new.0 + 11, new.1).bg, "what differs stands out");

    client.keys("q s");
    client.wait_for("1 of 2 staged");
    client.keys("c Raise Space the Space size Enter");
    sees(&client, &["Committed", "↑2 ahead", "Raise the size"]);
    assert_eq!(git_in(&rig, &tree, &["status", "--short"]), "?? todo.txt");
    assert_eq!(rig.git(&["status", "--short"]), "", "the operator's checkout is left alone");
}

#[test]
fn the_mouse_stages_commits_and_pushes_the_operators_own_checkout() {
    let rig = Rig::started();
    let remote = rig.root().join("remote.git");
    rig.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    rig.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    rig.write("README.md", "# Shop\nSells more things.\n");
    rig.run_script("sh", "cat");
    let client = panel(&rig, "sh", (200, 50), "M README.md");
    for (button, then) in
        [("README.md", "Sells more"), ("s stage file", "No changes."), ("c commit", "what is staged")]
    {
        client.wait_gone("waiting");
        client.click(client.find(button));
        client.wait_for(then);
    }
    client.keys("Sell Space more Enter");
    client.wait_for("all is committed");
    client.click(client.find("› Push"));
    client.click(client.find("Enter done"));
    sees(&client, &["Pushed main to origin", "level with origin/main"]);
    assert_eq!(git_in(&rig, &remote, &["log", "-1", "--format=%s", "main"]), "Sell more");
}

#[test]
fn the_panel_follows_edits_and_warns_of_overlaps_and_runs_no_git_while_hidden() {
    let rig = Rig::new();
    let (git, calls) = (rig.bin().join("git"), rig.root().join("calls"));
    let real = fs::read_link(&git).unwrap();
    fs::remove_file(&git).unwrap();
    script(&rig, &git, &format!("echo \"$*\" >> {}\nexec {} \"$@\"", calls.display(), real.display()));
    let looks = || rig.read(&calls).matches("--porcelain=v2 -z --branch").count();
    rig.ok(&["start", "--bare"]);
    let edit = |name: &str, path: &str| {
        rig.type_line(name, &format!("@write {path} {name}"));
        until("the edit", || worktree(&rig.agent(name)).join(path).exists().then_some(()));
        rig.wait_state(name, "idle");
    };
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    let client = rig.attach(&["attach", "api"], 200, 50);
    client.wait_for("Git");
    edit("api", "one.txt");
    assert_eq!(looks(), 0);

    client.keys("C-b G");
    client.wait_for("? one.txt");
    client.keys("q");
    edit("api", "two.txt");
    client.wait_for("? two.txt");
    edit("db", "two.txt");
    sees(&client, &["Also changed by others", "▲ two.txt"]);
    rig.type_line("db", "@commit Take two");
    rig.write("one.txt", "mine\n");
    until("the commit", || (rig.git(&["log", "-1", "--format=%s", "fleet/db"]) == "Take two").then_some(()));
    let overlaps = json!([{"path": "one.txt", "who": ["operator", "api-"]}, {"path": "two.txt", "who": ["api-", "db-"]}]);
    assert_eq!(rig.json(&["git", "overlaps"])["overlaps"], overlaps);
}

#[test]
fn odd_names_and_escape_sequences_stay_text_and_can_be_staged() {
    let rig = Rig::started();
    let text = "\x1b]0;stolen\x07\x1b[2J\u{202e}end\n";
    for name in [
        &b"esc\x1b]0;stolen\x07"[..],
        b"two\nlines",
        b"-rf",
        b"*",
        b":(top)x",
        b"latin\xe9",
        "é \"q\"".as_bytes(),
    ] {
        // Some file systems take only UTF-8.
        let _ = fs::write(rig.project().join(OsStr::from_bytes(name)), text);
    }
    rig.run_script("sh", "cat");
    let client = panel(&rig, "sh", (200, 50), "? two\u{fffd}lines");
    client.keys("d");
    sees(&client, &["Not merged", "A é \"q\"", "\u{fffd}[2J<U+202E>end"]);
    assert!(!client.look(|screen| screen.received("\x1b]0;stolen")));
    assert!(!rig.ok(&["git", "diff"]).contains('\x1b') && !rig.ok(&["git", "status"]).contains("two\nlines"));

    let files = rig.json(&["git", "status"])["repos"][0]["files"].as_array().unwrap().clone();
    for (done, file) in files.iter().enumerate() {
        let path = file["path"].as_str().unwrap();
        assert_eq!(rig.json(&["git", "diff", "--", path])["files"][0]["path"], path);
        rig.ok(&["git", "stage", "--", path]);
        assert_eq!(rig.json(&["git", "status"])["repos"][0]["staged"], done + 1, "{path:?}");
    }
    rig.ok(&["git", "unstage"]);
    assert_eq!(rig.json(&["git", "status"])["repos"][0]["files"], json!(files));
}

#[test]
fn no_action_loses_work() {
    let rig = Rig::started();
    rig.write("only.txt", "precious\n");
    rig.ok(&["git", "stage"]);
    fs::remove_file(rig.project().join("only.txt")).unwrap();
    for args in
        [&["git", "stage"][..], &["git", "unstage", "only.txt"], &["git", "commit", "--all", "-m", "All"]]
    {
        assert!(rig.refused(args).contains("its only copy"));
    }
    rig.ok(&["git", "commit", "-m", "Keep `it` $HOME"]);
    assert_eq!(rig.git(&["log", "-1", "--format=%s"]), "Keep `it` $HOME");

    let remote = rig.root().join("remote.git");
    rig.git(&["clone", "-q", "--bare", ".", remote.to_str().unwrap()]);
    assert!(rig.refused(&["git", "push"]).contains("no remote"));
    rig.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    rig.git(&["config", "remote.origin.push", "+refs/heads/*:refs/heads/*"]);
    rig.git(&["commit", "-q", "--amend", "-m", "Rewritten"]);
    assert!(rig.refused(&["git", "push"]).contains("rejected"));
    assert_eq!(git_in(&rig, &remote, &["log", "-1", "--format=%s"]), "Keep `it` $HOME");
}

#[test]
fn a_conflict_is_shown_and_is_staged_only_by_name() {
    let rig = Rig::started();
    let tree = worktree(&rig.spawn_shell("api"));
    commit(&rig, &tree, "README.md", "theirs\n", "Theirs");
    commit(&rig, &rig.project(), "README.md", "ours\n", "Ours");
    assert!(!rig.program("git", &["merge", "fleet/api"]).output().unwrap().status.success());
    assert!(rig.ok(&["git", "status"]).contains("a merge is under way\n U README.md"));
    assert!(rig.ok(&["git", "diff", "--unstaged"]).contains("+<<<<<<< HEAD"));
    assert!(rig.refused(&["git", "stage"]).contains("nothing to stage"));
    rig.write("README.md", "both\n");
    rig.ok(&["git", "stage", "README.md"]);
    rig.ok(&["git", "commit", "-m", "Join"]);
    assert!(rig.ok(&["git", "log"]).starts_with("●─╮"));
}

#[test]
fn a_commit_for_an_agent_runs_the_operators_hooks_and_agents_may_only_read() {
    let rig = Rig::started();
    rig.git(&["config", "core.hooksPath", "hooks"]);
    let tree = worktree(&rig.spawn_shell("api"));
    script(&rig, &tree.join("hooks/pre-commit"), "echo the agent wrote this; exit 1");
    script(&rig, &rig.project().join("hooks/pre-commit"), "echo lint failed; exit 1");
    assert!(rig.refused(&["git", "commit", "-a", "api", "--all", "-m", "Hook"]).contains("lint failed"));
    assert!(
        rig.ok(&["--as", "api", "git", "status"])
            .contains("fleet/api; 0 ahead of main, 0 behind\nA  hooks/pre-commit")
    );
    assert!(rig.refused(&["--as", "api", "git", "push"]).contains("the operator's"));
    assert!(rig.refused(&["git", "diff", "--commit=--output=x"]).contains("names no commit"));
    assert!(rig.refused(&["git", "status", "-a", "apj"]).contains("no agent"));
}

#[test]
fn a_large_file_is_folded_until_it_is_asked_for_and_the_pager_has_it_too() {
    let rig = Rig::started();
    rig.write(".gitattributes", "*.txt -diff\n");
    rig.write("big.txt", &(1..=60_000).map(|line| format!("line {line}.\n")).collect::<String>());
    rig.git(&["config", "core.pager", "grep -c attributes"]);
    rig.run_script("sh", "cat");
    let client = panel(&rig, "sh", (120, 30), "? big.txt");
    client.keys("d");
    client.wait_for("2 files +60001");
    client.keys("G");
    client.wait_for("show the rest");
    client.keys("Enter");
    client.wait_until("the rest", |screen| !screen.contains("show the rest") && !screen.contains("waiting"));
    client.keys("/ 59999. Enter");
    client.wait_for("59999 + line 59999.");
    client.keys("p");
    assert_eq!(rig.wait_pane("diff", "3").trim(), "3");
    client.wait_gone("Not merged");
    assert_eq!(rig.git(&["status", "--short"]), "?? .gitattributes\n?? big.txt", "the index is left alone");
}

#[test]
fn each_repo_of_a_workspace_has_its_part() {
    let rig = Rig::new();
    let engine = rig.root().join("engine");
    rig.git(&["init", "-q", "-b", "trunk", engine.to_str().unwrap()]);
    commit(&rig, &engine, "lib.rs", "old\n", "Start the engine");
    rig.write(engine.join("lib.rs"), "new\n");
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", "repos:\n  engine: {path: ../engine}\n");
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    rig.run_script("sh", "cat");
    let client = panel(&rig, "sh", (200, 50), "engine: trunk");
    sees(&client, &["Open the shop", "Start the engine"]);
    client.click(client.find("M lib.rs"));
    sees(&client, &["engine:lib.rs", "+ new"]);
    client.keys("s");
    client.wait_for("No changes.");
    assert_eq!(git_in(&rig, &engine, &["status", "--short"]), "M  lib.rs");
}

#[test]
fn a_large_file_has_the_colours_of_its_syntax_once_it_is_unfolded() {
    let rig = Rig::started();
    let line = |number| format!("const PRICE_{number}: &str = \"one of many in the shop\";\n");
    rig.write("prices.rs", &(1..=6000).map(line).collect::<String>());
    rig.run_script("sh", "cat");
    let client = panel(&rig, "sh", (120, 30), "? prices.rs");
    client.keys("d");
    client.wait_for("const PRICE_1:");
    client.keys("G");
    client.wait_for("show the rest");
    client.keys("Enter");
    client.wait_until("the rest", |screen| !screen.contains("show the rest") && !screen.contains("waiting"));
    client.keys("G");
    client.wait_until("a keyword, a name and a string in three colours", |screen| {
        screen.find("const PRICE_6000: &str = \"one").is_some_and(|(col, row)| {
            let [keyword, name, string] = [0, 6, 26].map(|offset| screen.cell(col + offset, row).fg);
            keyword != name && name != string && string != keyword
        })
    });
}
