//! The repo that a sandbox has in the place of the operator's.
//!
//! It borrows the real one's objects and settings, which it can only read. Refs that move outside are copied in, and
//! the agent's own branches are fetched out, as from a stranger. Nothing else of it is ever taken.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::Sandbox;
use super::mounts::{Mount, Mounts};
use crate::domain::prelude::*;
use crate::os::{files, lock};

/// What the private repo shares with the real one, through links.
const BORROWED: [&str; 4] = ["hooks", "shallow", "git-crypt", "lfs"];

/// What is copied from the worktree's own git folder when the private repo is made.
const SEEDED: [&str; 7] =
    ["HEAD", "index", "gitdir", "locked", "config.worktree", "info/sparse-checkout", "MERGE_HEAD"];

type Refs = BTreeMap<String, String>;

/// Runs `sh -c SCRIPT` inside, with this input, and returns what it printed.
pub type Inside<'a> = &'a dyn Fn(&str, &str) -> Result<String>;

pub struct Repo {
    pub top: PathBuf,
    /// The worktree's own folder of git's, and the one that all share.
    own: PathBuf,
    common: PathBuf,
    store: PathBuf,
    /// Where the real one is seen inside.
    real: PathBuf,
}

pub fn store_of(sandbox: &Sandbox, top: &Path) -> PathBuf {
    sandbox.0.join("repos").join(top.file_name().unwrap_or_default())
}

impl Repo {
    /// None until the worktree has been made.
    pub fn of(sandbox: &Sandbox, top: &Path) -> Result<Option<Self>> {
        let link = fs::read_to_string(top.join(".git")).unwrap_or_default();
        let own = link
            .strip_prefix("gitdir: ")
            .and_then(|own| top.join(own.trim_end_matches('\n')).canonicalize().ok());
        let Some((own, common)) =
            own.as_ref().and_then(|own| Some((own.clone(), own.ancestors().nth(2)?.to_owned())))
        else {
            return Ok(None);
        };
        refuse_if!(
            common.join("reftable").exists(),
            "a sandbox cannot be had in a repo that uses reftable",
            "set `sandbox: false`"
        );
        let real = Path::new("/run/fleet/repos").join(top.file_name().unwrap_or_default());
        let repo = Self { top: top.to_owned(), own, common, store: store_of(sandbox, top), real };
        let _turn = lock::turn(&sandbox.0);
        if !repo.store.join("refs.json").exists() {
            repo.seed().map_err(|error| files::refusal("make", &repo.store, &error))?;
        }
        Ok(Some(repo))
    }

