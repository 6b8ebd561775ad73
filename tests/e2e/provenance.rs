//! `fleet why`, on the screen too, and the commit ids in mail.

use serde_json::{Value, json};

use crate::landing::{Worker, assert_outcome, shop_with, trust_all, untrusted};
use crate::pull_requests::{self, REBASE, SQUASH, merge, poll};
use crate::repos::sibling;
use crate::rig::Rig;

fn send(rig: &Rig, to: &str, subject: &str, body: &str) -> Value {
    rig.call("send_message", json!({"to": to, "subject": subject, "body": body}))["thread"].clone()
}

fn links(story: &Value) -> Vec<[&str; 2]> {
    let threads = story["threads"].as_array().unwrap().iter();
    threads.map(|thread| ["subject", "link"].map(|key| thread[key].as_str().unwrap())).collect()
}

/// Two commits, and a thread that names the first. It is with another agent, so only the id can link it.
fn two_commits(rig: &Rig, api: &Worker) -> String {
    rig.spawn_shell("db");
    let first = api.commit("src/api/size.rs", "let size = 50;\n");
    api.commit("src/api/limit.rs", "let limit = 9;\n");
    send(rig, "db", "Fifty a page", &format!("Settled in {first:.9}."));
    first
}

#[track_caller]
fn assert_traced(rig: &Rig, how: &str, first: &str) {
    let story = rig.json(&["why", "src/api/size.rs:1"]);
    let commit = &story["commits"][0];
    assert_ne!(commit["commit"], first);
    assert_eq!([&commit["agent"], &commit["how"], &commit["from"][0]], ["api-", how, first], "{story:#}");
    assert_eq!(links(&story), [["Fifty a page", "names_commit"]]);
}

#[test]
fn a_line_leads_to_its_own_commit_agent_and_threads() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    rig.spawn_shell("db");
    let thread = send(&rig, "api", "Page by fifty", "Twenty is too few.");
    send(&rig, "db", "Vacuum nightly", "Unrelated.");
    let first = api.commit("src/api/size.rs", "fifty\n");
    assert_eq!(rig.call_as("api", "why", json!({"path": "src/api/size.rs"}))["commits"][0]["agent"], "api-");
    assert_outcome(&api.wrap_up(json!({"wait": true, "keep": true})), "merged", "");
    rig.call_as("api", "reply_to_thread", json!({"thread": thread, "body": format!("Done in {first:.7}")}));
    send(&rig, "api", "Cap the pages", "At nine.");
    let second = api.commit("src/api/size.rs", "fifty\nnine\n");
    assert_outcome(&api.land(), "merged", "");

    let story = rig.call_as("db", "why", json!({"path": "src/api/size.rs", "line": 1}));
    assert_eq!([&story["commits"][0]["commit"], &story["commits"][0]["agent"]], [&first, "api-"]);
    assert_eq!(story["threads"][0]["thread"], thread);
    assert_eq!(links(&story), [["Page by fifty", "names_commit"]]);
    assert_eq!(links(&rig.json(&["why", "src/api/size.rs:2"])), [["Cap the pages", "during"]]);
    rig.kill_server_process();
    assert_eq!(links(&rig.json(&["why", &first])), [["Page by fifty", "names_commit"]]);

    rig.write("src/api/size.rs", "fifty\nnine\nmine\n");
    let shown = rig.ok(&["why", "src/api/size.rs"]);
    for text in [&first[..9], &second[..9], " api ", "Cap the pages", "Lines not committed: 1"] {
        assert!(shown.contains(text), "{text}: {shown}");
    }
    let old = rig.json(&["why", "src/db/pool.rs"]);
    assert_eq!((&old["commits"][0]["agent"], links(&old).len()), (&Value::Null, 0));
    for (path, why) in [
        ("src/api/size.rs:9", "only 3 lines"),
        ("src/api/size.rs:0", "counted from 1"),
        ("src", "is a folder"),
        ("nothing.rs", "cannot trace nothing.rs"),
        ("/etc/passwd", "none of the fleet's repos"),
    ] {
        let said = rig.refused(&["why", path]);
        assert!(said.contains(why), "{path}: {said}");
    }
}

