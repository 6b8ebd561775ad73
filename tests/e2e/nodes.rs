//! Runs on another machine, which a `command` reaches.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::rig::{Rig, Signal, process, until};

/// A home, and the rig that stands for its node `far`.
struct Pair {
    home: Rig,
    node: Rig,
}

impl Pair {
    /// Each run counts itself in `~/starts` on the node, and then runs `script`.
    fn new(script: &str) -> Self {
        let (mut home, node) = (Rig::new(), Rig::new());
        home.set_env("HOME_SECRET", "hunter2");
        node.git(&["config", "--global", "safe.bareRepository", "explicit"]);
        let root = node.root().display();
        let gate = format!(
            "[ -e {root}/down ] && {{ echo 'no route to far' >&2; exit 1; }}; echo $$ >{root}/link; \
             printf 'Welcome to far'; exec env -i \"$@\""
        );
        let variables =
            node.env().iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let command: Vec<_> =
            ["sh", "-c", &gate, "sh"].map(String::from).into_iter().chain(variables).collect();
        let runner = format!("echo $FLEET_TASK >>~/starts; {script}");
        home.ok(&["init"]);
        let config = json!({"runner": runner, "nodes": {"far": {"command": command, "max_runs": 2}}});
        home.write(".fleet/fleet.yaml", &config.to_string());
        home.ok(&["start", "--bare"]);
        for command in home.call("list_commands", json!({}))["commands"].as_array().unwrap() {
            home.call("trust", json!({"digest": command["digest"]}));
        }
        Self { home, node }
    }

    /// Returns the name of the task's tile.
    fn launch(&self, id: &str, checks: &str) -> String {
        self.home.call("add_task", json!({"id": id, "spec": format!("Do it.\n\nAcceptance:\n{checks}\n")}));
        self.home.call("launch_task", json!({"id": id}));
        format!("task-{id}")
    }

    #[track_caller]
    fn wait(&self, id: &str, state: &str) -> Value {
        let mut last = Value::Null;
        until(&format!("task {id} to be {state}"), || {
            let task = self.home.call("read_task", json!({"id": id}));
            if task != last {
                eprintln!("{task}");
                last = task.clone();
            }
            (task["state"] == state).then_some(task)
        })
    }

    fn link(&self) -> u32 {
        self.node.read("../link").trim().parse().unwrap()
    }

    fn cut(&self) {
        self.node.write("../down", "");
        process::kill(self.link(), Signal::KILL);
    }

    fn mend(&self) {
        fs::remove_file(self.node.root().join("down")).unwrap();
    }

    fn starts(&self) -> String {
        self.node.read("../home/starts")
    }

    /// The node's folder for this home.
    fn folder(&self) -> PathBuf {
        fs::read_dir(self.node.root().join("state/nodes")).unwrap().next().unwrap().unwrap().path()
    }

    fn wait_file(&self, name: &str) -> String {
        until(name, || Some(self.node.read(format!("../home/{name}"))).filter(|text| text.ends_with('\n')))
    }
}

const COMMIT: &str = "echo $FLEET_TASK >made; git add made; git commit -qm Make";
const HAND_IN: &str = "fleet task done $FLEET_TASK \"$(git rev-parse HEAD)\"";
const HOLD: &str = "until [ -e ~/go ]; do sleep 0.05; done";

#[test]
fn a_task_is_done_and_checked_on_a_node_and_its_commits_come_home() {
    let pair = Pair::new(&format!("{COMMIT}; {HAND_IN}"));
    let checks =
        "- commit\n- file README.md contains \"Sells\"\n- run test -s ~/starts && test -z \"$HOME_SECRET\"";
    pair.launch("one", checks);
    pair.wait("one", "ok");
    assert_eq!(pair.home.git(&["show", "fleet/task-one:made"]), "one");
    until("the link to close", || (!process::is_alive(pair.link())).then_some(()));

    pair.home.write("later", "added since\n");
    pair.home.git(&["add", "later"]);
    pair.home.git(&["commit", "-qm", "Add more"]);
    pair.launch("two", "- file later contains \"since\"");
    pair.wait("two", "ok");
    assert_eq!(pair.starts(), "one\ntwo\n");
    let first = pair.home.git(&["rev-list", "--max-parents=0", "main"]);
    let list = "for index in ../state/nodes/*/repo.git/objects/pack/*.idx; do git show-index <$index; done";
    let packed = pair.node.sh(list);
    assert_eq!(packed.matches(&first).count(), 1, "a commit is sent to a node only once");
    pair.home.git(&["fsck", "--strict"]);
    until("the tiles to close", || (pair.home.status()["panes"] == json!([])).then_some(()));
}

#[test]
fn a_task_whose_commits_never_came_home_does_not_pass() {
    let pair = Pair::new(&format!("{COMMIT}; {HAND_IN}"));
    // No ref can be made below this one.
    pair.home.git(&["update-ref", "refs/fleet/runs", "HEAD"]);
    pair.launch("one", "- commit");
    assert!(pair.wait("one", "fail").to_string().contains("the work of run"));
}

