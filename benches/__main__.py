"""Benchmarks of fleet. Lower is better, but for "flood taken". Exits 1 if a measurement fails."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from . import search
from .code import run as code
from .engines import slurm, stand_in
from .processes import adopt_orphans
from .scale import disk, growth, sleepers, soak
from .scale import run as scale
from .terminal.muxes import MUXES
from .terminal.run import compare
from .terminal.scenarios import SCENARIOS

SUITES = ("terminal", "scale", "sleepers")
KNOWN = (*SUITES, "soak", "disk", "code", "history", "backlog", "search", "slurm", "jobs", *SCENARIOS)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python3 -m benches", description=__doc__)
    parser.add_argument("what", nargs="*", help=f"the first three unless given: {', '.join(KNOWN)}")
    parser.add_argument("--mux", default=",".join(MUXES), help="those to compare (default: %(default)s)")
    parser.add_argument("--repeat", type=int, default=1, help="runs of each scenario, for the median")
    parser.add_argument("--sizes", default="1,10", help="of scale and history (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=30, help="of the soak (default: %(default)s)")
    parser.add_argument("--fleet", default="target/release/fleet", help="the binary (default: %(default)s)")
    parser.add_argument("--tmux", default="tmux", help="the binary")
    parser.add_argument("--zellij", default="zellij", help="the binary")
    parser.add_argument("--depcruise", default="depcruise", help="dependency-cruiser's binary, for code")
    parser.add_argument("--released", default="fleet", help="an earlier fleet, for code and search")
    parser.add_argument("--repos", nargs="*", type=Path, default=[], help="flask and vite, for search")
    args = parser.parse_args()
    wanted, names = args.what or SUITES, args.mux.split(",")
    if unknown := (set(wanted) - set(KNOWN)) | (set(names) - set(MUXES)):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    def find(name: str) -> str:
        path = shutil.which(str(getattr(args, name)))
        if path is None:
            parser.error(
                f"{getattr(args, name)} is not found; name it with --{name}, or leave it out of --mux"
            )
        return os.path.abspath(path)

    adopt_orphans()
    succeeded = True
    if scenarios := [name for name in SCENARIOS if name in wanted or "terminal" in wanted]:
        succeeded = compare(
            {name: "" if name == "bare" else find(name) for name in names}, scenarios, args.repeat
        )
    if "scale" in wanted:
        scale.compare(find("fleet"), [int(size) for size in args.sizes.split(",")])
    if "history" in wanted:
        growth.history(find("fleet"), [int(size) for size in args.sizes.split(",")])
    if "backlog" in wanted:
        growth.backlog(find("fleet"))
    if "slurm" in wanted:
        slurm.compare(find("fleet"))
    if "jobs" in wanted:
        stand_in.compare(find("fleet"))
    if "search" in wanted:
        search.compare({"earlier": find("released"), "this": find("fleet")}, args.repos)
    if "sleepers" in wanted:
        sleepers.compare(find("fleet"))
    if "code" in wanted:
        code.compare(find("fleet"), find("released"), find("depcruise"))
    if "soak" in wanted:
        soak.measure(find("fleet"), args.minutes)
    if {"soak", "disk"} & set(wanted):
        disk.measure(find("fleet"))
    return succeeded


sys.exit(not main())
