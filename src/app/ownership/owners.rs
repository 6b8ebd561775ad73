//! Asking the ownership map.

use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inquiry::{self, Inquiry};
use crate::app::kernel::verb::{Offline, items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, ownership};
use crate::domain::ownership::{Coverage, RepoPath};
use crate::domain::timeline::EventKind;
use crate::domain::worktrees::agent_of_branch;
use crate::domain::{Party, Refusal};
use crate::gate::Gate;
use crate::git::{self, changes};

/// Find who owns a path. `owner` is null if anyone may edit it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnerOf {
    /// From the repo's root; in another repo, such as `engine:src/lib.rs`.
    path: String,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

impl Inquiry for OwnerOf {
    fn answer(self, gate: &Gate, asker: &Party) -> Result<Value, Refusal> {
        let path = gate.repo_path(&self.path, self.folder.as_deref(), asker)?;
        let root = gate
            .checkouts(asker)
            .into_iter()
            .find(|(label, _)| *label == path.repo.as_deref())
            .map(|(_, root)| root);
        // A folder is owned by whoever would own a new file in it.
        let is_folder = self.path.ends_with('/') || root.is_some_and(|root| root.join(&path.path).is_dir());
        let file = if is_folder {
            RepoPath { path: format!("{}/x", path.path).trim_start_matches('/').into(), ..path.clone() }
        } else {
            path.clone()
        };

        let (map, entry) = (&gate.policy.map, gate.policy.map.entry_for(&file));
        let shared = match (entry, map.exemption(&file)) {
            (_, Some(pattern)) => Some(format!("it is exempt ({pattern})")),
            (None, None) => Some("no pattern matches it".to_owned()),
            (Some(_), _) if root.is_some_and(|root| changes::is_ignored(root, &file.path)) => {
                Some("git ignores it".to_owned())
            }
            (Some(entry), _) => {
                gate.policy.holder(&file).is_none().then(|| format!("{} was never spawned", entry.owner))
            }
        };
        let rules = map.rules().iter().filter(|rule| rule.covers(&file));
        Ok(json!({
            "path": path, "owner": entry.filter(|_| shared.is_none()).map(|entry| &entry.owner),
            "pattern": entry.map(|entry| &entry.pattern), "place": entry.map(|entry| &entry.place), "shared_because": shared,
            "rules": rules.map(|rule| json!({"forbid": rule.forbid, "why": rule.why})).collect::<Vec<_>>(),
        }))
    }
}

impl Verb for OwnerOf {
    const NAME: &str = "owner_of";
    const COMMAND: &[&str] = &["owner"];
    const ACCESS: Access = Access::Tool;
    const OFFLINE: Option<Offline<Self>> = Some(inquiry::offline);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        inquiry::run(self, caller, cx)
    }

    fn show(result: &Value) -> String {
        let whose = match result["owner"].as_str() {
            Some(owner) => {
                format!("belongs to {owner} ({}: {})", text(result, "place"), text(result, "pattern"))
            }
            None => format!("is shared: {}", text(result, "shared_because")),
        };
        let rules = items(result, "rules")
            .map(|rule| format!("\n  no {}: {}", text(rule, "forbid"), text(rule, "why")));
        format!("{} {whose}{}", text(result, "path"), rules.collect::<String>())
    }

    fn localize(&mut self, here: &Path) {
        self.folder = Some(here.to_owned());
    }
}

/// Find who changed a file or folder lately, landed or not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhoTouched {
    /// From the repo's root.
    path: String,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

/// How many edits, landed commits and unlanded commits are given, of each.
const TOUCHES: usize = 15;

fn commits(root: &Path, path: &str, landed: bool, gate: &crate::gate::Gate) -> Vec<Value> {
    let range: &[&str] = if landed { &["HEAD"] } else { &["--branches=fleet", "--not", "HEAD"] };
    let (count, pathspec) = (format!("-{TOUCHES}"), format!(":(literal)./{path}"));
    let args = [
        &["log", "-z", "--no-show-signature", "--format=%H%n%at%n%an%n%S%n%s", &count],
        range,
        &["--", &pathspec],
    ]
    .concat();
    let describe = |entry: &str| {
        let [commit, at, author, source, subject] =
            entry.splitn(5, '\n').collect::<Vec<_>>().try_into().ok()?;
        let who = agent_of_branch(source).map_or(author.to_owned(), |stem| gate.of_stem(stem).into());
        let at = jiff::Timestamp::from_second(at.parse().ok()?).ok()?;
        Some(
            json!({"who": who, "at": at, "how": "commit", "commit": commit, "landed": landed, "text": subject}),
        )
    };
    git::run(root, args).unwrap_or_default().split('\0').filter_map(describe).collect()
}

