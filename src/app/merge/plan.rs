//! What a worker is told of a hand-in as a step begins.

use crate::app::prelude::*;
use crate::app::{ownership, worktrees};
use crate::domain::architecture::Drift;
use crate::domain::config::GateMode;
use crate::domain::merge::{Loan, Part, Stage};
use crate::domain::ownership::{Breach, BreachKind};
use crate::domain::text::{head, visible};
use crate::gate::Gate;
use crate::gate::range::Range;
use crate::git::landing::check::MEND;
use crate::git::landing::{LandingRepo, Plan};
use crate::git::merge;
use crate::git::worktree::recipe::Recipe;
use crate::home::workspace::Repo;
use crate::os::shell::Leash;

/// Finds, on a worker, each repo as `agent` has it.
pub fn repos(cx: &Context, agent: Option<Agent>) -> impl FnOnce() -> Vec<LandingRepo> + Send + use<> {
    let (paths, config, workspace) =
        (cx.paths.clone(), cx.settings.config().clone(), cx.ownership.workspace().clone());
    let find = move |repo: &Repo| LandingRepo {
        label: repo.label().map(str::to_owned),
        root: repo.root.clone(),
        target: repo.target(&paths),
        checkout: agent.as_ref().and_then(|agent| repo.checkout_of(agent, &paths)),
        top: agent
            .as_ref()
            .map(|agent| repo.tree_of(agent, &paths).0)
            .filter(|top| top.join(".git").exists()),
        tree_name: repo.tree_name(&paths),
        settings: config.merge_for(repo.name.as_deref()),
        recipe: Recipe::of(&config, &paths.project, repo.name.as_deref(), &repo.root),
    };
    move || workspace.repos().iter().map(find).collect()
}

/// Makes, on a worker, the plan of a step.
pub fn of(cx: &mut Context, hand_in: HandIn, leash: Leash) -> impl FnOnce() -> Plan + Send + use<> {
    let (name, agent) = (hand_in.agent.clone(), cx.records.roster.get(&hand_in.agent).cloned());
    let mut env = cx.environment.variables();
    // Without it, a test that calls `fleet` would be the operator.
    let launch = agent.as_ref().and_then(|agent| agent.launch.as_deref()).unwrap_or_default();
    env.insert("FLEET_AGENT".to_owned(), format!("{name:#}:{launch}"));
    let mut test_env = agent.as_ref().map_or(env.clone(), |agent| worktrees::variables(cx, agent));
    let slot = cx.records.roster.free_slot(None);
    test_env.insert("FLEET_SLOT".to_owned(), slot.to_string());
    let others = cx.records.hand_ins.iter().filter(|other| other.agent == name && other.id != hand_in.id);
    let earlier = others.flat_map(|other| other.parts.clone()).collect();
    let has_landed = |commit: &CommitId| {
        let merged = cx.records.hand_ins.iter().rev().filter(|other| other.stage == Stage::Merged);
        merged.flat_map(|other| &other.parts).any(|part| part.commits.contains(commit))
    };
    let squashed = hand_in.built_on.iter().map(|basis| basis.commit.clone()).filter(has_landed).collect();
    // A headless run has no paths. It may use those of a specialist that added its task.
    let task = cx.records.tasks.of_worker(&name).filter(|_| agent.is_none());
    let is_specialist = |by: &&Prefix| **by != cx.settings.config().coordinator;
    let (is_run, author) = (
        task.is_some(),
        task.and_then(|task| task.by.agent()).filter(is_specialist).unwrap_or(&name).clone(),
    );
    let (repos, gate) = (repos(cx, agent.clone()), ownership::gate(cx));
    move || Plan {
        state: gate.paths.state.clone(),
        repos: repos(),
        is_gated: gate.mode != GateMode::Off,
        inspect: {
            let (gate, name) = (Arc::clone(&gate), name.clone());
            Box::new(move |parts| inspect(&gate.afresh(), &name, parts))
        },
        check_ownership: Box::new(move |parts| check_ownership(&gate, &author, is_run, parts)),
        hand_in,
        agent,
        earlier,
        squashed,
        env,
        test_env,
        leash,
    }
}

