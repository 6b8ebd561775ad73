//! How a hand-in ends, and how that is told.

use super::view::new_files;
use super::{queue, retire};
use crate::app::prelude::*;
use crate::app::{mail, ownership};
use crate::domain::bus::{Standing, Thread};
use crate::domain::merge::{Checks, Part, Stage};
use crate::domain::ownership::Grant;
use crate::domain::text::visible;

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn target(part: &Part) -> String {
    part.repo.as_ref().map_or(part.into.clone(), |repo| format!("{} of {repo}", part.into))
}

/// Its findings, a line for each part, and then what it adds and what it has passed.
pub fn summary(hand_in: &HandIn) -> String {
    let line = |part: &Part| {
        let count = counted(part.commits.len(), "commit");
        let what = format!("{} at {} ({count})", part.branch, short(&part.commit));
        match &part.landed {
            Some(landed) => format!("{what} is merged into {} as {}.", target(part), short(landed)),
            None if let Some(pull) = part.pull.as_ref().filter(|_| part.is_awaited()) => {
                format!("{what} is proposed for {} in {}", target(part), pull.url)
            }
            None => format!("{what} is not merged into {}.", target(part)),
        }
    };
    let mut lines: Vec<_> = hand_in.scrutiny.drift.lines(12).iter().map(|line| format!("▲ {line}")).collect();
    lines.extend(hand_in.parts.iter().map(line));
    lines.extend(hand_in.parts.iter().filter(|part| part.replaces.is_some()).map(|part| {
        format!(
            "Only its own commits are taken: the branch has others, which are no longer on {}.",
            target(part)
        )
    }));
    let added = new_files(hand_in);
    lines.extend((!added.is_empty()).then(|| format!("New files: {}.", added.join(", "))));
    lines.extend(hand_in.checks.as_ref().filter(|_| !hand_in.parts.is_empty()).map(Checks::to_string));
    if lines.is_empty() { "There was nothing to merge.".to_owned() } else { lines.join("\n") }
}

/// The text of a refusal, for an agent.
pub fn explain(refusal: &Refusal) -> String {
    format!("{}\nhint: {}", refusal.message, refusal.hint)
}

/// Ends a hand-in short of its targets, and puts that on the timeline.
pub fn close(cx: &mut Context, hand_in: HandIn, stage: Stage, reason: String) {
    let party = hand_in.agent.party();
    cx.note(party, EventKind::Merge, &format!("{stage}: {}", reason.lines().next().unwrap_or_default()));
    if hand_in.parts.iter().any(|part| part.landed.is_some()) {
        let split =
            refusal!(format!("{}: only a part of its hand-in is merged", hand_in.agent), summary(&hand_in));
        cx.fail(&format!("split:{}", hand_in.id), Some(&hand_in.agent), &split);
    }
    queue::store(cx, HandIn { stage, reason: Some(reason), ..hand_in });
}

/// Ends a hand-in short of its targets, and tells the agent why.
pub fn turn_down(cx: &mut Context, mut hand_in: HandIn, stage: Stage, reason: String) {
    let subject = format!("Your hand-in was {stage}: {}", hand_in.title);
    let body = format!("{}\n\n{reason}", summary(&hand_in));
    hand_in.notice = match stage {
        Stage::Refused => mail::rouse(cx, &hand_in.agent, &subject, body),
        _ => mail::notify(cx, &hand_in.agent, Priority::Low, &subject, body),
    };
    close(cx, hand_in, stage, reason);
}

/// Whether it is the work of a task's headless run, which gets no mail.
pub fn is_of_a_run(cx: &Context, hand_in: &HandIn) -> bool {
    cx.records.roster.get(&hand_in.agent).is_none() && cx.records.tasks.of_worker(&hand_in.agent).is_some()
}

/// Whether the agent has something to do once its work has landed: it asked to wait, or has yet to tell whoever asked.
fn awaits_the_merge(cx: &Context, hand_in: &HandIn) -> bool {
    let (party, bus) = (hand_in.agent.party(), &cx.records.bus);
    let earlier =
        cx.records.hand_ins.iter().rfind(|it| it.agent == hand_in.agent && it.stage == Stage::Merged);
    let since = earlier.map_or(Timestamp::MIN, |earlier| earlier.since);
    let is_asked =
        |thread: &Thread| thread.first().expects_an_answer() && thread.first().recipients.contains(&party);
    let mut open = bus.shelf(Standing::Recent).take_while(|thread| thread.updated() > since).take(1000);
    hand_in.is_awaited
        || open.any(is_asked)
        || bus.owed(&party).any(|asked| asked.priority <= Priority::Normal)
}

/// The start of the subject of the mail by which the operator gets a hand-in that keeps failing.
fn failing_subject(agent: &Prefix) -> String {
    format!("the work of {agent} could not be merged")
}

/// After this many refusals in a row, the hand-in goes to the operator and the agent is not woken.
const ATTEMPTS: usize = 3;

/// How many of an agent's hand-ins were refused since one landed, or the operator sent one back.
fn refusals(cx: &Context, agent: &Prefix) -> usize {
    let is_sent_back = |hand_in: &HandIn| {
        let notice = hand_in.notice.as_ref().and_then(|id| cx.records.bus.post(id));
        notice.is_some_and(|post| post.message.from == Party::Operator)
    };
    let own = cx.records.hand_ins.iter().rev().filter(|hand_in| hand_in.agent == *agent);
    let since = own.take_while(|hand_in| hand_in.stage != Stage::Merged && !is_sent_back(hand_in));
    since.filter(|hand_in| hand_in.stage == Stage::Refused).count()
}

