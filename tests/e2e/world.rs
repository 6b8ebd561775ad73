//! Repos and installations that are not as a fresh one is.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::landing::{commit, shop_with};
use crate::landing_checkout::script;
use crate::rig::{Output, Rig, Signal, installed, process, until};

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

#[test]
fn a_cli_that_is_installed_later_starts_and_doctor_names_the_path() {
    let mut rig = Rig::started();
    script(&rig, "../newer/claude", "echo I am new; exec cat");
    let path = rig.env()[std::ffi::OsStr::new("PATH")].display().to_string();
    rig.set_env("PATH", format!("{}/newer:{path}", rig.root().display()));
    rig.ok(&["agent", "spawn", "api", "The API", "--harness", "claude"]);
    rig.wait_pane("api", "I am new");
    assert!(rig.run(&["doctor"]).stdout.contains("the running fleet's PATH lacks"));
}

#[test]
fn what_a_removed_agent_left_running_is_named_and_not_ended() {
    let rig = Rig::started();
    rig.spawn_shell("api");
    rig.type_line("api", "nohup sh -c 'echo $$ > ~/pid; exec sleep 600' >/dev/null 2>&1 &");
    let pid: u32 = until("its id", || rig.read(rig.user_home().join("pid")).trim().parse().ok());
    rig.ok(&["agent", "restart", "api"]);
    let removed = rig.json(&["agent", "remove", "api"]);
    let was_alive = process::is_alive(pid);
    process::kill(pid, Signal::KILL);
    assert!(was_alive && removed["running"] == json!([pid]), "{removed}");
    rig.wait_need(&format!("still runs: pid {pid}"));
}

#[test]
fn the_hook_gates_a_session_that_joins_by_name() {
    let rig = shop_with(json!({}));
    rig.spawn_shell("db");
    rig.spawn_shell("api");
    for name in ["api", "docs"] {
        let write = |path: &str| {
            let input = json!({"file_path": rig.project().join(path), "content": ""});
            let payload = json!({"hook_event_name": "PreToolUse", "cwd": rig.project(), "tool_name": "Write", "tool_input": input});
            rig.run_with_input(&["--as", name, "hook", "claude"], payload.to_string()).stdout
        };
        assert!(write("src/db/pool.rs").contains("deny"), "{name}");
        assert_eq!(
            [write("README.md"), write("src/api/a.rs")].map(|said| said.is_empty()),
            [true, name == "api"]
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs unshare"]
fn with_no_watches_left_files_are_still_noticed_and_the_operator_is_told() {
    for limit in ["instances", "watches"] {
        let rig = Rig::new();
        // The limit is that of a user namespace of its own.
        let start = format!("echo 0 > /proc/sys/user/max_inotify_{limit} && fleet start");
        let ran =
            Output::of(&mut rig.program(installed("unshare"), &["--map-root-user", "sh", "-c", &start]));
        assert_eq!(ran.code, 0, "{ran:?}");
        rig.wait_need("cannot watch all of fleet's folders");
        rig.ok(&["search", "shop"]);
        rig.write("notes/later.md", "# Quinces\n");
        until("the new document", || rig.ok(&["search", "quinces"]).contains("later.md").then_some(()));
        rig.write(".fleet/proposed-agents.yaml", "- {name: db, responsibility: Tables}");
        rig.wait_need("proposes db");
    }
}

#[test]
fn keys_after_the_prefix_work_in_a_russian_layout() {
    let rig = Rig::started();
    rig.run_script("cat", "cat");
    let client = rig.attach(&["attach"], 80, 24);
    client.send("в\r");
    rig.wait_pane("cat", "в");
    // Ctrl and the key of `b` as the kitty protocol sends it, and then the key of `d`.
    client.send("\x1b[1080;5uв");
    assert_eq!(client.wait_exit(), 0);
}

#[test]
fn yaml_that_was_pasted_from_a_page_is_read_or_its_fault_is_named() {
    let rig = Rig::started();
    rig.write(".fleet/ownership.yaml", "```yaml\nowners:\n  api-: [src/api/**]\n```\n");
    assert_eq!(rig.json(&["owner", "src/api/a"])["owner"], "api-");
    for map in ["owners:\n\u{a0} api-: [src/api/**]\n", "owners:\n  api-:\u{a0}[src/api/**]\n"] {
        rig.write(".fleet/ownership.yaml", map);
        let said = rig.run(&["doctor"]).stdout;
        assert!(said.contains("ownership.yaml line 2: it has a no-break"), "{said}");
    }
    rig.write(".fleet/fleet.yaml", "merge:\n  test: cargo\u{a0}test\n");
    let said = rig.run(&["doctor"]).stdout;
    assert!(said.contains("has a no-break space after its first word"), "{said}");
}

#[test]
fn one_bad_proposal_loses_no_other_and_doctor_agrees_with_the_server() {
    for (bad, cause) in [
        ("{name: overview, responsibility: All}", "is the architect"),
        ("{name: web, responsibility: Pages, pahts: [web]}", "pahts"),
        ("{name: web, responsibility: Pages, harness: cursed}", "cursed"),
    ] {
        let rig = Rig::new();
        rig.write(
            ".fleet/proposed-agents.yaml",
            &format!("agents:\n- {bad}\n- {{name: db, responsibility: Tables}}\n"),
        );
        let said = rig.run(&["doctor"]);
        assert!(said.code != 0 && said.stdout.contains(cause), "{said:?}");
        rig.ok(&["start", "--bare"]);
        rig.wait_need("proposes db");
        rig.wait_need(cause);
    }
}

#[test]
fn a_cli_that_is_installed_later_is_offered_at_a_limit_and_takes_the_agent() {
    let mut rig = Rig::started();
    rig.spawn_scripted("api");
    script(&rig, "../newer/claude", "echo I am new; exec cat");
    let path = rig.env()[std::ffi::OsStr::new("PATH")].display().to_string();
    rig.set_env("PATH", format!("{}/newer:{path}", rig.root().display()));
    rig.type_line("api", "@fail usage limit; try again in 3 hours");
    until("the offer", || rig.ok(&["needs"]).contains("$ fleet agent move api --to claude").then_some(()));
    assert_eq!(rig.ok(&["agent", "move", "api", "--to", "claude"]), "api goes on in claude.\n");
    rig.wait_pane("api", "I am new");
}
