//! What the screen may read.

use jiff::tz::TimeZone;

use super::Workers;
use super::prefs::Prefs;
use super::prelude::*;
use crate::app::States;
use crate::domain::agents::Roster;
use crate::domain::architecture::Chart;
use crate::domain::attention::{Need, NeedKind};
use crate::domain::bus::Bus;
use crate::domain::claims::{Claims, Terms};
use crate::domain::merge::HandIns;
use crate::domain::nodes::NodeSettings;
use crate::domain::tasks::Tasks;
use crate::domain::timeline::Timeline;
use crate::domain::usage::{Budget, Usage};
use crate::domain::windows::Windows;
use crate::domain::witness::Witness;
use crate::domain::{NodeName, Span};
use crate::panes::Panes;
use crate::search::Index;
use crate::term::HostColors;

/// The fleet at one moment, as one client sees it.
pub struct World<'a> {
    pub name: &'a str,
    pub branch: Option<&'a str>,
    pub now: Timestamp,
    pub zone: &'a TimeZone,
    pub windows: &'a Windows,
    pub panes: &'a Panes,
    pub roster: &'a Roster,
    pub sessions: &'a [crate::domain::sessions::Outsider],
    pub bus: &'a Bus,
    pub claims: &'a Claims,
    pub resources: &'a Terms,
    pub tasks: &'a Tasks,
    pub witness: &'a Witness,
    pub nodes: &'a BTreeMap<NodeName, NodeSettings>,
    pub hand_ins: &'a HandIns,
    pub usage: &'a Usage,
    pub budget: Budget,
    /// Each feature's own state, as far as that feature makes it public.
    pub state: &'a States,
    /// The oldest first.
    pub needs: &'a [Need],
    pub timeline: &'a Timeline,
    pub docs: &'a Index,
    /// For a worker: the words in the documents, and filed mail.
    pub archive: &'a crate::search::Handle,
    pub map: &'a Arc<Chart>,
    /// Why `map` is not that of the file on disk.
    pub map_fault: Option<&'a Refusal>,
    pub prefs: &'a Prefs,
    /// The installed agent CLIs, then `shell`.
    pub harnesses: &'a [String],
    pub coordinator: &'a Prefix,
    pub has_home: bool,
    pub paused: bool,
    /// Fleet's paste buffers, the latest first.
    pub buffers: &'a [String],
    pub project: &'a Path,
    pub has_repo: bool,
    pub host: &'a str,
    /// How many things need the person in their other projects.
    pub needs_elsewhere: usize,
    pub host_colors: HostColors,
    /// The client's locale is not UTF-8.
    pub ascii: bool,
    pub workers: &'a Workers,
}

impl<'a> World<'a> {
    /// The number by which people switch to a pane.
    pub(super) fn number(&self, pane: PaneId) -> Option<usize> {
        self.windows.number(pane)
    }

    /// The pane in which a need arose.
    pub(super) fn pane_of(&self, need: &Need) -> Option<&'a Pane> {
        match &need.kind {
            NeedKind::Dialog { pane, .. } => self.panes.named(pane),
            _ => self.panes.of_agent(need.agent.as_ref()?),
        }
    }

    /// What a pane needs the person for, other than to read its mail.
    pub(super) fn need_in(&self, pane: &Pane) -> Option<&'a Need> {
        let is_its = |need: &&Need| self.pane_of(need).is_some_and(|own| own.id == pane.id);
        self.needs.iter().filter(|need| !matches!(need.kind, NeedKind::Mail { .. })).find(is_its)
    }

    pub(super) fn today(&self) -> jiff::civil::Date {
        self.zone.to_datetime(self.now).date()
    }

    pub(super) fn age(&self, since: Timestamp) -> String {
        Span::between(since, self.now).to_string()
    }

    /// When the text of [`Self::age`] next changes.
    pub(super) fn age_changes(&self, since: Timestamp) -> Timestamp {
        let seconds = Span::between(since, self.now).0.as_secs();
        let unit = [86400, 3600, 60].into_iter().find(|unit| seconds >= *unit).unwrap_or(1);
        Span::seconds((seconds / unit + 1) * unit).after(since)
    }

    /// The time of day; the date, for what is a day old. Unlike an age, it needs no timer to stay true.
    pub(super) fn clock(&self, at: Timestamp) -> String {
        let is_old = Span::between(at, self.now) > Span::seconds(86400);
        self.zone.to_datetime(at).strftime(if is_old { "%b%d" } else { "%H:%M" }).to_string()
    }
}
