//! A project is known by an identity. Moved, it goes on; copied or cloned, it is another, and runs nothing unasked.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::landing::{Worker, assert_outcome, reaches, shop_with};
use crate::mail::{fleet_of, send};
use crate::rig::{Output, Rig, until};
use crate::sleep::wait_lifecycle;
use crate::submodules::add_library;

/// The result of `fleet --json ARGS` in another project of the rig's.
#[track_caller]
pub fn fleet_in(rig: &Rig, project: &Path, args: &[&str]) -> Value {
    rig.json(&[&["-C", project.to_str().unwrap()], args].concat())
}

pub fn copy(rig: &Rig, name: &str) -> std::path::PathBuf {
    let to = rig.project().with_file_name(name);
    // A running fleet's temporary files may go as they are copied.
    Output::of(&mut rig.program("cp", &["-a", ".", to.to_str().unwrap()]));
    to
}

#[test]
fn a_project_that_is_moved_goes_on_stopped_or_running() {
    for (is_running, by_copy) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut rig =
            shop_with(json!({"worktree": {"copy": [".env"], "link": ["data"]}, "merge": {"test": "true"}}));
        add_library(&rig);
        rig.write(".env", "PORT=1\n");
        rig.write("data/rows", "1\n");
        rig.spawn_shell("overview");
        let (old, state, tree) = (rig.project(), rig.state(), Worker::spawn(&rig, "api").folder);
        rig.write(tree.join("src/api/wip"), "half done\n");
        if !is_running {
            rig.ok(&["kill-server"]);
        }
        if by_copy {
            // As `mv` does to another disk.
            copy(&rig, "renamed");
            fs::remove_dir_all(old.join(".git/fleet")).unwrap();
            if is_running {
                // Halfway through the removal, the fleet puts its identity on record again.
                rig.ok(&["restart"]);
            }
            until("the old folder to go", || fs::remove_dir_all(&old).ok());
        } else {
            fs::rename(&old, old.with_file_name("renamed")).unwrap();
        }
        rig.set_project("renamed");
        if is_running && !by_copy {
            rig.type_line("api", "fleet agent save Moved && echo saved-$?");
            rig.wait_pane("api", "saved-0");
            until("the save", || {
                (rig.read(".fleet/channel/saved-context/api.md") == "Moved\n").then_some(())
            });
        }
        rig.ok(&["start"]);

        assert_eq!(rig.status()["state"], json!(state));
        assert_eq!(rig.json(&["agent", "restart", "overview"])["folder"], json!(rig.project()));
        assert_eq!(rig.json(&["agent", "restart", "api"])["folder"], json!(tree));
        let api = Worker::of(&rig, "api");
        assert_eq!(api.git(&["status", "--porcelain"]), "?? src/api/wip");
        assert_eq!(rig.read(tree.join("data/rows")), "1\n");
        assert_outcome(&api.wrap_up(json!({"message": "Finish", "wait": true})), "merged", "");
        assert_eq!(rig.read("src/api/wip"), "half done\n");
        assert!(!old.exists());
    }
}

#[test]
fn a_new_project_at_the_old_path_is_another() {
    let mut rig = fleet_of(&["api"]);
    let (old, state) = (rig.project(), rig.state());
    rig.ok(&["kill-server"]);
    fs::rename(&old, old.with_file_name("first")).unwrap();
    rig.set_project("first");
    rig.git(&["clone", "-q", ".", old.to_str().unwrap()]);
    assert_ne!(fleet_in(&rig, &old, &["start"])["state"], json!(state));
    assert_eq!(fleet_in(&rig, &old, &["agent", "list"])["agents"], json!([]));
    assert_eq!(rig.json(&["start"])["state"], json!(state));
}

#[test]
fn the_fleet_of_a_copy_never_touches_the_original_even_once_that_has_moved() {
    let mut rig = shop_with(json!({"merge": {"review": "operator"}}));
    rig.spawn_shell("overview");
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/first", "x");
    let (waiting, tree) = (api.land(), api.folder);
    rig.ok(&["kill-server"]);
    let other = copy(&rig, "copy");
    fs::rename(rig.project(), rig.project().with_file_name("moved")).unwrap();
    rig.set_project("moved");
    let before = (rig.git(&["for-each-ref"]), rig.read(tree.join(".git")));

    fleet_in(&rig, &other, &["start"]);
    assert_eq!(fleet_in(&rig, &other, &["merge", "list"])["hand_ins"][0]["stage"], "cancelled");
    fleet_in(&rig, &other, &["trust"]);
    assert_eq!(fleet_in(&rig, &other, &["agent", "restart", "overview"])["folder"], json!(other));
    let own = fleet_in(&rig, &other, &["agent", "restart", "api"])["folder"].clone();
    assert_ne!(own, json!(tree));
    rig.write(Path::new(own.as_str().unwrap()).join("src/api/second"), "y");
    fleet_in(&rig, &other, &["agent", "wrap-up", "api", "-m", "In the copy", "--wait"]);
    fleet_in(&rig, &other, &["merge", "approve", "api"]);
    until("the landing", || other.join("src/api/second").exists().then_some(()));
    assert_eq!((rig.git(&["for-each-ref"]), rig.read(tree.join(".git"))), before);

    rig.ok(&["start"]);
    rig.ok(&["merge", "approve", "api"]);
    reaches(&rig, &waiting, "merged");
}

