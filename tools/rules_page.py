#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Writes docs/rules.md from the records that are built into agxkit."""
import json
import textwrap
from itertools import groupby

from commands import agxkit
from paths import TOP

PAGE = TOP / "docs/rules.md"
HEAD = """\
# The checker's rules

These are the rules of [the checker](strict.md). `agxkit rules NAME` prints the same text. \
`tools/rules_page.py` writes this page from the records in `userspace/observers/rules/`."""
LEVELS = {"default": "On by default.", "strict": "On with `--strict`."}


def read_rules() -> list[dict[str, str]]:
    rules: list[dict[str, str]] = json.loads(agxkit("rules", "--json").stdout)
    return rules


def text() -> str:
    paragraphs = HEAD.split("\n\n")
    for area, rules in groupby(read_rules(), lambda rule: rule["area"]):
        paragraphs.append(f"## {area}")
        for rule in rules:
            paragraphs += [f"### {rule['name']}", f"{rule['breach']} {LEVELS[rule['level']]}",
                           f"Evidence ({rule['evidence']}): {rule['source']}",
                           f"To mend: {rule['mend']}"]
    return "\n\n".join(textwrap.fill(paragraph, 130, break_on_hyphens=False)
                       for paragraph in paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text())
