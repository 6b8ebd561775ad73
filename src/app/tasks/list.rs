//! Listing the tasks, and reading one.

use std::collections::HashSet;

use super::view::{self, TaskOutput, TaskSummary};
use super::{tasks, witness};
use crate::app::prelude::*;
use crate::domain::tasks::TaskReport;
use crate::domain::witness::Entry;
use crate::home;

/// How many of the tasks that have ended an agent is shown.
const ENDED: usize = 20;

/// List the tasks and their states.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListTasks {
    /// Leave out so many. `more` counts those that follow.
    #[arg(long)]
    skip: Option<usize>,
    /// The most to list.
    #[arg(long)]
    #[schemars(skip)]
    limit: Option<usize>,
}

output! { TaskList { tasks: Vec<TaskSummary>, not_added: Vec<NotAdded>, more?: Option<usize> } }

// A spec in the home that no task has been made of.
output! { NotAdded { id: String, title: String } }

impl Verb for ListTasks {
    type Output = TaskList;
    const NAME: &str = "list_tasks";
    const COMMAND: &[&str] = &["task", "list"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Tasks);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<TaskList> {
        let mut ended = tasks(cx).iter().filter(|task| task.state().is_final()).count();
        let is_shown = |task: &&Task| {
            ended -= usize::from(task.state().is_final());
            !task.state().is_final() || ended < ENDED || caller.agent().is_none()
        };
        let (shown, more) = Page::new(caller, self.skip, self.limit).of(tasks(cx).iter().filter(is_shown));
        let list =
            TaskList { tasks: shown.into_iter().map(view::summary).collect(), not_added: Vec::new(), more };
        if more.is_some() {
            return Outcome::done(list);
        }
        let known: HashSet<_> = tasks(cx).iter().map(|task| task.id.to_lowercase()).collect();
        let home = cx.paths.home.clone();
        Outcome::compute(move || {
            let specs = home::tasks::list(&home, |id| !known.contains(&id.to_lowercase()));
            Ok(TaskList {
                not_added: specs.into_iter().map(|(id, title)| NotAdded { id, title }).collect(),
                ..list
            })
        })
    }

    fn show(list: TaskList) -> String {
        let added = list.tasks.into_iter().map(|task| {
            let place = task
                .assignee
                .map(String::from)
                .or(task.node.map(|node| format!("{node}{}", cell(task.job.map(|job| format!(" {job}"))))))
                .unwrap_or("-".to_owned());
            let why =
                task.reason.as_ref().and_then(|reason| reason.lines().next()).map(|why| format!(" ({why})"));
            row![
                task.id,
                if task.landed {
                    "merged".to_owned()
                } else if task.landing {
                    "merging".to_owned()
                } else {
                    task.state.to_string()
                },
                place,
                task.title + &cell(why)
            ]
        });
        let rows = added.chain(list.not_added.iter().map(|spec| row![spec.id, "not added", "-", spec.title]));
        table(rows, "No task yet. Add one with `fleet task add ID --file SPEC.md`.")
            + &Page::footer(list.more)
    }
}

/// Show a task: its spec, its hand-in, each check's evidence, and what the witness log has of it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadTask {
    /// The task's id.
    id: String,
}

output! { WholeTask {
    #[serde(flatten)] task: TaskOutput, spec: String, hand_in: Option<TaskReport>, entries: Vec<Entry>,
} }

impl Verb for ReadTask {
    type Output = WholeTask;
    const NAME: &str = "read_task";
    const COMMAND: &[&str] = &["task", "show"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<WholeTask> {
        let task = tasks(cx).find(&self.id)?;
        let (spec, hand_in) = (task.spec.clone(), task.progress.hand_in.clone());
        let entries = cx.records.witness.about(&task.id).cloned().collect();
        Outcome::done(WholeTask { task: view::describe(cx, task), spec, hand_in, entries })
    }

    fn show(WholeTask { task, spec, hand_in, entries }: WholeTask) -> String {
        let note = hand_in.map(|report| format!("{} handed in:\n{}", report.by, report.note));
        let facts = [
            ("node", task.summary.node.as_deref()),
            ("job", task.summary.job.as_deref()),
            ("branch", task.branch.as_deref()),
            ("worktree", task.worktree.as_deref()),
            ("pane", task.pane.as_deref()),
        ];
        let facts: String =
            facts.iter().filter_map(|(key, value)| Some(format!("\n{key}: {}", (*value)?))).collect();
        let parts = [spec.trim().to_owned(), witness::show_entries(&entries)];
        parts.into_iter().chain(note).chain([view::show(task) + &facts]).collect::<Vec<_>>().join("\n\n")
    }
}
