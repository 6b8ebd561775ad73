//! Taking an agent off the roster, with nothing of its lost.

use crate::app::prelude::*;
use crate::app::{claims, launch, mail, ownership, tasks, worktrees};
use crate::git::merge::name_some;
use crate::git::retire::{self, Landed};
use crate::home::workspace::Workspace;

/// Remove an agent. Refused while it has unmerged work.
///
/// Its worktree is put aside and its merged branches are deleted. What it adopted, its threads and its memory stay.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct RemoveAgent {
    /// The agent's name.
    pub prefix: Prefix,
    /// Who takes over its mail, claims, tasks, goals, issues and paths: an agent, or `operator`.
    #[arg(long, value_name = "NAME")]
    pub to: Option<Party>,
    /// Leave its worktree and branches as they are, whatever they hold.
    #[arg(long)]
    #[serde(default)]
    pub leave_work: bool,
}

/// The agent's mail that someone must read in its place. Fleet's own notices mean nothing to another.
fn unanswered_mail(cx: &Context, agent: &Agent) -> Vec<crate::domain::bus::MessageId> {
    let mut ids = cx.records.bus.unanswered(&agent.party());
    ids.retain(|id| cx.records.bus.post(id).is_some_and(|post| post.message.from != Party::Fleet));
    ids
}

fn owned_paths(cx: &Context, agent: &Agent) -> Vec<String> {
    cx.ownership.map().patterns_of(&agent.prefix).map(ToString::to_string).collect()
}

/// What the agent has that someone must take over, in words.
fn estate(cx: &Context, agent: &Agent) -> Vec<String> {
    let party = agent.party();
    let claims = cx.records.claims.iter().filter(|claim| claim.by == party);
    let kinds = [
        ("unanswered mail", unanswered_mail(cx, agent).iter().map(ToString::to_string).collect()),
        ("claims", claims.map(|claim| claim.resource.to_string()).collect()),
        ("tasks", tasks::left_by(cx, &agent.prefix).map(|task| task.id.to_string()).collect()),
    ];
    let items = Files::all().map(|(name, files)| (name, (files.owned)(cx, &party)));
    kinds
        .into_iter()
        .chain(items)
        .chain([("paths", owned_paths(cx, agent))])
        .filter(|(_, names)| !names.is_empty())
        .map(|(kind, names)| format!("{kind} ({})", name_some(&names)))
        .collect()
}

/// Refuses if any of an agent's worktrees or branches holds what the target lacks. Blocks.
fn check_landed(
    paths: &FleetPaths,
    workspace: &Workspace,
    agent: &Agent,
    handed_in: &[CommitId],
) -> Result<()> {
    for repo in workspace.repos() {
        let landed = Landed { target: repo.line(Some(&repo.target(paths)?)).commit()?, handed_in };
        if let Some(folder) = repo.checkout_of(agent, paths).filter(|folder| folder.exists()) {
            retire::check_spent(&repo.root, &folder, &landed)?;
        }
        let adopted = agent.adopted_branch().filter(|_| repo.is_project);
        let left = retire::unlanded(&repo.root, agent.stem(), adopted, &landed)?;
        refuse_if!(!left.is_empty(), format!("work on {} is not merged", name_some(&left)), "");
    }
    Ok(())
}

