# SPDX-License-Identifier: MIT
"""Compares the cost model's estimates with published timings, and prints the errors as Markdown."""
import argparse
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from commands import agxkit
from paths import IN_ROOT
from timings import FITTED, HELD_OUT, Timing

SETS = {"fitted": FITTED, "held-out": HELD_OUT}
RACES = "conflicting-stores"  # dispatches that overlap on purpose store to the same words
MEDIAN_GOAL, P90_GOAL = 0.15, 0.35


def run_us(timing: Timing, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        script, stats = Path(folder, "timed.shader_test"), Path(folder, "stats.json")
        options = "--chip", timing.chip, "--stats-json", stats
        script.write_text(timing.script(size))
        if timing.on_mesa:
            agxkit("sim", *options, "--", IN_ROOT, "shader_runner", script, "-auto", "-fbo")
        else:
            agxkit("run", "--device", "model", "--waive", RACES, *options,
                   script)
        report = json.loads(stats.read_text())

    # The others only clear the window.
    submits = {work["submit"] for work in report["work"]}
    assert len(submits) == 1, f"{timing.name}: the work is in {len(submits)} submits"
    return float(report["submits"][submits.pop() - 1]["estimated_ns"]) / 1000


def estimate_us(timing: Timing) -> float:
    if not timing.trial_sizes:
        return run_us(timing, timing.size)
    line = statistics.linear_regression(timing.trial_sizes,
                                        [run_us(timing, size) for size in timing.trial_sizes])
    return line.intercept + line.slope * timing.size


def percentile(errors: Sequence[float], share: float) -> float:
    """By the nearest rank, of their sizes."""
    return sorted(abs(error) for error in errors)[math.ceil(share * len(errors)) - 1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make estimates", description=__doc__)
    parser.add_argument("set", nargs="?", choices=SETS, default="held-out")
    parser.add_argument("--only", default="", help="text that a timing's source or name must have")
    args = parser.parse_args()
    errors: dict[str, list[float]] = {}

    print("| source | chip | workload | measured µs | estimated µs | error |")
    print("|---|---|---|--:|--:|--:|")
    for timing in SETS[args.set]:
        if args.only in f"{timing.source} {timing.name}":
            estimate = estimate_us(timing)
            error = estimate / timing.measured_us - 1
            for group in "all", timing.source:
                errors.setdefault(group, []).append(error)
            print(f"| {timing.source} | {timing.chip} | {timing.name} | {timing.measured_us:.1f} | "
                  f"{estimate:.1f} | {error:+.1%} |", flush=True)
    if not errors:
        parser.error(f"no timing has '{args.only}'")

    print("\n| source | timings | median error | 90th percentile | worst |\n|---|--:|--:|--:|--:|")
    for group, found in errors.items():
        print(f"| {group} | {len(found)} | " +
              " | ".join(f"{percentile(found, share):.1%}" for share in (0.5, 0.9, 1)) + " |")
    sys.exit(percentile(errors["all"], 0.5) > MEDIAN_GOAL or
             percentile(errors["all"], 0.9) > P90_GOAL)


if __name__ == "__main__":
    main()
