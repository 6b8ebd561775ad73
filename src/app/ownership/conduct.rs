//! What each agent does against the ownership map: checking after a tool, and telling of breaches and findings.

use super::gate;
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::architecture::{Drift, Finding};
use crate::domain::config::GateMode;
use crate::domain::ownership::{Breach, BreachKind, Change, Pattern, RepoPath};
use crate::gate::Gate;

/// How many breaches of one agent wait for the operator. The timeline has the rest.
const SHOWN: usize = 3;

/// A breach, with when it happened, and whether the edit was stopped.
type Shown = (Timestamp, Breach, bool);

/// What is known of one agent's breaches.
#[derive(Default)]
pub struct Conduct {
    /// The latest.
    shown: Vec<Shown>,
    /// Those that stood at the last check, and are not reported again.
    standing: BTreeSet<String>,
    /// When its latest shell command began.
    command: Option<Timestamp>,
    /// The keys of the findings that it has been told of.
    told: BTreeSet<String>,
    /// Since the last check began, it has run a shell command.
    has_run: bool,
    checking: bool,
    /// Another tool ended during the check.
    overtaken: bool,
    /// Notices of breaches that a hook could still carry.
    notices: Vec<MessageId>,
}

fn of<'a>(cx: &'a mut Context, agent: &Prefix) -> &'a mut Conduct {
    cx.state.ownership.conduct.entry(agent.clone()).or_default()
}

/// The breaches that wait for the operator.
pub fn keep(cx: &Context) -> Value {
    let with_some = cx.state.ownership.conduct.iter().filter(|(_, conduct)| !conduct.shown.is_empty());
    with_some.map(|(agent, conduct)| json!((agent, &conduct.shown))).collect()
}

pub fn take_up(cx: &mut Context, kept: Value) {
    for (agent, shown) in Vec::<(Prefix, Vec<Shown>)>::deserialize(kept).unwrap_or_default() {
        let standing =
            shown.iter().filter(|(.., stopped)| !stopped).map(|(_, breach, _)| key(breach)).collect();
        *of(cx, &agent) = Conduct { shown, standing, ..Conduct::default() };
    }
}

pub fn rename(cx: &mut Context, Renaming { from, to }: &Renaming) {
    cx.failures.clear(&format!("check:{from:#}"));
    if let Some(conduct) = cx.state.ownership.conduct.remove(from) {
        // The result of a check that is under way is dropped, since it has the old name.
        *of(cx, to) = Conduct { checking: false, ..conduct };
    }
}

/// Drops the breaches of paths that have since been granted, or handed over in the map.
pub fn drop_allowed(cx: &mut Context, gate: &Gate) {
    for (agent, conduct) in &mut cx.state.ownership.conduct {
        let is_foreign = |path| !gate.policy.check(&agent.party(), &[Change::of(path)]).is_empty();
        conduct.shown.retain(|(_, breach, _)| {
            breach.kind != BreachKind::Foreign || breach.path.parse().is_ok_and(is_foreign)
        });
    }
}

/// Whether an edit of its was denied, in a file of `owner`'s that it has yet to be lent.
pub fn was_denied(cx: &Context, agent: &Prefix, owner: &Prefix) -> bool {
    let mut shown = cx.state.ownership.conduct.get(agent).into_iter().flat_map(|conduct| &conduct.shown);
    shown.any(|(_, breach, stopped)| *stopped && breach.owner.as_ref() == Some(owner))
}

/// Its work has landed, so it has found a way without the edits that were denied.
pub fn work_landed(cx: &mut Context, agent: &Prefix) {
    if let Some(conduct) = cx.state.ownership.conduct.get_mut(agent) {
        conduct.shown.retain(|(.., stopped)| !stopped);
    }
}

/// Has the hook after its tool carry this notice, if that hook can.
pub fn add_notice(cx: &mut Context, agent: &Prefix, notice: Option<MessageId>) {
    of(cx, agent).notices.extend(notice);
}

