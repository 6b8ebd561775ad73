# What the agents do in the guide's examples. config/demo/README.md has the form.
- agent: fix-last-page-
  when: fix the last page
  steps:
    - edit: {path: api/paging.py, old: total // SIZE, new: (total + SIZE - 1) // SIZE}
    - call: {verb: wrap_up, args: {message: Count the last page}}

- agent: api-
  when: How large is a page?
  steps:
    - call: {verb: save_context, args: {text: "## Lessons\n- A page holds `SIZE` orders."}}
    - reply: Twenty orders. It is SIZE in api/paging.py.

- agent: api-
  when: Make a page hold 50 orders
  steps:
    - edit: {path: api/paging.py, old: SIZE = 20, new: SIZE = 50}
    - call: {verb: wrap_up, args: {message: Hold 50 orders on a page}}

- agent: api-
  when: Say so in the docs too
  steps:
    - edit: {path: docs/api.md, old: Their size is not settled., new: Each holds 50 orders.}
    - call: {verb: wrap_up, args: {message: Document the size of a page}}

- agent: db-
  when: Let callers leave out the limit
  steps:
    - edit: {path: db/queries.py, old: "def count_orders(", new: "from api.paging import SIZE\n\n\ndef count_orders("}
    - call: {verb: wrap_up, args: {message: Take the limit from paging}}
