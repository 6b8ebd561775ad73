//! Looking at agents, and starting them again.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::launch::{self, LaunchStage};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, Wait};
use crate::domain::activity::Activity;
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::{Prefix, Refusal, Span};
use crate::panes::Pane;

fn color<'a>(cx: &'a Context, agent: &Agent) -> &'a str {
    &cx.presence.palette[agent.color % cx.presence.palette.len()]
}

/// An agent, as results give it.
pub fn describe(cx: &Context, agent: &Agent) -> Value {
    let pane = cx.panes.of_agent(&agent.prefix);
    let condition = pane.and_then(Pane::condition).cloned().unwrap_or_default();
    let (activity, waiting_for) = match cx.launches.stage(&agent.prefix) {
        Some(LaunchStage::Untrusted(..)) => (condition.activity(), Some("trust")),
        Some(LaunchStage::Held) => (condition.activity(), Some("hold")),
        Some(LaunchStage::Preparing | LaunchStage::Spawning | LaunchStage::Barred) => {
            (Activity::Starting, None)
        }
        None if cx.risers.waits(&agent.prefix) => (condition.activity(), Some("place")),
        None if agent.pending_sleep.is_some() => (condition.activity(), Some("save")),
        None => (condition.activity(), (agent.lifecycle == Lifecycle::Unspawned).then_some("approval")),
    };
    let model = agent.model.clone().or(cx.settings.config().settings(&agent.prefix).model);
    json!({
        "prefix": agent.prefix, "responsibility": agent.responsibility, "parent": agent.parent,
        "harness": agent.harness, "model": model, "lifecycle": agent.lifecycle, "activity": activity,
        "detail": condition.reading.detail, "waiting_for": waiting_for, "unseen": condition.unseen,
        "context_percent": condition.context_percent, "color": color(cx, agent), "pid": pane.and_then(Pane::pid),
        "folder": agent.folder, "worktree": agent.worktree(), "branch": agent.branch, "owns": agent.owns,
        "job": agent.job, "slot": agent.slot, "project": agent.project, "conversation": agent.conversation, "saved": agent.saved,
        "adopted": agent.adopted.is_some(),
        "pull_requests": crate::app::merge::pull_requests::describe(cx, &agent.prefix),
        "queued": cx.records.bus().queued(&agent.party()).count(), "held": crate::app::throttle::on(cx, &agent.prefix),
    })
}

/// List the agents: what each looks after, and its state.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFleet {}

impl Verb for ListFleet {
    const NAME: &str = "list_fleet";
    const COMMAND: &[&str] = &["agent", "list"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let mut agents: Vec<_> = cx.records.roster().tree().map(|(_, agent)| describe(cx, agent)).collect();
        crate::app::sessions::annotate(cx, &mut agents);
        Outcome::done(json!({"agents": agents}))
    }

    fn show(result: &Value) -> String {
        let row = |agent: &Value| {
            let state = if agent["lifecycle"] == "live" { "activity" } else { "lifecycle" };
            let own = ["prefix", state, "harness", "responsibility"].map(|key| text(agent, key).to_owned());
            let sessions = items(agent, "sessions").map(crate::app::sessions::row_below_agent);
            let pulls = items(agent, "pull_requests").map(crate::app::merge::pull_requests::row_below_agent);
            std::iter::once(own.to_vec()).chain(sessions).chain(pulls).collect::<Vec<_>>()
        };
        table(
            items(result, "agents").flat_map(row),
            "No agents. Start the first with `fleet agent architect`.",
        )
    }
}

/// Read the screen of an agent below you.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl ReadAgent {
    /// How much is given of what a sleeper last showed.
    const LAST_LINES: usize = 60;
}

impl Verb for ReadAgent {
    const NAME: &str = "read_agent";
    const COMMAND: &[&str] = &["agent", "read"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let lifecycle = cx.records.roster().find(&self.prefix)?.lifecycle;
        caller.check_above(&self.prefix, cx.records.roster())?;
        if lifecycle == Lifecycle::Dehydrated {
            return Ok(Outcome::work(crate::app::sleep::screens::read(cx, &self.prefix), |text, _| {
                let start = text.rmatch_indices('\n').nth(Self::LAST_LINES).map_or(0, |(end, _)| end + 1);
                Outcome::done(json!({"text": text[start..]}))
            }));
        }
        let pane = cx.panes.of_agent(&self.prefix).ok_or_else(|| {
            Refusal::new(
                format!("{} is {lifecycle}, and has no screen", self.prefix),
                "list_fleet shows who is live",
            )
        })?;
        Outcome::done(json!({"text": pane.terminal.text()}))
    }

    fn show(result: &Value) -> String {
        text(result, "text").to_owned()
    }
}

/// Get an agent's colour, for diagrams.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentColor {
    /// The agent's name.
    prefix: Prefix,
}

impl Verb for AgentColor {
    const NAME: &str = "agent_color";
    const COMMAND: &[&str] = &["agent", "color"];
    const ACCESS: Access = Access::Tool;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(json!({"color": color(cx, cx.records.roster().find(&self.prefix)?)}))
    }

    fn show(result: &Value) -> String {
        text(result, "color").to_owned()
    }
}

/// Say why an agent is in its state: each piece of evidence, and which one decided.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainAgent {
    /// The name of an agent, or of a pane in which an agent CLI runs.
    name: String,
}

