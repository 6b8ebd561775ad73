//! The MCP server: JSON-RPC in front of the verbs.
//!
//! It keeps no state, so a session outlasts any restart of the server with no new handshake.

mod pages;
mod session;
mod tools;

pub use self::session::Session;
pub use self::tools::Offer;

use crate::app::{self, Spec};
use crate::domain::prelude::*;

/// The version of the protocol in which each request stands alone. The others begin with a handshake.
const MODERN: &str = "2026-07-28";

/// The versions that it speaks, the latest first.
const VERSIONS: [&str; 5] = [MODERN, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;

/// What a message calls for.
pub enum Routed {
    /// This answer; null for a notification.
    Answer(Value),
    /// A verb, whose result goes through [`tool_result`].
    Call { id: Value, verb: &'static Spec, args: Value },
    /// The client no longer waits for its call with this id.
    Cancel(Value),
}

/// Reads one message. A session with no identity is offered nothing.
pub fn route(message: &Value, offer: Option<&Offer>) -> Routed {
    let (id, params) = (&message["id"], &message["params"]);
    let capabilities = json!({"tools": {"listChanged": true}});
    let answer = match message["method"].as_str() {
        Some("notifications/cancelled") => return Routed::Cancel(params["requestId"].clone()),
        Some(_) if id.is_null() => return Routed::Answer(Value::Null),
        Some("initialize") => {
            let older = &VERSIONS[1..];
            let version =
                older.iter().find(|known| params["protocolVersion"] == **known).unwrap_or(&older[0]);
            json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": server_info()})
        }
        Some("server/discover") => json!({"supportedVersions": VERSIONS, "capabilities": capabilities}),
        Some("ping") => json!({}),
        Some("tools/list") => json!({"tools": offer.map(Offer::list).unwrap_or_default()}),
        Some("tools/call") => {
            let (given, is_indirect) = (&params["arguments"], params["name"] == tools::MORE);
            let (name, args) =
                if is_indirect { (&given["tool"], &given["args"]) } else { (&params["name"], given) };
            return match name.as_str().map(app::find).zip(offer) {
                Some((Ok(verb), offer)) if is_indirect && args.is_null() => {
                    Routed::Answer(tool_result(id, Ok(&tools::describe(verb, offer.rank)), &[]))
                }
                Some((Ok(verb), _)) => Routed::Call { id: id.clone(), verb, args: args.clone() },
                Some((Err(unknown), _)) => Routed::Answer(error(id, INVALID_PARAMS, &unknown.report())),
                None => Routed::Answer(error(id, INVALID_PARAMS, "there is no such tool")),
            };
        }

        Some(_) => return Routed::Answer(error(id, METHOD_NOT_FOUND, "method not found")),
        None if message.get("result").or(message.get("error")).is_some() => {
            return Routed::Answer(Value::Null);
        }
        None => return Routed::Answer(error(id, INVALID_REQUEST, "a request is an object with a method")),
    };
    Routed::Answer(result(id, answer))
}

fn server_info() -> Value {
    json!({"name": "fleet", "version": env!("CARGO_PKG_VERSION")})
}

fn result(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

/// The answer to a tool call. A refusal is a result too, so that the model reads its hint.
pub fn tool_result(id: &Value, outcome: Result<&Value, &Refusal>, for_people: &[&str]) -> Value {
    let content = |text: String| json!([{"type": "text", "text": text}]);
    let answer = match outcome {
        Ok(value) => {
            let mut value = value.clone();
            if !for_people.is_empty() {
                tools::trim(&mut value, for_people, true);
            }
            json!({"content": content(value.to_string()), "structuredContent": value, "isError": false})
        }
        Err(refusal) => json!({"content": content(refusal.report()), "isError": true}),
    };
    result(id, answer)
}

/// Has a client list the tools again.
pub fn tools_changed() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
}

pub fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// The answer to `message` when it could not be handled at all; null for a notification.
pub fn refuse(message: &Value, refusal: &Refusal) -> Value {
    match &message["id"] {
        Value::Null => Value::Null,
        id if message["method"] == "tools/call" => tool_result(id, Err(refusal), &[]),
        id => error(id, INTERNAL_ERROR, &refusal.report()),
    }
}
