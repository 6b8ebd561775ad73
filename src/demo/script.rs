//! What a scripted agent does in place of thinking: the rules of a scene, or directives in its input.

use std::fs;

use crate::domain::prelude::*;
use crate::formats::yaml;
use crate::home::paths::FleetPaths;
use crate::os::files;

/// How the prompt of an encore, a scene for after the tour, begins.
const ENCORE: &str = "Show me ";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    agent: Prefix,
    /// Text in a prompt or a mail. A rule with none opens a new conversation.
    when: Option<String>,
    #[serde(with = "yaml::steps")]
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Say(String),
    /// Tells the person what to press, until the next turn.
    Tip(String),
    /// A prompt that Enter sends from an empty input box.
    Offer(String),
    /// Lists the encores that have yet to be played, and offers the first.
    Menu,
    /// Works for this many seconds.
    Think(f32),
    /// Writes in its transcript that a reply took this many tokens.
    Spend(u64),
    /// Works until this file exists.
    Hold(String),
    Read(String),
    Write {
        path: String,
        text: String,
    },
    Edit {
        path: String,
        old: String,
        new: String,
    },
    Commit(String),
    Call {
        verb: String,
        args: Value,
    },
    /// Replies in the thread of the last mail, leaving it open.
    Reply(String),
    /// Asks permission for a command, which it never runs.
    Ask(String),
    /// Asks permission for one step. If that is denied, `otherwise` is the rest of the rule.
    Permit {
        step: Box<Step>,
        otherwise: Vec<Step>,
    },
    /// From now on, answers mail only in its pane.
    Mute,
    /// Ends the turn as an error from a model's API would.
    Fail(String),
    Exit(i32),
}

/// Where a fleet's scenes are. Not in the home, which a cloned repo could supply.
pub fn folder(paths: &FleetPaths) -> PathBuf {
    paths.state.join("scenes")
}

/// One agent's rules.
#[derive(Default)]
pub struct Script(Vec<Rule>);

impl Script {
    /// Reads the scenes in the order of their names.
    pub fn load(folder: &Path, agent: &Prefix) -> Result<Self> {
        let paths = files::children(folder);
        let mut rules = Vec::new();
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "yaml"))
        {
            let text = fs::read_to_string(path).map_err(|error| files::refusal("read", path, &error))?;
            rules.extend(
                yaml::parse::<Vec<Rule>>(&text, path)?.into_iter().filter(|rule| rule.agent == *agent),
            );
        }
        Ok(Self(rules))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn opening(&self) -> Vec<Step> {
        self.0.iter().filter(|rule| rule.when.is_none()).flat_map(|rule| rule.steps.clone()).collect()
    }

    /// The prompt of each encore, with its number.
    pub fn encores(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(
            self.0.iter().filter_map(|rule| rule.when.as_deref()).filter(|when| when.starts_with(ENCORE)),
        )
    }

    /// The steps of the first rule that matches; or else the directives, of which there may be none.
    pub fn steps_for(&self, input: &str) -> Vec<Step> {
        match self.0.iter().find(|rule| rule.when.as_ref().is_some_and(|when| input.contains(when))) {
            Some(rule) => rule.steps.clone(),
            None => input.lines().filter_map(directive).collect(),
        }
    }
}

fn directive(line: &str) -> Option<Step> {
    let split = |text: &str| {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        (word.to_owned(), rest.trim_start().to_owned())
    };
    let (name, rest) = split(line.trim().strip_prefix('@')?);
    let (first, others) = split(&rest);
    let step = match name.as_str() {
        "say" => Some(Step::Say(rest)),
        "reply" => Some(Step::Reply(rest)),
        "spend" => rest.parse().ok().map(Step::Spend),
        "think" => rest.parse().ok().map(Step::Think),
        "hold" => Some(Step::Hold(rest)),
        "read" => Some(Step::Read(rest)),
        "write" => Some(Step::Write { path: first, text: others + "\n" }),
        "commit" => Some(Step::Commit(rest)),
        "call" => {
            let args = serde_json::from_str(if others.is_empty() { "{}" } else { &others });
            args.ok().map(|args| Step::Call { verb: first, args })
        }
        "ask" => Some(Step::Ask(rest)),
        "mute" => Some(Step::Mute),
        "fail" => Some(Step::Fail(rest)),
        "exit" => first.parse().ok().or(first.is_empty().then_some(0)).map(Step::Exit),
        _ => return None,
    };
    Some(step.unwrap_or_else(|| Step::Say(format!("I cannot read what follows @{name}."))))
}

impl Step {
    /// The step with `fill` applied to each text in it.
    pub fn filled(self, fill: &impl Fn(&str) -> String) -> Self {
        fn walk(value: &mut Value, fill: &impl Fn(&str) -> String) {
            match value {
                Value::String(text) => *text = fill(text),
                Value::Array(items) => items.iter_mut().for_each(|item| walk(item, fill)),
                Value::Object(fields) => fields.values_mut().for_each(|field| walk(field, fill)),
                _ => {}
            }
        }
        let mut value = serde_json::to_value(&self).unwrap_or_default();
        walk(&mut value, fill);
        serde_json::from_value(value).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_scene_can_be_read() {
        for (name, text) in crate::demo::SCENES {
            let rules = yaml::parse::<Vec<Rule>>(text, Path::new(name));
            assert!(!rules.unwrap().is_empty(), "{name}");
        }
    }

    #[test]
    fn directives_are_whole_lines_and_a_faulty_one_is_pointed_out() {
        let steps = Script::default().steps_for("see @say no\n@call wait {\"a\": 1}\n@someone\n@call wait {");
        let call = Step::Call { verb: "wait".into(), args: json!({"a": 1}) };
        assert_eq!(steps, [call, Step::Say("I cannot read what follows @call.".into())]);
    }
}
