# The architect reads the project, and writes down what it finds.
- agent: overview-
  steps:
    - say: >-
        Welcome to fleet. I am the architect of this scratch project, a small shop. I follow a script, so
        the tour needs no account. The terminals, the mail and the commits are real.
    - offer: Read the code and write the spec
    - tip: Press Enter to send the prompt below.

- agent: overview-
  when: Read the code and write the spec
  steps:
    - read: README.md
    - read: api/orders.py
    - read: db/queries.py
    - think: 0.5
    - write:
        path: home:spec.md
        text: |
          # Spec
          The shop lets a customer list their orders.

          ## It must
          - Show **every** order, on exactly one page.
          - Stay quick for a customer with thousands of orders.

          ## It must not
          - Keep money in anything but whole cents.
    - write:
        path: home:architecture.md
        text: |
          # Architecture
          Requests go one way: `api/` calls `db/`.

          | Part | Job | Looked after by |
          |---|---|---|
          | `api/` | HTTP and paging | `api` |
          | `db/` | The schema and every query | `db` |

          ```mermaid
          C4Container
            title Shop
            Person(customer, "Customer")
            Container(orders, "Orders", "Python", "Lists a customer's orders", $link="api/orders.py")
            Container(paging, "Paging", "Python", "Counts the pages", $link="api/paging.py")
            Container(queries, "Queries", "Python", "All of the SQL", $link="db/queries.py")
            ContainerDb(schema, "Schema", "SQL", $link="db/migrations")
            Rel(customer, orders, "lists orders", "HTTP")
            Rel(orders, paging, "asks for offsets")
            Rel(orders, queries, "fetches rows")
            Rel(queries, schema, "reads")
          ```

          ## Decisions
          - No SQL outside `db/`.
    - say: I keep the spec and the architecture, and route the work. I write no code.
    - offer: Some orders never show. Fix it
    - tip: |
        To read them, press Ctrl-b then /, and type "arch". Esc goes back.
        Then press Enter here, to report a bug.
