//! Worktrees that are ready and stay fresh, and a branch for each job.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mail::{inbox, needs};
use crate::rig::{Rig, until};

/// A running fleet with this `fleet.yaml`, all of it trusted.
pub fn trusted(rig: Rig, config: &str) -> Rig {
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", config);
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    rig
}

pub fn tree(rig: &Rig, name: &str) -> PathBuf {
    rig.spawn_shell(name)["worktree"].as_str().unwrap().into()
}

#[track_caller]
pub fn git(rig: &Rig, folder: &Path, args: &[&str]) -> String {
    rig.git(&[&["-C", folder.to_str().unwrap()], args].concat())
}

/// Commits one file, and returns the commit.
#[track_caller]
pub fn commit(rig: &Rig, folder: &Path, file: &str, text: &str) -> String {
    rig.write(folder.join(file), text);
    git(rig, folder, &["add", "--force", file]);
    git(rig, folder, &["commit", "-qm", &format!("Write {file}")]);
    head(rig, folder)
}

pub fn head(rig: &Rig, folder: &Path) -> String {
    git(rig, folder, &["rev-parse", "HEAD"])
}

/// Gives the checkout a bare `origin`, and returns a colleague's clone of that.
pub fn publish(rig: &Rig, checkout: &Path) -> PathBuf {
    let [bare, clone] = ["git", "clone"].map(|kind| checkout.with_extension(kind));
    git(rig, checkout, &["clone", "-q", "--bare", ".", bare.to_str().unwrap()]);
    git(rig, checkout, &["remote", "add", "origin", bare.to_str().unwrap()]);
    rig.git(&["clone", "-q", bare.to_str().unwrap(), clone.to_str().unwrap()]);
    clone
}

