//! A branch for each piece of work.

use crate::app::launch;
use crate::app::prelude::*;
use crate::app::worktrees::{OnBranch, Origin, Worktrees};
use crate::domain::worktrees::{first_branch, work_branch};

/// Begin a job on a branch of its own, or go back to one.
///
/// The job that you leave is parked.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct StartWork {
    /// Such as `fix-paging`. Your own name is your first branch.
    name: String,
    /// An agent or a commit to build on, if not the target branch.
    #[arg(long)]
    from: Option<String>,
}

impl Verb for StartWork {
    type Output = OnBranch;
    const NAME: &str = "start_work";
    const COMMAND: &[&str] = &["agent", "start-work"];
    const ACCESS: Access = Access::Tool(Rank::Specialist);
    const PLAIN_ARGS: &[&str] = &["name"];
    const BARS_JOBS: bool = true;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<OnBranch> {
        let prefix = caller.agent().cloned().ok_or_else(|| {
            refusal!("a job is an agent's", "name one: `fleet --as NAME agent start-work JOB`")
        })?;
        let mut agent = cx.records.roster.find(&prefix)?.clone();
        refuse_if!(launch::is_under_way(cx, &prefix), "{prefix} is still starting", "try again once it has");
        // The architect runs in the operator's checkout, and gets a worktree when it first needs one.
        let is_first = agent.worktree().is_none()
            && agent.folder.is_some()
            && prefix == cx.settings.config().coordinator;
        if is_first {
            agent.side_tree =
                Some(cx.ownership.workspace().repos()[0].worktree_of(agent.stem(), &cx.paths).1);
        }
        if agent.worktree().is_none() {
            let message =
                format!("{prefix} has no worktree, and fleet never switches the branch of the main checkout");
            refuse!(message, "give the job to an agent that has one");
        }
        if agent.adopted_root().is_some() && agent.side_tree.is_none() {
            let message =
                format!("{prefix} works in an adopted folder, and fleet never switches the branch there");
            refuse!(message, "switch it yourself, with git");
        }
        let is_own_name = self.name.parse().as_ref() == Ok(&prefix);
        let branch = match agent.adopted_branch() {
            Some(adopted) if is_own_name || self.name == adopted => adopted.to_owned(),
            _ if is_own_name => first_branch(agent.stem()),
            _ => work_branch(agent.stem(), &self.name)?,
        };
        let plan = Worktrees::of(cx, &agent);
        if let Some(command) = plan.unapproved(cx).first().filter(|_| is_first) {
            refuse!(format!("{} is not approved", command.source), "ask the operator to run `fleet trust`");
        }
        let origin = Origin::named(cx, self.from.as_deref());
        let own = prefix.clone();
        Outcome::work(
            move || {
                if is_first {
                    plan.ready(&own)?;
                }
                plan.switch(&own, &branch, &origin)
            },
            move |opened, cx| {
                let opened = opened?;
                let branch = &opened.branch;
                cx.amend(&prefix, |stored| {
                    (stored.branch, stored.side_tree) = (Some(branch.to_owned()), agent.side_tree)
                });
                cx.note(Party::Agent(prefix), EventKind::Lifecycle, &format!("works on {branch}"));
                Outcome::done(opened)
            },
        )
    }

    fn show(on: OnBranch) -> String {
        let mut lines = vec![format!("On {}.", on.branch)];
        lines.extend(on.folder.map(|folder| format!("Its files are in {}.", folder.display())));
        lines.extend(on.parked.map(|left| format!("{left} is parked; name it to go back.")));
        lines.extend(on.restored.then(|| "Its uncommitted work is back.".to_owned()));
        [lines, on.notes].concat().join("\n")
    }
}
