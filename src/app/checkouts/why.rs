//! From a line of code to its commits, their agent, and the threads in which it was decided.

use super::diff::{DiffChoice, Handed};
use super::inspect::one_line;
use super::place::{Checkout, named};
use crate::app::ownership;
use crate::app::prelude::*;
use crate::domain::provenance::{self, Commit, Origin, Reason, Story, Traced, Work};
use crate::domain::worktrees::agent_of_branch;
use crate::gate::{self, Gate};
use crate::git::blame::{self, Version};
use crate::git::changes;
use crate::git::diff::Sides;
use crate::git::merge::work::commits_beyond;
use crate::search::Clues;

/// The most commits that are traced for one file.
const MOST: usize = 20;

/// Find the commits, agent and threads behind a file or line.
#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Why {
    /// A file, FILE:LINE, or a commit id.
    pub path: String,
    /// Counted from 1.
    #[arg(long)]
    pub line: Option<u32>,
    #[arg(skip)]
    #[schemars(skip)]
    pub folder: Option<PathBuf>,
    /// The diff on the screen that `path` and `line` are from.
    #[arg(skip)]
    #[schemars(skip)]
    pub diff: Option<DiffChoice>,
    /// They are from its old side.
    #[arg(skip)]
    #[schemars(skip)]
    #[serde(default)]
    pub before: bool,
}

/// What is asked about.
struct Subject {
    /// None for the home.
    place: Option<Checkout>,
    folder: PathBuf,
    /// A file in `folder`, or with no version a commit.
    name: String,
    version: Option<Version>,
}

impl Why {
    /// The first and last line that are asked about, which it takes off the end of the path if they are there.
    fn split_lines(&mut self) -> Result<Option<(u32, u32)>> {
        let mut span = self.line.map(|line| (line, line));
        if span.is_none()
            && self.diff.is_none()
            && let Some((path, lines)) = self.path.rsplit_once("#L").or(self.path.rsplit_once(':'))
            && let (first, last) = lines.split_once('-').unwrap_or((lines, lines))
            && let (Ok(first), Ok(last)) = (first.parse::<u32>(), last.trim_start_matches('L').parse())
        {
            (self.path, span) = (path.to_owned(), Some((first.min(last), first.max(last))));
        }
        refuse_if!(
            span.is_some_and(|(first, _)| first == 0),
            "there is no line 0",
            "lines are counted from 1"
        );
        Ok(span)
    }

    /// Blocks.
    fn in_diff(&self, diff: &DiffChoice, place: Checkout, known: Option<Handed>) -> Result<Subject> {
        let (folder, sides, _) = diff.resolve(&place, known)?;
        let version = match (sides, self.before) {
            (Sides::Unstaged | Sides::Since(_), false) => Version::Working,
            (Sides::Unstaged, true) | (Sides::Staged, false) => Version::Staged,
            (Sides::Staged, true) => Version::At(changes::commit(&folder, "HEAD")?),
            (Sides::Since(id) | Sides::Between(id, _), true) | (Sides::Between(_, id), false) => {
                Version::At(id)
            }
        };
        let version = (diff.commit.as_ref() != Some(&self.path)).then_some(version);
        Ok(Subject { place: Some(place), folder, name: self.path.clone(), version })
    }

