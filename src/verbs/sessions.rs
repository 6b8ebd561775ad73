//! Sessions outside the panes: joining, falling silent, and having their work picked up.

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec::{items, table, text};
use super::{Access, Caller, Context, Effect, Outcome, Step, Verb, leases, spawn};
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{Message, Priority};
use crate::domain::claims::Claim;
use crate::domain::sessions::{Footprint, Outsider, Session, Sessions};
use crate::domain::timeline::EventKind;
use crate::domain::wake::Reader;
use crate::domain::{Fact, Party, Prefix, Refusal, Span};
use crate::wire::{Identity, Op};

/// How long an orphan that has left nothing behind stays on the roster.
const LINGER: Span = Span::seconds(86400);

/// The most paths that a session may declare.
const PATHS: usize = 50;

fn sessions(cx: &Context) -> &Sessions {
    cx.records.ledger().sessions()
}

fn orphaned(cx: &Context, session: &Session) -> Timestamp {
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
    Session::check_label(label)?;
    let acting = identity.acting_as.as_ref().filter(|_| identity.agent.is_none());
    let Some(Party::Agent(agent)) = acting.and_then(|name| name.parse().ok()) else { return Ok(()) };
    let verb = if let Op::Call { verb, .. } = op { verb.as_str() } else { "" };
    if cx.records.roster().get(&agent).is_none() {
        if verb != super::wake::climb::WakeNext::NAME {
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
        Some(known) => Session { seen: cx.now, ..known.clone() },
        None => {
            cx.note(
                Party::Agent(agent.clone()),
                EventKind::Lifecycle,
                &format!("joined from outside, as session {label}"),
            );
            let project = cx.records.roster().get(&agent).and_then(|agent| agent.project.clone());
            Session { agent, label: label.clone(), began: cx.now, seen: cx.now, project, paths: Vec::new() }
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
    let session = Session {
        project,
        paths: if paths.is_empty() { known.paths.clone() } else { paths },
        ..known.clone()
    };
    if session != *known {
        cx.record(Fact::Session(session));
    }
}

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
    let owner = |path: &str| Some(cx.territory.map().owner_of(&format!("{path}/x").parse().ok()?)?.0.clone());
    let describe = |session: &Session| {
        let own = at_work.iter().find(|own| *own.agent == session.agent && own.label == Some(&session.label));
        let Session { agent, label, project, paths, seen, .. } = session.clone();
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

/// How many claims and messages an agent has that nobody is there to see to.
fn left_behind(cx: &Context, agent: &Prefix) -> (usize, usize) {
    if is_attended(cx, agent) || has_process(cx, agent) {
        return (0, 0);
    }
    let party = Party::Agent(agent.clone());
    (
        cx.records.claims().iter().filter(|claim| claim.by == party).count(),
        cx.records.bus().unanswered(&party).len(),
    )
}

fn end(cx: &mut Context, session: &Session) {
    if !has_process(cx, &session.agent) {
        cx.amend(&session.agent, |agent| agent.slept = agent.slept.max(Some(session.seen)));
    }
    cx.record(Fact::SessionEnded { agent: session.agent.clone(), label: session.label.clone() });
}

/// Forgets old orphans, and returns when the clock next changes something: never, with no session.
pub fn tend(cx: &mut Context) -> Option<Timestamp> {
    let is_spent = |session: &&Session| {
        LINGER.after(orphaned(cx, session)) <= cx.now && left_behind(cx, &session.agent) == (0, 0)
    };
    for session in sessions(cx).iter().filter(is_spent).cloned().collect::<Vec<_>>() {
        end(cx, &session);
    }
    let times =
        sessions(cx).iter().map(|session| orphaned(cx, session)).flat_map(|at| [at, LINGER.after(at)]);
    times.filter(|at| *at > cx.now).min()
}

/// The orphans that have left something behind.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    sessions(cx).iter().filter(|session| orphaned(cx, session) <= cx.now).filter_map(|session| {
        let (agent, (claims, mail)) = (&session.agent, left_behind(cx, &session.agent));
        (claims + mail > 0).then(|| Need {
            id: format!("orphan:{agent}{}", session.seen.as_millisecond()),
            since: orphaned(cx, session),
            agent: Some(agent.clone()),
            title: format!(
                "Session {} of {agent} is an orphan, with {claims} claim(s) and {mail} message(s)",
                session.label
            ),
            detail: format!(
                "Open its row among the agents, or run `fleet session pick-up {agent} --to NAME`."
            ),
            kind: NeedKind::Failure,
        })
    })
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

/// Take over the claims and unanswered mail of an agent whose session list_fleet marks as an orphan.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PickUp {
    /// The orphan's agent.
    prefix: Prefix,
    /// Who takes them over. For the operator.
    #[arg(long, value_name = "NAME")]
    #[schemars(skip)]
    to: Option<Prefix>,
}

impl Verb for PickUp {
    const NAME: &str = "pick_up";
    const COMMAND: &[&str] = &["session", "pick-up"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let heir = self.to.as_ref().or(caller.agent());
        let heir = heir.ok_or_else(|| Refusal::new("nobody is named to pick it up", "add --to NAME"))?;
        if caller.agent() != Some(heir) {
            caller.check_operator("picking up for another")?;
        }
        let (from, to) =
            (cx.records.roster().find(&self.prefix)?.party(), cx.records.roster().find(heir)?.party());
        let is_orphan = |session: &&Session| session.agent == self.prefix && orphaned(cx, session) <= cx.now;
        let orphans: Vec<_> = sessions(cx).iter().filter(is_orphan).cloned().collect();
        let is_there = is_attended(cx, &self.prefix) || has_process(cx, &self.prefix);
        if orphans.is_empty() || (is_there && from != to) {
            let why = if is_there {
                "is at work, and keeps its claims and mail"
            } else {
                "has no orphaned session"
            };
            return Err(Refusal::new(
                format!("{from} {why}"),
                "list_fleet marks the orphans; write to any other with send_message",
            ));
        }
        let claims: Vec<_> = cx.records.claims().iter().filter(|claim| claim.by == from).cloned().collect();
        let resources: Vec<_> = claims.iter().map(|claim| claim.resource.to_string()).collect();
        let mail = cx.records.bus().unanswered(&from);
        if from != to {
            claims.iter().for_each(|claim| inherit(cx, claim, &to));
            cx.record(Fact::Readdressed { ids: mail.clone(), from: from.clone(), to: to.clone() });
            let summary = format!(
                "{} message(s), and the claims: {}",
                mail.len(),
                if claims.is_empty() { "none".to_owned() } else { resources.join(", ") }
            );
            let body = format!("Its session fell silent, and {to} has taken over {summary}.");
            leases::tell(cx, &from, Priority::Low, &format!("{to} picked up your work"), &body);
            if caller.party != to {
                leases::tell(
                    cx,
                    &to,
                    Priority::Normal,
                    &format!("The operator has handed you the work of {from}"),
                    &body,
                );
            }
        }
        orphans.iter().for_each(|orphan| end(cx, orphan));
        cx.note(to.clone(), EventKind::Lifecycle, &format!("picked up after {}", from.short()));
        Outcome::done(json!({"prefix": from, "to": to, "claims": resources, "mail": mail}))
    }

    fn show(result: &Value) -> String {
        let [claims, mail] = ["claims", "mail"].map(|key| items(result, key).count());
        format!(
            "{} has {claims} claim(s) and {mail} message(s) from {}.",
            text(result, "to"),
            text(result, "prefix")
        )
    }
}

/// Passes a claim on in one batch, so that nobody who waits slips in between.
fn inherit(cx: &mut Context, claim: &Claim, to: &Party) {
    cx.record(claim.end());
    if cx.records.claims().get(&claim.resource, to).is_none_or(|own| !own.is_held() && claim.is_held()) {
        let passed = Claim { by: to.clone(), launch: leases::launch_of(cx, to).cloned(), ..claim.clone() };
        cx.record(Fact::Claim(if claim.is_held() { passed.leased(cx.now) } else { passed }));
    }
}
