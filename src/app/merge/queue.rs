//! Which hand-in is next, and what each step's end means for it.

use super::{outcome, plan, pull_requests, retire, routing};
use crate::app::prelude::*;
use crate::app::{contain, mail, worktrees};
use crate::domain::merge::{Part, Stage, Via};
use crate::git::landing::Plan;
use crate::git::landing::advance::{self, Advance};
use crate::git::landing::check::{self, Checked};
use crate::home::terms;
use crate::home::workspace::Repo;
use crate::os::shell::Leash;

/// The least and the most time between looks at a checkout that is in the way. No event tells that it is clear.
const LOOKS: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(15));

/// What the queue knows besides its records. A new server starts well with none of it.
#[derive(Default)]
pub struct MergeQueue {
    /// The hand-in that a worker has.
    busy: Option<(HandInId, Leash)>,
    /// A stage has been recorded and is not yet on disk. Nothing is begun that a crash could leave unexplained.
    unsaved: bool,
    /// When to look again at each that is blocked or opened; with no entry, now.
    pub(super) looks: BTreeMap<HandInId, Timestamp>,
    /// The hand-ins whose forges a worker is asking.
    pub(super) asking: BTreeSet<HandInId>,
    /// The hand-ins whose agents' worktrees a worker is putting away.
    pub(super) clearing: BTreeSet<HandInId>,
}

impl MergeQueue {
    pub(super) fn is_saved(&self) -> bool {
        !self.unsaved
    }

    /// Whether a worker may be moving a target for it at this moment.
    pub(super) fn is_moving(&self, hand_in: &HandIn) -> bool {
        matches!(hand_in.stage, Stage::Advancing | Stage::Blocked)
            && self.busy.as_ref().is_some_and(|(id, _)| *id == hand_in.id)
    }

    pub(super) fn look_now(&mut self, id: &HandInId) {
        self.looks.remove(id);
    }
}

/// Records a hand-in, if it has changed.
pub fn store(cx: &mut Context, mut hand_in: HandIn) {
    let known = cx.records.hand_ins.get(&hand_in.id);
    if known == Some(&hand_in) {
        return;
    }
    if known.is_none_or(|known| known.stage != hand_in.stage) {
        hand_in.since = cx.now;
        cx.state.merge.looks.remove(&hand_in.id);
    }
    if let Some((_, leash)) =
        cx.state.merge.busy.as_ref().filter(|(id, _)| *id == hand_in.id && !hand_in.stage.is_open())
    {
        leash.cut();
    }
    cx.state.merge.unsaved = true;
    cx.record(Fact::HandIn(hand_in));
}

pub fn on_event(cx: &mut Context, event: &AppEvent) {
    match event {
        AppEvent::Loaded => drop_foreign(cx),
        AppEvent::Saved { .. } => cx.state.merge.unsaved = false,
        AppEvent::Removed(agent) => _ = cx.failures.clear(&retire::left_id(agent)),
        _ => {}
    }
}

/// Ends the hand-ins that came with the journal from elsewhere. Their checks and approvals count for nothing here.
fn drop_foreign(cx: &mut Context) {
    let hand_ins = &cx.records.hand_ins;
    let is_foreign =
        |hand_in: &&HandIn| terms::of_hand_in(hand_in).is_some_and(|terms| !cx.approvals.allows(&terms));
    for hand_in in hand_ins.iter().filter(is_foreign).cloned().collect::<Vec<_>>() {
        let hand_in = HandIn { parting: None, ..hand_in };
        if hand_in.stage.is_open() {
            let reason = "it was handed in to another copy of this project; call wrap_up again if it is to be merged here";
            outcome::close(cx, hand_in, Stage::Cancelled, reason.to_owned());
        } else {
            store(cx, hand_in);
        }
    }
}

/// The name by which `fleet.yaml` knows a part's repo.
pub fn repo_name<'a>(cx: &'a Context, part: &'a Part) -> Option<&'a str> {
    cx.ownership.workspace().repo(part.repo.as_deref()).and_then(|repo| repo.name.as_deref())
}

/// The commands that a hand-in has yet to have run, and that the operator has yet to approve.
fn untrusted(cx: &Context, hand_in: &HandIn) -> Vec<Command> {
    let is_tested = |repo: &&Repo| {
        matches!(hand_in.stage, Stage::Queued | Stage::Checking)
            && cx.settings.config().merge_for(repo.name.as_deref()).tests(repo.label(), &hand_in.parts)
    };
    let tested = cx.ownership.workspace().repos().iter().filter(is_tested);
    let mut tests: Vec<_> =
        tested.filter_map(|repo| cx.settings.test_command(repo.name.as_deref())).collect();
    if !tests.is_empty() {
        tests.extend(
            cx.ownership.workspace().repos().iter().flat_map(|repo| worktrees::recipe(cx, repo).commands()),
        );
        // A repo that is not approved would go untested.
        tests.extend(cx.settings.config().repos.keys().filter_map(|name| cx.settings.repo_command(name)));
    }
    let by_pull = |part: &&Part| {
        part.pull.is_some() || cx.settings.config().merge_for(repo_name(cx, part)).via == Via::Pr
    };
    let forges =
        hand_in.parts.iter().filter(by_pull).flat_map(|part| cx.settings.forge_commands(repo_name(cx, part)));
    tests.into_iter().chain(forges).filter(|command| !cx.approvals.allows(command)).collect()
}

