"""Measures each cost at each size."""

import sys
from time import monotonic as now

from ..report import number, table
from . import costs, load
from .history import fill
from .site import scratch_site

COSTS = (costs.context, costs.hook, costs.mail, costs.drawing, costs.search, costs.footprint, load.echo)


def measure(binary: str, size: int) -> costs.Figures:
    figures, began = costs.Figures(), now()
    with scratch_site(binary) as site:
        fill(site, size)
        for cost in COSTS:
            costs.wait_until_quiet(site)
            found = cost(site)
            shown = "; ".join(f"{figure} {number(value)}" for figure, value in found.items())
            print(f"size {size}, after {now() - began:.0f} s: {shown}", file=sys.stderr)
            figures |= found
    return figures


def compare(binary: str, sizes: list[int]) -> None:
    columns = [measure(binary, size) for size in sizes]
    rows = [
        [figure, *(number(column[figure]) for column in columns), f"{columns[-1][figure] / first:.2f}"]
        for figure, first in columns[0].items()
    ]
    print(table(["ms, unless named", *(f"size {size}" for size in sizes), "last / first"], rows), end="\n\n")
