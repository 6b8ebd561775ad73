//! How a call goes on: it is done, or has slow work to do, or waits.

use std::marker::PhantomData;

use super::context::Context;
use crate::domain::bus::MessageId;
use crate::domain::prelude::*;
use crate::wire::Answer;

/// One step of a call whose result is a `T`.
pub type Step<T> = Result<Outcome<T>>;

/// The same as the server sees it, with the result as JSON.
pub type RawStep = Result<CallState>;

/// The rest of a call, to run on the loop once its slow part is done.
pub type Sequel = Box<dyn FnOnce(&mut Context) -> RawStep + Send>;

/// What a worker runs.
pub type Work = Box<dyn FnOnce() -> Sequel + Send>;

type Check = Box<dyn FnMut(&mut Context) -> Option<RawStep>>;

pub enum CallState {
    Done(Answer),
    Work(Work),
    Wait(Wait),
}

pub struct Wait {
    /// Tried after each change, and at `deadline`.
    pub check: Check,
    pub deadline: Option<Timestamp>,
    /// What a repeat of the call is told, should the server end meanwhile. With none, it is run again.
    pub interim: Option<Value>,
}

pub struct Outcome<T>(CallState, PhantomData<fn() -> T>);

pub fn erase<T>(step: Step<T>) -> RawStep {
    step.map(|outcome| outcome.0)
}

/// Does `job` off the loop, and `then` on it.
pub fn work<J: Send + 'static>(
    job: impl FnOnce() -> J + Send + 'static,
    then: impl FnOnce(J, &mut Context) -> RawStep + Send + 'static,
) -> Work {
    Box::new(move || {
        let made = job();
        Box::new(move |cx| then(made, cx))
    })
}

impl<T: Serialize + 'static> Outcome<T> {
    pub fn done(output: T) -> Step<T> {
        Self::done_with_mail(output, Vec::new())
    }

    /// The mail of `receipt` counts as delivered once the caller has written the output out.
    pub fn done_with_mail(output: T, receipt: Vec<MessageId>) -> Step<T> {
        Ok(Self(CallState::Done(Answer { result: json!(output), receipt }), PhantomData))
    }

    /// Does `job` off the loop, and `then` on it.
    pub fn work<J: Send + 'static>(
        job: impl FnOnce() -> J + Send + 'static,
        then: impl FnOnce(J, &mut Context) -> Step<T> + Send + 'static,
    ) -> Step<T> {
        Ok(Self(CallState::Work(work(job, |made, cx| erase(then(made, cx)))), PhantomData))
    }

    /// Has the whole output worked out off the loop.
    pub fn compute(job: impl FnOnce() -> Result<T> + Send + 'static) -> Step<T> {
        Self::work(
            || job().map(|output| json!(output)),
            |result, _| Ok(Self(CallState::Done(result?.into()), PhantomData)),
        )
    }

    /// Takes the output for one variant of an untagged enum, whose JSON is the same.
    pub fn widen<U>(self, _variant: fn(T) -> U) -> Outcome<U> {
        Outcome(self.0, PhantomData)
    }

    /// Goes on with what `check` gives, once it gives something. See [`Wait`].
    pub fn wait(
        interim: Option<T>,
        deadline: Option<Timestamp>,
        mut check: impl FnMut(&mut Context) -> Option<Step<T>> + 'static,
    ) -> Step<T> {
        let (check, interim) =
            (Box::new(move |cx: &mut Context| check(cx).map(erase)), interim.map(|output| json!(output)));
        Ok(Self(CallState::Wait(Wait { check, deadline, interim }), PhantomData))
    }
}
