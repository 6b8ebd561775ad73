# The demo's stand-in for an agent CLI. It takes Claude Code's flags and speaks its hooks.
title: A scripted agent
command: ["{fleet}", scripted-agent]

start: [--session-id, "{uuid}"]
resume: [--resume, "{conversation}"]
args:
  - --settings
  - "{files}/settings.json"
  - --mcp-config
  - "{files}/mcp.json"
  - --append-system-prompt
  - "{prompt}"

files:
  "{files}/settings.json":
    hooks: "{hooks}"
  "{files}/mcp.json":
    mcpServers:
      fleet: {command: "{fleet}", args: [mcp]}

hooks:
  dialect: claude
  events:
    SessionStart: 20
    UserPromptSubmit: 20
    PreToolUse: 20
    PermissionRequest: 86400
    PostToolUse: 20
    Stop: 20
    StopFailure: 20

doorbell: typed
submit_delay_ms: 20
mail_limit: 9000

status_app: scripted
screens:
  - {is: blocked, detail: permission, match: 'Allow\? \(y/n\).*\z'}
input:
  empty: '^> ‸[░ ]*$'
  draft: '^> (.*\n)*?.*‸'

outages: {limit: 'usage limit', login: 'log in again'}
