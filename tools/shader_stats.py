# SPDX-License-Identifier: MIT
"""Compares the code that this build compiles with another build's, or with stock Mesa's."""
import argparse
import json
import os
import re
import statistics
import subprocess
from pathlib import Path

from paths import AGXKIT, IN_ROOT
from piglit import source_dir

Stats = dict[str, int]
Shaders = dict[str, Stats]

MESA_LINE = re.compile(r"^(\w+) shader: (\d+) instrs.* (\d+) gprs.* (\d+) preamble inst", re.M)
WORST_SHOWN = 3


def ours(program: Path, script: Path) -> Shaders:
    done = subprocess.run([program, "compile", "--json", script], capture_output=True, text=True)
    shaders = json.loads(done.stdout)["shaders"] if done.returncode == 0 else []
    return {f"{script}: {shader.pop('name')}": shader for shader in shaders}


def ours_in_pipelines(scripts: list[Path]) -> Shaders:
    """All the code that each passing script's draws need, as the pipeline really builds it."""
    done = subprocess.run([AGXKIT, "run", "--device", "model", "--json", *scripts],
                          capture_output=True, text=True)
    return {result["file"]: result["code"] for result in json.loads(done.stdout)["results"]
            if result["result"] == "pass" and result["code"]["shaders"]}


def mesa(script: Path) -> Shaders:
    """
    The script's shaders with their preshaders, vertex prologs and default TCS, if it passes. Mesa
    calls the last two internal, as it does its blits and fragment epilogs, which are left out.
    Its "gprs" is the number of the highest half-register, and it declares one more than that.
    """
    def shaders(flags: str, stages: set[str]) -> set[tuple[str, ...]]:
        done = subprocess.run(
            [AGXKIT, "sim", "--", IN_ROOT, "shader_runner", script, "-auto", "-fbo"],
            capture_output=True, text=True,
            env={**os.environ, "AGX_MESA_DEBUG": flags, "MESA_SHADER_CACHE_DISABLE": "true"})
        return {line for line in MESA_LINE.findall(done.stderr)
                if line[0] in stages and '"result": "pass"' in done.stdout}

    found = shaders("shaderdb", {"CS", "FS"}) | shaders("shaderdb,internal", {"VS", "TCS", "GS"})
    return {str(script): {
        "instructions": sum(int(main) + int(preshader) for _, main, _, preshader in found),
        "half_registers": max(int(highest) + 1 for _, _, highest, _ in found)}} if found else {}


def tessellation_scripts(folder: str = "tests") -> list[Path]:
    execution = source_dir() / folder / "spec/arb_tessellation_shader/execution"
    return sorted(execution.rglob("*.shader_test"))


def report(before: Shaders, after: Shaders) -> None:
    names = sorted(before.keys() & after.keys())
    if not names:
        raise SystemExit("shader_stats: nothing compiled on both sides")
    print(f"{len(names)} compared, {len(before) - len(names)} lost, "
          f"{len(after) - len(names)} gained")
    for stat in before[names[0]]:
        pairs = {name: (before[name][stat], after[name][stat]) for name in names}
        ratios = {name: new / old for name, (old, new) in pairs.items() if old and new}
        mean = statistics.geometric_mean(ratios.values()) if ratios else 1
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
    scripts = args.scripts or tessellation_scripts()
    before: Shaders = {}
    after: Shaders = {} if args.base else ours_in_pipelines(scripts)
    for script in scripts:
        if args.base:
            before |= ours(args.base, script)
            after |= ours(AGXKIT, script)
        elif str(script) in after:
            before |= mesa(script)
    report(before, after)


if __name__ == "__main__":
    main()
