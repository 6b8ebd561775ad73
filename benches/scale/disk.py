"""Sends messages that are each committed alone, and fails if the two histories outgrow the home."""

import random
import subprocess
from functools import partial
from pathlib import Path

from ..processes import require
from ..report import number, table
from .history import prose
from .site import scratch_site, until

MESSAGES = 2000
# How many times the home's own files both histories may take.
LIMIT = 5


def sizes(*folders: Path) -> tuple[float, float]:
    """Megabytes in the files, and in the blocks that they and their folders take."""
    found = [(path.is_file(), path.lstat()) for folder in folders for path in folder.rglob("*")]
    in_files = sum(facts.st_size for is_file, facts in found if is_file)
    return in_files / 1e6, sum(facts.st_blocks * 512 for _, facts in found) / 1e6


def measure(binary: str) -> None:
    rng = random.Random(4)
    with scratch_site(binary) as site:
        site.start({})
        for name in ("a0", "a1"):
            site.spawn(name, worktree=False)
        home, state = site.project / ".fleet", Path(site.link.call("status")["state"])

        def is_committed(message: str) -> bool:
            search = ["git", "-C", str(home), "grep", "-qF", message, "HEAD", "--", "state"]
            return subprocess.run(search, env=site.env, check=False).returncode == 0

        for count in range(MESSAGES):
            sent = site.link.call("send_message", "a0", to="a1", subject=prose(rng, 5), body=prose(rng, 80))
            # It commits as it ends, and otherwise only after some seconds of quiet.
            site.restart()
            until(partial(is_committed, sent["id"]), f"commit {count}")
        site.run(binary, "kill-server")
        whole, inner, both = sizes(home), sizes(home / ".git"), sizes(home / ".git", state / "home.git")
        # The site ends by stopping it.
        site.run(binary, "start", "--bare")
    own = [total - part for total, part in zip(whole, inner, strict=True)]
    rows = [
        [name, number(mine), number(kept), number(kept / mine)]
        for name, mine, kept in zip(("in files", "in blocks"), own, both, strict=True)
    ]
    print(table([f"{MESSAGES} messages", "home MB", "histories MB", "ratio"], rows), end="\n\n")
    require(
        all(kept < LIMIT * mine for mine, kept in zip(own, both, strict=True)), "the histories are too large"
    )
