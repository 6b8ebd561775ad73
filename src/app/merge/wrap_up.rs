//! Handing work in.

use std::str::FromStr;

use clap::ArgAction;

use super::view::{self, HandInRecord, HandInView, MergeOutcome};
use super::{outcome, plan, queue, retire, submit};
use crate::app::prelude::*;
use crate::app::{launch, worktrees};
use crate::domain::merge::Stage;
use crate::git::landing::collect::{self, Work};

/// Hand in your latest commit, to be checked, tested and merged.
///
/// If `outcome` is `queued`, the result comes as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WrapUp {
    /// The agent whose work it is; not for agents.
    #[schemars(skip)]
    pub prefix: Option<Prefix>,
    /// First commit all loose files, with this message.
    #[arg(long, short)]
    pub message: Option<String>,
    /// Stay on afterwards; the default if you own paths.
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub keep: Option<bool>,
    /// Answer once it is merged, refused or held.
    #[arg(long, value_name = "AT_MOST", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[schemars(with = "Option<bool>")]
    pub wait: Option<WaitLimit>,
}

/// Whether to wait, or for how long.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "`wait` is true, false, or a time such as 90s")]
pub enum WaitLimit {
    Whether(bool),
    AtMost(Span),
}

impl FromStr for WaitLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self::Whether).or_else(|_| text.parse().map(Self::AtMost))
    }
}

/// The answer for work that never joined the queue.
fn refused(refusal: &Refusal) -> Step<HandInView> {
    let reason = Some(outcome::explain(refusal));
    Outcome::done(HandInView {
        outcome: MergeOutcome::Refused,
        reason,
        commit: None,
        url: None,
        record: None,
    })
}

impl WrapUp {
    fn agent(&self, caller: &Caller, cx: &Context) -> Result<Agent> {
        let prefix = self.prefix.as_ref().or(caller.agent()).ok_or_else(|| {
            refusal!("whose work is to be handed in?", "name the agent, as in `fleet agent wrap-up api`")
        })?;
        if caller.agent() != Some(prefix) {
            caller.check_operator("handing in another agent's work")?;
        }
        cx.records.roster.find(prefix).cloned()
    }

    fn check(&self, agent: &Agent, cx: &Context) -> Result<()> {
        /// It is passed to git as an argument.
        const LONGEST: usize = 100_000;
        let prefix = &agent.prefix;
        if !agent.has_worktrees() {
            let hint = if *prefix == cx.settings.config().coordinator {
                "start_work gives the architect one"
            } else {
                "commit there by path, as in `git commit -m MESSAGE -- PATH`; that is all there is to do"
            };
            refuse!("{prefix} works in the main checkout, and has no worktree or branch to merge", hint);
        }
        if agent.folder.is_none() || launch::is_under_way(cx, prefix) {
            refuse!("{prefix} has not started", "`fleet agent list` shows its state");
        }
        if self.message.as_ref().is_some_and(|message| message.len() > LONGEST || message.contains('\0')) {
            refuse!("the message is too long, or holds a NUL", "give a commit's message");
        }
        cx.records.hand_ins.check_not_leaving(prefix)
    }

    /// Puts the work in the queue, and returns the hand-in's id.
    fn enqueue(&self, cx: &mut Context, agent: &Agent, work: Work) -> Result<HandInId> {
        cx.records.hand_ins.check_not_leaving(&agent.prefix)?;
        cx.records.roster.find(&agent.prefix)?;
        let has_a_place = cx.ownership.map().patterns_of(&agent.prefix).next().is_some()
            || agent.prefix == cx.settings.config().coordinator;
        // A job always leaves with its work, or with none.
        let asked = if agent.job { Some(false) } else { self.keep };
        let whose = if work.built_on.is_empty() {
            "the target holds all of its commits"
        } else {
            "its branch has only a colleague's commits"
        };
        refuse_if!(
            work.parts.is_empty() && asked != Some(false),
            format!("{} has nothing to merge: {whose}", agent.prefix),
            "to end the session all the same, give `keep` as false"
        );
        if agent.job && !work.parts.is_empty() {
            retire::close_threads(cx, &agent.prefix);
        }
        Ok(submit::submit(cx, &agent.prefix, work, asked, has_a_place))
    }

