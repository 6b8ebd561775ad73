//! `fleet init --from`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mail::{inbox, needs, send};
use crate::rig::{Rig, until};

const STYLO: &[(&str, &str)] = &[
    ("spec.md", "# The shop\n"),
    ("architecture.md", "```mermaid\nC4Component\nComponent(api, \"API\", \"HTTP layer\")\n```\n"),
    ("PROTOCOL.md", "Write to the inbox.\n"),
    ("fleet.yaml", "maxFleet: 6\nmaxDepth: 0\n"),
    ("ownership.yaml", "owners:\n  api-: [\"src/api/**\"]\n  api-gateway-: [\"src/gate/**\"]\n"),
    ("priority-policy.yaml", "{urgent: Interrupt, normal: next_prompt, info: info}"),
    ("git-policy.yaml", "{testCommand: \"make: check\", removeWorktreeOnMerge: true, mainBranch: main}"),
    ("model-policy.yaml", "{default: {runtime: shell}, rules: [{jobType: docs, model: sonnet}]}"),
    ("proposed-agents.yaml", "agents: [{prefix: web-, responsibility: Pages, dir: ., jobType: docs}]"),
    ("memory/time/utc.md", "---\nname: utc\ndescription: Store UTC\npin: true\n---\nAlways.\n"),
    (
        "missions/api-.md",
        "# Mission\nOwn the HTTP API.\nSee /old/shop/.styloagent/channel/saved-context/api-context.md.\n",
    ),
    ("channel/agents.yaml", "agents: [{prefix: db-, runtime: shell, model: null, transport: ssh}]"),
    ("channel/saved-context/api-context.md", "Pages hold 20\n"),
    ("channel/saved-context/overview-context.md", "Routing\n"),
    (
        "channel/inbox/api-add-paging.md",
        "**From:** overview-\n**Timestamp:** 2020-07-20T09:30:00.0000000+01:00\n**Priority:** high\n\n# Add paging\n\nUse cursors.",
    ),
    (
        "channel/outbox/add-paging.reply.md",
        "**From:** api-\n**Timestamp:** 2020-07-20T10:00:00Z\n\n# Re\n\nDone.",
    ),
    ("channel/inbox/db-index.md", "**From:** api-\n\n# Index\n"),
    ("channel/outbox/db-index.reply.md", "Added, by hand."),
    ("channel/archive/inbox/all-freeze.md", "**From:** overview-\n\n# Freeze\n"),
    ("channel/inbox/api-old-topic.md", "**From:** db-\n\n# Old topic\n"),
    ("bus-view-state.json", r#"{"SeenUpTo":{},"Archived":["old-topic"]}"#),
    (
        "channel/inbox/api-gateway-limits.md",
        "**From:** api-\r\n**Timestamp:** 2020-01-01T00:00:00Z\r\n\r\n# Limits\r\n\r\nTen.",
    ),
    ("channel/inbox/api-gateway-follow-up-limits.md", "**Timestamp:** 2999-01-01T00:00:00Z\nMake it twenty."),
    (
        "issues/slow-query.md",
        "**From:** api-\n**Severity:** high\n**Status:** open\n**Source:** internal\n\n# Slow query\n",
    ),
    ("router/qa/slots/db/resource.yaml", "{capacity: 2, leaseTtl: 90s, lockout: {budget: 3}}"),
    ("router/qa/slots/db/grants/api-.md", "**Holder:** api-\n"),
    ("environments/definitions/qa.yaml", "{id: qa, capacity: {deploy: 1}}"),
    ("rag/index.bin", "x"),
];

const KIT: &[(&str, &str)] = &[
    (
        "kit.json",
        r#"{"agent_name": "Вера", "agent_slug": "vera", "coord_project": "касса", "host_id": "h1", "lint_cmd": "true",
            "nodes": {"local": {"ssh": "", "max_runs": 2}}, "runner": ""}"#,
    ),
    (
        "wake/ladder.json",
        r#"[{"id": "who", "kind": "file", "src": "wake/cards/identity.md", "max": 900, "note": "x"},
            {"id": "task", "kind": "file", "src": "wake/cards/ACTIVE-TASK.md"},
            {"id": "odd", "kind": "telepathy"},
            {"id": "anchor", "kind": "goal-full"},
            {"id": "keys", "kind": "file", "src": "private/keys.md", "manual": true},
            {"id": "ci", "kind": "cmd", "cmd": "echo green$((1+1))"}]"#,
    ),
    ("wake/cards/identity.md", "Ты Вера.\n"),
    ("wake/cards/ACTIVE-TASK.md", "Выпустить кассу.\n"),
    ("wake/cards/OPEN-LOOPS-2026.md", "- [ ] Позвонить в банк\n"),
    ("tasks/active/projects/MAP.md", "касса | kassa.md\n"),
    ("tasks/active/projects/kassa.md", "# Касса\nЧеки и возвраты.\n"),
    ("tasks/dispatch/report.md", "# Отчёт\n\nПриёмка:\n- letter >= 200\n"),
    ("state/goals/launch.md", "# Запуск\n\n## Шаги\n- [ ] Чеки\n"),
    ("state/witness.jsonl", "{}\n"),
    ("private/keys.md", "Under the mat\n"),
];

