//! What a verb may touch, and what it may ask of the server.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use jiff::Timestamp;

use super::verb::Sequel;
use crate::app::architecture::DiagramCache;
use crate::app::checkouts::Checkouts;
use crate::app::launch::Launches;
use crate::app::merge::MergeQueue;
use crate::app::ownership::Guard;
use crate::app::sleep::WakeQueue;
use crate::app::{Outcome, Records};
use crate::domain::agents::Agent;
use crate::domain::approval::Command;
use crate::domain::attention::Failures;
use crate::domain::away::Absence;
use crate::domain::rate_limit::RateLimit;
use crate::domain::timeline::{Event, EventKind, Timeline};
use crate::domain::windows::{Layout, PaneId, Windows};
use crate::domain::{Fact, Party, Prefix, Refusal, Size};
use crate::gate::Gate;
use crate::home::approvals::Approvals;
use crate::home::goals::{GoalFiles, LoopFile};
use crate::home::issues::IssueFiles;
use crate::home::ownership::Ownership;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::home::terms::Subject;
use crate::home::workspace::Workspace;
use crate::os::pty::Program;
use crate::panes::{Environment, Panes};
use crate::search;

/// The parts of a fleet. Each keeps its own state behind its own methods.
pub struct Context {
    /// The time of the event being handled.
    pub now: Timestamp,
    pub paths: FleetPaths,
    pub settings: Settings,
    pub approvals: Approvals,
    pub asks: crate::app::memory::PendingApprovals,
    pub ownership: Ownership,
    pub guard: Guard,
    pub checkouts: Checkouts,
    pub records: Records,
    pub issues: IssueFiles,
    pub goals: GoalFiles,
    pub loops: LoopFile,
    pub absence: Absence,
    pub timeline: Timeline,
    pub failures: Failures,
    pub pending: super::pending::Saved,
    pub panes: Panes,
    pub windows: Windows,
    pub atlas: DiagramCache,
    pub proposals: crate::app::agents::proposals::LastRead,
    pub launches: Launches,
    /// The plain panes that agents will take over when they start.
    pub promoted: std::collections::BTreeMap<Prefix, PaneId>,
    pub landing: MergeQueue,
    pub dispatch: crate::app::tasks::Dispatch,
    pub sweeps: crate::app::tasks::reclaim::Sweeps,
    pub nodes: crate::app::tasks::nodes::Nodes,
    pub risers: WakeQueue,
    pub last_screens: crate::app::sleep::screens::Unwritten,
    pub pace: RateLimit,
    pub meters: crate::app::usage::Meters,
    pub documents: search::Handle,
    pub environment: Environment,
    pub presence: Presence,
    /// For the server to carry out, in order.
    pub effects: Vec<Effect>,
}

/// What the server tells verbs about itself and its clients.
pub struct Presence {
    pub started: Timestamp,
    pub keeper_pid: u32,
    pub clients: usize,
    /// The size of a pane that no client shows.
    pub default_size: Size,
    /// Lines of scrollback for a pane.
    pub history: usize,
    /// The theme's colours for agents, as `#rrggbb`. Never empty.
    pub palette: Vec<String>,
}

impl Presence {
    /// As it is before the user's config has been read.
    pub fn new(started: Timestamp, keeper_pid: u32, default_size: Size) -> Self {
        Self {
            started,
            keeper_pid,
            clients: 0,
            default_size,
            history: 0,
            palette: vec!["#808080".to_owned()],
        }
    }
}

pub enum Effect {
    /// Start the pane's process, ending the one that it has. The size is the pane's, when that is done.
    Spawn {
        pane: PaneId,
        program: Program,
    },
    /// End the process of a pane that is gone, and delete its screen.
    Release {
        pane: PaneId,
    },
    /// Show output that came from another machine.
    Show {
        pane: PaneId,
        bytes: Vec<u8>,
    },
    /// Slow work that no call waits for.
    Work(Box<dyn FnOnce() -> Sequel + Send>),
    Clients(ForClients),
    /// Look at the dropped files again.
    LookForDrops,
    Restart {
        binary: PathBuf,
    },
    Stop,
}

/// What every attached client is to do.
pub enum ForClients {
    Focus(PaneId),
    Layout(Layout),
    Open(String),
    Detach,
}

