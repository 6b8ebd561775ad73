# The defaults. Yours go in $XDG_CONFIG_HOME/fleet/config.yaml (usually ~/.config/fleet/config.yaml);
# give only what you change. Keys are named as in tmux, and `none` unbinds one.

theme: auto # a theme's name; auto follows the terminal's background
colors: auto # or truecolor, 256, 16, none
ascii: auto # true draws with ASCII alone; auto follows the locale
mouse: true
layout: auto # or tile, main, tabs: how a screen starts, until you choose there
panels: auto # true docks both wherever agents keep their room; false docks none
copy_keys: vi # or emacs

history: 10000 # lines of scrollback in each pane
away: 5m # after this long with no client, attaching shows what happened; or off

notify:
  bell: true # when something needs you
  desktop: true # by OSC 9 and 777, which cross ssh
  command: [] # a program and its arguments, run then too, attached or not

prefix: C-b
repeat: 0.5 # seconds in which a key that moves or resizes works again without the prefix

keys:
  # After the prefix. The prefix itself, pressed again, goes to the pane.
  prefix:
    a: needs
    Tab: next-needy
    u: recap
    U: usage
    w: switch
    f: switch
    "'": switch
    s: fleets
    m: message
    A: spawn-agent
    j: do
    J: drop-job
    P: pause
    X: stop-turns
    "@": promote
    /: search-docs
    g: agents
    b: bus
    t: timeline
    D: docs
    M: map
    G: git
    h: toggle-panels
    c: new-window
    n: next-window
    p: previous-window
    l: last-window
    ",": rename-window
    "&": kill-window
    "%": split-right
    '"': split-below
    S: shell-here
    o: next-pane
    O: previous-pane
    ";": last-pane
    Left: pane-left
    Right: pane-right
    Up: pane-up
    Down: pane-down
    "1": pane-1
    "2": pane-2
    "3": pane-3
    "4": pane-4
    "5": pane-5
    "6": pane-6
    "7": pane-7
    "8": pane-8
    "9": pane-9
    "0": pane-10
    z: zoom
    Space: next-layout
    E: even-out
    C-Left: nudge-left
    C-Right: nudge-right
    C-Up: nudge-up
    C-Down: nudge-down
    M-Left: resize-left
    M-Right: resize-right
    M-Up: resize-up
    M-Down: resize-down
    "{": swap-previous
    "}": swap-next
    "!": break-pane
    .: move-pane
    T: rename-pane
    R: rerun-pane
    x: kill-pane
    "[": copy-mode
    PPage: scroll-back
    "]": paste
    "=": choose-buffer

    e: edit-scrollback
    ":": palette
    "?": help
    r: redraw
    d: detach

  # The same actions, with no prefix. A pane never gets these keys.
  direct: {}

  # In copy mode.
  copy:
    h: left
    Left: left
    BSpace: left
    l: right
    Right: right
    k: up
    Up: up
    j: down
    Down: down
    w: next-word
    b: previous-word
    e: word-end
    W: next-space
    B: previous-space
    E: space-end
    "0": line-start
    Home: line-start
    ^: indentation
    $: line-end
    End: line-end
    "{": previous-paragraph
    "}": next-paragraph
    "%": matching-bracket
    f: jump-forward
    F: jump-backward
    t: jump-to-forward
    T: jump-to-backward
    ";": jump-again
    ",": jump-reverse
    H: top-line
    M: middle-line
    L: bottom-line
    g: history-top
    G: history-bottom
    C-y: scroll-up
    K: scroll-up
    C-e: scroll-down
    J: scroll-down
    C-u: half-page-up
    C-d: half-page-down
    C-b: page-up
    PPage: page-up
    C-f: page-down
    NPage: page-down
    /: search-forward
    "?": search-backward
    n: search-again
    N: search-reverse
    "*": search-word-forward
    "#": search-word-backward
    v: select
    Space: select
    V: select-line
    C-v: rectangle
    o: other-end
    y: copy
    Enter: copy
    D: copy-to-line-end
    Escape: clear
    q: cancel
    C-c: cancel

  # In panels and dialogs. Where text is being typed, letters and the keys under `edit` go to the text.
  list:
    k: up
    Up: up
    C-p: up
    j: down
    Down: down
    C-n: down
    h: left
    Left: left
    l: right
    Right: right
    PPage: page-up
    C-u: page-up
    NPage: page-down
    C-d: page-down
    Space: page-down
    g: top
    Home: top
    G: bottom
    End: bottom
    Tab: next
    BTab: previous
    Enter: open
    C-s: submit
    /: filter
    y: accept
    n: refuse
    r: reply
    m: write
    a: add
    e: edit
    z: zoom
    Z: sleep
    A: adopt
    T: rename
    D: remove
    x: close
    L: launch
    R: retry
    C: check
    X: drop-job
    d: diff
    p: pager
    s: stage
    S: stage-all
    c: commit
    P: push
    W: wrap-up
    w: why
    "]": next-hunk
    "[": previous-hunk
    "?": help
    Escape: back

    q: back
    C-c: back

  # In a text field.
  edit:
    Left: left
    C-b: left
    Right: right
    C-f: right
    M-b: word-left
    C-Left: word-left
    M-f: word-right
    C-Right: word-right
    Home: line-start
    C-a: line-start
    End: line-end
    C-e: line-end
    BSpace: erase
    C-h: erase
    DC: delete
    C-d: delete
    C-w: erase-word
    M-BSpace: erase-word
    C-u: erase-to-start
    C-k: erase-to-end
    C-j: newline
    S-Enter: newline
    M-Enter: newline

  # After the prefix: a shell line to run in a popup, as in `L: lazygit`; or one of fleet's, as in `F: fleet outlook`.
  run: {}