fn lay(rig: &Rig, folder: &str, files: &[(&str, &str)]) -> PathBuf {
    let root = rig.root().join(folder);
    files.iter().for_each(|(path, text)| rig.write(root.join(path), text));
    root
}

fn import(rig: &Rig, from: &Path) -> Value {
    rig.json(&["init", "--from", from.to_str().unwrap()])
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() }
        })
        .collect()
}

#[track_caller]
fn assert_left(report: &Value, path: &str, reason: &str) {
    let is_it = |left: &Value| left["path"] == path && left["reason"].as_str().unwrap().contains(reason);
    assert!(report["left"].as_array().unwrap().iter().any(is_it), "{path}, {reason}: {:#}", report["left"]);
}

/// Each thread's subject, with whether it is closed and how many messages it has.
fn threads(rig: &Rig) -> Value {
    let listed = rig.json(&["mail", "list", "--archived"]);
    let row = |thread: &Value| {
        let subject = thread["subject"].as_str().unwrap().to_owned();
        (subject, json!([thread["standing"] == "archived", thread["messages"]]))
    };
    listed["threads"].as_array().unwrap().iter().map(row).collect()
}

/// All that the agent is given as it wakes.
fn climb(rig: &Rig, name: &str) -> String {
    let mut given = String::new();
    loop {
        let step = rig.call_as(name, "wake_next", json!({}));
        given += step["text"].as_str().unwrap_or_default();
        if step["done"] == true {
            return given;
        }
    }
}

