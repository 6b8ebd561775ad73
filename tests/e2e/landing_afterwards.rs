//! What becomes of an agent, its worktree and its branches once its work has landed.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::landing::{HELD_TEST, Worker, assert_outcome, let_test_pass, reaches, shop_with, test_started};
use crate::landing_checkout::script;
use crate::rig::{Rig, installed, until};

/// Waits until an agent has left, and its worktree has been put away.
#[track_caller]
pub fn wait_cleared(rig: &Rig, name: &str) {
    let agent =
        until("the worktree to go", || Some(rig.agent(name)).filter(|agent| agent["branch"].is_null()));
    assert_eq!(agent["lifecycle"], "exited");
}

#[test]
fn an_agent_that_owns_nothing_leaves_and_its_ignored_files_are_kept_aside() {
    let rig = shop_with(json!({}));
    for life in ["first", "second"] {
        match life {
            "first" => drop(rig.spawn_shell("fix")),
            _ => drop(rig.ok(&["agent", "restart", "fix"])),
        }
        let fix = Worker::of(&rig, "fix");
        fix.commit(life, "");
        fix.write("env.cache", life);
        assert_outcome(&fix.land(), "merged", "That ends your work here");
        wait_cleared(&rig, "fix");
        assert!(!fix.folder.exists() && !rig.git(&["worktree", "list"]).contains("fix"));
        assert_eq!(rig.git(&["branch", "--list", "fleet/*"]), "");
        assert_eq!(rig.read(rig.state().join("retired/fix/shop/env.cache")), life);
    }
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}

#[test]
fn what_was_added_since_the_hand_in_keeps_the_worktree_and_the_branch() {
    let rig = shop_with(json!({"merge": {"test": HELD_TEST}}));
    let [one, two] = ["one", "two"].map(|name| Worker::spawn(&rig, name));
    one.commit("one", "");
    two.commit("two", "");
    let queued = [one.wrap_up(json!({})), two.wrap_up(json!({}))];
    test_started(&rig, 1);
    one.write("untracked", "Work\n");
    let later = two.commit("later", "");
    let_test_pass(&rig);

    queued.iter().for_each(|hand_in| drop(reaches(&rig, hand_in, "merged")));
    rig.wait_need("has files that are not committed: untracked");
    rig.wait_need("has commits that are not merged");
    assert_eq!(
        (rig.read(one.folder.join("untracked")).as_str(), two.git(&["rev-parse", "fleet/two"])),
        ("Work\n", later)
    );
    assert_eq!(rig.agent("two")["lifecycle"], "exited");

    // Commits from an earlier life count as work, and the operator can hand them in.
    rig.ok(&["agent", "wrap-up", "two", "--wait"]);
    wait_cleared(&rig, "two");
    assert!(rig.project().join("later").exists());
}

#[test]
fn a_parked_branch_outlives_its_agent_and_keep_overrules_the_default() {
    let rig = shop_with(json!({}));
    let [api, fix] = ["api", "fix"].map(|name| Worker::spawn(&rig, name));
    fix.commit("fix", "");
    assert_outcome(&fix.wrap_up(json!({"keep": true, "wait": true})), "merged", "up to date");

    api.git(&["switch", "-qc", "fleet/api+half-done"]);
    let parked = api.commit("src/api/half", "");
    api.git(&["switch", "-q", "-"]);
    assert_outcome(&api.wrap_up(json!({"keep": false, "wait": true})), "merged", "nothing to merge");
    rig.wait_need("these branches are kept: fleet/api+half-done");
    assert_eq!(rig.git(&["branch", "--list", "fleet/api*", "--format=%(objectname)"]), parked);
    assert_eq!(rig.agent("fix")["lifecycle"], "live");
}

#[test]
fn teardown_runs_before_the_worktree_goes_and_its_failure_keeps_it() {
    let rig = shop_with(json!({"worktree": {"teardown": "cat done >> ~/torn-down"}}));
    let [one, two] = ["one", "two"].map(|name| Worker::spawn(&rig, name));
    two.commit("other", "");
    assert_outcome(&two.land(), "merged", "");
    rig.wait_need("its worktree is kept: worktree.teardown failed");
    assert!(two.folder.join("other").exists());

    one.commit("done", "by one");
    assert_outcome(&one.land(), "merged", "");
    wait_cleared(&rig, "one");
    assert_eq!(rig.read(rig.user_home().join("torn-down")), "by one");
}

/// A scripted agent that owns nothing, whose work has landed while the operator has a draft in its input box.
fn landed_under_a_draft(draft: &str) -> Rig {
    let rig = shop_with(json!({}));
    rig.spawn_scripted("fix");
    let fix = Worker::of(&rig, "fix");
    fix.commit("fix", "");
    rig.ok(&["send-keys", "--literal", "fix", "--", draft]);
    rig.wait_pane("fix", draft);
    assert_eq!(rig.call("wrap_up", json!({"prefix": "fix", "wait": true}))["outcome"], "merged");
    assert!(rig.capture("fix").contains(draft) && fix.folder.exists());
    rig.ok(&["send-keys", "fix", "Enter"]);
    rig
}

#[test]
fn an_agent_saves_before_it_leaves_and_a_draft_is_not_lost() {
    let rig = landed_under_a_draft(r#"@call save_context {"text": "All done."}"#);
    wait_cleared(&rig, "fix");
    assert!(rig.read(".fleet/channel/saved-context/fix.md").contains("All done."));
    assert_eq!(rig.agent("fix")["queued"], 0, "it read the outcome before it left");
}

#[test]
fn an_agent_that_does_not_save_stays_with_its_worktree() {
    let rig = landed_under_a_draft("@mute");
    rig.wait_need("fix did not save its memory");
    assert_eq!(rig.agent("fix")["lifecycle"], "live");
    assert!(Worker::of(&rig, "fix").folder.exists());
}

#[test]
fn an_agent_whose_work_lands_as_it_starts_is_asked_to_leave_once_it_has() {
    let rig = shop_with(json!({"merge": {"test": HELD_TEST}}));
    rig.spawn_scripted("fix");
    Worker::of(&rig, "fix").commit("fix", "");
    let queued = rig.call("wrap_up", json!({"prefix": "fix"}));
    test_started(&rig, 1);
    rig.ok(&["close", "fix"]);
    let hold = "mkdir ~/held 2>/dev/null && until [ -e ~/start ]; do sleep 0.05; done";
    script(&rig, rig.bin().join("git.new"), &format!("{hold}\nexec '{}' \"$@\"", installed("git").display()));
    fs::rename(rig.bin().join("git.new"), rig.bin().join("git")).unwrap();
    let mut spawning = rig.command(&["agent", "restart", "fix"]).stdout(Stdio::null()).spawn().unwrap();
    until("the start to be held", || rig.user_home().join("held").exists().then_some(()));
    let_test_pass(&rig);
    reaches(&rig, &queued, "merged");
    rig.write(rig.user_home().join("start"), "");
    spawning.wait().unwrap();
    rig.wait_need("fix did not save its memory");
}
