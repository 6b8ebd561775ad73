//! `fleet mcp`: relays an agent's MCP session to the server, and sends again what a restart left unanswered.

use std::io::{self, BufRead, Read};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Sender};
use std::thread;

use super::{Invocation, output};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::mcp::{self, Routed};
use crate::os::channel::{self, LINE_LIMIT};
use crate::wire::link::Link;
use crate::wire::{Identity, Op, Request, Response, UNASKED};

enum News {
    Line(Vec<u8>),
    InputEnded,
    Response(Response),
    ServerGone,
}

struct Relay {
    paths: FleetPaths,
    identity: Identity,
    news: Sender<News>,
    socket: Option<UnixStream>,
    unanswered: Vec<Request>,
}

pub fn run(invocation: &Invocation) -> Result<()> {
    let (sender, news) = mpsc::channel();
    let lines = sender.clone();
    thread::spawn(move || {
        let (mut input, mut line) = (io::stdin().lock(), Vec::new());
        while input.by_ref().take(LINE_LIMIT as u64).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            if line.len() == LINE_LIMIT && !line.ends_with(b"\n") {
                let _ = input.skip_until(b'\n');
            }
            let _ = lines.send(News::Line(std::mem::take(&mut line)));
        }
        let _ = lines.send(News::InputEnded);
    });
    let identity = invocation.identity.clone();
    let mut relay =
        Relay { paths: invocation.paths()?, identity, news: sender, socket: None, unanswered: Vec::new() };
    let mut listening = true;
    while (listening || !relay.unanswered.is_empty())
        && let Ok(next) = news.recv()
    {
        match next {
            News::Line(line) => relay.read(&line)?,
            News::InputEnded => listening = false,
            News::Response(response) => relay.answer(response)?,
            News::ServerGone => {
                relay.socket = None;
                std::mem::take(&mut relay.unanswered)
                    .into_iter()
                    .try_for_each(|request| relay.forward(request))?;
            }
        }
    }
    Ok(())
}

fn write(message: &Value) -> Result<()> {
    if message.is_null() { Ok(()) } else { output::raw(format!("{message}\n").as_bytes()) }
}

/// The JSON-RPC message in a request; null in a confirmation.
fn message_of(request: &Request) -> &Value {
    match &request.op {
        Op::Mcp { message } => message,
        _ => &Value::Null,
    }
}

impl Relay {
    fn read(&mut self, line: &[u8]) -> Result<()> {
        let message: Value = match channel::parse(line) {
            Ok(message) => message,
            Err(_) if line.trim_ascii().is_empty() => return Ok(()),
            Err(cause) => return write(&mcp::error(&Value::Null, mcp::PARSE_ERROR, &cause)),
        };
        let has_identity = self.identity.agent.is_some() || self.identity.acting_as.is_some();
        match mcp::route(&message, None) {
            // Outside a fleet there is no server to ask, and no tool to offer.
            Routed::Answer(answer) if !has_identity => return write(&answer),
            _ if !has_identity => return Ok(()),
            Routed::Cancel(id) => {
                self.unanswered.retain(|request| id.is_null() || message_of(request)["id"] != id)
            }
            Routed::Answer(_) | Routed::Call { .. } => {}
        }
        self.forward(Request::new(&self.identity, Op::Mcp { message }))
    }

    fn forward(&mut self, request: Request) -> Result<()> {
        match self.connect() {
            // If this fails the server has gone, and the request is sent again to the next.
            Ok(socket) => drop(channel::send(socket, &request, None)),
            Err(refusal) => return write(&mcp::refuse(message_of(&request), &refusal)),
        }
        self.unanswered.push(request);
        Ok(())
    }

    fn connect(&mut self) -> Result<&UnixStream> {
        let socket = match self.socket.take() {
            Some(socket) => socket,
            None => {
                let (mut link, news) = (Link::connect(&self.paths)?, self.news.clone());
                let socket = link
                    .socket()
                    .try_clone()
                    .map_err(|error| refusal!(error, "check the limit on open files"))?;
                thread::spawn(move || {
                    while let Ok(Some(response)) = link.receive() {
                        let _ = news.send(News::Response(response));
                    }
                    let _ = news.send(News::ServerGone);
                });
                socket
            }
        };
        Ok(self.socket.insert(socket))
    }

    fn answer(&mut self, response: Response) -> Result<()> {
        let (id, outcome) = match response {
            Response::Done { id, answer } if id == UNASKED => return write(&answer.result),
            Response::Done { id, answer } => (id, Ok(answer)),
            Response::Refused { id, refusal } => (id, Err(refusal)),
            Response::Event(_) | Response::Leave(_) => return Ok(()),
        };
        // A request that the server could not read has no id, and can only be the latest.
        let place = self.unanswered.iter().rposition(|request| request.id == id || id.is_empty());
        let Some(request) = place.map(|place| self.unanswered.remove(place)) else { return Ok(()) };
        match outcome {
            Ok(answer) if answer.receipt.is_empty() => write(&answer.result),
            Ok(answer) => {
                write(&answer.result)?;
                self.forward(Request::new(&self.identity, Op::Confirm { receipt: answer.receipt }))
            }
            Err(refusal) => write(&mcp::refuse(message_of(&request), &refusal)),
        }
    }
}
