# After the tour: the gate stops an edit of a colleague's file, and the owner lends it.
- agent: overview-
  when: Show me the gate
  steps:
    - say: db owns `db/`, says ownership.yaml. Watch api try to edit there.
    - call:
        verb: send_message
        args: {to: api-, subject: Note the page size, body: Say in the queries how large a page is.}
    - tip: Ctrl-b w leads to api's pane, and Ctrl-b t to the timeline.

- agent: api-
  when: Say in the queries how large a page is
  steps:
    - &note
      write: {path: db/PAGES.md, text: "A page is counted in orders, not in lines.\n"}
    - say: Denied, and told whom to ask.
    - call:
        verb: send_message
        args: {to: db-, subject: May I add a note?, body: I would like to write db/PAGES.md.}

- agent: db-
  when: I would like to write db/PAGES.md
  steps:
    - think: 1
    - call: {verb: reply_to_thread, args: {thread: "{thread}", close: true, body: Go ahead.}}
    - call: {verb: grant_access, args: {to: api-, paths: [db/PAGES.md]}}

- agent: api-
  when: You may edit db/PAGES.md
  steps:
    - *note
    - commit: Note how pages are counted
    - call:
        verb: reply_to_thread
        args: {thread: "{thread:overview-}", close: true, body: "Noted, once db had lent me the file."}

- agent: api-
  when: "Re: May I add a note?"
  steps:
    - say: db agrees. I wait for its grant.

- agent: overview-
  when: once db had lent me the file
  steps:
    - say: The gate denied the edit, db granted that one file, and the edit went through.
    - menu
