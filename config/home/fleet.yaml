# This project's fleet. Every key is optional, and a change takes effect when you save.
format: 2

# merge: {test: make test, review: operator}   # what work must pass to be merged; test needs `fleet trust`
# agents:
#   default: {harness: claude}
#   api-: {model: sonnet, effort: high, args: [], env: {}}   # args and env need `fleet trust`
# spawn: ask                      # an agent's spawn_agent becomes a proposal; or auto
# limits: {agents: 12, depth: 3}  # live agents; levels of spawning
# budget: {day: 20M tokens, agent: 5M tokens}   # a day, for the fleet and for each agent
# delivery: {urgent: interrupt, normal: next-prompt, low: poll, info: informational}
# resources: {staging: {capacity: 1, ttl: 2m}}   # what agents take turns at
# worktree: {copy: [.env], setup: npm ci}   # what a new worktree gets; setup needs `fleet trust`
# wake: {lint_cmd: "", density_cmd: "", orphan_after: 30m}   # the steps are in wake/ladder.yaml
