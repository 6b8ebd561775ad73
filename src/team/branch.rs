//! The team's branch, as it is kept in a bare repo in the state folder. Only the user's own `git` reaches the remote.

use std::collections::HashMap;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature, Tree, TreeWalkMode, TreeWalkResult};

use super::Standing;
use crate::domain::bus::Message;
use crate::domain::prelude::*;
use crate::formats::text::MAX_BYTES;
use crate::git::{self, worktree::target::run_remote};
use crate::home::paths::FleetPaths;

pub const NAME: &str = "fleet-team";

/// A file on the branch, and the one text of it that this version can work with.
const FORMAT: (&str, &str) = ("format", "1\n");

const MOST_FILES: usize = 100_000;
/// A sync may hold all of it in memory.
const MOST_BYTES: u64 = 4 << 30;
const TIMEOUT: Duration = Duration::from_secs(300);

/// The settings that say how to reach a remote. Those that hold only in the project's folder are passed on.
const REACH: &str = r"^(core\.sshcommand$|credential\.|http\.|url\.)";

/// Each plain file, by its path.
pub type Listing = BTreeMap<String, Oid>;

pub struct Branch {
    repo: Repository,
    remote: String,
    env: BTreeMap<String, String>,
    pub person: String,
    email: String,
}

/// The address of one of the project's remotes, or of a folder; else `name` as it is.
pub fn locate(project: &Path, name: &str) -> String {
    let address = git::run(project, ["remote", "get-url", "--", name]).unwrap_or_else(|_| name.to_owned());
    project.join(&address).canonicalize().map_or(address, |folder| folder.display().to_string())
}

fn failure(error: git2::Error) -> Refusal {
    refusal!(
        format!("cannot use the team's branch: {}", error.message()),
        "delete team/branch.git in the state folder, and try again"
    )
}

impl Branch {
    pub fn open(paths: &FleetPaths, remote: &str) -> Result<Self> {
        let setting =
            |key| git::run(&paths.project, ["config", key]).ok().filter(|value| !value.trim().is_empty());
        let (person, email) = setting("user.name").zip(setting("user.email")).ok_or_else(|| {
            refusal!(
                "git does not know who you are, and what is shared names its person",
                "set user.name and user.email with `git config`"
            )
        })?;
        let (mut env, folder) = (git::environment(), Standing::folder(paths).join("branch.git"));
        let repo =
            Repository::open_bare(&folder).or_else(|_| Repository::init_bare(&folder)).map_err(failure)?;
        let [there, here] = [&paths.project, &folder]
            .map(|place| git::run(place, ["config", "--null", "--get-regexp", REACH]).unwrap_or_default());
        let reach = there.split('\0').filter(|entry| !here.split('\0').any(|known| known == *entry));
        let mut count: usize = env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        let own = [("core.hooksPath", "/dev/null"), ("safe.bareRepository", "all")];
        for (key, value) in reach.filter_map(|entry| entry.split_once('\n')).chain(own) {
            env.extend([
                (format!("GIT_CONFIG_KEY_{count}"), key.into()),
                (format!("GIT_CONFIG_VALUE_{count}"), value.into()),
            ]);
            count += 1;
        }
        env.insert("GIT_CONFIG_COUNT".to_owned(), count.to_string());
        Ok(Self { repo, remote: remote.to_owned(), env, person: Message::subject_from(&person), email })
    }

