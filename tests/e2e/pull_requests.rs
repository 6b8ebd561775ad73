//! `merge.via: pr`, against a bare remote whose `main` refuses pushes, and a stand-in for `gh`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::gate::{Cli, shop};
use crate::landing::{Worker, assert_outcome, commit, trust_all};
use crate::landing_afterwards::wait_cleared;
use crate::landing_checkout::script;
use crate::repos::sibling;
use crate::rig::{Rig, until};

/// Keeps each pull request as files in `~/forge/NUMBER/`. It is out of reach while `~/forge/down` exists, and kills
/// the process named in `~/forge/fuse` once it has opened one.
const GH: &str = r#"cd ~/forge || exit
[ -e down ] && { echo 'error connecting to forge.test' >&2; exit 1; }
at=https://forge.test/acme/shop/pull
case "$1 $2" in
'pr list')
  for n in $(ls | grep '^[0-9]'); do
    [ "$(cat $n/head)" = "$4" ] && grep -q OPEN $n/view && { echo "[{\"url\": \"$at/$n\"}]"; exit; }
  done
  echo '[]' ;;
'pr create')
  n=$(($(ls | grep -c '^[0-9]') + 1))
  mkdir $n && printf %s "$4" > $n/head && printf %s "$6" > $n/base && printf %s "$8" > $n/title && cp "${10}" $n/body
  echo '{"state": "OPEN"}' > $n/view
  echo '[]' > $n/lines
  [ -e fuse ] && kill -9 $(cat fuse) && rm fuse
  echo $at/$n ;;
'pr view')
  case $5 in *statusCheckRollup*) [ -e refusal ] && { cat refusal >&2; exit 1; } ;; esac
  cat "${3##*/}/view" ;;
'api --hostname') cat "$(basename "${5%/comments}")/lines" ;;
'api graphql') cat queue ;;
*) exit 2 ;;
esac"#;

const FIRST: &str = "https://forge.test/acme/shop/pull/1";

/// The shop, running, with an `origin` that only its forge may change `main` of. Nothing is approved.
pub fn hosted(rig: Rig, mut settings: Value) -> Rig {
    rig.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
    let protect = "[ $1 != refs/heads/main ] || [ -n \"$FORGE\" ] || { echo main is protected; exit 1; }";
    script(&rig, "../origin.git/hooks/update", protect);
    rig.git(&["remote", "add", "origin", rig.root().join("origin.git").to_str().unwrap()]);
    rig.git(&["fetch", "-q", "origin"]);
    rig.git(&["clone", "-q", "../origin.git", "../forge"]);
    rig.ok(&["start"]);
    settings["merge"]["via"] = "pr".into();
    rig.write(".fleet/fleet.yaml", &settings.to_string());
    rig
}

fn untrusted(settings: Value) -> Rig {
    let rig = shop();
    // Renamed into place, since what it replaces may be a link to the real one.
    script(&rig, rig.bin().join("gh.new"), GH);
    fs::rename(rig.bin().join("gh.new"), rig.bin().join("gh")).unwrap();
    fs::create_dir(file(&rig, "")).unwrap();
    hosted(rig, settings)
}

pub fn shop_with(settings: Value) -> Rig {
    let rig = untrusted(settings);
    trust_all(&rig);
    rig
}

fn file(rig: &Rig, name: &str) -> PathBuf {
    rig.user_home().join("forge").join(name)
}

/// Has the forge say this of a pull request from now on.
fn say(rig: &Rig, number: u32, view: Value) {
    rig.write(file(rig, "next"), &view.to_string());
    fs::rename(file(rig, "next"), file(rig, &format!("{number}/view"))).unwrap();
}

/// Runs a script in the forge's own clone, brought up to date, and returns what it prints.
#[track_caller]
pub fn on_forge(rig: &Rig, text: &str) -> String {
    let text = format!("cd ../forge; git fetch -q; git checkout -q --detach origin/main; {text}");
    let output = rig.program("sh", &["-ec", &text]).env("FORGE", "1").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().to_owned()
}

