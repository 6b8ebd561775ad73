//! What a feature may touch, and what it may ask of the server.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;

use super::caller::Caller;
use super::feature::AppEvent;
use super::needs::KeptNeeds;
use super::outcome::{self, CallState, Sequel, Work};
use super::pending::Pending;
use super::records::Records;
use crate::app::States;
use crate::domain::agents::Agent;
use crate::domain::approval::Command;
use crate::domain::attention::Failures;
use crate::domain::away::Absence;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;
use crate::domain::timeline::{Event, EventKind, Timeline};
use crate::domain::windows::{Layout, PaneId, Windows};
use crate::domain::witness::{Entry, Move};
use crate::domain::{Fact, Size};
use crate::gate::Gate;
use crate::home::approvals::Approvals;
use crate::home::ownership::Ownership;
use crate::home::paths::FleetPaths;
use crate::home::settings::Settings;
use crate::home::terms::{self, Subject};
use crate::home::workspace::Workspace;
use crate::os::pty::Program;
use crate::panes::{Environment, Panes};
use crate::search;

/// What all features share, and the state of each, which only that feature can reach into.
pub struct Context {
    /// The time of the event being handled.
    pub now: Timestamp,
    pub paths: FleetPaths,
    pub settings: Settings,
    pub approvals: Approvals,
    pub ownership: Ownership,
    pub records: Records,
    pub timeline: Timeline,
    pub failures: Failures,
    pub panes: Panes,
    pub windows: Windows,
    pub environment: Environment,
    pub presence: Presence,
    pub state: States,
    /// For the server to carry out, in order.
    effects: Vec<Effect>,
    pub(super) pending: Pending,
    pub(super) kept_needs: KeptNeeds,
}

/// What the server tells features about itself and its clients.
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
    /// The agent CLIs that are installed, then `shell`.
    pub installed: Vec<String>,
    pub documents: search::Handle,
    pub absence: Absence,
}

