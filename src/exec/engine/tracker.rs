//! What to ask an engine next, and what its answers mean for the runs. No I/O but in [`Errand::run`].

use std::time::Instant;

use super::{Door, Engine, Job, JobState, Unsubmitted, job};
use crate::domain::prelude::*;
use crate::domain::{JobId, RunId, Span};

/// How many jobs are submitted before the others get their turn to be looked at.
const BATCH: usize = 25;

/// The longer nothing has changed, the more rarely the engine is asked: after a quarter of that time, and at most this.
const LONGEST_REST: Duration = Duration::from_secs(30);

/// A slow engine is left alone for so many times as long as it took to answer.
const COURTESY: u32 = 5;

/// The jobs of one engine.
#[derive(Default)]
pub struct Tracker {
    jobs: BTreeMap<RunId, Tracked>,
    /// The runs that have yet to be submitted, the oldest first.
    unsubmitted: Vec<RunId>,
    /// Jobs that no run wants.
    strays: Vec<JobId>,
    /// The engine may have jobs of which nothing is known here. None is submitted until it has been asked.
    is_in_doubt: bool,
    /// Its last answer had a job that is not over.
    has_jobs: bool,
    /// A submission has failed, and the engine has answered a query since.
    has_refused: bool,
    is_asking: bool,
    changed: Timestamp,
    listed: Option<(Timestamp, Duration)>,
    /// How many queries in a row have failed.
    pub failures: u32,
}

#[derive(Default)]
struct Tracked {
    id: Option<JobId>,
    state: Option<JobState>,
    /// It has been told to end, and is ended at this time if it has not.
    released: Option<Timestamp>,
}

/// One visit to the engine.
#[derive(Debug)]
pub struct Errand {
    remove: Vec<JobId>,
    submit: Vec<RunId>,
    list: bool,
}

pub struct Answers {
    /// The state of a job that is not listed.
    missing: JobState,
    submitted: Vec<(RunId, Result<JobId, Unsubmitted>)>,
    listed: Option<(Result<Vec<Job>>, Duration)>,
}

#[derive(Debug, PartialEq)]
pub enum News {
    Submitted(JobId),
    /// It cannot be submitted for now, in these words.
    Held(String),
    Refused(Refusal),
    Moved(JobState),
}

impl Errand {
    /// `patience` is how long a job goes on without its home. Blocks.
    pub fn run(self, engine: &dyn Engine, patience: Span) -> Answers {
        let mut answers =
            Answers { missing: JobState::Ended(engine.if_missing()), submitted: Vec::new(), listed: None };
        if !self.remove.is_empty() {
            // One that stays is in the next listing.
            let _ = engine.remove(&self.remove);
        }
        for run in self.submit {
            let outcome = engine.submit(&run, &job::program(&run, patience));
            let has_failed = outcome.is_err();
            answers.submitted.push((run, outcome));
            if has_failed {
                break;
            }
        }
        let has_failed = answers.submitted.last().is_some_and(|(_, outcome)| outcome.is_err());
        let began = Instant::now();
        answers.listed = (self.list || has_failed).then(|| (engine.list(), began.elapsed()));
        answers
    }
}

impl Answers {
    /// Of an engine that could not be asked at all.
    pub fn none(why: Refusal) -> Self {
        Self { missing: JobState::Closing, submitted: Vec::new(), listed: Some((Err(why), Duration::ZERO)) }
    }

    pub fn fault(&self) -> Option<&Refusal> {
        self.listed.as_ref()?.0.as_ref().err()
    }
}

impl Tracker {
    /// An earlier server may have left jobs there.
    pub fn doubt(&mut self) {
        self.is_in_doubt = true;
    }

    /// Has a run's job followed, and with no `id` submitted.
    pub fn want(&mut self, run: &RunId, id: Option<&JobId>, now: Timestamp) {
        if !self.jobs.contains_key(run) {
            self.jobs.insert(run.clone(), Tracked { id: id.cloned(), ..Tracked::default() });
            if id.is_none() {
                self.unsubmitted.push(run.clone());
            }
            self.changed = now;
        }
    }

    /// Has a run's job ended at `by`, unless it has ended by then.
    pub fn release(&mut self, run: &RunId, by: Timestamp, now: Timestamp) {
        self.unsubmitted.retain(|other| other != run);
        self.changed = now;
        match self.jobs.get_mut(run) {
            Some(job) if by > now => job.released = Some(by),
            _ => self.strays.extend(self.jobs.remove(run).and_then(|job| job.id)),
        }
    }

