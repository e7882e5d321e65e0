# SPDX-License-Identifier: MIT
"""Compares the code that this build compiles with another build's, or with stock Mesa's."""
import argparse
import json
import math
import os
import re
import subprocess
from pathlib import Path

from piglit import AGXKIT, TOOLS, source_dir

Stats = dict[str, int]
Shaders = dict[str, Stats]

MESA_LINE = re.compile(r"shader: (\d+) instrs.* (\d+) gprs.* (\d+) preamble inst")
WORST_SHOWN = 3


def ours(program: Path, script: Path) -> Shaders:
    done = subprocess.run([program, "compile", "--json", script], capture_output=True, text=True)
    shaders = json.loads(done.stdout)["shaders"] if done.returncode == 0 else []
    return {f"{script}: {shader.pop('name')}": shader for shader in shaders}


def whole_program(script: Path, stages: list[tuple[int, int]]) -> Shaders:
    """Mesa does not say which script section a shader came from, so stages are added up."""
    return {str(script): {"instructions": sum(count for count, _ in stages),
                          "half_registers": max(count for _, count in stages)}} if stages else {}


def mesa(script: Path) -> Shaders:
    done = subprocess.run([AGXKIT, "sim", "--", TOOLS / "in-root", "shader_runner", script, "-auto",
                           "-fbo"], capture_output=True, text=True,
                          env={**os.environ, "AGX_MESA_DEBUG": "shaderdb"})
    return whole_program(script, [(int(main) + int(preshader), int(registers)) for
                                  main, registers, preshader in MESA_LINE.findall(done.stderr)])


def report(before: Shaders, after: Shaders) -> None:
    names = sorted(before.keys() & after.keys())
    if not names:
        raise SystemExit("shader_stats: nothing compiled on both sides")
    print(f"{len(names)} compared, {len(before) - len(names)} lost, "
          f"{len(after) - len(names)} gained")
    for stat in before[names[0]]:
        pairs = {name: (before[name][stat], after[name][stat]) for name in names}
        ratios = {name: new / old for name, (old, new) in pairs.items() if old and new}
        mean = math.exp(sum(map(math.log, ratios.values())) / max(len(ratios), 1))
        print(f"{stat}: {sum(old for old, _ in pairs.values())} -> "
              f"{sum(new for _, new in pairs.values())}, geometric mean {mean:.2f}x, "
              f"{sum(new < old for old, new in pairs.values())} helped, "
              f"{sum(new > old for old, new in pairs.values())} hurt")
        for name in sorted(ratios, key=lambda name: -ratios[name])[:WORST_SHOWN]:
            if ratios[name] > 1:
                print(f"    {pairs[name][0]} -> {pairs[name][1]}  {Path(name).name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", type=Path, help="the other build's agxkit; Mesa if left out")
    parser.add_argument("scripts", nargs="*", type=Path,
                        help="by default, piglit's written tessellation scripts")
    args = parser.parse_args()
    before: Shaders = {}
    after: Shaders = {}
    for script in args.scripts or sorted(
            (source_dir() / "tests/spec/arb_tessellation_shader/execution").rglob("*.shader_test")):
        shaders = ours(AGXKIT, script)
        before |= ours(args.base, script) if args.base else mesa(script)
        after |= shaders if args.base else whole_program(
            script, [(s["instructions"], s["half_registers"]) for s in shaders.values()])
    report(before, after)


if __name__ == "__main__":
    main()
