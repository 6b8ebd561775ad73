//! Adopting, changing, renaming and removing agents.

use std::path::Path;

use serde_json::json;

use crate::rig::{Rig, until};

fn names(rig: &Rig) -> Vec<String> {
    let agents = rig.json(&["agent", "list"])["agents"].as_array().unwrap().clone();
    agents.iter().map(|agent| agent["prefix"].as_str().unwrap().to_owned()).collect()
}

fn commit(rig: &Rig, folder: &str, file: &str) {
    rig.write(Path::new(folder).join(file), "text\n");
    rig.git(&["-C", folder, "add", file]);
    rig.git(&["-C", folder, "commit", "-qm", file]);
}

#[test]
fn an_adopted_worktree_lands_and_is_left_as_it_was() {
    let rig = Rig::started();
    rig.skip_review();
    let folder = rig.root().join("mine").display().to_string();
    rig.git(&["worktree", "add", "-q", "-b", "mine", &folder]);
    commit(&rig, &folder, "a.txt");
    commit(&rig, ".", "b.txt");
    let tip = rig.git(&["rev-parse", "mine"]);
    let agent = rig.json(&["agent", "adopt", "api", "--branch", "mine", "--harness", "shell"]);
    assert_eq!((&agent["worktree"], &agent["lifecycle"]), (&json!(folder), &json!("live")));
    assert!(
        rig.refused(&["agent", "adopt", "db", "--folder", &folder, "--harness", "shell"])
            .contains("api already has")
    );
    assert!(rig.refused(&["--as", "api", "agent", "start-work", "other"]).contains("adopted folder"));
    assert!(rig.refused(&["agent", "remove", "api"]).contains("not merged"));

    assert_eq!(rig.json(&["agent", "wrap-up", "api", "--keep", "--wait"])["outcome"], "merged");
    rig.ok(&["agent", "remove", "api"]);
    assert!(names(&rig).is_empty());
    assert_eq!(rig.git(&["-C", &folder, "rev-parse", "HEAD"]), tip);
    assert_eq!(rig.git(&["-C", &folder, "status", "--short", "--branch"]), "## mine");
}

#[test]
fn an_adopted_branch_is_neither_moved_nor_deleted_even_if_it_looks_like_fleets() {
    let rig = Rig::started();
    rig.git(&["branch", "fleet/api"]);
    let tip = rig.git(&["rev-parse", "HEAD"]);
    commit(&rig, ".", "b.txt");
    let agent = rig.json(&["agent", "adopt", "api", "--branch", "fleet/api", "--harness", "shell"]);
    assert_eq!(agent["branch"], "fleet/api");
    rig.ok(&["agent", "restart", "api"]);
    rig.ok(&["agent", "remove", "api"]);
    assert_eq!(rig.git(&["rev-parse", "fleet/api"]), tip);
    assert!(!Path::new(agent["worktree"].as_str().unwrap()).exists());
}

#[test]
fn what_cannot_be_adopted_is_refused_with_the_reason() {
    let rig = Rig::started();
    rig.run_script("plain", "cat");
    for (args, reason) in [
        (&["adopt", "api"][..], "nothing to adopt"),
        (&["adopt", "api", "--folder", "nowhere"], "no folder"),
        (&["adopt", "api", "--folder", ".fleet"], "fleet's own"),
        (&["adopt", "api", "--branch", "HEAD~1"], "no branch"),
        (&["adopt", "api", "--conversation", "../x"], "no conversation's id"),
        (&["adopt", "api", "--conversation", "0123abcd"], "on record"),
        (&["promote", "plain", "api"], "no agent CLI"),
    ] {
        rig.ok(&["init"]);
        let said = rig.refused(&[&["agent"], args].concat());
        assert!(said.contains(reason), "{said}");
    }
    assert!(names(&rig).is_empty());
}

