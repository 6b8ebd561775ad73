//! What a change means for the architecture, and whether it is allowed.

use super::diagram_impact::{self, DiagramImpact};
use crate::app::ownership::Inquiry;
use crate::app::prelude::*;
use crate::domain::architecture::{Drift, Finding, Unread};
use crate::domain::config::GateMode;
use crate::domain::ownership::{Breach, Change, RepoPath};
use crate::domain::worktrees::agent_of_branch;
use crate::gate::range::{Checkout, Range};
use crate::gate::{Gate, Place};
use crate::git::{self, changes};

/// See which components and owners a change touches, its findings and its breaches.
///
/// By default, your work that is not merged.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    /// Paths that you mean to change.
    #[serde(default)]
    paths: Vec<String>,
    /// A commit or a range; in another repo, `engine:main..HEAD`.
    #[arg(long)]
    rev: Option<String>,
    /// A version of the Mermaid diagram; architecture.md's unless given.
    #[arg(long, value_name = "FILE")]
    before: Option<String>,
    /// Another version, to compare with it.
    #[arg(long, value_name = "FILE")]
    after: Option<String>,
    /// Hold every line of every file to the rules and the diagram, old ones too.
    #[arg(long, conflicts_with = "rev")]
    #[serde(default)]
    #[schemars(skip)]
    all: bool,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

impl Impact {
    /// The changes that are meant, their findings, and the branch that holds them.
    fn changes(&self, gate: &Gate, asker: &Party) -> Result<(Vec<Change>, Drift, Option<String>)> {
        let here = self
            .folder
            .as_ref()
            .and_then(|folder| folder.canonicalize().ok())
            .map(|folder| gate.place(&folder, None));
        let mut checkouts: Vec<Checkout> = gate.checkouts(asker);
        if let Some(Place::Repo { path, root, .. }) = &here {
            // The checkout in which the command was run goes first, in place of the asker's own of that repo.
            checkouts.retain(|(label, _)| *label != path.repo.as_deref());
            checkouts.insert(0, (path.repo.as_deref(), root));
        }
        let named =
            self.paths.iter().map(|text| gate.repo_path(text, self.folder.as_deref(), asker).map(Change::of));
        let (mut changes, mut branch) = (named.collect::<Result<Vec<_>, _>>()?, None);
        let mut ranges = Vec::new();
        if let Some(rev) = &self.rev {
            let workspace = gate.ownership.workspace();
            let (checkout, range) = match rev
                .split_once(':')
                .and_then(|(name, range)| Some((workspace.repo(Some(name))?, range)))
            {
                Some((repo, range)) => (checkouts.iter().find(|(label, _)| *label == repo.label()), range),
                None => (checkouts.first(), rev.as_str()),
            };
            let checkout = *checkout.unwrap_or(&checkouts[0]);
            ranges.push(gate.range(checkout, range)?);
            let tip = range.rsplit("..").next().unwrap_or_default().trim_start_matches('.');
            branch = if matches!(tip, "" | "HEAD") { git::branch(checkout.1) } else { Some(tip.to_owned()) };
        } else if self.all {
            for checkout in &checkouts {
                ranges.push(Range::new(*checkout, &changes::empty_tree(checkout.1)?, None));
            }
        } else if self.paths.is_empty() && self.before.is_none() && self.after.is_none() {
            branch = git::branch(checkouts[0].1);
            for checkout in checkouts.iter().filter(|(_, folder)| folder.is_dir()) {
                ranges.push(gate.unlanded(*checkout)?);
            }
        }
        for range in &ranges {
            changes.extend(gate.changes(range)?);
        }
        Ok((changes, if self.all { gate.audit(&checkouts)? } else { gate.drift(&ranges)? }, branch))
    }
}

output! { ImpactReport {
    author: Party, files: usize, #[serde(flatten)] diagram: DiagramImpact, findings: Vec<Finding>,
    more_findings: usize, unread: Vec<Unread>, fault?: Option<String>, violations: Vec<Breach>,
    violation_count: usize, allowed: bool,
} }

