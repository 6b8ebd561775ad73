//! The verbs by which an agent writes down what it knows, sleeps, and wakes.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inspect;
use crate::app::kernel::verb::text;
use crate::app::{Access, Caller, Context, Outcome, Step, Verb, Wait, launch, sleep};
use crate::domain::agents::Lifecycle;
use crate::domain::memory::{self, Cause};
use crate::domain::{Prefix, Refusal, Span, secrets};
use crate::home::change::FileChange;

/// Replace your saved context.
///
/// Use the headings Repo state, Done, Next, Guardrails and Lessons. No secrets.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveContext {
    /// Markdown.
    #[arg(allow_hyphen_values = true)]
    text: String,
}

impl SaveContext {
    /// Far more than is worth reading at a wake.
    const LIMIT: usize = 256 << 10;
}

impl Verb for SaveContext {
    const NAME: &str = "save_context";
    const COMMAND: &[&str] = &["agent", "save"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let prefix = caller.agent().ok_or_else(|| {
            Refusal::new("only an agent has a context to save", "use `fleet --as NAME agent save`")
        })?;
        if self.text.trim().is_empty() || self.text.len() > Self::LIMIT {
            let message = format!(
                "a saved context holds 1 to {} bytes, and this has {}",
                Self::LIMIT,
                self.text.trim().len()
            );
            return Err(Refusal::new(
                message,
                "the last one is kept; write what you would need in order to carry on",
            ));
        }
        if let Some((line, kind)) = secrets::find(&self.text) {
            let hint = "it would go into git; say where the secret is kept (the operator's are in the home's private/), and save again";
            return Err(Refusal::new(format!("line {line} holds {kind}, so nothing was saved"), hint));
        }
        let (path, now) = (memory::document(prefix), cx.now);
        let result = json!({"path": cx.paths.home.join(&path)});
        cx.records.change(FileChange::Write { path, text: format!("{}\n", self.text.trim_end()) });
        cx.amend(prefix, |agent| (agent.saved, agent.unsaved) = (Some(now), false));
        cx.failures.clear(&sleep::failure_id(prefix));
        Outcome::done(result)
    }

    fn show(result: &Value) -> String {
        format!("Saved in {}.", text(result, "path"))
    }
}

/// Put yourself, or an agent below you, to sleep once it has saved its context. Mail wakes it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DehydrateAgent {
    /// The agent's name.
    prefix: Prefix,
    /// End it now, saved or not. For the operator.
    #[arg(long)]
    #[serde(default)]
    force: bool,
}

fn describe(cx: &Context, prefix: &Prefix) -> Result<Value, Refusal> {
    Ok(inspect::describe(cx, cx.records.roster().find(prefix)?))
}

/// Answers with the agent once `is_pending` no longer holds, or after `patience`; or with its failure.
fn once_settled(
    cx: &Context,
    prefix: Prefix,
    patience: Span,
    failure: String,
    is_pending: fn(&Context, &Prefix) -> bool,
) -> Step {
    let (interim, deadline) = (Some(describe(cx, &prefix)?), patience.after(cx.now));
    let check = move |cx: &mut Context| {
        let is_over = !is_pending(cx, &prefix) || deadline <= cx.now;
        is_over.then(|| cx.failures.get(&failure).map_or_else(|| describe(cx, &prefix).map(Into::into), Err))
    };
    Ok(Outcome::Wait(Wait { check: Box::new(check), deadline: Some(deadline), interim }))
}

/// How long a call waits for the sleep or the wake, which go on without it.
const PATIENCE: Span = Span::seconds(45);

