//! What will stand still once the operator has gone.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attention;
use crate::app::kernel::verb::{items, text};
use crate::app::{Caller, Context, Outcome, Step, Verb, throttle};
use crate::domain::activity::{Activity, InputBox};
use crate::domain::attention::NeedKind;
use crate::domain::courier::Doorbell;
use crate::panes::Pane;

/// Say what is blocked, or about to be, if you leave now. Detaching prints the same.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outlook {}

/// What is likely to stop the agent in a pane.
fn risk(cx: &Context, pane: &Pane) -> Option<Value> {
    let (prefix, cli) = (pane.agent.as_ref()?, pane.cli.as_ref()?);
    let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
    let is_typed_at = matches!(harness.doorbell(), Doorbell::Typed { .. });
    let (kind, text) = if is_typed_at && harness.input_box(&pane.terminal) == InputBox::Draft {
        ("draft", "has a draft in its input box, so mail cannot wake it")
    } else if cli.has_asked && cli.condition.activity() == Activity::Working {
        ("may_ask", "has asked permission before, and may stop to ask again")
    } else {
        return None;
    };
    Some(json!({"kind": kind, "agent": prefix, "text": format!("{prefix} {text}")}))
}

pub fn gather(cx: &Context) -> Vec<Value> {
    let held = throttle::throttle(cx).paused.and_then(|_| throttle::on_starting(cx, None));
    let held = held.map(|hold| json!({"kind": hold.kind, "agent": null, "text": hold.why}));
    // Nobody waits for the operator to read their mail.
    let needs = attention::gather(cx).into_iter().filter(|need| !matches!(need.kind, NeedKind::Mail { .. }));
    let needs =
        needs.map(|need| json!({"kind": json!(need.kind)["kind"], "agent": need.agent, "text": need.title}));
    held.into_iter().chain(needs).chain(cx.panes.iter().filter_map(|pane| risk(cx, pane))).collect()
}

/// The lines that tell of a result's `blocking`; none if nothing is.
pub fn lines(result: &Value) -> Option<String> {
    const SHOWN: usize = 10;
    let line = |item| format!("\n  - {}", text(item, "text").replace(char::is_control, " "));
    let mut all: Vec<String> = items(result, "blocking").map(line).collect();
    if all.len() > SHOWN {
        let more = all.split_off(SHOWN).len();
        all.push(format!("\n  and {more} more: see `fleet needs`"));
    }
    (!all.is_empty()).then(|| format!("While you are away:{}", all.concat()))
}

impl Verb for Outlook {
    const NAME: &str = "outlook";
    const COMMAND: &[&str] = &["outlook"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        Outcome::done(json!({"blocking": gather(cx)}))
    }

    fn show(result: &Value) -> String {
        lines(result).unwrap_or_else(|| "Nothing is about to block.".to_owned())
    }
}
