//! Adding agents to the fleet.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spec::text;
use super::{Access, Caller, Context, Effect, Outcome, Step, Verb, launch, post};
use crate::domain::agents::{Agent, Lifecycle};
use crate::domain::bus::{Message, Priority};
use crate::domain::config::SpawnPolicy;
use crate::domain::timeline::EventKind;
use crate::domain::{Address, Fact, Party, Prefix, Refusal};
use crate::git::worktree;
use crate::home::init;
use crate::home::proposals::Proposal;

/// The most characters in a responsibility, which goes into every prompt and roster.
pub(super) const RESPONSIBILITY_LIMIT: usize = 2000;

/// Add a long-lived specialist below you.
///
/// The operator may have to approve it first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnAgent {
    /// Its name, such as `api-`.
    prefix: Prefix,
    /// What it looks after, in a sentence.
    responsibility: String,
    /// Its first mail.
    #[arg(long)]
    launch_prompt: Option<String>,
    /// `claude`, `codex`, `gemini`, `shell`, or one from fleet.yaml. For the architect and the operator.
    #[arg(long)]
    harness: Option<String>,
    /// The model, by its CLI's name for it.
    #[arg(long)]
    model: Option<String>,
    /// The default for a specialist: a git worktree of its own.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    worktree: Option<bool>,
    /// Patterns of the paths that it looks after. For the architect and the operator.
    #[arg(long)]
    #[serde(default)]
    owns: Vec<String>,
    /// The project that it belongs to.
    #[arg(long)]
    project: Option<String>,
    /// Flags for its CLI.
    #[arg(last = true)]
    #[serde(default)]
    #[schemars(skip)]
    args: Vec<String>,
    /// It is for `fleet do`, which alone sets this.
    #[arg(skip)]
    #[serde(skip)]
    job: bool,
}

impl SpawnAgent {
    fn check(&self, caller: &Caller, cx: &Context) -> Result<(), Refusal> {
        let (config, roster, prefix) = (cx.settings.config(), cx.records.roster(), &self.prefix);
        cx.settings.check()?;
        if !self.args.is_empty() {
            caller.check_operator("giving an agent flags")?;
        }
        if let Some(parent) = caller.agent() {
            roster.check_depth(parent, config.limits)?;
            if *prefix == config.coordinator {
                caller.check_operator("starting the architect")?;
            }
            if *parent != config.coordinator && (self.harness.is_some() || !self.owns.is_empty()) {
                let message = format!("only {} and the operator may set harness or owns", config.coordinator);
                return Err(Refusal::new(message, "leave them out"));
            }
        }
        // A record whose first launch failed holds nothing worth keeping.
        if let Some(known) =
            roster.get(prefix).filter(|known| known.lifecycle != Lifecycle::Exited || known.folder.is_some())
        {
            let hint = match known.lifecycle {
                Lifecycle::Unspawned => format!("it waits for the operator: `fleet agent approve {prefix}`"),
                Lifecycle::Live | Lifecycle::Dehydrated => {
                    "choose another name, or write to it with send_message".to_owned()
                }
                _ => format!("choose another name, or resume it with `fleet agent restart {prefix}`"),
            };
            return Err(Refusal::new(format!("{prefix} already exists, and is {}", known.lifecycle), hint));
        }
        self.check_terms(cx)?;
        roster.check_room(cx.launches.preparing(), config.limits)
    }

    /// Checks what is asked for, whoever asks and whenever it would start.
    fn check_terms(&self, cx: &Context) -> Result<(), Refusal> {
        let prefix = &self.prefix;
        if cx.panes.of_agent(prefix).is_none() {
            cx.panes.check_name(prefix.as_str()).and(cx.panes.check_name(prefix.short()))?;
        }
        if self.responsibility.trim().is_empty() || self.responsibility.chars().count() > RESPONSIBILITY_LIMIT
        {
            let message = format!("a responsibility has 1 to {RESPONSIBILITY_LIMIT} characters");
            return Err(Refusal::new(message, "say what it looks after, and put the rest in launch_prompt"));
        }
        let is_odd = |model: &&String| {
            model.starts_with('-') || model.contains(|c: char| c.is_whitespace() || c.is_control())
        };
        if let Some(model) = self.model.as_ref().filter(is_odd) {
            return Err(Refusal::new(format!("{model:?} cannot name a model"), "use a name such as sonnet"));
        }
        super::grants::patterns(cx, &self.owns)?;
        self.launch_prompt.as_deref().map_or(Ok(()), Message::check_body)
    }

