//! Gathering settings, and writing them as `fleet.yaml`.

use super::Import;
use super::files::REFERENCE;
use super::source::entries;
use crate::domain::config::Config;
use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::formats::yaml;
use crate::storage::init;

const FILE: &str = "fleet.yaml";

#[derive(Default)]
pub struct Draft {
    tree: Value,
    /// Each setting's file and key.
    origins: Vec<(String, String)>,
}

/// A mapping as block YAML. All else is written as JSON, which is YAML, and leaves no value in doubt.
pub fn render(map: &Value, indent: usize) -> String {
    let entry = |(key, value): (&String, &Value)| {
        let is_plain = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_/".contains(c));
        let key = if is_plain { key.clone() } else { json!(key).to_string() };
        match value.as_object().filter(|inner| !inner.is_empty()) {
            Some(_) => format!("{:indent$}{key}:\n{}", "", render(value, indent + 2)),
            None => format!("{:indent$}{key}: {value}\n", ""),
        }
    };
    entries(map).map(entry).collect()
}

impl Import<'_> {
    /// Sets one key, unless the value is blank. One that fleet would refuse is reported, and spoils no other.
    pub(super) fn set(&mut self, from: &str, keys: &[&str], value: &Value) {
        if value.is_null() || value == "" {
            return;
        }
        let alone = render(&keys.iter().rev().fold(value.clone(), |inner, key| json!({*key: inner})), 0);
        let name = keys.join(".");
        if let Some((_, kind)) = secrets::find(&alone) {
            return self.report.leave(from, format!("{name} holds {kind}, and {FILE} is committed"));
        }
        if let Err(fault) = yaml::parse::<Config>(&alone, Path::new(FILE)) {
            return self.report.leave(from, fault.cause());
        }
        *keys.iter().fold(&mut self.config.tree, |tree, key| &mut tree[*key]) = value.clone();
        self.config.origins.push((from.to_owned(), format!("{FILE}: {name}")));
    }

    /// If the operator has written a `fleet.yaml`, the settings are put aside for them to merge.
    pub(super) fn write_config(&mut self) -> Result<()> {
        let Draft { tree, origins } = std::mem::take(&mut self.config);
        let settings = render(&tree, 0);
        let text = format!("{}\n{settings}", init::template(FILE).unwrap_or_default());
        if origins.is_empty() || self.holds(FILE, &text) {
            origins.iter().for_each(|(from, key)| self.report.pass(from, key));
        } else if self.is_vacant(FILE) {
            crate::os::files::store(&self.paths.home.join(FILE), text.as_bytes())?;
            origins.iter().for_each(|(from, key)| self.report.take(from, key));
        } else {
            let aside = format!("{REFERENCE}/{FILE}");
            self.put("settings", &aside, &settings)?;
            self.report
                .leave("settings", format!("the home has its own {FILE}; add what you want from {aside}"));
        }
        Ok(())
    }
}
