"""A made-up project in Python or TypeScript: twenty layers, each of which imports from those below it."""

import random
from pathlib import Path

LAYERS = 20
IN_A_FOLDER = 50
IMPORTS = 8
FUNCTIONS = 12

PYTHON = '''
def step_{n}(order, limit={n}):
    """Totals the lines of an order that are within the limit, and says how many were left out."""
    kept = [line for line in order.lines if line.cents * line.count <= limit]
    if len(kept) < len(order.lines):
        log.info("left out %d of %s", len(order.lines) - len(kept), order.id)  # Not an error.
    return {{"total": sum(line.cents for line in kept), "lines": kept}}
'''
TYPESCRIPT = """
/** Totals the lines of an order that are within the limit, and says how many were left out. */
export function step{n}(order: Order, limit = {n}): Total {{
  const kept = order.lines.filter((line) => line.cents * line.count <= limit);
  if (kept.length < order.lines.length) log.info("left out", order.id); // Not an error.
  return {{ total: kept.reduce((sum, line) => sum + line.cents, 0), lines: kept }};
}}
"""


def module(number: int) -> list[str]:
    """The names on the path of the file with this number."""
    return [f"layer{number % LAYERS}", f"part{number // LAYERS // IN_A_FOLDER}", f"unit{number}"]


def path(root: Path, number: int, ending: str) -> Path:
    return root.joinpath("shop", *module(number)).with_suffix(ending)


def statement(number: int, ending: str) -> str:
    layer, part, unit = module(number)
    if ending == ".py":
        return f"from shop.{layer}.{part} import {unit}\n"
    return f'import * as {unit} from "../../{layer}/{part}/{unit}";\n'


def write(root: Path, files: int, ending: str) -> int:
    """Returns how many imports there are. None of them is in a circle."""
    chance, total = random.Random(1), 0
    functions = "".join((PYTHON if ending == ".py" else TYPESCRIPT).format(n=n) for n in range(FUNCTIONS))
    for number in range(files):
        layer, file = number % LAYERS, path(root, number, ending)
        rows = chance.sample(range(files // LAYERS), IMPORTS if layer else 0)
        used = [statement(row * LAYERS + chance.randrange(layer), ending) for row in rows]
        total += len(used)
        # One Python file in ten has its last import at its very end.
        late = (
            f"\ndef late():\n    {used.pop()}" if used and ending == ".py" and chance.random() < 0.1 else ""
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(used) + functions + late)
        if ending == ".py":
            for folder in file.parents[:3]:
                (folder / "__init__.py").touch()
    return total


def diagram() -> str:
    boxes = [f'Component(l{n}, "Layer {n}", $link="shop/layer{n}")' for n in range(LAYERS)]
    arrows = [f'Rel(l{upper}, l{lower}, "uses")' for upper in range(LAYERS) for lower in range(upper)]
    return "\n".join(["C4Component", *boxes, *arrows])
