//! Which tools each MCP session has been offered, and telling it when there are more.

use std::collections::HashMap;

use super::socket::{ConnectionId, Connections};
use crate::app::{Context, Rank, Topic, claims};
use crate::domain::prelude::*;
use crate::mcp::{self, Offer};
use crate::panes::AgentProcess;
use crate::wire::{Response, UNASKED};

#[derive(Default)]
pub struct Offers(HashMap<ConnectionId, (Prefix, Offer)>);

/// What an agent is offered now; with none, the operator.
pub fn offer(cx: &Context, agent: Option<&Prefix>) -> Offer {
    let (roster, config) = (&cx.records.roster, cx.settings.config());
    let rank = match agent {
        Some(prefix) if roster.is_job(prefix) => Rank::Job,
        Some(prefix) if *prefix != config.coordinator => Rank::Specialist,
        _ => Rank::Architect,
    };
    let uses = [
        (Topic::Claims, claims::is_in_use(cx)),
        (Topic::Goals, cx.state.goals.files().all().iter().next().is_some()),
        (Topic::Tasks, config.runner.is_some() || cx.records.tasks.iter().next().is_some()),
        (Topic::Issues, !cx.state.issues.files().is_empty()),
        (Topic::Grants, !cx.records.grants.all().is_empty()),
        (Topic::Diagram, !cx.state.architecture.chart().diagram.components.is_empty()),
        (Topic::Children, roster.iter().any(|other| other.parent.as_ref() == agent)),
    ];
    Offer { rank, topics: uses.into_iter().filter_map(|(topic, is_used)| is_used.then_some(topic)).collect() }
}

impl Offers {
    /// Notes a session that lists its tools. An agent's CLI did so before this server began, if not since.
    pub fn heard(&mut self, connection: ConnectionId, cx: &Context, agent: &Prefix, message: &Value) {
        let connects = |cli: &AgentProcess| {
            cx.settings.harnesses().get(&cli.harness).is_ok_and(|harness| harness.connects())
        };
        if message["method"] == "tools/list"
            || (!self.0.contains_key(&connection) && cx.panes.cli(agent).is_some_and(connects))
        {
            self.0.insert(connection, (agent.clone(), offer(cx, Some(agent))));
        }
    }

    pub fn forget(&mut self, connection: ConnectionId) {
        self.0.remove(&connection);
    }

    /// A list that has only shrunk is left, since a new one costs the model its cached prompt.
    pub fn announce(&mut self, cx: &Context, connections: &mut Connections) {
        for (connection, (agent, known)) in
            self.0.iter_mut().filter(|(_, (_, known))| known.rank != Rank::Architect)
        {
            let now = offer(cx, Some(agent));
            if !now.topics.is_subset(&known.topics) {
                *known = now;
                connections.send(
                    *connection,
                    &Response::Done { id: UNASKED.to_owned(), answer: mcp::tools_changed().into() },
                );
            }
        }
    }
}
