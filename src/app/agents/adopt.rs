//! Making an agent of a folder, a branch or a conversation that is already there.

use super::spawn::SpawnAgent;
use super::view::{self, AgentView};
use crate::app::prelude::*;
use crate::app::{launch, ownership, worktrees};
use crate::domain::agents::Adopted;
use crate::domain::worktrees::agent_of_branch;
use crate::git::{self, worktree};
use crate::harness::{Archive, Harness};
use crate::home::workspace::Repo;
use crate::storage::init;

/// Make an agent of a folder, a branch or a conversation that you already have.
///
/// Fleet never deletes, resets or moves what it adopts. Leave the CLI that has the conversation first.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct AdoptAgent {
    /// Its name, such as `api`.
    pub prefix: Prefix,
    /// What it looks after, in a sentence.
    pub responsibility: Option<String>,
    /// The folder in which it is to work, such as a worktree of yours.
    // The id `folder` is that of `-C`.
    #[arg(id = "adopted", long = "folder", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// The branch on which it is to work: where that is checked out, or else in a new worktree.
    #[arg(long)]
    pub branch: Option<String>,
    /// The id of a conversation to carry on, or its first characters. It tells the agent CLI and the folder.
    #[arg(long, value_name = "ID")]
    pub conversation: Option<String>,
    /// `claude`, `codex`, `gemini`, `shell`, or one from fleet.yaml.
    #[arg(long)]
    pub harness: Option<String>,
    /// The model, by its CLI's name for it.
    #[arg(long)]
    pub model: Option<String>,
    /// Patterns of the paths that it looks after.
    #[arg(long)]
    #[serde(default)]
    pub owns: Vec<String>,
    /// Flags for its CLI.
    #[arg(last = true)]
    #[serde(default)]
    pub args: Vec<String>,
}

/// What a worker needs in order to look for it.
pub struct Search {
    paths: FleetPaths,
    repo: Repo,
    /// Those that may have the conversation. The first is taken if there is none.
    pub harnesses: Vec<Arc<Harness>>,
    pub env: BTreeMap<String, String>,
}

/// What there is to adopt.
pub struct Found {
    harness: String,
    conversation: Option<String>,
    folder: Option<PathBuf>,
    adopted: Adopted,
    isolated: bool,
}

impl AdoptAgent {
    /// The record of the agent, but for what it adopts.
    fn draft(&self, cx: &Context, pane: Option<PaneId>) -> Result<Agent> {
        cx.settings.check()?;
        super::check_free(cx, &self.prefix)?;
        let named =
            [self.prefix.as_str(), self.prefix.short()].map(|name| cx.panes.named(name).map(|pane| pane.id));
        if named.iter().any(|id| id.is_some() && *id != pane) {
            super::check_no_pane(cx, &self.prefix)?;
        }
        launch::check_room(cx)?;
        ownership::patterns(cx, &self.owns)?;
        let words =
            self.responsibility.as_deref().unwrap_or("The work that was under way when it joined the fleet");
        let spawn = SpawnAgent::new(self.prefix.clone(), words, self.harness.clone());
        Ok(Agent {
            // Not `Unspawned`, or it would show as a proposal while its launch waits.
            lifecycle: Lifecycle::Exited,
            model: super::model(self.model.as_deref().unwrap_or_default())?,
            args: self.args.clone(),
            ..spawn.record(&Caller::OPERATOR, false, cx)?
        })
    }

    pub fn search(&self, cx: &Context, pane: Option<PaneId>) -> Result<Search> {
        let draft = self.draft(cx, pane)?;
        let all = cx.settings.harnesses();
        let others = all.clis().filter(|cli| self.harness.is_none() && cli.name() != draft.harness);
        Ok(Search {
            paths: cx.paths.clone(),
            repo: cx.ownership.workspace().repos()[0].clone(),
            harnesses: std::iter::once(all.get(&draft.harness)?).chain(others).collect(),
            env: worktrees::variables(cx, &draft),
        })
    }

