//! Seeing a run started, and sending its log home as it grows.

use std::collections::HashSet;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

use super::call_proxy::locked;
use super::log::RunFolder;
use super::serve::Host;
use super::supervisor;
use super::uplink::Uplink;
use crate::domain::prelude::*;
use crate::domain::{RunId, Size};
use crate::os::process::Exit;
use crate::os::{channel, files};
use crate::wire::link::retry;
use crate::wire::node::{Bytes, Event, FromNode, PART, Posting, Word};

/// How long a pane may take to claim its run.
const PATIENCE: Duration = Duration::from_secs(60);

/// The way to a run's supervisor. Until there is one, what the home says is held.
pub enum Line {
    Held(Vec<Word>),
    Open(UnixStream),
}

impl Line {
    pub fn tell(&mut self, word: Word) {
        match self {
            Self::Held(words) => words.push(word),
            // A supervisor that has gone has nothing left to hear.
            Self::Open(socket) => drop(channel::send(socket, &word, None)),
        }
    }
}

pub struct Follower {
    pub run: RunId,
    pub folder: RunFolder,
    pub home: Arc<Uplink>,
    pub line: Arc<Mutex<Line>>,
    /// How much of the output the home has.
    pub offset: u64,
}

impl Follower {
    /// Returns once the run's end has been sent, or the link has broken.
    pub fn follow(mut self, host: &dyn Host, posting: Option<Box<Posting>>, size: Size) -> io::Result<()> {
        if let Err(refusal) = self.start(host, posting, size) {
            // Once claimed here it can never start, so the home is free to give the task to another.
            match self.folder.claim() {
                Ok(false) => {}
                Ok(true) if self.folder.append(&Event::Failed(refusal.clone())).is_ok() => {}
                _ => return self.send(Event::Failed(refusal)),
            }
        }
        let (mut rings, mut read) = (self.connect(), 0);
        loop {
            // Read before the output, so that all the output which came before the end is sent before it.
            let events: Vec<Event> = self.folder.read(&mut read);
            if self.send_news(events)? {
                return Ok(());
            }
            let Some(socket) = &mut rings else { break };
            if !matches!(socket.read(&mut [0; 4096]), Ok(1..)) {
                rings = None;
            }
        }
        let ended = Event::Ended { exit: Exit::Shutdown, last_output: String::new(), spent: None };
        self.send_news(vec![ended]).map(drop)
    }

    fn start(&self, host: &dyn Host, posting: Option<Box<Posting>>, size: Size) -> Result<()> {
        if self.folder.is_claimed() {
            return Ok(());
        }
        let posting = posting.ok_or_else(|| {
            refusal!(
                "the node has no record of this run",
                "its files there are gone; `fleet task retry` runs it anew"
            )
        })?;
        let path = self.folder.order();
        let written = channel::line(&posting).and_then(|line| files::replace(&path, &line));
        written.map_err(|error| files::refusal("write", &path, &error))?;
        let opened = host.start(&self.run, &self.folder, size);
        // An earlier link may have opened the pane just before it broke, in which case this one was refused.
        let patience = if opened.is_ok() { PATIENCE } else { PATIENCE / 20 };
        retry(patience, || self.folder.is_claimed().then_some(())).ok_or_else(|| {
            let hint = format!("on the node, see `fleet -C {} attach`", self.folder.node().display());
            opened.err().unwrap_or_else(|| refusal!("the run's pane did not start it", hint))
        })
    }

    /// The socket of the run's supervisor, unless that has ended.
    fn connect(&self) -> Option<UnixStream> {
        let paths = supervisor::paths(&self.folder);
        let attempt = || match UnixStream::connect(&paths.socket) {
            Ok(socket) => Some(Some(socket)),
            Err(_) => (!paths.is_running()).then_some(None),
        };
        let socket = retry(Duration::MAX, attempt)??;
        let mut line = locked(&self.line);
        if let Line::Held(words) = std::mem::replace(&mut *line, Line::Open(socket.try_clone().ok()?)) {
            words.into_iter().for_each(|word| line.tell(word));
        }
        Some(socket)
    }

    /// Sends new output and then these events, but for calls that have their answer. True if the run is over.
    fn send_news(&mut self, events: Vec<Event>) -> io::Result<bool> {
        /// How many lines of output go before events get their turn.
        const BURST: usize = 128;
        for _ in 0..BURST {
            let bytes = self.folder.read_output(&mut self.offset, PART);
            if bytes.is_empty() {
                break;
            }
            self.home.say(&FromNode::Output {
                run: self.run.clone(),
                end: self.offset,
                bytes: Bytes(bytes),
            })?;
        }
        let answer = |event: &Event| if let Event::Answered { id } = event { Some(id.clone()) } else { None };
        let answered: HashSet<String> = events.iter().filter_map(answer).collect();
        for event in events {
            match event {
                Event::Answered { .. } => {}
                Event::Call(request) if answered.contains(&request.id) => {}
                event if event.is_last() => {
                    self.home.send_all(&self.run, &self.folder)?;
                    return self.send(event).map(|()| true);
                }
                event => self.send(event)?,
            }
        }
        Ok(false)
    }

    fn send(&self, event: Event) -> io::Result<()> {
        self.home.say(&FromNode::Event { run: self.run.clone(), event })
    }
}
