//! What the log says of each fact. It gives ids and stages only, since any text may hold a secret.

use tracing::info;

use crate::domain::{Fact, Ledger};

fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

/// `before` does not yet have the fact.
pub fn tell(fact: &Fact, before: &Ledger) {
    match fact {
        Fact::Agent(agent) => {
            let was = before.roster.get(&agent.prefix).map(|was| was.lifecycle);
            if was != Some(agent.lifecycle) {
                info!(target: "launch", agent = %agent.prefix, harness = %agent.harness, "{:?}", agent.lifecycle);
            }
        }
        Fact::Sent(message) => {
            let (to, priority) = (list(&message.recipients), message.priority);
            info!(target: "mail", id = %message.id, from = %message.from, %to, ?priority, "sent");
        }
        Fact::Delivered { to, ids } => info!(target: "mail", ids = %list(ids), %to, "delivered"),
        Fact::Requeued { to, ids } => info!(target: "mail", ids = %list(ids), %to, "queued again"),
        Fact::HandIn(hand_in)
            if before.hand_ins.get(&hand_in.id).map(|was| was.stage) != Some(hand_in.stage) =>
        {
            let commits: Vec<_> = hand_in.parts.iter().map(|part| &part.commit).collect();
            let (id, agent) = (&hand_in.id, &hand_in.agent);
            info!(target: "merge", %id, %agent, commits = %list(&commits), "{:?}", hand_in.stage);
        }
        Fact::TaskMoved { id, progress } => {
            let was = before.tasks.get(id).map(|task| &task.progress);
            if was.map(|was| was.state) != Some(progress.state) {
                info!(target: "task", %id, "{:?}", progress.state);
            }
            if let Some(run) =
                progress.run.as_ref().filter(|run| was.and_then(|was| was.run.as_ref()) != Some(run))
            {
                info!(target: "task", %id, run = %run.id, node = %run.node, "{:?}", run.stage);
            }
        }
        _ => {}
    }
}
