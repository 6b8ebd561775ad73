# After the tour: a task whose first hand-in is only a claim, and whose last item is for the person to judge.
- agent: overview-
  when: Show me a task with checks
  steps:
    - say: A task ends with what would prove it done. Fleet checks that, and takes nobody's word.
    - call:
        verb: add_task
        args:
          id: refunds
          assignee: db-
          reply_to: operator
          spec: |
            # Keep a record of refunds
            Add a table for them, in a new migration.

            Acceptance:
            - file db/migrations/9_refunds.sql contains "REFERENCES orders"
            - number columns >= 3
            - The names are easy to guess

- agent: db-
  when: Add a table for them, in a new migration
  steps:
    - think: 1
    - write:
        path: db/migrations/9_refunds.sql
        text: |
          CREATE TABLE refunds (
            id INTEGER PRIMARY KEY,
            order_id INTEGER NOT NULL,
            cents INTEGER NOT NULL
          );
    - call: {verb: task_done, args: {item: refunds, note: All done. The table has 3 columns.}}

- agent: db-
  when: Task refunds was not accepted
  steps:
    - say: I forgot the foreign key.
    - think: 1
    - edit:
        path: db/migrations/9_refunds.sql
        old: order_id INTEGER NOT NULL
        new: order_id INTEGER NOT NULL REFERENCES orders
    - commit: Keep a record of refunds
    - call:
        verb: task_done
        args: {item: refunds, note: "The table refunds has 3 columns: id, order_id and cents."}
    - call:
        verb: send_message
        args: {to: overview-, subject: Refunds, body: A check sent my first try back. I have mended it.}

- agent: overview-
  when: A check sent my first try back
  steps:
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: Thank you.}}
    - say: >-
        No machine can say whether the names are good, so that is yours to judge. Press Ctrl-b a, choose the
        task, and then Enter for the evidence, or y to accept it.
    - menu
