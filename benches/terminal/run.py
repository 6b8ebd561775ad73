"""Runs each scenario on each multiplexer, and reports the medians."""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic as now

from ..processes import others_cpu_seconds
from ..report import number, table
from .muxes import MUXES
from .scenarios import SCENARIOS, Figures, write_logs


@dataclass
class Run:
    scenario: str
    mux: str
    version: str = ""
    figures: Figures = field(default_factory=dict)
    error: str = ""
    # Cores that other processes, the kernel or a hypervisor kept busy meanwhile.
    other_load: float = 0


def measure(scenario: str, name: str, binary: str, folder: Path) -> Run:
    run, began, others = Run(scenario, name), now(), others_cpu_seconds()
    mux = MUXES[name](binary, Path(tempfile.mkdtemp(dir=folder)))
    try:
        run.version = mux.call(mux.version_flag) if binary else ""
        run.figures = SCENARIOS[scenario](mux)
    except Exception as problem:
        run.error = f"{type(problem).__name__}: {problem}"
    finally:
        mux.close()
    run.other_load = max(0, others_cpu_seconds() - others) / (now() - began)
    shown = ", ".join(f"{figure} {number(value)}" for figure, value in run.figures.items())
    print(f"{scenario} on {name}: {run.error or shown}", file=sys.stderr)
    return run


def spread(values: list[float], show: Callable[[float], str]) -> str:
    """The median, and then the least and the most."""
    bounds = f" ({show(min(values))}-{show(max(values))})" if min(values) < max(values) else ""
    return show(statistics.median(values)) + bounds


def row(runs: list[Run], figure: str, names: list[str]) -> list[str]:
    """One failed repeat voids its cell, since the rest would flatter it. Ratios are taken pair by pair."""
    cells = {run.mux: "FAILED" for run in runs if run.error}
    values: dict[str, list[float]] = {}
    for run in runs:
        if run.mux not in cells and figure in run.figures:
            values.setdefault(run.mux, []).append(run.figures[figure])
    cells |= {name: spread(own, number) for name, own in values.items()}
    pairs = zip(values.get("fleet", []), values.get("tmux", []), strict=False)
    ratios = [own / other for own, other in pairs if other]
    ratio = spread(ratios, "{:.2f}".format) if ratios else ""
    return [runs[0].scenario, figure, *(cells.get(name, "") for name in names), ratio]


def compare(binaries: dict[str, str], scenarios: list[str], repeat: int) -> bool:
    """Prints the table, and says whether every measurement succeeded."""
    # The multiplexers take turns, so that they share any slow spell.
    plan = [(each, name) for each in scenarios for name in binaries if each not in MUXES[name].unsupported]
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        write_logs(Path(folder))
        runs = [measure(scenario, name, binaries[name], Path(folder)) for scenario, name in plan * repeat]
    rows = []
    for scenario in scenarios:
        own = [run for run in runs if run.scenario == scenario]
        figures = dict.fromkeys(figure for run in own for figure in run.figures)
        rows += [row(own, figure, list(binaries)) for figure in figures]
    load = [run.other_load for run in runs] or [0]
    notes = [
        *dict.fromkeys(run.version for run in runs if run.version),
        f"other load: median {statistics.median(load):.2f}, worst {max(load):.2f} of {os.cpu_count()} cores",
        *(f"FAILED {run.scenario} on {run.mux}: {run.error}" for run in runs if run.error),
    ]
    print(table(["scenario", "figure", *binaries, "fleet / tmux"], rows), end="\n\n")
    print(*(f"- {note}" for note in notes), sep="\n", end="\n\n")
    return not any(run.error for run in runs)
