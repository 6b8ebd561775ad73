"""Times are in milliseconds. Each pair is run in turn, and the median of each side is taken."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from ..processes import require
from ..report import number, table
from ..scale.costs import run_hook, timed, wait_until_quiet
from ..scale.site import Site, scratch_site
from . import project

FILES = 10_000
GRIMP = "import grimp, sys; print(grimp.build_graph('shop', cache_dir=sys.argv[1]).count_imports())"


def row(what: str, rounds: int, own: Callable[[], float], other: Callable[[], float]) -> list[str]:
    mine, theirs = (median(side) for side in zip(*((own(), other()) for _ in range(rounds)), strict=True))
    cells = [what, number(mine), number(theirs), f"{mine / theirs:.2f}"]
    print(*cells, file=sys.stderr)
    return cells


def commit(site: Site) -> None:
    site.run("git", "add", "-A")
    site.run("git", "commit", "-q", "-m", "Write the shop")
    site.run("git", "gc", "-q")


def reading(binary: str, ending: str, name: str, peer: list[str], rounds: int) -> list[list[str]]:
    """`peer` is given the folder of its cache as its last argument."""
    with scratch_site(binary) as site:
        imports = project.write(site.project, FILES, ending)
        commit(site)
        output, caches = site.root / "output", [site.root / ".local/state", site.root / "peer"]

        def read(is_peer: bool, is_cold: bool) -> float:
            if is_cold:
                shutil.rmtree(caches[is_peer], ignore_errors=True)
            else:
                with project.path(site.project, 7, ending).open("a") as changed:
                    changed.write("\n")
            argv = [*peer, str(caches[True])] if is_peer else [binary, "map", "--imports", "--json"]
            env = None if is_peer else site.env
            with output.open("w") as out:
                took = timed(lambda: subprocess.run(argv, cwd=site.project, env=env, stdout=out, check=True))
            found = json.loads(output.read_text())
            if not is_peer:
                found = len(found["imports"])
            elif not isinstance(found, int):
                found = found["summary"]["totalDependenciesCruised"]
            require(found == imports, f"{argv[0]} found {found} of {imports} imports")
            return took

        return [
            row(f"{what}, beside {name}", rounds, partial(read, False, is_cold), partial(read, True, is_cold))
            for what, is_cold in (("A cold read", True), ("A read after one changed file", False))
        ]


class Shop:
    """A running fleet with a diagram, and an agent that has a worktree."""

    def __init__(self, site: Site, files: int) -> None:
        self.site, self.round = site, 0
        project.write(site.project, files, ".py")
        commit(site)
        site.start({"a1": ["shop/**"]})
        (site.project / ".fleet/architecture.md").write_text(project.diagram())
        self.folder = Path(site.spawn("a1", worktree=True)["worktree"])
        wait_until_quiet(site)

    def write_ten(self) -> None:
        """Each file gains an import from another box, so that circles are looked for."""
        self.round += 1
        for file in range(10):
            with project.path(self.folder, 19 + project.LAYERS * file, ".py").open("a") as changed:
                changed.write(project.statement(self.round * project.LAYERS + file, ".py"))
        self.site.run("git", "commit", "-qam", "Change ten files", cwd=self.folder)

    def findings(self) -> float:
        self.write_ten()
        return timed(lambda: self.site.link.call("architecture_impact", "a1", rev="HEAD~..HEAD"))

    def hand_in(self) -> float:
        self.write_ten()
        began = time.monotonic()
        outcome = self.site.link.call("wrap_up", "a1", wait=True)["outcome"]
        require(outcome == "merged", f"the hand-in is {outcome}")
        return (time.monotonic() - began) * 1e3

    def by_hand(self) -> float:
        """The least that git does in a hand-in: see that all is committed, check it out, and move main."""
        self.write_ten()
        bench = self.site.root / "by-hand"
        if not bench.exists():
            self.site.run("git", "worktree", "add", "-q", "--detach", str(bench))

        def steps() -> None:
            self.site.run("git", "status", "--porcelain", cwd=self.folder)
            self.site.run("git", "checkout", "-q", "--detach", "fleet/a1", cwd=bench)
            self.site.run("git", "merge", "-q", "--ff-only", "fleet/a1")

        return timed(steps)

    def hook(self) -> float:
        change = {
            "file_path": str(project.path(self.folder, 7, ".py")),
            "old_string": "kept",
            "new_string": "left",
        }
        payload: dict[str, object] = {
            "hook_event_name": "PreToolUse",
            "tool_name": "Edit",
            "tool_input": change,
        }
        time.sleep(0.005)
        took, printed = run_hook(self.site, "a1", payload, [self.site.binary, "hook", "bench"])
        require("deny" not in printed, f"the gate denied an agent its own file: {printed}")
        return took


def compare(binary: str, released: str, depcruise: str) -> None:
    rows = reading(binary, ".py", "grimp", [sys.executable, "-c", GRIMP], 5)
    cruise = [
        depcruise,
        "shop",
        "--no-config",
        "--ts-pre-compilation-deps",
        "--output-type",
        "json",
        "--cache",
    ]
    rows += reading(binary, ".ts", "dependency-cruiser", cruise, 1)
    with ExitStack() as stack:
        sizes = ((binary, FILES), (binary, 10 * FILES), (released, FILES))
        usual, large, old = (Shop(stack.enter_context(scratch_site(it)), files) for it, files in sizes)
        rows.append(
            row("The hook before an allowed edit, beside the released one", 300, usual.hook, old.hook)
        )
        rows.append(
            row("The findings of ten files in 100,000, beside 10,000", 9, large.findings, usual.findings)
        )
        rows.append(row("Their whole hand-in, with `true` as its test", 5, large.hand_in, usual.hand_in))
        rows.append(
            row("Three bare git commands at 100,000, beside the same", 5, large.by_hand, usual.hand_in)
        )
    print(table(["Figure", "fleet", "Beside", "Ratio"], rows))
