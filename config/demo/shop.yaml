# The demo's project: each file's path, and its text.
README.md: |
  # Shop
  A small order service: customers place orders, and list them a page at a time.

  - `api/` answers HTTP requests. See [the API](docs/api.md).
  - `db/` holds the schema and every query. See [the database](docs/database.md).
docs/api.md: |
  # The API

  ## Listing orders
  `GET /customers/{id}/orders?page=1` lists a customer's orders, the newest first.

  | Field | Meaning |
  |---|---|
  | `orders` | The orders on this page |
  | `pages` | How many pages there are |

  ## Paging
  Pages count from 1. Their size is not settled.
docs/database.md: |
  # The database

  ## Migrations
  The files in `db/migrations/` run in order, and are never edited once released.

  ## Money
  Amounts are whole cents.
api/orders.py: |
  from api import paging
  from db import queries


  def list_orders(connection, customer, page=1):
      total = queries.count_orders(connection, customer)
      rows = queries.orders(connection, customer, paging.SIZE, paging.offset(page))
      return {"orders": rows, "pages": paging.pages(total)}
api/paging.py: |
  SIZE = 20


  def offset(page):
      return (page - 1) * SIZE


  def pages(total):
      return total // SIZE
db/queries.py: |
  def count_orders(connection, customer):
      query = "SELECT count(*) FROM orders WHERE customer = ?"
      return connection.execute(query, (customer,)).fetchone()[0]


  def orders(connection, customer, limit, offset):
      query = "SELECT id, cents FROM orders WHERE customer = ? ORDER BY id DESC LIMIT ? OFFSET ?"
      return connection.execute(query, (customer, limit, offset)).fetchall()
db/migrations/1_orders.sql: |
  CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL,
    cents INTEGER NOT NULL
  );
