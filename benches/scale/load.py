"""A key's echo while a merge, a reindex and a burst of mail run, beside that of a bare PTY."""

import os
import random
import signal
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import monotonic as now

from .. import pane
from ..processes import require
from ..screen import Screen
from .costs import ROUNDS, Figures, wait_until_quiet
from .history import write_document
from .site import Site, until

# One load lasts for only a few keys.
LOADS = 5


def merge(site: Site) -> None:
    link = site.connect()
    worktree = next(Path(each["worktree"]) for each in link.call("list_fleet")["agents"] if each["worktree"])
    for path in list((worktree / "src/a0").rglob("*.rs"))[:100]:
        path.write_text(f"// Rewritten at {now()}\n")
    result = link.call("wrap_up", "a0", message="Rewrite", wait=True)
    require(result["outcome"] == "merged", f"the merge gave {result}")


def reindex(site: Site) -> None:
    """Adds a thousand documents, and waits until the last can be found."""
    rng, link, word = random.Random(2), site.connect(), f"zymurgy{os.getpid()}x"
    folder = Path(tempfile.mkdtemp(dir=site.project / "docs"))
    for number in range(999):
        write_document(folder / f"{number}.md", rng)
    (folder / "last.md").write_text(f"# {word}\n")
    until(lambda: link.call("search_docs", query=word)["hits"], "the index")


def burst(site: Site) -> None:
    letter = {"subject": "News", "body": "word " * 100}
    site.connect().burst(
        (f"a{4 + n % 3}", "send_message", {"to": f"a{7 + n % 3}", **letter}) for n in range(1000)
    )


class Typist:
    """Types at the echoing program: in a pane with the side panels on, or else on a bare PTY."""

    def __init__(self, site: Site, in_pane: bool) -> None:
        home = Path(tempfile.mkdtemp(dir=site.root))
        program, self.typed = [sys.executable, "-IS", pane.__file__, "echo", "0", str(home)], 0
        if in_pane:
            site.link.call("run_pane", name=home.name, command=program)
            site.run(site.binary, "layout", "tabs")
        self.screen = site.attach(home.name) if in_pane else Screen(program, site.env, site.project)
        until((home / "pid-0").is_symlink, "the program to start")
        for number in (signal.SIGUSR1, signal.SIGUSR2):
            os.kill(int(os.readlink(home / "pid-0")), number)
            self.screen.settle(0.5)

    def key(self) -> float:
        screen = self.screen
        screen.settle(0)
        screen.marks.clear()
        began, marker, self.typed = now(), self.typed % pane.READY, self.typed + 1
        screen.send(b"a")
        while not screen.seen(marker):
            require(screen.pump(30), "a key was not echoed")
        while now() < began + 0.02:
            screen.pump(began + 0.02 - now())
        return (screen.seen(marker)[0] - began) * 1e3


def under_load(site: Site, typist: Typist) -> tuple[list[float], float]:
    """The keys for which all three parts of the load lasted, and the slowest key until the last had ended."""
    wait_until_quiet(site)
    load = [get_context("fork").Process(target=part, args=[site]) for part in (merge, reindex, burst)]
    busy, worst = list[float](), 0.0
    for process in load:
        process.start()
    while any(alive := [process.is_alive() for process in load]):
        took = typist.key()
        busy += [took] if all(alive) else []
        worst = max(worst, took)
    require(all(process.exitcode == 0 for process in load), "a part of the load failed")
    return busy, worst


def echo(site: Site) -> Figures:
    figures = Figures()
    for name, in_pane in (("bare echo", False), ("echo", True)):
        typist = Typist(site, in_pane)
        wait_until_quiet(site)
        quiet = median(typist.key() for _ in range(ROUNDS))
        loads = [under_load(site, typist) for _ in range(LOADS)]
        loaded = median(took for busy, _ in loads for took in busy)
        typist.screen.pty.close()
        figures |= {
            f"{name}, quiet": quiet,
            f"{name}, loaded": loaded,
            f"{name}, loaded / quiet": loaded / quiet,
            f"{name}, worst": max(worst for _, worst in loads),
        }
    return figures
