//! Submodules, in agents' worktrees and in the queue's.

use std::path::Component;

use super::merge::step::Terms;
use super::{BARE, changes, links, run};
use crate::domain::prelude::*;

/// The mode of a submodule's entry in a tree.
const GITLINK: &str = "160000";

/// The name and the path of each that `.gitmodules` in `tree` declares.
pub fn declared(tree: &Path) -> Vec<(String, PathBuf)> {
    let file = tree.join(".gitmodules");
    if !file.is_file() {
        return Vec::new();
    }
    // Not run in the tree, whose link to its repo may be broken.
    let args = ["config", "-z", "--file", &file.to_string_lossy(), "--get-regexp", r"^submodule\..*\.path$"];
    let listed = run(Path::new("/"), args).unwrap_or_default();
    let read = |entry: &str| {
        let (key, path) = entry.split_once('\n')?;
        let is_inside =
            !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        is_inside.then(|| (name.to_owned(), path.into()))
    };
    listed.split('\0').filter_map(read).collect()
}

fn is_checked_out(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Those that are checked out in `tree`, and in each of those.
pub fn all_checked_out(tree: &Path) -> Vec<PathBuf> {
    let present =
        declared(tree).into_iter().map(|(_, path)| tree.join(path)).filter(|inner| is_checked_out(inner));
    present.flat_map(|inner| all_checked_out(&inner).into_iter().chain([inner])).collect()
}

/// The commit that the index of `tree` records for the submodule at `path`.
fn recorded(tree: &Path, path: &str) -> Option<String> {
    let listed = run(tree, ["--literal-pathspecs", "ls-files", "--stage", "--", path]).ok()?;
    Some(listed.strip_prefix(GITLINK)?.split_whitespace().next()?.to_owned())
}

/// Whose submodules they are.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// It gets those that the operator has, and keeps one that it has worked in.
    Agent,
    /// It gets all that can be had, exactly as recorded.
    Queue,
}

/// Checks out each submodule of `tree` at the commit on record. `operators` is the operator's checkout of the repo,
/// from which they are taken where it has them, since that needs no network and no login.
pub fn update(terms: &Terms, tree: &Path, operators: &Path, owner: Owner) -> Result<()> {
    for (name, path) in declared(tree) {
        let (inner, local, path) = (tree.join(&path), operators.join(&path), path.to_string_lossy());
        let Some(commit) = recorded(tree, &path) else { continue };
        let is_new = !is_checked_out(&inner);
        if is_new && (owner == Owner::Queue || is_checked_out(&local)) {
            clone(terms, tree, &name, &path, &local)?;
        }
        if !is_checked_out(&inner) {
            continue;
        }
        let head = changes::commit(&inner, "HEAD").unwrap_or_default();
        if owner == Owner::Queue || is_new || (head != *commit && was_recorded(tree, &path, &head)) {
            let from_local = [
                "-c",
                "protocol.file.allow=always",
                "fetch",
                "--quiet",
                "--",
                &local.to_string_lossy(),
                &commit,
            ];
            let url = run(tree, ["config", "--file", ".gitmodules", &format!("submodule.{name}.url")])
                .unwrap_or_default();
            let from_url = ["-c", "protocol.file.allow=never", "fetch", "--quiet", "--", &url];
            for fetch in [&from_local[..], &["fetch", "--quiet", "origin"], &from_url] {
                if changes::commit(&inner, &commit).is_err() {
                    let _ = terms.git(&inner, fetch);
                }
            }
            let force = (owner == Owner::Queue || is_new).then_some("--force");
            terms.git(
                &inner,
                ["checkout", "--quiet", "--detach"].into_iter().chain(force).chain([commit.as_str()]),
            )?;
        }
        update(terms, &inner, &local, owner)?;
    }
    Ok(())
}

/// The same for an agent's worktree of the repo at `root`.
pub fn catch_up(top: &Path, root: &Path) -> Result<()> {
    update(&Terms::default(), top, super::checkout_of(root).unwrap_or(root), Owner::Agent)
}

/// Writes nothing to the repo's config, which the operator shares. One that only its remote has may be out of reach.
fn clone(terms: &Terms, tree: &Path, name: &str, path: &str, local: &Path) -> Result<()> {
    let mut settings = vec![format!("submodule.{name}.active=true")];
    if is_checked_out(local) {
        settings.extend([
            format!("submodule.{name}.url={}", local.display()),
            "protocol.file.allow=always".to_owned(),
        ]);
    }
    let args = ["submodule", "--quiet", "update", "--checkout", "--no-fetch", "--", path];
    let cloned = terms.git(tree, settings.iter().flat_map(|setting| ["-c", setting]).chain(args));
    match (is_checked_out(local), is_checked_out(&tree.join(path))) {
        (true, false) => cloned.map(drop),
        (true, true) => match run(local, ["config", "remote.origin.url"]) {
            Ok(url) => run(&tree.join(path), ["config", "remote.origin.url", &url]).map(drop),
            Err(_) => Ok(()),
        },
        (false, _) => Ok(()),
    }
}

