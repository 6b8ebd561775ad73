//! What finished work leaves on the disk goes in time, unless it holds work.

use std::fs::File;
use std::path::Path;

use crate::rig::{Output, Rig, until};
use crate::task_runs::{launch, with_runner};
use crate::tasks::wait_task;

/// Dates all of a folder `days` back.
fn age(rig: &Rig, folder: &Path, days: i64) {
    let then = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days))
        .strftime("%Y%m%d%H%M")
        .to_string();
    let touch = [folder.to_str().unwrap(), "-exec", "touch", "-h", "-t", &then, "{}", "+"];
    assert_eq!(Output::of(&mut rig.program("find", &touch)).code, 0);
}

#[test]
fn a_settled_tasks_files_go_when_old_unless_they_hold_work() {
    let runner =
        "case {label} in loose) touch draft;; ahead) git commit -q --allow-empty -m Mine;; esac; echo n: 1";
    let rig = with_runner(runner);
    let ids = ["spent", "fresh", "loose", "ahead"];
    for id in ids {
        rig.ok(&["task", "add", id, &crate::tasks::spec(&["number n >= 1"]), "--land=false"]);
        rig.ok(&["task", "launch", id]);
        wait_task(&rig, id, "ok");
    }
    launch(&rig, "failed", &["number n >= 2"]);
    until("it to be stuck", || (rig.json(&["task", "show", "failed"])["failures"] == 3).then_some(()));
    let (state, tree) = (rig.state(), |id: &str| rig.state().join(format!("worktrees/task-{id}")));
    ["spent", "loose", "ahead", "failed"].iter().for_each(|id| age(&rig, &tree(id), 15));
    age(&rig, &tree("fresh"), 13);
    age(&rig, &state.join("runs"), 15);

    rig.ok(&["restart"]);
    until("the worktree to go", || {
        rig.git(&["branch", "--list", "fleet/task-spent"]).is_empty().then_some(())
    });
    // It waits for the sweep.
    rig.ok(&["restart"]);
    assert!(!tree("spent").exists() && !rig.git(&["worktree", "list"]).contains("task-spent"));
    assert!(["fresh", "loose", "ahead", "failed"].iter().all(|id| tree(id).join("shop/README.md").exists()));
    assert_eq!(state.join("runs").read_dir().unwrap().count(), 1);
}

#[test]
fn retired_worktrees_go_by_age_and_by_size() {
    let rig = Rig::started();
    let shelf = |name: &str| rig.state().join("retired").join(name);
    let folders = [("big-today", 0, 3), ("big", 2, 3), ("old", 15, 0), ("clone", 30, 0)];
    rig.write(shelf("clone").join("shop/vendor/.git/HEAD"), "");
    for (name, days, gigabytes) in folders {
        rig.write(shelf(name).join("shop/.env"), "");
        File::create(shelf(name).join("shop/output")).unwrap().set_len(gigabytes << 30).unwrap();
        age(&rig, &shelf(name), days);
    }
    rig.ok(&["restart"]);
    until("the oldest to go", || (!shelf("old").exists()).then_some(()));
    assert_eq!(folders.map(|(name, ..)| shelf(name).exists()), [true, false, false, true]);
}
