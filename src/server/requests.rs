//! From a request to a call, and from an answer back to whoever asked.

use super::calls::{AnswerForm, Asker, Calls};
use super::offers;
use super::socket::{ConnectionId, Connections};
use crate::app::{CallState, Caller, Context, RawStep, Spec, call, delivery, erase};
use crate::domain::prelude::*;
use crate::domain::witness::Surface;
use crate::mcp::{self, Routed};
use crate::wire::{Answer, Op, Response};

/// Begins the call that a request stands for. Requests about clients and events are not calls.
pub fn begin(calls: &mut Calls, cx: &mut Context, mut asker: Asker, caller: Result<Caller>, op: Op) {
    let connection = asker.connection;
    if let (Op::Mcp { .. }, Ok(caller)) = (&op, &caller) {
        delivery::tools_heard(cx, caller);
    }
    match op {
        Op::Call { verb, args } => calls.begin(asker, cx, |cx| call::run(cx, &caller?, &verb, args)),
        Op::Hook { harness, payload, parent, breaches } => {
            calls.begin(asker, cx, |cx| {
                erase(delivery::handle_hook(cx, &caller?, &harness, &payload, parent, breaches))
            });
        }
        Op::Confirm { receipt } => calls.begin(asker, cx, |cx| {
            delivery::confirm_call(cx, &caller?.party, &receipt);
            done(Value::Null)
        }),
        Op::Mcp { message } => {
            match mcp::route(&message, Some(&offers::offer(cx, caller.as_ref().ok().and_then(Caller::agent))))
            {
                Routed::Call { id, verb, args } => {
                    asker.form = AnswerForm::Mcp(id, verb);
                    let caller = caller.map(|caller| match caller.surface {
                        Surface::Cli => Caller { surface: Surface::Mcp, ..caller },
                        _ => caller,
                    });
                    calls.begin(asker, cx, |cx| call::run(cx, &caller?, verb.name, args));
                }
                Routed::Answer(answer) => calls.begin(asker, cx, |_| caller.and_then(|_| done(answer))),
                Routed::Cancel(cancelled) => {
                    calls.cancel(|other| {
                        other.connection == connection
                            && matches!(&other.form, AnswerForm::Mcp(id, _) if *id == cancelled)
                    });
                    calls.begin(asker, cx, |_| done(Value::Null));
                }
            }
        }
        Op::Attach(_) | Op::Resized | Op::Goodbye | Op::Events { .. } => {}
    }
}

fn done(result: Value) -> RawStep {
    Ok(CallState::Done(result.into()))
}

/// Sends an answer on the socket, in JSON-RPC if it was asked for with the id `rpc`.
pub fn answer(
    connections: &mut Connections,
    to: ConnectionId,
    id: String,
    rpc: Option<(&Value, &Spec)>,
    outcome: Result<Answer>,
) {
    let response = match (rpc, outcome) {
        (Some((rpc, verb)), Ok(answer)) => Response::Done {
            id,
            answer: Answer { result: mcp::tool_result(rpc, Ok(&answer.result), verb.for_people), ..answer },
        },
        (_, Ok(answer)) => Response::Done { id, answer },
        (_, Err(refusal)) => Response::Refused { id, refusal },
    };
    connections.send(to, &response);
}
