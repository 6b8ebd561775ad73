//! Having a worktree run its own code, where the environment points at the operator's checkout.

use std::fs;

use crate::domain::prelude::*;
use crate::git;
use crate::os::files;

const SITECUSTOMIZE: &str = include_str!("../../../config/python/sitecustomize.py");

/// The variables that list folders of code.
const SEARCH_PATHS: [&str; 6] = ["PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH", "PATH"];

/// The folder, in the state folder, that goes on `PYTHONPATH`.
const PYTHON: &str = "fleet-python";

/// Points `env` at each worktree in `trees`, where it pointed at the checkout that is paired with it. Blocks.
pub fn prefer(state: &Path, trees: &[(&Path, &Path)], env: &mut BTreeMap<String, String>) -> Result<()> {
    for name in SEARCH_PATHS {
        let Some(list) = env.get_mut(name) else { continue };
        let own = |entry: PathBuf| {
            let moved = trees
                .iter()
                .filter_map(|(checkout, tree)| Some(tree.join(entry.strip_prefix(checkout).ok()?)));
            // A folder of programs that git does not track, such as a virtual environment's, is shared.
            let moved = moved.into_iter().find(|own| name != "PATH" || own.exists());
            moved.filter(|_| !entry.starts_with(state)).unwrap_or(entry)
        };
        let entries = std::env::split_paths(list).filter(|entry| !entry.ends_with(PYTHON)).map(own);
        *list = std::env::join_paths(entries).map_or(list.clone(), |all| all.to_string_lossy().into_owned());
    }
    let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
    let describe = |(checkout, tree): &(&Path, &Path)| {
        let (state, name) = (literal(&real(state)), literal(tree.file_name()?.as_ref()));
        // An agent may have run `pip install -e` in a shared environment, and so may a setup in the queue.
        let others =
            [literal(checkout), format!("{state}/worktrees/*/{name}"), format!("{state}/merge/{name}")];
        Some(json!([real(tree), package_roots(&real(tree))?, others]))
    };
    let with_python: Vec<_> = trees.iter().filter_map(describe).collect();
    if with_python.is_empty() {
        return Ok(());
    }
    let (folder, rest) = (state.join(PYTHON), env.get("PYTHONPATH").filter(|rest| !rest.is_empty()));
    if !fs::read_to_string(folder.join("sitecustomize.py")).is_ok_and(|text| text == SITECUSTOMIZE) {
        files::store(&folder.join("sitecustomize.py"), SITECUSTOMIZE.as_bytes())?;
    }
    let list = format!("{}{}", folder.display(), rest.map(|rest| format!(":{rest}")).unwrap_or_default());
    env.extend([("PYTHONPATH".to_owned(), list), ("FLEET_TREES".to_owned(), json!(with_python).to_string())]);
    Ok(())
}

/// Points an `env` that [`prefer`] made at a `copy` of one of its worktrees.
pub fn relocate(tree: &Path, copy: &Path, env: &mut BTreeMap<String, String>) {
    let moved = |path: PathBuf| path.strip_prefix(tree).map_or(path.clone(), |inside| copy.join(inside));
    for list in env.iter_mut().filter(|(name, _)| SEARCH_PATHS.contains(&name.as_str())).map(|(_, list)| list)
    {
        let joined = std::env::join_paths(std::env::split_paths(list).map(moved));
        *list = joined.map_or(list.clone(), |all| all.to_string_lossy().into_owned());
    }
    if let Some(listed) = env.get_mut("FLEET_TREES") {
        let trees: Vec<(PathBuf, Vec<PathBuf>, Vec<String>)> =
            serde_json::from_str(listed).unwrap_or_default();
        let describe = |(top, roots, mut others): (PathBuf, Vec<PathBuf>, Vec<String>)| {
            others.extend((top == tree).then(|| literal(tree)));
            json!([moved(top), Vec::from_iter(roots.into_iter().map(moved)), others])
        };
        *listed = Value::from_iter(trees.into_iter().map(describe)).to_string();
    }
}

/// The pattern for Python's `fnmatch` that matches this path and no other.
fn literal(path: &Path) -> String {
    let escape = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.to_string() };
    path.to_string_lossy().chars().map(escape).collect()
}

/// Where the packages of a tree's main Python project lie. Nothing, if it has no Python at all.
fn package_roots(tree: &Path) -> Option<Vec<PathBuf>> {
    git::run(tree, ["ls-files", "--", "*.py"]).ok().filter(|listed| !listed.is_empty())?;
    let is_project = ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| tree.join(name).is_file());
    let is_src_layout = tree.join("src").is_dir() && !tree.join("src/__init__.py").exists();
    Some(
        is_project
            .then(|| if is_src_layout { tree.join("src") } else { tree.to_owned() })
            .into_iter()
            .collect(),
    )
}
