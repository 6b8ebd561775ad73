"""How often a search finds the page that answers a question. The questions are in `questions.tsv`."""

from pathlib import Path

from .report import table
from .scale.site import scratch_site

QUESTIONS = Path(__file__).with_name("questions.tsv")
CUTS = (1, 3, 10)


def places(binary: str, repo: Path) -> list[int]:
    """For each question about a repo, where its page is among the hits, from 0."""
    rows = [line.split("\t") for line in QUESTIONS.read_text().splitlines() if line.startswith(repo.name)]
    with scratch_site(binary) as site:
        site.run("git", "pull", "-q", str(repo.resolve()))
        site.run(binary, "start", "--bare")
        link, found = site.connect(), []
        for _, question, pages in rows:
            paths = [hit["path"] for hit in link.call("search_docs", query=question)["hits"]]
            found.append(
                next((place for place, path in enumerate(paths) if path in pages.split()), max(CUTS))
            )
    return found


def compare(binaries: dict[str, str], repos: list[Path]) -> None:
    rows = []
    for repo in repos:
        for name, binary in binaries.items():
            found = places(binary, repo)
            rows.append(
                [repo.name, name, *(f"{sum(place < cut for place in found)}/{len(found)}" for cut in CUTS)]
            )
    print(table(["Docs", "fleet", *(f"In the first {cut}" for cut in CUTS)], rows), end="\n\n")
