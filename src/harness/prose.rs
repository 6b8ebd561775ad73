//! A transcript of Claude Code's or Codex's, as text for a person.

use std::io::{BufRead, BufReader};

use crate::domain::prelude::*;
use crate::os::files;

/// How many lines of a tool's input, or of its result, are shown.
const TOOL_LINES: usize = 30;

/// The entries in its first `most` lines.
fn entries(transcript: &Path, most: usize) -> Result<impl Iterator<Item = Value>> {
    let file = files::open_at_once(transcript).map_err(|error| files::refusal("read", transcript, &error))?;
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    Ok(lines.take(most).filter_map(|line| serde_json::from_slice(&line).ok()))
}

/// It holds no control characters but line ends. Blocks.
pub fn conversation_text(transcript: &Path) -> Result<String> {
    let entries = entries(transcript, usize::MAX)?;
    let text = entries.flat_map(|entry| paragraphs(&entry)).collect::<Vec<_>>().join("\n\n");
    Ok(text.replace('\t', "    ").replace(|c: char| c.is_control() && c != '\n', ""))
}

/// The start of the first thing that the person typed. The CLIs put tagged context of their own before it. Blocks.
pub fn first_prompt(transcript: &Path) -> Option<String> {
    const ENTRIES: usize = 100;
    let entries = entries(transcript, ENTRIES).ok()?;
    let typed = |entry: Value| match &entry["content"] {
        // As Gemini CLI has it.
        content if entry["type"] == "user" && !content.is_null() => {
            Vec::from_iter(content.as_str().or(content[0]["text"].as_str()).map(str::to_owned))
        }
        _ => paragraphs(&entry).iter().filter_map(|it| it.strip_prefix("> ").map(str::to_owned)).collect(),
    };
    let prompt =
        entries.flat_map(typed).find(|text| !text.starts_with('<') && !text.starts_with("# AGENTS"))?;
    Some(crate::domain::text::brief(&prompt, 80))
}

fn paragraphs(entry: &Value) -> Vec<String> {
    let message = if entry["type"] == "response_item" { &entry["payload"] } else { &entry["message"] };
    let mark = match message["role"].as_str() {
        _ if entry["isSidechain"] == true => return Vec::new(),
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
