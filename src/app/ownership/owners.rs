//! Asking the ownership map.

use super::inquiry::Inquiry;
use crate::app::prelude::*;
use crate::domain::ownership::{Coverage, Pattern, RepoPath};
use crate::domain::worktrees::agent_of_branch;
use crate::gate::Gate;
use crate::git::{self, changes};

/// Find who owns a path. `owner` is null if anyone may edit it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct OwnerOf {
    /// From the repo's root, or as `REPO:path`.
    path: String,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

output! { Owner {
    path: RepoPath, owner: Option<Prefix>, pattern: Option<Pattern>, place: Option<String>,
    shared_because: Option<String>, rules: Vec<Forbidden>,
} }

output! { Forbidden { forbid: String, why: String } }

impl Inquiry for OwnerOf {
    fn answer(self, gate: &Gate, asker: &Party) -> Result<Owner> {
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
        Ok(Owner {
            path,
            owner: entry.filter(|_| shared.is_none()).map(|entry| entry.owner.clone()),
            pattern: entry.map(|entry| entry.pattern.clone()),
            place: entry.map(|entry| entry.place.clone()),
            shared_because: shared,
            rules: rules
                .map(|rule| Forbidden {
                    forbid: rule
                        .forbid
                        .clone()
                        .filter(|_| !rule.is_on_syntax())
                        .unwrap_or_else(|| rule.describe()),
                    why: rule.why.clone(),
                })
                .collect(),
        })
    }
}

impl Verb for OwnerOf {
    type Output = Owner;
    const NAME: &str = "owner_of";
    const COMMAND: &[&str] = &["owner"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::None;
    const OFFLINE: Option<Offline<Self>> = Some(Self::offline);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Owner> {
        self.inquire(caller, cx)
    }

    fn show(Owner { path, owner, pattern, place, shared_because, rules }: Owner) -> String {
        let whose = match owner {
            Some(owner) => format!("belongs to {owner} ({}: {})", cell(place), cell(pattern)),
            None => format!("is shared: {}", cell(shared_because)),
        };
        let rules = rules.iter().map(|rule| format!("\n  no {}: {}", rule.forbid, rule.why));
        format!("{path} {whose}{}", rules.collect::<String>())
    }

    fn localize(&mut self, here: &Path) {
        self.folder = Some(here.to_owned());
    }
}

/// Find who changed a file or folder lately, merged or not.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WhoTouched {
    /// From the repo's root.
    path: String,
    #[arg(skip)]
    #[schemars(skip)]
    folder: Option<PathBuf>,
}

output! { Touches { path: RepoPath, touches: Vec<Touch> } }

output! { Touch {
    who: String, at: Timestamp, how: String, commit?: Option<String>, landed?: Option<bool>, text: String,
} }

/// How many edits, landed commits and unlanded commits are given, of each.
const TOUCHES: usize = 15;

fn commits(root: &Path, path: &str, landed: bool, gate: &Gate) -> Vec<Touch> {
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
        let at = Timestamp::from_second(at.parse().ok()?).ok()?;
        let (how, commit) = ("commit".to_owned(), Some(commit.to_owned()));
        Some(Touch { who, at, how, commit, landed: Some(landed), text: subject.to_owned() })
    };
    git::run(root, args).unwrap_or_default().split('\0').filter_map(describe).collect()
}

impl Verb for WhoTouched {
    type Output = Touches;
    const NAME: &str = "who_touched";
    const COMMAND: &[&str] = &["touched"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::None;
    const TOPIC: Option<Topic> = Some(Topic::Seldom);
    const PLAIN_ARGS: &[&str] = &["path"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Touches> {
        let gate = super::gate(cx);
        let path = gate.repo_path(&self.path, self.folder.as_deref(), &caller.party)?;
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
        let describe = |Event { who, at, kind, text, .. }| Touch {
            who: who.as_str().to_owned(),
            at,
            how: word(kind),
            commit: None,
            landed: None,
            text,
        };
        let mut touches: Vec<_> = here.take(TOUCHES).cloned().map(describe).collect();
        Outcome::compute(move || {
            if let Some(root) = &root {
                touches.extend(
                    [false, true].into_iter().flat_map(|landed| commits(root, &path.path, landed, &gate)),
                );
            }
            touches.sort_by_key(|touch| std::cmp::Reverse(touch.at));
            Ok(Touches { path, touches })
        })
    }

    fn show(found: Touches) -> String {
        let row = |touch: Touch| {
            let how = touch.commit.map_or(touch.how, |commit| format!("{commit:.9}"));
            row![format!("{:.16}", touch.at.to_string()), touch.who, how, touch.text]
        };
        table(found.touches.into_iter().map(row), "Nobody is known to have touched it.")
    }
}

/// Show how well ownership.yaml fits: each owner's files, the unowned ones, ties, and patterns that match nothing.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct MapCoverage {
    /// Exit 1 unless every file is owned or exempt, and there is no tie or idle pattern.
    #[arg(long)]
    #[serde(default)]
    strict: bool,
}

output! { CoverageReport { #[serde(flatten)] coverage: Coverage, unowned_count: usize, ok: bool } }

impl Inquiry for MapCoverage {
    fn answer(self, gate: &Gate, _: &Party) -> Result<CoverageReport> {
        const LISTED: usize = 50;
        let mut coverage = Coverage::of(&gate.policy.map, gate.ownership.workspace().files());
        let is_whole =
            coverage.unowned.is_empty() && coverage.unmatched.is_empty() && coverage.ties.is_empty();
        let unowned_count = coverage.unowned.len();
        coverage.unowned.truncate(LISTED);
        Ok(CoverageReport { coverage, unowned_count, ok: is_whole || !self.strict })
    }
}

impl Verb for MapCoverage {
    type Output = CoverageReport;
    const NAME: &str = "coverage";
    const COMMAND: &[&str] = &["coverage"];
    const ACCESS: Access = Access::Anyone;
    const OFFLINE: Option<Offline<Self>> = Some(Self::offline);

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<CoverageReport> {
        self.inquire(caller, cx)
    }

    fn show(CoverageReport { coverage, unowned_count, .. }: CoverageReport) -> String {
        let owners = coverage.owned.iter().map(|(owner, files)| row![owner, files]);
        let mut text =
            table(owners.chain([row!["exempt", coverage.exempt], row!["unowned", unowned_count]]), "");
        text.extend(coverage.unowned.iter().map(|path| format!("\nunowned: {path}")));
        text.extend(coverage.unmatched.iter().map(|pattern| format!("\nmatches nothing: {pattern}")));
        text.extend(coverage.ties.iter().map(|tie| format!("\ntie: {tie}")));
        text
    }

    fn verdict(report: CoverageReport) -> Result<()> {
        let misfit = refusal!("ownership.yaml does not fit the files", "mend what is listed");
        if report.ok { Ok(()) } else { Err(misfit) }
    }
}
