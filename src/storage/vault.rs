//! Keeping secrets out of the journal, which is committed and must never be held back.
//!
//! A text of a fact that holds one goes to a file in `private/`, and the journal gets a marker in its place.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::domain::prelude::*;
use crate::domain::secrets;
use crate::home::backup;
use crate::home::paths::FleetPaths;
use crate::os::{channel, files, process};

/// In the home. Each line is a marker and the text that it stands for.
pub const PATH: &str = "private/journal-texts.jsonl";

/// How a marker begins.
const MARKER: &str = "[private:";

pub struct Vault {
    /// In the home, and its spare.
    files: [PathBuf; 2],
}

/// Each text in `value` that holds a secret, or that follows a flag such as `--password`.
fn secret_texts(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) if secrets::find(text).is_some() => vec![text],
        Value::Object(fields) => fields.values_mut().flat_map(secret_texts).collect(),
        Value::Array(items) => {
            let (mut found, mut follows_flag) = (Vec::new(), false);
            for item in items {
                let is_flag = item.as_str().is_some_and(secrets::is_secret_flag);
                match (std::mem::replace(&mut follows_flag, is_flag), item) {
                    (true, Value::String(text)) => found.extend((!text.starts_with(MARKER)).then_some(text)),
                    (_, item) => found.extend(secret_texts(item)),
                }
            }
            found
        }
        _ => Vec::new(),
    }
}

/// A line that is no JSON is taken as one text.
fn parse(line: &str) -> Value {
    serde_json::from_str(line).unwrap_or_else(|_| line.into())
}

pub fn holds_secret(line: &str) -> bool {
    !secret_texts(&mut parse(line)).is_empty()
}

impl Vault {
    pub fn open(paths: &FleetPaths) -> Self {
        Self { files: [paths.home.join(PATH), backup::spare_folder(paths).join(PATH)] }
    }

    /// Each text, by its marker.
    pub fn texts(&self) -> HashMap<String, String> {
        self.files.iter().flat_map(|file| files::json_lines::<(String, String)>(file)).collect()
    }

    /// `line` with a marker for each text that holds a secret. The same text always gets the same marker.
    pub fn seal(&self, line: &str) -> Result<String> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let mut fact = parse(line);
        let found = secret_texts(&mut fact);
        if found.is_empty() {
            return Ok(line.to_owned());
        }
        let _turn = ONE_AT_A_TIME.lock();
        for text in found {
            let known =
                self.texts().into_iter().filter(|(_, known)| known == text).map(|(marker, _)| marker).min();
            *text = known.map_or_else(|| self.add(text), Ok)?;
        }
        Ok(fact.to_string())
    }

    /// The marker is random, since a hash of a weak password would give it away.
    fn add(&self, text: &str) -> Result<String> {
        let marker = format!("{MARKER}{:016x}]", process::random());
        for file in &self.files {
            file.parent().map_or(Ok(()), files::private_folder)?;
            let added = channel::line(&(&marker, text)).and_then(|line| files::append_lines(file, &line));
            added.and_then(|file| file.sync_data()).map_err(|error| files::refusal("write", file, &error))?;
        }
        Ok(marker)
    }
}

/// `line` with each marker that `texts` knows replaced by its text; nothing, if it has no marker.
pub fn unseal(line: &[u8], texts: &HashMap<String, String>) -> Option<String> {
    let line = str::from_utf8(line).ok().filter(|line| !texts.is_empty() && line.contains(MARKER))?;
    let quoted = |text: &str| Value::from(text).to_string();
    let present = texts.iter().filter(|(marker, _)| line.contains(*marker));
    Some(present.fold(line.to_owned(), |line, (marker, text)| line.replace(&quoted(marker), &quoted(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_torn_within_a_character_hides_no_other_text() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault { files: ["own", "spare"].map(|name| folder.path().join(name)) };
        for file in &vault.files {
            std::fs::write(file, b"[\"first\", \"Before\"]\n[\"torn\", \"\xd0").unwrap();
        }
        let last = vault.add("After").unwrap();
        let expected = [("first".to_owned(), "Before".to_owned()), (last, "After".to_owned())];
        assert_eq!(vault.texts(), HashMap::from(expected));
    }
}
