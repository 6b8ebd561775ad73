//! One fleet over several repos.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::{Output, Rig, until};
use crate::worktrees::{commit, git, head, tree, trusted};

/// Another repo beside the project, on the branch `trunk`.
pub fn sibling(rig: &Rig, name: &str) -> PathBuf {
    let root = rig.root().join(name);
    rig.git(&["init", "-q", "-b", "trunk", root.to_str().unwrap()]);
    commit(rig, &root, "docs/pistons.md", "# Pistons\nThey reciprocate.\n");
    root
}

fn run_in(rig: &Rig, folder: &Path, args: &[&str]) -> Output {
    Output::of(rig.command(args).current_dir(folder))
}

#[test]
fn an_agent_has_a_worktree_of_each_repo_set_up_in_its_own_way() {
    let rig = Rig::new();
    let engine = sibling(&rig, "engine");
    sibling(&rig, "namesake");
    let config = r#"
worktree: {setup: touch usual}
repos:
  engine: {path: ../engine, worktree: {setup: touch own}}
  shop: {path: ../namesake/docs, worktree: {setup: ""}}
harnesses:
  shell: {command: [sh, -c, 'printf "%s\n" "$@" > ~/told.tmp; mv ~/told.tmp ~/told; exec sh', sh, "{prompt}"], beside: ["--also={path}"]}
"#;
    let rig = trusted(rig, config);
    let api = tree(&rig, "api");
    let [own, namesake] = ["engine", "shop+repo/docs"].map(|name| api.with_file_name(name));
    assert!(api.join("usual").exists() && own.join("own").exists() && !own.join("usual").exists());
    assert!(namesake.join("pistons.md").exists() && !namesake.join("usual").exists());
    assert_eq!(git(&rig, &own, &["branch", "--show-current"]), "fleet/api");
    assert_eq!(git(&rig, &engine, &["status", "--porcelain", "-b"]), "## trunk");

    let told = until("the launch", || Some(rig.read("../home/told")).filter(|told| !told.is_empty()));
    for (name, folder) in [("engine", own.display()), ("shop", namesake.display())] {
        assert!(
            told.contains(&format!("- {name}: `{folder}`")) && told.contains(&format!("--also={folder}\n"))
        );
    }
}

#[test]
fn any_repo_reaches_the_fleet_and_is_searched_once_it_is_trusted() {
    let rig = Rig::new();
    let engine = sibling(&rig, "engine");
    git(&rig, &engine, &["worktree", "add", "-q", "../side"]);
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", "repos: {engine: {path: ../engine}}");
    rig.ok(&["start", "--bare"]);
    assert_eq!(rig.spawn_shell("api")["waiting_for"], "trust");
    assert_eq!(run_in(&rig, &engine, &["status"]).code, 1);
    assert_eq!(rig.json(&["search", "reciprocate"])["hits"], json!([]));

    rig.ok(&["trust"]);
    let api = until("the launch", || rig.agent("api")["worktree"].as_str().map(PathBuf::from));
    let pid = rig.status()["pid"].clone();
    for folder in [engine.join("docs"), rig.root().join("side"), api.with_file_name("engine")] {
        let status: Value =
            serde_json::from_str(&run_in(&rig, &folder, &["--json", "status"]).stdout).unwrap();
        assert_eq!(status["pid"], pid, "{folder:?}");
    }
    assert_eq!(rig.json(&["-C", "../engine", "status"])["pid"], pid);
    assert_eq!(rig.json(&["search", "reciprocate"])["hits"][0]["path"], "engine:docs/pistons.md");
    rig.ok(&["open", "engine:docs/pistons.md"]);

    rig.ok(&["kill-server"]);
    assert_eq!(run_in(&rig, &engine, &["start", "--bare"]).code, 0);
    assert!(!engine.join(".fleet").exists());
    rig.agent("api");
}

#[test]
fn a_job_is_switched_in_every_repo_or_in_none() {
    let rig = Rig::new();
    let engine = sibling(&rig, "engine");
    commit(&rig, &engine, ".gitignore", ".env\n");
    let rig = trusted(rig, "repos: {engine: {path: ../engine}}");
    let (api, db) = (tree(&rig, "api"), tree(&rig, "db"));
    let [own, theirs] = [&api, &db].map(|folder| folder.with_file_name("engine"));
    let states = || [&api, &own].map(|folder| git(&rig, folder, &["status", "--porcelain", "-b"]));
    rig.write(api.join("draft"), "");
    rig.write(own.join("sketch"), "");
    let before = states();

    let built_on = commit(&rig, &theirs, "valve", "");
    rig.call_as("api", "start_work", json!({"name": "valves", "from": built_on}));
    assert_eq!(states(), ["## fleet/api+valves"; 2]);
    assert_eq!([head(&rig, &own), head(&rig, &api)], [built_on, head(&rig, &rig.project())]);
    rig.call_as("api", "start_work", json!({"name": "api"}));
    assert_eq!(states(), before);

    commit(&rig, &theirs, ".env", "theirs");
    rig.write(own.join(".env"), "mine");
    rig.refused(&["--as", "api", "agent", "start-work", "clash", "--from", "db"]);
    assert_eq!((states(), rig.git(&["branch", "--list", "*clash"])), (before, String::new()));
}

#[test]
fn a_folder_of_the_project_is_no_second_repo() {
    let rig = Rig::new();
    commit(&rig, &rig.project(), "docs/a.md", "");
    let rig = trusted(rig, "repos: {docs: {path: docs}}");
    let spawn = json!({"prefix": "api", "responsibility": "The API", "harness": "shell"}).to_string();
    assert!(rig.refused(&["call", "spawn_agent", &spawn]).contains("are in one git repo"));
}