/// Sends a hand-in back to its agent; or, once that has failed too often, on to the operator.
pub fn refuse(cx: &mut Context, mut hand_in: HandIn, refusal: &Refusal) {
    let (agent, count) = (hand_in.agent.clone(), refusals(cx, &hand_in.agent) + 1);
    // A task counts the failures of its runs itself.
    if count < ATTEMPTS || is_of_a_run(cx, &hand_in) {
        return turn_down(cx, hand_in, Stage::Refused, explain(refusal));
    }
    let subject = format!("{} {count} times: {}", failing_subject(&agent), hand_in.title);
    let body = format!(
        "{}\n\n{}\n\nIts branch is kept. Mail {agent} to have it try again.",
        summary(&hand_in),
        explain(refusal)
    );
    if let Ok(mail) = mail::compose(cx, &Party::Fleet, Address::One(Party::Operator), &subject, body) {
        mail::send(cx, mail);
    }
    let reason = format!(
        "{}. But this is refusal {count} in a row, so the operator has it now: wait for their word",
        explain(refusal)
    );
    // This priority starts no turn.
    let subject = format!("Your hand-in was refused: {}", hand_in.title);
    hand_in.notice =
        mail::notify(cx, &agent, Priority::Info, &subject, format!("{}\n\n{reason}", summary(&hand_in)));
    close(cx, hand_in, Stage::Refused, reason);
}

/// Refuses a hand-in for what may be a false alarm.
pub fn alarm(cx: &mut Context, hand_in: HandIn, alarms: Vec<String>) {
    const NAMED: usize = 20;
    let base = hand_in.parts.first().map_or("", |part| short(&part.base));
    let mend = match hand_in.parts.iter().all(|part| part.is_loose && part.commits.len() == 1) {
        true => "nothing was committed. Remove that, or have git ignore the file".to_owned(),
        false => format!(
            "take that out of every commit, not only the last: `git reset --soft {base}` lets you commit afresh"
        ),
    };
    let hint = format!(
        "{mend}; then call wrap_up again. If it is meant, leave it: the operator is asked, and can let it through"
    );
    let more = (alarms.len() > NAMED).then(|| format!("and {} more", alarms.len() - NAMED));
    let named: Vec<_> = alarms.iter().take(NAMED).map(|alarm| visible(alarm)).chain(more).collect();
    refuse(cx, HandIn { alarms, approved: false, ..hand_in }, &refusal!(named.join("\n"), hint));
}

/// Every part has landed. `behind` if the worktree of an agent that stays could not be moved up to the target.
pub fn merged(cx: &mut Context, mut hand_in: HandIn, behind: bool) {
    let (agent, party) = (hand_in.agent.clone(), hand_in.agent.party());
    let has_more = cx.records.hand_ins.open().any(|other| other.agent == agent && other.id != hand_in.id);
    // A grant ends with the last of the work that uses it, or as its holder leaves.
    let unchecked = |other: &HandIn| other.checks.is_none();
    let uses = |it: &HandIn, grant: &Grant| it.scrutiny.loans.iter().any(|loan| loan.grant == grant.id);
    let is_spent = |grant: &&Grant| {
        let mut others =
            cx.records.hand_ins.open().filter(|other| other.agent == agent && other.id != hand_in.id);
        let mut landed = cx
            .records
            .hand_ins
            .iter()
            .filter(|it| it.agent == agent && it.stage == Stage::Merged)
            .chain([&hand_in]);
        let has_served =
            landed.any(|it| uses(it, grant)) && !others.any(|other| unchecked(other) || uses(other, grant));
        grant.to == agent && (has_served || !(hand_in.keep || has_more))
    };
    let ids: Vec<_> = cx.records.grants.all().iter().filter(is_spent).map(|grant| grant.id.clone()).collect();
    if !ids.is_empty() {
        cx.record(Fact::Revoked { ids });
    }
    let mut news = summary(&hand_in);
    // The breaches of a job or a run were shown in its review.
    if let Some(warnings) =
        hand_in.warnings.as_ref().filter(|_| !cx.records.roster.is_job(&agent) && !is_of_a_run(cx, &hand_in))
    {
        news += &format!("\nIt breaches ownership, which `gate: warn` allows:\n{warnings}");
        let breach = refusal!("{agent} had work merged that breaches ownership", warnings);
        cx.fail(&format!("warned:{}", hand_in.id), Some(&agent), &breach);
    }
    cx.note(party, EventKind::Merge, &format!("merged: {}", hand_in.title));
    ownership::target_moved(cx);
    ownership::work_landed(cx, &agent);
    let unread = cx.records.bus.queued(&Party::Operator);
    let outdated =
        unread.filter(|mail| mail.from == Party::Fleet && mail.subject.starts_with(&failing_subject(&agent)));
    for thread in outdated.map(|mail| mail.thread.clone()).collect::<Vec<_>>() {
        mail::settle(cx, &thread);
    }

    let subject = format!("Your hand-in was merged: {}", hand_in.title);
    hand_in.stage = Stage::Merged;
    if !hand_in.keep && !has_more {
        return retire::retire(cx, hand_in, &subject, &news);
    }
    news += match (behind, hand_in.keep) {
        (true, _) => {
            "\nYour worktree has changed since, and was left as it is: take_work brings in the target."
        }
        (false, true) => "\nYour worktree is up to date with that.",
        (false, false) => "\nYou stay on, since another hand-in of yours is open.",
    };
    hand_in.notice = match awaits_the_merge(cx, &hand_in) {
        true => mail::rouse(
            cx,
            &agent,
            &subject,
            format!("{news}\nIf someone waits to hear of this, reply in their thread."),
        ),
        false => mail::notify(cx, &agent, Priority::Low, &subject, news.clone()),
    };
    queue::store(cx, HandIn { reason: Some(news), ..hand_in });
}
