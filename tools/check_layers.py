# SPDX-License-Identifier: MIT
"""Checks each #include against userspace/layers.toml, and the number of sources in each folder."""
import os
import re
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paths import TOP

MAX_SOURCES = 45
SOURCES = ("*.c", "*.cpp", "*.h", "*.cl")
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.*)[">]')

# Tests look inside what they test, and drive it with parts from any layer.
TEST = re.compile(r"(^|/)(tests/|test_[^/]*$)|_test\.c$")

Layers = dict[str, dict[str, Any]]


def split(path: str) -> tuple[str, str]:
    """Gives a file's part, and its name within that part."""
    part, _, name = path.removeprefix("userspace/").partition("/")
    return part, name


def resolve(name: str, source: str, tracked: set[str]) -> str:
    """A header that git does not track is generated, or belongs to the system."""
    places = (os.path.normpath(Path(folder, name))
              for folder in (os.path.dirname(source), ".", "userspace"))
    return next((place for place in places if place in tracked), name)


def is_public(name: str, owner: dict[str, Any], user: str) -> bool:
    patterns = owner.get("public", []) + owner.get("public_to", {}).get(user, [])
    return any(Path("/", name).match("/" + pattern) for pattern in patterns)


def check_order(layers: Layers) -> Iterator[str]:
    """Each part uses only earlier ones, so there can be no cycle."""
    for place, (part, rules) in enumerate(layers.items()):
        for used in sorted(set(rules.get("uses", [])) - set(list(layers)[:place])):
            yield f"userspace/layers.toml: {part} uses {used}, which is not listed above it"


def check_includes(top: Path, source: str, tracked: set[str], layers: Layers) -> Iterator[str]:
    part = split(source)[0]
    if part not in layers:
        yield f"{source}: userspace/layers.toml has no part {part}"
        return
    for number, line in enumerate((top / source).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = resolve(match[1], source, tracked) if match else ""
        owner, name = split(header)
        if owner == part or (header not in tracked and not (owner in layers and '"' in line)):
            continue
        if owner not in layers[part].get("uses", []):
            yield f"{source}:{number}: {part} may not use {owner}"
        elif not is_public(name, layers[owner], part):
            yield f"{source}:{number}: {name} is private to {owner}"


def check(top: Path) -> Iterator[str]:
    layers = tomllib.loads((top / "userspace/layers.toml").read_text())
    tracked = set(subprocess.check_output(["git", "ls-files", *SOURCES], cwd=top,
                                          text=True).splitlines())
    yield from check_order(layers)
    for source in sorted(tracked):
        if not TEST.search(source):
            yield from check_includes(top, source, tracked, layers)
    for folder, count in Counter(Path(source).parent for source in tracked).items():
        if count > MAX_SOURCES:
            yield f"{folder}: {count} source files, and a folder may have {MAX_SOURCES}: split it"


if __name__ == "__main__":
    sys.exit("\n".join(check(TOP)) or 0)
