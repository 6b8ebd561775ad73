//! Finding a Python module, with no interpreter to say what is on its path.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::code::outline::Mention;
use crate::code::paths::parent;
use crate::code::reader::Reader;
use crate::code::tree::{Memo, Tree};
use crate::domain::prelude::*;

/// The modules of the standard library after which projects also name files of their own.
const STANDARD: &str = "abc argparse array ast asyncio base64 calendar cmd code codecs collections concurrent \
    configparser contextlib copy csv dataclasses datetime decimal email enum functools gc glob gzip hashlib html http \
    importlib inspect io itertools json locale logging math mimetypes multiprocessing numbers operator os pathlib pickle \
    platform profile queue random re resource sched secrets select selectors shutil signal site socket sqlite3 ssl stat \
    statistics string struct subprocess sys tempfile threading time token tokenize trace traceback types typing \
    unittest urllib uuid warnings weakref xml zipfile";

/// The folders that may be on the path, by the folder of the file that imports and the first name of the import.
#[derive(Default)]
pub struct Roots(Memo<String, Arc<[String]>>);

pub fn resolve(reader: &Reader, file: &str, mention: &Mention) -> Option<String> {
    static IS_STANDARD: LazyLock<HashSet<&str>> = LazyLock::new(|| STANDARD.split_whitespace().collect());
    let (tree, name) = (&reader.tree, mention.name.trim_start_matches('.'));
    // Its last part may be no module, but a name in one.
    let find = |root: &str| {
        let mut path = [root, "/", &name.replace('.', "/")].concat();
        module(tree, &path).or_else(|| {
            path.truncate(parent(&path).len());
            (name.contains('.') || name != mention.name).then(|| module(tree, &path))?
        })
    };
    if let Some(steps) = (mention.name.len() - name.len()).checked_sub(1) {
        return find(tree.upwards(parent(file)).nth(steps)?);
    }
    let first = name.split('.').next().filter(|first| !IS_STANDARD.contains(first))?;
    let roots =
        reader.python.0.get(&[parent(file), "/", first].concat(), || roots(reader, parent(file), first));
    roots.iter().find_map(|root| find(root))
}

fn module(tree: &Tree, path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    let listed = tree.folder(folder)?;
    let package = |init| listed.contains_key(name).then(|| tree.existing([path, init].concat()))?;
    let plain = |ending| listed.contains_key(&[name, ending].concat()).then(|| [path, ending].concat());
    package("/__init__.py")
        .or_else(|| plain(".py"))
        .or_else(|| plain(".pyi"))
        .or_else(|| package("/__init__.pyi"))
}

/// The nearest first: the folders above the file's outermost package, then the other projects. Each has `first`.
fn roots(reader: &Reader, folder: &str, first: &str) -> Arc<[String]> {
    let tree = &reader.tree;
    let is_package = |folder: &str| {
        tree.is_file(&format!("{folder}/__init__.py")) && tree.roots().all(|root| root != folder)
    };
    let above: Vec<_> = tree.upwards(folder).collect();
    let outside = above.iter().rposition(|folder| is_package(folder)).map_or(0, |outermost| outermost + 1);
    // A folder in a package may be a project of its own.
    let is_project =
        |folder: &str| tree.is_file(&format!("{folder}/pyproject.toml")) || folder.ends_with("/src");
    let near = above.iter().enumerate().filter(|(place, folder)| *place >= outside || is_project(folder));
    let layouts = |folder: &str| [folder.to_owned(), format!("{folder}/src"), format!("{folder}/lib")];
    let has_folder = |root: &String| tree.folder(&format!("{root}/{first}")).is_some();
    let has_file = |root: &String| tree.is_file(&format!("{root}/{first}.py"));
    let own = near.flat_map(|(_, folder)| layouts(folder)).filter(|root| has_folder(root) || has_file(root));
    let mut roots: Vec<String> = own.filter(|root| !is_package(root) || is_project(root)).collect();
    if !roots.iter().any(|root| module(tree, &format!("{root}/{first}")).is_some()) {
        // A lone module of another project is more likely a script than what is meant.
        roots
            .extend(reader.projects().flat_map(layouts).filter(|root| has_folder(root) && !is_package(root)));
    }
    roots.into()
}
