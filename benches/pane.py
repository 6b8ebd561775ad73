"""The program in every pane: `pane.py ROLE INDEX HOME`, with the logs in the folder above HOME.

It reports progress with markers. Each is one letter that occurs nowhere else, so a renderer has to send it
whole however it compares screens. It shows its READY marker on SIGUSR1, and starts its role on SIGUSR2.
"""

import itertools
import os
import signal
import sys
import time
import tty

# Marker n is chr(GLYPH + n). Those below READY are the echoes of keys.
GLYPH, READY, SPINNER, END = 0x1401, 300, 340, 500
RECORDED = ("claude", "codex", "gemini", "opencode")


def put(text: str | memoryview) -> None:
    data = memoryview(text.encode()) if isinstance(text, str) else text
    while data:
        data = data[os.write(1, data[:16384]) :]


def echo() -> None:
    tty.setraw(0)
    for count in itertools.count():
        if not os.read(0, 1):
            return
        put("\r" + chr(GLYPH + count % READY))


def flood(log: memoryview) -> None:
    try:
        while True:
            put(log)
    except KeyboardInterrupt:
        put("\x1b[0m\n" + chr(GLYPH + END))


def show(*command: str) -> None:
    if os.spawnlp(os.P_WAIT, command[0], *command) == 0:
        put(chr(GLYPH + END))


def fill(log: memoryview, proof: str) -> None:
    """The answer to a cursor query proves that all before it was parsed."""
    put(log)
    tty.setraw(0)
    put("\x1b[6n")
    while os.read(0, 1) != b"R":
        pass
    os.mknod(proof)


def agent(index: int) -> None:
    """Erases and rewrites its whole block ten times a second, out of phase with the other panes."""
    start, rule = time.monotonic() + index / 160, "\x1b[38;5;244m" + "\u2500" * 40 + "\x1b[0m"
    for n in itertools.count():
        time.sleep(max(0, start + n / 10 - time.monotonic()))
        spinner = chr(GLYPH + SPINNER + index * 10 + n % 10)
        put(
            "\x1b[1A\x1b[2K"
            * (6 if n else 0)
            + f"\x1b[38;5;208m{spinner} Thinking...\x1b[0m \x1b[2m({n // 10}s, {n * 37} tokens)\x1b[0m\n"
            f"  \x1b[32mRead\x1b[0m src/main.rs\n{rule}\n> \n{rule}\n"
            f"\x1b[2m  context {n // 7}% used, esc to interrupt\x1b[0m\n"
        )


def replay(index: int) -> None:
    """Prints what an agent CLI once did, each piece at its time. Answers to its queries are left unread."""
    tty.setraw(0)
    folder, start = os.path.dirname(__file__) + "/terminal/recordings", time.monotonic()
    with open(f"{folder}/{RECORDED[index]}.rec", "rb") as file:
        while header := file.readline():
            milliseconds, length = map(int, header.split())
            time.sleep(max(0, start + milliseconds / 1000 - time.monotonic()))
            put(memoryview(file.read(length)))
    put("\x1b[?2026l\x1b[H" + chr(GLYPH + END + index))


def main(role: str, index: int, home: str) -> None:
    def log() -> memoryview:
        with open(f"{home}/../short.log", "rb") as file:
            return memoryview(file.read())

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGUSR1, signal.SIGUSR2})
    os.symlink(str(os.getpid()), f"{home}/pid-{index}")
    signal.sigwait({signal.SIGUSR1})
    put(chr(GLYPH + READY + index) + "\n")
    signal.sigwait({signal.SIGUSR2})
    match role:
        case "echo":
            echo()
        case "flood":
            flood(log())
        case "log":
            show("cat", f"{home}/../long.log")
        case "lines":
            show("seq", "2000000")
        case "history":
            fill(log(), f"{home}/done-{index}")
        case "agent":
            agent(index)
        case "replay":
            replay(index)
    signal.pause()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
