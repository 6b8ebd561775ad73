//! The map: the diagram in `architecture.md`, kept compared with the ownership map and the files.

pub mod diagram_impact;
pub mod impact;

use std::path::Path;
use std::sync::Arc;

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::agents::proposals;
use crate::app::kernel::verb::{Offline, items, number, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::agents::Roster;
use crate::domain::architecture::{Architecture, Chart};
use crate::domain::ownership::Map;
use crate::domain::text::counted;
use crate::domain::{Party, Prefix, Refusal, Span};
use crate::formats::yaml;
use crate::home::approvals::Approvals;
use crate::home::architecture;
use crate::home::fallback::{Fallback, Version};
use crate::home::ownership::Ownership;
use crate::home::paths::FleetPaths;
use crate::home::settings::{Settings, Stamp, stamp};
use crate::home::workspace::Workspace;
use crate::storage::journal;

/// While agents work and someone is attached, the files are listed again no more often than this.
const STALE: Span = Span::seconds(30);

/// The most gaps in a result, which a model may have to read.
const MOST_GAPS: usize = 50;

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

/// The slow part of a survey, for a worker.
fn begin(cx: &mut Context) -> impl FnOnce() -> Survey + Send + use<> {
    let (paths, map, workspace) =
        (cx.paths.clone(), Arc::clone(cx.ownership.map()), cx.ownership.workspace().clone());
    let atlas = &mut cx.atlas;
    atlas.begun += 1;
    (atlas.stamp, atlas.ownership) = (stamp(&paths.home.join(architecture::FILE)), Some(Arc::clone(&map)));
    atlas.since = (cx.now, cx.timeline.seq());
    let (number, last) = (atlas.begun, Arc::clone(atlas.fallback.last_good(&atlas.chart)));
    move || {
        let (diagram, fault) = match architecture::load(&paths) {
            Ok(diagram) => (diagram, None),
            Err(fault) => (last.diagram.clone(), Some(fault)),
        };
        let files = if diagram.components.is_empty() { Vec::new() } else { workspace.files() };
        Survey { number, chart: Chart::survey(diagram, &map, &files), fault }
    }
}

fn take_in(survey: Survey, cx: &mut Context) {
    if survey.number > cx.atlas.taken {
        cx.atlas.taken = survey.number;
        // A survey of a broken file is of the last good diagram, so there is a chart either way.
        let is_blank = survey.chart.diagram.components.is_empty();
        cx.atlas.fallback.put(&mut cx.atlas.chart, Version { value: Arc::new(survey.chart), is_blank });
        cx.atlas.fault.clone_from(&survey.fault);
        proposals::report(cx, architecture::FILE, survey.fault.map_or(Ok(()), Err));
    }
}

fn survey(cx: &mut Context) {
    let job = begin(cx);
    cx.work_or(job, take_in, |cx| cx.atlas.taken = cx.atlas.begun);
}

/// Reads `architecture.md` again if it has changed.
pub fn reload(cx: &mut Context) {
    if cx.atlas.stamp != stamp(&cx.paths.home.join(architecture::FILE)) {
        survey(cx);
    }
}

/// Surveys again if the owners have changed, or the files may have.
pub fn reconcile(cx: &mut Context) {
    let DiagramCache { chart, begun, taken, ownership, since: (time, seq), .. } = &cx.atlas;
    let has_new_owners = ownership.as_ref().is_some_and(|map| !Arc::ptr_eq(map, cx.ownership.map()));
    let is_stale = cx.presence.clients > 0 && *seq != cx.timeline.seq() && STALE.after(*time) <= cx.now;
    if begun == taken && !chart.diagram.components.is_empty() && (has_new_owners || is_stale) {
        survey(cx);
    }
}

/// Check the diagram in architecture.md: its owners, code that it misses, and boxes whose code is gone.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadMap {}

impl Verb for ReadMap {
    const NAME: &str = "read_map";
    const COMMAND: &[&str] = &["map"];
    const ACCESS: Access = Access::Tool;
    const OFFLINE: Option<Offline<Self>> = Some(|_, paths, asker| offline(paths, asker));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let is_drawn = caller.agent().is_none();
        Ok(Outcome::work(begin(cx), move |survey, cx| {
            take_in(survey, cx);
            match (cx.atlas.fault.clone(), cx.atlas.chart.diagram.components.is_empty()) {
                (Some(fault), true) => Err(fault),
                (fault, _) => {
                    let colors = is_drawn.then_some((cx.records.roster(), cx.presence.palette.as_slice()));
                    Outcome::done(describe(&cx.atlas.chart, fault, colors))
                }
            }
        }))
    }

    /// Valid Mermaid, with the flags as comments.
    fn show(result: &Value) -> String {
        if items(result, "components").next().is_none() {
            return "%% architecture.md has no Mermaid C4 diagram yet; the architect draws it.".to_owned();
        }
        let fault = result["fault"]
            .as_object()
            .map(|_| format!("last good diagram; {}", text(&result["fault"], "message")));
        let gone = items(result, "gone").map(|gone| {
            let paths: Vec<_> = items(gone, "paths").filter_map(Value::as_str).collect();
            format!("code is gone: {} ({})", text(gone, "id"), paths.join(", "))
        });
        let gaps = items(result, "uncovered").map(|gap| {
            format!("in no component: {} ({})", text(gap, "path"), counted(number(gap, "files"), "file"))
        });
        let more =
            result["more_uncovered"].as_u64().filter(|more| *more > 0).map(|more| format!("and {more} more"));
        let flags = fault.into_iter().chain(gone).chain(gaps).chain(more);
        let comments: String =
            flags.map(|flag| format!("\n%% {}", flag.replace(char::is_control, "?"))).collect();
        format!("{}{comments}", text(result, "mermaid")).trim_start_matches('\n').to_owned()
    }
}

