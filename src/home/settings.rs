//! The `fleet.yaml` in force: the last one that could be read.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::fallback::{Fallback, Version};
use super::paths::FleetPaths;
use super::workspace::HOME;
use crate::domain::NodeName;
use crate::domain::approval::{Command, MERGE_TEST};
use crate::domain::config::{Config, FORMAT};
use crate::domain::nodes::NodeSettings;
use crate::domain::ownership::RepoPath;
use crate::domain::prelude::*;
use crate::formats::{text, yaml};
use crate::git::worktree::recipe::Recipe;
use crate::harness::Harnesses;
use crate::os::blocking::{self, Allowed};

/// Enough of a file's metadata to tell that it has changed.
pub type Stamp = Option<(u64, u64, i64, i64)>;

pub fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

/// Refuses a home that a later version wrote. Its other keys may mean nothing to this one.
pub fn check_format(paths: &FleetPaths) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let path = paths.home.join("fleet.yaml");
    match yaml::load(&path) {
        Ok(Some(Versioned { format })) if format > FORMAT => {
            Err(Refusal::too_new(&path.display().to_string(), format))
        }
        _ => Ok(()),
    }
}

#[derive(Default)]
struct Contents {
    config: Config,
    harnesses: Harnesses,
    /// The text of each Kubernetes node's Job, unless its file is missing.
    templates: BTreeMap<NodeName, String>,
}

pub struct Settings {
    path: PathBuf,
    project: PathBuf,
    stamp: Stamp,
    template_stamps: Vec<Stamp>,
    in_force: Contents,
    fallback: Fallback<Contents>,
    fault: Option<Refusal>,
    /// The file has been read at least once, so what is in force is the operator's and not a guess.
    known: bool,
}

impl Settings {
    pub fn load(paths: &FleetPaths) -> Self {
        let path = paths.home.join("fleet.yaml");
        let mut settings = Self {
            path,
            project: paths.project.clone(),
            stamp: None,
            template_stamps: Vec::new(),
            in_force: Contents::default(),
            fallback: Fallback::default(),
            fault: None,
            known: false,
        };
        settings.refresh();
        settings
    }

    /// Reads the file again if it has changed, and says whether it had.
    pub fn refresh(&mut self) -> bool {
        let stamp = stamp(&self.path);
        if stamp == std::mem::replace(&mut self.stamp, stamp)
            && self.template_stamps == self.template_stamps()
        {
            return false;
        }
        if stamp.is_none() {
            // With no file there would be no test and no budget, so the last one holds until it is put back.
            return false;
        }
        let read = self.read();
        self.fault = self.fallback.take_in(&mut self.in_force, read).err();
        self.known |= self.fault.is_none();
        self.template_stamps = self.template_stamps();
        true
    }

    fn template_stamps(&self) -> Vec<Stamp> {
        self.config()
            .nodes
            .values()
            .filter_map(|node| self.template_path(node))
            .map(|path| stamp(&path))
            .collect()
    }

    pub fn template_path(&self, node: &NodeSettings) -> Option<PathBuf> {
        Some(self.path.with_file_name(node.template()?))
    }

    pub fn template(&self, node: &str) -> Option<&str> {
        self.in_force.templates.get(node).map(String::as_str)
    }

