//! The user's and the project's own settings for a CLI. A launch adds to those, and loosens or replaces none.

pub mod claude;
pub mod codex;
pub mod gemini;

use std::fs;

use super::definition::{Channel, Definition, Fault};
use super::launch::Env;
use super::template::Placeholders;
use crate::domain::prelude::*;

/// The folder in which the CLI keeps its settings.
pub fn folder(definition: &Definition, env: &Env) -> Option<PathBuf> {
    definition.config.iter().find_map(|entry| {
        let Some(entry) = entry.strip_prefix('$') else { return Some(entry.into()) };
        let (variable, below) = entry.split_once('/').unwrap_or((entry, ""));
        let root = definition.env.get(variable).or(env.get(variable)).filter(|root| !root.is_empty())?;
        Some(Path::new(root).join(below).components().collect())
    })
}

/// A JSON file of settings; null, if there is none that can be read.
pub fn read_json(path: &Path) -> Value {
    lenient_json(&crate::formats::text::read(path).ok().flatten().unwrap_or_default()).unwrap_or_default()
}

/// The values of a flag in `args`, written apart or after `=`, each with the places that it takes.
pub fn values_of<'a>(names: &[&str], args: &'a [String]) -> Vec<(std::ops::Range<usize>, &'a str)> {
    let value = |(at, arg): (usize, &'a String)| match arg.split_once('=') {
        Some((name, value)) if names.contains(&name) => Some((at..at + 1, value)),
        _ if names.contains(&arg.as_str()) => Some((at..at + 2, args.get(at + 1)?.as_str())),
        _ => None,
    };
    args.iter().enumerate().filter_map(value).collect()
}

/// Each setting in force for an agent in `folder` that keeps fleet from working.
pub fn faults(definition: &Definition, env: &Env, folder: &Path) -> Vec<(Channel, Refusal)> {
    let mut values = Placeholders::default();
    values.set("folder", folder.to_string_lossy());
    values.set("config", self::folder(definition, env).unwrap_or_default().to_string_lossy());
    let found = |(fault, file): (&Fault, &String)| {
        let file = values.fill(file);
        let text = fs::read_to_string(&file).ok()?;
        let is_met = fault.pattern.matches(&text)
            && !fault.unless.as_ref().is_some_and(|unless| unless.matches(&text));
        is_met.then(|| (fault.silences, refusal!(format!("in {file}, {}", fault.text), &fault.hint)))
    };
    definition
        .faults
        .iter()
        .flat_map(|fault| fault.file.all().iter().map(move |file| (fault, file)))
        .filter_map(found)
        .collect()
}

/// Parses JSON that may have comments.
pub fn lenient_json(text: &str) -> Option<Value> {
    let string_or_comment = regex::Regex::new(r#"("(?:[^"\\]|\\.)*")|//.*|(?s:/\*.*?\*/)"#).ok()?;
    serde_json::from_str(&string_or_comment.replace_all(text, "$1")).ok()
}

/// Takes each use of `flag` out of `args`, and adds its JSON, given inline or as a file, to `ours`.
pub fn absorb(flag: &str, args: &mut Vec<String>, folder: &Path, ours: &mut Value) -> Result<()> {
    let joined = format!("{flag}=");
    while let Some(at) = args.iter().position(|arg| arg == flag || arg.starts_with(&joined)) {
        let refuse = |cause: String| {
            refusal!("cannot use the agent's {flag}: {cause}", "mend its `args` in fleet.yaml")
        };
        let given = match args.remove(at).strip_prefix(&joined) {
            Some(given) => given.to_owned(),
            None if at < args.len() => args.remove(at),
            None => return Err(refuse("it has no value".into())),
        };
        let text = if given.trim_start().starts_with('{') {
            given
        } else {
            fs::read_to_string(folder.join(&given)).map_err(|error| refuse(format!("{given}: {error}")))?
        };
        let theirs = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        combine(ours, Value::Object(theirs));
    }
    Ok(())
}

/// Maps merge and lists join, so that both sets of hooks run. Elsewhere theirs wins.
pub fn combine(ours: &mut Value, theirs: Value) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in theirs {
                combine(ours.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs),
        (ours, theirs) => *ours = theirs,
    }
}