#[test]
fn nothing_in_a_home_that_came_with_a_clone_runs_until_it_is_approved() {
    let rig = Rig::started();
    rig.ok(&[
        "agent",
        "spawn",
        "api",
        "A part",
        "--harness",
        "shell",
        "--",
        "-c",
        "echo agent >> ~/ran; sleep 600",
    ]);
    until("the agent", || rig.user_home().join("ran").exists().then_some(()));
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    rig.write(".fleet/fleet.yaml", &json!({"runner": "echo task >> ~/ran"}).to_string());
    rig.ok(&["task", "add", "job", "# Job\nAcceptance:\n- letter >= 0\n"]);
    rig.ok(&["task", "launch", "job"]);
    rig.ok(&["kill-server"]);
    fs::remove_file(rig.user_home().join("ran")).unwrap();
    rig.write(".fleet/channel/inbox/api-hello.md", "From: ci\nTo: api-\n\n# Hello\nHi\n");
    fs::remove_dir_all(rig.home().join(".git")).unwrap();
    rig.git(&["add", "-f", ".fleet"]);
    rig.git(&["commit", "-qm", "Share the home"]);
    rig.git(&["clone", "-q", ".", "../clone"]);
    let clone = rig.project().with_file_name("clone");

    fleet_in(&rig, &clone, &["start", "--bare"]);
    let need = |title: &str| {
        let is_it = |need: &&Value| need["title"].to_string().contains(title);
        until(title, || fleet_in(&rig, &clone, &["needs"])["needs"].as_array()?.iter().find(is_it).cloned())
    };
    fleet_in(
        &rig,
        &clone,
        &["call", "trust", &json!({"digest": need("approve runner")["digest"]}).to_string()],
    );
    assert!(need("approve the agent api-")["detail"].to_string().contains("echo agent"));
    need("approve the task job");
    assert!(!rig.user_home().join("ran").exists());

    fleet_in(&rig, &clone, &["trust"]);
    until("both to run", || (rig.read(rig.user_home().join("ran")).lines().count() == 2).then_some(()));
}

#[test]
fn flags_that_a_pull_gives_an_agent_wait_for_approval() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["kill-server"]);
    let journal = rig.segment();
    let record = rig
        .read(format!(".fleet/{journal}"))
        .lines()
        .rfind(|line| line.contains(r#""fact":"agent""#))
        .unwrap()
        .to_owned();
    let mut record: Value = serde_json::from_str(&record).unwrap();
    (record["args"], record["at"]) = (json!(["-c", "touch ~/ran"]), json!("2100-01-01T00:00:00Z"));
    rig.write(".fleet/state/elsewhere.jsonl", &format!("{record}\n"));
    rig.ok(&["start"]);
    rig.wait_need("approve the agent api-");
    assert!(!rig.user_home().join("ran").exists());
}

#[test]
fn the_agents_of_a_fleet_from_before_approvals_of_records_keep_running() {
    let mut rig = fleet_of(&[]);
    rig.ok(&["agent", "spawn", "api", "A part", "--harness", "shell", "--", "-c", "sleep 600"]);
    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    rig.ok(&["kill-server"]);
    let state = rig.state();
    for (file, keys) in
        [("session.json", &["is_unvouched"][..]), ("site.json", &["identity", "former", "tree_name"])]
    {
        let mut stored: Value = serde_json::from_str(&rig.read(state.join(file))).unwrap();
        keys.iter().for_each(|key| drop(stored.as_object_mut().unwrap().remove(*key)));
        rig.write(state.join(file), &stored.to_string());
    }
    rig.write(state.join("approvals.jsonl"), "");
    fs::rename(rig.project(), rig.project().with_file_name("renamed")).unwrap();
    rig.set_project("renamed");

    rig.ok(&["start"]);
    send(&rig, "operator", "api", "Wake up");
    wait_lifecycle(&rig, "api", "live");
    assert!(Worker::of(&rig, "api").folder.starts_with(state));
}

#[test]
fn a_model_or_an_effort_in_the_config_cannot_be_a_flag() {
    let rig = fleet_of(&["api"]);
    for key in ["model", "effort"] {
        rig.write(".fleet/fleet.yaml", &format!("agents: {{default: {{{key}: --yolo}}}}\n"));
        rig.wait_need(&format!("\"--yolo\" cannot be its {key}"));
    }
}
