#!/usr/bin/env python3
"""Draws a screen that a test has saved: `scripts/picture.py SCREEN.json PICTURE.png`.

Needs DejaVu Sans Mono, and the packages of .ci/requirements.txt.
"""

import json
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

# In pixels. At this size the font's lines and corners meet.
FONT, WIDTH, HEIGHT, MARGIN = 20, 12, 23, 14
INK, FAINT, PAPER = "#d4d8e0", "#8a909c", "#14161b"
ANSI = ("#14161b", "#ef7b7b", "#86d69a", "#f0c674", "#7ab0ff", "#c9a0ff", "#70d0e0", INK)
# Marks that the font lacks.
STAND_INS = {"⏵": "▸", "⎿": "└"}

# None is the terminal's own colour, a number is one of its 256, and a text is `#rrggbb`.
Color = None | int | str
# Its text, ink and paper, and whether it is bold, dim and inverse.
Cell = tuple[str, Color, Color, tuple[bool, bool, bool]]


def resolve(color: Color, default: str) -> str:
    if not isinstance(color, int):
        return color or default
    if color < 16:
        return FAINT if color == 8 else ANSI[color % 8]
    if color >= 232:
        return "#" + f"{8 + 10 * (color - 232):02x}" * 3
    steps = ((color - 16) // place % 6 for place in (36, 6, 1))
    return "#" + "".join(f"{55 + 40 * step if step else 0:02x}" for step in steps)


def draw(rows: list[list[Cell]]) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{style}.ttf", FONT) for style in ("", "-Bold")]
    image = Image.new("RGB", (len(rows[0]) * WIDTH + 2 * MARGIN, len(rows) * HEIGHT + 2 * MARGIN), PAPER)
    pen = ImageDraw.Draw(image)
    cells = [(col, row, cell) for row, line in enumerate(rows) for col, cell in enumerate(line)]
    for is_text in (False, True):
        for col, row, (text, fg, bg, (is_bold, is_dim, is_inverse)) in cells:
            x, y = MARGIN + col * WIDTH, MARGIN + row * HEIGHT
            ink, paper = FAINT if is_dim else resolve(fg, INK), resolve(bg, PAPER)
            ink, paper = (paper, ink) if is_inverse else (ink, paper)
            if is_text:
                pen.text((x, y), STAND_INS.get(text, text), ink, fonts[is_bold])
            else:
                pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), paper)
    return image


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text())).quantize().save(sys.argv[2], optimize=True)
