//! One hand-in over several repos.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::landing::{Worker, assert_outcome, reaches, trust_all, untrusted};
use crate::landing_crashes::Saboteur;
use crate::repos::sibling;
use crate::rig::Rig;
use crate::worktrees::git;

/// The shop, and beside it an engine whose test reads both repos.
pub fn shop_and_engine() -> (Rig, PathBuf) {
    let engine = json!({"path": "../engine", "merge": {"test": "test ! -e ../shop/src/api/valve || cmp valve ../shop/src/api/valve"}});
    let rig = untrusted(json!({}));
    let root = sibling(&rig, "engine");
    rig.write(
        ".fleet/fleet.yaml",
        &json!({"repos": {"engine": engine}, "merge": {"review": "none"}}).to_string(),
    );
    trust_all(&rig);
    (rig, root)
}

#[test]
fn no_repo_advances_unless_all_pass_and_all_are_clear() {
    let (rig, engine) = shop_and_engine();
    let api = Worker::spawn(&rig, "api");
    let tips = || [rig.git(&["rev-parse", "main"]), git(&rig, &engine, &["rev-parse", "trunk"])];
    let before = tips();
    let in_shop = api.commit("src/api/valve", "open");
    api.beside("engine").commit("valve", "shut");
    assert_outcome(&api.land(), "refused", "the test in engine failed");
    assert_eq!(tips(), before);

    let in_engine = api.beside("engine").commit("valve", "open");
    rig.write(engine.join("valve"), "the operator's");
    let blocked = api.land();
    assert_outcome(&blocked, "queued", "in the way");
    assert_eq!(tips(), before);

    fs::remove_file(engine.join("valve")).unwrap();
    reaches(&rig, &blocked, "merged");
    assert_eq!(tips(), [in_shop, in_engine]);
}

#[test]
fn a_kill_between_two_repos_is_finished_afterwards() {
    let (rig, engine) = shop_and_engine();
    let (api, saboteur) = (Worker::spawn(&rig, "api"), Saboteur::install(&rig));
    let commits = [api.commit("src/api/valve", "open"), api.beside("engine").commit("valve", "open")];
    saboteur.arm(1, "--ff-only");
    reaches(&rig, &api.wrap_up(json!({})), "merged");
    assert!(saboteur.disarm().is_some_and(|at| at.contains(&commits[0])));
    assert_eq!([rig.git(&["rev-parse", "main"]), git(&rig, &engine, &["rev-parse", "trunk"])], commits);
    assert_eq!((rig.read(engine.join("valve")).as_str(), api.mail().len()), ("open", 1));
}
