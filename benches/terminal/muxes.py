"""One session of each multiplexer, with a private HOME, config and socket."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic as now

from .. import pane
from ..processes import descendants, end_all, is_alive, require
from ..screen import COLS, ROWS, Screen
from .sshd import through_ssh

# Seconds for setting up and measuring.
TIME_LIMIT = 30.0
# Above 10,000, since tmux drops a tenth of its history at the limit.
HISTORY_LIMIT = 12_000


class Mux:
    """Status bars and side panels are off, and all else is at its default."""

    version_flag = "--version"
    unsupported: tuple[str, ...] = ()
    # The command that attaches to the session.
    client: list[str]
    screen: Screen

    def __init__(self, binary: str, home: Path) -> None:
        self.binary, self.home, self.cwd, self.deadline = binary, home, home / "cwd", now() + TIME_LIMIT
        self.with_panels = self.over_ssh = False
        self.inherited = set(descendants(set()))
        self.panes: list[int] = []
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "SHELL": "/bin/sh", "LANG": "C.UTF-8"}
        self.env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        for key in ("TMPDIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "FLEET_RUNTIME_DIR", "FLEET_STATE_DIR"):
            self.env[key] = tempfile.mkdtemp(dir=home)
        self.cwd.mkdir()

    def start(self, commands: list[list[str]], tiled: bool) -> None:
        """Opens a pane for each command, tiled or as tabs, with the first focused, and connects a client."""
        raise NotImplementedError

    def history(self, index: int) -> str | None:
        """A pane's scrollback and screen, if there is a command that prints them."""
        return None

    def connect(self, argv: list[str] | None = None) -> None:
        argv = argv or self.client
        if self.over_ssh:
            argv = through_ssh(argv, self.env, self.cwd, self.home)
        self.screen = Screen(argv, self.env, self.cwd)

    def call(self, *args: str) -> str:
        # Not a pipe, which a daemon might keep open.
        with tempfile.TemporaryFile("w+") as out:
            subprocess.run(
                [self.binary, *args],
                env=self.env,
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=out,
                check=True,
                start_new_session=True,
                timeout=self.deadline - now(),
            )
            out.seek(0)
            return out.read().strip()

    def wait(self, condition: Callable[[], object], what: str) -> None:
        while not condition():
            require(now() < self.deadline, f"out of time waiting for {what}")
            self.screen.pump(0.02)

    def watch(self, seconds: float, until: int = -1) -> None:
        """Keeps reading the client for a while, or until a marker shows."""
        require((end := now() + seconds) < self.deadline, "out of time")
        while now() < end and (until < 0 or not self.screen.seen(until)):
            self.screen.pump(end - now())

    def wait_marker(self, marker: int, what: str) -> float:
        self.wait(lambda: self.screen.seen(marker), what)
        return self.screen.seen(marker)[0]

    def open(self, roles: list[str], tiled: bool = True) -> None:
        """Starts the session, lets it settle, and checks that the expected panes are on the screen."""
        program = [sys.executable, "-IS", pane.__file__]
        self.start([[*program, role, str(index), str(self.home)] for index, role in enumerate(roles)], tiled)
        for index in range(len(roles)):
            link = self.home / f"pid-{index}"
            self.wait(link.is_symlink, f"pane {index} to start")
            self.panes.append(int(os.readlink(link)))
        self.watch(1)
        self.cue(signal.SIGUSR1)
        for index in range(len(roles) if tiled else 1):
            self.wait_marker(pane.READY + index, f"pane {index} to be visible")
        self.watch(0.2)

    def cue(self, number: int = signal.SIGUSR2) -> float:
        self.processes()  # checks that the panes are ours to signal
        sent = now()
        for pid in self.panes:
            os.kill(pid, number)
        return sent

    def processes(self) -> list[int]:
        """The multiplexer's own processes. Fails unless all the panes' programs are ours and alive."""
        ours = descendants(self.inherited)
        require(all(pid in ours and is_alive(pid) for pid in self.panes), "a pane's program is gone")
        return list(descendants(self.inherited | set(self.panes)))

    def close(self) -> None:
        end_all(self.inherited)
        shutil.rmtree(self.home)


