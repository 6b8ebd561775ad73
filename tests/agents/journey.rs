//! The whole path, as an operator takes it, with Claude Code.

use serde_json::json;

use crate::cli::Cli;
use crate::rig::isolated;
use crate::rig::{Signal, until};
use crate::stage::Stage;

#[test]
fn the_architect_hires_a_specialist_and_both_outlive_the_client_and_a_shutdown() {
    isolated(|| {
        let stage = Stage::new(Cli::Claude, true);
        let Stage { rig, model, cli } = &stage;
        model.when(
            "hire someone",
            cli.call("spawn_agent", json!({"prefix": "api", "responsibility": "Paging"})),
        );
        let mail = json!({"to": "api", "subject": "Last page", "body": "It repeats a row."});
        model.when("brief them", cli.call("send_message", mail));
        stage.reply_to("It repeats a row.", "An offset was wrong.");

        let client = rig.attach(&[], 200, 50);
        client.wait_for("3  Start a team with claude");
        assert_eq!(rig.status()["panes"], json!([]), "no agent starts without a key");
        client.keys("3");
        client.wait_for("Read this project.");
        client.keys("C-u C-s");
        client.wait_for("manual mode on");
        let say = |text: &str| {
            rig.wait_state("overview", "idle");
            rig.ok(&["focus", "overview"]);
            client.paste(text);
            client.keys("Enter");
        };

        say("hire someone");
        stage.wait_need("overview proposes api");
        client.keys("C-b a");
        client.wait_for("approve");
        client.keys("y");
        client.wait_until("two tiles", |screen| screen.text().matches("manual mode on").count() == 2);

        stage.wait_state("idle");
        say("brief them");
        assert!(model.wait_sent("It repeats a row.").text.contains("from overview"));
        assert!(model.wait_sent("An offset was wrong.").text.contains("from api"));
        client.keys("C-b t / tools");
        // The bus panel is on the left of the tiles, and the timeline on their right.
        client.wait_until("the thread, and both agents' calls", |screen| {
            let text = screen.text();
            let columns = |row: &str, skip, take| row.chars().skip(skip).take(take).collect::<String>();
            let in_timeline = |who, tool| {
                text.lines()
                    .map(|row| columns(row, 150, 50))
                    .any(|row| row.contains(who) && row.contains(tool))
            };
            text.lines().any(|row| columns(row, 0, 30).contains("Last page"))
                && in_timeline("overview", "spawn_agent")
                && in_timeline("api", "reply_to")
        });

        client.keys("Escape");
        let names = ["overview", "api"];
        names.iter().for_each(|name| rig.wait_state(name, "idle"));
        let pids = names.map(|name| rig.pane(name)["pid"].clone());
        client.kill(Signal::KILL);
        client.wait_exit();
        let client = rig.attach(&[], 200, 50);
        client.wait_until("the same screens", |screen| {
            let shown = screen.text();
            names.iter().all(|name| rig.capture(name).lines().all(|line| shown.contains(line.trim())))
        });
        client.wait_for("Called fleet");
        assert_eq!(names.map(|name| rig.pane(name)["pid"].clone()), pids);

        rig.ok(&["kill-server"]);
        client.wait_exit();
        let client = rig.attach(&[], 200, 50);
        client.wait_for("Agents");
        stage.wait_need("Resume");
        client.keys("C-b a");
        client.wait_for("Resume the panes");
        client.keys("y");
        until("a new process", || rig.pane("api")["pid"].as_u64().filter(|pid| pids[1] != *pid));
        stage.exchange("And the first page?");
        assert!(model.wait_sent("And the first page?").holds("It repeats a row."));
    });
}
