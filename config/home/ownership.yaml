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

# An added line that matches `forbid` is refused, and its author is told `why`.
# rules:
#   - in: "src/api/**"
#     forbid: 'SELECT .* FROM'
#     why: Queries belong in the database layer.
