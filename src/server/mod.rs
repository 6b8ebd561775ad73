//! The server: one event loop that owns all state. It never blocks, and sleeps while nothing happens.
//!
//! This file is the loop; `routing` says where each thing that wakes it goes.

mod alerts;
mod boot;
mod calls;
mod chores;
mod client;
mod clients;
mod clock;
mod disk;
mod event;
mod keeper_link;
mod neighbours;
mod offers;
mod places;
mod ptys;
mod reload;
mod requests;
mod revive;
mod rounds;
mod routing;
mod saved_layout;
mod scene;
mod seats;
mod settle;
mod socket;
mod terminals;
mod untaken;
mod watch;

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{self, Poll};
use std::time::Instant;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Sleep;

use self::calls::Calls;
use self::clients::Clients;
use self::clock::{Clock, Jump};
use self::disk::Disk;
use self::event::{Event, Events};
use self::scene::Scene;
use self::socket::{ConnectionId, Connections, Listener};
use self::terminals::{CHUNK, Terminals};
use self::watch::{Watch, Watched};
use crate::app::Context;
use crate::domain::Span;
use crate::domain::prelude::*;
use crate::domain::timeline::EventKind;
use crate::domain::windows::PaneId;
use crate::home::paths::FleetPaths;
use crate::os::files::unexpected;
use crate::os::stream::SHORT_READ;
use crate::os::{blocking, process, threads};
use crate::term::input::Input;
use crate::wire::keeper::{Halt, ToKeeper};

pub use boot::check;

/// How long the loop stays awake after a key. A quick echo comes sooner than the loop could sleep and wake.
const VIGIL: std::time::Duration = std::time::Duration::from_micros(300);

/// Runs a server until it is restarted or stopped. Standard input is its socket to the keeper.
pub fn run(paths: &FleetPaths) -> Result<()> {
    let system = |error| unexpected("the server cannot start", error);
    let keeper = process::become_daemon().map_err(system)?;
    crate::os::log::start(&paths.log());
    process::raise_descriptor_limit();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().on_thread_start(threads::step_back).build().map_err(system)?;
    let outcome = runtime.block_on(async {
        boot::boot(paths.clone(), keeper.into())?.run().await;
        Ok(())
    });
    if let Err(reason) = &outcome {
        // Starting again would fail again, so the keeper is told not to.
        let _ = Halt { keeper_pid: None, binary: None, reason: Refusal::clone(reason) }.write(paths);
    }
    runtime.shutdown_background();
    outcome
}

/// The parts, and what is pending between them. Its methods only route.
struct Server {
    cx: Context,
    clock: Clock,
    scene: Scene,
    terminals: Terminals,
    clients: Clients,
    calls: Calls,
    offers: offers::Offers,
    disk: Disk,
    places: places::Places,
    listener: Listener,
    doors: socket::Doors,
    connections: Connections,
    /// The connections that stream events.
    followers: Vec<ConnectionId>,
    watch: Watch,
    events: Events,
    inbox: UnboundedReceiver<Event>,
    /// Files that have changed, and when to read them.
    changed: BTreeMap<Watched, Instant>,
    /// When some long operation has a step to take, even if nothing happens.
    reconcile_due: Option<Timestamp>,
    /// Something other than a pane's rows has changed.
    unsettled: bool,
    needs: settle::NeedsPace,
    /// When the first of the calls came that have yet to be settled.
    burst_began: Option<Instant>,
    /// The last turn went to a key or an event.
    output_first: bool,
    /// Until when the loop stays awake for a key's echo.
    vigil: Option<Instant>,
    ending: Option<Ending>,
    /// Its paths no longer hold, and calls are left for the next server.
    is_leaving: bool,
}

/// How the server is to end.
enum Ending {
    /// The keeper starts another: from this binary, or else from the same.
    Restart(Option<std::path::PathBuf>),
    /// With every pane, once the clients have left.
    Stop,
}

/// What woke the loop.
enum Wake {
    /// None if the terminal has hung up.
    Keys(ConnectionId, Option<Vec<Input>>),
    Event(Event),
    /// So many bytes are in the buffer; none at the end of the pane's output.
    Output(PaneId, usize),
    /// A deadline passed, or a terminal has room again.
    Time,
}

