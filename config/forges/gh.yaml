# How fleet talks to GitHub. `merge.forge` in fleet.yaml replaces these one by one; see config/reference/fleet.yaml.
find: gh pr list --head "$FLEET_BRANCH" --base "$FLEET_TARGET" --state open --json url,isCrossRepository
open: gh pr create --head "$FLEET_BRANCH" --base "$FLEET_TARGET" --title "$FLEET_TITLE" --body-file "$FLEET_BODY_FILE"
status: gh pr view "$FLEET_PR_URL" --json state,headRefOid,mergeCommit,mergeable,reviewDecision,statusCheckRollup,reviews,comments
# `gh pr view` leaves out the comments on lines.
comments: gh api --hostname "$FLEET_PR_HOST" --paginate "repos/$FLEET_PR_REPO/pulls/$FLEET_PR_NUMBER/comments"
# It has no field for a merge queue either.
queue: >-
  gh api graphql --hostname "$FLEET_PR_HOST" -f url="$FLEET_PR_URL" -f query='query($url: URI!) { resource(url: $url) {
  ... on PullRequest { timelineItems(last: 1, itemTypes: [ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT]) {
  nodes { ... on RemovedFromMergeQueueEvent { id reason } } } } } }'