    fn read(&self) -> Result<Version<Contents>> {
        let _io = blocking::allow(Allowed::Settings);
        let file = self.path.display();
        let text = text::read(&self.path)?.unwrap_or_default();
        let config: Config = yaml::parse(&text, &self.path)?;
        if config.format > FORMAT {
            return Err(Refusal::too_new(&file.to_string(), config.format));
        }
        for key in config.agents.keys().filter(|key| !key.eq_ignore_ascii_case("default")) {
            key.parse::<Prefix>().map_err(|cause| {
                refusal!("{file}, under agents: {cause}", "use an agent's name, or `default`")
            })?;
        }
        for (key, settings) in &config.agents {
            // These go on a command line with no approval.
            for (field, value) in [("model", &settings.model), ("effort", &settings.effort)] {
                if let Some(value) = value.as_ref().filter(|value| value.trim_start().starts_with('-')) {
                    let message = format!("{file}, under agents.{key}: {value:?} cannot be its {field}");
                    refuse!(message, "flags go under `args`");
                }
            }
        }
        let is_name = |name: &str| {
            name != HOME && format!("{name}:").parse::<RepoPath>().is_ok_and(|path| path.repo.is_some())
        };
        if let Some(name) = config.repos.keys().find(|name| !is_name(name) || name.starts_with('-')) {
            let message = format!("{file}, under repos: {name:?} cannot name a repo");
            refuse!(message, "use letters, digits and dashes, and not `home`");
        }
        let mut templates = BTreeMap::new();
        for (name, node) in &config.nodes {
            node.check(name).map_err(|refusal| refusal.within(format!("{file}, under nodes")))?;
            let template = self.template_path(node).map(|path| text::read(&path)).transpose()?.flatten();
            templates.extend(template.map(|text| (name.clone(), text)));
        }
        let merges = config.repos.values().map(|repo| &repo.merge).chain([&config.merge]);
        for line in merges.filter_map(|merge| merge.test.as_ref()).chain(&config.runner) {
            // Only the first word is checked: later on, a no-break space may be meant, as text to search for.
            if line
                .split_ascii_whitespace()
                .next()
                .is_some_and(|program| program.contains(char::is_whitespace))
            {
                let message =
                    format!("{file}: the command `{line}` has a no-break space after its first word");
                refuse!(
                    message,
                    "type a plain space in its place; they come with text that is copied from a web page"
                );
            }
        }
        let harnesses = Harnesses::new(&config.harnesses).map_err(|refusal| refusal.within(&file))?;
        Ok(Version { value: Contents { config, harnesses, templates }, is_blank: text.trim().is_empty() })
    }

    pub fn config(&self) -> &Config {
        &self.in_force.config
    }

    pub fn harnesses(&self) -> &Harnesses {
        &self.in_force.harnesses
    }

    /// Of the file, when it was last read.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Why the file on disk is not the one in force.
    pub fn fault(&self) -> Option<&Refusal> {
        self.fault.as_ref()
    }

    /// Refuses when there is no good version of the file to go by.
    pub fn check(&self) -> Result<()> {
        self.fault.clone().filter(|_| !self.known).map_or(Ok(()), Err)
    }

    /// All that the file would have fleet run.
    pub fn commands(&self) -> Vec<Command> {
        let agents = self.config().agents.iter().flat_map(|(key, settings)| agent_commands(key, settings));
        let repos = self.config().repos.keys().filter_map(|name| self.repo_command(name));
        agents
            .chain(repos)
            .chain(super::ladder::check_commands(&self.config().wake))
            .chain(self.test_commands())
            .chain(self.runner_command())
            .chain(self.config().tasks.patterns().map(|(reach, pattern)| pattern_command(reach, pattern)))
            .chain(self.worktree_commands())
            .chain(self.all_forge_commands())
            .chain(self.config().nodes.keys().filter_map(|name| self.node_command(name)))
            .chain(self.config().harnesses.keys().filter_map(|name| self.harness_command(name)))
            .collect()
    }

    pub fn runner_command(&self) -> Option<Command> {
        let line = self.config().runner.clone().filter(|line| !line.trim().is_empty())?;
        Some(Command::new("runner".to_owned(), line))
    }

    /// The operator's own commands for the forge of the repo with this `Repo::name`.
    pub fn forge_commands(&self, repo: Option<&str>) -> Vec<Command> {
        let own = repo.and_then(|name| Some((name, &self.config().repos.get(name)?.merge.forge)));
        let command = |(key, text): (&str, &str)| {
            let holder = own.filter(|(_, forge)| forge.named().any(|(set, _)| set == key));
            let above = holder.map(|(name, _)| format!("repos.{name}.")).unwrap_or_default();
            Command::new(format!("{above}merge.forge.{key}"), text.to_owned())
        };
        self.config().merge_for(repo).forge.named().map(command).collect()
    }

    fn all_forge_commands(&self) -> Vec<Command> {
        let own = self.config().repos.keys().flat_map(|name| self.forge_commands(Some(name)));
        own.filter(|command| command.source.starts_with("repos.")).chain(self.forge_commands(None)).collect()
    }

