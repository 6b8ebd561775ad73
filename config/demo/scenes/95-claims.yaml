# After the tour, for those who want more: two agents take turns at a server, and one reports an issue.
- agent: overview-
  when: Show me claims and issues
  steps:
    - say: There is one staging server, so whoever uses it claims it first.
    - call: {verb: claim, args: {resource: staging, purpose: Checking the last page}}
    - call:
        verb: send_message
        args: {to: db-, subject: Try the migrations, body: Run them on staging when it is free.}

- agent: db-
  when: Run them on staging when it is free
  steps:
    - call: {verb: claim, args: {resource: staging, purpose: Trying the migrations}}
    - call:
        verb: reply_to_thread
        args: {thread: "{thread}", close: true, body: I have asked for staging.}

- agent: overview-
  when: I have asked for staging
  steps:
    - offer: Release staging
    - tip: >-
        db waits, at no cost. To see the queue press Ctrl-b :, type "claims panel" and press Enter; Esc
        leaves it. Then press Enter here.

- agent: overview-
  when: Release staging
  steps:
    - call: {verb: release, args: {resource: staging}}
    - say: Fleet tells db that its turn has come.

- agent: db-
  when: You now hold staging
  steps:
    - think: 1
    - call:
        verb: report_issue
        args:
          title: An order can have a negative amount
          detail: "`orders.cents` has no `CHECK`, and staging took an order of -500."
          severity: high
    - call: {verb: release, args: {resource: staging}}
    - call:
        verb: send_message
        args: {to: overview-, subject: The migrations run, body: "I reported what else I saw, and released staging."}

- agent: overview-
  when: I reported what else I saw
  steps:
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: Thank you.}}
    - say: db found something severe. Ctrl-b a shows it; Enter reads it, and m hands it over.
    - menu
