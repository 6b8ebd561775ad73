//! The main job, from an agent's start to its removal, in each shape of repo.
//!
//! `.ci/run` runs these on git 2.34 as well. A shape that this git cannot make is passed over.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::gate::{Cli, shop};
use crate::landing::{Worker, commit, reaches, trust_all};
use crate::landing_checkout::script;
use crate::rig::{Output, Rig, until};
use crate::sleep::wait_lifecycle;

/// A name that git quotes unless it is told not to.
const NEW: &str = "src/api/文 'é'.rs";

/// A repo, and a test that passes only in a whole checkout of it.
struct Shape {
    rig: Rig,
    test: &'static str,
}

/// The shop after `line`, in the folder `project` beside it.
fn made(line: &str, project: &str, test: &'static str) -> Option<Shape> {
    let mut rig = shop();
    rig.sh(&format!("set -e; {line}"));
    rig.set_project(project);
    Some(Shape { rig, test })
}

fn has_git(least: (u32, u32)) -> bool {
    let said = Rig::new().git(&["--version"]);
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    (numbers.next().unwrap(), numbers.next().unwrap()) >= least
}

fn main_job(Shape { rig, test }: Shape) {
    rig.ok(&["start"]);
    let test = format!("test -f \"{NEW}\" && {test}");
    rig.write(".fleet/fleet.yaml", &json!({"merge": {"review": "operator", "test": test}}).to_string());
    trust_all(&rig);
    rig.spawn_shell("db");
    rig.spawn_shell("api");
    let (api, cli) = (Worker::at(&rig, "api"), Cli::of(&rig, "api"));
    assert!(cli.write("src/db/pool.rs", "").contains("deny"));
    assert_eq!(cli.write(NEW, "fn new() {}\n"), "");
    api.write(NEW, "fn new() {}\n\nfn newer() {}\n");
    assert_eq!(Output::of(rig.program("sh", &["-c", &test]).current_dir(&api.folder)).code, 0);
    commit(&rig, "NEWS", "The target has moved\n");

    let hand_in = api.wrap_up(json!({"message": "Add a page", "keep": true}));
    reaches(&rig, &hand_in, "in_review");
    let diff = rig.ok(&["merge", "diff", "api"]);
    assert!(
        diff.contains("文 'é'.rs") && diff.contains("\n+fn newer() {}") && !diff.contains('\x1b'),
        "{diff}"
    );
    rig.ok(&["merge", "approve", "api"]);
    reaches(&rig, &hand_in, "merged");
    assert!(rig.read(NEW).contains("newer"));
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    assert_eq!(rig.json(&["why", &format!("{NEW}:3")])["commits"].as_array().unwrap().len(), 1);

    rig.ok(&["agent", "dehydrate", "api", "--force"]);
    commit(&rig, "src/api/later.rs", "");
    rig.ok(&["agent", "rehydrate", "api"]);
    until("its worktree to follow", || api.folder.join("src/api/later.rs").exists().then_some(()));
    wait_lifecycle(&rig, "api", "live");
    rig.ok(&["agent", "remove", "api", "--to", "db"]);
    assert!(!api.folder.exists() && !rig.git(&["branch"]).contains("fleet/api"));
}