impl Verb for ExplainAgent {
    const NAME: &str = "explain_agent";
    const COMMAND: &[&str] = &["agent", "explain"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let pane = cx.panes.find(&self.name)?;
        let Some(cli) = &pane.cli else {
            let why = pane
                .exit()
                .map_or("no agent CLI is known to run there".to_owned(), |exit| format!("it ended: {exit}"));
            return Outcome::done(
                json!({"name": pane.name, "activity": Activity::Unknown, "evidence": [why]}),
            );
        };
        let harness = cx.settings.harnesses().get(&cli.harness)?;
        let reading = &cli.condition.reading;
        Outcome::done(json!({
            "name": pane.name, "activity": reading.activity, "detail": reading.detail, "harness": cli.harness,
            "since": cli.condition.since, "input_box": harness.input_box(&pane.terminal),
            "evidence": cli.watcher.explain(&harness, &pane.terminal),
            "held": pane.agent.as_ref().and_then(|prefix| crate::app::throttle::on(cx, prefix)),
        }))
    }

    fn show(result: &Value) -> String {
        let detail = result["detail"].as_str().map(|detail| format!(" ({detail})")).unwrap_or_default();
        let evidence = items(result, "evidence").filter_map(Value::as_str).map(|line| format!("\n  {line}"));
        let held = result["held"]["why"]
            .as_str()
            .map(|why| format!("\nIts mail is held: {why}"))
            .unwrap_or_default();
        format!(
            "{} is {}{detail}{}{held}",
            text(result, "name"),
            text(result, "activity"),
            evidence.collect::<String>()
        )
    }
}

/// Start an agent again, in its folder and with its conversation. A live one is ended first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestartAgent {
    /// The agent's name.
    prefix: Prefix,
    /// Begin a new conversation.
    #[arg(long)]
    #[serde(default)]
    fresh: bool,
}

impl Verb for RestartAgent {
    const NAME: &str = "restart_agent";
    const COMMAND: &[&str] = &["agent", "restart"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let conversation = cx.records.roster().find(&self.prefix)?.conversation.clone();
        if self.fresh {
            if cx.launches.is_under_way(&self.prefix) {
                return Err(Refusal::new(
                    format!("{} is already starting", self.prefix),
                    "try again once it has",
                ));
            }
            cx.amend(&self.prefix, |agent| agent.conversation = None);
        }
        if let Err(refusal) = launch::start(cx, &self.prefix) {
            cx.amend(&self.prefix, |agent| agent.conversation = conversation);
            return Err(refusal);
        }
        launch::outcome(cx, self.prefix)
    }

    fn show(agent: &Value) -> String {
        super::spawn::SpawnAgent::show(agent)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    Idle,
    Working,
    Blocked,
    Exited,
}

/// Block until an agent or a pane is in a state. Fails on a timeout, or if it exits first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitFor {
    /// The name of a pane or an agent.
    name: String,
    /// The state to wait for.
    #[arg(long, value_enum)]
    until: Until,
    /// Give up after this long: seconds, or text such as `5m`.
    #[arg(long)]
    timeout: Option<Span>,
}

impl WaitFor {
    /// Whether it has exited, and what it is doing.
    fn look(&self, cx: &Context) -> Result<(bool, Activity), Refusal> {
        let agent = self.name.parse().ok().and_then(|prefix| cx.records.roster().get(&prefix));
        match (cx.panes.find(&self.name), agent) {
            (_, Some(agent)) if cx.launches.is_under_way(&agent.prefix) => Ok((false, Activity::Starting)),
            (Ok(pane), _) => {
                Ok((pane.exit().is_some(), pane.condition().map(|now| now.activity()).unwrap_or_default()))
            }
            (Err(_), Some(agent)) => Ok((
                matches!(agent.lifecycle, Lifecycle::Exited | Lifecycle::Dehydrated)
                    && !cx.risers.waits(&agent.prefix),
                Activity::Unknown,
            )),
            (Err(unknown), None) => Err(unknown),
        }
    }
}

impl Verb for WaitFor {
    const NAME: &str = "wait";
    const COMMAND: &[&str] = &["wait"];
    const ACCESS: Access = Access::Anyone;
    const DOING: &str = "Waiting";

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        self.look(cx)?;
        let deadline = self.timeout.map(|timeout| timeout.after(cx.now));
        let check = move |cx: &mut Context| {
            // A pane that was there and is gone has been closed.
            let (exited, activity) = self.look(cx).unwrap_or((true, Activity::Unknown));
            let name = &self.name;
            let reached = match self.until {
                Until::Idle => activity == Activity::Idle,
                Until::Working => activity == Activity::Working,
                Until::Blocked => activity == Activity::Blocked,
                Until::Exited => exited,
            };
            if reached {
                let exit = cx.panes.named(name).and_then(Pane::exit);
                let code = exit.and_then(crate::os::process::Exit::code);
                Some(Ok(json!({"name": name, "state": self.until, "exit_code": code}).into()))
            } else if exited {
                Some(Err(Refusal::new(
                    format!("{name} has exited"),
                    format!("`fleet capture {name}` shows its last screen"),
                )))
            } else {
                let hint = format!("`fleet agent explain {name}` says why");
                let late = deadline.is_some_and(|deadline| deadline <= cx.now);
                late.then(|| Err(Refusal::new(format!("timed out: {name} is still {activity}"), hint)))
            }
        };
        Ok(Outcome::Wait(Wait { check: Box::new(check), deadline, interim: None }))
    }
}