pub fn is_checking(cx: &Context, agent: &Prefix) -> bool {
    cx.state.ownership.conduct.get(agent).is_some_and(|conduct| conduct.checking)
}

pub fn take_notices(cx: &mut Context, agent: &Prefix) -> Vec<MessageId> {
    std::mem::take(&mut of(cx, agent).notices)
}

pub fn command_begins(cx: &mut Context, agent: &Prefix) {
    let now = cx.now;
    of(cx, agent).command.get_or_insert(now);
}

/// Takes in what the hook found before an edit. Under `gate: warn` the edit goes ahead, and the agent is told after.
pub fn before_edit(cx: &mut Context, agent: &Prefix, breaches: Vec<Breach>) {
    let stopped = gate(cx).stops(agent, &breaches);
    if !stopped {
        of(cx, agent).standing.extend(breaches.iter().map(key));
    }
    report(cx, agent, breaches, stopped);
}

fn key(breach: &Breach) -> String {
    format!("{}\n{}", breach.path, breach.text.as_deref().unwrap_or_default())
}

/// Has the agent's checkouts looked over, now that a shell command or an edit of its has ended.
pub fn after_tool(cx: &mut Context, agent: &Prefix, is_command: bool) {
    /// An edit takes less.
    const EDIT: Duration = Duration::from_secs(2);
    let gate = gate(cx);
    let conduct = cx.state.ownership.conduct.entry(agent.clone()).or_default();
    (conduct.overtaken, conduct.has_run) = (conduct.checking, conduct.has_run || is_command);
    if gate.mode == GateMode::Off || conduct.checking {
        return;
    }
    conduct.checking = true;
    let has_run = std::mem::take(&mut conduct.has_run);
    let began = if has_run { conduct.command.take().unwrap_or(cx.now) } else { cx.now - EDIT };
    let (agent, author) = (agent.clone(), agent.clone());
    let check =
        move || (has_run || gate.looks_after_edits()).then(|| gate.check_work(&author, began)).transpose();
    cx.try_work(check, move |found, cx| {
        if !is_checking(cx, &agent) {
            // The agent was renamed or removed meanwhile.
            return;
        }
        cx.report(&format!("check:{agent:#}"), found.as_ref().map(drop).map_err(Refusal::clone));
        if let Ok(Some((breaches, findings))) = found {
            checked(cx, &agent, breaches);
            tell_findings(cx, &agent, findings);
        }
        of(cx, &agent).checking = false;
        if of(cx, &agent).overtaken {
            after_tool(cx, &agent, false);
        }
    });
}

/// Tells an agent of the findings in its work that are new.
fn tell_findings(cx: &mut Context, agent: &Prefix, mut findings: Vec<Finding>) {
    let known = std::mem::replace(&mut of(cx, agent).told, findings.iter().map(Finding::key).collect());
    findings.retain(|finding| !known.contains(&finding.key()));
    if findings.is_empty() {
        return;
    }
    let architect = &cx.settings.config().coordinator;
    let ask = match cx
        .records
        .roster
        .get(architect)
        .filter(|_| architect != agent && !cx.records.roster.is_job(agent))
    {
        Some(_) => format!("ask {architect} with send_message"),
        None => "ask the operator with ask_operator".to_owned(),
    };
    let body = format!(
        "- {}\nThe edit was made, but a hand-in with this in it waits for a decision. If there is a way within the \
         architecture, take it. If this is needed, {ask}, saying why, and go on.",
        Drift { findings, ..Drift::default() }.lines(10).join("\n- ")
    );
    let notice =
        mail::notify(cx, agent, Priority::Normal, "A change of yours departs from the architecture", body);
    of(cx, agent).notices.extend(notice);
}

