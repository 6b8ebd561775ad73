# The specialists fix the bug between them, and turn to the operator only for what is theirs to decide.
- agent: api-
  when: Find the cause, and fix it
  steps:
    - read: api/paging.py
    - think: 1
    - reply: Found it. The last page is not counted.
    - edit: {path: api/paging.py, old: total // SIZE, new: (total + SIZE - 1) // SIZE}
    - commit: Count the last page
    - say: It is slow too. The schema is db's, so I ask.
    - call:
        verb: send_message
        args:
          to: db-
          subject: Index orders by customer?
          body: Each page scans the whole of `orders`, twice. Could you add an index on `customer`?

- agent: overview-
  when: The last page is not counted
  steps:
    - say: They can settle it between them. Ctrl-b 2 and Ctrl-b 3 go to their panes.
    # On a small screen only one pane shows, so this one tells of what the others will ask.
    - tip: |
        Each time the top bar says "needs you", press Ctrl-b a.
        First db asks permission, then api asks a question.

- agent: db-
  when: Index orders by customer?
  steps:
    - think: 1
    - tip: "Allow it from any pane: Ctrl-b a, then y."
    - permit:
        step:
          write:
            path: db/migrations/2_index.sql
            text: |
              CREATE INDEX orders_by_customer ON orders (customer, id);
        otherwise:
          - call:
              verb: reply_to_thread
              args: {thread: "{thread}", close: true, body: "The operator said no, so there is no index."}
          - say: No index, then. I have told api.
    - call: {verb: wrap_up, args: {message: Index orders by customer, wait: true}}
    - call:
        verb: reply_to_thread
        args: {thread: "{thread}", close: true, body: "Added `orders_by_customer`. It has landed on main."}
    - say: Done, and the thread is closed.

- agent: api-
  when: "Re: Index orders by customer?"
  steps:
    - think: 0.5
    - call:
        verb: ask_operator
        args:
          question: What is the most that one page may hold?
          options: [20 orders, 50 orders, 100 orders]
    - tip: "A question for you: Ctrl-b a, then 1, 2 or 3."

- agent: api-
  when: "Re: What is the most that one page may hold?"
  steps:
    - edit: {path: docs/api.md, old: Their size is not settled., new: "The most on a page: {body}."}
    - say: Now I hand it in. Fleet checks who owns each file, and merges it.
    - call: {verb: wrap_up, args: {message: Record the limit on a page}}

- agent: api-
  when: "Your hand-in was merged: Record the limit on a page"
  steps:
    - call:
        verb: reply_to_thread
        args:
          thread: "{thread:overview-}"
          close: true
          body: The page count rounded down. The fix has landed on main.
    - say: Fixed, and reported to the architect, who is at Ctrl-b 1.
