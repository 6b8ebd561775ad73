//! What `Cargo.toml` says of a package: where its crates begin, and which others of the workspace it can name.

use std::collections::HashMap;
use std::sync::OnceLock;

use toml::Table;

use crate::code::manifests::cargo_dependencies;
use crate::code::paths::{join, name, parent};
use crate::code::reader::Reader;
use crate::code::tree::Memo;
use crate::domain::prelude::*;

#[derive(Default)]
pub struct Crates {
    /// By any folder in the package.
    packages: Memo<String, Option<Arc<Package>>>,
    /// The folder of each package in the workspace, by its name.
    folders: OnceLock<HashMap<String, String>>,
    /// By a module's file: that of the module which declares it, and whether it does so only for tests.
    pub(super) parents: Memo<String, Option<(String, bool)>>,
}

pub struct Package {
    folder: String,
    /// The name by which code knows its library, and that library's file.
    library: (String, String),
    /// The files that the manifest names for its other targets.
    targets: Vec<String>,
    dependencies: Vec<Dependency>,
}

/// One that may be in the workspace.
struct Dependency {
    key: String,
    package: String,
    folder: Option<String>,
}

fn manifest(reader: &Reader, folder: &str) -> Option<Table> {
    reader.tree.text(&format!("{folder}/Cargo.toml")).ok()?.parse().ok()
}

fn text<'a>(table: &'a Table, section: &str, key: &str) -> Option<&'a str> {
    table.get(section)?.get(key)?.as_str()
}

impl Package {
    /// The one in which a folder lies.
    pub fn around(reader: &Reader, folder: &str) -> Option<Arc<Self>> {
        reader.rust.packages.get(folder, || {
            let own = manifest(reader, folder).and_then(|table| Self::read(reader, folder, &table));
            own.map(Arc::new).or_else(|| Self::around(reader, reader.tree.upwards(folder).nth(1)?))
        })
    }

    fn read(reader: &Reader, folder: &str, table: &Table) -> Option<Self> {
        let library = text(table, "lib", "name").or(text(table, "package", "name"))?.replace('-', "_");
        let listed = ["bin", "test", "bench", "example"]
            .iter()
            .filter_map(|kind| table.get(*kind)?.as_array())
            .flatten();
        let targets = listed.filter_map(|target| Some(join(folder, target.get("path")?.as_str()?)));
        let workspace = reader.tree.upwards(folder).find_map(|above| {
            Some((above, manifest(reader, above)?.remove("workspace")?.get("dependencies")?.clone()))
        });
        let dependency = |(key, own): (&String, &toml::Value)| {
            let inherited = workspace.as_ref().filter(|_| own.get("workspace").is_some());
            let (base, given) =
                inherited.and_then(|(root, all)| Some((*root, all.get(key)?))).unwrap_or((folder, own));
            let field = |name: &str| given.get(name)?.as_str();
            let (package, folder) =
                (field("package").unwrap_or(key).to_owned(), field("path").map(|path| join(base, path)));
            Dependency { key: key.clone(), package, folder }
        };
        Some(Self {
            folder: folder.to_owned(),
            library: (library, join(folder, text(table, "lib", "path").unwrap_or("src/lib.rs"))),
            targets: targets.collect(),
            dependencies: cargo_dependencies(table).map(dependency).collect(),
        })
    }

    /// Whether a crate begins at this file.
    pub fn is_root(&self, file: &str) -> bool {
        let inside = file.strip_prefix(&self.folder).unwrap_or(file);
        let is_found = |folder: &str| matches!(folder, "/src/bin" | "/tests" | "/benches" | "/examples");
        matches!(inside, "/src/main.rs" | "/build.rs")
            || is_found(parent(inside))
            || (name(inside) == "main.rs" && is_found(parent(parent(inside))))
            || file == self.library.1
            || self.targets.iter().any(|target| target == file)
    }

    /// The file of the workspace's library that this package's code knows by `name`.
    pub fn library(&self, reader: &Reader, name: &str) -> Option<String> {
        if self.library.0 == name {
            return reader.tree.existing(self.library.1.clone());
        }
        let by_name = || {
            let named = |(folder, source): (&str, String)| {
                Some((text(&source.parse().ok()?, "package", "name")?.to_owned(), folder.to_owned()))
            };
            reader.manifests("Cargo.toml").filter_map(named).collect()
        };
        self.dependencies.iter().find_map(|Dependency { key, package, folder }| {
            let folder = folder.as_ref().or_else(|| reader.rust.folders.get_or_init(by_name).get(package))?;
            let other = Self::around(reader, folder).filter(|other| other.folder == *folder)?;
            let known_as = if key == package { other.library.0.clone() } else { key.replace('-', "_") };
            (known_as == name).then(|| reader.tree.existing(other.library.1.clone()))?
        })
    }
}
