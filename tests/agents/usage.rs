//! What fleet counts is what the model served, and a budget stops agents that would never stop.

use serde_json::{Value, json};

use crate::cli::Cli;
use crate::rig::until;
use crate::stage::Stage;

for_each_cli!(
    counts_what_the_model_counted,
    a_budget_in_dollars_binds_or_is_refused,
    a_ring_stops_at_the_budget_and_goes_on_when_allowed
);

fn tokens(usage: &Value) -> u64 {
    usage["total"]["tokens"].as_u64().unwrap()
}

/// Gemini CLI keeps no count of the requests that compress a conversation, which offer no tools.
fn is_recorded(request: &Value) -> bool {
    request["api"] != "gemini" || request["side"] == false
}

/// Waits until the model has been asked all that it will be, and fleet has the same total.
#[track_caller]
fn agree(stage: &Stage) -> Value {
    until("fleet's count to equal the model's", || {
        let agents = stage.rig.call("list_fleet", json!({}))["agents"].clone();
        let at_rest = agents.as_array().unwrap().iter().all(|agent| agent["activity"] == "idle");
        let (usage, served) = (stage.rig.json(&["usage"]), stage.model.tokens(is_recorded));
        (at_rest && tokens(&usage) == served).then_some(usage)
    })
}

fn subagent(cli: Cli, task: &str) -> Value {
    match cli {
        Cli::Claude => {
            json!({"tool": "Agent", "args": {"description": "helper", "prompt": task, "subagent_type": "general-purpose"}})
        }
        Cli::Codex => {
            let args = json!({"task_name": "helper", "message": task, "fork_turns": "none"});
            json!({"tool": "spawn_agent", "namespace": "collaboration", "args": args})
        }
        _ => json!({"tool": "invoke_agent", "args": {"agent_name": "generalist", "prompt": task}}),
    }
}

fn counts_what_the_model_counted(cli: Cli) {
    let stage = Stage::new(cli, true);
    stage.configure(cli.unattended());
    stage.spawn();
    stage.wait_state("idle");

    // A reply with both words and a call is written to the transcript more than once.
    let mut busy = cli.run_unasked("true");
    (busy["text"], busy["input_tokens"]) = ("Running it.".into(), 70_001.into());
    stage.model.when("first-job", busy);
    stage.say("first-job");
    stage.model.wait_sent("first-job");
    let usage = agree(&stage);
    assert_eq!(usage["causes"][0]["cause"], "operator");

    stage.model.when("hand-it-on", subagent(cli, "the-small-part"));
    if cli == Cli::Gemini {
        stage
            .model
            .when("the-small-part", json!({"tool": "complete_task", "args": {"result": {"response": "ok"}}}));
    }
    stage.say("hand-it-on");
    until("the subagent's request", || {
        (stage.model.tokens(|request| {
            request["text"]
                .as_str()
                .is_some_and(|text| text.contains("the-small-part") || text.contains("/root/helper"))
        }) > 0)
            .then_some(())
    });
    agree(&stage);

    stage.model.hold("slow-job");
    stage.say("slow-job");
    stage.model.wait_sent("slow-job");
    stage.rig.ok(&["restart"]);
    stage.model.release("slow-job");
    agree(&stage);

    stage.rig.ok(&["agent", "restart", "api"]);
    stage.wait_state("idle");
    stage.exchange("after-resuming");
    let usage = agree(&stage);
    let cost = usage["total"]["cost_usd"].as_f64();
    assert_eq!(cost.is_some(), cli == Cli::Claude, "{usage}");

    let served = stage.model.tokens(|_| true);
    stage.say(if cli == Cli::Gemini { "/compress" } else { "/compact" });
    until("the request to compact", || (stage.model.tokens(|_| true) > served).then_some(()));
    stage.exchange("after-compacting");
    agree(&stage);

    // The second run is the shorter, and its report must not bring the first run's cost again.
    if let Some(first) = cost {
        stage.rig.ok(&["close", "api"]);
        let total =
            || stage.rig.json(&["usage"])["total"]["cost_usd"].as_f64().filter(|total| *total > first);
        assert!(until("the second run's cost", total) < 2.0 * first);
    }
}