    /// The remote's address, less any password.
    pub fn shown(&self) -> String {
        match self.remote.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)))
        {
            Some((scheme, (user, host))) if user.contains(':') || scheme.starts_with("http") => {
                format!("{scheme}://{host}")
            }
            _ => self.remote.clone(),
        }
    }

    fn reach(&self, action: &str, flags: &[&str], last: &str) -> Result<String> {
        let ran =
            run_remote(self.repo.path(), &[flags, &["--", &self.remote, last]].concat(), &self.env, TIMEOUT);
        // What follows a blank line is git's general advice.
        let said: Vec<_> =
            ran.output.trim().lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
        let cause = if ran.timed_out { "it timed out".to_owned() } else { said.join("\n") }
            .replace(&self.remote, &self.shown());
        refuse_if!(
            !ran.ok,
            format!("cannot {action} {}: {cause}", self.shown()),
            "nothing is lost meanwhile; see that git reaches it with no prompt, and run `fleet sync` again"
        );
        Ok(ran.stdout)
    }

    /// The remote's latest commit, unless it has no such branch yet.
    pub fn fetch(&self) -> Result<Option<Oid>> {
        let name = format!("refs/heads/{NAME}");
        let listed = self.reach("reach", &["ls-remote"], &name)?;
        let tip =
            listed.lines().find_map(|line| Oid::from_str(line.strip_suffix(&name)?.strip_suffix('\t')?).ok());
        if tip.is_none_or(|tip| self.repo.refname_to_id(&name) == Ok(tip)) {
            return Ok(tip);
        }
        // A fetch that was killed leaves its lock, and no other runs now.
        let _ = std::fs::remove_file(self.repo.path().join(format!("{name}.lock")));
        self.reach(
            "fetch from",
            &["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"],
            &format!("+{name}:{name}"),
        )?;
        self.repo.refname_to_id(&name).map(Some).map_err(failure)
    }

    /// Pushes without force, so it fails if somebody else has pushed first.
    pub fn push(&self, commit: Oid) -> Result<()> {
        self.reach("push to", &["push", "--quiet"], &format!("{commit}:refs/heads/{NAME}")).map(drop)
    }

    pub fn holds(&self, tip: Option<Oid>, commit: &str) -> bool {
        let pair = tip.zip(Oid::from_str(commit).ok());
        pair.is_some_and(|(tip, commit)| {
            tip == commit || self.repo.graph_descendant_of(tip, commit) == Ok(true)
        })
    }

    fn tree(&self, tip: Option<Oid>) -> Result<Tree<'_>, git2::Error> {
        match tip {
            Some(tip) => self.repo.find_commit(tip)?.tree(),
            None => self.repo.find_tree(self.repo.treebuilder(None)?.write()?),
        }
    }

    /// Refuses a branch that is not fleet's, or is of a later version.
    pub fn list(&self, tip: Option<Oid>) -> Result<Listing> {
        let (mut listing, mut seen) = (Listing::new(), 0);
        let walked = self.tree(tip).map_err(failure)?.walk(TreeWalkMode::PreOrder, |folder, entry| {
            let name =
                str::from_utf8(entry.name_bytes()).ok().filter(|_| entry.filemode() & 0o170_000 == 0o100_000);
            listing.extend(name.map(|name| (format!("{folder}{name}"), entry.id())));
            seen += 1;
            if seen > MOST_FILES { TreeWalkResult::Abort } else { TreeWalkResult::Ok }
        });
        refuse_if!(
            seen > MOST_FILES,
            "the branch {NAME} has more than {MOST_FILES} files",
            "remove some of them with git"
        );
        walked.map_err(failure)?;
        let objects = self.repo.odb().map_err(failure)?;
        let sizes = listing.values().filter_map(|blob| Some(objects.read_header(*blob).ok()?.0 as u64));
        refuse_if!(
            sizes.sum::<u64>() > MOST_BYTES,
            "the files on the branch {NAME} are over 4 GB in all",
            "remove some of them with git"
        );
        let format = listing.get(FORMAT.0).map(|blob| self.read(FORMAT.0, *blob)).transpose()?;
        refuse_if!(
            tip.is_some() && format.as_deref() != Some(FORMAT.1),
            format!("the branch {NAME} of {} is not one that this fleet can read", self.shown()),
            "if a later fleet wrote it, upgrade; otherwise rename that branch"
        );
        Ok(listing)
    }

    pub fn read(&self, path: &str, blob: Oid) -> Result<String> {
        let (size, _) = self.repo.odb().and_then(|objects| objects.read_header(blob)).map_err(failure)?;
        refuse_if!(
            size as u64 > MAX_BYTES,
            "{path:?} on the branch {NAME} is over 8 MB",
            "remove it there with git"
        );
        Ok(String::from_utf8_lossy(self.repo.find_blob(blob).map_err(failure)?.content()).into_owned())
    }

    /// Who last changed each path, in the commits after `since`.
    pub fn authors(&self, tip: Option<Oid>, since: Option<&str>) -> HashMap<String, String> {
        let mut authors = HashMap::new();
        let _ = (|| {
            let mut walk = self.repo.revwalk().ok()?;
            walk.push(tip?)
                .and_then(|()| since.map_or(Ok(()), |since| walk.hide(Oid::from_str(since)?)))
                .ok()?;
            for commit in walk.flatten().filter_map(|id| self.repo.find_commit(id).ok()) {
                let (before, after) = (self.tree(commit.parent_id(0).ok()).ok()?, commit.tree().ok()?);
                let name = Message::subject_from(&String::from_utf8_lossy(commit.author().name_bytes()));
                for delta in self.repo.diff_tree_to_tree(Some(&before), Some(&after), None).ok()?.deltas() {
                    authors
                        .entry(delta.new_file().path()?.display().to_string())
                        .or_insert_with(|| name.clone());
                }
            }
            Some(())
        })();
        authors
    }

    /// A commit on `tip` with these changes; or `tip` itself, if there are none.
    pub fn commit(&self, tip: Option<Oid>, changes: &BTreeMap<String, Option<String>>) -> Result<Oid> {
        let make = || {
            let mut update = TreeUpdateBuilder::new();
            update.upsert(FORMAT.0, self.repo.blob(FORMAT.1.as_bytes())?, FileMode::Blob);
            for (path, text) in changes {
                match text {
                    Some(text) => update.upsert(path, self.repo.blob(text.as_bytes())?, FileMode::Blob),
                    None => update.remove(path),
                };
            }
            let tree = self.repo.find_tree(update.create_updated(&self.repo, &self.tree(tip)?)?)?;
            let (parent, author) = (
                tip.map(|tip| self.repo.find_commit(tip)).transpose()?,
                Signature::now(&self.person, &self.email)?,
            );
            self.repo.commit(
                None,
                &author,
                &author,
                "Share what the fleet knows",
                &tree,
                &Vec::from_iter(&parent),
            )
        };
        tip.filter(|_| changes.is_empty()).map_or_else(make, Ok).map_err(failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_whose_files_are_over_4_gb_in_all_is_refused() {
        const SIZE: u64 = 1 << 20;
        let folder = tempfile::tempdir().unwrap();
        let branch = Branch {
            repo: Repository::init_bare(folder.path()).unwrap(),
            remote: "origin".to_owned(),
            env: BTreeMap::new(),
            person: "Ann".to_owned(),
            email: "ann@example.com".to_owned(),
        };
        let (repo, author) = (&branch.repo, Signature::now(&branch.person, &branch.email).unwrap());
        // One blob under many names counts once for each.
        let blob = repo.blob(&vec![0; SIZE as usize]).unwrap();
        let list = |copies: u64| {
            let mut files = repo.treebuilder(None).unwrap();
            files.insert(FORMAT.0, repo.blob(FORMAT.1.as_bytes()).unwrap(), 0o100_644).unwrap();
            for number in 0..copies {
                files.insert(format!("{number}.md"), blob, 0o100_644).unwrap();
            }
            let tree = repo.find_tree(files.write().unwrap()).unwrap();
            branch.list(Some(repo.commit(None, &author, &author, "Fill", &tree, &[]).unwrap()))
        };
        assert!(list(MOST_BYTES / SIZE - 1).is_ok());
        assert!(list(MOST_BYTES / SIZE + 1).unwrap_err().message.contains("over 4 GB"));
    }
}
