//! Gemini CLI takes `--policy` in place of every policy that its settings name, so those are named again.

use super::read_json;
use crate::domain::prelude::*;
use crate::harness::launch::{Env, LaunchRequest};
use crate::os::files;

/// The policies that it would load without the flag, as that takes them.
pub fn policies(config: &Path, request: &LaunchRequest) -> Result<String> {
    let LaunchRequest { env, folder, .. } = request;
    let named = |variable: &str, usual: &str| PathBuf::from(env.get(variable).map_or(usual, String::as_str));
    let files = [
        named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "/etc/gemini-cli/system-defaults.json"),
        config.join("settings.json"),
        named("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/etc/gemini-cli/settings.json"),
    ];
    let layers = files.map(|file| read_json(&file));
    let mut all: Vec<_> = layers.iter().flat_map(|layer| listed(layer, env)).collect();
    let projects = listed(&read_json(&folder.join(".gemini/settings.json")), env);
    let is_trusted = is_trusted(config, &layers, request);
    if is_trusted {
        all.extend(projects.clone());
    }
    if all.is_empty() {
        all.push(config.join("policies").to_string_lossy().into_owned());
    }
    if !is_trusted && !projects.is_empty() {
        // The folder may yet be trusted at its dialog, after which the flags stay as they were.
        let file = request.files.join("project-policy.toml");
        files::store(&file, restrictions(projects.iter().map(|path| folder.join(path))).as_bytes())?;
        all.push(file.to_string_lossy().into_owned());
    }
    Ok(all.join(","))
}

/// `policyPaths`, with the variables in it filled in.
fn listed(settings: &Value, env: &Env) -> Vec<String> {
    let Ok(variable) = regex::Regex::new(r"\$(?:(\w+)|\{(\w+)\})") else { return Vec::new() };
    let value = |found: &regex::Captures| {
        found
            .get(1)
            .or(found.get(2))
            .and_then(|name| env.get(name.as_str()))
            .map_or(found[0].to_owned(), String::clone)
    };
    let paths = settings["policyPaths"].as_array().into_iter().flatten().filter_map(Value::as_str);
    paths.map(|path| variable.replace_all(path, value).into_owned()).collect()
}

fn is_trusted(config: &Path, layers: &[Value], request: &LaunchRequest) -> bool {
    let said = request.env.get("GEMINI_CLI_TRUST_WORKSPACE").map(String::as_str);
    let asks = layers.iter().rev().find_map(|layer| layer["security"]["folderTrust"]["enabled"].as_bool());
    let list = request
        .env
        .get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .map_or(config.join("trustedFolders.json"), PathBuf::from);
    let rules = read_json(&list);
    let covers = |(path, level): &(&String, &Value)| {
        let path = Path::new(path);
        request.folder.starts_with(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(path))
    };
    let nearest = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    said != Some("false")
        && (said == Some("true")
            || asks == Some(false)
            || request.args.iter().any(|arg| arg == "--skip-trust")
            || nearest.is_some_and(|(_, level)| level != "DO_NOT_TRUST"))
}

/// One policy with the rules of these files and folders that deny or ask. None that allows is taken.
fn restrictions(paths: impl Iterator<Item = PathBuf>) -> String {
    let all = paths.flat_map(|path| if path.is_dir() { files::children(&path) } else { vec![path] });
    let policies = all.filter(|file| file.extension().is_some_and(|end| end == "toml") && file.is_file());
    let tables = policies.filter_map(|file| std::fs::read_to_string(file).ok()?.parse::<toml::Table>().ok());
    let rules = tables.filter_map(|table| table.get("rule")?.as_array().cloned()).flatten();
    let restricts = |rule: &toml::Value| {
        matches!(rule.get("decision").and_then(toml::Value::as_str), Some("deny" | "ask_user"))
    };
    toml::Table::from_iter([("rule".to_owned(), rules.filter(restricts).collect::<Vec<_>>().into())])
        .to_string()
}

/// In a context file, a word such as `@scope/pkg` would be replaced with that file, unless it is code.
pub fn without_imports(prompt: &str) -> String {
    let quote = |word: &str| match word.trim_end() {
        name if name.starts_with('@') => word.replacen(name, &format!("`{name}`"), 1),
        _ => word.to_owned(),
    };
    let each = |(place, part): (usize, &str)| match place % 2 {
        0 => part.split_inclusive(char::is_whitespace).map(quote).collect(),
        _ => part.to_owned(),
    };
    prompt.split('`').enumerate().map(each).collect::<Vec<String>>().join("`")
}
