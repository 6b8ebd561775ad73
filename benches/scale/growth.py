"""What a long history costs. Each figure is taken as the history grows, in one fleet with no documents."""

import random
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

from ..processes import cpu_seconds, megabytes, require
from ..report import number, table
from .costs import Figures, timed, wait_until_quiet
from .history import converse, prose
from .link import Json
from .site import Site, scratch_site, until

NAMES = [f"a{number}" for number in range(10)]
# The mail at hand and the open segment grow and shrink by turns, so each figure is taken at several points.
POINTS, BETWEEN = 5, 80


def written(pid: int) -> int:
    """The bytes that a process, and the children that it has waited for, have given to files and sockets."""
    return int(Path(f"/proc/{pid}/io").read_text().split("wchar: ")[1].split()[0])


def commit_one(site: Site, rng: random.Random) -> tuple[float, float]:
    """Kilobytes written and milliseconds of CPU, until one more message is committed and indexed."""
    pids = site.processes()
    before = written(pids[0]), cpu_seconds(pids)
    sent = site.link.call(
        "send_message", "a0", to="a1", subject=prose(rng, 5), body=prose(rng, 80), priority="info"
    )
    wait_until_quiet(site)
    listing = ["git", "-C", ".fleet", "ls-tree", "HEAD", "channel/inbox/"]
    until(
        lambda: sent["id"].encode() in subprocess.check_output(listing, cwd=site.project, env=site.env),
        "the commit",
    )
    return (written(pids[0]) - before[0]) / 1e3, (cpu_seconds(pids) - before[1]) * 1e3


def history_costs(site: Site, rng: random.Random, first: str) -> Figures:
    starts, memory, commits = [], [], []
    for _ in range(POINTS):
        converse(site, rng, NAMES, BETWEEN)
        wait_until_quiet(site)
        starts += [site.restart() for _ in range(3)]
        require(site.link.call("read_thread", thread=first)["messages"], "the first thread is gone")
        wait_until_quiet(site)
        memory.append(megabytes(site.processes()[:1]))
        commits.append(commit_one(site, rng))
    return {
        "A restart, ms": median(starts),
        "The server's memory, MB": mean(memory),
        "One more message: written, KB": median(disk for disk, _ in commits),
        "One more message: CPU, ms": median(cpu for _, cpu in commits),
        "Reading the oldest thread, ms": call(site, None, "read_thread", {"thread": first}),
        "A search for a word that all mail has, ms": timed(
            lambda: site.link.call("search_docs", query="refund")
        ),
    }


def call(site: Site, caller: str | None, verb: str, args: Json, times: int = 41) -> float:
    return median(timed(partial(site.link.call, verb, caller, **args)) for _ in range(times))


def backlog_costs(site: Site) -> Figures:
    note = {"to": "a2", "subject": "Hello", "body": "Hello", "priority": "low"}
    return {
        "send_message": call(site, "a1", "send_message", note),
        "check_inbox": call(site, "a3", "check_inbox", {}),
        "list_fleet": call(site, "a1", "list_fleet", {}),
        "owner_of": call(site, "a1", "owner_of", {"path": "src/a.rs"}),
        "report_issue": call(site, "a1", "report_issue", {"title": "It is slow"}),
        "read_issue": call(site, "a1", "read_issue", {"id": "old-0"}),
        "read_task": call(site, None, "read_task", {"id": "t0"}),
        "check_inbox, by the agent with the mail": call(site, "a4", "check_inbox", {}, times=5),
        "status": call(site, None, "status", {}),
        "list_needs, a page": call(site, None, "list_needs", {"limit": 50}),
        "list_threads": call(site, None, "list_threads", {}),
        "list_issues": call(site, "a1", "list_issues", {}),
        "list_tasks": call(site, "a1", "list_tasks", {}),
    }


def pile_up(site: Site, first: int, end: int) -> None:
    """For each number, an issue, three tasks, a message to the operator and ten to an agent.

    One task lies open, one waits for that, and one is queued. Nobody reads the mail.
    """
    issues = site.project / ".fleet/issues"
    issues.mkdir(exist_ok=True)
    for count in range(first, end):
        (issues / f"old-{count}.md").write_text(f"# Issue {count}\nIt is wrong.\n")
    spec = "# Do it\n\nAcceptance:\n- commit\n"
    site.link.burst((None, "add_task", {"id": f"t{count}", "spec": spec}) for count in range(first, end))
    for name, is_after in (("w", True), ("q", False)):
        site.link.burst(
            (None, "add_task", {"id": f"{name}{count}", "spec": spec, "after": [f"t{count}"] * is_after})
            for count in range(first, end)
        )
    site.link.burst((None, "launch_task", {"id": f"q{count}"}) for count in range(first, end))
    for to, times in (("operator", 1), ("a4", 10)):
        note = {"to": to, "subject": "News", "body": "News", "priority": "low"}
        site.link.burst(("a0", "send_message", note) for _ in range(times * (end - first)))


def grow(binary: str, unit: str, sizes: list[int], step: Callable[[Site, int, int], Figures]) -> None:
    with scratch_site(binary) as site:
        site.start({}, runner="true", nodes={"local": {"max_runs": 0}})
        for name in NAMES:
            site.spawn(name, worktree=False)
        columns = []
        for before, size in zip([0, *sizes], sizes, strict=False):
            columns.append(step(site, before, size))
            print(size, columns[-1], file=sys.stderr)
    rows = [
        [figure, *(number(column[figure]) for column in columns), f"{columns[1][figure] / first:.2f}"]
        for figure, first in columns[0].items()
    ]
    print(table([unit, *(f"{size:,}" for size in sizes), "Second / first"], rows), end="\n\n")


def history(binary: str, sizes: list[int]) -> None:
    require(len(sizes) > 1, "history compares sizes: give at least two, as in --sizes 1,10")
    rng, threads = random.Random(1), list[str]()

    def step(site: Site, before: int, size: int) -> Figures:
        threads.append(converse(site, rng, NAMES, size - before))
        return history_costs(site, rng, threads[0])

    grow(binary, "Messages", [10_000 * size for size in sizes], step)


def backlog(binary: str) -> None:
    def step(site: Site, before: int, size: int) -> Figures:
        pile_up(site, before, size)
        wait_until_quiet(site)
        return backlog_costs(site)

    grow(binary, "Issues, tasks and unread mail; ms", [100, 1000], step)
