//! The runs of git that change something on an agent's behalf.
//!
//! None runs a hook: `core.hooksPath` may name a folder that the agent's branch has edited. Each runs to its end
//! even if the server dies, since a checkout that git has half updated is what the operator must never meet.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use crate::domain::Refusal;
use crate::git;
use crate::os::files;

/// What would run other programs, leave processes behind, or settle a conflict unseen.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
];

/// The sole right to use the scratch worktrees and to move a target. Every process that is started under it holds
/// it too, so a new server waits for those that the last one left.
pub struct Turn(File);

impl Turn {
    /// Blocks until it is free.
    pub fn take(folder: &Path) -> Result<Self, Refusal> {
        let path = folder.join(".lock");
        let open = || File::options().read(true).append(true).create(true).open(&path);
        let taken =
            fs::create_dir_all(folder).and_then(|()| open()).and_then(|file| file.lock().map(|()| file));
        taken.map(Self).map_err(|error| files::refusal("lock", &path, &error))
    }

    pub fn lock(&self) -> &File {
        &self.0
    }

    pub fn git<T: AsRef<OsStr>>(
        &self,
        folder: &Path,
        args: impl IntoIterator<Item = T>,
    ) -> Result<String, Refusal> {
        step(folder, args, Some(&self.0))
    }
}

impl Drop for Turn {
    /// Closing is not enough while a helper that git started, such as a signing agent, has the file open.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Runs git in `folder`, and returns what it printed.
pub fn git<T: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = T>) -> Result<String, Refusal> {
    step(folder, args, None)
}

/// Options to put before a command that commits, for a user who has told git no name.
pub fn identity(folder: &Path) -> Vec<&'static str> {
    match git::run(folder, ["var", "GIT_COMMITTER_IDENT"]) {
        Ok(_) => Vec::new(),
        Err(_) => vec!["-c", "user.name=fleet", "-c", "user.email=fleet@localhost"],
    }
}

fn step<T: AsRef<OsStr>>(
    folder: &Path,
    args: impl IntoIterator<Item = T>,
    lock: Option<&File>,
) -> Result<String, Refusal> {
    let mut command = git::command(folder);
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args).process_group(0);
    let mut run = || -> io::Result<_> {
        // Files, since a write to a pipe whose reader has died would end git midway.
        let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(lock.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from));
        let status = command.stdout(output.try_clone()?).stderr(errors.try_clone()?).status()?;
        Ok((status, text_of(output)?, text_of(errors)?))
    };
    match run() {
        Ok((status, output, _)) if status.success() => Ok(output),
        Ok((status, output, errors)) => {
            let said = [errors, output, status.to_string()].into_iter().find(|text| !text.trim().is_empty());
            let said: String = said.unwrap_or_default().trim().chars().take(2000).collect();
            Err(crate::git::refusal(folder, &said))
        }
        Err(error) => Err(Refusal::new(
            format!("cannot run git in {}: {error}", folder.display()),
            "check that git is installed, and that the folder for temporary files has room",
        )),
    }
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
