//! The server's part in the gate: keeping its file, checking after a command, and telling of breaches.

pub mod grants;
pub mod inquiry;
pub mod owners;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::app::Context;
use crate::app::mail::post;
use crate::domain::activity::Activity;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::{MessageId, Priority};
use crate::domain::config::GateMode;
use crate::domain::ownership::{Breach, BreachKind, Change, Pattern, RepoPath};
use crate::domain::timeline::{Event, EventKind};
use crate::domain::{Party, Prefix, Refusal};
use crate::gate::Gate;
use crate::home::workspace::Workspace;

/// How many breaches of one agent wait for the operator. The timeline has the rest.
const SHOWN: usize = 3;

/// A breach, with when it happened, and whether the edit was stopped.
pub type Shown = (Timestamp, Breach, bool);

/// What is known of one agent's breaches.
#[derive(Default)]
struct Conduct {
    /// The latest.
    shown: Vec<Shown>,
    /// Those that stood at the last check, and are not reported again.
    standing: BTreeSet<String>,
    /// When its latest shell command began.
    command: Option<Timestamp>,
    checking: bool,
    /// Another command ended during the check.
    overtaken: bool,
    /// Notices of breaches that a hook could still carry.
    notices: Vec<MessageId>,
}

#[derive(Default)]
pub struct Guard {
    /// The gate as last written, and the revision of the records that it was made from.
    published: Option<(Arc<Gate>, u64)>,
    conduct: BTreeMap<Prefix, Conduct>,
}

impl Guard {
    pub fn rename(&mut self, renaming: &crate::domain::renaming::Renaming) {
        // A check that is under way reports to the old name.
        let conduct =
            self.conduct.remove(&renaming.from).map(|conduct| Conduct { checking: false, ..conduct });
        self.conduct.extend(conduct.map(|conduct| (renaming.to.clone(), conduct)));
    }

    /// The breaches that wait for the operator.
    pub fn shown(&self) -> Vec<(Prefix, Vec<Shown>)> {
        let with_some = self.conduct.iter().filter(|(_, conduct)| !conduct.shown.is_empty());
        with_some.map(|(agent, conduct)| (agent.clone(), conduct.shown.clone())).collect()
    }

    pub fn show_again(&mut self, all: Vec<(Prefix, Vec<Shown>)>) {
        for (agent, shown) in all {
            let standing =
                shown.iter().filter(|(.., stopped)| !stopped).map(|(_, breach, _)| key(breach)).collect();
            self.conduct.insert(agent, Conduct { shown, standing, ..Conduct::default() });
        }
    }

    pub fn is_checking(&self, agent: &Prefix) -> bool {
        self.conduct.get(agent).is_some_and(|conduct| conduct.checking)
    }

    pub fn take_notices(&mut self, agent: &Prefix) -> Vec<MessageId> {
        self.conduct.get_mut(agent).map(|conduct| std::mem::take(&mut conduct.notices)).unwrap_or_default()
    }

    pub fn command_begins(&mut self, agent: &Prefix, now: Timestamp) {
        self.conduct.entry(agent.clone()).or_default().command.get_or_insert(now);
    }
}

/// Reads the map again if it has changed; after a change to the settings or to trust, the workspace too.
pub fn refresh(cx: &mut Context, workspace_too: bool) {
    if workspace_too {
        cx.ownership.set_workspace(Workspace::resolve(&cx.paths, &cx.settings, &cx.approvals));
    }
    if cx.ownership.refresh() || workspace_too {
        cx.guard.published = None;
        cx.report("ownership.yaml", cx.ownership.fault().cloned().map_or(Ok(()), Err));
    }
}

/// Reads again a map that comes from a branch, which may have moved.
pub fn target_moved(cx: &mut Context) {
    if cx.ownership.is_from_a_branch() {
        cx.ownership.doubt();
        refresh(cx, false);
    }
}

/// The gate as it is now. Its file is written first if that is behind, so no hook decides by an older one.
pub fn gate(cx: &mut Context) -> Arc<Gate> {
    let revision = cx.records.gate_revision();
    if let Some((gate, _)) = cx.guard.published.clone().filter(|(_, made_from)| *made_from == revision) {
        if cx.failures.get("gate").is_some() {
            cx.report("gate", gate.write());
        }
        return gate;
    }
    let gate = Arc::new(Gate::assemble(&cx.paths, &cx.settings, &cx.ownership, cx.records.ledger()));
    cx.report("gate", gate.write());
    // What has since been granted, or handed over in the map, needs nobody any more.
    for (agent, conduct) in &mut cx.guard.conduct {
        let is_foreign = |path: &str| {
            path.parse().is_ok_and(|path| {
                !gate.policy.check(&Party::Agent(agent.clone()), &[Change::of(path)]).is_empty()
            })
        };
        conduct.shown.retain(|(_, breach, _)| breach.kind != BreachKind::Foreign || is_foreign(&breach.path));
    }
    cx.guard.published = Some((gate.clone(), revision));
    gate
}

