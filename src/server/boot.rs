//! Starting a server: the same after a reboot, a crash and an upgrade.

use std::os::unix::net::UnixStream;
use std::time::Instant;

use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};

use super::calls::Calls;
use super::clients::Clients;
use super::clock::Clock;
use super::disk::Disk;
use super::event::{Event, Events};
use super::keeper_link::KeeperLink;
use super::places::Places;
use super::ptys::Ptys;
use super::saved_layout::{self, Saver};
use super::scene::Scene;
use super::socket::{Connections, Listener};
use super::terminals::Terminals;
use super::watch::{Watch, Watched};
use super::{Server, revive};
use crate::app::{AppEvent, Context, Files, Presence, Records};
use crate::domain::timeline::Timeline;
use crate::domain::{Refusal, Size};
use crate::home::paths::FleetPaths;
use crate::home::{settings, ssh_agent};
use crate::os::files::unexpected;
use crate::panes::Panes;
use crate::storage::journal::{self, Opened};
use crate::storage::migration;
use crate::storage::state_writer::StateWriter;
use crate::storage::store::Store;

/// The size of a pane that is opened before any client has attached.
const FIRST_SIZE: Size = Size { cols: 120, rows: 40 };

/// Refuses a fleet whose files this version could not open. Changes nothing.
pub fn check(paths: &FleetPaths) -> Result<(), Refusal> {
    settings::check_format(paths)?;
    saved_layout::check_format(&paths.state)?;
    journal::check_format(paths)
}

pub fn boot(paths: FleetPaths, keeper: UnixStream) -> Result<Server, Refusal> {
    let (events, inbox) = Events::new();
    let system = |error| unexpected("the server cannot start", error);
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let (mut signals, events) = (signal(kind).map_err(system)?, events.clone());
        tokio::spawn(async move { signals.recv().await.inspect(|()| events.send(Event::Terminate)) });
    }
    let (keeper, handover) = KeeperLink::open(keeper, &events).map_err(system)?;
    settings::check_format(&paths)?;
    saved_layout::check_format(&paths.state)?;
    paths.check_in_place()?;
    tracing::info!(target: "server", pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "started");
    let paths = paths.record().unwrap_or(paths);
    crate::git::use_ssh_agent(paths.ssh_agent());
    crate::git::orphans::watch_for(&paths.state);
    let reports = events.clone();
    let (mut store, left) = Store::open(&paths, move |report| reports.send(Event::Stored(report)));
    let Opened { ledger, pen, mut faults } = journal::open(&paths, &left.unwritten)?;
    if let Err(refusal) = migration::keep_way_back(&paths, &store.handle()) {
        tracing::warn!(target: "server", "the home's last state in format 1 has no tag: {refusal}");
    }
    let session = saved_layout::load(&paths.state).map_err(|fault| faults.push(fault)).unwrap_or_default();
    let past = saved_layout::load_timeline(&paths.state);
    let saver = Saver::new(StateWriter::start(events.duty("state")), &paths.state, past.len());
    let mut scene = Scene::new(&paths, &events);

    let size = session.default_size.unwrap_or(FIRST_SIZE);
    let presence = Presence::new(Timestamp::now(), handover.keeper_pid, size, scene.library.handle());
    let mut cx = Context::new(paths, Records::new(ledger, pen), presence);
    (cx.timeline, cx.panes, cx.windows) =
        (Timeline::restore(past), Panes::starting_after(session.last_pane), session.windows);
    cx.presence.absence = session.absence;
    cx.presence.absence.leave(cx.now);
    cx.load_pending();
    cx.presence.installed =
        cx.settings.harnesses().installed(cx.environment.get("PATH").unwrap_or_default().as_ref());
    if session.is_unvouched {
        cx.vouch_for_all();
        // Before the session says that this has been done.
        if let Some(batch) = cx.records.take_batch() {
            store.submit(batch);
        }
        store.flush();
    }
    let disk = Disk::new(store, saver, &cx, &events);
    scene.load_prefs(&mut cx);
    for (number, fault) in faults.into_iter().enumerate().take(5) {
        cx.report(&format!("load:{number}"), Err(fault));
    }
    let (mut ptys, first) = (Ptys::default(), handover.first);
    let colors = scene.prefs.pane_colors(session.clients.colors);
    let ended = revive::panes(&mut cx, &mut ptys, session.panes, handover, colors);
    cx.announce(&AppEvent::Loaded);
    let mut clients = Clients::new(session.clients);
    let listener = Listener::bind(&cx.paths, &events)?;
    if first {
        clients.end_reunion();
        ssh_agent::follow(&cx.paths, std::env::var("SSH_AUTH_SOCK").as_deref().into_iter());
    }
    let watch = Watch::start(&cx.paths, &events);

    let mut terminals = Terminals::new(keeper, ptys);
    super::untaken::take_up(&mut cx);
    terminals.take_up(&mut cx, !session.closed);
    for (pane, exit) in ended {
        terminals.ended(pane, exit, &mut cx, &mut clients, &mut scene);
    }
    let mut server = Server {
        places: Places::hold(&cx.paths),
        calls: Calls::new(events.clone(), left.calls),
        clock: Clock::new(Timestamp::now(), Instant::now()),
        connections: Connections::default(),
        followers: Vec::new(),
        offers: Default::default(),
        changed: Default::default(),
        reconcile_due: None,
        unsettled: true,
        needs: Default::default(),
        burst_began: None,
        output_first: false,
        vigil: None,
        ending: None,
        is_leaving: false,
        cx,
        scene,
        terminals,
        clients,
        disk,
        listener,
        doors: Default::default(),
        watch,
        events,
        inbox,
    };

    server.cx.announce(&AppEvent::Started { ran_on: !first });
    server.reload(Watched::Home);
    server.reload(Watched::Drops);
    Files::all().for_each(|(name, _)| server.reload(Watched::Files(name)));
    server.reload(Watched::Branch);
    Ok(server)
}
