//! The operator's word on a proposed agent.

use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::{launch, mail};

/// The agent, if it is only proposed.
fn proposal<'a>(cx: &'a Context, prefix: &Prefix) -> Result<&'a Agent> {
    let agent = cx.records.roster.find(prefix)?;
    if agent.lifecycle == Lifecycle::Unspawned && !launch::is_under_way(cx, prefix) {
        return Ok(agent);
    }
    Err(refusal!("{prefix} is no proposal: it has been started", "`fleet needs` lists what waits for you"))
}

/// Start an agent that another has proposed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ApproveAgent {
    /// The agent's name.
    pub prefix: Prefix,
}

impl Verb for ApproveAgent {
    type Output = AgentView;
    const NAME: &str = "approve_agent";
    const COMMAND: &[&str] = &["agent", "approve"];
    const WITNESS: Witnessed = Some((Move::Approval, &["prefix"]));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentView> {
        proposal(cx, &self.prefix)?;
        launch::start(cx, &self.prefix)?;
        view::once_launched(cx, self.prefix)
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}

/// Turn down a proposed agent, and tell the one who proposed it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RejectAgent {
    /// The agent's name.
    pub prefix: Prefix,
}

output! { Rejected { prefix: Prefix } }

impl Verb for RejectAgent {
    type Output = Rejected;
    const NAME: &str = "reject_agent";
    const COMMAND: &[&str] = &["agent", "reject"];
    const WITNESS: Witnessed = Some((Move::Approval, &["prefix"]));

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Rejected> {
        let (prefix, parent) = (&self.prefix, proposal(cx, &self.prefix)?.parent.clone());
        cx.record(Fact::AgentRemoved { prefix: prefix.clone() });
        cx.note(Party::Operator, EventKind::Lifecycle, &format!("turned down {}", prefix.short()));
        if let Some(parent) = parent {
            let body = format!("{prefix} will not be started, and the mail sent to it will not be answered.");
            mail::notify(cx, &parent, Priority::Normal, &format!("The operator turned down {prefix}"), body);
        }
        Outcome::done(Rejected { prefix: self.prefix })
    }
}
