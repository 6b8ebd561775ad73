//! Running the tests in the scratch worktrees, which are made ready as an agent's are. Blocks.

use std::fs;

use super::{LandingRepo, Plan, stray};
use crate::domain::merge::Test;
use crate::domain::prelude::*;
use crate::domain::text::tail;
use crate::domain::{CommitId, Span};
use crate::git;
use crate::git::merge::Scratch;
use crate::git::merge::step::Turn;
use crate::git::submodules::{self, Owner};
use crate::git::worktree::{self, furnish, own_code};
use crate::os::files;
use crate::os::sandbox::{Bench, Sandbox};
use crate::os::shell::{Leash, ShellCommand};

/// How much of the end of a failed command's output the agent is sent. It has to fit in a hook's answer.
const LOG_END: usize = 4000;

/// Beside the scratch worktrees, from a setup until its teardown: the slot that it was given.
const SET_UP: &str = ".set-up";

/// A test, or the setup for one, that did not pass.
pub struct Failure {
    /// Such as `the test in engine`.
    pub step: String,
    pub how: String,
    command: String,
    output: String,
    log: PathBuf,
}

impl Failure {
    /// The command, the end of its output, and where the rest is. So many `together` must fit in one mail.
    pub fn evidence(&self, together: usize) -> String {
        let end = tail(&self.output, LOG_END / together).trim_end();
        format!("$ {}\n{end}\nThe whole log is {}", self.command, self.log.display())
    }
}

/// A repo's scratch worktree, holding `commit`.
pub fn scratch<'a>(plan: &Plan, turn: &'a Turn, repo: &LandingRepo, commit: &str) -> Result<Scratch<'a>> {
    Scratch::at(turn, &repo.root, plan.bench().join(&repo.tree_name), commit)
}

/// One repo, ready for commands.
struct Tree<'a> {
    repo: &'a LandingRepo,
    folder: PathBuf,
}

struct Runner<'a> {
    plan: &'a Plan,
    turn: &'a Turn,
    env: BTreeMap<String, String>,
    /// What its logs are named for.
    name: &'a str,
}

/// Runs `tests` with each repo at the commit that `at` gives, and returns the first failure.
///
/// All repos are there, since a test may reach into the one next to its own.
pub fn run(
    plan: &Plan,
    turn: &Turn,
    tests: &[Test],
    at: &dyn Fn(&LandingRepo) -> Option<CommitId>,
    name: &str,
) -> Result<Option<Failure>> {
    let (mut trees, mut tops) = (Vec::new(), Vec::new());
    for repo @ LandingRepo { recipe, .. } in &plan.repos {
        let Some(commit) = at(repo) else { continue };
        let (scratch, checkout) =
            (scratch(plan, turn, repo, &commit)?, git::checkout_of(&repo.root).unwrap_or(&repo.root));
        submodules::update(&turn.terms(), &scratch.top, checkout, Owner::Queue)?;
        // What is copied or linked is given afresh, since the operator's may have changed.
        let inside = scratch.folder.strip_prefix(&scratch.top).unwrap_or(Path::new(""));
        let given =
            recipe.items.iter().map(|item| format!("!{}", git::ignore_pattern(&inside.join(&item.place))));
        scratch.remove_stale(repo.settings.cache.iter().cloned().chain(given))?;
        worktree::narrow(&scratch.top, &recipe.sparse)?;
        if !recipe.items.is_empty() {
            furnish::place(&scratch.folder, &repo.root, &recipe.items)?;
        }
        trees.push(Tree { repo, folder: scratch.folder });
        tops.push((checkout, scratch.top));
    }
    let mut runner = Runner { plan, turn, env: plan.test_env.clone(), name };
    let pairs: Vec<_> = tops.iter().map(|(checkout, top)| (*checkout, top.as_path())).collect();
    own_code::prefer(&plan.state, &pairs, &mut runner.env)?;

    let _copy = runner.confine();
    let slot = runner.env.get("FLEET_SLOT").cloned().unwrap_or_default();
    files::store(&plan.bench().join(SET_UP), slot.as_bytes())?;
    let set_up =
        |tree: &Tree| runner.run(tree, "setup", &tree.repo.recipe.setup.as_ref()?.text, plan.leash.clone());
    let test = |tree: &Tree| {
        let test = tests.iter().find(|test| test.repo.as_deref() == tree.repo.label())?;
        runner.run(tree, "test", &test.command, plan.leash.clone())
    };
    let failure = trees.iter().find_map(set_up).or_else(|| trees.iter().find_map(test));
    runner.tear_down(&trees);
    Ok(failure)
}

