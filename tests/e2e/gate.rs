//! The ownership map at its three lines of defence, and grants.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::mail::{inbox, needs};
use crate::rig::{Output, Rig, isolated, until};

pub const MAP: &str = "\
# Who owns what
owners:
  api-: [\"src/api/**\"]
  db-: [\"src/db/**\"]
  web-: [\"web/\"]
exempt: [\"*.lock\"]
rules:
  - in: \"src/**\"
    forbid: 'thread::spawn'
    why: Periodic work goes through the one scheduler.
";

/// A project with that map committed, and no fleet.
pub fn shop() -> Rig {
    let rig = Rig::new();
    rig.write("ownership.yaml", MAP);
    rig.write(".gitignore", "*.cache\n");
    rig.write("src/api/paging.rs", "fn page() {}\nthread::spawn(old);\n");
    rig.write("src/db/pool.rs", "fn pool() {}\n");
    rig.write("web/index.html", "<p>\n");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Lay out the shop"]);
    rig
}

fn staffed() -> Rig {
    let rig = shop();
    rig.ok(&["start"]);
    ["overview", "api", "db"].iter().for_each(|name| drop(rig.spawn_shell(name)));
    rig
}

/// What an agent's CLI has when it runs a hook.
pub struct Cli<'a> {
    rig: &'a Rig,
    identity: String,
    folder: PathBuf,
}

impl<'a> Cli<'a> {
    pub fn of(rig: &'a Rig, name: &str) -> Self {
        rig.type_line(name, "echo \"id=$FLEET_AGENT=\"");
        let shown = rig.wait_pane(name, &format!("id={name}-:"));
        let identity = shown.rsplit("id=").next().unwrap().split('=').next().unwrap().to_owned();
        Self { rig, identity, folder: rig.agent(name)["folder"].as_str().unwrap().into() }
    }

    fn hook(&self, harness: &str, event: &str, tool: &str, input: Value) -> Output {
        let payload =
            json!({"hook_event_name": event, "cwd": self.folder, "tool_name": tool, "tool_input": input});
        let mut command = self.rig.command(&["hook", harness]);
        command.env("FLEET_AGENT", &self.identity).env("FLEET_PROJECT", self.rig.project());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Why a write is denied; nothing if it is not.
    pub fn write(&self, path: impl AsRef<std::path::Path>, content: &str) -> String {
        self.hook(
            "claude",
            "PreToolUse",
            "Write",
            json!({"file_path": self.folder.join(path), "content": content}),
        )
        .stdout
    }

    pub fn shell(&self, script: &str) {
        self.hook("claude", "PreToolUse", "Bash", json!({"command": script}));
        let ran = Output::of(self.rig.program("sh", &["-ec", script]).current_dir(&self.folder));
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        self.hook("claude", "PostToolUse", "Bash", json!({"command": script}));
    }
}

fn next_notice(rig: &Rig, name: &str) -> String {
    until("the notice", || inbox(rig, name).pop())["body"].as_str().unwrap().to_owned()
}

#[test]
fn a_foreign_edit_is_denied_in_each_clis_terms_with_whom_to_ask() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    let denial: Value = serde_json::from_str(&api.write("src/db/pool.rs", "")).unwrap();
    assert_eq!(
        denial["hookSpecificOutput"]["permissionDecisionReason"],
        "error: src/db/pool.rs belongs to db (ownership.yaml line 4: src/db/**)\n\
         hint: ask db with send_message; it can make the change or grant you access"
    );
    let patch = |body: &str| json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")});
    for (harness, event, tool, input) in [
        (
            "claude",
            "PreToolUse",
            "Edit",
            json!({"file_path": "src/db/pool.rs", "old_string": "a", "new_string": "b"}),
        ),
        (
            "claude",
            "PreToolUse",
            "NotebookEdit",
            json!({"notebook_path": "src/db/a.ipynb", "new_source": ""}),
        ),
        (
            "gemini",
            "BeforeTool",
            "replace",
            json!({"file_path": "src/db/pool.rs", "old_string": "a", "new_string": "b"}),
        ),
        (
            "codex",
            "PreToolUse",
            "apply_patch",
            patch("*** Add File: ok\n+x\n*** Delete File: src/db/pool.rs"),
        ),
        (
            "codex",
            "PreToolUse",
            "apply_patch",
            patch("*** Update File: src/db/pool.rs\n*** Move to: src/api/pool.rs"),
        ),
        (
            "codex",
            "PreToolUse",
            "apply_patch",
            patch("*** Update File: README.md\n*** Move to: src/db/README.md"),
        ),
    ] {
        let printed = api.hook(harness, event, tool, input).stdout;
        assert!(printed.contains("\"deny\"") && printed.contains("belongs to db"), "{tool}: {printed}");
    }
    assert_eq!(api.hook("claude", "PreToolUse", "Read", json!({"file_path": "src/db/pool.rs"})).stdout, "");
}

#[test]
fn no_spelling_of_a_path_gets_past_the_gate() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    for (link, target) in [("src/api/door", "../db"), ("src/api/dangling", "../db/new.rs"), ("loop", "loop")]
    {
        symlink(target, api.folder.join(link)).unwrap();
    }
    symlink(api.folder.join("src/db"), rig.root().join("tmp/way")).unwrap();
    for path in ["src/api/../db/pool.rs", "src/api/door/pool.rs", "src/api/dangling", "src/api/door/../db/x"]
    {
        assert!(api.write(path, "").contains("belongs to db"), "{path}");
    }
    assert!(api.write(rig.root().join("tmp/way/pool.rs"), "").contains("belongs to db"));
    assert_eq!(api.write("loop/x", ""), "");
}

#[test]
fn what_is_shared_is_allowed_and_what_is_protected_is_not() {
    let rig = staffed();
    let (api, overview) = (Cli::of(&rig, "api"), Cli::of(&rig, "overview"));
    for path in [
        "src/api/new.rs",
        "README.md",
        "src/db/Cargo.lock",
        "src/db/a.cache",
        "web/index.html",
        "/tmp/scratch",
    ] {
        assert_eq!(api.write(path, ""), "", "{path}");
    }
    rig.git(&["worktree", "add", "-q", "../by-hand"]);
    for (path, why) in [
        (api.folder.join("ownership.yaml"), "sets ownership"),
        (rig.project().join("src/api/paging.rs"), "not yours"),
        (rig.root().join("by-hand/README.md"), "not yours"),
        (Cli::of(&rig, "db").folder.join("README.md"), "not yours"),
        (rig.home().join("spec.md"), "the fleet's home"),
        (rig.state().join("gate.json"), "state folder"),
    ] {
        assert!(api.write(&path, "").contains(why), "{path:?}");
    }
    assert!(overview.write("src/db/pool.rs", "").contains("start_work"));
    for path in ["src/db/a.cache", "ownership.yaml", ".fleet/spec.md"] {
        assert_eq!(overview.write(path, ""), "", "{path}");
    }
    for path in [".fleet/fleet.yaml", ".fleet/state/x.jsonl"] {
        assert!(overview.write(path, "").contains("not for agents"), "{path}");
    }
}

#[test]
fn a_subagents_worktree_is_open_to_agents_but_one_that_the_operator_named_is_not() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    let write_in = |name: &str| {
        let tree = format!(".claude/worktrees/{name}");
        rig.git(&["worktree", "add", "-q", tree.as_str()]);
        api.write(rig.project().join(tree).join("src/api/new.rs"), "")
    };
    assert_eq!(write_in("agent-a0123456789abcdef"), "");
    assert!(write_in("agent-dashboard").contains("not yours"));
}

#[test]
fn a_forbidden_line_is_denied_with_its_reason_but_an_old_one_is_not() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    assert!(api.write("src/api/new.rs", "thread::spawn(new);").contains("the one scheduler"));
    assert_eq!(api.write("src/api/paging.rs", "  thread::spawn(old);\nfn more() {}\n"), "");
    let completes =
        json!({"file_path": "src/api/paging.rs", "old_string": "page", "new_string": "thread::spawn"});
    assert!(api.hook("claude", "PreToolUse", "Edit", completes).stdout.contains("fn thread::spawn() {}"));
    let rename =
        "*** Update File: src/api/paging.rs\n*** Move to: src/api/pages.rs\n-fn page() {}\n+fn pages() {}";
    assert_eq!(api.hook("codex", "PreToolUse", "apply_patch", json!({"command": rename})).stdout, "");
}

