//! Reading `proposed-agents.yaml`: a list, or a mapping by name, with or without `agents:` above it.

use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::paths::FleetPaths;
use super::settings::Settings;
use crate::domain::agents;
use crate::domain::bus::Message;
use crate::domain::ownership::Pattern;
use crate::domain::prelude::*;
use crate::formats::{text, yaml};

pub const FILE: &str = "proposed-agents.yaml";

/// The keys under which the list may stand.
const HEADINGS: [&str; 4] = ["agents", "proposed_agents", "proposals", "proposed"];

/// The most agents that the file may propose. An operator could not review more.
const MOST: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub name: Prefix,
    pub responsibility: String,
    pub paths: Vec<String>,
    pub launch_prompt: Option<String>,
    pub harness: Option<String>,
    pub model: Option<String>,
    pub worktree: Option<bool>,
    /// Where its name is written.
    pub line: usize,
}

impl Proposal {
    /// Refuses what can be told to be wrong with no server.
    pub fn check(&self, settings: &Settings) -> Result<()> {
        let architect = &settings.config().coordinator;
        refuse_if!(self.name == *architect, "{architect} is the architect", "list only specialists");
        agents::responsibility(&self.responsibility)?;
        agents::model(self.model.as_deref().unwrap_or_default())?;
        if let Some(name) = &self.harness {
            settings.harnesses().get(name).or_else(|_| settings.harnesses().get(&name.to_lowercase()))?;
        }
        self.launch_prompt.as_deref().map_or(Ok(()), Message::check_body)
    }
}

/// The sound entries of the file, and its first fault.
#[derive(Default)]
pub struct Proposals {
    pub listed: Vec<Proposal>,
    pub fault: Option<Refusal>,
}

impl Proposals {
    /// Takes out those that `check` refuses.
    pub fn sift(&mut self, mut check: impl FnMut(&Proposal) -> Result<()>) {
        self.listed.retain(|proposal| {
            let refusal = check(proposal).err().map(|refusal| fault(proposal.line, refusal));
            let is_sound = refusal.is_none();
            self.fault = self.fault.take().or(refusal);
            is_sound
        });
    }
}

/// What the file proposes; nothing if there is no file.
pub fn load(paths: &FleetPaths) -> Proposals {
    let text = match text::read(&paths.home.join(FILE)) {
        Ok(text) => text.unwrap_or_default(),
        Err(fault) => return Proposals { listed: Vec::new(), fault: Some(fault) },
    };
    parse(&text).map_or_else(
        |fault| Proposals { listed: salvage(&text), fault: Some(fault) },
        |listed| Proposals { listed, fault: None },
    )
}

/// The entries of a faulty file that are sound by themselves.
fn salvage(text: &str) -> Vec<Proposal> {
    fn entries(value: Value) -> Vec<Value> {
        match value {
            Value::Array(items) => items.into_iter().map(|item| json!([item])).collect(),
            Value::Object(keys) => {
                let each = |(key, value): (String, Value)| {
                    if is_heading(&key) { entries(value) } else { vec![json!({key: value})] }
                };
                keys.into_iter().flat_map(each).collect()
            }
            _ => Vec::new(),
        }
    }
    let (all, mut names) = (entries(yaml::parse(text, Path::new(FILE)).unwrap_or_default()), BTreeSet::new());
    let sound =
        all.iter().filter(|_| all.len() <= MOST).filter_map(|entry| parse(&entry.to_string()).ok()?.pop());
    let placed = sound.map(|it| Proposal { line: line_of(&it.name, text, 0).unwrap_or(1), ..it });
    placed.filter(|it| names.insert(it.name.clone())).collect()
}

fn is_heading(key: &str) -> bool {
    HEADINGS.contains(&key.trim().to_lowercase().replace(['-', ' '], "_").as_str())
}

fn fault(line: usize, refusal: Refusal) -> Refusal {
    refusal.within(format!("{FILE} line {line}"))
}

fn parse(text: &str) -> Result<Vec<Proposal>> {
    let Entries(entries) = yaml::parse(text, Path::new(FILE))?;
    let mut proposals: Vec<Proposal> = Vec::new();
    for entry in entries {
        let after = proposals.last().map_or(0, |last| last.line);
        let line = entry.name.as_ref().and_then(|name| line_of(name, text, after)).unwrap_or(after.max(1));
        let proposal = entry.check(line).map_err(|refusal| fault(line, refusal))?;
        if proposals.iter().any(|known| known.name == proposal.name) {
            return Err(fault(line, refusal!(format!("{} is listed twice", proposal.name), "keep one")));
        }
        if proposals.len() == MOST {
            return Err(fault(line, refusal!("more than {MOST} agents", "propose a few with wide domains")));
        }
        proposals.push(proposal);
    }
    Ok(proposals)
}