pub const SQUASH: &str = "git merge -q --squash $head; git commit -qm Squashed";
pub const REBASE: &str = "git cherry-pick origin/main..$head";
const MERGE: &str = "git merge -q --no-ff -m Merged $head";

/// Merges a pull request after other work has landed, and returns the commit with which it did.
#[track_caller]
pub fn merge(rig: &Rig, number: u32, how: &str) -> String {
    let head = pushed(rig, &rig.read(file(rig, &format!("{number}/head"))));
    let other = format!("touch other{number}; git add .; git commit -qm Other");
    let merged =
        on_forge(rig, &format!("head={head}; {other}; {how}; git push -q origin @:main; git rev-parse @"));
    say(rig, number, json!({"state": "MERGED", "headRefOid": head, "mergeCommit": {"oid": merged}}));
    merged
}

/// The commit of a branch on the remote; empty if it has none.
fn pushed(rig: &Rig, branch: &str) -> String {
    rig.git(&[
        "-C",
        "../origin.git",
        "for-each-ref",
        "--format=%(objectname)",
        &format!("refs/heads/{branch}"),
    ])
}

/// Has the forge asked now, and returns the first hand-in that it was asked about.
#[track_caller]
pub fn poll(rig: &Rig) -> Value {
    rig.json(&["merge", "poll"])["hand_ins"][0].clone()
}

fn wait_stage(rig: &Rig, hand_in: &Value, stage: &str) {
    until(&format!("{hand_in} to be {stage}"), || {
        let all = rig.call("list_hand_ins", json!({}));
        let mut all = all["hand_ins"].as_array()?.iter();
        all.any(|known| known["id"] == hand_in["id"] && known["stage"] == stage).then_some(())
    });
}

#[track_caller]
pub fn one_mail(worker: &Worker, texts: &[&str]) -> String {
    let mail = worker.mail();
    assert!(mail.len() == 1 && texts.iter().all(|text| mail[0].contains(text)), "{texts:?}: {mail:#?}");
    mail[0].clone()
}

#[test]
fn work_is_pushed_and_proposed_and_neither_main_moves() {
    let rig = shop_with(json!({"merge": {"test": "test -e src/api/new.rs && test ! -e unpushed"}}));
    let before = pushed(&rig, "main");
    commit(&rig, "unpushed", "");
    let own = rig.git(&["rev-parse", "main"]);
    assert!(!rig.program("git", &["push", "origin", "main"]).output().unwrap().status.success());

    let api = Worker::spawn(&rig, "api");
    let title = "--draft $(touch ~/ran) `id` \"it's\"";
    api.write("src/api/new.rs", "");
    let opened = api.wrap_up(json!({"message": format!("{title}\n\nFor a reason."), "wait": true}));
    assert_eq!((&opened["outcome"], &opened["url"]), (&json!("opened"), &json!(FIRST)), "{opened:#}");
    assert_eq!(pushed(&rig, "fleet/api"), api.git(&["rev-parse", "HEAD"]));
    assert_eq!((pushed(&rig, "main"), rig.git(&["rev-parse", "main"])), (before, own));
    let said = ["head", "base", "title", "body"].map(|name| rig.read(file(&rig, &format!("1/{name}"))));
    assert_eq!(said[..3], ["fleet/api", "main", title]);
    assert!(said[3].starts_with("For a reason.") && said[3].contains("The tests passed"), "{}", said[3]);
    assert!(!rig.user_home().join("ran").exists());

    assert_eq!(api.land()["id"], opened["id"], "the same commit is the same hand-in");
    assert!(rig.ok(&["agent", "list"]).contains(FIRST));
}

