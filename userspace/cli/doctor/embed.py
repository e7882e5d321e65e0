# SPDX-License-Identifier: MIT
"""Usage: embed.py OUTPUT DEPFILE. Writes the scripts beside this file as C initialisers.

A line `#part NAME` stands for the file parts/NAME.txt. The first line is the summary.
"""
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import published

HERE = Path(__file__).parent
FOLDERS = ["rungs", "probes", "probes/dangerous"]


def expand(text: str) -> str:
    return re.sub(r"^#part (\S+)\n", lambda line: (HERE / f"parts/{line[1]}.txt").read_text(),
                  text, flags=re.MULTILINE)


def scripts() -> Iterator[tuple[str, str]]:
    for folder in FOLDERS:
        for path in sorted((HERE / folder).glob("*.shader_test")):
            yield f"{folder}/{path.stem}", expand(path.read_text())
        if folder == "rungs":
            yield from ((f"probes/{table.name}", table.script()) for table in published.tables())


def main() -> None:
    output, depfile = sys.argv[1:]
    with open(output, "w") as out:
        for name, text in scripts():
            fields = [name, text.splitlines()[0].lstrip("# "), text]
            print("{", ", ".join(map(json.dumps, fields)), "},", file=out)

    # The folders too, so that a new file is noticed.
    inputs = [path for folder in FOLDERS + ["parts", "published"]
              for path in (HERE / folder, *(HERE / folder).iterdir())]
    escaped = (str(path).replace(" ", r"\ ") for path in [*inputs, published.__file__])
    Path(depfile).write_text(f"{output}: {' '.join(escaped)}\n")


if __name__ == "__main__":
    main()
