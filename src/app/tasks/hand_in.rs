//! Handing a task in, and accepting it.

use super::view::{self, TaskOutput};
use super::{amend, asker, queue, runs, tasks, verdict};
use crate::app::prelude::*;
use crate::app::{merge, worktrees};
use crate::domain::acceptance::{Finding, Verdict};
use crate::domain::tasks::{Landing, Next, State, TaskReport};
use crate::domain::witness::Surface;
use crate::git::landing::collect;

/// The most that a hand-in may say, in bytes.
const NOTE_LIMIT: usize = 64 << 10;

/// How long a headless run waits for its verdict, as no mail reaches it. Codex gives a tool call a minute.
const PATIENCE: Span = Span::seconds(45);

/// Hand in your task. Fleet runs its checks, and tells you if any fails.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct TaskDone {
    /// The task's id.
    item: String,
    /// What you did, with the commits and numbers that it asks for.
    #[arg(allow_hyphen_values = true)]
    note: String,
    /// First commit all changed and untracked files, with this message.
    #[arg(long, short)]
    message: Option<String>,
}

impl Verb for TaskDone {
    type Output = TaskOutput;
    const NAME: &str = "task_done";
    const COMMAND: &[&str] = &["task", "done"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Tasks);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const DOING: &str = "Running the checks";

    fn run(mut self, caller: &Caller, cx: &mut Context) -> Step<TaskOutput> {
        refuse_if!(self.item.trim().is_empty(), "a hand-in needs its item", "give the task's id as `item`");
        let task = tasks(cx).find(self.item.trim())?.clone();
        let (id, progress) = (task.id.clone(), &task.progress);
        let is_own = caller.agent().is_none_or(|agent| match (&progress.run, &progress.assignee) {
            (Some(_), _) => *agent == task.worker,
            (None, Some(assignee)) => agent == assignee,
            (None, None) => caller.party == task.by,
        });
        if !is_own {
            let message = format!("task {id} is not {}'s to hand in", caller.party);
            refuse!(message, format!("ask {} to assign it to you", asker(cx, &task)));
        }
        check_not_ended(&task)?;
        refuse_if!(task.awaits_checks(), "task {id} has been handed in", "wait for its verdict");
        if let Some((earlier, _)) = tasks(cx).unmet(&task).next() {
            refuse!("task {id} comes after {earlier}", "wait until that one is ok");
        }
        if progress.stuck && caller.agent().is_some() {
            refuse!("task {id} has failed, and is with the operator", "leave it to them");
        }
        if self.note.len() > NOTE_LIMIT {
            let message = format!("the note is {} bytes, and the limit is {NOTE_LIMIT}", self.note.len());
            refuse!(message, "put the long part in a file, and name the file");
        }
        if let Some(message) = self.message.take().filter(|message| !message.trim().is_empty()) {
            let (agent, caller) = (worktrees::own_record(cx, caller)?, caller.clone());
            let (trees, repos) = (worktrees::Worktrees::of(cx, &agent), merge::repos(cx, Some(agent)));
            let commit = move || collect::commit_loose(&repos(), &message, &trees.variables()?);
            return Outcome::work(commit, move |made, cx| {
                self.note.extend(made?.iter().map(|commit| format!("\nCommitted as {commit}.")));
                self.run(&caller, cx)
            });
        }
        take(cx, caller, &task, self.note);

        let described = view::describe(cx, tasks(cx).find(&id)?);
        if caller.surface != Surface::Headless {
            return Outcome::done(described);
        }
        let deadline = PATIENCE.after(cx.now);
        Outcome::wait(Some(described), Some(deadline), move |cx| {
            (!tasks(cx).get(&id)?.awaits_checks() || deadline <= cx.now).then(|| view::answer(cx, &id))
        })
    }

    fn show(task: TaskOutput) -> String {
        view::show(task)
    }
}

pub fn check_not_ended(task: &Task) -> Result<()> {
    match task.state() {
        State::Ok if task.is_landing() => Err(refusal!(
            format!("task {} has been accepted, and is not merged yet", task.id),
            "a change to its work goes in by wrap_up"
        )),
        State::Ok => {
            Err(refusal!(format!("task {} has been accepted", task.id), "add a new task for more work"))
        }
        State::Cancelled => Err(refusal!(
            format!("task {} was cancelled", task.id),
            format!("`fleet task retry {}` opens it again", task.id)
        )),
        _ => Ok(()),
    }
}

/// Puts a hand-in on record, and has it checked.
pub fn take(cx: &mut Context, caller: &Caller, task: &Task, note: String) {
    cx.witness(caller, Move::HandIn, Some(&task.id), &note);
    verdict::close_thread(cx, task);
    let hand_in = TaskReport { by: caller.party.clone(), at: cx.now, note };
    amend(cx, &task.id, |progress| {
        (progress.state, progress.next) = (State::Checking, Some(Next::Check { back_to: None }));
        (progress.hand_in, progress.report) = (Some(hand_in), None);
        (progress.reason, progress.stuck) = (None, false);
    });
    queue::advance(cx, &task.id);
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Ok,
    Fail,
}

