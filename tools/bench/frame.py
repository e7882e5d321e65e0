# SPDX-License-Identifier: MIT
"""What a benchmark is made of: samples of ours and a peer's, goals, and measured processes."""
import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class Failure(Exception):
    """A side did not run, or the two disagree. There is then nothing to compare."""


def require(condition: bool, what: str) -> None:
    if not condition:
        raise Failure(what)


def substitute(pattern: str, replacement: str, text: str) -> str:
    """Edits a script, which must still have what the pattern looks for."""
    result, count = re.subn(pattern, lambda _: replacement, text)
    require(count > 0, f"nothing in the script matches {pattern}")
    return result


@dataclass(frozen=True)
class Figure:
    """Costs, paired by round. The ratio is ours over the peer's, or with `fewer` the inverse."""
    metric: str
    ours: Sequence[float]
    peer: Sequence[float]
    goal: float | None = None  # the most that the ratio may be; with `fewer`, the least
    fewer: bool = False

    @property
    def ratios(self) -> list[float]:
        return [peer / ours if self.fewer else ours / peer
                for ours, peer in zip(self.ours, self.peer, strict=True)]

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)

    @property
    def met(self) -> bool:
        return self.goal is None or (self.ratio >= self.goal if self.fewer else
                                     self.ratio <= self.goal)


@dataclass(frozen=True)
class Row:
    workload: str
    figures: Sequence[Figure]


def geometric_mean(figures: Sequence[Figure], goal: float | None = None) -> Figure:
    """Of like figures from several workloads, round by round."""
    def mean(sides: Iterable[Sequence[float]]) -> list[float]:
        return [statistics.geometric_mean(samples) for samples in zip(*sides, strict=True)]

    return Figure(figures[0].metric, mean(figure.ours for figure in figures),
                  mean(figure.peer for figure in figures), goal, figures[0].fewer)


@dataclass(frozen=True)
class Options:
    words: Sequence[str]
    rounds: int
    brief: bool = False

    def wants(self, workload: str) -> bool:
        return set(self.words) <= set(workload.replace(", ", " ").split())

    def alternate(self, ours: Callable[[], T], peer: Callable[[], T]) -> tuple[list[T], list[T]]:
        """Takes turns, so that a change in the machine's load meets both sides."""
        pairs = [(ours(), peer()) for _ in range(self.rounds)]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


@dataclass(frozen=True)
class Usage:
    wall_s: float
    processor_s: float  # user and system, with the children that it waited for
    peak_B: int  # resident, of the largest of those processes
    stdout: str
    stderr: str


def children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command: str | int | Path, env: Mapping[str, str] | None = None,
            under: Sequence[str | Path] = ()) -> Usage:
    """Runs a command, which must succeed. The peak leaves out the launcher that it is `under`."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child's peak starts from its parent's size, so a small parent has to take it.
        before_s, start_s = children_s(), time.monotonic()
        done = subprocess.run([*under, "time", "-f", "%M", "-o", peak.name, *words],
                              capture_output=True, text=True, errors="replace",
                              env={**os.environ, **(env or {})})
        wall_s = time.monotonic() - start_s
        require(done.returncode == 0, f"{' '.join(words)}: exit status {done.returncode}\n"
                                      f"{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return Usage(wall_s, children_s() - before_s, int(peak.read()) << 10, done.stdout,
                     done.stderr)
