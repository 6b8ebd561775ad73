//! What an agent's process is started with: its prompt, its flags and its worktrees.

use super::sandbox::{HINT, Order};
use crate::app::claims;
use crate::app::prelude::*;
use crate::app::worktrees::{self, Readiness, Worktrees};
use crate::harness::{Harness, Launch, LaunchRequest, Watcher};
use crate::home::login;
use crate::os::sandbox::Sandbox;
use crate::os::{files, process};

const ARCHITECT: &str = include_str!("../../../config/prompts/architect.md");

const SPECIALIST: &str = include_str!("../../../config/prompts/specialist.md");

const EVERYONE: &str = include_str!("../../../config/prompts/everyone.md");

const JOB: &str = include_str!("../../../config/prompts/job.md");

/// In an agent's files: the prompt that its conversation was last given.
const TOLD: &str = "prompt-told.md";

const CLAIMS: &str =
    "\n- Before you use what others share, such as a server or a database, claim it, and release it after.";

pub fn request(cx: &Context, agent: &Agent, launch: &LaunchId, plan: &Worktrees) -> LaunchRequest {
    let settings = cx.settings.config().launch_settings(agent);
    let mut env = worktrees::variables(cx, agent);
    env.insert("FLEET_AGENT".to_owned(), format!("{:#}:{launch}", agent.prefix));
    LaunchRequest {
        prefix: agent.prefix.clone(),
        fleet: process::own_path(),
        folder: agent.folder.clone().unwrap_or_else(|| cx.paths.project.clone()),
        beside: if plan.lie_aside() { Vec::new() } else { plan.beside() },
        room: side_room(cx, agent),
        home: cx.paths.home.clone(),
        files: cx.paths.state.join("agents").join(agent.stem().short()),
        inbox: cx.paths.inbox_of(agent),
        prompt: prompt(cx, agent),
        model: agent.model.clone().or(settings.model),
        effort: settings.effort,
        args: settings.args.into_iter().flatten().chain(agent.args.clone()).collect(),
        env,
        conversation: agent.conversation.clone(),
        wants_cost: cx.settings.config().budget.in_dollars().next().is_some(),
    }
}

/// Where an architect's worktrees will lie. Its CLI must be told at its start that it may write there.
fn side_room(cx: &Context, agent: &Agent) -> Option<PathBuf> {
    let is_beside = !agent.isolated && agent.prefix == cx.settings.config().coordinator;
    is_beside.then(|| cx.paths.worktrees().join(agent.stem().short()))
}

fn prompt(cx: &Context, agent: &Agent) -> String {
    if agent.job {
        return JOB
            .replace("{name}", agent.prefix.as_str())
            .replace("{repos}", &worktrees::describe_repos(cx, agent));
    }
    let coordinator = &cx.settings.config().coordinator;
    let role = if agent.prefix == *coordinator { ARCHITECT } else { SPECIALIST };
    let place = match agent.isolated {
        true => {
            "Your folder is a git worktree of your own, on its own branch. Edit no other checkout, and do not push. Work goes out by wrap_up, and comes in by take_work."
        }
        false if agent.prefix == *coordinator => {
            "Your folder is the operator's checkout, where you edit only `ownership.yaml` and the home. For any other file, call start_work, edit and commit in the folder that it gives, and hand that in with wrap_up."
        }
        false => {
            "Others work in your folder too. Commit by path, never with `git add -A`, and leave their changes be."
        }
    };
    const NAMED: usize = 20;
    let mapped = cx.ownership.map().patterns_of(&agent.prefix).map(ToString::to_string);
    let mut paths: Vec<String> =
        mapped.chain(agent.owns.iter().filter(|_| agent.folder.is_none()).cloned()).take(NAMED).collect();
    paths.sort();
    paths.dedup();
    format!("{role}\n{EVERYONE}")
        .replace("{paths}", &if paths.is_empty() { "none yet".to_owned() } else { paths.join(", ") })
        .replace("{name}", agent.prefix.as_str())
        .replace(
            "{keeper}",
            &cx.records
                .roster
                .get(coordinator)
                .map_or("the operator".to_owned(), |_| format!("the architect, {coordinator},")),
        )
        .replace("{claims}", if claims::is_in_use(cx) { CLAIMS } else { "" })
        .replace("{place}", &format!("{place}{}", worktrees::describe_repos(cx, agent)))
        .replace("{home}", &cx.paths.home.to_string_lossy())
        .replace("{responsibility}", &agent.responsibility)
}

pub struct Prepared {
    pub folder: PathBuf,
    pub report: Readiness,
    pub launch: Launch,
    pub watcher: Watcher,
    pub connects: bool,
    pub is_fresh: bool,
    pub is_sandboxed: bool,
    /// The prompt, if its conversation goes on with an older one.
    pub changed_prompt: Option<String>,
}

/// Blocks.
pub fn prepare(
    paths: &FleetPaths,
    plan: &Worktrees,
    harness: &Harness,
    mut request: LaunchRequest,
    sandbox: Sandbox,
    order: Option<Order>,
) -> Result<Prepared> {
    files::private_folder(&request.files)?;
    let is_sandboxed = order.is_some();
    let variables = match order {
        Some(order) => order.carry_out(paths, plan, harness, &request)?,
        None => sandbox.lift().map(|()| BTreeMap::new())?,
    };
    let report = plan.ready(&request.prefix)?;

    if let Some((folder, _)) = report.place.as_ref().filter(|_| !plan.lie_aside()) {
        request.folder = folder.clone();
        let identity = request.env.remove_entry("FLEET_AGENT");
        request.env = plan.variables()?.into_iter().chain(identity).collect();
    }
    if !request.folder.is_dir() {
        let message = format!("its folder {} is gone", request.folder.display());
        refuse!(message, "put it back, or take the agent off the roster with `fleet agent remove`");
    }
    request.env.extend(variables);
    harness.look_further(&mut request.env, &login::path(paths));
    request.prompt.extend(harness.note().map(|note| format!("- {note}\n")));
    request.prompt.extend(is_sandboxed.then(|| format!("- {HINT}\n")));
    let told = harness.keeps_prompt().then(|| request.files.join(TOLD));
    let is_new = |told: &PathBuf| std::fs::read_to_string(told).ok().as_ref() != Some(&request.prompt);
    let told = told.filter(is_new);
    let mut launch = harness.prepare(&request)?;
    if is_sandboxed {
        launch.argv = sandbox.wrap(&request.folder, launch.argv);
    }
    if let Some(told) = &told {
        files::store(told, request.prompt.as_bytes())?;
    }
    Ok(Prepared {
        changed_prompt: told.and(request.conversation.as_ref()).map(|_| request.prompt.clone()),
        launch,
        connects: harness.connects(),
        is_sandboxed,
        is_fresh: request.conversation.is_none(),
        folder: request.folder,
        report,
        watcher: Watcher::launched(harness),
    })
}
