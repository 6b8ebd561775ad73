//! Sessions that have fallen silent, and picking up what they left.

use super::{end, has_process, is_attended, orphaned, sessions};
use crate::app::prelude::*;
use crate::app::{claims, mail, tasks};
use crate::domain::sessions::ExternalSession;

/// How long an orphan that has left nothing behind stays on the roster.
const LINGER: Span = Span::seconds(86400);

/// How many claims, messages and tasks an agent has that nobody is there to see to.
fn left_behind(cx: &Context, agent: &Prefix) -> (usize, usize, usize) {
    if is_attended(cx, agent) || has_process(cx, agent) {
        return (0, 0, 0);
    }
    let party = agent.party();
    (
        cx.records.claims.iter().filter(|claim| claim.by == party).count(),
        cx.records.bus.unanswered(&party).len(),
        tasks::left_by(cx, agent).count(),
    )
}

/// Forgets old orphans, and returns when the clock next changes something: never, with no session.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let is_spent = |session: &&ExternalSession| {
        LINGER.after(orphaned(cx, session)) <= cx.now && left_behind(cx, &session.agent) == (0, 0, 0)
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
        let (agent, (claims, mail, tasks)) = (&session.agent, left_behind(cx, &session.agent));
        (claims + mail + tasks > 0).then(|| Need {
            id: format!("orphan:{agent:#}{}", session.seen.as_millisecond()),
            since: orphaned(cx, session),
            agent: Some(agent.clone()),
            title: format!(
                "Session {} of {agent} is an orphan, with {}",
                session.label,
                tally(claims, mail, tasks)
            ),
            detail: format!(
                "Open its row among the agents, or run `fleet session pick-up {agent} --to NAME`."
            ),
            kind: NeedKind::Failure,
        })
    })
}

fn tally(claims: usize, mail: usize, tasks: usize) -> String {
    format!("{} and {}{}", counted(claims, "claim"), counted(mail, "message"), and_tasks(tasks))
}

fn and_tasks(count: usize) -> String {
    if count == 0 { String::new() } else { format!(", and {}", counted(count, "task")) }
}

/// Take over the claims, tasks and mail of an agent whose session list_fleet marks as an orphan.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct PickUp {
    /// The orphan's agent.
    pub prefix: Prefix,
    /// Who takes them over. Not for agents.
    #[arg(long, value_name = "NAME")]
    #[schemars(skip)]
    pub to: Option<Prefix>,
}

output! {
    PickedUp { prefix: Party, to: Party, claims: Vec<String>, mail: Vec<MessageId>, tasks: Vec<TaskId> }
}

impl Verb for PickUp {
    type Output = PickedUp;
    const NAME: &str = "pick_up";
    const COMMAND: &[&str] = &["session", "pick-up"];
    const ACCESS: Access = Access::Tool(Rank::Architect);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<PickedUp> {
        let heir = self.to.as_ref().or(caller.agent());
        let heir = heir.ok_or_else(|| refusal!("nobody is named to pick it up", "add --to NAME"))?;
        if caller.agent() != Some(heir) {
            caller.check_operator("picking up for another")?;
        }
        let (from, to) =
            (cx.records.roster.find(&self.prefix)?.party(), cx.records.roster.find(heir)?.party());
        let is_orphan =
            |session: &&ExternalSession| session.agent == self.prefix && orphaned(cx, session) <= cx.now;
        let orphans: Vec<_> = sessions(cx).iter().filter(is_orphan).cloned().collect();
        let is_there = is_attended(cx, &self.prefix) || has_process(cx, &self.prefix);
        if orphans.is_empty() || (is_there && from != to) {
            let why = if is_there {
                "is at work, and keeps its claims and mail"
            } else {
                "has no orphaned session"
            };
            refuse!("{from} {why}", "list_fleet marks the orphans; write to any other with send_message");
        }
        let claims: Vec<_> = cx.records.claims.iter().filter(|claim| claim.by == from).cloned().collect();
        let resources: Vec<_> = claims.iter().map(|claim| claim.resource.to_string()).collect();
        let mail = cx.records.bus.unanswered(&from);
        let tasks = tasks::pass_on(cx, &self.prefix, heir);
        if from != to {
            claims.iter().for_each(|claim| claims::inherit(cx, claim, &to));
            cx.record(Fact::Readdressed { ids: mail.clone(), from: from.clone(), to: to.clone() });
            let summary = format!(
                "{}{}, and the claims: {}",
                counted(mail.len(), "message"),
                and_tasks(tasks.len()),
                if claims.is_empty() { "none".to_owned() } else { resources.join(", ") }
            );
            let body = format!("Its session fell silent, and {to} has taken over {summary}.");
            mail::tell(cx, &from, Priority::Low, &format!("{to} picked up your work"), &body);
            if caller.party != to {
                mail::tell(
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
        Outcome::done(PickedUp { prefix: from, to, claims: resources, mail, tasks })
    }

    fn show(it: PickedUp) -> String {
        format!("{} has {} from {}.", it.to, tally(it.claims.len(), it.mail.len(), it.tasks.len()), it.prefix)
    }
}
