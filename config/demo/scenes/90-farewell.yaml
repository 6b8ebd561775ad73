# The architect records the outcome, and says how to look round, leave and stop.
- agent: overview-
  when: The page count rounded down
  steps:
    - edit:
        path: home:architecture.md
        old: "## Decisions\n"
        new: "## Decisions\n- Page counts round up.\n"
    - say: The fix went through the merge queue, and is on main.
    - offer: What else can I do?
    - tip: Press Enter here (Ctrl-b 1) to end the tour.

- agent: overview-
  when: What else can I do?
  steps:
    - say: That was the tour. Ctrl-b ? lists the keys. For real agents, run `fleet` in a project of your own.
    - menu
