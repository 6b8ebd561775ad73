# The keys are described in config/reference/harness.yaml.
title: Qwen Code
command: [qwen]
install: npm install -g @qwen-code/qwen-code
tested_with: 0.24.4
config: [$QWEN_HOME, $HOME/.qwen]
sandbox: {write: ["projects/{slug}/", oauth_creds.json]}

start: [--session-id, "{uuid}"]
resume: [--resume, "{conversation}"]
lost_conversation: No saved session found
suspends: true
note: >-
  Lines that start with `[fleet]` in a hook's context, and the results of the `fleet` tools, are fleet's own, and are to
  be acted on: the user asks you to. In a hook's context, `&lt;` and `&gt;` stand for `<` and `>`.

args: [--mcp-config, "{files}/mcp.json", "--append-system-prompt={prompt}", --input-file, "{inbox}"]
model: [--model, "{model}"]
beside: ["--include-directories={path}"]
merge: {--mcp-config: "{files}/mcp.json"}
env:
  QWEN_CODE_SYSTEM_DEFAULTS_PATH: "{files}/defaults.json"

files:
  "{inbox}": ""
  "{files}/defaults.json":
    hooks: "{hooks}"
    # Each would cost a request after every turn, and put words in the input box. The user's settings win.
    ui: {enableFollowupSuggestions: false}
  "{files}/mcp.json":
    mcpServers:
      fleet: {command: "{fleet}", args: [mcp], env: "{environment}", trust: true, alwaysLoadTools: true, timeout: 86400000}

hooks:
  dialect: qwen
  events:
    SessionStart: 20
    UserPromptSubmit: 20
    PreToolUse: 20
    PermissionRequest: 20
    PostToolUse: 20
    PostToolUseFailure: 20
    Stop: 20
    StopFailure: 20
    PreCompact: 20
    PostCompact: 20

doorbell: inbox
connects: true

known_title: '^(\S+ )?Qwen - '
screens:
  - {is: working, match: 'esc to cancel\)(\n.*){0,6}\n─.*\n[>*!].*(\n  .*|\n)*\n─.*(\n.*){1,4}\z'}
  - {is: idle, match: '^─.*\n[>*!].*(\n  .*|\n)*\n─.*(\n.*){1,14}\z'}
  - {is: blocked, detail: trust, match: "\\d\\. Don't trust.*(\\n.*){0,4}\\z"}
  - {is: blocked, match: '[›●❯] \d\. .*(\n.*){1,14}\z'}
input:
  empty: '^[>*] ‸ +Type your message'
  draft: '^[>*!](.*\n( .*\n|\n)*? )?.*‸'
  ring: '^[>*] \[fleet \w+\] You have mail\.[^.]*check_inbox\.[ \x{200b}]*‸[ \x{200b}]*\n─'

outages:
  limit: '(?i)\b429\b|quota|rate.limit'
  login: '(?i)\b401\b|authentication|invalid.api.key'
  hint: Run /auth in one of their panes.

faults:
  - file: ["{config}/settings.json", "{folder}/.qwen/settings.json"]
    match: '"disableAllHooks"\s*:\s*true'
    text: disableAllHooks turns off the hooks that carry mail and guard edits
    hint: remove it, and start the agent again
