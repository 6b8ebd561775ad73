"""Five-second tasks through a real Slurm, beside the same commands as bare jobs."""

import subprocess
import time
from collections import Counter
from pathlib import Path

from ..processes import require
from ..report import number, table
from ..scale.site import Site, scratch_site, until

TASKS = 200
CPUS_OF_A_NODE = 4
CLUSTER = Path(__file__).parents[2] / "tests/cluster/slurm"


def command(name: str) -> str:
    return f'echo {name} >>"$HOME/starts"; sleep 5'


def drain(site: Site) -> None:
    """Waits until every job has started, once, and none is left."""
    starts = site.root / "starts"
    until(lambda: starts.exists() and len(starts.read_text().split()) >= TASKS, "the starts")
    until(lambda: not subprocess.check_output(["squeue", "--noheader"], env=site.env), "the last jobs")
    require(set(Counter(starts.read_text().split()).values()) == {1}, "a task started twice")
    starts.unlink()


def bare(site: Site) -> None:
    for count in range(TASKS):
        site.run("sbatch", "--output=/dev/null", "--wrap", command(f"t{count}"))
    drain(site)


def by_fleet(site: Site) -> None:
    spec = "# Rest\n\nAcceptance:\n- run true\n"
    site.link.burst((None, "add_task", {"id": f"t{count}", "spec": spec}) for count in range(TASKS))
    site.link.burst((None, "launch_task", {"id": f"t{count}"}) for count in range(TASKS))
    drain(site)
    require({task["state"] for task in site.link.call("list_tasks")["tasks"]} == {"ok"}, "a task is not ok")


def compare(binary: str) -> None:
    with scratch_site(binary) as site:
        site.run(str(CLUSTER), str(site.root / "slurm"), str(CPUS_OF_A_NODE))
        site.env |= {
            "SLURM_CONF": f"{site.root}/slurm/slurm.conf",
            "PATH": f"{Path(binary).parent}:/usr/bin:/bin",
        }
        site.start({}, runner=command("{label}"), nodes={"hpc": {"engine": "slurm", "max_runs": TASKS}})
        seconds = []
        for way in (bare, by_fleet):
            began = time.monotonic()
            way(site)
            seconds.append(time.monotonic() - began)
    row = [f"{TASKS} tasks, s", *map(number, seconds), f"{seconds[1] / seconds[0]:.2f}"]
    print(table(["Slurm", "Bare", "fleet", "Ratio"], [row]), end="\n\n")
