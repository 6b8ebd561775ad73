//! The diagram in `architecture.md`, kept compared with the ownership map and the files.

mod diagram_impact;
mod impact;
mod read_map;

pub use self::read_map::ReadMap;
use crate::app::prelude::*;
use crate::app::{mail, ownership};
use crate::domain::architecture::Chart;
use crate::domain::ownership::Map;
use crate::home::architecture;
use crate::home::fallback::{Fallback, Version};
use crate::home::settings::{Stamp, stamp};

pub const FEATURE: Feature = Feature {
    verbs: verbs! { 210: impact::Impact; 270: read_map::ReadMap },
    reconcile,
    on_event,
    ..Feature::NONE
};

/// While agents work and someone is attached, the files are listed again no more often than this.
const STALE: Span = Span::seconds(30);

/// The last good chart.
#[derive(Default)]
pub struct DiagramCache {
    chart: Arc<Chart>,
    fallback: Fallback<Arc<Chart>>,
    fault: Option<Refusal>,
    /// Surveys may end out of order, so each has a number: the last begun, and the last taken in.
    begun: u64,
    taken: u64,
    /// What the last survey began with.
    stamp: Stamp,
    ownership: Option<Arc<Map>>,
    proposed: Vec<(Prefix, Vec<String>)>,
    since: (Timestamp, u64),
}

impl DiagramCache {
    pub fn chart(&self) -> &Arc<Chart> {
        &self.chart
    }

    /// Why the chart is not that of the file on disk.
    pub fn fault(&self) -> Option<&Refusal> {
        self.fault.as_ref()
    }
}

struct Survey {
    number: u64,
    chart: Chart,
    fault: Option<Refusal>,
}

/// The paths of the agents that have yet to start.
fn proposals(cx: &Context) -> Vec<(Prefix, Vec<String>)> {
    let unspawned =
        cx.records.roster.awake().filter(|agent| agent.folder.is_none() && !agent.owns.is_empty());
    unspawned.map(|agent| (agent.prefix.clone(), agent.owns.clone())).collect()
}

/// The slow part of a survey, for a worker.
fn begin(cx: &mut Context) -> impl FnOnce() -> Survey + Send + use<> {
    let (paths, map, gate) = (cx.paths.clone(), Arc::clone(cx.ownership.map()), ownership::gate(cx));
    let proposed = proposals(cx);
    let cache = &mut cx.state.architecture;
    cache.begun += 1;
    (cache.stamp, cache.ownership) = (stamp(&paths.home.join(architecture::FILE)), Some(map));
    cache.proposed = proposed;
    cache.since = (cx.now, cx.timeline.seq());
    let (number, last) = (cache.begun, Arc::clone(cache.fallback.last_good(&cache.chart)));
    move || {
        let (diagram, fault) = match architecture::load(&paths) {
            Ok(diagram) => (diagram, None),
            Err(fault) => (last.diagram.clone(), Some(fault)),
        };
        Survey { number, chart: gate.survey(diagram), fault }
    }
}

fn take_in(survey: Survey, cx: &mut Context) {
    if survey.number > cx.state.architecture.taken {
        cx.state.architecture.taken = survey.number;
        // A survey of a broken file is of the last good diagram, so there is a chart either way.
        let is_blank = survey.chart.diagram.components.is_empty();
        cx.state
            .architecture
            .fallback
            .put(&mut cx.state.architecture.chart, Version { value: Arc::new(survey.chart), is_blank });
        cx.state.architecture.fault.clone_from(&survey.fault);
        report_file(cx, architecture::FILE, survey.fault.map_or(Ok(()), Err));
    }
}

fn survey(cx: &mut Context) {
    let job = begin(cx);
    cx.work_or(job, take_in, |cx| cx.state.architecture.taken = cx.state.architecture.begun);
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    if matches!(event, AppEvent::HomeChanged)
        && cx.state.architecture.stamp != stamp(&cx.paths.home.join(architecture::FILE))
    {
        survey(cx);
    }
}

/// Surveys again if the owners have changed, or the files may have.
fn reconcile(cx: &mut Context) -> Option<Timestamp> {
    let DiagramCache { chart, begun, taken, ownership, proposed, since: (time, seq), .. } =
        &cx.state.architecture;
    let has_new_owners = ownership.as_ref().is_some_and(|map| !Arc::ptr_eq(map, cx.ownership.map()));
    let is_stale = cx.presence.clients > 0 && *seq != cx.timeline.seq() && STALE.after(*time) <= cx.now;
    if begun == taken
        && !chart.diagram.components.is_empty()
        && (has_new_owners || is_stale || *proposed != proposals(cx))
    {
        survey(cx);
    }
    None
}

/// Raises or clears the fault of a file that the architect keeps. An architect that is working is told of a new
/// fault, since it most likely caused it.
pub fn report_file(cx: &mut Context, file: &str, outcome: Result<()>) {
    let architect = cx.settings.config().coordinator.clone();
    let condition = cx.panes.of_agent(&architect).and_then(|pane| pane.condition());
    if let Err(fault) = &outcome
        && condition.is_some_and(|condition| condition.activity() == Activity::Working)
        && cx.failures.get(file).is_none()
    {
        mail::notify(cx, &architect, Priority::Normal, &format!("{file} could not be read"), fault.report());
    }
    cx.report(file, outcome);
}
