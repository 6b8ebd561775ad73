//! All attached clients, and what is remembered of them: their views, and who sizes which pane.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::time::Instant;

use super::client::Client;
use super::socket::ConnectionId;
use crate::app::ForClients;
use crate::domain::Size;
use crate::domain::prelude::*;
use crate::domain::windows::PaneId;
use crate::panes::Pane;
use crate::term::HostColors;
use crate::ui::View;
use crate::wire::{Attach, Leave};

/// How long after a restart sizes stay as they are, so that the first client back does not take them all.
const REUNION: Duration = Duration::from_secs(2);

/// How many views are kept for clients that have gone, and may only have lost their link.
const VACATED: usize = 16;

/// What outlasts the server.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The view with which the next client starts.
    view: View,
    /// The view of each attached client, and when it attached.
    seats: BTreeMap<String, (View, Timestamp)>,
    /// The client that last typed in each pane.
    typists: BTreeMap<PaneId, String>,
    /// The colours of the terminal that last told them.
    pub colors: HostColors,
}

pub struct Clients {
    /// The longest-attached first.
    clients: Vec<Client>,
    memory: Memory,
    /// The seats of the clients that left last, the latest first.
    vacated: VecDeque<(String, (View, Timestamp))>,
    started: Instant,
}

impl Clients {
    pub fn new(memory: Memory) -> Self {
        Self { clients: Vec::new(), memory, vacated: VecDeque::new(), started: Instant::now() }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Client> + Clone {
        self.clients.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Client> {
        self.clients.iter_mut()
    }

    pub fn get_mut(&mut self, connection: ConnectionId) -> Option<&mut Client> {
        self.iter_mut().find(|client| client.connection == connection)
    }

    pub fn attach(
        &mut self,
        connection: ConnectionId,
        hello: Attach,
        fd: OwnedFd,
        now: Timestamp,
    ) -> Result<&mut Client> {
        let vacated = self.vacated.iter().find(|(client, _)| *client == hello.client);
        let mut seat = self.memory.seats.remove(&hello.client).or(vacated.map(|(_, seat)| seat.clone()));
        // A link can die unnoticed at this end, and the client at it would go on sizing the panes.
        for stale in self.iter_mut().filter(|other| other.hello.client == hello.client) {
            seat = Some((stale.ui.view(), stale.since));
            stale.leave(Leave::Detached);
        }
        let (view, since) = seat.unwrap_or_else(|| (self.memory().view, now));
        let client = Client::new(connection, hello, fd, view, since)
            .map_err(|error| refusal!("cannot use this terminal: {error}", "run fleet on a terminal"))?;
        let place = self.clients.partition_point(|other| other.since <= since);
        Ok(self.clients.insert_mut(place, client))
    }

    pub fn remove(&mut self, connection: ConnectionId) -> Option<Client> {
        self.memory.view = self.memory().view;
        let client = self.clients.extract_if(.., |client| client.connection == connection).next()?;
        if client.hello.need.is_none() && self.iter().all(|other| other.hello.client != client.hello.client) {
            self.memory.typists.retain(|_, typist| *typist != client.hello.client);
            self.vacated.push_front((client.hello.client.clone(), (client.ui.view(), client.since)));
            self.vacated.truncate(VACATED);
        }
        self.invalidate();
        Some(client)
    }

    pub fn invalidate(&mut self) {
        self.iter_mut().for_each(Client::invalidate);
    }

    pub fn obey(&mut self, order: &ForClients) {
        match order {
            ForClients::Focus(pane) => self.memory.view.focus(*pane),
            ForClients::Layout(layout) => self.memory.view.set_layout(*layout),
            ForClients::Open(_) | ForClients::Detach => {}
        }
        for client in self.iter_mut() {
            match order {
                ForClients::Focus(pane) => client.ui.focus(*pane),
                ForClients::Layout(layout) => client.ui.set_layout(*layout),
                ForClients::Open(path) => client.ui.open_document(path),
                ForClients::Detach => client.leave(Leave::Detached),
            }
        }
    }

    pub fn memory(&self) -> Memory {
        let mut memory = self.memory.clone();
        if !self.is_reuniting() {
            memory.seats.clear();
        }
        memory.seats.extend(
            self.iter().map(|client| (client.hello.client.clone(), (client.ui.view(), client.since))),
        );
        if let Some(first) = self.iter().find(|client| client.hello.is_at_desk()) {
            memory.view = first.ui.view();
        }
        memory
    }

    /// Whether clients of the last server may still be on their way back.
    fn is_reuniting(&self) -> bool {
        !self.memory.seats.is_empty() && self.started.elapsed() < REUNION
    }

    /// When those that have not come back are given up.
    pub fn reunion_ends(&self) -> Option<Instant> {
        (!self.memory.seats.is_empty()).then_some(self.started + REUNION)
    }

    pub fn end_reunion(&mut self) {
        self.memory.seats.clear();
        self.invalidate();
    }

    pub fn colors(&self) -> HostColors {
        self.memory.colors
    }

    pub fn set_colors(&mut self, colors: HostColors) {
        self.memory.colors = colors;
    }

    /// Notes who typed in a pane, and says whether that is news.
    pub fn typed(&mut self, pane: PaneId, connection: ConnectionId) -> bool {
        let Some(client) = self.clients.iter().find(|client| client.connection == connection) else {
            return false;
        };
        let is_news = self.memory.typists.get(&pane) != Some(&client.hello.client);
        if is_news {
            self.memory.typists.insert(pane, client.hello.client.clone());
        }
        is_news
    }

    /// The size that a pane should have, if anyone has a say in it.
    ///
    /// It is that of the client that last typed there; else of the longest-attached one. A later client that has
    /// typed nowhere is only looking in, and has no say.
    pub fn size_for(&self, pane: &Pane) -> Option<Size> {
        let typist = self.memory.typists.get(&pane.id);
        let writers = self.iter().filter(|client| client.hello.is_at_desk());
        let has_typed =
            |client: &Client| self.memory.typists.values().any(|name| *name == client.hello.client);
        let others = writers.clone().enumerate().filter(|(place, client)| *place == 0 || has_typed(client));
        let others = others.map(|(_, client)| client).filter(|_| !self.is_reuniting());
        let mut entitled = writers.filter(|client| Some(&client.hello.client) == typist).chain(others);
        let wanted = |client: &Client| {
            let shown = client.ui.shown().find(|(shown, _)| *shown == pane.id).map(|(_, size)| size);
            shown.or_else(|| client.ui.would_show(pane.id))
        };
        pane.pinned.or_else(|| entitled.find_map(wanted)).map(Size::clamped)
    }
}
