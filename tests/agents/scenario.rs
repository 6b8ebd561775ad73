//! One change across three owners, three CLIs and two repos. The operator asks for it, and then only reviews.
//!
//! Every agent is put to sleep between the steps. `FLEET_TEST_TRANSCRIPT=FILE` writes all that the models were sent.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::model::Model;
use crate::rig::{Rig, isolated, until};

const MEMORY: &str = "## Next\nWait for mail.\n## Lessons\n- `list_orders` in api/orders.py must stay sorted";
const ORDERS: &str =
    "from db import schema\n\n\ndef list_orders(rows):\n    return sorted(rows, key=schema.KEY)\n";
const DIAGRAM: &str = "## Decisions\n- Queries live in the engine.\n\n```mermaid\nC4Container\n  Container(api, \"Orders\")\n  Container(db, \"Store\")\n  Container(web, \"Pages\")\n  Rel(api, db, \"reads\")\n  Rel(web, api, \"calls\")\n```\n";

struct Agent<'a> {
    name: &'static str,
    cli: Cli,
    model: &'a Model,
    rig: &'a Rig,
}

impl Agent<'_> {
    fn file(&self, repo: &str, path: &str) -> PathBuf {
        PathBuf::from(self.rig.agent(self.name)["worktree"].as_str().unwrap()).with_file_name(repo).join(path)
    }

    fn call(&self, verb: &str, args: Value) -> Value {
        self.cli.call(verb, args)
    }

    /// When it is sent `words`, it thinks until [`Self::goes_on`], and then does `first`.
    fn expects(&self, words: &str, mut first: Value) {
        first["until"] = words.into();
        self.model.when(words, first);
    }

    /// Waits until it has been sent `words`, and lets it do the rest of its turn, one call after another.
    fn goes_on(&self, words: &str, rest: Vec<Value>) {
        self.model.wait_sent(words);
        for action in rest.into_iter().rev() {
            self.model.when_result("", action);
        }
        self.model.release(words);
    }

    fn sleeps(&self) {
        self.rig.wait_state(self.name, "idle");
        self.rig.ok(&["agent", "dehydrate", self.name]);
        until("it to sleep", || (self.rig.agent(self.name)["lifecycle"] == "dehydrated").then_some(()));
    }
}

fn thread(rig: &Rig, subject: &str) -> Value {
    let find = || {
        rig.json(&["mail", "list"])["threads"].as_array()?.iter().find(|it| it["subject"] == subject).cloned()
    };
    until(subject, find)["thread"].take()
}

/// Waits for this review, which must be all that the operator has to act on.
fn review(rig: &Rig, title: &str) {
    rig.wait_need(&format!("asks for review: {title}"));
    let needs = rig.json(&["needs"])["needs"].take();
    assert_eq!(
        needs.as_array().unwrap().iter().filter(|need| need["kind"] != "mail").count(),
        1,
        "{needs:#}"
    );
}

fn lay_out(rig: &Rig) {
    rig.git(&["init", "-q", "../engine"]);
    rig.git(&["-C", "../engine", "commit", "-q", "--allow-empty", "-m", "Begin the engine"]);
    rig.write("api/orders.py", ORDERS);
    rig.write("db/schema.py", "KEY = id\n");
    rig.write("web/page.py", "from api import orders\n");
    rig.write("ownership.yaml", "owners: {api-: [api/], db-: [db/, 'engine:**'], web-: [web/]}\n");
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Lay out the shop"]);
    // The operator has once said yes to Claude Code in each repo.
    let path = rig.user_home().join(".claude.json");
    let mut state: Value = serde_json::from_str(&rig.read(&path)).unwrap();
    state["projects"][rig.project().with_file_name("engine").to_str().unwrap()] =
        json!({"hasTrustDialogAccepted": true});
    rig.write(path, &state.to_string());

    rig.ok(&["init"]);
    rig.write(".fleet/architecture.md", DIAGRAM);
    let agents = json!({
        "api": {"harness": "claude", "args": ["--permission-mode", "acceptEdits"]},
        "db": {"harness": "codex", "args": ["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"]},
        "web": {"harness": "gemini", "args": ["--model", "gemini-2.5-pro", "--approval-mode", "auto_edit"]},
    });
    let limits = json!({"nudge_after": "2m"});
    rig.write(
        ".fleet/fleet.yaml",
        &json!({"agents": agents, "limits": limits, "repos": {"engine": {"path": "../engine"}}}).to_string(),
    );
    rig.ok(&["trust"]);
    rig.ok(&["start", "--bare"]);
}

