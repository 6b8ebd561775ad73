//! What every CLI must do. The table in `docs/reference/harnesses.md` is made from the list of these tests.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;
use crate::{adopt, gate, mail, memory, outages, sessions, states};

/// Each row is an ability, the test that shows it, and the CLIs that fall short, with the table's words for that.
macro_rules! suite {
    ($($ability:literal: $name:ident = $test:path $(, $short:ident $words:literal)*;)+) => {
        const ROWS: &[(&str, &[(Cli, &str)])] = &[$(($ability, &[$((Cli::$short, $words)),*])),+];
        $(mod $name {
            use super::*;
            macro_rules! test {
                $(($function:ident $short) => {};)*
                ($function:ident $cli:ident) => {
                    #[test]
                    fn $function() {
                        crate::rig::isolated(|| $test(Cli::$cli));
                    }
                };
            }
            test!(claude Claude);
            test!(codex Codex);
            test!(gemini Gemini);
            test!(opencode OpenCode);
            test!(pi Pi);
            test!(copilot Copilot);
            test!(qwen Qwen);
        })+
    };
}

suite! {
    "Its state, compaction too; its tokens; its transcript": state = shows_its_state_and_is_counted;
    "A dialog is seen, and mail leaves it alone": dialog = mail::leaves_a_dialog_alone, Pi "has none";
    "Its trust dialog too": trust = states::at_a_trust_dialog, OpenCode "has none";
    "Mail leaves a draft alone": draft = mail::leaves_a_draft_alone;
    "Mail comes at a turn's end": turn_end = mail::waits_for_the_end_of_a_turn;
    "A turn's end outlasts a crash": crash = mail::reaches_an_agent_whose_last_turn_ended_in_a_crash;
    "Urgent mail interrupts": urgent = mail::interrupts_when_urgent;
    "The gate before an edit": edits = gate::denies_a_foreign_edit_and_a_forbidden_line_and_reports_sed;
    "Fleet's tools; sleep; the briefing": sleep = memory::wakes_fresh_with_its_memory_the_change_and_the_mail;
    "Resume": resume = sessions::resume_after_a_shutdown;
    "Your own hooks run too": own_hooks = sessions::run_the_users_own_hooks_too;
    "Adoption": adoption = adopt::a_promoted_one_does_too;
    "A usage limit holds its mail": limit = outages::mail_outlasts_a_limit;
    "A lost login holds its mail": login = outages::a_prompt_outlasts_a_lost_login;
}

fn shows_its_state_and_is_counted(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.when(
        "think-hard",
        json!({"until": "think-hard", "text": "A heron, I think.", "input_tokens": 70_001}),
    );
    stage.say("think-hard");
    stage.wait_state("working");
    stage.model.release("think-hard");
    stage.wait_screen("A heron");
    stage.wait_state("idle");
    // Requests for a title and the like are counted only where the CLI records them.
    let served = || [stage.model.tokens(|it| it["side"] == false), stage.model.tokens(|_| true)];
    until("the count", || {
        served().contains(&stage.rig.json(&["usage"])["total"]["tokens"].as_u64()?).then_some(())
    });

    let past = stage.rig.json(&["pane", "transcript", "api"])["name"].clone();
    let text = stage.rig.ok(&["capture", "--history", past.as_str().unwrap()]);
    assert!(text.contains("> think-hard") && text.contains("A heron, I think."), "{text}");
    stage.rig.ok(&["close", past.as_str().unwrap()]);

    stage.say("and-more");
    stage.model.wait_sent("and-more");
    stage.wait_state("idle");
    // The request for a summary may or may not offer tools.
    stage.model.script(json!({"until": "summary", "side": true}));
    stage.model.script(json!({"until": "summary"}));
    stage.say(if matches!(cli, Cli::Gemini | Cli::Qwen) { "/compress" } else { "/compact" });
    stage.wait_state("working compacting");
    stage.model.release("summary");
    stage.wait_state("idle");

    stage.model.script(json!({"when": "go-wrong", "status": 400}));
    stage.say("go-wrong");
    stage.wait_state("idle error");
}

#[test]
fn the_manual_has_this_table() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let row = |first: &str, cell: &dyn Fn(Cli) -> String| {
        format!("| {first} | {} |\n", Cli::ALL.map(cell).join(" | "))
    };
    let defined = |cli: Cli, key: &str| {
        let text = fs::read_to_string(root.join(format!("config/harnesses/{}.yaml", cli.name()))).unwrap();
        text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).map(str::to_owned)
    };
    let mut table = row("", &|cli| format!("`{}`", cli.name())) + &"|---".repeat(8) + "|\n";
    table += &row("Tested with", &|cli| {
        let version = defined(cli, "tested_with").unwrap();
        assert!(include_str!("package.json").contains(&format!("\"{version}\"")), "{cli:?}");
        version
    });
    for (ability, short) in ROWS {
        table += &row(ability, &|cli| short.iter().find(|it| it.0 == cli).map_or("yes", |it| it.1).into());
    }
    let either = |holds: bool, yes: &str, no: &str| if holds { yes } else { no }.to_owned();
    table += &row("Mail while you have a draft", &|cli| either(cli.has_inbox(), "arrives", "waits"));
    table += &row("Mail in one piece, in bytes", &|cli| defined(cli, "mail_limit").unwrap_or("8000".into()));
    table += &row("`effort`", &|cli| either(defined(cli, "effort").is_some(), "yes", "ignored"));
    table +=
        &row("A budget in dollars; yes or no from the queue", &|cli| either(cli == Cli::Claude, "yes", "no"));

    let path = root.join("docs/reference/harnesses.md");
    let page = fs::read_to_string(&path).unwrap();
    let wanted = format!("# Agent CLIs\n\n{table}\n{}", page.splitn(3, "\n\n").last().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, wanted).unwrap();
    }
    assert!(page == wanted, "docs/reference/harnesses.md is out of date: run this test with UPDATE_DOCS=1");
}

#[test]
fn doctor_tries_a_harness_of_ones_own() {
    crate::rig::isolated(|| {
        let stage = Stage::new(Cli::Pi, true);
        let own =
            json!({"harnesses": {"mine": {"like": "pi"}, "broken": {"like": "pi", "command": ["false"]}}});
        stage.rig.write(".fleet/fleet.yaml", &own.to_string());
        stage.rig.ok(&["trust"]);
        stage.rig.ok(&["start", "--bare"]);
        (0..2).for_each(|_| stage.reply_to("test of your set-up", "ready"));
        let said = stage.rig.ok(&["doctor", "--try", "mine"]);
        assert!(said.contains("mine resumes its conversation") && said.lines().count() == 4, "{said}");
        let failed = stage.rig.run(&["doctor", "--try", "broken"]);
        assert!(
            failed.code == 1 && failed.stdout.contains("it is not so that broken starts"),
            "{}",
            failed.stdout
        );
        assert_eq!(stage.rig.call("list_fleet", json!({}))["agents"], json!([]));
    });
}
