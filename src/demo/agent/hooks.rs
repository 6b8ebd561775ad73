//! Running the hooks in `--settings`, in Claude Code's JSON.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use crate::domain::prelude::*;
use crate::os::process;

/// What a hook printed; null if it printed nothing or could not run.
pub struct Reply(pub Value);

impl Reply {
    /// Text for the model.
    pub fn context(&self) -> Option<&str> {
        let blocked = self.0["reason"].as_str().filter(|_| self.0["decision"] == "block");
        self.0["hookSpecificOutput"]["additionalContext"].as_str().or(blocked)
    }

    /// Whether it allows a tool call, or why it does not; none if it leaves that to the person.
    pub fn decision(&self) -> Option<Result<(), String>> {
        let output = &self.0["hookSpecificOutput"];
        let reason = output["decision"]["message"].as_str().or(output["permissionDecisionReason"].as_str());
        match output["decision"]["behavior"].as_str().or(output["permissionDecision"].as_str())? {
            "allow" => Some(Ok(())),
            "deny" => Some(Err(reason.unwrap_or_default().to_owned())),
            _ => None,
        }
    }
}

/// A hook that may still be waiting. Dropping this ends it.
pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Hooks {
    settings: Value,
    session: String,
    transcript: PathBuf,
}

impl Hooks {
    /// The session's transcript goes in `folder`.
    pub fn new(settings: Value, session: String, folder: &Path) -> Self {
        Self { settings, transcript: folder.join(format!("{session}.jsonl")), session }
    }

    /// Adds a reply of this size to the transcript that the hooks name.
    pub fn transcribe(&self, tokens: u64) {
        let usage = json!({"input_tokens": tokens - tokens / 20, "output_tokens": tokens / 20});
        let message = json!({"id": format!("{:x}", process::random()), "usage": usage});
        let line = json!({"type": "assistant", "timestamp": Timestamp::now(), "message": message});
        let _ = self.transcript.parent().map(fs::create_dir_all);
        let file = fs::File::options().create(true).append(true).open(&self.transcript);
        let _ = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
    }

    pub fn run(&self, event: &str, fields: Value) -> Reply {
        let output = self.spawn(event, fields).and_then(|child| child.wait_with_output().ok());
        Reply(output.and_then(|output| serde_json::from_slice(&output.stdout).ok()).unwrap_or_default())
    }

    /// Runs a hook beside the agent, and hands what it printed to `done`.
    pub fn start(
        &self,
        event: &str,
        fields: Value,
        done: impl FnOnce(Value) + Send + 'static,
    ) -> Option<Running> {
        let mut child = self.spawn(event, fields)?;
        let mut stdout = child.stdout.take()?;
        thread::spawn(move || {
            let mut output = Vec::new();
            let _ = stdout.read_to_end(&mut output);
            done(serde_json::from_slice(&output).unwrap_or_default());
        });
        Some(Running(child))
    }

    fn spawn(&self, event: &str, mut payload: Value) -> Option<Child> {
        let line = self.settings["hooks"][event][0]["hooks"][0]["command"].as_str()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.session);
        if self.transcript.exists() || event == "SessionStart" {
            payload["transcript_path"] = json!(self.transcript.to_string_lossy());
        }
        payload["cwd"] = json!(std::env::current_dir().unwrap_or_default().to_string_lossy());
        let _ = child.stdin.take()?.write_all(payload.to_string().as_bytes());
        Some(child)
    }
}
