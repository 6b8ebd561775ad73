# Copy mode with `copy_keys: emacs`. These are laid over the vi keys.
copy:
  C-b: left
  C-f: right
  C-p: up
  C-n: down
  M-f: word-end
  M-b: previous-word
  C-a: line-start
  C-e: line-end
  M-m: indentation
  "M-{": previous-paragraph
  "M-}": next-paragraph
  C-M-f: matching-bracket
  M-r: middle-line
  M-<: history-top
  M->: history-bottom
  M-v: page-up
  C-v: page-down
  C-s: search-forward
  C-r: search-backward
  C-Space: select
  R: rectangle
  M-w: copy
  C-w: copy
  C-k: copy-to-line-end
  C-g: clear
  Escape: cancel