impl RemoveAgent {
    fn check(&self, cx: &Context) -> Result<Agent> {
        let (prefix, agent) = (&self.prefix, super::settled(cx, &self.prefix)?);
        let pane = cx.panes.of_agent(prefix).filter(|pane| pane.exit().is_none());
        if pane.and_then(|pane| pane.condition()).is_some_and(|now| now.activity() == Activity::Working) {
            refuse!("{prefix} is working", "let its turn end, or run `fleet close {prefix}`");
        }
        if let Some(hand_in) = cx.records.hand_ins.open().find(|hand_in| hand_in.agent == *prefix) {
            let hint = format!("let it be merged, or run `fleet merge cancel {}`", hand_in.id);
            refuse!(format!("{prefix} has a hand-in that is {}", hand_in.stage), hint);
        }
        match &self.to {
            Some(Party::Agent(heir)) if heir != prefix => drop(cx.records.roster.find(heir)?),
            Some(Party::Operator) => {
                let is_its =
                    |task: &&crate::domain::tasks::Task| task.progress.assignee.as_ref() == Some(prefix);
                if let Some(task) = tasks::left_by(cx, prefix).find(is_its) {
                    let hint = format!("hand over to an agent, or run `fleet task cancel {}`", task.id);
                    refuse!(format!("task {} is with {prefix}", task.id), hint);
                }
            }
            Some(other) => {
                refuse!("{other} cannot take over", "name another agent, or operator");
            }
            None => {
                let estate = estate(cx, agent);
                if !estate.is_empty() {
                    let hint = "say who takes over: --to NAME, or --to operator";
                    refuse!(format!("{prefix} still has {}", estate.join(", ")), hint);
                }
            }
        }
        Ok(agent.clone())
    }

    /// Ends its process, and has its worktrees put aside. Should that fail, it stays on the roster.
    fn clear(self, handed_in: Vec<CommitId>, cx: &mut Context) -> Step<Removed> {
        let agent = self.check(cx)?;
        let passed = estate(cx, &agent);
        // Claims end with the process, so pass them on first. Those left to the operator just end.
        let claims = cx.records.claims.iter().filter(|claim| claim.by == agent.party());
        for claim in claims.cloned().collect::<Vec<_>>() {
            match &self.to {
                Some(heir @ Party::Agent(_)) => claims::inherit(cx, &claim, heir),
                _ => cx.record(claim.end()),
            }
        }
        if let Some(pane) = cx.panes.of_agent(&self.prefix).map(|pane| pane.id) {
            launch::close_pane(cx, pane);
        }
        cx.amend(&self.prefix, |agent| agent.lifecycle = Lifecycle::Exited);
        launch::bar(cx, &self.prefix)?;
        let (paths, workspace) = (cx.paths.clone(), cx.ownership.workspace().clone());
        let (trees, clears) =
            (worktrees::Worktrees::of(cx, &agent), agent.worktree().is_some() && !self.leave_work);
        let (map, heir) = (cx.ownership.clone(), self.to.as_ref().and_then(Party::agent).cloned());
        let (owned, agents) = (owned_paths(cx, &agent), cx.records.roster.names());
        let put_away = move || -> Result<_> {
            let running = super::leftovers::find(&paths, &agent);
            let aside = clears
                .then(|| worktrees::put_away(&paths, &workspace, &agent, &trees, &handed_in))
                .transpose()?;
            if let Some(heir) = heir {
                map.assign(&heir, &owned, &agents)?;
            }
            Ok((aside, running))
        };
        Files::all_afresh(cx, put_away, move |put_away, cx| {
            launch::cancel(cx, &self.prefix);
            ownership::refresh(cx, false);
            let (aside, running) = put_away?;
            let aside = aside.map(|(aside, _)| aside).filter(|aside| aside.exists());
            let agent = cx.records.roster.find(&self.prefix)?.clone();
            // Mail may have come meanwhile, and the heir may have gone.
            let is_there =
                |heir: &Party| heir.agent().is_none_or(|heir| cx.records.roster.get(heir).is_some());
            let heir = self.to.filter(is_there).unwrap_or(Party::Operator);
            let owned = owned_paths(cx, &agent);
            bequeath(cx, &agent, &heir, &passed);
            cx.record(Fact::AgentRemoved { prefix: self.prefix.clone() });
            cx.note(Party::Operator, EventKind::Lifecycle, &format!("removed {}", self.prefix.short()));
            if let Some(refusal) = super::leftovers::describe(&self.prefix, &running) {
                cx.fail(&format!("leftovers:{:#}", self.prefix), None, &refusal);
            }
            let kept = agent
                .folder
                .as_ref()
                .filter(|_| agent.adopted_root().is_some() || (agent.isolated && !clears));
            let still_mapped = heir == Party::Operator && !owned.is_empty();
            Outcome::done(Removed {
                prefix: self.prefix,
                to: heir,
                passed,
                aside,
                kept: kept.cloned(),
                still_mapped,
                running,
            })
        })
    }
}

