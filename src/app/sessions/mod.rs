//! Sessions outside the panes: joining, showing signs of life, and leaving.

mod listing;
mod orphans;

pub use self::listing::{SessionView, outsiders};
pub use self::orphans::PickUp;
use crate::app::prelude::*;
use crate::domain::sessions::{ExternalSession, Sessions};
use crate::domain::wake::Reader;
use crate::wire::Identity;

pub const FEATURE: Feature = Feature {
    verbs: verbs! { 100: listing::ListSessions, orphans::PickUp, EndSession },
    reconcile: orphans::reconcile,
    needs: |cx| orphans::needs(cx).collect(),
    ..Feature::NONE
};

/// The most paths that a session may declare.
const PATHS: usize = 50;

fn sessions(cx: &Context) -> &Sessions {
    &cx.records.sessions
}

fn orphaned(cx: &Context, session: &ExternalSession) -> Timestamp {
    session.orphaned(cx.settings.config().wake.orphan_after)
}

fn has_process(cx: &Context, agent: &Prefix) -> bool {
    cx.panes.of_agent(agent).is_some_and(|pane| pane.exit().is_none())
}

/// Whether a live session acts as this agent.
fn is_attended(cx: &Context, agent: &Prefix) -> bool {
    sessions(cx).iter().any(|session| session.agent == *agent && orphaned(cx, session) > cx.now)
}

/// The session that a request says it is from, if any: its agent, and its label.
pub fn named_by(identity: &Identity) -> Result<Option<(Prefix, &String)>> {
    let Some(label) = &identity.session else { return Ok(None) };
    ExternalSession::check_label(label)?;
    let acting = identity.acting_as.as_ref().filter(|_| identity.agent.is_none());
    Ok(acting.and_then(|name| Some((name.parse::<Party>().ok()?.agent()?.clone(), label))))
}

/// Notes a sign of life from a session.
pub fn attend(cx: &mut Context, agent: Prefix, label: &String) {
    let Some(project) = cx.records.roster.get(&agent).map(|agent| agent.project.clone()) else { return };
    let session = match sessions(cx).get(&agent, label) {
        // Not every call is worth a line in the journal.
        Some(known)
            if Span::between(known.seen, cx.now).0 < cx.settings.config().wake.orphan_after.0 / 30 =>
        {
            return;
        }
        Some(known) => ExternalSession { seen: cx.now, ..known.clone() },
        None => {
            cx.note(agent.party(), EventKind::Lifecycle, &format!("joined from outside, as session {label}"));
            ExternalSession {
                agent,
                label: label.clone(),
                began: cx.now,
                seen: cx.now,
                project,
                paths: Vec::new(),
            }
        }
    };
    cx.record(Fact::Session(session));
}

/// Stores what a session has said that it works on.
pub fn declare(cx: &mut Context, reader: &Reader, project: Option<String>, paths: Vec<String>) {
    let Some(known) = reader.session.as_ref().and_then(|label| sessions(cx).get(&reader.agent, label)) else {
        return;
    };
    let tidy =
        |path: &String| Message::subject_from(path.trim_start_matches("./").trim_end_matches(['/', '*']));
    let paths: Vec<_> = paths.iter().map(tidy).filter(|path| !path.is_empty()).take(PATHS).collect();
    let session = ExternalSession {
        project,
        paths: if paths.is_empty() { known.paths.clone() } else { paths },
        ..known.clone()
    };
    if session != *known {
        cx.record(Fact::Session(session));
    }
}

fn end(cx: &mut Context, session: &ExternalSession) {
    if !has_process(cx, &session.agent) {
        cx.amend(&session.agent, |agent| agent.slept = agent.slept.max(Some(session.seen)));
    }
    cx.record(Fact::SessionEnded { agent: session.agent.clone(), label: session.label.clone() });
}

/// End a session. Its agent stays, with its claims and mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct EndSession {
    /// The agent that it acts as; yourself unless given.
    pub prefix: Option<Prefix>,
    /// Its label; your own unless given.
    pub label: Option<String>,
}

output! { EndedSession { prefix: Prefix, session: String } }

impl Verb for EndSession {
    type Output = EndedSession;
    const NAME: &str = "end_session";
    const COMMAND: &[&str] = &["session", "end"];
    const ACCESS: Access = Access::Anyone;
    const SESSION: Attendance = Attendance::Ignored;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<EndedSession> {
        let named =
            self.prefix.as_ref().or(caller.agent()).zip(self.label.as_ref().or(caller.session.as_ref()));
        let session =
            named.and_then(|(agent, label)| sessions(cx).get(agent, label)).cloned().ok_or_else(|| {
                refusal!("there is no such session", "give an agent and a label from `fleet session list`")
            })?;
        caller.check_above(&session.agent, &cx.records.roster)?;
        cx.note(session.agent.party(), EventKind::Lifecycle, &format!("session {} ended", session.label));
        end(cx, &session);
        Outcome::done(EndedSession { prefix: session.agent, session: session.label })
    }
}
