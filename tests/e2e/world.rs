//! Repos and installations that are not as a fresh one is.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::landing::{commit, shop_with};
use crate::landing_checkout::script;
use crate::rig::{Rig, installed};

#[test]
fn doctor_names_a_git_that_is_too_old() {
    let rig = Rig::new();
    let old = format!(
        "[ \"$4\" = --version ] && exec echo git version 2.30.2\nexec {} \"$@\"",
        installed("git").display()
    );
    fs::remove_file(rig.bin().join("git")).unwrap();
    script(&rig, rig.bin().join("git"), &old);
    let said = rig.run(&["doctor"]);
    assert!(said.code != 0 && said.stdout.contains("git 2.30 is too old"), "{said:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_is_given_the_link_through_which_fleet_was_started() {
    let rig = Rig::new();
    let link = rig.root().join("linked/fleet");
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(fs::read_link(rig.bin().join("fleet")).unwrap(), &link).unwrap();
    assert!(rig.program(&link, &["start", "--bare"]).status().unwrap().success());
    rig.spawn_scripted("api");
    let argv = rig.read(format!("/proc/{}/cmdline", rig.agent("api")["pid"]));
    assert!(argv.contains(link.to_str().unwrap()), "{argv}");
}

#[test]
fn slips_in_a_pattern_still_guard_its_files() {
    let rig = Rig::new();
    let map = "owners:\n  api-: [“src/api/**”]\n  db-: src/db/**, docs/db.md\n  web-: ['src\\web\\**']\n";
    rig.write(".fleet/ownership.yaml", map);
    rig.ok(&["start", "--bare"]);
    for (path, owner) in
        [("src/api/a", "api-"), ("src/db/a", "db-"), ("docs/db.md", "db-"), ("src/web/a", "web-")]
    {
        assert_eq!(rig.json(&["owner", path])["owner"], owner, "{path}");
    }
}

#[test]
fn why_takes_what_people_paste_and_passes_over_formatting() {
    let rig = shop_with(json!({}));
    commit(&rig, "a.py", "x = 'one'\n");
    let first = rig.git(&["rev-parse", "HEAD"]);
    commit(&rig, "a.py", "x = 'one'\nif x:\n  y = 2\n");
    let second = rig.git(&["rev-parse", "HEAD"]);
    commit(&rig, "a.py", "x = 'one'\nif x:\n    y = 2\n");
    commit(&rig, "a.py", "x = \"one\"\nif x:\n    y = 2\n");
    rig.write(".git-blame-ignore-revs", &format!("# Quotes\n{}\n", rig.git(&["rev-parse", "HEAD"])));
    for (asked, mut expected) in [
        ("a.py#L1", vec![&first]),
        ("a.py:3", vec![&second]),
        ("a.py:1-3", vec![&first, &second]),
        ("a.py#L2-L3", vec![&second]),
        ("HEAD~3", vec![&first]),
    ] {
        let story = rig.json(&["why", asked]);
        let mut found: Vec<_> =
            story["commits"].as_array().unwrap().iter().map(|it| it["commit"].as_str().unwrap()).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{asked}");
    }
}
