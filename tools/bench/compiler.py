# SPDX-License-Identifier: MIT
"""Ours over stock Mesa's: the size of piglit's tessellation scripts, and what examples issue."""
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from frame import Figure, Options, Row, geometric_mean, require
from mesa import Render, agreement, on_asahi
from paths import TOP
from scenes import on_agxkit
from shader_stats import mesa, ours_in_pipelines, tessellation_scripts

GENERATED_STRIDE = 20
GOALS = {"instructions": 1, "half_registers": 1.05}
STAGES = ("compute", "vertex", "fragment")
PICTURES_AGREE = 0.99


def code_size(name: str, scripts: list[Path]) -> Row:
    ours = ours_in_pipelines(scripts)
    theirs = {path: stats for script in scripts if str(script) in ours
              for path, stats in mesa(script).items()}
    require(len(theirs) > 0.8 * len(scripts), f"only {len(theirs)} scripts pass on both sides")
    return Row(f"{name}, {len(theirs)} scripts of {len(scripts)}", [
        geometric_mean([Figure(stat.replace("_", "-"), [ours[path][stat]], [stats[stat]])
                        for path, stats in theirs.items()], goal)
        for stat, goal in GOALS.items()])


def issued(done: Render) -> Counter[str]:
    """By stage, without the dispatches with which Mesa reads the pixels after the last draw."""
    last = max(entry["submit"] for entry in done.work if entry["stage"] == "vertex")
    counts: Counter[str] = Counter()
    for entry in done.work:
        if entry["submit"] <= last:
            counts[entry["stage"]] += entry["instructions"]
    return counts


def example(script: Path) -> Row:
    renders = on_agxkit(script), on_asahi(script)
    require(agreement(renders[0].pixels, renders[1].pixels) >= PICTURES_AGREE,
            f"{script.stem}: the picture is not Mesa's")
    ours, theirs = map(issued, renders)
    require(ours.keys() == theirs.keys() <= set(STAGES), f"{script.stem}: the stages differ")
    return Row(f"example, {script.stem}",
               [Figure(stage, [ours[stage]], [theirs[stage]], 1) for stage in STAGES
                if stage in ours])


def run(options: Options) -> Iterator[Row]:
    generated = tessellation_scripts("generated_tests")[::GENERATED_STRIDE]
    for name, scripts in [("written", tessellation_scripts()), ("generated", generated)]:
        if options.wants(name):
            yield code_size(name, scripts)

    # Those in examples/bare/ are in assembly, which Mesa cannot run.
    for script in sorted((TOP / "examples").glob("*.shader_test")):
        if options.wants(f"example, {script.stem}"):
            yield example(script)
