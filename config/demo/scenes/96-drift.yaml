# After the tour: an import against the diagram is caught at the edit, and the architect sends it back.
- agent: overview-
  when: Show me drift being caught
  steps:
    - say: In the diagram, requests go one way, from `api/` to `db/`. Watch db take a short cut.
    - call:
        verb: send_message
        args: {to: db-, subject: Give the query a default, body: Let callers leave out how many rows they want.}
    - tip: Ctrl-b w leads to db's pane, and Ctrl-b M to the diagram.

- agent: db-
  when: Let callers leave out how many rows they want
  steps:
    - call: {verb: start_work, args: {name: default-limit}}
    - edit: {path: db/queries.py, old: "def count_orders(", new: "from api.paging import SIZE as LIMIT\n\n\ndef count_orders("}
    - say: fleet says that this import has no arrow, and closes a circle. I hand it in all the same.
    - call: {verb: wrap_up, args: {message: Take the default limit from paging, wait: true}}

- agent: overview-
  when: Decide on the work of db-
  steps:
    - call: {verb: hand_in_diff, args: {id: db-}}
    - think: 1
    - call:
        verb: send_back
        args: {id: db-, note: The queries must not know of paging. Keep a limit of your own.}

- agent: db-
  when: Keep a limit of your own
  steps:
    - edit: {path: db/queries.py, old: from api.paging import SIZE as LIMIT, new: LIMIT = 100}
    - call: {verb: wrap_up, args: {message: Give the queries a limit of their own, wait: true}}
    - call:
        verb: send_message
        args: {to: overview-, subject: The default has landed, body: It needs nothing from api now.}

- agent: overview-
  when: It needs nothing from api now
  steps:
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: Good.}}
    - say: fleet caught the import as it was written, and held the hand-in for me. What landed keeps to the diagram.
    - menu
