//! Who decides on a hand-in's findings, what a lender sees, and how the architect changes code.

use serde_json::{Value, json};

use crate::drift::{DIAGRAM, UPWARD, commit_all, drawn_shop, places};
use crate::gate::Cli;
use crate::landing::{Worker, reaches};
use crate::rig::{Rig, until};
use crate::sleep::wait_lifecycle;

fn running(review: &str) -> Rig {
    let rig = drawn_shop();
    rig.write(".fleet/fleet.yaml", &format!("merge: {{review: {review}}}"));
    rig.ok(&["start"]);
    rig
}

/// Has `db` hand in an import against the diagram.
fn hand_in_drift(rig: &Rig) -> (Worker<'_>, Value) {
    let db = Worker::spawn(rig, "db");
    db.commit("shop/db/pool.py", UPWARD);
    let held = db.land();
    assert_eq!(held["stage"], "in_review");
    assert_eq!(places(&held["findings"]), ["import shop/db/pool.py:2", "cycle shop/db/pool.py:2"]);
    (db, held)
}

fn inbox(rig: &Rig, name: &str) -> String {
    rig.call_as(name, "check_inbox", json!({}))["messages"].to_string()
}

fn reviews(rig: &Rig) -> usize {
    rig.call("list_needs", json!({})).to_string().matches("asks for review").count()
}

#[test]
fn the_architect_accepts_with_a_reason_that_draws_the_arrow_and_is_found_again() {
    let rig = running("none");
    rig.spawn_shell("overview");
    let (db, held) = hand_in_drift(&rig);
    assert!(inbox(&rig, "overview").contains("no arrow from db to api"));
    assert_eq!(reviews(&rig), 0);
    assert!(
        rig.call_as("overview", "hand_in_diff", json!({"id": held["id"]}))["diff"]
            .as_str()
            .unwrap()
            .contains("+from ..api")
    );
    assert!(rig.refused(&["--as", "db", "merge", "approve", "db", "Trust me"]).contains("is the operator's"));
    assert!(rig.refused(&["--as", "overview", "merge", "approve", "db"]).contains("with a reason"));

    // The target moves meanwhile, and the server ends. The work is checked again, and not decided on again.
    rig.write("README.md", "More\n");
    commit_all(&rig);
    rig.kill_server_process();
    rig.call_as(
        "overview",
        "approve_hand_in",
        json!({"id": held["id"], "reason": "The store reports zebras upward"}),
    );
    assert_eq!(places(&reaches(&rig, &held, "merged")["findings"]).len(), 2);
    let drawn = DIAGRAM
        .replace("\n```\nRequests", "\n  Rel(db, api, \"The store reports zebras upward\")\n```\nRequests");
    assert_eq!(rig.read(".fleet/architecture.md"), drawn);
    assert!(rig.ok(&["why", "shop/db/pool.py:2"]).contains("Decision: The store reports zebras upward"));
    until("the decision to be found", || {
        rig.ok(&["search", "zebras", "accepts"]).contains("Decision").then_some(())
    });

    db.commit("shop/db/sql.py", UPWARD);
    assert_eq!(db.land()["stage"], "merged");
}

#[test]
fn the_architect_sends_back_and_has_no_say_in_work_without_findings() {
    let rig = running("operator");
    rig.spawn_shell("overview");
    let (db, held) = hand_in_drift(&rig);
    rig.call_as("overview", "send_back", json!({"id": held["id"], "note": "Pass the value in."}));
    assert_eq!(reaches(&rig, &held, "refused")["reason"], "overview sent it back");
    assert!(db.mail().concat().contains("Pass the value in."));
    assert_eq!(rig.read(".fleet/architecture.md"), DIAGRAM);
    db.commit("shop/db/pool.py", "import sys\n");
    assert_eq!(db.land()["findings"], json!([]));
    assert!(
        rig.refused(&["--as", "overview", "merge", "approve", "db", "Fine"]).contains("is the operator's")
    );
}

#[test]
fn the_operator_has_the_last_word() {
    let rig = running("operator");
    rig.spawn_shell("overview");
    let (_, held) = hand_in_drift(&rig);
    let accepted =
        rig.call_as("overview", "approve_hand_in", json!({"id": held["id"], "reason": "It is meant"}));
    assert_eq!(accepted["stage"], "in_review");
    rig.wait_need("asks for review");
    rig.ok(&["merge", "approve", "db"]);
    reaches(&rig, &held, "merged");
}

