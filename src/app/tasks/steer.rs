//! Sending a task to a worker, and calling it back.

use super::hand_in::check_not_ended;
use super::view::{self, TaskOutput};
use super::{amend, landing, prompt, queue, runs, tasks, verdict};
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::tasks::{Next, State};
use crate::{exec, git};

/// Refuses an agent a task that it did not add.
pub fn check_added(caller: &Caller, task: &Task) -> Result<()> {
    if caller.agent().is_none() || caller.party == task.by {
        return Ok(());
    }
    let message = format!("task {} was added by {}, so is not {}'s to steer", task.id, task.by, caller.party);
    Err(refusal!(message, format!("ask {} with send_message", task.by)))
}

/// Refuses a task that a worker has, or has had.
fn check_idle(task: &Task) -> Result<()> {
    check_not_ended(task)?;
    if task.is_idle() {
        return Ok(());
    }
    let hint = format!("`fleet task retry {}` takes it back and starts it again", task.id);
    Err(refusal!(format!("task {} is already {}", task.id, task.state()), hint))
}

/// Refuses a run that could never start.
fn check_launch(cx: &Context, node: Option<&NodeName>) -> Result<()> {
    cx.settings.check()?;
    if let Some(node) = node.filter(|_| exec::slots(cx.settings.config(), node).is_empty()) {
        let known = exec::slots(cx.settings.config(), None).into_iter().map(|(name, _)| name);
        return Err(Refusal::unknown("node", node, known, "name one that is under nodes in fleet.yaml"));
    }
    refuse_if!(
        cx.settings.runner_command().is_some() && git::checkout_of(&cx.paths.project).is_none(),
        format!("a run needs a worktree, and {} is not in a git repo", cx.paths.project.display()),
        "run `git init && git add -A && git commit -m 'First commit'` there"
    );
    Ok(())
}

/// Takes a task from whoever has it. Nothing that they made is removed.
fn take_back(cx: &mut Context, task: &Task, why: &str) {
    runs::stop(cx, task);
    verdict::close_thread(cx, task);
    cx.state.tasks.checking.remove(&task.id);
    if let Some(agent) = task.progress.assignee.as_ref().filter(|agent| task.is_in_hand_of(agent)) {
        let (to, subject) = (agent.party(), format!("Task {} {why}", task.id));
        mail::tell(cx, &to, Priority::Normal, &subject, "Stop work on it.");
    }
}

/// Gives a task its next step, and takes that step if nothing holds it up.
fn send_on(cx: &mut Context, id: &TaskId, assignee: Option<Prefix>, next: Option<Next>) {
    amend(cx, id, |progress| {
        if !matches!(next, Some(Next::Launch { .. })) {
            progress.run = None;
        }
        if assignee.is_some() {
            progress.base = None;
        }
        (progress.assignee, progress.next, progress.stuck) = (assignee, next, false);
        if !matches!(progress.state, State::Waiting | State::Queued) {
            (progress.state, progress.reason) = (State::Open, None);
        }
    });
    queue::advance(cx, id);
}

/// Start a headless run of your task, in a worktree of its own.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct LaunchTask {
    #[arg(help = "The task's id. With no `runner` in fleet.yaml, its prompt is printed")]
    pub id: String,
    #[arg(long, help = "Where to run it, if not on the least busy node")]
    #[schemars(with = "Option<String>")]
    pub node: Option<NodeName>,
}