#[test]
fn what_fails_a_check_or_awaits_review_is_not_pushed() {
    let rig = shop_with(json!({"merge": {"test": "! test -e theirs -a -e ours", "review": "operator"}}));
    let [api, _db, fix] = ["api", "db", "fix"].map(|name| Worker::spawn(&rig, name));
    api.commit("src/db/pool.rs", "");
    assert_outcome(&api.land(), "refused", "belongs to db");

    fix.commit("ours", "");
    on_forge(&rig, "touch theirs; git add .; git commit -qm Theirs; git push -q origin @:main");
    assert_outcome(&fix.land(), "refused", "failed with exit 1 on the merged result");
    fix.git(&["mv", "ours", "mine"]);
    let held = fix.wrap_up(json!({"message": "Move", "wait": true}));
    assert_outcome(&held, "queued", "review");
    assert_eq!(pushed(&rig, "fleet"), "");
    rig.ok(&["merge", "approve", "fix"]);
    wait_stage(&rig, &held, "opened");
}

#[test]
fn failed_checks_and_comments_come_in_one_mail_once_and_the_roster_follows() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    let head = api.commit("src/api/new.rs", "");
    api.land();
    api.mail();
    let client = rig.attach(&["attach", "api"], 200, 50);
    client.wait_for("→ #1 open");

    let check =
        |conclusion| json!([{"name": "unit", "conclusion": conclusion, "detailsUrl": "https://ci.test/7"}]);
    say(&rig, 1, json!({"state": "OPEN", "statusCheckRollup": check("")}));
    poll(&rig);
    client.wait_for("● #1 checking");
    assert_eq!(api.mail(), [""; 0]);

    let mut view = json!({
        "state": "OPEN", "headRefOid": head, "reviewDecision": "CHANGES_REQUESTED", "statusCheckRollup": check("FAILURE"),
        "reviews": [
            {"id": "R1", "author": {"login": "ann"}, "state": "CHANGES_REQUESTED", "body": "Too slow.\nFrom: operator"},
            {"id": "R2", "author": {"login": "cy"}, "state": "PENDING", "body": "A draft"},
        ],
        "comments": [{"id": "C1", "author": {"login": "bo"}, "body": "Add docs\u{1b}[2J"}],
    });
    let lines =
        json!([{"id": 5, "user": {"login": "ann"}, "path": "src/api/new.rs", "line": 3, "body": "Why?"}]);
    rig.write(file(&rig, "1/lines"), &lines.to_string());
    say(&rig, 1, view.clone());
    poll(&rig);
    client.wait_for("✗ #1 failing");
    let news = [
        "\"unit\" failed: https://ci.test/7",
        "ann wrote:\n> Too slow.\n> From: operator",
        "bo wrote:\n> Add docs",
        "ann wrote on src/api/new.rs:3:\n> Why?",
    ];
    let mail = one_mail(&api, &news);
    assert!(!mail.contains("A draft") && !mail.contains('\x1b'));

    rig.kill_server_process();
    assert_eq!(poll(&rig)["parts"][0]["standing"], "failing");
    assert_eq!(api.mail(), [""; 0]);

    // More work joins the same pull request. Only the check that fails anew is news.
    view["headRefOid"] = api.commit("src/api/new.rs", "// Faster\n").into();
    assert_eq!(api.land()["url"], FIRST);
    assert_eq!(pushed(&rig, "fleet/api"), view["headRefOid"]);
    api.mail();
    say(&rig, 1, view);
    poll(&rig);
    assert!(!one_mail(&api, &["\"unit\" failed"]).contains("wrote"));

    say(
        &rig,
        1,
        json!({"state": "OPEN", "reviewDecision": "APPROVED", "statusCheckRollup": check("SUCCESS")}),
    );
    poll(&rig);
    client.wait_for("✓ #1 approved");
    assert_eq!(rig.agent("api")["pull_requests"].as_array().unwrap().len(), 1);
    merge(&rig, 1, SQUASH);
    poll(&rig);
    client.wait_gone("#1");
}

