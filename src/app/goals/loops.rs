//! Opening and closing loops.

use super::FILES;
use crate::app::prelude::*;
use crate::home::goals::{LOOPS_ID, loops};

fn write(cx: &mut Context, text: String) {
    let change = cx.state.goals.loops.write(&cx.paths.home, LOOPS_ID, text, cx.now);
    cx.records.change(change);
}

/// List the open loops.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct ListLoops {}

output! { LoopList { loops: Vec<NumberedLoop> } }

output! { NumberedLoop { number: usize, text: String } }

impl Verb for ListLoops {
    type Output = LoopList;
    const NAME: &str = "list_loops";
    const COMMAND: &[&str] = &["loop", "list"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, _: &Caller, cx: &mut Context) -> Step<LoopList> {
        FILES.afresh(cx, |cx| {
            cx.state.goals.loops.check(LOOPS_ID)?;
            let loops = (1..)
                .zip(&cx.state.goals.loops.all().0)
                .map(|(number, item)| NumberedLoop { number, text: item.text.clone() });
            Outcome::done(LoopList { loops: loops.collect() })
        })
    }

    fn show(list: LoopList) -> String {
        table(
            list.loops.iter().map(|it| row![it.number, it.text]),
            "No open loops. `fleet loop add` notes one.",
        )
    }
}

/// Note something that was promised, so that it is shown at each wake until it is done.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct OpenLoop {
    /// What, and to whom.
    pub text: String,
}

impl Verb for OpenLoop {
    type Output = Text;
    const NAME: &str = "open_loop";
    const COMMAND: &[&str] = &["loop", "add"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Text> {
        Message::check_body(&self.text)?;
        let (by, line) = (caller.party.clone(), Message::subject_from(&self.text));
        refuse_if!(line.is_empty(), "the text is empty", "say what was promised");
        FILES.afresh(cx, move |cx| {
            cx.state.goals.loops.check(LOOPS_ID)?;
            let entry = format!("{} ({by}, {})", self.text.trim(), cx.now.strftime("%F"));
            write(cx, loops::opened(cx.state.goals.loops.text(LOOPS_ID), &entry));
            cx.note(by, EventKind::Goal, &format!("opened a loop: {line}"));
            Outcome::done(Text { text: line })
        })
    }
}

/// Tick an open loop.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct CloseLoop {
    /// Its number in `fleet loop list`, or words that only it holds.
    pub which: String,
}

impl Verb for CloseLoop {
    type Output = Text;
    const NAME: &str = "close_loop";
    const COMMAND: &[&str] = &["loop", "close"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Text> {
        let by = caller.party.clone();
        FILES.afresh(cx, move |cx| {
            cx.state.goals.loops.check(LOOPS_ID)?;
            let item = cx.state.goals.loops.all().find(&self.which)?.clone();
            write(cx, loops::closed(cx.state.goals.loops.text(LOOPS_ID), &item));
            cx.note(by, EventKind::Goal, &format!("closed a loop: {}", item.text));
            Outcome::done(Text { text: item.text })
        })
    }

    fn show(closed: Text) -> String {
        format!("Closed: {}", closed.text)
    }
}
