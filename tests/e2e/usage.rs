//! Counting what agents spend, and stopping them at a budget.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mail::{needs, posts, send};
use crate::rig::{Rig, until};

fn with_budget(budget: &str) -> Rig {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", &format!("budget: {budget}\n"));
    rig.ok(&["start", "--bare"]);
    rig.spawn_scripted("api");
    rig.spawn_scripted("db");
    rig
}

#[track_caller]
fn wait_total(rig: &Rig, tokens: u64) -> Value {
    until(&format!("{tokens} tokens"), || {
        Some(rig.json(&["usage"])).filter(|usage| usage["total"]["tokens"] == tokens)
    })
}

fn column(usage: &Value, list: &str, key: &str) -> Value {
    usage[list].as_array().unwrap().iter().map(|row| json!([row[key], row["tokens"]])).collect()
}

fn transcript(rig: &Rig, name: &str) -> PathBuf {
    rig.state().join(format!("transcripts/{}.jsonl", rig.agent(name)["conversation"].as_str().unwrap()))
}

fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn reply(id: &str, output: u64) -> String {
    let message = json!({"id": id, "usage": {"cache_read_input_tokens": 100, "output_tokens": output}});
    format!("{}\n", json!({"type": "assistant", "message": message}))
}

#[test]
fn tokens_are_told_by_agent_and_by_who_woke_it() {
    let rig = with_budget("{}");
    rig.type_line("api", "@spend 1000");
    wait_total(&rig, 1000);
    rig.call_as("db", "send_message", json!({"to": "api", "subject": "Work", "body": "@spend 200\n@call reply_to_thread {\"thread\": \"{thread}\", \"body\": \"Done\", \"close\": true}"}));
    wait_total(&rig, 1200);
    rig.call("send_message", json!({"to": "db", "subject": "Work", "body": "@spend 30\n@reply done"}));
    let usage = wait_total(&rig, 1230);
    assert_eq!(column(&usage, "agents", "agent"), json!([["api-", 1200], ["db-", 30]]));
    assert_eq!(column(&usage, "causes", "cause"), json!([["operator", 1030], ["db-", 200]]));
    assert_eq!(usage["total"]["cost_usd"], Value::Null);
    assert_eq!(rig.json(&["usage", "db", "--days", "65535"])["total"]["tokens"], 30);
    assert!(rig.ok(&["summary"]).contains("1.2k tokens"));
    assert!(rig.refused(&["usage", "apo"]).contains("api-"));

    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("1.2k tok");
    client.keys("C-b U");
    for text in ["Today: 1.2k tokens", "█████", "Woken by"] {
        client.wait_for(text);
    }
    client.keys("Left");
    client.wait_for(": 0 tokens");
}

#[test]
fn nothing_is_counted_twice_or_missed_across_a_crash() {
    let rig = with_budget("{}");
    rig.type_line("api", "@spend 1000");
    wait_total(&rig, 1000);
    let (path, torn) = (transcript(&rig, "api"), reply("c", 7));
    append(&path, &[&reply("a", 1), "not json\n", &reply("a", 5), &torn[..20]].concat());
    append(&path.with_extension("").join("subagents/agent-1.jsonl"), &reply("b", 20));
    rig.type_line("api", "@say read it");
    wait_total(&rig, 1225);

    append(
        &path,
        &[&torn[20..], &reply("a", 6), "{\"type\":\"cost-state\",\"totalCostUSD\":0.25}\n"].concat(),
    );
    rig.kill_server_process();
    assert_eq!(wait_total(&rig, 1333)["total"]["cost_usd"], 0.25);

    // A file that is written anew, shorter, holds old replies and new.
    fs::write(&path, [reply("c", 7), reply("d", 1)].concat()).unwrap();
    rig.type_line("api", "@say again");
    wait_total(&rig, 1434);
}

#[test]
fn an_agent_is_warned_of_then_stopped_and_its_mail_waits_for_leave() {
    let rig = with_budget("{agent: 1k tokens}");
    rig.type_line("api", "@spend 800");
    let warning = rig.wait_need("api has nearly spent its budget of 1k tokens");
    rig.ok(&["dismiss", warning["id"].as_str().unwrap()]);
    rig.type_line("api", "@spend 300");
    let stop = rig.wait_need("api has spent its budget");
    rig.refused(&["dismiss", stop["id"].as_str().unwrap()]);

    let held = send(&rig, "operator", "api", "Hello");
    rig.kill_server_process();
    let free = send(&rig, "operator", "db", "Hello");
    until("db's reply", || (posts(&rig, &free).len() > 1).then_some(()));
    assert_eq!(posts(&rig, &held)[0]["state"], "queued");
    assert_eq!(rig.agent("api")["held"]["kind"], "budget");
    rig.refused(&["--as", "api", "budget", "allow", "api"]);
    assert!(rig.refused(&["budget", "allow", "api", "--more", "$1"]).contains("same unit"));
    assert!(rig.refused(&["budget", "allow"]).contains("no budget.day"));

    let client = rig.attach(&["attach"], 80, 24);
    client.wait_for("shop");
    client.keys("C-b a");
    client.wait_for("allow more");
    client.keys("y");
    until("api's reply", || (posts(&rig, &held).len() > 1).then_some(()));
    assert_eq!(rig.json(&["usage"])["budgets"][0]["limit"], 2100);
}

#[test]
fn a_stopped_fleet_starts_no_agent_until_its_budget_is_raised() {
    let rig = with_budget("{day: 1k tokens}");
    rig.type_line("api", "@spend 1000");
    rig.wait_need("The fleet has spent its budget");
    let web =
        rig.call("spawn_agent", json!({"prefix": "web", "responsibility": "Pages", "harness": "scripted"}));
    assert_eq!(web["pid"], Value::Null);
    rig.write(".fleet/fleet.yaml", "budget: {day: 1M tokens}\n");
    until("web to start", || rig.agent("web")["pid"].as_u64());
    assert!(needs(&rig).is_empty());
}

#[test]
fn doctor_names_a_budget_that_cannot_be_read_or_enforced() {
    let rig = Rig::new();
    rig.ok(&["init"]);
    rig.write(".fleet/fleet.yaml", "budget: {day: 20M tokens, agent: $10}\n");
    assert!(rig.ok(&["doctor"]).contains("budget.agent is in dollars"));
    rig.write(".fleet/fleet.yaml", "format: 1\nbudget: {day: 10}\n");
    let said = rig.run(&["doctor"]).stdout;
    assert!(said.contains("line 2") && said.contains("is no amount"), "{said}");
}
