#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs piglit cases on stock Mesa on the model, and compares them with llvmpipe.

A case counts if llvmpipe passes it and the asahi driver does not skip it. The run fails if a case
has any result but a pass, or the one that tests/data/piglit-failures.txt lists for it.
"""
import argparse
import hashlib
import json
import os
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import piglit
from paths import TOP

DATA = TOP / "tests/data"
EXPECTED_FAILURES = DATA / "piglit-failures.txt"
ENVELOPE = DATA / "envelope.txt"
SAMPLE_SIZE = 2000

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


@dataclass
class Group:
    title: str
    names: list[str]
    goal: float = 0


class Reference:
    """llvmpipe's results, kept beside the test root for as long as the driver is the same."""

    def __init__(self) -> None:
        self.driver = piglit.driver(on_model=False)
        digest = hashlib.sha256(self.driver.encode()).hexdigest()[:16]
        self.path = piglit.root().parent / f"llvmpipe-{digest}.jsonl"
        self.path.touch()
        self.results: dict[str, str] = dict(map(json.loads, self.path.read_text().splitlines()))

    def passes(self, case: piglit.Case) -> bool:
        if case.name not in self.results:
            self.results[case.name] = piglit.run(case, on_model=False).result
            with self.path.open("a") as file:
                file.write(json.dumps([case.name, self.results[case.name]]) + "\n")
        return self.results[case.name] == "pass"


def read_lines(path: Path) -> list[tuple[int, str]]:
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()[:1] not in ("", "#")]


def choose(args: argparse.Namespace, cases: dict[str, piglit.Case]) -> list[Group]:
    groups = []
    if args.suites:
        groups += [Group(suite, [name for name in cases if name.startswith(f"spec@{suite}@")], goal)
                   for suite, goal in SUITES.items()]
    if args.suites or args.sample:
        size = min(args.sample or SAMPLE_SIZE, len(cases))
        names = random.Random(args.seed).sample(sorted(cases), size)
        groups.append(Group(f"sample of {size}, seed {args.seed}", names, SAMPLE_GOAL))
    for pattern in args.match:
        groups.append(Group(pattern, [name for name in cases if re.search(pattern, name)]))
    for path in args.lists:
        for number, name in read_lines(path):
            if name not in cases:
                raise ValueError(f"{path}:{number}: piglit has no case '{name}'")
        groups.append(Group(path.name, [name for _, name in read_lines(path)]))
    if not any(group.names for group in groups):
        raise ValueError("no case is chosen; see --help")
    return groups


def run_cases(args: argparse.Namespace, cases: list[piglit.Case],
              expected: dict[str, str]) -> dict[str, piglit.Outcome]:
    """Gives the outcomes of the cases that count, and reports surprises as they come."""
    reference = Reference()
    options = ("--strict",) * args.strict + ("--soft-faults",) * args.soft_faults
    options += tuple(f"--{option}" for option in args.sim)
    print(f"model: {piglit.driver(True, options)}\nreference: {reference.driver}", file=sys.stderr)

    def run(case: piglit.Case) -> piglit.Outcome | None:
        if reference.results.get(case.name, "pass") != "pass":
            return None
        outcome = piglit.run(case, True, options)
        return outcome if outcome.result != "skip" and reference.passes(case) else None

    outcomes = {}
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    pool = ThreadPoolExecutor(args.jobs)
    try:
        for done, (case, outcome) in enumerate(zip(cases, pool.map(run, cases)), 1):
            if outcome:
                outcomes[case.name] = outcome
            if outcome and outcome.result != expected.get(case.name, "pass"):
                last_lines = outcome.output.splitlines()[1:][-6:]
                tail = "".join(f"\n    {line[:300]}" for line in last_lines)
                print(f"{erase}unexpected {outcome.result}: {case.name}{tail}", file=sys.stderr)
            if erase or done % 250 == 0:
                print(f"{erase}{done}/{len(cases)}", end="" if erase else "\n", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    print(erase, end="", file=sys.stderr)
    return outcomes


def print_table(groups: list[Group], outcomes: dict[str, piglit.Outcome]) -> bool:
    """Gives whether each group met its goal."""
    met = True
    print(f"{'':36} {'cases':>6} {'count':>6} {'pass':>6} {'share':>7}")
    for group in groups:
        results = [outcomes[name].result for name in group.names if name in outcomes]
        share = results.count("pass") / max(len(results), 1)
        met &= share >= group.goal and bool(results)
        print(f"{group.title:36} {len(group.names):6} {len(results):6} {results.count('pass'):6} "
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
                        help="another option of `agxkit sim`, such as partial-renders=1")
    parser.add_argument("--extend-envelope", action="store_true",
                        help="add what Mesa used in the passing cases to tests/data/envelope.txt")
    args = parser.parse_args()

    cases = piglit.load_cases()
    try:
        groups = choose(args, cases)
    except (OSError, ValueError, re.error) as error:
        parser.error(str(error))
    expected = {name: result for _, line in read_lines(EXPECTED_FAILURES)
                for name, result, _ in [line.split("\t")]}
    names = dict.fromkeys(name for group in groups for name in group.names)
    outcomes = run_cases(args, [cases[name] for name in names], expected)

    passed = {name for name, outcome in outcomes.items() if outcome.result == "pass"}
    features = set().union(*(outcomes[name].features for name in passed))
    errors = [f"{name}: {feature}" for name, outcome in outcomes.items()
              for feature in outcome.features if feature.startswith("error:")]
    surprises = sum(outcome.result != expected.get(name, "pass")
                    for name, outcome in outcomes.items())
    met = print_table(groups, outcomes)
    for name, outcome in outcomes.items():
        for finding in re.findall(r"agxkit: (broken rule .*)", outcome.output)[:1]:
            print(f"{name}: {finding}")
    print(*errors, f"{surprises} unexpected; Mesa used {len(features)} envelope features", sep="\n")
    if args.extend_envelope:
        extend_envelope({feature for feature in features if not feature.startswith("error:")})
    return 0 if met and features and not surprises and not errors else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