class Bare(Mux):
    """No multiplexer: the floor that the kernel, the pane's program and the benchmark set."""

    unsupported = (
        "echo-flood",
        "agents",
        "agents-hidden",
        "agents-panels",
        "replay",
        "idle",
        "memory",
        "attach",
    )

    def start(self, commands: list[list[str]], tiled: bool) -> None:
        self.connect(commands[0])


class Tmux(Mux):
    version_flag = "-V"

    def start(self, commands: list[list[str]], tiled: bool) -> None:
        config, socket = self.home / "tmux.conf", str(self.home / "socket")
        status = "on" if self.with_panels else "off"
        config.write_text(f"set -g history-limit {HISTORY_LIMIT}\nset -g status {status}\n")
        self.tmux = partial(self.call, "-S", socket, "-f", str(config))
        self.tmux("new-session", "-d", "-x", str(COLS), "-y", str(ROWS), *commands[0])
        for command in commands[1:]:
            self.tmux("split-window" if tiled else "new-window", *command, ";", "select-layout", "tiled")
        self.tmux("select-window", "-t", ":0", ";", "select-pane", "-t", ":0.0")
        self.client = [self.binary, "-S", socket, "attach"]
        self.connect()

    def history(self, index: int) -> str:
        return self.tmux("capture-pane", "-p", "-S", "-", "-t", f"%{index}")


class Zellij(Mux):
    def start(self, commands: list[list[str]], tiled: bool) -> None:
        config, layout, quote = self.home / "config.kdl", self.home / "layout.kdl", json.dumps
        config.write_text(
            f"scroll_buffer_size {HISTORY_LIMIT}\npane_frames {quote(self.with_panels)}\n"
            "show_startup_tips false\nshow_release_notes false\n"
        )
        self.env |= {"ZELLIJ_CONFIG_FILE": str(config), "ZELLIJ_SOCKET_DIR": self.env["XDG_RUNTIME_DIR"]}
        panes = [
            f"pane command={quote(program)} focus={quote(at == 0)} {{ args {' '.join(map(quote, args))}; }}\n"
            for at, (program, *args) in enumerate(commands)
        ]
        side = math.isqrt(len(panes))
        rows = ("".join(panes[at : at + side]) for at in range(0, len(panes), side))
        grid = "".join(f'pane split_direction="vertical" {{\n{row}}}\n' for row in rows)
        tabs = (
            f"tab focus={quote(at == 0)} {{\n{tab}}}\n" for at, tab in enumerate([grid] if tiled else panes)
        )
        layout.write_text(f"layout {{\n{''.join(tabs)}}}\n")
        self.client = [self.binary, "attach", "bench"]
        self.connect([self.binary, "--session", "bench", "--new-session-with-layout", str(layout)])


class Fleet(Mux):
    def start(self, commands: list[list[str]], tiled: bool) -> None:
        self.call("start", "--bare")
        require(
            json.loads(self.call("status", "--json"))["pid"] in self.processes(), "the server is not ours"
        )
        for index, command in enumerate(commands):
            self.call("run", "--name", f"p{index}", "--", *command)
        self.call("layout", "tile" if tiled else "tabs")
        self.call("focus", "p0")
        self.client = [self.binary, "attach", *([] if self.with_panels else ["--no-hud"])]
        self.connect()

    def history(self, index: int) -> str:
        return self.call("capture", f"p{index}", "--history")

    def close(self) -> None:
        self.deadline = now() + 0.5
        with suppress(OSError, subprocess.SubprocessError):
            self.call("kill-server")
        super().close()


MUXES: dict[str, type[Mux]] = {"bare": Bare, "tmux": Tmux, "zellij": Zellij, "fleet": Fleet}
