//! Pausing the fleet, stopping its turns, and going on.

use super::outage;
use crate::app::prelude::*;
use crate::domain::activity::InputBox;
use crate::domain::courier::Doorbell;

output! { Paused { paused: bool } }

fn set_paused(cx: &mut Context, paused: bool) {
    if cx.records.throttle.paused.is_some() != paused {
        let since = paused.then_some(cx.now);
        super::amend(cx, |throttle| throttle.paused = since);
        let what = if paused { "paused the fleet" } else { "let the fleet go on" };
        cx.note(Party::Operator, EventKind::Lifecycle, what);
    }
}

/// Hold all mail, wakes, spawns and task launches. Turns that are running go on to their end.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Pause {}

impl Verb for Pause {
    type Output = Paused;
    const NAME: &str = "pause";
    const COMMAND: &[&str] = &["pause"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Paused> {
        set_paused(cx, true);
        Outcome::done(Paused { paused: true })
    }

    fn show(_: Paused) -> String {
        "Paused: mail, wakes, spawns and task launches wait for `fleet unpause`.".to_owned()
    }
}

/// Interrupt every agent's turn, and pause so that mail starts no other. No process is ended.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct StopTurns {}

output! { Stopping { paused: bool, stopping: Vec<Prefix>, left: Vec<NotStopped> } }

output! { NotStopped { name: String, why: String } }

impl Verb for StopTurns {
    type Output = Stopping;
    const NAME: &str = "stop_turns";
    const COMMAND: &[&str] = &["stop"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Stopping> {
        set_paused(cx, true);
        cx.note(Party::Operator, EventKind::Lifecycle, "stopped every turn");
        let (mut stopping, mut left) = (Vec::new(), Vec::new());
        for pane in cx.panes.iter_mut().filter(|pane| pane.exit().is_none()) {
            let name = pane.name.clone();
            if pane.run.is_some() {
                let why = "it is a task's run; `fleet task cancel` ends it".to_owned();
                left.push(NotStopped { name: name.clone(), why });
            }
            let (Some(prefix), Some(cli)) = (pane.agent.clone(), &mut pane.cli) else { continue };
            cli.throttle.stopping = Some(cx.now);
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
            left.push(NotStopped { name, why: why.to_owned() });
        }
        Outcome::done(Stopping { paused: true, stopping, left })
    }

    fn show(Stopping { stopping, left, .. }: Stopping) -> String {
        let stopping = (!stopping.is_empty()).then(|| format!("Stopping {}. ", commas(stopping)));
        let left = left.iter().map(|left| format!("\n{} is not stopped: {}.", left.name, left.why));
        format!("{}Paused until `fleet unpause`.{}", cell(stopping), left.collect::<String>())
    }
}

/// Go on after a pause or a stop. Agents that wait for a limit or a login try again now.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Unpause {}

impl Verb for Unpause {
    type Output = Paused;
    const NAME: &str = "unpause";
    const COMMAND: &[&str] = &["unpause"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Paused> {
        set_paused(cx, false);
        for cli in cx.panes.iter_mut().filter_map(|pane| pane.cli.as_mut()) {
            cli.throttle.stopping = None;
        }
        outage::hurry(cx);
        Outcome::done(Paused { paused: false })
    }

    fn show(_: Paused) -> String {
        "The fleet goes on.".to_owned()
    }
}
