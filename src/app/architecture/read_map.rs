//! `fleet map`.

use super::{begin, take_in};
use crate::app::ownership;
use crate::app::prelude::*;
use crate::domain::agents::Roster;
use crate::domain::architecture::{Architecture, Chart, Gap, Import, Unread};
use crate::domain::text::one_line;
use crate::formats::yaml;
use crate::gate::Gate;
use crate::home::architecture;
use crate::storage::journal;

/// The most of each kind of flag in a result, which a model may have to read.
const MOST_FLAGS: usize = 50;

/// Check the diagram in architecture.md against the code: its owners, imports that have no arrow, code that it misses, and boxes whose code is gone.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadMap {
    /// Give a diagram of the code as it is, to start from.
    #[arg(long)]
    #[serde(default)]
    draft: bool,
    /// List every import from one file of the workspace into another.
    #[arg(long, conflicts_with = "draft")]
    #[serde(default)]
    #[schemars(skip)]
    imports: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum MapOutput {
    Imports(ImportList),
    Diagram(Box<DiagramView>),
    Draft(Draft),
}

output! { ImportList { imports: Vec<ImportView>, unread: Vec<Unread> } }
output! { ImportView { from: String, to: String, line: u32, type_only?: Option<bool>, test?: Option<bool>, doubt?: Option<bool> } }
output! { Draft { mermaid: String } }
output! {
    DiagramView {
        fault: Option<Refusal>,
        components: Vec<BoxView>,
        gone: Vec<Gone>,
        uncovered: Vec<Gap>,
        more_uncovered: usize,
        undrawn: Vec<UndrawnView>,
        unused: Vec<Arrow>,
        unread: Vec<String>,
        relations?: Option<Vec<Arrow>>,
        mermaid?: Option<String>,
    }
}
output! { BoxView { id: String, label: String, owner: Option<Prefix>, paths: Vec<String>, files: usize } }
// The paths of a box that hold no code.
output! { Gone { id: String, paths: Vec<String> } }
output! { Arrow { from: String, to: String, label: String, mutual: bool } }
output! { UndrawnView { from: String, to: String, count: usize, example: String } }

impl ReadMap {
    /// The answer to `--imports` or `--draft`. Blocks.
    fn read_code(&self, gate: &Gate) -> Result<MapOutput> {
        if self.draft {
            return Ok(MapOutput::Draft(Draft { mermaid: gate.draft()? }));
        }
        let all = gate.operators_code()?.read_all()?;
        let view = |import: Import| {
            let [type_only, test, doubt] =
                [import.is_type_only, import.is_test, import.is_guess].map(|is| is.then_some(true));
            ImportView {
                from: import.from.to_string(),
                to: import.target().to_string(),
                line: import.line,
                type_only,
                test,
                doubt,
            }
        };
        Ok(MapOutput::Imports(ImportList {
            imports: all.imports.into_iter().map(view).collect(),
            unread: all.unread,
        }))
    }

    /// With no server there is no theme in force, so the colours are the default one's.
    fn offline(self, paths: &FleetPaths, asker: &Party) -> Result<MapOutput> {
        #[derive(Deserialize)]
        struct Theme {
            agents: Vec<String>,
        }
        if self.is_local() {
            return self.read_code(&Gate::with_records(paths, &Default::default())?);
        }
        let ledger = journal::load(paths)?;
        let theme: Theme = yaml::parse(include_str!("../../../themes/dark.yaml"), Path::new("dark.yaml"))?;
        let chart = Gate::with_records(paths, &ledger)?.survey(architecture::load(paths)?);
        Ok(describe(&chart, None, asker.agent().is_none().then_some((&ledger.roster, &theme.agents))))
    }
}

impl Verb for ReadMap {
    type Output = MapOutput;
    const NAME: &str = "read_map";
    const COMMAND: &[&str] = &["map"];
    const ACCESS: Access = Access::Tool(Rank::Architect);
    const MUTATION: Mutation = Mutation::None;
    const DOING: &str = "Reading the code";
    const OFFLINE: Option<Offline<Self>> = Some(Self::offline);