const SPAWN: [&str; 3] =
    ["call", "spawn_agent", r#"{"prefix": "api", "responsibility": "The API", "harness": "shell"}"#];

fn start_work(rig: &Rig, agent: &str, name: &str) -> Value {
    rig.call_as(agent, "start_work", json!({"name": name}))
}

#[test]
fn a_worktree_gets_copies_and_links_that_no_commit_picks_up() {
    let rig = Rig::new();
    commit(&rig, &rig.project(), ".gitignore", "node_modules/\n");
    rig.write(rig.user_home().join(".config/git/ignore"), "*.swp\n");
    for file in [".env", ".env.local", "certs/dev/key", "node_modules/left/index.js"] {
        rig.write(file, "mine");
    }
    let before = rig.git(&["status", "--porcelain"]);
    let rig = trusted(rig, "worktree: {copy: ['.env*', certs, absent], link: [node_modules]}");
    let api = tree(&rig, "api");
    for file in [".env", ".env.local", "certs/dev/key"] {
        assert_eq!(rig.read(api.join(file)), "mine");
    }
    assert_eq!(fs::read_link(api.join("node_modules")).unwrap(), rig.project().join("node_modules"));
    rig.write(api.join("a.swp"), "");
    assert_eq!(git(&rig, &api, &["status", "--porcelain"]), "");
    assert_eq!(rig.git(&["status", "--porcelain"]), before);

    rig.write(api.join(".env"), "edited");
    rig.ok(&["agent", "restart", "api"]);
    assert_eq!([rig.read(api.join(".env")), rig.read(".env")], ["edited", "mine"]);
}

#[test]
fn commands_and_paths_that_leave_the_project_wait_for_trust() {
    let rig = Rig::new();
    rig.write("../secret", "far");
    rig.write("../other", "farther");
    symlink("../other", rig.project().join("near")).unwrap();
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", "worktree: {copy: [../secret, near], setup: touch ran, teardown: 'true'}");
    rig.ok(&["start", "--bare"]);
    assert_eq!(rig.spawn_shell("api")["waiting_for"], "trust");
    assert_eq!(needs(&rig).len(), 4);
    assert!(!rig.state().join("worktrees/api").exists());

    rig.ok(&["trust"]);
    let api = until("the launch", || rig.agent("api")["worktree"].as_str().map(PathBuf::from));
    assert_eq!([rig.read(api.join("secret")), rig.read(api.join("near"))], ["far", "farther"]);
    assert!(api.join("ran").exists());
}

#[test]
fn setup_runs_once_as_the_agent_with_a_slot_that_lasts() {
    let setup = "fleet claim slot-$FLEET_SLOT && echo $FLEET_SLOT $FLEET_CHECKOUT >> ../runs";
    let rig = trusted(Rig::new(), &format!("worktree: {{setup: '{setup}'}}"));
    let (api, db) = (tree(&rig, "api"), tree(&rig, "db"));
    assert_eq!(rig.json(&["claims"])["resources"][0]["holders"], json!(["api-"]));
    rig.kill_server_process();
    rig.ok(&["agent", "restart", "db"]);
    for (folder, slot) in [(api, 1), (db, 2)] {
        assert_eq!(rig.read(folder.join("../runs")), format!("{slot} {}\n", rig.project().display()));
    }
    rig.type_line("db", "echo slot=$FLEET_SLOT");
    rig.wait_pane("db", "slot=2");
}

#[test]
fn a_failed_setup_is_reported_and_run_again() {
    let rig = trusted(Rig::new(), "worktree: {setup: 'seq 500; echo no registry >&2; test -e ~/mended'}");
    let error = rig.refused(&SPAWN);
    assert!(error.contains("exit 1") && error.contains("500\n") && !error.contains("\n100\n"), "{error}");
    assert!(rig.wait_need("did not start").to_string().contains("no registry"));
    assert_eq!(rig.agent("api")["pid"], Value::Null);
    rig.refused(&["agent", "restart", "api"]);
    rig.write(rig.user_home().join("mended"), "");
    assert_eq!(rig.json(&["agent", "restart", "api"])["lifecycle"], "live");

    let rig = trusted(Rig::new(), "worktree: {setup: sleep 600, timeout: 0.1}");
    assert!(rig.refused(&SPAWN).contains("timed out"));
}

#[test]
fn an_interrupted_setup_is_never_taken_for_done() {
    let setup = "echo halfway; echo >> ~/runs; until test -e ~/go; do sleep 0.05; done";
    let rig = trusted(Rig::new(), &format!("worktree: {{setup: '{setup}'}}"));
    let has_run = |times| {
        let logged = || rig.read(rig.state().join("agents/api/setup.log")) == "halfway\n";
        until("the setup", || (rig.read("../home/runs").len() == times && logged()).then_some(()));
    };
    let mut spawn = rig.command(&SPAWN).spawn().unwrap();
    has_run(1);
    rig.kill_server_process();
    assert!(rig.wait_need("was interrupted").to_string().contains("halfway"));
    has_run(2);

    rig.kill_everything();
    spawn.wait().unwrap();
    rig.ok(&["start", "--bare"]);
    rig.wait_need("was interrupted");
    rig.write("../home/go", "");
    assert_eq!(rig.json(&["agent", "restart", "api"])["lifecycle"], "live");
    assert_eq!((rig.read("../home/runs").len(), needs(&rig).len()), (3, 0));
}

#[test]
fn a_worktree_starts_from_the_target_and_follows_it_while_it_has_no_work() {
    let rig = Rig::new();
    rig.git(&["config", "branch.fleet/api.mergeOptions", "--squash"]);
    let (colleague, main) = (publish(&rig, &rig.project()), head(&rig, &rig.project()));
    let rig = trusted(rig, "");
    rig.git(&["switch", "-qc", "experiment"]);
    commit(&rig, &rig.project(), "trial", "");
    let api = tree(&rig, "api");
    assert_eq!(head(&rig, &api), main);

    let pushed = commit(&rig, &colleague, "news", "");
    git(&rig, &colleague, &["push", "-q"]);
    rig.ok(&["agent", "restart", "api"]);
    assert_eq!([head(&rig, &api), rig.git(&["rev-parse", "main"])], [pushed, main]);
    assert!(inbox(&rig, "api").is_empty());
}

#[test]
fn a_worktree_with_work_is_left_alone_and_its_agent_told_once() {
    let rig = Rig::new();
    commit(&rig, &rig.project(), ".gitignore", ".env\n");
    let rig = trusted(rig, "");
    let [api, db, web] = ["api", "db", "web"].map(|name| tree(&rig, name));
    commit(&rig, &api, "own", "");
    rig.write(db.join("draft"), "");
    rig.write(web.join(".env"), "mine");
    commit(&rig, &rig.project(), ".env", "theirs");
    for (name, folder, why) in
        [("api", &api, "of its own"), ("db", &db, "uncommitted"), ("web", &web, ".env")]
    {
        let before = head(&rig, folder);
        (0..2).for_each(|_| drop(rig.ok(&["agent", "restart", name])));
        let mail = inbox(&rig, name);
        assert_eq!((head(&rig, folder), mail.len(), &mail[0]["priority"]), (before, 1, &json!("low")));
        assert!(mail[0]["body"].as_str().unwrap().contains(why), "{mail:?}");
    }
    assert_eq!(rig.read(web.join(".env")), "mine");
}

#[test]
fn a_fetch_that_hangs_or_fails_stops_nothing() {
    let rig = Rig::new();
    publish(&rig, &rig.project());
    rig.git(&["config", "remote.origin.uploadpack", "sleep 600; :"]);
    let rig = trusted(rig, "worktree: {fetch_timeout: 0.2}");
    assert_eq!(rig.spawn_shell("api")["lifecycle"], "live");
    assert!(rig.ok(&["timeline"]).contains("cannot fetch main from origin: it timed out"));
    rig.git(&["config", "remote.origin.uploadpack", "false"]);
    assert_eq!(rig.spawn_shell("db")["lifecycle"], "live");
}

#[test]
fn a_parked_job_comes_back_exactly_as_it_was() {
    let rig = Rig::new();
    commit(&rig, &rig.project(), "doomed", "");
    let main = commit(&rig, &rig.project(), ".gitignore", "*.cache\n");
    let rig = trusted(rig, "");
    let api = tree(&rig, "api");
    assert_eq!(start_work(&rig, "api", "Big feature")["branch"], "fleet/api+big-feature");
    let half = commit(&rig, &api, "half", "done");
    rig.write(api.join("README.md"), "staged\n");
    git(&rig, &api, &["add", "README.md"]);
    for file in ["README.md", "new dir/un tracked", "build.cache"] {
        rig.write(api.join(file), "loose\n");
    }
    fs::remove_file(api.join("doomed")).unwrap();
    let state = || {
        [&["status", "--porcelain", "-b"][..], &["diff"], &["diff", "--cached"]]
            .map(|args| git(&rig, &api, args))
    };
    let before = state();

    assert_eq!(start_work(&rig, "api", "urgent")["parked"], "fleet/api+big-feature");
    assert_eq!([head(&rig, &api), state()[0].clone()], [main, "## fleet/api+urgent".into()]);
    assert_eq!(rig.agent("api")["branch"], "fleet/api+urgent");
    assert_eq!(rig.git(&["stash", "list"]), "");
    rig.write(api.join("fix"), "begun");
    rig.git(&["gc", "-q", "--prune=now"]);

    assert_eq!(start_work(&rig, "api", "big-feature")["restored"], true);
    assert_eq!((head(&rig, &api), state()), (half, before));
    assert_eq!(["new dir/un tracked", "build.cache"].map(|file| rig.read(api.join(file))), ["loose\n"; 2]);
    assert_eq!(start_work(&rig, "api", "api")["branch"], "fleet/api");
    start_work(&rig, "api", "urgent");
    assert_eq!(rig.read(api.join("fix")), "begun");
}

#[test]
fn parked_work_outlasts_a_crash_midway_and_a_branch_that_moved() {
    let rig = trusted(Rig::new(), "");
    let api = tree(&rig, "api");
    rig.write(api.join("draft"), "words");
    start_work(&rig, "api", "other");
    // Where a crash between the two halves of a switch leaves it.
    git(
        &rig,
        &api,
        &["switch", "-q", "--detach", &rig.git(&["for-each-ref", "--format=%(refname)", "refs/fleet"])],
    );
    assert_eq!(rig.json(&["agent", "restart", "api"])["branch"], "fleet/api");
    assert_eq!(git(&rig, &api, &["status", "--porcelain"]), "?? draft");

    start_work(&rig, "api", "other");
    rig.git(&["branch", "-f", "fleet/api", &commit(&rig, &api, "later", "")]);
    let note = start_work(&rig, "api", "api")["notes"][0].as_str().unwrap().to_owned();
    git(&rig, &api, &note.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!(rig.read(api.join("draft")), "words");
}

#[test]
fn a_job_builds_on_a_colleague_or_a_commit_and_a_refusal_changes_nothing() {
    let rig = Rig::new();
    commit(&rig, &rig.project(), ".gitignore", ".env\n");
    let rig = trusted(rig, "");
    let (api, db) = (tree(&rig, "api"), tree(&rig, "db"));
    let (first, second) = (commit(&rig, &db, "one", ""), commit(&rig, &db, "two", ""));
    for (name, from, start) in [("a", "db", &second), ("b", &first[..10], &first)] {
        rig.call_as("api", "start_work", json!({"name": name, "from": from}));
        assert_eq!(head(&rig, &api), *start);
    }

    commit(&rig, &db, ".env", "theirs");
    rig.write(api.join(".env"), "mine");
    rig.write(api.join("draft"), "");
    let state = || (git(&rig, &api, &["status", "--porcelain", "-b"]), rig.git(&["for-each-ref"]));
    let before = state();
    for (args, cause) in [
        (["c", "--from=db"], ".env"),
        (["c", "--from=nobody"], "names no commit"),
        (["c", "--from=--orphan"], "names no commit"),
        (["a", "--from=db"], "already been begun"),
        (["--", "-f"], "cannot name a job"),
    ] {
        let error = rig.refused(&[&["--as", "api", "agent", "start-work"], &args[..]].concat());
        assert!(error.contains(cause), "{error}");
        assert_eq!((state(), rig.read(api.join(".env"))), (before.clone(), "mine".into()));
    }
    rig.ok(&["agent", "spawn", "web", "The pages", "--harness", "shell", "--worktree=false"]);
    assert!(rig.refused(&["--as", "web", "agent", "start-work", "x"]).contains("has no worktree"));
}