#[test]
fn a_pull_request_is_traced_after_a_squash_or_a_rebase_and_once_git_has_forgotten_its_commits() {
    for (script, how) in [(SQUASH, "squashed"), (REBASE, "rebased")] {
        let rig = pull_requests::shop_with(json!({}));
        let api = Worker::spawn(&rig, "api");
        let first = two_commits(&rig, &api);
        assert_eq!(api.wrap_up(json!({"wait": true, "keep": true}))["outcome"], "opened");
        merge(&rig, 1, script);
        assert_eq!(poll(&rig)["outcome"], "merged");
        rig.git(&["merge", "-q", "--ff-only", "origin/main"]);
        std::fs::remove_dir_all(rig.project().join(".git/worktrees")).unwrap();
        for name in rig.git(&["for-each-ref", "--format=%(refname)", "--contains", &first]).lines() {
            rig.git(&["update-ref", "-d", name]);
        }
        rig.git(&["reflog", "expire", "--expire=now", "--all"]);
        rig.git(&["gc", "-q", "--prune=now"]);
        assert!(!rig.program("git", &["cat-file", "-e", &first]).status().unwrap().success());
        assert_traced(&rig, how, &first);
    }
}

#[test]
fn a_branch_that_was_squashed_or_rebased_by_hand_is_traced() {
    for (script, how) in [(SQUASH, "squashed"), ("git cherry-pick main..$head", "rebased")] {
        let rig = shop_with(json!({}));
        let first = two_commits(&rig, &Worker::spawn(&rig, "api"));
        let script = format!("head=fleet/api; touch other; git add other; git commit -qm Other; {script}");
        assert!(rig.program("sh", &["-ec", &script]).output().unwrap().status.success());
        assert_traced(&rig, how, &first);
    }
}

#[test]
fn another_repos_line_is_traced_and_its_commit_opens_from_mail() {
    let rig = untrusted(json!({}));
    sibling(&rig, "engine");
    rig.write(".fleet/fleet.yaml", "{repos: {engine: {path: ../engine}}, merge: {review: none}}");
    trust_all(&rig);
    let api = Worker::spawn(&rig, "api");
    let commit = api.beside("engine").commit("valve", "wide open\n");
    assert_outcome(&api.wrap_up(json!({"wait": true, "keep": true})), "merged", "");
    let body = format!("It is in `{commit:.12}`, as agreed.");
    rig.call_as("api", "send_message", json!({"to": "operator", "subject": "The valve", "body": body}));
    let story = rig.json(&["why", "engine:valve:1"]);
    assert_eq!([&story["commits"][0]["commit"], &story["commits"][0]["agent"]], [&commit, "api-"]);
    assert_eq!(links(&story), [["The valve", "names_commit"]]);

    let client = rig.attach(&["attach", "api"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b / Tab agreed");
    client.wait_for("api → you");
    client.keys("Enter");
    client.wait_for("close thread");
    let (id, word) = (client.find(&commit[..12]), client.find("agreed"));
    assert_ne!(client.cell(id.0, id.1).fg, client.cell(word.0, word.1).fg);
    client.click(id);
    client.wait_for("+ wide open");
    client.keys("q");
    client.wait_for("close thread");
    client.keys("Tab Enter");
    client.wait_for("+ wide open");
}

#[test]
fn the_git_panel_and_the_diff_viewer_say_why() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    send(&rig, "api", "Page by fifty", "Twenty is too few.");
    api.commit("src/api/size.rs", "fifty\n");
    api.write("src/api/size.rs", "sixty\n");
    let client = rig.attach(&["attach", "api"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b G");
    client.wait_for("M src/api/size.rs");
    client.keys("j w");
    client.wait_for("1 line not committed");
    client.keys("q Enter");
    client.wait_for("- fifty");
    client.keys("j j w");
    for text in ["Why src/api/size.rs:1", "api Write src/api/size.rs", "during the work"] {
        client.wait_for(text);
    }
    println!("{}", client.text());
    client.keys("j Enter");
    client.wait_for("Twenty is too few.");
}
