//! The sessions as the roster shows them, with their overlaps.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{orphaned, sessions};
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::Prefix;
use crate::domain::sessions::{ExternalSession, Footprint, Outsider};

/// Every session, with how it stands to the others who are at work.
pub fn outsiders(cx: &Context) -> Vec<Outsider> {
    if sessions(cx).iter().next().is_none() {
        return Vec::new();
    }
    let zones = |agent: &Prefix| {
        let claims = cx.records.claims().iter().filter(|claim| claim.by.agent() == Some(agent));
        claims
            .filter_map(|claim| Some(claim.resource.to_string().strip_prefix("zone:")?.to_owned()))
            .collect::<Vec<_>>()
    };
    let live =
        sessions(cx).iter().filter(|session| orphaned(cx, session) > cx.now).map(|session| Footprint {
            agent: &session.agent,
            label: Some(&session.label),
            project: session.project.as_deref(),
            paths: [session.paths.clone(), zones(&session.agent)].concat(),
        });
    let running = cx.panes.iter().filter(|pane| pane.exit().is_none());
    let in_panes =
        running.filter_map(|pane| cx.records.roster().get(pane.agent.as_ref()?)).map(|agent| Footprint {
            agent: &agent.prefix,
            label: None,
            project: agent.project.as_deref(),
            paths: zones(&agent.prefix),
        });
    let at_work: Vec<_> = live.chain(in_panes).collect();
    // A folder is owned by whoever would own a new file in it.
    let owner = |path: &str| Some(cx.ownership.map().owner_of(&format!("{path}/x").parse().ok()?)?.0.clone());
    let describe = |session: &ExternalSession| {
        let own = at_work.iter().find(|own| *own.agent == session.agent && own.label == Some(&session.label));
        let ExternalSession { agent, label, project, paths, seen, .. } = session.clone();
        let overlaps = at_work.iter().filter_map(|other| own?.overlap(other, owner)).collect();
        Outsider { agent, label, project, paths, seen, orphan: own.is_none(), overlaps }
    };
    sessions(cx).iter().map(describe).collect()
}

fn describe(outsider: &Outsider) -> Value {
    let mut described = json!(outsider);
    described["shares"] = outsider.shares().collect::<Vec<_>>().join("; ").into();
    described
}

/// Adds their sessions to agents as `list_fleet` gives them. One that a live session acts as has not exited.
pub fn annotate(cx: &Context, agents: &mut [Value]) {
    let all = outsiders(cx);
    for agent in agents {
        let own: Vec<_> = all.iter().filter(|outsider| agent["prefix"] == outsider.agent.as_str()).collect();
        if agent["lifecycle"] == "exited" && own.iter().any(|outsider| !outsider.orphan) {
            agent["lifecycle"] = "live".into();
        }
        if !own.is_empty() {
            agent["sessions"] = own.into_iter().map(describe).collect();
        }
    }
}

fn state(session: &Value) -> &'static str {
    if session["orphan"] == true { "orphan" } else { "live" }
}

/// A session's row in the table of agents.
pub fn row_below_agent(session: &Value) -> Vec<String> {
    let label = format!("  @{}", text(session, "session"));
    [label.as_str(), state(session), "outside", text(session, "shares")].map(str::to_owned).to_vec()
}

/// List the sessions outside the panes, with their overlaps, and which are orphans.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {}

impl Verb for ListSessions {
    const NAME: &str = "list_sessions";
    const COMMAND: &[&str] = &["session", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(json!({"sessions": outsiders(cx).iter().map(describe).collect::<Vec<_>>()}))
    }

    fn show(result: &Value) -> String {
        let row = |session: &Value| {
            let [prefix, label, project, shares] =
                ["prefix", "session", "project", "shares"].map(|key| text(session, key));
            [prefix, label, state(session), project, shares].map(str::to_owned).to_vec()
        };
        table(
            items(result, "sessions").map(row),
            "No sessions. One joins with `fleet --as NAME --session LABEL wake next`.",
        )
    }
}
