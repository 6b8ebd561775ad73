//! The home: making it, committing it, and reading it when it is damaged or too new.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::mail::{fleet_of, inbox, needs, send};
use crate::rig::{Output, Rig, until};

fn journal(rig: &Rig) -> PathBuf {
    rig.home().join(rig.segment())
}

pub fn wait_committed(rig: &Rig, text: &str) {
    let found =
        || Output::of(&mut rig.program("git", &["-C", ".fleet", "grep", "-q", text, "HEAD"])).code == 0;
    until("the commit", || found().then_some(()));
}

#[test]
fn init_overwrites_nothing_and_hides_the_home_from_the_project() {
    let rig = Rig::new();
    rig.write(".fleet/spec.md", "Mine");
    rig.ok(&["init"]);
    assert_eq!(rig.json(&["init"])["created"], json!([]));
    assert_eq!(rig.read(".fleet/spec.md"), "Mine");
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    assert_eq!(rig.read(".git/info/exclude").matches("/.fleet/").count(), 1);
    assert_eq!(rig.git(&["-C", ".fleet", "status", "--porcelain"]), "");
}

#[test]
fn mail_and_edits_by_hand_are_committed_but_private_files_never() {
    let rig = fleet_of(&["api"]);
    fs::remove_file(rig.home().join(".gitignore")).unwrap();
    rig.write(".fleet/private/key.md", "secret");
    send(&rig, "operator", "api", "Paging");
    wait_committed(&rig, "# Paging");
    rig.write(".fleet/spec.md", "Edited by hand");
    wait_committed(&rig, "Edited by hand");
    assert_eq!(rig.git(&["-C", ".fleet", "ls-files", "private", ".gitignore"]), "");
    assert_eq!(rig.git(&["log", "--format=%s"]), "Open the shop");
}

#[test]
fn fleet_home_puts_the_home_elsewhere() {
    let mut rig = Rig::new();
    let elsewhere = rig.root().join("elsewhere");
    rig.set_env("FLEET_HOME", &elsewhere);
    rig.ok(&["start"]);
    rig.spawn_shell("api");
    assert!(elsewhere.join("fleet.yaml").exists() && !rig.home().exists());
}

#[test]
fn a_torn_journal_is_survived_and_a_garbled_line_reported() {
    let rig = fleet_of(&["api"]);
    send(&rig, "operator", "api", "Before");
    rig.ok(&["kill-server"]);
    rig.write(journal(&rig), &format!("garbage\n{}{{\"v\":1,\"at\":\"20", rig.read(journal(&rig))));
    rig.ok(&["start"]);
    send(&rig, "operator", "api", "After");
    rig.ok(&["restart"]);
    assert_eq!(inbox(&rig, "api").len(), 2);
    let needs = needs(&rig);
    assert!(needs.len() == 1 && needs[0]["title"].to_string().contains("line 1 was skipped"), "{needs:?}");
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["kill-server"]);
    let config = rig.home().join("fleet.yaml");
    for (path, newer) in
        [(config, "format: 3\nnew_key: 1\n"), (journal(&rig), "{\"v\":3,\"fact\":\"new\"}\n")]
    {
        let before = rig.read(&path);
        rig.write(&path, newer);
        assert!(rig.refused(&["start"]).contains("format 3"));
        assert_eq!(rig.read(&path), newer);
        rig.write(&path, &before);
    }
    rig.ok(&["start"]);
}

#[test]
fn a_broken_fleet_yaml_keeps_the_last_good_one_and_says_where() {
    let rig = fleet_of(&["api"]);
    rig.write(".fleet/fleet.yaml", "limits: {agents: 1}\n");
    rig.status();
    // A save empties the file first.
    rig.write(".fleet/fleet.yaml", "");
    rig.status();
    rig.write(".fleet/fleet.yaml", "limits: {agents: 9}\nspwan: auto\n");
    assert!(rig.refused(&["agent", "spawn", "db", "x", "--harness", "shell"]).contains("limit of 1"));
    let need = needs(&rig).remove(0).to_string();
    assert!(need.contains("line 2") && need.contains("spawn"), "{need}");
    rig.write(".fleet/fleet.yaml", "");
    assert!(needs(&rig).is_empty());
}

#[test]
fn a_home_that_git_clean_took_comes_back() {
    let rig = fleet_of(&["api"]);
    send(&rig, "operator", "api", "Before");
    rig.ok(&["kill-server"]);
    rig.git(&["clean", "-qffdx"]);
    rig.ok(&["init", "--restore"]);
    rig.ok(&["start"]);

    // While the fleet runs, it takes only the next write.
    rig.ok(&["restart"]);
    rig.git(&["clean", "-qffdx"]);
    send(&rig, "operator", "api", "After");
    rig.ok(&["restart"]);
    assert_eq!(
        inbox(&rig, "api").iter().map(|mail| &mail["subject"]).collect::<Vec<_>>(),
        ["Before", "After"]
    );
}

#[test]
fn mail_is_kept_while_the_home_cannot_be_written() {
    let rig = fleet_of(&["api"]);
    let folder = rig.home().join("channel/inbox");
    fs::remove_dir(&folder).unwrap();
    fs::write(&folder, "in the way").unwrap();
    send(&rig, "operator", "api", "Kept");
    assert!(needs(&rig)[0]["title"].to_string().contains("cannot write"));
    rig.kill_server_process();
    assert_eq!(rig.agent("api")["queued"], 1);

    fs::remove_file(&folder).unwrap();
    wait_committed(&rig, "# Kept");
    assert_eq!(inbox(&rig, "api").len(), 1);
}

#[test]
fn a_crash_undoes_no_edit_by_hand_to_a_file_that_fleet_just_wrote() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["goal", "add", "Ship", "--step", "One"]);
    let edited = rig.read(".fleet/goals/ship.md") + "\nA note by hand.\n";
    rig.write(".fleet/goals/ship.md", &edited);
    rig.kill_server_process();
    rig.status();
    assert_eq!(rig.read(".fleet/goals/ship.md"), edited);
}