#[test]
fn a_styloagent_fleet_arrives_asleep_and_only_its_open_mail_is_delivered() {
    let rig = Rig::new();
    let source = lay(&rig, "old one/.styloagent", STYLO);
    let before = contents(&source);
    let report = import(&rig, source.parent().unwrap());
    assert_eq!(contents(&source), before);
    assert_left(&report, "rag/", "index");
    assert_left(&report, "router/qa/slots/db/grants/", "leases");
    assert_left(&report, "router/qa/slots/db/resource.yaml", "lockout");
    assert_eq!(report["untrusted"], json!(["merge.test"]));

    rig.ok(&["start"]);
    assert_eq!(
        threads(&rig),
        json!({"Add paging": [true, 2], "Index": [true, 2], "Freeze": [true, 1], "Old topic": [true, 1], "Limits": [false, 2]})
    );
    for name in ["overview", "api", "api-gateway", "db"] {
        let agent = rig.agent(name);
        let queued = if name == "api-gateway" { 2 } else { 0 };
        assert_eq!([&agent["lifecycle"], &agent["queued"]], [&json!("dehydrated"), &json!(queued)], "{name}");
    }
    assert_eq!(rig.agent("api")["responsibility"], "Own the HTTP API.");
    until("the proposal", || rig.ok(&["agent", "list"]).contains("unspawned").then_some(()));
    until("the issue", || rig.ok(&["issue", "list"]).contains("Slow query").then_some(()));
    assert_eq!(rig.json(&["owner", "src/gate/a.rs"])["owner"], "api-gateway-");
    assert!(["qa/db", "qa/deploy"].iter().all(|name| rig.json(&["claims"]).to_string().contains(name)));
    assert_eq!(rig.read(".fleet/architecture.md"), STYLO[1].1);
    assert!(rig.read(".fleet/fleet.yaml").contains("limits:\n  agents: 6\ndelivery:"));
    assert!(needs(&rig).iter().all(|need| !need.to_string().contains(".yaml line")), "{:?}", needs(&rig));

    send(&rig, "operator", "api", "Wake up");
    until("api to wake", || (rig.agent("api")["lifecycle"] == "live").then_some(()));
    let given = climb(&rig, "api");
    for wanted in ["Pages hold 20", "Store UTC", ".fleet/channel/saved-context/api.md."] {
        assert!(given.contains(wanted), "{wanted}: {given}");
    }
    assert_eq!(inbox(&rig, "api").len(), 1);
    rig.ok(&["agent", "rehydrate", "api-gateway"]);
    let bodies: Vec<_> = inbox(&rig, "api-gateway").iter().map(|message| message["body"].clone()).collect();
    assert_eq!(bodies, ["Ten.", "Make it twenty."]);
}

#[test]
fn a_running_fleet_shows_an_import_and_a_second_one_adds_only_what_is_new() {
    let rig = Rig::started();
    let pid = rig.spawn_shell("ops")["pid"].clone();
    let source = lay(&rig, "old/.styloagent", STYLO);
    import(&rig, &source);
    assert_eq!([&rig.agent("ops")["pid"], &rig.agent("db")["lifecycle"]], [&pid, &json!("dehydrated")]);
    let first = threads(&rig);
    assert_eq!(first.as_object().unwrap().len(), 5);
    assert_eq!(import(&rig, &source)["took"], json!([]));
    assert_eq!(threads(&rig), first);

    let name = "api-gateway-limits.md";
    fs::rename(source.join("channel/inbox").join(name), source.join("channel/archive/inbox").join(name))
        .unwrap();
    rig.write(source.join("channel/outbox/limits.reply.md"), "**From:** api-gateway-\n\nSet.");
    assert_eq!(import(&rig, &source)["took"].as_array().unwrap().len(), 1);
    assert_eq!(
        [&threads(&rig)["Limits"], &rig.agent("api-gateway")["queued"]],
        [&json!([true, 3]), &json!(0)]
    );
}

#[test]
fn what_the_operator_wrote_is_kept() {
    let rig = Rig::new();
    rig.write(".fleet/fleet.yaml", "spawn: auto\n");
    rig.write(".fleet/spec.md", "Mine\n");
    let report = import(&rig, &lay(&rig, "old/.styloagent", STYLO));
    assert_eq!([rig.read(".fleet/fleet.yaml"), rig.read(".fleet/spec.md")], ["spawn: auto\n", "Mine\n"]);
    assert_left(&report, "spec.md", "has its own");
    assert_left(&report, "settings", "imported/fleet.yaml");
    assert!(rig.read(".fleet/imported/fleet.yaml").contains("qa/db"));
}