    /// The harness asked for, or configured; else that of the parent or the architect; else the first installed.
    fn harness(&self, caller: &Caller, cx: &Context) -> Result<String, Refusal> {
        let config = cx.settings.config();
        let kin = cx.records.roster().get(caller.agent().unwrap_or(&config.coordinator));
        let chosen = self.harness.clone().or(config.settings(&self.prefix).harness);
        let name = chosen.or_else(|| kin.map(|agent| agent.harness.clone())).unwrap_or_else(|| {
            let installed =
                cx.settings.harnesses().installed(cx.environment.get("PATH").unwrap_or_default().as_ref());
            installed.into_iter().find(|name| name != "shell").unwrap_or_else(|| "claude".to_owned())
        });
        Ok(cx.settings.harnesses().get(&name)?.name().to_owned())
    }

    pub(super) fn record(&self, caller: &Caller, isolated: bool, cx: &Context) -> Result<Agent, Refusal> {
        if caller.surface == crate::domain::witness::Surface::Headless {
            return Err(Refusal::new(
                "a headless run may not spawn",
                "do the work yourself, or say in your hand-in what is left",
            ));
        }
        if let Some(task) = cx.records.ledger().tasks().of_worker(&self.prefix) {
            return Err(Refusal::new(
                format!("{} names the runs of task {}", self.prefix, task.id),
                "choose another name",
            ));
        }
        Ok(Agent {
            harness: self.harness(caller, cx)?,
            prefix: self.prefix.clone(),
            responsibility: self.responsibility.split_whitespace().collect::<Vec<_>>().join(" "),
            parent: caller.agent().cloned(),
            lifecycle: Lifecycle::Unspawned,
            model: self.model.clone().filter(|model| !model.is_empty()),
            args: self.args.clone(),
            isolated,
            folder: None,
            branch: None,
            conversation: None,
            launch: None,
            owns: super::grants::patterns(cx, &self.owns)?.iter().map(ToString::to_string).collect(),
            project: self.project.clone(),
            color: cx.records.roster().free_color(),
            slot: None,
            created: cx.now,
            saved: None,
            unsaved: false,
            bedtime: None,
            job: self.job,
            stem: None,
            adopted: None,
            slept: None,
            context_percent: None,
        })
    }

    /// The record of an agent that `proposed-agents.yaml` lists.
    pub(super) fn proposed(proposal: &Proposal, cx: &Context) -> Result<Agent, Refusal> {
        let spawn = Self {
            prefix: proposal.name.clone(),
            responsibility: proposal.responsibility.clone(),
            launch_prompt: proposal.launch_prompt.clone(),
            harness: proposal.harness.as_ref().map(|name| match cx.settings.harnesses().get(name) {
                Ok(_) => name.clone(),
                Err(_) => name.to_lowercase(),
            }),
            model: proposal.model.clone(),
            worktree: proposal.worktree,
            owns: proposal.paths.clone(),
            project: None,
            args: Vec::new(),
            job: false,
        };
        spawn.check_terms(cx)?;
        spawn.record(&Caller::OPERATOR, spawn.worktree.unwrap_or(true), cx)
    }

    /// The record of an agent that is first heard of as a session outside the panes.
    pub(super) fn outsider(prefix: &Prefix, cx: &Context) -> Result<Agent, Refusal> {
        let terms = json!({"prefix": prefix, "responsibility": "What the operator gives it, in a session outside fleet's panes"});
        let spawn: Self =
            serde_json::from_value(terms).map_err(|error| Refusal::new(error, "choose another name"))?;
        spawn.check_terms(cx)?;
        Ok(Agent {
            // It has no process of fleet's, and takes no place under the limit.
            lifecycle: Lifecycle::Exited,
            folder: Some(cx.site.project.clone()),
            launch: Some(format!("{:016x}", crate::os::process::random())),
            ..spawn.record(&Caller::OPERATOR, false, cx)?
        })
    }

    /// The terms of an agent of `fleet do`.
    pub(super) fn for_job(
        prefix: Prefix,
        prompt: &str,
        harness: Option<String>,
        model: Option<String>,
    ) -> Self {
        Self {
            prefix,
            responsibility: Message::subject_from(prompt.trim()),
            launch_prompt: Some(prompt.to_owned()),
            harness,
            model,
            worktree: None,
            owns: Vec::new(),
            project: None,
            args: Vec::new(),
            job: true,
        }
    }

    /// Checks the terms, and returns the checks that block, for a worker.
    pub(super) fn groundwork(
        &self,
        caller: &Caller,
        isolated: bool,
        cx: &Context,
    ) -> Result<impl FnOnce() -> Result<(), Refusal> + Send + use<>, Refusal> {
        self.check(caller, cx)?;
        let harness = cx.settings.harnesses().get(&self.harness(caller, cx)?)?;
        let mut env = cx.environment.variables();
        env.extend(cx.settings.config().settings(&self.prefix).env);
        let site = cx.site.clone();
        Ok(move || {
            if isolated {
                worktree::check(&site.project)?;
            }
            harness.check_installed(&env, &site.project)?;
            // Made now, so that there is a map to which the agent's paths can be added.
            init::ensure_first(&site)
        })
    }