impl Inquiry for Impact {
    fn answer(self, gate: &Gate, asker: &Party) -> Result<ImpactReport> {
        const LISTED: usize = 200;
        let (changes, Drift { findings, more, unread, fault, .. }, branch) = self.changes(gate, asker)?;
        // The operator, or CI, looking at an agent's branch judges it as that agent's.
        let author = match (asker, branch.as_deref().and_then(agent_of_branch)) {
            _ if self.all => Party::Operator,
            (Party::Operator, Some(stem)) => Party::Agent(gate.of_stem(stem)),
            _ => asker.clone(),
        };
        let mut violations = gate.policy.check(&author, &changes);
        let paths: Vec<RepoPath> = changes.into_iter().map(|change| change.path).collect();
        let mut diagram =
            diagram_impact::compare(gate, &paths, self.before.as_deref(), self.after.as_deref())?;
        diagram
            .owners
            .extend(paths.iter().filter_map(|path| Some(gate.policy.map.owner_of(path)?.0.clone())));
        let violation_count = violations.len();
        let allowed = (violations.is_empty() || gate.mode != GateMode::Deny)
            && fault.is_none()
            && !findings.iter().any(Finding::is_against_the_diagram);
        violations.truncate(LISTED);
        Ok(ImpactReport {
            author,
            files: paths.len(),
            diagram,
            findings,
            more_findings: more,
            unread,
            fault,
            violations,
            violation_count,
            allowed,
        })
    }
}

impl Verb for Impact {
    type Output = ImpactReport;
    const NAME: &str = "architecture_impact";
    const COMMAND: &[&str] = &["impact"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Diagram);
    const DOING: &str = "Checking the changes";
    const OFFLINE: Option<Offline<Self>> = Some(Self::offline);
    const ARCHITECT_ARGS: &[&str] = &["before", "after"];
    const PLAIN_ARGS: &[&str] = &["paths"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<ImpactReport> {
        self.inquire(caller, cx)
    }

    fn show(
        ImpactReport { author, files, diagram, findings, more_findings, unread, violations, .. }: ImpactReport,
    ) -> String {
        let DiagramImpact { components, owners, neighbours, added, removed } = diagram;
        let lists = [
            ("components", commas(components)),
            ("owners", commas(owners)),
            ("neighbours", commas(neighbours)),
            ("added", commas(added)),
            ("removed", commas(removed)),
        ];
        let lists = lists
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(key, names)| format!("\n{key:<11} {names}"));
        let mark = |finding: &Finding| {
            format!("\n{} {finding}", if finding.is_against_the_diagram() { '✗' } else { '▲' })
        };
        let more = (more_findings > 0).then(|| format!("and {more_findings} more"));
        let rest = more.into_iter().chain(Unread::summary(&unread)).map(|line| format!("\n{line}"));
        let breaches = violations.iter().map(|breach| {
            format!("\n✗ {}{}", cell(breach.line.map(|line| format!("line {line} of "))), breach.refusal)
        });
        format!(
            "{}, judged as {author}'s{}",
            counted(files, "file"),
            lists.chain(breaches).chain(findings.iter().map(mark)).chain(rest).collect::<String>()
        )
    }

    fn verdict(report: ImpactReport) -> Result<()> {
        if let Some(fault) = report.fault {
            refuse!("its imports were not compared with the diagram: {fault}", "mend the diagram");
        }
        let against = report.findings.iter().filter(|finding| finding.is_against_the_diagram()).count();
        refuse_if!(
            against > 0,
            format!("{} against the diagram", counted(against, "finding")),
            "take another way; or have the arrow drawn, if the import is right"
        );
        let Some(first) = report.violations.first().filter(|_| !report.allowed) else { return Ok(()) };
        Err(refusal!(
            format!("{} of ownership", counted(report.violation_count, "breach")),
            &first.refusal.hint
        ))
    }

    fn localize(&mut self, here: &Path) {
        self.folder = Some(here.to_owned());
        for version in [&mut self.before, &mut self.after].into_iter().flatten() {
            if let Ok(Some(text)) = crate::formats::text::read(&here.join(&version)) {
                *version = text;
            }
        }
    }
}