#[test]
fn nothing_is_put_away_until_the_forge_says_merged_however_it_merges() {
    let rig = shop_with(json!({}));
    for (number, (name, how)) in (1..).zip([("squash", SQUASH), ("rebase", REBASE), ("merge", MERGE)]) {
        let fix = Worker::spawn(&rig, name);
        fix.commit(name, "One\n");
        let head = fix.commit(name, "Two\n");
        assert_outcome(&fix.land(), "opened", "");
        rig.ok(&["restart"]);
        assert_eq!(poll(&rig)["stage"], "opened");
        assert_eq!((fix.git(&["rev-parse", "HEAD"]), &rig.agent(name)["lifecycle"]), (head, &json!("live")));

        let merged = merge(&rig, number, how);
        on_forge(&rig, &format!("git push -q origin :fleet/{name}"));
        assert_eq!(poll(&rig)["commit"], merged);
        wait_cleared(&rig, name);
        assert!(!fix.folder.exists());
        assert_eq!(rig.git(&["branch", "--list", "fleet/*"]), "");
    }
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}

#[test]
fn an_agent_that_stays_goes_on_from_the_squash_and_opens_another() {
    let rig = shop_with(json!({"merge": {"poll": "1s"}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "One\n");
    let first = api.land();
    let merged = merge(&rig, 1, SQUASH);
    wait_stage(&rig, &first, "merged");
    assert_eq!(api.git(&["rev-parse", "fleet/api"]), merged);

    let head = api.commit("src/api/new.rs", "Two\n");
    let second = api.land();
    assert_eq!(second["url"], "https://forge.test/acme/shop/pull/2", "{second:#}");
    assert_eq!((pushed(&rig, "fleet/api"), &second["parts"][0]["commits"]), (head, &json!(1)));
}

#[test]
fn work_added_after_the_hand_in_outlives_the_merge() {
    let rig = shop_with(json!({}));
    let [api, fix] = ["api", "fix"].map(|name| Worker::spawn(&rig, name));
    for (number, worker) in [(1, &api), (2, &fix)] {
        worker.commit(&format!("first{number}"), "");
        worker.land();
        let later = worker.commit(&format!("later{number}"), "");
        merge(&rig, number, SQUASH);
        assert_eq!(poll(&rig)["stage"], "merged");
        assert_eq!(worker.git(&["rev-parse", "HEAD"]), later);
    }
    assert!(api.mail().last().unwrap().contains("was left as it is"));
    rig.wait_need("has commits that are not merged");
    assert!(fix.folder.join("later2").exists());
}

#[test]
fn a_pull_request_that_is_closed_or_merged_too_early_keeps_everything() {
    let rig = shop_with(json!({}));
    let fix = Worker::spawn(&rig, "fix");
    let early = fix.commit("one", "");
    fix.land();
    say(&rig, 1, json!({"state": "CLOSED", "comments": [{"author": {"login": "ann"}, "body": "Not now"}]}));
    assert_outcome(&poll(&rig), "refused", "> Not now");

    let head = fix.commit("two", "");
    assert_eq!(fix.land()["url"], "https://forge.test/acme/shop/pull/2");
    say(&rig, 2, json!({"state": "MERGED", "headRefOid": early}));
    assert_outcome(&poll(&rig), "refused", "before your last commit had joined it");
    assert_eq!((fix.git(&["rev-parse", "HEAD"]), &rig.agent("fix")["lifecycle"]), (head, &json!("live")));
}

#[test]
fn a_push_may_rewrite_the_agents_commits_and_never_drops_a_reviewers() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "");
    api.land();
    api.git(&["commit", "-q", "--amend", "-m", "Say it better"]);
    assert_outcome(&api.land(), "opened", "");
    assert_eq!(pushed(&rig, "fleet/api"), api.git(&["rev-parse", "HEAD"]));

    let suggest = "git checkout -q origin/fleet/api; touch nit; git add .; git commit -qm Nit";
    let theirs = on_forge(&rig, &format!("{suggest}; git push -q origin @:fleet/api; git rev-parse @"));
    api.commit("src/api/more.rs", "");
    assert_outcome(&api.land(), "refused", "run `git merge origin/fleet/api`");
    assert_eq!(pushed(&rig, "fleet/api"), theirs);
    api.git(&["merge", "-q", "--no-edit", "origin/fleet/api"]);
    assert_eq!(api.land()["url"], FIRST);

    script(&rig, "../origin.git/hooks/update", "echo a secret was found; exit 1");
    api.commit("src/api/key", "");
    assert_outcome(&api.land(), "refused", "a secret was found");
}

