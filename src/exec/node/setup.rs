//! Taking the project's `worktree` settings to a job, and applying them there. All of it blocks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::log::RunFolder;
use crate::domain::prelude::*;
use crate::domain::text::tail;
use crate::domain::{Span, secrets};
use crate::git::worktree::furnish::{self, Item};
use crate::git::worktree::recipe::Recipe;
use crate::git::{self, pack};
use crate::os::{files, shell};
use crate::wire::node::{Bytes, Setup};

/// The most bytes of `worktree.copy` that are sent. What is larger is for `setup` to make.
const COPY_LIMIT: u64 = 1 << 20;

impl Setup {
    /// A file that holds a secret stays at home, and so does all that is linked.
    pub fn of(recipe: &Recipe) -> Self {
        let (mut sent, mut withheld, mut room) = (Vec::new(), Vec::new(), COPY_LIMIT);
        for Item { source, place, is_link } in &recipe.items {
            let size = || {
                if source.is_dir() {
                    files::size_below(source)
                } else {
                    source.metadata().map_or(0, |it| it.len())
                }
            };
            let Some(left) = (if *is_link { None } else { room.checked_sub(size()) }) else {
                withheld.push(format!(
                    "{} is {}",
                    place.display(),
                    if *is_link { "a link" } else { "too large" }
                ));
                continue;
            };
            room = left;
            let inside = if source.is_dir() { files::below(source) } else { vec![source.clone()] };
            for file in inside.iter().filter(|file| file.is_file() && !file.is_symlink()) {
                let place: PathBuf =
                    place.join(file.strip_prefix(source).unwrap_or(file)).components().collect();
                let (Ok(found), Ok(bytes)) = (file.metadata(), fs::read(file)) else { continue };
                match secrets::find(&String::from_utf8_lossy(&bytes)) {
                    Some((_, kind)) => withheld.push(format!("{} holds {kind}", place.display())),
                    None if secrets::is_key_store(&place.to_string_lossy()) => {
                        withheld.push(format!("{} is a key store", place.display()))
                    }
                    None => sent.push((place, found.permissions().mode(), Bytes(bytes))),
                }
            }
        }
        let [setup, teardown] =
            [&recipe.setup, &recipe.teardown].map(|it| it.as_ref().map(|it| it.text.clone()));
        Self {
            sparse: recipe.sparse.clone(),
            files: sent,
            withheld,
            setup,
            teardown,
            timeout: recipe.timeout,
        }
    }

    /// Readies the new worktree at `top`, in which the project is at `project`.
    pub fn apply(
        &self,
        folder: &RunFolder,
        top: &Path,
        project: &Path,
        env: &BTreeMap<String, String>,
    ) -> Result<()> {
        if !self.sparse.is_empty() {
            git::worktree::narrow(top, &self.sparse)?;
        }
        pack::check_out_modules(top, &folder.modules())?;
        let mut items = Vec::new();
        for (number, (place, mode, bytes)) in self.files.iter().enumerate() {
            let source = folder.0.join(format!("given/{number}"));
            files::store(&source, &bytes.0)?;
            let _ = fs::set_permissions(&source, fs::Permissions::from_mode(*mode));
            items.push(Item { source, place: place.clone(), is_link: false });
        }
        if !items.is_empty() {
            furnish::place(project, project, &items)?;
        }
        let Some(setup) = &self.setup else { return Ok(()) };
        let ran = shell::run(setup, project, env, self.timeout, None);
        let how = match ran.code {
            Some(0) => return Ok(()),
            Some(code) => format!("failed with exit {code}"),
            None if ran.timed_out => format!("timed out after {}", Span(self.timeout)),
            None => "failed".to_owned(),
        };
        let hint = self.remark().unwrap_or("mend it, and run `fleet task retry`".to_owned());
        refuse!(format!("worktree.setup {how}: {}", tail(ran.output.trim(), 1000)), hint)
    }

    /// What the worktree lacks, if it lacks anything.
    pub fn remark(&self) -> Option<String> {
        (!self.withheld.is_empty()).then(|| format!("not sent to this job: {}", self.withheld.join("; ")))
    }

    pub fn tear_down(&self, project: &Path, env: &BTreeMap<String, String>) {
        if let Some(teardown) = &self.teardown {
            shell::run(teardown, project, env, self.timeout, None);
        }
    }
}
