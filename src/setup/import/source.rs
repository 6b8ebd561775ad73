//! Reading the folder that is imported, and keeping track of what in it has been seen to.

use std::fs;
use std::time::SystemTime;

use super::Import;
use crate::domain::prelude::*;
use crate::formats::{text, yaml};

/// The value of a key in any letter case; null if there is none.
pub fn get<'a>(map: &'a Value, key: &str) -> &'a Value {
    entries(map).find(|(name, _)| name.eq_ignore_ascii_case(key)).map_or(&Value::Null, |(_, value)| value)
}

/// The text under a key, unless it is blank.
pub fn word<'a>(map: &'a Value, key: &str) -> Option<&'a str> {
    get(map, key).as_str().map(str::trim).filter(|text| !text.is_empty())
}

pub fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// The last part of a path.
pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Its paths are from its root, with `/` between their parts.
pub struct Source {
    pub root: PathBuf,
    seen: BTreeSet<String>,
}

impl Source {
    pub fn new(root: PathBuf) -> Self {
        Self { root: root.canonicalize().unwrap_or(root), seen: BTreeSet::new() }
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn has_seen(&self, path: &str) -> bool {
        self.seen.contains(path)
    }

    /// A link is no folder, so that no walk can loop.
    pub fn is_folder(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    pub fn modified(&self, path: &str) -> Option<SystemTime> {
        fs::metadata(self.root.join(path)).ok()?.modified().ok()
    }

    /// What lies directly in a folder, by name.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let found = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<String> =
            found.map(|entry| Path::new(folder).join(entry.file_name()).to_string_lossy().into()).collect();
        paths.sort();
        paths
    }

    /// The markdown files among that, less the folder's own README.
    pub fn documents(&self, folder: &str) -> Vec<String> {
        let is_document =
            |path: &String| path.ends_with(".md") && !name_of(path).eq_ignore_ascii_case("readme.md");
        self.list(folder).into_iter().filter(is_document).collect()
    }

    /// The markdown files in a folder and all below it.
    pub fn documents_below(&self, folder: &str) -> Vec<String> {
        let below = self.list(folder).into_iter().filter(|path| self.is_folder(path));
        self.documents(folder).into_iter().chain(below.flat_map(|path| self.documents_below(&path))).collect()
    }

    fn read(&self, path: &str) -> Result<String, String> {
        let real = self.root.join(path).canonicalize().map_err(|error| error.to_string())?;
        let inside =
            real.strip_prefix(&self.root).map_err(|_| "it is a link that leads out of the folder")?;
        if inside.starts_with("private") {
            return Err("it leads into private/".into());
        }
        text::read(&self.root.join(path)).map(Option::unwrap_or_default).map_err(|fault| fault.message)
    }
}

impl Import<'_> {
    /// A file's text. If it is there and cannot be read, that is reported.
    pub(super) fn text(&mut self, path: &str) -> Option<String> {
        if !self.source.has(path) {
            return None;
        }
        let is_new = self.source.seen.insert(path.to_owned());
        let read = self.source.read(path);
        if is_new && let Err(cause) = &read {
            self.report.leave(path, cause);
        }
        read.ok()
    }

    /// What a YAML or JSON file holds; null if it is absent, or broken, which is reported.
    pub(super) fn data(&mut self, path: &str) -> Value {
        let Some(text) = self.text(path) else { return Value::Null };
        match serde_json::from_str(&text).or_else(|_| yaml::parse(&text, Path::new(path))) {
            Ok(data @ (Value::Object(_) | Value::Array(_))) => return data,
            Ok(_) => self.report.leave(path, "it holds no keys"),
            Err(fault) => self.report.leave(path, fault),
        }
        Value::Null
    }

    /// Reports each key of `map` that has a value and is not among `known`.
    pub(super) fn leave_other_keys(&mut self, path: &str, map: &Value, known: &[&str]) {
        let is_other = |(key, value): &(&String, &Value)| {
            !value.is_null() && *value != "" && !known.iter().any(|known| known.eq_ignore_ascii_case(key))
        };
        let others: Vec<&str> = entries(map).filter(is_other).map(|(key, _)| key.as_str()).collect();
        if !others.is_empty() {
            self.report.leave(path, format!("fleet has no counterpart of {}", others.join(", ")));
        }
    }

    /// Reports all in `folder` that was never read. A folder from which nothing was read counts as one thing.
    pub(super) fn leave_the_rest(&mut self, folder: &str, reason: fn(&str) -> Option<&'static str>) {
        for path in self.source.list(folder) {
            let (inside, full) = (format!("{path}/"), self.source.root.join(&path));
            let is_begun =
                self.source.seen.range(inside.clone()..).next().is_some_and(|seen| seen.starts_with(&inside));
            let is_folder = self.source.is_folder(&path);
            let is_empty = is_folder && full.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            if self.source.has_seen(&path) || is_empty || full == self.paths.home {
                continue;
            }
            if is_folder && is_begun {
                self.leave_the_rest(&path, reason);
            } else {
                let reason = reason(&path).unwrap_or("fleet has no use for it");
                self.report.leave(if is_folder { inside } else { path }, reason);
            }
        }
    }
}