impl Verb for WhoTouched {
    const NAME: &str = "who_touched";
    const COMMAND: &[&str] = &["touched"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let path = ownership::gate(cx).repo_path(&self.path, self.folder.as_deref(), &caller.party)?;
        let (written, root) = (
            path.to_string(),
            cx.ownership.workspace().repo(path.repo.as_deref()).map(|repo| repo.root.clone()),
        );
        let events = cx
            .timeline
            .after(0)
            .rev()
            .filter(|event| matches!(event.kind, EventKind::Edit | EventKind::Breach));
        let here =
            events.filter(|event| event.paths.iter().any(|touched| Path::new(touched).starts_with(&written)));
        let describe = |event: &crate::domain::timeline::Event| json!({"who": event.who, "at": event.at, "how": event.kind, "text": event.text});
        let mut touches: Vec<_> = here.take(TOUCHES).map(describe).collect();
        let gate = ownership::gate(cx);
        let gather = move || {
            touches.extend(
                root.iter()
                    .flat_map(|root| [false, true].map(|landed| commits(root, &path.path, landed, &gate)))
                    .flatten(),
            );
            touches.sort_by_key(|touch| std::cmp::Reverse(text(touch, "at").parse::<jiff::Timestamp>().ok()));
            json!({"path": path, "touches": touches})
        };
        Ok(Outcome::work(gather, |result, _| Outcome::done(result)))
    }

    fn show(result: &Value) -> String {
        let row = |touch: &Value| {
            let how = touch["commit"]
                .as_str()
                .map_or(text(touch, "how"), |commit| commit.get(..9).unwrap_or(commit));
            [text(touch, "at").get(..16).unwrap_or_default(), text(touch, "who"), how, text(touch, "text")]
                .map(str::to_owned)
                .to_vec()
        };
        table(items(result, "touches").map(row), "Nobody is known to have touched it.")
    }

    fn localize(&mut self, here: &Path) {
        self.folder = Some(here.to_owned());
    }
}

/// Show how well the ownership map fits: each owner's files, the unowned ones, ties, and patterns that match nothing.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapCoverage {
    /// Exit 1 unless every file is owned or exempt, and there is no tie or idle pattern.
    #[arg(long)]
    #[serde(default)]
    strict: bool,
}

impl Inquiry for MapCoverage {
    fn answer(self, gate: &Gate, _: &Party) -> Result<Value, Refusal> {
        const LISTED: usize = 50;
        let mut coverage = Coverage::of(&gate.policy.map, gate.ownership.workspace().files());
        let is_whole =
            coverage.unowned.is_empty() && coverage.unmatched.is_empty() && coverage.ties.is_empty();
        let unowned = coverage.unowned.len();
        coverage.unowned.truncate(LISTED);
        let mut result = json!(coverage);
        (result["unowned_count"], result["ok"]) = (unowned.into(), (is_whole || !self.strict).into());
        Ok(result)
    }
}

impl Verb for MapCoverage {
    const NAME: &str = "coverage";
    const COMMAND: &[&str] = &["coverage"];
    const ACCESS: Access = Access::Anyone;
    const OFFLINE: Option<Offline<Self>> = Some(inquiry::offline);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        inquiry::run(self, caller, cx)
    }

    fn show(result: &Value) -> String {
        let owners = result["owned"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(owner, files)| vec![owner.clone(), files.to_string()]);
        let rest = [("exempt", "exempt"), ("unowned", "unowned_count")]
            .map(|(name, key)| vec![name.to_owned(), result[key].to_string()]);
        let list = |key, label: &'static str| {
            items(result, key).filter_map(Value::as_str).map(move |item| format!("\n{label}: {item}"))
        };
        let lists =
            list("unowned", "unowned").chain(list("unmatched", "matches nothing")).chain(list("ties", "tie"));
        table(owners.chain(rest), "") + &lists.collect::<String>()
    }

    fn verdict(result: &Value) -> Result<(), Refusal> {
        if result["ok"] == true {
            Ok(())
        } else {
            Err(Refusal::new("the ownership map does not fit the files", "mend what is listed"))
        }
    }
}
