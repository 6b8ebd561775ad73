//! Building on a colleague's work, and taking work into a job under way.

use serde_json::{Value, json};

use crate::landing::{Worker, assert_outcome, commit, reaches, shop_with};
use crate::landing_repos::shop_and_engine;
use crate::rig::Rig;

fn take(rig: &Rig, from: Option<&str>) -> Value {
    rig.call_as("api", "take_work", json!({"from": from}))
}

#[test]
fn a_hand_in_that_is_built_on_a_colleagues_work_follows_it() {
    for by_commit in [false, true] {
        let rig = shop_with(json!({}));
        let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
        let theirs = db.commit("src/db/index.rs", "fn index() {}\n");
        rig.call_as(
            "api",
            "start_work",
            json!({"name": "use-index", "from": if by_commit { &theirs } else { "db" }}),
        );
        let own = api.commit("src/api/list.rs", "fn list() {}\n");
        commit(&rig, "notes.txt", "The target moves");
        assert_eq!(take(&rig, None)["commits"], 1);
        let impact = rig.call_as("api", "architecture_impact", json!({}));
        assert_eq!((&impact["files"], &impact["violation_count"]), (&json!(1), &json!(0)), "{impact}");

        let waiting = api.land();
        assert_outcome(&waiting, "queued", "built on work of db");
        assert_eq!(waiting["new_files"], json!(["src/api/list.rs"]));
        assert!(rig.ok(&["outlook"]).contains("api waits for db: hand-in"));
        assert_eq!(rig.json(&["needs"])["needs"], json!([]));
        rig.kill_server_process();
        assert_eq!(rig.read("src/db/index.rs"), "");

        assert_outcome(&db.land(), "merged", "");
        reaches(&rig, &waiting, "merged");
        assert!(rig.git(&["rev-list", "main"]).contains(&own));
        assert!(!rig.ok(&["merge", "diff", "api"]).contains("index.rs"));
    }
}

#[test]
fn a_colleagues_commit_that_was_replaced_does_not_land_through_another() {
    let rig = shop_with(json!({}));
    let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
    let first = db.commit("shared.txt", "A mistake");
    api.commit("src/api/list.rs", "fn list() {}\n");
    take(&rig, Some("db"));
    let waiting = api.land();
    assert_eq!(waiting["follows"], "db-");

    db.git(&["reset", "-q", "--hard", "HEAD~"]);
    db.commit("src/db/better.rs", "fn better() {}\n");
    assert_outcome(&db.land(), "merged", "");
    reaches(&rig, &waiting, "merged");
    assert_eq!(
        (rig.read("shared.txt"), rig.read("src/api/list.rs")),
        (String::new(), "fn list() {}\n".into())
    );
    assert!(!rig.git(&["rev-list", "main"]).contains(&first));
}

#[test]
fn work_in_one_repo_waits_for_what_it_took_in_another() {
    let (rig, engine) = shop_and_engine();
    let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
    db.beside("engine").commit("valve", "open");
    take(&rig, Some("db"));
    assert_outcome(&api.land(), "refused", "only a colleague's commits");
    api.commit("src/api/valve", "open");
    let waiting = api.land();
    assert_eq!((waiting["parts"].as_array().unwrap().len(), &waiting["follows"]), (1, &json!("db-")));
    assert!(!engine.join("valve").exists());
    db.land();
    reaches(&rig, &waiting, "merged");
}

#[test]
fn a_conflict_comes_back_as_files_and_needs_no_git() {
    let rig = shop_with(json!({}));
    let api = Worker::spawn(&rig, "api");
    api.write("src/api/paging.rs", "fn mine() {}\n");
    commit(&rig, "src/api/paging.rs", "fn theirs() {}\n");
    commit(&rig, "src/db/pool.rs", "fn moved() {}\n");
    assert_outcome(&api.wrap_up(json!({"message": "Mine", "wait": true})), "refused", "call take_work");

    api.write("src/api/loose.rs", "fn loose() {}\n");
    let file = api.folder.join("src/api/paging.rs");
    assert_eq!(take(&rig, None)["conflicts"], json!([file]));
    assert_outcome(&api.land(), "refused", "a merge is under way");
    let finish = || api.wrap_up(json!({"message": "Both", "wait": true}));
    assert_outcome(&finish(), "refused", "conflict markers are left in src/api/paging.rs");
    api.write("src/api/paging.rs", "fn both() {}\n");
    assert_outcome(&finish(), "merged", "");
    assert_eq!(
        ["api/paging", "api/loose", "db/pool"].map(|name| rig.read(format!("src/{name}.rs"))).concat(),
        "fn both() {}\nfn loose() {}\nfn moved() {}\n"
    );
}

#[test]
fn a_conflict_in_anothers_file_or_a_loose_secret_changes_nothing() {
    let rig = shop_with(json!({}));
    let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
    db.commit("src/db/pool.rs", "fn theirs() {}\n");
    commit(&rig, "src/db/pool.rs", "fn the_operators() {}\n");
    api.write(
        "key.pem",
        &format!(
            "-----BEGIN RSA {0}-----\nMIIEowIBAAKCAQEA{1}\n-----END RSA {0}-----\n",
            "PRIVATE KEY",
            "x7Kq".repeat(12)
        ),
    );
    assert!(rig.refused(&["--as", "api", "agent", "take-work"]).contains("were not committed"));
    std::fs::remove_file(api.folder.join("key.pem")).unwrap();

    take(&rig, None);
    let before = api.git(&["rev-parse", "HEAD"]);
    assert!(rig.refused(&["--as", "api", "agent", "take-work", "db"]).contains("which you may not edit"));
    assert_eq!(
        (api.git(&["rev-parse", "HEAD"]), api.git(&["status", "--porcelain"])),
        (before, String::new())
    );
}
