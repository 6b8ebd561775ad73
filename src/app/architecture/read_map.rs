//! `fleet map`.

use super::{begin, take_in};
use crate::app::prelude::*;
use crate::domain::agents::Roster;
use crate::domain::architecture::{Architecture, Chart, Gap};
use crate::formats::yaml;
use crate::home::approvals::Approvals;
use crate::home::architecture;
use crate::home::ownership::Ownership;
use crate::home::settings::Settings;
use crate::home::workspace::Workspace;
use crate::storage::journal;

/// The most gaps in a result, which a model may have to read.
const MOST_GAPS: usize = 50;

/// Check the diagram in architecture.md: its owners, code that it misses, and boxes whose code is gone.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ReadMap {}

output! { DiagramView {
    fault: Option<Refusal>, components: Vec<BoxView>, gone: Vec<Gone>, uncovered: Vec<Gap>,
    more_uncovered: usize, relations?: Option<Vec<Arrow>>, mermaid?: Option<String>,
} }

output! { BoxView { id: String, label: String, owner: Option<Prefix>, paths: Vec<String>, files: usize } }

// The paths of a box that hold no code.
output! { Gone { id: String, paths: Vec<String> } }

output! { Arrow { from: String, to: String, label: String, mutual: bool } }

impl Verb for ReadMap {
    type Output = DiagramView;
    const NAME: &str = "read_map";
    const COMMAND: &[&str] = &["map"];
    const ACCESS: Access = Access::Tool(Rank::Architect);
    const OFFLINE: Option<Offline<Self>> = Some(|_, paths, asker| offline(paths, asker));

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<DiagramView> {
        let is_drawn = caller.agent().is_none();
        Outcome::work(begin(cx), move |survey, cx| {
            take_in(survey, cx);
            match (
                cx.state.architecture.fault.clone(),
                cx.state.architecture.chart.diagram.components.is_empty(),
            ) {
                (Some(fault), true) => Err(fault),
                (fault, _) => {
                    let colors = is_drawn.then_some((&cx.records.roster, cx.presence.palette.as_slice()));
                    Outcome::done(describe(&cx.state.architecture.chart, fault, colors))
                }
            }
        })
    }

    /// Valid Mermaid, with the flags as comments.
    fn show(view: DiagramView) -> String {
        if view.components.is_empty() {
            return "%% architecture.md has no Mermaid C4 diagram yet; the architect draws it.".to_owned();
        }
        let fault = view.fault.map(|fault| format!("last good diagram; {fault}"));
        let gone =
            view.gone.iter().map(|gone| format!("code is gone: {} ({})", gone.id, commas(&gone.paths)));
        let gaps = view
            .uncovered
            .iter()
            .map(|gap| format!("in no component: {} ({})", gap.path, counted(gap.files, "file")));
        let more = (view.more_uncovered > 0).then(|| format!("and {} more", view.more_uncovered));
        let flags = fault.into_iter().chain(gone).chain(gaps).chain(more);
        let comments: String =
            flags.map(|flag| format!("\n%% {}", flag.replace(char::is_control, "?"))).collect();
        (cell(view.mermaid) + &comments).trim_start_matches('\n').to_owned()
    }
}

/// With no server there is no theme in force, so the colours are the default one's.
fn offline(paths: &FleetPaths, asker: &Party) -> Result<DiagramView> {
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
    Ok(describe(&chart, None, asker.agent().is_none().then_some((&ledger.roster, &theme.agents))))
}

/// An agent is given no `colors`, and so no Mermaid: it can read the diagram in its file.
fn describe(chart: &Chart, fault: Option<Refusal>, colors: Option<(&Roster, &[String])>) -> DiagramView {
    let Architecture { components, relations, .. } = &chart.diagram;
    let standings = || components.iter().zip(&chart.standings);
    let boxes = standings().map(|(component, standing)| {
        let (id, label, owner) = (component.id.clone(), component.label.clone(), standing.owner.clone());
        BoxView {
            id,
            label,
            owner,
            paths: component.paths().map(str::to_owned).collect(),
            files: standing.files,
        }
    });
    let gone = standings()
        .map(|(component, standing)| Gone { id: component.id.clone(), paths: standing.gone.clone() });
    let arrows = relations.iter().map(|relation| {
        let [from, to] = [relation.from, relation.to].map(|end| components[end].id.clone());
        Arrow { from, to, label: relation.label.clone(), mutual: relation.is_mutual }
    });
    let mermaid = colors.map(|(roster, palette)| {
        chart.mermaid(|owner| palette.get(roster.get(owner)?.color.checked_rem(palette.len())?).cloned())
    });
    DiagramView {
        fault,
        components: boxes.collect(),
        gone: gone.filter(|gone| !gone.paths.is_empty()).collect(),
        uncovered: chart.gaps.iter().take(MOST_GAPS).cloned().collect(),
        more_uncovered: chart.gaps.len().saturating_sub(MOST_GAPS),
        relations: colors.map(|_| arrows.collect()),
        mermaid,
    }
}