    /// Blocks.
    fn typed(&self, gate: &Gate, asker: &Party, places: Vec<Checkout>, home: PathBuf) -> Result<Subject> {
        let has_it = |place: &&Checkout| changes::commit(&place.folder, &self.path).is_ok();
        let mut folders = places.iter().map(|place| &place.folder).chain(&self.folder);
        let may_be_commit = provenance::is_commit_id(&self.path)
            || !self.path.contains(':') && !folders.any(|folder| folder.join(&self.path).exists());
        if let Some(place) = places.iter().filter(|_| may_be_commit).find(has_it) {
            let (folder, name) = (place.folder.clone(), self.path.clone());
            return Ok(Subject { place: Some(place.clone()), folder, name, version: None });
        }
        let file = gate.repo_path(&self.path, self.folder.as_deref(), asker)?;
        let place = places.into_iter().find(|place| place.repo.label() == file.repo.as_deref());
        // Someone who stands in an agent's worktree means the file as it is there.
        let folder = match self.folder.as_ref().map(|here| gate.place(&gate::place::real(here), None)) {
            Some(gate::place::Place::Repo { path, root, .. }) if path.repo == file.repo => root,
            _ => place.as_ref().map_or(home, |place| place.folder.clone()),
        };
        // It may have landed since this checkout was made.
        let landed =
            place.as_ref().map(|place| &place.repo.root).filter(|root| root.join(&file.path).exists());
        let folder = landed.filter(|_| !folder.join(&file.path).exists()).cloned().unwrap_or(folder);
        if folder.join(&file.path).is_dir() {
            refuse!(format!("{:?} is a folder", self.path), "name one file in it");
        }
        Ok(Subject { place, folder, name: file.path, version: Some(Version::Working) })
    }
}

impl Subject {
    /// The story so far, and its commits. Blocks.
    fn blame(&self, span: Option<(u32, u32)>) -> Result<(Story, Vec<Commit>)> {
        let Self { place, folder, name, version } = self;
        let repo = place.as_ref().and_then(|place| place.repo.label()).map(str::to_owned);
        let Some(version) = version else {
            let id = changes::commit(folder, name)?;
            let commits = blame::commits(folder, std::slice::from_ref(&id))?;
            return Ok((Story { path: id.to_string(), repo, ..Story::default() }, commits));
        };
        let path = place.as_ref().map_or_else(|| format!("home:{name}"), |place| place.written(name));
        let mut counts = blame::lines(folder, name, span, version).map_err(|failure| {
            let said = failure.cause().rsplit("fatal: ").next().unwrap_or_default();
            let hint = "give a file that has been committed, and a line that it has";
            refusal!(format!("cannot trace {}: {}", one_line(&path), one_line(said)), hint)
        })?;
        let uncommitted = counts.remove(&None).unwrap_or(0);
        let ids: Vec<_> = counts.keys().flatten().cloned().collect();
        let mut commits = blame::commits(folder, &ids)?;
        commits.truncate(MOST);
        for commit in &mut commits {
            commit.lines = counts.get(&Some(commit.id.clone())).copied().unwrap_or(0);
        }
        let more = ids.len().saturating_sub(MOST);
        let line = span.map(|(first, _)| first);
        Ok((Story { path, line, repo, more, uncommitted, ..Story::default() }, commits))
    }

    /// Finds each commit's origin among `works`, or else on the agents' branches. Blocks.
    fn trace(&self, mut commits: Vec<Commit>, mut works: Vec<Work>) -> Vec<(Commit, Option<Origin>)> {
        let is_known =
            |commit: &Commit, works: &[Work]| works.iter().any(|work| work.commits.contains(&commit.id));
        if commits.iter().any(|commit| !is_known(commit, &works)) {
            works.extend(self.branches());
        }
        for commit in commits.iter_mut().filter(|commit| !works.is_empty() && !is_known(commit, &works)) {
            commit.patch = blame::patch_id(&self.folder, &format!("{}^", commit.id), &commit.id);
        }
        let origins: Vec<_> = commits.iter().map(|commit| Origin::of(commit, &works)).collect();
        commits.into_iter().zip(origins).collect()
    }

    /// What the agents' branches have that the target lacks, the shortest first: one may be built on another.
    fn branches(&self) -> Vec<Work> {
        let Some((_, target)) = self.place.as_ref().and_then(Checkout::target) else { return Vec::new() };
        let work = |(name, tip): (String, CommitId)| {
            let commits = commits_beyond(&self.folder, &target, &tip).ok()?;
            let base = changes::merge_base(&self.folder, &tip, std::slice::from_ref(&target)).ok()?;
            let prints = blame::prints(&self.folder, &commits, &base, &tip);
            Some(Work {
                person: None,
                agent: agent_of_branch(&name)?,
                hand_in: None,
                url: None,
                commits,
                landed: None,
                prints,
            })
        };
        let mut works: Vec<_> =
            blame::unmerged_branches(&self.folder, &target).into_iter().filter_map(work).collect();
        works.sort_by_key(|work| work.commits.len());
        works
    }
}

