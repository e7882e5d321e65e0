"""Every relative link in the README, the changelog and the manual leads to a file and a heading."""
import re
from urllib.parse import unquote

import pytest

from harness import TOP

MANUAL = sorted((TOP / "docs").rglob("*.md"))
PAGES = sorted(TOP.glob("*.md")) + MANUAL


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        text = re.sub(r"\]\(.*?\)", "", heading.lower())
        anchor = stem = re.sub(r"[^\w\- ]", "", text).strip().replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


def links(page):
    """Gives each relative link as it is written, its file and its anchor."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]*)", text) + re.findall(r"^\[.+\]: +(\S+)", text, re.M):
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(TOP)))
def test_links_resolve(page):
    broken = [link for link, file, anchor in links(page)
              if not file.exists() or (anchor and anchor not in anchors(file))]
    assert not broken, broken


def test_the_readme_lists_every_page():
    listed = {file for _, file, _ in links(TOP / "README.md")}
    assert [str(page.relative_to(TOP)) for page in MANUAL if page not in listed] == []
