# Who may edit what. Proposed from {source}: rename, merge and delete as you see fit.
# A change takes effect when you save.

# Patterns match as in .gitignore, and the most specific wins. A path is shared while nobody
# owns it, or while its owner has never been spawned.
owners:
{owners}

# Anyone may edit these, whoever owns the folder.
exempt:
  - "**/tests/**"
  - "**/test/**"
  - "**/__tests__/**"
  - "*_test.go"
  - "test_*.py"
  - "*.test.*"
  - "*.spec.*"
  - "*.lock"
  - "package-lock.json"
  - "pnpm-lock.yaml"
  - "go.sum"
{exempt}

# What a rule forbids is refused, and its author is told `why`. It may have `forbid_import` (paths or packages),
# `forbid_code` (an ast-grep pattern) or `forbid` (a regex for added lines).
# rules:
#   - in: "src/api/**"
#     forbid: 'SELECT .* FROM'
#     why: Queries belong in the database layer.