/// What to look for in filed mail, which has each agent under the name that it had then.
fn clues(commits: &[(Commit, Option<Origin>)], file: Option<String>, renamings: &[Renaming]) -> Clues {
    let mut clues = Clues { file, ..Clues::default() };
    for (commit, origin) in commits {
        clues.cited.extend(commit.cited());
        clues.commits.extend(commit.aliases(origin.as_ref()).map(ToString::to_string));
        if let Some((agent, seconds)) = origin.as_ref().map(Origin::during) {
            let former =
                renamings.iter().filter(|renaming| renaming.to == *agent).map(|renaming| &renaming.from);
            clues.during.extend(former.chain([agent]).map(|name| (name.clone(), seconds.clone())));
        }
    }
    clues
}

impl Verb for Why {
    type Output = Story;
    const NAME: &str = "why";
    const COMMAND: &[&str] = &["why"];
    const ACCESS: Access = Access::Tool(Rank::Job);
    const MUTATION: Mutation = Mutation::None;

    fn run(mut self, caller: &Caller, cx: &mut Context) -> Step<Story> {
        let span = self.split_lines()?;
        let shown = self.diff.as_ref().map(|diff| diff.places(caller, cx)).transpose()?;
        let (places, home) = (Checkout::all(&named(None, caller, cx)?, cx), cx.paths.home.clone());
        let (gate, asker) = (ownership::gate(cx), caller.party.clone());
        let mut handed_in = provenance::handed_in(&cx.records.hand_ins);
        let (archive, renamings) = (cx.presence.documents.clone(), cx.records.renamings());
        let read = move || -> Result<_> {
            handed_in.extend(crate::team::merged_work(&home));
            let subject = match (&self.diff, shown.into_iter().flatten().next()) {
                (Some(diff), Some((place, known))) => self.in_diff(diff, place, known)?,
                _ => self.typed(&gate, &asker, places, home)?,
            };
            let (story, commits) = subject.blame(span)?;
            let works =
                handed_in.into_iter().filter(|(repo, _)| subject.place.is_some() && *repo == story.repo);
            let commits = subject.trace(commits, works.map(|(_, work)| work).collect());
            let file = subject.version.map(|_| subject.name);
            let mut filed = archive.follow(&clues(&commits, file.clone(), &renamings))?;
            for thread in &mut filed {
                renamings.iter().for_each(|renaming| thread.rename(renaming));
            }
            Ok((story, commits, file, filed))
        };
        Outcome::work(read, |read, cx| {
            let (mut story, commits, file, filed) = read?;
            story.tell(commits, file.as_deref(), &cx.records.bus.threads().chain(&filed).collect::<Vec<_>>());
            Outcome::done(story)
        })
    }

    fn localize(&mut self, here: &Path) {
        self.folder = Some(here.to_owned());
    }

    fn show(story: Story) -> String {
        let commit = |traced: &Traced| {
            let who = traced.agent.as_ref().map_or(traced.author.clone(), ToString::to_string);
            let day = traced.at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F").to_string();
            let whose = traced.person.as_ref().map(|person| format!("in the fleet of {person}"));
            let notes = whose.into_iter().chain(traced.descent()).chain(traced.url.as_deref().map(one_line));
            let notes = notes.collect::<Vec<_>>().join(", ");
            vec![format!("{:.9}", traced.commit), day, who, traced.subject.clone(), notes]
        };
        let thread = |reason: &Reason| {
            vec![reason.thread.to_string(), reason.subject.clone(), format!("({})", reason.link.words())]
        };
        let mut text = table(story.commits.iter().map(commit), "No commit yet.");
        text.extend((story.more > 0).then(|| format!("\nand {} older; name a line", story.more)));
        text.extend((story.uncommitted > 0).then(|| format!("\nLines not committed: {}", story.uncommitted)));
        format!("{text}\n\n{}", table(story.threads.iter().map(thread), "No thread is linked to it."))
    }
}
