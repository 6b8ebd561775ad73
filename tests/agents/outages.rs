//! Usage limits, lost logins and the operator's stop.

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(all_carry_on_after_a_limit, a_stop_ends_a_turn);

/// A refusal that the CLI does not spend minutes retrying by itself.
fn limit(cli: Cli) -> Value {
    let violations = json!([{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]);
    let daily = json!({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations});
    match cli {
        Cli::Claude => json!({"status": 429, "headers": {"x-should-retry": "false"}}),
        Cli::Codex => json!({"status": 429, "error": {"type": "usage_limit_reached", "plan_type": "plus"}}),
        Cli::Gemini => json!({"status": 429, "text": "Quota exceeded", "error": {"details": [daily]}}),
        Cli::Qwen => {
            let headers = json!({"x-should-retry": "false"});
            json!({"status": 429, "text": "Your quota is exhausted, and will reset at noon", "headers": headers})
        }
        _ => {
            let headers = json!({"x-should-retry": "false", "retry-after": "7200"});
            json!({"status": 429, "text": "You have reached your usage limit", "headers": headers})
        }
    }
}

fn needs(stage: &Stage) -> Vec<Value> {
    stage.rig.json(&["needs"])["needs"].as_array().unwrap().clone()
}

fn all_carry_on_after_a_limit(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.rig.call("spawn_agent", json!({"prefix": "db", "responsibility": "The database"}));
    stage.rig.wait_state("db", "idle");
    let mut refusal = limit(cli);
    refusal["until"] = "spell".into();
    stage.model.script(refusal);
    let threads = ["api", "db"].map(|to| {
        let mail = json!({"to": to, "subject": "A request", "body": format!("job-of-{to}")});
        stage.rig.call("send_message", mail)["thread"].clone()
    });
    stage.model.wait_sent("job-of-api");
    stage.model.wait_sent("job-of-db");
    stage.model.release("spell");
    for name in ["api", "db"] {
        until("the limit to hold it", || (stage.rig.agent(name)["held"]["kind"] == "limit").then_some(()));
    }
    assert_eq!(stage.agent()["detail"], "limit");
    assert_eq!(needs(&stage).len(), 1);

    stage.model.script(json!({"text": "ok"}));
    stage.reply_to("job-of-api", "Done");
    stage.reply_to("job-of-db", "Done");
    for thread in &threads {
        assert_eq!(stage.wait_reply(thread), "Done");
    }
    assert!(needs(&stage).iter().all(|need| need["kind"] == "mail"));
}

pub fn a_prompt_outlasts_a_lost_login(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.script(json!({"status": 401, "headers": {"x-should-retry": "false"}}));
    stage.say("mend-the-paging");
    stage.wait_state("idle login");
    stage.wait_need("has lost its login");
    stage.model.script(json!({"text": "ok"}));
    assert!(stage.model.wait_sent("Carry on with what").holds("mend-the-paging"));
    until("the need to end", || needs(&stage).is_empty().then_some(()));
}

fn a_stop_ends_a_turn(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.hold("think-hard");
    stage.mail("normal", "think-hard");
    stage.model.wait_sent("think-hard");
    stage.wait_state("working");
    stage.reply_to("next-job", "Will do");
    let thread = stage.mail("normal", "next-job");
    stage.rig.ok(&["stop"]);
    stage.wait_state("idle interrupted");
    assert_eq!(stage.messages(&thread)[0]["state"], "queued");
    stage.rig.ok(&["unpause"]);
    stage.model.wait_sent("next-job");
}

#[test]
fn claude_code_waits_for_the_reset_of_a_subscription() {
    crate::rig::isolated(|| {
        let mut stage = Stage::new(Cli::Claude, true);
        stage.rig.unset_env("ANTHROPIC_API_KEY");
        stage.rig.set_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token-for-offline-tests");
        stage.spawn();
        stage.wait_state("idle");
        let headers = json!({
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "anthropic-ratelimit-unified-reset": (jiff::Timestamp::now().as_second() + 7200).to_string(),
        });
        stage.model.script(json!({"status": 429, "headers": headers}));
        let thread = stage.mail("normal", "night-job");
        stage.wait_need("usage limit until");
        stage.model.script(json!({"text": "ok"}));
        stage.reply_to("night-job", "Done");
        stage.rig.ok(&["unpause"]);
        assert_eq!(stage.wait_reply(&thread), "Done");
    });
}

#[test]
fn one_key_moves_an_agent_at_its_limit_to_another_cli() {
    crate::rig::isolated(|| {
        let mut stage = Stage::new(Cli::Claude, true);
        Cli::Pi.install(&mut stage.rig, &stage.model.url, true);
        stage.spawn();
        stage.wait_state("idle");
        stage.rig.ok(&["--as", "api", "call", "save_context", r#"{"text": "The cursor is opaque"}"#]);
        let mut refusal = limit(Cli::Claude);
        refusal["headers"]["retry-after"] = "3600".into();
        stage.model.script(refusal);
        let thread = stage.mail("normal", "night-job");
        until("the offer", || (stage.wait_need("usage limit")["to"] == "pi").then_some(()));

        let client = stage.rig.attach(&["attach"], 120, 35);
        client.wait_for("Agents");
        client.keys("C-b a");
        client.wait_for("move them to pi");
        client.picture("limit");
        client.keys("y");
        until("the move", || (stage.agent()["harness"] == "pi").then_some(()));
        stage.model.script(json!({"text": "ok"}));
        let mut reply = Cli::Pi.call("reply_to_thread", json!({"thread": thread, "body": "Done"}));
        reply["when"] = "You have moved".into();
        stage.model.script(reply);
        assert_eq!(stage.wait_reply(&thread), "Done");
        let sent = stage.model.wait_sent("You have moved");
        assert!(sent.holds("The cursor is opaque") && sent.text.contains("night-job"));
    });
}

/// The short form of [`all_carry_on_after_a_limit`].
pub fn mail_outlasts_a_limit(cli: Cli) {
    let stage = Stage::idle(cli);
    stage.model.script(limit(cli));
    let thread = stage.mail("normal", "night-job");
    stage.wait_need("usage limit");
    assert_eq!(stage.agent()["detail"], "limit");
    stage.model.script(json!({"text": "ok"}));
    stage.reply_to("night-job", "Done");
    stage.rig.ok(&["unpause"]);
    assert_eq!(stage.wait_reply(&thread), "Done");
}