/// Whether `commit` is one that the repo recorded earlier, so that a checkout of it is merely out of date.
fn was_recorded(tree: &Path, path: &str, commit: &str) -> bool {
    let flags = [
        "--literal-pathspecs",
        "log",
        "-100",
        "--full-history",
        "-m",
        "--format=",
        "--raw",
        "--no-abbrev",
        "--ignore-submodules=none",
    ];
    !commit.is_empty()
        && run(tree, flags.into_iter().chain(["HEAD", "--", path])).is_ok_and(|log| log.contains(commit))
}

/// Whether a submodule of `tree` has a commit that is nowhere else, as far as can be told without the network.
pub fn hold_work(tree: &Path) -> bool {
    declared(tree).into_iter().filter(|(_, path)| is_checked_out(&tree.join(path))).any(|(_, path)| {
        let (inner, commit) = (tree.join(&path), recorded(tree, &path.to_string_lossy()));
        let args = ["rev-list", "-1", "--all", "HEAD", "--not", "--remotes", "--tags"]
            .into_iter()
            .chain(commit.as_deref());
        !run(&inner, args).is_ok_and(|own| own.is_empty()) || hold_work(&inner)
    })
}

/// Checks each submodule that moves between `from` and `to`, of which `tree` has the latter checked out.
///
/// Refuses a commit that nobody else could fetch. Returns an alarm for each that would lose commits.
pub fn check_moves(
    terms: &Terms,
    tree: &Path,
    operators: &Path,
    cache: &Path,
    (from, to): (&str, &str),
) -> Result<Vec<String>> {
    let listed = run(
        tree,
        [
            "diff-tree",
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--ignore-submodules=none",
            from,
            to,
        ],
    )?;
    let (fields, mut alarms) = (listed.split_terminator('\0').collect::<Vec<_>>(), Vec::new());
    for [sides, path] in fields.as_chunks().0 {
        let [old_mode, GITLINK, old, new, _] =
            sides.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let name = declared(tree)
            .into_iter()
            .find(|(_, declared)| declared == Path::new(path))
            .map(|(name, _)| name);
        let url_at = |commit: &str| {
            run(
                tree,
                [
                    "config",
                    "--blob",
                    &format!("{commit}:.gitmodules"),
                    &format!("submodule.{}.url", name.as_ref()?),
                ],
            )
            .ok()
        };
        let url = url_at(to).ok_or_else(|| {
            refusal!(
                "{path} is a git repo of its own, and .gitmodules does not say where to fetch it",
                "take it out of your branch, or add it with `git submodule add`; then call wrap_up again"
            )
        })?;
        let (local, is_known) = (operators.join(path), url_at(from).as_ref() == Some(&url));
        let has = |repo: &Path, options: &[&str], refs: &[&str]| {
            run(repo, [options, &["for-each-ref", "--count=1", "--contains", new], refs].concat())
                .is_ok_and(|found| !found.is_empty())
        };
        let (source, option) = if is_known && is_checked_out(&local) && has(&local, &[], &["refs/remotes"]) {
            (local, None)
        } else {
            let url = run(&local, ["config", "remote.origin.url"])
                .ok()
                .filter(|_| is_known && is_checked_out(&local))
                .unwrap_or_else(|| absolute(operators, &url));
            let fetched = mirror(terms, cache, &url, is_known);
            if fetched.is_err() || !has(cache, &[BARE], &[]) {
                let cause =
                    fetched.err().map(|refusal| format!(" ({})", refusal.message)).unwrap_or_default();
                refuse!(
                    format!(
                        "the submodule {path} is at {}, which nobody could fetch from {url}{cause}",
                        &new[..10]
                    ),
                    "have that commit pushed there, and call wrap_up again"
                );
            }
            (cache.to_owned(), Some(BARE))
        };
        let keeps_old = option.into_iter().chain(["merge-base", "--is-ancestor", old, new]);
        if old_mode == GITLINK && run(&source, keeps_old).is_err() {
            alarms.push(format!(
                "the submodule {path} goes from {} to {}, which lacks that commit",
                &old[..10],
                &new[..10]
            ));
        }
    }
    Ok(alarms)
}

/// A relative URL is taken from the repo's own remote, or with none from its folder.
fn absolute(repo: &Path, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let base = run(repo, ["config", "remote.origin.url"]).unwrap_or_else(|_| repo.display().to_string());
    let (scheme, rest) = base
        .find("://")
        .map(|at| at + 3)
        .or(base.find(':').map(|at| at + 1))
        .map_or(("", base.as_str()), |at| base.split_at(at));
    format!("{scheme}{}", links::folded(&Path::new(rest).join(url)).display())
}

/// Gives the bare repo `cache` just the branches and tags of `url`.
fn mirror(terms: &Terms, cache: &Path, url: &str, is_known: bool) -> Result<()> {
    // A URL that the hand-in brings gets only the protocols that git allows a submodule.
    let env = BTreeMap::from([("GIT_PROTOCOL_FROM_USER".to_owned(), u8::from(is_known).to_string())]);
    terms.git(Path::new("/"), [Path::new("init"), "--quiet".as_ref(), "--bare".as_ref(), cache])?;
    let fetch = [
        BARE,
        "fetch",
        "--quiet",
        "--prune",
        "--",
        url,
        "+refs/heads/*:refs/heads/*",
        "+refs/tags/*:refs/tags/*",
    ];
    Terms { env: Some(&env), ..terms.clone() }.git(cache, fetch).map(drop)
}
