//! Giving a worktree what git does not: copies of the operator's untracked files, and links to them.

use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use ignore::gitignore::GitignoreBuilder;

use super::own_folder;
use crate::domain::Refusal;
use crate::git::{self, changes, run};
use crate::os::files;

/// One file or folder that a worktree is to have.
#[derive(Clone, Debug)]
pub struct Item {
    /// With every link followed.
    pub source: PathBuf,
    /// From the repo's root.
    pub place: PathBuf,
    pub is_link: bool,
}

/// What of `path`, from `root`, exists. Its last part may hold wildcards.
///
/// What is named from outside the repo gets a place at the root, under its own name.
pub fn find(root: &Path, path: &Path, is_link: bool) -> Vec<Item> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let mut names = vec![name.to_owned()];
    if let Some(pattern) = name.to_str().filter(|name| name.contains(['*', '?'])) {
        let matcher =
            GitignoreBuilder::new("").add_line(None, &format!("/{pattern}")).and_then(|all| all.build());
        let entries = fs::read_dir(root.join(parent)).into_iter().flatten().flatten();
        let matches =
            |name: &_| matcher.as_ref().is_ok_and(|matcher| matcher.matched(name, false).is_ignore());
        names = entries.map(|entry| entry.file_name()).filter(|name| matches(Path::new(name))).collect();
        names.sort();
    }
    let is_inside = parent.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let folder: PathBuf =
        parent.components().filter(|part| is_inside && *part != Component::CurDir).collect();
    let item = |name: &_| {
        let source = root.join(parent).join(name).canonicalize().ok()?;
        Some(Item { source, place: folder.join(name), is_link })
    };
    names.iter().filter(|name| *name != ".git" && *name != ".fleet").filter_map(item).collect()
}

/// Puts in `folder` those of `items` that it lacks, replacing nothing, and keeps them out of its commits.
///
/// `root` is what `folder` stands for in the operator's checkout.
pub fn place(folder: &Path, root: &Path, items: &[Item]) -> Result<(), Refusal> {
    let real = folder.canonicalize().map_err(|error| files::refusal("open", folder, &error))?;
    for item in items {
        let path = real.join(&item.place);
        if item.is_link && path.is_symlink() && !path.exists() {
            // The project has moved.
            let _ = fs::remove_file(&path);
        }
        if path.symlink_metadata().is_ok() && (item.is_link || path.is_symlink()) {
            continue;
        }
        // Through a link, the write would land in somebody else's folder.
        if path.ancestors().skip(1).take_while(|above| *above != real).any(Path::is_symlink) {
            continue;
        }
        let put = || {
            fs::create_dir_all(path.parent().unwrap_or(&real))?;
            match item.is_link {
                true => link(
                    &item.source,
                    &path,
                    &|entry| in_tree(entry, &item.source, root, &real),
                    PACKAGE_DEPTH,
                ),
                false => copy(&item.source, &path),
            }
        };
        let action = if item.is_link { "link" } else { "copy" };
        put().map_err(|error| files::refusal(action, &item.source, &error))?;
    }
    hide(&real, items)
}

/// Copies the hooks that a tool such as husky has generated in `checkout`, since git looks for them in each worktree.
pub fn hooks(top: &Path, checkout: &Path) -> Result<(), Refusal> {
    let named = run(checkout, ["config", "--path", "core.hooksPath"]).ok();
    let Some(folder) = named.filter(|folder| Path::new(folder).is_relative()) else { return Ok(()) };
    let flags =
        ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
    let listed = run(checkout, flags.into_iter().chain([folder.as_str()])).unwrap_or_default();
    // Through a link, the write would land in somebody else's folder.
    let is_own = |path: &&str| !Path::new(path).ancestors().skip(1).any(|above| top.join(above).is_symlink());
    for path in listed.split_terminator('\0').filter(is_own) {
        let (from, to) = (checkout.join(path), top.join(path));
        fs::create_dir_all(to.parent().unwrap_or(top))
            .and_then(|()| copy(&from, &to))
            .map_err(|error| files::refusal("copy", &from, &error))?;
    }
    Ok(())
}

/// How deep in a linked folder the repo's own packages are looked for, as `node_modules/@scope/name` is.
const PACKAGE_DEPTH: usize = 2;

