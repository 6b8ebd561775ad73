//! A [`Tree`] as the resolver's file system, in which nothing is installed or built.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::LazyLock;

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};
use regex::{Captures, Regex};

use crate::code::paths::{join, name, parent};
use crate::code::tree::Tree;
use crate::domain::prelude::*;

#[derive(Clone, Default)]
pub struct Files {
    pub tree: Arc<Tree>,
    /// The folder of each package of the workspace, by its name.
    pub packages: Arc<HashMap<String, String>>,
}

impl Files {
    /// The folder of the workspace's package that a specifier names, and the rest of that from its slash.
    pub fn package_of<'a>(&self, specifier: &'a str) -> Option<(&str, &'a str)> {
        let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (name, rest) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
        Some((self.packages.get(name)?, rest))
    }

    /// A config extends only the files that are there. One that is installed or generated would fail all of it.
    fn with_known_bases(&self, folder: &str, config: &str) -> String {
        static EXTENDS: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#""extends"\s*:\s*("[^"]*"|\[[^\]]*\])"#).ok());
        let locate = |base: &str| {
            let path = self
                .package_of(base)
                .map_or_else(|| join(folder, base), |(own, rest)| format!("{own}{rest}"));
            ["", ".json", "/tsconfig.json"]
                .iter()
                .find_map(|ending| self.tree.existing(format!("{path}{ending}")))
        };
        let known = |found: &Captures| {
            let bases: Vec<_> = found[1].split('"').skip(1).step_by(2).filter_map(locate).collect();
            format!(r#""extends": {}"#, json!(bases))
        };
        EXTENDS.as_ref().map_or(config.into(), |extends| extends.replace_all(config, known)).into_owned()
    }
}

impl FileSystem for Files {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let path = join("", &path.to_string_lossy());
        let text = self.tree.text(&path).map_err(|cause| io::Error::new(ErrorKind::NotFound, cause))?;
        Ok(if name(&path) == "package.json" { text } else { self.with_known_bases(parent(&path), &text) })
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let path = join("", &path.to_string_lossy());
        let is_file = self.tree.is_file(&path);
        let is_there = is_file || self.tree.folder(&path).is_some();
        is_there.then_some(FileMetadata::new(is_file, !is_file, false)).ok_or(ErrorKind::NotFound.into())
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
