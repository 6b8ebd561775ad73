//! The verbs that put an agent to sleep and wake it.

use super::view::{self, AgentView, WaitingFor};
use crate::app::prelude::*;
use crate::app::{launch, sleep};
use crate::domain::sleep::Cause;

/// Put yourself, or an agent below you, to sleep once it has saved its memory. Mail wakes it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct DehydrateAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// End it now, saved or not. Not for agents.
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

/// How long a call waits for the sleep or the wake, which go on without it.
const PATIENCE: Span = Span::seconds(45);

impl Verb for DehydrateAgent {
    type Output = AgentView;
    const NAME: &str = "dehydrate_agent";
    const COMMAND: &[&str] = &["agent", "dehydrate"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const TOPIC: Option<Topic> = Some(Topic::Children);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;
    const DOING: &str = "Waiting for it to save its memory";
    const ARCHITECT_ARGS: &[&str] = &["force"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<AgentView> {
        let (prefix, agent) = (self.prefix.clone(), cx.records.roster.find(&self.prefix)?);
        caller.check_above(&prefix, &cx.records.roster)?;
        if self.force {
            caller.check_operator("force")?;
        }
        if agent.lifecycle == Lifecycle::Unspawned || launch::is_under_way(cx, &prefix) {
            refuse!("{prefix} is not running yet", "list_fleet shows when it is live");
        }
        let has_pane = cx.panes.of_agent(&prefix).is_some();
        match agent.lifecycle {
            Lifecycle::Dehydrated => {}
            Lifecycle::Live if has_pane && !self.force => sleep::begin(cx, &prefix, Cause::Asked),
            _ => sleep::free(cx, &prefix, Lifecycle::Dehydrated),
        }
        // Do not wait if the agent is the caller, or has no hooks: it could not save meanwhile.
        let harness =
            cx.records.roster.get(&prefix).and_then(|agent| cx.settings.harnesses().get(&agent.harness).ok());
        let can_wait = caller.agent() != Some(&prefix) && harness.is_some_and(|harness| harness.has_hooks());
        let is_pending = |cx: &Context, prefix: &Prefix| {
            cx.records.roster.get(prefix).is_some_and(|agent| agent.pending_sleep.is_some())
        };
        let deadline = if can_wait { PATIENCE.after(cx.now) } else { cx.now };
        view::once_settled(cx, prefix, Some(deadline), sleep::failure_id, is_pending)
    }

    fn show(AgentView { prefix, waiting_for, lifecycle, .. }: AgentView) -> String {
        match waiting_for {
            Some(WaitingFor::Save) => {
                format!("{prefix} has been asked to save its memory, and sleeps once it has.")
            }
            _ => format!("{prefix} is {lifecycle}."),
        }
    }
}

/// Wake a sleeping agent below you. Mail does the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RehydrateAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// Start from its memory; if false, resume its conversation.
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub fresh: Option<bool>,
    /// Wake it in another agent CLI, and so afresh.
    #[arg(long)]
    #[schemars(skip)]
    pub harness: Option<String>,
}

impl Verb for RehydrateAgent {
    type Output = AgentView;
    const NAME: &str = "rehydrate_agent";
    const COMMAND: &[&str] = &["agent", "rehydrate"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const MUTATION: Mutation = Mutation::Adds;
    const TOPIC: Option<Topic> = Some(Topic::Children);
    const FOR_PEOPLE: &[&str] = view::FOR_PEOPLE;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<AgentView> {
        let (prefix, agent) = (self.prefix.clone(), cx.records.roster.find(&self.prefix)?);
        caller.check_above(&prefix, &cx.records.roster)?;
        match agent.lifecycle {
            Lifecycle::Unspawned => {
                refuse!("{prefix} is only proposed", "`fleet agent approve {prefix}` starts it");
            }
            Lifecycle::Live if self.harness.is_some() => {
                refuse!("{prefix} is live", "it must be asleep first");
            }
            Lifecycle::Live => {
                sleep::withdraw(cx, &prefix);
                return view::answer(cx, &prefix);
            }
            Lifecycle::Dehydrated | Lifecycle::Exited => {}
        }
        if let Some(name) = &self.harness {
            caller.check_operator("choosing an agent CLI")?;
            let name = cx.settings.harnesses().get(name)?.name().to_owned();
            cx.amend(&prefix, |agent| {
                if agent.harness != name {
                    agent.change_cli(&name);
                    // The operator chose this CLI, so the settings in `fleet.yaml` apply to it.
                    agent.moved_from = None;
                }
            });
        }
        // A teammate's agent with no folder, flags or model runs only what this machine has configured,
        // so the operator approves it by waking it.
        let is_plain = |agent: &&Agent| {
            agent.folder.is_none()
                && agent.args.is_empty()
                && agent.model.is_none()
                && agent.adopted.is_none()
        };
        if let Some(agent) =
            cx.records.roster.get(&prefix).filter(is_plain).filter(|_| caller.party == Party::Operator)
        {
            cx.vouch(crate::home::terms::of_agent(agent));
        }
        cx.failures.clear(&launch::failure_id(&prefix));
        sleep::wake(cx, &prefix, self.fresh);
        let is_pending =
            |cx: &Context, prefix: &Prefix| sleep::is_waking(cx, prefix) || launch::is_under_way(cx, prefix);
        view::once_settled(cx, prefix, Some(PATIENCE.after(cx.now)), launch::failure_id, is_pending)
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }
}
