//! What a feature is, and how the server drives them all.

use super::context::{Context, contain};
use super::outcome::{Outcome, Step};
use super::verb::Spec;
use crate::app::FEATURES;
use crate::domain::approval::Command;
use crate::domain::attention::Need;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;
use crate::os::tripwire;

pub struct Feature {
    /// Its verbs in runs, each with a number. Help lists the runs of all features from the lowest number up.
    pub verbs: &'static [(u16, &'static [Spec])],
    /// Takes its long operations a step on. Returns when to look again if nothing else happens.
    pub reconcile: fn(&mut Context) -> Option<Timestamp>,
    /// What of it waits for the operator.
    pub needs: fn(&Context) -> Vec<Need>,
    pub on_event: fn(&mut Context, &AppEvent),
    /// What of its state must outlast the server, and how the next server takes that up.
    pub keep: fn(&Context) -> Value,
    pub take_up: fn(&mut Context, Value),
    pub files: Option<Files>,
}

impl Feature {
    pub const NONE: Self = Self {
        verbs: &[],
        reconcile: |_| None,
        needs: |_| Vec::new(),
        on_event: |_, _| {},
        keep: |_| Value::Null,
        take_up: |_, _| {},
        files: None,
    };
}

/// What every feature hears of, the lowest first.
pub enum AppEvent {
    /// A new server has read the records and revived the panes.
    Loaded,
    /// It is about to take calls. `ran_on` unless the fleet was down before it.
    Started {
        ran_on: bool,
    },
    /// All that was recorded is on disk; with `in_home`, in the home's files too.
    Saved {
        in_home: bool,
    },
    /// A file at the top of the home has changed, or the documents have.
    HomeChanged,
    SettingsChanged,
    /// The operator's checkout may be on another branch or commit.
    BranchMoved,
    Approved(Command),
    /// An agent's process has ended.
    AgentEnded(Prefix),
    Renamed(Renaming),
    /// An agent is about to be removed, and what it has goes to `heir`.
    Leaving {
        agent: Party,
        heir: Party,
    },
    Removed(Prefix),
}

/// Reads files on a worker, and returns what takes them in on the loop.
pub type Scan = Box<dyn FnOnce() -> Box<dyn FnOnce(&mut Context) + Send> + Send>;

/// Files in the home that are the truth about a feature's items.
pub struct Files {
    /// What to watch, from the home.
    pub paths: &'static [&'static str],
    pub scan: fn(&mut Context) -> Scan,
    /// The ids of the open items that a party has.
    pub owned: fn(&Context, &Party) -> Vec<String>,
}

impl Files {
    /// Those of every feature, each with its feature's name.
    pub fn all() -> impl Iterator<Item = (&'static str, &'static Self)> {
        FEATURES.iter().filter_map(|(name, feature)| Some((*name, feature.files.as_ref()?)))
    }

    pub fn rescan(&self, cx: &mut Context) {
        let scan = (self.scan)(cx);
        cx.work(scan, |take_in, cx| take_in(cx));
    }

    /// Does `then` on the files as they are now, so that an edit made a moment ago is neither missed nor overwritten.
    pub fn afresh<T: Serialize + 'static>(
        &self,
        cx: &mut Context,
        then: impl FnOnce(&mut Context) -> Step<T> + Send + 'static,
    ) -> Step<T> {
        Outcome::work((self.scan)(cx), |take_in, cx| {
            take_in(cx);
            then(cx)
        })
    }

    /// The same for the files of every feature, with `job` done off the loop first.
    pub fn all_afresh<J: Send + 'static, T: Serialize + 'static>(
        cx: &mut Context,
        job: impl FnOnce() -> J + Send + 'static,
        then: impl FnOnce(J, &mut Context) -> Step<T> + Send + 'static,
    ) -> Step<T> {
        let scans: Vec<_> = Self::all().map(|(_, files)| (files.scan)(cx)).collect();
        Outcome::work(
            || (job(), Vec::from_iter(scans.into_iter().map(|scan| scan()))),
            |(made, scanned), cx| {
                scanned.into_iter().for_each(|take_in| take_in(cx));
                then(made, cx)
            },
        )
    }
}

/// How often the features are reconciled in one go. What is still left is done once the facts are on disk.
const PASSES: usize = 3;

impl Context {
    /// Gives each feature a turn. A panic costs only that turn.
    fn each_feature<T>(&mut self, turn: impl Fn(&Feature, &mut Self) -> T) -> Vec<T> {
        let take = |(name, feature): &(&str, &Feature)| {
            let taken = contain(|| {
                tripwire::pass(|| format!("step:{name}"));
                Ok(turn(feature, self))
            });
            taken.inspect_err(|bug| self.report(&format!("step:{name}"), Err(bug.clone()))).ok()
        };
        FEATURES.iter().filter_map(take).collect()
    }

    pub fn announce(&mut self, event: &AppEvent) {
        self.each_feature(|feature, cx| (feature.on_event)(cx, event));
    }

    /// Reconciles every feature; and again after new facts, which a lower feature may have to act on.
    pub fn reconcile(&mut self) -> Option<Timestamp> {
        let mut due = None;
        for _ in 0..PASSES {
            let before = self.records.unsaved();
            due = self.each_feature(|feature, cx| (feature.reconcile)(cx)).into_iter().flatten().min();
            if self.records.unsaved() == before {
                break;
            }
        }
        due
    }
}