#[test]
fn a_change_across_three_owners_and_two_repos_lands_with_only_reviews() {
    isolated(|| {
        let mut rig = Rig::new();
        let cast = [("api", Cli::Claude), ("db", Cli::Codex), ("web", Cli::Gemini)];
        let models = cast.map(|(name, cli)| {
            std::fs::create_dir(rig.root().join(name)).unwrap();
            let model = Model::start(&rig.root().join(name));
            cli.install(&mut rig, &model.url, true);
            let mut save = cli.call(
                "save_context",
                json!({"text": if name == "api" { MEMORY } else { "## Next\nWait for mail." }}),
            );
            save["when"] = "Save your context".into();
            model.script(save);
            model
        });
        let rig = &rig;
        lay_out(rig);
        let all = [0, 1, 2].map(|place| Agent {
            name: cast[place].0,
            cli: cast[place].1,
            model: &models[place],
            rig,
        });
        for agent in &all {
            rig.call(
                "spawn_agent",
                json!({"prefix": agent.name, "responsibility": format!("The shop's {}", agent.name)}),
            );
            rig.ok(&["trust"]);
            agent.sleeps();
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(rig, &all)));
        if let Some(file) = std::env::var_os("FLEET_TEST_TRANSCRIPT") {
            std::fs::write(file, all.iter().map(transcript).collect::<String>()).unwrap();
        }
        assert!(
            outcome.is_ok(),
            "{}{}",
            rig.ok(&["outlook"]),
            all.iter().map(|it| rig.run(&["capture", it.name]).stdout).collect::<String>()
        );
    });
}

fn transcript(agent: &Agent) -> String {
    let requests = agent.model.sent("");
    let (turns, bytes) = (
        requests.iter().filter(|it| it.results.is_empty()).count(),
        requests.iter().map(|it| it.size()).sum::<usize>(),
    );
    let texts: String =
        requests.iter().map(|it| format!("\n--- a request\n{}{}", it.results.concat(), it.text)).collect();
    format!("\n=== {}: {turns} turns, {} requests, {bytes} bytes{texts}", agent.name, requests.len())
}