    /// Blocks.
    pub fn find(&self, search: &Search) -> Result<Found> {
        let project = &search.paths.project;
        let given = self.folder.as_ref().map(|folder| real(&project.join(folder))).transpose()?;
        let (harness, conversation, folder) = match &self.conversation {
            Some(id) => search.conversation(id.trim(), given, self.harness.is_some())?,
            None => (search.harnesses[0].clone(), None, given),
        };
        let folder = match (folder, &self.branch) {
            (Some(folder), Some(branch)) if git::branch(&folder).as_ref() != Some(branch) => {
                let message = format!("{} is not on the branch {branch}", folder.display());
                refuse!(message, "switch it there yourself, or leave out --branch");
            }
            (None, Some(branch)) => search.checkout_with(branch)?,
            (folder, _) => folder,
        };
        let (adopted, isolated) = match &folder {
            Some(folder) => search.place(folder)?,
            None => (Adopted::Branch(self.branch.clone().unwrap_or_default()), true),
        };
        super::check_installed(&harness, search.env.clone(), &search.paths)?;
        init::ensure_first(&search.paths)?;
        Ok(Found { harness: harness.name().to_owned(), conversation, folder, adopted, isolated })
    }

    /// Stores the agent and starts it, in `pane` if it is given one.
    pub fn admit(self, found: Found, pane: Option<PaneId>, cx: &mut Context) -> Step<AgentView> {
        let Found { harness, conversation, folder, adopted, isolated } = found;
        let unsaved = conversation.is_some();
        let agent = Agent {
            harness,
            conversation,
            folder,
            adopted: Some(adopted),
            isolated,
            unsaved,
            ..self.draft(cx, pane)?
        };
        check_unclaimed(cx, &agent)?;
        super::assign(cx, self.prefix.clone(), self.owns.clone(), move |cx| {
            // Another may have taken its name or its work meanwhile.
            self.draft(cx, pane).and_then(|_| check_unclaimed(cx, &agent))?;
            cx.record(Fact::Agent(agent));
            cx.effect(Effect::LookForDrops);
            cx.note(Party::Operator, EventKind::Lifecycle, &format!("adopted {}", self.prefix.short()));
            if let Some(pane) = pane {
                launch::promote(cx, &self.prefix, pane);
            }
            launch::start(cx, &self.prefix)?;
            view::once_launched(cx, self.prefix)
        })
    }
}

/// Refuses a conversation, a worktree or a branch that is another agent's.
fn check_unclaimed(cx: &Context, new: &Agent) -> Result<()> {
    let stem = new.adopted_branch().and_then(agent_of_branch);
    let shared = |other: &Agent| {
        if new.conversation.is_some() && other.conversation == new.conversation {
            Some("conversation")
        } else if new.isolated && other.adopted == new.adopted {
            Some("checkout")
        } else {
            (stem.as_ref() == Some(other.stem())).then_some("branch")
        }
    };
    match cx.records.roster.iter().find_map(|other| Some((&other.prefix, shared(other)?))) {
        Some((other, what)) => Err(refusal!(
            "{other} already has that {what}",
            "`fleet agent restart {other}` resumes it, and `fleet agent rename` gives it another name"
        )),
        None => Ok(()),
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir() && real.to_str().is_some());
    real.ok_or_else(|| {
        refusal!(format!("there is no folder {}", folder.display()), "check the path, which must be UTF-8")
    })
}

type Resumable = (Arc<Harness>, Option<String>, Option<PathBuf>);

