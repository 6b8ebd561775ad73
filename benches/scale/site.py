"""A running fleet in a scratch project, whose agents are `cat` behind a prompt."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..processes import descendants, end_all, require
from ..screen import Screen
from .link import Json, Link

# It leaves its identity and the path of its inbox for the benchmark, which plays its hooks and its doorbell.
HARNESS = {
    "command": [
        "sh",
        "-c",
        'printf "%s\\n" "$FLEET_AGENT" "$1" "$2" >~/"agent-$3"; printf "> "; exec cat',
        "sh",
    ],
    "args": ["{inbox}", "{files}/prompt.md", "{name}"],
    "files": {"{files}/prompt.md": "{prompt}"},
    "hooks": {"dialect": "claude", "events": {"PreToolUse": 20}},
    "screens": [{"is": "idle", "match": "^>"}],
    "doorbell": "inbox",
}


def until(condition: Callable[[], object], what: str, patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        require(time.monotonic() < deadline, f"out of time waiting for {what}")
        time.sleep(0.02)


class Site:
    def __init__(self, binary: str, root: Path) -> None:
        self.binary, self.root, self.project = binary, root, root / "shop"
        self.env = {"HOME": str(root), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh", "LANG": "C.UTF-8"}
        self.env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "FLEET_RUNTIME_DIR": f"{root}/run"}
        self.project.mkdir()
        (root / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        self.run("git", "init", "-q", "-b", "main")

    def run(self, *command: str, cwd: Path | None = None) -> None:
        subprocess.run(command, cwd=cwd or self.project, env=self.env, check=True, stdout=subprocess.DEVNULL)

    def start(self, owners: dict[str, list[str]], **settings: object) -> None:
        """Commits the project as it is, and starts its fleet."""
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "--allow-empty", "-m", "Start")
        self.run(self.binary, "init")
        config = {
            "harnesses": {"bench": HARNESS},
            "agents": {"default": {"harness": "bench", "sleep_after": "never"}},
            "limits": {"agents": 200, "rounds": 0, "calls": 0},
            "merge": {"test": "true"},
        }
        (self.project / ".fleet/fleet.yaml").write_text(json.dumps(config | settings))
        rules = [{"in": "src/**", "forbid": "thread::spawn", "why": "Use the scheduler."}]
        (self.project / ".fleet/ownership.yaml").write_text(json.dumps({"owners": owners, "rules": rules}))
        self.run(self.binary, "trust")
        self.run(self.binary, "start", "--bare")
        self.link = self.connect()

    def connect(self) -> Link:
        return Link(next(path for path in (self.root / "run").glob("*.sock") if path.is_socket()))

    def spawn(self, name: str, worktree: bool) -> Json:
        agent = self.link.call(
            "spawn_agent", prefix=name, responsibility="A part of the shop", worktree=worktree
        )
        note = self.root / f"agent-{name}"
        until(lambda: note.exists() and note.read_text().count("\n") == 3, f"{name} to start")
        return agent

    def launch_of(self, name: str) -> list[str]:
        """An agent's identity, its inbox socket, and the file of its prompt."""
        return (self.root / f"agent-{name}").read_text().splitlines()

    def attach(self, pane: str) -> Screen:
        screen = Screen([self.binary, "attach", pane], self.env, self.project)
        screen.pump(60)
        screen.settle(0.5)
        return screen

    def restart(self) -> float:
        """Milliseconds until a new server has answered."""
        began = time.perf_counter()
        self.run(self.binary, "restart")
        took = time.perf_counter() - began
        self.link = self.connect()
        return took * 1e3

    def processes(self) -> list[int]:
        status = self.link.call("status")
        return [status["pid"], status["keeper_pid"]]


@contextmanager
def scratch_site(binary: str) -> Iterator[Site]:
    inherited = set(descendants(set()))
    with tempfile.TemporaryDirectory(prefix="bench-") as root:
        site = Site(binary, Path(root))
        try:
            yield site
        except Exception:
            sys.stderr.writelines(
                log.read_text() for log in Path(root).glob(".local/state/fleet/*/server.log")
            )
            raise
        finally:
            with suppress(subprocess.CalledProcessError):
                site.run(binary, "kill-server")
            end_all(inherited)
