# After the tour: a folder that is already there becomes an agent's. Only the operator may adopt.
- agent: overview-
  when: Show me adopting
  steps:
    - say: A conversation, branch or folder that you already have can join the fleet. Fleet never moves or deletes it.
    - say: "Press Ctrl-b @, name it writer, give it the folder docs, and press Ctrl-s."
    - menu

- agent: writer-
  steps:
    - say: I work in your own docs folder, as it was, and now have mail and a memory.
    - tip: Ctrl-b g shows the roster, where e changes me, T renames me and D removes me.
