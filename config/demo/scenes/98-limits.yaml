# After the tour: a usage limit cuts an agent off, and fleet waits it out.
- agent: overview-
  when: Show me a usage limit
  steps:
    - say: I will give db a job, and its model will refuse it for a few seconds.
    - call: {verb: send_message, args: {to: db-, subject: Count the orders, body: Count last night's orders.}}

- agent: db-
  when: Carry on with what you were doing
  steps:
    - call:
        verb: send_message
        args: {to: overview-, subject: 412 orders, body: The limit has ended and I have counted them.}

- agent: db-
  when: Count last night's orders
  steps:
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: I am counting.}}
    - fail: You have hit your usage limit; try again in 4 seconds

- agent: overview-
  when: I am counting
  steps:
    - say: Mail is held until the limit resets.

- agent: overview-
  when: The limit has ended and I have counted them
  steps:
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: Thank you.}}
    - say: db carried on unaided. Your own brakes are Ctrl-b P, which pauses, and Ctrl-b X, which stops every turn.
    - menu
