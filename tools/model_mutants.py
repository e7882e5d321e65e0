#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Changes one field at a time in captures of stock Mesa, and replays them on the model.

A field that genxml/fields.toml marks as modelled or checked must give a finding, a fault or another
result in at least one of them.
"""
import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Iterator

import piglit
from commands import agxkit, run
from paths import AGXKIT, BUILD, IN_ROOT, TOP

sys.path.append(str(TOP / "genxml"))
import fields  # noqa: E402

CASES = TOP / "tests/mutants/cases.txt"


def read_list(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def covered(mark: str, marks: dict[str, fields.Mark]) -> list[str]:
    owner, _, name = mark.partition(".")
    if owner != "instruction":
        return [mark]
    return [field for field in sorted(fields.instruction_fields())
            if field.endswith(f".{name}") and field not in marks]


def record(folder: Path) -> Iterator[Path]:
    path = folder / "case.agx"
    launcher = [AGXKIT, "trace", "-o", path, "--", IN_ROOT]
    for script in sorted(CASES.parent.glob("*.shader_test")):
        agxkit("sim", "--", *launcher, "shader_runner", script, "-auto", "-fbo")
        yield path
    for name in read_list(CASES):
        agxkit("conform", "--piglit", piglit.source_dir(), "--case", name, "--launcher",
               shlex.join(map(str, launcher)), "-o", tempfile.mkdtemp(dir=folder))
        yield path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", nargs="*", type=Path,
                        help=f"in place of recording those of {CASES.relative_to(TOP)}")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the fields to try")
    args = parser.parse_args()

    marks = fields.read_marks()
    left = {name: covered(name, marks) for name, mark in marks.items()
            if mark.kind != "without_known_effect" and re.search(args.only, name)}
    total, missed = len(left), set()
    with tempfile.TemporaryDirectory() as folder:
        for capture in args.captures or record(Path(folder)):
            wanted = "".join(f"{name} {field}\n" for name in left for field in left[name])
            done = run(BUILD / "model-mutator", capture, input=wanted)
            for outcome, name in map(str.split, done.stdout.splitlines()):
                if outcome == "noticed":
                    del left[name]
                else:
                    missed.add(name)

    missed &= left.keys()
    print("in no capture:", *sorted(left.keys() - missed))
    print("missed:", *sorted(missed))
    print(f"{total - len(left)} noticed, {len(missed)} missed, {len(left) - len(missed)} not tried")
    return 1 if missed or len(left) == total else 0


if __name__ == "__main__":
    sys.exit(main())
