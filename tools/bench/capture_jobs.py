# SPDX-License-Identifier: MIT
"""scaling.py's jobs for trace, replay and decode: programs whose memory grows with each submit."""
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from frame import Usage, measure, require
from paths import AGXKIT, BUILD

# Of the small job. The first thousand submits with a new page cost a fifth less than later ones.
SUBMITS = {"buffer": 1000, "page": 2000}


def trace(workload: str, count: int, path: str = "/dev/null") -> Usage:
    return measure(AGXKIT, "trace", "-o", path, "--", BUILD / "scaling-client", workload, count,
                   under=(AGXKIT, "sim", "--"))


@cache
def recorded(workload: str, count: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        trace(workload, count, f"{folder}/capture.agx")
        return Path(folder, "capture.agx").read_bytes()


def read(words: list[str], result: str, workload: str, count: int) -> Usage:
    with tempfile.NamedTemporaryFile(suffix=".agx") as file:
        Path(file.name).write_bytes(recorded(workload, count))
        usage = measure(AGXKIT, *words, file.name)
    require(result.format(count) in usage.stdout, f"{words[0]} stopped early")
    return usage


COMMANDS: dict[str, Callable[[str, int], Usage]] = {
    "traced": trace,
    "replayed": partial(read, ["replay", "--device=model"], "submits: {} run"),
    "verified": partial(read, ["replay", "--device=model", "--verify"], " {} identical"),
    "decoded": partial(read, ["decode"], "submit number={} "),
}

CAPTURE_JOBS: dict[str, tuple[int, Callable[[int], Usage]]] = {
    f"submits with a new {unit} each, {done}": (count, partial(command, f"new-{unit}s"))
    for unit, count in SUBMITS.items() for done, command in COMMANDS.items()}