/// What the trials would do to their targets. Blocks.
fn ranges(gate: &Gate, parts: &[Part]) -> Vec<Range> {
    let range = |part: &Part| {
        let (trial, repo) = part.trial.as_ref().zip(gate.ownership.workspace().repo(part.repo.as_deref()))?;
        let base = repo.line(Some(&part.into)).with_upstream(&trial.onto, &part.commit);
        Some(Range::new((repo.label(), &repo.root), &base, Some(&trial.result)))
    };
    parts.iter().filter(|part| part.landed.is_none()).filter_map(range).collect()
}

/// Their findings, and each owner's part of the diff to the files that it has lent. Blocks.
fn inspect(gate: &Gate, agent: &Prefix, parts: &[Part]) -> Result<(Drift, Vec<Loan>)> {
    /// In bytes. The mail says how to read the rest.
    const LONGEST: usize = 6000;
    let (ranges, mut diffs) = (ranges(gate, parts), BTreeMap::<_, String>::new());
    for range in ranges.iter().filter(|_| gate.policy.grants.iter().any(|grant| grant.to == *agent)) {
        for change in gate.changes(range)? {
            let Some((grant, owner)) = gate.policy.loan(agent, &change.path) else { continue };
            let (diff, tip) =
                (diffs.entry((&grant.id, owner)).or_default(), range.tip.as_deref().unwrap_or_default());
            if diff.len() <= LONGEST {
                *diff += &merge::patch(
                    &range.folder,
                    range.repo.as_deref(),
                    &range.base,
                    tip,
                    Some(&change.path.path),
                )?;
            }
        }
    }
    let loan = |((grant, owner), diff): ((&String, &Prefix), String)| {
        let rest = (diff.len() > LONGEST)
            .then(|| format!("\nThis is cut short; `fleet merge diff {agent}` gives all of it."));
        let diff = format!("````diff\n{}\n````{}", visible(head(&diff, LONGEST)).trim_end(), cell(rest));
        Loan { grant: grant.clone(), owner: owner.clone(), notice: None, is_settled: false, diff }
    };
    Ok((gate.drift(&ranges)?, diffs.into_iter().map(loan).collect()))
}

/// Holds the trials to their targets' maps. A run can ask for no grant, so its crossings go to the review. Blocks.
fn check_ownership(gate: &Gate, agent: &Prefix, is_run: bool, parts: &[Part]) -> Result<Option<String>> {
    let (gate, mut changes) = (gate.afresh(), Vec::new());
    for range in ranges(&gate, parts) {
        let found = gate.changes(&range)?;
        if let Some(change) =
            found.iter().find(|change| range.folder.join(&change.path.path).starts_with(&gate.paths.home))
        {
            let message = format!("{} would be written into the fleet's home", change.path);
            refuse!(message, "take it out of your branch with `git rm`, and call wrap_up again");
        }
        changes.extend(found);
    }
    let breaches = gate.policy.check(&agent.party(), &changes);
    let report = Breach::report(&breaches);
    match (gate.mode_for(agent), breaches.first()) {
        (GateMode::Off, _) | (_, None) => Ok(None),
        (GateMode::Warn, _) => Ok(Some(report)),
        _ if is_run && breaches.iter().all(|breach| breach.kind == BreachKind::Foreign) => Ok(Some(report)),
        (GateMode::Deny, Some(first)) if breaches.len() == 1 => {
            Err(refusal!(&first.refusal.message, format!("{}. Then call wrap_up again", first.refusal.hint)))
        }
        (GateMode::Deny, _) => {
            Err(refusal!(format!("it breaches ownership {} times\n{report}", breaches.len()), MEND))
        }
    }
}