impl Search {
    /// The harness, whole id and folder of a conversation.
    fn conversation(&self, id: &str, given: Option<PathBuf>, is_named: bool) -> Result<Resumable> {
        let is_id = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.len() <= 200
            && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let hint = "`fleet agent conversations` lists those of this project";
        refuse_if!(!is_id, "that is no conversation's id", hint);
        let archives: Vec<_> = self
            .harnesses
            .iter()
            .filter_map(|harness| Some((harness, Archive::of(harness, &self.env)?)))
            .collect();
        let mut found = Vec::new();
        for (harness, archive) in &archives {
            found.extend(archive.by_id(id).into_iter().map(|conversation| (*harness, conversation)));
        }
        // A harness of the operator's may share its records with a built-in one.
        found.dedup_by(|later, first| later.1 == first.1);
        match found.as_slice() {
            // Fleet cannot read this CLI's records, and takes the operator's word.
            [] if is_named && archives.is_empty() && self.harnesses[0].can_resume() => Ok((
                self.harnesses[0].clone(),
                Some(id.to_owned()),
                given.or(Some(self.paths.project.clone())),
            )),
            [] => Err(refusal!("no conversation {id} is on record on this machine", hint)),
            [(harness, conversation)] => {
                let folder = real(&conversation.folder).map_err(|gone| {
                    refusal!(format!("{}, where that conversation was begun", gone.message), "make it again")
                })?;
                if given.is_some_and(|given| given != folder) {
                    let message = format!(
                        "that conversation was begun in {}, and resumes only there",
                        folder.display()
                    );
                    refuse!(message, "leave out --folder");
                }
                Ok((Arc::clone(harness), Some(conversation.id.clone()), Some(folder)))
            }
            several => Err(refusal!(
                format!("the ids of {} conversations begin with {id}", several.len()),
                "give more of it"
            )),
        }
    }

    /// The project's folder in the checkout that is on `branch`, if one is.
    fn checkout_with(&self, branch: &str) -> Result<Option<PathBuf>> {
        let (checkout, name) = (worktree::check(&self.repo.root)?, format!("refs/heads/{branch}"));
        if branch.starts_with('-')
            || git::run(checkout, ["show-ref", "--verify", "--quiet", name.as_str()]).is_err()
        {
            let hint =
                "`git branch` lists them; for one of a remote's, run `git branch NAME origin/NAME` first";
            refuse!("there is no branch {branch:?}", hint);
        }
        let top = git::run(checkout, ["for-each-ref", "--format=%(worktreepath)", name.as_str()])?;
        if !top.is_empty() {
            return real(&Path::new(&top).join(self.inside())).map(Some);
        }
        refuse_if!(
            self.repo.target(&self.paths).is_ok_and(|target| target == branch),
            "{branch} is the branch that work is merged into",
            "`fleet agent spawn` starts an agent from it"
        );
        Ok(None)
    }

    /// The project's path in its repo.
    fn inside(&self) -> &Path {
        git::checkout_of(&self.repo.root)
            .and_then(|top| self.repo.root.strip_prefix(top).ok())
            .unwrap_or(Path::new(""))
    }

    /// What adopting `folder` comes to, and whether it is a worktree, from which work can be handed in.
    fn place(&self, folder: &Path) -> Result<(Adopted, bool)> {
        let is_in = |own: &Path| own.canonicalize().is_ok_and(|own| folder.starts_with(own));
        if is_in(&self.paths.state) || is_in(&self.paths.home) {
            let hint = "for the work of an agent that has left, adopt its branch";
            refuse!(format!("{} is a folder of fleet's own", folder.display()), hint);
        }
        let top = git::merge::work::top_of(folder, &self.repo.root).ok();
        let root = top.map_or(self.repo.root.clone(), |top| top.join(self.inside()).components().collect());
        Ok((Adopted::Folder { root }, top.is_some()))
    }
}

impl Verb for AdoptAgent {
    type Output = AgentView;
    const NAME: &str = "adopt_agent";
    const COMMAND: &[&str] = &["agent", "adopt"];

    fn run(self, _: &Caller, cx: &mut Context) -> Step<AgentView> {
        if self.folder.is_none() && self.branch.is_none() && self.conversation.is_none() {
            refuse!("there is nothing to adopt", "give a folder, a branch or a conversation");
        }
        let search = self.search(cx, None)?;
        Outcome::work(move || (self.find(&search), self), |(found, adopt), cx| adopt.admit(found?, None, cx))
    }

    fn show(agent: AgentView) -> String {
        view::show(agent)
    }

    fn localize(&mut self, here: &Path) {
        self.folder = self.folder.take().map(|folder| here.join(folder));
    }
}
