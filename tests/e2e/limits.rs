//! The limits in `docs/reference/limits.md`. Each is passed by far, at a server that has a cap on its memory and its CPU time.

#![cfg(target_os = "linux")]

use std::fs;

use rustix::process::Resource;
use serde_json::json;

use crate::mail::{fleet_of, inbox, send};
use crate::rig::{Rig, process, until};

/// Runs `test` on a fleet whose server dies if it takes 512 MB or 40 s of CPU, and checks that it has not.
fn capped(test: impl FnOnce(&Rig)) {
    let rig = fleet_of(&["api", "db"]);
    let server = rig.status()["pid"].clone();
    process::limit(process::id(&server), Resource::Data, 512 << 20);
    process::limit(process::id(&server), Resource::Cpu, 40);
    test(&rig);
    send(&rig, "db", "api", "Still here");
    assert_eq!(
        (inbox(&rig, "api").pop().unwrap()["subject"].as_str(), &rig.status()["pid"]),
        (Some("Still here"), &server)
    );
}

#[test]
fn a_request_that_is_too_long_too_deep_or_too_full_is_refused() {
    capped(|rig| {
        let call = |args: String| {
            format!(r#"{{"id":"","identity":{{}},"op":{{"call":{{"verb":"status","args":{args}}}}}}}"#)
        };
        for (args, cause) in [
            (format!("\"{}\"", "x".repeat(70 << 20)), "at most 64 MB"),
            ("[".repeat(100_000), "recursion limit"),
            (format!("[{}0]", "0,".repeat(8_000_000)), "at most 500000 values"),
        ] {
            let refusal = rig.wire().ask(&call(args)).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    });
}

#[test]
fn an_overlong_line_costs_an_mcp_session_one_error() {
    let rig = fleet_of(&["api"]);
    let input = "x".repeat(70 << 20) + "\n" + r#"{"id": 1, "method": "ping"}"#;
    let answers = rig.run_with_input(&["--as", "api", "mcp"], input).stdout;
    let [refusal, pong] = answers.lines().collect::<Vec<_>>()[..] else { panic!("{answers}") };
    assert!(refusal.contains("at most 64 MB") && pong.contains(r#""result":{}"#), "{answers}");
}

#[test]
fn no_argument_of_a_tool_takes_a_flood_of_text_into_the_home() {
    capped(|rig| {
        let (mut wire, flood) = (rig.wire(), "word ".repeat(600_000));
        for (verb, args, keys) in [
            ("send_message", json!({"to": "db", "subject": "Hi", "body": "Hi"}), "to subject body"),
            ("ask_operator", json!({"question": "Why?"}), "question"),
            ("report_issue", json!({"title": "Slow", "detail": "Very"}), "title detail"),
            ("claim", json!({"resource": "db"}), "resource purpose"),
            ("save_context", json!({}), "text"),
            ("add_task", json!({"id": "job", "spec": "Acceptance:\n- commit"}), "id spec"),
            ("add_goal", json!({"title": "Ship", "steps": ["One"]}), "title criterion"),
            ("open_loop", json!({}), "text"),
            ("witness", json!({}), "note"),
            (
                "spawn_agent",
                json!({"prefix": "web", "responsibility": "Pages", "harness": "shell"}),
                "responsibility launch_prompt model",
            ),
            ("start_work", json!({}), "name"),
            ("search_docs", json!({}), "query"),
        ] {
            for key in keys.split(' ') {
                let mut args = args.clone();
                args[key] = json!(flood);
                let said =
                    wire.call("api", verb, args).map_or_else(|refusal| refusal, |result| result.to_string());
                assert!(said.len() < 2000 && !said.contains("unknown field"), "{verb} {key}: {said:.300}");
            }
        }
        let large = rig.program("find", &[".fleet", "-size", "+200k"]).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&large), "");
    });
}

#[test]
fn a_file_that_is_too_large_too_deep_or_an_alias_bomb_is_refused() {
    let bomb = (1..30).fold("a0: &a0 [x]\n".to_owned(), |text, level| {
        text + &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "))
    });
    capped(|rig| {
        for (text, cause) in [
            ("#".repeat(2 << 20), "larger than 1 MB"),
            ("[".repeat(500_000), "levels deep"),
            (bomb, "aliases"),
        ] {
            for file in ["fleet.yaml", "ownership.yaml", "proposed-agents.yaml"] {
                rig.write(rig.home().join(file), &text);
                until(&format!("{file} to be refused with {cause:?}"), || {
                    Some(rig.ok(&["needs"])).filter(|needs| needs.contains(file) && needs.contains(cause))
                });
                rig.write(rig.home().join(file), "");
            }
        }
        let huge = rig.home().join("channel/inbox/api-huge.md");
        fs::File::create(&huge).unwrap().set_len(4 << 30).unwrap();
        rig.wait_need("larger than 8 MB");
        fs::remove_file(huge).unwrap();
    });
}

#[test]
fn an_escape_sequence_that_never_ends_takes_no_memory() {
    capped(|rig| {
        let flood = r"for start in ']0;' ']52;c;' P _ '[1'; do printf '\033%s' $start; head -c 12000000 /dev/zero | tr '\0' 1; printf '\030'; done";
        let peak = || -> u64 {
            let peak = process::field(process::id(&rig.status()["pid"]), "VmHWM").unwrap();
            peak.trim_end_matches(" kB").parse().unwrap()
        };
        let before = peak();
        rig.run_script("wild", &format!("{flood}; echo the end; exec cat"));
        assert_eq!(rig.wait_pane("wild", "the end"), "the end\n");
        assert!(peak() < before + 30_000, "from {before} kB to {} kB", peak());
    });
}

#[test]
fn an_agent_in_a_loop_is_refused_and_the_others_are_not() {
    capped(|rig| {
        rig.write(".fleet/fleet.yaml", "limits: {calls: 50}");
        rig.spawn_shell("web");
        let mut wire = rig.wire();
        let refusals: Vec<_> =
            (0..60).filter_map(|_| wire.call("web", "list_fleet", json!({})).err()).collect();
        assert!(
            refusals.len() == 10 && refusals[0].contains("more than 50 calls in a minute"),
            "{refusals:?}"
        );
        rig.wait_need("web has made more than 50 calls");
    });
}

#[test]
fn a_verb_whose_arguments_are_shared_with_another_refuses_a_misspelt_one_too() {
    let rig = Rig::started();
    assert!(rig.refused(&["call", "git_diff", r#"{"stagde": true}"#]).contains("unknown field `stagde`"));
}
