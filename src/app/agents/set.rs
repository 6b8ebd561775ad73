//! Changing an agent's record.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inspect;
use crate::app::kernel::verb::text;
use crate::app::{Caller, Context, Outcome, Step, Verb};
use crate::domain::agents::Lifecycle;
use crate::domain::timeline::EventKind;
use crate::domain::{Party, Prefix, Refusal};

/// Change what an agent looks after, what it runs, or whom it is below.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetAgent {
    /// The agent's name.
    prefix: Prefix,
    /// What it looks after, in a sentence.
    #[arg(long)]
    responsibility: Option<String>,
    /// The model, by its CLI's name for it; or `default`.
    #[arg(long)]
    model: Option<String>,
    /// Another CLI, in which it begins a new conversation from its saved context. Not while it is live.
    #[arg(long)]
    harness: Option<String>,
    /// The agent that it is below; or `operator`.
    #[arg(long)]
    parent: Option<Party>,
    /// The project that it belongs to; or nothing, as in `--project=`.
    #[arg(long)]
    project: Option<String>,
    /// Patterns of more paths for it to look after.
    #[arg(long)]
    #[serde(default)]
    owns: Vec<String>,
    /// Take away the flags that it was given.
    #[arg(long)]
    #[serde(default)]
    no_args: bool,
    /// Flags for its CLI, in place of those that it was given.
    #[arg(last = true)]
    #[serde(default)]
    args: Vec<String>,
}

impl Verb for SetAgent {
    const NAME: &str = "set_agent";
    const COMMAND: &[&str] = &["agent", "set"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let (prefix, roster) = (&self.prefix, cx.records.roster());
        let old = super::settled(cx, prefix)?.clone();
        let mut new = old.clone();
        if let Some(name) = self.harness.filter(|name| *name != old.harness) {
            new.harness = cx.settings.harnesses().get(&name)?.name().to_owned();
            if old.lifecycle == Lifecycle::Live {
                return Err(Refusal::new(
                    format!("{prefix} is live, and its conversation cannot move to another CLI"),
                    format!("`fleet agent dehydrate {prefix}` has it save what it knows; then try again"),
                ));
            }
            // Each of these means something only to the CLI that it had.
            (new.conversation, new.model, new.args, new.context_percent) = (None, None, Vec::new(), None);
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
                return Err(Refusal::new(
                    format!("{prefix} cannot be below itself"),
                    format!("first give {parent} another parent"),
                ));
            }
        }
        if let Some(project) = self.project {
            new.project = Some(project.trim().to_owned()).filter(|name| !name.is_empty());
        }
        if self.no_args || !self.args.is_empty() {
            new.args = self.args;
        }
        super::assign(cx, prefix, &self.owns)?;
        let is_behind = old.lifecycle == Lifecycle::Live
            && (&old.responsibility, &old.model, &old.args) != (&new.responsibility, &new.model, &new.args);
        let mut described = inspect::describe(cx, &new);
        described["needs_restart"] = is_behind.into();
        described["changed"] = (new != old || !self.owns.is_empty()).into();
        if new != old {
            cx.note(Party::Operator, EventKind::Lifecycle, &format!("changed {}", prefix.short()));
        }
        cx.amend(prefix, |agent| *agent = new);
        Outcome::done(described)
    }

    fn show(agent: &Value) -> String {
        let prefix = text(agent, "prefix");
        if agent["needs_restart"] == true {
            format!("Changed {prefix}. Its CLI follows at its next start: `fleet agent restart {prefix}`.")
        } else if agent["changed"] == true {
            format!("Changed {prefix}.")
        } else {
            format!("{prefix} is as it was.")
        }
    }
}
