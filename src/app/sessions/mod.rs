//! Sessions outside the panes: joining, showing signs of life, and leaving.

pub mod listing;
pub mod orphans;

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::app::agents::spawn;
use crate::app::{Access, Caller, Context, Effect, Outcome, Step, Verb};
use crate::domain::bus::Message;
use crate::domain::sessions::{ExternalSession, Sessions};
use crate::domain::timeline::EventKind;
use crate::domain::wake::Reader;
use crate::domain::{Fact, Party, Prefix, Refusal, Span};
use crate::wire::{Identity, Op};

pub use self::listing::{ListSessions, annotate, outsiders, row_below_agent};
pub use self::orphans::{PickUp, inherit, needs, reconcile};

/// The most paths that a session may declare.
const PATHS: usize = 50;

fn sessions(cx: &Context) -> &Sessions {
    cx.records.ledger().sessions()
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

/// Notes a sign of life from a session. One that begins to climb the ladder may do so under a new name.
pub fn attend(cx: &mut Context, identity: &Identity, op: &Op) -> Result<(), Refusal> {
    let Some(label) = &identity.session else { return Ok(()) };
    ExternalSession::check_label(label)?;
    let acting = identity.acting_as.as_ref().filter(|_| identity.agent.is_none());
    let Some(Party::Agent(agent)) = acting.and_then(|name| name.parse().ok()) else { return Ok(()) };
    let verb = if let Op::Call { verb, .. } = op { verb.as_str() } else { "" };
    if cx.records.roster().get(&agent).is_none() {
        if verb != crate::app::memory::climb::WakeNext::NAME {
            return Ok(());
        }
        let record = spawn::SpawnAgent::outsider(&agent, cx)?;
        cx.record(Fact::Agent(record));
        cx.effects.push(Effect::LookForDrops);
    }
    // Looking at what became of a session must not bring it back to life.
    if ["wake_trace", "wake_last", "wake_mirror", EndSession::NAME].contains(&verb) {
        return Ok(());
    }
    let session = match sessions(cx).get(&agent, label) {
        // Not every call is worth a line in the journal.
        Some(known)
            if Span::between(known.seen, cx.now).0 < cx.settings.config().wake.orphan_after.0 / 30 =>
        {
            return Ok(());
        }
        Some(known) => ExternalSession { seen: cx.now, ..known.clone() },
        None => {
            cx.note(
                Party::Agent(agent.clone()),
                EventKind::Lifecycle,
                &format!("joined from outside, as session {label}"),
            );
            let project = cx.records.roster().get(&agent).and_then(|agent| agent.project.clone());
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
    Ok(())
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

/// Take a session off the roster. Its agent stays, with its claims and mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndSession {
    /// The agent that it acts as; yourself unless given.
    prefix: Option<Prefix>,
    /// Its label; your own unless given.
    label: Option<String>,
}

impl Verb for EndSession {
    const NAME: &str = "end_session";
    const COMMAND: &[&str] = &["session", "end"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let named =
            self.prefix.as_ref().or(caller.agent()).zip(self.label.as_ref().or(caller.session.as_ref()));
        let session =
            named.and_then(|(agent, label)| sessions(cx).get(agent, label)).cloned().ok_or_else(|| {
                Refusal::new(
                    "there is no such session",
                    "give an agent and a label from `fleet session list`",
                )
            })?;
        caller.check_above(&session.agent, cx.records.roster())?;
        cx.note(
            Party::Agent(session.agent.clone()),
            EventKind::Lifecycle,
            &format!("session {} ended", session.label),
        );
        end(cx, &session);
        Outcome::done(json!({"prefix": session.agent, "session": session.label}))
    }
}
