//! Steering the attached clients from outside.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::app::{Caller, Context, Effect, ForClients, Outcome, Step, Verb};
use crate::domain::windows::Layout;

/// Show a pane, in every attached client and in the next to attach.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FocusPane {
    /// The name of a pane or an agent.
    name: String,
}

impl Verb for FocusPane {
    const NAME: &str = "focus_pane";
    const COMMAND: &[&str] = &["focus"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        let pane = cx.panes.find(&self.name)?;
        cx.effects.push(Effect::Clients(ForClients::Focus(pane.id)));
        Outcome::done(json!({"name": pane.name}))
    }
}

/// Arrange the panes, in every attached client and in the next to attach.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetLayout {
    /// How to arrange them.
    #[arg(value_enum)]
    layout: Layout,
}

impl Verb for SetLayout {
    const NAME: &str = "set_layout";
    const COMMAND: &[&str] = &["layout"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        cx.effects.push(Effect::Clients(ForClients::Layout(self.layout)));
        Outcome::done(json!({"layout": self.layout}))
    }
}

/// Detach every client. All else keeps running.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Detach {}

impl Verb for Detach {
    const NAME: &str = "detach";
    const COMMAND: &[&str] = &["detach"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        cx.effects.push(Effect::Clients(ForClients::Detach));
        Outcome::done(
            json!({"detached": cx.presence.clients, "blocking": crate::app::control::outlook::gather(cx)}),
        )
    }

    fn show(result: &serde_json::Value) -> String {
        crate::app::control::outlook::lines(result).unwrap_or_default()
    }
}
