//! From a request to a call, and from an answer back to whoever asked.

use serde_json::Value;

use super::calls::{AnswerForm, Asker, Calls};
use super::socket::{ConnectionId, Connections};
use crate::app::delivery::hooks;
use crate::app::delivery::patience::Patience;
use crate::app::mail::inbox;
use crate::app::tasks::witness;
use crate::app::{self, Access, Caller, Context, Outcome, Step};
use crate::domain::Refusal;
use crate::domain::timeline::{Event, EventKind};
use crate::domain::witness::Surface;
use crate::mcp::{self, Offer, Routed};
use crate::wire::{Answer, Op, Response};

/// Begins the call that a request stands for. Requests about clients and events are not calls.
pub fn begin(calls: &mut Calls, cx: &mut Context, mut asker: Asker, caller: Result<Caller, Refusal>, op: Op) {
    let connection = asker.connection;
    if let (Op::Mcp { .. }, Ok(caller)) = (&op, &caller) {
        app::delivery::silence::tools_heard(cx, caller);
    }
    match op {
        Op::Call { verb, args } => calls.begin(asker, cx, |cx| run(cx, &caller?, &verb, args)),
        Op::Hook { harness, payload, parent, breaches } => {
            calls.begin(asker, cx, |cx| hooks::handle(cx, &caller?, &harness, &payload, parent, breaches));
        }
        Op::Confirm { receipt } => calls.begin(asker, cx, |cx| {
            inbox::confirm_call(cx, &caller?.party, &receipt);
            Outcome::done(Value::Null)
        }),
        Op::Mcp { message } => match mcp::route(&message, offer(cx, &caller)) {
            Routed::Call { id, verb, args } => {
                asker.form = AnswerForm::Mcp(id);
                let caller = caller.map(|caller| match caller.surface {
                    Surface::Cli => Caller { surface: Surface::Mcp, ..caller },
                    _ => caller,
                });
                calls.begin(asker, cx, |cx| run(cx, &caller?, &verb, args));
            }
            Routed::Answer(answer) => calls.begin(asker, cx, |_| caller.and_then(|_| Outcome::done(answer))),
            Routed::Cancel(cancelled) => {
                calls.cancel(|other| {
                    other.connection == connection
                        && matches!(&other.form, AnswerForm::Mcp(id) if *id == cancelled)
                });
                calls.begin(asker, cx, |_| Outcome::done(Value::Null));
            }
        },
        Op::Attach(_) | Op::Resized | Op::Goodbye | Op::Events { .. } => {}
    }
}

fn offer(cx: &Context, caller: &Result<Caller, Refusal>) -> Offer {
    match caller.as_ref().ok().and_then(Caller::agent) {
        Some(prefix) if app::agents::jobs::is_job(cx, prefix) => Offer::Job,
        Some(prefix) if *prefix != cx.settings.config().coordinator => Offer::Specialist,
        _ => Offer::All,
    }
}

/// Runs a verb. An agent's use of a tool goes on the timeline, however the call came.
pub fn run(cx: &mut Context, caller: &Caller, verb: &str, args: Value) -> Step {
    crate::os::tripwire::pass(|| verb);
    if let Some(agent) = caller.agent() {
        let admitted = cx.pace.admit(agent, cx.settings.config().limits.calls, cx.now);
        admitted.inspect_err(|refusal| cx.fail(&format!("calls:{agent}"), Some(agent), refusal))?;
    }
    let verb = app::find(verb)?;
    app::agents::jobs::check_verb(cx, caller, verb.name)?;
    if caller.agent().is_some() && verb.access == Access::Tool {
        let about = ["to", "prefix", "query", "path", "resource"].iter().find_map(|key| args[key].as_str());
        let session = caller.session.as_ref().map(|label| format!("(session {label})"));
        let text = format!("{} {} {}", verb.name, about.unwrap_or_default(), session.unwrap_or_default());
        let event = Event::new(cx.now, caller.party.clone(), EventKind::Tool, &text);
        cx.timeline.push(Event { tool: Some(verb.name.to_owned()), ..event });
    }
    let made = witness::move_of(caller, verb.name, &args);
    let mut outcome = verb.run(args, caller, cx)?;
    if let Some(patience) = Patience::of(cx, caller, verb.name) {
        outcome = patience.bound(outcome, cx);
    }
    Ok(match made {
        Some((kind, text)) => {
            let caller = caller.clone();
            once_made(outcome, cx, move |cx| witness::record(cx, &caller, kind, None, &text))
        }
        None => outcome,
    })
}

/// Does `then` once a call is past its workers, which may still refuse it.
fn once_made(
    outcome: Outcome,
    cx: &mut Context,
    then: impl FnOnce(&mut Context) + Send + 'static,
) -> Outcome {
    match outcome {
        Outcome::Work(work) => Outcome::work(work, move |sequel, cx| Ok(once_made(sequel(cx)?, cx, then))),
        made => {
            then(cx);
            made
        }
    }
}

/// Sends an answer on the socket, in JSON-RPC if it was asked for with the id `rpc`.
pub fn answer(
    connections: &mut Connections,
    to: ConnectionId,
    id: String,
    rpc: Option<&Value>,
    outcome: Result<Answer, Refusal>,
) {
    let response = match (rpc, outcome) {
        (Some(rpc), Ok(answer)) => Response::Done {
            id,
            answer: Answer { result: mcp::tool_result(rpc, Ok(&answer.result)), ..answer },
        },
        (_, Ok(answer)) => Response::Done { id, answer },
        (_, Err(refusal)) => Response::Refused { id, refusal },
    };
    connections.send(to, &response);
}
