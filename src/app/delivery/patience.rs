//! Answering an agent's call while its CLI still listens. An answer that comes later is sent as mail.

use crate::app::kernel::outcome::work;
use crate::app::prelude::*;
use crate::app::{CallState, RawStep, Wait, mail};
use crate::domain::text::head;
use crate::domain::witness::Surface;
use crate::wire::Answer;

/// A call that comes this soon after the limit is taken to be from the same script, and gets no new time.
const SAME_SCRIPT: Span = Span::seconds(8);

/// How much of a late answer is mailed.
const MAILED: usize = 6000;

/// One call of an agent whose CLI stops listening.
#[derive(Clone)]
pub struct Patience {
    agent: Prefix,
    verb: &'static str,
    until: Timestamp,
    /// A shell command may be left to itself at any moment, so no answer that took a while is sure to be read.
    is_from_shell: bool,
}

impl Patience {
    pub fn of(cx: &Context, caller: &Caller, verb: &'static str) -> Option<Self> {
        let agent = caller.agent().filter(|_| caller.session.is_none())?;
        let cli = cx.panes.cli(agent)?;
        let limit = cx.settings.harnesses().get(&cli.harness).ok()?.wait_limit()?;
        let earlier = cli.mail.listens_until.filter(|until| cx.now < SAME_SCRIPT.after(*until));
        let until = earlier.unwrap_or(limit.after(cx.now));
        Some(Self { agent: agent.clone(), verb, until, is_from_shell: caller.surface != Surface::Mcp })
    }

    /// Holds the rest of a call to the limit.
    pub fn bound(self, state: CallState, cx: &mut Context) -> CallState {
        match state {
            CallState::Done(_) => state,
            CallState::Work(job) => CallState::Work(work(job, move |sequel, cx| self.go_on(sequel(cx), cx))),
            CallState::Wait(Wait { mut check, deadline, interim }) => {
                if let Some(cli) = cx.panes.cli_mut(&self.agent) {
                    cli.mail.listens_until = Some(self.until);
                }
                // With nothing to say meanwhile, it goes on waiting.
                let (meanwhile, until) = (interim.clone(), interim.as_ref().map(|_| self.until));
                let check = Box::new(move |cx: &mut Context| match check(cx) {
                    Some(step) => Some(self.clone().go_on(step, cx)),
                    None => meanwhile
                        .clone()
                        .filter(|_| self.until <= cx.now)
                        .map(|it| Ok(CallState::Done(it.into()))),
                });
                CallState::Wait(Wait { check, deadline: deadline.into_iter().chain(until).min(), interim })
            }
        }
    }

    fn go_on(self, step: RawStep, cx: &mut Context) -> RawStep {
        match step {
            Ok(CallState::Done(answer)) => self.hand_over(Ok(answer), cx).map(CallState::Done),
            Err(refusal) => self.hand_over(Err(refusal), cx).map(CallState::Done),
            Ok(state) => Ok(self.bound(state, cx)),
        }
    }

    fn hand_over(&self, outcome: Result<Answer>, cx: &mut Context) -> Result<Answer> {
        let is_late = SAME_SCRIPT.after(self.until) < cx.now;
        let text = match &outcome {
            // Drop the receipt, so that the mail stays queued.
            Ok(answer) if !answer.receipt.is_empty() && (is_late || self.is_from_shell) => {
                return Ok(answer.result.clone().into());
            }
            _ if !is_late => return outcome,
            Ok(answer) => answer.result.to_string(),
            Err(refusal) => refusal.report(),
        };
        let subject = format!("Your call of {} has ended", self.verb);
        mail::rouse(cx, &self.agent, &subject, head(&text, MAILED).to_owned());
        outcome
    }
}
