//! Opening and closing loops.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::afresh;
use crate::app::kernel::verb::{items, table, text};
use crate::app::{Access, Caller, Context, Outcome, Step, Verb};
use crate::domain::Refusal;
use crate::domain::bus::Message;
use crate::domain::timeline::EventKind;
use crate::home::goals::{LOOPS_ID, loops};

fn write(cx: &mut Context, text: String) {
    let change = cx.loops.write(&cx.paths.home, LOOPS_ID, text, cx.now);
    cx.records.change(change);
}

/// List the open loops.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListLoops {}

impl Verb for ListLoops {
    const NAME: &str = "list_loops";
    const COMMAND: &[&str] = &["loop", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        afresh(cx, |cx| {
            cx.loops.check(LOOPS_ID)?;
            let loops = (1..)
                .zip(&cx.loops.all().0)
                .map(|(number, item)| json!({"number": number, "text": item.text}));
            Outcome::done(json!({"loops": loops.collect::<Vec<_>>()}))
        })
    }

    fn show(result: &Value) -> String {
        let row = |item: &Value| vec![item["number"].to_string(), text(item, "text").to_owned()];
        table(items(result, "loops").map(row), "No open loops. `fleet loop add` notes one.")
    }
}

/// Note something that was promised, so that it is shown at each wake until it is done.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenLoop {
    /// What, and to whom.
    text: String,
}

impl Verb for OpenLoop {
    const NAME: &str = "open_loop";
    const COMMAND: &[&str] = &["loop", "add"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        Message::check_body(&self.text)?;
        let (by, line) = (caller.party.clone(), Message::subject_from(&self.text));
        if line.is_empty() {
            return Err(Refusal::new("the text is empty", "say what was promised"));
        }
        afresh(cx, move |cx| {
            cx.loops.check(LOOPS_ID)?;
            let entry = format!("{} ({by}, {})", self.text.trim(), cx.now.strftime("%F"));
            write(cx, loops::opened(cx.loops.text(LOOPS_ID), &entry));
            cx.note(by, EventKind::Goal, &format!("opened a loop: {line}"));
            Outcome::done(json!({"text": line}))
        })
    }
}

/// Tick an open loop.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseLoop {
    /// Its number in `fleet loop list`, or words that only it holds.
    which: String,
}

impl Verb for CloseLoop {
    const NAME: &str = "close_loop";
    const COMMAND: &[&str] = &["loop", "close"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step {
        let by = caller.party.clone();
        afresh(cx, move |cx| {
            cx.loops.check(LOOPS_ID)?;
            let item = cx.loops.all().find(&self.which)?.clone();
            write(cx, loops::closed(cx.loops.text(LOOPS_ID), &item));
            cx.note(by, EventKind::Goal, &format!("closed a loop: {}", item.text));
            Outcome::done(json!({"text": item.text}))
        })
    }

    fn show(result: &Value) -> String {
        format!("Closed: {}", text(result, "text"))
    }
}
