//! The operator's own hand in a checkout: staging, committing and pushing.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::place::{Checkout, named};
use super::watch::mark_stale;
use crate::app::kernel::verb::text;
use crate::app::{Caller, Context, Outcome, Step, Verb};
use crate::domain::{Prefix, Refusal};
use crate::git::stage::Tree;
use crate::git::status::{self, Fate};

/// Does `job` to a checkout, off the loop.
fn change(
    agent: Option<Prefix>,
    repo: Option<String>,
    cx: &Context,
    job: impl FnOnce(&Tree) -> Result<Value, Refusal> + Send + 'static,
) -> Step {
    let place = Checkout::find(&named(agent.as_ref(), &Caller::OPERATOR, cx)?, repo.as_deref(), cx)?;
    let env = cx.environment.variables();
    let work = move || job(&Tree { top: &place.top()?, trusted: &place.repo.root, env });
    Ok(Outcome::work(work, move |result, cx| {
        mark_stale(cx, agent.as_ref());
        result.and_then(Outcome::done)
    }))
}

/// Stage changed and untracked files.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitStage {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    repo: Option<String>,
    /// Files or folders, from the repo's root. With none, all but those in conflict.
    #[serde(default)]
    paths: Vec<String>,
}

impl Verb for GitStage {
    const NAME: &str = "git_stage";
    const COMMAND: &[&str] = &["git", "stage"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        change(self.agent, self.repo, cx, move |tree| Ok(json!({"files": tree.stage(&self.paths)?})))
    }
}

/// Unstage files, and leave them as they are on disk.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitUnstage {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    repo: Option<String>,
    /// Files or folders, from the repo's root. With none, all.
    #[serde(default)]
    paths: Vec<String>,
}

impl Verb for GitUnstage {
    const NAME: &str = "git_unstage";
    const COMMAND: &[&str] = &["git", "unstage"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        change(self.agent, self.repo, cx, move |tree| Ok(json!({"files": tree.unstage(&self.paths)?})))
    }
}

/// Commit what is staged.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitCommit {
    /// The commit's message.
    #[arg(long, short)]
    message: String,
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    repo: Option<String>,
    /// Stage everything first, untracked files too.
    #[arg(long)]
    #[serde(default)]
    all: bool,
}

impl Verb for GitCommit {
    const NAME: &str = "git_commit";
    const COMMAND: &[&str] = &["git", "commit"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        if self.message.trim().is_empty() {
            return Err(Refusal::new("the message is empty", "say what the commit does"));
        }
        change(self.agent, self.repo, cx, move |tree| {
            let is_loose =
                |entry: &status::Entry| entry.unstaged.is_some_and(|fate| fate != Fate::Conflicted);
            if self.all && status::read(tree.top)?.files.iter().any(is_loose) {
                tree.stage(&[])?;
            }
            Ok(json!({"commit": tree.commit(&self.message)?}))
        })
    }

    fn show(result: &Value) -> String {
        text(result, "commit").to_owned()
    }
}

/// Push a checkout's branch under its own name. It is never forced, and asks for no password.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitPush {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    repo: Option<String>,
}

impl Verb for GitPush {
    const NAME: &str = "git_push";
    const COMMAND: &[&str] = &["git", "push"];
    const DOING: &str = "Pushing";

    fn run(self, _: &Caller, cx: &mut Context) -> Step {
        change(self.agent, self.repo, cx, |tree| {
            tree.push().map(|(remote, branch)| json!({"remote": remote, "branch": branch}))
        })
    }

    fn show(result: &Value) -> String {
        format!("Pushed {} to {}", text(result, "branch"), text(result, "remote"))
    }
}
