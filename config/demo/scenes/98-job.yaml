# After the tour: a throw-away agent for one small job. Only the operator may start one.
- agent: overview-
  when: Show me a small job
  steps:
    - say: Not everything needs a specialist. `fleet do` starts an agent that names itself, does one job, and is gone.
    - say: "Press Ctrl-b j, type: add a changelog"
    - menu

- agent: add-changelog-
  when: changelog
  steps:
    - say: I have a worktree of my own, and nothing to remember.
    - write: {path: CHANGELOG.md, text: "# Changes\n\n- The last page of orders is no longer lost.\n"}
    - call: {verb: wrap_up, args: {message: Add a changelog}}
    - tip: Ctrl-b a, then Enter, shows my diff. With y it is merged, and I am gone.