fn a_budget_in_dollars_binds_or_is_refused(cli: Cli) {
    let stage = Stage::new(cli, true);
    let config = json!({"agents": {"default": {"harness": cli.name(), "args": cli.args()}}, "budget": {"day": "$0.10"}});
    stage.rig.write(".fleet/fleet.yaml", &config.to_string());
    stage.rig.ok(&["trust"]);
    if cli != Cli::Claude {
        stage.rig.ok(&["start", "--bare"]);
        return assert!(stage.rig.refused(&["agent", "spawn", "api", "Paging"]).contains("reports no cost"));
    }
    stage.spawn();
    stage.wait_state("idle");
    stage.model.when("dear-job", json!({"input_tokens": 150_000}));
    stage.say("dear-job");
    stage.wait_need("The fleet has spent its budget");

    // What the status line told is not counted again when the transcript tells it.
    let cost = || stage.rig.json(&["usage"])["total"]["cost_usd"].as_f64().unwrap();
    let live = cost();
    stage.rig.ok(&["kill-server"]);
    stage.rig.ok(&["start", "--bare"]);
    assert!((live..1.5 * live).contains(&cost()), "{live}, and then {}", cost());
}

fn a_ring_stops_at_the_budget_and_goes_on_when_allowed(cli: Cli) {
    const RING: [&str; 3] = ["api", "db", "web"];
    let stage = Stage::new(cli, true);
    let config = json!({
        "agents": {"default": {"harness": cli.name(), "args": cli.unattended()}},
        "budget": {"day": "400k tokens"},
    });
    stage.rig.write(".fleet/fleet.yaml", &config.to_string());
    stage.rig.ok(&["trust"]);
    stage.spawn();
    for (place, name) in RING.into_iter().enumerate() {
        let next = RING[(place + 1) % RING.len()];
        let mail = json!({"to": next, "subject": "Pass it on", "body": format!("baton-for-{next}")});
        let mut pass = cli.call("send_message", mail);
        (pass["when"], pass["input_tokens"]) = (format!("baton-for-{name}").into(), 100_000.into());
        stage.model.script(pass);
        if name != "api" {
            stage.rig.call("spawn_agent", json!({"prefix": name, "responsibility": "Passes it on"}));
        }
    }
    for name in RING {
        stage.rig.ok(&["wait", name, "--until", "idle", "--timeout", "120"]);
    }
    stage.mail("normal", "baton-for-api");

    // The state of each baton's message, once the ring stands still.
    let batons = || {
        stage.wait_need("The fleet has spent its budget");
        let usage = agree(&stage);
        let threads = stage.rig.json(&["mail", "list"])["threads"].clone();
        let firsts =
            threads.as_array().unwrap().iter().map(|thread| stage.messages(&thread["thread"])[0].clone());
        let firsts: Vec<_> =
            firsts.filter(|message| message["body"].as_str().unwrap().contains("baton")).collect();
        let held = firsts.iter().filter(|message| message["state"] == "queued").count();
        assert_eq!((held, stage.model.sent("baton-for-").len()), (1, firsts.len() - 1), "{firsts:?}");
        (firsts.len(), usage)
    };
    let (passed, usage) = batons();
    assert!((400_000..750_000).contains(&tokens(&usage)), "{usage}");
    for name in RING {
        assert!(
            usage["causes"].as_array().unwrap().iter().any(|cause| cause["cause"] == format!("{name}-")),
            "{usage}"
        );
    }

    stage.rig.ok(&["restart"]);
    assert_eq!(batons().0, passed);
    stage.rig.ok(&["budget", "allow", "--more", "200k"]);
    assert!(batons().0 >= passed + 2);
}
