//! The operator's word on a proposed agent.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spawn::SpawnAgent;
use crate::app::mail::post;
use crate::app::{Caller, Context, Outcome, Step, Verb, launch};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::bus::Priority;
use crate::domain::timeline::EventKind;
use crate::domain::{Fact, Party, Prefix, Refusal};

/// The agent, if it is only proposed.
fn proposal<'a>(cx: &'a Context, prefix: &Prefix) -> Result<&'a Agent, Refusal> {
    let agent = cx.records.roster().find(prefix)?;
    if agent.lifecycle == Lifecycle::Unspawned && !cx.launches.is_under_way(prefix) {
        return Ok(agent);
    }
    Err(Refusal::new(
        format!("{prefix} is no proposal: it has been started"),
        "`fleet needs` lists what waits for you",
    ))
}

/// Start an agent that another has proposed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApproveAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl Verb for ApproveAgent {
    const NAME: &str = "approve_agent";
    const COMMAND: &[&str] = &["agent", "approve"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        proposal(cx, &self.prefix)?;
        launch::start(cx, &self.prefix)?;
        launch::outcome(cx, self.prefix)
    }

    fn show(agent: &Value) -> String {
        SpawnAgent::show(agent)
    }
}

/// Turn down a proposed agent, and tell the one who proposed it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RejectAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl Verb for RejectAgent {
    const NAME: &str = "reject_agent";
    const COMMAND: &[&str] = &["agent", "reject"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (prefix, parent) = (&self.prefix, proposal(cx, &self.prefix)?.parent.clone());
        cx.launches.cancel(prefix);
        cx.record(Fact::AgentRemoved { prefix: prefix.clone() });
        cx.note(Party::Operator, EventKind::Lifecycle, &format!("turned down {}", prefix.short()));
        if let Some(parent) = parent {
            let body = format!("{prefix} will not be started, and the mail sent to it will not be answered.");
            post::notify(cx, &parent, Priority::Normal, &format!("The operator turned down {prefix}"), body);
        }
        Outcome::done(json!({"prefix": prefix}))
    }
}
