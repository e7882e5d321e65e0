#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs `agxkit compile` on the SPIR-V modules under each folder, and counts refusals by cause.

It takes the vertex, tessellation, geometry, fragment and compute modules, named as in `a.frag.spv`.
"""
import argparse
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from paths import AGXKIT

STAGES = re.compile(r"(^|\.)(vert|tesc|tese|geom|frag|comp)\.spv$")
UNSUPPORTED = 77


def count(folder: Path) -> bool:
    """Gives whether every module compiled, or was refused as unsupported."""
    modules = sorted(path for path in folder.rglob("*.spv") if STAGES.search(path.name))
    causes = defaultdict(list)
    sound = bool(modules)
    for module in modules:
        done = subprocess.run([AGXKIT, "compile", "--stats", module], capture_output=True,
                              text=True, errors="replace", check=False)
        sound &= done.returncode in (0, UNSUPPORTED)
        if done.returncode:
            cause = done.stderr.strip().partition(f"{module}: ")[2]
            causes[cause or f"exit status {done.returncode}"].append(module.relative_to(folder))

    print(f"{folder}: {len(modules) - sum(map(len, causes.values()))} of {len(modules)} compile")
    for cause, refused in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"{len(refused):6}  {cause}: {' '.join(map(str, refused))}")
    return sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    sys.exit(not all([count(folder) for folder in parser.parse_args().folders]))


if __name__ == "__main__":
    main()
