//! The sessions as the roster shows them, with their overlaps.

use super::{orphaned, sessions};
use crate::app::prelude::*;
use crate::domain::sessions::{ExternalSession, Footprint, Outsider};

/// Every session, with how it stands to the others who are at work.
pub fn outsiders(cx: &Context) -> Vec<Outsider> {
    if sessions(cx).iter().next().is_none() {
        return Vec::new();
    }
    let zones = |agent: &Prefix| {
        let claims = cx.records.claims.iter().filter(|claim| claim.by.agent() == Some(agent));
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
        running.filter_map(|pane| cx.records.roster.get(pane.agent.as_ref()?)).map(|agent| Footprint {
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

output! { SessionView { #[serde(flatten)] session: Outsider, shares: String } }

impl SessionView {
    pub fn all(cx: &Context) -> Vec<Self> {
        let describe =
            |session: Outsider| Self { shares: session.shares().collect::<Vec<_>>().join("; "), session };
        outsiders(cx).into_iter().map(describe).collect()
    }

    pub fn state(&self) -> &'static str {
        if self.session.orphan { "orphan" } else { "live" }
    }
}

/// List the sessions outside the panes, with their overlaps, and which are orphans.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListSessions {}

output! { SessionList { sessions: Vec<SessionView> } }

impl Verb for ListSessions {
    type Output = SessionList;
    const NAME: &str = "list_sessions";
    const COMMAND: &[&str] = &["session", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<SessionList> {
        Outcome::done(SessionList { sessions: SessionView::all(cx) })
    }

    fn show(list: SessionList) -> String {
        let row = |it: &SessionView| {
            row![it.session.agent, it.session.label, it.state(), cell(it.session.project.as_ref()), it.shares]
        };
        table(
            list.sessions.iter().map(row),
            "No sessions. One joins with `fleet --as NAME --session LABEL wake next`.",
        )
    }
}
