//! The agents that were proposed.

use super::agents::Roster;
use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::home::proposals::FILE;
use crate::setup::import::Import;
use crate::setup::import::source::{get, word};

/// Takes those that never started, and returns their names. The others lend `roster` their responsibility.
pub fn import(import: &mut Import, roster: &mut Roster, rules: &Value) -> Result<Vec<Prefix>> {
    let data = import.data(FILE);
    let (mut names, mut lines) = (Vec::new(), String::new());
    for entry in get(&data, "agents").as_array().into_iter().flatten() {
        let name = word(entry, "prefix").unwrap_or_default().parse::<Prefix>();
        let Ok(name) = name.map_err(|cause| import.report.leave(FILE, cause)) else { continue };
        let responsibility = word(entry, "responsibility");
        if let Some(sleeper) = roster.get_mut(&name) {
            sleeper.responsibility = responsibility.map(str::to_owned);
            continue;
        }
        let job = word(entry, "jobType");
        let mut rules = rules.as_array().into_iter().flatten();
        let rule = rules.find(|rule| job.is_some() && word(rule, "jobType") == job).unwrap_or(&Value::Null);
        let mut kept = json!({
            "name": name, "responsibility": responsibility.unwrap_or(name.short()),
            "launch_prompt": word(entry, "launchPrompt"), "worktree": get(entry, "worktree").as_bool(),
            "harness": word(rule, "runtime"), "model": word(rule, "model"),
        });
        kept.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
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
        import.put(FILE, FILE, &format!("agents:\n{lines}"))?;
    } else if !data.is_null() {
        import.report.leave(FILE, "it proposes no agent that has yet to start");
    }
    Ok(names)
}
