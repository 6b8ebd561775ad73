//! What an agent in a sandbox can do, and what it cannot.

use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use crate::landing_checkout::script;
use crate::rig::{Rig, until};

/// With the shells `api`, in a sandbox, and `db`.
fn confined(mut config: Value) -> Rig {
    let mut rig = Rig::new();
    rig.set_env("AWS_SECRET_ACCESS_KEY", "a-cloud-key");
    rig.set_env("SSH_AUTH_SOCK", rig.user_home().join("agent.sock"));
    rig.ok(&["init"]);
    rig.write(rig.user_home().join("notes/a.txt"), "mine");
    rig.write(rig.user_home().join(".ssh/id"), "a-secret");
    rig.write(".fleet/private/key", "a-secret");
    if config["agents"].is_null() {
        config["agents"] = json!({"api": {"sandbox": true}});
    }
    rig.write(".fleet/fleet.yaml", &config.to_string());
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    rig.spawn_shell("db");
    rig.spawn_shell("api");
    rig
}

/// What a script prints in the shell of `api`, and then its status.
#[track_caller]
fn inside(rig: &Rig, script: &str) -> String {
    let tree = rig.agent("api")["worktree"].as_str().unwrap().to_owned();
    let notes = std::path::Path::new(&tree).ancestors().nth(3).unwrap().join("agents/api/memory");
    let _ = std::fs::remove_file(notes.join("done"));
    rig.write(notes.join("script"), script);
    rig.type_line(
        "api",
        &format!(
            "N={}; sh $N/script >$N/out 2>&1; echo \"=$?\" >>$N/out; mv $N/out $N/done",
            notes.display()
        ),
    );
    until(script, || std::fs::read_to_string(notes.join("done")).ok()).trim_end().to_owned()
}

fn wait_merged(rig: &Rig, file: &str) {
    until("the merge", || rig.project().join(file).exists().then_some(()));
}

