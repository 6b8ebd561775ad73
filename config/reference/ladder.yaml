# Every kind of step in .fleet/wake/ladder.yaml, which may also be a bare list, or JSON as ladder.json.
# A step with nothing to say is skipped. Sleep depends on `context` and `changes`, so a ladder that lacks either gets it;
# to go without, list it with `on: false`. Whatever the ladder has, wake_next gives `spec` and `architecture` by name.
steps:
  - id: runbook
    kind: file # the file, or a line saying that it is missing
    # From the home, or else the project; home:, REPO: and ~/ also work. {agent} and {project} are filled in.
    # A path that leads out of the repos and the home, or into private/, needs `fleet trust`.
    src: docs/runbook.md
    title: The runbook # the id, unless set
    max: 4000 # bytes; a longer text is cut, and says so
    on: true
    manual: false # true gives it only on request: `fleet wake step ID`, or wake_next with `step`
    coord_only: false # true keeps it for the architect
    lint: false # true has it pass wake.lint_cmd and wake.density_cmd

  # What it prints, run by sh in your checkout; needs `fleet trust`.
  # It has {home}, and the variables WAKE_AGENT, WAKE_PROJECT and WAKE_HOME.
  - {id: ci, kind: cmd, cmd: gh run list -L 3, timeout: 10s}

  # The agent's memory, checked against the code.
  - {id: context, kind: context}

  # What is new since it last got this step: others' commits to its files and to what those import, with short diffs;
  # changes to the spec and the architecture; decisions; and at a wake, the settled threads that concern it.
  # The architect gets every commit, with its findings.
  - {id: changes, kind: changes}

  # Its paths, rules, grants and claims; its boxes, their arrows and their neighbours; the decisions that bind it.
  - {id: owns, kind: owns}

  # Its open hand-ins, the start of each unread message, and the threads that it owes. Unread mail stays queued.
  - {id: mail, kind: mail}

  # Its project and that one's anchor; with none, the list in MAP.md.
  - {id: project, kind: project}

  # A digest of the anchor, and the whole of it. With no project: of `src`, or else of ACTIVE-TASK.md.
  - {id: goal, kind: goal}
  - {id: goal-full, kind: goal-full}

  # The open loops; the open tasks.
  - {id: loops, kind: loops}
  - {id: dispatch, kind: dispatch}