    fn answer(&self, caller: &Caller, cx: &mut Context, id: HandInId) -> Step<HandInView> {
        let described = view::describe(cx, cx.records.hand_ins.find(&id)?);
        let deadline = match self.wait {
            None | Some(WaitLimit::Whether(false)) => return Outcome::done(described),
            Some(WaitLimit::Whether(true)) => None,
            Some(WaitLimit::AtMost(span)) => Some(span.after(cx.now)),
        };
        let is_own = caller.agent().is_some();
        let hand_in = cx.records.hand_ins.find(&id)?.clone();
        queue::store(cx, HandIn { is_awaited: is_own || hand_in.is_awaited, ..hand_in });
        Outcome::wait(Some(described), deadline, move |cx| {
            let hand_in = cx.records.hand_ins.get(&id)?;
            let is_moving = matches!(hand_in.stage, Stage::Queued | Stage::Checking | Stage::Advancing)
                && queue::held(cx, hand_in).is_none();
            // The outcome is mailed too. That mail counts as delivered once the caller confirms this answer.
            let receipt = hand_in.notice.iter().filter(|_| is_own).cloned().collect();
            (!is_moving || deadline.is_some_and(|deadline| deadline <= cx.now))
                .then(|| Outcome::done_with_mail(view::describe(cx, hand_in), receipt))
        })
    }
}

impl Verb for WrapUp {
    type Output = HandInView;
    const NAME: &str = "wrap_up";
    const COMMAND: &[&str] = &["agent", "wrap-up"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const DOING: &str = "Handing in";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<HandInView> {
        let agent = self.agent(caller, cx)?;
        cx.settings.check()?;
        if let Err(refusal) = self.check(&agent, cx) {
            return refused(&refusal);
        }
        let repos = plan::repos(cx, Some(agent.clone()));
        let (message, caller) =
            (self.message.clone().filter(|message| !message.trim().is_empty()), caller.clone());
        let (trees, stem) = (worktrees::Worktrees::of(cx, &agent), agent.stem().clone());
        let job = move || {
            // Hooks run as the agent.
            let env = if message.is_some() { trees.variables()? } else { Default::default() };
            collect::collect(&repos(), &stem, message.as_deref(), &env)
        };
        Outcome::work(job, move |collected, cx| {
            match collected.and_then(|work| self.enqueue(cx, &agent, work)) {
                Ok(id) => self.answer(&caller, cx, id),
                Err(refusal) => refused(&refusal),
            }
        })
    }

    fn show(HandInView { outcome, reason, url, record, .. }: HandInView) -> String {
        let Some(HandInRecord { id, new_files, findings, .. }) = record else { return String::new() };
        let found: String = findings.iter().map(|finding| format!("\n▲ {finding}")).collect();
        let added =
            found + &cell((!new_files.is_empty()).then(|| format!("\nNew files: {}.", commas(new_files))));
        match (outcome, reason) {
            (MergeOutcome::Refused, _) => String::new(),
            (MergeOutcome::Merged, reason) => cell(reason),
            (MergeOutcome::Opened, _) => format!("Opened {}.", cell(url)),
            (MergeOutcome::Queued, None) => format!("Queued as {id}. The outcome will come as mail.{added}"),
            (MergeOutcome::Queued, Some(reason)) => format!("Queued as {id}: {reason}{added}"),
        }
    }

    fn verdict(HandInView { outcome, reason, record, .. }: HandInView) -> Result<()> {
        // The reason of a refusal ends with a hint of its own.
        let hint = record.filter(|it| it.stage == Stage::Cancelled).map(|_| "see `fleet merge list`");
        if outcome == MergeOutcome::Refused { Err(refusal!(cell(reason), cell(hint))) } else { Ok(()) }
    }
}