    /// What readying and removing worktrees would run or reach, in any repo.
    fn worktree_commands(&self) -> Vec<Command> {
        let named = self.config().repos.iter().filter_map(|(name, repo)| {
            Some((Some(name.as_str()), self.project.join(&repo.path).canonicalize().ok()?))
        });
        let mut repos: Vec<_> = named.collect();
        if repos.iter().all(|(_, root)| *root != self.project) {
            repos.insert(0, (None, self.project.clone()));
        }
        let recipes = repos.iter().map(|(name, root)| Recipe::of(self.config(), &self.project, *name, root));
        let mut seen = std::collections::HashSet::new();
        recipes
            .flat_map(|recipe| recipe.commands())
            .filter(|command| seen.insert(command.digest.clone()))
            .collect()
    }

    /// What of that goes into the launch of one agent.
    pub fn commands_for(&self, prefix: &Prefix, harness: &str) -> Vec<Command> {
        let own = self.config().layers(prefix).flat_map(|(key, settings)| agent_commands(key, settings));
        own.chain(self.harness_command(harness)).collect()
    }

    /// The path of a repo, if it leaves the project and so must be approved.
    pub fn repo_command(&self, name: &str) -> Option<Command> {
        let root = self.project.join(&self.config().repos.get(name)?.path).canonicalize().ok()?;
        (!root.starts_with(&self.project))
            .then(|| Command::new(format!("repos.{name}.path"), root.display().to_string()))
    }

    /// The `merge.test` of the repo with this `Repo::name`.
    pub fn test_command(&self, repo: Option<&str>) -> Option<Command> {
        let own =
            repo.filter(|name| self.config().repos.get(*name).is_some_and(|repo| repo.merge.test.is_some()));
        let source = own.map_or(MERGE_TEST.to_owned(), |name| format!("repos.{name}.{MERGE_TEST}"));
        Some(Command::new(source, self.config().merge_for(repo).test?))
    }

    fn test_commands(&self) -> impl Iterator<Item = Command> {
        let own = self.config().repos.iter().filter(|(_, repo)| repo.merge.test.is_some());
        own.map(|(name, _)| Some(name.as_str())).chain([None]).filter_map(|repo| self.test_command(repo))
    }

    /// The way to a node. `local` has none.
    pub fn node_command(&self, name: &str) -> Option<Command> {
        let node = self.config().nodes.get(name)?;
        match &node.ssh {
            _ if node.engine.is_some() => {
                let namespace = node.namespace.iter().map(|name| format!(" in {name}"));
                let args = (!node.args.is_empty()).then(|| format!(" {}", json!(node.args)));
                let template = self.template(name).map(|text| format!("\n{}", text.trim_end()));
                let text: String =
                    [node.address()].into_iter().chain(namespace).chain(args).chain(template).collect();
                Some(Command::new(format!("nodes.{name}.engine"), text))
            }
            Some(host) => Some(Command::new(format!("nodes.{name}.ssh"), host.clone())),
            None if node.command.is_empty() => None,
            None => Some(Command::new(format!("nodes.{name}.command"), json!(node.command).to_string())),
        }
    }

    /// The definition that the file gives a harness, if it gives one.
    pub fn harness_command(&self, name: &str) -> Option<Command> {
        let (name, definition) =
            self.config().harnesses.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(Command::new(format!("harnesses.{name}"), definition.to_string()))
    }
}

/// A pattern under `tasks`, which approves in advance what it covers.
pub fn pattern_command(reach: crate::domain::tasks::Reach, pattern: &str) -> Command {
    Command::new(format!("tasks.allow_{}", reach.key()), pattern.to_owned())
}

fn agent_commands(key: &str, settings: &crate::domain::config::AgentSettings) -> Vec<Command> {
    let args = settings.args.as_ref().filter(|args| !args.is_empty()).map(|args| ("args", json!(args)));
    let env = (!settings.env.is_empty()).then(|| ("env", json!(settings.env)));
    let widening =
        settings.sandbox.as_ref().and_then(|it| it.widening()).filter(|paths| *paths != Default::default());
    let set = args.into_iter().chain(env).chain(widening.map(|paths| ("sandbox", json!(paths))));
    set.map(|(field, value)| Command::new(format!("agents.{key}.{field}"), value.to_string())).collect()
}
