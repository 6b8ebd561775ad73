//! Adding agents to the fleet.

use super::portrait::Portrait;
use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::{launch, mail, ownership, usage};
use crate::domain::agents;
use crate::domain::config::SpawnPolicy;
use crate::git::worktree;
use crate::home::proposals::Proposal;
use crate::storage::init;

/// Add a long-lived specialist below you.
///
/// It may have to be approved.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SpawnAgent {
    /// Its name, such as `api`.
    pub prefix: Prefix,
    /// What it looks after, in a sentence.
    #[arg(required_unless_present = "from", default_value = "", hide_default_value = true)]
    pub responsibility: String,
    /// A file of `fleet agent export`, whose role, card and lessons it gets.
    #[arg(long, value_name = "FILE")]
    #[schemars(skip)]
    pub from: Option<PathBuf>,
    /// Its first mail.
    #[arg(long)]
    pub launch_prompt: Option<String>,
    /// `claude`, `codex`, `gemini`, `shell`, or one from fleet.yaml. For the architect and the operator.
    #[arg(long)]
    pub harness: Option<String>,
    /// The model, by its CLI's name for it.
    #[arg(long)]
    pub model: Option<String>,
    /// The default for a specialist: a git worktree of its own.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    pub worktree: Option<bool>,
    /// Patterns of the paths that it looks after. Of agents, only the architect may give them.
    #[arg(long)]
    #[serde(default)]
    pub owns: Vec<String>,
    /// The project that it belongs to.
    #[arg(long)]
    pub project: Option<String>,
    /// Flags for its CLI.
    #[arg(last = true)]
    #[serde(default)]
    #[schemars(skip)]
    pub args: Vec<String>,
    /// It is for `fleet do`, which alone sets this.
    #[arg(skip)]
    #[serde(skip)]
    pub job: bool,
}

impl SpawnAgent {
    /// The plainest terms.
    pub fn new(prefix: Prefix, responsibility: &str, harness: Option<String>) -> Self {
        Self {
            prefix,
            responsibility: responsibility.to_owned(),
            harness,
            from: None,
            launch_prompt: None,
            model: None,
            worktree: None,
            owns: Vec::new(),
            project: None,
            args: Vec::new(),
            job: false,
        }
    }

    fn spawn(self, caller: &Caller, portrait: Option<Portrait>, cx: &mut Context) -> Step<AgentView> {
        let isolated = self.worktree.unwrap_or(self.prefix != cx.settings.config().coordinator);
        let (possible, caller) = (self.groundwork(caller, isolated, cx)?, caller.clone());
        Outcome::work(possible, move |possible, cx| {
            possible?;
            let name = self.prefix.clone();
            let started = self.admit(&caller, isolated, cx)?;
            if let Some(portrait) = portrait {
                portrait.give(cx, &name);
            }
            Ok(started)
        })
    }