fn play(rig: &Rig, [api, db, web]: &[Agent; 3]) {
    // The operator asks, and api asks db in turn.
    api.expects("List orders by customer", api.call("send_message", json!({"to": "db", "subject": "A query by customer", "body": "Add by_customer to the engine, and lend me db/columns.txt."})));
    db.expects(
        "Add by_customer",
        db.call(
            "grant_access",
            json!({"to": "api", "paths": ["db/columns.txt"], "conditions": "Only add to it"}),
        ),
    );
    rig.ok(&["mail", "send", "api", "By customer", "List orders by customer, on the page too."]);
    api.goes_on("List orders by customer", Vec::new());
    let asked = thread(rig, "A query by customer");
    api.sleeps();
    assert!(rig.ok(&["outlook"]).contains("api waits for db: "));

    // The closing answer wakes api, which builds on db's work.
    api.expects("It is on my branch", api.call("start_work", json!({"name": "by-customer", "from": "db"})));
    db.goes_on(
        "Add by_customer",
        vec![
            db.cli.write(&db.file("engine", "query.py"), "def by_customer(rows): return rows"),
            db.call("wrap_up", json!({"message": "Query by customer"})),
            db.call(
                "reply_to_thread",
                json!({"thread": asked, "body": "It is on my branch, and handed in.", "close": true}),
            ),
        ],
    );
    assert!(api.model.wait_sent("It is on my branch").holds("Only add to it"));
    db.sleeps();
    api.goes_on(
        "It is on my branch",
        vec![
            api.cli.write(&api.file("shop", "api/customers.py"), "from api import orders"),
            api.cli.write(&api.file("shop", "db/columns.txt"), "customer"),
            api.call("wrap_up", json!({"message": "List by customer", "wait": true})),
        ],
    );
    api.model.wait_sent("built on work of db");
    api.sleeps();
    assert!(rig.ok(&["outlook"]).contains("api waits for db: hand-in"));

    // A person renames on main, and sends db's work back.
    rig.git(&["mv", "api/orders.py", "api/listing.py"]);
    rig.write("api/listing.py", &ORDERS.replace("list_orders", "sorted_orders"));
    rig.git(&["commit", "-qam", "Call it a listing"]);
    review(rig, "Query by customer");
    db.expects("It needs a test", db.call("take_work", json!({})));
    rig.ok(&["merge", "send-back", "db", "It needs a test"]);
    db.goes_on(
        "It needs a test",
        vec![
            db.cli.write(&db.file("engine", "test_query.py"), "def test_by_customer(): pass"),
            db.call("wrap_up", json!({"message": "Test the query"})),
        ],
    );
    review(rig, "Test the query");
    db.sleeps();

    // Its landing lets api's follow, which db is shown as the lender.
    rig.ok(&["merge", "approve", "db"]);
    db.model.wait_sent("has changed files of yours");
    db.sleeps();
    review(rig, "List by customer");

    // The merge wakes api, to notes that say what was renamed. It hands the page to web as a task.
    let task = json!({"id": "page", "assignee": "web", "spec": "Show orders by customer\n\nAcceptance:\n- file web/customers.py"});
    api.expects("Your hand-in was merged", api.call("more_tools", json!({"tool": "add_task", "args": task})));
    web.expects(
        "Show orders by customer",
        web.cli.write(&web.file("shop", "web/customers.py"), "from api import customers"),
    );
    rig.ok(&["merge", "approve", "api"]);
    // It is told so whether it wakes afresh or resumes.
    let woken = api.model.wait_sent("Your hand-in was merged");
    assert!(woken.holds("api/orders.py renamed to api/listing.py"));
    assert!(woken.holds("`list_orders` [fleet: renamed to sorted_orders"));
    api.goes_on("Your hand-in was merged", Vec::new());
    web.model.wait_sent("Show orders by customer");
    assert!(web.file("shop", "api/customers.py").exists());
    api.sleeps();
    web.goes_on(
        "Show orders by customer",
        vec![web.call(
            "task_done",
            json!({"item": "page", "note": "The page lists them.", "message": "Show by customer"}),
        )],
    );
    api.model.wait_sent("Task page is ok");
    [web, api].iter().for_each(|agent| agent.sleeps());

    review(rig, "Show by customer");
    api.expects(
        "Task page is merged",
        api.call(
            "reply_to_thread",
            json!({"thread": thread(rig, "By customer"), "body": "All of it is on main.", "close": true}),
        ),
    );
    rig.ok(&["merge", "approve", "web"]);
    api.goes_on("Task page is merged", Vec::new());
    assert_eq!(rig.wait_need("Re: By customer")["detail"], "All of it is on main.");
    api.sleeps();

    for path in [
        "api/customers.py",
        "api/listing.py",
        "db/columns.txt",
        "web/customers.py",
        "../engine/query.py",
        "../engine/test_query.py",
    ] {
        assert!(!rig.read(path).is_empty(), "{path}");
    }
    assert_eq!(rig.ok(&["outlook"]).trim(), "Nothing is about to block.");

    let wasted = |agent: &&Agent| {
        ["Work has stopped", "You have not answered"].iter().any(|words| !agent.model.sent(words).is_empty())
    };
    assert!(![api, db, web].iter().any(wasted));
}