#[test]
fn the_gate_is_the_same_with_the_server_down_and_fails_closed() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    rig.ok(&["kill-server"]);
    assert!(api.write("src/db/pool.rs", "").contains("belongs to db"));
    assert_eq!(api.write("README.md", ""), "");
    rig.write("ownership.yaml", &MAP.replace("\"src/db/**\"", "README.md"));
    assert!(api.write("README.md", "").contains("belongs to db"));

    assert!(
        Cli { identity: "api-:old".into(), folder: api.folder.clone(), rig: &rig }
            .write("x", "")
            .contains("outdated")
    );
    fs::write(rig.state().join("gate.json"), "{").unwrap();
    assert!(api.write("src/api/own.rs", "").contains("cannot tell"));
    assert_eq!(api.hook("claude", "PreToolUse", "Bash", json!({"command": "ls"})).stdout, "");
}

#[test]
fn a_broken_map_keeps_the_last_good_one_across_a_restart_and_says_where() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    // A save empties the file first.
    rig.write("ownership.yaml", "");
    until("the gate to be stored open", || {
        let gate: Value = serde_json::from_str(&rig.read(rig.state().join("gate.json"))).ok()?;
        gate["territory"]["map"]["entries"].as_array()?.is_empty().then_some(())
    });
    assert_eq!(api.write("src/db/pool.rs", ""), "");
    rig.write("ownership.yaml", &MAP.replace("thread::spawn", "("));
    assert!(api.write("src/db/pool.rs", "").contains("belongs to db"));
    rig.ok(&["restart"]);
    rig.wait_need("ownership.yaml line 9");
    assert!(api.write("src/db/pool.rs", "").contains("belongs to db"));
    assert_eq!(rig.run(&["doctor"]).code, 1);
}