    fn check(&self, caller: &Caller, cx: &Context) -> Result<()> {
        let (config, roster, prefix) = (cx.settings.config(), &cx.records.roster, &self.prefix);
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
                refuse!(message, "leave them out");
            }
        }
        // A record whose first launch failed holds nothing worth keeping.
        if let Some(known) =
            roster.get(prefix).filter(|known| known.lifecycle != Lifecycle::Exited || known.folder.is_some())
        {
            let hint = match known.lifecycle {
                Lifecycle::Unspawned => format!("it waits for `fleet agent approve {prefix}`"),
                Lifecycle::Live | Lifecycle::Dehydrated => {
                    "choose another name, or write to it with send_message".to_owned()
                }
                _ => format!("choose another name, or resume it with `fleet agent restart {prefix}`"),
            };
            refuse!(format!("{prefix} already exists, and is {}", known.lifecycle), hint);
        }
        self.check_terms(cx)?;
        launch::check_room(cx)
    }

    /// Checks what is asked for, whoever asks and whenever it would start.
    fn check_terms(&self, cx: &Context) -> Result<()> {
        let prefix = &self.prefix;
        if cx.panes.of_agent(prefix).is_none() {
            super::check_no_pane(cx, prefix)?;
        }
        agents::responsibility(&self.responsibility)?;
        agents::model(self.model.as_deref().unwrap_or_default())?;
        ownership::patterns(cx, &self.owns)?;
        self.launch_prompt.as_deref().map_or(Ok(()), Message::check_body)
    }

    /// The harness asked for, or configured; else that of the parent or the architect; else the first installed.
    fn harness(&self, caller: &Caller, cx: &Context) -> Result<String> {
        let config = cx.settings.config();
        let kin = cx.records.roster.get(caller.agent().unwrap_or(&config.coordinator));
        let chosen = self.harness.clone().or(config.settings(&self.prefix).harness);
        let name = chosen.or_else(|| kin.map(|agent| agent.harness.clone())).unwrap_or_else(|| {
            let installed = cx.settings.harnesses().installed(cx.environment.search_path(&cx.paths).as_ref());
            installed.into_iter().find(|name| name != "shell").unwrap_or_else(|| "claude".to_owned())
        });
        Ok(cx.settings.harnesses().get(&name)?.name().to_owned())
    }

    pub fn record(&self, caller: &Caller, isolated: bool, cx: &Context) -> Result<Agent> {
        refuse_if!(
            caller.surface == crate::domain::witness::Surface::Headless,
            "a headless run may not spawn",
            "do the work yourself, or say in your hand-in what is left"
        );
        if let Some(task) = cx.records.tasks.of_worker(&self.prefix) {
            refuse!(format!("{} names the runs of task {}", self.prefix, task.id), "choose another name");
        }
        let (responsibility, harness) =
            (agents::responsibility(&self.responsibility)?, self.harness(caller, cx)?);
        Ok(Agent {
            parent: caller.agent().cloned(),
            model: agents::model(self.model.as_deref().unwrap_or_default())?,
            args: self.args.clone(),
            isolated,
            owns: ownership::patterns(cx, &self.owns)?.iter().map(ToString::to_string).collect(),
            project: self.project.as_deref().map(agents::project),
            color: cx.records.roster.free_color(),
            job: self.job,
            ..Agent::new(self.prefix.clone(), responsibility, harness, cx.now)
        })
    }

    /// The record of an agent that `proposed-agents.yaml` lists.
    pub fn proposed(proposal: &Proposal, cx: &Context) -> Result<Agent> {
        let harness = proposal.harness.as_ref().map(|name| match cx.settings.harnesses().get(name) {
            Ok(_) => name.clone(),
            Err(_) => name.to_lowercase(),
        });
        let spawn = Self {
            launch_prompt: proposal.launch_prompt.clone(),
            model: proposal.model.clone(),
            worktree: proposal.worktree,
            owns: proposal.paths.clone(),
            ..Self::new(proposal.name.clone(), &proposal.responsibility, harness)
        };
        spawn.check_terms(cx)?;
        spawn.record(&Caller::OPERATOR, spawn.worktree.unwrap_or(true), cx)
    }

    /// The terms of an agent of `fleet do`.
    pub fn for_job(prefix: Prefix, prompt: &str, harness: Option<String>, model: Option<String>) -> Self {
        let terms = Self::new(prefix, &Message::subject_from(prompt), harness);
        Self { launch_prompt: Some(prompt.to_owned()), model, job: true, ..terms }
    }

    /// Checks the terms, and returns the checks that block, for a worker.
    pub fn groundwork(
        &self,
        caller: &Caller,
        isolated: bool,
        cx: &Context,
    ) -> Result<impl FnOnce() -> Result<()> + Send + use<>> {
        self.check(caller, cx)?;
        let harness = cx.settings.harnesses().get(&self.harness(caller, cx)?)?;
        usage::check_launch(cx, &harness)?;
        let mut env = cx.environment.variables();
        env.extend(cx.settings.config().settings(&self.prefix).env);
        let paths = cx.paths.clone();
        Ok(move || {
            if isolated {
                worktree::check(&paths.project)?;
            }
            super::check_installed(&harness, env, &paths)?;
            // Made now, so that there is a map to which the agent's paths can be added.
            init::ensure_first(&paths)
        })
    }

    /// Stores the agent and its first mail, and starts it unless it is only a proposal.
    pub fn admit(self, caller: &Caller, isolated: bool, cx: &mut Context) -> Step<AgentView> {
        self.check(caller, cx)?;
        let agent = self.record(caller, isolated, cx)?;
        let to = Address::One(agent.party());
        if cx.records.roster.get(&self.prefix).is_some() {
            cx.record(Fact::AgentRemoved { prefix: self.prefix.clone() });
        }
        cx.record(Fact::Agent(agent));
        // A file may have been dropped for it before it existed.
        cx.effect(Effect::LookForDrops);
        if let Some(body) = self.launch_prompt.filter(|body| !body.trim().is_empty()) {
            let subject = if self.job { "Your job" } else { "Your first task" };
            let first = mail::compose(cx, &caller.party, to, subject, body)?;
            mail::send(cx, first);
        }
        if caller.agent().is_some() && cx.settings.config().spawn == SpawnPolicy::Ask {
            cx.note(caller.party.clone(), EventKind::Lifecycle, &format!("proposed {}", self.prefix.short()));
        } else {
            launch::start(cx, &self.prefix)?;
        }
        view::once_launched(cx, self.prefix)
    }
}

