# SPDX-License-Identifier: MIT
"""Usage: fields.py PAGE HEADER_FAILS COMPILER...

Checks that fields.toml marks every field once, and writes the page that lists them. The compiler
finds the UAPI header. A later kernel's may have more fields, and those stop the build only if
HEADER_FAILS is "true".
"""
import re
import subprocess
import sys
import tomllib
import xml.etree.ElementTree as ET
from itertools import groupby
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

import layouts
from gen_isa import MEMBERS

FOLDER = Path(__file__).parent
COMMANDS = {"cmd_header": "cmd_header", "attachment": "attachment", "compute": "cmd_compute",
            "render": "cmd_render"}
HEAD = """\
# What the model does with each field

Every field of [the layouts](layouts.md), of the instructions and of the UAPI's commands is marked
in `genxml/fields.toml`, from which the build writes this page. A field with no mark stops the
build. Constants and reserved bits are not listed, because a wrong one is always a fault.

`instruction.NAME` stands for that field in any instruction that is not listed by itself, and
`operand.NAME` for that part of any operand. [`make model-mutants`](testing.md#model-mutants) tests
the marks."""


class Mark(NamedTuple):
    kind: str  # a table of fields.toml
    reason: str  # the layout, the rule or the source


def read_marks() -> dict[str, Mark]:
    tables = tomllib.loads((FOLDER / "fields.toml").read_text())
    pairs = [(f"{owner}.{name}", Mark("modelled", owner))
             for owner, names in tables["modelled"].items() for name in names.split()]
    pairs += [(name, Mark("checked", rule))
              for rule, names in tables["checked"].items() for name in names.split()]
    pairs += [(name, Mark("kernel", "")) for name in tables["kernel"]["fields"].split()]
    pairs += [(name, Mark("without_known_effect", " ".join(entry["source"].split())))
              for entry in tables["without_known_effect"] for name in entry["fields"].split()]
    marks = dict(pairs)
    for name, mark in pairs:
        if marks[name] is not mark:
            raise SystemExit(f"genxml/fields.toml: {name} is marked twice")
    return marks


def hardware_fields() -> set[str]:
    paths = [str(path) for path in FOLDER.glob("*.xml") if path.name != "isa.xml"]
    return ({f"{layout.name}.{field.name}"
             for layout in layouts.read(paths)[1] for field in layout.members}
            | {f"instruction.{name.split('.')[1]}" for name in instruction_fields()
               if not name.endswith(".operand")}
            | {f"operand.{member}" for member in MEMBERS})


def instruction_fields() -> set[str]:
    """Those that may have a mark of their own."""
    return {f"{op.attrib['name']}.{name}"
            for family in ET.parse(FOLDER / "isa.xml").iter("family") for op in family.iter("op")
            for name in ["operand", *(field.attrib["name"] for field in family.iter("field"))]}


def uapi_fields(compiler: list[str]) -> set[str]:
    header = subprocess.run([*compiler, "-E", "-xc", "-"], input="#include <drm/asahi_drm.h>",
                            stdout=subprocess.PIPE, text=True, check=True).stdout
    bodies = dict(re.findall(r"struct drm_asahi_(\w+) \{(.*?)\}", header, re.S))

    def members(prefix: str, struct: str) -> Iterator[str]:
        for inner, name in re.findall(r"(?:drm_asahi_(\w+)|\w+) (\w+);", bodies[struct]):
            yield from members(f"{prefix}.{name}", inner) if inner else [f"{prefix}.{name}"]

    fields = {name for prefix, struct in COMMANDS.items() for name in members(prefix, struct)}
    flags = {f"render.flags.{name}" for name in re.findall(r"DRM_ASAHI_RENDER_(\w+) =", header)}
    return fields - {"render.flags"} | flags


def page(marks: dict[str, Mark]) -> str:
    def rows(kind: str) -> Iterator[tuple[str, list[str]]]:
        names = (name for name in marks if marks[name].kind == kind)
        for reason, group in groupby(names, lambda name: marks[name].reason):
            yield reason, list(group)

    def listed(names: Iterable[str]) -> str:
        return ", ".join(f"`{name}`" for name in names)

    return "\n".join([
        HEAD,
        "\n## Without known effect\n",
        "The model accepts any value in these fields, so a wrong one may pass here and fail on a"
        " Mac.\n\n| fields | source |\n|---|---|",
        *(f"| {listed(names)} | {source} |" for source, names in rows("without_known_effect")),
        "\n## Checked\n",
        "A rule holds each of these to the rest of the job.\n\n| fields | rule |\n|---|---|",
        *(f"| {listed(names)} | [{rule}](rules.md#{rule}) |" for rule, names in rows("checked")),
        "\n## The kernel driver's\n",
        "These never reach the GPU. vagx and the shim act on them or refuse them, and"
        " [the IGT suite](igt.md) tests that.\n",
        *(listed(names) for _, names in rows("kernel")),
        "\n## Modelled\n",
        "These change what a job does, or are a fault if they ask for what the model lacks.\n\n"
        "| in | fields |\n|---|---|",
        *(f"| `{owner}` | {listed(name.split('.', 1)[1] for name in names)} |"
          for owner, names in rows("modelled")),
        ""])


def main() -> None:
    output, header_fails, *compiler = sys.argv[1:]
    marks, ours, uapi = read_marks(), hardware_fields(), uapi_fields(compiler)
    unmarked = (ours | uapi if header_fails == "true" else ours) - marks.keys()
    unknown = marks.keys() - ours - uapi - instruction_fields()
    for problem, names in ("has no mark for", unmarked), ("marks what is no field:", unknown):
        if names:
            raise SystemExit(f"genxml/fields.toml {problem} {', '.join(sorted(names))}")
    Path(output).write_text(page(marks))


if __name__ == "__main__":
    main()