#[test]
fn each_broken_thing_is_left_with_its_reason_and_spoils_nothing_else() {
    let rig = Rig::new();
    let source = lay(
        &rig,
        "old/.styloagent",
        &[
            ("fleet.yaml", "maxFleet: many\nmaxDepth: 2\n"),
            ("git-policy.yaml", "testCommand: [oops\n"),
            ("priority-policy.yaml", "just words"),
            ("ownership.yaml", "owners: {api-: ['!x', 'src/**'], 'a b': [y]}"),
            (
                "channel/agents.yaml",
                "agents: [{prefix: api-, runtime: abacus}, {prefix: db-, model: --yolo}, {}]",
            ),
            ("channel/inbox/notes.md", "For nobody"),
            ("channel/inbox/api-empty.md", ""),
            ("channel/inbox/ghost-hello.md", "Hello"),
            ("channel/outbox/lost.reply.md", "An answer"),
            ("issues/blank.md", "\n"),
        ],
    );
    fs::write(source.join("spec.md"), b"caf\xe9").unwrap();
    symlink(lay(&rig, "outside", &[("a.md", "Not theirs")]).join("a.md"), source.join("brief.md")).unwrap();
    let report = import(&rig, &source);
    for (path, reason) in [
        ("fleet.yaml", "limits.agents"),
        ("git-policy.yaml", "line "),
        ("priority-policy.yaml", "no keys"),
        ("ownership.yaml", "!x"),
        ("ownership.yaml", "cannot name an agent"),
        ("channel/agents.yaml", "abacus"),
        ("channel/agents.yaml", "--yolo"),
        ("channel/inbox/notes.md", "whom it is for"),
        ("channel/inbox/api-empty.md", "empty"),
        ("channel/inbox/ghost-hello.md", "no agent ghost"),
        ("issues/blank.md", "no title"),
        ("spec.md", "not UTF-8"),
        ("brief.md", "leads out"),
    ] {
        assert_left(&report, path, reason);
    }
    assert!(
        rig.ok(&["init", "--from", source.to_str().unwrap()]).contains("\n  spec.md: line 1 is not UTF-8\n")
    );
    rig.ok(&["start"]);
    assert_eq!(rig.json(&["owner", "src/a.rs"])["owner"], "api-");
    assert_eq!(threads(&rig), json!({"hello": [false, 1], "lost": [true, 1]}));
    assert!(rig.read(".fleet/fleet.yaml").ends_with("limits:\n  depth: 2\n"));
}

#[test]
fn a_wrong_source_is_refused_before_a_home_is_made() {
    let rig = Rig::new();
    assert!(rig.refused(&["init", "--from", "nowhere"]).contains("cannot open nowhere"));
    assert!(rig.refused(&["init", "--from", "."]).contains("nothing to import"));
    assert!(!rig.home().exists());
    rig.ok(&["init"]);
    assert!(rig.refused(&["init", "--from", ".fleet"]).contains("fleet's own"));
}