    fn is_local(&self) -> bool {
        self.draft || self.imports
    }

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<MapOutput> {
        if self.is_local() {
            let gate = ownership::gate(cx);
            return Outcome::compute(move || self.read_code(&gate));
        }
        let is_drawn = caller.agent().is_none();
        Outcome::work(begin(cx), move |survey, cx| {
            take_in(survey, cx);
            let cache = &cx.state.architecture;
            match (cache.fault.clone(), cache.chart.diagram.components.is_empty()) {
                (Some(fault), true) => Err(fault),
                (fault, _) => {
                    let colors = is_drawn.then_some((&cx.records.roster, cx.presence.palette.as_slice()));
                    Outcome::done(describe(&cache.chart, fault, colors))
                }
            }
        })
    }

    fn show(output: MapOutput) -> String {
        match output {
            MapOutput::Draft(draft) => draft.mermaid,
            MapOutput::Diagram(view) => show_diagram(*view),
            MapOutput::Imports(ImportList { imports, unread }) => {
                let line = |it: ImportView| {
                    let marks =
                        [(it.type_only, "  (types only)"), (it.test, "  (test)"), (it.doubt, "  (in doubt)")];
                    let marks: String = marks.into_iter().filter_map(|(is, mark)| is.map(|_| mark)).collect();
                    format!("{}:{} → {}{marks}", one_line(&it.from), it.line, one_line(&it.to))
                };
                let none = imports.is_empty().then(|| "No file imports another.".to_owned());
                Vec::from_iter(imports.into_iter().map(line).chain(none).chain(Unread::summary(&unread)))
                    .join("\n")
            }
        }
    }
}

/// Valid Mermaid, with the flags as comments.
fn show_diagram(view: DiagramView) -> String {
    if view.components.is_empty() {
        return "%% architecture.md has no Mermaid C4 diagram yet; the architect draws it, and `fleet map --draft` gives a start."
            .to_owned();
    }
    let fault = view.fault.map(|fault| format!("last good diagram; {fault}"));
    let undrawn = view.undrawn.iter().map(|UndrawnView { from, to, count, example }| {
        format!("no arrow: {from} → {to} ({}, such as {example})", counted(*count, "import"))
    });
    let unused = view.unused.iter().map(|arrow| format!("no code uses: {} → {}", arrow.from, arrow.to));
    let gone = view.gone.iter().map(|gone| format!("code is gone: {} ({})", gone.id, commas(&gone.paths)));
    let gaps = view
        .uncovered
        .iter()
        .map(|gap| format!("in no component: {} ({})", gap.path, counted(gap.files, "file")));
    let more = (view.more_uncovered > 0).then(|| format!("and {} more", view.more_uncovered));
    let flags =
        fault.into_iter().chain(undrawn).chain(unused).chain(gone).chain(gaps).chain(more).chain(view.unread);
    let comments: String =
        flags.map(|flag| format!("\n%% {}", flag.replace(char::is_control, "?"))).collect();
    (cell(view.mermaid) + &comments).trim_start_matches('\n').to_owned()
}

/// An agent gets no `colors`, and then no drawing: it has the file.
fn describe(chart: &Chart, fault: Option<Refusal>, colors: Option<(&Roster, &[String])>) -> MapOutput {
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
    let id = |place: usize| components[place].id.clone();
    let arrow = |place: usize| {
        let relation = &relations[place];
        Arrow {
            from: id(relation.from),
            to: id(relation.to),
            label: relation.label.clone(),
            mutual: relation.is_mutual,
        }
    };
    let undrawn = chart.undrawn.iter().take(if colors.is_some() { usize::MAX } else { MOST_FLAGS });
    let mermaid = colors.map(|(roster, palette)| {
        chart.mermaid(|owner| palette.get(roster.get(owner)?.color.checked_rem(palette.len())?).cloned())
    });
    MapOutput::Diagram(Box::new(DiagramView {
        fault,
        components: boxes.collect(),
        gone: gone.filter(|gone| !gone.paths.is_empty()).collect(),
        uncovered: chart.gaps.iter().take(MOST_FLAGS).cloned().collect(),
        more_uncovered: chart.gaps.len().saturating_sub(MOST_FLAGS),
        undrawn: undrawn
            .map(|it| UndrawnView {
                from: id(it.from),
                to: id(it.to),
                count: it.count,
                example: it.example.clone(),
            })
            .collect(),
        unused: chart.unused.iter().copied().map(arrow).collect(),
        unread: Unread::summary(&chart.unread),
        relations: colors.map(|_| (0..relations.len()).map(arrow).collect()),
        mermaid,
    }))
}
