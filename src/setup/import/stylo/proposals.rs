//! The agents that were proposed.

use super::agents::{Roster, enrol};
use super::documents;
use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::home::proposals::FILE;
use crate::home::settings::Settings;
use crate::setup::import::Import;
use crate::setup::import::source::{get, word};

/// Takes those that never started, and returns their names. The others lend `roster` their responsibility.
pub fn import(import: &mut Import, roster: &mut Roster, rules: &Value) -> Result<Vec<Prefix>> {
    let (data, settings) = (import.data(FILE), Settings::load(import.paths));
    let architect = &settings.config().coordinator;

    let (mut names, mut lines) = (Vec::new(), String::new());
    for entry in get(&data, "agents").as_array().into_iter().flatten() {
        let name = word(entry, "prefix").unwrap_or_default().parse::<Prefix>();
        let Ok(name) = name.map_err(|cause| import.report.leave(FILE, cause)) else { continue };
        let responsibility = word(entry, "responsibility");
        if name == *architect {
            enrol(roster, name.clone(), FILE);
        }
        if let Some(sleeper) = roster.get_mut(&name) {
            sleeper.responsibility = responsibility.map(str::to_owned);
            continue;
        }
        let job = word(entry, "jobType");
        let mut rules = rules.as_array().into_iter().flatten();
        let rule = rules.find(|rule| job.is_some() && word(rule, "jobType") == job).unwrap_or(&Value::Null);
        let harness = word(rule, "runtime").map(str::to_lowercase);
        let is_foreign = harness.as_ref().is_some_and(|name| settings.harnesses().get(name).is_err());
        let prompt = word(entry, "launchPrompt").map(|prompt| documents::relink(import, prompt));
        if let Some(dir) = word(entry, "dir")
            .filter(|dir| Path::new(dir).is_absolute() || dir.starts_with(['~']) || dir.starts_with(".."))
        {
            import.report.leave(
                FILE,
                format!(
                    "{name} was to work in {dir}; if that is another repo, name it under repos in fleet.yaml"
                ),
            );
        }
        let mut kept = json!({
            "name": name, "responsibility": responsibility.unwrap_or(name.short()),
            "launch_prompt": prompt, "worktree": get(entry, "worktree").as_bool(),
            "harness": harness.filter(|_| !is_foreign), "model": word(rule, "model").filter(|_| !is_foreign),
        });
        if let Some(keys) = kept.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        if let Some((_, kind)) = secrets::find(&kept.to_string()) {
            import.report.leave(FILE, format!("the entry of {name} holds {kind}"));
        } else if names.contains(&name) {
            import.report.leave(FILE, format!("{name} is listed twice"));
        } else {
            lines += &format!("  - {kept}\n");
            names.push(name);
        }
    }
    if !names.is_empty() {
        let is_new = import.is_vacant(FILE);
        import.put(FILE, FILE, &format!("agents:\n{lines}"))?;
        if is_new {
            for name in &names {
                import.report.take(FILE, format!("proposal {name}"));
            }
        }
    } else if !data.is_null() {
        import.report.leave(FILE, "it proposes no agent that has yet to start");
    }
    Ok(names)
}
