#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Changes one field at a time in captures of stock Mesa, and replays them on the model.

A field that genxml/fields.toml marks as modelled or checked must give a finding, a fault or another
result in at least one of them. Each instruction's fields count separately. A field that is in no
capture fails too, unless Mesa has never been seen to emit its word or instruction.
"""
import argparse
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Iterator

from commands import agxkit, run
from paths import AGXKIT, BUILD, IN_ROOT, TOP

sys.path.append(str(TOP / "genxml"))
import fields  # noqa: E402

SCENES = TOP / "tests/mutants"
ENVELOPE = TOP / "tests/data/envelope.txt"
MISSED, ABSENT, NEVER_EMITTED = "missed", "in no capture", "never emitted by Mesa"


def fields_to_try() -> set[str]:
    marks = fields.read_marks()
    shared = {name: marks[f"instruction.{name.split('.')[1]}"]
              for name in fields.instruction_fields() if not name.endswith(".operand")}
    return {name for name, mark in (shared | marks).items()
            if mark.kind in ("modelled", "checked") and not name.startswith("instruction.")}


def record(folder: Path) -> Iterator[tuple[str, Path]]:
    """Gives each capture, with what it is called if a field is first noticed there."""
    capture, gl, vk = folder / "scenes.agx", folder / "gl", folder / "vk"
    trace = AGXKIT, "trace", "-o", capture, "--"
    kernel, vertex = folder / "kernel.spv", folder / "vertex.spv"
    run("glslangValidator", "-V", "-S", "comp", SCENES / "sample.glsl", "-o", kernel)
    run("glslangValidator", "-V", "-S", "vert", "-DVERTEX", SCENES / "sample.glsl", "-o", vertex)
    run("cc", SCENES / "gl_scenes.c", "-o", gl, "-lEGL", "-lGL")
    run("cc", SCENES / "vk_scenes.c", "-o", vk, "-lvulkan")
    for command, flag in ([gl], ""), ([gl], "spill"), ([vk, kernel, vertex], ""):
        agxkit("sim", "--", *trace, IN_ROOT, *command,
               env={"MESA_SHADER_CACHE_DISABLE": "true", "AGX_MESA_DEBUG": flag})
        yield "noticed", capture
    agxkit("sim", "--", *trace, AGXKIT, "run", SCENES / "words.shader_test")
    yield "noticed only in hand-written words", capture


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", nargs="*", type=Path,
                        help=f"in place of recording the scenes of {SCENES.relative_to(TOP)}")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the fields to try")
    args = parser.parse_args()

    wanted = {name for name in fields_to_try() if re.search(args.only, name)}
    left, outcomes = set(wanted), {}
    with tempfile.TemporaryDirectory() as folder:
        for title, capture in [("noticed", path) for path in args.captures] or record(Path(folder)):
            done = run(BUILD / "model-mutator", capture, input="\n".join(left), timeout=3600)
            for outcome, name in map(str.split, done.stdout.splitlines()):
                if outcome == "noticed":
                    left.remove(name)
                    outcomes[name] = title
                elif outcome == "missed":
                    outcomes[name] = MISSED
                else:
                    outcomes.setdefault(name, NEVER_EMITTED)

    emitted = {"operand", "render", "compute", *ENVELOPE.read_text().splitlines()}
    groups = defaultdict(list)
    for name in sorted(wanted):
        unseen = ABSENT if name.split(".")[0] in emitted else NEVER_EMITTED
        groups[outcomes.get(name, unseen)].append(name)
    for title, names in sorted(groups.items()):
        print(f"{len(names)} {title}" + ("" if title == "noticed" else ": " + " ".join(names)))
    return 1 if groups[MISSED] or groups[ABSENT] or not groups["noticed"] else 0


if __name__ == "__main__":
    sys.exit(main())
