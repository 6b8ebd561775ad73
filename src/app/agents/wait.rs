//! `fleet wait`.

use crate::app::prelude::*;
use crate::app::{launch, sleep};

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Idle,
    Working,
    Blocked,
    Exited,
}

/// Block until an agent or a pane is in a state. Fails on a timeout, or if it exits first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct WaitFor {
    /// The name of a pane or an agent.
    name: String,
    /// The state to wait for.
    #[arg(long, value_enum)]
    until: Until,
    /// Give up after this long: seconds, or text such as `5m`.
    #[arg(long)]
    timeout: Option<Span>,
}

impl WaitFor {
    /// Whether it has exited, and what it is doing.
    fn look(&self, cx: &Context) -> Result<(bool, Activity)> {
        let agent = self.name.parse().ok().and_then(|prefix| cx.records.roster.get(&prefix));
        match (cx.panes.find(&self.name), agent) {
            (_, Some(agent)) if launch::is_under_way(cx, &agent.prefix) => Ok((false, Activity::Starting)),
            (Ok(pane), _) => {
                Ok((pane.exit().is_some(), pane.condition().map(|now| now.activity()).unwrap_or_default()))
            }
            (Err(_), Some(agent)) => Ok((
                matches!(agent.lifecycle, Lifecycle::Exited | Lifecycle::Dehydrated)
                    && !sleep::is_waking(cx, &agent.prefix),
                Activity::Unknown,
            )),
            (Err(unknown), None) => Err(unknown),
        }
    }
}

output! { Reached { name: String, state: Until, exit_code: Option<i32> } }

impl Verb for WaitFor {
    type Output = Reached;
    const NAME: &str = "wait";
    const COMMAND: &[&str] = &["wait"];
    const ACCESS: Access = Access::Anyone;
    const DOING: &str = "Waiting";

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Reached> {
        self.look(cx)?;
        let deadline = self.timeout.map(|timeout| timeout.after(cx.now));
        Outcome::wait(None, deadline, move |cx| {
            // A pane that was there and is gone has been closed.
            let (exited, activity) = self.look(cx).unwrap_or((true, Activity::Unknown));
            let name = &self.name;
            let reached = match self.until {
                Until::Idle => activity == Activity::Idle,
                Until::Working => activity == Activity::Working,
                Until::Blocked => activity == Activity::Blocked,
                Until::Exited => exited,
            };
            if reached {
                let exit = cx.panes.named(name).and_then(Pane::exit);
                let code = exit.and_then(crate::os::process::Exit::code);
                Some(Outcome::done(Reached { name: name.clone(), state: self.until, exit_code: code }))
            } else if exited {
                Some(Err(refusal!("{name} has exited", "`fleet capture {name}` shows its last screen")))
            } else {
                let hint = format!("`fleet agent explain {name}` says why");
                let late = deadline.is_some_and(|deadline| deadline <= cx.now);
                late.then(|| Err(refusal!("timed out: {name} is still {activity}", hint)))
            }
        })
    }
}
