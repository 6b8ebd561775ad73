//! Moving agents to another CLI, as when theirs is at its usage limit.

use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::{launch, mail, throttle, usage};

/// Move agents to another CLI now. Each begins a new conversation there, with its memory and its unanswered mail.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct MoveAgents {
    /// Their names.
    #[arg(required = true, value_name = "NAME")]
    pub agents: Vec<Prefix>,
    /// The CLI to go on in.
    #[arg(long, value_name = "CLI")]
    pub to: String,
}

output! { MovedAgents { agents: Vec<AgentView> } }

impl Verb for MoveAgents {
    type Output = MovedAgents;
    const NAME: &str = "move_agents";
    const COMMAND: &[&str] = &["agent", "move"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<MovedAgents> {
        let (harness, env) = (cx.settings.harnesses().get(&self.to)?, cx.environment.variables());
        usage::check_launch(cx, &harness)?;
        let paths = cx.paths.clone();
        let check = move || super::check_installed(&harness, env, &paths);
        Outcome::work(check, move |installed, cx| {
            installed?;
            for prefix in &self.agents {
                let is_there = super::settled(cx, prefix)?.harness == self.to;
                refuse_if!(is_there, format!("{prefix} already runs {}", self.to), "name another CLI");
            }
            self.agents.iter().try_for_each(|prefix| move_one(cx, prefix, &self.to))?;
            let moved = self.agents.iter().filter_map(|prefix| cx.records.roster.get(prefix));
            Outcome::done(MovedAgents { agents: moved.map(|agent| view::describe(cx, agent)).collect() })
        })
    }

    fn show(moved: MovedAgents) -> String {
        let line = |agent: &AgentView| format!("{} goes on in {}.", agent.prefix, agent.harness);
        moved.agents.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

fn move_one(cx: &mut Context, prefix: &Prefix, to: &str) -> Result<()> {
    let old = cx.records.roster.find(prefix)?.clone();
    let mut given = cx.records.bus.unanswered(&old.party());
    given.extend(cx.records.throttle.retries.get(prefix).into_iter().flat_map(|retry| retry.mail.clone()));
    let mut prompt = None;
    if let Some(cli) = cx.panes.cli_mut(prefix) {
        given.append(&mut cli.mail.unsecured);
        cli.mail.unsecured = BTreeSet::from_iter(given).into_iter().collect();
        prompt = cli.mail.unsecured_prompt.clone();
    }
    // The old CLI is ended first, or its hooks would put its conversation back on record.
    if let Some(pane) = cx.panes.of_agent(prefix).map(|pane| pane.id) {
        launch::close_pane(cx, pane);
    }
    throttle::amend(cx, |throttle| drop(throttle.retries.remove(prefix)));
    cx.amend(prefix, |agent| agent.change_cli(to));
    cx.note(prefix.party(), EventKind::Lifecycle, &format!("moved from {} to {to}", old.harness));
    let prompt = prompt.map(|words| format!("\n\nThe operator's prompt, which was cut off:\n{words}"));
    let body = format!(
        "You ran in {}, and that conversation did not come along. Your memory, mail and files did: see `git status`, and carry on.{}",
        old.harness,
        prompt.unwrap_or_default()
    );
    mail::notify(cx, prefix, Priority::Normal, "You have moved to another CLI", body);
    launch::start(cx, prefix)
}
