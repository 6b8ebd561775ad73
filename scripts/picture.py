#!/usr/bin/env python3
"""Makes the README's picture by playing the demo in tmux: `scripts/picture.py target/release/fleet`.

Needs tmux, DejaVu Sans Mono, and the packages of .ci/requirements.txt.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

PICTURE = Path(__file__).parent.parent / "docs/fleet.png"
COLS, ROWS = 170, 46
# In pixels. At this size the font's lines and corners meet.
FONT, WIDTH, HEIGHT, MARGIN = 20, 12, 23, 14
INK, PAPER = "#d4d8e0", "#14161b"
PALETTE = {
    "red": "ef7b7b",
    "green": "86d69a",
    "brown": "f0c674",
    "blue": "7ab0ff",
    "magenta": "c9a0ff",
    "cyan": "70d0e0",
}
# What to wait for on the screen, and the keys to press then.
PLAY = (
    ("Press Enter to send", "Enter"),
    ("Then press Enter here", "Enter"),
    ("1 needs you", "C-b a"),
    ("Esc later", "y"),
    ("Approve api too", "C-b a"),
    ("Esc later", "y"),
    ("Allow? (y/n)", ""),
)


def play(binary: Path, home: Path) -> str:
    """The screen at the end, with its colours."""
    (home / "bin").mkdir()
    for name, program in (("fleet", binary), ("git", shutil.which("git"))):
        (home / "bin" / name).symlink_to(str(program))
    env = {"HOME": str(home), "TMPDIR": str(home), "FLEET_RUNTIME_DIR": f"{home}/run", "SHELL": "/bin/sh"}
    env |= {"PATH": f"{home}/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "COLORTERM": "truecolor"}

    def tmux(*words: str) -> str:
        return subprocess.check_output(["tmux", "-S", f"{home}/tmux", *words], env=env, text=True)

    tmux("new-session", "-d", "-x", str(COLS), "-y", str(ROWS), "fleet demo")
    try:
        for text, keys in PLAY:
            deadline = time.monotonic() + 60
            while text not in (screen := tmux("capture-pane", "-p")):
                if time.monotonic() > deadline:
                    sys.exit(f"{text!r} did not come:\n{screen}")
                time.sleep(0.1)
            tmux("send-keys", *keys.split())
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        subprocess.run(["fleet", "uninstall"], env=env, input=b"", stdout=subprocess.DEVNULL, check=False)
        subprocess.run(["tmux", "-S", f"{home}/tmux", "kill-server"], stderr=subprocess.DEVNULL, check=False)


def draw(captured: str) -> Image.Image:
    screen = pyte.Screen(COLS, ROWS)
    stream = pyte.Stream(screen)
    for line, text in enumerate(captured.splitlines()):
        stream.feed(f"\x1b[{line + 1}H{text}")
        # tmux leaves out the erased end of a row, which has the background of what is before it.
        for col in range(screen.cursor.x, COLS):
            screen.buffer[line][col] = screen.buffer[line][col - 1]._replace(data=" ")
    fonts = [ImageFont.truetype(f"DejaVuSansMono{style}.ttf", FONT) for style in ("", "-Bold")]
    image = Image.new("RGB", (COLS * WIDTH + 2 * MARGIN, ROWS * HEIGHT + 2 * MARGIN), PAPER)
    pen = ImageDraw.Draw(image)

    def color(name: str, default: str) -> str:
        return default if name == "default" else f"#{PALETTE.get(name.removeprefix('bright'), name)}"

    cells = [(col, row, screen.buffer[row][col]) for row in range(ROWS) for col in range(COLS)]
    for is_text in (False, True):
        for col, row, cell in cells:
            x, y = MARGIN + col * WIDTH, MARGIN + row * HEIGHT
            ink, paper = color(cell.fg, INK), color(cell.bg, PAPER)
            ink, paper = (paper, ink) if cell.reverse else (ink, paper)
            if is_text:
                pen.text((x, y), cell.data, ink, fonts[cell.bold])
            else:
                pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), paper)
    return image


with tempfile.TemporaryDirectory() as folder:
    draw(play(Path(sys.argv[1]).resolve(), Path(folder))).quantize().save(PICTURE, optimize=True)