/// With no server there is no theme in force, so the colours are the default one's.
fn offline(paths: &FleetPaths, asker: &Party) -> Result<Value, Refusal> {
    #[derive(Deserialize)]
    struct Theme {
        agents: Vec<String>,
    }
    let theme: Theme = yaml::parse(include_str!("../../../themes/dark.yaml"), Path::new("dark.yaml"))?;
    let workspace = Workspace::resolve(paths, &Settings::load(paths), &Approvals::load(paths));
    let ownership = Ownership::load(paths.home.clone(), workspace, Arc::default());
    ownership.fault().cloned().map_or(Ok(()), Err)?;
    let chart = Chart::survey(architecture::load(paths)?, ownership.map(), &ownership.workspace().files());
    let (ledger, _) = journal::load(paths, &[])?;
    Ok(describe(&chart, None, asker.agent().is_none().then_some((ledger.roster(), &theme.agents))))
}

/// An agent is given no `colors`, and so no Mermaid: it can read the diagram in its file.
fn describe(chart: &Chart, fault: Option<Refusal>, colors: Option<(&Roster, &[String])>) -> Value {
    let Architecture { components, relations, .. } = &chart.diagram;
    let standings = || components.iter().zip(&chart.standings);
    let boxes = standings().map(|(component, standing)| {
        let paths: Vec<_> = component.paths().collect();
        json!({"id": component.id, "label": component.label, "owner": standing.owner, "paths": paths, "files": standing.files})
    });
    let gone = standings().filter(|(_, standing)| !standing.gone.is_empty());
    let mut result = json!({
        "fault": fault,
        "components": boxes.collect::<Vec<_>>(),
        "gone": gone.map(|(component, standing)| json!({"id": component.id, "paths": standing.gone})).collect::<Vec<_>>(),
        "uncovered": chart.gaps[..chart.gaps.len().min(MOST_GAPS)],
        "more_uncovered": chart.gaps.len().saturating_sub(MOST_GAPS),
    });
    if let Some((roster, palette)) = colors {
        let color =
            |owner: &Prefix| palette.get(roster.get(owner)?.color.checked_rem(palette.len())?).cloned();
        let arrows = relations.iter().map(|relation| {
            let [from, to] = [relation.from, relation.to].map(|end| &components[end].id);
            json!({"from": from, "to": to, "label": relation.label, "mutual": relation.is_mutual})
        });
        result["relations"] = arrows.collect();
        result["mermaid"] = chart.mermaid(color).into();
    }
    result
}