#[test]
fn a_rename_carries_everything_over_and_outlasts_a_crash() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.write(".fleet/ownership.yaml", "# api is ours\nowners:\n  api: [api/]  # the API\n  db-: [db/]\n");
    rig.write(".fleet/fleet.yaml", "agents:\n  api-: {env: {WHO: api}}  # mine\n");
    rig.write(".fleet/wake/cards/api.md", "A card\n");
    rig.write(".fleet/goals/fast.md", "Owner: api-\nStatus: active\n\n# Fast\n- [ ] Measure\n");
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    let before = rig.spawn_shell("api");
    rig.spawn_shell("db");
    rig.ok(&["agent", "set", "db", "--parent", "api"]);
    rig.call_as("api", "save_context", json!({"text": "Cents"}));
    rig.call_as("api", "claim", json!({"resource": "staging"}));
    rig.call_as("db", "grant_access", json!({"to": "api", "paths": ["db/"]}));
    rig.call("add_task", json!({"id": "t1", "spec": "Page\n\nAcceptance:\n- commit", "assignee": "api"}));
    let sent =
        rig.call_as("db", "send_message", json!({"to": "api", "subject": "Hi", "body": "waiting-words"}));

    assert!(rig.refused(&["agent", "rename", "api", "db"]).contains("already names"));
    rig.ok(&["agent", "rename", "api", "web"]);
    rig.kill_server_process();

    let after = rig.agent("web");
    for key in ["pid", "worktree", "branch", "color", "lifecycle"] {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert_eq!(rig.agent("db")["parent"], "web-");
    assert_eq!(
        rig.read(".fleet/ownership.yaml"),
        "# api is ours\nowners:\n  web-: [api/]  # the API\n  db-: [db/]\n"
    );
    assert_eq!(rig.read(".fleet/fleet.yaml"), "agents:\n  web-: {env: {WHO: api}}  # mine\n");
    assert_eq!(rig.read(".fleet/wake/cards/web.md"), "A card\n");
    assert!(rig.read(".fleet/channel/saved-context/web.md").contains("Cents"));
    assert!(rig.read(".fleet/goals/fast.md").contains("Owner: web-"));
    assert_eq!(rig.json(&["claims"])["resources"][0]["holders"], json!(["web-"]));
    for verb in ["list_tasks", "list_grants"] {
        let listed = rig.call(verb, json!({})).to_string();
        assert!(listed.contains("web-") && !listed.contains("api-"), "{listed}");
    }
    // Its process still has the old name in its environment.
    rig.type_line("web", &format!("'{}' mail inbox", env!("CARGO_BIN_EXE_fleet")));
    until("its mail", || rig.history("web").contains("waiting-words").then_some(()));
    rig.call_as("web", "reply_to_thread", json!({"thread": sent["thread"], "body": "Done", "close": true}));
    let archived = format!(".fleet/channel/archive/web-hi.{}.md", sent["id"].as_str().unwrap());
    assert!(rig.read(archived).contains("waiting-words"));

    let restarted = rig.json(&["agent", "restart", "web"]);
    assert_eq!((&restarted["waiting_for"], &restarted["worktree"]), (&json!(null), &before["worktree"]));
    let namesake = rig.spawn_shell("api");
    assert_ne!(namesake["worktree"], before["worktree"]);
    assert_eq!((&namesake["branch"], &namesake["queued"]), (&json!("fleet/api-2"), &json!(0)));
}

#[test]
fn the_architect_keeps_its_role_under_a_new_name() {
    let rig = Rig::started();
    rig.spawn_shell("overview");
    rig.ok(&["agent", "rename", "overview", "lead"]);
    assert!(rig.read(".fleet/fleet.yaml").contains("coordinator: lead-"));
    rig.call_as("lead", "spawn_agent", json!({"prefix": "api", "responsibility": "API", "harness": "shell"}));
}

