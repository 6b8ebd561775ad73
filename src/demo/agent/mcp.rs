//! A client of the MCP server in `--mcp-config`.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::Sender;
use std::thread;

use super::console::{Break, Console, Event};
use crate::domain::prelude::*;
use crate::os::process;

pub struct Mcp(ChildStdin);

impl Mcp {
    pub fn start(config: &Value, events: Sender<Event>) -> io::Result<Self> {
        let server = &config["mcpServers"]["fleet"];
        let mut command = Command::new(server["command"].as_str().unwrap_or_default());
        command.args(server["args"].as_array().into_iter().flatten().filter_map(Value::as_str));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (mut mcp, mut lines) = (Self(stdin), BufReader::new(stdout).lines());

        let client = json!({"name": "scripted-agent", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.send(json!({"id": 0, "method": "initialize", "params": hello}))?;
        lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        mcp.send(json!({"method": "notifications/initialized"}))?;
        thread::spawn(move || {
            for message in
                lines.map_while(Result::ok).filter_map(|line| serde_json::from_str::<Value>(&line).ok())
            {
                let _ = events.send(Event::Answer(message["id"].as_u64().unwrap_or_default(), message));
            }
            child.wait()
        });
        Ok(mcp)
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        message["jsonrpc"] = json!("2.0");
        self.0.write_all(format!("{message}\n").as_bytes())
    }

    /// The text of a tool's result, or of its refusal.
    pub fn call(
        &mut self,
        verb: &str,
        args: &Value,
        console: &mut Console,
    ) -> Result<Result<String, String>, Break> {
        let (id, params) = (process::random() >> 12, json!({"name": verb, "arguments": args}));
        if let Err(error) = self.send(json!({"id": id, "method": "tools/call", "params": params})) {
            return Ok(Err(format!("the MCP server has gone: {error}")));
        }
        let answer = console.answer(id).inspect_err(|_| {
            let _ = self.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        })?;
        let text = answer["result"]["content"][0]["text"].as_str().or(answer["error"]["message"].as_str());
        let text = text.unwrap_or_default().to_owned();
        Ok(if answer["result"]["isError"] == false { Ok(text) } else { Err(text) })
    }
}