/// Where in `tree` a link leads that leads out of the folder `linked` and into the operator's checkout at `root`.
fn in_tree(entry: &Path, linked: &Path, root: &Path, tree: &Path) -> Option<PathBuf> {
    let target = entry
        .is_symlink()
        .then(|| entry.canonicalize().ok())?
        .filter(|target| !target.starts_with(linked))?;
    Some(tree.join(target.strip_prefix(root).ok()?)).filter(|own| own.exists())
}

/// Links `to` to `from`. A folder with links to the repo's own packages is made of a link for each entry instead,
/// so that those lead to the worktree's code and not to the operator's.
fn link(from: &Path, to: &Path, own: &dyn Fn(&Path) -> Option<PathBuf>, depth: usize) -> io::Result<()> {
    fn has_own(folder: &Path, own: &dyn Fn(&Path) -> Option<PathBuf>, depth: usize) -> bool {
        let mut entries =
            (depth > 0 && !folder.is_symlink()).then(|| files::children(folder)).into_iter().flatten();
        entries.any(|entry| own(&entry).is_some() || has_own(&entry, own, depth - 1))
    }
    if !has_own(from, own, depth) {
        return symlink(own(from).as_deref().unwrap_or(from), to);
    }
    fs::create_dir(to)?;
    files::children(from)
        .iter()
        .try_for_each(|entry| link(entry, &to.join(entry.file_name().unwrap_or_default()), own, depth - 1))
}

/// Copies what `to` lacks. Each file appears whole or not at all, so a copy that was cut short can be gone on with.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (kind, present) = (from.symlink_metadata()?.file_type(), to.symlink_metadata().ok());
    if kind.is_dir() && present.as_ref().is_none_or(fs::Metadata::is_dir) {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            // The state folder may lie within what is copied.
            if !to.starts_with(entry.path()) {
                copy(&entry.path(), &to.join(entry.file_name()))?;
            }
        }
    } else if kind.is_symlink() && present.is_none() {
        symlink(fs::read_link(from)?, to)?;
    } else if kind.is_file() && present.is_none() {
        let partial = to.with_file_name(".fleet-copy.tmp");
        let _ = fs::remove_file(&partial);
        fs::copy(from, &partial)?;
        fs::rename(partial, to)?;
    }
    Ok(())
}

/// Has git ignore the items in this worktree alone: `node_modules/` in a `.gitignore` does not match a link.
///
/// `info/exclude` would hide them in the operator's checkout too, where git would then feel free to overwrite them.
fn hide(folder: &Path, items: &[Item]) -> Result<(), Refusal> {
    let (own, top) = (own_folder(folder)?, git::checkout_of(folder).unwrap_or(folder));
    let (config, excludes) = (own.join("fleet.config"), own.join("fleet.exclude"));
    let shows = |item: &Item| !changes::is_ignored(folder, &item.place.to_string_lossy());
    if !config.exists() && !items.iter().any(shows) {
        return Ok(());
    }
    let common = git::common_folder(folder).unwrap_or_default();
    let mut text = fs::read_to_string(users_excludes(&common)).unwrap_or_default();
    for item in items {
        let place = folder.strip_prefix(top).unwrap_or(Path::new("")).join(&item.place);
        // In a folder that the repo tracks, the agent's own new files must still show.
        let tracked = ["--literal-pathspecs", "ls-files", "--", &place.to_string_lossy()].map(str::to_owned);
        if run(top, tracked)?.is_empty() {
            text.push_str(&format!("\n{}", git::ignore_pattern(&place)));
        }
    }
    files::store(&excludes, text.as_bytes())?;
    let [file, value] = [&config, &excludes].map(|path| path.to_string_lossy().into_owned());
    run(&common, ["config", "--file", &file, "core.excludesFile", &value])?;

    let id = own.file_name().unwrap_or_default().to_string_lossy();
    let key = format!("includeIf.gitdir:./worktrees/{id}.path");
    // Git does not wait for the lock on its config.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let set = |args: &[&str]| run(&common, [&["config", "--file", "config"], args].concat());
    set(&["--get", &key]).or_else(|_| set(&[&key, &format!("worktrees/{id}/fleet.config")])).map(drop)
}

/// The user's own file of ignore patterns, whose place the worktree's takes.
fn users_excludes(common: &Path) -> PathBuf {
    run(common, ["config", "--path", "--get", "core.excludesFile"]).map(PathBuf::from).unwrap_or_else(|_| {
        let config = env::var_os("XDG_CONFIG_HOME").filter(|set| !set.is_empty()).map(PathBuf::from);
        config.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".config")).join("git/ignore")
    })
}
