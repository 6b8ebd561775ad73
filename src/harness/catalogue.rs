//! The harnesses that a project can use: the built-in ones, and the operator's.

use std::ffi::OsStr;
use std::sync::OnceLock;

use super::definition::Definition;
use super::{Harness, launch};
use crate::domain::prelude::*;
use crate::formats::yaml;
use crate::term::emulator::Terminal;

/// A definition in the binary, parsed on first use.
struct BuiltIn {
    name: &'static str,
    text: &'static str,
    harness: OnceLock<Arc<Harness>>,
}

macro_rules! built_in {
    ($($name:literal),+) => {[$(BuiltIn {
        name: $name,
        text: include_str!(concat!("../../config/harnesses/", $name, ".yaml")),
        harness: OnceLock::new(),
    }),+]};
}

/// The agent CLIs come first, in the order in which they are offered.
static BUILT_IN: [BuiltIn; 9] =
    built_in!("claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen", "shell", "scripted");

fn cli_names<'a>() -> impl Iterator<Item = &'a str> {
    BUILT_IN.iter().map(|built_in| built_in.name).take_while(|name| *name != "shell")
}

impl BuiltIn {
    fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|built_in| built_in.name == name)
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> T {
        yaml::parse(self.text, Path::new(self.name)).expect("a test parses every built-in harness")
    }

    fn harness(&self) -> Arc<Harness> {
        self.harness
            .get_or_init(|| Arc::new(Harness { name: self.name.into(), definition: self.parse() }))
            .clone()
    }
}

/// The default holds only the built-in harnesses.
#[derive(Clone, Debug, Default)]
pub struct Harnesses {
    own: BTreeMap<String, Arc<Harness>>,
}

impl Harnesses {
    /// Adds the `harnesses` of `fleet.yaml`. An entry with a built-in's name, or that is `like` one,
    /// changes only the keys that it gives.
    pub fn new(user: &BTreeMap<String, Value>) -> Result<Self> {
        let mut own = BTreeMap::new();
        for (name, entry) in user {
            let definition = define(name, entry.clone()).map_err(|cause| {
                refusal!("fleet.yaml, harnesses.{name}: {cause}", "the least that an agent CLI needs is {{command: [PROGRAM]}}; config/reference/harness.yaml lists the keys")
            })?;
            own.insert(name.clone(), Arc::new(Harness { name: name.clone(), definition }));
        }
        Ok(Self { own })
    }

    pub fn get(&self, name: &str) -> Result<Arc<Harness>> {
        let found = self.own.get(name).cloned().or_else(|| BuiltIn::named(name).map(BuiltIn::harness));
        found.ok_or_else(|| {
            let offered: Vec<&str> = cli_names().chain(self.added()).chain(["shell"]).collect();
            let hint =
                format!("use one of {}, or define it under `harnesses` in fleet.yaml", offered.join(", "));
            Refusal::unknown("harness", name, offered, &hint)
        })
    }

    /// The built-in agent CLIs, as the operator has changed them.
    pub fn clis(&self) -> impl Iterator<Item = Arc<Harness>> {
        cli_names().filter_map(|name| self.get(name).ok())
    }

    /// What to offer the operator: the agent CLIs found on `path`, then their own harnesses, then `shell`.
    pub fn installed(&self, path: &OsStr) -> Vec<String> {
        let found = cli_names().filter(|name| {
            self.get(name)
                .is_ok_and(|cli| launch::find(&cli.definition.command[0], path, Path::new(".")).is_some())
        });
        found.chain(self.added()).chain(["shell"]).map(str::to_owned).collect()
    }

    /// The folders that the built-in harnesses make among their CLIs' settings. Each is named `fleet`.
    pub fn installations(env: &launch::Env) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for harness in BUILT_IN.iter().map(BuiltIn::harness) {
            let Some(config) = super::settings::folder(&harness.definition, env) else { continue };
            let inside = harness.definition.files.keys().filter_map(|path| path.strip_prefix("{config}/"));
            let own =
                inside.filter_map(|path| Path::new(path).ancestors().find(|above| above.ends_with("fleet")));
            folders.extend(own.map(|folder| config.join(folder)));
        }
        folders
    }

    /// The CLI that someone started by hand in this terminal, by its status or its title.
    pub fn recognise(&self, terminal: &Terminal) -> Option<Arc<Harness>> {
        let mut known =
            cli_names().chain(["scripted"]).chain(self.added()).filter_map(|name| self.get(name).ok());
        known.find(|harness| {
            let Definition { status_app, known_title, .. } = &harness.definition;
            match terminal.status().and_then(|status| status.app.as_deref()) {
                Some(app) => status_app.as_deref() == Some(app),
                None => known_title.as_ref().is_some_and(|title| title.matches(terminal.title())),
            }
        })
    }

    fn added(&self) -> impl Iterator<Item = &str> {
        self.own.keys().map(String::as_str).filter(|name| BuiltIn::named(name).is_none())
    }
}

fn define(name: &str, entry: Value) -> Result<Definition, String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(plain) {
        return Err("an agent CLI's name is made of letters, digits and dashes".into());
    }
    let Value::Object(mut keys) = entry else { return Err("expected a map of keys".into()) };
    let base = match keys.remove("like") {
        Some(like) => Some(
            like.as_str()
                .and_then(BuiltIn::named)
                .ok_or(format!("`like: {like}` names no built-in agent CLI"))?,
        ),
        None => BuiltIn::named(name),
    };
    let mut merged = base.map_or(Value::Null, BuiltIn::parse);
    overlay(&mut merged, Value::Object(keys));
    let definition: Definition = serde_json::from_value(merged).map_err(|error| error.to_string())?;
    definition.validate()?;
    Ok(definition)
}

/// Maps merge, null removes a key, and all else replaces.
fn overlay(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            for (key, change) in changes {
                if change.is_null() {
                    base.remove(&key);
                } else {
                    overlay(base.entry(key).or_insert(Value::Null), change);
                }
            }
        }
        (base, changes) => *base = changes,
    }
}
