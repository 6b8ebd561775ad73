//! Spawning agents, who may do what, and trust.

use std::path::Path;

use serde_json::{Value, json};

use crate::mail::{fleet_of, inbox, needs};
use crate::rig::{Output, Rig};

fn propose(rig: &Rig, parent: &str, name: &str) -> Output {
    rig.run(&["--as", parent, "agent", "spawn", name, "Its part", "--launch-prompt", "Begin here"])
}

#[test]
fn a_specialist_gets_a_locked_worktree_outside_the_project_and_the_architect_none() {
    let rig = fleet_of(&["overview", "api"]);
    assert_eq!(rig.agent("overview")["worktree"], Value::Null);
    let api = rig.agent("api");
    let worktree = api["worktree"].as_str().unwrap();
    assert!(!Path::new(worktree).starts_with(rig.project()));
    assert_eq!([&api["lifecycle"], &api["branch"]], ["live", "fleet/api"]);
    assert!(rig.git(&["worktree", "list", "--porcelain"]).contains("locked"));
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    rig.type_line("api", "echo in $PWD");
    rig.wait_pane("api", &format!("in {worktree}"));
}

#[test]
fn work_in_a_worktree_outlasts_the_agent_and_its_commits_outlast_the_worktree() {
    let rig = fleet_of(&["api"]);
    let worktree = rig.agent("api")["worktree"].as_str().unwrap().to_owned();
    rig.type_line("api", "touch kept loose; git add kept; git commit -qm Kept; exit");
    rig.wait_state("api", "exited");
    rig.ok(&["close", "api"]);
    assert_eq!(rig.json(&["agent", "restart", "api"])["worktree"], worktree);
    assert!(Path::new(&worktree).join("loose").exists());

    std::fs::remove_dir_all(&worktree).unwrap();
    rig.ok(&["agent", "restart", "api"]);
    assert!(Path::new(&worktree).join("kept").exists());
}

#[test]
fn what_cannot_be_spawned_is_refused_with_the_remedy_and_leaves_no_agent() {
    let rig = Rig::started();
    assert!(rig.refused(&["agent", "spawn", "api", "x"]).contains("npm install"));
    assert!(rig.refused(&["agent", "spawn", "api", "x", "--harness", "cluade"]).contains("claude"));
    std::fs::remove_dir_all(rig.project().join(".git")).unwrap();
    assert!(rig.refused(&["agent", "spawn", "api", "x", "--harness", "shell"]).contains("git init"));
    rig.git(&["init", "-q"]);
    assert!(rig.refused(&["agent", "spawn", "api", "x", "--harness", "shell"]).contains("has no commit"));
    assert_eq!(rig.json(&["agent", "list"])["agents"], json!([]));
    rig.ok(&["agent", "spawn", "api", "x", "--harness", "shell", "--worktree=false"]);
}

#[test]
fn an_agents_spawn_is_a_proposal_until_the_operator_decides() {
    let rig = fleet_of(&["overview"]);
    assert_eq!((propose(&rig, "overview", "api").code, propose(&rig, "overview", "web").code), (0, 0));
    rig.ok(&["restart"]);
    assert_eq!(
        [&rig.agent("api")["lifecycle"], &rig.agent("api")["pid"]],
        [&json!("unspawned"), &Value::Null]
    );
    assert!(rig.refused(&["--as", "overview", "agent", "approve", "api"]).contains("the operator's"));

    assert_eq!(rig.json(&["agent", "approve", "api"])["parent"], "overview-");
    assert_eq!(inbox(&rig, "api")[0]["body"], "Begin here");
    rig.ok(&["agent", "reject", "web"]);
    assert_eq!(inbox(&rig, "overview")[0]["subject"], "The operator turned down web");
    assert_eq!(needs(&rig), Vec::<Value>::new());
}

#[test]
fn the_limits_of_fleet_yaml_hold() {
    let rig = fleet_of(&["overview"]);
    rig.write(".fleet/fleet.yaml", "spawn: auto\nlimits: {agents: 3, depth: 2}\n");
    assert_eq!(propose(&rig, "overview", "api").code, 0);
    assert_eq!(rig.agent("api")["lifecycle"], "live");
    assert!(propose(&rig, "api", "deep").stderr.contains("limits.depth"));
    assert_eq!(propose(&rig, "overview", "db").code, 0);
    assert!(propose(&rig, "overview", "web").stderr.contains("limits.agents"));
}

