//! Runs that are jobs of an engine. Once a job is running, it is reached as a node is, by a link of its own.

use std::fs;

use super::nodes::peer::PeerId;
use super::nodes::{self, Node, tiles};
use super::{Dispatch, amend, approval, local, runs, tasks, verdict};
use crate::app::prelude::*;
use crate::app::worktrees;
use crate::domain::acceptance::{Report, Request};
use crate::domain::nodes::NodeSettings;
use crate::domain::tasks::{Run, RunStage, State};
use crate::exec::Executor;
use crate::exec::engine::tracker::{Answers, News, Tracker};
use crate::exec::engine::{self, Ending, Engine, JobState, Purpose, job};
use crate::git::worktree::recipe::Recipe;
use crate::os::blocking::{self, Allowed};
use crate::os::files;
use crate::os::process::Exit;

/// How long a job that has been released has to end by itself, besides its `worktree.teardown`.
const GRACE: Span = Span::seconds(10);

/// How long `fleet kill-server` waits for the jobs to send their commits home and end.
const WINDING_DOWN: Span = Span::seconds(30);

#[derive(Default)]
pub struct Engines {
    /// Those that have jobs, or may have. Each is also an empty file, by which the next server knows to ask it.
    trackers: BTreeMap<NodeName, Tracker>,
    /// The runs whose jobs are running, and that have yet to be sent there.
    ready: BTreeSet<RunId>,
    /// When the fleet stops, even if jobs are left.
    stops: Option<Timestamp>,
}

pub struct Scheduler;

impl Executor<Context> for Scheduler {
    fn unapproved(&self, cx: &Context, _: &Task, node: &NodeName) -> Vec<Command> {
        let setup = recipe(cx).commands().filter(|command| !cx.approvals.allows(command));
        approval::way_to(cx, node).into_iter().chain(setup).collect()
    }

    fn is_down(&self, cx: &Context, node: &NodeName) -> bool {
        cx.state.tasks.engines.trackers.get(node).is_some_and(is_silent)
    }

    fn has_a_queue(&self) -> bool {
        true
    }

    fn start(&self, cx: &mut Context, _: &Task, run: &Run) {
        match open(cx, &run.node) {
            Err(why) if run.job.is_none() => runs::run_failed(cx, &run.id, &why),
            _ => want(cx, &run.node, &run.id, run.job.as_ref()),
        }
    }

    fn resume(&self, cx: &mut Context, task: &Task, run: &Run) {
        if run.job.is_some() && (run.stage != RunStage::Ended || task.awaits_checks()) {
            want(cx, &run.node, &run.id, run.job.as_ref());
            Node.resume(cx, task, run);
            if run.stage == RunStage::Ended {
                cx.state.tasks.nodes.peer(&PeerId::of(run));
            }
        }
    }

    /// The job of a run that has failed before it had a link is not kept. Any other goes when its link does.
    fn moved(&self, cx: &mut Context, task: &Task, has_ended: bool) {
        let has_no_link = |run: &&Run| cx.state.tasks.nodes.get(&PeerId::of(run)).is_none();
        if let Some(run) = task.live_run().filter(|_| has_ended).filter(has_no_link) {
            release(cx, &run.node, &run.id, false);
        }
    }

    fn check(&self, cx: &mut Context, task: &Task, run: &Run, request: Request) {
        if run.job.is_some() && cx.state.tasks.nodes.get(&PeerId::of(run)).is_some() {
            return Node.check(cx, task, run, request);
        }
        verdict::checked(
            cx,
            &task.id,
            Report::unchecked(&request.checks, "its job is not running; `fleet task retry` starts another"),
        );
    }

    fn stop(&self, cx: &mut Context, run: &Run) {
        if cx.state.tasks.nodes.get(&PeerId::of(run)).is_some() {
            Node.stop(cx, run);
        }
    }
}

/// One failure may be a hiccup.
fn is_silent(tracker: &Tracker) -> bool {
    tracker.failures > 1
}

fn recipe(cx: &Context) -> Recipe {
    worktrees::recipe(cx, &cx.ownership.workspace().repos()[0])
}

fn marks(cx: &Context) -> PathBuf {
    cx.paths.state.join("engines")
}

