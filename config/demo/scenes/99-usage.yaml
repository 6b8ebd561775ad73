# After the tour: what the agents spend, and an agent that nears its budget.
- agent: overview-
  when: Show me usage and budgets
  steps:
    - say: Real agents cost tokens. We are scripted, so we will pretend. Each of us may use 1M a day.
    - spend: 120000
    - call:
        verb: send_message
        args: {to: db-, subject: Audit the queries, body: Read every query and its plan.}

- agent: db-
  when: Read every query and its plan
  steps:
    - think: 1
    - spend: 860000
    - call:
        verb: reply_to_thread
        args: {thread: "{thread}", close: true, body: Every query uses an index.}

- agent: overview-
  when: Every query uses an index
  steps:
    - spend: 45000
    - say: >-
        Today's total is in the top bar, and Ctrl-b U shows who spent it. db is past 80% of its budget, so
        Ctrl-b a has a warning, where y allows more. At 100% its mail would wait for you.
    - menu