#[test]
fn with_the_architect_gone_the_operator_decides_from_the_keyboard_with_the_findings_first() {
    let rig = running("none");
    rig.spawn_shell("overview");
    let (_, held) = hand_in_drift(&rig);
    rig.type_line("overview", "exit");
    assert!(
        rig.wait_need("asks for review")["detail"]
            .as_str()
            .unwrap()
            .starts_with("▲ import: shop/db/pool.py:2")
    );
    let client = rig.attach(&[], 80, 24);
    client.wait_for("db");
    client.keys("C-b a");
    client.wait_for("asks for review");
    client.keys("Enter");
    assert!(client.find("closes the circle").1 < client.find("from ..api import orders").1);
    client.keys("y");
    client.wait_for("Accept 2 findings");
    client.send("Until the split");
    client.keys("Enter");
    reaches(&rig, &held, "merged");
    assert!(rig.read(".fleet/architecture.md").contains("Rel(db, api, \"Until the split\")"));
}

#[test]
fn with_no_diagram_findings_are_shown_and_hold_nothing_and_with_a_broken_one_work_waits() {
    let rig = running("none");
    rig.write(".fleet/architecture.md", "Nothing yet.\n");
    let db = Worker::spawn(&rig, "db");
    db.commit("tests/test_shop.py", "");
    let landed = db.land();
    assert_eq!((&landed["stage"], &landed["findings"][0]["kind"]), (&json!("merged"), &json!("test")));
    rig.write(".fleet/architecture.md", &DIAGRAM.replace("Rel(api, db", "Rel(api, dv"));
    db.commit("shop/db/pool.py", UPWARD);
    assert_eq!(db.land()["stage"], "in_review");
    assert!(rig.wait_need("asks for review")["detail"].as_str().unwrap().contains("architecture.md line 7"));
}

#[test]
fn nobody_draws_their_own_arrow_in_a_diagram_that_the_repo_keeps() {
    let rig = running("none");
    rig.write(".fleet/architecture.md", "");
    let text = "Layers.\n```mermaid\ngraph TD\n  a[shop/api/] --> d[shop/db/]\n```\n";
    rig.write("docs/architecture.md", text);
    commit_all(&rig);
    let db = Worker::spawn(&rig, "db");
    db.commit("docs/architecture.md", &text.replace("Layers", "The layers"));
    assert_eq!(db.land()["stage"], "merged");
    db.commit("docs/architecture.md", &text.replace("-->", "<-->"));
    assert_eq!(db.land()["stage"], "in_review");
    assert!(rig.wait_need("asks for review")["detail"].as_str().unwrap().contains("changes the diagram"));
}

#[test]
fn a_lender_gets_the_diff_and_can_object_and_a_grant_lasts_until_it_is_used() {
    let rig = running("none");
    rig.spawn_scripted("db");
    let api = Worker::spawn(&rig, "api");
    let lend = || {
        rig.call_as(
            "db",
            "grant_access",
            json!({"to": "api", "paths": ["shop/db/sql.py"], "conditions": "Add no table"}),
        )
    };
    let grant = lend();
    assert!(api.mail().concat().contains("Its conditions: Add no table"));
    api.commit("shop/api/own.py", "");
    assert_eq!(api.land()["stage"], "merged");
    assert!(rig.ok(&["grants"]).contains("Add no table"));

    // Its turn goes on until the file is there, and so it has yet to have its say.
    let busy = |file: &str| {
        rig.type_line("db", &format!("@hold {}", rig.root().join(file).display()));
        rig.wait_state("db", "working");
    };
    busy("first");
    api.commit("shop/db/sql.py", "TABLE = 'refunds'\n");
    let held = api.land();
    assert!(held["reason"].as_str().unwrap().starts_with("it waits for db to look"), "{held:#}");
    let mail = inbox(&rig, "db");
    assert!(
        mail.contains("+TABLE = 'refunds'") && mail.contains("Add no table") && !mail.contains("own.py"),
        "{mail}"
    );
    rig.call_as("db", "revoke_access", json!({"grant": grant["id"], "why": "That is a table"}));
    reaches(&rig, &held, "refused");
    assert!(api.mail().concat().contains("That is a table"));
    rig.write(rig.root().join("first"), "");
    rig.wait_state("db", "idle");

    lend();
    api.commit("shop/db/sql.py", "LIMIT = 20\n");
    reaches(&rig, &api.land(), "merged");
    assert!(rig.history("db").contains("+LIMIT = 20"));
    assert_eq!(rig.call("list_grants", json!({}))["grants"], json!([]));
}

