"""Keeps a fleet at work for a long time, and fails if its memory or its descriptors creep."""

import os
import random
import sys
import time
from itertools import count
from statistics import median
from time import monotonic as now

from ..processes import megabytes, require
from ..report import number, table
from .costs import run_hook
from .history import fill, prose, write_document
from .load import merge
from .site import Site, scratch_site

# Scrollback and the timeline are still filling for this part of the run.
WARM_UP = 0.25
# How much more memory the last quarter may take than the second. Each message is kept, and so costs a little.
GROWTH = 1.1
SPINNER = r"while :; do printf '\r\033[K\033[33m%s\033[m' $(date +%N); sleep 0.1; done"
LOG = "while :; do seq -f 'line %g of a log that never ends' 500; sleep 0.5; done"
# The search, and each panel.
KEYS = (b"\x02/", b"order", b"\x1b", b"\x02b", b"\r", b"\x1b", b"\x02t", b"\x02G", b"\x02M", b"\x02o")


def work(site: Site, turn: int, rng: random.Random) -> None:
    """A little of everything, after which the fleet holds what it did before, and two more messages."""
    link, argv = site.link, [site.binary, "hook", "bench"]
    link.call("run_pane", name="passing", command=["sh", "-c", "seq 3000; exec cat"])
    screen = site.attach("passing")
    for key in KEYS:
        screen.send(key)
        screen.pump(0.1)
    link.call("detach")
    screen.pty.close()
    screen.process.wait()
    link.call("close_pane", name="passing")

    sent = link.call("send_message", "a1", to="a2", subject=prose(rng, 4), body=prose(rng, 80))
    link.call("check_inbox", "a2")
    link.call("reply_to_thread", "a2", thread=sent["thread"], body="Done", close=True)
    link.call("check_inbox", "a1")
    for event in ("UserPromptSubmit", *["PreToolUse", "PostToolUse"] * 40, "Stop"):
        run_hook(site, "a3", {"hook_event_name": event, "tool_name": "Read", "tool_input": {}}, argv)
    write_document(site.project / "docs/changing.md", rng)
    link.call("search_docs", "a4", query=prose(rng, 2))
    if turn % 10 == 0:
        link.call("restart_agent", prefix="a5")
        merge(site)


def measure(binary: str, minutes: float) -> None:
    samples, rng = list[tuple[float, float, int, int]](), random.Random(3)
    with scratch_site(binary) as site:
        fill(site, 1)
        for place, script in enumerate([SPINNER] * 4 + [LOG]):
            site.link.call("run_pane", name=f"busy{place}", command=["sh", "-c", script])
        began, pids = now(), site.processes()
        for turn in count():
            work(site, turn, rng)
            time.sleep(2)
            opened, threads = (sum(len(os.listdir(f"/proc/{p}/{n}")) for p in pids) for n in ("fd", "task"))
            samples.append(((now() - began) / 60 / minutes, megabytes(pids), opened, threads))
            if samples[-1][0] >= 1:
                break
        require(site.processes() == pids, "the server or the keeper was replaced")
    print(f"{len(samples)} turns in {minutes} minutes", file=sys.stderr)
    quarters = [[rest for part, *rest in samples if min(int(part / WARM_UP), 3) == n] for n in range(4)]
    medians = [[median(column) for column in zip(*quarter, strict=True)] for quarter in quarters]
    rows = [[str(place), *map(number, figures)] for place, figures in enumerate(medians, 1)]
    print(table(["quarter", "PSS MB", "descriptors", "threads"], rows), end="\n\n")
    require(medians[3][0] <= medians[1][0] * GROWTH, "memory grows")
    require(medians[3][1] <= medians[1][1], "descriptors grow")
