//! The steps that come from the ledger and the map.

use std::fmt::Write;

use crate::app::prelude::*;
use crate::app::{mail, tasks};
use crate::domain::bus::{MailState, Standing, Thread};
use crate::domain::config::Mode;
use crate::domain::merge::Stage;
use crate::domain::ownership::{Pattern, Rule};
use crate::domain::parcel;
use crate::domain::text::{head, one_line};
use crate::domain::wake::quote;
use crate::gate::Gate;
use crate::gate::range::Range;
use crate::home::ladder::{Findings, Known, Watch};

/// How many messages or threads one list names.
const LISTED: usize = 20;

/// `by_hook` leaves out the mail that the first turn will bring anyway.
pub fn known(cx: &Context, agent: &Agent, since: Option<Timestamp>, by_hook: bool) -> Known {
    let decided =
        new_decisions(cx, agent) + &since.map(|since| decided(cx, agent, since)).unwrap_or_default();
    let decisions =
        cx.records.bus.decisions().filter(|it| concerns(cx, agent, it)).take(LISTED).map(decision).collect();
    Known {
        owns: owns(cx, agent),
        mail: tasks::unaccepted(cx, &agent.prefix) + &mail(cx, agent, by_hook),
        decided,
        decisions,
        tasks: tasks::in_hand(cx, &agent.prefix),
        is_resumed: false,
        task_ids: cx.records.tasks.iter().map(|task| task.id.to_lowercase()).collect(),
    }
}

/// A decision on the bus, on one line.
pub fn decision(message: &Message) -> String {
    format!(
        "{} ({}, thread {})",
        message.subject.trim_start_matches("Decision:").trim(),
        message
            .person
            .as_ref()
            .map_or(message.from.to_string(), |person| format!("in the fleet of {person}")),
        message.thread
    )
}

/// The key in [`Agent::seen`] of the number of decisions that there were.
pub const DECISIONS: &str = "decisions";

/// The decisions that concern an agent, and that others have made since it was last told.
pub fn new_decisions(cx: &Context, agent: &Agent) -> String {
    let all = cx.records.bus.decisions();
    let count = agent.seen.get(DECISIONS).and_then(|seen| Some(all.len().saturating_sub(seen.parse().ok()?)));
    let new = all.take(count.unwrap_or(0)).filter(|it| it.from != agent.party() && concerns(cx, agent, it));
    section("Decided meanwhile:", new.map(|message| quote(&decision(message))))
}

pub fn watch(cx: &Context, agent: &Agent, since: Option<Timestamp>) -> Watch {
    /// The latest hand-ins are enough: a step names only the latest commits.
    const HAND_INS: usize = 500;
    let mut authors = std::collections::HashMap::new();
    for hand_in in cx.records.hand_ins.iter().rev().take(HAND_INS) {
        let commits = hand_in.parts.iter().flat_map(|part| part.commits.iter().chain(&part.landed));
        authors.extend(commits.map(|commit| (commit.clone(), hand_in.agent.clone())));
    }
    let findings = (agent.prefix == cx.settings.config().coordinator).then(|| -> Findings {
        let gate = Gate::assemble(&cx.paths, &cx.settings, &cx.ownership, &cx.records);
        Box::new(move |repo, base, tip| {
            gate.drift(&[Range::new((repo.label(), &repo.root), base, Some(tip))])
        })
    });
    Watch { since, map: cx.ownership.map().clone(), authors, findings, reached: Default::default() }
}