#[test]
fn a_change_through_the_shell_is_reported_once_to_the_agent_and_the_operator() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    api.shell("sed -i s/pool/lake/ src/db/pool.rs; git commit -qam Sneak; touch src/db/a.cache");
    assert!(next_notice(&rig, "api").contains("src/db/pool.rs belongs to db"));
    assert_eq!(needs(&rig)[0]["title"], "api changed src/db/pool.rs (belongs to db)");

    api.shell("echo 'thread::spawn(x)' > src/api/new.rs");
    let notice = next_notice(&rig, "api");
    assert!(notice.contains("the one scheduler") && !notice.contains("pool.rs"), "{notice}");
    api.shell("git reset -q --hard HEAD~; rm src/api/new.rs");
    until("the breaches to be gone", || needs(&rig).is_empty().then_some(()));
}

#[test]
fn what_came_from_upstream_is_nobodys_doing() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    api.shell("echo more >> src/api/paging.rs; git commit -qam Mine");
    rig.write("src/db/pool.rs", "thread::spawn(theirs);\n");
    rig.git(&["commit", "-qam", "Theirs"]);
    assert_eq!(rig.json(&["impact", "--rev", "main..fleet/api"])["files"], 1);
    api.shell("git rebase -q main; touch src/db/marker");
    let notice = next_notice(&rig, "api");
    assert!(notice.contains("marker") && !notice.contains("pool.rs"), "{notice}");
}

#[test]
fn warn_reports_and_allows_and_off_does_neither() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    rig.write(".fleet/fleet.yaml", "gate: off\n");
    assert_eq!((api.write("src/db/pool.rs", ""), needs(&rig).len()), (String::new(), 0));
    rig.write(".fleet/fleet.yaml", "gate: warn\n");
    assert_eq!((api.write("src/db/pool.rs", ""), needs(&rig).len()), (String::new(), 1));
    assert!(next_notice(&rig, "api").contains("It is allowed"));
    assert_eq!(rig.json(&["--as", "api", "impact", "src/db/pool.rs"])["violation_count"], 1);
}

#[test]
fn an_owner_lends_its_own_paths_until_it_revokes_them() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    assert!(rig.refused(&["--as", "api", "grant", "api", "src/db/**"]).contains("ask db"));
    rig.ok(&["--as", "db", "grant", "api", "src/db/pool.rs"]);
    assert_eq!(api.write("src/db/pool.rs", ""), "");
    rig.kill_server_process();
    assert_eq!(api.write("src/db/pool.rs", ""), "");
    assert!(api.write("src/db/other.rs", "").contains("belongs to db"));
    assert!(next_notice(&rig, "api").contains("You may edit src/db/pool.rs"));

    assert!(rig.refused(&["--as", "api", "revoke", "api"]).contains("no grant"));
    rig.ok(&["--as", "db", "revoke", "api"]);
    assert!(api.write("src/db/pool.rs", "").contains("belongs to db"));
}

