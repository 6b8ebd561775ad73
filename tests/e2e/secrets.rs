//! No secret reaches the home's history, by any route.

use std::fs;

use serde_json::json;

use crate::home::wait_committed;
use crate::home_recovery::git_in_home;
use crate::mail::{fleet_of, inbox, send};
use crate::rig::Rig;

pub fn token() -> String {
    format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6")
}

/// Every object of both histories, reachable or not.
pub fn stored(rig: &Rig) -> String {
    let of = |repo: std::path::PathBuf| {
        rig.git(&["--git-dir", repo.to_str().unwrap(), "cat-file", "--batch-all-objects", "--batch"])
    };
    of(rig.home().join(".git")) + &of(rig.state().join("home.git"))
}

#[test]
fn a_secret_in_a_fact_stays_out_of_git_and_still_works() {
    let (rig, token) = (fleet_of(&["api"]), token());
    rig.call(
        "add_task",
        json!({"id": "a", "spec": "# Job\nAcceptance:\n- letter >= 3\n", "assignee": "api-"}),
    );
    rig.call_as("api", "task_done", json!({"item": "a", "note": format!("I used\n{token}")}));
    rig.ok(&["task", "add", "b", &format!("# Job\nAcceptance:\n- run echo {token}\n")]);
    rig.ok(&["mail", "send", "api", "The password is tr0ub4dor", "Body"]);
    rig.ok(&["do", &format!("deploy with {token}"), "--harness", "shell"]);
    rig.ok(&["witness", &format!("Checked with {token}")]);
    let script = format!("echo {token} $1 >> ~/given; sleep 600");
    rig.ok(&[
        "agent",
        "spawn",
        "db",
        "A part",
        "--harness",
        "shell",
        "--",
        "-c",
        &script,
        "--password",
        "opensesame",
    ]);
    rig.ok(&["kill-server"]);

    let stored = stored(&rig);
    assert!(stored.contains(r#""prefix":"db-""#));
    assert!(![token.as_str(), "tr0ub4dor", "opensesame"].iter().any(|secret| stored.contains(secret)));
    rig.git(&["clean", "-qffdx"]);
    fs::write(rig.user_home().join("given"), "").unwrap();
    rig.ok(&["start"]);
    crate::rig::until("the flags", || {
        rig.read(rig.user_home().join("given")).contains(&format!("{token} opensesame")).then_some(())
    });
    assert!(inbox(&rig, "api").iter().any(|mail| mail["subject"] == "The password is tr0ub4dor"));
}

#[test]
fn a_file_that_cannot_be_checked_or_was_staged_by_hand_is_not_committed() {
    let (rig, token) = (fleet_of(&["api"]), token());
    wait_committed(&rig, "api-");
    rig.ok(&["kill-server"]);
    fs::write(rig.home().join("latin.md"), [b"caf\xe9 ", token.as_bytes()].concat()).unwrap();
    rig.write(".fleet/large.md", &format!("{}{token}", " ".repeat(9 << 20)));
    rig.write(".fleet/state/notes.txt", &token);
    rig.write(format!(".fleet/{token}.md"), "In its name");
    rig.write(".fleet/staged.md", &token);
    rig.write(".fleet/private/staged", "opensesame");
    git_in_home(&rig, &["add", "--force", "staged.md", "private/staged"]);
    rig.ok(&["start"]);
    send(&rig, "operator", "api", "After");
    wait_committed(&rig, "# After");

    let title = rig.wait_need("not committed")["title"].to_string();
    assert!(
        ["latin.md", "large.md", "notes.txt", "staged.md"].iter().all(|name| title.contains(name)),
        "{title}"
    );
    let history = git_in_home(&rig, &["log", "-p", "--text"]).stdout;
    assert!(!history.contains(&token) && !history.contains("opensesame"));
}

#[test]
fn a_secret_that_an_earlier_version_committed_is_told_of_and_not_committed_again() {
    let (rig, token) = (fleet_of(&["api"]), token());
    rig.ok(&["witness", "PLACE"]);
    rig.ok(&["kill-server"]);
    let journal = format!(".fleet/{}", rig.segment());
    rig.write(&journal, &rig.read(&journal).replace("PLACE", &token));
    git_in_home(&rig, &["commit", "-qam", "As it was"]);
    let _ = fs::remove_dir_all(rig.state().join("spare"));
    fs::remove_dir_all(rig.state().join("home.git")).unwrap();
    rig.git(&["clone", "-q", "--bare", ".fleet", rig.state().join("home.git").to_str().unwrap()]);

    rig.ok(&["start"]);
    rig.wait_need("holds a secret in its journal");
    assert!(rig.ok(&["witness"]).contains(&token));
    rig.ok(&["kill-server"]);
    assert_eq!(git_in_home(&rig, &["grep", &token, "HEAD"]).stdout, "");
}
