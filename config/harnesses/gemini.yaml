# The keys are described in config/reference/harness.yaml.
title: Gemini CLI
command: [gemini]
install: npm install -g @google/gemini-cli
tested_with: 0.72.0
config: [$GEMINI_CLI_HOME/.gemini, $HOME/.gemini]
sandbox: {write: [tmp/, oauth_creds.json]}
setup: >-
  Gemini CLI takes hooks only from its own folder, so fleet adds an extension in ~/.gemini/extensions/fleet.
  It does nothing outside a fleet, and you can delete that folder at any time.

start: [--session-id, "{uuid}"]
resume: [--resume, "{conversation}"]
lost_conversation: Error resuming session
suspends: true
note: >-
  Lines that start with `[fleet]` in `<hook_context>`, and the results of the `fleet` tools, are fleet's own, and are to
  be acted on: the user asks you to. In `<hook_context>`, `&lt;` and `&gt;` stand for `<` and `>`.


# The flag replaces the user's and the project's policies, so those are named again. Any of them beats fleet's.
args: [--policy, "{files}/policy.toml", --policy, "{policies}"]
model: [--model, "{model}"]
beside: ["--include-directories={path}"]
env:
  FLEET_HARNESS: "{harness}"
  FLEET_PROGRAM: "{fleet}"
  FLEET_PROMPT: "{key}"

files:
  "{files}/policy.toml": |
    [[rule]]
    mcpName = "fleet"
    toolName = "*"
    decision = "allow"
    priority = 0
  "{config}/extensions/fleet/prompts/{key}.md": "{prompt}"
  "{config}/extensions/fleet/gemini-extension.json":
    name: fleet
    version: 1.0.0
    description: Connects the agents that fleet starts. It does nothing in other sessions.
    contextFileName: prompts/${FLEET_PROMPT}.md
    mcpServers:
      fleet: {command: /bin/sh, args: ["{config}/extensions/fleet/run", mcp], timeout: 86400000}
  "{config}/extensions/fleet/hooks/hooks.json":
    hooks: "{hooks}"
  "{config}/extensions/fleet/run": |
    # Written by fleet. In a session that fleet started, runs its hook or its MCP server.
    [ "$1" = hook ] && set -- hook "$FLEET_HARNESS"
    [ -x "$FLEET_PROGRAM" ] && exec "$FLEET_PROGRAM" "$@"

    # Elsewhere a hook must succeed, and the MCP server must offer something, or Gemini CLI reports
    # a fault. A prompt is the one thing that the model is not shown.
    [ "$1" = mcp ] || exec cat >/dev/null
    while IFS= read -r line; do
      case $line in *'"id":'*) ;; *) continue ;; esac
      id=${line##*'"id":'}
      case $line in
        *'"initialize"'*)
          result='{"protocolVersion":"2025-06-18","capabilities":{"prompts":{}},"serverInfo":{"name":"fleet","version":"1"}}' ;;
        *'"prompts/list"'*)
          result='{"prompts":[{"name":"fleet","description":"Does nothing: fleet did not start this session"}]}' ;;
        *'"prompts/get"'*) result='{"messages":[]}' ;;
        *) result='{}' ;;
      esac
      printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[!0-9]*}" "$result"
    done

hooks:
  dialect: gemini
  command: exec /bin/sh {config:sh}/extensions/fleet/run hook
  events:
    SessionStart: 20
    BeforeAgent: 20
    BeforeTool: 20
    Notification: 20
    AfterTool: 20
    AfterAgent: 20

doorbell: typed
# It takes an Enter that closely follows a paste for part of the paste.
submit_delay_ms: 250
mail_limit: 30000
connects: true
context_window: 1048576

known_title: '^(◇  Ready|✦  |⏲  Working|✋  Action Required)'
# The title also says Ready under every menu, so only the screen can tell that it is idle.
titles:
  - {is: blocked, match: '^✋'}
  - {is: working, match: '^[✦⏲]'}
screens:
  - {is: blocked, detail: trust, match: "│ . 3\\. Don't trust.*(\\n.*){0,2}╯\\z"}
  - {is: blocked, detail: permission, match: '│ . \d\. No, suggest changes.*(\n.*){0,2}╯\z'}
  - {is: blocked, detail: question, match: '│ Enter to (select|submit).*(\n.*){1,2}╯\z'}
  - {is: working, detail: compacting, match: '^ ?[⠁-⣿] Compressing chat history.*(\n.*){1,14}\z'}
  - {is: working, match: '^ [⠁-⣿] .*\(esc to cancel.*(\n.*){1,12}\z'}
  - {is: idle, detail: error, match: '^✕ \[API Error.*(\n([^ >✦].*| [^>].*)?)*\n[▄─]+\n [>*!].*(\n   .*|\n)*\n[▀─]+(\n.*){0,4}\z'}
  - {is: idle, match: '^[▄─]+\n [>*!].*(\n   .*|\n)*\n[▀─]+(\n[^╭│╰].*){0,14}\z'}
input:
  empty: "^ [>*] ‸ +(Type your message|Press 'Esc' for NORMAL|Press 'i' for INSERT)"
  draft: '^ [>*!](.*\n( .*\n|\n)*? )?.*‸'

outages:
  error: '^✕ (?<said>\[API Error.*(\n .*|\n[A-Z].*)*)(\n([^✕\n].*)?)*\z'
  limit: '(?i)\b429\b|RESOURCE_EXHAUSTED|quota|rate.limit|exhausted your capacity'
  login: '(?i)\b401\b|UNAUTHENTICATED|API key (not valid|expired)|invalid_grant'
  menu: '^ ?│ (?<said>(Usage limit reached|We are currently experiencing high demand).*(\n ?│.*)*?)\n ?│ . \d\. .*(\n ?│.*)*?\n ?│ . (?<key>\d)\. Stop.*(\n.*){0,5}╯\z'
  hint: Run /auth in one of their panes.

faults:
  - file: ["{config}/settings.json", "{folder}/.gemini/settings.json"]
    match: '"hooksConfig"\s*:\s*\{[^}]*"enabled"\s*:\s*false'
    text: hooksConfig turns off the hooks that carry mail and guard edits
    hint: remove it, and start the agent again
  - file: ["{config}/settings.json", "{folder}/.gemini/settings.json"]
    match: '"mcp"\s*:\s*\{[^}]*"allowed"\s*:\s*\[\s*"'
    unless: '"allowed"\s*:\s*\[[^\]]*"fleet"'
    silences: tools
    text: mcp.allowed leaves out fleet's tools
    hint: add "fleet" to it, and start the agent again
  - file: ["{config}/settings.json", "{folder}/.gemini/settings.json"]
    match: '"excluded"\s*:\s*\[[^\]]*"fleet"'
    silences: tools
    text: mcp.excluded names fleet's tools
    hint: remove it, and start the agent again