macro_rules! shapes {
    ($($(#[$mark:meta])* $name:ident: $shape:expr;)+) => {$(
        #[test]
        $(#[$mark])*
        fn $name() {
            let shape: Option<Shape> = $shape;
            shape.into_iter().for_each(main_job);
        }
    )+};
}

const BARE: &str = "git clone -q --bare . ../top/.bare; cd ../top; echo gitdir: ./.bare > .git; git worktree add -q main main";

shapes! {
    submodule: made(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib",
        "shop", "test -f lib/README.md");
    #[ignore = "needs git-lfs"]
    lfs: made(
        "git lfs install --local; git lfs track '*.bin' 'src/api/*'; echo big > a.bin; git add -A --renormalize; git add -A; git commit -qm Big; git lfs untrack 'src/api/*'; git add -A --renormalize; git commit -qm Small",
        "shop", "grep -qx big a.bin");
    #[ignore = "needs git-crypt"]
    git_crypt: made(
        "git-crypt init; echo 'vault filter=git-crypt diff=git-crypt' > .gitattributes; echo plain > vault; git add -A; git commit -qm Vault",
        "shop", "grep -qx plain vault");
    sparse: made("git -c core.sparseCheckoutCone=true sparse-checkout set src", "shop", "test -f web/index.html");
    shallow: made("git clone -q --depth 1 \"file://$PWD\" ../shallow", "shallow", "true");
    reftable: has_git((2, 45)).then(|| made("git clone -q --ref-format=reftable . ../table", "table", "true")).flatten();
    sha256: made("rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm Open", "shop", "true");
    bare_in_dot_git: made("git clone -q --bare . ../top/.git; git -C ../top worktree add -q main main", "top/main", "true");
    bare_only_when_explicit: made(&format!("{BARE}; git config --global safe.bareRepository explicit"), "top/main", "true");
    bare_with_a_config_for_each_worktree: made(
        &format!("{BARE}; git config extensions.worktreeConfig true; git -C main config --worktree core.bare false"),
        "top/main", "true");
    relative_worktrees: made(&format!("git config --global worktree.useRelativePaths true; {BARE}"), "top/main", "true");
    monorepo_subfolder: made(
        "mkdir -p apps/till; git mv src web ownership.yaml apps/till; git commit -qm Move; mkdir apps/till/.fleet; echo .fleet >> .git/info/exclude",
        "shop/apps/till", "test -f ../../README.md");
    generated_hooks: Some(husky());
    failing_checkout_hook: {
        let rig = shop();
        script(&rig, ".git/hooks/post-checkout", "exit 141");
        Some(Shape { rig, test: "true" })
    };
    through_links: {
        let mut rig = shop();
        fs::create_dir(rig.root().join("kept")).unwrap();
        symlink("kept", rig.root().join("state")).unwrap();
        symlink("shop", rig.root().join("link")).unwrap();
        rig.set_project("link");
        Some(Shape { rig, test: "true" })
    };
    awkward_branch: made("git branch -m 'rél/1.0#x@y'; git tag 'rél/1.0#x@y' HEAD~; git tag fleet/db", "shop", "true");
    awkward_folder: made("mv ../shop \"../プロ it's \\$a\"", "プロ it's $a", "true");
    git_settings_that_change_output: made(
        "for it in color.ui=always color.status=auto diff.external=false diff.noprefix=true diff.mnemonicPrefix=true diff.suppressBlankEmpty=true diff.relative=true log.showSignature=true log.decorate=full status.showUntrackedFiles=no merge.ff=only blame.showEmail=true; do git config --global ${it%=*} ${it#*=}; done",
        "shop", "true");
    windows_line_ends: made("git config core.autocrlf true; git config core.safecrlf warn", "shop", "true");
    git_in_german: made("true", "shop", "true").map(|mut shape| {
        shape.rig.set_env("LANGUAGE", "de");
        shape
    });
    stale_worktrees: made("git worktree add -q ../api; git worktree add -q --detach ../old/shop; rm -r ../api ../old", "shop", "true");
}

/// With hooks as husky leaves them: in an ignored folder that `core.hooksPath` names.
fn husky() -> Shape {
    let rig = shop();
    commit(&rig, ".husky/pre-commit", "test ! -e forbidden\n");
    rig.write(".husky/_/.gitignore", "*\n");
    script(&rig, ".husky/_/pre-commit", "exec sh \"$(dirname \"$0\")/../pre-commit\"");
    rig.git(&["config", "core.hooksPath", ".husky/_"]);
    Shape { rig, test: "true" }
}

#[test]
fn generated_hooks_run_for_an_agents_commit() {
    let rig = husky().rig;
    rig.ok(&["start"]);
    let api = Worker::spawn(&rig, "api");
    assert_eq!(api.git(&["status", "--porcelain"]), "");
    api.write("forbidden", "");
    let mut commit = rig.program("git", &["commit", "--allow-empty", "-m", "Try"]);
    assert_ne!(Output::of(commit.current_dir(&api.folder)).code, 0);
}

#[test]
fn every_folder_of_a_bare_repo_means_one_fleet() {
    let mut rig = made(&format!("{BARE}; git worktree add -q side"), "top", "").unwrap().rig;
    rig.ok(&["start"]);
    let top = rig.project();
    for folder in ["top", "top/side", "top/main/src"] {
        rig.set_project(folder);
        assert_eq!(rig.status()["project"], json!(top.join("main")), "{folder}");
    }
    assert_eq!(rig.json(&["-C", top.to_str().unwrap(), "status"])["project"], json!(top.join("main")));
}

#[test]
fn a_branch_in_the_way_or_renamed_comes_with_its_remedy() {
    let rig = shop();
    rig.git(&["branch", "fleet"]);
    rig.ok(&["start"]);
    rig.skip_review();
    let refusal = rig.refused(&["agent", "spawn", "api", "The API", "--harness", "shell"]);
    assert!(refusal.contains("git branch -m fleet my-fleet"), "{refusal}");
    rig.git(&["branch", "-m", "fleet", "my-fleet"]);
    rig.ok(&["agent", "restart", "api"]);

    let api = Worker::of(&rig, "api");
    api.commit("src/api/new.rs", "");
    api.git(&["branch", "-m", "feature/paging"]);
    rig.git(&["branch", "-m", "main", "trunk"]);
    let refusal = rig.refused(&["agent", "wrap-up", "api"]);
    assert!(refusal.contains("no branch \"main\"") && refusal.contains("merge.into"), "{refusal}");
    rig.write(".fleet/fleet.yaml", "merge: {review: none, into: trunk}");
    assert_eq!(api.land()["outcome"], "merged");
}

#[test]
fn with_reftable_a_switch_shows_and_a_revert_under_way_holds_a_merge() {
    if !has_git((2, 45)) {
        return;
    }
    let rig = made("git clone -q --ref-format=reftable . ../table", "table", "").unwrap().rig;
    rig.ok(&["start"]);
    rig.skip_review();
    let api = Worker::spawn(&rig, "api");
    let client = rig.attach(&["attach"], 120, 35);
    client.wait_for("main");
    rig.git(&["switch", "-qc", "elsewhere"]);
    client.wait_for("elsewhere");
    rig.git(&["switch", "-q", "main"]);
    commit(&rig, "NEWS", "");
    rig.git(&["revert", "--no-commit", "HEAD"]);
    api.commit("src/api/new.rs", "");
    let blocked = reaches(&rig, &api.wrap_up(json!({})), "blocked");
    assert!(blocked.to_string().contains("a revert is under way"), "{blocked}");
}
