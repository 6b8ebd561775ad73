//! `kill -9` in the middle of a merge.

use std::{fs, thread};

use serde_json::json;

use crate::landing::{HELD_TEST, Worker, commit, let_test_pass, reaches, shop_with, test_started};
use crate::landing_afterwards::wait_cleared;
use crate::landing_checkout::script;
use crate::rig::{Rig, installed, process, until};

/// Puts a `git` on the PATH that kills the server at one of its runs, and goes on as an orphan once `~/hold` is gone.
pub struct Saboteur<'a>(&'a Rig);

impl<'a> Saboteur<'a> {
    pub fn install(rig: &'a Rig) -> Self {
        let text = format!(
            r#"if [ -e ~/fuse ] && read server left pattern < ~/fuse && [ $PPID = "$server" ]; then
                 case "$*" in *$pattern*)
                   echo $server $((left - 1)) "$pattern" > ~/fuse
                   [ $left = 1 ] && echo "$*" > ~/struck && kill -9 $server &&
                     while [ -e ~/hold ]; do sleep 0.02; done
                 esac
               fi
               exec '{}' "$@""#,
            installed("git").display()
        );
        // Renamed into place, since the link that it replaces leads to the real git.
        script(rig, rig.bin().join("git.new"), &text);
        fs::rename(rig.bin().join("git.new"), rig.bin().join("git")).unwrap();
        Self(rig)
    }

    /// Has the server killed as it runs git for the `nth` time with `pattern` among the arguments.
    pub fn arm(&self, nth: usize, pattern: &str) {
        let _ = fs::remove_file(self.0.user_home().join("struck"));
        self.0
            .write(self.0.user_home().join("fuse"), &format!("{} {nth} {pattern}\n", self.0.status()["pid"]));
    }

    /// The arguments of the run at which it was killed, if it was.
    pub fn disarm(&self) -> Option<String> {
        fs::remove_file(self.0.user_home().join("fuse")).unwrap();
        fs::read_to_string(self.0.user_home().join("struck")).ok()
    }
}

/// Lands a job's loose file, with the server killed at its `nth` run of git with `pattern`. Returns that run.
fn land_through_a_kill(saboteur: &Saboteur, file: &str, nth: usize, pattern: &str) -> Option<String> {
    let (rig, fix) = (saboteur.0, Worker::of(saboteur.0, "fix"));
    fix.write(file, "Work\n");
    fix.write("env.cache", file);
    commit(rig, "NEWS", file);
    rig.write("README.md", file);
    let before = rig.git(&["rev-parse", "main"]);

    saboteur.arm(nth, pattern);
    let queued = fix.wrap_up(json!({"message": file}));
    assert!(queued["id"].is_string(), "{queued:#}");
    let merged = reaches(rig, &queued, "merged");
    wait_cleared(rig, "fix");
    let at = saboteur.disarm();

    let gained = rig.git(&["log", "--format=%s", &format!("{before}..main")]);
    assert_eq!(gained, format!("Merge fleet/fix: {file}\n{file}"), "killed at {at:?}");
    assert_eq!(merged["commit"], rig.git(&["rev-parse", "main"]), "killed at {at:?}");
    assert_eq!(rig.git(&["status", "--porcelain"]), " M README.md", "killed at {at:?}");
    assert_eq!([rig.read("README.md"), rig.read(rig.state().join("retired/fix/shop/env.cache"))], [file; 2]);
    assert_eq!(
        (fix.mail().len(), rig.git(&["branch", "--list", "fleet/*"]), &rig.json(&["needs"])["needs"]),
        (1, String::new(), &json!([])),
        "killed at {at:?}"
    );
    rig.ok(&["agent", "restart", "fix"]);
    at
}

#[test]
fn a_kill_at_any_run_of_git_loses_nothing_and_merges_nothing_twice() {
    let rig = shop_with(json!({"merge": {"test": "git status"}}));
    let saboteur = Saboteur::install(&rig);
    rig.spawn_shell("fix");
    let struck: String =
        (1..).map_while(|nth| land_through_a_kill(&saboteur, &format!("file{nth}"), nth, "")).collect();
    // The server runs git for other ends too, so the count may pass over a step.
    let steps =
        ["commit --quiet", "checkout --quiet", "merge --quiet", "--ff-only", "worktree remove", "-D --"];
    for (number, step) in steps.into_iter().enumerate().filter(|(_, step)| !struck.contains(step)) {
        let at = land_through_a_kill(&saboteur, &format!("step{number}"), 1, step);
        assert!(at.is_some(), "never killed at {step}:\n{struck}");
    }
}

#[test]
fn the_next_server_answers_while_it_waits_for_a_git_that_the_last_one_left() {
    let rig = shop_with(json!({}));
    let (saboteur, hold) = (Saboteur::install(&rig), rig.user_home().join("hold"));
    rig.spawn_shell("fix");
    let waits = || rig.read(rig.state().join("server.log")).matches("waiting for a git").count();
    for (number, step) in ["add --all", "commit --quiet", "worktree remove", "-D --"].into_iter().enumerate()
    {
        let (old, waited) = (rig.status()["pid"].clone(), waits());
        rig.write(&hold, "");
        thread::scope(|scope| {
            let landing = scope.spawn(|| land_through_a_kill(&saboteur, &format!("file{number}"), 1, step));
            until("the next server to wait", || (waits() > waited).then_some(()));
            assert_ne!(rig.status()["pid"], old);
            fs::remove_file(&hold).unwrap();
            assert!(landing.join().unwrap().is_some());
        });
    }
}

#[test]
fn a_git_that_never_ends_holds_up_the_next_server_only_for_a_while() {
    let rig = shop_with(json!({}));
    let saboteur = Saboteur::install(&rig);
    rig.spawn_shell("fix");
    rig.write(rig.user_home().join("hold"), "");
    assert!(land_through_a_kill(&saboteur, "file", 1, "commit --quiet").is_some());
}

#[test]
fn a_test_left_by_a_dead_server_is_gone_before_the_next_begins() {
    // One child leaves the process group, as those of some test runners do.
    let test = format!(
        "for pid in $(cat ~/runs ~/strays); do grep -qs FLEET /proc/$pid/environ && exit 9; done
         bash -c 'set -m; sleep 600 & echo $! >> ~/strays'; {HELD_TEST}"
    );
    let rig = shop_with(json!({"merge": {"test": test}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/a", "");
    let queued = api.wrap_up(json!({}));
    let first = test_started(&rig, 1);
    rig.kill_server_process();
    test_started(&rig, 2);
    assert!(!process::is_alive(first));

    rig.kill_everything();
    // The dying keeper holds its lock a moment longer.
    until("a new fleet", || (rig.run(&["start"]).code == 0).then_some(()));
    test_started(&rig, 3);
    let_test_pass(&rig);
    reaches(&rig, &queued, "merged");
}
