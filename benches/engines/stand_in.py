"""The server's threads and a key's echo, with a long queue and many runs on an engine that only pretends.

Its tools are shell scripts under Slurm's names. Each link is a real process, and one other
process speaks on all of them.
"""

import json
import os
import signal
import time
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

from ..processes import cpu_seconds, megabytes, total
from ..report import number, table
from ..scale.costs import Figures
from ..scale.load import Typist
from ..scale.site import Site, scratch_site, until

RUNNING, QUEUED = 1_000, 10_000
BEAT = 5

TOOLS = {
    "sbatch": 'for word; do :; done; echo "$$|RUNNING|0|None|${word#*=}" >>~/jobs; echo $$',
    "squeue": "cat ~/jobs",
    "scancel": "true",
    "srun": 'for run; do :; done; exec 3>&1; echo "$$ $run" >>~/links; exec sleep 9999',
}


def speak(links: Path) -> None:
    """On each link, the run starts, and then prints a line with every beat."""
    mouths, turn = list[tuple[int, str]](), 0

    def say(mouth: int, message: object) -> None:
        os.write(mouth, json.dumps(message).encode() + b"\n")

    while True:
        for line in links.read_text().split("\n")[len(mouths) : -1]:
            pid, run = line.split()
            mouths.append((os.open(f"/proc/{pid}/fd/3", os.O_WRONLY), run))
            say(mouths[-1][0], {"hello": {"protocol": 1, "fleet": "stand-in"}})
            say(mouths[-1][0], {"event": {"run": run, "event": "started"}})
        turn += 1
        for mouth, run in mouths[turn % (BEAT * 100) :: BEAT * 100]:
            say(mouth, "beat")
            say(mouth, {"output": {"run": run, "end": turn, "bytes": "YXQgd29yaw0K"}})
        time.sleep(0.01)


def measure(site: Site, typist: Typist) -> Figures:
    pid, began = site.processes()[0], time.monotonic()
    # Idle workers end after ten seconds.
    while time.monotonic() < began + 12:
        typist.screen.pump(0.1)
    before, began = cpu_seconds([pid]), time.monotonic()
    keys = [typist.key() for _ in range(400)]
    return {
        "A key's echo, p50, ms": median(keys),
        "The same, p99": quantiles(keys, n=100)[-1],
        "The server's threads": total(f"/proc/{pid}/status", "Threads"),
        "Its CPU, %": (cpu_seconds([pid]) - before) / (time.monotonic() - began) * 100,
        "Its memory, MB": megabytes([pid]),
    }


def compare(binary: str) -> None:
    with scratch_site(binary) as site:
        (tools := site.root / "tools").mkdir()
        for name, script in TOOLS.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        (site.root / "links").touch()
        site.env["PATH"] = f"{tools}:{site.env['PATH']}"
        site.start({}, runner="true", nodes={"far": {"engine": "slurm", "max_runs": RUNNING}})
        typist = Typist(site, True)
        quiet = measure(site, typist)

        speaker = get_context("fork").Process(target=speak, args=[site.root / "links"])
        speaker.start()
        names, spec = [f"t{count}" for count in range(RUNNING + QUEUED)], "Acceptance:\n- commit\n"
        site.link.burst((None, "add_task", {"id": name, "spec": spec}) for name in names)
        site.link.burst((None, "launch_task", {"id": name}) for name in names)

        def are_running() -> bool:
            typist.screen.pump(1)
            tasks = site.link.call("list_tasks", limit=RUNNING)["tasks"]
            return all(task["state"] == "running" for task in tasks)

        until(are_running, "the runs", patience=120)
        busy = measure(site, typist)
        speaker.kill()
        # Its jobs never end, so a stop would wait for them.
        for pid in reversed(site.processes()):
            os.kill(pid, signal.SIGKILL)
    rows = [
        [name, number(quiet[name]), number(busy[name]), f"{busy[name] / quiet[name]:.2f}"] for name in quiet
    ]
    print(table(["Stand-in", "Quiet", f"{RUNNING:,} running, {QUEUED:,} queued", "Ratio"], rows))