output! { Launched { #[serde(flatten)] task: TaskOutput, prompt: String, launched: bool } }

impl Verb for LaunchTask {
    type Output = Launched;
    const NAME: &str = "launch_task";
    const COMMAND: &[&str] = &["task", "launch"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Tasks);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Launched> {
        let task = tasks(cx).find(&self.id)?.clone();
        check_added(caller, &task)?;
        check_idle(&task)?;
        check_launch(cx, self.node.as_ref())?;
        let has_runner = cx.settings.runner_command().is_some();
        let prompt = if has_runner { prompt::for_run(cx, &task) } else { prompt::for_anyone(cx, &task) };
        if has_runner {
            send_on(cx, &task.id, None, Some(Next::Launch { node: self.node }));
        } else if let Some((earlier, _)) = tasks(cx).unmet(&task).next() {
            let message = format!("task {} comes after {earlier}", task.id);
            refuse!(message, "wait until that one is ok");
        }
        cx.witness(caller, Move::Prompt, Some(&task.id), if has_runner { "launched" } else { "printed" });
        Outcome::done(Launched {
            task: view::describe(cx, tasks(cx).find(&task.id)?),
            prompt,
            launched: has_runner,
        })
    }

    fn show(it: Launched) -> String {
        if it.launched { view::show(it.task) } else { it.prompt }
    }
}

/// Give a task to an agent, by mail. Whoever had it is told to stop.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct MailTask {
    /// The task's id.
    pub id: String,
    /// The agent; its assignee, unless given.
    pub to: Option<Prefix>,
}

impl Verb for MailTask {
    type Output = TaskOutput;
    const NAME: &str = "mail_task";
    const COMMAND: &[&str] = &["task", "mail"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<TaskOutput> {
        let task = tasks(cx).find(&self.id)?.clone();
        check_not_ended(&task)?;
        let to = self.to.or(task.progress.assignee.clone()).ok_or_else(|| {
            refusal!(
                format!("task {} has no assignee", task.id),
                format!("name one: `fleet task mail {} NAME`", task.id)
            )
        })?;
        cx.records.roster.find(&to)?;
        cx.witness(caller, Move::Prompt, Some(&task.id), &format!("mailed to {to}"));
        restart(cx, &task, Some(to), Some(Next::Mail));
        view::answer(cx, &task.id)
    }

    fn show(task: TaskOutput) -> String {
        view::show(task)
    }
}

/// Starts a task again, with a new count of failures.
fn restart(cx: &mut Context, task: &Task, assignee: Option<Prefix>, next: Option<Next>) {
    let mut had = task.clone();
    // An agent that is given the task again is not told to stop.
    if had.progress.assignee == assignee {
        had.progress.assignee = None;
    }
    take_back(cx, &had, "has gone to another");
    amend(cx, &task.id, |progress| {
        progress.losses = 0;
        (progress.failures, progress.hand_in, progress.report, progress.heads) = (0, None, None, Vec::new())
    });
    send_on(cx, &task.id, assignee, next);
}

/// End a task and its run. Its worktree and commits stay.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CancelTask {
    /// The task's id.
    pub id: String,
}

impl Verb for CancelTask {
    type Output = TaskOutput;
    const NAME: &str = "cancel_task";
    const COMMAND: &[&str] = &["task", "cancel"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<TaskOutput> {
        let task = tasks(cx).find(&self.id)?.clone();
        // An accepted task may still have a run that will not end.
        if task.is_landing() {
            landing::withdraw(cx, &task)?;
        } else if task.live_run().is_none() {
            check_not_ended(&task)?;
        }
        take_back(cx, &task, "is cancelled");
        if task.state() != State::Ok || task.is_landing() {
            cx.witness(caller, Move::Verdict, Some(&task.id), "cancelled");
            amend(cx, &task.id, |progress| {
                (progress.state, progress.reason, progress.next) = (State::Cancelled, None, None);
            });
            if task.reply_to != caller.party {
                let subject = format!("Task {} is cancelled", task.id);
                verdict::tell(cx, &task.reply_to, Priority::Low, &subject, "No verdict will come.");
            }
        }
        view::answer(cx, &task.id)
    }

    fn show(task: TaskOutput) -> String {
        view::show(task)
    }
}

/// Start a task again the way that it last went, ending any run that it has. This moves one that is `unknown`.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RetryTask {
    /// The task's id.
    pub id: String,
    /// Run it headless on this node.
    #[arg(long)]
    #[schemars(with = "Option<String>")]
    pub node: Option<NodeName>,
}

impl Verb for RetryTask {
    type Output = TaskOutput;
    const NAME: &str = "retry_task";
    const COMMAND: &[&str] = &["task", "retry"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<TaskOutput> {
        let task = tasks(cx).find(&self.id)?.clone();
        if task.state() == State::Ok {
            check_not_ended(&task)?;
        }
        let progress = &task.progress;
        let is_headless = self.node.is_some()
            || progress.run.is_some()
            || matches!(progress.next, Some(Next::Launch { .. }));
        let (assignee, next) = match &progress.assignee {
            _ if is_headless => {
                check_launch(cx, self.node.as_ref())?;
                (None, Some(Next::Launch { node: self.node }))
            }
            Some(agent) => (Some(cx.records.roster.find(agent)?.prefix.clone()), Some(Next::Mail)),
            None => (None, None),
        };
        cx.witness(caller, Move::Prompt, Some(&task.id), "retried");
        restart(cx, &task, assignee, next);
        view::answer(cx, &task.id)
    }

    fn show(task: TaskOutput) -> String {
        view::show(task)
    }
}

/// The tasks that have not ended, and that an agent has to do or is to hear the verdict of.
pub fn left_by<'a>(cx: &'a Context, agent: &'a Prefix) -> impl Iterator<Item = &'a Task> {
    let is_its =
        move |task: &&Task| [task.progress.assignee.as_ref(), task.reply_to.agent()].contains(&Some(agent));
    tasks(cx).active().filter(|task| !task.has_ended()).filter(is_its)
}

/// Passes an orphan's tasks to its heir, and returns their ids. Mail that it has yet to answer is passed on apart.
pub fn pass_on(cx: &mut Context, from: &Prefix, to: &Prefix) -> Vec<TaskId> {
    let left: Vec<Task> = left_by(cx, from).cloned().collect();
    let unanswered = cx.records.bus.unanswered(&from.party());
    for task in left.iter().filter(|_| from != to) {
        if task.reply_to.agent() == Some(from) {
            cx.record(Fact::TaskRedirected { id: task.id.clone(), to: to.party() });
        }
        // If the heir added the task, the mail is its own and is not passed on, so the task is mailed afresh.
        let has_mail = task.by.agent() != Some(to)
            && task.progress.thread.as_ref().is_some_and(|id| unanswered.contains(id));
        amend(cx, &task.id, |progress| {
            if progress.assignee.as_ref() == Some(from) {
                progress.assignee = Some(to.clone());
            }
            if task.is_in_hand_of(from) && !has_mail && progress.next.is_none() {
                progress.next = Some(Next::Mail);
            }
        });
    }
    left.into_iter().map(|task| task.id).collect()
}
