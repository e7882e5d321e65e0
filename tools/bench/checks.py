# SPDX-License-Identifier: MIT
"""The processor time of the model's workloads with the checker's rules, over that without them.

Without them means with every rule waived. With BASE=path/to/agxkit it means a plain run of that
build, and the goals apply: they are for a release that checked nothing by default.
"""
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import model
from frame import Figure, Options, Row, geometric_mean, measure, require
from paths import AGXKIT

GOALS = {"default": 1.25, "--strict": 3}


def on_model(agxkit: str | Path, *options: str) -> model.Driver:
    plain = model.model(1)
    return replace(plain, launcher=(agxkit, "sim", *options, *plain.launcher[2:]))


def compare(options: Options, workload: model.Workload, base: str | None) -> list[Figure]:
    rules = ",".join(rule["name"] for rule in json.loads(measure(AGXKIT, "rules", "--json").stdout))
    drivers = (on_model(base) if base else on_model(AGXKIT, "--waive", rules), on_model(AGXKIT),
               on_model(AGXKIT, "--strict"))
    run_s = model.BRIEF_RUN_S if options.brief else model.LONG_RUN_S
    lengths = {driver: model.enough_length(workload, driver, run_s) for driver in drivers}
    rounds = [[model.extra_cost(workload, driver, length).processor_s
               for driver, length in lengths.items()] for _ in range(options.rounds)]
    require(all(cost > 0 for costs in rounds for cost in costs), "the machine is too busy")
    unchecked, *checked = zip(*rounds)
    return [Figure(name, costs, unchecked, goal if base else None)
            for (name, goal), costs in zip(GOALS.items(), checked)]


def run(options: Options) -> Iterator[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, workload in model.workloads(Path(folder)).items():
            if options.wants(name):
                rows.append(Row(name, compare(options, workload, os.environ.get("BASE"))))
                yield rows[-1]
    if len(rows) > 1:
        yield Row("geometric mean", [geometric_mean(column, column[0].goal)
                                     for column in zip(*(row.figures for row in rows))])