#[test]
fn the_operator_grants_a_denied_path_with_one_key() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    api.write("src/db/[id].rs", "");
    let client = rig.attach(&[], 120, 40);
    client.keys("C-b a");
    client.wait_for("api was denied src/db/[id].rs");
    client.keys("y");
    until("the grant", || needs(&rig).is_empty().then_some(()));
    assert_eq!(api.write("src/db/[id].rs", ""), "");
}

#[test]
fn impact_needs_no_server_and_nothing_hides_a_change_from_it() {
    let rig = shop();
    rig.git(&["switch", "-qc", "fleet/api"]);
    rig.git(&["mv", "src/db/pool.rs", "src/api/pool.rs"]);
    rig.write(".gitattributes", "*.rs -diff\n");
    rig.write("src/api/paging.rs", "thread::spawn(old);\nthread::spawn(new);\n");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Sneak"]);

    let output = rig.run(&["impact", "--rev", "main..HEAD", "--json"]);
    let impact: Value = serde_json::from_str(&output.stdout).unwrap();
    let found = impact["violations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|breach| json!([breach["kind"], breach["path"], breach["line"]]));
    assert_eq!(
        found.collect::<Value>(),
        json!([["foreign", "src/db/pool.rs", null], ["rule", "src/api/paging.rs", 2]])
    );
    assert_eq!((output.code, &impact["owners"]), (1, &json!(["api-", "db-"])));
    assert_eq!(rig.run(&["--as", "db", "impact", "src/db/pool.rs"]).code, 0);
    assert!(rig.refused(&["impact", "--rev=--output=x"]).contains("names no commit"));
    assert!(!rig.home().exists() && !rig.root().join("state").exists());
}

#[test]
fn owns_is_written_into_the_map_as_the_agent_starts_and_comments_stay() {
    let rig = staffed();
    rig.call_as(
        "overview",
        "spawn_agent",
        json!({"prefix": "docs", "responsibility": "x", "owns": ["*.md"]}),
    );
    assert_eq!(rig.read("ownership.yaml"), MAP);
    rig.ok(&["agent", "approve", "docs"]);
    assert_eq!(rig.read("ownership.yaml"), MAP.replace("exempt", "  docs-: [\"*.md\"]\nexempt"));
    let owner = rig.call("owner_of", json!({"path": "README.md"}));
    assert_eq!([&owner["owner"], &owner["pattern"]], ["docs-", "*.md"]);
    assert!(
        rig.refused(&["agent", "spawn", "bad", "x", "--harness", "shell", "--owns", "!x"])
            .contains("not supported")
    );
}

#[test]
fn a_given_pattern_takes_over_the_first_maps_guesses_but_not_an_agents_or_a_persons_lines() {
    let rig = Rig::new();
    for folder in ["api", "db", "web"] {
        (0..5).for_each(|n| rig.write(format!("src/{folder}/m{n}.py"), "X = 1\n"));
    }
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Lay out the shop"]);
    rig.ok(&["init"]);
    rig.ok(&["start", "--bare"]);
    let guessed = rig.read(".fleet/ownership.yaml");
    assert!(guessed.contains(r#"api-: ["src/api/**"]"#), "{guessed}");
    rig.write(".fleet/ownership.yaml", &guessed.replace("web-:", "pages-:"));
    rig.spawn_shell("db");

    rig.ok(&["agent", "spawn", "core", "The rest", "--harness", "shell", "--owns", "src/**"]);
    for (path, words) in [
        ("src/api/m0.py", "belongs to core"),
        ("src/db/m0.py", "belongs to db"),
        ("src/web/m0.py", "pages was never spawned"),
    ] {
        let answer = rig.ok(&["owner", path]);
        assert!(answer.contains(words), "{answer}");
    }
}

#[test]
fn the_map_answers_whose_a_path_is_who_touched_it_and_what_it_misses() {
    let rig = staffed();
    let api = Cli::of(&rig, "api");
    let asked = Output::of(rig.command(&["owner", "../db"]).current_dir(api.folder.join("src/api")));
    assert!(asked.stdout.starts_with("src/db belongs to db"), "{asked:?}");
    assert!(rig.ok(&["owner", "web/index.html"]).contains("web was never spawned"));
    assert!(rig.refused(&["owner", "../elsewhere"]).contains("none of the fleet's repos"));

    api.write("src/api/paging.rs", "");
    api.shell("echo more >> src/api/paging.rs; git commit -qam Page");
    let touches = rig.json(&["touched", "src/api"])["touches"].as_array().unwrap().clone();
    for (who, text) in [("api-", "src/api/paging.rs"), ("api-", "Page"), ("Operator", "Lay out the shop")] {
        assert!(touches.iter().any(|touch| touch["who"] == who && touch["text"] == text), "{touches:?}");
    }

    rig.write("ownership.yaml", &MAP.replace("[\"web/\"]", "[gone/, \"src/db/**\"]"));
    let coverage = rig.ok(&["coverage"]);
    for line in [
        "unowned: web/index.html",
        "matches nothing: ownership.yaml line 5: gone/",
        "tie: db (ownership.yaml line 4",
    ] {
        assert!(coverage.contains(line), "{coverage}");
    }
    assert!(rig.ok(&["doctor"]).contains("tie for"));
    assert_eq!(rig.run(&["coverage", "--strict"]).code, 1);
}

#[test]
fn another_repo_joins_the_map_once_its_path_is_trusted() {
    let rig = staffed();
    rig.git(&["clone", "-q", ".", "../engine"]);
    rig.write(".fleet/fleet.yaml", "repos: {shop: {path: .}, engine: {path: ../engine}}\n");
    assert_eq!(rig.call("owner_of", json!({"path": "engine:src/db/pool.rs"}))["owner"], Value::Null);
    rig.ok(&["trust"]);
    assert_eq!(
        rig.call("owner_of", json!({"path": "engine:src/db/pool.rs"}))["place"],
        "engine:ownership.yaml line 4"
    );
    assert_eq!(rig.call("owner_of", json!({"path": "shop:src/db/pool.rs"}))["path"], "src/db/pool.rs");
    assert!(Cli::of(&rig, "api").write(rig.root().join("engine/README.md"), "").contains("not yours"));
}

#[test]
fn impact_names_components_and_neighbours_for_paths_and_for_a_change_to_the_diagram() {
    let rig = staffed();
    let diagram = |more: &str| {
        format!(
            "C4Container\nContainer(api, \"API\")\nContainer(db, \"DB\")\nRel(api, db, \"reads\")\n{more}"
        )
    };
    rig.write(".fleet/architecture.md", &format!("# Architecture\n```mermaid\n{}```\n", diagram("")));
    let of_paths = rig.call_as("api", "architecture_impact", json!({"paths": ["src/api/paging.rs"]}));
    assert_eq!([&of_paths["components"], &of_paths["neighbours"]], [&json!(["api"]), &json!(["db"])]);

    let after = diagram("Container(web, \"Web\")\nRel(web, api, \"calls\")\n");
    let of_change = rig.call("architecture_impact", json!({"after": after}));
    assert_eq!(
        [&of_change["added"], &of_change["owners"], &of_change["neighbours"]],
        [&json!(["web"]), &json!(["api-", "web-"]), &json!(["db"])]
    );
    rig.write("old.mmd", &after);
    assert_eq!(rig.json(&["impact", "--before", "old.mmd"])["removed"], json!(["web"]));
    assert!(rig.refused(&["impact", "--before", "missing.mmd"]).contains("holds no C4 diagram"));
}

#[test]
#[ignore = "needs unshare, a loop device and exfat-fuse"]
fn on_a_disk_that_ignores_case_a_foreign_file_is_denied_in_any_spelling() {
    isolated(|| {
        let rig = staffed();
        let api = Cli::of(&rig, "api");
        let script = "truncate -s 8M \"$TMPDIR/disk\"; mkfs.exfat \"$TMPDIR/disk\"; rm -r src/*; \
                      mount -t exfat-fuse -o loop \"$TMPDIR/disk\" src; mkdir src/api src/db; touch src/db/pool.rs";
        let mounted = Output::of(rig.program("sh", &["-ec", script]).current_dir(&api.folder));
        assert_eq!(mounted.code, 0, "{}", mounted.stderr);
        assert!(api.write("src/DB/Pool.rs", "").contains("src/db/pool.rs belongs to db"));
        assert!(api.write("src/Db/New.rs", "").contains("src/db/New.rs belongs to db"));
        assert_eq!(api.write("src/API/new.rs", ""), "");
    });
}
