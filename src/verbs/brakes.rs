//! The operator's brakes: pausing the fleet, and going on.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Caller, Context, Outcome, Step, Verb, holds};
use crate::domain::Party;
use crate::domain::timeline::EventKind;

fn set_paused(cx: &mut Context, paused: bool) {
    if holds::brakes(cx).paused.is_some() != paused {
        let since = paused.then_some(cx.now);
        holds::amend(cx, |brakes| brakes.paused = since);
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

/// Go on after a pause or a stop: all that was held is delivered and started.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpause {}

impl Verb for Unpause {
    const NAME: &str = "unpause";
    const COMMAND: &[&str] = &["unpause"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        set_paused(cx, false);
        Outcome::done(json!({"paused": false}))
    }

    fn show(_: &Value) -> String {
        "The fleet goes on.".to_owned()
    }
}
