"""A PTY on which the benchmark plays the terminal."""

import os
import re
import select
import subprocess
import termios
import time
from functools import partial
from pathlib import Path
from time import monotonic as now

from .pane import GLYPH
from .processes import require

COLS, ROWS = 200, 50
# Bytes a second, while throttled.
LINK_RATE = 64_000
MARKER = re.compile(rb"\xe1[\x90-\x97][\x80-\xbf]")

# What a plain xterm answers; both sides follow an ESC. Other queries go unanswered.
QUERY = re.compile(rb"\x1b(\[[>?]?\d*+(?:[cnqt]|\$p)|\][\d;]+\?)")
ANSWERS = {
    rb"\[0?c": b"[?62;22c",  # DA1
    rb"\[>0?c": b"[>1;10;0c",  # DA2
    rb"\[>0?q": b"P>|bench\x1b\\\\",  # XTVERSION
    rb"\[5n": b"[0n",  # DSR
    rb"\[(\??)6n": rb"[\g<1>1;1R",  # CPR
    rb"\[14t": b"[4;%d;%dt" % (ROWS * 16, COLS * 8),  # sizes
    rb"\[16t": b"[6;16;8t",
    rb"\[18t": b"[8;%d;%dt" % (ROWS, COLS),
    rb"\[(\?\d+)\$p": rb"[\1;0$y",  # DECRQM: no optional modes
    rb"\](10|4;\d+);\?": b"]\\1;rgb:cccc/cccc/cccc\x1b\\\\",  # colours
    rb"\]11;\?": b"]11;rgb:0000/0000/0000\x1b\\\\",
}


class Screen:
    """Runs a client, answers its queries, and notes when markers arrive."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: Path) -> None:
        self.received, self.tail, self.throttled = 0, b"", False
        self.marks: list[tuple[int, float]] = []
        master, slave = os.openpty()
        self.pty = os.fdopen(master, "r+b", buffering=0)
        os.set_blocking(master, False)
        termios.tcsetwinsize(slave, (ROWS, COLS))
        self.started = self.next_read = now()
        self.process = subprocess.Popen(argv, env=env, cwd=cwd, preexec_fn=partial(os.login_tty, slave))
        os.close(slave)

    def send(self, data: bytes) -> None:
        require(self.pty.write(data) == len(data), "the client does not read its input")

    def pump(self, timeout: float) -> float | None:
        """Reads once, waiting at most `timeout` seconds. Returns when the output came, if any did."""
        if self.throttled:
            time.sleep(max(0, self.next_read - now()))
        if not select.select([self.pty], [], [], max(0, timeout))[0]:
            return None
        try:
            data = self.pty.read(LINK_RATE // 100 if self.throttled else 1 << 16) or b""
        except OSError as error:
            raise RuntimeError(f"the client quit; its last output was {self.tail!r}") from error
        arrived, old, text = now(), len(self.tail), self.tail + data
        if self.throttled:
            self.next_read = max(self.next_read, arrived - 0.01) + len(data) / LINK_RATE
        self.received += len(data)
        self.tail = text[-80:]  # a marker or a query may straddle two reads
        self.marks += [
            (ord(mark.decode()) - GLYPH, arrived) for mark in MARKER.findall(text, max(0, old - 2))
        ]
        for query in QUERY.finditer(text):
            for pattern, answer in ANSWERS.items():
                if query.end() > old and (match := re.fullmatch(pattern, query[1])):
                    self.send(b"\x1b" + match.expand(answer))
        return arrived

    def settle(self, quiet: float) -> float | None:
        """Reads until nothing has come for `quiet` seconds. Returns when the last output came."""
        last = None
        while arrived := self.pump(quiet):
            last = arrived
        return last

    def seen(self, marker: int) -> list[float]:
        return [at for number, at in self.marks if number == marker]