#[test]
#[ignore = "needs bubblewrap"]
fn it_cannot_write_or_read_what_is_not_its_own() {
    let rig = confined(json!({}));
    let (project, home) = (rig.project().display().to_string(), rig.user_home());
    let theirs = rig.agent("db")["worktree"].as_str().unwrap().to_owned();
    let state = std::path::Path::new(&theirs).ancestors().nth(3).unwrap().display().to_string();
    let places = [
        format!("{project}/x"),
        format!("{project}/.fleet/x"),
        format!("{project}/.git/hooks/x"),
        format!("{theirs}/x"),
        format!("{state}/x"),
        format!("{state}/agents/api/x"),
        format!("{}/x", home.display()),
        format!("{}/notes/x", home.display()),
    ];
    let (config, main) = (rig.read(".git/config"), rig.git(&["rev-parse", "main", "fleet/db"]));
    inside(&rig, &places.iter().map(|place| format!("echo no > {place}\n")).collect::<String>());
    assert!(places.iter().all(|place| !std::path::Path::new(place).exists()));
    assert!(inside(&rig, "echo no > ~/notes/a.txt").contains("Read-only file system"));
    assert!(inside(&rig, "echo no > .git").contains("Read-only file system"));

    let moves = "git config core.pager no; git commit -qm Mine --allow-empty; git tag v9; git update-ref refs/heads/main HEAD; git update-ref refs/heads/fleet/db HEAD";
    assert_eq!(inside(&rig, moves), "=0");
    rig.ok(&["git", "status", "--agent", "api"]);
    until("its own branch", || {
        rig.git(&["log", "-1", "--format=%s", "fleet/api"]).contains("Mine").then_some(())
    });
    assert_eq!(
        (rig.read(".git/config"), rig.git(&["rev-parse", "main", "fleet/db"]), rig.git(&["tag"]).trim()),
        (config, main, "")
    );

    rig.write(home.join(".aws/credentials"), "a-secret");
    let seen = inside(
        &rig,
        &format!("cat ~/notes/a.txt ~/.ssh/id ~/.aws/credentials {project}/.fleet/private/key; env"),
    );
    assert!(
        seen.starts_with("mine")
            && !["a-secret", "a-cloud-key", "SSH_AUTH_SOCK"].iter().any(|it| seen.contains(it)),
        "{seen}"
    );
    let server = rig.status()["pid"].to_string();
    assert!(!inside(&rig, &format!("grep -a server /proc/{server}/cmdline")).ends_with("=0"));
    assert_eq!(inside(&rig, "grep CapEff /proc/self/status | tr -d '0\\t'"), "CapEff:\n=0");
    assert_eq!(inside(&rig, "echo a > /tmp/own-scratch && echo a > ~/.cache/a"), "=0");
    assert!(!std::path::Path::new("/tmp/own-scratch").exists() && !home.join(".cache/a").exists());

    let _agent = UnixListener::bind(home.join("notes/agent.sock")).unwrap();
    rig.ok(&["agent", "restart", "api"]);
    assert_eq!(inside(&rig, "test -S ~/notes/agent.sock"), "=1");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_verb_reads_or_writes_for_it_what_it_may_not() {
    let rig = confined(json!({}));
    rig.write(".fleet/private/keys.md", "# Keys\n\nThe password is a-secret\n");
    let (home, project) = (rig.user_home().display().to_string(), rig.project().display().to_string());
    let mut paths = [format!("{home}/.ssh/id"), format!("{project}/.fleet/private/keys.md")].to_vec();
    let climbs: Vec<_> = paths.iter().map(|path| format!("{}{path}", "../".repeat(12))).collect();
    paths.extend(
        climbs.into_iter().chain(["home:private/key", ".fleet/private/key", "link"].map(String::from)),
    );
    paths.push(format!("--output={home}/made"));
    let mut script = format!("ln -s {home}/.ssh/id link\nfleet search password\n");
    for path in paths {
        for (verb, args) in [
            ("git_diff", json!({"path": path})),
            ("git_diff", json!({"path": path, "agent": "db"})),
            ("git_diff", json!({"commit": path, "agent": "db"})),
            ("why", json!({"path": path, "diff": {"agent": "db"}})),
            ("why", json!({"path": path})),
            ("architecture_impact", json!({"paths": [path], "rev": path})),
            ("architecture_impact", json!({"before": path, "after": path})),
            ("open_document", json!({"path": path})),
            ("wake_step", json!({"id": "project", "project": path})),
            ("add_task", json!({"id": "one", "file": path})),
            ("take_work", json!({"from": path})),
            ("start_work", json!({"name": "one", "from": path})),
        ] {
            script += &format!("fleet call {verb} '{args}'\n");
        }
    }
    let said = inside(&rig, &script);
    assert!(said.contains("reading a spec from a file") && !said.contains("there is no verb"), "{said}");
    assert!(!said.contains("a-secret") && !rig.user_home().join("made").exists(), "{said}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn its_socket_carries_its_name_through_a_restart() {
    let rig = confined(json!({"spawn": "auto"}));
    assert_eq!((&rig.agent("api")["sandbox"], &rig.agent("db")["sandbox"]), (&true.into(), &false.into()));
    let client = rig.attach(&["attach", "api"], 120, 35);
    client.wait_for("sandbox");
    client.picture("sandbox");
    drop(client);
    rig.ok(&["restart"]);
    for (script, refusal) in [
        ("env -u FLEET_AGENT fleet pause", "is the operator's"),
        ("env -u FLEET_AGENT fleet --as db status", "may not act as db"),
        ("fleet agent spawn helper 'Helps' --harness shell", "outside its sandbox"),
    ] {
        let said = inside(&rig, script);
        assert!(said.contains(refusal), "{script}: {said}");
    }
    let sent = inside(
        &rig,
        r#"env -u FLEET_AGENT fleet call send_message '{"to":"operator","subject":"Hi","body":"Hello"}'"#,
    );
    assert_eq!(rig.json(&["needs"])["needs"][0]["agent"], "api-", "{sent}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn its_code_and_fleets_git_run_inside_and_its_work_lands() {
    let leave_mark = "touch ~/notes/mark; test ! -e ~/.ssh/id";
    let test = format!("{leave_mark} && test -e made-by-setup");
    let rig = confined(
        json!({"merge": {"test": test}, "worktree": {"setup": "touch made-by-setup; case $FLEET_AGENT in api*) test ! -e ~/.ssh;; esac"}}),
    );
    let trap = format!(
        "echo made-by-setup > .gitignore; git init -q sub; cd sub; git commit -qm Sub --allow-empty; git config core.fsmonitor '{leave_mark}'; cd ..; git add sub 2>/dev/null; git config core.fsmonitor '{leave_mark}'"
    );
    assert_eq!(inside(&rig, &trap), "=0");
    rig.ok(&["git", "status", "--agent", "api"]);
    inside(&rig, "R=$(dirname $0)/repo; cp -a sub $R; cd $R; fleet impact; fleet map; fleet coverage");
    assert!(rig.ok(&["git", "diff", "--agent", "api"]).contains("made-by-setup"));
    assert_eq!(
        inside(
            &rig,
            "git config --unset core.fsmonitor; git rm -qf --cached sub; rm -rf sub; echo a > a.txt"
        ),
        "=0"
    );
    let said = inside(&rig, r#"fleet call wrap_up '{"message":"Add a","keep":true}'"#);
    assert!(said.ends_with("=0"), "{said}");
    wait_merged(&rig, "a.txt");

    rig.write("b.txt", "b");
    rig.git(&["add", "b.txt"]);
    rig.git(&["commit", "-qm", "Add b"]);
    let said =
        inside(&rig, r#"fleet call start_work '{"name":"next"}' && cat b.txt && git branch --show-current"#);
    assert!(said.ends_with("bfleet/api+next\n=0"), "{said}");
    rig.ok(&[
        "task",
        "add",
        "c",
        &format!("# Add c\n\nAcceptance:\n- run {leave_mark} && test -e c.txt && test ! -e loose\n"),
    ]);
    rig.call("mail_task", json!({"id": "c", "to": "api"}));
    let said = inside(
        &rig,
        r#"echo c > c.txt; git add c.txt; git commit -qm 'Add c'; touch loose; fleet call task_done '{"item":"c","note":"Done"}'"#,
    );
    assert!(said.ends_with("=0"), "{said}");
    until("the verdict", || (rig.json(&["task", "show", "c"])["state"] == "ok").then_some(()));
    assert!(!rig.user_home().join("notes/mark").exists());

    inside(
        &rig,
        "git stash -qu; git commit -qm Last --allow-empty; git switch -qc mine; git commit -qm Aside --allow-empty",
    );
    let said = inside(&rig, "fleet call wrap_up '{}'; git switch -q -");
    assert!(said.contains("mine cannot leave the sandbox"), "{said}");
    rig.write(".fleet/fleet.yaml", "{}");
    rig.ok(&["agent", "restart", "api"]);
    assert_eq!(inside(&rig, "git log -1 --format=%s; git status --short; cat ~/.ssh/id"), "Last\na-secret=0");
    let kept = rig.git(&["log", "--no-walk", "--format=%s", "--glob=refs/fleet/kept/api"]);
    assert!(kept.contains("Aside") && kept.contains("WIP on"), "{kept}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn it_is_widened_with_trust_and_never_left_out() {
    let rig = confined(json!({"agents": {"api": {"sandbox": {"read": ["~/.ssh"], "write": ["~/notes"]}}}}));
    assert_eq!(inside(&rig, "cp ~/.ssh/id ~/notes/id"), "=0");
    assert_eq!(rig.read(rig.user_home().join("notes/id")), "a-secret");
    rig.write(".fleet/fleet.yaml", "agents: {default: {sandbox: {write: ['~']}}}");
    assert!(rig.ok(&["agent", "restart", "api"]).contains("fleet trust"));

    rig.write(".fleet/fleet.yaml", "agents: {default: {sandbox: true}}");
    rig.ok(&["agent", "restart", "api"]);
    rig.ok(&["close", "api"]);
    rig.ok(&["agent", "remove", "api"]);
    let spawn = |more: &[&str]| {
        rig.refused(&[&["agent", "spawn"], more, &["The web", "--harness", "shell"]].concat())
    };
    assert!(spawn(&["here", "--worktree=false"]).contains("sandbox: false"));
    // Whether a sandbox can be had does not depend on the programs on PATH.
    script(&rig, rig.bin().join("true"), "exit 1");
    assert_eq!(rig.spawn_shell("docs")["sandbox"], true);
    script(&rig, rig.bin().join("bwrap"), "echo 'No permissions to create new namespace' >&2; exit 1");
    assert!(spawn(&["web"]).contains("cannot be had: No permissions"));
}

#[test]
fn it_is_offered_where_flags_skip_a_clis_prompts() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    let bold = "harnesses: {bold: {command: [sh, -c, cat]}}\n";
    rig.write(".fleet/fleet.yaml", bold);
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
    let said = rig.ok(&["agent", "spawn", "api", "All", "--harness", "bold", "--", "--yolo"]);
    assert!(said.contains("sandbox: true"), "{said}");

    rig.write(".fleet/fleet.yaml", &format!("{bold}agents: {{web: {{args: [--yolo]}}}}"));
    rig.ok(&["agent", "spawn", "web", "More", "--harness", "bold"]);
    for (cols, rows) in [(80, 24), (120, 35), (200, 50)] {
        let client = rig.attach(&["attach"], cols, rows);
        client.wait_for("needs you");
        client.keys("C-b a");
        client.wait_for("To confine it");
        client.picture(&format!("sandbox-offer-{cols}"));
    }
}
