# The architect proposes specialists, and the operator approves them. One that is turned down is offered again.
- agent: overview-
  when: Some orders never show
  steps:
    - say: That needs specialists. Each gets a git worktree of its own, and stays on for later work.
    - &propose-db
      call:
        verb: spawn_agent
        args:
          prefix: db-
          responsibility: The schema, the migrations and every query
          owns: ["db/**"]
          launch_prompt: Some orders never show. Check whether the queries lose any.
    - &approve-db
      tip: No agent starts without you. Press Ctrl-b then a to see what needs you, and y to approve db.

- agent: db-
  when: Check whether the queries lose any
  steps:
    - read: db/queries.py
    - think: 1
    - call:
        verb: reply_to_thread
        args: {thread: "{thread}", close: true, body: The queries lose nothing. Look at the paging in `api/`.}
    - say: Mail woke me, and I have answered. The queries are sound.

- agent: overview-
  when: The queries lose nothing
  steps:
    - say: Then the fault is in the API.
    - &propose-api
      call:
        verb: spawn_agent
        args:
          prefix: api-
          responsibility: HTTP and paging
          owns: ["api/**"]
          launch_prompt: Some orders never show, and db says that its queries are sound. Find the cause, and fix it.
    - &approve-api
      tip: "Approve api too: Ctrl-b a, then y."

- agent: overview-
  when: The operator turned down db
  steps:
    - offer: Propose db again
    - tip: The tour needs db. Press Enter here, and I will ask again.

- agent: overview-
  when: Propose db again
  steps: [*propose-db, *approve-db]

- agent: overview-
  when: The operator turned down api
  steps:
    - offer: Propose api again
    - tip: The tour needs api. Press Enter here, and I will ask again.

- agent: overview-
  when: Propose api again
  steps: [*propose-api, *approve-api]