/// Passes all else that `agent` has to `heir`, and its children to its parent.
fn bequeath(cx: &mut Context, agent: &Agent, heir: &Party, estate: &[String]) {
    let (prefix, party) = (&agent.prefix, agent.party());
    if let Some(name) = heir.agent() {
        tasks::pass_on(cx, prefix, name);
        if !estate.is_empty() {
            let body = format!("{prefix} has left the fleet. You now have its {}.", estate.join(", "));
            mail::notify(cx, name, Priority::Normal, &format!("You take over from {prefix}"), body);
        }
    }

    let ids = unanswered_mail(cx, agent);
    if !ids.is_empty() {
        cx.record(Fact::Readdressed { ids, from: party.clone(), to: heir.clone() });
    }
    cx.announce(&AppEvent::Leaving { agent: party, heir: heir.clone() });
    let children = cx.records.roster.iter().filter(|child| child.parent.as_ref() == Some(prefix));
    for child in children.map(|child| child.prefix.clone()).collect::<Vec<_>>() {
        cx.amend(&child, |child| child.parent.clone_from(&agent.parent));
    }
}

output! { Removed {
    prefix: Prefix, to: Party, passed: Vec<String>, aside: Option<PathBuf>, kept: Option<PathBuf>,
    still_mapped: bool, #[serde(default)] running: Vec<u32>,
} }

impl Verb for RemoveAgent {
    type Output = Removed;
    const NAME: &str = "remove_agent";
    const COMMAND: &[&str] = &["agent", "remove"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Removed> {
        let agent = super::settled(cx, &self.prefix)?.clone();
        let hand_ins = || cx.records.hand_ins.iter().filter(|hand_in| hand_in.agent == agent.prefix);
        if hand_ins().any(|hand_in| hand_in.stage.is_open()) {
            self.check(cx)?;
        }
        let handed_in = cx.records.hand_ins.landed_by(&agent.prefix);
        let (paths, workspace) = (cx.paths.clone(), cx.ownership.workspace().clone());
        let looks = agent.worktree().is_some() && !self.leave_work;
        let look = move || {
            (looks.then(|| check_landed(&paths, &workspace, &agent, &handed_in)).transpose(), handed_in)
        };
        Files::all_afresh(cx, look, move |(landed, handed_in), cx| {
            let prefix = &self.prefix;
            landed.map_err(|why| {
                let hint = format!(
                    "hand it in with `fleet agent wrap-up {prefix}`; or --leave-work leaves it where it is"
                );
                refusal!(format!("{prefix} stays: {}", why.message), hint)
            })?;
            self.clear(handed_in, cx)
        })
    }

    fn show(it: Removed) -> String {
        let mut lines = vec![format!("Removed {}.", it.prefix)];
        lines.extend((!it.passed.is_empty()).then(|| format!("Left to {}: {}.", it.to, commas(it.passed))));
        let still_mapped =
            "ownership.yaml still has its name; give those paths to another, or take them out.";
        lines.extend(it.still_mapped.then(|| still_mapped.to_owned()));
        lines.extend(it.aside.map(|aside| format!("Its files are in {}.", aside.display())));
        lines.extend(it.kept.map(|kept| format!("{} is as it was.", kept.display())));
        lines.extend(super::leftovers::describe(&it.prefix, &it.running).map(|refusal| refusal.report()));
        lines.join("\n")
    }
}
