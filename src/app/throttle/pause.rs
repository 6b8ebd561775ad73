//! The operator's brakes: pausing the fleet, stopping its turns, and going on.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::outage;
use crate::app::kernel::verb::{items, text};
use crate::app::{Caller, Context, Outcome, Step, Verb, throttle};
use crate::domain::Party;
use crate::domain::activity::{Activity, InputBox};
use crate::domain::courier::Doorbell;
use crate::domain::timeline::EventKind;

fn set_paused(cx: &mut Context, paused: bool) {
    if throttle::throttle(cx).paused.is_some() != paused {
        let since = paused.then_some(cx.now);
        throttle::amend(cx, |throttle| throttle.paused = since);
        let what = if paused { "paused the fleet" } else { "let the fleet go on" };
        cx.note(Party::Operator, EventKind::Lifecycle, what);
    }
}

/// Hold all mail, wakes, spawns and task launches. Turns that are running go on to their end.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {}

impl Verb for Pause {
    const NAME: &str = "pause";
    const COMMAND: &[&str] = &["pause"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        set_paused(cx, true);
        Outcome::done(json!({"paused": true}))
    }

    fn show(_: &Value) -> String {
        "Paused: mail, wakes, spawns and task launches wait for `fleet unpause`.".to_owned()
    }
}

/// Interrupt every agent's turn, and pause so that mail starts no other. No process is ended.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopTurns {}

impl Verb for StopTurns {
    const NAME: &str = "stop_turns";
    const COMMAND: &[&str] = &["stop"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        set_paused(cx, true);
        cx.note(Party::Operator, EventKind::Lifecycle, "stopped every turn");
        let (mut stopping, mut left) = (Vec::new(), Vec::new());
        for pane in cx.panes.iter_mut().filter(|pane| pane.exit().is_none()) {
            let name = pane.name.clone();
            if pane.run.is_some() {
                left.push(json!({"name": name, "why": "it is a task's run; `fleet task cancel` ends it"}));
            }
            let (Some(prefix), Some(cli)) = (pane.agent.clone(), &mut pane.cli) else { continue };
            cli.stopping = Some(cx.now);
            let activity = cli.condition.activity();
            let Ok(harness) = cx.settings.harnesses().get(&cli.harness) else { continue };
            let why = match (activity, harness.input_box(&pane.terminal)) {
                (Activity::Blocked, _) | (Activity::Working, InputBox::Dialog) => {
                    "it is at a dialog, and stops once that is answered"
                }
                (Activity::Working, _) if harness.doorbell() == Doorbell::None => "fleet never types into it",
                (Activity::Working, InputBox::Empty) => {
                    stopping.push(prefix);
                    continue;
                }
                (Activity::Working, InputBox::Draft) => "it has a draft, and stops once that is cleared",
                (Activity::Working, InputBox::Unknown) => "it stops once its input box shows",
                _ => continue,
            };
            left.push(json!({"name": name, "why": why}));
        }
        Outcome::done(json!({"paused": true, "stopping": stopping, "left": left}))
    }

    fn show(result: &Value) -> String {
        let names: Vec<_> = items(result, "stopping").filter_map(Value::as_str).collect();
        let stopping =
            if names.is_empty() { String::new() } else { format!("Stopping {}. ", names.join(", ")) };
        let left = items(result, "left")
            .map(|left| format!("\n{} is not stopped: {}.", text(left, "name"), text(left, "why")));
        format!("{stopping}Paused until `fleet unpause`.{}", left.collect::<String>())
    }
}

/// Go on after a pause or a stop. Agents that wait for a limit or a login try again now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpause {}

impl Verb for Unpause {
    const NAME: &str = "unpause";
    const COMMAND: &[&str] = &["unpause"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        set_paused(cx, false);
        cx.panes.iter_mut().filter_map(|pane| pane.cli.as_mut()).for_each(|cli| cli.stopping = None);
        outage::hurry(cx);
        Outcome::done(json!({"paused": false}))
    }

    fn show(_: &Value) -> String {
        "The fleet goes on.".to_owned()
    }
}
