//! Only the agent's own work lands, judged by its target's map, and signed by the latest login.

use std::fs;

use serde_json::json;

use crate::gate::{Cli, shop};
use crate::landing::{Worker, assert_outcome, commit, reaches, shop_with};
use crate::landing_checkout::script;
use crate::rig::{Rig, process, until};

fn files_ever(rig: &Rig) -> String {
    rig.git(&["log", "--format=", "--name-only", "main"])
}

#[test]
fn with_no_test_and_no_word_on_review_a_hand_in_waits_and_says_what_ran() {
    let rig = shop();
    rig.write("Cargo.toml", "[package]\n");
    for command in ["init", "doctor"] {
        assert!(rig.run(&[command]).stdout.contains("merge: {test: cargo test}"), "{command}");
    }
    rig.ok(&["start"]);
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/paging.rs", "fn broken( {");
    let waiting = api.land();
    assert_eq!(waiting["stage"], "in_review");
    assert_outcome(
        &waiting,
        "queued",
        "No test ran, since merge.test is not set. It passed the ownership check and",
    );
    assert!(rig.wait_need("asks for review")["detail"].to_string().contains("No test ran"));

    rig.write(".fleet/fleet.yaml", "merge: {test: \"true\"}\n");
    rig.ok(&["trust"]);
    api.commit("src/api/paging.rs", "fn mended() {}");
    assert_outcome(&api.land(), "merged", "It passed the ownership check, the scan for secrets and `true`.");
}

#[test]
fn a_commit_that_the_operator_took_off_the_target_stays_off() {
    let rewrites = [
        "git reset -q --hard HEAD~",
        "git rm -q leak.txt && git commit -q --amend --allow-empty -m Clean",
        "git reset -q --hard HEAD~ && git reflog expire --expire=now --all",
    ];
    for (rewrite, is_during_review) in
        rewrites.into_iter().map(|each| (each, false)).chain([(rewrites[0], true)])
    {
        let rig = shop_with(json!({"merge": {"review": if is_during_review { "operator" } else { "none" }}}));
        commit(&rig, "leak.txt", "customer data");
        let api = Worker::spawn(&rig, "api");
        api.commit("src/api/first", "x");
        let waiting = is_during_review.then(|| api.land());
        rig.sh(rewrite);
        match waiting {
            Some(waiting) => {
                rig.ok(&["merge", "approve", "api"]);
                reaches(&rig, &waiting, "merged");
            }
            None => assert_outcome(&api.land(), "merged", "Only its own commits are taken"),
        }
        assert!(
            files_ever(&rig).contains("src/api/first") && !files_ever(&rig).contains("leak.txt"),
            "{rewrite}"
        );
        assert_eq!(api.git(&["rev-parse", "HEAD"]), rig.git(&["rev-parse", "main"]));
    }
}

#[test]
fn work_that_needs_a_dropped_commit_comes_back_and_a_dropped_hand_in_needs_the_operator() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/unwanted", "one");
    assert_outcome(&api.land(), "merged", "");
    rig.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert_outcome(&api.land(), "refused", "brings back 1 commit that a person took off main");
    api.commit("src/api/unwanted", "two");
    assert_outcome(&api.land(), "refused", "git rebase --onto main");
    assert!(!files_ever(&rig).contains("unwanted"));
}

#[test]
fn the_targets_map_holds_whichever_branch_is_checked_out() {
    for change in ["git rm -q ownership.yaml", "echo 'owners: {api-: [src/]}' > ownership.yaml"] {
        let rig = shop_with(json!({}));
        let (api, _) = (Worker::spawn(&rig, "api"), rig.spawn_shell("db"));
        rig.sh(&format!("git switch -qc other && {change} && git commit -qam Change"));
        assert!(Cli::of(&rig, "api").write("src/db/pool.rs", "").contains("deny"));
        api.commit("src/db/pool.rs", "mine");
        assert_outcome(&api.land(), "refused", "belongs to db");

        rig.git(&["switch", "-q", "main"]);
        commit(&rig, "ownership.yaml", "owners: {api-: [src/]}\n");
        assert_outcome(&api.land(), "merged", "");
    }
}

#[test]
fn an_edit_of_the_map_ceases_to_hold_once_it_is_committed_on_another_branch() {
    let rig = shop_with(json!({}));
    ["api", "db"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    let api = Cli::of(&rig, "api");
    rig.write("ownership.yaml", "owners: {api-: [src/]}\n");
    assert_eq!(api.write("src/db/pool.rs", ""), "");
    rig.git(&["switch", "-qc", "other"]);
    rig.git(&["commit", "-qam", "Change"]);
    assert!(api.write("src/db/pool.rs", "").contains("deny"));
}

/// A fleet whose merges are signed by a program that runs `signer` first, and a hand-in that needs a merge.
fn signing<'a>(rig: &'a Rig, signer: &str) -> Worker<'a> {
    let api = Worker::spawn(rig, "api");
    api.commit("src/api/new", "x");
    commit(rig, "notes", "y");
    let sign =
        r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
    script(rig, rig.bin().join("signer"), &format!("{signer}\n{sign}"));
    rig.git(&["config", "gpg.program", "signer"]);
    rig.git(&["config", "commit.gpgsign", "true"]);
    api
}

