#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs `agxkit conform` on those of the test root's piglit cases that llvmpipe passes.

A case counts if llvmpipe passes it and the asahi driver does not skip it. The run fails if a case
has any result but a pass, or the one that tests/conformance/piglit-fails.txt lists for it.
"""
import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import piglit
from paths import AGXKIT, BUILD, IN_ROOT, TOP

EXPECTED = TOP / "tests/conformance/piglit"
ENVELOPE = TOP / "tests/data/envelope.txt"
SAMPLE_SIZE = 2000
TIMEOUT_S = 3600  # the longest cases take many minutes

# The share of each that must pass.
SUITES = {
    "arb_tessellation_shader": 0.99,
    "glsl-1.50": 0.98,
    "arb_compute_shader": 0.98,
    "arb_shader_storage_buffer_object": 0.98,
    "arb_shader_atomic_counters": 0.98,
    "ext_transform_feedback": 0.98,
}
SAMPLE_GOAL = 0.95

# The lists of paths by which tools/in-root is told to use another Mesa than the root's.
MESA_PATHS = ("LD_LIBRARY_PATH", "LIBGL_DRIVERS_PATH", "GBM_BACKENDS_PATH", "XDG_DATA_DIRS",
              "__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES",
              "VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES")

Words = list[str | Path]


@dataclass
class Group:
    title: str
    names: list[str]
    goal: float = 0


def conform(*options: str | Path) -> Words:
    return [AGXKIT, "conform", "--piglit", piglit.source_dir(), "--launcher", IN_ROOT, *options]


def list_cases(*options: str | Path) -> list[str]:
    done = subprocess.run(conform("--list", *options), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout.splitlines()


def choose(args: argparse.Namespace) -> list[Group]:
    groups = [Group(suite, list_cases(f"--case=spec@{suite}@*"), goal)
              for suite, goal in SUITES.items() if args.suites]
    if args.suites or args.sample:
        names = list_cases(f"--sample={args.sample or SAMPLE_SIZE}", f"--seed={args.seed}")
        groups.append(Group(f"sample of {len(names)}, seed {args.seed}", names, SAMPLE_GOAL))
    return groups + [Group(pattern, list_cases("--match", pattern)) for pattern in args.match] + \
        [Group(path.name, list_cases(path)) for path in args.lists]


def run_cases(names: list[str], output: Path, options: Words,
              env: dict[str, str]) -> tuple[dict[str, str], int]:
    """Gives what each case did, whatever was expected of it, and the runner's exit status."""
    listed = output.with_suffix(".txt")
    listed.write_text("\n".join(names))
    status = subprocess.call(conform("-o", output, f"--case-timeout={TIMEOUT_S}", *options, listed),
                             env=env, stdout=sys.stderr)
    if status not in (0, 1, 77):
        sys.exit(status)
    if b",Missing" in (output / "failures.csv").read_bytes():
        sys.exit(f"not every case ran; see {output}")
    _, *lines = (output / "journal.jsonl").read_text(errors="replace").splitlines()
    return {case["name"]: case["status"].lower() for case, *_ in map(json.loads, lines)}, status


def driver(launcher: Words, env: dict[str, str], wanted: str) -> str:
    """The renderer and Mesa's version, after checking that it is the one intended."""
    done = subprocess.run([*launcher, IN_ROOT, "glinfo", "-auto", "-fbo"], env=env, text=True,
                          capture_output=True)
    found = dict(re.findall(r"GL_(RENDERER|VERSION) = (.*)", done.stdout))
    if wanted not in found.get("RENDERER", ""):
        sys.exit(f"the wrong driver ran:\n{done.stdout}{done.stderr}")
    return f"{found['RENDERER']}, {found['VERSION']}"


