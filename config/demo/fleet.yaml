# The demo's fleet. Its agents follow a script, and cost nothing.
format: 1
agents:
  default: {harness: scripted, sleep_after: never}
budget: {agent: 1M tokens}

# A scripted agent could do nothing with a nudge.
limits: {nudge_after: never}