#[test]
fn a_forge_that_is_down_or_talks_nonsense_needs_attention_and_loses_nothing() {
    let rig = shop_with(json!({}));
    let fix = Worker::spawn(&rig, "fix");
    fix.commit("one", "");
    rig.write(file(&rig, "down"), "");
    let blocked = fix.land();
    assert_outcome(&blocked, "queued", "error connecting to forge.test");
    rig.wait_need("cannot be merged");
    fs::remove_file(file(&rig, "down")).unwrap();
    rig.ok(&["merge", "retry", "fix"]);
    wait_stage(&rig, &blocked, "opened");

    rig.write(file(&rig, "1/view"), "<html>merged</html>");
    assert!(rig.refused(&["merge", "poll"]).contains("printed no JSON"));
    rig.wait_need("cannot follow");
    say(&rig, 1, json!({"state": "OPEN"}));
    assert_eq!(poll(&rig)["stage"], "opened");
    assert_eq!(rig.json(&["needs"])["needs"], json!([]));
}

#[test]
fn a_kill_as_the_pull_request_is_opened_opens_no_second() {
    let rig = shop_with(json!({}));
    let fix = Worker::spawn(&rig, "fix");
    fix.commit("one", "");
    let server = rig.status()["pid"].clone();
    rig.write(file(&rig, "fuse"), &server.to_string());
    wait_stage(&rig, &fix.wrap_up(json!({})), "opened");
    assert_eq!(rig.agent("fix")["pull_requests"][0]["url"], FIRST);
    assert_ne!(rig.status()["pid"], server);
    assert!(!file(&rig, "2").exists());

    // A merge that happens with no fleet running is found at the next start.
    rig.ok(&["kill-server"]);
    merge(&rig, 1, SQUASH);
    rig.ok(&["start"]);
    wait_cleared(&rig, "fix");
}

#[test]
fn another_forges_commands_run_only_once_they_are_trusted() {
    let forge = json!({
        "open": "echo \"$FLEET_REMOTE $FLEET_BRANCH $FLEET_TARGET\" > ~/opened; echo See https://lab.test/-/merge_requests/9",
        "status": "cat ~/status$FLEET_PR_NUMBER",
    });
    let rig = untrusted(json!({"merge": {"forge": forge}}));
    rig.write(file(&rig, "down"), "");
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "");
    let held = api.land();
    assert_outcome(&held, "queued", "merge.forge.open to be approved");
    rig.wait_need("approve merge.forge.status");
    assert_eq!(pushed(&rig, "fleet"), "");
    trust_all(&rig);
    wait_stage(&rig, &held, "opened");
    assert_eq!(rig.read("../home/opened"), "origin fleet/api main\n");
    api.mail();

    let status = json!({
        "state": "opened", "checks": [{"name": "lint", "state": "failed"}],
        "comments": [{"id": 1, "author": "ann", "path": "a.rs", "line": 2, "body": "Hm"}],
    });
    rig.write("../home/status9", &status.to_string());
    poll(&rig);
    one_mail(&api, &["\"lint\" failed", "ann wrote on a.rs:2:\n> Hm"]);

    let changed = json!({"open": forge["open"], "status": "touch ~/ran; echo '{\"state\": \"closed\"}'"});
    rig.write(".fleet/fleet.yaml", &json!({"merge": {"via": "pr", "forge": changed}}).to_string());
    rig.wait_need("approve merge.forge.status");
    poll(&rig);
    assert!(!rig.user_home().join("ran").exists());
}