    /// Stores the agent and its first mail, and starts it unless it is only a proposal.
    pub(super) fn admit(self, caller: &Caller, isolated: bool, cx: &mut Context) -> Step {
        self.check(caller, cx)?;
        let agent = self.record(caller, isolated, cx)?;
        let to = Address::One(agent.party());
        if cx.records.roster().get(&self.prefix).is_some() {
            cx.record(Fact::AgentRemoved { prefix: self.prefix.clone() });
        }
        cx.record(Fact::Agent(agent));
        // A file may have been dropped for it before it existed.
        cx.effects.push(Effect::LookForDrops);
        if let Some(body) = self.launch_prompt.filter(|body| !body.trim().is_empty()) {
            let subject = if self.job { "Your job" } else { "Your first task" };
            let first = post::compose(cx, &caller.party, to, subject, body)?;
            post::send(cx, first);
        }
        if caller.agent().is_some() && cx.settings.config().spawn == SpawnPolicy::Ask {
            cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("proposed {}", self.prefix.short()));
        } else {
            launch::start(cx, &self.prefix)?;
        }
        launch::outcome(cx, self.prefix)
    }
}

impl Verb for SpawnAgent {
    const NAME: &str = "spawn_agent";
    const COMMAND: &[&str] = &["agent", "spawn"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let isolated = self.worktree.unwrap_or(self.prefix != cx.settings.config().coordinator);
        let (possible, caller) = (self.groundwork(caller, isolated, cx)?, caller.clone());
        Ok(Outcome::work(possible, move |possible, cx| {
            possible.and_then(|()| self.admit(&caller, isolated, cx))
        }))
    }

    fn show(agent: &Value) -> String {
        let prefix = text(agent, "prefix");
        match text(agent, "waiting_for") {
            "trust" => format!("{prefix} waits for you to approve what it would run: see `fleet trust`."),
            "hold" => format!("{prefix} starts later: {}.", text(&agent["held"], "why")),
            "approval" => format!("{prefix} is proposed, and waits for the operator."),
            _ => format!("{prefix} is {} in {}.", text(agent, "lifecycle"), text(agent, "folder")),
        }
    }
}

/// Start the architect, who keeps the spec and the architecture and proposes specialists.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StartArchitect {
    /// The agent CLI to run it in.
    #[arg(long)]
    harness: Option<String>,
}

impl Verb for StartArchitect {
    const NAME: &str = "start_architect";
    const COMMAND: &[&str] = &["agent", "architect"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let spawn = SpawnAgent {
            prefix: cx.settings.config().coordinator.clone(),
            responsibility: "The spec, the architecture and the roster".to_owned(),
            harness: self.harness,
            launch_prompt: None,
            model: None,
            worktree: None,
            owns: Vec::new(),
            project: None,
            args: Vec::new(),
            job: false,
        };
        spawn.run(caller, cx)
    }

    fn show(agent: &Value) -> String {
        SpawnAgent::show(agent)
    }
}

/// The agent, if it is only proposed.
fn proposal<'a>(cx: &'a Context, prefix: &Prefix) -> Result<&'a Agent, Refusal> {
    let agent = cx.records.roster().find(prefix)?;
    if agent.lifecycle == Lifecycle::Unspawned && !cx.launches.is_under_way(prefix) {
        return Ok(agent);
    }
    Err(Refusal::new(
        format!("{prefix} is no proposal: it has been started"),
        "`fleet needs` lists what waits for you",
    ))
}

/// Start an agent that another has proposed.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApproveAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl Verb for ApproveAgent {
    const NAME: &str = "approve_agent";
    const COMMAND: &[&str] = &["agent", "approve"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        proposal(cx, &self.prefix)?;
        launch::start(cx, &self.prefix)?;
        launch::outcome(cx, self.prefix)
    }

    fn show(agent: &Value) -> String {
        SpawnAgent::show(agent)
    }
}

/// Turn down a proposed agent, and tell the one who proposed it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RejectAgent {
    /// The agent's name.
    prefix: Prefix,
}

impl Verb for RejectAgent {
    const NAME: &str = "reject_agent";
    const COMMAND: &[&str] = &["agent", "reject"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (prefix, parent) = (&self.prefix, proposal(cx, &self.prefix)?.parent.clone());
        cx.launches.cancel(prefix);
        cx.record(Fact::AgentRemoved { prefix: prefix.clone() });
        cx.note(Party::Operator, EventKind::Lifecycle, &format!("turned down {}", prefix.short()));
        if let Some(parent) = parent {
            let body = format!("{prefix} will not be started, and the mail sent to it will not be answered.");
            post::notify(cx, &parent, Priority::Normal, &format!("The operator turned down {prefix}"), body);
        }
        Outcome::done(json!({"prefix": prefix}))
    }
}
