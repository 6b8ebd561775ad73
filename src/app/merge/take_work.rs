//! Bringing the target's work, or a colleague's, into a job under way. An agent's sandbox may not let it merge.

use super::plan;
use crate::app::prelude::*;
use crate::app::worktrees::{self, Origin, Taken, Worktrees};
use crate::app::{launch, ownership};
use crate::domain::config::GateMode;
use crate::domain::ownership::Change;
use crate::git::landing::collect;

/// Merge into your job the target's new commits, or those `from` a colleague.
///
/// Your loose changes are committed first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct TakeWork {
    /// An agent or a commit, if not the target.
    from: Option<String>,
}

impl Verb for TakeWork {
    type Output = Taken;
    const NAME: &str = "take_work";
    const COMMAND: &[&str] = &["agent", "take-work"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const PLAIN_ARGS: &[&str] = &["from"];
    const DOING: &str = "Merging";

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Taken> {
        let agent = worktrees::own_record(cx, caller)?;
        let prefix = agent.prefix.clone();
        refuse_if!(launch::is_under_way(cx, &prefix), "{prefix} is still starting", "try again once it has");
        let (trees, origin) = (Worktrees::of(cx, &agent), Origin::named(cx, self.from.as_deref()));
        let (repos, gate) = (plan::repos(cx, Some(agent)), ownership::gate(cx));
        Outcome::compute(move || {
            let trees = trees.present();
            let commit =
                || collect::commit_loose(&repos(), "Work in progress", &trees.variables()?).map(drop);
            // A conflict in a file that it may not edit is not its to mend.
            let may_edit = |path: &_| {
                gate.mode_for(&prefix) != GateMode::Deny
                    || gate.policy.check(&prefix.party(), &[Change::of(Clone::clone(path))]).is_empty()
            };
            trees.take(&origin, commit, may_edit)
        })
    }

    fn show(taken: Taken) -> String {
        let conflicts = taken.conflicts.iter().map(|path| format!("\n  {}", path.display()));
        format!(
            "Took {}. {}{}",
            counted(taken.commits, "commit"),
            cell(taken.next),
            conflicts.collect::<String>()
        )
        .trim_end()
        .to_owned()
    }
}
