//! What the protocol asks of one connection. It lives in `fleet mcp`, which outlasts the server.

use rmcp::model::{ErrorCode, ErrorData, RequestMetaObject};

use super::pages::Pages;
use super::{error, failure, result, server_info, versions};
use crate::domain::prelude::*;

const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

/// What a request says of its client. In a version with no handshake, each one does.
fn meta_of(request: &Value) -> RequestMetaObject {
    RequestMetaObject::deserialize(&request["params"]["_meta"]).unwrap_or_default()
}

fn stands_alone(meta: &RequestMetaObject) -> bool {
    meta.protocol_version().is_some_and(|version| !version.has_initialize() && versions().contains(&version))
}

/// The requests of one line, whose answers go back on one line.
struct Batch {
    awaited: Vec<Value>,
    answers: Vec<Value>,
}

#[derive(Default)]
pub struct Session {
    /// The client has no handshake, and hears only of what it subscribes to.
    is_modern: bool,
    /// The ids of its subscriptions to the list of tools.
    subscriptions: Vec<Value>,
    has_listed: bool,
    batches: Vec<Batch>,
    /// Set for a client that cannot take a long result.
    pages: Option<Pages>,
    /// What is to be written to the client.
    pub outbox: Vec<Value>,
}

impl Session {
    /// Takes in a line from the client, and returns the messages that are for the server.
    pub fn receive(&mut self, line: Value) -> Vec<Value> {
        let messages = match line {
            Value::Array(messages) if !messages.is_empty() => {
                let is_answered = |message: &&Value| {
                    !message.is_object() || (!message["id"].is_null() && message["method"].is_string())
                };
                let awaited = messages.iter().filter(is_answered).map(|message| message["id"].clone());
                self.batches.push(Batch { awaited: awaited.collect(), answers: Vec::new() });
                messages
            }
            message => vec![message],
        };
        let rest = messages.into_iter().filter(|message| !self.settle(message)).collect();
        self.flush_batches();
        rest
    }

    /// Does the session's part for a message, and says whether that was all.
    fn settle(&mut self, message: &Value) -> bool {
        let (id, params) = (&message["id"], &message["params"]);
        let (meta, method) = (meta_of(message), message["method"].as_str().unwrap_or_default());
        let client = meta.client_info().map(|client| client.name);
        if client
            .as_deref()
            .or(params["clientInfo"]["name"].as_str())
            .is_some_and(|it| it.starts_with("codex"))
        {
            self.pages.get_or_insert_default();
        }
        self.is_modern = method != "initialize" && (self.is_modern || stands_alone(&meta));
        self.has_listed |= method == "tools/list";
        let unknown = meta.protocol_version().filter(|asked| !versions().contains(asked) && !id.is_null());
        let answer = match method {
            _ if !message.is_object() => {
                error(id, ErrorCode::INVALID_REQUEST, "a request is an object with a method")
            }
            _ if let Some(asked) = unknown => {
                failure(id, &ErrorData::unsupported_protocol_version(asked, versions()))
            }
            "subscriptions/listen" if !id.is_null() => {
                let wants_tools = params["notifications"]["toolsListChanged"] == true;
                self.subscriptions.extend(wants_tools.then(|| id.clone()));
                let honoured = if wants_tools { json!({"toolsListChanged": true}) } else { json!({}) };
                let params = json!({"_meta": {SUBSCRIPTION_KEY: id}, "notifications": honoured});
                self.outbox.push(notification("subscriptions/acknowledged", params));
                return true;
            }
            "notifications/cancelled" => {
                self.subscriptions.retain(|open| *open != params["requestId"]);
                self.batches.iter_mut().for_each(|it| it.awaited.retain(|id| *id != params["requestId"]));
                return false;
            }
            "tools/call" if let Some(page) = self.pages.as_mut().and_then(|pages| pages.turn(params)) => {
                result(id, page)
            }
            _ => return false,
        };
        self.answer(message, answer);
        true
    }

    /// Passes on the answer to `request`, in the form of the version that it names.
    pub fn answer(&mut self, request: &Value, mut answer: Value) {
        let method = request["method"].as_str().unwrap_or_default();
        if let Some(result) = answer.get_mut("result").filter(|result| result.is_object()) {
            if let Some(pages) = &mut self.pages {
                pages.fit(request, result);
            }
            if method == "server/discover" || stands_alone(&meta_of(request)) {
                result["resultType"] = "complete".into();
                // Codex shows its model all of a tool's result.
                if method != "tools/call" {
                    result["_meta"] = json!({SERVER_KEY: server_info()});
                }
                if ["server/discover", "tools/list"].contains(&method) {
                    (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
                }
            }
        }
        if answer.is_null() {
            return;
        }
        let place = |batch: &Batch| batch.awaited.iter().position(|id| *id == answer["id"]);
        match self.batches.iter_mut().find_map(|batch| Some((place(batch)?, batch))) {
            Some((place, batch)) => {
                batch.awaited.remove(place);
                batch.answers.push(answer);
            }
            None => self.outbox.push(answer),
        }
        self.flush_batches();
    }

    pub fn has_listed(&self) -> bool {
        self.has_listed
    }

    /// Whether some answer waits for the rest of its batch.
    pub fn holds_answers(&self) -> bool {
        !self.batches.is_empty()
    }

    fn flush_batches(&mut self) {
        let whole = self.batches.extract_if(.., |batch| batch.awaited.is_empty());
        self.outbox.extend(whole.filter(|batch| !batch.answers.is_empty()).map(|batch| batch.answers.into()));
    }

    /// Passes on the server's word that the list of tools has changed.
    pub fn announce(&mut self, notice: Value) {
        let tagged =
            |id: &Value| notification("tools/list_changed", json!({"_meta": {SUBSCRIPTION_KEY: id}}));
        self.outbox.extend(self.subscriptions.iter().map(tagged));
        if !self.is_modern {
            self.outbox.push(notice);
        }
    }

    /// Tells a client that has asked for progress that its request is still in hand, after so many `seconds`.
    pub fn show_progress(&mut self, request: &Value, seconds: u64) {
        let token = &request["params"]["_meta"]["progressToken"];
        let verb = request["params"]["name"].as_str().and_then(|name| crate::app::find(name).ok());
        let message = verb.map_or("Working", |verb| verb.doing);
        let params = json!({"progressToken": token, "progress": seconds, "message": message});
        if !token.is_null() {
            self.outbox.push(notification("progress", params));
        }
    }
}

fn notification(name: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params})
}