/// Why a hand-in cannot go on until the operator has done something to the settings.
pub fn held(cx: &Context, hand_in: &HandIn) -> Option<String> {
    // With no good version of a file to go by, a check would be skipped and not passed.
    let no_map = cx.ownership.fault().filter(|_| cx.ownership.map().entries().is_empty());
    if let Some(fault) = cx.settings.check().err().or(no_map.cloned()) {
        return Some(format!("it waits for a person to mend this: {fault}"));
    }
    let command = untrusted(cx, hand_in).into_iter().next()?;
    Some(format!("it waits for {} to be approved with `fleet trust`", command.source))
}

/// Begins the next step if none is under way, and returns when to look again even if nothing changes.
pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    retire::reconcile(cx);
    [routing::reconcile(cx), take_turn(cx), pull_requests::reconcile(cx)].into_iter().flatten().min()
}

fn take_turn(cx: &mut Context) -> Option<Timestamp> {
    if cx.state.merge.busy.is_some() || cx.state.merge.unsaved {
        return None;
    }
    // What has passed goes first, since any other landing would undo its check.
    let turn = |hand_in: &HandIn| match hand_in.stage {
        Stage::Advancing => Some(0),
        Stage::Blocked if cx.state.merge.looks.get(&hand_in.id).is_none_or(|due| *due <= cx.now) => Some(1),
        Stage::Queued | Stage::Checking => Some(2),
        _ => None,
    };
    let ready = cx.records.hand_ins.open().filter(|hand_in| held(cx, hand_in).is_none());
    let next = ready.filter_map(|hand_in| Some((turn(hand_in)?, hand_in))).min_by_key(|(turn, _)| *turn);
    match next.map(|(_, hand_in)| hand_in.clone()) {
        Some(hand_in) if matches!(hand_in.stage, Stage::Advancing | Stage::Blocked) => {
            begin(cx, &hand_in, advance::advance, advanced);
        }
        Some(hand_in) => {
            let hand_in = HandIn {
                stage: Stage::Checking,
                reason: None,
                checks: None,
                failing_target: None,
                follows: None,
                ..hand_in
            };
            store(cx, hand_in.clone());
            begin(cx, &hand_in, check::check, checked);
        }
        None => return cx.state.merge.looks.values().copied().filter(|due| *due > cx.now).min(),
    }
    None
}

/// Has `step` done on a worker. `then` gets the hand-in with the parts as the step left them.
fn begin<T: Send + 'static>(
    cx: &mut Context,
    hand_in: &HandIn,
    step: fn(&Plan, &mut [Part]) -> Result<T>,
    then: fn(&mut Context, HandIn, T),
) {
    let (id, stage, leash) = (hand_in.id.clone(), hand_in.stage, Leash::default());
    cx.state.merge.busy = Some((id.clone(), leash.clone()));
    worktrees::set_test_slot(cx, Some(cx.records.roster.free_slot(None)));
    let plan = plan::of(cx, hand_in.clone(), leash);
    let mut parts = hand_in.parts.clone();
    let job = move || (contain(|| step(&plan(), &mut parts)), parts);
    cx.work(job, move |(ended, parts), cx| {
        cx.state.merge.busy = None;
        worktrees::set_test_slot(cx, None);
        // It may have been cancelled meanwhile.
        let Some(known) = cx.records.hand_ins.get(&id).filter(|known| known.stage == stage) else {
            return;
        };
        let hand_in = HandIn { parts, ..known.clone() };
        match ended {
            Ok(made) => then(cx, hand_in, made),
            Err(refusal) => outcome::refuse(cx, hand_in, &refusal),
        }
    });
}

fn checked(cx: &mut Context, hand_in: HandIn, checked: Checked) {
    match checked {
        Checked::Passed(checks, warnings, found) => {
            let mut hand_in =
                HandIn { checks: Some(checks), warnings: warnings.or(hand_in.warnings.clone()), ..hand_in };
            hand_in.scrutiny.renew(found.0, found.1);
            routing::route(cx, hand_in);
        }
        Checked::Follows(state, stem) => {
            let colleague = cx.records.roster.of_stem(&stem);
            let reason =
                format!("it is built on work of {colleague} that is not merged, and follows that by itself");
            block(
                cx,
                HandIn { reason: Some(reason), failing_target: Some(state), follows: Some(stem), ..hand_in },
            );
        }
        Checked::Alarmed(alarms) => outcome::alarm(cx, hand_in, alarms),
        Checked::TargetFails(state, Refusal { message, hint, .. }) => {
            let reason = format!(
                "{message}\nIt waits, and goes on by itself once the target has moved. What a person can do: {hint}."
            );
            // It asks nothing of the agent, so it starts no turn.
            let subject = format!("Your hand-in waits, as the target fails its test: {}", hand_in.title);
            let notice = mail::notify(cx, &hand_in.agent, Priority::Low, &subject, reason.clone());
            store(
                cx,
                HandIn {
                    stage: Stage::Blocked,
                    reason: Some(reason),
                    failing_target: Some(state),
                    notice,
                    ..hand_in
                },
            );
        }
    }
}