fn list<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> String {
    patterns.into_iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn owns(cx: &Context, agent: &Agent) -> String {
    let (map, party, mut text) = (cx.ownership.map(), agent.party(), String::new());
    let mut paths: Vec<_> = map.patterns_of(&agent.prefix).collect();
    if !paths.is_empty() {
        let _ = writeln!(text, "You own {}.", list(paths.iter().copied()));
    }
    for grant in cx.records.grants.all() {
        if grant.to == agent.prefix {
            let terms =
                grant.conditions.as_deref().map(|terms| format!(" Its conditions: {}", one_line(terms)));
            let _ = writeln!(text, "{} has lent you {}.{}", grant.from, list(&grant.paths), cell(terms));
            paths.extend(&grant.paths);
        } else if grant.from == party {
            let _ = writeln!(text, "You have lent {} {}.", grant.to, list(&grant.paths));
        }
    }
    let applies = |rule: &&Rule| {
        // A pattern with no folder of its own, such as `*.rs`, reaches into everyone's.
        let reaches = |within: &Pattern, own: &Pattern| {
            own.matches(&within.example()) || (within.repo == own.repo && within.specificity().0 == 0)
        };
        paths
            .iter()
            .any(|own| rule.covers(&own.example()) || rule.within.iter().any(|within| reaches(within, own)))
    };
    for rule in map.rules().iter().filter(applies) {
        let _ = writeln!(text, "In {}, add no {}: {}", list(&rule.within), rule.describe(), rule.why.trim());
    }
    for claim in cx.records.claims.iter().filter(|claim| claim.by == party) {
        let _ =
            writeln!(text, "You {} {}.", if claim.is_held() { "hold" } else { "wait for" }, claim.resource);
    }
    text
}

/// A message under a line that says whose words it holds, with the start of its body.
fn excerpt(message: &Message, length: usize) -> String {
    let Message { thread, from, subject, body, .. } = message;
    let (body, whose) = (body.trim(), parcel::provenance(message));
    let start = head(body, length);
    let more = if !start.is_empty() && start.len() < body.len() { "…" } else { "" };
    format!("- Thread {thread}, {from} ({whose})\n{}", quote(&format!("{subject}\n{start}{more}")))
}

fn section(heading: &str, mut items: impl Iterator<Item = String>) -> String {
    let listed: String = items.by_ref().take(LISTED).collect();
    let more = if items.next().is_some() { "- and more\n" } else { "" };
    if listed.is_empty() { listed } else { format!("{heading}\n{listed}{more}") }
}

/// It marks nothing as delivered: a step may be cut or withheld, and the mail must still arrive.
fn mail(cx: &Context, agent: &Agent, by_hook: bool) -> String {
    let (party, ladder, hand_ins) = (agent.party(), cx.settings.config().delivery, &cx.records.hand_ins);
    let unread = mail::deliverable(cx, &party).filter(|message| {
        !by_hook || (ladder.mode(message.priority) > Mode::NextPrompt && !message.is_aside())
    });
    let unread = unread.map(|message| excerpt(message, if by_hook { 0 } else { 300 }));
    let owed =
        cx.records.bus.owed(&party).filter(|message| ladder.mode(message.priority) < Mode::Informational);
    let refused = hand_ins.latest_of(&agent.prefix).filter(|latest| latest.stage == Stage::Refused);
    let hand_ins = hand_ins.open().filter(|open| open.agent == agent.prefix).chain(refused).map(|hand_in| {
        let why = hand_in.reason.as_ref().map(|reason| format!(": {}", Message::subject_from(reason)));
        format!("- {} ({}) is {}{}\n", hand_in.id, hand_in.title, hand_in.stage, why.unwrap_or_default())
    });
    section("Your hand-ins that are not merged:", hand_ins)
        + &section("Unread; check_inbox gives it whole:", unread)
        + &section(
            "You have yet to answer these; read_thread gives them whole:",
            owed.map(|message| excerpt(message, 200)),
        )
}

/// Whether a message is from or to an agent, or names it or its paths.
fn concerns(cx: &Context, agent: &Agent, said: &Message) -> bool {
    let (party, map) = (agent.party(), cx.ownership.map());
    let names_it = |text: &str| {
        let mut words = text.split(|c: char| c.is_whitespace() || "`'\"(),;".contains(c)).take(2000);
        words.any(|word| {
            let word = word.trim_end_matches(|c: char| ".:?!".contains(c) || c.is_ascii_digit());
            let is_own = || {
                word.parse()
                    .is_ok_and(|path| map.owner_of(&path).is_some_and(|(owner, _)| *owner == agent.prefix))
            };
            word == agent.prefix.as_str() || (word.contains(['/', '.']) && is_own())
        })
    };
    said.from == party || said.recipients.contains(&party) || names_it(&said.subject) || names_it(&said.body)
}

/// The threads that were closed, or that the operator decided, and that concern the agent.
fn decided(cx: &Context, agent: &Agent, since: Timestamp) -> String {
    let party = agent.party();
    let concerns = |thread: &&Thread| thread.posts().iter().any(|post| concerns(cx, agent, &post.message));
    let is_settled = |thread: &&Thread| {
        let (first, last) = (thread.first(), &thread.last().message);
        // An answer that is still to be delivered comes whole, as mail.
        let is_coming =
            thread.last().state_with(&party) == Some(MailState::Queued) && last.priority <= Priority::Normal;
        let is_listed = first.is_decision() && agent.seen.contains_key(DECISIONS);
        let is_news = first.from != Party::Fleet && last.from != party && !is_coming && !is_listed;
        is_news
            && ((thread.is_closed() && (last.is_reply() || last.closing))
                || (first.options.is_some() && last.is_operators()))
    };
    let lately =
        |standing| cx.records.bus.shelf(standing).take_while(|thread| thread.updated() >= since).take(500);
    let threads =
        lately(Standing::Archived).chain(lately(Standing::Recent)).filter(is_settled).filter(concerns);
    section("Settled meanwhile:", threads.map(|thread| excerpt(&thread.last().message, 240)))
}
