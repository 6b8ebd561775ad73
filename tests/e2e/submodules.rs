//! Submodules: in worktrees, in the test, and in what lands.

use std::path::PathBuf;

use serde_json::json;

use crate::landing::{Worker, assert_outcome, reaches, shop_with};
use crate::rig::{Rig, until};
use crate::worktrees::git;

/// Gives the project a submodule, `vendor`, and returns the repo that it comes from.
pub fn add_library(rig: &Rig) -> PathBuf {
    let library = rig.root().join("library");
    rig.write(library.join("lib.txt"), "one\n");
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "One"]] {
        git(rig, &library, args);
    }
    rig.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.to_str().unwrap(),
        "vendor",
    ]);
    rig.git(&["commit", "-qm", "Add the library"]);
    library
}

/// Has the operator move the project up to a new commit of the library, and returns that.
fn bump(rig: &Rig, library: &std::path::Path) -> String {
    rig.write(library.join("lib.txt"), "two\n");
    git(rig, library, &["commit", "-qam", "Two"]);
    rig.git(&["-C", "vendor", "pull", "-q", "origin", "main"]);
    rig.git(&["commit", "-qam", "Move the library up"]);
    git(rig, library, &["rev-parse", "HEAD"])
}

#[test]
fn agents_and_the_test_have_them_and_a_stale_checkout_undoes_no_bump() {
    let rig = shop_with(
        json!({"merge": {"test": "grep -q two vendor/lib.txt && ! test -e vendor/left && touch vendor/left"}}),
    );
    let library = add_library(&rig);
    let api = Worker::spawn(&rig, "api");
    assert_eq!(rig.read(api.folder.join("vendor/lib.txt")), "one\n");
    let bumped = bump(&rig, &library);
    api.git(&["merge", "-q", "main"]);
    for name in ["first", "second"] {
        api.write(&format!("src/api/{name}"), "x");
        assert_outcome(&api.wrap_up(json!({"message": name, "wait": true})), "merged", "");
    }
    assert_eq!(rig.git(&["rev-parse", "main:vendor"]), bumped);

    assert_outcome(&api.wrap_up(json!({"keep": false, "wait": true})), "merged", "");
    until("the worktree to be put away", || (!api.folder.exists()).then_some(()));
}

#[test]
fn a_step_back_that_the_agent_committed_lands_only_on_the_operators_word() {
    let rig = shop_with(json!({}));
    let library = add_library(&rig);
    let api = Worker::spawn(&rig, "api");
    let bumped = bump(&rig, &library);
    api.git(&["merge", "-q", "main"]);
    api.write("src/api/paging.rs", "new");
    api.git(&["commit", "-qam", "With the stale submodule"]);
    let refused = api.land();
    assert_outcome(&refused, "refused", "the submodule vendor goes from");
    assert_eq!(rig.git(&["rev-parse", "main:vendor"]), bumped);
    rig.ok(&["merge", "approve", "api"]);
    reaches(&rig, &refused, "merged");
}

#[test]
fn a_commit_that_nobody_could_fetch_does_not_land_until_it_is_pushed() {
    let rig = shop_with(json!({"merge": {"test": "grep -q mended vendor/lib.txt"}}));
    add_library(&rig);
    let api = Worker::spawn(&rig, "api");
    api.write("vendor/lib.txt", "mended\n");
    api.git(&["-C", "vendor", "commit", "-qam", "Mend"]);
    assert_outcome(
        &api.wrap_up(json!({"message": "Mend the library", "wait": true})),
        "refused",
        "nobody could fetch",
    );
    api.git(&["-C", "vendor", "push", "-q", "origin", "HEAD:refs/heads/mended"]);
    // Fleet's mirror of the library is a bare repo.
    rig.git(&["config", "--global", "safe.bareRepository", "explicit"]);
    assert_outcome(&api.land(), "merged", "");
    rig.git(&["-c", "protocol.file.allow=always", "submodule", "update"]);
}