#[test]
fn secrets_reach_no_commit() {
    let rig = Rig::new();
    let files = [
        ("channel/saved-context/api-context.md", "Pages hold 20\nDB_PASSWORD=hunter22\n"),
        ("channel/inbox/api-login.md", "# The password is hunter22\nUse it."),
        ("missions/api-.md", "Log in with token: hunter22\n"),
        ("git-policy.yaml", "testCommand: TOKEN=hunter22 make"),
    ];
    let report = import(&rig, &lay(&rig, "old/.styloagent", &files));
    assert_left(&report, files[0].0, "line 2 holds a password");
    assert_left(&report, "git-policy.yaml", "merge.test holds");
    let history = rig.git(&["-C", ".fleet", "log", "-p"]);
    assert!(
        history.contains("Pages hold 20") && history.contains("Use it.") && !history.contains("hunter22")
    );
    let original = rig.home().join("private/imported").join(files[0].0);
    assert_eq!(rig.read(&original), files[0].1);
    assert_eq!(fs::metadata(original).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_workspace_brings_its_repos_and_the_first_ones_bus() {
    let rig = Rig::new();
    rig.write(".styloagent/channel/saved-context/api-context.md", "Pages hold 20\n");
    rig.write(rig.user_home().join("web/index.html"), "");
    rig.write(".styloagent-workspace/workspace.yaml", "{name: shop, repos: [., ~/web, ./gone]}");
    let report = import(&rig, Path::new(".styloagent-workspace/workspace.yaml"));
    assert_eq!(report["untrusted"], json!(["repos.web.path"]));
    assert!(report["left"].to_string().contains("no such folder"));
    assert!(rig.read(".fleet/fleet.yaml").contains("  shop:\n    path: \".\"\n"));
    assert_eq!(rig.read(".fleet/channel/saved-context/api.md"), "Pages hold 20\n");
    assert_eq!(import(&rig, Path::new("."))["took"], json!([]));
}

#[test]
fn a_kits_agent_wakes_by_its_own_ladder_whose_commands_wait_for_trust() {
    let rig = Rig::new();
    let source = lay(&rig, "kit", KIT);
    let before = contents(&source);
    let report = import(&rig, &source);
    assert_eq!((contents(&source), import(&rig, &source)["took"].clone()), (before, json!([])));
    assert_left(&report, "wake/ladder.json step 3", "telepathy");
    assert_left(&report, "kit.json", "host_id");
    assert_left(&report, "private/", "secrets");
    assert_left(&report, "state/witness.jsonl", "journals");
    assert_eq!(report["untrusted"], json!(["wake.lint_cmd", "ladder.ci.cmd", "ladder.path"]));
    assert_eq!(rig.read(".fleet/tasks/report.md"), KIT[7].1);
    assert!(!rig.git(&["-C", ".fleet", "log", "-p"]).contains("Under the mat"));

    rig.ok(&["start"]);
    assert_eq!(rig.agent("vera")["lifecycle"], "dehydrated");
    until("the goal", || rig.ok(&["goal", "list"]).contains("launch").then_some(()));
    until("the loop", || rig.ok(&["loop", "list"]).contains("Позвонить в банк").then_some(()));
    rig.ok(&["agent", "rehydrate", "vera", "--harness", "shell"]);
    let given = climb(&rig, "vera");
    for wanted in ["Ты Вера.", "Выпустить кассу.", "Чеки и возвраты."] {
        assert!(given.contains(wanted), "{wanted}: {given}");
    }
    assert!(!given.contains("green2"), "{given}");
    rig.ok(&["trust"]);
    assert!(rig.ok(&["--as", "vera", "wake", "step", "ci"]).contains("green2"));
}

/// A team as they are found: no map, two contexts for one agent, and a runtime that fleet lacks.
const TEAM: &[(&str, &str)] = &[
    (
        "architecture.md",
        "```mermaid\nC4Component\nComponent(mime, \"Mime\")\nComponent(queue, \"Queue\")\nRel(queue, mime, \"uses\")\n```\n",
    ),
    (
        "proposed-agents.yaml",
        "agents:\n- {prefix: overview-, responsibility: The shape}\n\
      - {prefix: queue-, responsibility: Queues, launchPrompt: Follow /Users/ann/shop/.styloagent/launch-prompts/queue-mission.md.}\n\
      - {prefix: site-, responsibility: The site, dir: ../site}\n",
    ),
    ("launch-prompts/queue-mission.md", "# Queue\n\nKeep the queue.\n"),
    ("launch-prompts/mime-.md", "# Mime\n\nYou parse mail, and\nits attachments.\nBegin now.\n"),
    ("launch-prompts/review-notes.md", "Notes\n"),
    (
        "channel/agents.yaml",
        "agents:\n- {prefix: mime-, savedContext: /x/mime--context.md, runtime: claude-deepseek, model: deepseek-flash}\n",
    ),
    ("channel/saved-context/mime--context.md", "Named notes\n"),
    ("channel/saved-context/mime-context.md", "Other notes\n"),
    ("channel/inbox/mime-plan.md", "**From:** overview-\n\n# Plan\n\nGo.\n"),
    ("channel/outbox/plan.reply.md", "**From:** mime-\n\nGone.\n"),
    ("channel/outbox/plan.reply-1.md", "**From:** mime-\n\nAnd back.\n"),
    ("channel/outbox/by-hand.md", "**From:** overview-\n**To:** mime-\n\n# By hand\n\nStill open.\n"),
];

#[test]
fn a_team_with_no_map_owns_the_folders_and_boxes_of_its_names() {
    let rig = Rig::new();
    for folder in ["src/Shop.Mime", "src/Shop.Queue", "src/Shop.Core", "tests/Shop.Mime.Tests"] {
        rig.write(format!("{folder}/A.cs"), "class A {}\n");
    }
    let source = lay(&rig, "old/.styloagent", TEAM);
    let report = rig.ok(&["init", "--from", source.to_str().unwrap()]);
    assert!(report.starts_with("These own no code: give paths to site "), "{report}");
    assert!(report.contains("2  proposed agents: queue, site") && report.contains("../site"), "{report}");
    assert!(report.lines().count() < 22, "{report}");

    rig.ok(&["start"]);
    rig.wait_need("proposes site");
    let agents = rig.json(&["agent", "list"])["agents"].take();
    let mut names: Vec<_> =
        agents.as_array().unwrap().iter().map(|it| it["prefix"].as_str().unwrap()).collect();
    names.sort();
    assert_eq!(names, ["mime-", "overview-", "queue-", "site-"]);
    assert_eq!(rig.agent("mime")["responsibility"], "You parse mail, and its attachments.");
    assert_eq!(rig.json(&["owner", "src/Shop.Queue/A.cs"])["owner"], "queue-");
    let boxes = rig.json(&["map"])["components"].take();
    assert_eq!([&boxes[0]["owner"], &boxes[1]["owner"]], ["mime-", "queue-"]);
    assert_eq!(threads(&rig), json!({"Plan": [true, 3], "By hand": [false, 1]}));

    let (context, other) =
        (rig.read(".fleet/channel/saved-context/mime.md"), "imported/channel/saved-context/mime-context.md");
    assert!(context.contains("Named notes") && context.contains(other), "{context}");
    assert_eq!(rig.read(rig.home().join(other)), "Other notes\n");
    let brief = rig.home().join("imported/launch-prompts/queue-mission.md");
    assert!(brief.exists() && rig.read(".fleet/proposed-agents.yaml").contains(brief.to_str().unwrap()));
    assert!(!rig.read(".fleet/fleet.yaml").contains("deepseek"));
}

#[test]
fn an_import_says_first_that_nobody_owns_anything() {
    let rig = Rig::new();
    let source = lay(&rig, "old/.styloagent", TEAM);
    assert!(
        rig.ok(&["init", "--from", source.to_str().unwrap()]).starts_with("Nobody owns any code or box yet")
    );
}

#[test]
fn a_kits_task_and_loops_may_lie_at_its_root() {
    let rig = Rig::new();
    let files = [
        ("kit.json", r#"{"agent_slug": "vera"}"#),
        ("ACTIVE-TASK.md", "Ship\n"),
        ("OPEN-LOOPS.md", "- Call\n"),
    ];
    import(&rig, &lay(&rig, "kit", &files));
    assert_eq!([rig.read(".fleet/ACTIVE-TASK.md"), rig.read(".fleet/OPEN-LOOPS.md")], ["Ship\n", "- Call\n"]);
}

#[test]
fn a_kits_ladder_is_reported_as_a_file_and_not_as_a_card() {
    let rig = Rig::new();
    let files = [
        ("kit.json", r#"{"agent_slug": "vera"}"#),
        ("wake/ladder.json", r#"[{"id": "who", "kind": "file", "src": "wake/cards/identity.md"}]"#),
        ("wake/cards/identity.md", "You are Vera.\n"),
    ];
    let report = rig.ok(&["init", "--from", lay(&rig, "kit", &files).to_str().unwrap()]);
    assert!(report.contains(" 1  cards\n") && report.contains(" 1  files: wake/ladder.yaml\n"), "{report}");
}
