//! Results for Codex, which shows its model both forms of one, and cuts the middle out past 10,000 tokens.

use crate::domain::prelude::*;

const TOOL: &str = "next_page";

/// In bytes. Codex counts four to a token, after escaping, which can double them.
const PAGE: usize = 18_000;

/// What is left of the latest long result.
#[derive(Default)]
pub struct Pages(String);

impl Pages {
    /// Leaves a tool's result only its text, and only a page of that. Adds the tool for the next to a list.
    pub fn fit(&mut self, request: &Value, result: &mut Value) {
        if let Some(tools) = result.get_mut("tools").and_then(Value::as_array_mut).filter(|it| !it.is_empty())
        {
            tools.push(json!({
                "name": TOOL, "description": "Read on in a long result.",
                "inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": true},
            }));
        } else if request["method"] == "tools/call" && request["params"]["name"] != TOOL {
            if let Some(fields) = result.as_object_mut() {
                fields.shift_remove("structuredContent");
            }
            if let Some(text) = result["content"][0]["text"].as_str().filter(|text| text.len() > PAGE) {
                self.0 = text.to_owned();
                result["content"][0]["text"] = self.take().into();
            }
        }
    }

    /// The result of a call, if it asks for the next page.
    pub fn turn(&mut self, params: &Value) -> Option<Value> {
        (params["name"] == TOOL).then(|| json!({"content": [{"type": "text", "text": self.take()}]}))
    }

    fn take(&mut self) -> String {
        let page: String = self.0.drain(..self.0.floor_char_boundary(PAGE)).collect();
        match (page.len(), self.0.len()) {
            (0, _) => "[fleet] There is no more.".to_owned(),
            (_, 0) => page,
            (_, left) => format!("{page}\n[fleet] {left} more bytes follow: call {TOOL}."),
        }
    }
}