#[test]
fn an_agent_may_do_only_what_is_its_to_do() {
    let rig = fleet_of(&["api", "db"]);
    let operators: [&[&str]; 9] = [
        &["kill-server"],
        &["restart"],
        &["trust"],
        &["run", "--", "true"],
        &["send-keys", "db", "Enter"],
        &["capture", "db"],
        &["close", "db"],
        &["call", "trust", r#"{"digest": ""}"#],
        &["agent", "spawn", "sub", "x", "--", "--dangerous"],
    ];
    for command in operators {
        assert!(rig.refused(&[&["--as", "api"], command].concat()).contains("operator's"), "{command:?}");
    }
    assert!(
        rig.refused(&["--as", "api", "agent", "spawn", "sub", "x", "--harness", "shell"])
            .contains("only overview")
    );
    assert!(rig.refused(&["--as", "api", "agent", "read", "db"]).contains("below it"));
    rig.ok(&["--as", "api", "agent", "read", "api"]);
    rig.ok(&["--as", "api", "status"]);
}

#[test]
fn identity_comes_from_the_launch_and_goes_stale_with_it() {
    let rig = fleet_of(&["api", "db"]);
    rig.type_line(
        "api",
        "echo $FLEET_AGENT > $HOME/id; fleet --as db mail inbox; fleet mail send db Hi there",
    );
    assert!(rig.wait_pane("api", "Sent, as thread").contains("may not act as db"));
    assert_eq!(inbox(&rig, "db")[0]["from"], "api-");

    let identity = rig.read(rig.user_home().join("id"));
    let status = |value: &str| Output::of(rig.command(&["status"]).env("FLEET_AGENT", value.trim()));
    assert_eq!(status(&identity).code, 0);
    rig.ok(&["agent", "restart", "api"]);
    for stale in [&identity, "api-", "nobody-:1"] {
        assert!(status(stale).stderr.contains("unknown or outdated"), "{stale}");
    }
}

#[test]
fn a_command_from_a_file_waits_until_that_exact_text_is_trusted() {
    let rig = fleet_of(&["overview"]);
    let define = |word: &str| {
        let harness = format!("harnesses: {{mine: {{command: [sh, -c, 'echo {word} $COLOUR; cat']}}}}");
        rig.write(
            ".fleet/fleet.yaml",
            &format!("{harness}\nagents: {{api: {{harness: mine, env: {{COLOUR: red}}}}}}\n"),
        );
    };
    define("first");
    assert_eq!(rig.json(&["agent", "spawn", "api", "x"])["waiting_for"], "trust");
    assert!(needs(&rig).iter().all(|need| need["kind"] == "trust") && needs(&rig).len() == 2);
    assert!(rig.ok(&["trust"]).contains("echo first"));
    rig.wait_pane("api", "first red");

    define("second");
    assert_eq!(rig.json(&["agent", "restart", "api"])["waiting_for"], "trust");
    let client = rig.attach(&["trust"], 100, 20);
    client.wait_for("[y/N]");
    client.keys("Enter");
    assert_eq!((client.wait_exit(), needs(&rig).len()), (1, 1));
}

#[test]
fn mail_for_an_agent_that_has_exited_needs_attention() {
    let rig = fleet_of(&["api"]);
    rig.ok(&["close", "api"]);
    rig.ok(&["mail", "send", "api", "Hello", "text"]);
    assert!(needs(&rig)[0]["title"].to_string().contains("it has exited"));
    rig.ok(&["agent", "restart", "api"]);
    assert_eq!((needs(&rig).len(), inbox(&rig, "api").len()), (0, 1));
}

#[test]
fn a_broadcast_that_is_stuck_is_listed_and_dismissed_for_each_agent_apart() {
    let rig = fleet_of(&["api", "db"]);
    rig.ok(&["close", "api"]);
    rig.ok(&["close", "db"]);
    rig.ok(&["mail", "send", "all", "Hello", "text"]);
    let [api, db] = ["api", "db"].map(|name| rig.wait_need(&format!("Mail for {name} waits")));
    rig.ok(&["dismiss", api["id"].as_str().unwrap()]);
    assert_eq!(needs(&rig), [db]);
}
