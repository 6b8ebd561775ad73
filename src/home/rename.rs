//! Changing an agent's name in a YAML file by editing it as text, so that its comments and layout stay.

use super::change::FileChange;
use crate::domain::prelude::*;
use crate::domain::renaming::Renaming;
use crate::formats::{text, yaml};

fn is_name(text: &str, name: &Prefix) -> bool {
    text.parse().as_ref() == Ok(name)
}

/// `text` with the one word changed that makes it mean `wanted`.
fn reword(text: &str, path: &Path, renaming: &Renaming, wanted: &Value) -> Result<String> {
    let (lower, from) = (text.to_ascii_lowercase(), renaming.from.short());
    let mut attempts = lower.match_indices(from).map(|(at, _)| {
        format!("{}{:#}{}", &text[..at], renaming.to, text[at + from.len()..].trim_start_matches('-'))
    });
    attempts.find(|edited| yaml::parse::<Value>(edited, path).is_ok_and(|now| now == *wanted)).ok_or_else(
        || {
            refusal!(
                format!(
                    "{} is laid out in a way that fleet cannot rename {} in",
                    path.display(),
                    renaming.from
                ),
                format!("change it to {:#} there by hand, and try again", renaming.to)
            )
        },
    )
}

/// `text` in which the agent's entry under the top-level key `section` has its new name.
pub fn entry(text: &str, path: &Path, section: &str, renaming: &Renaming) -> Result<String> {
    let mut wanted: Value = yaml::parse(text, path)?;
    let mut sections = wanted.as_object_mut().into_iter().flatten();
    let entries = sections
        .find(|(key, _)| key.eq_ignore_ascii_case(section))
        .and_then(|(_, value)| value.as_object_mut());
    let Some(entries) = entries else { return Ok(text.to_owned()) };
    let own: Vec<String> = entries.keys().filter(|key| is_name(key, &renaming.from)).cloned().collect();
    let Some(value) = own.first().and_then(|key| entries.remove(key)) else { return Ok(text.to_owned()) };
    refuse_if!(
        own.len() > 1 || entries.keys().any(|key| is_name(key, &renaming.to)),
        format!("{} would have two entries for {} under {section}", path.display(), renaming.to),
        "make one of them by hand, or choose another name"
    );
    entries.insert(renaming.to.as_str().to_owned(), value);
    reword(text, path, renaming, &wanted)
}

/// The text of a `fleet.yaml` in which the architect has its new name.
pub fn coordinator(text: &str, path: &Path, renaming: &Renaming) -> Result<String> {
    let mut wanted: Value = yaml::parse(text, path)?;
    let named = wanted
        .as_object_mut()
        .and_then(|keys| keys.insert("coordinator".into(), renaming.to.as_str().into()));
    let line = format!("coordinator: {:#}", renaming.from);
    let text = match (named, text.trim_start().strip_prefix('{')) {
        (Some(_), _) => text.to_owned(),
        (None, Some(rest)) => format!("{{{line}, {rest}"),
        (None, None) => format!("{}\n{line}\n", text.trim_end()),
    };
    reword(&text, path, renaming, &wanted)
}

/// The write that `edit` asks of the file at `path`, which keeps its line ends and stays behind its link. Blocks.
pub fn rewrite(
    home: &Path,
    path: &Path,
    edit: impl FnOnce(&str) -> Result<String>,
) -> Result<Option<FileChange>> {
    let before = text::read(path)?.unwrap_or_default();
    let text = edit(&before)?;
    if text == before {
        return Ok(None);
    }
    let (real, text) = super::resave::prepare(path, text);
    Ok(Some(FileChange::Write { path: real.strip_prefix(home).unwrap_or(&real).to_owned(), text }))
}