impl Verb for DehydrateAgent {
    const NAME: &str = "dehydrate_agent";
    const COMMAND: &[&str] = &["agent", "dehydrate"];
    const ACCESS: Access = Access::Tool;
    const DOING: &str = "Waiting for it to save its context";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (prefix, agent) = (self.prefix.clone(), cx.records.roster().find(&self.prefix)?);
        caller.check_above(&prefix, cx.records.roster())?;
        if self.force {
            caller.check_operator("force")?;
        }
        if agent.lifecycle == Lifecycle::Unspawned || cx.launches.is_under_way(&prefix) {
            return Err(Refusal::new(
                format!("{prefix} is not running yet"),
                "list_fleet shows when it is live",
            ));
        }
        let has_pane = cx.panes.of_agent(&prefix).is_some();
        match agent.lifecycle {
            Lifecycle::Dehydrated => {}
            Lifecycle::Live if has_pane && !self.force => sleep::begin(cx, &prefix, Cause::Asked),
            _ => sleep::free(cx, &prefix, Lifecycle::Dehydrated),
        }
        // One that must fetch the request itself, or that is the caller, cannot save while this call waits.
        let harness = cx
            .records
            .roster()
            .get(&prefix)
            .and_then(|agent| cx.settings.harnesses().get(&agent.harness).ok());
        let can_wait = caller.agent() != Some(&prefix) && harness.is_some_and(|harness| harness.has_hooks());
        let is_pending = |cx: &Context, prefix: &Prefix| {
            cx.records.roster().get(prefix).is_some_and(|agent| agent.pending_sleep.is_some())
        };
        once_settled(
            cx,
            prefix,
            if can_wait { PATIENCE } else { Span::seconds(0) },
            sleep::failure_id(&self.prefix),
            is_pending,
        )
    }

    fn show(agent: &Value) -> String {
        let prefix = text(agent, "prefix");
        match text(agent, "waiting_for") {
            "save" => format!("{prefix} has been asked to save its context, and sleeps once it has."),
            _ => format!("{prefix} is {}.", text(agent, "lifecycle")),
        }
    }
}

/// Wake a sleeping agent below you. Mail does the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RehydrateAgent {
    /// The agent's name.
    prefix: Prefix,
    /// Start from its saved context; if false, resume its conversation.
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    fresh: Option<bool>,
    /// Wake it in another agent CLI, and so afresh.
    #[arg(long)]
    #[schemars(skip)]
    harness: Option<String>,
}

impl Verb for RehydrateAgent {
    const NAME: &str = "rehydrate_agent";
    const COMMAND: &[&str] = &["agent", "rehydrate"];
    const ACCESS: Access = Access::Tool;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let (prefix, agent) = (self.prefix.clone(), cx.records.roster().find(&self.prefix)?);
        caller.check_above(&prefix, cx.records.roster())?;
        match agent.lifecycle {
            Lifecycle::Unspawned => {
                return Err(Refusal::new(format!("{prefix} is only proposed"), "the operator approves it"));
            }
            Lifecycle::Live if self.harness.is_some() => {
                return Err(Refusal::new(format!("{prefix} is live"), "dehydrate it first"));
            }
            Lifecycle::Live => {
                sleep::withdraw(cx, &prefix);
                return Outcome::done(describe(cx, &prefix)?);
            }
            Lifecycle::Dehydrated | Lifecycle::Exited => {}
        }
        if let Some(name) = &self.harness {
            caller.check_operator("choosing a harness")?;
            let name = cx.settings.harnesses().get(name)?.name().to_owned();
            // Its model, flags and conversation mean nothing to another CLI.
            cx.amend(&prefix, |agent| {
                if agent.harness != name {
                    (agent.harness, agent.model, agent.args, agent.conversation) =
                        (name, None, Vec::new(), None);
                }
            });
        }
        cx.failures.clear(&launch::failure_id(&prefix));
        cx.risers.call(&prefix, cx.now, self.fresh);
        let is_pending =
            |cx: &Context, prefix: &Prefix| cx.risers.waits(prefix) || cx.launches.is_under_way(prefix);
        once_settled(cx, prefix, PATIENCE, launch::failure_id(&self.prefix), is_pending)
    }

    fn show(agent: &Value) -> String {
        match text(agent, "waiting_for") {
            "place" => {
                format!("{} wakes as soon as another agent can be put to sleep.", text(agent, "prefix"))
            }
            _ => super::spawn::SpawnAgent::show(agent),
        }
    }
}
