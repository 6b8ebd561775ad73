//! Hand-ins, as outputs give them.

use super::queue;
use crate::app::prelude::*;
use crate::domain::architecture::{Drift, Finding, Unread};
use crate::domain::merge::pull::{self, Decision, Pull, PullState, Standing};
use crate::domain::merge::{Checks, Objection, Part, Stage};
use crate::domain::ownership::RepoPath;
use crate::domain::text::visible;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeOutcome {
    Queued,
    Opened,
    Merged,
    Refused,
}

// Work that was refused before it joined the queue has no record.
output! { HandInView {
    outcome: MergeOutcome, reason: Option<String>, commit: Option<CommitId>, url: Option<String>,
    #[serde(flatten)] record: Option<HandInRecord>,
} }

output! { HandInRecord {
    id: HandInId, agent: Prefix, title: String, stage: Stage, since: Timestamp, keep: bool,
    #[serde(default)] findings: Vec<Finding>, #[serde(default)] unread: Vec<Unread>,
    warnings: Option<String>, checks: Option<Vec<String>>, #[serde(default)] alarms: Vec<String>,
    #[serde(default)] new_files: Vec<String>, parts: Vec<PartView>,
    follows?: Option<Prefix>, sent_back?: Option<Objection>,
} }

output! { PartView {
    repo: Option<String>, branch: String, commit: CommitId, base: CommitId, into: String, commits: usize,
    landed: Option<CommitId>, url: Option<String>, standing: Option<Standing>,
} }

output! { HandInList { hand_ins: Vec<HandInView> } }

output! { PullView {
    url: String, repo: Option<String>, branch: String, state: PullState, checks: Option<pull::Checks>,
    review: Option<Decision>, standing: Standing,
} }

pub const FOR_PEOPLE: &[&str] = &["since", "keep", "base"];

pub fn describe(cx: &Context, hand_in: &HandIn) -> HandInView {
    let HandIn { id, agent, title, stage, since, keep, warnings, alarms, reason, url, parts, .. } =
        hand_in.clone();
    let outcome = match stage {
        Stage::Merged => MergeOutcome::Merged,
        Stage::Opened => MergeOutcome::Opened,
        Stage::Refused | Stage::Cancelled => MergeOutcome::Refused,
        Stage::Queued | Stage::Checking | Stage::InReview | Stage::Advancing | Stage::Blocked => {
            MergeOutcome::Queued
        }
    };
    let part = |Part { repo, branch, commit, base, into, commits, landed, pull, .. }| {
        let (url, standing) = pull.map(|pull| (pull.url.clone(), pull.standing())).unzip();
        PartView { repo, branch, commit, base, into, commits: commits.len(), landed, url, standing }
    };
    let commit = parts.first().map(|part| part.landed.as_ref().unwrap_or(&part.commit).clone());
    let (checks, new_files) = (hand_in.checks.as_ref().map(Checks::names), new_files(hand_in));
    let parts = parts.into_iter().map(part).collect();
    let Drift { findings, unread, .. } = hand_in.scrutiny.drift.clone();
    let record = HandInRecord {
        id,
        agent,
        title,
        stage,
        since,
        keep,
        findings,
        unread,
        warnings,
        checks,
        alarms,
        new_files,
        parts,
        follows: hand_in
            .follows
            .as_ref()
            .filter(|_| stage.is_open())
            .map(|stem| cx.records.roster.of_stem(stem).clone()),
        sent_back: cx.records.hand_ins.answered_by(hand_in).and_then(|earlier| earlier.objection.clone()),
    };
    let held = stage.is_open().then(|| queue::held(cx, hand_in)).flatten();
    HandInView { outcome, reason: held.or(reason), commit, url, record: Some(record) }
}

pub fn pulls_of(cx: &Context, agent: &Prefix) -> Vec<PullView> {
    let describe = |Part { repo, branch, pull, .. }: &Part| {
        let (standing, Pull { url, state, checks, review, .. }) = (pull.as_ref()?.standing(), pull.clone()?);
        Some(PullView { url, repo: repo.clone(), branch: branch.clone(), state, checks, review, standing })
    };
    cx.records.hand_ins.with_pulls(agent).into_iter().filter_map(describe).collect()
}

/// The files that it adds. Past the first few, an entry says how many more there are.
pub fn new_files(hand_in: &HandIn) -> Vec<String> {
    let of = |part: &Part| {
        let named =
            part.new_files.iter().map(|path| visible(&RepoPath::new(part.repo.as_deref(), path).to_string()));
        named
            .chain((part.more_new_files > 0).then(|| format!("and {} more", part.more_new_files)))
            .collect::<Vec<_>>()
    };
    hand_in.parts.iter().flat_map(of).collect()
}
