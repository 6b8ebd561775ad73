//! Diffs: as a result, or in the operator's own pager.

use super::inspect::one_line;
use super::place::{Checkout, named};
use crate::app::layout::{self, StartedPane};
use crate::app::prelude::*;
use crate::domain::merge::Part;
use crate::domain::provenance::is_commit_id;
use crate::git::diff::{self, Diff, FileDiff, Sides};
use crate::git::{self, changes};

/// Which diff.
#[derive(Args, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffChoice {
    /// Whose checkout; your own by default.
    #[arg(long, short)]
    pub agent: Option<Prefix>,
    /// Which repo; the project's own by default.
    #[arg(long)]
    pub repo: Option<String>,
    /// Only what is staged.
    #[arg(long, group = "part")]
    #[serde(default)]
    pub staged: bool,
    /// Only what is not staged.
    #[arg(long, group = "part")]
    #[serde(default)]
    pub unstaged: bool,
    /// One commit.
    #[arg(long, group = "part", value_name = "REV")]
    pub commit: Option<String>,
    /// A hand-in, in all of its repos unless one is named.
    #[arg(long, group = "part", value_name = "ID")]
    pub hand_in: Option<String>,
    /// Of a hand-in, only what has changed since it was sent back.
    #[arg(long, requires = "hand_in")]
    #[serde(default)]
    pub since_review: bool,
    /// One file, however large, or a folder; from the repo's root.
    pub path: Option<String>,
}

/// A part of a hand-in, and the version of it with which to compare it, if not its base.
pub struct Handed {
    part: Part,
    earlier: Vec<Part>,
}

impl DiffChoice {
    /// The checkouts to read, each with what was handed in there.
    pub fn places(&self, caller: &Caller, cx: &Context) -> Result<Vec<(Checkout, Option<Handed>)>> {
        let Some(id) = &self.hand_in else {
            return Ok(vec![(
                Checkout::find(&named(self.agent.as_ref(), caller, cx)?, self.repo.as_deref(), cx)?,
                None,
            )]);
        };
        // The operator's checkout has the commits too, and outlasts the agent's.
        let hand_in = cx.records.hand_ins.find(id)?;
        let earlier = cx.records.hand_ins.answered_by(hand_in).filter(|_| self.since_review);
        let place = |part: &Part| {
            let handed = Handed {
                part: part.clone(),
                earlier: earlier.map(|earlier| earlier.parts.clone()).unwrap_or_default(),
            };
            Ok((Checkout::find(&Party::Operator, part.repo.as_deref(), cx)?, Some(handed)))
        };
        let (is_narrowed, repo) =
            (self.repo.is_some() || self.path.is_some(), cx.ownership.workspace().label(self.repo.clone()));
        hand_in.parts.iter().filter(|part| !is_narrowed || part.repo == repo).map(place).collect()
    }

    /// The checkout's root, what to compare there, and what a commit says of itself. Blocks.
    pub fn resolve(&self, place: &Checkout, known: Option<Handed>) -> Result<(PathBuf, Sides, String)> {
        let top = place.top()?;
        let (sides, about) = match &self.commit {
            _ if let Some(Handed { part, earlier }) = known => {
                (Sides::Between(git::merge::as_reviewed(&top, &earlier, &part), part.commit), String::new())
            }
            Some(commit) => Sides::of_commit(&top, commit)?,
            None if self.staged => (Sides::Staged, String::new()),
            None if self.unstaged => (Sides::Unstaged, String::new()),
            None => (Sides::Since(fork(&top, place)?), String::new()),
        };
        Ok((top, sides, about))
    }
}

/// Where a checkout's work begins: where it parted from the target, or else at its last commit.
pub(super) fn fork(top: &Path, place: &Checkout) -> Result<CommitId> {
    let parted = place.target().and_then(|(_, tip)| changes::merge_base(top, "HEAD", &[tip]).ok());
    parted.map_or_else(|| changes::commit(top, "HEAD").or_else(|_| changes::empty_tree(top)), Ok)
}

/// Show all of a checkout's unmerged work, committed or not; or a part of it.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitDiff {
    #[command(flatten)]
    #[serde(flatten)]
    pub choice: DiffChoice,
    /// With `--json`, also give where the comments, keywords, literals and types are.
    #[arg(long)]
    #[serde(default)]
    pub tokens: bool,
}

