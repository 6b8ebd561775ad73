//! What a worker is told of its task.

use super::{asker, landing, tasks};
use crate::app::prelude::*;
use crate::domain::tasks::State;
use crate::domain::text::head;
use crate::domain::worktrees::first_branch;
use crate::exec;

/// How much of an earlier task's hand-in a later one is shown.
const EARLIER: usize = 1500;

const NOTE: &str = "Say what you did, and name each commit and number that the acceptance block asks for";

/// The spec, then what the tasks before it handed in, then what was wrong the last time.
fn brief(cx: &Context, task: &Task) -> String {
    let mut text = format!("{}\n\n---\nThis is task {}, from {}.", task.spec.trim(), task.id, task.by);
    for earlier in task.after.iter().filter_map(|id| tasks(cx).get(id)) {
        let Some(hand_in) = &earlier.progress.hand_in else { continue };
        let branch = match earlier.progress.landing {
            Some(_) => Some(" and merged".to_owned()),
            None => {
                earlier.progress.run.as_ref().map(|_| format!(" on branch {}", first_branch(&earlier.worker)))
            }
        };
        let note = head(&hand_in.note, EARLIER).replace('\n', "\n> ");
        text += &format!("\n\nIt follows task {}, done{}:\n> {note}", earlier.id, branch.unwrap_or_default());
    }
    text.extend(
        task.progress.feedback.iter().map(|wrong| format!("\n\nThe last hand-in was not accepted:\n{wrong}")),
    );
    text
}

pub fn how_to_hand_in(id: &TaskId) -> String {
    format!("hand it in with task_done (item `{id}`), or with `fleet task done {id} NOTE`")
}

/// What follows the hand-in.
fn sequel(cx: &Context, task: &Task) -> &'static str {
    match landing::doer(cx, task) {
        Some(_) => {
            "Fleet checks what is committed (`message` commits for you), and then merges it, so call no wrap_up"
        }
        None => "Fleet then runs the checks in your folder",
    }
}

/// The mail that assigns a task. `is_current` is false if the assignee's worktree lacks the work of earlier tasks.
pub fn for_assignee(cx: &Context, task: &Task, is_current: bool) -> String {
    let first = "Your worktree lacks the work that this follows, so begin with start_work, or take_work. ";
    format!(
        "{}\n\n{}When it is done, {}. {NOTE}. {}. You hear if a check fails. more_tools calls task_done if it is not listed.",
        brief(cx, task),
        if is_current { "" } else { first },
        how_to_hand_in(&task.id),
        sequel(cx, task)
    )
}

pub fn for_run(cx: &Context, task: &Task) -> String {
    // An argument that begins with a dash, as a spec may, would be taken for an option.
    format!(
        "Do this task.\n\n{}\n\nYou work alone, in a git worktree on the branch {}. Commit there, and do not push. \
         When it is done, {}; if you can do neither, your last message is the hand-in. {NOTE}. {}.\n",
        brief(cx, task),
        first_branch(&task.worker),
        how_to_hand_in(&task.id),
        match task.progress.run.is_none()
            || exec::worktree(task, cx.ownership.workspace(), &cx.paths).is_some()
        {
            false if task.land => "Fleet checks what is committed, and then merges it",
            true if task.land =>
                "Fleet checks what is committed (`message` commits for you), and then merges it",
            _ => "Fleet then runs the checks in this folder",
        }
    )
}

/// For the operator to give to a session of their own.
pub fn for_anyone(cx: &Context, task: &Task) -> String {
    format!(
        "Do this task.\n\n{}\n\nWhen it is done, run `fleet task done {} NOTE`. {NOTE}.",
        brief(cx, task),
        task.id
    )
}

/// For the wake ladder: the tasks that an agent has to do, and those that it has handed out or could.
pub fn in_hand(cx: &Context, agent: &Prefix) -> String {
    let is_coordinator = *agent == cx.settings.config().coordinator;
    let (mut own, mut others) = (String::new(), String::new());
    for task in tasks(cx).active().filter(|task| !task.state().is_final()) {
        let (id, title) = (&task.id, &task.title);
        if task.is_in_hand_of(agent) {
            let spec = cx.paths.home.join(crate::home::tasks::path(id));
            own += &format!(
                "- {id}: {title}. Its spec is {}. When it is done, {}.\n",
                spec.display(),
                how_to_hand_in(id)
            );
        } else if is_coordinator
            || task.state() == State::Open
            || [task.by.agent(), task.reply_to.agent(), task.progress.assignee.as_ref()]
                .contains(&Some(agent))
        {
            let with =
                task.progress.assignee.as_ref().map(|assignee| format!(", {assignee}")).unwrap_or_default();
            others += &format!("- {id} ({}{with}): {title}\n", task.state());
        }
    }
    section("Your tasks:", &own) + &section("Other tasks that have not ended:", &others)
}

/// For the wake ladder: the hand-ins, an agent's own or for it to judge, that have not been accepted.
pub fn unaccepted(cx: &Context, agent: &Prefix) -> String {
    let line = |task: &Task| {
        let (hand_in, id) = (task.progress.hand_in.as_ref()?, &task.id);
        let what = match task.state() {
            State::Ok | State::Cancelled => return None,
            State::Judge if asker(cx, task).agent() == Some(agent) => {
                "yours to judge, with accept_task".to_owned()
            }
            _ if ![hand_in.by.agent(), task.reply_to.agent()].contains(&Some(agent)) => return None,
            State::Fail => {
                let wrong = task.progress.feedback.as_ref().or(task.progress.reason.as_ref());
                format!(
                    "fail: {}",
                    Message::subject_from(&wrong.map_or(String::new(), |text| text.replace('\n', " ")))
                )
            }
            state => state.to_string(),
        };
        Some(format!("- {id}, handed in by {}: {what}\n", hand_in.by))
    };
    section("Tasks handed in and not yet accepted:", &tasks(cx).active().filter_map(line).collect::<String>())
}

fn section(heading: &str, lines: &str) -> String {
    if lines.is_empty() { String::new() } else { format!("{heading}\n{lines}\n") }
}
