//! The runs of git that change something on an agent's behalf.
//!
//! None runs a hook that an agent's branch could have edited, and each has a time limit. Unless it may wait for a
//! signer, each runs to its end even if the server dies, since the operator must never meet a half-updated checkout.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};
use std::sync::mpsc;
use std::time::Instant;

use crate::domain::Span;
use crate::domain::prelude::*;
use crate::git;
use crate::os::files;
use crate::os::process::{Signal, signal_group};
use crate::os::shell::{Leash, ShellCommand};

/// What would run other programs, leave processes behind, or settle a conflict unseen.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
];

const NO_HOOKS: &str = "core.hooksPath=/dev/null";

/// The least and the most time that a step gets, whatever `merge.timeout` is. A checkout may download a great deal.
const LIMITS: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(600));

/// The most for one that signs. A signer that takes longer is waiting for a person who cannot see it.
const SIGNING: Duration = Duration::from_secs(120);

/// How a step is run.
#[derive(Clone, Default)]
pub struct Terms<'a> {
    pub limit: Option<Duration>,
    pub leash: Leash,
    pub lock: Option<&'a File>,
    pub env: Option<&'a BTreeMap<String, String>>,
    pub runs_hooks: bool,
}

/// The sole right to use the scratch worktrees and to move a target. Every process that is started under it holds
/// it too, so a new server waits for those that the last one left.
pub struct Turn {
    lock: File,
    limit: Duration,
    leash: Leash,
    /// The scratch worktrees in which only git has run since a reset, each with the commit of that reset.
    pub tidy: RefCell<BTreeMap<PathBuf, String>>,
}

impl Turn {
    /// Blocks until it is free. Each step gets about `limit`, and ends when `leash` is cut.
    pub fn take(folder: &Path, limit: Duration, leash: Leash) -> Result<Self> {
        let path = folder.join(".lock");
        let open = || File::options().read(true).append(true).create(true).open(&path);
        let taken =
            fs::create_dir_all(folder).and_then(|()| open()).and_then(|file| file.lock().map(|()| file));
        let limit = limit.clamp(LIMITS.0, LIMITS.1);
        taken
            .map(|lock| Self { lock, limit, leash, tidy: RefCell::default() })
            .map_err(|error| files::refusal("lock", &path, &error))
    }

    pub fn lock(&self) -> &File {
        &self.lock
    }

    pub fn terms(&self) -> Terms<'_> {
        Terms {
            limit: Some(self.limit),
            leash: self.leash.clone(),
            lock: Some(&self.lock),
            ..Terms::default()
        }
    }

    pub fn git<T: AsRef<OsStr>>(&self, folder: &Path, args: impl IntoIterator<Item = T>) -> Result<String> {
        self.terms().git(folder, args)
    }

    /// Runs git where it makes commits in a scratch worktree. It ends with the server, as a signer may wait for ever.
    pub fn commit(&self, folder: &Path, args: &[&str]) -> Result<()> {
        let settings = SETTINGS.into_iter().chain([NO_HOOKS]).flat_map(|setting| ["-c", setting]);
        let words =
            ["exec", "git"].into_iter().chain(settings).chain(identity(folder)).chain(args.iter().copied());
        let command = shlex::try_join(words)
            .map_err(|error| refusal!(error, "take the NUL out of the commit's title"))?;
        let mut env = git::environment();
        env.insert("GIT_TERMINAL_PROMPT".to_owned(), "0".to_owned());
        let (timeout, leash) = (self.limit.min(SIGNING), self.leash.clone());
        let lock = Some(&self.lock);
        let job = ShellCommand { command: &command, folder, env: &env, timeout, log: None, leash, lock };
        match job.run() {
            ran if ran.ok => Ok(()),
            ran if ran.timed_out => Err(timed_out(folder, timeout)),
            ran => Err(git::refusal(folder, crate::domain::text::tail(ran.output.trim(), 2000))),
        }
    }
}

impl Drop for Turn {
    /// Closing is not enough while a helper that git started, such as a signing agent, has the file open.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// Runs git in `folder`, and returns what it printed.
pub fn git<T: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = T>) -> Result<String> {
    Terms::default().git(folder, args)
}

/// Options to put before a command that commits, for a user who has told git no name.
pub fn identity(folder: &Path) -> Vec<&'static str> {
    match git::run(folder, ["var", "GIT_COMMITTER_IDENT"]) {
        Ok(_) => Vec::new(),
        Err(_) => vec!["-c", "user.name=fleet", "-c", "user.email=fleet@localhost"],
    }
}

impl Terms<'_> {
    pub fn git<T: AsRef<OsStr>>(&self, folder: &Path, args: impl IntoIterator<Item = T>) -> Result<String> {
        let mut command = git::command(folder);
        let settings = SETTINGS.into_iter().chain((!self.runs_hooks).then_some(NO_HOOKS));
        command.args(settings.flat_map(|setting| ["-c", setting])).args(args).process_group(0);
        command.envs(self.env.into_iter().flatten());
        let limit = self.limit.unwrap_or(LIMITS.1).max(LIMITS.0);
        let mut run = || -> io::Result<_> {
            // Files, since a write to a pipe whose reader has died would end git midway.
            let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
            if let Some(lock) = self.lock {
                command.stdin(lock.try_clone()?);
            }
            let child = command.stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
            Ok((self.wait(child, limit).transpose()?, text_of(output)?, text_of(errors)?))
        };
        match run() {
            Ok((Some(status), output, _)) if status.success() => Ok(output),
            Ok((Some(status), output, errors)) => {
                let said =
                    [errors, output, status.to_string()].into_iter().find(|text| !text.trim().is_empty());
                let said: String = said.unwrap_or_default().trim().chars().take(2000).collect();
                Err(crate::git::refusal(folder, &said))
            }
            Ok((None, ..)) => Err(timed_out(folder, limit)),
            Err(error) => Err(refusal!(
                format!("cannot run git in {}: {error}", folder.display()),
                "check that git is installed, and that the folder for temporary files has room"
            )),
        }
    }

    /// How git ended; nothing, if it had to be stopped.
    fn wait(&self, mut child: Child, limit: Duration) -> Option<io::Result<ExitStatus>> {
        /// How often the leash is looked at.
        const GLANCE: Duration = Duration::from_millis(100);
        /// How long git gets to remove its lock files.
        const GRACE: Duration = Duration::from_secs(2);
        let (group, began, (sender, ended)) = (child.id(), Instant::now(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait()));
        while began.elapsed() < limit && !self.leash.is_cut() {
            if let Ok(status) = ended.recv_timeout(GLANCE) {
                return Some(status);
            }
        }
        signal_group(group, Signal::TERM);
        if ended.recv_timeout(GRACE).is_err() {
            signal_group(group, Signal::KILL);
        }
        None
    }
}

fn timed_out(folder: &Path, limit: Duration) -> Refusal {
    refusal!(
        format!("git timed out after {} in {}", Span(limit), folder.display()),
        "a signer, a hook or a filter may be waiting for a person: tell the operator, and then try again"
    )
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
