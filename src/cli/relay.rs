//! `fleet mcp`: relays an agent's MCP session to the server, and sends again what a restart left unanswered.

use std::io::{self, BufRead, Read};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Instant;

use super::{Invocation, output};
use crate::domain::bus::MessageId;
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::mcp::{self, Routed, Session};
use crate::os::channel::{self, LINE_LIMIT};
use crate::wire::link::Link;
use crate::wire::{Answer, Identity, Op, Request, Response, UNASKED};

/// How long answers are still waited for once the input has ended, as in `echo … | fleet mcp`.
const PARTING: Duration = Duration::from_secs(2);

/// How often a client that asks for progress is told that a call goes on.
const PULSE: Duration = Duration::from_secs(2);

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
    session: Session,
    receipt: Vec<MessageId>,
    /// Each with when it was first sent.
    unanswered: Vec<(Request, Instant)>,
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
    let (paths, identity, session) = (invocation.paths()?, invocation.identity.clone(), Session::default());
    let mut relay = Relay {
        paths,
        identity,
        news: sender,
        socket: None,
        session,
        receipt: Vec::new(),
        unanswered: Vec::new(),
    };
    let (mut ends, mut pulse) = (None, Instant::now() + PULSE);
    while ends.is_none_or(|end| Instant::now() < end && !relay.unanswered.is_empty()) {
        let is_quiet = relay.unanswered.is_empty();
        let patience = ends.unwrap_or(pulse).saturating_duration_since(Instant::now());
        let next = if is_quiet { news.recv().ok() } else { news.recv_timeout(patience).ok() };
        if is_quiet || next.is_none() {
            pulse = Instant::now() + PULSE;
        }
        match next {
            Some(News::Line(line)) => relay.read(&line),
            Some(News::InputEnded) => ends = Some(Instant::now() + PARTING),
            Some(News::Response(response)) => relay.answer(response)?,
            Some(News::ServerGone) => {
                relay.socket = None;
                for (request, sent) in std::mem::take(&mut relay.unanswered) {
                    relay.forward(request, sent);
                }
                if relay.session.has_listed() {
                    // By this the next server knows whom to tell of new tools. With no id, it gets no answer.
                    relay.pass_on(json!({"jsonrpc": "2.0", "method": "tools/list"}));
                }
            }
            None => {
                for (request, sent) in &relay.unanswered {
                    relay.session.show_progress(message_of(request), sent.elapsed().as_secs());
                }
            }
        }
        relay.write()?;
    }
    Ok(())
}

/// The JSON-RPC message in a request; null in a confirmation.
fn message_of(request: &Request) -> &Value {
    match &request.op {
        Op::Mcp { message } => message,
        _ => &Value::Null,
    }
}

impl Relay {
    fn write(&mut self) -> Result<()> {
        self.session.outbox.drain(..).try_for_each(|message| output::raw(format!("{message}\n").as_bytes()))
    }

    fn read(&mut self, line: &[u8]) {
        match channel::parse(line) {
            Ok(line) => self.session.receive(line).into_iter().for_each(|message| self.pass_on(message)),
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(cause) => self.session.outbox.push(mcp::unreadable(&cause)),
        }
    }

    fn pass_on(&mut self, message: Value) {
        let has_identity = self.identity.agent.is_some() || self.identity.acting_as.is_some();
        match mcp::route(&message, None) {
            // Outside a fleet there is no server to ask, and no tool to offer.
            Routed::Answer(answer) if !has_identity => return self.session.answer(&message, answer),
            _ if !has_identity => return,
            Routed::Cancel(id) => {
                self.unanswered.retain(|(request, _)| id.is_null() || message_of(request)["id"] != id)
            }
            Routed::Answer(_) | Routed::Call { .. } => {}
        }
        self.forward(Request::new(&self.identity, Op::Mcp { message }), Instant::now());
    }

    fn forward(&mut self, request: Request, sent: Instant) {
        match self.connect() {
            // If this fails the server has gone, and the request is sent again to the next.
            Ok(socket) => drop(channel::send(socket, &request, None)),
            Err(refusal) => return self.refuse(&request, &refusal),
        }
        self.unanswered.push((request, sent));
    }

    fn refuse(&mut self, request: &Request, refusal: &Refusal) {
        self.session.answer(message_of(request), mcp::refuse(message_of(request), refusal));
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
            Response::Done { id, answer } if id == UNASKED => {
                self.session.announce(answer.result);
                return Ok(());
            }
            Response::Done { id, answer } => (id, Ok(answer)),
            Response::Refused { id, refusal } => (id, Err(refusal)),
            Response::Event(_) | Response::Leave(_) => return Ok(()),
        };
        // A request that the server could not read has no id, and can only be the latest.
        let place = self.unanswered.iter().rposition(|(request, _)| request.id == id || id.is_empty());
        let Some((request, _)) = place.map(|place| self.unanswered.remove(place)) else { return Ok(()) };
        match outcome {
            Ok(Answer { result, receipt }) => {
                self.session.answer(message_of(&request), result);
                self.receipt.extend(receipt);
            }
            Err(refusal) => self.refuse(&request, &refusal),
        }
        self.write()?;
        // Mail counts as delivered only once it has been written, which in a batch may be later.
        if !self.receipt.is_empty() && !self.session.holds_answers() {
            let receipt = std::mem::take(&mut self.receipt);
            self.forward(Request::new(&self.identity, Op::Confirm { receipt }), Instant::now());
        }
        Ok(())
    }
}