impl Verb for GitDiff {
    type Output = Diff;
    const NAME: &str = "git_diff";
    const COMMAND: &[&str] = &["git", "diff"];
    const ACCESS: Access = Access::Anyone;

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<Diff> {
        let (mut places, choice) = (self.choice.places(caller, cx)?, self.choice);
        // An id in a message does not say which repo it is from.
        let loose = choice.commit.clone().filter(|id| choice.repo.is_none() && is_commit_id(id));
        let others = loose.as_ref().map(|_| Checkout::all(&Party::Operator, cx)).unwrap_or_default();
        Outcome::compute(move || {
            if let Some(id) = loose
                && let Some(place) =
                    others.into_iter().find(|place| changes::commit(&place.folder, &id).is_ok())
            {
                places = vec![(place, None)];
            }
            let mut diff = Diff::default();
            for (place, known) in places {
                let (top, sides, about) = choice.resolve(&place, known)?;
                let Diff { mut files, more, .. } = diff::read(&top, &sides, choice.path.as_deref())?;
                if self.tokens {
                    super::colors::add(&top, &sides, &mut files);
                }
                let repo = place.repo.label().map(str::to_owned);
                diff.files.extend(files.into_iter().map(|file| FileDiff { repo: repo.clone(), ..file }));
                (diff.about, diff.more) = (about, diff.more + more);
            }
            Ok(diff)
        })
    }

    fn show(diff: Diff) -> String {
        let file = |file: &FileDiff| {
            let head = format!(
                "{} {}  +{} -{}  {}",
                file.fate.letter(),
                file.name(),
                file.added,
                file.removed,
                file.remarks()
            );
            let rest = match (file.cut, file.binary) {
                (false, _) => "",
                (true, true) => "(binary)\n",
                (true, false) => "(cut short; name the file to see more)\n",
            };
            format!("{}\n{}{rest}", one_line(head.trim_end()), file.hunks)
        };
        let about = (!diff.about.is_empty()).then(|| format!("{}\n", diff.about));
        let more = (diff.more > 0).then(|| format!("and {} more files", diff.more));
        about.into_iter().chain(diff.files.iter().map(file)).chain(more).collect::<Vec<_>>().join("\n")
    }
}

/// Open what `git diff` shows in a new window, in the pager that git is set to use.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct GitPager {
    #[command(flatten)]
    #[serde(flatten)]
    pub choice: DiffChoice,
}

impl Verb for GitPager {
    type Output = StartedPane;
    const NAME: &str = "git_pager";
    const COMMAND: &[&str] = &["git", "page"];

    fn run(self, caller: &Caller, cx: &mut Context) -> Step<StartedPane> {
        let (first, choice) = (self.choice.places(caller, cx)?.into_iter().next(), self.choice);
        let (place, known) =
            first.ok_or_else(|| refusal!("it changes nothing in that repo", "name another with --repo"))?;
        let copy = cx.paths.state.join("pager-index");
        // Told to leave at once if all fits, as it is by default, less would take its pane with it.
        let less = format!("LESS={} -+F", cx.environment.get("LESS").unwrap_or("-R"));
        let prepare = move || {
            let (top, sides, _) = choice.resolve(&place, known)?;
            refuse_if!(
                crate::os::sandbox::Sandbox::around(&top).is_some(),
                "your pager would run git outside this agent's sandbox",
                "use `fleet git diff`"
            );
            let index = sides.index_with_untracked(&top, choice.path.as_deref(), &copy);
            let mut command = vec!["env".to_owned(), less];
            command.extend(index.map(|index| format!("GIT_INDEX_FILE={}", index.display())));
            command.extend(["git", "--paginate", "diff", "--patch-with-stat"].map(str::to_owned));
            command.extend(
                sides
                    .arguments(&top, choice.path.as_deref())
                    .iter()
                    .map(|arg| arg.to_string_lossy().into_owned()),
            );
            let pager = git::run(&top, ["config", "--get", "pager.diff"])
                .or_else(|_| git::run(&top, ["var", "GIT_PAGER"]));
            let waits = pager.is_ok_and(|pager| matches!(pager.rsplit('/').next(), Some("less" | "pager")));
            Ok((top, command, waits))
        };
        // The pane of any other pager stays when it ends, since it may have printed all and left.
        Outcome::work(prepare, |prepared: Result<_>, cx| {
            let (top, command, waits) = prepared?;
            layout::run_in_window(cx, "diff", command, top, waits)
        })
    }

    fn show(pane: StartedPane) -> String {
        pane.name
    }
}
