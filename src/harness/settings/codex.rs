//! Codex takes a `-c` in place of the same key in its files, so what those say is given again beside fleet's.

use toml::{Table, Value};

use super::values_of;
use crate::domain::prelude::*;

const INSTRUCTIONS: &str = "developer_instructions";
const ROOTS: &str = "sandbox_workspace_write.writable_roots";

/// What the user and the project have set.
#[derive(Default)]
pub struct Own {
    pub instructions: Option<String>,
    pub writable_roots: Vec<String>,
}

fn read(file: &Path) -> Table {
    std::fs::read_to_string(file).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn get<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    let mut names = key.split('.');
    let first = table.get(names.next()?);
    names.fold(first, |value, name| value?.get(name))
}

impl Own {
    /// Reads the layers in Codex's order. A `-c` of the operator's for the instructions is taken out of `args`, and
    /// one for the roots too if fleet `adds_roots`.
    pub fn read(config: &Path, folder: &Path, args: &mut Vec<String>, adds_roots: bool) -> Self {
        let profile = values_of(&["-p", "--profile"], args)
            .pop()
            .map(|(_, name)| config.join(format!("{name}.config.toml")));
        let files =
            [PathBuf::from("/etc/codex/config.toml"), config.join("config.toml")].into_iter().chain(profile);
        let layers: Vec<_> = files.map(|file| (read(&file), file)).collect();
        let mut own = Self::default();
        layers.iter().for_each(|(table, file)| own.take(table, file.parent().unwrap_or(config), true));

        let top = crate::git::checkout_of(folder).unwrap_or(folder);
        let places = [Some(folder.to_owned()), Some(top.to_owned()), crate::git::main_checkout(folder)];
        let trust_in = |place: PathBuf| {
            layers.iter().rev().find_map(|(table, _)| {
                table.get("projects")?.get(place.to_str()?)?.get("trust_level")?.as_str()
            })
        };
        let trust = places.into_iter().flatten().find_map(trust_in);
        let inner: Vec<_> = folder.ancestors().take_while(|above| above.starts_with(top)).collect();
        // With no word on it yet, Codex asks and goes on only if the folder is trusted.
        for place in inner.into_iter().rev().filter(|_| trust.is_none_or(|level| level == "trusted")) {
            let place = place.join(".codex");
            own.take(&read(&place.join("config.toml")), &place, trust.is_some());
        }

        let is_ours = |key: &str| key == INSTRUCTIONS || (adds_roots && key == ROOTS);
        let given = values_of(&["-c", "--config"], args).into_iter().filter_map(|(places, setting)| {
            let (key, value) = setting.split_once('=').filter(|(key, _)| is_ours(key.trim()))?;
            // Codex takes what is no TOML as text.
            Some((places, setting.parse().or_else(|_| format!("{key}={}", Value::from(value)).parse()).ok()?))
        });
        let given: Vec<(_, Table)> = given.collect();
        for (_, table) in &given {
            own.take(table, folder, true);
        }
        for (places, _) in given.into_iter().rev() {
            args.drain(places);
        }
        own
    }

    fn take(&mut self, table: &Table, base: &Path, may_widen: bool) {
        if let Some(text) = get(table, INSTRUCTIONS).and_then(Value::as_str) {
            self.instructions = Some(text.to_owned());
        }
        if let Some(roots) = get(table, ROOTS).and_then(Value::as_array).filter(|_| may_widen) {
            let whole = |root: &str| {
                if root.starts_with('~') { root.to_owned() } else { base.join(root).display().to_string() }
            };
            self.writable_roots = roots.iter().filter_map(Value::as_str).map(whole).collect();
        }
    }
}
