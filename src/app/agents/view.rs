//! An agent, as outputs give it.

use crate::app::merge::{self, PullView};
use crate::app::prelude::*;
use crate::app::sessions::SessionView;
use crate::app::throttle::{self, Hold};
use crate::app::{launch, sleep};
use crate::domain::launch::LaunchStage;
use crate::domain::waits::Wait;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitingFor {
    Trust,
    Hold,
    Place,
    Save,
    Approval,
}

output! { AgentView {
    prefix: Prefix, responsibility: String, parent: Option<Prefix>, harness: String, model: Option<String>,
    lifecycle: Lifecycle, activity: Activity, detail: Option<String>, waiting_for: Option<WaitingFor>,
    #[serde(default)] waits: Vec<Wait>,
    unseen: bool, context_percent: Option<u8>, color: String, pid: Option<u32>, folder: Option<PathBuf>,
    worktree: Option<PathBuf>, branch: Option<String>, owns: Vec<String>, job: bool, slot: Option<usize>,
    project: Option<String>, conversation: Option<String>, saved: Option<Timestamp>, adopted: bool,
    #[serde(default)] sandbox: bool, advice?: Option<String>,
    pull_requests: Vec<PullView>, queued: usize, held: Option<Hold>, sessions?: Option<Vec<SessionView>>,
} }

pub const FOR_PEOPLE: &[&str] = &[
    "model",
    "unseen",
    "context_percent",
    "color",
    "pid",
    "folder",
    "job",
    "slot",
    "conversation",
    "saved",
    "adopted",
    "sandbox",
    "advice",
    "since",
];

pub fn color<'a>(cx: &'a Context, agent: &Agent) -> &'a str {
    &cx.presence.palette[agent.color % cx.presence.palette.len()]
}

pub fn describe(cx: &Context, agent: &Agent) -> AgentView {
    let (name, own) = (&agent.prefix, agent.clone());
    let pane = cx.panes.of_agent(name);
    let condition = pane.and_then(Pane::condition).cloned().unwrap_or_default();
    let waiting_for = match launch::stage(cx, name) {
        Some(LaunchStage::Untrusted(..)) => Some(WaitingFor::Trust),
        Some(LaunchStage::Held) => Some(WaitingFor::Hold),
        Some(_) => None,
        None if sleep::is_waking(cx, name) => Some(WaitingFor::Place),
        None if agent.pending_sleep.is_some() => Some(WaitingFor::Save),
        None => (agent.lifecycle == Lifecycle::Unspawned).then_some(WaitingFor::Approval),
    };
    AgentView {
        prefix: own.prefix,
        responsibility: own.responsibility,
        parent: own.parent,
        harness: own.harness,
        model: own.model.or(cx.settings.config().launch_settings(agent).model),
        lifecycle: own.lifecycle,
        activity: if launch::is_under_way(cx, name) { Activity::Starting } else { condition.activity() },
        detail: condition.reading.detail,
        waiting_for,
        waits: cx.state.waits.of(name).cloned().collect(),
        unseen: condition.unseen,
        context_percent: condition.context_percent,
        color: color(cx, agent).to_owned(),
        pid: pane.and_then(Pane::pid),
        folder: own.folder,
        worktree: agent.worktree().cloned(),
        branch: own.branch,
        owns: own.owns,
        job: own.job,
        slot: own.slot,
        project: own.project,
        conversation: own.conversation,
        saved: own.saved,
        adopted: own.adopted.is_some(),
        sandbox: own.sandboxed,
        advice: launch::offer_sandbox(cx, agent),
        pull_requests: merge::pulls_of(cx, name),
        queued: cx.records.bus.count_queued(&agent.party()),
        held: throttle::hold(cx, name),
        sessions: None,
    }
}

/// Answers with the agent once `is_pending` no longer holds, or at `deadline`; or with the failure of this id.
pub fn once_settled(
    cx: &Context,
    prefix: Prefix,
    deadline: Option<Timestamp>,
    failure: fn(&Prefix) -> String,
    is_pending: fn(&Context, &Prefix) -> bool,
) -> Step<AgentView> {
    Outcome::wait(Some(describe(cx, cx.records.roster.find(&prefix)?)), deadline, move |cx| {
        let is_over = !is_pending(cx, &prefix) || deadline.is_some_and(|deadline| deadline <= cx.now);
        is_over.then(|| cx.failures.get(&failure(&prefix)).map_or_else(|| answer(cx, &prefix), Err))
    })
}

/// Answers with the agent once its launch has ended, or waits for the operator.
pub fn once_launched(cx: &Context, prefix: Prefix) -> Step<AgentView> {
    once_settled(cx, prefix, None, launch::failure_id, launch::is_under_way)
}

pub fn answer(cx: &Context, prefix: &Prefix) -> Step<AgentView> {
    Outcome::done(describe(cx, cx.records.roster.find(prefix)?))
}

/// Where an agent is, after a verb has started it.
pub fn show(AgentView { prefix, waiting_for, held, lifecycle, folder, advice, .. }: AgentView) -> String {
    let place = match waiting_for {
        Some(WaitingFor::Trust) => {
            format!("{prefix} waits for you to approve what it would run: see `fleet trust`.")
        }
        Some(WaitingFor::Hold) => format!("{prefix} starts later: {}.", cell(held.map(|hold| hold.why))),
        Some(WaitingFor::Approval) => {
            format!("{prefix} is proposed, and waits for `fleet agent approve {prefix}`.")
        }
        Some(WaitingFor::Place) => format!("{prefix} wakes as soon as another agent can be put to sleep."),
        _ => format!("{prefix} is {lifecycle} in {}.", folder.unwrap_or_default().display()),
    };
    match advice {
        Some(advice) => format!("{place}\n{advice}"),
        None => place,
    }
}
