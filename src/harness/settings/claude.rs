//! Claude Code takes what `--settings` says over the user's and the project's files.

use super::read_json;
use crate::domain::prelude::*;

const INBOUND: &str = "crossSessionInbound";

/// The user's and the project's settings, the weakest first.
pub struct Layers(Vec<Value>);

impl Layers {
    pub fn read(config: &Path, folder: &Path) -> Self {
        let top = crate::git::checkout_of(folder).unwrap_or(folder);
        // A worktree shares the local settings of its repo's main checkout.
        let places = crate::git::main_checkout(folder)
            .into_iter()
            .map(|main| main.join(".claude/settings.local.json"));
        let own = [top, folder].into_iter().flat_map(|place| {
            ["settings.json", "settings.local.json"].map(|name| place.join(".claude").join(name))
        });
        let files = [config.join("settings.json")].into_iter().chain(places).chain(own);
        Self(files.map(|file| read_json(&file)).collect())
    }

    /// Takes out of fleet's settings what would override one of these.
    pub fn spare(&self, ours: &mut Value) {
        let is_theirs = |key: &str| self.0.iter().any(|layer| !layer[key].is_null());
        if let Some(ours) = ours.as_object_mut() {
            ours.retain(|key, _| {
                !([INBOUND, "autoMemoryDirectory"].contains(&key.as_str()) && is_theirs(key))
            });
        }
    }

    /// Whether a ring on its inbox socket would be held or refused, with `given` as its `--settings`.
    pub fn shut_inbox(&self, given: &Value) -> bool {
        self.0
            .iter()
            .chain([given])
            .any(|layer| layer[INBOUND].as_str().is_some_and(|policy| policy != "accept"))
    }

    /// Has the status line, which alone tells the cost as it grows, go to `hook` too. Their own shows as before.
    pub fn tap_status_line(&self, given: &mut Value, hook: &str) {
        let theirs = self
            .0
            .iter()
            .chain([&*given])
            .map(|layer| &layer["statusLine"])
            .rfind(|line| line["command"].is_string());
        let mut line = theirs.cloned().unwrap_or(json!({"type": "command"}));
        let shown = line["command"]
            .as_str()
            .map(|own| format!("\nprintf %s \"$fleet_status\" | (\n{own}\n)"))
            .unwrap_or_default();
        line["command"] =
            format!("fleet_status=$(cat)\nprintf %s \"$fleet_status\" | ({hook}) >/dev/null 2>&1{shown}")
                .into();
        given["statusLine"] = line;
    }
}
