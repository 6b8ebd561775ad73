# The keys are described in config/reference/harness.yaml.
title: Codex
command: [codex]
install: npm install -g @openai/codex
tested_with: 0.177.3
config: [$CODEX_HOME, $HOME/.codex]
sandbox: {write: [sessions/, auth.json]}

resume: [resume, "{conversation}"]
lost_conversation: No saved session found|no rollout found
keeps_prompt: true
suspends: true

args:
  # In the shared daemon, hooks would not get this pane's environment.
  - --no-daemon
  - -c
  - hooks={hooks:toml}
  - -c
  - mcp_servers.fleet={command={fleet:toml},args=["mcp"],env_vars={variables:toml},default_tools_approval_mode="approve",tool_timeout_sec=86400}
  - -c
  - developer_instructions={instructions:toml}
model: [--model, "{model}"]
effort: [-c, "model_reasoning_effort={effort:toml}"]
# With --add-dir it would refuse to start in a read-only sandbox.
beside: [-c, "sandbox_workspace_write.writable_roots={roots:toml}"]

hooks:
  dialect: codex
  events:
    SessionStart: 20
    UserPromptSubmit: 20
    PreToolUse: 20
    PermissionRequest: 20
    PostToolUse: 20
    Stop: 20
    Interrupt: 3
    PreCompact: 20
    PostCompact: 20

doorbell: typed
submit_delay_ms: 150
# Past about 2,500 tokens a hook's text is cut in the middle.
mail_limit: 8000
connects: true
# After about 30 seconds it gives the model its turn back, and never cancels the call.
wait_limit: 22

status_app: codex
titles:
  - {is: blocked, match: '^\[ . \] Action Required'}
  - {is: working, match: '^[⠁-⣿] '}
screens:
  - {is: blocked, detail: trust, match: '1\. Trust and continue(\n.*){1,5}enter continue.*(\n.*)?\z'}
  - {is: blocked, detail: permission, match: 'Press enter to confirm or esc to\s+cancel\z'}
input:
  # The start screen drifts braille dots through the box.
  ignore: '[⠀-⣿]'
  empty: '^› ‸░'
  draft: '^[›!](.*\n( .*\n|\n)*? )?.*‸'

outages:
  error: '^■ (?<said>.*(\n[^■›\n].*)*)(\n([^■›\n].*)?)*\n›.*(\n([^■›\n].*)?)*\z'
  limit: '(?i)status:? 429|usage limit|rate limit|Quota exceeded|out of credits'
  login: '(?i)status:? 401|401 Unauthorized|token could not be refreshed|sign(ing)? in again'
  hint: Run `codex login`.

faults:
  - file: ["{config}/config.toml", "{folder}/.codex/config.toml"]
    match: '^\s*(features\.)?hooks\s*=\s*false'
    text: the hooks that carry mail and guard edits are turned off
    hint: remove `hooks = false`, and start the agent again
