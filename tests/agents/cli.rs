//! How each CLI is set up to run offline, and how its model calls tools.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::installed;
use crate::rig::{self, Rig};

const KEY: &str = "sk-dummy-key-for-offline-tests-00000";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
}

impl Cli {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// Makes it ask before a command writes.
    pub fn args(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["--permission-mode", "manual"],
            Self::Codex => &["--sandbox", "read-only", "--ask-for-approval", "on-request"],
            // By default a second model picks the model.
            Self::Gemini => &["--model", "gemini-2.5-pro"],
        }
    }

    /// Makes it ask nothing.
    pub fn unattended(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
            Self::Codex => &["--dangerously-bypass-approvals-and-sandbox"],
            Self::Gemini => &["--model", "gemini-2.5-pro", "--yolo"],
        }
    }

    /// Puts it on the rig's PATH, past its first run, and pointed at the model at `url`.
    pub fn install(self, rig: &mut Rig, url: &str, trusted: bool) {
        symlink(installed::program(self.name()), rig.bin().join(self.name())).unwrap();
        // It is there already if the system has it.
        let _ = symlink(rig::installed("node"), rig.bin().join("node"));
        let (home, project) = (rig.user_home(), rig.project().display().to_string());
        let variables: &[_] = match self {
            Self::Claude => {
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
                    "projects": {project: {"hasTrustDialogAccepted": trusted}},
                });
                rig.write(home.join(".claude.json"), &state.to_string());
                &[
                    ("ANTHROPIC_BASE_URL", url),
                    ("ANTHROPIC_API_KEY", KEY),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ]
            }
            Self::Codex => {
                let trust = format!("projects.{project:?}.trust_level = 'trusted'");
                let config = [
                    "model_provider = 'mock'",
                    &format!(
                        "model_providers.mock = {{name = 'mock', base_url = '{url}/v1', env_key = 'MOCK_API_KEY'}}"
                    ),
                    "check_for_update_on_startup = false",
                    "analytics.enabled = false",
                    "features.daemon_updates = false",
                    if trusted { &trust } else { "" },
                ];
                rig.write(home.join(".codex/config.toml"), &(config.join("\n") + "\n"));
                &[("MOCK_API_KEY", KEY)]
            }
            Self::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                rig.write(home.join(".gemini/settings.json"), &settings.to_string());
                if trusted {
                    let folders = json!({rig.root().display().to_string(): "TRUST_FOLDER"});
                    rig.write(home.join(".gemini/trustedFolders.json"), &folders.to_string());
                }
                &[("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", KEY)]
            }
        };
        variables.iter().for_each(|(name, value)| rig.set_env(name, value));
    }

    /// The model's call of one of fleet's tools.
    pub fn call(self, verb: &str, args: Value) -> Value {
        match self {
            Self::Claude => json!({"tool": format!("mcp__fleet__{verb}"), "args": args}),
            Self::Codex => from_javascript(&format!("mcp__fleet__{verb}"), args),
            Self::Gemini => json!({"tool": format!("mcp_fleet_{verb}"), "args": args}),
        }
    }

    /// The model's call of a shell command, for which the CLI asks permission.
    pub fn run(self, command: &str) -> Value {
        match self {
            Self::Claude => json!({"tool": "Bash", "args": {"command": command}}),
            Self::Codex => from_javascript(
                "exec_command",
                json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"}),
            ),
            Self::Gemini => json!({"tool": "run_shell_command", "args": {"command": command}}),
        }
    }

    /// The same, with no request to leave the sandbox.
    pub fn run_unasked(self, command: &str) -> Value {
        if self == Self::Codex {
            from_javascript("exec_command", json!({"cmd": command}))
        } else {
            self.run(command)
        }
    }

    /// The same, for a command that goes on after the call has returned.
    pub fn run_in_background(self, command: &str) -> Value {
        match self {
            Self::Claude => json!({"tool": "Bash", "args": {"command": command, "run_in_background": true}}),
            Self::Codex => from_javascript("exec_command", json!({"cmd": command, "yield_time_ms": 250})),
            Self::Gemini => {
                json!({"tool": "run_shell_command", "args": {"command": command, "is_background": true}})
            }
        }
    }

    /// The model's call of the CLI's own tool for writing a new file of one line.
    pub fn write(self, path: &std::path::Path, line: &str) -> Value {
        let patch = format!("*** Begin Patch\n*** Add File: {}\n+{line}\n*** End Patch\n", path.display());
        match self {
            Self::Claude => json!({"tool": "Write", "args": {"file_path": path, "content": line}}),
            Self::Codex => from_javascript("apply_patch", patch.into()),
            Self::Gemini => json!({"tool": "write_file", "args": {"file_path": path, "content": line}}),
        }
    }

    /// The model's question to the user, where that blocks.
    pub fn ask(self) -> Option<Value> {
        let options =
            json!([{"label": "Tea", "description": "hot"}, {"label": "Ice", "description": "cold"}]);
        let mut question =
            json!({"question": "Which one?", "header": "Pick", "options": options, "multiSelect": false});
        let tool = match self {
            Self::Claude => "AskUserQuestion",
            Self::Codex => return None,
            Self::Gemini => {
                question["type"] = "choice".into();
                "ask_user"
            }
        };
        Some(json!({"tool": tool, "args": {"questions": [question]}}))
    }
}

/// Codex's default model calls every tool from a script.
fn from_javascript(tool: &str, args: Value) -> Value {
    json!({"tool": "exec", "namespace": "functions", "args": format!("text(await tools.{tool}({args}))")})
}
