//! The socket and its connections.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;

use super::event::{Event, Events};
use crate::domain::prelude::*;
use crate::home::paths::FleetPaths;
use crate::os::blocking::{self, Allowed};
use crate::os::channel::{self, Incoming};
use crate::os::{files, sandbox};
use crate::wire::{Request, Response};

/// How many lines may wait for a connection that has stopped reading, before it is dropped.
const BACKLOG: usize = 16 << 10;

/// How many requests of one connection may wait for the loop. The rest wait in its socket.
const READ_AHEAD: usize = 64;

/// How long to wait after a failed accept, which would fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(u64);

/// The listening socket.
pub struct Listener {
    inode: u64,
    task: JoinHandle<()>,
}

impl Listener {
    /// Takes the fleet's socket. Whatever is there is stale, since this process holds the lock.
    pub fn bind(paths: &FleetPaths, events: &Events) -> Result<Self> {
        let listener = Self::at(&paths.socket, None, events)?;
        fs::set_permissions(&paths.socket, fs::Permissions::from_mode(0o600))
            .map_err(|error| files::refusal("listen on", &paths.socket, &error))?;
        Ok(listener)
    }

    /// All that comes on the socket of a `door` is that agent's.
    fn at(socket: &Path, door: Option<Prefix>, events: &Events) -> Result<Self> {
        files::private_folder(socket.parent().unwrap_or(socket))?;
        let _ = fs::remove_file(socket);
        let bound = UnixListener::bind(socket)
            .and_then(|listener| Ok((listener, fs::symlink_metadata(socket)?.ino())));
        let (listener, inode) = bound.map_err(|error| files::refusal("listen on", socket, &error))?;
        Ok(Self { inode, task: tokio::spawn(accept(listener, door, events.clone())) })
    }

    /// Makes the socket again if a temp cleaner has taken it.
    pub fn mend(&mut self, paths: &FleetPaths, events: &Events) -> Result<()> {
        let _io = blocking::allow(Allowed::Repair);
        if !fs::metadata(&paths.socket).is_ok_and(|found| found.ino() == self.inode) {
            *self = Self::bind(paths, events)?;
        }
        Ok(())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// The sandboxed agents' own sockets, by their stems.
#[derive(Default)]
pub struct Doors(BTreeMap<Prefix, Listener>);

impl Doors {
    pub fn follow<'a>(
        &mut self,
        stems: impl Iterator<Item = &'a Prefix>,
        paths: &FleetPaths,
        events: &Events,
    ) -> Result<()> {
        let stems: Vec<_> = stems.collect();
        self.0.retain(|stem, _| stems.contains(&stem));
        for stem in stems {
            if !self.0.contains_key(stem) {
                let _io = blocking::allow(Allowed::Prerequisite);
                let socket = paths.door(stem).join(sandbox::SOCKET);
                self.0.insert(stem.clone(), Listener::at(&socket, Some(stem.clone()), events)?);
            }
        }
        Ok(())
    }
}

async fn accept(listener: UnixListener, door: Option<Prefix>, events: Events) {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    // Given up when no descriptor is left, so that a caller can be told so, and does not wait for ever.
    let mut spare = fs::File::open("/dev/null").ok();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let id = ConnectionId(NEXT.fetch_add(1, Ordering::Relaxed));
                tokio::spawn(serve(id, stream, door.clone(), events.clone()));
            }
            Err(error) => {
                if files::is_out_of_descriptors(&error) && spare.take().is_some() {
                    turn_away(&listener, &error).await;
                } else {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
                spare = spare.or_else(|| fs::File::open("/dev/null").ok());
            }
        }
    }
}

async fn turn_away(listener: &UnixListener, error: &io::Error) {
    let Ok(Ok((mut stream, _))) = tokio::time::timeout(ACCEPT_PAUSE, listener.accept()).await else { return };
    let hint = "its panes run on; close some, or raise the hard limit of `ulimit -n` and run `fleet restart`";
    let refusal = refusal!("the server has no file descriptor left: {error}", hint);
    if let Ok(line) = channel::line(&Response::Refused { id: String::new(), refusal }) {
        let _ = stream.write_all(&line).await;
    }
}

async fn serve(id: ConnectionId, stream: UnixStream, door: Option<Prefix>, events: Events) {
    let (reader, writer) = stream.into_split();
    let (sender, lines) = mpsc::channel(BACKLOG);
    events.send(Event::Connected(id, sender));
    tokio::spawn(write(writer, lines));
    if let Err(error) = read(id, &reader, door, &events).await
        && error.kind() == ErrorKind::InvalidData
    {
        events.send(Event::Request(id, Box::new(Err(refusal!(error, "send less"))), None, None));
    }
    events.send(Event::Disconnected(id));
}

async fn read(
    id: ConnectionId,
    reader: &OwnedReadHalf,
    door: Option<Prefix>,
    events: &Events,
) -> io::Result<()> {
    let (mut incoming, stream) = (Incoming::default(), reader.as_ref());
    let turns = Arc::new(Semaphore::new(READ_AHEAD));
    while stream.async_io(Interest::READABLE, || incoming.fill(stream)).await? {
        while let Some(mut request) = incoming.take_with(Request::parse) {
            if let Ok(request) = &mut request {
                request.identity.door.clone_from(&door);
            }
            let turn = turns.clone().acquire_owned().await.ok();
            events.send(Event::Request(id, Box::new(request), incoming.take_fd(), turn));
        }
    }
    Ok(())
}

async fn write(mut writer: OwnedWriteHalf, mut lines: mpsc::Receiver<Vec<u8>>) {
    while let Some(line) = lines.recv().await {
        if writer.write_all(&line).await.is_err() {
            break;
        }
    }
}

/// The open connections.
#[derive(Default)]
pub struct Connections(HashMap<ConnectionId, mpsc::Sender<Vec<u8>>>);

impl Connections {
    pub fn open(&mut self, id: ConnectionId, sender: mpsc::Sender<Vec<u8>>) {
        self.0.insert(id, sender);
    }

    pub fn close(&mut self, id: ConnectionId) {
        self.0.remove(&id);
    }

    pub fn send(&mut self, id: ConnectionId, response: &Response) {
        let sent =
            self.0.get(&id).zip(channel::line(response).ok()).map(|(sender, line)| sender.try_send(line));
        if !matches!(sent, Some(Ok(()))) {
            self.close(id);
        }
    }

    /// Lets what is queued be written, unless its reader has stopped.
    pub async fn flush(&self) {
        const TURNS: usize = 100;
        for _ in 0..TURNS {
            tokio::task::yield_now().await;
            if self.0.values().all(|sender| sender.capacity() == BACKLOG) {
                break;
            }
        }
    }
}
