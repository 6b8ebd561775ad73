//! Answering an agent's call while its CLI still listens. An answer that comes later is sent as mail.

use jiff::Timestamp;

use crate::app::mail::post;
use crate::app::{Caller, Context, Outcome, Step, Wait};
use crate::domain::bus::Priority;
use crate::domain::text::head;
use crate::domain::witness::Surface;
use crate::domain::{Prefix, Refusal, Span};
use crate::wire::Answer;

/// For how long past the limit further calls are taken to be of the same script, and so to have no time left.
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
        let cli = cx.panes.of_agent(agent)?.cli.as_ref()?;
        let limit = cx.settings.harnesses().get(&cli.harness).ok()?.wait_limit()?;
        let earlier = cli.listens_until.filter(|until| cx.now < SAME_SCRIPT.after(*until));
        let until = earlier.unwrap_or(limit.after(cx.now));
        Some(Self { agent: agent.clone(), verb, until, is_from_shell: caller.surface != Surface::Mcp })
    }

    /// Holds the rest of a call to the limit.
    pub fn bound(self, outcome: Outcome, cx: &mut Context) -> Outcome {
        match outcome {
            Outcome::Done(_) => outcome,
            Outcome::Work(work) => Outcome::work(work, move |sequel, cx| self.after_work(sequel(cx), cx)),
            Outcome::Wait(Wait { mut check, deadline, interim }) => {
                if let Some(cli) = cx.panes.of_agent_mut(&self.agent).and_then(|pane| pane.cli.as_mut()) {
                    cli.listens_until = Some(self.until);
                }
                // With nothing to say meanwhile, it goes on waiting.
                let (meanwhile, until) = (interim.clone(), interim.as_ref().map(|_| self.until));
                let check = move |cx: &mut Context| match check(cx) {
                    Some(outcome) => Some(self.hand_over(outcome, cx)),
                    None => {
                        meanwhile.clone().filter(|_| self.until <= cx.now).map(|result| Ok(result.into()))
                    }
                };
                Outcome::Wait(Wait {
                    check: Box::new(check),
                    deadline: deadline.into_iter().chain(until).min(),
                    interim,
                })
            }
        }
    }

    fn after_work(self, step: Step, cx: &mut Context) -> Step {
        match step {
            Ok(Outcome::Done(answer)) => self.hand_over(Ok(answer), cx).map(Outcome::Done),
            Err(refusal) => self.hand_over(Err(refusal), cx).map(Outcome::Done),
            Ok(outcome) => Ok(self.bound(outcome, cx)),
        }
    }

    fn hand_over(&self, outcome: Result<Answer, Refusal>, cx: &mut Context) -> Result<Answer, Refusal> {
        let is_late = SAME_SCRIPT.after(self.until) < cx.now;
        let text = match &outcome {
            // The mail that it stands for stays queued.
            Ok(answer) if !answer.receipt.is_empty() && (is_late || self.is_from_shell) => {
                return Ok(answer.result.clone().into());
            }
            _ if !is_late => return outcome,
            Ok(answer) => answer.result.to_string(),
            Err(refusal) => refusal.report(),
        };
        let subject = format!("Your call of {} has ended", self.verb);
        post::notify(cx, &self.agent, Priority::Normal, &subject, head(&text, MAILED).to_owned());
        outcome
    }
}
