//! The test runs on the merged tree, made ready as an agent's is, and on nothing else.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::landing::{Worker, assert_outcome, commit, reaches, shop_with, trust_all, untrusted};
use crate::repos::sibling;
use crate::rig::Output;

#[test]
fn it_gets_copies_links_a_setup_with_a_slot_of_its_own_and_a_teardown() {
    let worktree = json!({
        "copy": [".env"], "link": ["data"],
        "setup": "mkdir ~/db$FLEET_SLOT && cp src/api/paging.rs made.cache", "teardown": "rmdir ~/db$FLEET_SLOT",
    });
    let test = "cmp .env $FLEET_CHECKOUT/.env && test -f data/rows && cmp made.cache src/api/paging.rs";
    let rig = shop_with(json!({"worktree": worktree, "merge": {"test": test}}));
    rig.write("data/rows", "1");
    rig.write(".env", "PORT=0");
    let api = Worker::spawn(&rig, "api");
    for round in 1..3 {
        rig.write(".env", &format!("PORT={round}"));
        api.commit("src/api/paging.rs", &format!("round {round}"));
        assert_outcome(&api.land(), "merged", "");
    }
    assert!(rig.user_home().join("db1").exists() && !rig.user_home().join("db2").exists());
}

#[test]
fn it_waits_until_the_setup_is_approved_too() {
    let rig = shop_with(json!({"merge": {"test": "true"}}));
    let api = Worker::spawn(&rig, "api");
    rig.write(".fleet/fleet.yaml", "merge: {test: \"true\"}\nworktree: {setup: touch ~/ran}\n");
    api.commit("src/api/new", "x");
    assert_outcome(&api.land(), "queued", "worktree.setup to be approved");
    assert!(!rig.user_home().join("ran").exists());
}

#[test]
fn only_caches_stay_from_an_earlier_test() {
    let test = "mkdir -p target own dist; echo >> target/runs; echo >> own/runs; cp src/api/paging.rs dist/; test -f dist/paging.rs";
    let rig = shop_with(json!({"merge": {"test": test, "cache": ["own"]}}));
    commit(&rig, ".gitignore", "target\nown\ndist\n");
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new", "x");
    assert_outcome(&api.land(), "merged", "");
    api.git(&["rm", "-q", "src/api/paging.rs"]);
    assert_outcome(
        &api.wrap_up(json!({"message": "Break it", "wait": true})),
        "refused",
        "on the merged result",
    );
    for cache in ["target", "own"] {
        assert_eq!(rig.read(rig.state().join("merge/shop").join(cache).join("runs")).len(), 3);
    }
}

#[test]
fn a_linked_node_modules_leads_to_the_trees_own_packages() {
    let rig = shop_with(
        json!({"worktree": {"link": ["node_modules"]}, "merge": {"test": "cat node_modules/dep/x && grep fn node_modules/@shop/api/paging.rs"}}),
    );
    rig.write("node_modules/dep/x", "installed");
    rig.write("node_modules/@shop/.keep", "");
    symlink("../../src/api", rig.project().join("node_modules/@shop/api")).unwrap();
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/paging.rs", "broken");
    assert_eq!(rig.read(api.folder.join("node_modules/@shop/api/paging.rs")), "broken");
    assert_outcome(&api.land(), "refused", "on the merged result");
}

