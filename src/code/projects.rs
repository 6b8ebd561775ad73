//! Finding the projects in a workspace, without listing all of it.

use super::paths;
use super::syntax::Language;
use super::tree::Tree;

const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "package.json",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];
/// How many folders deep in a repo a project may lie.
const DEEPEST: usize = 5;

/// The root of each repo, and each folder with a manifest. Folders of plain source are not looked into.
pub fn find(tree: &Tree) -> Vec<String> {
    let mut found = Vec::new();
    let mut level: Vec<String> = tree.roots().map(str::to_owned).collect();
    for depth in 0..=DEEPEST {
        for path in std::mem::take(&mut level) {
            let folder = tree.folder(&path).unwrap_or_default();
            let is_project = depth == 0 || MANIFESTS.iter().any(|name| folder.contains_key(*name));
            if is_project || folder.keys().all(|name| Language::of(name).is_none()) {
                let is_plain = |name: &str| {
                    !name.starts_with('.') && !paths::is_vendored(name) && !paths::is_test_folder(name)
                };
                let below = folder.iter().filter(|(name, entry)| !entry.is_file() && is_plain(name));
                level.extend(below.map(|(name, _)| format!("{path}/{name}")));
            }
            if is_project {
                found.push(path);
            }
        }
    }
    found
}
