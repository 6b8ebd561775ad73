//! Whatever git or the operator does to the home or the state folder, what fleet acknowledged is kept.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::gate::{Cli, MAP};
use crate::home::wait_committed;
use crate::mail::{fleet_of, inbox, needs, send};
use crate::rig::{Output, Rig, process, until};

const MEMORY: &str = ".fleet/channel/saved-context/api.md";

/// Runs git in the home as the operator, once fleet's own commit is out of its way.
pub fn git_in_home(rig: &Rig, args: &[&str]) -> Output {
    until("git to have its turn", || {
        Some(Output::of(&mut rig.program("git", &[&["-C", ".fleet"], args].concat())))
            .filter(|ran| !ran.stderr.contains(".lock"))
    })
}

fn save(rig: &Rig, text: &str) {
    rig.call_as("api", "save_context", json!({"text": text}));
}

fn subjects(rig: &Rig, name: &str) -> Vec<String> {
    inbox(rig, name).iter().map(|mail| mail["subject"].as_str().unwrap().to_owned()).collect()
}

fn history(rig: &Rig) -> String {
    git_in_home(rig, &["log", "-p", "--all"]).stdout
}

#[test]
fn git_clean_under_a_running_fleet_loses_nothing_and_opens_no_gate() {
    let rig = Rig::new();
    rig.ok(&["start"]);
    rig.write(".fleet/ownership.yaml", MAP);
    rig.write(".fleet/private/key", "mine");
    ["api", "db"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    let api = Cli::of(&rig, "api");
    wait_committed(&rig, "one scheduler");
    let sent: Vec<_> = (0..20).map(|number| format!("m{number}")).collect();
    sent.iter().for_each(|subject| drop(send(&rig, "operator", "db", subject)));
    save(&rig, "Just now");

    let _ = rig.program("git", &["clean", "-qffdx"]).status();
    assert!(api.write("src/db/pool.rs", "").contains("deny"));
    until("the home, with no call to prompt it", || (rig.read(MEMORY) == "Just now\n").then_some(()));
    assert_eq!([rig.read(".fleet/ownership.yaml"), rig.read(".fleet/private/key")], [MAP, "mine"]);
    rig.kill_server_process();
    assert_eq!(subjects(&rig, "db"), sent);
    assert!(api.write("src/db/pool.rs", "").contains("deny"));
}

#[test]
fn a_deleted_map_or_config_stays_in_force() {
    let rig = Rig::new();
    rig.ok(&["start"]);
    rig.write(".fleet/ownership.yaml", MAP);
    rig.write(".fleet/fleet.yaml", "limits: {agents: 2}\n");
    ["api", "db"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    let api = Cli::of(&rig, "api");
    wait_committed(&rig, "agents: 2");
    ["ownership.yaml", "fleet.yaml"].iter().for_each(|name| fs::remove_file(rig.home().join(name)).unwrap());
    for _ in 0..2 {
        assert!(api.write("src/db/pool.rs", "").contains("deny"));
        assert!(rig.refused(&["agent", "spawn", "web", "x", "--harness", "shell"]).contains("limit of 2"));
        rig.wait_need("ownership.yaml is gone");
        rig.ok(&["restart"]);
    }
    rig.write(".fleet/ownership.yaml", "");
    assert_eq!(api.write("src/db/pool.rs", ""), "");
}

#[test]
fn a_home_that_can_be_restored_is_never_replaced_or_deleted() {
    let rig = fleet_of(&["api"]);
    save(&rig, "PRECIOUS");
    rig.ok(&["kill-server"]);
    rig.git(&["clean", "-qffdx"]);
    rig.ok(&["do", "fix it", "--harness", "shell"]);
    assert_eq!(rig.read(MEMORY), "PRECIOUS\n");

    rig.ok(&["kill-server"]);
    rig.git(&["clean", "-qffdx"]);
    rig.ok(&["init", "--fresh"]);
    rig.ok(&["start"]);
    assert_eq!(rig.call("list_fleet", json!({}))["agents"], json!([]));
    let kept = rig.json(&["uninstall"])["kept"].to_string();
    assert!(kept.contains("earlier-homes"), "{kept}");
    let earlier = fs::read_dir(rig.state().join("earlier-homes")).unwrap().next().unwrap().unwrap().path();
    assert!(rig.git(&["-C", earlier.join("home.git").to_str().unwrap(), "log", "-p"]).contains("PRECIOUS"));
}

#[test]
fn a_reset_in_the_home_takes_back_the_operators_files_and_none_of_fleets() {
    for is_running in [true, false] {
        let rig = fleet_of(&["api"]);
        save(&rig, "Old");
        wait_committed(&rig, "^Old");
        let old = git_in_home(&rig, &["rev-parse", "HEAD"]).stdout;
        rig.spawn_shell("db");
        send(&rig, "operator", "db", "Committed");
        save(&rig, "New");
        rig.write(".fleet/spec.md", "A mistake");
        wait_committed(&rig, "A mistake");
        send(&rig, "operator", "db", "Not yet committed");
        if !is_running {
            rig.kill_everything();
        }
        git_in_home(&rig, &["reset", "--hard", old.trim()]);
        git_in_home(&rig, &["clean", "-fd"]);
        rig.ok(&["start", "--bare"]);

        rig.wait_need("which fleet has put back");
        rig.ok(&["restart"]);
        assert_eq!(subjects(&rig, "db"), ["Committed", "Not yet committed"]);
        assert_eq!(rig.read(MEMORY), "New\n");
        assert!(!rig.read(".fleet/spec.md").contains("A mistake"));
        wait_committed(&rig, "Not yet committed");
    }
}

#[test]
fn commits_wait_through_a_pull_that_conflicts_and_no_marker_is_ever_committed() {
    for (how, end) in
        [("--no-rebase", "merge --abort"), ("--rebase", "rebase --abort"), ("--no-rebase", "commit -am Both")]
    {
        let rig = fleet_of(&["api"]);
        send(&rig, "operator", "api", "First");
        wait_committed(&rig, "# First");
        rig.git(&["clone", "-q", ".fleet", "../theirs"]);
        let journal = rig.segment();
        let line =
            json!({"v": 1, "at": "2026-01-01T00:00:00Z", "fact": "step_on", "step": "x", "agent": null});
        rig.write(
            format!("../theirs/{journal}"),
            &format!("{}{line}\n", rig.read(format!("../theirs/{journal}"))),
        );
        rig.git(&["-C", "../theirs", "commit", "-qam", "Theirs"]);
        rig.spawn_shell("db");
        send(&rig, "operator", "db", "Before");
        wait_committed(&rig, "# Before");

        until("a conflict", || {
            git_in_home(&rig, &["pull", how, "../../theirs", "main"])
                .stdout
                .contains("CONFLICT")
                .then_some(())
        });
        rig.wait_need("commits of the home wait");
        send(&rig, "operator", "db", "During");
        rig.kill_server_process();
        assert_eq!(rig.agent("db")["queued"], 2);

        assert_eq!(git_in_home(&rig, &end.split(' ').collect::<Vec<_>>()).code, 0);
        wait_committed(&rig, "# During");
        assert_eq!(git_in_home(&rig, &["grep", "<<<<<<<", "HEAD"]).stdout, "");
        assert_eq!(
            git_in_home(&rig, &["log", "--author=fleet@", "-p"]).stdout.matches("\n+<<<<<<<").count(),
            0
        );
        rig.ok(&["restart"]);
        assert_eq!(subjects(&rig, "db"), ["Before", "During"]);
        assert!(!needs(&rig).iter().any(|need| need["title"].to_string().contains("skipped")));
    }
}

#[test]
fn every_save_is_in_the_history_however_soon_the_next_comes() {
    let rig = fleet_of(&["api"]);
    (1..=5).for_each(|number| save(&rig, &format!("Version {number}")));
    rig.ok(&["kill-server"]);
    let log = git_in_home(&rig, &["log", "--reverse", "-p", "--", "channel/saved-context"]).stdout;
    let added: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("+Version ")).collect();
    assert_eq!(added, ["1", "2", "3", "4", "5"]);
}

#[test]
fn both_histories_are_packed() {
    let rig = fleet_of(&["api"]);
    (0..60).for_each(|number| save(&rig, &format!("Version {number}")));
    rig.ok(&["kill-server"]);
    for repo in [rig.home().join(".git"), rig.state().join("home.git")] {
        let counts = rig.git(&["--git-dir", repo.to_str().unwrap(), "count-objects"]);
        assert!(counts.split(' ').next().unwrap().parse::<usize>().unwrap() < 64, "{counts}");
        rig.git(&["--git-dir", repo.to_str().unwrap(), "fsck", "--strict"]);
    }
    rig.git(&["clean", "-qffdx"]);
    rig.ok(&["init", "--restore"]);
    assert!(history(&rig).contains("+Version 17"));
}

#[test]
fn a_deleted_state_folder_is_made_again_and_what_was_lost_is_named() {
    let rig = fleet_of(&["api"]);
    rig.write(".fleet/fleet.yaml", "merge: {test: make}\n");
    rig.ok(&["trust"]);
    let (state, pid, keeper) =
        (rig.state(), rig.agent("api")["pid"].clone(), process::id(&rig.status()["keeper_pid"]));
    let _ = fs::remove_dir_all(&state);
    until("the folder, with no call to prompt it", || state.join("gate.json").exists().then_some(()));

    assert!(rig.wait_need("was deleted")["title"].to_string().contains("worktrees of api"));
    assert_eq!(rig.agent("api")["pid"], pid);
    assert_eq!(rig.call("list_commands", json!({}))["commands"][0]["approved"], true);
    assert_eq!(rig.json(&["agent", "restart", "api"])["lifecycle"], "live");
    rig.ok(&["kill-server"]);
    until("the keeper to end", || (!process::is_alive(keeper)).then_some(()));
}

#[test]
fn the_home_is_private_and_no_link_in_it_is_written_through() {
    let rig = fleet_of(&["api"]);
    assert_eq!(rig.home().metadata().unwrap().permissions().mode() & 0o077, 0);
    symlink(rig.user_home(), rig.home().join("channel/saved-context")).unwrap();
    save(&rig, "Mine");
    rig.wait_need("leads out of the home");
    assert!(!rig.user_home().join("api.md").exists());
}
