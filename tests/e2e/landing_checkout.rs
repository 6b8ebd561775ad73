//! What landing does to the operator's checkout, and what it must never do.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::landing::{Worker, assert_outcome, commit, reaches, shop_with};
use crate::rig::Rig;

pub fn script(rig: &Rig, path: impl AsRef<std::path::Path>, text: &str) {
    // It may be a link to one of the system's programs.
    let _ = fs::remove_file(rig.project().join(&path));
    rig.write(&path, &format!("#!/bin/sh\n{text}\n"));
    fs::set_permissions(rig.project().join(path), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_operators_other_changes_stay_as_they_are_whatever_their_git_settings() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "");
    commit(&rig, "NEWS", "");
    let settings =
        [("merge.autoStash", "true"), ("merge.ff", "only"), ("branch.main.mergeOptions", "--squash")];
    settings.iter().for_each(|(key, value)| drop(rig.git(&["config", key, value])));
    rig.git(&["tag", "main", "HEAD^"]);
    rig.write("README.md", "Staged\n");
    rig.git(&["add", "README.md"]);
    rig.write("README.md", "Then edited\n");
    rig.write("notes", "Untracked\n");
    let state = || [rig.git(&["status", "--porcelain"]), rig.git(&["diff"]), rig.git(&["diff", "--cached"])];
    let before = state();

    assert_outcome(&api.land(), "merged", "");
    assert_eq!((state(), rig.git(&["stash", "list"])), (before, String::new()));
    rig.git(&["commit", "-qam", "The operator's next"]);
    assert_eq!(rig.git(&["ls-files", "src/api/new.rs"]), "src/api/new.rs");
}

#[test]
fn files_in_the_way_hold_it_in_the_queue_until_they_are_gone() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    // Changed, untracked, ignored, a file where a folder must go, and an ignored file in a folder that must go.
    let cases = [
        ("README.md", "README.md"),
        ("new", "new"),
        ("env.cache", "env.cache"),
        ("a/b", "a"),
        ("c", "c/d.cache"),
    ];
    for (agents, operators) in cases {
        api.commit(agents, "The agent's\n");
        rig.write(operators, "The operator's\n");
        let before = rig.git(&["rev-parse", "main"]);
        let queued = api.land();
        assert_outcome(&queued, "queued", &format!(": {operators}\n"));
        assert_eq!(rig.wait_need("cannot be merged")["hand_in"], queued["id"]);
        assert_eq!(
            (rig.read(operators).as_str(), rig.git(&["rev-parse", "main"])),
            ("The operator's\n", before)
        );

        if agents == "README.md" {
            // Nothing is called: it goes on by itself.
            rig.git(&["stash", "-q"]);
        } else {
            fs::remove_file(rig.project().join(operators)).unwrap();
            rig.ok(&["merge", "retry", "api"]);
        }
        reaches(&rig, &queued, "merged");
        assert_eq!(rig.read(agents), "The agent's\n");
    }
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}

#[test]
fn a_git_operation_of_the_operators_holds_it_and_others_are_not_held_up() {
    let rig = shop_with(json!({}));
    let [api, db] = ["api", "db"].map(|name| Worker::spawn(&rig, name));
    api.commit("README.md", "The agent's\n");
    rig.write("README.md", "The operator's\n");
    let blocked = api.land();
    db.commit("src/db/new.rs", "");
    assert_outcome(&db.land(), "merged", "");
    rig.call("cancel_hand_in", json!({"id": blocked["id"]}));
    rig.git(&["checkout", "README.md"]);

    let operations: [(&[&str], &[&str], &str); 2] = [
        (
            &["-c", "sequence.editor=echo break >>", "rebase", "-qi", "HEAD"],
            &["rebase", "--continue"],
            "a rebase of main",
        ),
        (
            &["merge", "-q", "--no-ff", "--no-commit", "fleet/api"],
            &["merge", "--abort"],
            "a merge is under way",
        ),
    ];
    for (begin, end, reason) in operations {
        rig.git(begin);
        db.commit("src/db/new.rs", reason);
        let queued = db.land();
        assert_outcome(&queued, "queued", reason);
        rig.git(end);
        reaches(&rig, &queued, "merged");
    }

    rig.write(".git/index.lock", "");
    let queued = api.land();
    assert_outcome(&queued, "queued", "index.lock");
    fs::remove_file(rig.project().join(".git/index.lock")).unwrap();
    reaches(&rig, &queued, "merged");
}

#[test]
fn work_lands_on_the_branch_of_fleet_init_wherever_that_is_checked_out() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    rig.git(&["switch", "-qc", "experiment"]);
    commit(&rig, "idea", "");
    let (experiment, own) = (rig.git(&["rev-parse", "HEAD"]), api.commit("src/api/a", ""));
    assert_outcome(&api.land(), "merged", "into main");
    assert_eq!([rig.git(&["rev-parse", "main"]), rig.git(&["rev-parse", "HEAD"])], [own, experiment]);
    assert!(!rig.project().join("src/api/a").exists());

    rig.git(&["worktree", "add", "-q", "../second", "main"]);
    api.commit("src/api/b", "");
    assert_outcome(&api.land(), "merged", "");
    assert!(rig.root().join("second/src/api/b").exists());
    assert_eq!(rig.git(&["-C", "../second", "status", "--porcelain"]), "");
}

#[test]
fn no_hook_runs_from_the_branch_or_from_anywhere_else() {
    let rig = shop_with(json!({}));
    let [api, db] = ["api", "db"].map(|name| Worker::spawn(&rig, name));
    db.commit("src/db/a", "");
    commit(&rig, "NEWS", "");
    let hooks = [
        "pre-commit",
        "prepare-commit-msg",
        "commit-msg",
        "post-commit",
        "pre-merge-commit",
        "post-merge",
        "post-checkout",
        "reference-transaction",
        "post-index-change",
    ];
    for hook in hooks {
        script(&rig, api.folder.join("hooks").join(hook), "echo $0 >> ~/hooks");
        script(&rig, format!(".git/hooks/{hook}"), "echo $0 >> ~/hooks");
    }
    assert_outcome(&db.land(), "merged", "");
    rig.git(&["config", "core.hooksPath", "hooks"]);
    assert_outcome(&api.wrap_up(json!({"message": "Add hooks", "wait": true, "keep": false})), "merged", "");
    crate::landing_afterwards::wait_cleared(&rig, "api");
    assert_eq!(rig.read(rig.user_home().join("hooks")), "");

    rig.git(&["commit", "-q", "--allow-empty", "-m", "The operator's own git runs them"]);
    assert!(rig.read(rig.user_home().join("hooks")).contains("pre-commit"));
}

#[test]
fn a_test_that_wrecks_the_scratch_worktree_costs_nothing() {
    let rig = shop_with(json!({"merge": {"test": "sh ./wreck"}}));
    let api = Worker::spawn(&rig, "api");
    // The state folder lies in a repo, as it does for those who keep their home in git.
    rig.git(&["init", "-q", ".."]);
    rig.git(&["branch", "release"]);
    let release = rig.git(&["rev-parse", "release"]);
    for wreck in [
        "rm .git",
        "git switch -q release",
        "touch $(git rev-parse --git-path index.lock)",
        "rm -rf $PWD",
        "true",
    ] {
        api.commit("wreck", wreck);
        assert_outcome(&api.land(), "merged", "");
    }
    assert_eq!(rig.git(&["rev-parse", "release"]), release);
    assert_eq!(rig.git(&["worktree", "list"]).lines().count(), 3);
}
