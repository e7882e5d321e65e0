# SPDX-License-Identifier: MIT
"""The size of our code for piglit's tessellation scripts over stock Mesa's: geometric means."""
from collections.abc import Iterator

from frame import Figure, Options, Row, geometric_mean, require
from shader_stats import mesa, ours_in_pipelines, tessellation_scripts

GENERATED_STRIDE = 20
GOALS = {"instructions": 1.5, "half_registers": None}


def run(options: Options) -> Iterator[Row]:
    generated = tessellation_scripts("generated_tests")[::GENERATED_STRIDE]
    for name, scripts in [("written", tessellation_scripts()), ("generated", generated)]:
        if not options.wants(name):
            continue
        ours = ours_in_pipelines(scripts)
        theirs = {path: stats for script in scripts if str(script) in ours
                  for path, stats in mesa(script).items()}
        require(len(theirs) > 0.8 * len(scripts), f"only {len(theirs)} scripts pass on both sides")
        yield Row(f"{name}, {len(theirs)} scripts of {len(scripts)}", [
            geometric_mean([Figure(stat.replace("_", "-"), [ours[path][stat]], [stats[stat]])
                            for path, stats in theirs.items()], goal)
            for stat, goal in GOALS.items()])
