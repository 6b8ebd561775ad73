//! Changing an agent's record.

use super::view::{self, AgentView};
use crate::app::prelude::*;

/// Change what an agent looks after, what it runs, or whom it is below.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct SetAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// What it looks after, in a sentence.
    #[arg(long)]
    pub responsibility: Option<String>,
    /// The model, by its CLI's name for it; or `default`.
    #[arg(long)]
    pub model: Option<String>,
    /// Another CLI, in which it begins a new conversation from its memory. Not while it is live.
    #[arg(long)]
    pub harness: Option<String>,
    /// The agent that it is below; or `operator`.
    #[arg(long)]
    pub parent: Option<Party>,
    /// The project that it belongs to; or nothing, as in `--project=`.
    #[arg(long)]
    pub project: Option<String>,
    /// Patterns of more paths for it to look after.
    #[arg(long)]
    #[serde(default)]
    pub owns: Vec<String>,
    /// Take away the flags that it was given.
    #[arg(long)]
    #[serde(default)]
    pub no_args: bool,
    /// Flags for its CLI, in place of those that it was given.
    #[arg(last = true)]
    #[serde(default)]
    pub args: Vec<String>,
}

output! { ChangedAgent { #[serde(flatten)] agent: AgentView, needs_restart: bool, changed: bool } }

impl SetAgent {
    /// The record as it is, and as it would be.
    fn versions(&self, cx: &Context) -> Result<(Agent, Agent)> {
        let (prefix, roster) = (&self.prefix, &cx.records.roster);
        let old = super::settled(cx, prefix)?.clone();
        let mut new = old.clone();
        if let Some(name) = self.harness.clone().filter(|name| *name != old.harness) {
            new.change_cli(cx.settings.harnesses().get(&name)?.name());
            // The operator chose this CLI, so the settings in `fleet.yaml` apply to it.
            new.moved_from = None;
            refuse_if!(
                old.lifecycle == Lifecycle::Live,
                "{prefix} is live, and its conversation cannot move to another CLI",
                "`fleet agent dehydrate {prefix}` has it save what it knows; or use `fleet agent move`"
            );
        }
        if let Some(words) = &self.responsibility {
            new.responsibility = super::responsibility(words)?;
        }
        if let Some(name) = &self.model {
            new.model = super::model(name)?;
        }
        if let Some(parent) = &self.parent {
            new.parent =
                parent.agent().map(|name| roster.find(name)).transpose()?.map(|above| above.prefix.clone());
            if new.parent != old.parent
                && new.parent.as_ref().is_some_and(|above| roster.is_within(above, prefix))
            {
                refuse!("{prefix} cannot be below itself", "first give {parent} another parent");
            }
        }
        if let Some(project) = &self.project {
            new.project = Some(super::project(project)).filter(|name| !name.is_empty());
        }
        if self.no_args || !self.args.is_empty() {
            new.args.clone_from(&self.args);
        }
        Ok((old, new))
    }
}

impl Verb for SetAgent {
    type Output = ChangedAgent;
    const NAME: &str = "set_agent";
    const COMMAND: &[&str] = &["agent", "set"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<ChangedAgent> {
        self.versions(cx)?;
        super::assign(cx, self.prefix.clone(), self.owns.clone(), move |cx| {
            let ((old, new), prefix) = (self.versions(cx)?, &self.prefix);
            let is_behind = old.lifecycle == Lifecycle::Live
                && (&old.responsibility, &old.model, &old.args)
                    != (&new.responsibility, &new.model, &new.args);
            let changed = new != old || !self.owns.is_empty();
            let described =
                ChangedAgent { agent: view::describe(cx, &new), needs_restart: is_behind, changed };
            if new != old {
                cx.note(Party::Operator, EventKind::Lifecycle, &format!("changed {}", prefix.short()));
            }
            cx.amend(prefix, |agent| *agent = new);
            Outcome::done(described)
        })
    }

    fn show(
        ChangedAgent { agent: AgentView { prefix, .. }, needs_restart, changed }: ChangedAgent,
    ) -> String {
        match (needs_restart, changed) {
            (true, _) => format!(
                "Changed {prefix}. Its CLI follows at its next start: `fleet agent restart {prefix}`."
            ),
            (false, true) => format!("Changed {prefix}."),
            (false, false) => format!("{prefix} is as it was."),
        }
    }
}
