//! Looking back at a climb, and turning a suspect step off.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::bus::Message;
use crate::domain::timeline::EventKind;
use crate::domain::wake::{Climb, Off, Reader};
use crate::domain::{Fact, Prefix, Refusal};
use crate::home::ladder;

/// The latest climb of the agent named, else the caller's own; for the operator, the latest of all.
fn find<'a>(
    cx: &'a Context,
    caller: &Caller,
    prefix: Option<&Prefix>,
) -> Result<(&'a Reader, &'a Climb), Refusal> {
    let agent = prefix.or(caller.agent());
    if let Some(agent) = agent {
        cx.records.roster().find(agent)?;
        caller.check_above(agent, cx.records.roster())?;
    }
    let names_session = caller.session.is_some() && (agent == caller.agent() || caller.agent().is_none());
    let is_meant = |(reader, _): &(&Reader, &Climb)| {
        agent.is_none_or(|agent| reader.agent == *agent)
            && (!names_session || reader.session == caller.session)
    };
    let latest =
        |(_, climb): &(&Reader, &Climb)| climb.treads.last().map_or(climb.start.at, |tread| tread.at);
    cx.records.ledger().climbs().iter().filter(is_meant).max_by_key(latest).ok_or_else(|| {
        let who = agent.map_or("anyone".to_owned(), ToString::to_string);
        Refusal::new(
            format!("no step has been given to {who} yet"),
            "a climb begins at a start, or with `wake next`",
        )
    })
}

/// Show the path of an agent's latest wake: each step, and what became of it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WakeTrace {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

impl Verb for WakeTrace {
    const NAME: &str = "wake_trace";
    const COMMAND: &[&str] = &["wake", "trace"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        Outcome::done(json!({
            "prefix": reader.agent, "session": reader.session, "occasion": climb.start.occasion, "began": climb.start.at,
            "project": climb.project, "steps": climb.treads, "done": climb.done, "off": cx.records.ledger().climbs().off(),
        }))
    }

    fn show(result: &Value) -> String {
        let row = |tread: &Value| {
            let size =
                tread["bytes"].as_u64().filter(|bytes| *bytes > 0).map(|bytes| format!("{bytes} bytes"));
            let detail = tread["reason"].as_str().map(str::to_owned).or(size).unwrap_or_default();
            vec![text(tread, "step").to_owned(), text(tread, "fate").to_owned(), detail]
        };
        let session =
            result["session"].as_str().map(|label| format!(" (session {label})")).unwrap_or_default();
        let off = |off: &Value| {
            format!(
                "\n{} is off for {}: {}",
                text(off, "step"),
                off["agent"].as_str().unwrap_or("all"),
                text(off, "reason")
            )
        };
        format!(
            "{}{session}, {} at {:.19}Z, {}\n{}{}",
            text(result, "prefix"),
            text(result, "occasion"),
            text(result, "began"),
            if result["done"] == true { "reached the end" } else { "has not reached the end" },
            table(items(result, "steps").map(row), "No steps."),
            items(result, "off").map(off).collect::<String>(),
        )
    }
}

/// Name the last step that an agent was given, which after a break is the one to suspect.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WakeLast {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

impl Verb for WakeLast {
    const NAME: &str = "wake_last";
    const COMMAND: &[&str] = &["wake", "last"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        let before = climb.before.as_ref();
        let last = climb.last_delivered().or(before.map(|(tread, _)| tread));
        Outcome::done(json!({
            "prefix": reader.agent, "session": reader.session, "step": last.map(|tread| &tread.step),
            "at": last.map(|tread| tread.at), "done": climb.done,
            "broke_after": before.filter(|(_, done)| !done).map(|(tread, _)| &tread.step),
        }))
    }

    fn show(result: &Value) -> String {
        let Some(step) = result["step"].as_str() else { return "No step was delivered.".to_owned() };
        let end = if result["done"] == true { "then the closing line" } else { "and no closing line" };
        let broke = result["broke_after"]
            .as_str()
            .map(|step| format!("\nThe wake before it broke off after {step}."));
        format!(
            "{} was last given {step}, at {:.19}Z, {end}.{}",
            text(result, "prefix"),
            text(result, "at"),
            broke.unwrap_or_default()
        )
    }
}

/// Show exactly what an agent was given at its latest wake.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WakeMirror {
    /// The agent; yourself unless given.
    prefix: Option<Prefix>,
}

impl Verb for WakeMirror {
    const NAME: &str = "wake_mirror";
    const COMMAND: &[&str] = &["wake", "mirror"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (reader, climb) = find(cx, caller, self.prefix.as_ref())?;
        let (reader, passages, home) = (reader.clone(), climb.passages, cx.paths.home.clone());
        let read = move || {
            let passage = |number| {
                let path = home.join(ladder::mirror_path(&reader, number));
                std::fs::read_to_string(&path)
                    .unwrap_or_else(|error| format!("[{}: {error}]\n", path.display()))
            };
            let given: Vec<_> = (0..passages).map(passage).collect();
            json!({"prefix": reader.agent, "session": reader.session, "text": given.join("\n")})
        };
        Ok(Outcome::work(read, |result, _| Outcome::done(result)))
    }

    fn show(result: &Value) -> String {
        text(result, "text").trim_end().to_owned()
    }
}

/// Turn a suspect step off: for every agent if you are the operator, and else for yourself.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WakeOff {
    /// The step's id.
    id: String,
    /// Why; shown in each trace.
    reason: String,
}

impl Verb for WakeOff {
    const NAME: &str = "wake_off";
    const COMMAND: &[&str] = &["wake", "off"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (reason, party) = (Message::subject_from(&self.reason), caller.party.clone());
        if reason.is_empty() {
            return Err(Refusal::new("the reason is empty", "say what is wrong with the step"));
        }
        super::surveyed(cx, move |cx| {
            let mut ladder = cx.asks.ladder.clone();
            ladder.keep_memory(&ladder::stock());
            let off = Off { step: ladder.find(&self.id)?.id.clone(), agent: party.agent().cloned(), reason };
            cx.note(
                party,
                EventKind::Lifecycle,
                &format!("turned off the wake step {}: {}", off.step, off.reason),
            );
            cx.record(Fact::StepOff(off.clone()));
            Outcome::done(json!(off))
        })
    }
}

/// Turn a step on again, after `wake off`.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WakeOn {
    /// The step's id.
    id: String,
}

impl Verb for WakeOn {
    const NAME: &str = "wake_on";
    const COMMAND: &[&str] = &["wake", "on"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (all, agent) = (cx.records.ledger().climbs().off(), caller.agent());
        let binds = |off: &&Off| agent.is_none() || off.agent.is_none() || off.agent.as_ref() == agent;
        let off = all.iter().filter(binds).find(|off| off.step.eq_ignore_ascii_case(&self.id)).ok_or_else(
            || {
                let hint =
                    "`fleet wake trace` lists those that are; `on: false` is changed in wake/ladder.yaml";
                Refusal::new(format!("the step {:?} has not been turned off", self.id), hint)
            },
        )?;
        if off.agent.is_none() {
            caller.check_operator("a step that is off for all")?;
        }
        let step = off.step.clone();
        cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("turned on the wake step {step}"));
        cx.record(Fact::StepOn { step: step.clone(), agent: agent.cloned() });
        Outcome::done(json!({"step": step}))
    }
}
