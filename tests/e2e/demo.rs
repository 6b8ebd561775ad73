//! The demo, played as its tips say.

use std::path::PathBuf;

use crate::rig::{Client, Rig, until};

fn project(rig: &Rig) -> PathBuf {
    let fleets = rig.json(&["ls"])["fleets"].as_array().unwrap().clone();
    assert_eq!(fleets.len(), 1, "{fleets:?}");
    fleets[0]["project"].as_str().unwrap().into()
}

/// Starts the demo for a user whose git knows no identity, and plays it up to the first proposal.
fn begin(cols: u16, rows: u16) -> (Rig, Client) {
    let mut rig = Rig::new();
    rig.write(rig.user_home().join(".gitconfig"), "[commit]\ngpgsign = true\n");
    let client = rig.attach(&["demo"], cols, rows);
    client.wait_for("Press Enter to send");
    client.wait_for("a scripted agent");
    rig.set_env("FLEET_PROJECT", project(&rig));
    client.keys("Enter");
    client.wait_for("Then press Enter here");
    client.keys("C-b / arch");
    client.wait_for("Requests go one way");
    client.keys("Escape Enter");
    client.wait_for("No agent starts without you");
    (rig, client)
}

/// Waits for a need whose title holds `title`, and settles it in the queue with `key`.
fn settle(rig: &Rig, client: &Client, title: &str, key: &str) {
    let need = rig.wait_need(title);
    client.wait_for("1 needs you");
    client.keys("C-b a");
    client.wait_until("the queue", |screen| screen.contains("Esc later") && screen.contains(title));
    client.keys(key);
    until("the need to go", || (rig.json(&["needs"])["needs"][0]["id"] != need["id"]).then_some(()));
}

fn finish(rig: &Rig, client: &Client) {
    settle(rig, client, "review: Record the limit", "y");
    client.wait_for("to end the tour");
    client.keys("C-b 1 Enter");
    client.wait_for("kill-server stops the demo");
    assert!(client.text().contains("That was the tour"), "{}", client.text());
    assert_no_step_failed(rig);
}

fn assert_no_step_failed(rig: &Rig) {
    for agent in ["overview", "db", "api"] {
        // The gate's scene shows this one on purpose.
        let history = rig.history(agent).replace("error: db/PAGES.md belongs to", "");
        assert!(!history.contains("error:") && !history.contains("lacks"), "{history}");
    }
}

