//! An agent's worktrees, one for each repo: ready before it starts, and fresh whenever it wakes.

mod put_away;
mod ready;
mod relocate;
mod switch;
mod take;
mod unmerged;

pub use self::put_away::put_away;
pub use self::ready::{Readiness, interruption};
pub use self::switch::{OnBranch, Origin};
pub use self::take::Taken;
pub use self::unmerged::Unmerged;
use crate::app::mail;
use crate::app::prelude::*;
use crate::domain::worktrees::first_branch;
use crate::exec;
use crate::git;
use crate::git::worktree::own_code;
use crate::git::worktree::recipe::Recipe;
use crate::git::worktree::target::Target;
use crate::home::workspace::Repo;

pub const FEATURE: Feature = Feature { on_event, ..Feature::NONE };

/// The `FLEET_SLOT` that the merge queue's test has at the moment.
#[derive(Default)]
pub struct TestSlot(Option<usize>);

/// A `FLEET_SLOT` that no agent and no test has.
pub fn free_slot(cx: &Context) -> usize {
    cx.records.roster.free_slot(cx.state.worktrees.0)
}

/// Keeps a slot for a test, or with none gives it back.
pub fn set_test_slot(cx: &mut Context, slot: Option<usize>) {
    cx.state.worktrees.0 = slot;
}

fn on_event(cx: &mut Context, event: &AppEvent) {
    if let AppEvent::Loaded = event {
        relocate::settle_in(cx);
    }
}

/// All that a worker needs to know of an agent's worktrees.
pub struct Worktrees {
    /// The project's first. An agent that works in the operator's checkouts has none.
    trees: Vec<Tree>,
    /// The branch that a new worktree gets.
    branch: String,
    /// The branch of the operator's that the agent was given, which is never moved.
    adopted: Option<String>,
    /// The name in the agent's own branches.
    stem: Prefix,
    /// The agent runs in another folder.
    lie_aside: bool,
    env: BTreeMap<String, String>,
    /// Where the logs go.
    files: PathBuf,
}

struct Tree {
    repo: Repo,
    /// The worktree's root.
    top: PathBuf,
    /// Where the repo's root is in it: deeper, if that is part of a larger repo.
    folder: PathBuf,
    /// The operator made it, so it is neither furnished, set up, brought up to date nor taken down.
    is_adopted: bool,
    paths: FleetPaths,
    recipe: Recipe,
    /// What of the recipe the operator has yet to approve.
    unapproved: Vec<Command>,
}

impl Worktrees {
    pub fn of(cx: &Context, agent: &Agent) -> Self {
        let tree = |repo: &Repo| {
            let recipe = recipe(cx, repo);
            let (top, folder) = repo.tree_of(agent, &cx.paths);
            let is_adopted = repo.is_project && agent.adopted_root().is_some() && agent.side_tree.is_none();
            let unapproved =
                recipe.commands().filter(|command| !is_adopted && !cx.approvals.allows(command)).collect();
            Tree { repo: repo.clone(), is_adopted, top, folder, paths: cx.paths.clone(), recipe, unapproved }
        };
        let repos = cx.ownership.workspace().repos().iter().filter(|_| agent.has_worktrees());
        let first = first_branch(agent.stem());
        let is_job = |branch: &String| branch.starts_with(&format!("{first}+"));
        let adopted = agent.adopted_branch().map(str::to_owned);
        Self {
            trees: repos.map(tree).collect(),
            branch: agent.branch.clone().filter(is_job).or(adopted.clone()).unwrap_or(first),
            adopted,
            stem: agent.stem().clone(),
            lie_aside: agent.side_tree.is_some(),
            env: variables(cx, agent),
            files: files(&cx.paths, agent.stem()),
        }
    }

    pub fn lie_aside(&self) -> bool {
        self.lie_aside
    }

    /// What must be approved before the worktrees can be made, and later taken down.
    pub fn unapproved(&self, cx: &Context) -> Vec<Command> {
        let names = cx.settings.config().repos.keys().filter(|_| !self.trees.is_empty());
        let repos = names.filter_map(|name| cx.settings.repo_command(name));
        let own = self.trees.iter().flat_map(|tree| tree.unapproved.clone());
        repos.filter(|command| !cx.approvals.allows(command)).chain(own).collect()
    }

    /// The whole environment of what runs in those worktrees, once they are there. Blocks.
    pub fn variables(&self) -> Result<BTreeMap<String, String>> {
        let (mut env, Some(project)) = (self.env.clone(), self.trees.first()) else {
            return Ok(self.env.clone());
        };
        let present = self.trees.iter().filter(|tree| tree.top.exists());
        let pairs: Vec<_> = present
            .filter_map(|tree| Some((git::checkout_of(&tree.repo.root)?, tree.top.as_path())))
            .collect();
        own_code::prefer(&project.paths.state, &pairs, &mut env)?;
        env.insert("FLEET_CHECKOUT".to_owned(), project.repo.root.to_string_lossy().into_owned());
        Ok(env)
    }

