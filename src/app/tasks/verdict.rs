//! Checking a hand-in where the work was done, and what follows from the verdict.

use super::runs::run_heard;
use super::{amend, asker, executor, landing, local, prompt, tasks};
use crate::app::prelude::*;
use crate::app::worktrees::Worktrees;
use crate::app::{mail, merge};
use crate::domain::acceptance::{Report, Request, Verdict};
use crate::domain::tasks::{ATTEMPTS, Landing, Next, State};
use crate::domain::text::head;
use crate::domain::worktrees::first_branch;
use crate::os::process;

/// How much of a hand-in a notice quotes.
const QUOTED: usize = 4000;

/// Sets a task's checks going.
pub fn begin(cx: &mut Context, task: &Task) {
    let progress = &task.progress;
    cx.state.tasks.checking.insert(task.id.clone(), process::random());
    amend(cx, &task.id, |progress| {
        (progress.state, progress.reason, progress.heads) = (State::Checking, None, Vec::new())
    });
    let request = Request {
        checks: task.checks.clone(),
        hand_in: progress.hand_in.as_ref().map(|hand_in| hand_in.note.clone()).unwrap_or_default(),
        base: progress.base.clone().or(task.base.clone()),
        added: task.added,
        confined: task.confined,
        committed: landing::doer(cx, task).is_some(),
        timeout: cx.settings.config().tasks.timeout,
        env: BTreeMap::new(),
    };
    if let Some(run) = &progress.run {
        return executor(cx, run).check(cx, task, run, request);
    }
    let agent = task.doer().and_then(|agent| cx.records.roster.get(agent));
    let folder = agent.and_then(|agent| agent.folder.clone()).unwrap_or_else(|| cx.paths.project.clone());
    check_in(cx, task, folder, agent.map(|agent| Worktrees::of(cx, agent)), request);
}

/// Runs them in a folder of this machine, which is among `trees` if there are any.
pub fn check_in(cx: &mut Context, task: &Task, folder: PathBuf, trees: Option<Worktrees>, request: Request) {
    let (id, turn) = (task.id.clone(), cx.state.tasks.checking.get(&task.id).copied());
    let request = Request { env: cx.environment.variables(), ..request };
    let checks = request.checks.clone();
    let check = move || -> Result<Report> {
        match trees.map_or(Ok(request.env.clone()), |trees| trees.variables()) {
            _ if !folder.is_dir() => {
                Ok(Report::unchecked(&request.checks, format!("{} is gone", folder.display())))
            }
            env => Ok(crate::exec::checks::run(&Request { env: env?, ..request }, &folder)),
        }
    };
    let agent = task.doer().and_then(|agent| cx.records.roster.get(agent));
    let repos = landing::doer(cx, task).or_else(|| agent.cloned()).map(|doer| merge::repos(cx, Some(doer)));
    // What is committed while the checks run does not land.
    let check = move || Ok((repos.map(|repos| landing::heads(&repos())).unwrap_or_default(), check()?));
    cx.try_work(check, move |found, cx| {
        if cx.state.tasks.checking.get(&id).copied() == turn {
            let (heads, report) =
                found.unwrap_or_else(|refusal| (Vec::new(), Report::unchecked(&checks, refusal.message)));
            amend(cx, &id, |progress| progress.heads = heads);
            checked(cx, &id, report);
        }
    });
}

/// Takes in the report of a task's checks. One that is no longer awaited changes nothing.
pub fn checked(cx: &mut Context, id: &TaskId, report: Report) {
    let Some(task) = tasks(cx).get(id).cloned() else { return };
    let Some(Next::Check { back_to }) = task.progress.next else { return };
    cx.state.tasks.checking.remove(&task.id);
    if let Some(run) = &task.progress.run {
        run_heard(cx, &run.id);
    }
    let (verdict, all, failing) = (report.verdict, report.to_string(), report.failing());
    cx.witness(&Caller::FLEET, Move::Verdict, Some(&task.id), &format!("{verdict}\n{all}"));
    amend(cx, id, |progress| (progress.next, progress.report) = (None, Some(report)));
    match (verdict, back_to) {
        (Verdict::Ok, _) => pass(cx, &task, &Party::Fleet, &all),
        (Verdict::Judge, _) => {
            amend(cx, id, |progress| (progress.state, progress.stuck) = (State::Judge, false));
            let ask =
                format!("Judge what no machine could, and call accept_task with id `{id}` and a `verdict`.");
            // The operator gets a need, and no mail.
            if let asker @ Party::Agent(_) = asker(cx, &task) {
                let body = format!("{all}\n{}\n\n{ask}", quote(&task));
                tell(cx, &asker, Priority::Normal, &format!("Task {id} is yours to judge"), &body);
            }
        }
        (Verdict::Fail, Some(state)) => amend(cx, id, |progress| {
            (progress.state, progress.reason) =
                (state, progress.stuck.then(|| "its checks still fail".to_owned()));
        }),
        (Verdict::Fail, None) => fail(cx, &task, failing),
    }
}

