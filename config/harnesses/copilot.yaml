# The keys are described in config/reference/harness.yaml.
title: GitHub Copilot CLI
command: [copilot]
install: npm install -g @github/copilot
tested_with: 1.0.102
config: [$COPILOT_HOME, $HOME/.copilot]
sandbox: {write: [session-state/]}

start: [--session-id, "{uuid}"]
resume: [--session-id, "{conversation}"]
suspends: true

args: [--plugin-dir, "{files}/plugin", --additional-mcp-config, "@{files}/mcp.json", --allow-tool=fleet]
model: [--model, "{model}"]
effort: [--reasoning-effort, "{effort}"]
beside: ["--add-dir={path}"]
env:
  COPILOT_CUSTOM_INSTRUCTIONS_DIRS: "{files}/prompt"
  FLEET_RECORDS: "{config}/session-state"

files:
  "{files}/prompt/.github/instructions/fleet.instructions.md": "{prompt}"
  "{files}/plugin/plugin.json": {name: fleet}
  "{files}/plugin/hooks/hooks.json": {hooks: "{hooks}"}
  "{files}/mcp.json":
    mcpServers:
      fleet: {command: "{fleet}", args: [mcp], env: "{environment}", tools: ["*"], timeout: 86400000, deferTools: never}

hooks:
  dialect: copilot
  events:
    SessionStart: 20
    UserPromptSubmit: 20
    PreToolUse: 20
    Notification: 20
    PostToolUse: 20
    Stop: 20
    PreCompact: 20

doorbell: typed
submit_delay_ms: 250
interrupt: [C-c]
connects: true

known_title: GitHub Copilot$
screens:
  - {is: blocked, detail: trust, match: '^│ Do you trust the files.*(\n│.*){1,10}\n╰─+╯\z'}
  - {is: blocked, match: '^│.*(?i:esc( to)? (cancel|decline)).*(\n│.*){0,2}\n╰─+╯\z'}
  - {is: working, detail: compacting, match: '^ ?[○◎●◉] Compacting conversation.*\n.*\n[─╻].*\n[❯┃].*\n[─╹].*(\n.*){1,2}\z'}
  - {is: working, match: '^[─╹].*\n [○◎●◉] .*(\n.*)?\z'}
  - {is: idle, detail: error, match: '^ ✗ .*(?i:error|fail|limit|quota|\b\d{3}\b).*(\n(  .*)?)*\n.*\n[─╻].*\n[❯┃].*\n[─╹].*(\n.*){1,2}\z'}
  - {is: idle, match: '^[─╻].*\n[❯!┃].*(\n[ ┃].*|\n)*\n[─╹].*(\n.*){1,2}\z'}
input:
  empty: '^[─╻].*\n[❯┃] ‸[░ ]*\n[─╹]'
  draft: '^[─╻].*\n[❯!┃](.*\n([ ┃].*\n|\n)*?[ ┃])?.*‸'

outages:
  error: '^ ✗ (?<said>.*(\n   .*)*)(\n *┃?)*\n.*\n[─╻].*\n[❯┃].*\n[─╹].*(\n.*){1,2}\z'
  limit: '(?i)\b429\b|rate.limit|quota|usage limit'
  login: '(?i)\b401\b|authenticat|/login'
  hint: Run /login in one of their panes.

faults:
  - file: ["{config}/settings.json", "{folder}/.github/copilot/settings.json"]
    match: '"disableAllHooks"\s*:\s*true'
    text: disableAllHooks turns off the hooks that carry mail and guard edits
    hint: remove it, and start the agent again