/// The first line past `after` that gives this name, as a value or as a key.
fn line_of(name: &Prefix, text: &str, after: usize) -> Option<usize> {
    let gives = |line: &str| {
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let words: Vec<_> =
            line.split(|c| !is_word(c)).filter(|word| !word.trim_matches('-').is_empty()).collect();
        let is_name = |word: &str| word.parse().as_ref() == Ok(name);
        let is_key = |word: &str| ["name", "prefix"].contains(&word.to_lowercase().as_str());
        !line.trim_start().starts_with('#')
            && (words.first().is_some_and(|word| is_name(word) && line.contains(':'))
                || words.array_windows().any(|[key, value]| is_key(key) && is_name(value)))
    };
    (1..).zip(text.lines()).skip(after).find(|(_, line)| gives(line)).map(|(number, _)| number)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(alias = "prefix")]
    name: Option<Prefix>,
    #[serde(alias = "description")]
    responsibility: String,
    #[serde(default, alias = "owns", alias = "path")]
    paths: Paths,
    #[serde(alias = "launchprompt", alias = "prompt")]
    launch_prompt: Option<String>,
    harness: Option<String>,
    model: Option<String>,
    worktree: Option<bool>,
}

impl Entry {
    fn check(self, line: usize) -> Result<Proposal> {
        let name =
            self.name.ok_or_else(|| refusal!("an agent after this line has no name", "add `name: api`"))?;
        let given =
            |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        Ok(Proposal {
            responsibility: self.responsibility,
            paths: self.paths.0,
            harness: given(self.harness),
            model: given(self.model),
            worktree: self.worktree,
            name,
            launch_prompt: given(self.launch_prompt),
            line,
        })
    }
}

/// A list of patterns, or a text of them with commas or line ends between.
#[derive(Default)]
struct Paths(Vec<String>);

impl<'de> Deserialize<'de> for Paths {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl Paths {
    fn with<E: Error>(mut self, pattern: &str) -> Result<Self, E> {
        if !pattern.trim().is_empty() {
            pattern.trim().parse::<Pattern>().map_err(E::custom)?;
            self.0.push(pattern.trim().to_owned());
        }
        Ok(self)
    }
}

impl<'de> Visitor<'de> for Paths {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of patterns, such as [\"src/api/**\"]")
    }

    fn visit_unit<E: Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        text.lines().flat_map(|line| line.split(", ")).try_fold(self, Self::with)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(pattern) = items.next_element::<String>()? {
            self = self.with(&pattern)?;
        }
        Ok(self)
    }
}

#[derive(Default)]
struct Entries(Vec<Entry>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of agents, each with a name, a responsibility and paths")
    }

    fn visit_unit<E: Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(entry) = items.next_element::<Option<Entry>>()? {
            self.0.extend(entry);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut keys: A) -> Result<Self, A::Error> {
        while let Some(key) = keys.next_key::<String>()? {
            if is_heading(&key) {
                self.0.extend(keys.next_value::<Self>()?.0);
            } else {
                let entry: Entry = keys.next_value()?;
                let name = entry.name.clone().map_or_else(|| key.parse(), Ok).map_err(A::Error::custom)?;
                self.0.push(Entry { name: Some(name), ..entry });
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_natural_shape_gives_the_same_proposal() {
        for text in [
            "agents:\n- name: api\n  responsibility: The API\n  paths: [src/api/**, docs/api.md]",
            "- {Prefix: API-, Responsibility: The API, owns: 'src/api/**, docs/api.md', model: ''}",
            "Proposed-Agents:\n  api:\n    description: >\n      The\n      API\n    paths:\n    - src/api/**\n    - docs/api.md",
            "```yaml\napi-: {responsibility: The API, paths: [src/api/**, docs/api.md], launchPrompt: }\n```",
        ] {
            let [api] = parse(text).unwrap().try_into().unwrap();
            assert_eq!((api.name.as_str(), api.responsibility.trim()), ("api-", "The API"), "{text}");
            assert_eq!(api.paths, ["src/api/**", "docs/api.md"]);
            assert_eq!((api.model, api.launch_prompt), (None, None));
        }
        for empty in ["", "# none yet", "agents:", "agents: []"] {
            assert_eq!(parse(empty), Ok(Vec::new()));
        }
    }

    #[test]
    fn a_fault_gives_its_line() {
        let good = "agents:\n- name: api\n  responsibility: The API\n";
        for (rest, wanted) in [
            ("  pahts: [a]", "line 4"),
            ("  paths: ['!a']", "line 4"),
            ("- name: all\n  responsibility: x", "line 4"),
            ("- name: db", "line 4"),
            ("- responsibility: x\n  name: API", "line 5: api is listed twice"),
        ] {
            let message = parse(&format!("{good}{rest}")).unwrap_err().message;
            assert!(message.starts_with(&format!("{FILE} {wanted}")), "{message}");
        }
    }
}