fn checked(cx: &mut Context, agent: &Prefix, mut breaches: Vec<Breach>) {
    // In a shared tree, a file whose owner is at work there may be the owner's doing.
    let folder = |prefix| cx.records.roster.get(prefix).map(|agent| &agent.folder);
    let works_here = |owner: &Prefix| {
        let activity =
            cx.panes.of_agent(owner).and_then(|pane| pane.condition()).map(|condition| condition.activity());
        activity == Some(Activity::Working)
            && cx.records.roster.get(owner).map(|owner| &owner.folder) == folder(agent)
    };
    breaches.retain(|breach| !breach.owner.as_ref().is_some_and(works_here));

    let conduct = cx.state.ownership.conduct.entry(agent.clone()).or_default();
    let known = std::mem::replace(&mut conduct.standing, breaches.iter().map(key).collect());
    conduct.shown.retain(|(_, breach, stopped)| *stopped || conduct.standing.contains(&key(breach)));

    breaches.retain(|breach| !known.contains(&key(breach)));
    report(cx, agent, breaches, false);
}

fn report(cx: &mut Context, agent: &Prefix, breaches: Vec<Breach>, stopped: bool) {
    const ON_TIMELINE: usize = 20;
    for breach in breaches.iter().take(ON_TIMELINE) {
        let event = Event::new(cx.now, agent.party(), EventKind::Breach, &headline(breach, stopped));
        cx.timeline.push(Event { paths: vec![breach.path.clone()], ..event });
    }
    let (mut notice, is_job) = (None, cx.records.roster.is_job(agent));
    if !stopped && !breaches.is_empty() {
        let then = match cx.settings.config().gate {
            _ if is_job => "It is allowed for this job, and the operator will see it in the review.",
            GateMode::Deny => "Undo it, or get a grant: as it is, it cannot be merged.",
            GateMode::Warn | GateMode::Off => "It is allowed, and the operator has been told.",
        };
        let body = format!("{}\n{then}", Breach::report(&breaches));
        notice = mail::notify(cx, agent, Priority::Normal, "A change of yours breaches ownership", body);
    }
    let conduct = cx.state.ownership.conduct.entry(agent.clone()).or_default();
    conduct.notices.extend(notice);
    if is_job {
        // Its review shows them.
        return;
    }
    // An edit that was stopped needs the operator only where a grant could let it through.
    for breach in
        breaches.into_iter().filter(|breach| !stopped || breach.kind == BreachKind::Foreign).take(SHOWN)
    {
        if !conduct.shown.iter().any(|(_, known, was)| key(known) == key(&breach) && *was == stopped) {
            conduct.shown.push((cx.now, breach, stopped));
        }
    }
    conduct.shown.drain(..conduct.shown.len().saturating_sub(SHOWN));
}

fn headline(breach: &Breach, stopped: bool) -> String {
    let what = match (&breach.owner, &breach.why) {
        (Some(owner), _) => format!("belongs to {}", owner.short()),
        (None, Some(why)) => format!("breaks a rule: {why}"),
        (None, None) => "is protected".to_owned(),
    };
    format!("{} {} ({what})", if stopped { "denied" } else { "changed" }, breach.path)
}

pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let shown = cx
        .state
        .ownership
        .conduct
        .iter()
        .flat_map(|(agent, conduct)| conduct.shown.iter().map(move |shown| (agent, shown)));
    shown.map(|(agent, (since, breach, stopped))| {
        let path = breach.path.parse::<RepoPath>().ok().filter(|_| breach.kind == BreachKind::Foreign);
        let kind = path.map(|path| NeedKind::Breach {
            prefix: agent.clone(),
            path: Pattern::exactly(&path).to_string(),
        });
        Need {
            id: format!(
                "breach:{agent:#}:{}",
                crate::domain::text::digest(format!("{since}{}", key(breach)).as_bytes(), 8)
            ),
            since: *since,
            agent: Some(agent.clone()),
            title: crate::domain::bus::Message::subject_from(&format!(
                "{agent} {}{}",
                if *stopped { "was " } else { "" },
                headline(breach, *stopped)
            )),
            detail: format!("{}\nIt has been told, and may settle this by itself.", breach.refusal.message),
            kind: kind.unwrap_or(NeedKind::Failure),
        }
    })
}
