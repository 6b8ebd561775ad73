# What an agent is given when it wakes, in this order. A step with nothing to say is skipped.
# Keys: id, kind, title, max (bytes), src, cmd, timeout, on, manual, coord_only, lint.
# `fleet wake mirror NAME` shows what an agent got.
steps:
  - {id: identity, kind: file, title: Who you are, src: wake/cards/identity.md, max: 2500, lint: true}
  - {id: norms, kind: file, title: How we work, src: wake/cards/norms.md, max: 2000, lint: true}
  - {id: card, kind: file, title: Your card, src: "wake/cards/{agent}.md", max: 2000, lint: true}
  - {id: context, kind: context, title: Your memory as you saved it, max: 16000, lint: true}
  - {id: changes, kind: changes, title: While you were away, max: 3000}
  - {id: mail, kind: mail, title: Mail and hand-ins, max: 2000}
  - {id: owns, kind: owns, title: Your place and its rules, max: 4000}
  - {id: task, kind: file, title: The common goal, src: ACTIVE-TASK.md, max: 2000, lint: true}
  - {id: project, kind: project, title: Projects, max: 1000}
  - {id: goal, kind: goal, title: Your project in brief, max: 1500, lint: true}
  - {id: loops, kind: loops, title: Open loops, max: 1200, lint: true}
  - {id: dispatch, kind: dispatch, title: Open tasks, max: 1000}
  - {id: goal-full, kind: goal-full, title: Your project in full, max: 12000, manual: true, lint: true}
  # - {id: ci, kind: cmd, title: CI, cmd: gh run list -L 3, timeout: 5s, max: 600}   # needs `fleet trust`
