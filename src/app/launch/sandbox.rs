//! The plan of an agent's sandbox.

use crate::app::prelude::*;
use crate::app::worktrees::Worktrees;
use crate::domain::sandbox::{SandboxSetting, Widening, skips_prompts};
use crate::harness::{self, Harness, Harnesses, LaunchRequest};
use crate::os::files;
use crate::os::sandbox::{self, Plan, Sandbox};

/// For the model, in its prompt and after a write that was denied.
pub const HINT: &str = "You run in a sandbox, and can write only your worktrees, /tmp and build caches. \
    For any other path, ask the operator with ask_operator to add it to `sandbox.write`.";

/// The part of a sandbox's plan that needs no I/O. [`Order::carry_out`] adds the rest on a worker.
pub struct Order {
    widening: Widening,
    plan: Plan,
    harnesses: Harnesses,
}

/// None if the agent is to have no sandbox. Refuses one that cannot have it.
pub fn order(cx: &Context, agent: &Agent) -> Result<Option<Order>> {
    let settings = cx.settings.config().settings(&agent.prefix);
    let Some(widening) = settings.sandbox.as_ref().and_then(SandboxSetting::widening) else {
        return Ok(None);
    };
    sandbox::check_system()?;
    refuse_if!(
        !agent.isolated || agent.adopted.is_some(),
        format!(
            "{} works in a folder or on a branch of yours, which a sandbox would not let it write",
            agent.prefix
        ),
        format!("set `agents: {{{}: {{sandbox: false}}}}` in fleet.yaml", agent.prefix)
    );
    let paths = &cx.paths;
    let plan = Plan {
        stem: agent.stem().short().to_owned(),
        home: paths.home.clone(),
        state: paths.state.clone(),
        socket: paths.socket.clone(),
        door: paths.door(agent.stem()),
        variables: settings.env.into_keys().collect(),
        ..Plan::default()
    };
    Ok(Some(Order { widening, plan, harnesses: cx.settings.harnesses().clone() }))
}

/// What to tell the operator of an agent that asks nothing and has no sandbox.
pub fn offer(cx: &Context, agent: &Agent) -> Option<String> {
    let settings = cx.settings.config().launch_settings(agent);
    let is_bold = skips_prompts(&agent.args) || skips_prompts(&settings.args.unwrap_or_default());
    (is_bold && agent.isolated && settings.sandbox.is_none()).then(|| {
        format!("Its flags skip its CLI's prompts. To confine it, set `agents: {{{}: {{sandbox: true}}}}` in fleet.yaml.", agent.prefix)
    })
}

impl Order {
    /// Puts the sandbox in force, and gives the variables that the CLI needs in it. Blocks.
    pub fn carry_out(
        self,
        paths: &FleetPaths,
        trees: &Worktrees,
        cli: &Harness,
        request: &LaunchRequest,
    ) -> Result<BTreeMap<String, String>> {
        let env = &request.env;
        let bubblewrap = harness::find_program(
            "bwrap",
            env.get("PATH").map_or("", String::as_str).as_ref(),
            Path::new("/"),
        );
        let bubblewrap = bubblewrap.ok_or_else(|| {
            refusal!("its sandbox needs bubblewrap, and `bwrap` is not on PATH", "install bubblewrap")
        })?;
        let user_home = env
            .get("HOME")
            .and_then(|home| Path::new(home).canonicalize().ok())
            .filter(|home| home.parent().is_some());
        let user_home = user_home
            .ok_or_else(|| refusal!("its sandbox needs a home folder", "set HOME, then start fleet again"))?;
        let whole = |path: &PathBuf| {
            let path =
                path.strip_prefix("~").map_or_else(|_| paths.project.join(path), |rest| user_home.join(rest));
            path.canonicalize().map_err(|error| files::refusal("give its sandbox", &path, &error))
        };
        let (places, folder) = trees.places();
        let needs = cli.sandbox_needs(env, &folder.unwrap_or(request.folder.clone()))?;
        files::private_folder(&request.files.join("memory"))?;
        let others = self.harnesses.clis().filter_map(|other| other.config_folder(env));
        let plan = Plan {
            read: self.widening.read.iter().map(whole).collect::<Result<_>>()?,
            write: self
                .widening
                .write
                .iter()
                .map(whole)
                .chain(needs.write.into_iter().map(Ok))
                .collect::<Result<_>>()?,
            copy: needs
                .copy
                .iter()
                .filter_map(|path| Some(user_home.join(path.strip_prefix("~").ok()?)))
                .collect(),
            config: cli.config_folder(env),
            other_configs: others.collect(),
            trees: places.iter().map(|(top, _)| top.clone()).collect(),
            checkouts: places.into_iter().map(|(_, checkout)| checkout).collect(),
            bubblewrap,
            user_home,
            ..self.plan
        };
        Sandbox::of_agent(&paths.state, &plan.stem).raise(&plan)?;
        Ok(needs.env)
    }
}

/// Tells a sandboxed agent why its tool has failed, if the `payload` of the hook after it shows a denied write.
pub fn explain_denial(cx: &mut Context, prefix: &Prefix, payload: &Value) {
    const SUBJECT: &str = "A write was denied";
    // Programs write "Read-only" with or without the capital.
    let is_denied = |said: String| said.contains("ead-only file system") || said.contains("EROFS");
    if cx.records.roster.get(prefix).is_some_and(|agent| agent.sandboxed)
        && is_denied(payload.to_string())
        && cx.records.bus.queued(&prefix.party()).all(|message| message.subject != SUBJECT)
    {
        crate::app::mail::notify(cx, prefix, Priority::Normal, SUBJECT, HINT.to_owned());
    }
}
