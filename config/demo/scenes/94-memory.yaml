# After the tour: db saves what it knows and sleeps, and mail wakes it in a new conversation, knowing it.
- agent: overview-
  when: Show me memory and sleep
  steps:
    - say: db has nothing to do. Fleet has it save what it knows, and then ends its process.
    - call: {verb: dehydrate_agent, args: {prefix: db-}}
    - offer: Ask db how money is stored
    - tip: db is asleep, and costs nothing. Press Enter here, and mail wakes it.

- agent: db-
  when: Save your context
  steps:
    - call:
        verb: save_context
        args:
          text: |
            ## Done
            Checked the queries: they lose no orders.

            ## Lessons
            Money is kept in whole cents, never as a float.

- agent: overview-
  when: Ask db how money is stored
  steps:
    - call:
        verb: send_message
        args: {to: db-, subject: Money, body: "How do we store an amount?"}

- agent: db-
  when: How do we store an amount?
  steps:
    - say: This is a new conversation. Fleet began it with my memory.
    - call:
        verb: reply_to_thread
        args: {thread: "{thread}", close: true, body: "From my memory: {lessons}"}

- agent: overview-
  when: From my memory
  steps:
    - say: |-
        db woke in a new process, and had nothing to look up.
        {body}
    - menu