#[test]
fn removal_waits_for_unlanded_work_and_for_an_heir() {
    let rig = Rig::started();
    rig.skip_review();
    let folder = rig.spawn_shell("api")["worktree"].as_str().unwrap().to_owned();
    rig.spawn_shell("db");
    rig.ok(&["agent", "set", "db", "--parent", "api"]);
    assert!(rig.refused(&["agent", "set", "api", "--parent", "db"]).contains("below itself"));
    rig.write(Path::new(&folder).join("loose.txt"), "x");
    assert!(rig.refused(&["agent", "remove", "api"]).contains("loose.txt"));
    rig.ok(&["--as", "api", "agent", "start-work", "other"]);
    assert!(rig.refused(&["agent", "remove", "api"]).contains("fleet/api (parked)"));
    rig.ok(&["--as", "api", "agent", "start-work", "api"]);
    rig.ok(&["agent", "wrap-up", "api", "-m", "Add it", "--keep", "--wait"]);

    rig.ok(&["agent", "set", "api", "--owns", "api/**"]);
    rig.call_as("api", "claim", json!({"resource": "staging"}));
    rig.call("send_message", json!({"to": "api", "subject": "Hi", "body": "waiting-words"}));
    let said = rig.refused(&["agent", "remove", "api"]);
    assert!(
        ["unanswered mail", "staging", "api/**", "--to"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert_eq!(rig.agent("api")["lifecycle"], "live");

    rig.ok(&["agent", "remove", "api", "--to", "db"]);
    rig.kill_server_process();
    assert_eq!((names(&rig), &rig.agent("db")["parent"]), (vec!["db-".to_owned()], &json!(null)));
    assert!(rig.call_as("db", "check_inbox", json!({})).to_string().contains("waiting-words"));
    assert_eq!(rig.json(&["claims"])["resources"][0]["holders"], json!(["db-"]));
    assert_eq!(rig.json(&["owner", "api/x"])["owner"], "db-");
    assert_eq!(rig.git(&["branch", "--list", "fleet/api*"]), "");
}

#[test]
fn a_harness_changes_only_while_the_agent_has_no_process() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    assert!(rig.ok(&["agent", "set", "api", "--model", "big"]).contains("next start"));
    assert!(rig.refused(&["agent", "set", "api", "--harness", "scripted"]).contains("is live"));
    rig.ok(&["close", "api"]);
    assert_eq!(rig.json(&["agent", "set", "api", "--harness", "scripted"])["model"], json!(null));
    rig.ok(&["agent", "restart", "api"]);
    rig.wait_state("api", "idle");
}

#[test]
fn the_keyboard_adopts_changes_renames_and_removes() {
    let rig = Rig::started();
    rig.write(".fleet/fleet.yaml", "agents: {default: {harness: shell}}\n");
    rig.git(&["branch", "mine"]);
    rig.run_script("plain", "cat");
    let client = rig.attach(&["attach"], 120, 30);
    client.wait_for("plain");
    client.keys("C-b @");
    client.wait_for("A branch, a folder");
    client.keys("Enter");
    client.wait_for("Adopt an agent");
    client.send("api\r\r\rmine\r\r");
    client.wait_gone("Adopt an agent");
    client.keys("C-b g e");
    client.wait_for("Change api");
    client.send("\r\rbig\r\r");
    client.wait_gone("Change api");
    assert_eq!(rig.agent("api")["model"], "big");
    client.keys("T");
    client.wait_for("Rename api");
    client.send("web\r");
    client.wait_gone("Rename api");
    client.keys("D");
    client.wait_for("Remove web");
    client.keys("C-s");
    until("it to go", || names(&rig).is_empty().then_some(()));
}

#[test]
fn a_project_that_is_set_has_a_name_of_one_short_line() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    let set = |name: &str| rig.json(&["agent", "set", "api", "--project", name])["project"].clone();
    assert_eq!(set(" Big\n  sale "), "Big sale");
    assert_eq!(set(&"x".repeat(300)), "x".repeat(200) + "…");
}
