//! The MCP server: JSON-RPC in front of the verbs.
//!
//! It keeps no state, so a session outlasts any restart of the server with no new handshake. The protocol's types are
//! those of `rmcp`. Its service loop is not used: a call is sent again after a restart just as it came, with its id.

mod pages;
mod session;
mod tools;

use rmcp::model::{
    DiscoverResult, ErrorCode, ErrorData, Implementation, InitializeResult, ProtocolVersion,
    ServerCapabilities, ToolsCapability,
};

pub use self::session::Session;
pub use self::tools::Offer;

use crate::app::{self, Spec};
use crate::domain::prelude::*;

/// The versions of the protocol that fleet speaks. A later one that the SDK learns is not among them until it is tested.
fn versions() -> &'static [ProtocolVersion] {
    ProtocolVersion::known_up_to(&ProtocolVersion::V_2026_07_28)
}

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
    let answer = match message["method"].as_str() {
        Some("notifications/cancelled") => return Routed::Cancel(params["requestId"].clone()),
        Some(_) if id.is_null() => return Routed::Answer(Value::Null),
        Some("initialize") => json!(handshake(&params["protocolVersion"])),
        Some("server/discover") => json!(DiscoverResult::new(versions().to_vec(), capabilities())),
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
                Some((Err(unknown), _)) => {
                    Routed::Answer(error(id, ErrorCode::INVALID_PARAMS, &unknown.report()))
                }
                None => Routed::Answer(error(id, ErrorCode::INVALID_PARAMS, "there is no such tool")),
            };
        }
        Some(_) => return Routed::Answer(error(id, ErrorCode::METHOD_NOT_FOUND, "method not found")),
        None if message.get("result").or(message.get("error")).is_some() => {
            return Routed::Answer(Value::Null);
        }
        None => {
            return Routed::Answer(error(
                id,
                ErrorCode::INVALID_REQUEST,
                "a request is an object with a method",
            ));
        }
    };
    Routed::Answer(result(id, answer))
}

/// Agrees to the version that a client has `asked` for, or offers the latest that begins with a handshake.
fn handshake(asked: &Value) -> InitializeResult {
    let agreed = versions().iter().find(|known| known.has_initialize() && asked == known.as_str());
    InitializeResult::new(capabilities())
        .with_protocol_version(agreed.cloned().unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE))
        .with_server_info(server_info())
}

fn capabilities() -> ServerCapabilities {
    let (mut capabilities, mut tools) = (ServerCapabilities::default(), ToolsCapability::default());
    tools.list_changed = Some(true);
    capabilities.tools = Some(tools);
    capabilities
}

fn server_info() -> Implementation {
    Implementation::new("fleet", env!("CARGO_PKG_VERSION"))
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

fn error(id: &Value, code: ErrorCode, message: &str) -> Value {
    failure(id, &ErrorData::new(code, message.to_owned(), None))
}

fn failure(id: &Value, error: &ErrorData) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

/// The answer to a line that is no JSON.
pub fn unreadable(cause: &str) -> Value {
    error(&Value::Null, ErrorCode::PARSE_ERROR, cause)
}

/// The answer to `message` when it could not be handled at all; null for a notification.
pub fn refuse(message: &Value, refusal: &Refusal) -> Value {
    match &message["id"] {
        Value::Null => Value::Null,
        id if message["method"] == "tools/call" => tool_result(id, Err(refusal), &[]),
        id => error(id, ErrorCode::INTERNAL_ERROR, &refusal.report()),
    }
}