    fn seed(&self) -> std::io::Result<()> {
        let _ = fs::remove_dir_all(&self.store);
        let (common, real) = (self.store.join("common"), &self.real);
        for folder in ["common/refs", "common/worktrees", "own/info"] {
            fs::create_dir_all(self.store.join(folder))?;
        }
        let own = real.join("worktrees").join(self.own.file_name().unwrap_or_default());
        // Git reads a repo's format from no included file. There is no ssh or gpg agent to sign with.
        let config = format!(
            "{}\n[include]\npath = {}\npath = {}\n[commit]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
            fs::read_to_string(self.common.join("config"))?,
            json!(real.join("config")),
            json!(own.join("fleet.config"))
        );
        files::replace(&common.join("config"), config.as_bytes())?;
        files::replace(
            &common.join("objects/info/alternates"),
            real.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        fs::copy(self.common.join("HEAD"), common.join("HEAD"))?;
        fs::write(self.store.join("own/commondir"), "../..\n")?;
        for name in BORROWED.into_iter().chain(["info"]).filter(|name| self.common.join(name).exists()) {
            symlink(real.join(name), common.join(name))?;
        }
        symlink(own.join("fleet.exclude"), self.store.join("own/fleet.exclude"))?;
        for name in SEEDED.into_iter().filter(|name| self.own.join(name).exists()) {
            fs::copy(self.own.join(name), self.store.join("own").join(name))?;
        }
        let refs = self.real_refs().map_err(|refusal| std::io::Error::other(refusal.message))?;
        let packed: String = refs.iter().map(|(name, commit)| format!("{commit} {name}\n")).collect();
        fs::write(common.join("packed-refs"), packed)?;
        files::replace(&self.store.join("refs.json"), json!(refs).to_string().as_bytes())
    }

    pub fn mount(&self, mounts: &mut Mounts) {
        mounts.clear_below(&self.top);
        mounts.clear_below(&self.common);
        mounts.write(&self.top);
        mounts.put(self.top.join(".git"), Mount::Read(self.top.join(".git")));
        mounts.put(&self.real, Mount::Read(self.common.clone()));
        mounts.put(&self.common, Mount::Write(self.store.join("common")));
        mounts.put(self.common.join("worktrees"), Mount::Blank);
        mounts.put(&self.own, Mount::Write(self.store.join("own")));
        mounts.put(self.own.join("commondir"), Mount::Read(self.store.join("own/commondir")));
    }

    /// Git on the real repo, which looks at no worktree and runs no hook.
    fn git(&self, folder: &Path, args: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.current_dir(folder).args([
            "--git-dir=.",
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.fsmonitor=false",
        ]);
        let output = git.args(args).env_remove("GIT_INDEX_FILE").stdin(Stdio::null()).output();
        let output = output.map_err(|error| refusal!("cannot run git: {error}", "install git"))?;
        let said = String::from_utf8_lossy(&output.stderr);
        refuse_if!(
            !output.status.success(),
            format!("git failed in {}: {}", folder.display(), said.trim()),
            "mend what it names"
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn real_refs(&self) -> Result<Refs> {
        Ok(read_refs(&self.git(&self.common, &["for-each-ref", "--format=%(objectname) %(refname)"])?))
    }

    fn fetch(&self, from: &str, to: &str, upload_pack: &str) -> Result<()> {
        let flags = "-c fetch.fsckObjects=true -c protocol.file.allow=always fetch --quiet --no-tags --no-write-fetch-head \
            --update-head-ok --no-recurse-submodules --no-auto-gc --upload-pack";
        let rest = [upload_pack, &self.top.to_string_lossy(), &format!("+{from}:{to}")];
        self.git(&self.common, &flags.split_whitespace().chain(rest).collect::<Vec<_>>()).map(drop)
    }

    /// Saves under `refs/fleet/kept/STEM/` what only the private repo has: other branches, stashes, a detached `HEAD`.
    pub fn keep_the_rest(&self, stem: &str, inside: Inside, upload_pack: &str) -> Result<()> {
        const SCRIPT: &str = "git symbolic-ref -q HEAD >/dev/null || git update-ref refs/detached HEAD
            for it in $(git stash list --format=%H); do git update-ref refs/stashed/$it $it; done
            git for-each-ref --format='%(objectname) %(refname)'";
        let real = self.real_refs()?;
        for (name, commit) in read_refs(&inside(SCRIPT, "")?) {
            if is_plain(&name) && name != "refs/stash" && real.get(&name) != Some(&commit) {
                let short: String = commit.chars().filter(char::is_ascii_hexdigit).take(8).collect();
                let kept = format!("refs/fleet/kept/{stem}/{}-{short}", name.trim_start_matches("refs/"));
                self.fetch(&name, &kept, upload_pack)?;
            }
        }
        Ok(())
    }

    /// Brings both sides up to date. `upload_pack` is the command that serves the private repo from inside.
    pub fn exchange(&self, stem: &str, inside: Inside, upload_pack: &str) -> Result<()> {
        let _turn = lock::turn(&self.store);
        let record = self.store.join("refs.json");
        let last: Refs =
            fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let listed = inside(
            "git symbolic-ref -q HEAD || echo; git for-each-ref --format='%(objectname) %(refname)'",
            "",
        )?;
        let (head, listed) = listed.split_once('\n').unwrap_or_default();
        let private = read_refs(listed);

        let names: BTreeSet<_> = last.keys().chain(private.keys()).collect();
        let moved: Vec<_> = names
            .into_iter()
            .filter(|name| is_own(name, stem) && last.get(*name) != private.get(*name))
            .collect();
        for name in &moved {
            if private.contains_key(*name) {
                self.fetch(name, name, upload_pack)?;
            } else {
                self.git(&self.common, &["update-ref", "--no-deref", "-d", name])?;
            }
        }
        let is_there = fs::read_to_string(self.own.join("HEAD"))
            .is_ok_and(|real| real.trim_end() == format!("ref: {head}"));
        if is_own(head, stem)
            && private.contains_key(head)
            && (!is_there || moved.iter().any(|name| *name == head))
        {
            self.git(&self.own, &["symbolic-ref", "HEAD", head])?;
            self.git(&self.own, &["read-tree", "HEAD"])?;
        }

        let real = self.real_refs()?;
        // Another's ref that the agent has moved inside is put back.
        let is_due = |name: &&String| match is_own(name, stem) {
            true => !moved.contains(name) && real.get(*name) != last.get(*name),
            false => real.get(*name) != private.get(*name) && *name != "refs/stash" && *name != head,
        };
        let order = |name: &String| {
            real.get(name).map_or(format!("delete {name}\n"), |commit| format!("update {name} {commit}\n"))
        };
        let orders: String = real
            .keys()
            .chain(last.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter(is_due)
            .map(order)
            .collect();
        if !orders.is_empty() && inside("git update-ref --no-deref --stdin", &orders).is_err() {
            // The agent holds a lock, or has a branch in the way. Only what came out goes on record.
            let taken = last
                .iter()
                .filter(|(name, _)| !moved.contains(name))
                .chain(real.iter().filter(|(name, _)| moved.contains(name)));
            return files::store(&record, json!(taken.collect::<BTreeMap<_, _>>()).to_string().as_bytes());
        }
        if real == last { Ok(()) } else { files::store(&record, json!(real).to_string().as_bytes()) }
    }
}

fn read_refs(listed: &str) -> Refs {
    listed
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(commit, name)| (name.to_owned(), commit.to_owned()))
        .collect()
}

/// Whether a ref is one of the agent's branches, work that is parked on one, or a draft of a commit for one.
pub fn is_own(name: &str, stem: &str) -> bool {
    let places = ["refs/heads/fleet/", "refs/fleet/parked/fleet/", "refs/fleet/drafts/"];
    let rest = places.iter().find_map(|place| name.strip_prefix(place)?.strip_prefix(stem));
    is_plain(name) && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', '/']))
}

/// A listing from inside may be forged, and a name goes into a refspec.
fn is_plain(name: &str) -> bool {
    name.starts_with("refs/")
        && !name.contains("..")
        && !name.contains(|c: char| c.is_whitespace() || ":*^~\\".contains(c))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_its_own_refs_come_out() {
        for name in ["refs/heads/fleet/api", "refs/heads/fleet/api+job", "refs/fleet/parked/fleet/api/12ab"] {
            assert!(super::is_own(name, "api"), "{name}");
        }
        for name in [
            "refs/heads/main",
            "refs/heads/fleet/api2",
            "refs/heads/fleet/api+:refs/heads/main",
            "refs/heads/fleet/api/../db",
        ] {
            assert!(!super::is_own(name, "api"), "{name}");
        }
    }
}