fn advanced(cx: &mut Context, hand_in: HandIn, advance: Advance) {
    match advance {
        Advance::Landed { behind } => {
            // It may have mended the target for those that wait.
            for waiting in cx.records.hand_ins.open().filter(|other| other.failing_target.is_some()) {
                cx.state.merge.looks.remove(&waiting.id);
            }
            outcome::merged(cx, hand_in, behind);
        }
        Advance::Opened => pull_requests::opened(cx, hand_in),
        Advance::Unreachable(Refusal { message, hint, .. }) => {
            let (id, due) = (hand_in.id.clone(), pull_requests::next_look(cx, &hand_in));
            let reason = Some(format!("{message}\nIt is tried again. What a person can do: {hint}."));
            store(cx, HandIn { stage: Stage::Blocked, reason, ..hand_in });
            cx.state.merge.looks.insert(id, due);
        }
        Advance::Stale => {
            let reason = Some("the target or the test has changed, so it is checked again".to_owned());
            store(cx, HandIn { stage: Stage::Queued, reason, ..hand_in });
        }
        Advance::Blocked(Refusal { message, hint, .. }) => {
            let reason = Some(format!("{message}\nIt goes on by itself. What a person can do: {hint}."));
            block(cx, HandIn { reason, ..hand_in });
        }
        Advance::StillFailing => block(cx, hand_in),
    }
}

/// Has a hand-in looked at again, and less often the longer it has waited.
fn block(cx: &mut Context, hand_in: HandIn) {
    let waited =
        if hand_in.stage == Stage::Blocked { Span::between(hand_in.since, cx.now).0 } else { Duration::ZERO };
    let id = hand_in.id.clone();
    store(cx, HandIn { stage: Stage::Blocked, ..hand_in });
    cx.state.merge.looks.insert(id, Span((waited / 8).clamp(LOOKS.0, LOOKS.1)).after(cx.now));
}

/// The hand-ins that wait for the operator.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let hand_ins = &cx.records.hand_ins;
    hand_ins.open().chain(hand_ins.alarmed()).flat_map(|hand_in| {
        let HandIn { id, agent, title, .. } = hand_in;
        let need = |id, what: String, detail, kind| Need {
            id,
            since: hand_in.since,
            agent: Some(agent.clone()),
            title: Message::subject_from(&format!("{agent} {what}")),
            detail,
            kind,
        };
        let trust = |command: Command| command.need(agent, Some(agent), hand_in.since);
        let (reason, summary) = (hand_in.reason.as_deref().unwrap_or_default(), outcome::summary(hand_in));
        let waiting = if hand_in.stage.is_open() { untrusted(cx, hand_in) } else { Vec::new() };
        match hand_in.stage {
            _ if !waiting.is_empty() => waiting.into_iter().map(trust).collect(),
            Stage::InReview if !hand_in.scrutiny.is_with_agents => {
                let files = hand_in.parts.iter().flat_map(|part| {
                    let repo = part.repo.as_ref().map(|repo| format!("{repo}:")).unwrap_or_default();
                    part.changes
                        .iter()
                        .map(move |line| format!("\n  {repo}{}", crate::domain::text::one_line(line)))
                });
                let warnings = cell(hand_in.warnings.as_ref().map(|warnings| format!("\n{warnings}")));
                let detail = format!("{summary}{warnings}\n{}", files.collect::<String>());
                let kind = NeedKind::Review { id: id.clone() };
                vec![need(format!("review:{id}"), format!("asks for review: {title}"), detail, kind)]
            }
            Stage::Refused => {
                let more: String =
                    hand_in.alarms.iter().skip(1).map(|alarm| format!("Also: {alarm}\n")).collect();
                let kind = NeedKind::Review { id: id.clone() };
                let detail = format!(
                    "{more}It has been told. Approve only a false alarm; any test still runs.\n{summary}"
                );
                vec![need(format!("alarm:{id}"), format!("was refused: {}", hand_in.alarms[0]), detail, kind)]
            }
            Stage::Blocked if hand_in.follows.is_none() => {
                let what = format!("cannot be merged: {}", reason.lines().next().unwrap_or_default());
                let kind = NeedKind::Blocked { id: id.clone() };
                vec![need(format!("blocked:{id}"), what, format!("{title}\n{summary}\n\n{reason}"), kind)]
            }
            _ => Vec::new(),
        }
    })
}