/// Fails a task whose checks ran on commits that did not come home, whatever the checks said.
pub fn undelivered(cx: &mut Context, id: &TaskId, why: &Refusal) {
    if tasks(cx).get(id).is_some_and(Task::awaits_checks) {
        cx.state.tasks.checking.remove(id);
        give_up(cx, id, format!("its commits did not come home: {}; {}", why.message, why.hint));
    }
}

/// Accepts a task, on the word of `by`.
pub fn pass(cx: &mut Context, task: &Task, by: &Party, evidence: &str) {
    close_thread(cx, task);
    let landing = landing::doer(cx, task).map(|_| Landing::Due);
    amend(cx, &task.id, |progress| {
        (progress.state, progress.next, progress.stuck) = (State::Ok, None, false);
        (progress.reason, progress.feedback, progress.landing) = (None, None, landing.clone());
    });
    if task.live_run().is_none() {
        local::close_pane(cx, &task.id);
    }
    // Else it is told along with what the merge queue makes of the work.
    if landing.is_none() && asker(cx, task) != *by {
        announce(cx, task, "is ok", evidence);
    }
}

/// Tells whoever asked for a task that it has passed.
pub fn announce(cx: &mut Context, task: &Task, news: &str, evidence: &str) {
    let asker = asker(cx, task);
    let branch =
        task.progress.run.as_ref().map(|_| format!("\n\nIts branch is {}.", first_branch(&task.worker)));
    let priority = if asker == Party::Operator { Priority::Info } else { Priority::Normal };
    let body = format!("{evidence}\n{}{}", quote(task), branch.unwrap_or_default());
    tell(cx, &asker, priority, &format!("Task {} {news}", task.id), &body);
}

/// Sends a task back to its worker with what is `wrong`, or to the operator if that has been tried enough.
pub fn fail(cx: &mut Context, task: &Task, wrong: String) {
    let (id, failures) = (&task.id, task.progress.failures + 1);
    amend(cx, id, |progress| (progress.failures, progress.feedback) = (failures, Some(wrong.clone())));
    if failures >= ATTEMPTS {
        return give_up(cx, id, format!("it has failed {failures} times"));
    }
    let handed_in_by = task.progress.hand_in.as_ref().and_then(|hand_in| hand_in.by.agent());
    let worker = task
        .progress
        .assignee
        .as_ref()
        .or(handed_in_by)
        .filter(|agent| cx.records.roster.get(agent).is_some());
    let next = match (&task.progress.run, worker) {
        (Some(run), _) => Some(Next::Launch { node: Some(run.node.clone()) }),
        (None, Some(worker)) => {
            let body =
                format!("{}\n\nMend that, and {} again.", wrong.trim_end(), prompt::how_to_hand_in(id));
            tell(cx, &worker.party(), Priority::Normal, &format!("Task {id} was not accepted"), &body);
            None
        }
        (None, None) => return give_up(cx, id, "it has no worker to go back to".to_owned()),
    };
    amend(cx, id, |progress| (progress.state, progress.next, progress.landing) = (State::Fail, next, None));
}

/// Fails a task, and leaves it for the operator to move.
pub fn give_up(cx: &mut Context, id: &TaskId, reason: String) {
    amend(cx, id, |progress| {
        (progress.state, progress.reason) = (State::Fail, Some(reason.clone()));
        (progress.next, progress.stuck, progress.landing) = (None, true, None);
    });
    let Some(task) = tasks(cx).get(id) else { return };
    let (asker, assignee) = (asker(cx, task), task.progress.assignee.clone().map(Party::Agent));
    let wrong = task.progress.feedback.clone().unwrap_or_default();
    let (subject, body) =
        (format!("Task {id} failed"), format!("It is with the operator now: {reason}.\n{wrong}"));
    if asker != Party::Operator {
        tell(cx, &asker, Priority::Normal, &subject, &body);
    }
    if let Some(assignee) = assignee {
        tell(cx, &assignee, Priority::Low, &subject, &body);
    }
}

/// Closes the mail that assigned a task, so that it is no longer owed an answer.
pub fn close_thread(cx: &mut Context, task: &Task) {
    let is_open = |id: &_| cx.records.bus.thread(id).is_some_and(|thread| !thread.is_closed());
    if let Some(thread) = task.progress.thread.clone().filter(is_open) {
        cx.record(Fact::Closed { thread, by: Party::Fleet });
    }
}

pub fn quote(task: &Task) -> String {
    task.progress.hand_in.as_ref().map_or(String::new(), |hand_in| {
        let note = head(&hand_in.note, QUOTED).replace('\n', "\n> ");
        format!("{} handed in:\n> {note}", hand_in.by)
    })
}

/// Sends a notice. One of normal priority is about work that the agent is waiting on, so it ends a sleep.
pub fn tell(cx: &mut Context, to: &Party, priority: Priority, subject: &str, body: &str) {
    match to.agent().filter(|_| priority == Priority::Normal) {
        Some(agent) => _ = mail::rouse(cx, agent, subject, body.to_owned()),
        None => mail::tell(cx, to, priority, subject, body),
    }
}