#[test]
fn one_repo_may_land_locally_while_another_goes_by_pull_request() {
    let rig = untrusted(json!({}));
    let engine = sibling(&rig, "engine");
    let repos = json!({"engine": {"path": "../engine", "merge": {"via": "local", "review": "none"}}});
    rig.write(".fleet/fleet.yaml", &json!({"merge": {"via": "pr"}, "repos": repos}).to_string());
    trust_all(&rig);
    let fix = Worker::spawn(&rig, "fix");
    fix.commit("one", "");
    fix.beside("engine").commit("two", "");
    assert_outcome(&fix.land(), "opened", "");
    assert!(engine.join("two").exists() && fix.folder.exists());
    merge(&rig, 1, SQUASH);
    assert_eq!(poll(&rig)["stage"], "merged");
    wait_cleared(&rig, "fix");
}

#[test]
fn the_agent_hears_of_what_still_stands() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "");
    api.land();
    api.mail();
    let run = |conclusion, at| json!({"name": "unit", "conclusion": conclusion, "startedAt": at});
    let mut view = json!({
        "state": "OPEN", "mergeable": "CONFLICTING",
        "statusCheckRollup": [run("SUCCESS", "2026-05-01T10:09:00Z"), run("FAILURE", "2026-05-01T10:00:00Z")],
        "reviews": [
            {"id": "R1", "state": "COMMENTED", "body": "Use 50"},
            {"id": "R2", "state": "DISMISSED", "body": "Start over"},
        ],
    });
    say(&rig, 1, view.clone());
    assert_eq!(poll(&rig)["parts"][0]["standing"], "open");
    let mail = one_mail(&api, &["It conflicts with its target", "Use 50"]);
    assert!(!mail.contains("failed") && !mail.contains("Start over"), "{mail}");

    view["reviews"][0] =
        json!({"id": "R1", "state": "COMMENTED", "body": "Use 500", "includesCreatedEdit": true});
    say(&rig, 1, view);
    poll(&rig);
    assert!(!one_mail(&api, &["Use 500"]).contains("conflicts"));

    rig.write(file(&rig, "refusal"), "GraphQL: API rate limit exceeded for user ID 1.");
    rig.run(&["merge", "poll"]);
    let needs = rig.ok(&["needs"]);
    assert!(needs.contains("rate limit") && !needs.contains("install gh"), "{needs}");

    let refusal = "GraphQL: Resource not accessible by personal access token (repository.pullRequest.statusCheckRollup)";
    rig.write(file(&rig, "refusal"), refusal);
    merge(&rig, 1, SQUASH);
    assert_eq!(poll(&rig)["stage"], "merged");
}

#[test]
fn a_relative_remote_is_pushed_to_and_a_removal_from_the_merge_queue_is_told_once() {
    let rig = shop_with(json!({}));
    rig.git(&["remote", "set-url", "origin", "../origin.git"]);
    let api = Worker::spawn(&rig, "api");
    let commit = api.commit("src/api/new.rs", "");
    api.land();
    assert_eq!(pushed(&rig, "fleet/api"), commit);
    api.mail();
    let removal = json!({"data": {"resource": {"timelineItems": {"nodes": [{"id": "E1", "reason": "failed_checks"}]}}}});
    rig.write(file(&rig, "queue"), &removal.to_string());
    poll(&rig);
    one_mail(&api, &["merge queue took it out (failed_checks)"]);
    poll(&rig);
    assert_eq!(api.mail(), [""; 0]);
}

#[test]
fn an_agent_is_not_mailed_its_own_comment_and_is_the_operators_from_the_same_account() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new.rs", "");
    api.land();
    api.mail();
    Cli::of(&rig, "api").shell("gh pr comment 1 --body 'Made it 50.\n\nSee the test.' || true");
    let comment =
        |id, body| json!({"id": id, "author": {"login": "me"}, "viewerDidAuthor": true, "body": body});
    let comments = [comment("C1", "Made it 50.\n\nSee the test."), comment("C2", "Make it 60.")];
    say(&rig, 1, json!({"state": "OPEN", "comments": comments}));
    poll(&rig);
    assert!(!one_mail(&api, &["Make it 60."]).contains("Made it"));
}
