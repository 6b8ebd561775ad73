"""Each cost that is measured on a site. Times are in milliseconds, and medians unless they say otherwise."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import monotonic as now

from .. import pane
from ..processes import cpu_seconds, megabytes, require
from ..screen import Screen
from .history import NEEDLE
from .site import Site, until

Figures = dict[str, float]
ROUNDS = 100
# Output that follows a key within this many seconds is taken to be part of its answer.
QUIET = 0.1


def timed(step: Callable[[], object]) -> float:
    began = now()
    step()
    return (now() - began) * 1e3


def wait_until_quiet(site: Site) -> None:
    """Until the server has done with committing and indexing what came before."""

    def is_quiet() -> bool:
        before = cpu_seconds(pids)
        time.sleep(2)
        return cpu_seconds(pids) - before < 0.02

    pids = site.processes()
    until(is_quiet, "the server to rest")


def run_hook(site: Site, name: str, payload: dict[str, object], argv: list[str]) -> tuple[float, str]:
    """Runs `argv` as an agent's CLI runs a hook. Returns the time until it has ended, and what it printed."""
    given, printed = site.root / "hook.json", site.root / "hook.out"
    given.write_text(json.dumps({"session_id": "bench", "cwd": str(site.project), **payload}))
    env = site.env | {"FLEET_AGENT": site.launch_of(name)[0], "FLEET_PROJECT": str(site.project)}
    with given.open() as stdin, printed.open("w") as stdout:
        files = [(os.POSIX_SPAWN_DUP2, stdin.fileno(), 0), (os.POSIX_SPAWN_DUP2, stdout.fileno(), 1)]
        began = now()
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=files), 0)
        took = now() - began
    require(status == 0, f"{argv} ended with {status}")
    return took * 1e3, printed.read_text()


def hook(site: Site) -> Figures:
    """The hook before an edit that the gate allows, in turn with /bin/true."""

    def edit(owner: str) -> dict[str, object]:
        path = next((site.project / "src" / owner / "part0").iterdir())
        change = {"file_path": str(path), "old_string": "//", "new_string": "// Changed:"}
        return {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": change}

    argv, own, floor = [site.binary, "hook", "bench"], list[float](), list[float]()
    require("deny" in run_hook(site, "a1", edit("a2"), argv)[1], "the gate let a foreign edit through")
    for _ in range(ROUNDS):
        for times, command in ((own, argv), (floor, ["/bin/true"])):
            time.sleep(0.005)
            took, printed = run_hook(site, "a1", edit("a1"), command)
            require("deny" not in printed, f"the gate denied an agent its own file: {printed}")
            times.append(took)
    return {"hook": median(own), "/bin/true": median(floor), "hook / true": median(own) / median(floor)}


def mail(site: Site) -> Figures:
    """A send lasts until it is acknowledged and the bell has rung. The peer makes a file of the same size."""
    body, sends, checks, floor = "word " * 100, [], [], list[float]()

    def send() -> None:
        site.link.call("send_message", "a3", to="a2", subject="Paging", body=body)
        with bell.accept()[0] as ring:
            require(ring.recv(4096), "the bell was silent")

    def write() -> None:
        file = os.open(site.root / f"plain-{len(floor)}", os.O_WRONLY | os.O_CREAT)
        os.write(file, body.encode())
        os.fsync(file)
        os.close(file)

    for event in ("SessionStart", "Stop"):
        run_hook(site, "a2", {"hook_event_name": event}, [site.binary, "hook", "bench"])
    site.link.call("check_inbox", "a2")
    with socket.create_server(site.launch_of("a2")[1], family=socket.AF_UNIX) as bell:
        bell.settimeout(30)
        for _ in range(ROUNDS):
            time.sleep(0.02)
            sends.append(timed(send))
            time.sleep(0.02)
            checks.append(timed(lambda: require(site.link.call("check_inbox", "a2")["messages"], "no mail")))
            time.sleep(0.02)
            floor.append(timed(write))
    return {
        "send to bell": median(sends),
        "write with fsync": median(floor),
        "send / write": median(sends) / median(floor),
        "check inbox": median(checks),
    }


def press(screen: Screen, key: bytes) -> float:
    """From a key to the last output that follows it."""
    began = now()
    screen.send(key)
    first = screen.pump(30)
    if first is None:
        raise RuntimeError(f"nothing was drawn for {key!r}")
    return ((screen.settle(QUIET) or first) - began) * 1e3


def drawing(site: Site) -> Figures:
    """A move in the roster draws the whole screen, with its side panels."""
    screen = site.attach("a1")
    press(screen, b"\x02g")
    times = [press(screen, key) for key in (b"\x1b[A", b"\x1b[B") * 20]
    screen.pty.close()
    return {"draw": median(times)}


def search(site: Site) -> Figures:
    screen, times = site.attach("a1"), []
    for query in ("eas", "orderqueue", "docs/a1", "refund stock", NEEDLE) * 2:
        press(screen, b"\x02/")
        screen.marks.clear()
        times += [press(screen, letter.encode()) for letter in query]
        require(query != NEEDLE or screen.seen(pane.END), "the search did not find its document")
        press(screen, b"\x1b")
    screen.pty.close()
    times.sort()
    return {"search key": median(times), "search key, p95": times[len(times) * 95 // 100]}


def footprint(site: Site) -> Figures:
    """Memory is that of the server and the keeper, once a search has been answered."""
    starts = []
    for _ in range(3):
        starts.append(site.restart())
        until(lambda: site.link.call("search_docs", query=NEEDLE)["hits"], "the index")
        wait_until_quiet(site)
    return {"start-up": median(starts), "memory, MB": megabytes(site.processes())}


def context(site: Site) -> Figures:
    """What the model of a specialist with a worktree is sent."""
    identity, _, prompt = site.launch_of("a0")
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}) + "\n"
    env = site.env | {"FLEET_AGENT": identity}
    listed = subprocess.check_output(
        [site.binary, "mcp"], input=request, text=True, env=env, cwd=site.project
    )
    tools = json.dumps(json.loads(listed)["result"]["tools"], separators=(",", ":"), ensure_ascii=False)
    subject, body, turn = "Paging", "The last page repeats a row.", {"hook_event_name": "UserPromptSubmit"}
    argv = [site.binary, "hook", "bench"]
    run_hook(site, "a0", dict(turn), argv)  # a first turn is told more
    site.link.call("send_message", "a1", to="a0", subject=subject, body=body)
    text = json.loads(run_hook(site, "a0", dict(turn), argv)[1])["hookSpecificOutput"]["additionalContext"]
    require(body in text, "the hook did not bring the message")
    return {
        "tools and prompt, bytes": len(tools.encode()) + Path(prompt).stat().st_size,
        "a message over its text, bytes": len(text.encode()) - len(subject + body),
    }
