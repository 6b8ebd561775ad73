# Every key of .fleet/fleet.yaml. All are optional. A length of time is seconds, or text such as 90s and 1h 30m.
# "Trust" marks what works only after `fleet trust`. A value is the default unless its comment says "for example".
format: 2
coordinator: overview- # the architect's name

agents:
  default:
    sleep_after: 30m # how long it may be idle; or never
  # For example. An agent's own entry beats `default`: its args replace those, and its env adds to it.
  api-:
    harness: claude
    model: sonnet
    effort: high
    args: [--verbose] # trust
    env: {PORT: "8080"} # trust
    sandbox: {read: [~/.npmrc], write: [../data]} # trust; or true, or false, which is the default

spawn: ask # an agent's spawn_agent is a proposal; auto starts it
gate: deny # what becomes of a breach of ownership; or warn, or off
sync: manual # or auto, once `fleet sync REMOTE` has named the team's remote

limits:
  agents: 12 # how many may be live
  depth: 3 # levels of spawning; those that you start are the first
  rounds: 20 # two agents' mail is held after so many rounds within rounds_within; 0 for never
  rounds_within: 10m
  calls: 1200 # by one agent in a minute, hooks apart; 0 for no limit
  nudge_after: 30s # how long work may stand still; or never

# For example; there is none unless set. For a day: of all agents together, and of each one.
budget: {day: 20M tokens, agent: 5M tokens}

# The mode of each priority; there is also `convenient`.
delivery: {urgent: interrupt, normal: next-prompt, low: poll, info: informational}

resources:
  default:
    capacity: 1 # how many may hold it at once; a zone does not take this from `default`
    ttl: 10m # how long an idle holder keeps it with no heartbeat
    long_wait: 10m # how long an agent waits before that needs you
  gpu: {capacity: 2} # for example

# What a worktree gets, and the merge test too. The lists and commands are examples.
worktree:
  # Copied from your checkout at each start, if they are missing. The last part may hold * and ?. A path from
  # outside the repo needs trust, and goes to the worktree's root.
  copy: [.env*, certs]
  link: [fixtures/large] # the same as links: what the agent writes there, it writes in your checkout
  setup: npm ci && createdb shop_$FLEET_SLOT # before the first start, and again when its text changes; trust
  teardown: dropdb shop_$FLEET_SLOT # before the worktree is put away; trust
  sparse: [] # the only folders to check out; with none it is whole, even if your checkout is sparse
  timeout: 15m # for setup, and for teardown
  fetch_timeout: 15s # for the fetch at each start; 0 for no fetch

merge:
  into: main # for example; unless set, the branch that was checked out at `fleet init`
  test: cargo test # for example; it must pass on the merged result; trust
  timeout: 30m # for the test. A step of git gets as long, within 5 s to 10 minutes, or 2 if it signs
  # `operator` has each hand-in wait for you, and `none` only one with findings.
  # Unless set, work waits if there is no test and it is merged locally.
  review: operator
  cache: [build/] # for example; ignored files that stay between tests
  independent: false # true if no other repo can break this one, so that its test runs only on its own changes
  via: local # or pr
  poll: 2m # how often the forge is asked about an open pull request

  # For example. Each replaces one command of config/forges/gh.yaml; with `open` and `status`, gh is not used.
  # Each runs in your checkout for up to 60 s, needs trust, and is tried again later if it fails.
  # All get FLEET_BRANCH, FLEET_TARGET, FLEET_COMMIT and FLEET_REMOTE.
  forge:
    # Prints the address of the branch's open pull request, if any. Without it, a crash can open a second.
    find: ~/bin/forge find "$FLEET_BRANCH" "$FLEET_TARGET"
    # Prints the new one's address last.
    open: ~/bin/forge open "$FLEET_BRANCH" "$FLEET_TARGET" "$FLEET_TITLE" < "$FLEET_BODY_FILE"
    # This and the next two also get FLEET_PR_URL, FLEET_PR_NUMBER, FLEET_PR_HOST and FLEET_PR_REPO.
    # It prints what `gh pr view` does, or the JSON below, of which only `state` (open, merged or closed) is required.
    # `head` lets fleet tell a merge that missed the last push. `review` may also be approved. A check has passed
    # or failed, and any other state counts as running.
    #   {"state": "open", "head": "9b849c1", "merge_commit": null, "review": "changes_requested", "conflicts": false,
    #    "checks": [{"name": "unit", "state": "failed", "url": "https://ci.example.com/7"}],
    #    "comments": [{"id": 41, "author": "ann", "path": "src/paging.rs", "line": 3, "body": "Why 50?"}]}
    status: ~/bin/forge status "$FLEET_PR_NUMBER"
    # More comments, as one JSON list or one for each page. An agent gets 3,000 bytes of each.
    comments: ~/bin/forge comments "$FLEET_PR_NUMBER"
    # {id, reason}, if a merge queue has taken it out. A failure is ignored.
    queue: ~/bin/forge queue "$FLEET_PR_NUMBER"

# For example. Each is a git repo, and one outside the project needs trust.
# Its worktree and merge override those above key by key; "" and [] turn one off.
repos:
  shop: {path: .}
  # engine: {path: ../engine, worktree: {setup: make deps}, merge: {into: trunk, test: make check}}

wake:
  # For example; trust. Each gets the text of a step that has `lint` on its standard input and as {file}.
  # If one fails or takes over 20 s, the step is withheld and you get its output.
  lint_cmd: vale {file}
  density_cmd: test $(wc -w) -lt 900
  orphan_after: 30m # for a session outside the panes

# For example; trust. It runs a task headless. Each placeholder stays one word, however you quote it:
#   {prompt}  a file with the spec, what earlier tasks handed in, and how to hand in
#   {tz}      a file with the spec alone
#   {label}   the task's id
#   {home}    the home's folder
#   {mcp}     a file that names fleet as an MCP server
runner: >-
  claude -p "$(cat {prompt})" --mcp-config {mcp} --permission-mode acceptEdits
  --allowedTools mcp__fleet "Bash(git add:*)" "Bash(git commit:*)"

tasks:
  # For example; trust. What an agent's spec may use unasked. A * stands for plain words: no second command,
  # redirection or `..`.
  allow_run: [cargo test *]
  allow_hosts: ["*.example.com"]
  timeout: 10m # for each check

# For example; trust. Once this is set, this machine runs tasks only if it is listed as `local`.
# Ports, keys and jump hosts go in ~/.ssh/config. There fleet is on the PATH, in ~/.local/bin or in ~/.cargo/bin.
nodes:
  local: {max_runs: 1}
  box: {ssh: me@box, max_runs: 4}
  pod: {command: [kubectl, exec, -i, builder, --]}
  # Each run is one job. `args` go to sbatch, or to every kubectl.
  hpc: {engine: slurm, max_runs: 200, args: [--partition, cpu], poll: 1s, abandon_after: 2h}
  cloud: {engine: kubernetes, max_runs: 50, namespace: agents, template: job.yaml}

# For example; trust. harness.yaml, beside this file, has the keys.
harnesses:
  aider: {command: [aider]}
