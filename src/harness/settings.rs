//! The user's own settings for a CLI, where a launch would otherwise shut them out. Never written.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::definition::Definition;
use super::launch::Env;
use crate::domain::Refusal;

/// The folder in which the CLI keeps its settings.
pub fn folder(definition: &Definition, env: &Env) -> Option<PathBuf> {
    definition.config.iter().find_map(|entry| {
        let Some(entry) = entry.strip_prefix('$') else { return Some(entry.into()) };
        let (variable, below) = entry.split_once('/').unwrap_or((entry, ""));
        let root = definition.env.get(variable).or(env.get(variable)).filter(|root| !root.is_empty())?;
        Some(Path::new(root).join(below).components().collect())
    })
}

/// The policies that Gemini CLI would load without `--policy`, as that flag takes them.
pub fn gemini_policies(config: &Path) -> String {
    let text = fs::read_to_string(config.join("settings.json")).unwrap_or_default();
    let settings = lenient_json(&text).unwrap_or_default();
    let listed: Vec<&str> =
        settings["policyPaths"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if listed.is_empty() { config.join("policies").to_string_lossy().into_owned() } else { listed.join(",") }
}

/// Parses JSON that may have comments.
fn lenient_json(text: &str) -> Option<Value> {
    let string_or_comment = regex::Regex::new(r#"("(?:[^"\\]|\\.)*")|//.*|(?s:/\*.*?\*/)"#).ok()?;
    serde_json::from_str(&string_or_comment.replace_all(text, "$1")).ok()
}

/// Takes each use of `flag` out of `args`, and adds its JSON, given inline or as a file, to `ours`.
pub fn absorb(flag: &str, args: &mut Vec<String>, folder: &Path, ours: &mut Value) -> Result<(), Refusal> {
    let joined = format!("{flag}=");
    while let Some(at) = args.iter().position(|arg| arg == flag || arg.starts_with(&joined)) {
        let refuse = |cause: String| {
            Refusal::new(format!("cannot use the agent's {flag}: {cause}"), "mend its `args` in fleet.yaml")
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
fn combine(ours: &mut Value, theirs: Value) {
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