impl Server {
    async fn run(mut self) {
        let mut timer = pin!(tokio::time::sleep_until(Instant::now().into()));
        let (mut buffer, mut armed) = ([0; CHUNK], true);
        let may_spin = threads::available() > 1;
        while !self.is_over() {
            let wake = poll_fn(|task| self.poll(task, armed.then_some(timer.as_mut()), &mut buffer)).await;
            self.read_clock();
            let turn = blocking::forbid();
            let streaming = matches!(wake, Wake::Output(_, SHORT_READ..) | Wake::Event(_));
            self.output_first = matches!(wake, Wake::Event(_) | Wake::Keys(..));
            self.vigil = match wake {
                // On one core it would only keep the program from answering.
                Wake::Keys(_, Some(ref keys))
                    if may_spin && keys.iter().any(|key| !matches!(key, Input::Reply(_))) =>
                {
                    Some(Instant::now() + VIGIL)
                }
                Wake::Time => self.vigil.filter(|end| Instant::now() < *end),
                _ => None,
            };
            self.route(wake, &buffer);
            let deadline = self.catch_up();
            drop(turn);
            armed = deadline.is_some();
            if let Some(deadline) = deadline.map(Into::into).filter(|deadline| *deadline != timer.deadline())
            {
                timer.as_mut().reset(deadline);
            }
            if streaming || self.vigil.is_some() {
                // Only by yielding does the loop hear of keys, while a flood keeps a pane always ready.
                tokio::task::yield_now().await;
            }
        }
        self.end().await;
    }

    fn read_clock(&mut self) {
        let jump;
        (self.cx.now, jump) = self.clock.read(Timestamp::now(), Instant::now());
        let Some(jump) = jump else { return };
        if let Jump::Forward(span) = jump {
            let text = format!("the clock jumped {span} ahead, or the machine slept; leases may have lapsed");
            self.cx.note(Party::Fleet, EventKind::Failure, &text);
        }
        self.cx.report("clock", self.clock.check());
        self.unsettled = true;
    }

    /// Writes what can be written, and finds the most pressing thing to read.
    ///
    /// Keys come first. Events and output take turns, so that a burst of calls holds up no echo.
    fn poll(
        &mut self,
        task: &mut task::Context,
        timer: Option<Pin<&mut Sleep>>,
        buffer: &mut [u8],
    ) -> Poll<Wake> {
        self.terminals.ptys.poll_write(task, &mut self.cx.panes);
        for client in self.clients.iter_mut() {
            if let Poll::Ready(inputs) = client.poll_input(task, buffer) {
                return Poll::Ready(Wake::Keys(client.connection, inputs));
            }
            if client.poll_output(task).is_ready() {
                return Poll::Ready(Wake::Time);
            }
        }
        for is_output in [self.output_first, !self.output_first] {
            if is_output {
                let focused = self.clients.iter().filter_map(|client| client.ui.focused());
                if let Poll::Ready((pane, count)) = self.terminals.ptys.poll_read(task, focused, buffer) {
                    return Poll::Ready(Wake::Output(pane, count));
                }
            } else if let Poll::Ready(Some(event)) = self.inbox.poll_recv(task) {
                return Poll::Ready(Wake::Event(event));
            }
        }
        if self.vigil.is_some() {
            return Poll::Ready(Wake::Time);
        }
        timer.map_or(Poll::Pending, |timer| timer.poll(task).map(|()| Wake::Time))
    }

    /// Does all that has become due, and returns when something next will be.
    fn catch_up(&mut self) -> Option<Instant> {
        let now = Instant::now();
        self.do_overdue(now);
        self.arrange();
        while std::mem::take(&mut self.unsettled) {
            self.settle();
            self.arrange();
        }

        let mut instants = vec![
            self.list_needs(),
            self.terminals.chores.deadline(),
            self.terminals.ptys.next_round(),
            self.clients.reunion_ends(),
        ];
        let mut times = vec![self.reconcile_due, self.calls.deadline()];
        for client in self.clients.iter_mut() {
            instants.push(client.paint(&self.scene, &self.cx, now));
            let (instant, time) = client.deadlines();
            instants.push(instant);
            times.push(time);
        }
        instants.push(self.disk.save_session(&self.cx, &self.clients, now));
        instants.push(times.into_iter().flatten().min().map(|time| now + Span::between(self.cx.now, time).0));
        instants.into_iter().flatten().chain(self.changed.values().copied()).min()
    }

    fn is_over(&self) -> bool {
        match self.ending {
            Some(Ending::Restart(_)) => true,
            Some(Ending::Stop) => self.clients.iter().next().is_none(),
            None => false,
        }
    }

    async fn end(mut self) {
        self.connections.flush().await;
        if matches!(self.ending, Some(Ending::Restart(_))) {
            untaken::leave(&mut self.cx);
        }
        drop(self.listener);
        self.disk.finish(&self.cx, &self.clients, matches!(self.ending, Some(Ending::Stop)));
        match self.ending {
            Some(Ending::Restart(Some(binary))) => {
                self.terminals.keeper.send(&ToKeeper::Restart { binary }, None)
            }
            Some(Ending::Stop) => {
                for socket in [&self.cx.paths.socket, &self.cx.paths.ssh_agent()] {
                    let _ = std::fs::remove_file(socket);
                }
                neighbours::tell(&self.cx.paths);
                self.terminals.keeper.send(&ToKeeper::Quit, None);
            }
            Some(Ending::Restart(None)) | None => {}
        }
    }
}