#[test]
#[ignore = "needs python3"]
fn python_imports_nothing_from_the_operators_checkout() {
    // The two forms that `pip install -e` takes.
    let by_path = "CHECKOUT/src/api\n";
    let by_finder = "import __editable___shop_finder\n";
    let finder = "import sys, importlib.machinery as m\nclass F:\n  @classmethod\n  def find_spec(c, name, path=None, target=None):\n    \
                  if name.startswith('shop'): return m.PathFinder.find_spec(name, ['CHECKOUT/src/api' + '/shop' * ('.' in name)])\nsys.meta_path.append(F)\n";
    for form in [by_path, by_finder] {
        let rig =
            shop_with(json!({"merge": {"test": "$FLEET_CHECKOUT/.venv/bin/python -c 'import shop.till'"}}));
        commit(&rig, "src/api/shop/__init__.py", "");
        commit(&rig, "src/api/shop/till.py", "");
        let python = crate::rig::installed("python3");
        let made = Output::of(
            std::process::Command::new(python)
                .args(["-m", "venv", "--without-pip"])
                .arg(rig.project().join(".venv")),
        );
        assert_eq!(made.code, 0, "{}", made.stderr);
        let packages = std::fs::read_dir(rig.project().join(".venv/lib"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("site-packages");
        for (name, text) in [("shop.pth", form), ("__editable___shop_finder.py", finder)] {
            rig.write(packages.join(name), &text.replace("CHECKOUT", rig.project().to_str().unwrap()));
        }
        let api = Worker::spawn(&rig, "api");
        rig.type_line("api", "$FLEET_CHECKOUT/.venv/bin/python -Bc 'import shop; print(shop.__file__)'");
        rig.wait_pane("api", &format!("{}/src/api/shop/__init__.py", api.folder.display()));

        api.commit("src/api/shop/till.py", "def broken(:");
        assert_outcome(&api.land(), "refused", "SyntaxError");
        api.git(&["rm", "-q", "src/api/shop/till.py"]);
        assert_outcome(
            &api.wrap_up(json!({"message": "Remove it", "wait": true})),
            "refused",
            "ModuleNotFoundError",
        );
        api.commit("src/api/shop/till.py", "open = True");
        assert_outcome(&api.land(), "merged", "");
    }
}

#[test]
fn every_repos_test_runs_unless_it_is_independent() {
    let rig = untrusted(json!({}));
    sibling(&rig, "engine");
    let set = |independent: bool| {
        let engine = json!({"path": "../engine", "merge": {"test": "grep page ../shop/src/api/paging.rs", "independent": independent}});
        rig.write(
            ".fleet/fleet.yaml",
            &json!({"merge": {"review": "none"}, "repos": {"engine": engine}}).to_string(),
        );
        trust_all(&rig);
    };
    set(false);
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/paging.rs", "fn other() {}");
    assert_outcome(&api.land(), "refused", "the test in engine failed");
    set(true);
    assert_outcome(&api.land(), "merged", "No test ran");
}

#[test]
fn a_failing_target_holds_innocent_work_until_a_hand_in_mends_it() {
    let rig = shop_with(json!({"merge": {"test": "! grep broken src/db/pool.rs"}}));
    commit(&rig, "src/db/pool.rs", "broken");
    let (api, db) = (Worker::spawn(&rig, "api"), Worker::spawn(&rig, "db"));
    api.commit("src/api/new", "x");
    let waiting = api.land();
    assert_outcome(&waiting, "queued", "on the target itself");
    rig.kill_server_process();
    assert_eq!(rig.wait_need("on the target itself")["kind"], "blocked");

    db.commit("src/db/pool.rs", "mended");
    assert_outcome(&db.land(), "merged", "");
    reaches(&rig, &waiting, "merged");
}

#[test]
fn a_target_that_failed_for_a_cause_outside_it_is_tried_again_on_request() {
    let rig = shop_with(json!({"merge": {"test": "test -e ~/database"}}));
    let api = Worker::spawn(&rig, "api");
    api.commit("src/api/new", "x");
    let waiting = api.land();
    assert_eq!(waiting["stage"], "blocked");
    rig.write(rig.user_home().join("database"), "");
    rig.ok(&["merge", "retry", "api"]);
    reaches(&rig, &waiting, "merged");
}

#[test]
fn agents_and_the_test_see_the_whole_tree_unless_told_otherwise() {
    let rig = shop_with(json!({"merge": {"test": "test -f web/index.html"}}));
    rig.git(&["sparse-checkout", "set", "src"]);
    let api = Worker::spawn(&rig, "api");
    assert!(api.folder.join("web/index.html").exists());
    api.commit("src/api/new", "x");
    assert_outcome(&api.land(), "merged", "");
    assert!(!rig.project().join("web").exists());

    rig.write(".fleet/fleet.yaml", "worktree: {sparse: [src/db]}\nmerge: {test: '! test -e web'}\n");
    trust_all(&rig);
    let db = Worker::spawn(&rig, "db");
    assert!(db.folder.join("src/db").exists() && !db.folder.join("web").exists());
    db.commit("src/db/new", "x");
    assert_outcome(&db.land(), "merged", "");
}
