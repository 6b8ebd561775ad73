//! What clients are shown beside the fleet's own parts.

use jiff::tz::TimeZone;

use super::event::{Event, Events};
use super::watch::Watched;
use crate::domain::attention::Need;
use crate::home::site::{self, Site};
use crate::search::{Index, Library, Root};
use crate::term::HostColors;
use crate::ui::{Prefs, World};
use crate::verbs::Context;

/// How many agents' colours are worked out. A theme's palette repeats long before.
const PALETTE: usize = 360;

pub struct Scene {
    pub prefs: Prefs,
    pub needs: Vec<Need>,
    pub branch: Option<String>,
    /// Fleet's own paste buffer.
    pub clipboard: String,
    pub library: Library,
    index: std::sync::Arc<Index>,
    name: String,
    zone: TimeZone,
    harnesses: Vec<String>,
    has_home: bool,
}

impl Scene {
    pub fn new(site: &Site, events: &Events) -> Self {
        let roots = [("", &site.project), ("home", &site.home)];
        let roots = roots.map(|(label, path)| Root { label: label.to_owned(), path: path.clone() });
        let events = events.clone();
        let library = Library::start(roots.into(), move || events.send(Event::Changed(Watched::Documents)));
        Self {
            prefs: Prefs::default(),
            needs: Vec::new(),
            branch: None,
            clipboard: String::new(),
            index: library.index(),
            library,
            name: site.name(),
            zone: TimeZone::system(),
            harnesses: Vec::new(),
            has_home: site.has_home(),
        }
    }

    /// Reads the user's config again. A bad file leaves the last good one in force.
    pub fn load_prefs(&mut self, cx: &mut Context) {
        cx.report("prefs", Prefs::load(&site::config_folder()).map(|prefs| self.prefs = prefs));
        cx.presence.palette = (0..PALETTE).map(|slot| self.prefs.theme.agent_hex(slot)).collect();
        cx.presence.history = self.prefs.history;
        cx.panes.iter_mut().for_each(|pane| pane.terminal.set_history_limit(self.prefs.history));
    }

    /// Looks again at what changes outside the fleet.
    pub fn refresh(&mut self, cx: &Context) {
        self.index = self.library.index();
        self.has_home = cx.site.has_home();
        self.harnesses =
            cx.settings.harnesses().installed(cx.environment.get("PATH").unwrap_or_default().as_ref());
    }

    pub fn world<'a>(&'a self, cx: &'a Context, host_colors: HostColors, ascii: bool) -> World<'a> {
        World {
            name: &self.name,
            branch: self.branch.as_deref(),
            now: cx.now,
            zone: &self.zone,
            desk: &cx.desk,
            panes: &cx.panes,
            roster: cx.records.roster(),
            bus: cx.records.bus(),
            claims: cx.records.claims(),
            resources: &cx.settings.config().resources,
            issues: &cx.issues,
            goals: &cx.goals,
            loops: &cx.loops,
            needs: &self.needs,
            timeline: &cx.timeline,
            docs: &self.index,
            map: cx.atlas.chart(),
            map_fault: cx.atlas.fault(),
            prefs: &self.prefs,
            harnesses: &self.harnesses,
            coordinator: &cx.settings.config().coordinator,
            has_home: self.has_home,
            clipboard: &self.clipboard,
            host_colors,
            ascii,
        }
    }
}
