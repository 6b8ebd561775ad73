//! With a budget set, fleet starts nothing whose spending it cannot count, and reports what is already running.

use crate::app::prelude::*;
use crate::domain::usage::{Budget, Spend};
use crate::harness::Harness;

const IN_TOKENS: &str = "set the budget in tokens, such as `20M tokens`, in fleet.yaml";

fn budget(cx: &Context) -> Budget {
    cx.settings.config().budget
}

/// Refuses a CLI whose spending cannot be counted as the budget is.
pub fn check_launch(cx: &Context, harness: &Harness) -> Result<()> {
    let title = harness.title();
    match budget(cx).in_dollars().next() {
        // A shell asks no model anything.
        _ if harness.name() == "shell" || !budget(cx).is_set() => Ok(()),
        _ if !harness.has_hooks() => Err(refusal!(
            "a budget is set, and fleet cannot count what {title} spends",
            "use an agent CLI with hooks, or take the budget out of fleet.yaml"
        )),
        Some(key) if !harness.reports_cost() => {
            Err(refusal!("{key} is in dollars, and {title} reports no cost", IN_TOKENS))
        }
        _ => Ok(()),
    }
}

/// The same for a headless `runner`, as far as its words tell.
pub fn check_runner(cx: &Context, runner: &str) -> Result<()> {
    let is_named =
        |cli: &Arc<Harness>| runner.split(|c: char| !c.is_alphanumeric()).any(|word| word == cli.name());
    cx.settings.harnesses().clis().filter(is_named).try_for_each(|harness| check_launch(cx, &harness))
}

/// Tells the operator if a run that has ended left nothing by which the budget could count it.
pub fn check_run(cx: &mut Context, spent: Option<Spend>) {
    let is_counted = spent.is_some_and(|spend| {
        spend.tokens() == 0 || spend.cost().is_some() || budget(cx).in_dollars().next().is_none()
    });
    let message = "the budget does not bind headless runs: the runner left no record of what it spent";
    let hint = "have it run an agent CLI that fleet knows in its own folder, under a budget in tokens; dismiss this if it uses no model";
    let fault = refusal!(message, hint);
    cx.report("uncounted-runs", if is_counted || !budget(cx).is_set() { Ok(()) } else { Err(fault) });
}

/// The agents that were already running when a budget was set that does not bind them.
pub fn needs(cx: &Context) -> impl Iterator<Item = Need> {
    let live = cx.panes.iter().filter(|pane| budget(cx).is_set() && pane.exit().is_none());
    live.filter_map(|pane| {
        let (agent, cli): (&Prefix, _) = (pane.agent.as_ref()?, pane.cli.as_ref()?);
        let harness = cx.settings.harnesses().get(&cli.harness).ok()?;
        let is_late =
            harness.connects() && cli.live_cost.is_none() && budget(cx).in_dollars().next().is_some();
        let late = || {
            refusal!("it was started before the budget was in dollars", "run `fleet agent restart {agent}`")
        };
        let why = check_launch(cx, &harness).err().or_else(|| is_late.then(late))?;
        Some(Need {
            id: format!("unbound:{agent:#}:{}", pane.pid()?),
            since: cli.contact.firsts.0.unwrap_or(cx.presence.started),
            agent: Some(agent.clone()),
            title: format!("The budget does not bind {agent}: {}", why.message),
            detail: why.hint,
            kind: NeedKind::Failure,
        })
    })
}
