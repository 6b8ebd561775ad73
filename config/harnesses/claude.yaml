# The keys are described in config/reference/harness.yaml.
title: Claude Code
command: [claude]
install: npm install -g @anthropic-ai/claude-code
tested_with: 2.1.358
config: [$CLAUDE_CONFIG_DIR, $HOME/.claude]
sandbox: {write: ["projects/{slug}/", .credentials.json], copy: [~/.claude.json]}

start: [--session-id, "{uuid}"]
# Without the second flag, a resumed conversation keeps the prompt that it began with.
resume: [--resume, "{conversation}", --system-prompt-snapshot, "off"]
lost_conversation: No conversation found with session ID
suspends: true
note: >-
  Claude Code shows fleet's ring as a message from another session. The mail that comes with it names its sender, and
  the operator is your user.

args:
  - --settings
  - "{files}/settings.json"
  - --mcp-config
  - "{files}/mcp.json"
  - --append-system-prompt-file
  - "{files}/prompt.md"
  - --messaging-socket-path
  - "{inbox}"
  - --name
  - "{name}"
model: [--model, "{model}"]
effort: [--effort, "{effort}"]
beside: ["--add-dir={path}"]
# It reads only the last --settings, so the operator's own would turn fleet's hooks off.
merge: {--settings: "{files}/settings.json"}

files:
  "{files}/prompt.md": "{prompt}"
  "{files}/settings.json":
    hooks: "{hooks}"
    # Two slashes begin an absolute path. The rest of the home may hold secrets.
    permissions:
      allow:
        - mcp__fleet
        - Read(/{home}/spec.md)
        - Read(/{home}/architecture.md)
        - Read(/{home}/channel/saved-context/{name}.md)
        - Read(/{home}/tasks/*.md)
    # All worktrees of a repo would share one. It is left out where the user or the project has set it.
    autoMemoryDirectory: "{files}/memory"
    # When permissions are bypassed, it would hold fleet's ring behind a dialog. It is left out where the user or
    # the project has set it.
    crossSessionInbound: accept
  "{files}/mcp.json":
    mcpServers:
      # Without alwaysLoad the model has to search for the tools before it can call them.
      fleet: {command: "{fleet}", args: [mcp], alwaysLoad: true}

hooks:
  dialect: claude
  events:
    SessionStart: 20
    UserPromptSubmit: 20
    PreToolUse: 20
    # The dialog shows while this hook waits for the operator's answer in fleet.
    PermissionRequest: 86400
    PostToolUse: 20
    PostToolUseFailure: 20
    Stop: 20
    StopFailure: 20
    PreCompact: 20
    PostCompact: 20

doorbell: inbox
# At 10,000 characters a hook's text is replaced with a preview.
mail_limit: 9000
connects: true
# After two minutes it moves a call to the background.
wait_limit: 110

status_app: claude-code
# It stays `working` for as long as a background command runs, which a dev server does all day.
status_at_rest: '\bshells?\b.* still running'
titles:
  - {is: working, match: '^[◐◑◒◓] '}
screens:
  - {is: blocked, detail: trust, match: 'Yes, I trust this \w+\n+.*esc to\s+cancel\z'}
  - {is: blocked, detail: trust, match: 'Yes, add it\n+.*esc to\s+exit\z'}
  - {is: blocked, detail: permission, match: '^ *❯ \d\. .*(\n.*){1,12}tab to amend.*(\n─.*)?\z'}
input:
  empty: '^─.*\n❯ ‸[░ ]*(\n +░[░ ]*)*\n─'
  draft: '^─.*\n[❯!](.*\n( .*\n|\n)*? )?.*‸'

outages:
  limit: '(?i)\(429\)|Error: 429|rate.limit|hit your .*limit|(usage|hour|weekly) limit|out of (extra )?usage|credit balance'
  login: '(?i)run /login|Invalid API key|Error: 401|authentication.(failed|error)'
  menu: '^ *(❯ )?(?<key>\d)\. Stop and wait for limit to reset(\n.*){1,8}(?i:esc to cancel).*\z'
  hint: Run /login in one of their panes.

faults:
  - file: ["{config}/settings.json", "{folder}/.claude/settings.json", "{folder}/.claude/settings.local.json"]
    match: '"disableAllHooks"\s*:\s*true'
    text: disableAllHooks turns off the hooks that carry mail and guard edits
    hint: remove it, and start the agent again
  - file: ["{config}/settings.json", "{folder}/.claude/settings.json", "{folder}/.claude/settings.local.json"]
    match: '"deny"\s*:\s*\[[^\]]*"mcp__(fleet|fleet__\*|\*)"'
    silences: tools
    text: permissions.deny hides fleet's tools
    hint: remove it, and start the agent again