#[test]
fn the_architect_changes_code_only_in_a_worktree_and_through_the_queue() {
    let rig = running("none");
    rig.spawn_shell("overview");
    let cli = Cli::of(&rig, "overview");
    assert_eq!(cli.write("ownership.yaml", "") + &cli.write(".fleet/spec.md", ""), "");
    assert!(cli.write("shop/db/pool.py", "").contains("call start_work"));
    cli.shell("echo '# mine' >> shop/db/sql.py");
    rig.wait_need("overview changed shop/db/sql.py");
    rig.git(&["checkout", "shop"]);

    let begun = rig.call_as("overview", "start_work", json!({"name": "tidy"}));
    let own = Worker::of(&rig, "overview");
    assert_eq!(begun["folder"], own.folder.to_str().unwrap());
    assert_eq!(cli.write(own.folder.join("shop/db/pool.py"), "") + &cli.write("ownership.yaml", ""), "");
    assert!(cli.write("shop/db/pool.py", "").contains(own.folder.to_str().unwrap()));
    own.commit("shop/db/pool.py", UPWARD);

    // It goes on running where its conversation is, and does not decide on its own work.
    rig.ok(&["agent", "restart", "overview"]);
    rig.ok(&["restart"]);
    assert_eq!(rig.agent("overview")["folder"], rig.project().to_str().unwrap());
    let held = own.land();
    assert!(
        rig.refused(&["--as", "overview", "merge", "approve", "overview", "Mine"])
            .contains("is the operator's")
    );
    rig.ok(&["merge", "approve", "overview"]);
    reaches(&rig, &held, "merged");
    assert_eq!(rig.read("shop/db/pool.py"), UPWARD);
}

#[test]
fn a_sleeping_architect_is_left_asleep_by_what_lands_and_is_told_of_it_when_a_decision_wakes_it() {
    let rig = running("none");
    rig.spawn_scripted("overview");
    rig.ok(&["agent", "dehydrate", "overview", "--force"]);
    wait_lifecycle(&rig, "overview", "dehydrated");
    rig.write("shop/api/links.py", "import shop.web.page\n");
    commit_all(&rig);
    let api = Worker::spawn(&rig, "api");
    api.commit("shop/api/own.py", "");
    assert_eq!(api.land()["stage"], "merged");
    assert_eq!(rig.agent("overview")["lifecycle"], "dehydrated");

    hand_in_drift(&rig);
    let told = until("the architect to be asked", || {
        Some(rig.run(&["capture", "overview", "--history"]).stdout)
            .filter(|it| it.contains("Decide on the work of db"))
    });
    for part in
        ["Change the shop", "api: Write shop/api/own.py", "shop/api/links.py:1 imports shop/web/page.py"]
    {
        assert!(told.replace('\n', "").contains(part), "{part}\n{told}");
    }
}

#[test]
fn a_review_with_comments_asks_for_the_reason_and_says_that_they_will_not_be_sent() {
    let rig = running("operator");
    let (_, held) = hand_in_drift(&rig);
    rig.wait_need("asks for review");
    let client = rig.attach(&[], 80, 24);
    client.wait_for("db");
    client.keys("C-b a");
    client.wait_for("read the diff");
    client.keys("Enter");
    client.wait_for("from ..api import orders");
    client.keys("c Why? Enter");
    client.wait_for("1 comment");
    client.keys("y");
    client.wait_for("Accept 2 findings");
    client.wait_for("your 1 comment will not be sent");
    client.send("Until the split");
    client.keys("Enter");
    reaches(&rig, &held, "merged");
    assert!(rig.read(".fleet/architecture.md").contains("Rel(db, api, \"Until the split\")"));
}
