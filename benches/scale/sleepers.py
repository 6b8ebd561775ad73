"""What sleepers cost: five live agents, alone and beside 195 that sleep.

Each has a worktree and a saved context, and 20 broadcasts wait for each sleeper.
"""

from statistics import median

from ..report import number, table
from .costs import ROUNDS, Figures, drawing, timed, wait_until_quiet
from .site import scratch_site

LIVE, ALL, BROADCASTS = 5, 200, 20


def measure(binary: str, agents: int) -> Figures:
    with scratch_site(binary) as site:
        site.start({})
        for count in reversed(range(agents)):
            name = f"a{count}"
            site.spawn(name, worktree=True)
            site.link.call("save_context", name, text="## Next\nPaging")
            if count >= LIVE:
                site.link.call("dehydrate_agent", prefix=name, force=True)
        for _ in range(BROADCASTS):
            site.link.call("send_message", to="all", subject="Freeze", body="Until noon")
        wait_until_quiet(site)
        call = median(timed(lambda: site.link.call("status")) for _ in range(ROUNDS))
        return {"a call": call, **drawing(site), "start-up": median(site.restart() for _ in range(5))}


def compare(binary: str) -> None:
    few, many = measure(binary, LIVE), measure(binary, ALL)
    rows = [[name, number(few[name]), number(many[name]), f"{many[name] / few[name]:.2f}"] for name in few]
    print(table(["ms", f"{LIVE} agents", f"{ALL}, of which {LIVE} live", "ratio"], rows), end="\n\n")