impl Context {
    /// A fleet with these records, and as yet no pane.
    pub fn new(paths: FleetPaths, records: Records, documents: search::Handle, presence: Presence) -> Self {
        let (settings, approvals) = (Settings::load(&paths), Approvals::load(&paths));
        let workspace = Workspace::resolve(&paths, &settings, &approvals);
        let last_good = Gate::read(&paths).map(|gate| gate.policy.map).unwrap_or_default();
        Self {
            now: presence.started,
            ownership: Ownership::load(paths.home.clone(), workspace, last_good),
            guard: Guard::default(),
            checkouts: Checkouts::default(),
            settings,
            approvals,
            asks: Default::default(),
            environment: Environment::inherit(&paths),
            issues: IssueFiles::default(),
            goals: GoalFiles::default(),
            loops: LoopFile::default(),
            absence: Absence::default(),
            timeline: Timeline::default(),
            failures: Failures::default(),
            pending: Default::default(),
            panes: Panes::default(),
            windows: Windows::default(),
            atlas: DiagramCache::default(),
            proposals: Default::default(),
            launches: Launches::default(),
            promoted: Default::default(),
            landing: MergeQueue::default(),
            dispatch: Default::default(),
            sweeps: Default::default(),
            nodes: Default::default(),
            risers: WakeQueue::default(),
            last_screens: Default::default(),
            pace: RateLimit::default(),
            meters: Default::default(),
            effects: Vec::new(),
            paths,
            records,
            documents,
            presence,
        }
    }

    /// Records a fact. What it has fleet do is thereby approved, unless its record came from elsewhere.
    pub fn record(&mut self, fact: Fact) {
        let is_ours = |subject: &Subject| {
            subject.terms(self.records.ledger()).is_none_or(|terms| self.approvals.allows(&terms))
        };
        let subject = Subject::of(&fact).filter(is_ours);
        super::trace::tell(&fact, self.records.ledger());
        self.records.record(fact, self.now);
        if let Some(terms) = subject.and_then(|subject| subject.terms(self.records.ledger())) {
            self.vouch(terms);
        }
    }

    /// Approves the terms of a record, along with the next batch.
    pub fn vouch(&mut self, terms: Command) {
        self.records.add_approval(self.approvals.note(terms));
    }

    /// Changes an agent's record, storing it if it then differs.
    pub fn amend(&mut self, prefix: &Prefix, change: impl FnOnce(&mut Agent)) {
        let Some(stored) = self.records.roster().get(prefix) else { return };
        let mut agent = stored.clone();
        change(&mut agent);
        if agent != *stored {
            self.record(Fact::Agent(agent));
        }
    }

    /// Adds a plain line to the timeline.
    pub fn note(&mut self, who: Party, kind: EventKind, text: &str) {
        self.timeline.push(Event::new(self.now, who, kind, text));
    }

    /// Puts a failure before the operator, under an id by which it can be cleared. It outlasts the server.
    pub fn fail(&mut self, id: &str, agent: Option<&Prefix>, refusal: &Refusal) {
        if self.failures.raise(id, agent, refusal, self.now) {
            tracing::warn!(target: "failure", %id, "raised");
            self.note(
                agent.cloned().map_or(Party::Fleet, Party::Agent),
                EventKind::Failure,
                &refusal.message,
            );
        }
    }

    /// Says whether a fault stands that every server finds for itself, such as a broken file.
    pub fn report(&mut self, id: &str, outcome: Result<(), Refusal>) {
        match outcome {
            Ok(()) => drop(self.failures.clear(id)),
            Err(refusal) if self.failures.observe(id, &refusal, self.now) => {
                tracing::warn!(target: "failure", %id, "raised");
                self.note(Party::Fleet, EventKind::Failure, &refusal.message);
            }
            Err(_) => {}
        }
    }

    /// Does `job` off the loop, and `then` on it.
    pub fn work<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(T, &mut Self) + Send + 'static,
    ) {
        let then = move |made, cx: &mut Self| {
            then(made, cx);
            Outcome::done(serde_json::Value::Null)
        };
        if let Outcome::Work(work) = Outcome::work(job, then) {
            self.effects.push(Effect::Work(work));
        }
    }

    /// The same, for a job that can fail. A panic in it is one more refusal.
    pub fn try_work<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
        then: impl FnOnce(Result<T, Refusal>, &mut Self) + Send + 'static,
    ) {
        let name = std::any::type_name_of_val(&job);
        let job = move || {
            crate::os::tripwire::pass(|| name);
            job()
        };
        self.work(|| contain(job), then);
    }

    /// The same, for a job that a flag marks as under way. After a panic, `clear` runs in place of `then`.
    pub fn work_or<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(T, &mut Self) + Send + 'static,
        clear: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.try_work(
            || Ok(job()),
            |made, cx| match made {
                Ok(made) => then(made, cx),
                Err(bug) => {
                    clear(cx);
                    cx.fail("work", None, &bug);
                }
            },
        );
    }
}

/// Runs `work`, and turns a panic in it into a refusal, so that it costs one request or one step and no more.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        tracing::error!(target: "failure", "a panic was contained");
        Err(Refusal::new(
            "fleet hit a bug in handling this",
            "all else runs on; please report it, with server.log",
        ))
    })
}