#[test]
fn the_tour_plays_to_its_end_on_a_small_screen() {
    let (rig, client) = begin(80, 24);
    settle(&rig, &client, "proposes db", "y");
    client.wait_for("Approve api too");
    settle(&rig, &client, "proposes api", "y");
    client.wait_for("First db asks permission");
    settle(&rig, &client, "asks permission: db/migrations", "y");
    client.wait_for("I sent it back");
    settle(&rig, &client, "review: Index the orders", "y");
    settle(&rig, &client, "the most that one page may hold", "2");
    finish(&rig, &client);

    let project = project(&rig);
    let show = |what| rig.git(&["-C", project.to_str().unwrap(), "show", what]);
    assert!(show("main:api/paging.py").contains("(total + SIZE - 1) // SIZE"));
    assert!(show("main:docs/api.md").contains("The most on a page: 50 orders."));
    assert!(!show("main:db/queries.py").contains("api.paging"));
    assert!(show("main:db/migrations/2_index.sql").contains("CREATE INDEX"));
    assert!(rig.read(project.join(".fleet/architecture.md")).contains("Page counts round up"));
    let threads = rig.ok(&["mail", "list", "--archived", "--json"]);
    assert_eq!(threads.matches(r#""standing":"archived""#).count(), 4, "{threads}");
    assert_eq!(rig.status()["needs"], 0);
    assert!(!rig.home().exists(), "the project it was started in is untouched");

    let states: Vec<_> =
        rig.root().join("state").read_dir().unwrap().map(|state| state.unwrap().path()).collect();
    let [state] = &states[..] else { panic!("{states:?}") };
    client.keys("C-b d");
    assert_eq!(client.wait_exit(), 0);
    let client = rig.attach(&["demo"], 80, 24);
    client.wait_for("kill-server stops the demo");
    client.keys("C-b : kill-server Enter");
    client.wait_for("y yes");
    client.keys("y");
    assert_eq!(client.wait_exit(), 0);
    client.wait_for("has stopped");
    until("the demo to be removed", || {
        (!project.parent().unwrap().exists() && !state.exists()).then_some(())
    });
}

/// Sends `keys` at the menu, and takes each offer until the menu is back. Says whether it offers more.
fn play_encore(rig: &Rig, client: &Client, keys: &str) -> bool {
    let menus = || rig.history("overview").matches("For more, send a number").count();
    let (before, mut taken) = (menus(), String::new());
    client.keys(keys);
    until("the menu", || {
        let screen = rig.capture("overview");
        let offer =
            screen.trim_end().lines().last().and_then(|line| line.strip_prefix("> ")).unwrap_or_default();
        if screen.contains("You have seen every scene") {
            return Some(false);
        }
        if offer.contains(' ') && !offer.starts_with("Show me") && !offer.starts_with('[') && offer != taken {
            taken = offer.to_owned();
            rig.ok(&["send-keys", "overview", "Enter"]);
        }
        (offer.starts_with("Show me") && menus() > before).then_some(true)
    })
}

#[test]
fn every_encore_plays_from_the_menu() {
    let (rig, client) = begin(80, 24);
    settle(&rig, &client, "proposes db", "y");
    settle(&rig, &client, "proposes api", "y");
    settle(&rig, &client, "asks permission: db/migrations", "y");
    client.wait_for("I sent it back");
    settle(&rig, &client, "review: Index the orders", "y");
    settle(&rig, &client, "the most that one page may hold", "2");
    finish(&rig, &client);
    let first_life = rig.agent("db");
    client.wait_for("2  Show me claims and issues");
    assert!(play_encore(&rig, &client, "2 Enter"));
    rig.wait_need("negative amount");
    while play_encore(&rig, &client, "Enter") {}

    let (db, said) = (rig.agent("db"), rig.history("overview"));
    assert!(db["pid"] != first_life["pid"] && db["conversation"] != first_life["conversation"]);
    assert!(said.contains("From my memory: Money is kept in whole cents"), "{said}");
    let api = PathBuf::from(rig.agent("api")["worktree"].as_str().unwrap());
    rig.wait_need("Task refunds is yours to judge");
    assert_eq!(rig.call("read_task", serde_json::json!({"id": "refunds"}))["failures"], 1);
    assert!(api.join("db/PAGES.md").exists() && rig.history("api").contains("denied: db/PAGES.md"));

    client.keys("C-b j");
    client.wait_for("One small job");
    client.send("add a changelog\r");
    rig.wait_need("asks for review: Add a changelog");
    rig.ok(&["merge", "approve", "add-changelog"]);
    until("the job to leave", || (!rig.ok(&["agent", "list"]).contains("add-changelog")).then_some(()));
    assert!(project(&rig).join("CHANGELOG.md").exists());

    client.keys("C-b @");
    client.wait_for("A branch, a folder");
    client.keys("Enter");
    client.wait_for("Adopt an agent");
    client.send("writer\r\r\r\rdocs");
    client.keys("C-s");
    rig.wait_pane("writer", "your own docs folder");
    assert_no_step_failed(&rig);
}

#[test]
fn only_a_demo_is_removed_and_one_that_crashed_goes_at_the_next() {
    let rig = Rig::new();
    let namesake = rig.root().join("fleet-demo-mine/shop");
    rig.write(namesake.join("work.txt"), "mine");
    rig.ok(&["-C", namesake.to_str().unwrap(), "start"]);
    rig.ok(&["-C", namesake.to_str().unwrap(), "kill-server"]);

    let client = rig.attach(&["demo"], 80, 24);
    client.wait_for("Press Enter to send");
    let crashed = project(&rig);
    client.keys("C-b d");
    client.wait_exit();

    rig.kill_everything();

    assert!(crashed.exists());
    rig.attach(&["demo"], 80, 24).wait_for("Press Enter to send");
    assert!(!crashed.exists() && namesake.join("work.txt").exists());
}

#[test]
fn the_tour_goes_on_after_a_no_on_a_large_screen() {
    let (rig, client) = begin(200, 50);
    settle(&rig, &client, "proposes db", "n");
    client.wait_for("The tour needs db");
    client.keys("Enter");
    settle(&rig, &client, "proposes db", "y");
    settle(&rig, &client, "proposes api", "y");
    settle(&rig, &client, "asks permission: db/migrations", "n");
    rig.wait_pane("db", "No index, then");
    settle(&rig, &client, "the most that one page may hold", "1");
    finish(&rig, &client);
    let project = project(&rig);
    assert_eq!(rig.git(&["-C", project.to_str().unwrap(), "rev-list", "--count", "main..fleet/db"]), "0");
}
