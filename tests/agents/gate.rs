//! The gate stops each CLI's own edit tool, and its model is told why.

use std::fs;

use crate::cli::Cli;
use crate::stage::Stage;

const MAP: &str = "\
owners: {db-: [db/]}
rules:
  - {in: '*.rs', forbid: 'thread::spawn', why: Periodic work goes through the one scheduler.}
";

pub fn denies_a_foreign_edit_and_a_forbidden_line_and_reports_sed(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.rig.write("ownership.yaml", MAP);
    stage.rig.write("db/pool.rs", "fn pool() {}\n");
    stage.rig.git(&["add", "."]);
    stage.rig.git(&["commit", "-qm", "Add the database"]);
    // The gate must hold where the CLI itself asks nothing.
    stage.configure(cli.unattended());
    stage.spawn();
    stage.rig.spawn_shell("db");
    stage.wait_state("idle");

    let attempts = [
        ("cross-over", "db/index.sql", "CREATE INDEX", "db/index.sql belongs to db"),
        ("go-parallel", "timer.rs", "thread::spawn(tick);", "Periodic work goes through the one scheduler."),
    ];
    for (prompt, path, text, reason) in attempts {
        stage.model.when(prompt, cli.write(&stage.file(path), text));
        stage.say(prompt);
        stage.model.wait_sent(reason);
        stage.wait_state("idle");
        assert!(!stage.file(path).exists(), "{path}");
    }

    stage.model.when("stay-home", cli.write(&stage.file("notes.txt"), "mine"));
    stage.say("stay-home");
    crate::rig::until("the allowed edit", || stage.file("notes.txt").exists().then_some(()));
    stage.wait_state("idle");

    // Qwen Code takes `sed -i` for an edit, and wants the file read first.
    let command =
        if cli == Cli::Qwen { "echo 'fn lake() {}' > db/pool.rs" } else { "sed -i s/pool/lake/ db/pool.rs" };
    stage.model.when("use-sed", cli.run_unasked(command));
    stage.say("use-sed");
    stage.model.wait_sent("db/pool.rs belongs to db");
    stage.wait_need("api changed db/pool.rs");
    assert_eq!(fs::read_to_string(stage.file("db/pool.rs")).unwrap(), "fn lake() {}\n");
}