impl Presence {
    /// As it is before the user's config has been read.
    pub fn new(started: Timestamp, keeper_pid: u32, default_size: Size, documents: search::Handle) -> Self {
        let (palette, (clients, history, installed, absence)) =
            (vec!["#808080".to_owned()], Default::default());
        Self { started, keeper_pid, clients, default_size, history, palette, installed, documents, absence }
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
    Work(Work),
    /// Waiting that takes no thread.
    Await(Pin<Box<dyn Future<Output = Sequel> + Send>>),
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
    pub fn new(paths: FleetPaths, records: Records, presence: Presence) -> Self {
        let (settings, approvals) = (Settings::load(&paths), Approvals::load(&paths));
        let workspace = Workspace::resolve(&paths, &settings, &approvals);
        let last_good = Gate::read(&paths).map(|gate| gate.policy.map).unwrap_or_default();
        let ownership = Ownership::load(paths.home.clone(), workspace, last_good);
        let (now, environment) = (presence.started, Environment::inherit(&paths));
        let (timeline, failures, panes, windows, state, effects, pending) = Default::default();
        Self {
            now,
            paths,
            settings,
            approvals,
            ownership,
            records,
            timeline,
            failures,
            panes,
            windows,
            environment,
            presence,
            state,
            effects,
            pending,
            kept_needs: KeptNeeds::default(),
        }
    }

    pub fn effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    /// Whether all that has happened is that a pane elsewhere has printed something, so that nothing need settle.
    pub fn has_only_output(&self) -> bool {
        matches!(self.effects[..], [Effect::Show { .. }, Effect::Await(_)])
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Records a fact, unless it is an impossible move. Every feature hears of a rename or a removal.
    ///
    /// What the fact has fleet do is thereby approved, unless its record came from elsewhere.
    pub fn record(&mut self, fact: Fact) {
        if let Err(bug) = self.records.check(&fact) {
            tracing::error!(target: "failure", "{bug}");
            return self.fail("move", None, &bug);
        }
        let event = match &fact {
            Fact::AgentRemoved { prefix } => Some(AppEvent::Removed(prefix.clone())),
            Fact::AgentRenamed { from, to } => {
                Some(AppEvent::Renamed(Renaming { from: from.clone(), to: to.clone() }))
            }
            _ => None,
        };
        let is_ours = |subject: &Subject| {
            subject.terms(&self.records).is_none_or(|terms| self.approvals.allows(&terms))
        };
        let subject = Subject::of(&fact).filter(is_ours);
        super::trace::tell(&fact, &self.records);
        self.records.record(fact, self.now);
        if let Some(terms) = subject.and_then(|subject| subject.terms(&self.records)) {
            self.vouch(terms);
        }
        if let Some(event) = event {
            self.announce(&event);
        }
    }

    /// Approves every record as it stands. For a state folder from before records were approved, whose fleet made them.
    pub fn vouch_for_all(&mut self) {
        for terms in terms::all(&self.records).collect::<Vec<_>>() {
            self.vouch(terms);
        }
    }

    /// Approves the terms of a record, along with the next batch.
    pub fn vouch(&mut self, terms: Command) {
        self.records.add_approval(self.approvals.note(terms));
    }

    /// Adds an entry to the witness log.
    pub fn witness(&mut self, caller: &Caller, kind: Move, item: Option<&str>, text: &str) {
        let launch = caller.agent().and_then(|agent| match self.records.tasks.of_worker(agent) {
            Some(task) => task.progress.run.as_ref().map(|run| run.id.to_string()),
            None => self.records.roster.get(agent)?.launch.as_deref().map(str::to_owned),
        });
        self.record(Fact::Witnessed(Entry {
            when: self.now,
            who: caller.party.clone(),
            session: caller.session.clone().or(launch),
            surface: caller.surface,
            kind,
            item: item.map(str::to_owned),
            text: text.to_owned(),
        }));
    }

    /// Notes that the agent now knows something that it has not written down.
    pub fn mark_unsaved(&mut self, prefix: &Prefix) {
        if self.records.roster.get(prefix).is_some_and(|agent| !agent.unsaved && !agent.job) {
            self.amend(prefix, |agent| agent.unsaved = true);
        }
    }

    /// Changes an agent's record, storing it if it then differs.
    pub fn amend(&mut self, prefix: &Prefix, change: impl FnOnce(&mut Agent)) {
        let Some(stored) = self.records.roster.get(prefix) else { return };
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
    pub fn report(&mut self, id: &str, outcome: Result<()>) {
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
        self.effect(Effect::Work(outcome::work(job, |made, cx| {
            then(made, cx);
            Ok(CallState::Done(Default::default()))
        })));
    }

    /// Does `then` on the loop once `future` is ready.
    pub fn wait_for<T: Send + 'static>(
        &mut self,
        future: impl Future<Output = T> + Send + 'static,
        then: impl FnOnce(T, &mut Self) + Send + 'static,
    ) {
        self.effect(Effect::Await(Box::pin(async move {
            let made = future.await;
            Box::new(move |cx: &mut Self| {
                then(made, cx);
                Ok(CallState::Done(Default::default()))
            }) as Sequel
        })));
    }

    /// Like `try_work`, for a job that each of a thousand runs may have at once. They share a few threads.
    pub fn work_in_turn<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
        then: impl FnOnce(Result<T>, &mut Self) + Send + 'static,
    ) {
        self.wait_for(crate::os::threads::in_turn(job), then);
    }

    /// Like `work`, for a job that can fail. A panic in it is one more refusal.
    pub fn try_work<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
        then: impl FnOnce(Result<T>, &mut Self) + Send + 'static,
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
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        tracing::error!(target: "failure", "a panic was contained");
        Err(refusal!(
            "fleet hit a bug in handling this",
            "all else runs on; please report it, with server.log"
        ))
    })
}