/// Takes in what the hook found before an edit. Under `gate: warn` the edit goes ahead, and the agent is told after.
pub fn before_edit(cx: &mut Context, agent: &Prefix, breaches: Vec<Breach>) {
    let stopped = gate(cx).stops(agent, &breaches);
    if !stopped {
        cx.guard.conduct.entry(agent.clone()).or_default().standing.extend(breaches.iter().map(key));
    }
    report(cx, agent, breaches, stopped);
}

fn key(breach: &Breach) -> String {
    format!("{}\n{}", breach.path, breach.text.as_deref().unwrap_or_default())
}

/// Has the agent's checkouts looked over, now that a shell command of its has ended.
pub fn after_command(cx: &mut Context, agent: &Prefix) {
    let gate = gate(cx);
    let conduct = cx.guard.conduct.entry(agent.clone()).or_default();
    conduct.overtaken = conduct.checking;
    if gate.mode == GateMode::Off || conduct.checking {
        return;
    }
    conduct.checking = true;
    let (began, agent, author) = (conduct.command.take().unwrap_or(cx.now), agent.clone(), agent.clone());
    let check = move || {
        Ok(gate.policy.check(&Party::Agent(author.clone()), &gate.changes_by_command(&author, began)?))
    };
    cx.try_work(check, move |found, cx| checked(cx, &agent, found));
}

fn checked(cx: &mut Context, agent: &Prefix, found: Result<Vec<Breach>, Refusal>) {
    cx.report(&format!("check:{agent}"), found.as_ref().map(drop).map_err(Refusal::clone));
    let mut breaches = found.unwrap_or_default();
    // In a shared tree, a file whose owner is at work there may be the owner's doing.
    let folder = |prefix| cx.records.roster().get(prefix).map(|agent| &agent.folder);
    let works_here = |owner: &Prefix| {
        let activity =
            cx.panes.of_agent(owner).and_then(|pane| pane.condition()).map(|condition| condition.activity());
        activity == Some(Activity::Working)
            && cx.records.roster().get(owner).map(|owner| &owner.folder) == folder(agent)
    };
    breaches.retain(|breach| !breach.owner.as_ref().is_some_and(works_here));

    let conduct = cx.guard.conduct.entry(agent.clone()).or_default();
    let known = std::mem::replace(&mut conduct.standing, breaches.iter().map(key).collect());
    conduct.shown.retain(|(_, breach, stopped)| *stopped || conduct.standing.contains(&key(breach)));
    conduct.checking = false;
    let overtaken = conduct.overtaken;
    breaches.retain(|breach| !known.contains(&key(breach)));
    report(cx, agent, breaches, false);
    if overtaken {
        after_command(cx, agent);
    }
}

fn report(cx: &mut Context, agent: &Prefix, breaches: Vec<Breach>, stopped: bool) {
    const ON_TIMELINE: usize = 20;
    for breach in breaches.iter().take(ON_TIMELINE) {
        let event =
            Event::new(cx.now, Party::Agent(agent.clone()), EventKind::Breach, &headline(breach, stopped));
        cx.timeline.push(Event { paths: vec![breach.path.clone()], ..event });
    }
    let (mut notice, is_job) = (None, crate::app::agents::jobs::is_job(cx, agent));
    if !stopped && !breaches.is_empty() {
        let then = match cx.settings.config().gate {
            _ if is_job => "It is allowed for this job, and the operator will see it in the review.",
            GateMode::Deny => "Undo it, or get a grant: as it is, it cannot be merged.",
            GateMode::Warn | GateMode::Off => "It is allowed, and the operator has been told.",
        };
        let body = format!("{}\n{then}", Breach::report(&breaches));
        notice =
            post::notify(cx, agent, Priority::Normal, "A change of yours breaches the ownership map", body);
    }
    let conduct = cx.guard.conduct.entry(agent.clone()).or_default();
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
        .guard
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
                "breach:{agent}:{}",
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
