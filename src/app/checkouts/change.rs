//! The operator's own hand in a checkout: staging, committing and pushing.

use super::place::{Checkout, named};
use super::watch::mark_stale;
use crate::app::prelude::*;
use crate::git::stage::Tree;
use crate::git::status::{self, Fate};

/// Does `job` to a checkout, off the loop.
fn change<T: Serialize + Send + 'static>(
    agent: Option<Prefix>,
    repo: Option<String>,
    cx: &Context,
    job: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
) -> Step<T> {
    let place = Checkout::find(&named(agent.as_ref(), &Caller::OPERATOR, cx)?, repo.as_deref(), cx)?;
    let env = cx.environment.variables();
    let work = move || job(&Tree { top: &place.top()?, trusted: &place.repo.root, env });
    Outcome::work(work, move |result, cx| {
        mark_stale(cx, agent.as_ref());
        result.and_then(Outcome::done)
    })
}

/// Stage changed and untracked files.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitStage {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    pub agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    pub repo: Option<String>,
    /// Files or folders, from the repo's root. With none, all but those in conflict.
    #[serde(default)]
    pub paths: Vec<String>,
}

output! { FileCount { files: usize } }

impl Verb for GitStage {
    type Output = FileCount;
    const NAME: &str = "git_stage";
    const COMMAND: &[&str] = &["git", "stage"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<FileCount> {
        change(self.agent, self.repo, cx, move |tree| Ok(FileCount { files: tree.stage(&self.paths)? }))
    }
}

/// Unstage files, and leave them as they are on disk.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitUnstage {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    pub agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    pub repo: Option<String>,
    /// Files or folders, from the repo's root. With none, all.
    #[serde(default)]
    pub paths: Vec<String>,
}

impl Verb for GitUnstage {
    type Output = FileCount;
    const NAME: &str = "git_unstage";
    const COMMAND: &[&str] = &["git", "unstage"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<FileCount> {
        change(self.agent, self.repo, cx, move |tree| Ok(FileCount { files: tree.unstage(&self.paths)? }))
    }
}

/// Commit what is staged.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitCommit {
    /// The commit's message.
    #[arg(long, short)]
    pub message: String,
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    pub agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    pub repo: Option<String>,
    /// Stage everything first, untracked files too.
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
}

output! { NewCommit { commit: String } }

impl Verb for GitCommit {
    type Output = NewCommit;
    const NAME: &str = "git_commit";
    const COMMAND: &[&str] = &["git", "commit"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<NewCommit> {
        refuse_if!(self.message.trim().is_empty(), "the message is empty", "say what the commit does");
        change(self.agent, self.repo, cx, move |tree| {
            let is_loose =
                |entry: &status::Entry| entry.unstaged.is_some_and(|fate| fate != Fate::Conflicted);
            if self.all && status::read(tree.top)?.files.iter().any(is_loose) {
                tree.stage(&[])?;
            }
            Ok(NewCommit { commit: tree.commit(&self.message)? })
        })
    }

    fn show(it: NewCommit) -> String {
        it.commit
    }
}

/// Push a checkout's branch under its own name. It is never forced, and asks for no password.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitPush {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    pub agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    pub repo: Option<String>,
}

output! { Pushed { remote: String, branch: String } }

impl Verb for GitPush {
    type Output = Pushed;
    const NAME: &str = "git_push";
    const COMMAND: &[&str] = &["git", "push"];
    const DOING: &str = "Pushing";

    fn run(self, _: &Caller, cx: &mut Context) -> Step<Pushed> {
        change(self.agent, self.repo, cx, |tree| {
            tree.push().map(|(remote, branch)| Pushed { remote, branch })
        })
    }

    fn show(Pushed { remote, branch }: Pushed) -> String {
        format!("Pushed {branch} to {remote}")
    }
}