/// Takes down what a setup made for a test that the last server did not see to its end.
pub fn finish_teardown(plan: &Plan, turn: &Turn) {
    let Ok(slot) = fs::read_to_string(plan.bench().join(SET_UP)) else { return };
    let mut runner = Runner { plan, turn, env: plan.test_env.clone(), name: "interrupted" };
    runner.env.insert("FLEET_SLOT".to_owned(), slot);
    let _copy = runner.confine();
    let trees = plan.repos.iter().map(|repo| {
        let inside = git::checkout_of(&repo.root).and_then(|checkout| repo.root.strip_prefix(checkout).ok());
        let folder = plan.bench().join(&repo.tree_name).join(inside.unwrap_or(Path::new("")));
        Tree { repo, folder }
    });
    // Only a hand-in with tests has had to have the teardown approved.
    if !plan.tests(&plan.hand_in.parts).is_empty() {
        runner.tear_down(&trees.collect::<Vec<_>>());
    }
}

impl Runner<'_> {
    /// A sandboxed agent's code runs in its sandbox, on a copy, since all agents share the scratch worktrees.
    fn confine(&mut self) -> Option<Bench> {
        let sandbox = Sandbox::of_agent(&self.plan.state, self.plan.agent.as_ref()?.stem().short());
        sandbox.is_in_force().then(|| sandbox.bench(&self.plan.bench(), &mut self.env))
    }

    /// It runs after a cancel too. Should it fail, the next setup tells whether that matters.
    fn tear_down(&self, trees: &[Tree]) {
        for (tree, teardown) in
            trees.iter().rev().filter_map(|tree| Some((tree, tree.repo.recipe.teardown.as_ref()?)))
        {
            self.run(tree, "teardown", &teardown.text, Leash::default());
        }
        let _ = fs::remove_file(self.plan.bench().join(SET_UP));
    }

    fn run(&self, tree: &Tree, step: &str, command: &str, leash: Leash) -> Option<Failure> {
        let (plan, label, is_test) = (self.plan, tree.repo.label(), step == "test");
        let words: Vec<_> =
            [Some(self.name), label, (!is_test).then_some(step)].into_iter().flatten().collect();
        let (log, mut env) = (fresh_log(plan, &words.join("-")), self.env.clone());
        env.insert(stray::MARK.to_owned(), plan.hand_in.id.to_string());
        env.insert("FLEET_CHECKOUT".to_owned(), tree.repo.root.to_string_lossy().into_owned());
        let (timeout, key) = if is_test {
            (tree.repo.settings.timeout.0, "merge")
        } else {
            (tree.repo.recipe.timeout, "worktree")
        };
        let job = ShellCommand {
            command,
            folder: &tree.folder,
            env: &env,
            timeout,
            log: Some(&log),
            leash,
            lock: Some(self.turn.lock()),
        };
        let ran = stray::watch(&plan.bench(), &plan.hand_in.id, || job.run());
        let how = match ran.code {
            Some(0) => return None,
            Some(code) => format!("failed with exit {code}"),
            None if ran.timed_out => format!("timed out after {} ({key}.timeout)", Span(timeout)),
            None => "could not be run".to_owned(),
        };
        let step = format!("the {step}{}", label.map(|label| format!(" in {label}")).unwrap_or_default());
        Some(Failure { step, how, command: command.to_owned(), output: ran.output, log })
    }
}

/// The path for a test's log, with room made for it.
fn fresh_log(plan: &Plan, name: &str) -> PathBuf {
    const KEPT: usize = 50;
    let folder = plan.state.join("logs/merge");
    let logs = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut logs: Vec<_> =
        logs.filter_map(|log| Some((log.metadata().ok()?.modified().ok()?, log.path()))).collect();
    logs.sort();
    for (_, old) in logs.iter().rev().skip(KEPT) {
        let _ = fs::remove_file(old);
    }
    folder.join(format!("{name}.log"))
}
