//! What a change means for the architecture, and whether it is allowed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::app::kernel::verb::{Offline, items, number, text};
use crate::app::ownership::inquiry::{self, Inquiry};
use crate::app::{Access, Caller, Context, Step, Verb};
use crate::domain::config::GateMode;
use crate::domain::ownership::{Change, RepoPath};
use crate::domain::text::counted;
use crate::domain::worktrees::agent_of_branch;
use crate::domain::{Party, Refusal};
use crate::gate::range::Checkout;
use crate::gate::{Gate, Place};
use crate::git::{self, changes};

/// See which components and owners a change touches, and what it breaches.
///
/// By default, your work that has not landed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    /// Hold every line of every file to the rules, old ones too.
    #[arg(long, conflicts_with = "rev")]
    #[serde(default)]
    #[schemars(skip)]
    all: bool,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

impl Impact {
    /// The changes that are meant, and the branch that holds them.
    fn changes(&self, gate: &Gate, asker: &Party) -> Result<(Vec<Change>, Option<String>), Refusal> {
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
            changes.extend(gate.changes_in_range(checkout, range)?);
            let tip = range.rsplit("..").next().unwrap_or_default().trim_start_matches('.');
            branch = if matches!(tip, "" | "HEAD") { git::branch(checkout.1) } else { Some(tip.to_owned()) };
        } else if self.all {
            for checkout in checkouts {
                changes.extend(gate.changes(checkout, &changes::empty_tree(checkout.1)?, None)?);
            }
        } else if self.paths.is_empty() && self.before.is_none() && self.after.is_none() {
            branch = git::branch(checkouts[0].1);
            for checkout in checkouts.into_iter().filter(|(_, folder)| folder.is_dir()) {
                changes.extend(gate.changes_unlanded(checkout)?);
            }
        }
        Ok((changes, branch))
    }
}

impl Inquiry for Impact {
    fn answer(self, gate: &Gate, asker: &Party) -> Result<Value, Refusal> {
        const LISTED: usize = 200;
        let (changes, branch) = self.changes(gate, asker)?;
        // The operator, or CI, looking at an agent's branch judges it as that agent's.
        let author = match (asker, branch.as_deref().and_then(agent_of_branch)) {
            _ if self.all => Party::Operator,
            (Party::Operator, Some(stem)) => Party::Agent(gate.of_stem(stem)),
            _ => asker.clone(),
        };
        let mut violations = gate.policy.check(&author, &changes);
        let paths: Vec<RepoPath> = changes.into_iter().map(|change| change.path).collect();
        let mut owners: BTreeSet<_> =
            paths.iter().filter_map(|path| Some(gate.policy.map.owner_of(path)?.0.clone())).collect();
        let picture =
            super::diagram_impact::compare(gate, &paths, self.before.as_deref(), self.after.as_deref())?;
        owners.extend(picture.owners);

        let (count, allowed) = (violations.len(), violations.is_empty() || gate.mode != GateMode::Deny);
        violations.truncate(LISTED);
        Ok(json!({
            "author": author, "files": paths.len(), "components": picture.components, "owners": owners,
            "neighbours": picture.neighbours, "added": picture.added, "removed": picture.removed,
            "violations": violations, "violation_count": count, "allowed": allowed,
        }))
    }
}

impl Verb for Impact {
    const NAME: &str = "architecture_impact";
    const COMMAND: &[&str] = &["impact"];
    const ACCESS: Access = Access::Tool;
    const DOING: &str = "Checking the changes";
    const OFFLINE: Option<Offline<Self>> = Some(inquiry::offline);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        inquiry::run(self, caller, cx)
    }

    fn show(result: &Value) -> String {
        let list = |key: &str| {
            let names: Vec<_> = items(result, key).filter_map(Value::as_str).collect();
            (!names.is_empty()).then(|| format!("\n{key:<11} {}", names.join(", ")))
        };
        let lists = ["components", "owners", "neighbours", "added", "removed"].into_iter().filter_map(list);
        let breaches = items(result, "violations").map(|breach| {
            let line = breach["line"].as_u64().map(|line| format!("line {line} of ")).unwrap_or_default();
            format!("\n✗ {line}{}", text(breach, "message"))
        });
        format!(
            "{}, judged as {}'s{}",
            counted(number(result, "files"), "file"),
            text(result, "author"),
            lists.chain(breaches).collect::<String>()
        )
    }

    fn verdict(result: &Value) -> Result<(), Refusal> {
        if result["allowed"] == true {
            return Ok(());
        }
        Err(Refusal::new(
            format!("{} of the ownership map", counted(number(result, "violation_count"), "breach")),
            text(&result["violations"][0], "hint"),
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
