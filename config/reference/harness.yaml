# Every key that defines an agent CLI, under `harnesses` in fleet.yaml. Only `command` is needed.
# The built-in definitions are in config/harnesses/.
#
# Placeholders, of which {name:sh} quotes one for a shell and {name:toml} writes it as TOML:
#   {prefix} {name}                     the agent, as api- and as api
#   {prompt} {harness} {model} {effort} its prompt and settings
#   {folder} {files} {home}             where it works; a private folder for `files`; the fleet's home
#   {uuid} {conversation}               a new id; the id to resume, as its hooks gave it
#   {key}                               a file name that is the same at each launch of this agent in this folder
#   {fleet} {shell} {config}            fleet's binary; your shell; the folder from `config`
#   {hooks} {hook}                      the table of `hooks`, in its dialect; their command
#   {variables} {environment}           the names of the variables that `fleet mcp` needs; the same with their values
#   {inbox}                             where to listen, for `doorbell: inbox`
#   {policies}                          the policies that Gemini CLI loads when given no --policy
#   {instructions} {roots}              {prompt} and {paths}, each after what Codex's own settings give
harnesses:
  mine:
    # For errors and `fleet doctor`.
    title: My CLI
    install: npm install -g mine
    tested_with: 1.2.3

    # The command line is these in order, with either start or resume, and then the agent's own args.
    command: [mine]
    start: [--session, "{uuid}"]
    resume: [--resume, "{conversation}"] # without it, it always starts afresh
    args: [--settings, "{files}/settings.json"]
    model: [--model, "{model}"]
    effort: [--effort, "{effort}"]
    beside: [--add-dir, "{path}"] # for each worktree of another repo; {paths} lists them all

    env: {MINE_PROMPT: "{files}/prompt.md"}
    config: [$MINE_HOME, $HOME/.mine] # where it keeps its settings: the first whose variable is set
    # In a sandbox: what it may write under `config`, the files in your home folder of which it gets a copy, and more
    # variables. A folder ends in a slash, and {slug} is its working folder with a dash for all but letters and digits.
    sandbox: {write: ["sessions/{slug}/", login.json], copy: [~/.mine.json], env: {MINE_SESSIONS: "sessions/{slug}"}}
    # Written before each launch: text, or a structure as JSON. If any is in your home folder, `setup` has the words
    # that you are asked to approve.
    files:
      "{files}/prompt.md": "{prompt}"
      "{files}/settings.json": {hooks: "{hooks}"}
    merge: {--settings: "{files}/settings.json"} # flags of the agent's whose JSON goes into that file instead
    note: Mail comes wrapped in a tag. # a line for the prompt, on how the CLI wraps fleet's words
    lost_conversation: No such session # what it prints when the conversation to resume is gone
    keeps_prompt: false # true if a resumed conversation keeps its old prompt
    suspends: false # true if Ctrl-Z suspends it
    connects: true # it connects to fleet's tools as it starts, so their silence is a fault
    wait_limit: 110 # the seconds after which it stops listening for a call's answer
    context_window: 200000 # in tokens, where the CLI does not tell

    hooks:
      dialect: claude # or the name of another built-in CLI
      events: {PreToolUse: 20, Stop: 20} # with timeouts in seconds
      command: "{fleet:sh} hook mine" # this, unless set

    doorbell: typed # or inbox; or none, the default. `typed` needs input.empty
    submit_delay_ms: 250 # between a paste and Enter
    interrupt: [Escape] # the keys that break off a turn
    mail_limit: 8000 # the bytes that one hook's answer carries whole

    status_app: mine # the `app` in its OSC 7501 status
    status_at_rest: jobs? still running # a `working` status that, between turns, means only a background job
    known_title: ^Mine # to recognise it when it is started by hand

    # Patterns are regexes over the whole screen, less trailing blanks. ^ and $ match at each row, and \z at the end.
    # The first rule that matches counts. End a screen rule with \z, so that words in the conversation do not match.
    titles:
      - {is: working, match: '^\* '}
    screens:
      - {is: blocked, detail: permission, match: '\(y/n\)\z'}
      - {is: idle, match: '^>.*\z'}
    # These see ‸ before the cursor, and ░ for each faint character, which is how most CLIs draw a placeholder.
    input: {empty: '^> ‸░*$', draft: '^> .*‸', ignore: '[⠀-⣿]'} # and `ring`: a ring that an interrupt put back

    outages:
      error: '^Error: (?<said>.*)\n>.*\z' # finds a failed turn's error on the screen, where no hook gives it
      limit: rate limit # what in that error means a usage limit
      login: status 401
      menu: '(?<said>Limit reached)\n(?<key>\d)\. Wait.*\z' # a limit's menu, and the key that leaves it
      hint: Run `mine login`.

    # Settings that cut an agent off. `file` may be a list, `unless` is a second pattern, and `silences` is hooks or tools.
    faults:
      - file: "{config}/settings.json"
        match: '"hooks"\s*:\s*false'
        silences: hooks
        text: its hooks are turned off
        hint: turn them on, and start the agent again
