//! What a newcomer sees of the real CLIs: the first change, and the room that each agent gets.

use std::path::Path;

use serde_json::json;

use crate::cli::Cli;
use crate::model::Model;
use crate::rig::{Rig, isolated, until};

mod first_change {
    for_each_cli!(@ a_first_reviewed_change_takes_one_command_and_five_keys, claude Claude, codex Codex);
}

/// With no settings at all, in a repo that the CLI already trusts.
fn a_first_reviewed_change_takes_one_command_and_five_keys(cli: Cli) {
    let mut rig = Rig::new();
    let model = Model::start(rig.root());
    cli.install(&mut rig, &model.url, true);
    model.when_result("", cli.call("wrap_up", json!({"message": "Add the notes"})));
    model.when("Note the valve", cli.write(Path::new("notes.txt"), "A valve"));
    let client = rig.attach(&[], 120, 35);
    client.wait_for("Do one job");
    client.keys("2");
    client.wait_gone("Open a shell");
    client.send("Note the valve\r");
    client.wait_for("in review");
    client.keys("C-b a");
    client.wait_for("notes.txt");
    client.keys("y");
    until("the merge", || (rig.read("notes.txt").trim_end() == "A valve").then_some(()));
}

#[test]
fn each_agent_has_room_for_its_dialog_at_every_size() {
    isolated(|| {
        let mut rig = Rig::new();
        rig.write("api/paging.py", "SIZE = 20\n\n\ndef pages(total):\n    return total // SIZE\n");
        rig.write("db/orders.py", "LIMIT = 20\n");
        rig.git(&["add", "."]);
        rig.git(&["commit", "-qm", "List the orders"]);
        let cast = [("api", Cli::Claude), ("db", Cli::Codex), ("web", Cli::Gemini)];
        let [api, db, _web] = cast.map(|(name, cli)| {
            std::fs::create_dir(rig.root().join(name)).unwrap();
            let model = Model::start(&rig.root().join(name));
            cli.install(&mut rig, &model.url, true);
            model
        });
        rig.ok(&["init"]);
        let args = [Cli::Claude.unattended(), Cli::Codex.args(), Cli::Gemini.args()];
        let agents = json!({"api": {"args": args[0]}, "db": {"args": args[1]}, "web": {"args": args[2]}});
        rig.write(".fleet/fleet.yaml", &json!({"agents": agents}).to_string());
        rig.ok(&["trust"]);
        rig.ok(&["start", "--bare"]);
        let client = rig.attach(&["attach"], 200, 50);
        let look_at_all = |scene: &str, text: &str| {
            for theme in ["light", "dark"] {
                rig.write_user_config(&format!("theme: {theme}"));
                client.wait_until("the theme", |screen| is_light(screen.cell(0, 0).bg) == (theme == "light"));
                for (cols, rows) in [(80, 24), (120, 35), (200, 50)] {
                    client.resize(cols, rows);
                    client.wait_until(text, |screen| {
                        screen.contains(text) && screen.row(rows - 1).contains("?")
                    });
                    for pane in rig.status()["panes"].as_array().unwrap() {
                        let side = |name: &str| pane[name].as_u64().unwrap();
                        assert!(side("cols") >= 72 && side("rows") >= 18, "{pane}");
                    }
                    client.picture(&format!("{scene}-{theme}-{cols}"));
                }
            }
        };
        for ((name, cli), part) in
            cast.into_iter().zip(["The HTTP API", "The schema and queries", "The pages"])
        {
            rig.ok(&["agent", "spawn", name, part, "--harness", cli.name()]);
            rig.ok(&["trust"]);
            rig.wait_state(name, "idle");
            if cli == Cli::Claude {
                look_at_all("one", "Claude Code");
            }
        }
        let ask =
            json!({"to": "db", "subject": "An index for paging", "body": "Please index orders by date."});
        api.when_result(
            "thread",
            json!({"text": "The last page is rounded away, and this test shows it. I have asked db for an index."}),
        );
        api.when_result("paging_test.py", Cli::Claude.call("send_message", ask));
        let test =
            "from api.paging import pages\n\n\ndef test_the_last_page_counts():\n    assert pages(41) == 3\n";
        api.when("The last orders never show", Cli::Claude.write(Path::new("api/paging_test.py"), test));
        db.when(
            "Please index orders",
            Cli::Codex.run("sqlite3 shop.db 'create index by_date on orders (date)'"),
        );
        rig.ok(&["send-keys", "--literal", "api", "The last orders never show. Find the cause."]);
        rig.wait_pane("api", "Find the cause.");
        rig.ok(&["send-keys", "api", "Enter"]);
        rig.wait_state("db", "blocked");
        rig.wait_state("api", "idle");
        rig.ok(&["focus", "db"]);
        look_at_all("three", "No, and tell Codex");
        (1..10).for_each(|number| drop(rig.spawn_scripted(&format!("part{number}"))));
        rig.ok(&["focus", "db"]);
        look_at_all("twelve", "No, and tell Codex");
    });
}

fn is_light(paper: crate::rig::Color) -> bool {
    matches!(paper, crate::rig::Color::Spec(rgb) if rgb.g > 128)
}
