//! Staging, committing and pushing by hand. None of these writes to the working tree, and none forces anything.

use std::sync::Mutex;

use super::status::{self, Entry, Fate};
use super::{NO_PROMPTS, REPO_VARIABLES, run, run_with_input};
use crate::domain::prelude::*;
use crate::os::shell;

/// Keys come faster than git works, and a second git would find the index locked.
static TURN: Mutex<()> = Mutex::new(());

/// How long a commit or a push may take, with its hooks. Nobody can press Ctrl-c on it.
const PATIENCE: Duration = Duration::from_secs(600);
/// How many of git's last lines a refusal quotes.
const QUOTED: usize = 6;

/// A checkout to be changed.
pub struct Tree<'a> {
    pub top: &'a Path,
    /// The operator's checkout. Hooks come from there, so that none that an agent has written runs as the operator.
    pub trusted: &'a Path,
    /// The environment of a commit or a push.
    pub env: BTreeMap<String, String>,
}

impl Tree<'_> {
    /// Stages the changed files at or below `paths`, or with none all. Returns how many.
    pub fn stage(&self, paths: &[String]) -> Result<usize> {
        // To stage a conflict declares it resolved, so it must be named.
        let is_wanted = |entry: &Entry| {
            entry.unstaged.is_some_and(|fate| fate != Fate::Conflicted || paths.contains(&entry.path))
        };
        let _turn = TURN.lock();
        let entries = self.chosen(paths, "to stage", is_wanted)?;
        self.update_index(&["--add", "--remove", "--stdin"], &entries, |_| String::new())
    }

    /// The reverse of [`Self::stage`]. The files stay as they are.
    pub fn unstage(&self, paths: &[String]) -> Result<usize> {
        let _turn = TURN.lock();
        let entries = self.chosen(paths, "to unstage", |entry| entry.staged.is_some())?;
        self.update_index(&["--index-info"], &entries, |entry| format!("{}\t", entry.committed))
    }

    fn chosen(&self, paths: &[String], aim: &str, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let covers = |path: &str, entry: &Entry| {
            path == "." || Path::new(&entry.path).starts_with(path.trim_start_matches("./"))
        };
        let mut entries = status::read(self.top)?.files;
        entries.retain(|entry| {
            is_wanted(entry) && (paths.is_empty() || paths.iter().any(|path| covers(path, entry)))
        });
        let idle = paths.iter().find(|path| !entries.iter().any(|entry| covers(path, entry)));
        if idle.is_some() || entries.is_empty() {
            let place = idle.map(|path| format!(" in {path}")).unwrap_or_default();
            let hint = "`fleet git status` lists the changes, by their paths from the repo's root";
            refuse!("there is nothing {aim}{place}", hint);
        }
        match entries.iter().find(|entry| entry.staged.is_some() && entry.unstaged == Some(Fate::Deleted)) {
            Some(Entry { path, .. }) => Err(refusal!(
                "{path} is gone from the folder, so what is staged is its only copy",
                "commit that first; or use git itself, if it is to be dropped"
            )),
            None => Ok(entries),
        }
    }

    /// `git add` and `git reset` try each path against each file, which is too slow for thousands.
    fn update_index(
        &self,
        flags: &[&str],
        entries: &[Entry],
        lead: impl Fn(&Entry) -> String,
    ) -> Result<usize> {
        let record = |entry: &Entry| [lead(entry).as_bytes(), entry.name.as_encoded_bytes(), b"\0"].concat();
        let input: Vec<u8> = entries.iter().flat_map(record).collect();
        run_with_input(self.top, [&["-c", &self.hooks()?, "update-index", "-z"], flags].concat(), &input)?;
        Ok(entries.len())
    }

    fn hooks(&self) -> Result<String> {
        let folder = run(self.trusted, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"])?;
        Ok(format!("core.hooksPath={folder}"))
    }

    /// Commits what is staged, and returns the commit's id.
    pub fn commit(&self, message: &str) -> Result<String> {
        if run(self.top, ["diff", "--cached", "--quiet"]).is_ok()
            && super::operation_under_way(self.top).is_none()
        {
            refuse!("nothing is staged", "stage something first, or commit with --all");
        }
        self.unattended(
            r#"commit --quiet --cleanup=whitespace -m "$FLEET_MESSAGE""#,
            &[("FLEET_MESSAGE", message)],
        )
        .map_err(|said| refusal!("git did not commit: {said}", "mend what it names; all is still staged"))?;
        run(self.top, ["rev-parse", "HEAD"])
    }

    /// Pushes the branch under its own name. Returns the remote and the branch.
    pub fn push(&self) -> Result<(String, String)> {
        let branch = super::branch(self.top)
            .ok_or_else(|| refusal!("no branch is checked out", "make one with `git switch -c NAME`"))?;
        let setting = |key: &str| run(self.top, ["config", "--get", key]).ok().filter(|remote| remote != ".");
        let followed = format!("branch.{branch}.remote");
        let remotes = run(self.top, ["remote"])?;
        let usual = remotes.lines().find(|name| *name == "origin" || *name == remotes).map(str::to_owned);
        let keys = [&format!("branch.{branch}.pushRemote"), "remote.pushDefault", &followed];
        let remote = keys.into_iter().find_map(setting).or(usual).ok_or_else(|| {
            refusal!("there is no remote to push to", "add one with `git remote add origin URL`")
        })?;
        let follow =
            if run(self.top, ["config", "--get", &followed]).is_err() { "--set-upstream" } else { "" };
        // With the refspec given, no setting can make it a forced push, or one of other branches.
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        let args = format!(
            r#"-c advice.pushUpdateRejected=false push --quiet {follow} -- "$FLEET_REMOTE" "$FLEET_REFSPEC""#
        );
        self.unattended(&args, &[("FLEET_REMOTE", &remote), ("FLEET_REFSPEC", &refspec)]).map_err(
            |said| {
                let hint =
                    "fleet never forces a push or asks for a password; pull first, or push from a shell";
                refusal!("git did not push: {said}", hint)
            },
        )?;
        Ok((remote, branch))
    }

    /// Runs git so that it can ask nothing. A failure is the end of what it printed.
    ///
    /// A shell reads `args`, so all that is not fleet's own text goes in `values`.
    fn unattended(&self, args: &str, values: &[(&str, &str)]) -> Result<(), String> {
        let hooks = self.hooks().map_err(|refusal| refusal.message)?;
        let mut env = self.env.clone();
        env.retain(|name, _| !REPO_VARIABLES.contains(&name.as_str()));
        for (name, value) in NO_PROMPTS.iter().chain(values) {
            env.insert((*name).to_owned(), (*value).to_owned());
        }
        env.insert("FLEET_HOOKS".to_owned(), hooks);
        let ran = shell::run(&format!(r#"git -c "$FLEET_HOOKS" {args}"#), self.top, &env, PATIENCE, None);
        let lines: Vec<_> = ran.output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        match ran {
            shell::Ran { ok: true, .. } => Ok(()),
            shell::Ran { timed_out: true, .. } => {
                Err(format!("it was stopped after {} minutes", PATIENCE.as_secs() / 60))
            }
            _ => Err(lines[lines.len().saturating_sub(QUOTED)..].join("\n")),
        }
    }
}
