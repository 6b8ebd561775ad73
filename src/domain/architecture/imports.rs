//! What is read from the code.

use crate::domain::ownership::{Map, RepoPath};
use crate::domain::prelude::*;

/// The endings of source files. Nobody wants a box for a licence or a logo.
const SOURCE: &str = "astro bash c cc cjs clj cljs cpp cr cs css cts cu cxx dart elm erl ex exs f90 fs go graphql groovy \
    h hpp hs java jl js jsx kt lua m mjs ml mm mts nim php pl proto ps1 py pyi r rb rs scala scss sh sol sql svelte swift tf \
    ts tsx vue zig";

pub fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| SOURCE.split(' ').any(|known| known == ending))
}

/// Whether a file is source that belongs in a box: not hidden, no tool's config, and not exempt.
pub fn wants_a_box(file: &RepoPath, map: &Map) -> bool {
    let path = &file.path;
    let is_tooling = path.starts_with('.') || path.contains("/.") || path.contains(".config.");
    !is_tooling && is_source(path) && !map.is_exempt(file)
}

/// One file's use of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub from: RepoPath,
    /// For a Go package, one of its files.
    pub to: RepoPath,
    pub line: u32,
    pub is_type_only: bool,
    pub is_test: bool,
    /// Rust's `mod`, which says where a module is, and does not use it.
    pub is_declaration: bool,
    /// The source does not settle which file is meant, or that the code needs it.
    pub is_guess: bool,
}

impl Import {
    /// Whether the diagram has a say in it.
    pub fn is_governed(&self) -> bool {
        !self.is_test && !self.is_declaration
    }

    /// Whether it is also certain.
    pub fn counts(&self) -> bool {
        self.is_governed() && !self.is_guess
    }

    /// What is imported: a file, or the folder of a Go package.
    pub fn target(&self) -> RepoPath {
        let folder = || self.to.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        RepoPath::new(
            self.to.repo.as_deref(),
            if self.to.path.ends_with(".go") { folder() } else { &self.to.path },
        )
    }
}

/// A file of which something may have been missed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    pub path: String,
    pub cause: String,
}

impl Unread {
    /// A few lines for any number of files: one for each cause that several share.
    pub fn summary(all: &[Self]) -> Vec<String> {
        const MOST: usize = 20;
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        all.iter().for_each(|file| causes.entry(&file.cause).or_default().push(file));
        let line = |files: &Vec<&Self>| match files.len() - 1 {
            0 => files[0].to_string(),
            more => {
                Self { path: format!("{} and {more} more", files[0].path), cause: files[0].cause.clone() }
                    .to_string()
            }
        };
        let more: usize = causes.values().skip(MOST).map(Vec::len).sum();
        causes
            .values()
            .take(MOST)
            .map(line)
            .chain((more > 0).then(|| format!("not read: {more} more")))
            .collect()
    }
}

impl std::fmt::Display for Unread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::domain::text::one_line(&format!("not read: {} ({})", self.path, self.cause)))
    }
}
