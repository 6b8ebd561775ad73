# The specialists fix the bug between them. One drifts from the diagram and is caught, and the operator reviews both.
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
        First db asks permission.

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
    - edit: {path: db/queries.py, old: "def count_orders(", new: "from api.paging import SIZE as LIMIT\n\n\ndef count_orders("}
    - say: I took a short cut. Fleet says that this import goes against the diagram. I hand it in all the same.
    - call: {verb: wrap_up, args: {message: Take the limit from paging}}

- agent: overview-
  when: Decide on the work of db
  steps:
    - say: That is drift. The diagram has api call db, and db has just imported from api. Fleet held the work for me.
    - think: 1
    - call:
        verb: send_back
        args: {id: db-, note: The queries must not know of paging. Keep a limit of your own.}
    - tip: |
        I sent it back. Next, review db's work: Ctrl-b a, Enter to read it, and y.
        Then api has a question, and work of its own to review.

- agent: db-
  when: Keep a limit of your own
  steps:
    - edit: {path: db/queries.py, old: from api.paging import SIZE as LIMIT, new: LIMIT = 100}
    - call: {verb: wrap_up, args: {message: Index the orders}}
    - tip: "Review it from any pane: Ctrl-b a, then y."

- agent: db-
  when: "Your hand-in was merged: Index the orders"
  steps:
    - call:
        verb: reply_to_thread
        args: {thread: "{thread:api-}", close: true, body: "Added `orders_by_customer`. It is on main."}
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
    - say: Now I hand it in. Fleet checks who owns each file, and asks for your review.
    - call: {verb: wrap_up, args: {message: Record the limit on a page}}
    - tip: "The last review: Ctrl-b a, then y."

- agent: api-
  when: "Your hand-in was merged: Record the limit on a page"
  steps:
    - call:
        verb: reply_to_thread
        args:
          thread: "{thread:overview-}"
          close: true
          body: The page count rounded down. The fix is on main.
    - say: Fixed, and reported to the architect, who is at Ctrl-b 1.
