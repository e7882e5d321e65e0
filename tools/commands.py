# SPDX-License-Identifier: MIT
"""Runs commands for the tests and the benchmarks."""
import os
import subprocess
from typing import Any

from paths import AGXKIT

Done = subprocess.CompletedProcess[str]


def run(*command: object, status: int | None = 0, env: dict[str, str] | None = None,
        timeout: float = 600, **options: Any) -> Done:
    """Runs a command and checks its exit status, unless that is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", env={**os.environ, **(env or {})}, timeout=timeout,
                          **options)
    assert status is None or done.returncode == status, \
        f"exit status {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done


def agxkit(*args: object, **options: Any) -> Done:
    return run(AGXKIT, *args, **options)
