//! A worktree as it is committed, so that no check passes on a file that would not land.

use std::ffi::OsStr;

use crate::domain::acceptance::Finding;
use crate::domain::prelude::*;
use crate::git::merge::{name_some, step, work};
use crate::git::worktree::own_code;
use crate::git::{self, submodules};
use crate::os::sandbox::{Bench, Sandbox};

/// A copy that lies beside the worktree, and goes when it is dropped. It shares the ignored files, by links.
pub struct Committed {
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The checkout from which git makes and removes it.
    maker: PathBuf,
    top: PathBuf,
    bench: Option<Bench>,
    loose: Vec<String>,
}

impl Committed {
    /// None if `folder` has nothing but what is committed, and can stand for itself.
    pub fn of(folder: &Path, env: &BTreeMap<String, String>) -> Result<Option<Self>> {
        let Some(original) = git::checkout_of(folder) else { return Ok(None) };
        let loose = work::uncommitted(original)?;
        if loose.is_empty() {
            return Ok(None);
        }
        // That of a sandboxed agent is made outside, from the real repo, and its commands get a copy of it.
        let sandbox = Sandbox::around(original);
        let top = sandbox.as_ref().map_or(original.with_added_extension("checked"), Sandbox::spare_folder);
        let maker =
            sandbox.as_ref().and_then(|_| git::main_checkout(original)).unwrap_or(original.to_owned());
        let (inside, head) =
            (folder.strip_prefix(original).unwrap_or(Path::new("")), git::changes::commit(original, "HEAD")?);
        let mut copy = Self { folder: top.join(inside), env: env.clone(), maker, top, bench: None, loose };
        copy.remove();
        let flags = ["--force", "--force", "--detach", "--"].map(OsStr::new);
        let args = [&flags[..], &[copy.top.as_os_str(), OsStr::new(&*head)]].concat();
        git::worktree::add(&|folder, args| step::git(folder, args), &copy.maker, &copy.top, &args)?;
        let _ = submodules::catch_up(&copy.top, &copy.maker);
        copy.bench = sandbox.map(|sandbox| sandbox.bench(&copy.top, &mut copy.env));
        let ignored = git::run(
            original,
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
        )?;
        let is_inside = |path: &str| {
            let real = |path: &Path| path.canonicalize().ok();
            copy.top
                .join(path)
                .parent()
                .and_then(real)
                .zip(real(&copy.top))
                .is_some_and(|(above, top)| above.starts_with(top))
        };
        for path in ignored
            .split_terminator('\0')
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| !path.ends_with("__pycache__") && is_inside(path))
        {
            let _ = std::os::unix::fs::symlink(original.join(path), copy.top.join(path));
        }
        own_code::relocate(original, &copy.top, &mut copy.env);
        Ok(Some(copy))
    }

    /// Adds to a failure what its check did not see.
    pub fn explain(&self, mut finding: Finding) -> Finding {
        if finding.passed == Some(false) {
            finding.evidence += &format!(
                "\nChecks see only what is committed, which leaves out {}. Commit what belongs to the task; except on a node, task_done does so if given a `message`.",
                name_some(&self.loose)
            );
        }
        finding
    }

    fn remove(&self) {
        let _ = crate::os::files::discard(&self.top);
        let remove = ["worktree", "remove", "--force", "--force"].map(OsStr::new);
        let _ = git::run(&self.maker, remove.into_iter().chain([self.top.as_os_str()]));
    }
}

impl Drop for Committed {
    fn drop(&mut self) {
        self.remove();
    }
}