pub fn load(cx: &mut Context) {
    for node in files::children(&marks(cx)).iter().filter_map(|file| file.file_name()?.to_str()) {
        if !node.starts_with('.') {
            cx.state.tasks.engines.trackers.entry(NodeName::new(node)).or_default().doubt();
        }
    }
}

fn open(cx: &Context, node: &str) -> Result<Arc<dyn Engine>> {
    engine::open(node, Purpose::Runs, (&cx.paths, &cx.settings, &cx.approvals), cx.environment.variables())
}

/// Has a run's job followed, and with no `job` submitted.
pub fn want(cx: &mut Context, node: &NodeName, run: &RunId, job: Option<&JobId>) {
    if !cx.state.tasks.engines.trackers.contains_key(node) {
        let _io = blocking::allow(Allowed::Prerequisite);
        cx.report("engines", files::store(&marks(cx).join(node), b""));
    }
    cx.state.tasks.engines.trackers.entry(node.clone()).or_default().want(run, job, cx.now);
}

/// Has a run's job ended: at once, unless it `was_told` to end by itself.
pub fn release(cx: &mut Context, node: &NodeName, run: &RunId, was_told: bool) {
    let allowed = |recipe: Recipe| Span(GRACE.0 + recipe.teardown.map_or(Duration::ZERO, |_| recipe.timeout));
    let by = if was_told { allowed(recipe(cx)).after(cx.now) } else { cx.now };
    if let Some(tracker) = cx.state.tasks.engines.trackers.get_mut(node) {
        tracker.release(run, by, cx.now);
    }
}

pub fn suspect(cx: &mut Context, node: &NodeName, run: &RunId) {
    if let Some(tracker) = cx.state.tasks.engines.trackers.get_mut(node) {
        tracker.suspect(run, cx.now);
    }
}

/// What opens the link to a run's job, if that is known to be running.
pub fn way_in(cx: &Context, node: &NodeName, run: &RunId) -> Result<Option<std::process::Command>> {
    let door = cx.state.tasks.engines.trackers.get(node).and_then(|tracker| tracker.door(run));
    door.map(|door| Ok(open(cx, node)?.enter(door, &job::link_program(door, run)))).transpose()
}

pub fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    // A run is sent only to a job that is on record, so of two jobs for it, only one can ever start it.
    let Dispatch { engines, unsaved, .. } = &mut cx.state.tasks;
    for run in engines.ready.extract_if(.., |run| !unsaved.contains_key(run)).collect::<Vec<_>>() {
        send(cx, &run);
    }
    let nodes: Vec<_> = cx.state.tasks.engines.trackers.keys().cloned().collect();
    let due = nodes.iter().filter_map(|node| visit(cx, node)).min();
    let Engines { trackers, stops, .. } = &cx.state.tasks.engines;
    let stops = *stops;
    if stops.is_some_and(|stops| stops <= cx.now || trackers.is_empty()) {
        cx.effect(Effect::Stop);
        return None;
    }
    due.into_iter().chain(stops).min()
}

fn send(cx: &mut Context, run: &RunId) {
    let Some((task, run)) = runs::live(cx, run).and_then(|task| Some((task.clone(), task.progress.run?)))
    else {
        return;
    };
    match Scheduler.unapproved(cx, &task, &run.node).first() {
        Some(command) => runs::run_failed(
            cx,
            &run.id,
            &refusal!(format!("{} has changed", command.source), "approve it with `fleet trust`"),
        ),
        None => nodes::send(cx, &task, &run, Some(recipe(cx))),
    }
}

/// Asks an engine whatever is due. Returns when to look again.
fn visit(cx: &mut Context, node: &NodeName) -> Option<Timestamp> {
    let NodeSettings { poll, abandon_after, .. } =
        cx.settings.config().nodes.get(node).cloned().unwrap_or_default();
    let tracker = cx.state.tasks.engines.trackers.get_mut(node)?;
    if tracker.is_idle() {
        let _io = blocking::allow(Allowed::Prerequisite);
        cx.state.tasks.engines.trackers.remove(node);
        let _ = fs::remove_file(marks(cx).join(node));
        return None;
    }
    let errand = match tracker.next(poll.0, cx.now) {
        Ok(errand) => errand,
        Err(due) => return due,
    };
    let (node, engine) = (node.clone(), open(cx, node));
    let ask = move || Ok(errand.run(&*engine?, abandon_after));
    cx.try_work(ask, move |answers, cx| take_in(cx, &node, answers.unwrap_or_else(Answers::none)));
    None
}

