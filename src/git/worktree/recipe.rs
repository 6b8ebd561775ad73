//! How one repo's worktrees are made ready, and what of that the operator must approve.

use super::furnish::{self, Item};
use crate::domain::Span;
use crate::domain::approval::Command;
use crate::domain::config::Config;
use crate::domain::prelude::*;
use crate::domain::worktrees::WorktreeSettings;
use crate::os::blocking::{self, Allowed};

/// A repo's own `worktree` settings, key by key over those for all repos.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub items: Vec<Item>,
    /// With none, the whole tree is checked out.
    pub sparse: Vec<String>,
    /// The items' paths that leave the project and the repo.
    pub outside: Vec<Command>,
    pub setup: Option<Command>,
    pub teardown: Option<Command>,
    pub timeout: Duration,
    pub fetch_timeout: Duration,
}

impl Recipe {
    /// For the repo at `root`, which has `name` under `repos`.
    pub fn of(config: &Config, project: &Path, name: Option<&str>, root: &Path) -> Self {
        let _io = blocking::allow(Allowed::Settings);
        let own = name.and_then(|name| Some((format!("repos.{name}."), &config.repos.get(name)?.worktree)));
        let layers = Layers(own.into_iter().chain([(String::new(), &config.worktree)]).collect());
        let command = |key, get: fn(&WorktreeSettings) -> &Option<String>| {
            let (source, text) = layers.find(key, get).filter(|(_, text)| !text.trim().is_empty())?;
            Some(Command::new(source, text.clone()))
        };
        let span = |found: Option<(String, &Span)>, usual| found.map_or(usual, |(_, span)| *span).0;
        let mut recipe = Self {
            items: Vec::new(),
            sparse: layers
                .find("sparse", |set| &set.sparse)
                .map(|(_, folders)| folders.clone())
                .unwrap_or_default(),
            outside: Vec::new(),
            setup: command("setup", |set| &set.setup),
            teardown: command("teardown", |set| &set.teardown),
            timeout: span(layers.find("timeout", |set| &set.timeout), WorktreeSettings::TIMEOUT),
            fetch_timeout: span(
                layers.find("fetch_timeout", |set| &set.fetch_timeout),
                WorktreeSettings::FETCH_TIMEOUT,
            ),
        };
        let lists =
            [(layers.find("copy", |set| &set.copy), false), (layers.find("link", |set| &set.link), true)];
        for ((source, paths), is_link) in
            lists.into_iter().filter_map(|(list, is_link)| Some((list?, is_link)))
        {
            for item in paths.iter().flat_map(|path| furnish::find(root, &from_home(path), is_link)) {
                if !item.source.starts_with(project) && !item.source.starts_with(root) {
                    recipe.outside.push(Command::new(source.clone(), item.source.display().to_string()));
                }
                recipe.items.push(item);
            }
        }
        recipe
    }

    /// All of it that needs approval.
    pub fn commands(&self) -> impl Iterator<Item = Command> + use<> {
        self.outside.clone().into_iter().chain(self.setup.clone()).chain(self.teardown.clone())
    }
}

/// Settings, the strongest first, each with the start of its keys.
struct Layers<'a>(Vec<(String, &'a WorktreeSettings)>);

impl<'a> Layers<'a> {
    /// The value of a key, and the key in full.
    fn find<T>(&self, key: &str, get: fn(&WorktreeSettings) -> &Option<T>) -> Option<(String, &'a T)> {
        self.0.iter().find_map(|(above, set)| Some((format!("{above}worktree.{key}"), get(set).as_ref()?)))
    }
}

fn from_home(path: &Path) -> PathBuf {
    let expanded = path.strip_prefix("~").ok().zip(std::env::home_dir());
    expanded.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}
