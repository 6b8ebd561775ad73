//! A run's socket. To `fleet` in the run it is the server's; its calls go into the log, and wait for the home.

use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use rustix::net::SendFlags;

use super::log::RunFolder;
use crate::domain::prelude::*;
use crate::os::channel::{self, Incoming};
use crate::os::pty;
use crate::wire::node::{Event, Word};
use crate::wire::{Op, Request, Response};

/// What comes in on the socket.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Line {
    /// From a link, which is then sent a byte whenever the log has grown.
    Word(Word),
    Request(Box<Request>),
}

pub struct CallProxy {
    folder: RunFolder,
    terminal: OwnedFd,
    keys: Sender<Vec<u8>>,
    links: Mutex<Vec<Arc<UnixStream>>>,
    /// Who waits for the answer to each call. Held while the log is written.
    callers: Mutex<HashMap<String, Arc<UnixStream>>>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CallProxy {
    pub fn open(
        listener: UnixListener,
        folder: RunFolder,
        terminal: OwnedFd,
        keys: Sender<Vec<u8>>,
    ) -> Arc<Self> {
        let board =
            Arc::new(Self { folder, terminal, keys, links: Mutex::default(), callers: Mutex::default() });
        let shared = board.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let board = shared.clone();
                thread::spawn(move || board.serve(Arc::new(socket)));
            }
        });
        board
    }

    /// Tells the links that there is more to read. One that has not read the last such byte needs no other.
    pub fn ring(&self) {
        for link in locked(&self.links).iter() {
            let _ = rustix::net::send(link, b"\n", SendFlags::DONTWAIT);
        }
    }

    pub fn log(&self, event: &Event) -> Result<()> {
        let _turn = locked(&self.callers);
        self.folder.append(event).inspect(|()| self.ring())
    }

    fn serve(&self, socket: Arc<UnixStream>) {
        let (mut incoming, mut is_link) = (Incoming::default(), false);
        while let Ok(Some(line)) = incoming.receive(&socket) {
            match line {
                Line::Request(request) => self.call(request, &socket),
                Line::Word(word) => {
                    if !std::mem::replace(&mut is_link, true) {
                        locked(&self.links).push(socket.clone());
                        self.ring();
                    }
                    self.obey(word);
                }
            }
        }
        locked(&self.links).retain(|link| !Arc::ptr_eq(link, &socket));
        locked(&self.callers).retain(|_, caller| !Arc::ptr_eq(caller, &socket));
    }

    fn call(&self, request: Box<Request>, socket: &Arc<UnixStream>) {
        let id = request.id.clone();
        locked(&self.callers).insert(id.clone(), socket.clone());
        let logged = match request.op {
            Op::Call { .. } | Op::Mcp { .. } | Op::Confirm { .. } => self.log(&Event::Call(request)),
            _ => Err(refusal!("only verbs go home from a node", "do this on the home's machine")),
        };
        if let Err(refusal) = logged {
            let _ = channel::send(socket, &Response::Refused { id, refusal }, None);
        }
    }

    fn obey(&self, word: Word) {
        match word {
            Word::Keys(bytes) => drop(self.keys.send(bytes.0)),
            Word::Size(size) => drop(pty::resize(&self.terminal, size.clamped())),
            Word::Answer(response) => {
                let (Response::Done { id, .. } | Response::Refused { id, .. }) = &response else { return };
                let caller = locked(&self.callers).remove(id);
                // Without this line the call is only sent home again, where its id is known.
                let _ = self.log(&Event::Answered { id: id.clone() });
                // A caller that has stopped reading must not hold up the link.
                if let Some(caller) = caller {
                    thread::spawn(move || channel::send(&caller, &response, None));
                }
            }
        }
    }
}
