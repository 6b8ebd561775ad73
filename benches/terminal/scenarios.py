"""What is measured. CPU and memory cover every process of the multiplexer, and not the panes' programs."""

import math
import random
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic as now

from ..pane import END, READY, RECORDED, SPINNER
from ..processes import context_switches, cpu_seconds, megabytes, require, total
from ..screen import ROWS
from .muxes import Bare, Mux

Figures = dict[str, float]
KEYS, SCROLLBACK, DRAIN_BYTES = READY, 10_000, 50_000_000
WORDS = "request worker cache compiled module session retry parsed flushed socket index queue"


def write_logs(folder: Path) -> None:
    rng, words = random.Random(1), WORDS.split()
    levels = ["32mINFO ", "32mINFO ", "34mDEBUG", "33mWARN ", "1;31mERROR"]
    log = "".join(
        f"\x1b[2m12:{n // 600:02}:{n / 10 % 60:06.3f}\x1b[0m \x1b[{rng.choice(levels)}\x1b[0m "
        f"\x1b[38;5;{rng.randrange(17, 230)}m{rng.choice(words)}::{rng.choice(words)}\x1b[0m "
        f"{' '.join(rng.choices(words, k=rng.randint(3, 9)))} id=\x1b[36m{rng.getrandbits(32):08x}\x1b[0m\n"
        for n in range(SCROLLBACK + ROWS)
    ).encode()
    long = log * (DRAIN_BYTES // len(log) + 1)
    (folder / "short.log").write_bytes(log)
    (folder / "long.log").write_bytes(long[: long.index(b"\n", DRAIN_BYTES) + 1])


def check_history(mux: Mux, index: int, lines: list[str]) -> None:
    """No figure counts if the pane's last 10,000 lines are not all there, in order."""
    history = mux.history(index)
    require(history is None or "\n".join(lines[-SCROLLBACK:]) in history, f"pane {index} has lost history")


def plain_lines(log: Path) -> list[str]:
    return re.sub(r"\x1b\[[\d;]*m", "", log.read_text()[-4_000_000:]).splitlines()


def echo(mux: Mux, floods: int = 0, over_ssh: bool = False) -> Figures:
    """Keys go out every 20 to 50 ms, echoed or not, so a stall counts against every key that it delays."""
    mux.over_ssh = over_ssh
    mux.open(["echo"] + ["flood"] * floods)
    mux.cue()
    mux.watch(0.5)
    written = {pid: total(f"/proc/{pid}/io", "wchar") for pid in mux.panes[1:]}
    sent, gaps = [], random.Random(1)
    for _ in range(KEYS):
        sent.append(now())
        mux.screen.send(b"a")
        mux.watch(gaps.uniform(0.02, 0.05))
    taken = [(total(f"/proc/{pid}/io", "wchar") - n) / 1e6 / (now() - sent[0]) for pid, n in written.items()]
    mux.wait_marker(KEYS - 1, "the last key's echo")
    # Each echo overwrites the one before, so a later echo on the screen also accounts for earlier keys.
    shown = [next(at for n, at in mux.screen.marks if key <= n < KEYS) for key in range(KEYS)]
    delays = sorted((end - start) * 1e3 for start, end in zip(sent, shown, strict=True))
    require(delays[0] > 0 and all(taken), "an echo came before its key, or a flood made no progress")
    figures = {"p50 ms": statistics.median(delays), "p99 ms": delays[math.ceil(KEYS * 0.99) - 1]}
    return figures | ({"flood taken MB/s": sum(taken)} if floods else {})


def drain(mux: Mux, role: str) -> Figures:
    mux.open([role])
    cpu, began = cpu_seconds(mux.processes()), mux.cue()
    figures = {"time s": mux.wait_marker(END, "the end of the output") - began}
    if isinstance(mux, Bare):
        return figures
    figures["CPU s"] = cpu_seconds(mux.processes()) - cpu
    numbers = [str(number) for number in range(1_990_000, 2_000_001)]
    check_history(mux, 0, plain_lines(mux.home.parent / "long.log") if role == "log" else numbers)
    return figures


def agents(mux: Mux, tiled: bool = True, with_panels: bool = False) -> Figures:
    mux.with_panels = with_panels
    mux.open(["agent"] * 16, tiled)
    mux.cue()
    mux.watch(1)
    cpu, received, began = cpu_seconds(mux.processes()), mux.screen.received, now()
    mux.watch(5)
    cpu, seconds = cpu_seconds(mux.processes()) - cpu, now() - began
    for pane in range(16):  # those on the screen must really move, and the hidden must really be hidden
        spinner = [n for n, at in mux.screen.marks if at > began and (n - SPINNER) // 10 == pane]
        frames = sum(one != other for one, other in zip(spinner, spinner[1:], strict=False))
        is_right = frames >= 25 if tiled or pane == 0 else not spinner
        require(is_right, f"pane {pane} showed {frames} of 50 frames")
    return {"CPU %": cpu / seconds * 100, "sent KB/s": (mux.screen.received - received) / seconds / 1e3}


def replay(mux: Mux) -> Figures:
    """A turn of four real CLIs, side by side. Each pane must end with the model's last word."""
    mux.open(["replay"] * len(RECORDED))
    cpu, received = cpu_seconds(mux.processes()), mux.screen.received
    mux.cue()
    for index in range(len(RECORDED)):
        mux.wait_marker(END + index, f"the end of pane {index}")
    figures = {"CPU ms": (cpu_seconds(mux.processes()) - cpu) * 1e3}
    for index in range(len(RECORDED)):
        history = mux.history(index)
        require(history is None or "Finis." in history, f"pane {index} lacks the end of the answer")
    return figures | {"sent KB": (mux.screen.received - received) / 1e3}


def idle(mux: Mux) -> Figures:
    mux.open(["quiet"] * 16)
    mux.watch(1)
    before = context_switches(mux.processes())
    mux.watch(10)
    after = context_switches(mux.processes())
    return {"wake-ups in 10 s": sum(count - before.get(thread, 0) for thread, count in after.items())}


def memory(mux: Mux) -> Figures:
    mux.open(["history"] * 32, tiled=False)
    mux.cue()
    mux.wait(lambda: len(list(mux.home.glob("done-*"))) == 32, "every pane's output to be parsed")
    mux.watch(1)
    figures = {"PSS MB": megabytes(mux.processes())}
    lines = plain_lines(mux.home.parent / "short.log")
    for index in range(32):
        check_history(mux, index, lines)
    return figures


def attach(mux: Mux) -> Figures:
    """The median of five, each after the last client's terminal has hung up."""
    mux.open(["quiet"])
    times = []
    for _ in range(5):
        mux.screen.send(b"a")  # zellij keeps the terminal's answers only once a key has been pressed
        mux.watch(0.3)
        mux.screen.pty.close()
        mux.screen.process.wait(1)
        time.sleep(0.3)
        mux.connect()
        times.append(mux.wait_marker(READY, "the pane to be shown") - mux.screen.started)
    return {"time ms": statistics.median(times) * 1e3}


def slow_link(mux: Mux) -> Figures:
    """Ctrl-C after 3 s of flood at 64 KB/s. After 12 s the wait is given up."""
    mux.open(["flood"])
    mux.screen.throttled, quiet = True, mux.screen.received
    mux.cue()
    mux.watch(3)
    require(mux.screen.received > quiet + 1000, "the flood did not reach the client")
    began = now()
    mux.screen.send(b"\x03")
    mux.watch(12, until=END)
    mux.screen.throttled = False
    return {"Ctrl-C ms, 12000 at most": min(12, mux.wait_marker(END, "the answer to Ctrl-C") - began) * 1e3}


SCENARIOS: dict[str, Callable[[Mux], Figures]] = {
    "echo": echo,
    "echo-ssh": partial(echo, over_ssh=True),
    "echo-flood": partial(echo, floods=3),
    "drain": partial(drain, role="log"),
    "drain-lines": partial(drain, role="lines"),
    "agents": agents,
    "agents-hidden": partial(agents, tiled=False),
    "agents-panels": partial(agents, with_panels=True),
    "replay": replay,
    "idle": idle,
    "memory": memory,
    "attach": attach,
    "slow-link": slow_link,
}