    /// A job's link has broken. It is not entered again until the engine says that it still runs.
    pub fn suspect(&mut self, run: &RunId, now: Timestamp) {
        self.changed = now;
        if let Some(job) = self.jobs.get_mut(run) {
            job.state = None;
        }
    }

    pub fn door(&self, run: &RunId) -> Option<&Door> {
        if let Some(JobState::Running(door)) = &self.jobs.get(run)?.state { Some(door) } else { None }
    }

    /// Whether the engine has nothing of this fleet's, and is to get nothing.
    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
            && self.strays.is_empty()
            && !(self.is_in_doubt || self.has_jobs || self.is_asking)
    }

    /// What is to be done now, or else when to look again. `poll` is the least time between two queries.
    pub fn next(&mut self, poll: Duration, now: Timestamp) -> Result<Errand, Option<Timestamp>> {
        if self.is_asking || self.is_idle() {
            return Err(None);
        }
        let due = self.listed.map_or(now, |(listed, took)| {
            let backed_off = poll * (1 << self.failures.min(8));
            let rest = (Span::between(self.changed, listed).0 / 4).max(backed_off).max(took * COURTESY);
            Span(rest.min(LONGEST_REST).max(poll)).after(listed)
        });
        let is_free = !self.is_in_doubt && self.failures == 0;
        let submit: Vec<_> = self.unsubmitted.iter().take(if is_free { BATCH } else { 0 }).cloned().collect();
        if due > now && submit.is_empty() && self.strays.is_empty() {
            return Err(Some(due));
        }
        self.is_asking = true;
        Ok(Errand { remove: std::mem::take(&mut self.strays), submit, list: due <= now })
    }

    pub fn take_in(
        &mut self,
        Answers { submitted, listed, missing }: Answers,
        now: Timestamp,
    ) -> Vec<(RunId, News)> {
        let (mut news, mut failure) = (Vec::new(), None);
        self.is_asking = false;
        for (run, outcome) in submitted {
            match outcome {
                Ok(id) => self.adopt(run, id, &mut news),
                Err(why) => failure = Some((run, why)),
            }
        }
        match listed {
            Some((Ok(jobs), took)) => {
                (self.listed, self.failures, self.is_in_doubt) = (Some((now, took)), 0, false);
                self.match_up(jobs, &missing, now, &mut news);
            }
            Some((Err(_), _)) => {
                (self.listed, self.failures) = (Some((now, Duration::ZERO)), self.failures + 1);
                (self.is_in_doubt, self.has_refused) = (self.is_in_doubt || failure.is_some(), false);
            }
            None => {}
        }
        if let Some((_, why)) =
            failure.filter(|(run, _)| self.failures == 0 && self.unsubmitted.contains(run))
        {
            self.refused(why, &mut news);
        } else if !news.is_empty() {
            self.changed = now;
        }
        news
    }

    fn adopt(&mut self, run: RunId, id: JobId, news: &mut Vec<(RunId, News)>) {
        (self.has_jobs, self.has_refused) = (true, false);
        self.unsubmitted.retain(|other| *other != run);
        match self.jobs.get_mut(&run) {
            Some(job) => {
                job.id = Some(id.clone());
                news.push((run, News::Submitted(id)));
            }
            None => self.strays.push(id),
        }
    }

    /// The engine answers, and has not taken a job. All have the same settings, so that holds for those behind it too.
    fn refused(&mut self, why: Unsubmitted, news: &mut Vec<(RunId, News)>) {
        match why {
            Unsubmitted::AtLimit(words) => {
                news.extend(self.unsubmitted.iter().map(|run| (run.clone(), News::Held(words.clone()))))
            }
            // Try once more: the engine may have been down, and have come back just before the listing.
            Unsubmitted::Failed(_) if !std::mem::replace(&mut self.has_refused, true) => {}
            Unsubmitted::Failed(why) => {
                self.has_refused = false;
                for run in std::mem::take(&mut self.unsubmitted) {
                    self.jobs.remove(&run);
                    news.push((run, News::Refused(why.clone())));
                }
                return;
            }
        }
        self.is_in_doubt = true;
    }

    fn match_up(
        &mut self,
        listed: Vec<Job>,
        missing: &JobState,
        now: Timestamp,
        news: &mut Vec<(RunId, News)>,
    ) {
        self.has_jobs = listed.iter().any(|job| !job.is_spent);
        self.jobs.retain(|_, job| job.released.is_none_or(|by| by > now));
        let mut states = BTreeMap::new();
        for Job { id, name, state, is_spent } in listed {
            let run = RunId::new(name);
            if self.jobs.get(&run).is_some_and(|job| job.id.is_none()) {
                self.adopt(run.clone(), id.clone(), news);
            }
            let is_own = self.jobs.get(&run).is_some_and(|job| job.id.as_ref() == Some(&id));
            let is_wanted = is_own && !matches!(state, JobState::Ended(_));
            if !is_wanted && !is_spent && state != JobState::Closing {
                self.strays.push(id);
            }
            if is_own {
                states.insert(run, state);
            }
        }
        self.jobs.retain(|run, job| {
            if job.id.is_none() {
                return true;
            }
            let state = states.remove(run).unwrap_or_else(|| missing.clone());
            if job.released.is_none() && job.state.as_ref() != Some(&state) {
                news.push((run.clone(), News::Moved(state.clone())));
            }
            !matches!(job.state.insert(state), JobState::Ended(_))
        });
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::sync::Mutex;

    use proptest::prelude::*;

    use super::*;
    use crate::exec::engine::Ending;

    /// An engine that, by turns, works, is down, or does a thing and loses the answer.
    #[derive(Default)]
    struct Flaky(Mutex<(Vec<Job>, Vec<u8>)>);

    impl Flaky {
        fn ask<T>(&self, act: impl FnOnce(&mut Vec<Job>) -> T) -> Result<T> {
            let (jobs, moods) = &mut *self.0.lock().unwrap();
            match moods.pop() {
                Some(0) => refuse!("down", ""),
                Some(1) => Err((act(jobs), refusal!("timed out", "")).1),
                _ => Ok(act(jobs)),
            }
        }
    }

    impl Engine for Flaky {
        fn if_missing(&self) -> Ending {
            Ending::Lost
        }

        fn submit(&self, name: &str, _: &[String]) -> Result<JobId, Unsubmitted> {
            let add = |jobs: &mut Vec<Job>| {
                let id = JobId::new(jobs.len().to_string());
                jobs.push(Job {
                    id: id.clone(),
                    name: name.into(),
                    state: JobState::Waiting(String::new()),
                    is_spent: false,
                });
                id
            };
            self.ask(add).map_err(Unsubmitted::Failed)
        }

        fn list(&self) -> Result<Vec<Job>> {
            self.ask(|jobs| jobs.clone())
        }

        fn remove(&self, ids: &[JobId]) -> Result<()> {
            self.ask(|jobs| {
                for job in jobs.iter_mut().filter(|job| ids.contains(&job.id)) {
                    (job.state, job.is_spent) = (JobState::Ended(Ending::Cancelled), true);
                }
            })
        }

        fn enter(&self, _: &Door, _: &[String]) -> Command {
            unreachable!()
        }

        fn how_to_enter(&self) -> &'static str {
            ""
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn through_outages_and_crashes_a_run_gets_one_job_and_none_is_left(
            moods in prop::collection::vec(0..5u8, 0..30),
            crashes in prop::collection::vec(prop::bool::weighted(0.2), 20),
        ) {
            let (engine, mut now) = (Flaky(Mutex::new((Vec::new(), moods))), Timestamp::UNIX_EPOCH);
            let mut ledger: BTreeMap<_, Option<JobId>> = (0..5).map(|run| (RunId::new(run.to_string()), None)).collect();
            let mut tracker = Tracker::default();
            for turn in 0..100 {
                ledger.iter().for_each(|(run, id)| tracker.want(run, id.as_ref(), now));
                now = Span::seconds(60).after(now);
                let Ok(errand) = tracker.next(Duration::from_secs(1), now) else { continue };
                let answers = errand.run(&engine, Span::seconds(60));
                if crashes.get(turn) == Some(&true) {
                    tracker = Tracker::default();
                    tracker.doubt();
                    continue;
                }
                for (run, news) in tracker.take_in(answers, now) {
                    match news {
                        News::Submitted(id) => prop_assert_eq!(ledger.insert(run, Some(id)), Some(None)),
                        News::Refused(_) => prop_assert_eq!(ledger.remove(&run), Some(None)),
                        other => prop_assert_eq!(other, News::Moved(JobState::Waiting(String::new()))),
                    }
                }
                if turn == 80 {
                    let jobs: Vec<_> = engine.list().unwrap().into_iter().map(|job| Some(job.id)).collect();
                    prop_assert!(jobs.len() == ledger.len() && ledger.values().all(|id| jobs.contains(id)));
                    std::mem::take(&mut ledger).keys().for_each(|run| tracker.release(run, now, now));
                }
            }
            prop_assert!(tracker.is_idle() && engine.list().unwrap().iter().all(|job| job.is_spent));
        }
    }
}
