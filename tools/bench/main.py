# SPDX-License-Identifier: MIT
"""Runs the benchmarks. Each is a file beside this one, with `run(options)`, which yields rows."""
import argparse
import importlib
import inspect
import json
import sys
from dataclasses import asdict
from pathlib import Path

from frame import Failure, Figure, Options, Row

NAMES = ["tessellator", "model", "checks", "compiler", "startup", "scaling", "tracing",
         "viewing"]


def cell(figure: Figure) -> str:
    text, low, high = f"{figure.ratio:.3g}", min(figure.ratios), max(figure.ratios)
    if low != high:
        text += f" ({low:.3g} to {high:.3g})"
    if figure.goal is not None:
        text += f" [{'≥' if figure.fewer else '≤'} {figure.goal:.3g}]"
    return text if figure.met else f"**{text} missed**"


def run_benchmark(name: str, options: Options, rows: list[Row]) -> None:
    """Prints Markdown as it goes: a new table wherever the metrics change."""
    module = importlib.import_module(name)
    heading: list[str] = []
    print(f"## {name}\n\n{inspect.getdoc(module)}")
    for row in module.run(options):
        metrics = [figure.metric for figure in row.figures]
        if metrics != heading:
            heading = metrics
            print(f"\n| workload | {' | '.join(metrics)} |\n|---|{'--:|' * len(metrics)}")
        print(f"| {row.workload} | {' | '.join(map(cell, row.figures))} |", flush=True)
        rows.append(row)
    print()


def as_json(results: dict[str, list[Row]]) -> str:
    return json.dumps({"figures": [
        {"benchmark": name, "workload": row.workload, **asdict(figure), "ratio": figure.ratio,
         "met": figure.met}
        for name, rows in results.items() for row in rows for figure in row.figures]}, indent=1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"benchmarks ({', '.join(NAMES)}), "
                        "and words that a workload's name must have")
    parser.add_argument("--rounds", type=int, default=3, help="of whatever is timed")
    parser.add_argument("--brief", action="store_true",
                        help="the model: only processor time, of short runs, with no check")
    parser.add_argument("--json", type=Path, help="where to write every sample")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    options = Options([word for word in args.only if word not in NAMES], args.rounds, args.brief)
    results: dict[str, list[Row]] = {}
    try:
        for name in [word for word in args.only if word in NAMES] or NAMES:
            run_benchmark(name, options, results.setdefault(name, []))
    except (Failure, AssertionError) as failure:  # the tests' helpers assert
        sys.exit(f"bench: {failure}")
    finally:
        if args.json and any(results.values()):
            args.json.write_text(as_json(results) + "\n")

    figures = [figure for rows in results.values() for row in rows for figure in row.figures]
    if not figures:
        parser.error(f"no workload is named '{' '.join(options.words)}'; "
                     f"the benchmarks are {', '.join(NAMES)}")
    goals = [figure.met for figure in figures if figure.goal is not None]
    print(f"{sum(goals)} of {len(goals)} goals met")
    sys.exit(not all(goals))


if __name__ == "__main__":
    main()
