//! A transcript, as text for a person.

use super::Harness;
use crate::domain::prelude::*;
use crate::os::files;

/// How many lines of a tool's input, or of its result, are shown.
const TOOL_LINES: usize = 30;

fn all_paragraphs(
    harness: &Harness,
    transcript: &Path,
    entries: usize,
) -> Result<impl Iterator<Item = String>> {
    let dialect = harness.dialect();
    let all = dialect.entries(transcript, 0).map_err(|error| files::refusal("read", transcript, &error))?;
    Ok(all
        .take(entries)
        .flat_map(|(_, entry)| paragraphs(&dialect.message(entry)))
        .filter(|text| !text.is_empty()))
}

/// It holds no control characters but line ends. Blocks.
pub fn conversation_text(harness: &Harness, transcript: &Path) -> Result<String> {
    let text = all_paragraphs(harness, transcript, usize::MAX)?.collect::<Vec<_>>().join("\n\n");
    Ok(text.replace('\t', "    ").replace(|c: char| c.is_control() && c != '\n', ""))
}

/// The start of the first thing that the person typed. The CLIs put tagged context of their own before it. Blocks.
pub fn first_prompt(harness: &Harness, transcript: &Path) -> Option<String> {
    const ENTRIES: usize = 100;
    let is_typed = |text: &&str| !text.starts_with('<') && !text.starts_with("# AGENTS");
    all_paragraphs(harness, transcript, ENTRIES).ok()?.find_map(|text| {
        text.strip_prefix("> ").filter(is_typed).map(|prompt| crate::domain::text::brief(prompt, 80))
    })
}

fn paragraphs(message: &Value) -> Vec<String> {
    let mark = match message["role"].as_str() {
        Some("developer" | "system") => return Vec::new(),
        Some("user") => "> ",
        _ => "",
    };
    let paragraph = |part: &Value| {
        let first =
            |keys: &[&str]| keys.iter().map(|key| &part[key]).find(|value| !value.is_null()).map(plain);
        match (part.as_str().or(part["text"].as_str()), part["name"].as_str()) {
            (Some(text), _) => Some(format!("{mark}{}", text.trim())),
            (_, Some(tool)) => Some(format!("● {tool}\n{}", excerpt(&first(&["input", "arguments"])?))),
            _ => Some(excerpt(&first(&["output", "content"])?)),
        }
    };
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(paragraph).collect(),
        Value::Null => paragraph(message).into_iter().collect(),
        text => paragraph(text).into_iter().collect(),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(plain).collect::<Vec<_>>().join("\n"),
        Value::Object(part) if part.contains_key("type") && part.contains_key("text") => plain(&part["text"]),
        Value::Object(part) if part.contains_key("source") || part.contains_key("image_url") => {
            "(a picture)".to_owned()
        }
        Value::Object(keys) => keys.iter().map(|(key, value)| format!("{key}: {}\n", plain(value))).collect(),
        other => other.to_string(),
    }
}

fn excerpt(text: &str) -> String {
    let more = text.lines().count().checked_sub(TOOL_LINES).filter(|more| *more > 0);
    let shown = text.lines().take(TOOL_LINES).map(|line| format!("    {line}"));
    shown.chain(more.map(|more| format!("    … and {more} more lines"))).collect::<Vec<_>>().join("\n")
}