#[test]
fn an_unsigned_fast_forward_is_refused_where_merges_are_verified() {
    let rig = shop();
    rig.ok(&["start"]);
    rig.write(".fleet/fleet.yaml", "merge: {review: none}\n");
    Worker::spawn(&rig, "api").commit("src/api/new", "x");
    rig.git(&["config", "merge.verifySignatures", "true"]);
    let before = rig.git(&["rev-parse", "main"]);
    let said = rig.run(&["agent", "wrap-up", "api", "--wait", "--json"]);
    assert!(said.stdout.contains("does not have a GPG signature"), "{}{}", said.stdout, said.stderr);
    assert_eq!(rig.git(&["rev-parse", "main"]), before);
}

#[test]
fn a_merge_is_signed_with_the_agent_of_the_latest_login() {
    let mut rig = shop();
    let [first, second] = ["first", "second"].map(|name| rig.root().join(name));
    rig.write(&first, "first");
    rig.set_env("SSH_AUTH_SOCK", &first);
    rig.ok(&["start"]);
    rig.write(".fleet/fleet.yaml", "merge: {review: none}\n");
    signing(&rig, "grep -q second \"$SSH_AUTH_SOCK\" || exit 1");

    fs::remove_file(first).unwrap();
    rig.write(&second, "second");
    rig.set_env("SSH_AUTH_SOCK", second);
    assert_outcome(&rig.json(&["agent", "wrap-up", "api", "--wait"]), "merged", "");
}

#[test]
fn a_signer_that_waits_can_be_cancelled_outlives_no_server_and_times_out() {
    let rig = shop_with(json!({}));
    let api = signing(&rig, "echo $$ >> ~/runs; exec sleep 600");
    let ends = |pid: u32| until("the signer to end", || (!process::is_alive(pid)).then_some(()));
    api.wrap_up(json!({}));
    let first = crate::landing::test_started(&rig, 1);
    rig.kill_server_process();
    ends(first);
    let second = crate::landing::test_started(&rig, 2);
    rig.ok(&["merge", "cancel", "api"]);
    ends(second);

    rig.write(".fleet/fleet.yaml", "merge: {review: none, timeout: 1s}\n");
    assert_outcome(&api.land(), "refused", "git timed out");
    api.write("src/api/more", "z");
    assert_outcome(&api.wrap_up(json!({"message": "More"})), "refused", "git timed out");
}

#[test]
fn w_in_the_git_panel_hands_in() {
    let rig = shop_with(json!({}));
    Worker::spawn(&rig, "api").commit("src/api/new", "x");
    let client = rig.attach(&["attach", "api"], 120, 35);
    client.keys("C-b G");
    client.wait_for("Write src/api/new");
    client.keys("W");
    client.wait_for("Hand in api's work");
    client.keys("Enter");
    until("the landing", || rig.project().join("src/api/new").exists().then_some(()));
}

#[test]
fn a_tasks_commit_is_one_that_its_worker_made() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    rig.call("add_task", json!({"id": "fix", "spec": crate::tasks::spec(&["commit"]), "assignee": "api-"}));
    let hand_in = |commit: &str, state: &str| {
        rig.call_as("api", "task_done", json!({"item": "fix", "note": commit}));
        crate::tasks::wait_task(&rig, "fix", state);
    };
    commit(&rig, "notes", "The operator's");
    api.git(&["merge", "-q", "main"]);
    hand_in(&rig.git(&["rev-parse", "main"]), "fail");
    let own = api.commit("src/api/new", "x");
    assert_outcome(&api.land(), "merged", "");
    hand_in(&own, "ok");
}
