//! Adding a task.

use super::view::{self, TaskOutput};
use super::{approval, queue, runs, tasks};
use crate::app::prelude::*;
use crate::domain::acceptance;
use crate::domain::tasks::{Next, Progress};
use crate::domain::text::digest;
use crate::formats::text;
use crate::home;
use crate::home::change::FileChange;

/// The most that a spec may hold, in bytes. A runner may pass its prompt as one argument, which Linux caps at 128 KB.
const SPEC_LIMIT: usize = 96 << 10;

/// Add a task that fleet checks. Its verdict comes as mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AddTask {
    #[arg(help = "Its name, such as `fix-paging`")]
    pub id: String,
    /// Markdown that ends with `Acceptance:` and a list, such as `- run CMD`, `- file PATH`, `- commit`.
    #[arg(
        long_help = "Markdown that ends with an `Acceptance:` list; `-` reads it. With none, .fleet/tasks/ID.md"
    )]
    pub spec: Option<String>,
    /// Read the spec from this file.
    #[arg(long, conflicts_with = "spec")]
    #[schemars(skip)]
    pub file: Option<PathBuf>,
    /// Who gets it by mail.
    #[arg(long, value_name = "NAME")]
    pub assignee: Option<Prefix>,
    /// Tasks that must pass and be merged first.
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "Vec<String>")]
    pub after: Vec<String>,
    /// If false, its checks run on the files as they lie, and nothing is merged.
    #[arg(long, action = clap::ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    pub land: Option<bool>,
    #[arg(long, help = "The project that it belongs to")]
    pub project: Option<String>,
    #[arg(long, value_name = "NAME", help = "Who gets the verdict, if not you")]
    pub reply_to: Option<Party>,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        other => Vec::deserialize(other).map_err(serde::de::Error::custom),
    }
}

impl AddTask {
    fn check(&self, cx: &Context) -> Result<()> {
        self.after.iter().chain([&self.id]).try_for_each(|id| Task::check_id(id))?;
        if let Some(known) = tasks(cx).get(&self.id) {
            let message = format!("there is already a task named {}, which is {}", known.id, known.state());
            refuse!(message, "a task's checks are fixed; choose another id");
        }
        let named = self.assignee.iter().chain(self.reply_to.as_ref().and_then(Party::agent));
        for agent in named {
            cx.records.roster.find(agent)?;
        }
        tasks(cx).check_order(&self.id, &self.after)
    }

    /// Records the task. `given` is the caller's own spec, and `kept` the one that the home had under its id.
    fn add(
        self,
        (given, kept): (Option<String>, Option<String>),
        base: Option<CommitId>,
        caller: &Caller,
        cx: &mut Context,
    ) -> Step<TaskOutput> {
        self.check(cx)?;
        let path = home::tasks::path(&self.id);
        if given.as_ref().zip(kept.as_ref()).is_some_and(|(given, kept)| given.trim() != kept.trim()) {
            let message = format!("the home already has another spec named {}", self.id);
            refuse!(message, "leave out the spec to add that one, or choose another id");
        }
        // Agents can write in the home too, so a spec from there needs the same approval as an agent's.
        let is_operators = caller.agent().is_none() && given.is_some();
        let spec = given.or(kept).ok_or_else(|| {
            let message =
                format!("no spec is given, and there is no {}", cx.paths.home.join(&path).display());
            refusal!(message, "give its text, `-` for standard input, or --file")
        })?;
        if spec.len() > SPEC_LIMIT {
            let message = format!("the spec is {} bytes, and the limit is {SPEC_LIMIT}", spec.len());
            refuse!(message, "put the long part in the repo, and name it in the spec");
        }
        let next = self.assignee.as_ref().map(|_| Next::Mail);
        let task = Task {
            checks: acceptance::parse(&spec)?,
            title: Task::title_of(&spec).unwrap_or_else(|| self.id.clone()),
            worker: worker_name(cx, &self.id)?,
            added: cx.now,
            by: caller.party.clone(),
            reply_to: self.reply_to.unwrap_or_else(|| caller.party.clone()),
            after: self.after.into_iter().map(TaskId::new).collect(),
            project: self.project.as_deref().map(Message::subject_from),
            confined: !is_operators,
            land: self.land.unwrap_or(true),
            progress: Progress { since: cx.now, assignee: self.assignee, next, ..Progress::default() },
            id: TaskId::new(self.id),
            spec,
            base,
        };
        if is_operators {
            approval::named(&task).try_for_each(|(_, command)| cx.approvals.approve(&cx.paths, &command))?;
        }
        let id = task.id.clone();
        cx.witness(caller, Move::Prompt, Some(&id), &format!("added: {}", task.title));
        cx.note(caller.party.clone(), EventKind::Task, &format!("task {id} added: {}", task.title));
        cx.records.change(FileChange::Write { path, text: task.spec.clone() });
        cx.record(Fact::TaskAdded(Box::new(task)));
        queue::wake_followers(cx, &id);
        queue::advance(cx, &id);
        view::answer(cx, &id)
    }
}

/// A name for a task's runs that no agent and no other task has.
fn worker_name(cx: &Context, id: &str) -> Result<Prefix> {
    let is_free =
        |name: &Prefix| cx.records.roster.get(name).is_none() && tasks(cx).of_worker(name).is_none();
    let mut names = [id, &digest(id.as_bytes(), 10)].map(|stem| format!("task-{stem}")).into_iter();
    let free = names.find_map(|name| name.parse().ok().filter(is_free));
    free.ok_or_else(|| refusal!("the name task-{id} is taken", "choose another id"))
}

impl Verb for AddTask {
    type Output = TaskOutput;
    const NAME: &str = "add_task";
    const COMMAND: &[&str] = &["task", "add"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::Adds;
    const TOPIC: Option<Topic> = Some(Topic::Tasks);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;

    fn run(mut self, caller: &Caller, cx: &mut Context) -> Step<TaskOutput> {
        self.check(cx)?;
        if self.file.is_some() {
            caller.check_operator("reading a spec from a file")?;
        }
        let (home, id, spec, file) =
            (cx.paths.home.clone(), self.id.clone(), self.spec.take(), self.file.take());
        let (caller, target) = (caller.clone(), runs::target(cx));
        let read = move || -> Result<_> {
            let given = match file {
                Some(file) => Some(text::read(&file)?.ok_or_else(|| {
                    refusal!(format!("there is no file {}", file.display()), "check the path")
                })?),
                None => spec,
            };
            Ok(((given, home::tasks::read(&home, &id)?), target().ok()))
        };
        Outcome::work(read, move |read, cx| read.and_then(|(specs, base)| self.add(specs, base, &caller, cx)))
    }

    fn show(task: TaskOutput) -> String {
        view::show(task)
    }

    fn localize(&mut self, here: &Path) {
        self.file = self.file.take().map(|file| here.join(file));
    }
}
