"""Fills a site with the files, agents and mail of a project that has been going for a while."""

import random
from pathlib import Path

from ..pane import END, GLYPH
from .link import Call
from .site import Site

AGENTS, MESSAGES, DOCUMENTS, FILES = 10, 10_000, 2_000, 10_000
# The threads that are left open. All others are closed by a reply.
OPEN = 100
WORDS = "order basket paging refund index schema cache session retry deploy queue token search stock price"
# The one document with this name has a marker in its title.
NEEDLE = "settlement"


def prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS.split(), k=words))


def write_document(path: Path, rng: random.Random) -> None:
    sections = "".join(f"\n## {prose(rng, 3)}\n\n{prose(rng, 60)}\n" for _ in range(4))
    path.write_text(f"# {prose(rng, 4)}\n{sections}")


def fill(site: Site, size: int) -> None:
    """Only `a0` has a worktree, since a hundred copies of the project would fill the disk."""
    rng, names = random.Random(1), [f"a{number}" for number in range(AGENTS * size)]
    for number in range(FILES * size):
        is_document = number < DOCUMENTS * size
        folder = site.project / ("docs" if is_document else "src") / names[number % len(names)]
        folder /= f"part{number // len(names) % 20}"
        folder.mkdir(parents=True, exist_ok=True)
        stem = f"{prose(rng, 2).replace(' ', '-')}-{number}"
        if is_document:
            write_document(folder / f"{stem}.md", rng)
        else:
            (folder / f"{stem}.rs").write_text(f"// {prose(rng, 30)}\n")
    (site.project / f"docs/{NEEDLE}.md").write_text(f"# {NEEDLE} {chr(GLYPH + END)}\n")
    site.start({f"{name}-": [f"src/{name}/**", f"docs/{name}/**"] for name in names})
    for name in names:
        site.spawn(name, worktree=name == "a0")
    converse(site, rng, names, MESSAGES * size - OPEN)
    ask(site, rng, names, OPEN)


def deliver(site: Site, names: list[str]) -> None:
    for name in names:
        while site.link.call("check_inbox", name)["more"]:
            pass


def ask(site: Site, rng: random.Random, names: list[str], count: int) -> list[tuple[str, str]]:
    """Begins threads, and returns each with whom it asks."""
    pairs = [rng.sample(names, 2) for _ in range(count)]
    letters: list[Call] = [
        (one, "send_message", {"to": other, "subject": prose(rng, 5), "body": prose(rng, 80)})
        for one, other in pairs
    ]
    asked = [
        (sent["thread"], other) for sent, (_, other) in zip(site.link.burst(letters), pairs, strict=True)
    ]
    deliver(site, names)
    return asked


def converse(site: Site, rng: random.Random, names: list[str], messages: int) -> str:
    """Threads that a reply closes. Returns the first."""
    threads = []
    for remaining in range(messages // 2, 0, -200):
        asked = ask(site, rng, names, min(200, remaining))
        site.link.burst(
            (other, "reply_to_thread", {"thread": thread, "body": prose(rng, 40), "close": True})
            for thread, other in asked
        )
        threads.append(asked[0][0])
    deliver(site, names)
    return threads[0]