impl Verb for SpawnAgent {
    type Output = AgentView;
    const NAME: &str = "spawn_agent";
    const COMMAND: &[&str] = &["agent", "spawn"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::Adds;
    const PLAIN_ARGS: &[&str] = &["worktree"];
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const DOING: &str = "Setting up the agent";
    const BARS_JOBS: bool = true;
    const ARCHITECT_ARGS: &[&str] = &["harness", "owns", "model", "worktree", "project"];
    const WITNESS: Witnessed = Some((Move::Prompt, &["prefix", "responsibility"]));

    fn run(mut self, caller: &Caller, cx: &mut Context) -> Step<AgentView> {
        let Some(file) = self.from.take() else { return self.spawn(caller, None, cx) };
        caller.check_operator("spawning from a file")?;
        let (caller, home, name) = (caller.clone(), cx.paths.home.clone(), self.prefix.clone());
        Outcome::work(
            move || Portrait::read(&file, &home, &name),
            move |portrait, cx| {
                let portrait = portrait?;
                if self.responsibility.is_empty() {
                    self.responsibility.clone_from(&portrait.responsibility);
                }
                self.spawn(&caller, Some(portrait), cx)
            },
        )
    }

    fn localize(&mut self, here: &Path) {
        self.from = self.from.take().map(|file| here.join(file));
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}

/// Start the architect, who keeps the spec and the architecture and proposes specialists.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct StartArchitect {
    /// The agent CLI to run it in.
    #[arg(long)]
    pub harness: Option<String>,
    /// Its first mail.
    #[arg(long)]
    pub launch_prompt: Option<String>,
}

impl Verb for StartArchitect {
    type Output = AgentView;
    const NAME: &str = "start_architect";
    const COMMAND: &[&str] = &["agent", "architect"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<AgentView> {
        let prefix = cx.settings.config().coordinator.clone();
        let plain = SpawnAgent::new(prefix, "The spec, the architecture and the roster", self.harness);
        SpawnAgent { launch_prompt: self.launch_prompt, ..plain }.run(caller, cx)
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}

/// Adds an agent that is first heard of as a session outside the panes.
pub fn add_outsider(cx: &mut Context, prefix: &Prefix) -> Result<()> {
    let spawn = SpawnAgent::new(
        prefix.clone(),
        "What the operator gives it, in a session outside fleet's panes",
        None,
    );
    spawn.check_terms(cx)?;
    cx.record(Fact::Agent(Agent {
        // It has no process of fleet's, and takes no place under the limit.
        lifecycle: Lifecycle::Exited,
        folder: Some(cx.paths.project.clone()),
        launch: Some(LaunchId::new(format!("{:016x}", crate::os::process::random()))),
        ..spawn.record(&Caller::OPERATOR, false, cx)?
    }));
    cx.effect(Effect::LookForDrops);
    Ok(())
}