#[test]
fn a_tile_takes_keys_and_a_size_and_a_clean_exit_hands_in_its_output() {
    let pair =
        Pair::new("echo ready; while read word; do echo \"got $word $(stty size)\"; done; echo score: 91");
    let tile = pair.launch("keys", "- number score >= 90");
    pair.home.wait_pane(&tile, "ready");
    let _client = pair.home.attach(&["attach", "--no-hud"], 70, 20);
    let pane = until("the tile to shrink", || Some(pair.home.pane(&tile)).filter(|pane| pane["cols"] != 120));
    pair.home.type_line(&tile, "hello");
    pair.home.wait_pane(&tile, &format!("got hello {} {}", pane["rows"], pane["cols"]));
    pair.home.ok(&["send-keys", &tile, "C-d"]);
    pair.wait("keys", "ok");
}

#[test]
fn a_hand_in_waits_out_a_break_and_output_resumes_where_it_stopped() {
    let pair = Pair::new(&format!(
        "echo before; {HOLD}; echo during; {COMMIT}; echo >~/asked; {HAND_IN}; echo after; read x"
    ));
    let tile = pair.launch("cut", "- commit");
    pair.home.wait_pane(&tile, "before");
    pair.cut();
    pair.wait("cut", "unknown");
    pair.home.wait_need("no route to far");
    pair.node.write("../home/go", "");
    pair.wait_file("asked");
    pair.mend();
    pair.wait("cut", "ok");
    let shown = pair.home.wait_pane(&tile, "after");
    assert!(shown.starts_with("before\nduring\n"), "{shown}");
    assert_eq!(pair.starts(), "cut\n");
    assert!(!pair.home.ok(&["needs"]).contains("far"));
}

#[test]
fn a_run_outlasts_both_servers_and_its_calls_take_effect_once() {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": {"name": "report_issue", "arguments": {"title": "Seen on far", "detail": "It is so."}}});
    let pair =
        Pair::new(&format!("echo '{call}' | fleet mcp >~/answer; echo before; {HOLD}; {COMMIT}; {HAND_IN}"));
    let tile = pair.launch("kill", "- commit");
    pair.home.wait_pane(&tile, "before");
    assert!(pair.wait_file("answer").contains("\"isError\":false"));

    let status = pair.node.json(&["-C", pair.folder().to_str().unwrap(), "status"]);
    assert_eq!(status["panes"].as_array().unwrap().len(), 1);
    process::kill(process::id(&status["pid"]), Signal::KILL);
    process::kill(process::id(&pair.home.status()["keeper_pid"]), Signal::KILL);
    until("a new keeper", || process::is_alive(process::id(&pair.home.status()["keeper_pid"])).then_some(()));
    pair.home.kill_server_process();
    assert_eq!(pair.home.wait_pane(&tile, "before").trim(), "before");
    pair.node.write("../home/go", "");
    pair.wait("kill", "ok");
    assert_eq!(pair.starts(), "kill\n");
    assert_eq!(pair.home.json(&["issue", "list"])["issues"].as_array().unwrap().len(), 1);
}

#[test]
fn a_run_that_drops_its_identity_is_still_not_the_operator() {
    let pair = Pair::new("env -u FLEET_AGENT fleet run --name mine -- true; read x");
    let tile = pair.launch("who", "- commit");
    pair.home.wait_pane(&tile, "run_pane is the operator's");
}

#[test]
fn a_task_for_a_node_that_is_down_or_has_no_fleet_stays_queued_and_says_why() {
    let pair = Pair::new("echo done");
    pair.node.write("../down", "");
    pair.launch("late", "- letter >= 4");
    pair.home.wait_need("cannot reach the node far: no route to far");
    assert_eq!(pair.wait("late", "queued")["reason"], "far is down");

    let (fleet, aside) = (pair.node.bin().join("fleet"), pair.node.bin().join("aside"));
    fs::rename(&fleet, &aside).unwrap();
    pair.mend();
    pair.home.wait_need("fleet is not installed on the node far");
    fs::rename(aside, fleet).unwrap();
    pair.wait("late", "ok");
    assert_eq!(pair.starts(), "late\n");
}

#[test]
fn a_cancellation_reaches_the_node_after_a_break_and_a_restart() {
    let pair = Pair::new(&format!("{COMMIT}; echo $$ >~/pid; read x"));
    pair.launch("stop", "- commit");
    let pid = pair.wait_file("pid").trim().parse().unwrap();
    pair.cut();
    pair.wait("stop", "unknown");
    pair.home.ok(&["task", "cancel", "stop"]);
    pair.home.kill_server_process();
    assert!(process::is_alive(pid));
    pair.mend();
    until("the run to end", || (!process::is_alive(pid)).then_some(()));
    until("its commit", || {
        (!pair.home.git(&["branch", "--list", "fleet/task-stop"]).is_empty()).then_some(())
    });
}

#[test]
fn a_run_that_a_reboot_ended_fails_and_is_not_started_again() {
    let pair = Pair::new("echo ready; read x");
    let tile = pair.launch("boot", "- commit");
    pair.home.wait_pane(&tile, "ready");
    pair.cut();
    pair.node.kill_everything();
    pair.mend();
    assert!(pair.wait("boot", "fail")["reason"].as_str().unwrap().contains("shut down"));
    assert_eq!(pair.starts(), "boot\n");
}

#[test]
fn a_failed_task_goes_on_in_the_worktree_that_it_left() {
    let pair = Pair::new("echo try >>tries; git add tries; git commit -qm Try; echo done");
    pair.launch("again", "- run test $(wc -l <tries) = 2");
    pair.wait("again", "ok");
    assert_eq!(pair.starts(), "again\nagain\n");
}
