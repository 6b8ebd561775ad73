//! How each CLI is set up to run offline, and how its model calls tools.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::installed;
use crate::rig::Rig;

const KEY: &str = "sk-dummy-key-for-offline-tests-00000";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    Copilot,
    Qwen,
}

impl Cli {
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode, Self::Pi, Self::Copilot, Self::Qwen];

    /// Whether it is woken with no typing.
    pub fn has_inbox(self) -> bool {
        matches!(self, Self::Claude | Self::OpenCode | Self::Pi | Self::Qwen)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Pi => "pi",
            Self::Copilot => "copilot",
            Self::Qwen => "qwen",
        }
    }

    /// Makes it ask before a command writes.
    pub fn args(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["--permission-mode", "manual"],
            Self::Codex => &["--sandbox", "read-only", "--ask-for-approval", "on-request"],
            // By default a second model picks the model.
            Self::Gemini => &["--model", "gemini-2.5-pro"],
            Self::Qwen => &["--approval-mode", "default"],
            Self::OpenCode | Self::Pi | Self::Copilot => &[],
        }
    }

    /// Makes it ask nothing.
    pub fn unattended(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
            Self::Codex => &["--dangerously-bypass-approvals-and-sandbox"],
            Self::Gemini => &["--model", "gemini-2.5-pro", "--yolo"],
            Self::OpenCode => &["--auto"],
            Self::Pi => &[],
            Self::Copilot => &["--allow-all-tools"],
            Self::Qwen => &["--yolo"],
        }
    }

    /// Puts it on the rig's PATH, past its first run, and pointed at the model at `url`.
    pub fn install(self, rig: &mut Rig, url: &str, trusted: bool) {
        symlink(installed::program(self.name()), rig.bin().join(self.name())).unwrap();
        // It is there already if the system has it.
        let _ = symlink(installed::node(), rig.bin().join("node"));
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
            Self::OpenCode => {
                let model = json!({"limit": {"context": 1_000_000, "output": 8000}});
                let options = json!({"baseURL": format!("{url}/v1"), "apiKey": KEY});
                let provider =
                    json!({"npm": "@ai-sdk/anthropic", "options": options, "models": {"m": model}});
                let config =
                    json!({"model": "mock/m", "provider": {"mock": provider}, "permission": {"bash": "ask"}});
                rig.write(home.join(".config/opencode/opencode.json"), &config.to_string());
                &[
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                    ("npm_config_offline", "true"),
                ]
            }
            Self::Pi => {
                let models = json!({"providers": {"anthropic": {"baseUrl": url}}});
                rig.write(home.join(".pi/agent/models.json"), &models.to_string());
                rig.write(home.join(".pi/agent/settings.json"), r#"{"compaction": {"keepRecentTokens": 1}}"#);
                &[("ANTHROPIC_API_KEY", KEY), ("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")]
            }
            Self::Copilot => {
                let folders = Vec::from_iter(trusted.then(|| rig.root().to_owned()));
                rig.write(home.join(".copilot/config.json"), &json!({"trustedFolders": folders}).to_string());
                &[
                    ("COPILOT_PROVIDER_TYPE", "anthropic"),
                    ("COPILOT_PROVIDER_BASE_URL", url),
                    ("COPILOT_PROVIDER_API_KEY", KEY),
                    ("COPILOT_MODEL", "claude-sonnet-4.5"),
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_AUTO_UPDATE", "false"),
                ]
            }
            Self::Qwen => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "anthropic"}, "folderTrust": {"enabled": !trusted}},
                    "general": {"enableAutoUpdate": false},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                rig.write(home.join(".qwen/settings.json"), &settings.to_string());
                &[
                    ("ANTHROPIC_BASE_URL", url),
                    ("ANTHROPIC_API_KEY", KEY),
                    ("ANTHROPIC_MODEL", "claude-sonnet-4-5"),
                ]
            }
        };
        variables.iter().for_each(|(name, value)| rig.set_env(name, value));
    }

    /// Moves its key from the environment to where a login would keep it. Copilot's login needs GitHub.
    pub fn log_in_by_file(self, rig: &mut Rig) {
        let home = rig.user_home();
        let edit = |path: &str, old: &str, new: &str| {
            rig.write(home.join(path), &rig.read(home.join(path)).replace(old, new))
        };
        let (path, text) = match self {
            Self::Claude => {
                let login =
                    json!({"accessToken": KEY, "expiresAt": 1u64 << 45, "scopes": ["user:inference"]});
                (".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string())
            }
            Self::Codex => {
                edit(".codex/config.toml", "env_key = 'MOCK_API_KEY'", "requires_openai_auth = true");
                (".codex/auth.json", json!({"OPENAI_API_KEY": KEY}).to_string())
            }
            Self::Gemini => (".gemini/.env", format!("GEMINI_API_KEY={KEY}\n")),
            Self::OpenCode => {
                edit(".config/opencode/opencode.json", "apiKey", "unused");
                (".local/share/opencode/auth.json", json!({"mock": {"type": "api", "key": KEY}}).to_string())
            }
            Self::Pi => {
                (".pi/agent/auth.json", json!({"anthropic": {"type": "api_key", "key": KEY}}).to_string())
            }
            Self::Qwen => (".qwen/.env", format!("ANTHROPIC_API_KEY={KEY}\n")),
            Self::Copilot => return,
        };
        rig.write(home.join(path), &text);
        ["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_API_KEY"].iter().for_each(|name| rig.unset_env(name));
    }

    /// The model's call of one of fleet's tools.
    pub fn call(self, verb: &str, args: Value) -> Value {
        match self {
            Self::Claude | Self::Pi | Self::Qwen => {
                json!({"tool": format!("mcp__fleet__{verb}"), "args": args})
            }
            Self::OpenCode => json!({"tool": format!("fleet_{verb}"), "args": args}),
            Self::Copilot => json!({"tool": format!("fleet-{verb}"), "args": args}),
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
            Self::Gemini | Self::Qwen => json!({"tool": "run_shell_command", "args": {"command": command}}),
            Self::OpenCode | Self::Pi | Self::Copilot => {
                json!({"tool": "bash", "args": {"command": command, "description": "A step"}})
            }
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
            _ => {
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
            Self::OpenCode => json!({"tool": "write", "args": {"filePath": path, "content": line}}),
            Self::Pi => json!({"tool": "write", "args": {"path": path, "content": line}}),
            Self::Copilot => json!({"tool": "create", "args": {"path": path, "file_text": line}}),
            Self::Gemini | Self::Qwen => {
                json!({"tool": "write_file", "args": {"file_path": path, "content": line}})
            }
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
            Self::Gemini => {
                question["type"] = "choice".into();
                "ask_user"
            }
            _ => return None,
        };
        Some(json!({"tool": tool, "args": {"questions": [question]}}))
    }
}

/// Codex's default model calls every tool from a script.
fn from_javascript(tool: &str, args: Value) -> Value {
    json!({"tool": "exec", "namespace": "functions", "args": format!("text(await tools.{tool}({args}))")})
}
