"""The processes that a benchmark has caused to exist: what they cost, and ending them."""

import ctypes
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

TICKS = os.sysconf("SC_CLK_TCK")
PR_SET_CHILD_SUBREAPER = 36
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def require(condition: object, problem: str) -> None:
    if not condition:
        raise RuntimeError(problem)


def adopt_orphans() -> None:
    """Keeps daemons among our descendants, and lets a signal unwind to the code that ends them."""
    require(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "cannot become a subreaper")
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat that follow the command's name."""
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()


def is_alive(pid: int) -> bool:
    return stat(pid)[0] != "Z"


def total(path: str | Path, key: str) -> int:
    """The sum of the lines in a /proc file whose name matches `key`."""
    return sum(map(int, re.findall(rf"(?m)^{key}:\s+(\d+)", Path(path).read_text(errors="replace"))))


def descendants(skip: set[int]) -> dict[int, int]:
    """Our descendants outside the subtrees of `skip`, each with its parent."""
    parents: dict[int, int] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError, IndexError):
            parents[pid] = int(stat(pid)[1])
    found: dict[int, int] = {}
    level = {os.getpid()}
    while level := {pid for pid, parent in parents.items() if parent in level and pid not in skip}:
        found |= {pid: parents[pid] for pid in level}
    return found


def cpu_seconds(pids: list[int]) -> float:
    """Includes threads that have ended and helpers that were reaped."""
    seconds = 0.0
    for pid in pids:
        with suppress(OSError):
            clock = ~pid << 3 | 2  # what clock_getcpuclockid gives
            seconds += time.clock_gettime(clock) + sum(map(int, stat(pid)[13:15])) / TICKS
    return seconds


def context_switches(pids: list[int]) -> dict[Path, int]:
    """By thread."""
    switches: dict[Path, int] = {}
    for thread in (thread for pid in pids for thread in Path(f"/proc/{pid}").glob("task/*/status")):
        with suppress(OSError):
            switches[thread] = total(thread, r"\w+_ctxt_switches")
    return switches


def megabytes(pids: list[int]) -> float:
    """Proportional set size, swap included."""
    return (
        sum(total(f"/proc/{pid}/smaps_rollup", "(?:Swap)?Pss") for pid in pids if is_alive(pid)) * 1024 / 1e6
    )


def others_cpu_seconds() -> float:
    """The CPU time so far of everything on the machine but us and the children that we have reaped."""
    user, nice, system, _, _, irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + irq + softirq + steal) / TICKS - sum(os.times()[:4])


def end_all(spared: set[int]) -> None:
    """Kills only our own unreaped children, whose ids cannot have been reused, until none is left."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    while children := [pid for pid, parent in descendants(spared).items() if parent == os.getpid()]:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
