//! Records what the CLIs print during a turn, for the `replay` benchmark.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::cli::Cli;
use crate::rig::{Client, isolated};
use crate::stage::{BEFORE_ENTER, Stage};

/// A quarter of the benchmark's terminal, less the borders.
const SIZE: (u16, u16) = (96, 22);

/// How long the model thinks before each of its replies.
const THOUGHT_SECONDS: u64 = 2;

#[test]
#[ignore = "writes benches/terminal/recordings"]
fn record_a_turn_of_each() {
    isolated(|| {
        for (cli, ready) in [
            (Cli::Claude, "accept edits"),
            (Cli::Codex, "Ask Codex"),
            (Cli::Gemini, "Type your message"),
            (Cli::OpenCode, "Ask anything"),
        ] {
            let path =
                format!("{}/benches/terminal/recordings/{}.rec", env!("CARGO_MANIFEST_DIR"), cli.name());
            fs::write(path, record(cli, ready)).unwrap();
        }
    });
}

/// Each piece of output follows a line with its time in milliseconds and its length. All before the prompt is at 0.
fn record(cli: Cli, ready: &str) -> Vec<u8> {
    let Stage { rig, model, .. } = &Stage::new(cli, true);
    let mut command = cli.run_unasked("seq 7000 7040");
    command["stall"] = THOUGHT_SECONDS.into();
    model.when("page-the-orders", command);
    let steps: String =
        (1..=12).map(|n| format!("{n}. Page `orders` by **{n}0** rows, and keep the cursor.\n")).collect();
    model.when_result(
        "7040",
        json!({"stall": THOUGHT_SECONDS, "text": format!("## The plan\n\n{steps}\nFinis.")}),
    );

    let client = Client::spawn(&rig.program(rig.bin().join(cli.name()), cli.unattended()), SIZE.0, SIZE.1);
    client.wait_for(ready);
    client.paste("page-the-orders");
    client.wait_for("page-the-orders");
    thread::sleep(BEFORE_ENTER);
    client.send("\r");
    let (began, mut taken, mut recording) = (Instant::now(), 0, Vec::new());
    loop {
        let (is_over, raw) = (client.text().contains("Finis."), client.raw());
        if raw.len() > taken {
            recording.extend(format!("{} {}\n", began.elapsed().as_millis(), raw.len() - taken).bytes());
            recording.extend(&raw[std::mem::replace(&mut taken, raw.len())..]);
        }
        assert!(began.elapsed() < crate::rig::PATIENCE, "{}", client.text());
        if is_over {
            return recording;
        }
        thread::sleep(Duration::from_millis(2));
    }
}
