//! What clients are shown beside the fleet's own parts.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::event::{Event, Events};
use super::watch::Watched;
use crate::app::{Context, contain};
use crate::domain::attention::Need;
use crate::home::fallback::Fallback;
use crate::home::paths::{self, FleetPaths};
use crate::home::workspace::{HOME, Repo};
use crate::os::blocking::{self, Allowed};
use crate::search::{Database, Index, Library, Root};
use crate::term::HostColors;
use crate::ui::{Prefs, Workers, World};

/// How many agents' colours are worked out. A theme's palette repeats long before.
const PALETTE: usize = 360;

pub struct Scene {
    pub prefs: Prefs,
    fallback: Fallback<Prefs>,
    pub needs: Arc<[Need]>,
    pub sessions: Vec<crate::domain::sessions::Outsider>,
    pub branch: Option<String>,
    /// The latest count of what needs the person in other projects, after when it was begun.
    pub elsewhere: (Option<std::time::Instant>, usize),
    /// Fleet's own paste buffers, the latest first.
    buffers: Vec<String>,
    host: String,
    has_repo: bool,
    pub library: Library,
    roots: Vec<Root>,
    index: Arc<Index>,
    name: String,
    zone: TimeZone,
    workers: Box<Workers>,
    has_home: bool,
}

impl Scene {
    pub fn new(paths: &FleetPaths, events: &Events) -> Self {
        let roots = roots(paths, &[]);
        let library = library(paths, roots.clone(), events);
        Self {
            prefs: Prefs::stock(&paths::config_folder()),
            fallback: Fallback::default(),
            needs: Default::default(),
            sessions: Vec::new(),
            branch: None,
            elsewhere: (None, 0),
            buffers: Vec::new(),
            host: crate::os::process::host_name(),
            has_repo: crate::git::checkout_of(&paths.project).is_some(),
            index: library.index(),
            library,
            roots,
            name: paths.name(),
            zone: TimeZone::system(),
            workers: workers(events.clone()),
            has_home: paths.has_home(),
        }
    }

    pub fn copy(&mut self, text: String) {
        const KEPT: usize = 20;
        self.buffers.retain(|old| *old != text);
        self.buffers.insert(0, text);
        self.buffers.truncate(KEPT);
    }

    /// Reads the user's config again. A bad file leaves the last good one in force.
    pub fn load_prefs(&mut self, cx: &mut Context) {
        let _io = blocking::allow(Allowed::Settings);
        cx.report("prefs", self.fallback.take_in(&mut self.prefs, Prefs::load(&paths::config_folder())));
        cx.presence.palette = (0..PALETTE).map(|slot| self.prefs.theme.agent_hex(slot)).collect();
        cx.presence.history = self.prefs.history;
        cx.panes.iter_mut().for_each(|pane| pane.terminal.set_history_limit(self.prefs.history));
    }

    /// Has search cover the workspace's repos, if those have changed.
    pub fn follow_workspace(&mut self, cx: &mut Context, events: &Events) {
        let roots = roots(&cx.paths, cx.ownership.workspace().repos());
        if roots != self.roots {
            (self.library, self.roots) = (library(&cx.paths, roots.clone(), events), roots);
            cx.presence.documents = self.library.handle();
        }
    }

    /// Looks again at what changes outside the fleet.
    pub fn refresh(&mut self, cx: &mut Context) {
        if let Some(old) = Arc::into_inner(std::mem::replace(&mut self.index, self.library.index())) {
            // Freeing a large index would hold up a key.
            cx.work(move || drop(old), |(), _| ());
        }
        self.has_home = cx.paths.has_home();
    }

    /// Has a worker look for the agent CLIs that are installed.
    pub fn find_harnesses(cx: &mut Context) {
        let (all, path) = (cx.settings.harnesses().clone(), cx.environment.search_path(&cx.paths));
        cx.work(move || all.installed(path.as_ref()), |found, cx| cx.presence.installed = found);
    }

    pub fn world<'a>(&'a self, cx: &'a Context, host_colors: HostColors, ascii: bool) -> World<'a> {
        World {
            name: &self.name,
            branch: self.branch.as_deref(),
            now: cx.now,
            zone: &self.zone,
            windows: &cx.windows,
            panes: &cx.panes,
            roster: &cx.records.roster,
            bus: &cx.records.bus,
            usage: &cx.records.usage,
            budget: cx.settings.config().budget,
            claims: &cx.records.claims,
            resources: &cx.settings.config().resources,
            tasks: &cx.records.tasks,
            witness: &cx.records.witness,
            nodes: &cx.settings.config().nodes,
            hand_ins: &cx.records.hand_ins,
            state: &cx.state,
            needs: &self.needs,
            sessions: &self.sessions,
            timeline: &cx.timeline,
            docs: &self.index,
            archive: &cx.presence.documents,
            map: cx.state.architecture.chart(),
            map_fault: cx.state.architecture.fault(),
            prefs: &self.prefs,
            harnesses: &cx.presence.installed,
            workers: &*self.workers,
            coordinator: &cx.settings.config().coordinator,
            has_home: self.has_home,
            paused: cx.records.throttle.paused.is_some(),
            buffers: &self.buffers,
            project: &cx.paths.project,
            has_repo: self.has_repo || self.branch.is_some(),
            host: &self.host,
            needs_elsewhere: self.elsewhere.1,
            host_colors,
            ascii,
        }
    }
}

fn roots(paths: &FleetPaths, repos: &[Repo]) -> Vec<Root> {
    let others = repos.iter().filter_map(|repo| Some((repo.label()?, &repo.root)));
    let all = [("", &paths.project), (HOME, &paths.home)].into_iter().chain(others);
    all.map(|(label, path)| Root { label: label.to_owned(), path: path.clone() }).collect()
}

fn library(paths: &FleetPaths, roots: Vec<Root>, events: &Events) -> Library {
    let events = events.clone();
    Library::start(
        roots,
        Database { file: paths.state.join("index.sqlite"), home: paths.home.clone() },
        move || events.send(Event::Changed(Watched::Documents)),
    )
}

fn workers(events: Events) -> Box<Workers> {
    Box::new(move |job| {
        events.work(|| {
            Event::Duty(
                "screen",
                contain(|| {
                    job();
                    Ok(())
                }),
            )
        })
    })
}