fn take_in(cx: &mut Context, node: &NodeName, answers: Answers) {
    let Some(tracker) = cx.state.tasks.engines.trackers.get_mut(node) else { return };
    let (fault, id) = (answers.fault().cloned(), format!("engine:{node}"));
    let news = tracker.take_in(answers, cx.now);
    match fault.filter(|_| is_silent(tracker)) {
        Some(why) => {
            cx.fail(
                &id,
                None,
                &why.within(format!("{node} cannot be asked about its jobs, which may well go on")),
            );
            let is_cut_off =
                |run: &&Run| cx.state.tasks.nodes.get(&PeerId::of(run)).is_some_and(|peer| !peer.is_up());
            let unheard = tasks(cx).running_on(node).filter_map(Task::live_run).filter(is_cut_off);
            for run in unheard.map(|run| run.id.clone()).collect::<Vec<_>>() {
                runs::run_silent(cx, &run);
            }
        }
        None => _ = cx.failures.clear(&id),
    }
    for (run, news) in news {
        hear(cx, node, &run, news);
    }
}

fn hear(cx: &mut Context, node: &NodeName, run: &RunId, news: News) {
    let explain = |cx: &mut Context, reason: String| {
        if let Some(task) = runs::live(cx, run).filter(|task| task.state() == State::Queued) {
            amend(cx, &task.id, |progress| progress.reason = Some(reason));
        }
    };
    match news {
        News::Submitted(job) => {
            let Some(task) = runs::live(cx, run) else { return release(cx, node, run, false) };
            amend(cx, &task.id, |progress| {
                progress.run.iter_mut().for_each(|run| run.job = Some(job.clone()));
                progress.reason = Some(format!("{node} has taken it"));
            });
        }
        News::Held(words) => explain(cx, format!("{node} takes no more jobs for now: {words}")),
        News::Refused(why) => runs::run_failed(cx, run, &why.within(format!("{node} refused its job"))),
        News::Moved(JobState::Waiting(reason)) => explain(cx, reason),
        News::Moved(JobState::Running(_)) => {
            let is_new = runs::live(cx, run)
                .is_some_and(|task| task.live_run().is_some_and(|run| run.stage == RunStage::Recorded));
            if is_new && cx.state.tasks.nodes.get(&PeerId::job(node, run)).is_none() {
                explain(cx, "its job is starting".to_owned());
                cx.state.tasks.engines.ready.insert(run.clone());
            }
        }
        News::Moved(JobState::Closing) => {}
        News::Moved(JobState::Ended(ending)) => ended(cx, node, run, ending),
    }
}

fn ended(cx: &mut Context, node: &NodeName, run: &RunId, ending: Ending) {
    cx.state.tasks.engines.ready.remove(run);
    match (tiles::job_ended(cx, &PeerId::job(node, run), run), &ending) {
        // The engine had no hand in it.
        (Some((exit, output)), Ending::Exited(_)) if exit != Exit::Shutdown => {
            runs::run_ended(cx, run, exit, &output)
        }
        _ => {
            let job = tasks(cx).with_run(run).and_then(|task| task.progress.run.as_ref()?.job.clone());
            runs::run_cut_short(
                cx,
                run,
                format!("its job {} on {node} {ending}", cell(job)),
                ending.is_loss(),
            );
        }
    }
    if let Some(task) = tasks(cx).with_run(run).filter(|task| task.state() == State::Ok) {
        local::close_pane(cx, &task.id.clone());
    }
}

pub fn is_stopping(cx: &Context) -> bool {
    cx.state.tasks.engines.stops.is_some()
}

/// Stops the fleet, whose panes have been closed, once its jobs have ended. One that has not begun is queued again.
pub fn stop_fleet(cx: &mut Context) {
    let nodes = cx.state.tasks.engines.trackers.keys();
    let runs = nodes.flat_map(|node| tasks(cx).running_on(node)).filter_map(Task::live_run);
    for run in
        runs.filter(|run| cx.state.tasks.nodes.get(&PeerId::of(run)).is_none()).cloned().collect::<Vec<_>>()
    {
        runs::run_returned(cx, &run.id);
    }
    cx.state.tasks.engines.stops.get_or_insert(WINDING_DOWN.after(cx.now));
}
