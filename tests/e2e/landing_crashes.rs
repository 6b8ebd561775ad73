//! `kill -9` in the middle of a merge.

use std::fs;

use serde_json::json;

use crate::landing::{HELD_TEST, Worker, commit, let_test_pass, reaches, shop_with, test_started};
use crate::landing_afterwards::wait_cleared;
use crate::landing_checkout::script;
use crate::rig::{Rig, installed, process, until};

/// Puts a `git` on the PATH that kills the server at one of its runs, and then goes on as an orphan.
pub struct Saboteur<'a>(&'a Rig);

impl<'a> Saboteur<'a> {
    pub fn install(rig: &'a Rig) -> Self {
        let text = format!(
            r#"if [ -e ~/fuse ] && read server left pattern < ~/fuse && [ $PPID = "$server" ]; then
                 case "$*" in *$pattern*)
                   echo $server $((left - 1)) "$pattern" > ~/fuse
                   [ $left = 1 ] && echo "$*" > ~/struck && kill -9 $server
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

#[test]
fn a_kill_at_any_run_of_git_loses_nothing_and_merges_nothing_twice() {
    let rig = shop_with(json!({"merge": {"test": "git status"}}));
    let saboteur = Saboteur::install(&rig);
    rig.spawn_shell("fix");
    let land = |nth: usize, pattern: &str| {
        let (fix, file) = (Worker::of(&rig, "fix"), format!("file{nth}{}", pattern.replace(' ', "-")));
        fix.write(&file, "Work\n");
        fix.write("env.cache", &file);
        commit(&rig, "NEWS", &file);
        rig.write("README.md", &file);
        let before = rig.git(&["rev-parse", "main"]);

        saboteur.arm(nth, pattern);
        let mut queued = fix.wrap_up(json!({"message": file}));
        if queued["outcome"] == "refused" {
            // The repeated call met the dead server's `git commit`, which still held the index.
            queued = until("the index", || {
                Some(fix.wrap_up(json!({"message": file}))).filter(|it| it["id"].is_string())
            });
        }
        let merged = reaches(&rig, &queued, "merged");
        wait_cleared(&rig, "fix");
        let at = saboteur.disarm();

        let gained = rig.git(&["log", "--format=%s", &format!("{before}..main")]);
        assert_eq!(gained, format!("Merge fleet/fix: {file}\n{file}"), "killed at {at:?}");
        assert_eq!(merged["commit"], rig.git(&["rev-parse", "main"]), "killed at {at:?}");
        assert_eq!(rig.git(&["status", "--porcelain"]), " M README.md", "killed at {at:?}");
        assert_eq!(
            [rig.read("README.md"), rig.read(rig.state().join("retired/fix/shop/env.cache"))],
            [&*file; 2]
        );
        assert_eq!(
            (fix.mail().len(), rig.git(&["branch", "--list", "fleet/*"])),
            (1, String::new()),
            "killed at {at:?}"
        );
        rig.ok(&["agent", "restart", "fix"]);
        at
    };
    let struck: String = (1..).map_while(|nth| land(nth, "")).collect();
    // The server runs git for other ends too, so the count may pass over a step.
    for step in ["commit --quiet", "checkout --quiet", "merge --quiet", "--ff-only", "worktree remove", "-D"]
    {
        assert!(struck.contains(step) || land(1, step).is_some(), "never killed at {step}:\n{struck}");
    }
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