    /// The top of each worktree with that of the operator's checkout, and the folder in which the agent runs.
    pub fn places(&self) -> (Vec<(PathBuf, PathBuf)>, Option<PathBuf>) {
        let pair = |tree: &Tree| {
            (tree.top.clone(), git::checkout_of(&tree.repo.root).unwrap_or(&tree.repo.root).to_owned())
        };
        (self.trees.iter().map(pair).collect(), self.trees.first().map(|tree| tree.folder.clone()))
    }

    /// The agent's worktrees of the repos other than the project.
    pub fn beside(&self) -> Vec<PathBuf> {
        self.trees.iter().skip(1).map(|tree| tree.folder.clone()).collect()
    }
}

impl Tree {
    fn is_made(&self) -> bool {
        self.top.join(".git").exists()
    }

    /// Blocks.
    fn target(&self) -> Target {
        self.repo.line(self.repo.target(&self.paths).ok().as_deref())
    }
}

/// How a worktree of `repo` is furnished, set up and taken down.
pub fn recipe(cx: &Context, repo: &Repo) -> Recipe {
    Recipe::of(cx.settings.config(), &cx.paths.project, repo.name.as_deref(), &repo.root)
}

fn files(paths: &FleetPaths, agent: &Prefix) -> PathBuf {
    paths.state.join("agents").join(agent.short())
}

/// The whole environment of what fleet runs for an agent.
pub fn variables(cx: &Context, agent: &Agent) -> BTreeMap<String, String> {
    let mut env = cx.environment.variables();
    let commands = cx.settings.commands_for(&agent.prefix, &agent.harness);
    if commands.iter().all(|command| !command.source.ends_with(".env") || cx.approvals.allows(command)) {
        env.extend(cx.settings.config().settings(&agent.prefix).env);
    }
    let launch = agent.launch.as_deref().unwrap_or_default();
    env.insert("FLEET_AGENT".to_owned(), format!("{:#}:{launch}", agent.prefix));
    env.extend(agent.slot.map(|slot| ("FLEET_SLOT".to_owned(), slot.to_string())));
    env
}

/// The caller's record, if it has worktrees here. A headless run has a stand-in.
pub fn own_record(cx: &Context, caller: &Caller) -> Result<Agent> {
    let prefix = caller
        .agent()
        .ok_or_else(|| refusal!("that is for an agent to do", "name one: `fleet --as NAME …`"))?;
    let has_worktree = |task: &&Task| exec::worktree(task, cx.ownership.workspace(), &cx.paths).is_some();
    let agent = cx
        .records
        .roster
        .get(prefix)
        .cloned()
        .or_else(|| Some(stand_in(cx, cx.records.tasks.of_worker(prefix).filter(has_worktree)?)));
    agent.filter(|agent| agent.worktree().is_some()).ok_or_else(|| {
        refusal!("{prefix} has no worktree on this machine", "ask the operator with ask_operator")
    })
}

/// A task's worker as if it were an agent, so that its worktrees are made and set up as any agent's are.
pub fn stand_in(cx: &Context, task: &Task) -> Agent {
    Agent {
        lifecycle: Lifecycle::Live,
        launch: task.progress.run.as_ref().map(|run| LaunchId::new(&*run.id)),
        project: task.project.clone(),
        folder: Some(cx.ownership.workspace().repos()[0].worktree_of(&task.worker, &cx.paths).1),
        ..Agent::new(task.worker.clone(), task.title.clone(), String::new(), task.added)
    }
}

/// The line of an agent's prompt that says where it has the other repos.
pub fn describe_repos(cx: &Context, agent: &Agent) -> String {
    let line = |repo: &Repo| {
        Some(format!("\n- {}: `{}`", repo.label()?, repo.checkout_of(agent, &cx.paths)?.display()))
    };
    let lines: String = cx.ownership.workspace().repos().iter().filter_map(line).collect();
    let whose = if agent.has_worktrees() { "your own worktree of each" } else { "each" };
    if lines.is_empty() {
        return lines;
    }
    format!(" There are more repos, whose paths fleet writes as `NAME:path`. This is {whose}:{lines}")
}

/// Passes on what readying an agent's worktrees found. None of it wakes the agent.
pub fn tell(cx: &mut Context, agent: &Prefix, report: Readiness) {
    cx.failures.clear(&interruption_id(agent));
    for note in report.notes {
        cx.note(agent.party(), EventKind::Lifecycle, &note);
    }
    if !report.behind.is_empty() {
        mail::notify(
            cx,
            agent,
            Priority::Low,
            "Your worktree is behind the target",
            report.behind.join("\n\n"),
        );
    }
}

pub fn interruption_id(agent: &Prefix) -> String {
    format!("setup:{agent:#}")
}