/// Get the verdict on a task that you added, or settle a `judge` verdict.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AcceptTask {
    pub id: String,
    #[arg(long, value_enum, help = "Give the verdict yourself")]
    pub verdict: Option<Ruling>,
    /// Why; needed with fail.
    #[arg(long, requires = "verdict")]
    pub note: Option<String>,
}

impl AcceptTask {
    fn rule(ruling: Ruling, note: &str, task: &Task, caller: &Caller, cx: &mut Context) -> Result<()> {
        // Its work is gathered afresh, and may prove to have been merged by hand.
        if task.is_landing() && ruling == Ruling::Ok && caller.agent().is_none() {
            amend(cx, &task.id, |progress| (progress.landing, progress.reason) = (Some(Landing::Due), None));
            return Ok(());
        }
        check_not_ended(task)?;
        if task.state() != State::Judge {
            caller.check_operator(&format!("overruling a task that is {}", task.state()))?;
        }
        if ruling == Ruling::Fail && (note.is_empty() || task.progress.hand_in.is_none()) {
            return Err(match task.progress.hand_in {
                Some(_) => {
                    refusal!("the worker needs to know what is wrong", "say so in `note` (--note)")
                }
                None => {
                    refusal!("nothing has been handed in", format!("`fleet task cancel {}` ends it", task.id))
                }
            });
        }
        cx.state.tasks.checking.remove(&task.id);
        let word = if ruling == Ruling::Ok { "ok" } else { "fail" };
        cx.witness(caller, Move::Verdict, Some(&task.id), format!("{word}\n{note}").trim_end());
        let said = format!("{} judged it {word}. {note}", caller.party);
        if ruling == Ruling::Fail {
            amend(cx, &task.id, |progress| progress.stuck = false);
            verdict::fail(cx, task, said);
        } else {
            runs::stop(cx, task);
            verdict::pass(cx, task, &caller.party, &said);
        }
        Ok(())
    }
}

output! { TaskVerdict { id: TaskId, verdict: Verdict, checks: Vec<Finding>, state: State } }

impl Verb for AcceptTask {
    type Output = TaskVerdict;
    const NAME: &str = "accept_task";
    const COMMAND: &[&str] = &["task", "accept"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Tasks);
    const DOING: &str = "Running the checks";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<TaskVerdict> {
        let task = tasks(cx).find(&self.id)?.clone();
        let (id, state) = (task.id.clone(), task.state());
        if task.is_worker(&caller.party) {
            let hint = format!("hand it in with task_done; {} gets the verdict", asker(cx, &task));
            refuse!(format!("{} works on task {id}, and may not accept it", caller.party), hint);
        }
        if caller.party != task.reply_to {
            super::steer::check_added(caller, &task)?;
        }
        match (self.verdict, state) {
            (Some(ruling), _) => {
                Self::rule(ruling, self.note.unwrap_or_default().trim(), &task, caller, cx)?;
                return outcome(
                    tasks(cx).find(&id)?,
                    if ruling == Ruling::Ok { Verdict::Ok } else { Verdict::Fail },
                );
            }
            (None, State::Ok | State::Judge | State::Checking) => {}
            (None, State::Cancelled) => check_not_ended(&task)?,
            (None, State::Open | State::Assigned | State::Fail) if task.progress.next.is_none() => {
                amend(cx, &id, |progress| progress.next = Some(Next::Check { back_to: Some(state) }));
                queue::advance(cx, &id);
            }
            (None, State::Fail) => return outcome(&task, Verdict::Fail),
            (None, _) => return Err(not_ready(&task)),
        }
        Outcome::wait(None, None, move |cx| {
            let task = tasks(cx).get(&id).filter(|task| task.state() != State::Checking)?;
            Some(match (task.state(), &task.progress.report) {
                (State::Ok, _) => outcome(task, Verdict::Ok),
                (State::Judge, _) => outcome(task, Verdict::Judge),
                (State::Cancelled, _) | (_, None) => Err(not_ready(task)),
                _ if task.awaits_checks() => Err(not_ready(task)),
                (_, Some(report)) => outcome(task, report.verdict),
            })
        })
    }

    fn show(it: TaskVerdict) -> String {
        format!("{}{}", view::show_checks(&it.checks), it.verdict)
    }

    fn verdict(TaskVerdict { id, verdict, .. }: TaskVerdict) -> Result<()> {
        let (message, hint) =
            (format!("task {id} is not accepted"), format!("`fleet task show {id}` says where it is now"));
        if verdict == Verdict::Fail { Err(refusal!(message, hint)) } else { Ok(()) }
    }
}

fn outcome(task: &Task, verdict: Verdict) -> Step<TaskVerdict> {
    Outcome::done(TaskVerdict {
        id: task.id.clone(),
        verdict,
        checks: view::checks(task),
        state: task.state(),
    })
}

fn not_ready(task: &Task) -> Refusal {
    let why = task.progress.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    refusal!(
        format!("task {} has no verdict, as it is {}{why}", task.id, task.state()),
        "its checks run by themselves once it is handed in and nothing holds it up"
    )
}
