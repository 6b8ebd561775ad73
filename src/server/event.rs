//! What the loop hears from its workers and connections.

use std::os::fd::OwnedFd;

use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::socket::ConnectionId;
use super::watch::Watched;
use crate::app::Sequel;
use crate::domain::prelude::*;
use crate::home::drops::Found;
use crate::storage::store::Stored;
use crate::wire::Request;
use crate::wire::keeper::FromKeeper;

pub enum Event {
    /// A new connection, and the way to write to it.
    Connected(ConnectionId, mpsc::Sender<Vec<u8>>),
    /// With the descriptor that it brought, and its place among those that its connection may have waiting.
    Request(ConnectionId, Box<Result<Request>>, Option<OwnedFd>, Option<OwnedSemaphorePermit>),
    Disconnected(ConnectionId),
    Keeper(FromKeeper, Option<OwnedFd>),
    KeeperGone,
    /// A worker has finished: for the call with this ticket, if one waits.
    Worked(Option<u64>, Sequel),
    /// What a feature was waiting for has come.
    Awaited(Sequel),
    Stored(Stored),
    /// All the dropped files that are ready.
    Dropped(Vec<Found>),
    /// How a background duty went, under the id of its failure.
    Duty(&'static str, Result<()>),
    Changed(Watched),
    Branch(Option<String>),
    /// When the other fleets were asked, and how many things need the person there.
    Elsewhere(std::time::Instant, usize),
    /// The server was told to end.
    Terminate,
}

/// The way to the loop, from any thread.
#[derive(Clone)]
pub struct Events(mpsc::UnboundedSender<Event>);

impl Events {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    /// Nobody hears once the loop has ended, and nobody needs to.
    pub fn send(&self, event: Event) {
        let _ = self.0.send(event);
    }

    /// A callback that reports on a duty.
    pub fn duty(&self, id: &'static str) -> impl Fn(Result<()>) + Send + use<> {
        let events = self.clone();
        move |outcome| events.send(Event::Duty(id, outcome))
    }

    /// Runs `job` on a worker, and sends what it returns.
    pub fn work(&self, job: impl FnOnce() -> Event + Send + 'static) {
        let events = self.clone();
        tokio::task::spawn_blocking(move || events.send(job()));
    }
}