def passed_by_llvmpipe(names: list[str], folder: Path, jobs: str) -> list[str]:
    """Its results are kept beside the test root, for as long as the driver is the same.

    It is always stock Mesa's, or a bug that also broke the caller's llvmpipe would stop its cases
    from counting.
    """
    env = {name: value for name, value in os.environ.items() if name not in MESA_PATHS}
    name = driver([], env | {"LIBGL_ALWAYS_SOFTWARE": "1"}, "llvmpipe")
    print(f"reference: {name}", file=sys.stderr)
    path = piglit.root().parent / f"llvmpipe-{hashlib.sha256(name.encode()).hexdigest()[:16]}.jsonl"
    path.touch()
    results: dict[str, str] = dict(map(json.loads, path.read_text().splitlines()))
    if new := [name for name in names if name not in results]:
        (folder / "any").write_text(".")  # no result of llvmpipe's is a surprise
        found, _ = run_cases(new, folder / "llvmpipe",
                             [jobs, "--llvmpipe", "--flakes", folder / "any"], env)
        with path.open("a") as file:
            file.write("".join(json.dumps(item) + "\n" for item in found.items()))
        results |= found
    return [name for name in names if results.get(name) == "pass"]


def run_on_model(names: list[str], output: Path,
                 options: Words) -> tuple[dict[str, str], int, set[str]]:
    """Also gives the envelope's features that Mesa used."""
    features = output.with_suffix(".features")
    features.touch()
    results, status = run_cases(names, output, [*options, "--expect", EXPECTED],
                                os.environ | {"AGXKIT_SIM_FEATURES": str(features)})
    return results, status, set(features.read_text().splitlines())


def print_table(groups: list[Group], results: dict[str, str]) -> bool:
    """Gives whether each group met its goal."""
    met = True
    print(f"{'':36} {'cases':>6} {'count':>6} {'pass':>6} {'share':>7}")
    for group in groups:
        counted = [results[name] for name in group.names if results.get(name, "skip") != "skip"]
        share = counted.count("pass") / max(len(counted), 1)
        met &= share >= group.goal and bool(counted)
        print(f"{group.title:36} {len(group.names):6} {len(counted):6} {counted.count('pass'):6} "
              f"{share:7.1%}{'' if share >= group.goal else f'  (goal: {group.goal:.0%})'}")
    return met


def extend_envelope(features: set[str]) -> None:
    lines = ENVELOPE.read_text().splitlines()
    header = [line for line in lines if line.startswith("#")]
    temporary = ENVELOPE.with_suffix(".tmp")
    temporary.write_text("\n".join(header + sorted(features.union(lines) - set(header))) + "\n")
    temporary.replace(ENVELOPE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="*", type=Path, help="files with a case's name on each line")
    parser.add_argument("--suites", action="store_true", help="the six suites and a sample")
    parser.add_argument("--match", action="append", default=[], metavar="REGEX")
    parser.add_argument("--sample", type=int, metavar="N", help="from both whole profiles")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", "-j", type=int, default=os.cpu_count())
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--soft-faults", action="store_true")
    parser.add_argument("--sim", action="append", default=[], metavar="OPTION=VALUE",
                        help="another of the model's options, such as partial-renders=1")
    parser.add_argument("--extend-envelope", action="store_true",
                        help="add what Mesa used in the passing cases to tests/data/envelope.txt")
    args = parser.parse_args()
    if not (groups := choose(args)):
        parser.error("no case is chosen; see --help")

    jobs = f"--jobs={args.jobs}"
    model: Words = [*["--strict"] * args.strict, *["--soft-faults"] * args.soft_faults,
                    *(f"--{option}" for option in args.sim)]
    print("model:", driver([AGXKIT, "sim", *model, "--"], dict(os.environ), "(G1"), file=sys.stderr)
    folder = Path(tempfile.mkdtemp(prefix="conformance-", dir=BUILD)).resolve()
    names = passed_by_llvmpipe([name for group in groups for name in group.names], folder, jobs)
    results, status, features = run_on_model(names, folder / "model", [jobs, *model])

    met = print_table(groups, results)
    errors = sorted(feature for feature in features if feature.startswith("error:"))
    surprises = len((folder / "model/failures.csv").read_bytes().splitlines())
    print(*errors, f"{surprises} unexpected; Mesa used {len(features)} envelope features", sep="\n")
    if args.extend_envelope:
        # Cases share processes, so those that passed run again without the rest.
        passed = [name for name, result in results.items() if result == "pass"]
        _, again, features = run_on_model(passed, folder / "envelope", [jobs, *model])
        status = status or again
        if not again:
            extend_envelope({feature for feature in features if not feature.startswith("error:")})
    if not status:
        shutil.rmtree(folder)
    return 0 if met and features and not status and not errors else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
